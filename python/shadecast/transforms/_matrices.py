"""Building 4 x 4 matrices and taking them apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core.space import kernel
from ._conventions import EULER_ORDERS, WORLDS, Array, World, look_up

_translate = kernel("translate", "offset")
_scale = kernel("scale", "factors")
_rotate = kernel("rotate", "degrees", "axis")
_from_euler = kernel("from_euler", "order", "angles")
_from_quaternion = kernel("from_quaternion", "quaternion")
_trs_euler = kernel("trs_euler", "order", "rotation", "position", "scale")
_trs_quaternion = kernel("trs_quaternion", "rotation", "position", "scale")
_look_at = kernel("look_at", "world", "eye", "target", "up")
_compose = kernel("compose", "matrices", "matrices")
_invert = kernel("invert", "matrix")
_decompose = kernel("decompose", "matrix")
_to_quaternion = kernel("to_quaternion", "matrix")
_to_euler = kernel("to_euler", "order", "matrix")
_model_axes = kernel("model_axes", "world", "world_from_object")
_view_axes = kernel("view_axes", "view_from_world")


class Parts(NamedTuple):
    """The arguments of `trs`: position (..., 3), quaternion (..., 4) and scale (..., 3)."""

    position: Array
    rotation: Array
    scale: Array


class Axes(NamedTuple):
    """A position and three unit vectors, each (..., 3), in world space."""

    position: Array
    right: Array
    up: Array
    forward: Array


def translate(offset: ArrayLike, *, out: Array | None = None) -> Array:
    """The matrices (..., 4, 4) that move by `offset` (..., 3)."""
    return _translate(offset, out)


def scale(factors: ArrayLike, *, out: Array | None = None) -> Array:
    """The matrices (..., 4, 4) that scale by one number, or along each axis by `factors` (..., 3)."""
    return _scale(_per_axis(factors), out)


def rotate(degrees: ArrayLike, axis: ArrayLike, *, out: Array | None = None) -> Array:
    """The matrices (..., 4, 4) that turn by `degrees` (...) about `axis` (..., 3), of any length.

    A positive angle about z takes x towards y.
    """
    return _rotate(degrees, axis, out)


def from_euler(angles: ArrayLike, order: str = "unity", *, out: Array | None = None) -> Array:
    """The rotations (..., 4, 4) of Euler `angles` (..., 3) in degrees.

    An engine's name as `order` takes the angles as that engine lists them: (x, y, z) for "unity", which turns
    about z, then x, then y, and for "blender"; (pitch, yaw, roll) for "unreal". Three letters work as in
    SciPy: the angles follow the letters, about fixed axes for "xyz" and about the moving axes for "XYZ".
    """
    return _from_euler(look_up("order", order, EULER_ORDERS), angles, out)


def from_quaternion(quaternion: ArrayLike, *, out: Array | None = None) -> Array:
    """The rotations (..., 4, 4) of quaternions (..., 4) as (x, y, z, w), of any length but zero."""
    return _from_quaternion(quaternion, out)


def to_euler(matrix: ArrayLike, order: str = "unity", *, out: Array | None = None) -> Array:
    """The Euler angles (..., 3), from -180 to 180 degrees, of the rotation that `decompose` finds.

    `order` is as in `from_euler`. In gimbal lock the first turn about a fixed axis is zero.
    """
    return _to_euler(look_up("order", order, EULER_ORDERS), matrix, out)


def to_quaternion(matrix: ArrayLike, *, out: Array | None = None) -> Array:
    """The unit quaternions (..., 4), with w >= 0, of the rotation that `decompose` finds."""
    return _to_quaternion(matrix, out)


def trs(
    position: ArrayLike = (0.0, 0.0, 0.0),
    rotation: ArrayLike = (0.0, 0.0, 0.0, 1.0),
    scale: ArrayLike = 1.0,
    *,
    order: str = "unity",
    out: Array | None = None,
) -> Array:
    """The matrices (..., 4, 4) that scale, then rotate, then move to `position` (..., 3).

    `rotation` is Euler angles (..., 3) in degrees, in the `order` of `from_euler`, or a quaternion (..., 4).
    `scale` is a number or (..., 3).
    """
    euler_order = look_up("order", order, EULER_ORDERS)
    shape = np.shape(rotation)
    if shape[-1:] == (3,):
        return _trs_euler(euler_order, rotation, position, _per_axis(scale), out)
    if shape[-1:] == (4,):
        return _trs_quaternion(rotation, position, _per_axis(scale), out)
    raise ValueError(f"rotation must be Euler angles (..., 3) or a quaternion (..., 4), got shape {shape}")


def look_at(
    eye: ArrayLike,
    target: ArrayLike,
    up: ArrayLike | None = None,
    *,
    world: World = "opengl",
    out: Array | None = None,
) -> Array:
    """The `view_from_world` matrices (..., 4, 4) of cameras at `eye` (..., 3) that face `target` (..., 3).

    View space has x right, y up and looks down -z, so the matrix mirrors a left-handed `world`. `up` defaults
    to that world's. A camera that looks straight along `up` acts as if it had pitched there from the world's
    forward: looking down -Y, the top of the picture is -Z. If `up` is along Z, looking down -Z, it is +Y.
    """
    axes = look_up("world", world, WORLDS).axes
    return _look_at(axes, eye, target, axes[1].tolist() if up is None else up, out)


def compose(*matrices: ArrayLike) -> Array:
    """The product of `matrices`, each (..., 4, 4), so that the last one acts first.

    `compose(c_from_b, b_from_a)` is `c_from_a`.
    """
    if len(matrices) < 2:
        return compose(*matrices, np.eye(4).tolist())  # as a list, it leaves float32 alone
    result = _compose(matrices[0], matrices[1], None)
    for matrix in matrices[2:]:
        result = _compose(result, matrix, None)
    return result


def invert(matrix: ArrayLike, *, out: Array | None = None) -> Array:
    """The inverses of matrices (..., 4, 4). A singular one raises, at any scale."""
    return _invert(matrix, out)


def decompose(matrix: ArrayLike) -> Parts:
    """The position, rotation and scale that `trs` turns into `matrix` (..., 4, 4).

    A mirror gives a negative scale along x. A matrix that shears or projects has no such parts, and raises.
    """
    return Parts(*_decompose(matrix, None))


def model_axes(world_from_object: ArrayLike, *, world: World = "opengl") -> Axes:
    """Where objects are and which way they face, from their model matrices (..., 4, 4), without the scale.

    `world` says which local axis is which: forward is -Z by default, and +Z in "unity".
    """
    return Axes(*_model_axes(look_up("world", world, WORLDS).axes, world_from_object, None))


def view_axes(view_from_world: ArrayLike) -> Axes:
    """Where cameras are and which way they face, from view matrices (..., 4, 4) that look down -z."""
    return Axes(*_view_axes(view_from_world, None))


def _per_axis(factors: ArrayLike) -> object:
    if isinstance(factors, (int, float, np.generic)) or getattr(factors, "shape", None) == ():
        return (factors, factors, factors)
    return factors
