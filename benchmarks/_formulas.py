"""The two marched fields, as the peers are given them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from ._pictures import View

Field = Callable[[Any, Any, Any], Any]

BITE_CENTRE = (0.0, 0.3, 0.25)
BITTEN_BOUNDS = ((-0.5, -0.5, -0.5), (0.5, 0.5, 0.5))
BITTEN_VIEW = View(eye=(0.8, 0.9, 1.75))

FOLDS = 12
# A coordinate is at most the sum of the largest offset, 0.25, halved at each fold.
FRACTAL_BOUNDS = ((-0.51, -0.51, -0.51), (0.51, 0.51, 0.51))
FRACTAL_VIEW = View(eye=(0.9, 1, 2), target=(0, -0.04, 0))


def fold_offset(fold: int, time: Any, sin: Any) -> tuple[Any, Any, Any]:
    return (
        0.1 + 0.05 * sin(4 * time + fold),
        0.2 + 0.05 * sin(1 + 3 * time + fold),
        0.15 + 0.05 * sin(2 + 2.5 * time + fold),
    )


# The peers get the fractal's offsets at time 0 as constants; shadecast derives them from `time`.
OFFSETS = np.array([fold_offset(fold, 0, math.sin) for fold in range(FOLDS)], float32)

BITTEN_GLSL = f"float field(vec3 p) {{ return max(length(p) - 0.5, 0.4 - length(p - vec3{BITE_CENTRE})); }}"
FRACTAL_GLSL = f"""
vec3 fold(vec3 p, vec3 offset) {{
  p = abs(p);
  p.xy = vec2(min(p.x, p.y), max(p.x, p.y));
  p.zy = vec2(min(p.z, p.y), max(p.z, p.y));
  p.xz = vec2(min(p.x, p.z), max(p.x, p.z));
  return p - offset;
}}
float field(vec3 p) {{
  // Unrolled, with the offsets halved at each fold instead of the point doubled.
  {" ".join(f"p = fold(p, vec3{tuple((offset / 2**i).tolist())});" for i, offset in enumerate(OFFSETS))}
  return length(p) - {0.3 / 2**FOLDS};
}}
"""


def bitten_field(xp: Any = np, number: Any = float32) -> Field:
    """For the array library `xp`, whose constants are of the type `number`. Numba takes NumPy's."""
    sqrt, maximum = xp.sqrt, xp.maximum
    a, b, c, ball, bite = map(number, (*BITE_CENTRE, 0.5, 0.4))

    def field(x: Any, y: Any, z: Any) -> Any:
        u, v, w = x - a, y - b, z - c
        return maximum(sqrt(x * x + y * y + z * z) - ball, bite - sqrt(u * u + v * v + w * w))

    return field


def fractal_field(xp: Any = np, number: Any = float32) -> Field:
    sqrt, magnitude, minimum, maximum = xp.sqrt, xp.abs, xp.minimum, xp.maximum
    offsets = tuple(tuple(map(number, offset / 2**i)) for i, offset in enumerate(OFFSETS))
    radius = number(0.3 / 2**FOLDS)

    def field(x: Any, y: Any, z: Any) -> Any:
        for a, b, c in offsets:
            x, y, z = magnitude(x), magnitude(y), magnitude(z)
            low, high = minimum(x, y), maximum(x, y)
            x, y, z = minimum(low, z) - a, maximum(high, z) - b, maximum(low, minimum(high, z)) - c
        return sqrt(x * x + y * y + z * z) - radius

    return field


def repeated_spheres_field(xp: Any = np, number: Any = float32) -> Field:
    sqrt, nearest_integer, radius = xp.sqrt, xp.round, number(0.3)

    def field(x: Any, y: Any, z: Any) -> Any:
        x, z = x - nearest_integer(x), z - nearest_integer(z)
        return sqrt(x * x + y * y + z * z) - radius

    return field


def plane_field(_xp: Any = np, _number: Any = float32) -> Field:
    return lambda _x, y, _z: y


class Case(NamedTuple):
    field: Callable[..., Field]
    glsl: str
    bounds: tuple[tuple[float, ...], ...]
    view: View


BITTEN = Case(bitten_field, BITTEN_GLSL, BITTEN_BOUNDS, BITTEN_VIEW)
FRACTAL = Case(fractal_field, FRACTAL_GLSL, FRACTAL_BOUNDS, FRACTAL_VIEW)
INSIDE_FRACTAL = FRACTAL._replace(view=View((0.004, 0.003, 0.002), (1, 0.6, 0.8), fov=70))

SLAB_BOUNDS = ((-100, -1, -100), (100, 1, 100))
REPEATED_SPHERES = Case(
    repeated_spheres_field,
    "float field(vec3 p) { p.xz -= round(p.xz); return length(p) - 0.3; }",
    SLAB_BOUNDS,
    View((0.5, 2, 0.5), (9, 0, 14), fov=45),
)
GRAZING_PLANE = Case(
    plane_field,
    "float field(vec3 p) { return p.y; }",
    SLAB_BOUNDS,
    View((0, 0.5, 0), (0, -0.67, -5), fov=20),  # from 3°: any lower, and the peers run out of steps
)
