"""Fields, normals and bounds of the primitives, booleans and placements."""

import copy
import functools
import operator
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from shadecast import math as m
from shadecast import sdf
from solids import unit


@pytest.fixture
def points(rng):
    return rng.uniform(-2, 2, (2000, 3))


def revolved(*outline):
    """The distance to a convex outline of (radius, y) corners, clockwise from the top, turned about y."""

    def distance(points):
        flat = np.column_stack([np.hypot(points[:, 0], points[:, 2]), points[:, 1]])[:, None] - outline[:-1]
        edges = np.diff(outline, axis=0)
        along = np.clip((flat * edges).sum(axis=-1) / (edges**2).sum(axis=-1), 0, 1)
        inside = (edges[:, 0] * flat[..., 1] < edges[:, 1] * flat[..., 0]).all(axis=1)
        return np.linalg.norm(flat - along[..., None] * edges, axis=-1).min(axis=1) * np.where(inside, -1, 1)

    return distance


def to_box(half):
    def distance(points):
        outside = np.linalg.norm(points - np.clip(points, np.negative(half), half), axis=1)
        return np.where(outside > 0, outside, -(half - np.abs(points)).min(axis=1))

    return distance


def to_core(nearest, radius):
    return lambda points: np.linalg.norm(points - nearest(points), axis=1) - radius


# Each with its distance, and the upper corner of its bounds.
PRIMITIVES = {
    "sphere": (sdf.sphere(1.2), to_core(lambda p: 0, 1.2), (1.2, 1.2, 1.2)),
    "box": (sdf.box((1, 2, 3)), to_box((0.5, 1, 1.5)), (0.5, 1, 1.5)),
    "cylinder": (sdf.cylinder(0.8, 2), revolved((0, 1), (0.8, 1), (0.8, -1), (0, -1)), (0.8, 1, 0.8)),
    "cone": (sdf.cone(1.5, 2), revolved((0, 1), (1.5, -1), (0, -1)), (1.5, 1, 1.5)),
    "torus": (sdf.torus(1, 0.4), to_core(lambda p: unit(p * (1, 0, 1)), 0.4), (1.4, 0.4, 1.4)),
    "capsule": (sdf.capsule(0.5, 3), to_core(lambda p: np.clip(p, -1, 1) * (0, 1, 0), 0.5), (0.5, 1.5, 0.5)),
}


@pytest.mark.parametrize("name", PRIMITIVES)
def test_primitives_are_exact_distances(name, points, simd_target):
    shape, distance, corner = PRIMITIVES[name]
    assert_allclose(shape(points), distance(points), atol=1e-6)
    gradient = np.stack([distance(points + h) - distance(points - h) for h in 1e-7 * np.eye(3)], axis=1)
    assert_allclose(shape.normal(points), unit(gradient), atol=2e-4)
    assert_allclose(shape.bounds, [np.negative(corner), corner])


def test_a_plane(points):
    shape = sdf.plane((0, 3, 4), 0.5)
    assert_allclose(shape(points), points @ (0, 0.6, 0.8) - 0.5, atol=1e-6)
    assert_allclose(shape.normal((1, 2, 3)), (0, 0.6, 0.8), atol=1e-7)
    assert np.isinf(shape.bounds).all()
    assert_array_equal(sdf.plane(offset=2).bounds, [[-np.inf] * 3, (np.inf, 2, np.inf)])


def test_half_above_a_cones_apex():
    assert sdf.cone(1, 2)((0, 1.5, 0)) == pytest.approx(0.5)


def test_normals_on_a_face_and_where_there_is_none():
    assert_array_equal(sdf.box(2).normal((1, 0.2, 0.3)), (1, 0, 0))
    for shape in [sdf.sphere().scale((1, 2, 3)), *(each[0] for each in PRIMITIVES.values())]:
        on_the_axis = [(0, y, 0) for y in (-2, -1, 0, 1, 2)]
        assert_allclose(np.linalg.norm(shape.normal(on_the_axis), axis=1), 1)


def fractal(points, time):
    for fold in range(12):
        offset = np.add((0.1, 0.2, 0.15), 0.05 * np.sin(np.array([4, 3, 2.5]) * time + fold + np.arange(3)))
        points = 2 * (np.sort(np.abs(points), axis=1)[:, [0, 2, 1]] - offset)
    return (np.linalg.norm(points, axis=1) - 0.3) / 4096


def test_the_folded_fractal(points, simd_target):
    shape = sdf.folded_fractal()
    known = shape([(0, 0, 0), (0.5, 0.5, 0.5), (0.1, 0.2, 0.3), (0, 0, -3)])
    assert_allclose(known, [0.05812835, 0.27807555, 0.00038454, 2.54138274], atol=5e-7)
    assert_allclose(shape(points, time=1.7), fractal(points, 1.7), atol=1e-6)
    assert_allclose(sdf.folded_fractal(1.7)(points, time=9), fractal(points, 1.7), atol=1e-6)


def blend(a, b, k):
    return np.minimum(a, b) - np.maximum(k - np.abs(a - b), 0) ** 2 / (4 * k)


def test_booleans_fold_left_to_right(points):
    a, b, c = shapes = [PRIMITIVES[name][0] for name in ("sphere", "box", "torus")]
    p, q, r = (PRIMITIVES[name][1](points) for name in ("sphere", "box", "torus"))
    for shape, expected in [
        (a | b, np.minimum(p, q)),
        (a & b, np.maximum(p, q)),
        (a - b, np.maximum(p, -q)),
        (sdf.union(*shapes, smooth=0.5), blend(blend(p, q, 0.5), r, 0.5)),
        (sdf.intersection(*shapes, smooth=0.5), -blend(blend(-p, -q, 0.5), -r, 0.5)),
        (sdf.difference(*shapes, smooth=0.5), -blend(blend(-p, q, 0.5), r, 0.5)),
        (sdf.union(c, smooth=0.5), r),
        (sdf.union(sdf.union(), c, smooth=0.5), r),
    ]:
        assert_allclose(shape(points), expected, atol=2e-6)


@pytest.mark.parametrize("nested", [False, True], ids=["outermost", "inside a union"])
def test_placements(nested, points):
    shape, distance, _ = PRIMITIVES["box"]
    turn = Rotation.from_rotvec(np.radians(40) * unit(np.array([1, 2, 3])))
    placed = shape.scale(0.5).rotate(40, (1, 2, 3)).translate((0.3, -0.2, 0.1))
    placed = placed | sdf.sphere().translate((99, 0, 0)) if nested else placed
    local = turn.inv().apply(points - (0.3, -0.2, 0.1)) * 2
    assert_allclose(placed(points), distance(local) / 2, atol=2e-6)
    assert_allclose(placed.normal(points), turn.apply(shape.normal(local)), atol=1e-3)


def test_rotation_is_anticlockwise_and_a_negative_scale_mirrors():
    ball = sdf.sphere(0.5).translate((2, 0, 0))
    assert ball.rotate(90, (0, 0, 1))((0, 2, 0)) == pytest.approx(-0.5)
    assert ball.scale((-1, 1, 1))((-2, 0, 0)) == pytest.approx(-0.5)


def test_an_uneven_scale_never_overstates_distance(points):
    radii = np.array([0.1, 1, 2])
    ellipsoid, surface = sdf.sphere().scale(radii), unit(points) * radii
    assert_allclose(ellipsoid(surface), 0, atol=1e-6)
    assert_allclose(ellipsoid.normal(surface), unit(surface / radii**2), atol=1e-5)
    assert (np.abs(ellipsoid(points)) <= np.linalg.norm(points - surface, axis=1) + 1e-6).all()


def test_a_shape_far_from_the_origin_keeps_its_precision():
    assert sdf.sphere(0.01).translate((0, 5_400_000, 0))((0, 5_400_000.1, 0)) == pytest.approx(0.09, abs=1e-7)


def test_bounds_stay_tight():
    turned = sdf.sphere().rotate(45, (1, 0, 0)).rotate(45, (0, 1, 0)).rotate(45, (0, 0, 1))
    assert_allclose(turned.bounds, [[-1] * 3, [1] * 3], atol=1e-9)
    assert_allclose(sdf.box(2).rotate(45).bounds[1], (2**0.5, 1, 2**0.5))
    assert_allclose((sdf.box(2) & sdf.box(2).translate((1, 0, 0))).bounds, [(0, -1, -1), (1, 1, 1)])
    assert_array_equal(sdf.union().bounds, [[np.inf] * 3, [-np.inf] * 3])


def test_bounds_of_a_formula_are_searched_for():
    low, high = sdf.custom(lambda p: m.length(p - (10, 0, 0)) - 2).bounds - [(8, -2, -2), (12, 2, 2)]
    assert (low > -0.5).all() & (low <= 0).all() & (high >= 0).all() & (high < 0.5).all()


def random_shape(rng, depth):
    if depth == 0:
        shape = PRIMITIVES[rng.choice(list(PRIMITIVES))][0].scale(0.6)
    else:
        boolean = rng.choice([sdf.union, sdf.union, sdf.intersection, sdf.difference])
        shape = boolean(*(random_shape(rng, depth - 1) for _ in range(2)), smooth=rng.choice([0, 0.3, 1.5]))
    shape = shape.scale(rng.uniform(0.6, 1.4, 3) * rng.choice([-1, 1], 3))
    return shape.rotate(rng.uniform(0, 360), rng.normal(size=3)).translate(rng.uniform(-0.4, 0.4, 3))


def test_random_solids_lie_within_their_bounds_and_never_overstate_distance(rng):
    points = rng.uniform(-3, 3, (20_000, 3))
    nearby = points + rng.normal(scale=0.05, size=points.shape)
    for _ in range(40):
        shape = random_shape(rng, 2)
        values, (low, high) = shape(points), shape.bounds
        assert ((low <= points) & (points <= high))[values < 0].all()
        assert (np.abs(shape(nearby) - values) <= np.linalg.norm(nearby - points, axis=1) + 1e-5).all()


def test_dimensions_follow_time_and_parameters():
    shape = sdf.sphere(m.param("radius", 1)).translate((m.time, 0, 0))
    assert shape((5, 0, 0), time=2, params={"radius": 0.5}) == 2.5
    assert shape((5, 0, 0)) == 4
    assert_allclose(shape.bounds_at(time=2, params={"radius": 3}), [(-1, -3, -3), (5, 3, 3)])


def test_shapes_pickle_and_copy(points, rng):
    shape = random_shape(rng, 2) | sdf.folded_fractal() | sdf.custom(lambda p: p.y + m.sin(p.x) * m.time + 2)
    for twin in (pickle.loads(pickle.dumps(shape)), copy.deepcopy(shape)):
        assert_array_equal(twin(points, time=1), shape(points, time=1))


def test_a_chain_of_100_000_unions():
    ball = sdf.sphere(0.25)
    chain = functools.reduce(operator.or_, (ball.translate((x, 0, 0)) for x in range(100_000)))
    twin = pickle.loads(pickle.dumps(chain))
    del chain
    assert_array_equal(twin([(0, 1, 0), (99_999, 0, 0)]), [0.75, -0.25])


def test_a_shape_that_doubles_again_and_again_is_refused():
    with pytest.raises(ValueError, match="at most"):
        functools.reduce(lambda shape, i: shape | shape.translate((2**i, 0, 0)), range(64), sdf.sphere())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sdf.sphere(-1), ValueError, "radius"),
        (lambda: sdf.sphere(np.nan), ValueError, "radius"),
        (lambda: sdf.sphere(np.inf), ValueError, "radius"),
        (lambda: sdf.sphere("1"), TypeError, "radius"),
        (lambda: sdf.box((1, 2)), ValueError, "size"),
        (lambda: sdf.box((1, 0, 1)), ValueError, "size"),
        (lambda: sdf.cylinder(1, -1), ValueError, "height"),
        (lambda: sdf.cone(-1, 1), ValueError, "radius"),
        (lambda: sdf.torus(1, -0.1), ValueError, "minor"),
        (lambda: sdf.capsule(1, 1), ValueError, "height"),
        (lambda: sdf.plane((0, 0, 0)), ValueError, "normal"),
        (lambda: sdf.sphere().translate((0, np.inf, 0)), ValueError, "offset"),
        (lambda: sdf.sphere().rotate(np.nan), ValueError, "degrees"),
        (lambda: sdf.sphere().rotate(90, (0, 0, 0)), ValueError, "axis"),
        (lambda: sdf.sphere().scale((1, 0, 1)), ValueError, "factor"),
        (lambda: sdf.union(sdf.sphere(), smooth=-1), ValueError, "smooth"),
        (lambda: sdf.union([sdf.sphere()]), TypeError, "shapes"),
        (lambda: sdf.sphere() | 1, TypeError, "unsupported operand"),
        (lambda: sdf.custom(3), TypeError, "fn"),
        (lambda: sdf.custom(m.length, lipschitz=0), ValueError, "lipschitz"),
        (lambda: sdf.custom(m.length, bounds=[(1, 1, 1), (0, 0, 0)]), ValueError, "bounds"),
        (lambda: sdf.sphere()(np.zeros((4, 2))), ValueError, "points"),
        (lambda: sdf.sphere()(np.zeros((4, 3), complex)), TypeError, "points"),
        (lambda: sdf.sphere().normal("abc"), TypeError, "points"),
        (lambda: sdf.sphere()((0, 0, 0), time=np.nan), ValueError, "time"),
        (lambda: sdf.sphere(m.param("r", 1))((0, 0, 0), params={"R": 2}), ValueError, "'R'"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
