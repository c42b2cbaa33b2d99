"""Checking a shape's dimensions, each of which is a number or depends on time and parameters."""

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from ..math._value import Expr, Operand, Value, lift, trace

Dimension = float | Value


def is_traced(value: object) -> bool:
    return isinstance(value, Value) or (
        isinstance(value, list | tuple) and any(isinstance(each, Value) for each in value)
    )


def _dimensions(name: str, value: Any, count: int, check: Callable[[str, Any], Any]) -> list[Expr]:
    """`check` sees the numbers if they are all known now."""
    if is_traced(value):
        components = list(lift(value)._components)
        if any(each.varying for each in components):
            raise ValueError(f"{name} may depend on time and parameters, but not on the point")
        if len(components) != count:
            raise ValueError(f"{name} must have {count} component(s), got {len(components)}")
        if any(each.parametric for each in components):
            return components
        numbers = [each.evaluate({}) for each in components]
        value = numbers if count > 1 else numbers[0]
    checked = check(name, value)
    return [Expr(each) for each in checked] if count > 1 else [Expr(checked)]


def number(name: str, value: Dimension) -> list[Expr]:
    return _dimensions(name, value, 1, _checks.number)


def length(name: str, value: Dimension, *, or_zero: bool = False) -> list[Expr]:
    return _dimensions(name, value, 1, lambda name, each: _checks.positive(name, each, or_zero=or_zero))


def vector(name: str, value: Operand, size: int = 3) -> list[Expr]:
    return _dimensions(name, value, size, lambda name, v: _checks.finite_array(name, v, (size,)).tolist())


def direction(name: str, value: Operand, size: int = 3) -> list[Expr]:
    def check(name: str, given: object) -> tuple[float, ...]:
        return _checks.direction(name, [*_checks.finite_array(name, given, (size,)), 0][:3])[:size]

    return _dimensions(name, value, size, check)


def is_single(value: object) -> bool:
    if isinstance(value, Value):
        return len(value._components) == 1
    return not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0


def per_axis(name: str, value: Operand, check: Callable[[str, Any], float], size: int = 3) -> list[Expr]:
    """A number for each axis, or one for them all."""
    if is_single(value):
        return _dimensions(name, value, 1, check) * size
    return _dimensions(
        name,
        value,
        size,
        lambda name, v: [check(name, each) for each in _checks.finite_array(name, v, (size,))],
    )


def count(name: str, value: int, low: int, high: int) -> list[Expr]:
    return [Expr(_checks.integer(name, value, low, high))]


def zero_or_more(name: str, value: object) -> float:
    return _checks.positive(name, value, or_zero=True)


def at_most(name: str, value: Dimension, limit: Dimension, meaning: str) -> None:
    """Raises if both are known now and `value` is the greater. The core clamps what follows parameters."""
    (given,), (most,) = lift(value)._components, lift(limit)._components
    if not (given.parametric or most.parametric) and given.evaluate({}) > most.evaluate({}):
        raise ValueError(
            f"{name} must be at most {meaning}, {most.evaluate({}):g}, got {given.evaluate({}):g}"
        )


def corners(name: str, value: object, size: int = 3) -> NDArray[np.float64]:
    """The lower and upper corner of a box."""
    result = _checks.finite_array(name, value, (2, size))
    if (result[0] > result[1]).any():
        raise ValueError(f"{name} must be a lower corner and then an upper one, got {result.tolist()}")
    return result


def formula(fn: Callable[[Value], Operand], size: int = 3) -> Expr:
    """What `fn` makes of a traced point of `size` components."""
    if not callable(fn):
        raise TypeError(f"fn must be a function of a point, got {reprlib.repr(fn)}")
    components = trace(lambda point: fn(point[:size]))._components
    if len(components) != 1:
        raise ValueError(f"fn must return one number, got a vector of {len(components)}")
    return components[0]
