"""Fractals."""

import reprlib
from collections.abc import Sequence

from .. import _checks
from .. import math as m
from ..math._value import Operand, Value
from ._arguments import Dimension, at_most, count, direction, length, number, vector
from ._primitives import sphere
from ._shape import Shape

MAX_MIRRORS = 64
_GOLDEN = (1 + 5**0.5) / 2
# The mirrors that fold all of space to beside one vertex of a regular solid, and that vertex.
_SYMMETRIES: dict[str, tuple[Sequence[Operand], tuple[float, float, float]]] = {
    "tetrahedral": ([(1, 1, 0), (1, 0, 1), (0, 1, 1)], (1, 1, 1)),
    "octahedral": ([(1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 1, 0), (0, 1, -1), (1, 0, -1)], (0, 1, 0)),
    "icosahedral": ([(1, 0, 0), (0, 1, 0), (-1, -_GOLDEN, _GOLDEN - 1)] * 5, (1, 0, _GOLDEN)),
}


def folded_fractal(time: Dimension = m.time) -> Shape:
    """A crystal of twelve mirror folds, within 0.7072 of the origin, that sways with a period of 4 pi.

    It follows the render's `time` unless given its own. It is dust, thickened by the marcher's tolerance, so
    `epsilon` and the image size change its look. Its field is a lower bound on distance.
    """
    return Shape("folded_fractal", number("time", time))


def menger_sponge(size: Dimension = 1, levels: int = 3) -> Shape:
    """A cube with the middle of each third tunnelled out, `levels` times over."""
    return Shape("menger_sponge", length("size", size) + count("levels", levels, 0, 12))


def mandelbulb(power: Dimension = 8, iterations: int = 8) -> Shape:
    """The Mandelbulb of a power from 2 to 16, with its axis along y. Its field is an estimate of distance."""
    arguments = number("power", power) + count("iterations", iterations, 1, 16)
    if not isinstance(power, Value) and not 2 <= power <= 16:
        raise ValueError(f"power must be from 2 to 16, got {power:g}")
    return Shape("mandelbulb", arguments)


def fractal(
    mirrors: str | Sequence[Operand] = "tetrahedral",
    iterations: int = 6,
    scale: Dimension = 2,
    center: "Operand | None" = None,
    *,
    degrees: Dimension = 0,
    axis: Operand = (0, 1, 0),
    shape: Shape | None = None,
) -> Shape:
    """A fold-and-scale fractal: again and again, `shape` is shrunk toward `center`, turned and mirrored.

    Args:
        mirrors: "tetrahedral", "octahedral", "icosahedral", or the normals of planes through the origin.
            What is in front of each is kept, and reflected.
        scale: How many times smaller each iteration is.
        center: For a named symmetry, by default a vertex of its solid, 1 from the origin.
        degrees, axis: The turn in each iteration.
        shape: What the smallest parts look like; by default a ball that reaches `center`.
    """
    if isinstance(mirrors, str):
        mirrors, vertex = _SYMMETRIES[_checks.choice("mirrors", mirrors, _SYMMETRIES)]
        center = _checks.direction("center", vertex) if center is None else center
    elif not hasattr(mirrors, "__len__") or not 1 <= len(mirrors) <= MAX_MIRRORS:
        raise ValueError(f"mirrors must be a name or 1 to {MAX_MIRRORS} normals, got {reprlib.repr(mirrors)}")
    if center is None:
        raise ValueError("give the center to shrink toward along with mirrors of your own")
    if not isinstance(shape, Shape | None):
        raise TypeError(f"shape must be a 3D shape, got {reprlib.repr(shape)}")
    toward = vector("center", center)
    arguments = count("iterations", iterations, 0, 64) + length("scale", scale) + toward
    if not isinstance(scale, Value) and scale < 1:
        raise ValueError(f"scale must be at least 1, got {scale:g}")
    at_most("scale ** iterations", m.pow(scale, iterations), 1e12, "what float32 can follow")
    arguments += number("degrees", degrees) + direction("axis", axis)
    arguments += [each for normal in mirrors for each in direction("mirrors", normal)]
    return Shape("fractal", arguments, [shape or sphere(m.length(Value(toward)))])
