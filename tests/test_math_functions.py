"""The accuracy that docs/compute.md states for sc.math, and its geometry against GLM."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyglm import glm

import shadecast as sc
from shadecast import math as m


def run(function, *arrays):
    return sc.kernel((lambda a: function(a)) if len(arrays) == 1 else lambda a, b: function(a, b))(*arrays)


def both_signs(low, high):
    return np.concatenate(
        [
            np.geomspace(low, high, 2000),
            -np.geomspace(low, high, 2000),
            np.linspace(-min(high, 4), min(high, 4), 2000),
        ]
    )


POSITIVE = np.concatenate([np.geomspace(1e-30, 1e30, 3000), np.linspace(0.5, 2, 3000)])

# Each function, NumPy's, its arguments, and the error allowed in units of the dtype's epsilon.
RELATIVE = [
    (m.sqrt, np.sqrt, POSITIVE, 0.5),
    (m.inversesqrt, lambda x: 1 / np.sqrt(x), POSITIVE, 2),
    (m.exp, np.exp, both_signs(1e-9, 80), 4),
    (m.expm1, np.expm1, both_signs(1e-20, 80), 4),
    (m.log, np.log, POSITIVE, 4),
    (m.log2, np.log2, POSITIVE, 4),
    (m.log10, np.log10, POSITIVE, 4),
    (m.log1p, np.log1p, np.concatenate([POSITIVE, both_signs(1e-20, 0.999)]), 4),
    (m.asin, np.arcsin, both_signs(1e-9, 1), 4),
    (m.acos, np.arccos, both_signs(1e-9, 1), 4),
    (m.atan, np.arctan, both_signs(1e-9, 1e30), 4),
    (m.sinh, np.sinh, both_signs(1e-20, 80), 4),
    (m.cosh, np.cosh, both_signs(1e-20, 80), 4),
    (m.tanh, np.tanh, both_signs(1e-20, 1e30), 4),
    (m.asinh, np.arcsinh, both_signs(1e-15, 1e30), 4),
    (m.acosh, np.arccosh, 1 + POSITIVE, 4),
    (m.atanh, np.arctanh, both_signs(1e-20, 0.9999), 4),
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("ours", "theirs", "x", "units"), RELATIVE, ids=[row[0].__name__ for row in RELATIVE]
)
def test_relative_error(simd_target, dtype, ours, theirs, x, units):
    x = x.astype(dtype)
    assert_allclose(run(ours, x), theirs(x.astype(np.longdouble)), rtol=units * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_waves_and_powers(simd_target, rng, dtype):
    epsilon = np.finfo(dtype).eps
    x = both_signs(1e-9, 1e12)[::3].astype(dtype)
    exact = x.astype(np.longdouble)
    assert_allclose(run(m.sin, x), np.sin(exact), rtol=0, atol=2 * epsilon)
    assert_allclose(run(m.cos, x), np.cos(exact), rtol=0, atol=2 * epsilon)
    assert (abs(run(m.tan, x) - np.tan(exact)) <= 4 * epsilon * (1 + np.tan(exact) ** 2)).all()
    base, power = rng.uniform(0.01, 100, 5000).astype(dtype), rng.uniform(-15, 15, 5000).astype(dtype)
    for ours, expected in [
        (run(m.pow, base, power), base.astype(np.longdouble) ** power),
        (run(m.exp2, power), np.exp2(power.astype(np.longdouble))),
        (run(m.cbrt, x[x != 0]), np.cbrt(exact[x != 0])),
    ]:
        assert (abs(ours / expected - 1) <= epsilon * (4 + 2 * abs(np.log(abs(expected))))).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "name",
    [
        "sqrt",
        "cbrt",
        "exp",
        "exp2",
        "expm1",
        "log",
        "log2",
        "log10",
        "log1p",
        "sin",
        "cos",
        "tan",
        "arcsin",
        "arccos",
        "arctan",
        "sinh",
        "cosh",
        "tanh",
        "arcsinh",
        "arccosh",
        "arctanh",
        "sign",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "isnan",
        "isinf",
        "isfinite",
    ],
)
def test_the_ends_of_each_domain_agree_with_numpy(simd_target, dtype, name):
    x = np.array([0, -0.0, 1, -1, 2, -2, 1e30, -1e30, np.inf, -np.inf, np.nan], dtype)
    with np.errstate(all="ignore"):
        assert_allclose(run(getattr(np, name), x), getattr(np, name)(x), rtol=1e-5, atol=3e-7)


def test_the_sign_rules_of_shaders():
    x = np.float32([-1.5, -7, 7])
    assert run(m.fmod, x, 5).tolist() == run(m.fmod, x, -5).tolist() == [-1.5, -2, 2]
    assert run(m.mod, x, 5).tolist() == [3.5, 3, 2]
    assert run(m.mod, x, -5).tolist() == [-1.5, -2, -3]
    assert (run(m.frac, -0.25), run(m.trunc, -1.5), run(m.modf, -1.5)) == (0.75, -1, (-0.5, -1))
    assert_array_equal(run(m.saturate, [-1, 0.25, 2, np.nan]), [0, 0.25, 1, 0])
    assert_array_equal(run(lambda x: m.smoothstep(1, 1, x), [0, 1, 2]), [0, 1, 1])
    assert run(lambda x: m.remap(x, 1, 3, 10, 20), 4) == 25


def known(value):
    return (
        np.array([known(each) for each in value])
        if isinstance(value, m.Matrix) or len(value._components) > 1
        else float(value)
    )


def test_geometry_matches_glm(rng):
    for _ in range(20):
        a, b, c = (each / np.linalg.norm(each) for each in rng.normal(size=(3, 3)))
        x, y, z = (glm.dvec3(*each) for each in (a, b, c))
        eta, angle = rng.uniform(0.5, 2), rng.uniform(-4, 4)
        assert_allclose(known(m.reflect(a, b)), glm.reflect(x, y), atol=1e-12)
        assert_allclose(known(m.refract(a, b, eta)), np.nan_to_num(glm.refract(x, y, eta)), atol=1e-12)
        assert_allclose(known(m.faceforward(a, b, c)), glm.faceforward(x, y, z))
        assert_allclose(
            known(m.rotate(a, angle, 3 * b)), glm.angleAxis(angle, glm.vec3(y)) * glm.vec3(x), atol=1e-6
        )
    assert_allclose(known(m.rotate((1, 0), np.pi / 2)), (0, 1), atol=1e-15)
    assert [float(f(v)) for f in (m.any, m.all) for v in ((0, 0), (0, -2), (3, -2))] == [0, 1, 1, 0, 0, 1]


@pytest.mark.parametrize("size", [2, 3, 4])
def test_matrices_match_numpy(rng, size):
    a, b = rng.normal(size=(2, size, size))
    v, matrix = b[0], m.Matrix(*a)
    traced = getattr(m, f"vec{size}")(v)
    for ours, expected in [
        (matrix @ traced, a @ v),
        (traced @ matrix, v @ a),
        (matrix @ b, a @ b),
        (b @ matrix, b @ a),
        (m.mul(matrix, matrix), a @ a),
        (2 * matrix - m.transpose(matrix), 2 * a - a.T),
        (matrix[1, 0], a[1, 0]),
        (m.outer(v, a[0, :2]), np.outer(v, a[0, :2])),
        (m.determinant(matrix), np.linalg.det(a)),
        (m.inverse(matrix), np.linalg.inv(a)),
    ]:
        assert_allclose(known(ours), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: m.Matrix((1, 2), (1, 2, 3)), ValueError, "one size"),
        (lambda: m.Matrix((1, 2), (3, 4)) * (1, 2), TypeError, "use @"),
        (lambda: m.inverse(np.ones((2, 3))), ValueError, "square"),
        (lambda: m.rotate((1, 2, 3), 1), ValueError, "axis"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
