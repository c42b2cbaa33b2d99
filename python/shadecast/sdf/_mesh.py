"""A mesh as a shape."""

import reprlib

from .. import _core
from ..mesh import Mesh
from ._shape import Shape


def mesh(mesh: Mesh) -> Shape:
    """The solid inside a mesh, with its exact signed distance, so that it can be cut, shelled and blended.

    Inside is as in `Scene.contains`. Across a hole the field changes sign without passing through 0, so a
    render closes the hole only roughly.
    """
    if not isinstance(mesh, Mesh):
        raise TypeError(f"mesh must be an sc.Mesh, got {reprlib.repr(mesh)}")
    distance = _core.mesh.MeshDistance(mesh._triangles)
    shift, scale = distance.frame()
    return Shape("mesh", [_core.expr.Expr.function(distance)]).scale(1 / scale).translate(shift)
