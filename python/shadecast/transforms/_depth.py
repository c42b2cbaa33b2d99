"""What a depth means: conversions between its measures, and positions from it."""

import math
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._core.space import kernel
from ._conventions import (
    PROJECTIONS,
    Array,
    Convention,
    Projection,
    clip_of,
    constant,
    depth_range,
    packed_clip,
    pixel_centres,
    remembered,
)
from ._projections import ndc_from_eye_depth

Measure = Literal["stored", "ndc", "eye", "eye_over_far", "near_to_far"]


class _ScreenFunction:
    """A function of depths at screen positions, which are either given or those of a whole image."""

    def __init__(self, name: str, matrix_name: str, depth_name: str) -> None:
        self._at_points = kernel(name, matrix_name, "convention", depth_name, "_uv")
        self._on_grid = kernel(f"{name}_on_grid", matrix_name, "convention", depth_name, "_u", "_v")
        self._depth_name = depth_name

    def apply(
        self, matrix: ArrayLike, clip: Array, depth: ArrayLike, uv: ArrayLike | None, out: object
    ) -> Array:
        if uv is not None:
            return self._at_points(matrix, clip, depth, uv, out)
        shape = np.shape(depth)
        if len(shape) < 2:
            raise ValueError(
                f"without uv, {self._depth_name} must be (..., height, width), got shape {shape}"
            )
        if np.ndim(matrix) > 2:  # one matrix for each image
            matrix = np.expand_dims(matrix, (-4, -3))
        height, width = shape[-2:]
        columns, rows = pixel_centres(height, width)
        return self._on_grid(matrix, clip, depth, columns / width, 1 - rows / height, out)


_convert_depth = kernel("convert_depth", "measures", "depth")
_to_world = _ScreenFunction("depth_to_world", "clip_from_world", "stored").apply
_to_distance = _ScreenFunction("depth_to_distance", "clip_from_view", "eye_depth").apply
_to_depth = _ScreenFunction("distance_to_depth", "clip_from_view", "distance").apply


def convert_depth(
    depth: ArrayLike,
    source: Measure,
    target: Measure,
    *,
    near: float,
    far: float,
    projection: Projection = "perspective",
    convention: Convention = "opengl",
    out: Array | None = None,
) -> Array:
    """Depths of any shape from one measure to another. Nothing is clamped.

    - "stored": the depth buffer's value, from 0 to 1, or from 1 to 0 if the convention is "reversed".
    - "ndc": clip z / w, which differs from "stored" only in "opengl".
    - "eye": the length along the camera's axis, as in `Frame.depth`.
    - "eye_over_far": eye / far.
    - "near_to_far": linear, from 0 at `near` to 1 at `far`.
    """
    return _convert_depth(_conversion(source, target, near, far, projection, convention), depth, out)


def eye_depth_to_distance(
    clip_from_view: ArrayLike,
    eye_depth: ArrayLike,
    uv: ArrayLike | None = None,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
    out: Array | None = None,
) -> Array:
    """Lengths along the camera's axis (...) as lengths along the rays through screen `uv` (..., 2).

    Without `uv` they are whole images (..., height, width), row 0 on top, with a matrix for each or for all.
    """
    return _to_distance(clip_from_view, packed_clip(convention, flip_y), eye_depth, uv, out)


def distance_to_eye_depth(
    clip_from_view: ArrayLike,
    distance: ArrayLike,
    uv: ArrayLike | None = None,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
    out: Array | None = None,
) -> Array:
    """Undoes `eye_depth_to_distance`."""
    return _to_depth(clip_from_view, packed_clip(convention, flip_y), distance, uv, out)


def stored_depth_to_world(
    clip_from_world: ArrayLike,
    stored: ArrayLike,
    uv: ArrayLike | None = None,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
    out: Array | None = None,
) -> Array:
    """World positions (..., 3) of a depth buffer's values (...) at screen `uv` (..., 2), in any projection.

    Without `uv` they are whole images (..., height, width), row 0 on top, with a matrix for each or for all.
    An empty pixel, which holds 1, or 0 if the convention is "reversed", gives NaN.
    """
    return _to_world(clip_from_world, packed_clip(convention, flip_y), stored, uv, out)


@remembered
def _conversion(
    source: Measure, target: Measure, near: float, far: float, projection: Projection, convention: Convention
) -> Array:
    """The matrix (2, 2) that takes (source, 1) to a multiple of (target, 1)."""
    near, far = depth_range(near, far)
    clip = clip_of(convention)
    _checks.choice("projection", projection, PROJECTIONS)

    def from_eye(name: str, measure: Measure) -> ArrayLike:
        if _checks.choice(name, measure, get_args(Measure)) == "eye":
            return np.eye(2)
        if measure == "ndc":
            return ndc_from_eye_depth(projection, near, far, clip)
        if measure == "stored":
            unit_range = clip._replace(near_z=max(clip.near_z, 0))
            return ndc_from_eye_depth(projection, near, far, unit_range)
        start = near if measure == "near_to_far" else 0
        if not start < far < math.inf:
            raise ValueError(f"far must be finite and positive for {measure!r}, got {far:g}")
        return [(1, -start), (0, far - start)]

    (a, b), (c, d) = np.asarray(from_eye("source", source))
    # The inverse up to a positive factor, which keeps the sign of an infinite depth.
    eye_from_source = np.sign(a * d - b * c) * np.array([(d, -b), (-c, a)])
    return constant(from_eye("target", target) @ eye_from_source)
