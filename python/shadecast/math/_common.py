"""Choosing, rounding and blending."""

import functools
import math

from ._value import Operand, Value, lift, operate, reduce


def where(condition: Operand, a: Operand, b: Operand) -> Value:
    """`a` where `condition` is not 0, else `b`. Both are computed, and a NaN in the other does no harm."""
    return operate("select", condition, a, b)


def any(v: Operand) -> Value:
    """1 if some component is not 0, else 0."""
    return reduce("max", lift(v) != 0)


def all(v: Operand) -> Value:
    """1 if no component is 0, else 0."""
    return reduce("min", lift(v) != 0)


def _extreme(name: str, values: tuple[Operand, ...]) -> Value:
    if len(values) == 1:
        return reduce(name, values[0])
    return functools.reduce(functools.partial(operate, name), values[1:], lift(values[0]))


def min(a: Operand, *others: Operand) -> Value:
    """The least of the arguments, or of one vector's components. NaN wins, as in `np.minimum`."""
    return _extreme("min", (a, *others))


def max(a: Operand, *others: Operand) -> Value:
    """The greatest of the arguments, or of one vector's components. NaN wins, as in `np.maximum`."""
    return _extreme("max", (a, *others))


def smooth_min(a: Operand, b: Operand, k: Operand) -> Value:
    """min(a, b) - max(k - |a - b|, 0)² / 4k, the blend of `sdf.union`."""
    return operate("smooth_min", a, b, max(k, 1e-30))


def smooth_max(a: Operand, b: Operand, k: Operand) -> Value:
    """-smooth_min(-a, -b, k)."""
    return operate("smooth_max", a, b, max(k, 1e-30))


def clamp(x: Operand, low: Operand = 0, high: Operand = 1) -> Value:
    """min(max(x, low), high)."""
    return min(max(x, low), high)


def saturate(x: Operand) -> Value:
    """`x` clamped to [0, 1]. NaN gives 0, as in HLSL."""
    return where(lift(x) > 0, min(x, 1), 0)


def mix(a: Operand, b: Operand, t: Operand) -> Value:
    """a + (b - a) t."""
    return (lift(b) - a) * t + a


def remap(x: Operand, low: Operand, high: Operand, new_low: Operand = 0, new_high: Operand = 1) -> Value:
    """`x` taken from one range to another, without clamping."""
    return mix(new_low, new_high, (lift(x) - low) / (lift(high) - low))


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    """a b + c. Whether the product is rounded first depends on the processor."""
    return lift(a) * b + c


def step(edge: Operand, x: Operand) -> Value:
    """0 below `edge`, else 1."""
    return lift(edge) <= x


def smoothstep(low: Operand, high: Operand, x: Operand) -> Value:
    """3t² - 2t³, where t runs from 0 at `low` to 1 at `high`. With equal edges it is `step`."""
    t = where(lift(low) == high, step(low, x), clamp(remap(x, low, high)))
    return t * t * (3 - 2 * t)


def abs(x: Operand) -> Value:
    """The magnitude."""
    return operate("abs", x)


def sign(x: Operand) -> Value:
    """-1, 0 or 1."""
    return where(lift(x) > 0, 1, where(lift(x) < 0, -1, x))


def floor(x: Operand) -> Value:
    """The whole number at or below `x`."""
    return operate("floor", x)


def ceil(x: Operand) -> Value:
    """The whole number at or above `x`."""
    return -floor(-lift(x))


def round(x: Operand) -> Value:
    """The nearest whole number; ties go to the even one."""
    return operate("round", x)


def trunc(x: Operand) -> Value:
    """`x` rounded toward 0, as a shader's cast to int does it."""
    return where(lift(x) < 0, ceil(x), floor(x))


def fract(x: Operand) -> Value:
    """x - floor(x), which is never negative."""
    return lift(x) - floor(x)


def modf(x: Operand) -> tuple[Value, Value]:
    """The fractional and the whole part, both with the sign of `x`."""
    return where(isinf(x), 0, lift(x) - trunc(x)), trunc(x)


def mod(x: Operand, y: Operand) -> Value:
    """The remainder with the sign of `y`, as Python's `%` and GLSL's `mod` give it."""
    return operate("mod", x, y)


def fmod(x: Operand, y: Operand) -> Value:
    """The remainder with the sign of `x`, as C's and HLSL's `fmod` give it."""
    return sign(x) * mod(abs(x), abs(y))


def isnan(x: Operand) -> Value:
    """1 for NaN, else 0."""
    return operate("isnan", x)


def isinf(x: Operand) -> Value:
    """1 for either infinity, else 0."""
    return abs(x) == math.inf


def isfinite(x: Operand) -> Value:
    """0 for NaN and the infinities, else 1."""
    return abs(x) < math.inf
