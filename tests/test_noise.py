"""Lattice noise keeps its stated range and slope, and looks random."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shadecast import _core, sdf
from shadecast.math._value import Expr, Value


def noise(kind, dimensions, seed=0, octaves=1):
    def formula(p):
        return Value([_core.expr.noise(kind, p._components[:dimensions], seed, octaves, Expr(2), Expr(0.5))])

    return sdf.custom(formula)


@pytest.mark.parametrize("octaves", [1, 4])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("kind", ["value", "gradient"])
def test_range_and_slope(kind, dimensions, octaves, rng):
    field, points = noise(kind, dimensions, octaves=octaves), rng.uniform(-200, 200, (30_000, 3))
    values = field(points)
    assert 0.4 < np.abs(values).max() <= 1
    assert abs(values.mean()) < 0.05
    steps = rng.normal(size=points.shape) * (np.arange(3) < dimensions)
    steps *= 0.02 / np.linalg.norm(steps, axis=1, keepdims=True)
    bound = _core.expr.noise_slope(kind, dimensions, octaves, Expr(2), Expr(0.5)).evaluate({})
    assert 0.3 * bound < np.abs(field(points + steps) - values).max() / 0.02 < bound


def test_gradient_noise_vanishes_on_the_lattice(rng):
    assert_allclose(noise("gradient", 3)(rng.integers(-999, 999, (500, 3))), 0, atol=1e-6)


def test_the_hash_is_exact_in_float32(rng, simd_target):
    cells = rng.integers(-500_000, 500_000, (200, 3))
    single = sdf.custom(lambda p: Value([_core.expr.lattice_hash(p._components, 7)]))(cells)
    double = [
        _core.expr.lattice_hash([Expr(each) for each in cell], 7).evaluate({}) for cell in cells.tolist()
    ]
    assert_allclose(single, double, atol=1e-6)


def test_cells_and_seeds_are_uncorrelated():
    cells = np.stack([*np.indices((256, 256)) - 128, np.zeros((256, 256))], axis=-1)
    first, second = (noise("value", 2, seed)(cells) for seed in (0, 1))
    assert_array_equal(first, noise("value", 2)(cells))
    assert first.std() == pytest.approx(3**-0.5, rel=0.1)
    overlap = np.fft.ifft2(np.abs(np.fft.fft2(first)) ** 2).real.ravel()
    assert np.abs(overlap[1:]).max() < 0.05 * overlap[0]
    for other in (second, first.T, first[::-1], first[::-1, ::-1]):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("options", "message"),
    [({"kind": "pink"}, "kind"), ({"dimensions": 0}, "1 to 3"), ({"octaves": 17}, "octaves")],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        noise(**{"kind": "value", "dimensions": 3, **options})
