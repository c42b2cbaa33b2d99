"""The stand-in for numbers that a traced function computes with."""

import itertools
import numbers
import reprlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _color_argument, _core, _stored

Expr = _core.expr.Expr
Operand: TypeAlias = "Value | float | Sequence[Value | float] | NDArray[Any]"

_SWIZZLES = ("xyzw", "rgba")
_traces = itertools.count()
INPUTS_A_TRACE = 1 << 10
_ONE_NUMBER = "it is one number (a kernel's argument is a vector only if vectors= says so)"


def _operator(name: str, *, swapped: bool = False) -> Callable[["Value", Operand], "Value"]:
    def method(self: "Value", other: Operand) -> "Value":
        return operate(name, other, self) if swapped else operate(name, self, other)

    return method


class Value(_stored.Stored):
    """A traced number, or a vector of 2 to 4 of them.

    Arithmetic and comparisons work per component and record what was done. Comparisons give 1 or 0, and
    `&`, `|` and `~` combine them. Vectors have `.x`, `.y`, `.z`, `.w` and swizzles such as `.xz`, and unpack.
    """

    __slots__ = ("_components",)

    def __init__(self, components: Sequence[Expr]) -> None:
        self._components = tuple(components)

    __add__, __radd__ = _operator("add"), _operator("add", swapped=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swapped=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", swapped=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swapped=True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", swapped=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", swapped=True)
    __lt__, __gt__ = _operator("less"), _operator("less", swapped=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", swapped=True)

    def __eq__(self, other: Operand) -> "Value":  # type: ignore[override]
        return operate("equal", self, other)

    def __ne__(self, other: Operand) -> "Value":  # type: ignore[override]
        return ~(self == other)

    __hash__ = object.__hash__  # so that a traced value can be a dataclass's default

    def __floordiv__(self, other: Operand) -> "Value":
        return operate("floor", self / other)

    def __rfloordiv__(self, other: Operand) -> "Value":
        return lift(other) // self

    def __matmul__(self, other: Operand) -> "Value":
        return matmul(self, other)

    def __rmatmul__(self, other: Operand) -> "Value":
        return matmul(other, self)

    def __neg__(self) -> "Value":
        return operate("neg", self)

    def __pos__(self) -> "Value":
        return self

    def __abs__(self) -> "Value":
        return operate("abs", self)

    def __round__(self) -> "Value":
        return operate("round", self)

    def __and__(self, other: Operand) -> "Value":
        return operate("select", self, other, 0)

    def __or__(self, other: Operand) -> "Value":
        return operate("select", self, 1, other)

    __rand__, __ror__ = __and__, __or__

    def __xor__(self, other: Operand) -> "Value":
        return operate("select", self, ~lift(other), other)

    __rxor__ = __xor__

    def __invert__(self) -> "Value":
        return operate("select", self, 0, 1)

    def __len__(self) -> int:
        if len(self._components) == 1:
            raise TypeError(f"this traced value has no components: {_ONE_NUMBER}")
        return len(self._components)

    def __iter__(self) -> Iterator["Value"]:
        return iter([self[index] for index in range(len(self))])

    def __getitem__(self, index: int | slice) -> "Value":
        if isinstance(index, tuple) and len(index) == 2 and index[0] in (Ellipsis, slice(None)):
            index = index[1]  # p[..., 0] and p[:, 0], as code written for arrays of points has it
        chosen = self._components[: len(self)][index]
        return lift([Value([each]) for each in chosen]) if isinstance(chosen, tuple) else Value([chosen])

    def __getattr__(self, name: str) -> "Value":
        letters = next((each for each in _SWIZZLES if set(name) <= set(each)), None)
        if letters is None or len(name) > 4 or max(map(letters.index, name)) >= len(self._components):
            why = _ONE_NUMBER if len(self._components) == 1 else "its components are named from xyzw"
            raise AttributeError(f"a traced value has no '{name}'; {why}")
        return Value([self._components[letters.index(letter)] for letter in name])

    def __bool__(self) -> bool:
        return bool(
            self._known("choose with sc.math.where(condition, a, b), min or max, not with if, and or or")
        )

    def __float__(self) -> float:
        return self._known("use the functions of sc.math or NumPy on it, not those of Python's math")

    def __index__(self) -> int:
        raise TypeError(
            "a traced value is not a Python integer: repeat with sc.math.loop, "
            "and look up with a kernel's tables= or images=, or a Texture"
        )

    def _known(self, advice: str) -> float:
        first, *others = self._components
        if others or first.varying or first.parametric:
            raise TypeError(f"a traced value has no single number yet: {advice}")
        return first.evaluate({})

    def __repr__(self) -> str:
        count = len(self._components)
        return "<traced number>" if count == 1 else f"<traced vec{count}>"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return self.__array_function__(
            ufunc if method == "__call__" else getattr(ufunc, method), (), inputs, options
        )

    def __array_function__(self, function: Any, types: object, inputs: Any, options: dict[str, Any]) -> Any:
        from ._numpy import call_traced

        return call_traced(function, inputs, options)

    def _describe(self) -> dict[str, Any]:
        rows, roots = _core.expr.describe(self._components)
        return {"expressions": rows, "components": roots}

    @classmethod
    def _restore(cls, description: dict[str, Any]) -> "Value":
        expressions = rebuild(description["expressions"])
        return cls([expressions[row] for row in description["components"]])


def rebuild(rows: Sequence[tuple[Any, ...]]) -> list[Expr]:
    """The expressions that `_core.expr.describe` listed."""
    done: list[Expr] = []
    for name, *values in rows:
        if name == "constant":
            done.append(Expr(*values))
        elif name == "input":
            done.append(Expr.input(int(values[0])))
        elif name == "parameter":
            done.append(Expr.parameter(*values))
        elif name == "function":
            kinds = {kind.__name__: kind for kind in _core.expr.Function.__subclasses__()}
            arguments = dict(values[1])
            if "body" in arguments:  # a nested graph
                inner, roots = rebuild(arguments["body"][0]), arguments["body"][1]
                arguments["body"] = [inner[row] for row in roots]
            done.append(Expr.function(kinds[values[0]](**arguments)))
        else:
            done.append(_core.expr.operate(name, [done[row] for row in values]))
    return done


def lift(value: object) -> Value:
    """A number, "#rrggbb", or a sequence of up to four numbers and traced values, as a traced value."""
    if isinstance(value, Value):
        return value
    if isinstance(value, str) and value.startswith("#"):
        value = _color_argument.linear("a colour", value, alpha=len(value) > len("#rrggbb"))
    if isinstance(value, np.ndarray | np.generic) and value.size <= 4 and value.ndim <= 1:
        value = value.tolist()
    if isinstance(value, numbers.Real):
        return Value([Expr(float(value))])
    if isinstance(value, list | tuple) and 1 <= len(value) <= 4:
        components = [each for item in value for each in lift(item)._components]
        if len(components) <= 4:
            return Value(components)
    raise TypeError(f"expected a traced value, a number or up to four of them, got {reprlib.repr(value)}")


def operate(name: str, *operands: Operand) -> Value:
    """One of the core's basic operations, per component. Numbers are spread over vectors."""
    columns = [lift(each)._components for each in operands]
    size = max(map(len, columns))
    if any(len(column) not in (1, size) for column in columns):
        raise ValueError(
            f"cannot combine traced vectors of sizes {' and '.join(str(len(each)) for each in columns)}"
        )
    return Value(
        [_core.expr.operate(name, [each[index % len(each)] for each in columns]) for index in range(size)]
    )


def reduce(name: str, value: Operand) -> Value:
    first, *others = lift(value)._components
    for other in others:
        first = _core.expr.operate(name, [first, other])
    return Value([first])


def matmul(a: Any, b: Any) -> Value:
    """`a @ b`, where one may be a matrix given as rows."""
    if is_matrix(a):
        return lift([matmul(row, b) for row in a])
    if is_matrix(b):
        return lift([matmul(a, column) for column in zip(*b, strict=True)])
    if len(lift(a)._components) != len(lift(b)._components):
        raise ValueError(f"a dot product needs vectors of one size, got {lift(a)!r} and {lift(b)!r}")
    return reduce("add", lift(a) * b)


def is_matrix(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 2
    if hasattr(type(value), "_is_traced_matrix"):
        return True
    return isinstance(value, list | tuple) and all(
        isinstance(row, list | tuple | np.ndarray) for row in value
    )


def fresh_inputs() -> int:
    """The first of INPUTS_A_TRACE inputs for one trace alone, so that one that strays is noticed."""
    return INPUTS_A_TRACE * (1 + next(_traces) % (1 << 19))  # materials have the numbers from 2**30


def source_of(function: object) -> str:
    """A user's function by name and place, for errors that arise after it has returned."""
    code = getattr(function, "__code__", None)
    if code is None:
        return reprlib.repr(function)
    return f"{code.co_name} ({code.co_filename}, line {code.co_firstlineno})"


def returned(function: object, result: object) -> Value:
    """What a user's function gave, as a traced value."""
    if result is None:
        raise TypeError(f"{source_of(function)} returned None: is its return statement missing?")
    try:
        return lift(result)
    except TypeError:
        raise TypeError(
            f"{source_of(function)} must return a number or a vector of 2 to 4, got {reprlib.repr(result)}"
        ) from None


def trace(function: Callable[[Value], Operand]) -> Value:
    """What `function` makes of a point, in terms of inputs 0, 1 and 2."""
    first = fresh_inputs()
    result = returned(function, function(Value([Expr.input(first + axis) for axis in range(3)])))
    point = [Expr.input(axis) for axis in range(3)]
    return Value([each.substitute(point, first) for each in result._components])
