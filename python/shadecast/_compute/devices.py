"""The interface of a device that runs scalar kernels, and the lookup of devices by name."""

import contextlib
import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .device_array import Buffer, DeviceArray

THREADS_PER_BLOCK = 128

_DTYPES = frozenset(np.dtype(name) for name in ("bool", "uint8", "int32", "float32", "float64"))


class Kernel:
    """Compiled code for the device whose `compile` returned it."""

    __slots__ = ()


class Device(ABC):
    """Memory and one in-order queue of copies and launches. All methods are thread-safe."""

    name: str
    """The canonical value of `device=`: "cuda:N" or "emulator"."""
    is_cuda: bool
    dlpack_device: tuple[int, int]
    """The DLPack device type and index."""

    def upload(self, data: memoryview | bytes) -> Buffer:
        """A copy of `data` on the device. `data` may be freed as soon as this returns."""
        source = _view_as_bytes(data)
        buffer = self._allocate(source.size, False)
        self._copy_from_host(buffer, 0, source)
        return buffer

    def write(self, buffer: Buffer, offset: int, data: memoryview | bytes) -> None:
        """Copies `data` to byte `offset` of `buffer`. Earlier launches see the old contents."""
        source = _view_as_bytes(data)
        if buffer.device is not self:
            raise ValueError(f"buffer must be on device {self.name!r}, got one on {buffer.device.name!r}")
        if not 0 <= offset <= buffer.size - source.size:
            raise ValueError(f"{source.size} bytes at offset {offset} exceed a buffer of {buffer.size} bytes")
        self.wait_for_consumers(buffer)
        self._copy_from_host(buffer, offset, source)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
        """An uninitialized C-contiguous array. Raises MemoryError if the device has no room for it."""
        element_type = np.dtype(dtype)
        if element_type not in _DTYPES:
            raise _make_dtype_error(element_type)
        if shape and min(shape) < 0:
            raise ValueError(f"shape must have no negative length, got {shape}")
        buffer = self._allocate(math.prod(shape) * element_type.itemsize, True)
        return DeviceArray(buffer, shape, element_type)

    def asarray(self, array: DeviceArray | ArrayLike) -> DeviceArray:
        """`array` itself if it is on this device, or a copy of it if it is on the host."""
        if isinstance(array, DeviceArray):
            if array.buffer.device is not self:
                raise ValueError(f"array must be on device {self.name!r}, got one on {array.device!r}")
            self.wait_for_consumers(array.buffer)
            return array
        host_array = np.asarray(array)
        element_type = host_array.dtype.newbyteorder("=")
        if element_type not in _DTYPES:
            raise _make_dtype_error(element_type)
        elements = np.ascontiguousarray(host_array, element_type).reshape(-1)
        return DeviceArray(self.upload(elements.data), host_array.shape, element_type)

    def launch(
        self, kernel: Kernel, arguments: bytes, block_count: int, cost: float, outputs: Sequence[DeviceArray]
    ) -> None:
        """Enqueues `block_count` blocks of `kernel`, which writes `outputs`.

        `cost` is the work of one block, relative to other launches of the same kernel. A kernel's first
        launch, and one that is predicted to be long, return when they have finished and stop on Ctrl-C.
        """
        for output in outputs:
            buffer = output.buffer
            if buffer.device is not self:
                raise ValueError(f"out must be on device {self.name!r}, got an array on {output.device!r}")
            if output.is_read_only:
                raise ValueError("out must be writable, got a read-only array")
            if buffer.is_exported:
                self.wait_for_consumers(buffer)
        if block_count > 0:
            self._launch_blocks(kernel, arguments, block_count, cost)

    @abstractmethod
    def compile(self, ir: str) -> Kernel:
        """Compiles the function `kernel` of the LLVM IR module `ir`."""

    @abstractmethod
    def synchronize(self) -> None:
        """Waits for all work enqueued so far. Releases the GIL; Ctrl-C ends the wait but not the work."""

    @abstractmethod
    def copy_to_host(self, destination: NDArray[np.uint8], buffer: Buffer, offset: int) -> None:
        """Fills the contiguous 1-D `destination` from byte `offset` of `buffer`, after all enqueued work."""

    @abstractmethod
    def export_buffer(self, buffer: Buffer, stream: int | None) -> None:
        """Makes a consumer's `stream`, numbered as in DLPack, wait for all work enqueued so far."""

    @abstractmethod
    def wait_for_consumers(self, buffer: Buffer) -> None:
        """If `buffer` was exported, orders later work after all that other libraries have enqueued."""

    @abstractmethod
    def get_stream_handle(self) -> int | None:
        """The CUDA stream that holds this device's queue, if there is one."""

    @abstractmethod
    def _allocate(self, size: int, is_output: bool) -> Buffer: ...

    @abstractmethod
    def _copy_from_host(self, buffer: Buffer, offset: int, source: NDArray[np.uint8]) -> None: ...

    @abstractmethod
    def _launch_blocks(self, kernel: Any, arguments: bytes, block_count: int, cost: float) -> None: ...

    def __repr__(self) -> str:
        return f"<Device {self.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return get_device, (self.name,)


_devices: dict[str, Device | None] = {"cpu": None}


def get_device(name: str) -> Device | None:
    """The device called `name`, or None for "cpu". "cuda" is "cuda:0".

    Raises ImportError without the extra `cuda`, and RuntimeError without a driver or a GPU.
    """
    try:
        return _devices[name]
    except (KeyError, TypeError):
        pass
    return _devices.setdefault(name, _create_device(name))  # racing threads all get the first


def list_devices() -> list[str]:
    """The values of `device=` that work in this process: "cpu", "cuda:N" for each GPU, and "emulator"."""
    gpu_count = 0
    with contextlib.suppress(ImportError, OSError, RuntimeError, MemoryError):
        from .cuda_driver import count_devices

        gpu_count = count_devices()
    return ["cpu", *(f"cuda:{index}" for index in range(gpu_count)), "emulator"]


def _create_device(name: object) -> Device | None:
    message = f"device must be 'cpu', 'cuda', 'cuda:N' or 'emulator', got {name!r}"
    if not isinstance(name, str):
        raise TypeError(message)
    if name == "emulator":
        from .emulator_device import EmulatorDevice

        return EmulatorDevice()
    if name == "cuda":
        return get_device("cuda:0")
    match = re.fullmatch(r"cuda:(0|[1-9][0-9]{0,8})", name)
    if match is None:
        raise ValueError(message)
    from .cuda_device import CudaDevice

    return CudaDevice(int(match[1]))


def _view_as_bytes(data: memoryview | bytes) -> NDArray[np.uint8]:
    view = memoryview(data)
    return np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)


def _make_dtype_error(dtype: np.dtype[Any]) -> TypeError:
    return TypeError(f"dtype must be bool, uint8, int32, float32 or float64 on a device, got {dtype}")


def _forget_cuda_devices() -> None:
    for name in [name for name in _devices if name.startswith("cuda")]:
        del _devices[name]


os.register_at_fork(after_in_child=_forget_cuda_devices)
