"""The conformance suite: every evaluator, on every SIMD target, against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from expressions import (
    ARITY,
    BASIC,
    EVALUATORS,
    FUSED,
    TRACED,
    differentiated,
    enclosed,
    interpreted,
    random_formula,
    reference,
)
from shadecast import math as m

pytestmark = pytest.mark.usefixtures("simd_target")

FORMULAS = BASIC | FUSED
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, -2.5, 2, -3]
EXACT = ["neg", "abs", "floor", "round", "add", "sub", "min", "max", "less", "less_equal", "equal", "select"]
SMOOTH = ["neg", "abs", "add", "add", "sub", "mul", "min", "max", "sin", "cos", "length2", "length3"]
SMOOTH += ["smooth_min", "smooth_max"]


@pytest.fixture(params=EVALUATORS)
def evaluate(request):
    return EVALUATORS[request.param]


def domain(name, points):
    """Float32 points. A blend is defined only for a positive, finite width."""
    points = np.array(points, np.float32)
    if name.startswith("smooth"):
        points[..., 2] = np.abs(np.nan_to_num(points[..., 2], posinf=1, neginf=1)) + 0.125
    return points


def assert_matches(actual, formula, points, name, tolerance=4e-6):
    with np.errstate(over="ignore"):
        expected = reference(formula, points).astype(np.float32)
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=name)


def test_ordinary_values(evaluate, rng):
    for name, formula in FORMULAS.items():
        points = domain(name, rng.uniform(-3, 3, (700, 3)))
        assert_matches(evaluate(formula, points), formula, points, name, tolerance=1e-5)


def test_nan_infinities_zeros_and_ties(evaluate):
    for name, formula in FORMULAS.items():
        points = domain(name, list(itertools.product(SPECIAL, repeat=3)))
        assert_matches(evaluate(formula, points), formula, points, name)


def test_values_from_tiny_to_huge(evaluate, rng):
    for name, formula in BASIC.items():
        points = domain(name, rng.choice([-1, 1], (2000, 3)) * 10 ** rng.uniform(-12, 12, (2000, 3)))
        with np.errstate(over="ignore"):
            expected = reference(formula, points).astype(np.float32)
        floor = {"sin": 1e-6, "cos": 1e-6, "acos": 1e-6, "log": 1e-6}.get(name, 1e-37)
        floor += 1e-6 * np.abs(points).max(axis=1) * name.startswith("smooth")
        actual = evaluate(formula, points)
        if name == "mod":  # without FMA a product is rounded, which can also wrap the result around
            floor += 2e-7 * np.abs(points[:, 0])
            actual -= points[:, 1] * np.round((actual - expected) / points[:, 1])
        close = np.isclose(actual, expected, 3e-5, floor, equal_nan=True)
        assert close.all(), (name, points[~close][:3], expected[~close][:3])


@pytest.mark.parametrize(
    "uniform", [float, lambda value: m.param(f"is {value}", value)], ids=["const", "param"]
)
def test_any_operands_may_be_uniform_and_any_result_shifted_and_scaled(evaluate, uniform, rng):
    for name, formula in FORMULAS.items():
        points = domain(name, rng.uniform(-2, 2, (40, 3)))
        masks = itertools.product([False, True], repeat=ARITY.get(name, 3))
        for mask, finished in itertools.product(masks, [False, True]):
            fixed = np.pad(mask, (0, 3 - len(mask)))
            numbers = np.array([0.75, -1.25, 0.625])

            def whole(f, *operands, formula=formula, finished=finished):
                return f.abs((formula(f, *operands) - 0.5) * -1.5) if finished else formula(f, *operands)

            def partly_uniform(f, *operands, fixed=fixed, numbers=numbers):
                return whole(f, *[uniform(numbers[i]) if fixed[i] else operands[i] for i in range(3)])

            actual = evaluate(partly_uniform, points)
            assert_matches(actual, whole, np.where(fixed, numbers, points), f"{name} {mask}", tolerance=1e-5)


def test_constants_fold_as_numpy_computes():
    for name, formula in BASIC.items():
        points = domain(name, list(itertools.product(SPECIAL, SPECIAL, [0.5])))[
            :: 1 if ARITY[name] > 1 else 13
        ]
        folded = [float(formula(TRACED, *row)) for row in points.tolist()]
        assert_matches(folded, formula, points, name)


def test_parameters_are_data(evaluate):
    def formula(f, a, b, c):
        return a * f.sin(m.param("angle", 0)) + m.param("lift", 2)

    assert_allclose(evaluate(formula, [(3, 0, 0)]), [2])
    assert_allclose(evaluate(formula, [(3, 0, 0)], {"angle": np.pi / 2}), [5])


def test_times_zero_is_zero_even_for_nan(evaluate):
    assert_array_equal(evaluate(lambda f, a, b, c: f.sqrt(a) * 0, [(-1, 0, 0), (np.inf, 0, 0)]), [0, 0])


@pytest.mark.parametrize("count", [1, 15, 17, 255, 257, 70_001])
def test_any_number_of_points(evaluate, count, rng):
    points = rng.uniform(-3, 3, (count, 3)).astype(np.float32)
    assert_matches(evaluate(BASIC["length3"], points), BASIC["length3"], points, "length3")


def test_random_graphs_of_exact_operations_give_equal_numbers(evaluate, rng):
    points = rng.integers(-16, 17, (256, 3)) / 4
    points[rng.random(points.shape) < 0.03] = np.nan
    for seed in range(60):
        formula = random_formula(seed, EXACT + ["min", "max"] * (seed % 3 * 4), size=30)
        assert_array_equal(evaluate(formula, points), reference(formula, points), err_msg=f"seed {seed}")


def test_random_smooth_graphs(evaluate, rng):
    points = rng.uniform(-1, 1, (256, 3)).astype(np.float32)
    for seed in range(60):
        formula = random_formula(seed, SMOOTH, size=25)
        assert_matches(evaluate(formula, points), formula, points, f"seed {seed}", tolerance=3e-4)


def test_a_graph_with_hundreds_of_values_alive_at_once(evaluate, rng):
    def formula(f, a, b, c):
        waves = [f.sin(a * (1 + index / 64) + b) for index in range(600)]
        return sum(first * last for first, last in zip(waves, waves[::-1], strict=True)) + sum(waves)

    points = rng.uniform(-1, 1, (300, 3)).astype(np.float32)
    assert_matches(evaluate(formula, points), formula, points, "waves", tolerance=1e-3)


def assert_gradients_match(formula, points, name):
    """Compares with finite differences, leaving out the points next to a kink, a jump or a pole."""
    points = points.astype(np.float64)

    def slopes(step):
        here = reference(formula, points)
        return np.stack([(reference(formula, points + step * axis) - here) / step for axis in np.eye(3)], 1)

    with np.errstate(all="ignore"):
        smooth = np.isclose(slopes(1e-4), slopes(-1e-4), rtol=0.01, atol=0.01).all(axis=1)
        expected = (slopes(1e-6) + slopes(-1e-6))[smooth] / 2
    assert smooth.mean() > 0.2, name
    error = np.abs(differentiated(formula, points)[1][smooth] - expected).max(axis=1)
    assert (error <= 1e-3 * (1 + np.abs(expected).max(axis=1))).all(), name


def test_gradients_of_each_operation(rng):
    mixing = np.array([[0.8, 0.3, -0.2], [-0.4, 0.7, 0.3], [0.2, -0.3, 0.9]])
    for name, formula in FORMULAS.items():

        def mixed(f, x, y, z, name=name, formula=formula):
            a, b, c = (x * i + y * j + z * k for i, j, k in mixing.tolist())
            return formula(f, a, b, c * c + 0.25 if name.startswith("smooth") else c)

        points = domain(name, rng.uniform(-2, 2, (500, 3)))
        assert_gradients_match(formula, points, name)
        assert_gradients_match(mixed, points, name)


def test_gradients_of_random_graphs(rng):
    points = rng.uniform(-1, 1, (256, 3)).astype(np.float32)
    for seed in range(60):
        assert_gradients_match(random_formula(seed, SMOOTH, size=20), points, f"seed {seed}")


@pytest.mark.parametrize(
    ("formula", "point", "gradient"),
    [
        (lambda f, x, y, z: f.length3(x, y, z), (0, 0, 0), (0, 0, 0)),
        (lambda f, x, y, z: f.sqrt(f.max(x, 0)) + y, (-1, 0, 0), (0, 1, 0)),
        (lambda f, x, y, z: f.select(f.less(x, 0), y, f.sqrt(x)), (-1, 0, 0), (0, 1, 0)),
        (lambda f, x, y, z: f.pow(x, m.param("n", 3)), (-2, 0, 0), (12, 0, 0)),
        (lambda f, x, y, z: f.pow(x, m.param("n", 1)), (0, 0, 0), (1, 0, 0)),
        (lambda f, x, y, z: f.atan2(x, y) + z, (0, 0, 0), (0, 0, 1)),
        (lambda f, x, y, z: f.smooth_min(np.inf, x, 0.5), (1, 0, 0), (1, 0, 0)),
    ],
)
def test_gradients_at_awkward_points(formula, point, gradient):
    assert_allclose(differentiated(formula, [point])[1], [gradient], atol=1e-5)


def random_boxes(rng, count, reach):
    """Some are points, and some end on the round numbers where operations change their ways."""
    centres = rng.uniform(-reach, reach, (count, 3))
    halves = reach * 10 ** rng.uniform(-4, 0, (count, 3)) * (rng.random((count, 3)) < 0.9)
    ends = np.array([centres - halves, centres + halves])
    ends[:, ::4] = np.round(ends[:, ::4] * 2) / 2 + 0.0
    return ends


def assert_encloses(formula, ends, rng, name, tolerance):
    lows, highs = np.sort(ends, axis=0)
    low, high, undefined = enclosed(formula, lows, highs)
    shares = np.concatenate([list(itertools.product([0, 1], repeat=3)), rng.random((24, 3))])[:, None]
    points = np.clip((lows * (1 - shares) + highs * shares).astype(np.float32), lows, highs)
    values = interpreted(formula, points.reshape(-1, 3)).reshape(len(shares), -1)
    nan = np.isnan(values)
    slack = tolerance * (1 + np.abs(np.nan_to_num(values, posinf=0, neginf=0), dtype=np.float64))
    right = np.where(nan, undefined > 0, (undefined < 2) & (low - slack <= values) & (values <= high + slack))
    wrong = np.argwhere(~right)[:1]
    assert right.all(), [
        (name, lows[box], highs[box], points[at, box], values[at, box], low[box], high[box], undefined[box])
        for at, box in wrong
    ]


@pytest.mark.parametrize("reach", [1.5, 8, 1000])
def test_intervals_enclose_each_operation(reach, rng):
    for name, formula in FORMULAS.items():
        ends = domain(name, random_boxes(rng, 512, reach))
        assert_encloses(formula, ends, rng, name, tolerance=1e-5 * reach)


def test_intervals_enclose_random_graphs(rng):
    """Exact operations, and those that give NaN or infinities, but none that would magnify rounding."""
    operations = [*EXACT, "sqrt", "isnan", "mul", "div", "square", "length2"]
    for seed in range(150):
        ends = random_boxes(rng, 256, 2).astype(np.float32)
        assert_encloses(random_formula(seed, operations, size=12), ends, rng, f"seed {seed}", tolerance=1e-4)


def test_intervals_shrink_with_their_boxes(rng):
    for name, formula in FORMULAS.items():
        centres = domain(name, rng.uniform(0.3, 0.9, (256, 3)))
        low, high, undefined = enclosed(formula, centres - 1e-5, centres + 1e-5)
        assert np.median(high - low) < 1e-3, name
        assert not undefined.any(), name


def test_intervals_know_where_a_formula_is_nan():
    low, high = np.array([(-2, 0, 0), (-1, 0, 0), (1, 0, 0)]), np.array([(-1, 0, 0), (4, 0, 0), (4, 0, 0)])
    least, greatest, undefined = enclosed(BASIC["sqrt"], low, high)
    assert_array_equal(undefined, [2, 1, 0])
    assert_array_equal([least[1:], greatest[1:]], [(0, 1), (2, 2)])
