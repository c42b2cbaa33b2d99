"""Moving a vertex in clip space: back in depth, or outwards for an outline."""

from numpy.typing import ArrayLike

from .. import _checks
from .._core.space import kernel
from ._conventions import Array, Convention, constant, packed_clip, remembered

_push_depth = kernel("push_depth", "clip_from_view", "clip", "_distance")
_push_stored_depth = kernel("push_stored_depth", "convention", "clip", "_amount")
_clamp_depth = kernel("clamp_depth", "convention", "clip")
_extrude = kernel("extrude_outline", "clip_from_view", "style", "clip", "_normal_view", "_thickness")
_extrude_pixels = kernel(
    "extrude_outline_pixels", "clip_from_view", "size", "clip", "_normal_view", "_pixels"
)

_STYLES = {(distance, fov): constant((distance, fov)) for distance in (False, True) for fov in (False, True)}


def push_depth(
    clip_from_view: ArrayLike, clip: ArrayLike, distance: ArrayLike, *, out: Array | None = None
) -> Array:
    """Clip positions (..., 4) with the depth that they would have `distance` (...) further from the camera.

    Only z changes, so nothing moves on the screen. It works in every convention and both projections.
    """
    return _push_depth(clip_from_view, clip, distance, out)


def push_stored_depth(
    clip: ArrayLike, amount: ArrayLike, *, convention: Convention = "opengl", out: Array | None = None
) -> Array:
    """Clip positions (..., 4) pushed away from the camera by `amount` (...) of the depth buffer's 0 to 1."""
    return _push_stored_depth(packed_clip(convention), clip, amount, out)


def clamp_depth(clip: ArrayLike, *, convention: Convention = "opengl", out: Array | None = None) -> Array:
    """Clip positions (..., 4) with z kept between the near and far planes, wherever w is positive."""
    return _clamp_depth(packed_clip(convention), clip, out)


def extrude_outline(
    clip_from_view: ArrayLike,
    clip: ArrayLike,
    normal_view: ArrayLike,
    thickness: ArrayLike,
    *,
    ignore_distance: bool = False,
    ignore_fov: bool = False,
    out: Array | None = None,
) -> Array:
    """Clip positions (..., 4) moved across the screen along their view-space normals (..., 3).

    At the silhouette the outline looks `thickness` (...) world units wide. With `ignore_distance` it looks as
    it would at depth 1, and with `ignore_fov` as it would in a 90 degree view. With both, `thickness` is a
    share of half the image's height.
    """
    style = _STYLES[bool(ignore_distance), bool(ignore_fov)]
    return _extrude(clip_from_view, style, clip, normal_view, thickness, out)


def extrude_outline_pixels(
    clip_from_view: ArrayLike,
    clip: ArrayLike,
    normal_view: ArrayLike,
    pixels: ArrayLike,
    width: int,
    height: int,
    *,
    out: Array | None = None,
) -> Array:
    """Clip positions (..., 4) moved by exactly `pixels` (...) in an image of `width` by `height`.

    They move along the x and y of their view-space normals (..., 3), and stay put where both are zero.
    """
    return _extrude_pixels(clip_from_view, _image_size(width, height), clip, normal_view, pixels, out)


@remembered
def _image_size(width: int, height: int) -> Array:
    return constant(_checks.image_size(width, height))
