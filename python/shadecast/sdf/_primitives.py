"""The built-in solids."""

import reprlib
from typing import Any

from .. import _checks
from .. import math as m
from ..math._value import Expr, Operand, Value
from ._arguments import Dimension, at_most, direction, length, number, per_axis
from ._flat import regular_polygon
from ._operators import intersection
from ._shape import Shape

Span = tuple[Dimension | None, Dimension | None] | None


def sphere(radius: Dimension = 1) -> Shape:
    """A ball."""
    return Shape("sphere", length("radius", radius))


def ellipsoid(radii: Operand = (1, 0.5, 0.75)) -> Shape:
    """A ball with these radii along x, y and z. Its field is a lower bound on distance."""
    return sphere().scale(Value(per_axis("radii", radii, _checks.positive)))


def box(size: Operand = 1) -> Shape:
    """A box with these full extents along x, y and z, or a cube for one number."""
    return Shape("box", per_axis("size", size, _checks.positive))


def rounded_box(size: Operand = 1, radius: Dimension = 0.1) -> Shape:
    """A box of these full extents whose edges are rounded to `radius`."""
    sides, rounding = per_axis("size", size, _checks.positive), length("radius", radius, or_zero=True)
    at_most("radius", radius, m.min(Value(sides)) / 2, "half the shortest side")
    return Shape("rounded_box", sides + rounding)


def wireframe_box(size: Operand = 1, thickness: Dimension = 0.1) -> Shape:
    """Square bars along the twelve edges of a box, on its inside."""
    sides, bar = per_axis("size", size, _checks.positive), length("thickness", thickness)
    at_most("thickness", thickness, m.min(Value(sides)), "the shortest side")
    return Shape("wireframe_box", sides + bar)


def cylinder(radius: Dimension = 0.5, height: Dimension = 1) -> Shape:
    """A cylinder with flat ends."""
    return Shape("cylinder", length("radius", radius) + length("height", height))


def rounded_cylinder(radius: Dimension = 0.5, height: Dimension = 1, rounding: Dimension = 0.1) -> Shape:
    """A cylinder whose two rims are rounded to the radius `rounding`."""
    arguments = (
        length("radius", radius) + length("height", height) + length("rounding", rounding, or_zero=True)
    )
    at_most("rounding", rounding, m.min(radius, height / 2), "the radius and half the height")
    return Shape("rounded_cylinder", arguments)


def infinite_cylinder(radius: Dimension = 0.5) -> Shape:
    """A cylinder along all of the y axis."""
    return Shape("infinite_cylinder", length("radius", radius))


def cone(radius: Dimension = 0.5, height: Dimension = 1) -> Shape:
    """A cone with its base at y = -height / 2 and its apex at y = height / 2."""
    return Shape("cone", length("radius", radius) + length("height", height))


def capped_cone(bottom: Dimension = 0.5, top: Dimension = 0.25, height: Dimension = 1) -> Shape:
    """A cone cut flat at both ends, where its radii are `bottom` and `top`."""
    radii = length("bottom", bottom, or_zero=True) + length("top", top, or_zero=True)
    length("the greater of bottom and top", m.max(bottom, top))
    return Shape("capped_cone", radii + length("height", height))


def round_cone(bottom: Dimension = 0.5, top: Dimension = 0.25, height: Dimension = 1.5) -> Shape:
    """The hull of two balls, of radii `bottom` and `top`. `height` runs from tip to tip."""
    arguments = length("bottom", bottom) + length("top", top) + length("height", height)
    at_most("each radius", m.max(bottom, top), height / 2, "half the height, which includes both round ends")
    return Shape("round_cone", arguments)


def capsule(radius: Dimension = 0.5, height: Dimension = 2) -> Shape:
    """A cylinder with round ends. `height` runs from tip to tip, as in Unity."""
    arguments = length("radius", radius) + length("height", height)
    at_most("radius", radius, height / 2, "half the height, which includes both round ends")
    return Shape("capsule", arguments)


def torus(major: Dimension = 1, minor: Dimension = 0.25) -> Shape:
    """A ring in the xz plane: a tube of radius `minor` around a circle of radius `major`."""
    return Shape("torus", length("major", major) + length("minor", minor))


def capped_torus(major: Dimension = 1, minor: Dimension = 0.25, degrees: Dimension = 270) -> Shape:
    """`degrees` of a torus, half to each side of +x, with round ends."""
    arguments = length("major", major) + length("minor", minor) + length("degrees", degrees, or_zero=True)
    at_most("degrees", degrees, 360, "a full turn")
    return Shape("capped_torus", arguments)


def link(major: Dimension = 0.4, minor: Dimension = 0.12, straight: Dimension = 0.6) -> Shape:
    """A chain link in the xy plane: the halves of a ring, joined by two `straight` lengths along y."""
    return Shape(
        "link", length("major", major) + length("minor", minor) + length("straight", straight, or_zero=True)
    )


def prism(sides: int, radius: Dimension = 0.5, height: Dimension = 1) -> Shape:
    """An upright prism on a regular polygon whose corners are `radius` from the axis, one toward -z."""
    return regular_polygon(sides, radius).extrude(height).rotate(-90, (1, 0, 0))


def hexagonal_prism(radius: Dimension = 0.5, height: Dimension = 1) -> Shape:
    """A `prism` of six sides."""
    return prism(6, radius, height)


def triangular_prism(radius: Dimension = 0.5, height: Dimension = 1) -> Shape:
    """A `prism` of three sides."""
    return prism(3, radius, height)


def pyramid(base: Dimension = 1, height: Dimension = 1) -> Shape:
    """A pyramid with a square of side `base` at y = -height / 2 and its apex at y = height / 2."""
    return Shape("pyramid", length("base", base) + length("height", height))


def tetrahedron(radius: Dimension = 1) -> Shape:
    """The regular solid of 4 faces. Its vertices are `radius` from the origin, one toward (1, 1, 1)."""
    return Shape("tetrahedron", length("radius", radius))


def octahedron(radius: Dimension = 1) -> Shape:
    """The regular solid of 8 faces. Its vertices are on the axes, `radius` from the origin."""
    return Shape("octahedron", length("radius", radius))


def dodecahedron(radius: Dimension = 1) -> Shape:
    """The regular solid of 12 faces. Its vertices are `radius` from the origin; its top edge runs along z."""
    return Shape("dodecahedron", length("radius", radius))


def icosahedron(radius: Dimension = 1) -> Shape:
    """The regular solid of 20 faces. Its vertices are `radius` from the origin; its top edge runs along z."""
    return Shape("icosahedron", length("radius", radius))


def plane(normal: Operand = (0, 1, 0), offset: Dimension = 0) -> Shape:
    """Everything behind the plane that faces along `normal` and lies `offset` from the origin that way."""
    return Shape("plane", direction("normal", normal) + number("offset", offset))


def slab(x: Span = None, y: Span = None, z: Span = None) -> Shape:
    """What lies between (low, high) on each axis that is given. None leaves an axis, or one side, open."""
    sides = []
    for axis, (name, span) in enumerate({"x": x, "y": y, "z": z}.items()):
        limits = _limits(name, span)
        for sign, limit in zip((-1, 1), limits, strict=True):
            if limit is not None:
                sides.append(plane([sign * (each == axis) for each in range(3)], sign * limit))
    if not sides:
        raise ValueError("slab needs a limit along x, y or z")
    return intersection(*sides)


def _limits(name: str, span: Any) -> list[Value | None]:
    if span is None:
        return [None, None]
    if not hasattr(span, "__len__") or len(span) != 2:
        raise TypeError(f"{name} must be a pair (low, high), got {reprlib.repr(span)}")
    low, high = (None if each is None else Value(number(name, each)) for each in span)
    if low is not None and high is not None:
        at_most(f"the low end of {name}", low, high, "its high end")
    return [low, high]


def gyroid(period: Dimension = 1, thickness: Dimension | None = 0.05) -> Shape:
    """Schoen's gyroid, without end: a wall at least this thick or, for None, all on one side of it."""
    return _periodic("gyroid", length("period", period), thickness)


def schwarz_p(period: Dimension = 1, thickness: Dimension | None = 0.05) -> Shape:
    """Schwarz's primitive surface, with the arguments of `gyroid`."""
    return _periodic("schwarz_p", length("period", period), thickness)


def _periodic(kind: str, period: list[Expr], thickness: Dimension | None) -> Shape:
    side = Shape(kind, period)
    return side if thickness is None else side.shell(thickness)
