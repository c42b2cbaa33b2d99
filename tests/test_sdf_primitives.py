"""The solids beyond the basic ones, against distances that are worked out another way."""

import itertools

import numpy as np
import pytest
import shapely
import trimesh
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import ConvexHull, cKDTree

from shadecast import math as m
from shadecast import sdf
from solids import scene_of, unit

PHI = (1 + 5**0.5) / 2


@pytest.fixture
def points(rng):
    return rng.uniform(-1.5, 1.5, (600, 3))


def signs(*corner):
    return np.array(list(itertools.product(*[{each, -each} for each in corner])))


def cyclic(*corner):
    return np.vstack([np.roll(signs(*corner), shift, axis=1) for shift in range(3)])


def to_hull(vertices, points):
    hull = ConvexHull(vertices)
    triangles = np.asarray(vertices, float)[hull.simplices]
    nearest = [
        trimesh.triangles.closest_point(np.tile(each, (len(points), 1, 1)), points) for each in triangles
    ]
    inside = (points @ hull.equations[:, :3].T + hull.equations[:, 3] < 0).all(axis=1)
    return np.linalg.norm(nearest - points, axis=-1).min(axis=0) * np.where(inside, -1, 1)


def ring(sides, radius, height):
    angles = 2 * np.pi * np.arange(sides) / sides
    return [(radius * np.sin(a), y, -radius * np.cos(a)) for a in angles for y in (-height / 2, height / 2)]


POLYHEDRA = {
    "tetrahedron": (sdf.tetrahedron(1.2), 1.2 * unit(signs(1, 1, 1)[signs(1, 1, 1).prod(axis=1) > 0])),
    "octahedron": (sdf.octahedron(1.2), cyclic(1.2, 0, 0)),
    "dodecahedron": (sdf.dodecahedron(1.2), 1.2 * unit(np.vstack([signs(1, 1, 1), cyclic(1 / PHI, 0, PHI)]))),
    "icosahedron": (sdf.icosahedron(1.2), 1.2 * unit(cyclic(1, 0, PHI))),
    "tall pyramid": (sdf.pyramid(1, 2), np.vstack([signs(0.5, 0, 0.5) - (0, 1, 0), (0, 1, 0)])),
    "flat pyramid": (sdf.pyramid(2, 0.4), np.vstack([signs(1, 0, 1) - (0, 0.2, 0), (0, 0.2, 0)])),
    "hexagonal prism": (sdf.hexagonal_prism(1, 1.5), np.array(ring(6, 1, 1.5))),
    "triangular prism": (sdf.triangular_prism(1, 1.5), np.array(ring(3, 1, 1.5))),
}


@pytest.mark.parametrize("name", POLYHEDRA)
def test_polyhedra_are_exact(name, points):
    shape, vertices = POLYHEDRA[name]
    assert_allclose(shape(points), to_hull(vertices, points), atol=2e-6)
    hull = ConvexHull(vertices)
    assert_allclose(shape.normal(vertices[hull.simplices].mean(axis=1)), hull.equations[:, :3], atol=1e-5)


def to_profile(profile):
    def distance(points):
        flat = shapely.points(np.hypot(points[:, 0], points[:, 2]), points[:, 1])
        return shapely.distance(profile.boundary, flat) * np.where(shapely.contains(profile, flat), -1, 1)

    return distance


def disc(y, radius):
    return shapely.Point(0, y).buffer(radius, 256)


def to_curve(samples, radius):
    return lambda points: cKDTree(samples).query(points)[0] - radius


ANGLES, STEPS = np.linspace(-1, 1, 4001), np.linspace(-0.3, 0.3, 2001)
HALF_RING = np.column_stack(
    [0.4 * np.sin(ANGLES * np.pi / 2), 0.3 + 0.4 * np.cos(ANGLES * np.pi / 2), 0 * ANGLES]
)
SIDE = np.column_stack([0.4 + 0 * STEPS, STEPS, 0 * STEPS])
CURVED = {
    "capped cone": (
        sdf.capped_cone(1, 0.4, 2),
        to_profile(shapely.Polygon([(1, -1), (0.4, 1), (-0.4, 1), (-1, -1)])),
    ),
    "funnel": (sdf.capped_cone(0, 1, 2), to_profile(shapely.Polygon([(0, -1), (1, 1), (-1, 1)]))),
    "round cone": (sdf.round_cone(0.8, 0.2, 2.4), to_profile((disc(-0.4, 0.8) | disc(1, 0.2)).convex_hull)),
    "rounded cylinder": (
        sdf.rounded_cylinder(1, 2, 0.3),
        to_profile(shapely.box(-0.7, -0.7, 0.7, 0.7).buffer(0.3, 256)),
    ),
    "infinite cylinder": (sdf.infinite_cylinder(0.7), to_profile(shapely.box(-0.7, -99, 0.7, 99))),
    "rounded box": (sdf.rounded_box((1, 2, 3), 0.2), lambda p: to_hull(signs(0.3, 0.8, 1.3), p) - 0.2),
    "capped torus": (
        sdf.capped_torus(1, 0.3, 250),
        to_curve(
            np.column_stack([np.cos(np.radians(125) * ANGLES), 0 * ANGLES, np.sin(np.radians(125) * ANGLES)]),
            0.3,
        ),
    ),
    "link": (sdf.link(0.4, 0.12, 0.6), to_curve(np.vstack([HALF_RING, -HALF_RING, SIDE, -SIDE]), 0.12)),
}


@pytest.mark.parametrize("name", CURVED)
def test_curved_solids_are_exact(name, points):
    shape, distance = CURVED[name]
    assert_allclose(shape(points), distance(points), atol=2e-5)


def test_a_wireframe_box_is_twelve_bars(points):
    half = np.array([0.5, 1, 1.5])
    bars = [
        sdf.box(np.where(along, 2 * half, 0.3)).translate(centre)
        for along in np.eye(3, dtype=bool)
        for centre in signs(*np.where(along, 0, half - 0.15))
    ]
    assert_allclose(sdf.wireframe_box(2 * half, 0.3)(points), sdf.union(*bars)(points), atol=1e-6)


def test_a_slab_and_an_ellipsoid():
    assert sdf.slab(x=(1, 2), z=(None, 3)).bounds.tolist() == [[1, -np.inf, -np.inf], [2, np.inf, 3]]
    assert_allclose(sdf.slab(y=(-1, 2))([(9, 3, 9), (0, 0, 0)]), [1, -1])
    ellipsoid = sdf.ellipsoid((1, 2, 3))
    assert_allclose(ellipsoid(np.diag([1, 2, 3])), 0, atol=1e-6)
    assert ellipsoid((0, 0, 0)) == -1
    assert ellipsoid.normal((0, 0, 0)).tolist() == [0, 1, 0]


@pytest.mark.parametrize("make", [sdf.gyroid, sdf.schwarz_p])
def test_periodic_surfaces_halve_space(make, rng):
    points = rng.uniform(0, 3, (40_000, 3))
    side = make(3, None)
    assert (side(points) < 0).mean() == pytest.approx(0.5, abs=0.01)
    assert_allclose(side(points + np.array([3, -6, 3])), side(points), atol=1e-5)
    # The areas of the minimal surfaces in a unit cell are 3.09 and 2.35.
    area, share = 3.09 if make is sdf.gyroid else 2.35, (make(3, 0.15)(points) < 0).mean()
    assert area * 0.05 < share < area * 0.05 * 1.5


def test_the_menger_sponge_drops_cells_with_two_middle_digits():
    cells = np.indices((27, 27, 27)).reshape(3, -1).T
    kept = np.all([(cells // 3**level % 3 == 1).sum(axis=1) < 2 for level in range(3)], axis=0)
    assert ((sdf.menger_sponge(27, 3)(cells - 13) < 0) == kept).all()
    assert not scene_of(sdf.menger_sponge(27, 3)).cast((9, 9, 50), (0, 0, -1)).hit


def test_the_mandelbulb_holds_the_orbits_that_stay(rng):
    start = rng.uniform(-1.1, 1.1, (4000, 3))
    z = start.copy()
    for _ in range(8):
        r = np.minimum(np.linalg.norm(z, axis=1), 4)
        polar, around = 8 * np.arctan2(np.hypot(z[:, 0], z[:, 2]), z[:, 1]), 8 * np.arctan2(z[:, 0], z[:, 2])
        z = (r**8 * [np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)]).T + start
    assert ((sdf.mandelbulb()(start) < 0) == (np.linalg.norm(z, axis=1) < 1)).mean() > 0.998


@pytest.mark.parametrize(
    ("symmetry", "solid"),
    [("tetrahedral", "tetrahedron"), ("octahedral", "octahedron"), ("icosahedral", "icosahedron")],
)
def test_a_fractal_is_copies_shrunk_toward_each_vertex(symmetry, solid, points):
    vertices = unit(POLYHEDRA[solid][1])
    centres = (vertices[:, None] + vertices / 3).reshape(-1, 3) * 2 / 3
    assert_allclose(sdf.fractal(symmetry, 2, 3)(points), to_curve(centres, 1 / 9)(points), atol=2e-6)


def test_a_grid_is_trilinear_and_closed(rng, simd_target):
    values, low, high = rng.normal(size=(5, 6, 7)), np.array([1, 2, 3]), np.array([3, 3, 7])
    shape, inside = sdf.grid(values[::-1], (low, high), level=-9), rng.uniform(low, high, (500, 3))
    oracle = RegularGridInterpolator(list(map(np.linspace, low, high, values.shape)), values[::-1] + 9)
    assert_allclose(shape(inside), oracle(inside), atol=1e-4)
    slopes = np.stack([oracle(inside + h) - oracle(inside - h) for h in 1e-7 * np.eye(3)], axis=1)
    assert_allclose(shape.normal(inside), unit(slopes), atol=1e-3)
    assert np.isfinite(shape([(1e9, 0, 0), (0, -1e9, 0)])).all()
    assert scene_of(sdf.grid(np.ones((2, 2, 2), bool))).cast((0, 0, 3), (0, 0, -1)).t == pytest.approx(2)


@pytest.mark.parametrize(
    ("make", "value"),
    [
        (lambda a: sdf.rounded_box((a * 5, 1, 1), a), 0.3),
        (lambda a: sdf.wireframe_box(1, a), 0.3),
        (lambda a: sdf.capped_cone(a, a / 2, a * 3), 0.4),
        (lambda a: sdf.round_cone(0.2, a, 2), 0.6),
        (lambda a: sdf.capped_torus(1, 0.2, a), 100),
        (lambda a: sdf.hexagonal_prism(a, a), 1.1),
        (lambda a: sdf.icosahedron(a), 1.1),
        (lambda a: sdf.ellipsoid((a, 1, 2)), 0.5),
        (lambda a: sdf.slab(y=(-a, a)), 0.5),
        (lambda a: sdf.gyroid(a, a / 10), 2),
        (lambda a: sdf.menger_sponge(a), 2),
        (lambda a: sdf.mandelbulb(a, 2), 5),
        (lambda a: sdf.fractal(iterations=3, scale=a, degrees=10 * a), 1.7),
    ],
)
def test_dimensions_may_be_parameters(make, value, points):
    shape, fixed = make(m.param("a", 1)), make(value)
    assert_allclose(shape(points, params={"a": value}), fixed(points), atol=1e-5)
    assert_allclose(shape.bounds_at(params={"a": value}), fixed.bounds)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sdf.rounded_box(1, 0.6), ValueError, "radius"),
        (lambda: sdf.wireframe_box(1, 2), ValueError, "thickness"),
        (lambda: sdf.rounded_cylinder(1, 0.2, 0.2), ValueError, "rounding"),
        (lambda: sdf.capped_cone(0, 0), ValueError, "bottom"),
        (lambda: sdf.round_cone(1, 0.1, 1.5), ValueError, "height"),
        (lambda: sdf.capped_torus(degrees=400), ValueError, "degrees"),
        (lambda: sdf.ellipsoid((1, -1, 1)), ValueError, "radii"),
        (lambda: sdf.prism(2), ValueError, "sides"),
        (lambda: sdf.slab(), ValueError, "limit"),
        (lambda: sdf.slab(y=1), TypeError, "y must"),
        (lambda: sdf.slab(y=(2, 1)), ValueError, "of y"),
        (lambda: sdf.gyroid(0), ValueError, "period"),
        (lambda: sdf.menger_sponge(levels=99), ValueError, "levels"),
        (lambda: sdf.mandelbulb(1), ValueError, "power"),
        (lambda: sdf.fractal("cubic"), ValueError, "mirrors"),
        (lambda: sdf.fractal([(1, 0, 0)]), ValueError, "center"),
        (lambda: sdf.fractal(iterations=60), ValueError, "iterations"),
        (lambda: sdf.fractal(shape=sdf.circle()), TypeError, "3D"),
        (lambda: sdf.grid(np.zeros((4, 4))), ValueError, "values"),
        (lambda: sdf.grid(np.zeros((4, 4, 1))), ValueError, "2 samples"),
        (lambda: sdf.grid(np.full((2, 2, 2), np.nan)), ValueError, "finite"),
        (lambda: sdf.grid(np.broadcast_to(0, (2000, 2000, 2000))), ValueError, "at most"),
        (lambda: sdf.grid(np.zeros((2, 2, 2)), np.zeros((2, 3))), ValueError, "bounds"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
