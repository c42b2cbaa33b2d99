"""Runs the CUDA back end's scalar kernels on the host, so that they can be tested without a GPU."""

import numpy as np
from numpy.typing import NDArray

from . import dlpack, jit
from .device_array import Buffer
from .devices import Device, Kernel

_ALIGNMENT = 256


class _HostBuffer(Buffer):
    __slots__ = ("storage",)

    def __init__(self, device: Device, size: int) -> None:
        if size + _ALIGNMENT > np.iinfo(np.intp).max:
            raise MemoryError(f"device 'emulator' cannot allocate {size} bytes")
        allocation = np.empty(size + _ALIGNMENT, np.uint8)
        padding = -allocation.ctypes.data % _ALIGNMENT
        self.storage = allocation[padding : padding + size]
        self.address = allocation.ctypes.data + padding
        self.device = device
        self.is_exported = False
        self.size = size


class _HostKernel(Kernel):
    __slots__ = ("address", "owner")

    def __init__(self, ir: str) -> None:
        self.owner, (self.address,) = jit.compile_for_host(ir, ["kernel"], optimization=0)


class EmulatorDevice(Device):
    """Every operation has finished when it returns, so nothing needs ordering."""

    name = "emulator"
    is_cuda = False
    dlpack_device = dlpack.HOST_DEVICE

    def compile(self, ir: str) -> Kernel:
        return _HostKernel(ir)

    def synchronize(self) -> None:
        pass

    def copy_to_host(self, destination: NDArray[np.uint8], buffer: Buffer, offset: int) -> None:
        assert isinstance(buffer, _HostBuffer)
        destination[:] = buffer.storage[offset : offset + destination.size]

    def export_buffer(self, buffer: Buffer, stream: int | None) -> None:
        if stream not in (None, dlpack.NO_SYNCHRONIZATION):
            raise ValueError(f"stream must be None for an array on device 'emulator', got {stream!r}")

    def wait_for_consumers(self, buffer: Buffer) -> None:
        pass

    def get_stream_handle(self) -> None:
        return None

    def _allocate(self, size: int, is_output: bool) -> Buffer:
        return _HostBuffer(self, size)

    def _copy_from_host(self, buffer: Buffer, offset: int, source: NDArray[np.uint8]) -> None:
        assert isinstance(buffer, _HostBuffer)
        buffer.storage[offset : offset + source.size] = source

    def _launch_blocks(self, kernel: _HostKernel, arguments: bytes, block_count: int, cost: float) -> None:
        from .. import _core

        _core.cuda.run_on_host(kernel.address, arguments, block_count)
