"""Solids as distance fields. Primitives are centred on the origin, with their axis along +Y."""

from ._primitives import box, capsule, cone, custom, cylinder, folded_fractal, plane, sphere, torus
from ._shape import Shape, difference, intersection, union

__all__ = [
    "Shape",
    "box",
    "capsule",
    "cone",
    "custom",
    "cylinder",
    "difference",
    "folded_fractal",
    "intersection",
    "plane",
    "sphere",
    "torus",
    "union",
]
