"""The operators that work alike on solids and on flat shapes."""

import math
import reprlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from .. import _checks
from ..math import normalize
from ..math._value import Expr, Operand, Value
from ..mesh import Mesh
from . import _arguments
from ._arguments import Dimension
from ._field import Field
from ._noise import Noise

if TYPE_CHECKING:
    from ..material import Material

MAX_COPIES = 1 << 24
Same = TypeVar("Same", bound="Operators")


class Operators(Field):
    """Each method returns a new shape of the same kind. Vectors have a component for each axis."""

    def translate(self: Same, offset: Operand) -> Same:
        """Moved by `offset`."""
        return self._apply("translate", self._padded(_arguments.vector("offset", offset, self._AXES)))

    def scale(self: Same, factor: Operand) -> Same:
        """Scaled about the origin, by one factor or one for each axis. A negative factor flips it."""
        factors = _arguments.per_axis("factor", factor, _not_zero, self._AXES)
        return self._apply("scale", (factors * 2)[:3])

    def mirror(
        self: Same, normal: "Operand | None" = None, offset: Dimension = 0, *, smooth: Dimension = 0
    ) -> Same:
        """Joined to its reflection in the plane that faces along `normal` (+x) and lies `offset` that way."""
        given = (1, 0, 0)[: self._AXES] if normal is None else normal
        axis = _arguments.direction("normal", given, self._AXES)
        across = normalize(Value(axis)) * Value(_arguments.number("offset", offset)) * 2
        image = self._apply("rotate", [Expr(180), *self._padded(axis)])._apply("scale", [Expr(-1)] * 3)
        return union(self, image.translate(across), smooth=smooth)

    def offset(self: Same, distance: Dimension) -> Same:
        """Grown by `distance`, which rounds its edges, or shrunk if that is negative."""
        return self._apply("offset", _arguments.number("distance", distance))

    def shell(self: Same, thickness: Dimension) -> Same:
        """A wall of this thickness, half inside the surface and half outside."""
        return self._apply("shell", _arguments.length("thickness", thickness))

    def elongate(self: Same, lengths: Operand) -> Same:
        """Cut at the origin and pulled apart by these lengths along the axes, with the gaps filled."""
        given = _arguments.per_axis("lengths", lengths, _arguments.zero_or_more, self._AXES)
        return self._apply("elongate", self._padded(given))

    def bend(self: Same, degrees_per_unit: Dimension) -> Same:
        """With its x axis curled toward +y into an arc of the same length.

        The shape must be bounded in x and y, and must not reach the centre of the arc.
        """
        return self._apply("bend", _arguments.number("degrees_per_unit", degrees_per_unit))._tried()

    def displace(self: Same, fn: Callable[[Value], Operand], lipschitz: float | None = None) -> Same:
        """With its surface pushed out by `fn(point)`: an `sdf.noise`, or any traced function.

        Args:
            lipschitz: A promise that `fn` changes by at most this much per unit of distance. Without it the
                slope is worked out, and where that fails the shape is marched with interval arithmetic.
        """
        height = _arguments.formula(fn, self._AXES)
        if lipschitz is not None:
            slope = Expr(_checks.positive("lipschitz", lipschitz))
        else:
            slope = fn._slope(self._AXES) if isinstance(fn, Noise) else Expr(math.inf)
        return self._apply("displace", [height, slope])

    def repeat(self: Same, spacing: Operand, count: int | Sequence[int | None] | None = None) -> Same:
        """Copies on a lattice. They may be lopsided and may overlap.

        Args:
            spacing: For each axis, or one for all. An axis whose spacing is 0 is not repeated.
            count: The copies along each axis, or along all, centred on the shape. None has no end.
        """
        spacings = _arguments.per_axis("spacing", spacing, _arguments.zero_or_more, self._AXES)
        counts = [count] * self._AXES if _arguments.is_single(count) else list(count)  # type: ignore[arg-type]
        if len(counts) != self._AXES:
            raise ValueError(f"count must be one number or {self._AXES}, got {reprlib.repr(count)}")
        result = self
        for axis, (step, copies) in enumerate(zip(spacings, counts, strict=True)):
            number = 0 if copies is None else _checks.integer("count", copies, 1, MAX_COPIES)
            if step.parametric or step.evaluate({}) != 0:
                result = result._apply("repeat", [Expr(axis), step, Expr(number)])
        return result._tried()

    def repeat_circular(self: Same, count: int) -> Same:
        """`count` copies, turned evenly about the y axis or, if flat, about the origin."""
        axis = Expr(1 if self._AXES == 3 else 2)
        return self._apply(
            "repeat_circular", [axis, *_arguments.count("count", count, 1, MAX_COPIES)]
        )._tried()

    def morph(self: Same, other: Same, t: Dimension = 0.5) -> Same:
        """Part of the way from this shape, at t = 0, to `other`, at t = 1."""
        share = _arguments.length("t", t, or_zero=True)
        _arguments.at_most("t", t, 1, "the whole way")
        return _kind_of("morph", (self, other))("morph", share, (self, other))

    def with_material(self: Same, material: "Material") -> Same:
        """With a material on every part that has none yet. It stays with the part through all operators.

        Materials mix where shapes blend. A cut shows the cutter's material or, if it has none, the shape's.
        """
        from ..material import Material

        if not isinstance(material, Material):
            raise TypeError(f"material must be a Material, got {reprlib.repr(material)}")
        return self._coated(material)

    def __or__(self: Same, other: Same) -> Same:
        return union(self, other) if isinstance(other, Operators | Mesh) else NotImplemented

    def __and__(self: Same, other: Same) -> Same:
        return intersection(self, other) if isinstance(other, Operators | Mesh) else NotImplemented

    def __sub__(self: Same, other: Same) -> Same:
        return difference(self, other) if isinstance(other, Operators | Mesh) else NotImplemented

    def __xor__(self: Same, other: Same) -> Same:
        return xor(self, other) if isinstance(other, Operators | Mesh) else NotImplemented

    def _apply(self: Same, kind: str, arguments: Sequence[Expr]) -> Same:
        return type(self)(kind, arguments, [self])

    def _tried(self: Same) -> Same:
        """Raises now what an operator would otherwise find out about its part at first use."""
        if not self._node.parametric:
            self._node.at(*map(Expr.input, range(3)))
        return self


def _not_zero(name: str, value: object) -> float:
    if (number := _checks.number(name, value)) == 0:
        raise ValueError(f"{name} must not be zero, which would flatten the shape")
    return number


def _kind_of(name: str, shapes: Sequence[Same]) -> type[Same]:
    for shape in shapes:
        if not isinstance(shape, Operators):
            advice = "; sdf.mesh makes a shape of a mesh" if isinstance(shape, Mesh) else ""
            raise TypeError(f"{name} takes shapes, one an argument, got {reprlib.repr(shape)}{advice}")
        if shape._AXES != shapes[0]._AXES:
            raise TypeError(f"{name} cannot mix 2D and 3D shapes: extrude or revolve the flat one first")
    if shapes:
        return type(shapes[0])
    from ._shape import Shape

    return Shape  # type: ignore[return-value]


def _boolean(kind: str, shapes: Sequence[Same], smooth: Dimension, chamfer: Dimension) -> Same:
    make = _kind_of(kind, shapes)
    widths = (
        _arguments.length("smooth", smooth, or_zero=True),
        _arguments.length("chamfer", chamfer, or_zero=True),
    )
    smoothed, chamfered = (each.parametric or each.evaluate({}) > 0 for (each,) in widths)
    if smoothed and chamfered:
        raise ValueError("give smooth or chamfer, not both")
    return make(f"chamfered_{kind}" if chamfered else kind, widths[chamfered], shapes)


def union(*shapes: Same, smooth: Dimension = 0, chamfer: Dimension = 0) -> Same:
    """What is in any of the shapes; nothing, if there are none.

    With `smooth=k` they are blended, left to right, by min(a, b) - max(k - |a - b|, 0)² / 4k. With
    `chamfer=k` the crease between two is filled by a flat strip that reaches k from each.
    """
    return _boolean("union", shapes, smooth, chamfer)


def intersection(*shapes: Same, smooth: Dimension = 0, chamfer: Dimension = 0) -> Same:
    """What is in all of the shapes. `smooth` rounds the edges where they meet, and `chamfer` bevels them."""
    return _boolean("intersection", shapes, smooth, chamfer)


def difference(shape: Same, *cutters: Same, smooth: Dimension = 0, chamfer: Dimension = 0) -> Same:
    """What is in `shape` and in no cutter. `smooth` rounds the cuts' edges, and `chamfer` bevels them."""
    return _boolean("difference", (shape, *cutters), smooth, chamfer)


def xor(shape: Same, *others: Same) -> Same:
    """What is in an odd number of the shapes."""
    return _boolean("xor", (shape, *others), 0, 0)
