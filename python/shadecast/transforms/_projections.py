"""Projection matrices, and the constants that Unity derives from them.

Each matrix is `clip_from_view`, float64 (4, 4), for a view space that looks down -z.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from ._conventions import PROJECTIONS, Array, Clip, Convention, Projection, clip_of, depth_range, view_extent
from ._matrices import compose


def perspective(
    fov: float,
    aspect: float,
    near: float,
    far: float,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
) -> Array:
    """A centred view. `fov` is vertical, in degrees; `aspect` is width / height; `far` may be inf."""
    clip = clip_of(convention, flip_y)
    return projection_matrix(_centred(view_extent(fov), aspect), "perspective", near, far, clip)


def orthographic(
    size: float,
    aspect: float,
    near: float,
    far: float,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
) -> Array:
    """A centred parallel view. `size` is the full height, twice Unity's; `aspect` is width / height."""
    clip = clip_of(convention, flip_y)
    return projection_matrix(
        _centred(_checks.positive("size", size), aspect), "orthographic", near, far, clip
    )


def perspective_off_center(
    left: float,
    right: float,
    bottom: float,
    top: float,
    near: float,
    far: float,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
) -> Array:
    """A perspective through a rectangle on the near plane, like `glFrustum`. `far` may be inf."""
    window = _window(left, right, bottom, top)
    window[:, :2] *= _checks.positive("near", near)
    return projection_matrix(window, "perspective", near, far, clip_of(convention, flip_y))


def orthographic_off_center(
    left: float,
    right: float,
    bottom: float,
    top: float,
    near: float,
    far: float,
    *,
    convention: Convention = "opengl",
    flip_y: bool | None = None,
) -> Array:
    """An orthographic projection of a box in view space, like `glOrtho`."""
    window = _window(left, right, bottom, top)
    return projection_matrix(window, "orthographic", near, far, clip_of(convention, flip_y))


def convert_projection(
    clip_from_view: ArrayLike, source: Convention, target: Convention, *, flip_y: bool = False
) -> Array:
    """Projections (..., 4, 4) in another convention. `flip_y` turns the result upside down as well."""
    old, new = clip_of(source), clip_of(target)
    stretch = (new.far_z - new.near_z) / (old.far_z - old.near_z)
    change = np.diag([1.0, old.top_y * new.top_y * (-1 if flip_y else 1), stretch, 1])
    change[2, 3] = new.near_z - stretch * old.near_z
    return compose(change.tolist(), clip_from_view)


def zbuffer_params(near: float, far: float, *, convention: Convention = "opengl") -> Array:
    """Unity's `_ZBufferParams` (4,): in perspective, eye depth is 1 / (z * stored + w)."""
    near, far = depth_range(_checks.positive("near", near), _checks.number("far", far))
    clip = clip_of(convention)
    x, y = (far / near - 1, 1) if clip.near_z > clip.far_z else (1 - far / near, far / near)
    return np.array([x, y, x / far, y / far])


def projection_params(
    near: float, far: float, *, convention: Convention = "opengl", flip_y: bool | None = None
) -> Array:
    """Unity's `_ProjectionParams` (4,): -1 if y is flipped and otherwise 1, near, far, 1 / far."""
    near, far = depth_range(near, _checks.positive("far", far, infinite=True))
    return np.array([clip_of(convention, flip_y).top_y, near, far, 1 / far])


def ndc_from_eye_depth(projection: Projection, near: float, far: float, clip: Clip) -> Array:
    """The matrix (2, 2) that takes (eye depth, 1) to clip (z, w)."""
    near, far = depth_range(near, far)
    span = clip.far_z - clip.near_z
    if _checks.choice("projection", projection, PROJECTIONS) == "orthographic":
        if math.isinf(far):
            raise ValueError("far must be finite for an orthographic projection, got inf")
        return np.array([(span / (far - near), clip.near_z - span * near / (far - near)), (0, 1)])
    if near <= 0:
        raise ValueError(f"near must be positive for a perspective projection, got {near:g}")
    excess = near / (far - near)
    return np.array([(clip.far_z + span * excess, -span * near * (1 + excess)), (1, 0)])


def projection_matrix(window: Array, projection: Projection, near: float, far: float, clip: Clip) -> Array:
    """`window` (2, 3) takes view x, view y and clip w to clip x and y, with y up."""
    matrix = np.zeros((4, 4))
    matrix[2:, 2:] = ndc_from_eye_depth(projection, near, far, clip) * (-1, 1)
    matrix[:2, :2] = window[:, :2]
    matrix[:2] += window[:, 2:] * matrix[3]
    matrix[1] *= clip.top_y
    return matrix + 0.0  # no negative zeros


def read_projection(matrix: Array, clip: Clip) -> tuple[Projection, Array, float, float]:
    """Undoes `projection_matrix`, giving the projection, the window, near and far."""
    is_perspective = abs(matrix[3, 2]) > abs(matrix[3, 3])
    w_column = 2 if is_perspective else 3
    w_sign = -1 if is_perspective else 1
    stray = [matrix[1, 0], *matrix[2:, :2].flat, *matrix[[0, 1, 3], 5 - w_column]]
    # Any multiple of a projection projects alike, but a transposed perspective would pass for one.
    if abs(matrix[3, w_column] - w_sign) > 1e-6 or np.abs(stray).max() > 1e-9:
        raise ValueError(
            "clip_from_view must be a perspective or orthographic projection with no oblique plane, whose "
            f"last row is (0, 0, -1, 0) or (0, 0, 0, 1), got {matrix.tolist()}; is it transposed?"
        )
    window = matrix[:2, [0, 1, w_column]] * (1, 1, w_sign) * [[1], [clip.top_y]]
    if window[0, 0] <= 0 or window[1, 1] <= 0:
        raise ValueError(
            f"clip_from_view mirrors the picture; check convention and flip_y: {matrix.tolist()}"
        )

    def depth_at(ndc_z: float) -> float:
        per_depth, offset = matrix[2, 2:] - ndc_z * matrix[3, 2:]
        return float(offset / per_depth) if per_depth != 0 else math.inf

    near, far = depth_at(clip.near_z), depth_at(clip.far_z)
    if is_perspective and far < 0 < near:  # rounding can carry an infinite far plane round to the other side
        far = math.inf
    if not (0 if is_perspective else -math.inf) < near < far:
        raise ValueError(f"clip_from_view has near={near:g} and far={far:g}; check convention")
    return "perspective" if is_perspective else "orthographic", window, near, far


def _centred(height: float, aspect: float) -> Array:
    return np.array([(2 / (height * _checks.positive("aspect", aspect)), 0, 0), (0, 2 / height, 0)])


def _window(left: float, right: float, bottom: float, top: float) -> Array:
    left, right = _checks.number("left", left), _checks.number("right", right)
    bottom, top = _checks.number("bottom", bottom), _checks.number("top", top)
    if left == right or bottom == top:
        raise ValueError(f"left and right, and bottom and top, must differ, got {(left, right, bottom, top)}")
    spans = np.array([[right - left], [top - bottom]])
    return np.array([(2, 0, -(right + left)), (0, 2, -(top + bottom))] / spans)
