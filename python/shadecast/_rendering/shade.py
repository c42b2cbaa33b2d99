"""Full-screen shaders."""

import reprlib
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .. import _checks, _core, _stored
from .. import math as m
from .._compute.device_array import DeviceArray
from .._compute.devices import get_device
from .._lookups import ImageLookup, Index
from .._parameters import Params
from .._passes import Pass, Tracing, real_array
from ..frame import _OUTPUTS, Frame
from ..math._derivatives import resolve
from ..math._value import Expr, Operand, Value, lift, returned
from .device_shader import run_on_device


class FrameReader:
    """A frame's outputs at one place, under `Frame`'s names: `.color`, `.depth`, `.normal` and so on."""

    def __init__(self, read: Callable[[str, int], Value]) -> None:
        self._read = read

    def __getattr__(self, name: str) -> Value:
        if name not in _OUTPUTS:
            raise AttributeError(f"a frame has no {name!r}; its outputs are {', '.join(_OUTPUTS)}")
        return self._read(name, len(_OUTPUTS[name].channels))


class Pixel:
    """What a full-screen shader is given.

    Attributes:
        uv: From (0, 0) at the bottom left corner to (1, 1) at the top right.
        pixel: (column, row) of the pixel's centre: (0.5, 0.5) at the top left.
        resolution: (width, height).
        aspect: Width over height.
        time: The same as `sc.math.time`.
        frame: The outputs of the `frame=` at this pixel, such as `s.frame.color`.
    """

    def __init__(self, tracing: Tracing) -> None:
        self._tracing, index = tracing, Index(tracing)
        self._row, self._column = index[0], index[1]
        self._streams: dict[str, Value] = {}
        self._images: dict[str, ImageLookup] = {}
        self.pixel = m.vec2(self._column, self._row) + 0.5
        self.resolution = m.vec2(index.size(1), index.size(0))
        self.uv = m.vec2(self.pixel.x, self.resolution.y - self.pixel.y) / self.resolution
        self.aspect = self.resolution.x / self.resolution.y
        self.time = m.time
        self.frame = FrameReader(
            lambda name, size: self._streams.setdefault(name, tracing.stream(name, size))
        )

    def neighbor(self, right: Operand, down: Operand) -> FrameReader:
        """The frame's outputs so many pixels away, or at the border if that is outside."""
        row, column = self.pixel.y + down, self.pixel.x + right
        return FrameReader(lambda name, size: self._image(name, size)[row, column])

    def sample(self, uv: Operand) -> FrameReader:
        """The frame's outputs at a screen UV, interpolated bilinearly."""
        return FrameReader(lambda name, size: self._image(name, size).sample(uv))

    def __getattr__(self, name: str) -> Any:
        advice = (
            f"read s.frame.{name}"
            if name in _OUTPUTS
            else "it has uv, pixel, resolution, aspect, time and frame"
        )
        raise AttributeError(f"a shader's argument has no {name!r}; {advice}")

    def __repr__(self) -> str:
        return "<a pixel: use its .uv>"

    def _image(self, name: str, size: int) -> ImageLookup:
        if name not in self._images:
            self._images[name] = ImageLookup(self._tracing, name, size)
        return self._images[name]

    def _derivatives(self) -> list[tuple[Expr, Expr, Expr]]:
        """Each input, and its change per pixel to the right and upward. A frame's are central differences."""
        triples = [(self._column, lift(1), lift(0)), (self._row, lift(0), lift(-1))]
        for name, value in self._streams.items():
            right, left, up, down = (
                getattr(self.neighbor(*to), name) for to in ((1, 0), (-1, 0), (0, -1), (0, 1))
            )
            triples.append((value, (right - left) / 2, (up - down) / 2))
        return [
            each
            for a, b, c in triples
            for each in zip(a._components, b._components, c._components, strict=True)
        ]


class Shader(_stored.Stored):
    """A full-screen shader that is traced once, now. Call it with the keyword arguments of `shade`."""

    def __init__(self, fn: Callable[[Pixel], Operand]) -> None:
        if not callable(fn):
            raise TypeError(f"fn must be a function of one pixel, got {reprlib.repr(fn)}")
        tracing = Tracing()
        pixel = Pixel(tracing)
        color = returned(fn, fn(pixel))
        self._pass = tracing.finish([Value(resolve(color._components, pixel._derivatives()))])

    def __call__(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        frame: Frame | None = None,
        time: float = 0,
        params: Params = None,
        out: NDArray[Any] | None = None,
        device: str = "cpu",
    ) -> NDArray[np.float32]:
        target = get_device(device)
        if not isinstance(frame, Frame | None):
            raise TypeError(f"frame must be a Frame, got {reprlib.repr(frame)}")
        usual = (640, 480) if frame is None else (frame.width, frame.height)
        if frame is None and isinstance(out, np.ndarray | DeviceArray) and out.ndim >= 2:
            usual = out.shape[1], out.shape[0]
        size = _checks.image_size(
            usual[0] if width is None else width, usual[1] if height is None else height
        )
        names = sorted(self._pass.array_names)
        if frame is None and names:
            raise ValueError(f"the shader reads a frame's {', '.join(names)}: pass frame=")
        if frame is not None and size != usual:
            raise ValueError(f"width and height must be the frame's {usual}, got {size}")
        if frame is not None and (missing := [name for name in names if name not in frame.outputs]):
            raise ValueError(
                f"the shader reads {missing}, but the frame holds {frame.outputs}; add to render's outputs"
            )
        if target is not None:
            images = {name: getattr(frame, name) for name in names}
            return cast(
                NDArray[np.float32], run_on_device(self._pass, target, images, size, out, time, params)
            )
        if out is not None:
            _core.compute.checked_out(out, self._pass.result_shapes(size[::-1])[0])
        arrays = {name: real_array(name, getattr(frame, name)) for name in names}
        return self._pass.run(arrays, size[::-1], np.float32, None if out is None else [out], time, params)[0]

    def __repr__(self) -> str:
        return "<Shader>"

    def _describe(self) -> dict[str, Any]:
        return self._pass.describe()

    @classmethod
    def _restore(cls, description: dict[str, Any]) -> "Shader":
        self = cls.__new__(cls)
        self._pass = Pass.restore(description)
        return self


def shade(
    fn: Callable[[Pixel], Operand],
    *,
    width: int | None = None,
    height: int | None = None,
    frame: Frame | None = None,
    time: float = 0,
    params: Params = None,
    out: NDArray[Any] | None = None,
    device: str = "cpu",
) -> NDArray[np.float32]:
    """Runs `fn` for every pixel. It gives float32 (height, width), with a last axis for a vector.

    `fn` takes a `Pixel`: `s.uv`, `s.pixel`, `s.frame.color` and more. To draw it many times, make a `Shader`.

    Args:
        width, height: By default those of `frame` or `out`, or else 640 x 480.
        frame: A rendered frame, whose outputs `fn` may read.
        time: The value of `s.time`.
        params: Values for `sc.math.param`, by name.
        out: A float array to write into. It may be one of the frame's.
        device: As in `render`. Except on "cpu", the result and `out` are `DeviceArray`s.
    """
    return Shader(fn)(
        width=width, height=height, frame=frame, time=time, params=params, out=out, device=device
    )
