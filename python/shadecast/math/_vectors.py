"""Vectors and geometry."""

from ._common import abs, max, where
from ._exponential import cos, sin, sqrt
from ._value import Operand, Value, lift, matmul, operate


def _vector(size: int, parts: tuple[Operand, ...]) -> Value:
    components = [each for part in parts for each in lift(part)._components]
    if len(components) not in (1, size):
        raise ValueError(f"vec{size} needs 1 or {size} components, got {len(components)}")
    return Value(components * (size // len(components)))


def vec2(*parts: Operand) -> Value:
    """Two components, or one twice."""
    return _vector(2, parts)


def vec3(*parts: Operand) -> Value:
    """Three components from numbers and shorter vectors, or one three times."""
    return _vector(3, parts)


def vec4(*parts: Operand) -> Value:
    """Four components from numbers and shorter vectors, or one four times."""
    return _vector(4, parts)


def dot(a: Operand, b: Operand) -> Value:
    """The dot product of two vectors of one size."""
    return matmul(a, b)


def cross(a: Operand, b: Operand) -> Value:
    """The cross product of two vec3."""
    a, b = vec3(a), vec3(b)
    return a.yzx * b.zxy - a.zxy * b.yzx


def length(v: Operand) -> Value:
    """The Euclidean length of a vector."""
    v = lift(v)
    size = len(v._components)
    if size == 4:
        return length([length(v.xyz), v.w])
    return abs(v) if size == 1 else operate(f"length{size}", *v)


def distance(a: Operand, b: Operand) -> Value:
    """The length of a - b."""
    return length(lift(a) - b)


def normalize(v: Operand) -> Value:
    """`v` at unit length, or zero if it is zero."""
    return lift(v) / max(length(v), 1e-30)


def faceforward(n: Operand, incident: Operand, reference: Operand) -> Value:
    """`n` if `incident` runs against `reference`, else -n."""
    return where(dot(reference, incident) < 0, n, -lift(n))


def reflect(incident: Operand, n: Operand) -> Value:
    """The direction `incident` after a bounce off a surface with the unit normal `n`."""
    return lift(incident) - 2 * dot(n, incident) * n


def refract(incident: Operand, n: Operand, eta: Operand) -> Value:
    """The unit direction `incident`, bent by Snell's law; zero for total internal reflection.

    `n` is the unit normal that faces it, and `eta` the index of the side that it leaves over the other's.
    """
    cosine, eta = dot(n, incident), lift(eta)
    square = 1 - eta * eta * (1 - cosine * cosine)
    return where(square < 0, 0, eta * incident - (eta * cosine + sqrt(max(square, 0))) * n)


def rotate(v: Operand, radians: Operand, axis: "Operand | None" = None) -> Value:
    """A vec2 turned anticlockwise, or a vec3 turned anticlockwise as seen from the tip of `axis`."""
    v, cosine, sine = lift(v), cos(radians), sin(radians)
    if len(v._components) != (2 if axis is None else 3):
        raise ValueError(f"rotate takes a vec2, or a vec3 and an axis, got {v!r}")
    if axis is None:
        return v * cosine + vec2(-v.y, v.x) * sine
    axis = normalize(vec3(axis))
    return v * cosine + cross(axis, v) * sine + axis * (dot(axis, v) * (1 - cosine))
