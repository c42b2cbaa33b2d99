"""Memory on a device, and the arrays that expose it to NumPy, PyTorch, JAX and CuPy."""

import math
import operator
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from . import dlpack

if TYPE_CHECKING:
    from .devices import Device


class Buffer:
    """Owns `size` bytes at the 256-byte aligned `address`. Enqueued work may still use a dropped buffer."""

    __slots__ = ("__weakref__", "address", "device", "is_exported", "size")

    address: int
    device: "Device"
    is_exported: bool
    """Whether another library has been given the address."""
    size: int

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a device buffer cannot be pickled or copied")


class DeviceArray(NDArrayOperatorsMixin):
    """A C-contiguous array in the memory of a device, such as an output of `render(device="cuda")`.

    `torch.from_dlpack`, `jax.numpy.from_dlpack` and `cupy.from_dlpack` share its memory, and order their
    stream after the kernel that writes it. `np.asarray` waits for that kernel and copies the array to the
    host, and so do operators and NumPy's functions. It pickles as a NumPy array.
    """

    __slots__ = ("__weakref__", "_dtype", "_offset", "_shape", "buffer", "is_read_only")

    def __init__(self, buffer: Buffer, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int = 0) -> None:
        self.buffer = buffer
        self.is_read_only = False
        self._shape = shape
        self._dtype = dtype
        self._offset = offset

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of the elements."""
        return self._dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """The number of bytes in all elements."""
        return self.size * self._dtype.itemsize

    @property
    def device(self) -> str:
        """The name of the device, as `device=` accepts it."""
        return self.buffer.device.name

    @property
    def address(self) -> int:
        """The device address of the first element."""
        return self.buffer.address + self._offset

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self._shape}, dtype={self._dtype}, device={self.device!r})"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, DeviceArray) for each in options.get("out", ())) or method == "at":
            raise TypeError("NumPy cannot write to a DeviceArray: convert it with np.asarray first")
        if "where" in options:
            options["where"] = np.asarray(options["where"])
        operands = (np.asarray(each) if isinstance(each, DeviceArray) else each for each in inputs)
        return getattr(ufunc, method)(*operands, **options)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a 0-dimensional DeviceArray has no length")
        return self._shape[0]

    def __getitem__(self, index: SupportsIndex) -> "DeviceArray":
        """A view of one entry of the first axis."""
        if isinstance(index, bool) or not isinstance(index, int | np.integer):
            raise TypeError(
                f"index of a DeviceArray must be an integer, got {index!r}: "
                "convert the array with np.asarray or from_dlpack first"
            )
        length, position = len(self), operator.index(index)
        if not -length <= position < length:
            raise IndexError(f"index {position} is out of range for an axis of length {length}")
        offset = self._offset + position % length * (self.nbytes // length)
        view = DeviceArray(self.buffer, self._shape[1:], self._dtype, offset)
        view.is_read_only = self.is_read_only
        return view

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self))

    def __int__(self) -> int:
        return int(np.asarray(self))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise AttributeError(
                f"a DeviceArray has no attribute {name!r}: convert it with np.asarray or from_dlpack first"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"copy=False is impossible: the array is on device {self.device!r}")
        result = np.empty(self._shape, self._dtype)
        self.buffer.device.copy_to_host(result.reshape(-1).view(np.uint8), self.buffer, self._offset)
        return result if dtype is None else result.astype(dtype, copy=False)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        device = self.buffer.device
        if not device.is_cuda:
            raise AttributeError(f"an array on device {self.device!r} has no __cuda_array_interface__")
        device.export_buffer(self.buffer, dlpack.NO_SYNCHRONIZATION)
        return {
            "version": 3,
            "shape": self._shape,
            "typestr": self._dtype.str,
            "data": (self.address if self.size else 0, self.is_read_only),
            "strides": None,
            "stream": device.get_stream_handle(),
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.buffer.device.dlpack_device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        device = self.buffer.device
        if dl_device is not None and tuple(dl_device) != device.dlpack_device:
            if tuple(dl_device) != dlpack.HOST_DEVICE or copy is False:
                raise BufferError(
                    f"cannot export an array on {self.device!r} with dl_device={dl_device}, copy={copy}"
                )
            return dlpack.export_host_array(np.asarray(self), max_version)
        array = device.asarray(np.asarray(self)) if copy else self
        device.export_buffer(array.buffer, stream)
        return dlpack.export_device_array(array, max_version)
