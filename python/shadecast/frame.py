"""The images that one render gives."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _checks, _files, _stored, image
from ._compute.device_array import DeviceArray
from ._compute.devices import Device
from ._compute.launch import check_output
from ._shown import Shown
from .color import encode


class _Output(NamedTuple):
    dtype: type[np.generic]
    channels: tuple[str, ...]  # as named in an EXR file

    def get_shape(self, width: int, height: int) -> tuple[int, ...]:
        return (height, width, len(self.channels)) if len(self.channels) > 1 else (height, width)


_OUTPUTS = {
    "color": _Output(np.float32, ("R", "G", "B", "A")),
    "depth": _Output(np.float32, ("Z",)),
    "distance": _Output(np.float32, ("distance",)),
    "normal": _Output(np.float32, ("normal.X", "normal.Y", "normal.Z")),
    "position": _Output(np.float64, ("position.X", "position.Y", "position.Z")),
    "object_id": _Output(np.int32, ("object_id",)),
    "primitive_id": _Output(np.int32, ("primitive_id",)),
    "uv": _Output(np.float32, ("uv.U", "uv.V")),
    "ambient_occlusion": _Output(np.float32, ("ambient_occlusion",)),
    "steps": _Output(np.int32, ("steps",)),
    "exhausted": _Output(np.bool_, ("exhausted",)),
}


_REMAINDERS = ("remainder1.", "remainder2.")  # three float32 terms add up to a float64 exactly


def _float32_terms(channel: str, plane: NDArray[Any]) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The channel as other programs read it, then what rounding took from positions and very large ids."""
    for prefix in ("", *_REMAINDERS):
        term = plane.astype(np.float32, copy=False)
        yield prefix + channel, term
        plane = np.subtract(plane, term, where=np.isfinite(term), out=np.zeros(plane.shape))
        if not plane.any():
            return


def _sum_of_terms(channel: str, channels: dict[str, NDArray[Any]]) -> NDArray[np.float64]:
    rest = (channels[prefix + channel] for prefix in _REMAINDERS if prefix + channel in channels)
    return sum(rest, channels[channel].astype(np.float64))


def checked_outputs(outputs: str | Iterable[str]) -> tuple[str, ...]:
    if type(outputs) is tuple and all(type(name) is str for name in outputs):
        return _sort_outputs(outputs)
    if not isinstance(outputs, Iterable):
        raise TypeError(f"outputs must be a name or several, got {outputs!r}")
    names = [outputs] if isinstance(outputs, str) else outputs
    return _sort_outputs(tuple(_checks.choice("outputs", name, _OUTPUTS) for name in names))


@functools.lru_cache(maxsize=256)
def _sort_outputs(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        _checks.choice("outputs", name, _OUTPUTS)
    if not names:
        raise ValueError("outputs must name at least one output")
    return tuple(name for name in _OUTPUTS if name in names)


class Profile(NamedTuple):
    """The work behind a frame.

    Attributes:
        programs: How many different shading programs ran. Materials that differ only in constants share one.
        batches: How often one ran, each time on up to a tile of 16 x 16 pixels. On a device, the
            number of thread blocks.
        seconds: Summed over all threads, for "rays" from the camera, "transparency", "lights" with their
            shadows, "shading", "volumes" and "output". On a device they are one "kernel", timed as a whole.
    """

    programs: int
    batches: int
    seconds: dict[str, float]


class Frame(_stored.Stored, Shown):
    """The outputs of `render`, each (height, width) or (height, width, channels) with row 0 on top.

    Only the outputs that were asked for exist. All but `color` come from pixel centres, unblended. They are
    NumPy arrays, or `DeviceArray`s if `render` was given a device.

    Attributes:
        color: Linear RGBA with straight alpha, float32.
        depth: Along the camera's axis, float32; inf for a miss.
        distance: Along the ray, float32; inf for a miss.
        normal: In world space, outward and of unit length, float32; 0 for a miss.
        position: In world space, float64; inf for a miss.
        object_id: What `Scene.add` returned, int32; -1 for a miss.
        primitive_id: The face of a mesh, int32; -1 for a field or a miss.
        uv: A mesh's texture coordinates, float32; 0 where there are none.
        ambient_occlusion: The cosine-weighted share of directions that are open, float32; 1 for a miss.
        steps: How many times the pixel's own ray evaluated a field, int32.
        exhausted: Whether the ray ran out of steps, so that what the pixel shows is unsure.
        profile: A `Profile` if `render` was asked for one, else None. It is not saved or pickled.
    """

    color: NDArray[np.float32]
    depth: NDArray[np.float32]
    distance: NDArray[np.float32]
    normal: NDArray[np.float32]
    position: NDArray[np.float64]
    object_id: NDArray[np.int32]
    primitive_id: NDArray[np.int32]
    uv: NDArray[np.float32]
    ambient_occlusion: NDArray[np.float32]
    steps: NDArray[np.int32]
    exhausted: NDArray[np.bool_]
    profile: Profile | None = None

    def __init__(self, **images: NDArray[Any]) -> None:
        vars(self).update({name: images[name] for name in checked_outputs(images)})

    @classmethod
    def _blank(cls, outputs: Iterable[str], width: int, height: int, device: Device | None = None) -> "Frame":
        frame, allocate = cls.__new__(cls), np.empty if device is None else device.empty
        for name in outputs:
            output = _OUTPUTS[name]
            setattr(frame, name, allocate(output.get_shape(width, height), output.dtype))
        return frame

    def _check_destination(
        self, outputs: tuple[str, ...], width: int, height: int, device: Device | None
    ) -> None:
        """Raises unless `render` can overwrite this frame with those outputs."""
        if self.outputs != outputs or getattr(self, outputs[0]).shape[:2] != (height, width):
            raise ValueError(f"out must be {width} x {height} and hold {', '.join(outputs)}, got {self}")
        for name in outputs:
            image, output = getattr(self, name), _OUTPUTS[name]
            if device is not None:
                check_output(f"out.{name}", image, device, output.get_shape(width, height), output.dtype)
            elif isinstance(image, DeviceArray):
                raise ValueError(f"out.{name} is on device {image.device!r}; pass that as device= too")

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the images that it holds."""
        return tuple(filter(vars(self).__contains__, _OUTPUTS))

    @property
    def width(self) -> int:
        return int(getattr(self, self.outputs[0]).shape[1])

    @property
    def height(self) -> int:
        return len(getattr(self, self.outputs[0]))

    def to_uint8(self) -> NDArray[np.uint8]:
        """`color` as sRGB bytes with straight alpha (height, width, 4)."""
        return encode(np.asarray(self.color))

    def save(self, path: _files.PathLike) -> None:
        """Writes `color` to a PNG, JPEG or TIFF file, or every output to the channels of an EXR file.

        PNG and JPEG are sRGB, and EXR and TIFF linear float32. A failure leaves an old file intact.
        """
        if _files.checked_path(path).suffix.lower() == ".exr":
            channels: dict[str, NDArray[Any]] = {}
            for name, pixels in self._describe().items():
                planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
                for channel, plane in zip(_OUTPUTS[name].channels, planes, strict=True):
                    channels.update(_float32_terms(channel, plane))
            image._save_channels(path, channels)
        elif "color" in self.outputs:
            image.save(path, np.asarray(self.color))
        else:
            raise ValueError(
                f"path '{Path(path)}' can hold only color, which this frame lacks; "
                "an .exr file holds every output"
            )

    @classmethod
    def load(cls, path: _files.PathLike) -> "Frame":
        """The frame that `save` wrote to an EXR file, with every output exactly as it was."""
        channels = image._read_straight(_files.checked_path(path, [".exr"]))
        images = {}
        for name, (dtype, wanted) in _OUTPUTS.items():
            if channels.keys() >= set(wanted):
                planes = [_sum_of_terms(channel, channels).astype(dtype) for channel in wanted]
                images[name] = np.stack(planes, axis=-1) if len(planes) > 1 else planes[0]
        if not images:
            raise ValueError(f"cannot load '{path}' as a frame: its channels are {', '.join(channels)}")
        return cls(**images)

    def __getattr__(self, name: str) -> Any:
        if name in _OUTPUTS:
            raise AttributeError(
                f"this frame holds {self.outputs}; add {name!r} to render's outputs to get it"
            )
        raise AttributeError(f"'Frame' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<Frame: {self.width} x {self.height}, {', '.join(self.outputs)}>"

    def _describe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.outputs}
