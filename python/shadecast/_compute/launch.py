"""Runs the core's kernel jobs on a device, with caches of their code and of their tables."""

import struct
import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .device_array import DeviceArray
from .devices import Device, Kernel

_MAX_CACHED_KERNELS = 64


class _DeviceCache:
    def __init__(self, device: Device) -> None:
        self.memory = _core.cuda.DeviceMemory(device.upload)
        self.kernels: OrderedDict[bytes, Kernel] = OrderedDict()  # by structure, the latest used last
        self.lock = threading.Lock()


_caches: dict[Device, _DeviceCache] = {}


def _get_cache(device: Device) -> _DeviceCache:
    return _caches.get(device) or _caches.setdefault(device, _DeviceCache(device))


def get_table_memory(device: Device) -> _core.cuda.DeviceMemory:
    """The meshes, textures and other tables on `device`. Frees those whose owners are gone."""
    memory = _get_cache(device).memory
    memory.free_unused()
    return memory


def _get_kernel(device: Device, job: _core.cuda.KernelJob) -> Kernel:
    cache, structure = _get_cache(device), job.structure
    with cache.lock:
        kernel = cache.kernels.get(structure)
    if kernel is None:
        kernel = device.compile(job.emit_module(device.is_cuda))
    with cache.lock:
        cache.kernels[structure] = kernel
        cache.kernels.move_to_end(structure)
        if len(cache.kernels) > _MAX_CACHED_KERNELS:
            cache.kernels.popitem(last=False)
    return kernel


class Launch:
    """A compiled job, which can run any number of times on different arrays."""

    def __init__(self, device: Device, job: _core.cuda.KernelJob, array_count: int = 1) -> None:
        self._device = device
        self._job = job  # keeps its tables on the device
        self._kernel = _get_kernel(device, job)
        self._addresses = struct.Struct(f"{array_count}Q")
        self._other_arguments = job.arguments[self._addresses.size :]
        self._block_count, self._cost = job.block_count, job.cost

    def run(self, outputs: Sequence[DeviceArray]) -> None:
        arguments = self._addresses.pack(*[each.address for each in outputs]) + self._other_arguments
        self._device.launch(self._kernel, arguments, self._block_count, self._cost, outputs)


def check_output(
    name: str, array: object, device: Device, shape: tuple[int, ...], dtype: DTypeLike
) -> DeviceArray:
    """`array`, if a kernel on `device` can write an image of this shape and dtype to it."""
    if not isinstance(array, DeviceArray) or array.buffer.device is not device:
        location = f"device {array.device!r}" if isinstance(array, DeviceArray) else "the host"
        raise ValueError(
            f"{name} must be a DeviceArray on device {device.name!r}, "
            f"got {type(array).__name__} on {location}"
        )
    if array.shape != shape or array.dtype != dtype:
        raise ValueError(
            f"{name} must have shape {shape} and dtype {np.dtype(dtype)}, got {array.shape} and {array.dtype}"
        )
    return array
