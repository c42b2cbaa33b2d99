"""The same scene in the axes and units of another engine."""

import reprlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._core.space import kernel
from ._conventions import WORLDS, Array, World, constant, look_up, remembered

if TYPE_CHECKING:
    from ..mesh import Mesh

_points = kernel("directions", "worlds", "p")
_directions = kernel("directions", "worlds", "v")
_change_basis = kernel("change_basis", "worlds", "matrix")


def world_change(source: World, target: World) -> Array:
    """The matrix (4, 4) that takes points of the `source` world to the `target` world.

    Right stays right, up stays up and forward stays forward. Lengths are metres, but centimetres in "unreal".
    """
    return _change_and_inverse(source, target)[:4].copy()


def convert_points(p: ArrayLike, source: World, target: World, *, out: Array | None = None) -> Array:
    """Points (..., 3) in the axes and units of another world."""
    return _points(_linear_change(source, target, True), p, out)


def convert_directions(v: ArrayLike, source: World, target: World, *, out: Array | None = None) -> Array:
    """Directions or normals (..., 3) in the axes of another world, with the same length."""
    return _directions(_linear_change(source, target, False), v, out)


def convert_matrix(matrix: ArrayLike, source: World, target: World, *, out: Array | None = None) -> Array:
    """Model matrices (..., 4, 4) that do to converted points what `matrix` does to the originals.

    Both act on column vectors: transpose a matrix of Unreal's first. For a view, use `Camera.convert`.
    """
    return _change_basis(_change_and_inverse(source, target), matrix, out)


def convert_faces(faces: ArrayLike, source: World, target: World) -> Array:
    """A copy of triangles (n, 3), wound the other way if the worlds differ in handedness."""
    return _checks.array("faces", faces, (None, 3), kinds="iu")[:, _corner_order(source, target)].copy()


def convert_mesh(mesh: "Mesh", source: World, target: World) -> "Mesh":
    """The mesh in another world, with its outside still outside. Vertices and faces keep their numbers."""
    from ..mesh import Mesh

    if not isinstance(mesh, Mesh):
        raise TypeError(f"mesh must be a Mesh, got {reprlib.repr(mesh)}")
    parts = mesh._describe()
    parts["vertices"] = convert_points(mesh.vertices, source, target)
    parts["faces"] = convert_faces(mesh.faces, source, target)
    if parts.get("normals") is not None:
        parts["normals"] = convert_directions(parts["normals"], source, target)
    for name, value in parts.items():
        if isinstance(value, np.ndarray) and value.ndim == 3:  # a value at each corner of each face
            parts[name] = value[:, _corner_order(source, target)]
    return Mesh(**parts)


def _corner_order(source: World, target: World) -> slice:
    return slice(None, None, -1 if np.linalg.det(_linear_change(source, target, False)) < 0 else 1)


@remembered
def _linear_change(source: World, target: World, with_units: bool) -> Array:
    old, new = look_up("source", source, WORLDS), look_up("target", target, WORLDS)
    return constant(new.axes.T @ old.axes * (new.units_per_metre / old.units_per_metre if with_units else 1))


@remembered
def _change_and_inverse(source: World, target: World) -> Array:
    both = np.array([np.eye(4), np.eye(4)])
    both[:, :3, :3] = _linear_change(source, target, True), _linear_change(target, source, True)
    return constant(both.reshape(8, 4))
