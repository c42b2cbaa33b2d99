"""Tracing: sc.math, Python's operators and NumPy's functions on traced values."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shadecast import _core, sdf
from shadecast import math as m
from shadecast.math._value import trace

POINTS = np.random.default_rng(1).uniform(-2, 2, (300, 3)).astype(np.float32).astype(np.float64)
X, Y, Z = POINTS.T
MATRIX = np.array([[1, 2, 0], [0, -1, 3], [0.5, 0, 1]])


def traced(function, points=POINTS, **options):
    """What a function of the point gives, a component at a time."""
    count = len(trace(function)._components)
    if count == 1:
        return sdf.custom(function)(points, **options)
    return np.stack(
        [sdf.custom(lambda p, i=i: m.vec4(function(p), *[0] * (4 - count))[i])(points) for i in range(count)],
        1,
    )


def assert_traces_to(function, expected):
    assert_allclose(traced(function), expected, rtol=2e-5, atol=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        "abs",
        "fabs",
        "sign",
        "floor",
        "ceil",
        "round",
        "rint",
        "trunc",
        "isnan",
        "sqrt",
        "cbrt",
        "square",
        "reciprocal",
        "negative",
        "positive",
        "exp",
        "exp2",
        "log",
        "log2",
        "log10",
        "sin",
        "cos",
        "tan",
        "sinh",
        "cosh",
        "tanh",
        "arcsin",
        "arccos",
        "arctan",
        "radians",
        "degrees",
        "deg2rad",
        "rad2deg",
    ],
)
def test_numpy_functions_of_one_value(name):
    function = getattr(np, name)
    with np.errstate(invalid="ignore"):
        assert_traces_to(function, function(POINTS))


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "subtract",
        "multiply",
        "divide",
        "floor_divide",
        "mod",
        "fmod",
        "power",
        "minimum",
        "maximum",
        "fmin",
        "fmax",
        "hypot",
        "arctan2",
        "less",
        "less_equal",
        "greater",
        "greater_equal",
        "equal",
        "not_equal",
        "logical_and",
        "logical_or",
        "logical_xor",
    ],
)
def test_numpy_functions_of_two_values(name):
    function = getattr(np, name)
    with np.errstate(invalid="ignore"):
        for operands in (
            lambda p: (p[..., 0], p[..., 1]),
            lambda p: (np.floor(p[..., 0]), np.sqrt(p[..., 1])),
            lambda p: (np.float32(1.5), p),
            lambda p: (p, np.array([2, -1, 0.5])),
        ):
            assert_traces_to(lambda p, operands=operands: function(*operands(p)), function(*operands(POINTS)))


@pytest.mark.parametrize(
    "function",
    [
        lambda p: np.linalg.norm(p, axis=-1) - 1,
        lambda p: np.linalg.norm(p[:, :2], axis=1),
        lambda p: np.sum(p, axis=-1) + np.prod(p, axis=-1),
        lambda p: np.max(p, axis=-1) - np.min(p, axis=-1),
        lambda p: np.stack([p[..., 2], p[..., 0]], axis=-1),
        lambda p: np.cross(p, (1, 2, 3)),
        lambda p: np.dot(p, (1, 2, 3)),
        lambda p: p @ MATRIX,
        lambda p: np.clip(p, -1, 0.5) + np.clip(p, None, 0) + np.clip(p, 0, None),
        lambda p: np.where((p > 0) & ~(p > 1) | (p < -1.5), p, 7),
        lambda p: np.where((p > 0) ^ (p > 1), -p, +p),
        lambda p: (2 - p) * (3 / (p * p + 1)) + 2**p + p**3 + abs(p) ** 0.5,
        lambda p: p % 0.75 + 5 % (p + 3) + p // 0.5 + 5 // (p + 3),
    ],
)
def test_code_written_for_arrays_of_points(function):
    assert_traces_to(function, function(POINTS))


RAMP = np.clip((POINTS + 1) / 2, 0, 1)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda p: p.zyx, POINTS[:, ::-1]),
        (lambda p: p.bbr, POINTS[:, [2, 2, 0]]),
        (lambda p: m.vec4(p.yz, 1, p.x), np.column_stack([Y, Z, X * 0 + 1, X])),
        (lambda p: m.vec2(p.x), np.column_stack([X, X])),
        (lambda p: sum(p), X + Y + Z),
        (lambda p: MATRIX @ p, POINTS @ MATRIX.T),
        (lambda p: m.min(p) + m.max(p.x, p.y, 0.5), POINTS.min(axis=1) + np.maximum(np.maximum(X, Y), 0.5)),
        (m.clamp, np.clip(POINTS, 0, 1)),
        (lambda p: m.mix(p.x, p.y, p.z), X * (1 - Z) + Y * Z),
        (lambda p: m.step(0.5, p), POINTS >= 0.5),
        (lambda p: m.smoothstep(-1, 1, p), 3 * RAMP**2 - 2 * RAMP**3),
        (m.fract, POINTS % 1),
        (lambda p: m.length(m.vec4(p, 2)), np.sqrt(X**2 + Y**2 + Z**2 + 4)),
        (lambda p: m.length(p.x), np.abs(X)),
        (lambda p: m.distance(p.xy, (1, 2)), np.hypot(X - 1, Y - 2)),
        (m.normalize, POINTS / np.linalg.norm(POINTS, axis=1)[:, None]),
        (lambda p: m.smooth_min(p.x, p.y, 0), np.minimum(X, Y)),
        (lambda p: m.smooth_max(p.x, p.y, 2), np.maximum(X, Y) + np.maximum(2 - abs(X - Y), 0) ** 2 / 8),
        (lambda p: sdf.sphere(1)(p - (1, 0, 0)), np.sqrt((X - 1) ** 2 + Y**2 + Z**2) - 1),
        (lambda p: 3, X * 0 + 3),
    ],
)
def test_shader_maths(function, expected):
    assert_traces_to(function, expected)


def test_edges_of_shader_maths():
    assert_array_equal(traced(m.normalize, [(0, 0, 0)]), [(0, 0, 0)])
    assert_array_equal(traced(m.round, [(0.5, 1.5, -2.5)]), [(0, 2, -2)])
    assert_array_equal(traced(m.tanh, [(1e30, -1e30, 0)]), [(1, -1, 0)])
    assert_array_equal(traced(lambda p: m.step(1, p), [(0.999, 1, 1.001)]), [(0, 1, 1)])


def test_a_function_is_traced_once_whatever_the_time_and_parameters():
    calls = []

    def field(p):
        calls.append(p)
        return p.x * m.param("gain", 2) + m.time

    shape = sdf.custom(field)
    assert [shape((1, 0, 0)), shape((1, 0, 0), time=10), shape((1, 0, 0), params={"gain": 5})] == [2, 12, 5]
    assert len(calls) == 1


def test_constants_fold_and_equal_subexpressions_are_shared():
    def operations(function):
        rows, _ = _core.expr.describe(trace(function)._components)
        return sorted(row[0] for row in rows if row[0] not in ("input", "constant"))

    assert operations(lambda p: (p.x * 1 + 0) * m.cos(0)) == []
    assert operations(lambda p: m.sin(p.x + p.y) + m.cos(p.y + p.x) + m.sin(p.y + p.x)).count("sin") == 1
    assert float(m.sqrt(m.length((3, 4)) + 4)) == 3


def test_a_traced_value_pickles():
    size = pickle.loads(pickle.dumps(m.param("size", 1) + m.sin(m.time)))
    assert sdf.sphere(size)((0, 0, 0), time=math.pi / 2, params={"size": 3}) == -4


def test_a_formula_100_000_operations_deep():
    def field(p):
        total = p.x
        for _ in range(50_000):
            total = abs(total - p.y)
        return total

    assert sdf.custom(field)((50_010, 1, 0)) == 10


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda p: p.x if p.y > 0 else p.z, TypeError, "where"),
        (lambda p: max(p.x, p.y), TypeError, "where"),
        (lambda p: p.x if m.time > 0 else p.z, TypeError, "where"),
        (lambda p: math.sin(p.x), TypeError, "sc.math or NumPy"),
        (lambda p: np.sort(p), TypeError, "sort cannot be traced"),
        (lambda p: np.sin(p.x, dtype=float), TypeError, "dtype="),
        (lambda p: None, TypeError, "return"),
        (lambda p: p.x + "1", TypeError, "'1'"),
        (lambda p: p.x + 1j, TypeError, "1j"),
        (lambda p: p.x[0], TypeError, "no components"),
        (lambda p: p, ValueError, "one number"),
        (lambda p: m.length(p + p.xy), ValueError, "sizes 3 and 2"),
        (lambda p: m.dot(p, (1, 2)), ValueError, "one size"),
        (lambda p: m.vec2(p).x, ValueError, "vec2"),
        (lambda p: p.w, AttributeError, "'w'"),
        (lambda p: p[3], IndexError, "range"),
        (lambda p: m.param("time", 1), ValueError, "name"),
        (lambda p: m.param("a", np.nan), ValueError, "default"),
        (lambda p: sdf.sphere(p.x)(p), ValueError, "radius"),
        (lambda p: sdf.custom(lambda q: q.x + p.x)(p), ValueError, "another function"),
    ],
)
def test_mistakes_in_a_traced_function_are_named(function, error, message):
    with pytest.raises(error, match=message):
        sdf.custom(function)
