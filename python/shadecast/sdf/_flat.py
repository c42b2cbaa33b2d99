"""Shapes in the xy plane that have a formula."""

import math

from .. import _checks
from .. import math as m
from ..math._value import Operand, Value
from ._arguments import Dimension, at_most, count, length, per_axis, vector
from ._shape import Shape2D

MAX_SIDES = 1 << 16


def circle(radius: Dimension = 1) -> Shape2D:
    """A disc."""
    return Shape2D("circle", length("radius", radius))


def rectangle(size: Operand = 1) -> Shape2D:
    """A rectangle with this full width and height, or a square for one number."""
    return rounded_rectangle(size, 0)


def rounded_rectangle(size: Operand = 1, radius: Dimension = 0.1) -> Shape2D:
    """A rectangle whose corners are rounded to `radius`."""
    sides, rounding = per_axis("size", size, _checks.positive, 2), length("radius", radius, or_zero=True)
    at_most("radius", radius, m.min(Value(sides)) / 2, "half the shorter side")
    return Shape2D("rectangle", sides + rounding)


def segment(start: Operand = (-0.5, 0), end: Operand = (0.5, 0), width: Dimension = 0.1) -> Shape2D:
    """A straight stroke with round ends."""
    return Shape2D("segment", vector("start", start, 2) + vector("end", end, 2) + length("width", width))


def arc(radius: Dimension = 1, degrees: Dimension = 180, width: Dimension = 0.1) -> Shape2D:
    """A stroke along `degrees` of a circle, half to each side of +y, with round ends."""
    arguments = length("radius", radius) + length("degrees", degrees, or_zero=True) + length("width", width)
    at_most("degrees", degrees, 360, "a full turn")
    return Shape2D("arc", arguments)


def regular_polygon(sides: int, radius: Dimension = 1) -> Shape2D:
    """A polygon whose corners are `radius` from the origin, one of them straight up."""
    corners, outer = count("sides", sides, 3, MAX_SIDES), length("radius", radius)
    return Shape2D("star", corners + outer + length("radius", Value(outer) * math.cos(math.pi / sides)))


def star(points: int = 5, outer: Dimension = 1, inner: Dimension = 0.4) -> Shape2D:
    """A star with its tips at the radius `outer`, one straight up, and the notches between at `inner`."""
    return Shape2D(
        "star", count("points", points, 2, MAX_SIDES) + length("outer", outer) + length("inner", inner)
    )
