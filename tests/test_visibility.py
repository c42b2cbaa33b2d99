"""Sums over open directions, and the points on a mesh that they start from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import brute_force as brute
import shadecast as sc
from shadecast import sdf
from solids import cube, scene_of, unit, wall


def sphere_of_directions(count):
    height, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * 2.399963
    level = np.sqrt(1 - height**2)
    return np.column_stack([level * np.cos(turn), level * np.sin(turn), height])


@pytest.mark.parametrize(("points", "directions"), [(40, 700), (2500, 9), (2500, 40)])
def test_sums_match_the_rays(rng, points, directions):
    scene = scene_of(brute.knobbly_ring(rng), sdf.sphere(0.3))
    at, normals = rng.normal(size=(2, points, 3))
    toward, weights = rng.normal(size=(directions, 3)), rng.random(directions)
    clear = ~scene.occluded(at[:, None], unit(toward), t_max=1.5)
    facing = np.maximum(unit(normals) @ unit(toward).T, 0)
    for options, shares in (
        ({}, 1),
        ({"normals": normals}, facing > 0),
        ({"normals": normals, "cosine": True}, facing),
    ):
        assert_allclose(
            scene.visibility(at, toward, weights, max_distance=1.5, **options),
            (clear * shares) @ weights,
            atol=1e-12,
        )


@pytest.mark.parametrize("radius", [1e-3, 1, 1e3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_face_centres_are_lit_where_the_face_looks_at_the_light(radius, dtype, rng):
    ball = brute.icosphere(3, radius)
    scene, suns = scene_of(ball), unit(rng.normal(size=(8, 3)))
    centres, normals = brute.corners(ball).mean(axis=1).astype(dtype), brute.as_trimesh(ball).face_normals
    for given in None, normals:
        bits = scene.visibility(centres, suns, 2 ** np.arange(8), given)
        assert bits.dtype == dtype
        lit, facing = bits.astype(int)[:, None] >> np.arange(8) & 1, normals @ suns.T
        clear = np.abs(facing) > (1e-4 if given is None else 0)
        assert_array_equal(lit[clear], facing[clear] > 0)


def test_points_on_a_field_see_half_of_the_sky(rng):
    directions, points = sphere_of_directions(200), unit(rng.normal(size=(100, 3)))
    sums = scene_of(sdf.sphere()).visibility(points, directions)
    assert ((points @ directions.T > 0).sum(axis=1) <= sums).all()
    assert (sums <= (points @ directions.T > -0.01).sum(axis=1)).all()
    assert scene_of(sdf.plane((0, 0, 1))).visibility((3, 4, 0), directions) == 100


@pytest.mark.parametrize("turned", [False, True])
def test_points_on_edges_and_in_corners(turned):
    matrix = sc.transforms.trs(rotation=(0.1, 0.7, 0.1, 0.7)) if turned else np.eye(4)
    box, directions = cube(), sphere_of_directions(400)
    points = sc.transforms.points(matrix, [(0.3, 0.4, 0), (0.3, 0, 0), (0, 0, 0)])
    into = np.cumprod(directions[:, ::-1] > 0, axis=1).sum(axis=0)
    directions = directions @ matrix[:3, :3].T
    vertices = sc.transforms.points(matrix, box.vertices)
    assert_allclose(scene_of(sc.Mesh(vertices, box.faces)).visibility(points, directions), 400 - into, atol=2)
    walls = box.faces[(box.vertices[box.faces] == 0).all(axis=1).any(axis=1), ::-1]
    room = scene_of(sc.Mesh(vertices, walls))
    assert_allclose(room.visibility(points, directions, max_distance=0.01), into, atol=2)


def test_normals_choose_the_side_of_a_sheet():
    scene, directions = scene_of(wall()), [(0, 0, 1), (0.1, 0, -1)]
    assert scene.visibility((1, 2, 0), directions, [1, 2]) == 1
    assert scene.visibility((1, 2, 0), directions, [1, 2], [(0, 0, 1), (0, 0, -1)]).tolist() == [1, 2]


@pytest.mark.parametrize("site", [(0, 0, 0), (84_900.3, 5_400_000.1, 12.7)])
def test_a_10_m_pole_under_a_45_degree_sun_casts_a_10_m_shadow(site):
    pole = brute.moved(cube(), (-0.2, -0.1, 0), (0.2, 0.2, 10))
    scene = scene_of(brute.moved(brute.joined(pole, wall(half=200)), site))
    along = np.array([0.01, 5, 9.999, 10.001, 50])
    assert scene.visibility(along[:, None] * (1, 0, 0) + site, [(-1, 0, 1)]).tolist() == [0, 0, 0, 1, 1]


def test_millions_of_pairs_are_summed_without_their_rays():
    scene, directions = scene_of(wall(half=1e5)), sphere_of_directions(1083)
    points = np.column_stack([np.linspace(-1, 1, 16_676)] * 2 + [np.ones(16_676)])
    assert_array_equal(scene.visibility(points, directions), np.full(16_676, 542))


def test_ruling_out_directions_changes_no_sum(rng, simd_target):
    ring, scene = brute.knobbly_ring(rng), sc.Scene()
    transform = brute.skewed(rng)
    scene.add(ring, transform=transform)
    scene.add(brute.icosphere(3, 0.4))
    points = sc.transforms.points(transform, np.concatenate([ring.sample(150).position, ring.vertices[:50]]))
    directions = sphere_of_directions(500)
    for normals in None, rng.normal(size=points.shape):
        # Too few directions at a time to be worth ruling out, so each gets its ray.
        expected = sum(scene.visibility(points, some, normals=normals) for some in np.split(directions, 5))
        assert_array_equal(scene.visibility(points, directions, normals=normals), expected)


def test_a_broken_point_gives_nan():
    assert_array_equal(scene_of(cube()).visibility([(np.nan, 0, 0), (5, 5, 5)], np.eye(3)), [np.nan, 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"directions": [(0, 0, 1), (0, 0, 0)]}, r"directions\[1\]"),
        ({"weights": [1, np.nan, 1]}, r"weights\[1\]"),
        ({"weights": [1, 2]}, "weights"),
        ({"weights": np.ones((2, 3))}, "weights"),
        ({"normals": np.ones((5, 3))}, "normals"),
        ({"cosine": True}, "needs normals"),
        ({"max_distance": -1}, "max_distance"),
        ({"layers": -1}, "layers"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        scene_of(cube()).visibility(**{"points": np.ones((2, 3)), "directions": np.eye(3), **arguments})


def test_samples_are_spread_by_area():
    slab = brute.moved(cube(), scale=(1, 2, 4))
    samples = sc.Mesh(slab.vertices, [(0, 0, 1), *slab.faces]).sample(28_000, seed=3)
    areas = np.append(0, brute.as_trimesh(slab).area_faces)
    assert samples.area == 28
    assert_allclose(np.bincount(samples.primitive_id), 1000 * areas, atol=1)
    assert_allclose(np.bincount(samples.primitive_id[:280]), 10 * areas, atol=3)
    assert_allclose(samples.barycentric.var(axis=0), 1 / 18, rtol=0.03)
    hits = scene_of(slab).cast(samples.position + samples.normal, -samples.normal)
    assert_array_equal(hits.primitive_id + 1, samples.primitive_id)
    assert_allclose(hits.barycentric, samples.barycentric, atol=1e-12)
    assert_allclose(hits.normal, samples.normal)
    assert_array_equal(slab.sample(9, seed=1).position, slab.sample(9, seed=1).position)
    assert not np.array_equal(slab.sample(9, seed=1).position, slab.sample(9, seed=2).position)
    with pytest.raises(ValueError, match="no area"):
        sc.Mesh(np.eye(3), [(0, 1, 1)]).sample(1)
