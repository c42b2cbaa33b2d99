"""Between clip space, normalised device coordinates (NDC), screen UV and pixels."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._core.space import kernel
from ._conventions import Array, Convention, constant, packed_clip, remembered

Origin = Literal["top", "bottom"]

_clip_to_ndc = kernel("clip_to_ndc", "clip")
_ndc_to_clip = kernel("ndc_to_clip", "ndc", "w")
_ndc_to_uv = kernel("ndc_to_uv", "convention", "ndc")
_uv_to_ndc = kernel("uv_to_ndc", "convention", "uv", "stored")
_clip_to_uv = kernel("clip_to_uv", "convention", "clip")
_undivided_screen = kernel("undivided_screen", "convention", "clip")
_divided_screen = kernel("divided_screen", "undivided")
_uv_to_pixel = kernel("uv_to_pixel", "size", "uv")
_pixel_to_uv = kernel("pixel_to_uv", "size", "pixel")
_vertex_positions = kernel(
    "vertex_positions", "world_from_object", "view_from_world", "clip_from_view", "convention", "p"
)
_MOST_CHANNELS = 4
_INTERPOLATE = {
    (corners, channels): kernel(f"interpolate_{corners}x{channels}", "values", "w", "weights")
    for corners in (2, 3)
    for channels in range(1, _MOST_CHANNELS + 1)
}


class VertexPositions(NamedTuple):
    """`world` and `view` are (..., 3), `clip` and `undivided_screen` (..., 4), and `uv` is (..., 2)."""

    world: Array
    view: Array
    clip: Array
    undivided_screen: Array
    uv: Array


def clip_to_ndc(clip: ArrayLike, *, out: Array | None = None) -> Array:
    """Clip positions (..., 4) divided by their w, whatever its sign: NDC (..., 3)."""
    return _clip_to_ndc(clip, out)


def ndc_to_clip(ndc: ArrayLike, w: ArrayLike, *, out: Array | None = None) -> Array:
    """NDC (..., 3) as clip positions (..., 4). `w` (...) is the eye depth, or 1 if orthographic."""
    return _ndc_to_clip(ndc, w, out)


def ndc_to_uv(
    ndc: ArrayLike, *, convention: Convention = "opengl", flip_y: bool | None = None, out: Array | None = None
) -> Array:
    """NDC (..., 3) as screen UV (..., 2), which runs from (0, 0) at the bottom left to (1, 1)."""
    return _ndc_to_uv(packed_clip(convention, flip_y), ndc, out)


def uv_to_ndc(
    uv: ArrayLike,
    stored: ArrayLike,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
    out: Array | None = None,
) -> Array:
    """Screen UV (..., 2) and the depth buffer's value (...), from 0 to 1, as NDC (..., 3)."""
    return _uv_to_ndc(packed_clip(convention, flip_y), uv, stored, out)


def clip_to_uv(
    clip: ArrayLike,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
    out: Array | None = None,
) -> Array:
    """Clip positions (..., 4) as screen UV (..., 2), divided by w. NaN where w is not positive."""
    return _clip_to_uv(packed_clip(convention, flip_y), clip, out)


def clip_to_undivided_screen(
    clip: ArrayLike,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
    out: Array | None = None,
) -> Array:
    """Clip positions (..., 4) as (u w, v w, z, w): the form to interpolate across a triangle."""
    return _undivided_screen(packed_clip(convention, flip_y), clip, out)


def undivided_screen_to_uv(undivided: ArrayLike, *, out: Array | None = None) -> Array:
    """Undivided screen positions (..., 4) as screen UV (..., 2). NaN where w is not positive."""
    return _divided_screen(undivided, out)


def uv_to_pixel(
    uv: ArrayLike, width: int, height: int, *, origin: Origin = "top", out: Array | None = None
) -> Array:
    """Screen UV (..., 2) as (column, row), with pixel centres at +0.5 and rows counted from `origin`."""
    return _uv_to_pixel(_pixel_frame(width, height, origin), uv, out)


def pixel_to_uv(
    pixel: ArrayLike, width: int, height: int, *, origin: Origin = "top", out: Array | None = None
) -> Array:
    """Undoes `uv_to_pixel`."""
    return _pixel_to_uv(_pixel_frame(width, height, origin), pixel, out)


def vertex_positions(
    world_from_object: ArrayLike,
    view_from_world: ArrayLike,
    clip_from_view: ArrayLike,
    p: ArrayLike,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
) -> VertexPositions:
    """Object-space points (..., 3) in every later space, in one pass. The matrices are (..., 4, 4)."""
    clip = packed_clip(convention, flip_y)
    return VertexPositions(
        *_vertex_positions(world_from_object, view_from_world, clip_from_view, clip, p, None)
    )


def interpolate(values: ArrayLike, w: ArrayLike, weights: ArrayLike, *, out: Array | None = None) -> Array:
    """Perspective-correct interpolation (..., channels) along lines (2 corners) or across triangles (3).

    `values` is (..., corners, channels). `w` (..., corners) is each corner's clip w, and `weights` (...,
    corners) are barycentric on the screen.
    """
    corner_values = np.asarray(values)
    shape = corner_values.shape[-2:]
    if shape in _INTERPOLATE:
        return _INTERPOLATE[shape](values, w, weights, out)
    if len(shape) < 2 or shape[0] not in (2, 3) or shape[1] == 0:
        raise ValueError(f"values must have shape (..., 2 or 3, channels), got {corner_values.shape}")
    groups = np.split(corner_values, range(_MOST_CHANNELS, shape[1], _MOST_CHANNELS), axis=-1)
    return np.concatenate([interpolate(group, w, weights) for group in groups], axis=-1, out=out)


@remembered
def _pixel_frame(width: int, height: int, origin: Origin) -> Array:
    width, height = _checks.image_size(width, height)
    from_top = _checks.choice("origin", origin, ("top", "bottom")) == "top"
    return constant((width, -height, height) if from_top else (width, height, 0))
