"""DLPack capsules for device arrays.

NumPy builds each capsule from an array that aliases the device address and is never dereferenced; only the
capsule's device field is then rewritten. NumPy's deleter may run on any thread, and after the interpreter
has exited.
"""

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .device_array import DeviceArray

HOST_DEVICE = (1, 0)
CUDA_DEVICE_TYPE = 2
NO_SYNCHRONIZATION = -1

# The byte offset of `dl_tensor.device` in DLManagedTensor and DLManagedTensorVersioned, by capsule name.
_DEVICE_FIELD_OFFSETS = {b"dltensor": 8, b"dltensor_versioned": 40}
_HAS_VERSIONED_CAPSULES = np.lib.NumpyVersion(np.__version__) >= "2.1.0"

# Private prototypes, because the attributes of ctypes.pythonapi are shared with other libraries.
_get_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_get_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _AddressAlias:
    """Presents the address of `array` to NumPy, and keeps its buffer alive."""

    def __init__(self, array: "DeviceArray", is_read_only: bool) -> None:
        self.buffer = array.buffer
        self.__array_interface__ = {
            "version": 3,
            "shape": array.shape,
            "typestr": array.dtype.str,
            "data": (array.address, is_read_only),
        }


def export_host_array(array: NDArray[Any], max_version: tuple[int, int] | None) -> Any:
    """A capsule of the newest layout that both NumPy and the consumer's `max_version` allow."""
    return array.__dlpack__(max_version=(1, 0)) if _is_versioned(max_version) else array.__dlpack__()


def export_device_array(array: "DeviceArray", max_version: tuple[int, int] | None) -> Any:
    """A capsule that shares the memory of `array`. Only a versioned capsule can mark it as read-only."""
    alias = _AddressAlias(array, array.is_read_only and _is_versioned(max_version))
    capsule = export_host_array(np.asarray(alias), max_version)
    name = _get_capsule_name(capsule)
    field_address = _get_capsule_pointer(capsule, name) + _DEVICE_FIELD_OFFSETS[name]
    field = (ctypes.c_int32 * 2).from_address(field_address)
    field[0], field[1] = array.__dlpack_device__()
    return capsule


def _is_versioned(max_version: tuple[int, int] | None) -> bool:
    return _HAS_VERSIONED_CAPSULES and max_version is not None and max_version[0] >= 1
