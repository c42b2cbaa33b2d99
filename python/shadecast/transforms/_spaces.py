"""Points, directions and normals between object, world, view, clip and tangent space."""

from numpy.typing import ArrayLike

from .._core.space import kernel
from ._conventions import Array, Projection, constant, look_up

_points = kernel("points", "matrix", "p")
_inverse_points = kernel("inverse_points", "matrix", "p")
_directions = kernel("directions", "matrix", "v")
_unit_directions = kernel("unit_directions", "matrix", "v")
_inverse_directions = kernel("inverse_directions", "matrix", "v")
_inverse_unit_directions = kernel("inverse_unit_directions", "matrix", "v")
_normals = kernel("normals", "matrix", "n")
_inverse_normals = kernel("inverse_normals", "matrix", "n")
_to_clip = kernel("to_clip", "matrix", "p")
_from_clip = kernel("from_clip", "matrix", "clip")
_tangent_frame = kernel("tangent_frame", "world_from_object", "normal", "tangent")
_tangent_to_world = kernel("unit_directions", "frame", "v")
_world_to_tangent = kernel("inverse_unit_directions", "frame", "v")
_tangent_to_object = kernel("tangent_to_object", "world_from_object", "_frame", "v")
_object_to_tangent = kernel("object_to_tangent", "world_from_object", "_frame", "v")
_view_direction = kernel("view_direction", "view_from_world", "projection", "p")
_unit_view_direction = kernel("unit_view_direction", "view_from_world", "projection", "p")

_IS_PERSPECTIVE = {"perspective": constant(1), "orthographic": constant(0)}


def points(matrix: ArrayLike, p: ArrayLike, *, out: Array | None = None) -> Array:
    """Points (..., 3) through `matrix` (..., 4, 4), divided by w, so that a projection gives NDC."""
    return _points(matrix, p, out)


def inverse_points(matrix: ArrayLike, p: ArrayLike, *, out: Array | None = None) -> Array:
    """Undoes `points` with the same `matrix`."""
    return _inverse_points(matrix, p, out)


def directions(
    matrix: ArrayLike, v: ArrayLike, *, normalize: bool = False, out: Array | None = None
) -> Array:
    """Directions (..., 3) through `matrix` (..., 4, 4) or (..., 3, 3), which does not translate them.

    They are scaled by it, unless `normalize` makes them unit length. Zero stays zero.
    """
    return (_unit_directions if normalize else _directions)(matrix, v, out)


def inverse_directions(
    matrix: ArrayLike, v: ArrayLike, *, normalize: bool = False, out: Array | None = None
) -> Array:
    """Undoes `directions` with the same `matrix`."""
    return (_inverse_unit_directions if normalize else _inverse_directions)(matrix, v, out)


def normals(matrix: ArrayLike, n: ArrayLike, *, out: Array | None = None) -> Array:
    """The unit normals (..., 3) of a surface that `matrix` (..., 4, 4) or (..., 3, 3) has moved.

    This applies the inverse transpose, which keeps them perpendicular under any scale. Zero stays zero.
    """
    return _normals(matrix, n, out)


def inverse_normals(matrix: ArrayLike, n: ArrayLike, *, out: Array | None = None) -> Array:
    """Undoes `normals` with the same `matrix`."""
    return _inverse_normals(matrix, n, out)


def to_clip(matrix: ArrayLike, p: ArrayLike, *, out: Array | None = None) -> Array:
    """Points (..., 3) through `matrix` (..., 4, 4) as clip positions (..., 4), not divided by w."""
    return _to_clip(matrix, p, out)


def from_clip(matrix: ArrayLike, clip: ArrayLike, *, out: Array | None = None) -> Array:
    """Undoes `to_clip` with the same `matrix`: clip positions (..., 4) as points (..., 3)."""
    return _from_clip(matrix, clip, out)


def tangent_frame(
    world_from_object: ArrayLike, normal: ArrayLike, tangent: ArrayLike, *, out: Array | None = None
) -> Array:
    """Frames (..., 3, 3) whose columns are the tangent, bitangent and normal in world space.

    `normal` (..., 3) and `tangent` (..., 4) are in object space. As in glTF and Unity, the tangent's w is 1
    or -1 and says which way the bitangent points. A mirroring matrix is allowed for.
    """
    return _tangent_frame(world_from_object, normal, tangent, out)


def tangent_to_world(frame: ArrayLike, v: ArrayLike, *, out: Array | None = None) -> Array:
    """Tangent-space vectors (..., 3) as unit vectors in world space. `frame` is from `tangent_frame`."""
    return _tangent_to_world(frame, v, out)


def world_to_tangent(frame: ArrayLike, v: ArrayLike, *, out: Array | None = None) -> Array:
    """Undoes `tangent_to_world`, even where the frame's axes are not perpendicular."""
    return _world_to_tangent(frame, v, out)


def tangent_to_object(
    world_from_object: ArrayLike, frame: ArrayLike, v: ArrayLike, *, out: Array | None = None
) -> Array:
    """Tangent-space normals (..., 3) as unit normals in object space. `frame` is from `tangent_frame`."""
    return _tangent_to_object(world_from_object, frame, v, out)


def object_to_tangent(
    world_from_object: ArrayLike, frame: ArrayLike, v: ArrayLike, *, out: Array | None = None
) -> Array:
    """Undoes `tangent_to_object`."""
    return _object_to_tangent(world_from_object, frame, v, out)


def view_direction(
    view_from_world: ArrayLike,
    p: ArrayLike,
    *,
    projection: Projection = "perspective",
    normalize: bool = False,
    out: Array | None = None,
) -> Array:
    """The vectors (..., 3) from world-space points to the camera.

    For an orthographic camera they are all the opposite of its forward, and unit length.
    """
    is_perspective = look_up("projection", projection, _IS_PERSPECTIVE)
    return (_unit_view_direction if normalize else _view_direction)(view_from_world, is_perspective, p, out)
