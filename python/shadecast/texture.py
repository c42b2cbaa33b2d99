"""Images that materials and other traced functions can sample."""

import functools
import math
import os
from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _core, _files, _stored, color, image
from . import math as m
from ._shown import Shown
from .math._derivatives import ddx, ddy
from .math._value import Operand, Value, lift

Filter = Literal["nearest", "bilinear", "mipmap"]
Wrap = Literal["repeat", "clamp", "mirror", "border"]


class Texture(_stored.Stored, Shown):
    """An immutable image, sampled by calling it: `texture(uv)`. (0, 0) is its bottom left corner.

    The dtype says what the pixels hold, never their values: floats are linear, and uint8 and uint16 are sRGB
    from 0 to their largest value. They are decoded before they are filtered.

    Args:
        pixels: A path, or an array (height, width) or (height, width, 1 to 4) with row 0 on top: grey, grey
            and alpha, RGB or RGBA. It is copied.
        data: The values are not colour, and are never decoded or weighted by a last channel. A material's
            inputs other than `color` and `emission` read any texture that way.
        filter: "mipmap" blends the two levels of detail nearest to a pixel's size.
        wrap: What lies outside 0 to 1, or a pair for u and v. Beyond a "border" every channel is 0.
    """

    def __init__(
        self,
        pixels: ArrayLike | _files.PathLike,
        *,
        data: bool = False,
        filter: Filter = "mipmap",
        wrap: Wrap | tuple[Wrap, Wrap] = "repeat",
    ) -> None:
        self._data = bool(_checks.choice("data", data, (True, False, np.True_, np.False_)))
        self._filter = _checks.choice("filter", filter, get_args(Filter))
        u, v = wrap if isinstance(wrap, tuple | list) and len(wrap) == 2 else (wrap, wrap)
        self._wrap = _checks.choice("wrap", u, get_args(Wrap)), _checks.choice("wrap", v, get_args(Wrap))
        self._pixels = checked_pixels(pixels)
        if self._pixels.dtype.kind == "f" and filter != "nearest" and not np.isfinite(self._pixels).all():
            raise ValueError(
                'pixels must be finite to be blended; replace the others, or use filter="nearest"'
            )

    @property
    def pixels(self) -> NDArray[Any]:
        """(height, width, channels), read-only: uint8, uint16 or float32."""
        return self._pixels

    @property
    def width(self) -> int:
        return int(self._pixels.shape[1])

    @property
    def height(self) -> int:
        return len(self._pixels)

    @overload
    def __call__(self, uv: Value, level: "Operand | None" = None) -> Value: ...
    @overload
    def __call__(self, uv: object, level: object = None) -> Any: ...
    def __call__(self, uv: Any, level: Any = None) -> Any:
        """The linear value at `uv`: a number for one channel, else a vector. Grey and alpha gives RGBA.

        `uv` is a traced vec2, or an array (..., 2), which gives a float32 array. `level` is the mip level,
        where 0 is the full image. By default it follows the size of a pixel, and is 0 where there is none.
        """
        if not is_traced(uv) and not is_traced(level):
            values = self._native.sample(uv, 0 if level is None else level)
            return values[..., 0] if values.shape[-1] == 1 else values
        at = lift(uv)
        if len(at._components) != 2:
            raise ValueError(f"uv must have 2 components, got {at!r}; pick two, as in position.xz")
        chosen = self._level(at) if level is None else lift(level)
        if len(chosen._components) != 1:
            raise ValueError(f"level must be one number, got {chosen!r}")
        channels = self._native([*at._components, *chosen._components])
        if len(channels) == 4 and not self._data and self._opaque:
            return m.vec4(Value(channels[:3]), 1)  # known to be opaque, so that rays need not look behind it
        return Value(channels)

    def texel(self, column: Operand, row: Operand) -> Value:
        """The unfiltered value of one pixel, with row 0 on top, in a traced function. `wrap` applies."""
        centre = m.vec2(m.floor(column) + 0.5, self.height - 0.5 - m.floor(row))
        return self._nearest(centre / (self.width, self.height))

    def __repr__(self) -> str:
        kind = "data" if self._data else "colour"
        return (
            f"<Texture: {self.width} x {self.height} x {self._pixels.shape[2]}, {self._pixels.dtype} {kind}>"
        )

    def _level(self, uv: Value) -> Value:
        if self._filter != "mipmap":
            return lift(0)
        across, up = (slope(uv) * (self.width, self.height) for slope in (ddx, ddy))
        return m.log(m.clamp(m.max(m.dot(across, across), m.dot(up, up)), 1, 1e30)) * (0.5 / math.log(2))

    def _variant(self, **changes: object) -> "Texture":
        """Shares the pixels, but nothing that was worked out from them."""
        other = object.__new__(Texture)
        vars(other).update(
            {name: vars(self)[name] for name in ("_pixels", "_data", "_filter", "_wrap")}, **changes
        )
        return other

    @functools.cached_property
    def _nearest(self) -> "Texture":
        return self._variant(_filter="nearest")

    @functools.cached_property
    def _undecoded(self) -> "Texture":
        return self._variant(_data=True)

    @functools.cached_property
    def _opaque(self) -> bool:
        if self._pixels.shape[2] not in (2, 4):
            return True
        full = 1 if self._pixels.dtype.kind == "f" else np.iinfo(self._pixels.dtype).max
        return "border" not in self._wrap and bool(self._pixels[..., -1].min() >= full)

    @functools.cached_property
    def _native(self) -> _core.texture.Texture:
        pixels = self._pixels
        if not self._data and pixels.shape[2] == 2:
            pixels = np.ascontiguousarray(pixels[..., [0, 0, 0, 1]])
        if not self._data and pixels.dtype == np.uint16:
            pixels = color.to_linear(pixels / np.float32(65535))
        return _core.texture.Texture(
            pixels,
            get_args(Filter).index(self._filter),
            [get_args(Wrap).index(each) for each in self._wrap],
            by_alpha=not self._data and not self._opaque,
            srgb=not self._data,
        )

    def _describe(self) -> dict[str, Any]:
        return {"pixels": self._pixels, "data": self._data, "filter": self._filter, "wrap": self._wrap}


def is_traced(value: object) -> bool:
    parts = value if isinstance(value, tuple | list) else [value]
    return any(isinstance(each, Value) for each in parts)


def checked_pixels(pixels: ArrayLike | _files.PathLike) -> NDArray[Any]:
    """A read-only copy (height, width, channels) of an array or a file, as uint8, uint16 or float32."""
    given = image._checked_image(image.load(pixels) if isinstance(pixels, str | os.PathLike) else pixels)
    if given.dtype.kind in "iu" and given.dtype not in (np.uint8, np.uint16):
        raise TypeError(
            f"pixels of dtype {given.dtype} are ambiguous: convert them to uint8 or uint16 for sRGB, "
            "or to floats for linear values"
        )
    with np.errstate(over="ignore"):
        result = np.array(given, given.dtype if given.dtype.kind == "u" else np.float32, order="C")
    result.flags.writeable = False
    return result
