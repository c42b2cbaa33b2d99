"""Maths for traced functions, under GLSL's and HLSL's names.

A traced function is called once, with stand-ins for its arguments, and what it computes is then run in C++.
Everything here takes traced values, numbers and tuples of them, and works per component unless it says
otherwise. NumPy's functions of the same meaning work too. Angles are radians.
"""

import math as _math

from .. import _checks
from ._common import (
    abs,
    all,
    any,
    ceil,
    clamp,
    floor,
    fma,
    fmod,
    fract,
    isfinite,
    isinf,
    isnan,
    max,
    min,
    mix,
    mod,
    modf,
    remap,
    round,
    saturate,
    sign,
    smooth_max,
    smooth_min,
    smoothstep,
    step,
    trunc,
    where,
)
from ._derivatives import ddx, ddy, fwidth
from ._exponential import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    cbrt,
    cos,
    cosh,
    degrees,
    exp,
    exp2,
    expm1,
    inversesqrt,
    log,
    log1p,
    log2,
    log10,
    pow,
    radians,
    sin,
    sinh,
    sqrt,
    tan,
    tanh,
)
from ._loop import loop
from ._matrices import Matrix, determinant, inverse, mul, outer, transpose
from ._value import Expr, Value
from ._value import Operand as Operand
from ._vectors import (
    cross,
    distance,
    dot,
    faceforward,
    length,
    normalize,
    reflect,
    refract,
    rotate,
    vec2,
    vec3,
    vec4,
)

pi = _math.pi
tau = _math.tau

time = Value([Expr.parameter("time", 0)])
"""The `time=` of the call that evaluates or renders."""

# HLSL's spellings.
atan2, frac, lerp, mad, rsqrt = atan, fract, mix, fma, inversesqrt
float2, float3, float4 = vec2, vec3, vec4


def param(name: str, default: float) -> Value:
    """A number that each call can set through `params={name: value}`, without tracing again."""
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, got {name!r}")
    if name in ("", "time"):
        raise ValueError(f"name must not be {name!r}; sc.math.time is the time")
    return Value([Expr.parameter(name, _checks.number("default", default))])


__all__ = [
    "Matrix",
    "Value",
    "abs",
    "acos",
    "acosh",
    "all",
    "any",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "clamp",
    "cos",
    "cosh",
    "cross",
    "ddx",
    "ddy",
    "degrees",
    "determinant",
    "distance",
    "dot",
    "exp",
    "exp2",
    "expm1",
    "faceforward",
    "float2",
    "float3",
    "float4",
    "floor",
    "fma",
    "fmod",
    "frac",
    "fract",
    "fwidth",
    "inverse",
    "inversesqrt",
    "isfinite",
    "isinf",
    "isnan",
    "length",
    "lerp",
    "log",
    "log1p",
    "log2",
    "log10",
    "loop",
    "mad",
    "max",
    "min",
    "mix",
    "mod",
    "modf",
    "mul",
    "normalize",
    "outer",
    "param",
    "pi",
    "pow",
    "radians",
    "reflect",
    "refract",
    "remap",
    "rotate",
    "round",
    "rsqrt",
    "saturate",
    "sign",
    "sin",
    "sinh",
    "smooth_max",
    "smooth_min",
    "smoothstep",
    "sqrt",
    "step",
    "tan",
    "tanh",
    "tau",
    "time",
    "transpose",
    "trunc",
    "vec2",
    "vec3",
    "vec4",
    "where",
]
