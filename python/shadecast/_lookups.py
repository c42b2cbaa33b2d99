"""What a kernel is given besides its elements: where it is, and arrays to read anywhere."""

import reprlib
from typing import TYPE_CHECKING

from . import _checks, _core
from . import math as m
from .math._value import Expr, Operand, Value, lift

if TYPE_CHECKING:
    from ._passes import Tracing

MAX_AXES = 32
SIZE = "\0size "  # starts the names of parameters that no user sets


def size_parameter(array: str, axis: int | None) -> str:
    return f"{SIZE}{array} {axis}"


def _size(array: str, axis: int | None) -> Value:
    return Value([Expr.parameter(size_parameter(array, axis), 1)])


class Index:
    """Where an element is in a kernel's broadcast shape, counted from 0. `index[axis]` is along one axis."""

    __iter__ = None  # the number of axes is not known while tracing

    def __init__(self, tracing: "Tracing") -> None:
        self._tracing = tracing

    def __getitem__(self, axis: int) -> Value:
        return self._tracing.counter(_checks.integer("axis", axis, -MAX_AXES, MAX_AXES - 1))

    @property
    def flat(self) -> Value:
        """Among all the elements, in C order."""
        return self._tracing.counter(None)

    def size(self, axis: int | None = None) -> Value:
        """How many elements there are along an axis, or in all."""
        if axis is not None:
            axis = _checks.integer("axis", axis, -MAX_AXES, MAX_AXES - 1)
        self._tracing.axes.add(axis)
        return _size("", axis)

    def __repr__(self) -> str:
        return "<use index.flat or [axis]>"


class _Array:
    """Indices are rounded down and clamped to the array, so -1 reads the first element, not the last."""

    __iter__ = None
    _axes: int
    _usage: str

    def __init__(self, tracing: "Tracing", name: str, channels: int) -> None:
        self._name = name
        self._gather = _core.compute.Gather(tracing.table(name, self._axes, channels), self._axes, channels)

    def __getitem__(self, indices: Operand) -> Value:
        if isinstance(indices, slice) or len(lift(indices)._components) != self._axes:
            raise IndexError(f"read {self._name}[{self._usage}], got {reprlib.repr(indices)}")
        return Value(self._gather(lift(indices)._components))

    def __repr__(self) -> str:
        return f"<use {self._name}[{self._usage}]>"


class TableLookup(_Array):
    """A one-dimensional array, read as `table[i]`. Indices are rounded down and clamped."""

    _axes, _usage = 1, "i"

    @property
    def size(self) -> Value:
        return _size(self._name, 0)

    def sample(self, t: Operand) -> Value:
        """Interpolated, from the first entry at t = 0 to the last at t = 1."""
        at = m.clamp(t) * (self.size - 1)
        return _blend(self[at], self[m.floor(at) + 1], m.fract(at))


class ImageLookup(_Array):
    """An image, read as `image[row, column]`. Indices are rounded down and clamped."""

    _axes, _usage = 2, "row, column"

    @property
    def height(self) -> Value:
        return _size(self._name, 0)

    @property
    def width(self) -> Value:
        return _size(self._name, 1)

    def sample(self, uv: Operand) -> Value:
        """Interpolated bilinearly, with (0, 0) at the bottom left corner and (1, 1) at the top right."""
        u, v = m.clamp(m.vec2(uv))
        at = m.vec2((1 - v) * self.height, u * self.width) - 0.5
        (row, column), (down, across) = m.floor(at), m.fract(at)
        upper, lower = (_blend(self[each, column], self[each, column + 1], across) for each in (row, row + 1))
        return _blend(upper, lower, down)


def _blend(a: Value, b: Value, t: Value) -> Value:
    """Unlike `mix`, it keeps an infinite depth from turning into NaN."""
    return a * (1 - t) + m.where(t == 0, 0, b * t)
