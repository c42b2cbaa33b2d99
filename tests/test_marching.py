"""Rays against fields, with default settings unless a test is about them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import pixel_rays, scene_of, sphere_hits, tiny_steps, unit

pytestmark = pytest.mark.usefixtures("every_device")

SCALES = [1e-3, 1, 1e3, 1e6]
CAMERA = sc.Camera.look_at((1.5, 2, 3), (0, 0, 0), width=64, height=48)


@pytest.mark.parametrize("size", SCALES)
def test_a_sphere_at_any_scale(size, rng, simd_target):
    scene = scene_of(sdf.sphere(size))
    assert scene.cast((0, 0, 3 * size), (0, 0, -1)).t == pytest.approx(2 * size, rel=1e-6)
    origins = 3 * size * unit(rng.normal(size=(2000, 3)))
    directions = rng.uniform(-size, size, (2000, 3)) - origins
    expected, margin = sphere_hits(origins, directions, size)
    hits, sure = scene.cast(origins, directions), margin > 1e-3 * size
    assert_allclose(hits.t[sure], expected[sure], rtol=1e-4)
    assert_allclose(hits.normal[hits.hit], hits.position[hits.hit] / size, atol=1e-3)
    assert_array_equal(scene.occluded(origins, directions), hits.hit)


@pytest.mark.parametrize("epsilon", [None, 0.05])
def test_silhouettes_are_exact_whatever_the_tolerance(epsilon):
    scene = scene_of(sdf.sphere())
    assert_array_equal(scene.cast([(0.999, 0, 3), (1.001, 0, 3)], (0, 0, -1), epsilon=epsilon).hit, [1, 0])


def test_a_squashed_sphere():
    squashed = sdf.sphere().scale((0.1, 1, 1))
    placed = sc.Scene()
    placed.add(sdf.sphere(), transform=np.diag([0.1, 1, 1, 1]))
    for scene in (scene_of(squashed), scene_of(squashed | sdf.box().translate((0, 5, 0))), placed):
        assert scene.cast((-5, 0, 0), (1, 0, 0)).t == pytest.approx(4.9, abs=1e-5)


@pytest.mark.parametrize("size", SCALES)
def test_a_flush_cut_leaves_no_skin(size):
    tube = (sdf.cylinder(10, 4) - sdf.cylinder(5, 4)).scale(size)
    hits = scene_of(tube).cast(np.array([(0, 20, 0), (3, 20, 1), (7, 20, 0)]) * size, (0, -1, 0))
    assert_allclose(hits.t, [np.inf, np.inf, 18 * size], rtol=1e-6)
    camera = sc.Camera.orthographic((0, 20 * size, 0), (0, 0, 0), size=7 * size, width=32, height=32)
    assert np.isinf(sc.render(tube, camera, "depth").depth).all()


def test_a_wall_far_thinner_than_the_tolerance_is_found():
    depth = sc.render(sdf.box((20, 20, 1e-4)), CAMERA, "depth").depth
    origins, directions = pixel_rays(CAMERA)
    assert_allclose(depth, -origins[..., 2] / directions[..., 2], rtol=1e-4)


def test_occlusion_agrees_with_a_spheres_closed_form_wherever_the_ray_ends(rng, simd_target):
    origins = 3 * unit(rng.normal(size=(4000, 3)))
    directions, ends = unit(rng.uniform(-1, 1, (4000, 3)) - origins), rng.uniform(1.9, 3.5, 4000)
    t, passing = sphere_hits(origins, directions, 1)
    clear = (passing > 1e-4) & (np.abs(t - ends) > 1e-4)
    blocked = scene_of(sdf.sphere(1)).occluded(origins, directions, t_max=ends)
    assert_array_equal(blocked[clear], (t < ends)[clear])


def test_a_ray_that_meets_a_wall_just_above_the_floor_gets_the_wall(rng):
    # The floor is the nearer surface all the way. Behind the wall's face, the nearest is a seam of the wall.
    floor, lower, upper = (sdf.box(2).translate(at) for at in ((0, -1, 0), (-1, -0.999, 0), (-1, 1.001, 0)))
    corner = floor | lower | upper
    targets = np.column_stack([np.zeros(2000), rng.uniform(1.1e-3, 4e-3, 2000), rng.uniform(-0.9, 0.9, 2000)])
    direction = np.array([-1, -0.4, 0])
    hits = scene_of(corner).cast(targets - direction, direction, epsilon=0.01)
    assert_allclose(hits.t, 1, atol=0.01)
    exact = (np.abs(hits.t - 1) < 1e-5) & (hits.normal[:, 0] > 0.9999)
    assert exact.mean() > 0.99  # a step may happen to end on the seam, where the field is 0


def test_a_ray_from_inside_hits_on_the_way_out():
    for shape in (sdf.sphere(2), sdf.custom(lambda p: m.dot(p, p) - 4)):
        hits = scene_of(shape).cast((0.5, 0, 0), (1, 0, 0))
        assert hits.t == pytest.approx(1.5, abs=1e-4)
        assert_allclose(hits.normal, (1, 0, 0), atol=1e-6)


def test_the_range_of_t():
    scene = scene_of(sdf.sphere())
    hits = scene.cast((0, 0, 3), (0, 0, -2), t_min=[0, 0, 1.5, 2.001], t_max=[0.999, 1.001, 9, 9])
    assert_allclose(hits.t, [np.inf, 1, 2, np.inf], rtol=1e-6)


def twisted_box(p):
    x, y, z = p[..., 0], p[..., 1], p[..., 2]
    cosine, sine = np.cos(3 * y), np.sin(3 * y)
    across = np.maximum(abs(cosine * x - sine * z) - 0.8, abs(sine * x + cosine * z) - 0.2)
    return np.maximum(across, abs(y) - 1)


def displaced_sphere(p):
    return np.linalg.norm(p, axis=-1) - 1 + 0.2 * np.prod(np.sin(9 * p), axis=-1)


def tanglecube(p):
    return np.sum((2.5 * p) ** 4 - 5 * (2.5 * p) ** 2, axis=-1) + 11.8


def faint_sphere(p):
    return (np.linalg.norm(p, axis=-1) - 1) / 1000


@pytest.mark.parametrize(
    ("formula", "lipschitz"),
    [
        (twisted_box, None),
        (displaced_sphere, None),
        (displaced_sphere, 3),
        (tanglecube, None),
        (faint_sphere, None),
    ],
)
def test_formulas_that_are_no_distances_match_a_march_with_tiny_steps(formula, lipschitz):
    shape = sdf.custom(formula, lipschitz)
    origins, directions = pixel_rays(CAMERA)
    expected, least = tiny_steps(formula, origins, directions, 2, 6)
    sure = np.abs(least) > 0.02 * abs(least.min())
    assert sure.mean() > 0.9
    for depth in (sc.render(shape, CAMERA, "depth").depth, scene_of(shape).cast(origins, directions).t):
        assert_array_equal(np.isfinite(depth)[sure], np.isfinite(expected)[sure])
        both = np.isfinite(depth) & np.isfinite(expected)
        assert (np.abs(depth[both] - expected[both]) < 0.02).mean() > 0.98  # the rest graze a ridge


@pytest.mark.parametrize("lipschitz", [None, 1])
def test_where_a_formula_is_nan_rays_miss(lipschitz):
    half_ball = sdf.custom(lambda p: m.length(p) - 1 + m.min(m.sqrt(p.x), 0), lipschitz)
    camera = sc.Camera.orthographic((0, 0, 3), (0, 0, 0), size=1, width=16, height=16)
    frame = sc.render(half_ball, camera)
    assert np.isinf(frame.depth[:, :8]).all()
    assert_allclose(frame.depth[:, 8:], sphere_hits(*pixel_rays(camera), 1)[0][:, 8:], atol=5e-3)
    assert np.isfinite(frame.color).all()
    assert np.isinf(sc.render(sdf.custom(lambda p: m.sqrt(-1 - p.x**2), lipschitz), camera).depth).all()


def test_bounds_cut_a_formula():
    slab = sdf.custom(lambda p: p.z, bounds=[(-1, -1, -1), (1, 1, 1)])
    hits = scene_of(slab).cast([(0, 0, 3), (1.5, 0, 3), (0, 0, -3)], [(0, 0, -1), (0, 0, -1), (0, 0, 1)])
    assert_allclose(hits.t, [3, np.inf, 2], atol=1e-3)


@pytest.mark.parametrize(
    "shape",
    [sdf.union(), sdf.sphere() & sdf.sphere().translate((3, 0, 0)), sdf.box() - sdf.box()],
    ids=["no shapes", "apart", "cut away"],
)
def test_every_ray_misses_an_empty_shape(shape):
    assert not scene_of(shape).cast(*pixel_rays(CAMERA)).hit.any()
    assert not sc.render(shape, width=32, height=24).color[..., 3].any()


def test_a_ray_that_runs_out_of_steps_differs_from_a_miss():
    scene, origins = scene_of(sdf.torus(1, 0.25)), [(1.249, 3, 0), (5, 3, 0)]
    few, plenty = scene.cast(origins, (0, -1, 0), max_steps=2), scene.cast(origins, (0, -1, 0))
    assert_array_equal(
        [few.hit, few.exhausted, plenty.hit, plenty.exhausted], [(0, 0), (1, 0), (1, 0), (0, 0)]
    )
    frame = sc.render(scene, CAMERA, ("exhausted", "steps", "depth"), max_steps=3)
    assert frame.exhausted.any()
    assert (frame.steps[frame.exhausted] == 3).all()
    assert np.isinf(frame.depth[frame.exhausted]).all()


def test_a_floor_reaches_the_horizon():
    camera = sc.Camera.look_at((0, 1, 0), (0, 1, -1), width=8, height=400)
    frame = sc.render(sdf.plane(), camera, ("depth", "exhausted"))
    assert np.isinf(frame.depth[:200]).all()
    assert_allclose(frame.depth[200:], -1 / pixel_rays(camera)[1][200:, :, 1], rtol=1e-4)
    assert not frame.exhausted.any()


def test_the_fractal_is_thickened_by_the_tolerance():
    shape = sdf.folded_fractal()
    camera = sc.Camera.look_at((0.7, 0.8, 1.5), (0, 0, 0), width=96, height=96)
    coverage = []
    for epsilon in (0.001, 0.01):
        frame = sc.render(shape, camera, "position", time=1, epsilon=epsilon)
        hit = np.isfinite(frame.position[..., 0])
        assert shape(frame.position[hit], time=1).max() < 4 * epsilon
        _, least = tiny_steps(lambda p: shape(p, time=1), *pixel_rays(camera), 1, 2.7)
        assert hit[least < epsilon / 2].all()
        coverage.append(hit.mean())
    assert 0.05 < coverage[0] < coverage[1]


def test_the_cone_pass_skips_nothing(rng):
    specks = [sdf.sphere(0.02).translate(centre) for centre in rng.uniform(-1, 1, (60, 3))]
    camera = sc.Camera.look_at((1, 2, 3), (0, 0, 0), width=300, height=200)
    closed_forms = [sphere_hits(*pixel_rays(camera), 0.02, speck.bounds.mean(axis=0)) for speck in specks]
    expected, margin = np.min(closed_forms, axis=0)
    for scene in (scene_of(sdf.union(*specks)), scene_of(*specks)):
        assert_allclose(
            sc.render(scene, camera, "depth").depth[margin > 1e-4], expected[margin > 1e-4], rtol=1e-3
        )


@pytest.mark.parametrize("radius", [1e-3, 1, 1e2, 1e4])
def test_refinement_stays_on_the_operand_that_changed_sign(radius, rng):
    ball = sdf.custom(lambda p: m.dot(p, p) - radius * radius)
    origins = 3 * radius * unit(rng.normal(size=(2000, 3)))
    directions = unit(rng.uniform(-0.5, 0.5, (2000, 3)) * radius - origins)
    actual, expected = (
        scene_of(each & sdf.box(1.6 * radius)).cast(origins, directions)
        for each in (ball, sdf.sphere(radius))
    )
    assert_allclose(actual.t, expected.t, atol=1e-4 * radius)
    assert (np.sum(actual.normal * expected.normal, axis=-1) > 0.999).mean() > 0.999


def test_hit_on_a_discontinuity_is_at_the_jump():
    hemispheres = sdf.custom(lambda p: m.where(p.y > 0, m.length(p) - 1, m.length(p) - 0.5))
    assert scene_of(hemispheres).cast((3.6, -3, 0), (-1, 1, 0)).t == pytest.approx(3, abs=1e-5)
    stairs = sdf.custom(lambda p: p.y - m.floor(3 * p.x) / 3, bounds=[(-1, -1, -1), (1, 1, 1)])
    assert scene_of(stairs).cast((0, 0.3, 0), (1, -0.5, 0)).t == pytest.approx(1 / 3, abs=1e-5)
