"""A loaded CUDA kernel, and the scheduling that keeps its launches short enough for Ctrl-C."""

import ctypes
import math
import threading
from typing import Any

from .cuda_driver import Context, Event, check_result, driver, raise_error
from .device_array import Buffer
from .devices import THREADS_PER_BLOCK, Device, Kernel

# A launch that is predicted to take longer is split into ranges of blocks, and waited for.
_MAXIMUM_LAUNCH_SECONDS = 0.05
_RANGE_GROWTH_FACTOR = 4
# Two events cost several microseconds, so of the launches shorter than this, only one in so many is timed.
_ALWAYS_TIMED_SECONDS = 0.001
_TIMING_INTERVAL = 16
_ERROR_LOG_BYTES = 4096


class CudaKernel(Kernel):
    """The entry point `kernel(ptr arguments, i32 first_block)` of one module.

    The context must be current in every method. On destruction the module is appended to `unused_modules`,
    because unloading it has to wait for the stream.
    """

    _module: Any = None

    def __init__(
        self,
        device: Device,
        context: Context,
        ptx: str,
        has_constant_arguments: bool,
        unused_modules: list[Any],
    ) -> None:
        self.seconds_per_unit = math.inf
        """The measured time of one block of cost 1; infinite before the first launch."""
        self._device = device
        self._context = context
        self._unused_modules = unused_modules
        self._module = _load_module(ptx)
        self._function = check_result(driver.cuModuleGetFunction(self._module, b"kernel"))
        self._cancelled_address = self._find_global(b"cancelled")[0]
        self._constant_arguments = self._find_global(b"arguments") if has_constant_arguments else None
        self._argument_buffer: Buffer | None = None
        self._arguments: bytes | None = None
        # A smaller range would leave multiprocessors idle without finishing sooner.
        blocks_per_multiprocessor = check_result(
            driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(self._function, THREADS_PER_BLOCK, 0)
        )
        self._minimum_range = max(blocks_per_multiprocessor, 1) * context.get_attribute(
            "MULTIPROCESSOR_COUNT"
        )

        self._arguments_parameter = ctypes.c_uint64(0)
        self._first_block_parameter = ctypes.c_uint32(0)
        self._parameters = (ctypes.c_void_p * 2)(
            ctypes.addressof(self._arguments_parameter), ctypes.addressof(self._first_block_parameter)
        )
        self._parameters_address = ctypes.addressof(self._parameters)

        self._start_event = Event(is_timed=True)
        self._end_event = Event(is_timed=True)
        self._timed_work = 0.0  # of the launch between the two events, until its time has been read
        self._untimed_launch_count = 0
        self._lock = threading.Lock()  # guards the parameters, the events and the module's globals

    def __del__(self) -> None:
        if self._module is not None:
            self._unused_modules.append(self._module)

    def launch(self, arguments: bytes, block_count: int, cost: float) -> float:
        """Returns the predicted seconds of the work that it leaves in the stream."""
        if not 0 < cost < math.inf:
            raise ValueError(f"cost must be positive and finite, got {cost}")
        work = block_count * cost
        with self._lock:
            if arguments != self._arguments:
                self._upload_arguments(arguments)
            if self._timed_work and self._end_event.is_complete():
                self.seconds_per_unit = (
                    self._end_event.get_seconds_since(self._start_event) / self._timed_work
                )
                self._timed_work = 0.0
            seconds = self.seconds_per_unit * work
            if seconds > _MAXIMUM_LAUNCH_SECONDS:
                self._run_in_ranges(block_count, cost)
                return 0.0
            self._untimed_launch_count += 1
            is_timing_due = seconds > _ALWAYS_TIMED_SECONDS or self._untimed_launch_count >= _TIMING_INTERVAL
            if is_timing_due and not self._timed_work:
                self._enqueue_timed_range(0, block_count)
                self._timed_work = work
                self._untimed_launch_count = 0
            else:
                self._enqueue_range(0, block_count)
            return seconds

    def _find_global(self, name: bytes) -> tuple[int, int]:
        status, address, size = driver.cuModuleGetGlobal(self._module, name)
        if status:
            raise_error(status, f" for the kernel's global @{name.decode()}")
        return int(address), int(size)

    def _upload_arguments(self, arguments: bytes) -> None:
        self._arguments = None
        arguments = bytes(arguments)
        if self._constant_arguments is not None:
            address, size = self._constant_arguments
            if len(arguments) > size:
                raise ValueError(f"arguments must have at most {size} bytes, got {len(arguments)}")
            self._context.copy_from_host(address, arguments)
        elif self._argument_buffer is not None and len(arguments) <= self._argument_buffer.size:
            self._context.copy_from_host(self._argument_buffer.address, arguments)
        else:
            self._argument_buffer = self._device.upload(arguments)
        if self._argument_buffer is not None:
            self._arguments_parameter.value = self._argument_buffer.address
        self._arguments = arguments

    def _enqueue_range(self, first_block: int, block_count: int) -> None:
        self._first_block_parameter.value = first_block
        stream, parameters = self._context.stream, self._parameters_address
        (status,) = driver.cuLaunchKernel(
            self._function, block_count, 1, 1, THREADS_PER_BLOCK, 1, 1, 0, stream, parameters, 0
        )
        if status:
            raise_error(status, f" in a launch of {block_count} blocks")

    def _enqueue_timed_range(self, first_block: int, block_count: int) -> None:
        self._start_event.record(self._context.stream)
        self._enqueue_range(first_block, block_count)
        self._end_event.record(self._context.stream)

    def _run_in_ranges(self, block_count: int, cost: float) -> None:
        """Runs and times growing ranges of blocks, one at a time."""
        self._context.synchronize()  # so that cancellation cannot reach an earlier launch
        self._timed_work = 0.0
        first_block, range_size, total_seconds = 0, self._minimum_range, 0.0
        try:
            while first_block < block_count:
                range_size = min(range_size, block_count - first_block)
                self._enqueue_timed_range(first_block, range_size)
                self._end_event.wait()
                seconds = self._end_event.get_seconds_since(self._start_event)
                total_seconds += seconds
                first_block += range_size
                growth = min(_RANGE_GROWTH_FACTOR, _MAXIMUM_LAUNCH_SECONDS / max(seconds, 1e-6))
                range_size = max(int(range_size * growth), self._minimum_range)
        except BaseException:
            self._cancel_running_range()
            raise
        self.seconds_per_unit = total_seconds / (block_count * cost)
        self._untimed_launch_count = _TIMING_INTERVAL  # ranges overestimate a short launch, so time the next

    def _cancel_running_range(self) -> None:
        # Statuses are ignored: these calls fail only after a fault, which is already being raised.
        context = self._context
        try:
            driver.cuMemcpyHtoDAsync(self._cancelled_address, b"\1\0\0\0", 4, context.cancellation_stream)
        finally:
            driver.cuStreamSynchronize(context.cancellation_stream)
            # The reset is in the stream before the wait, so a second Ctrl-C cannot skip it.
            (status,) = driver.cuMemsetD32Async(self._cancelled_address, 0, 1, context.stream)
        if not status:
            context.synchronize()


def _load_module(ptx: str) -> Any:
    log = bytearray(_ERROR_LOG_BYTES)
    options = [
        driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER,
        driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ]
    status, module = driver.cuModuleLoadDataEx(ptx.encode() + b"\0", len(options), options, [log, len(log)])
    if status:
        message = log.partition(b"\0")[0].decode(errors="replace")
        raise_error(status, f" while loading a kernel: {message}")
    return module
