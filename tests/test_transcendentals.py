"""The polynomials of the transcendental functions, against NumPy in extended precision."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from device_kernels import get_device_or_skip
from expressions import BASIC, NUMPY, TRACED, evaluate_on_device

SAMPLE_COUNT = 20_000


@pytest.fixture(params=["float32", "float64", "emulator", "cuda"])
def evaluate(request):
    """Gives the named operation's results at points (n, 3), and NumPy's at the same rounded points."""
    device = None if request.param.startswith("float") else get_device_or_skip(request.param).name

    def run(name, points):
        points = np.asarray(points, np.float32 if device else request.param)
        if device:
            actual = evaluate_on_device(BASIC[name], points, device)
        else:
            actual = sc.kernel(lambda x, y, z: BASIC[name](TRACED, x, y, z))(*points.T)
        with np.errstate(all="ignore"):
            return actual, BASIC[name](NUMPY, *points.T.astype(np.longdouble))

    return run


def sample_magnitudes(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high), SAMPLE_COUNT))


def sample_signed(rng, low, high):
    return sample_magnitudes(rng, low, high) * rng.choice([-1, 1], SAMPLE_COUNT)


def stack_operands(a, b=0.0):
    return np.column_stack(np.broadcast_arrays(a, b, 0.0))


def measure_ulps(actual, expected):
    return abs(actual - expected) / np.spacing(abs(expected).astype(actual.dtype))


SAMPLERS = {
    "sin": lambda rng: [np.append(sample_signed(rng, 1e-9, 1e38), rng.uniform(-99, 99, SAMPLE_COUNT))],
    "cos": lambda rng: [np.append(sample_signed(rng, 1e-9, 1e38), rng.uniform(-99, 99, SAMPLE_COUNT))],
    "asin": lambda rng: [np.append(sample_signed(rng, 1e-9, 1), rng.uniform(-1, 1, SAMPLE_COUNT))],
    "acos": lambda rng: [np.append(1 - sample_magnitudes(rng, 1e-7, 1), rng.uniform(-1, 1, SAMPLE_COUNT))],
    "exp": lambda rng: [np.append(sample_signed(rng, 1e-9, 1), rng.uniform(-87, 88.7, SAMPLE_COUNT))],
    "log": lambda rng: [np.append(sample_magnitudes(rng, 2e-38, 3e38), rng.uniform(0.5, 2, SAMPLE_COUNT))],
    "atan2": lambda rng: [sample_signed(rng, 1e-3, 1e3), sample_signed(rng, 1e-3, 1e3)],
    "pow": lambda rng: [sample_magnitudes(rng, 1e-9, 1e9), rng.uniform(-3, 3, SAMPLE_COUNT)],
}


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("name", SAMPLERS)
def test_the_error_is_at_most_three_ulp(name, evaluate, rng):
    assert measure_ulps(*evaluate(name, stack_operands(*SAMPLERS[name](rng)))).max() <= 3


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("name", [*SAMPLERS, "mod"])
def test_special_values_are_numpys(name, evaluate):
    values = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 800, -800, 3e38, -3e38]
    actual, expected = evaluate(name, [(a, b, 0) for a, b in itertools.product(values, repeat=2)])
    with np.errstate(all="ignore"):
        expected = expected.astype(actual.dtype)
    assert_allclose(actual, expected, rtol=4 * np.finfo(actual.dtype).eps, atol=np.finfo(actual.dtype).tiny)
    is_signed = ~np.isnan(expected) & ((expected != 0) | (name != "mod"))
    assert_array_equal(np.signbit(actual[is_signed]), np.signbit(expected[is_signed]))


def test_powers_of_two_and_right_angles_are_exact(evaluate):
    exponents = np.arange(-40, 41)
    assert_array_equal(evaluate("pow", stack_operands(-2, exponents))[0], (-2.0) ** exponents)
    assert evaluate("sin", stack_operands([np.pi / 2, -np.pi / 2]))[0].tolist() == [1, -1]
    assert evaluate("cos", stack_operands([0, np.pi]))[0].tolist() == [1, -1]


def test_a_remainder_with_a_huge_quotient_is_correctly_rounded(evaluate, rng):
    divisors = sample_signed(rng, 1e-20, 1e3)
    actual, expected = evaluate("mod", stack_operands(sample_signed(rng, 1e10, 3e38), divisors))
    assert measure_ulps(actual, expected).max() <= 0.501
