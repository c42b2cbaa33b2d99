"""Stream-ordered allocation of CUDA device memory."""

import contextlib
import sys
from collections.abc import Callable

from .cuda_driver import Context, check_result, driver, raise_error
from .device_array import Buffer
from .devices import Device

# The unused memory that the driver's pool, and the cache of outputs above it, may each keep.
_RETAINED_BYTES = 256 << 20
_CACHED_BLOCK_COUNT = 32


class _PoolBuffer(Buffer):
    __slots__ = ("_allocator", "_is_output")

    def __init__(self, allocator: "Allocator", address: int, size: int, is_output: bool) -> None:
        self.address = address
        self.device = allocator.device
        self.is_exported = False
        self.size = size
        self._is_output = is_output
        self._allocator = allocator

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing() and hasattr(self, "_allocator"):  # Ctrl-C can interrupt __init__
            self._allocator.release(self.address, self.size, self.is_exported, self._is_output)


class Allocator:
    """A private memory pool, with a cache of dropped outputs so that repeated frames call no driver function.

    It has no lock, because the garbage collector can call `release` from inside any other method. Each
    cached block has one owner at a time, since `list.remove` and `list.pop` are atomic.
    """

    def __init__(self, device: Device, context: Context) -> None:
        if not context.get_attribute("MEMORY_POOLS_SUPPORTED"):
            raise RuntimeError(f"device 'cuda:{context.index}' does not support CUDA memory pools")
        self.device = device
        self._context = context
        self._capacity = int(check_result(driver.cuDeviceTotalMem(context.device)))
        self._cached_blocks: list[tuple[int, int, bool]] = []  # address, size, is_exported
        properties = driver.CUmemPoolProps()
        properties.allocType = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        properties.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
        properties.location.id = context.index
        self._pool = check_result(driver.cuMemPoolCreate(properties))
        threshold = driver.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        check_result(driver.cuMemPoolSetAttribute(self._pool, threshold, driver.cuuint64_t(_RETAINED_BYTES)))

    def allocate(self, size: int, is_output: bool) -> Buffer:
        """`size` bytes that work enqueued from now on may use."""
        if is_output:
            for block in self._cached_blocks:
                if block[1] == size:
                    try:
                        self._cached_blocks.remove(block)
                    except ValueError:  # another thread took it
                        continue
                    buffer = _PoolBuffer(self, block[0], size, True)
                    if block[2]:
                        buffer.is_exported = True
                        self.device.wait_for_consumers(buffer)
                        buffer.is_exported = False
                    return buffer
        is_pushed = self._context.activate()
        try:
            if is_output:  # the frame's size has changed, so the cache would only add to the peak
                self._flush_cache()
            return _PoolBuffer(self, self._allocate_from_pool(size), size, is_output)
        finally:
            self._context.deactivate(is_pushed)

    def release(self, address: int, size: int, is_exported: bool, is_output: bool) -> None:
        """Frees a block after the work enqueued so far. Never raises."""
        blocks = self._cached_blocks
        if is_output and len(blocks) < _CACHED_BLOCK_COUNT:
            total_size = size
            for block in blocks:
                total_size += block[1]
            if total_size <= _RETAINED_BYTES:
                blocks.append((address, size, is_exported))
                return
        with contextlib.suppress(RuntimeError, MemoryError):  # a forked child, or a context that has faulted
            is_pushed = self._context.activate()
            try:
                self._free_block(address, is_exported)
            finally:
                self._context.deactivate(is_pushed)

    def get_used_bytes(self) -> int:
        """The size of all live buffers and cached blocks."""
        used = driver.CUmemPool_attribute.CU_MEMPOOL_ATTR_USED_MEM_CURRENT
        return int(check_result(driver.cuMemPoolGetAttribute(self._pool, used)))

    def trim(self) -> None:
        """Waits for the stream and returns all unused memory to the system. The context must be current."""
        self._flush_cache()
        self._context.synchronize()
        check_result(driver.cuMemPoolTrimTo(self._pool, 0))

    def _allocate_from_pool(self, size: int) -> int:
        status = out_of_memory = driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY
        for _ in range(2 if size <= self._capacity else 0):
            status, address = driver.cuMemAllocFromPoolAsync(max(size, 1), self._pool, self._context.stream)
            if not status:
                return int(address)
            if status != out_of_memory:
                break
            self.trim()
        raise_error(
            status, f": cannot allocate {size} bytes on {self.device.name!r}, which has {self._capacity}"
        )

    def _flush_cache(self) -> None:
        while True:
            try:
                address, _, is_exported = self._cached_blocks.pop()
            except IndexError:
                return
            self._free_block(address, is_exported)

    def _free_block(self, address: int, is_exported: bool) -> None:
        if is_exported:
            self._context.wait_for_all_streams()
        check_result(driver.cuMemFreeAsync(address, self._context.stream))
