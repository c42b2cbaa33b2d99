"""Powers, logarithms and angles."""

import math

from ._common import abs, clamp, where
from ._value import Operand, Value, lift, operate

_LN2 = math.log(2)
_HUGE = 1e9  # from here on, x² + 1 is x² even in float64


def _odd(x: Operand, magnitude: Value) -> Value:
    return where(lift(x) < 0, -magnitude, magnitude)


def sqrt(x: Operand) -> Value:
    """The square root; NaN below 0."""
    return operate("sqrt", x)


def inversesqrt(x: Operand) -> Value:
    """1 / sqrt(x)."""
    return 1 / sqrt(x)


def cbrt(x: Operand) -> Value:
    """The cube root, with the sign of `x`."""
    return _odd(x, abs(x) ** (1 / 3))


def pow(x: Operand, y: Operand) -> Value:
    """`x` to the power `y`. A negative `x` gives NaN unless `y` is whole."""
    return operate("pow", x, y)


def exp(x: Operand) -> Value:
    """e to the power `x`."""
    return operate("exp", x)


def exp2(x: Operand) -> Value:
    """2 to the power `x`."""
    return exp(lift(x) * _LN2)


def expm1(x: Operand) -> Value:
    """exp(x) - 1, accurate near 0."""
    half = clamp(x, -1, 1) / 2
    return where(abs(x) < 1, 2 * _small_sinh(half) * exp(half), exp(x) - 1)


def log(x: Operand) -> Value:
    """The natural logarithm."""
    return operate("log", x)


def log2(x: Operand) -> Value:
    """The logarithm to base 2."""
    return log(x) / _LN2


def log10(x: Operand) -> Value:
    """The logarithm to base 10."""
    return log(x) / math.log(10)


def log1p(x: Operand) -> Value:
    """log(1 + x), accurate near 0."""
    rounded = 1 + lift(x)
    return log(rounded) + where(abs(x) < 0.5, (lift(x) - (rounded - 1)) / rounded, 0)


def radians(x: Operand) -> Value:
    """Degrees as radians."""
    return lift(x) * (math.pi / 180)


def degrees(x: Operand) -> Value:
    """Radians as degrees."""
    return lift(x) * (180 / math.pi)


def sin(x: Operand) -> Value:
    """The sine."""
    return operate("sin", x)


def cos(x: Operand) -> Value:
    """The cosine."""
    return operate("cos", x)


def tan(x: Operand) -> Value:
    """The tangent."""
    return sin(x) / cos(x)


def asin(x: Operand) -> Value:
    """The angle from -pi/2 to pi/2 whose sine is `x`."""
    return operate("asin", x)


def acos(x: Operand) -> Value:
    """The angle from 0 to pi whose cosine is `x`."""
    return operate("acos", x)


def atan(y: Operand, x: Operand = 1) -> Value:
    """The angle of the point (x, y), from -pi to pi."""
    return operate("atan2", y, x)


def _small_sinh(x: Value) -> Value:
    """Taylor's series, complete in float64 for |x| <= 1/2, where exponentials would cancel."""
    total = lift(0)
    for power in range(13, 0, -2):
        total = total * (x * x) + 1 / math.factorial(power)
    return total * x


def sinh(x: Operand) -> Value:
    """The hyperbolic sine."""
    return where(abs(x) < 0.5, _small_sinh(clamp(x, -0.5, 0.5)), (exp(x) - exp(-lift(x))) / 2)


def cosh(x: Operand) -> Value:
    """The hyperbolic cosine."""
    grown = exp(abs(x))
    return (grown + 1 / grown) / 2


def tanh(x: Operand) -> Value:
    """The hyperbolic tangent."""
    small = _small_sinh(clamp(x, -0.5, 0.5))
    return where(abs(x) < 0.5, small / sqrt(small * small + 1), 1 - 2 / (exp(2 * clamp(x, -20, 20)) + 1))


def asinh(x: Operand) -> Value:
    """The inverse of `sinh`."""
    size = abs(x)
    return _odd(x, where(size > _HUGE, log(size) + _LN2, log1p(size + size**2 / (1 + sqrt(size**2 + 1)))))


def acosh(x: Operand) -> Value:
    """The inverse of `cosh`; NaN below 1."""
    excess = lift(x) - 1
    return where(excess > _HUGE, log(x) + _LN2, log1p(excess + sqrt(excess) * sqrt(excess + 2)))


def atanh(x: Operand) -> Value:
    """The inverse of `tanh`; NaN outside -1 to 1."""
    return _odd(x, log1p(2 * abs(x) / (1 - abs(x))) / 2)
