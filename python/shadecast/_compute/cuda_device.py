"""One NVIDIA GPU, driven through the CUDA driver API."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import dlpack, jit
from .cuda_driver import Context, Event, check_result, driver
from .cuda_kernel import CudaKernel
from .cuda_memory import Allocator
from .device_array import Buffer
from .devices import Device, Kernel

_LEGACY_DEFAULT_STREAM = 1
# Copies are split so that Ctrl-C is seen between the parts.
_UPLOAD_CHUNK_BYTES = 4 << 20
_DOWNLOAD_CHUNK_BYTES = 64 << 20
# The host runs ahead of the device by at most about twice this, which bounds every blocking driver call.
_CHECKPOINT_SECONDS = 0.1


class CudaDevice(Device):
    """All work goes into one stream of the GPU's primary context."""

    is_cuda = True

    def __init__(self, index: int) -> None:
        self.name = f"cuda:{index}"
        self.dlpack_device = (dlpack.CUDA_DEVICE_TYPE, index)
        self._context = context = Context(index)
        major, minor = (context.get_attribute(f"COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR"))
        self.architecture = f"sm_{major}{minor}"
        product_name = check_result(driver.cuDeviceGetName(256, context.device))
        self.product_name: str = product_name.partition(b"\0")[0].decode()
        with self._use_context():
            self._allocator = Allocator(self, context)
        self._unused_modules: list[Any] = []
        self._checkpoint: Event | None = None
        self._seconds_since_checkpoint = 0.0

    def compile(self, ir: str) -> Kernel:
        ptx = jit.emit_ptx(ir, self.architecture)
        with self._use_context() as context:
            self._unload_unused_modules()
            return CudaKernel(self, context, ptx, "@arguments = addrspace(4)" in ir, self._unused_modules)

    def synchronize(self) -> None:
        with self._use_context() as context:
            context.synchronize()

    def copy_to_host(self, destination: NDArray[np.uint8], buffer: Buffer, offset: int) -> None:
        self.wait_for_consumers(buffer)
        with self._use_context() as context:
            context.synchronize()
            for start in range(0, destination.size, _DOWNLOAD_CHUNK_BYTES):
                chunk = destination[start : start + _DOWNLOAD_CHUNK_BYTES]
                source = buffer.address + offset + start
                # A copy to pageable memory has finished when the call returns.
                check_result(driver.cuMemcpyDtoHAsync(chunk.ctypes.data, source, chunk.size, context.stream))

    def export_buffer(self, buffer: Buffer, stream: int | None) -> None:
        if stream is not None and (not isinstance(stream, int) or stream < dlpack.NO_SYNCHRONIZATION):
            raise ValueError(f"stream must be None, -1 or a CUDA stream handle, got {stream!r}")
        with self._use_context() as context:
            buffer.is_exported = True
            if stream != dlpack.NO_SYNCHRONIZATION:
                context.order_consumer_stream(stream or _LEGACY_DEFAULT_STREAM)

    def wait_for_consumers(self, buffer: Buffer) -> None:
        if buffer.is_exported:
            with self._use_context() as context:
                context.wait_for_all_streams()

    def get_stream_handle(self) -> int:
        return int(self._context.stream)

    def get_used_bytes(self) -> int:
        """The device memory in live buffers, and in dropped outputs that are cached for reuse."""
        with self._use_context():
            return self._allocator.get_used_bytes()

    def release_unused_memory(self) -> None:
        """Waits for the stream, and returns cached memory to the system."""
        with self._use_context():
            self._allocator.trim()

    def _allocate(self, size: int, is_output: bool) -> Buffer:
        return self._allocator.allocate(size, is_output)

    def _copy_from_host(self, buffer: Buffer, offset: int, source: NDArray[np.uint8]) -> None:
        is_pushed = self._context.activate()
        try:
            for start in range(0, source.size, _UPLOAD_CHUNK_BYTES):
                # `source` may be page-locked, and the driver would then read it after this returns.
                chunk = source[start : start + _UPLOAD_CHUNK_BYTES].tobytes()
                self._context.copy_from_host(buffer.address + offset + start, chunk)
        finally:
            self._context.deactivate(is_pushed)

    def _launch_blocks(self, kernel: CudaKernel, arguments: bytes, block_count: int, cost: float) -> None:
        is_pushed = self._context.activate()  # a `with` statement would cost a microsecond more
        try:
            if self._seconds_since_checkpoint > _CHECKPOINT_SECONDS:
                self._wait_for_previous_checkpoint()
            seconds = kernel.launch(arguments, block_count, cost)
            self._seconds_since_checkpoint += seconds
        finally:
            self._context.deactivate(is_pushed)

    def _wait_for_previous_checkpoint(self) -> None:
        """Limits the queue's length without draining it."""
        if self._checkpoint is not None:
            self._checkpoint.wait()
        checkpoint = Event()
        checkpoint.record(self._context.stream)
        self._checkpoint, self._seconds_since_checkpoint = checkpoint, 0.0

    def _unload_unused_modules(self) -> None:
        with contextlib.suppress(IndexError):  # another thread may empty the list at any time
            while True:
                module = self._unused_modules.pop()
                self._context.synchronize()
                check_result(driver.cuModuleUnload(module))

    @contextlib.contextmanager
    def _use_context(self) -> Iterator[Context]:
        is_pushed = self._context.activate()
        try:
            yield self._context
        finally:
            self._context.deactivate(is_pushed)
