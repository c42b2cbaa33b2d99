"""What NumPy's functions mean for traced values."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import math as m
from ._value import Value, lift, matmul, operate, reduce


def _lifted(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*map(lift, operands))


_ACROSS_COMPONENTS: dict[Any, Callable[..., Any]] = {
    np.linalg.norm: m.length,
    np.sum: functools.partial(reduce, "add"),
    np.prod: functools.partial(reduce, "mul"),
    np.min: m.min,
    np.amin: m.min,
    np.max: m.max,
    np.amax: m.max,
    np.any: m.any,
    np.all: m.all,
    np.stack: lift,
    np.cross: m.cross,
}

_OPERATORS: dict[Any, Callable[..., Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.floor_divide: operator.floordiv,
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
    np.bitwise_and: operator.and_,
    np.bitwise_or: operator.or_,
    np.bitwise_xor: operator.xor,
    np.invert: operator.invert,
    np.logical_not: operator.invert,
}

_SAME_NAME = """abs sign floor ceil round trunc mod fmod where isnan isinf isfinite sqrt cbrt exp exp2 expm1
log log2 log10 log1p sin cos tan sinh cosh tanh radians degrees"""

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **_ACROSS_COMPONENTS,
    **{ufunc: _lifted(function) for ufunc, function in _OPERATORS.items()},
    **{getattr(np, name): getattr(m, name) for name in _SAME_NAME.split()},
    np.fabs: m.abs,
    np.rint: m.round,
    np.minimum: m.min,
    np.maximum: m.max,
    np.fmin: lambda a, b: m.where(m.isnan(a), b, m.where(m.isnan(b), a, m.min(a, b))),
    np.fmax: lambda a, b: m.where(m.isnan(a), b, m.where(m.isnan(b), a, m.max(a, b))),
    np.clip: lambda x, low, high: m.clamp(
        x, -np.inf if low is None else low, np.inf if high is None else high
    ),
    np.power: m.pow,
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.hypot: lambda a, b: operate("length2", a, b),
    np.arcsin: m.asin,
    np.arccos: m.acos,
    np.arctan: m.atan,
    np.arctan2: m.atan,
    np.deg2rad: m.radians,
    np.rad2deg: m.degrees,
    np.arcsinh: m.asinh,
    np.arccosh: m.acosh,
    np.arctanh: m.atanh,
    np.logical_and: lambda a, b: lift(a) & (lift(b) != 0),
    np.logical_or: lambda a, b: lift(a) | (lift(b) != 0),
    np.logical_xor: lambda a, b: lift(a) ^ (lift(b) != 0),
    np.dot: matmul,
    np.matmul: matmul,
}


def call_traced(function: Any, inputs: tuple[Any, ...], options: dict[str, Any]) -> Value:
    # A traced vector has one axis, whichever one code written for arrays of points calls it.
    unknown = set(options) - ({"axis", "keepdims"} if function in _ACROSS_COMPONENTS else set())
    if function not in _FUNCTIONS or unknown:
        how = f" with {', '.join(sorted(unknown))}=" if function in _FUNCTIONS else ""
        raise TypeError(f"NumPy's {function.__name__}{how} cannot be traced; see sc.math for what can")
    return lift(_FUNCTIONS[function](*inputs))
