"""The CUDA driver: loading it, its errors, a device's primary context and stream, and events."""

import os
import time
from typing import Any, NoReturn

try:
    from cuda.bindings import driver as driver
except ImportError as error:
    raise ImportError(
        f"device='cuda' needs the extra 'cuda': pip install 'shadecast[cuda]' ({error})"
    ) from error

_MINIMUM_DRIVER_VERSION = 12000
_CONTEXT_EVENT_DRIVER_VERSION = 12050  # the first with cuCtxRecordEvent
_INSTALL_DRIVER = "install NVIDIA driver 525 or later (in a container, also pass the GPU to it)"
_FORK_MESSAGE = (
    "CUDA cannot be used in a process that was forked after its parent initialized CUDA: "
    "start workers with multiprocessing.get_context('spawn')"
)
_SPIN_SECONDS = 0.002
_MAXIMUM_SLEEP_SECONDS = 0.001

_is_initialized = False
_is_forked_child = False


def check_result(result: tuple[Any, ...]) -> Any:
    """The value that a driver call returned after its status, if any. Raises if the call failed."""
    if result[0]:
        raise_error(result[0])
    return result[-1]


def raise_error(status: Any, detail: str = "") -> NoReturn:
    """Raises MemoryError or RuntimeError for the CUresult `status`."""
    if status == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise MemoryError(f"the CUDA device is out of memory{detail}")
    raise RuntimeError(f"the CUDA driver reported {status.name}{detail}")


def count_devices() -> int:
    """Initializes the driver. Raises RuntimeError, saying what to install, unless there is a usable GPU."""
    global _is_initialized
    if _is_forked_child:
        raise RuntimeError(_FORK_MESSAGE)
    try:
        (status,) = driver.cuInit(0)
    except (OSError, RuntimeError) as error:
        raise RuntimeError(f"found no NVIDIA driver for a 'cuda' device: {_INSTALL_DRIVER}") from error
    if status == driver.CUresult.CUDA_ERROR_NOT_INITIALIZED:  # another library initialized it in the parent
        raise RuntimeError(f"the CUDA driver reported {status.name}. {_FORK_MESSAGE}")
    if status == driver.CUresult.CUDA_ERROR_NO_DEVICE:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        raise RuntimeError(f"device='cuda' found no NVIDIA GPU (CUDA_VISIBLE_DEVICES is {visible!r})")
    if status:
        raise_error(status, f": {_INSTALL_DRIVER}")
    _is_initialized = True
    version = check_result(driver.cuDriverGetVersion())
    found = f"the NVIDIA driver supports CUDA {version // 1000}.{version % 1000 // 10}"
    if version < _MINIMUM_DRIVER_VERSION:
        raise RuntimeError(f"device='cuda' needs CUDA 12.0, but {found}: {_INSTALL_DRIVER}")
    if version // 1000 < driver.CUDA_VERSION // 1000:
        raise RuntimeError(
            f"cuda-bindings is for CUDA {driver.CUDA_VERSION // 1000}, but {found}: "
            f"update the driver, or pip install 'cuda-bindings=={version // 1000}.*'"
        )
    return int(check_result(driver.cuDeviceGetCount()))


class Context:
    """The primary context of one GPU, which PyTorch, JAX and CuPy share, and our streams in it.

    It lasts as long as the process. Methods other than `activate` and `get_attribute` need it to be current.
    """

    def __init__(self, index: int) -> None:
        device_count = count_devices()
        if index >= device_count:
            raise ValueError(f"device must be 'cuda:N' with N in [0, {device_count}), got 'cuda:{index}'")
        self.index = index
        self.device = check_result(driver.cuDeviceGet(index))
        self._handle = check_result(driver.cuDevicePrimaryCtxRetain(self.device))
        self._address = int(self._handle)
        self._has_context_events = check_result(driver.cuDriverGetVersion()) >= _CONTEXT_EVENT_DRIVER_VERSION
        is_pushed = self.activate()
        try:
            # A blocking stream is implicitly ordered with the legacy default stream, which PyTorch and CuPy
            # use by default. So their views of an array stay ordered when `out=` overwrites it.
            self.stream = check_result(driver.cuStreamCreate(0))
            non_blocking = int(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
            self.cancellation_stream = check_result(driver.cuStreamCreate(non_blocking))
            # Threads share these: if another one records an event again, a wait only covers more work.
            self._producer_event = Event()
            self._consumer_event = Event()
        finally:
            self.deactivate(is_pushed)

    def activate(self) -> bool:
        """Makes the context current on this thread. Pass the result to `deactivate`."""
        if _is_forked_child:
            raise RuntimeError(_FORK_MESSAGE)
        current = int(driver.cuCtxGetCurrent()[1] or 0)
        if current == self._address:
            return False
        if current == 0 and self.index == 0:  # the CUDA runtime defaults to this context too, so it may stay
            check_result(driver.cuCtxSetCurrent(self._handle))
            return False
        check_result(driver.cuCtxPushCurrent(self._handle))
        return True

    def deactivate(self, is_pushed: bool) -> None:
        """Restores the context that `activate` replaced."""
        if is_pushed:
            driver.cuCtxPopCurrent()

    def get_attribute(self, name: str) -> int:
        """The device's CU_DEVICE_ATTRIBUTE_`name`."""
        attribute = getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(check_result(driver.cuDeviceGetAttribute(attribute, self.device)))

    def copy_from_host(self, address: int, data: bytes) -> None:
        """Enqueues a copy. `bytes` is pageable memory, which the driver has read when the call returns."""
        (status,) = driver.cuMemcpyHtoDAsync(address, data, len(data), self.stream)
        if status:
            raise_error(status)

    def synchronize(self) -> None:
        """Waits, interruptibly, for the work that is in the stream now."""
        event = Event()
        event.record(self.stream)
        event.wait()

    def order_consumer_stream(self, stream: int) -> None:
        """Makes the stream whose handle is `stream` wait for the work that is in ours now."""
        self._producer_event.record(self.stream)
        check_result(driver.cuStreamWaitEvent(driver.CUstream(stream), self._producer_event.handle, 0))

    def wait_for_all_streams(self) -> None:
        """Makes our stream wait for the work that is in any stream of the context now.

        Remembering consumers' streams would not do: they may have been destroyed, a consumer may move on to
        another one, and `__cuda_array_interface__` does not reveal them.
        """
        if self._has_context_events:
            check_result(driver.cuCtxRecordEvent(self._handle, self._consumer_event.handle))
            check_result(driver.cuStreamWaitEvent(self.stream, self._consumer_event.handle, 0))
        else:
            check_result(driver.cuCtxSynchronize())


class Event:
    """Owns a CUDA event of the current context."""

    handle: Any = None

    def __init__(self, *, is_timed: bool = False) -> None:
        flags = 0 if is_timed else int(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING)
        self.handle = check_result(driver.cuEventCreate(flags))

    def __del__(self) -> None:
        # Globals may be None while the interpreter exits.
        if self.handle is not None and _is_forked_child is False and driver is not None:
            driver.cuEventDestroy(self.handle)

    def record(self, stream: Any) -> None:
        """Captures the work that is in `stream` now."""
        check_result(driver.cuEventRecord(self.handle, stream))

    def is_complete(self) -> bool:
        """Whether the captured work has finished. Raises if a kernel has faulted."""
        (status,) = driver.cuEventQuery(self.handle)
        if status and status != driver.CUresult.CUDA_ERROR_NOT_READY:
            raise_error(status)
        return not status

    def wait(self) -> None:
        """Polls until the work has finished, because a blocking call would defer Ctrl-C."""
        start_time = time.perf_counter()
        while not self.is_complete():  # each query releases the GIL
            elapsed = time.perf_counter() - start_time
            if elapsed > _SPIN_SECONDS:
                time.sleep(min(elapsed / 100, _MAXIMUM_SLEEP_SECONDS))
        # Memory pools return their excess to the system only in a synchronizing call.
        check_result(driver.cuEventSynchronize(self.handle))

    def get_seconds_since(self, start: "Event") -> float:
        """The device time between two complete, timed events."""
        return float(check_result(driver.cuEventElapsedTime(start.handle, self.handle))) / 1000


def _mark_forked_child() -> None:
    global _is_forked_child
    _is_forked_child = _is_initialized


os.register_at_fork(after_in_child=_mark_forked_child)
