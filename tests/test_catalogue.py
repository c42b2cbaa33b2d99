"""What holds for every primitive and operator: bounds, safe steps, normals and pickles."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from catalogue import CODES, OPERATORS, SCRIPT, each_entry, solid
from shadecast import _core, sdf
from solids import scene_of, unit


def region(shape):
    low, high = np.clip(shape.bounds, -5, 5)
    return (low + high) / 2, np.linalg.norm(high - low) / 2


def check_bounds_and_slope(shape, rng):
    centre, radius = region(shape)
    points = centre + rng.uniform(-1, 1, (6000, 3)) * radius * rng.choice([0.5, 1, 4], (6000, 1))
    values, (low, high) = shape(points), shape.bounds
    inside = points[values < 0]
    assert ((low - 1e-6 <= inside) & (inside <= high + 1e-6)).all()
    # No point's value may promise more room than there is to any point of the other sign.
    slope = _core.sdf.formula(shape._node, {}, True)[1]
    gaps = np.linalg.norm(points[values > 0][:1500, None] - inside[:300], axis=-1)
    assert (values[values > 0][:1500, None] <= slope * gaps + 1e-5).all()
    return len(inside)


def check_rays(shape, rng, count=120):
    centre, radius = region(shape)
    origins = centre + 2 * radius * unit(rng.normal(size=(count, 3)))
    directions = unit(centre + rng.uniform(-0.4, 0.4, (count, 3)) * radius - origins)
    t = np.linspace(0, 3 * radius, 400)
    values = shape(origins[:, None] + t[:, None] * directions[:, None])
    crossed = values * np.sign(values[:, :1]) < -1e-5
    hits = scene_of(shape).cast(origins, directions)
    assert not hits.exhausted.any()
    assert (hits.t <= np.where(crossed.any(axis=1), t[crossed.argmax(axis=1)] + 2e-3 * radius, np.inf)).all()
    return hits


@each_entry
def test_bounds_hold_and_the_slope_is_no_steeper_than_claimed(code, rng):
    assert check_bounds_and_slope(solid(code), rng) > 0 or "fractal" in code


@each_entry
def test_rays_stop_no_later_than_tiny_steps_and_on_the_surface(code, rng):
    shape = solid(code)
    hits = check_rays(shape, rng)
    assert hits.hit.sum() > 5
    assert np.abs(shape(hits.position[hits.hit])).max() < (
        0.05 if code.startswith(("custom", "mandelbulb")) else 5e-3
    )
    assert np.linalg.norm(shape.normal(hits.position[hits.hit]), axis=1) == pytest.approx(1)


@each_entry
def test_pickles(code, rng):
    shape = SCRIPT["build"](code)
    twin, points = pickle.loads(pickle.dumps(shape)), rng.uniform(-1, 1, (50, shape.bounds.shape[1]))
    assert isinstance(twin, type(shape))
    assert_array_equal(twin(points), shape(points))


def test_the_catalogue_is_complete():
    names = {*sdf.__all__, *dir(sdf.Shape), *dir(sdf.Shape2D)}
    not_pictures = ("_", "Shape", "to_", "plot_", "bounds", "normal", "intersection", "xor", "mesh", "save")
    assert [
        name for name in names if not name.startswith(not_pictures) and f"{name}(" not in "".join(CODES)
    ] == []


@pytest.mark.parametrize("seed", range(40))
def test_random_stacks_of_operators_stay_safe(seed):
    rng = np.random.default_rng(seed)
    shape = solid(CODES[rng.choice([2, 4, 9, 10, 14, 17, 19])])
    for index in rng.choice(len(OPERATORS), 3, replace=False):
        shape = shape.rotate(rng.uniform(0, 360), rng.normal(size=3)).translate(rng.uniform(-0.2, 0.2, 3))
        shape = OPERATORS[index](shape, rng)
    check_bounds_and_slope(shape, rng)
    check_rays(shape, rng, 40)
