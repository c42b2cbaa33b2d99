"""The first hit on each ray."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import brute_force as brute
import shadecast as sc
from shadecast import sdf
from solids import cube, scene_of, unit, wall


def random_rays(rng, count):
    return rng.uniform(-1.5, 1.5, (count, 3)), rng.normal(size=(count, 3))


def test_hits_match_brute_force_under_any_transform(rng, simd_target):
    mesh, transform = brute.knobbly_ring(rng), brute.skewed(rng)
    scene = sc.Scene()
    scene.add(mesh, transform=transform)
    origins, directions = random_rays(rng, 300)
    t_min, t_max = rng.uniform(0, 0.3, 300), rng.uniform(0.2, 2, 300)
    triangles = brute.corners(mesh, transform)
    every = brute.crossings(triangles, origins, directions)
    every[(every < t_min[:, None]) | (every > t_max[:, None])] = np.inf
    hits = scene.cast(origins, directions, t_min, t_max)
    hit = hits.hit
    assert 30 < hit.sum() < 270
    assert_allclose(hits.t, every.min(axis=1), rtol=1e-11)
    assert_array_equal(hits.primitive_id, np.where(hit, every.argmin(axis=1), -1))
    assert_array_equal(scene.occluded(origins, directions, t_min, t_max), hit)
    faces = triangles[hits.primitive_id[hit]]
    expected = origins[hit] + hits.t[hit, None] * directions[hit]
    assert_allclose(hits.position[hit], expected, atol=1e-12)
    assert_allclose(np.einsum("rc,rck->rk", hits.barycentric[hit], faces), expected, atol=1e-12)
    outward = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]) * np.linalg.det(transform)
    assert_allclose(hits.normal[hit], unit(outward), atol=1e-12)
    assert np.isinf(hits.position[~hit]).all()
    assert not hits.normal[~hit].any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scattered_rays_are_sorted_and_come_back_in_their_own_rows(rng, dtype):
    scene = scene_of(brute.knobbly_ring(rng), sdf.sphere(0.3))
    origins, directions = (each.astype(dtype) for each in random_rays(rng, 12_000))
    origins[::97, 0] = np.nan
    arguments = origins.reshape(3, -1, 3)[:, ::-1], directions[:4000], 0.0, rng.uniform(0, 2, (3, 1))
    whole = scene.cast(*arguments)
    assert whole.t.dtype == whole.position.dtype == dtype
    assert_array_equal(scene.occluded(*arguments), whole.hit)
    for row, first in np.ndindex(3, 4):
        part = slice(1000 * first, 1000 * first + 1000)
        few = scene.cast(arguments[0][row, part], arguments[1][part], 0.0, arguments[3][row])
        assert_array_equal(whole.primitive_id[row, part], few.primitive_id)
        assert_allclose(whole.position[row, part], few.position, atol=1e-5)


def test_a_lidar_sweep_is_traced_in_squares_and_comes_back_in_lines():
    pitch, turn = np.meshgrid(np.linspace(-0.4, 0.4, 67), np.arange(1001) * 2 * np.pi / 1001, indexing="ij")
    directions = np.dstack([np.cos(turn), np.tan(pitch), np.sin(turn)])
    scene = scene_of(brute.gridded_box(2))
    # These share a size, so each would take over the memory of the one before if it were free.
    first, second = scene.cast((0, 0, 0), directions), scene.cast((0, 0, 0), -directions)
    expected = 0.5 / np.abs(directions).max(axis=-1)
    assert_allclose(first.t, expected, rtol=1e-5)
    assert_allclose(first.position, expected[..., None] * directions, atol=1e-5)
    assert_allclose(second.position, -first.position, atol=1e-5)


@pytest.mark.parametrize("side", [100, 250, 600])
@pytest.mark.parametrize("parallel", [False, True])
def test_rays_that_share_a_guide_hit_what_they_would_alone(side, parallel, rng, simd_target):
    ball = brute.icosphere(4)
    scene = scene_of(sc.Mesh(ball.vertices * rng.uniform(0.9, 1, (len(ball.vertices), 1)), ball.faces))
    targets = np.stack(np.meshgrid(*[np.linspace(-1.1, 1.1, side)] * 2, 0), axis=-1).reshape(-1, 3)
    origins = targets * parallel + (1, 2, 4)
    rays = origins, targets - origins, rng.choice([0, 0.9], len(targets)), rng.choice([0.85, 9], len(targets))
    some = rng.choice(len(targets), 2000, replace=False)  # too few to be sorted
    alone = scene.cast(*(each[some] for each in rays)).t
    assert 0.2 < np.isfinite(alone).mean() < 0.8
    assert_allclose(scene.cast(*rays).t[some], alone, rtol=1e-12)
    assert_array_equal(scene.occluded(*rays)[some], np.isfinite(alone))


def test_texture_coordinates_and_shading_normals(rng):
    flat = scene_of(wall(half=2)).cast((1, -1, 5), (0, 0, -1))
    assert_allclose(flat.uv, (0.75, 0.25))
    ball = brute.icosphere()
    scene = sc.Scene()
    scene.add(sc.Mesh(ball.vertices, ball.faces, normals=ball.vertices), transform=np.diag([2, 1, -1, 1]))
    hits = scene.cast((0, 0, 0), rng.normal(size=(50, 3)))
    assert_allclose(hits.shading_normal, unit(hits.position / (4, 1, 1)), atol=1e-6)
    field = scene_of(sdf.sphere()).cast((0, 0, 3), (0, 0, -1))
    assert_allclose([field.shading_normal, field.position], [(0, 0, 1)] * 2, atol=1e-6)
    assert not field.uv.any()


def test_results_outlive_changes_to_the_rays_and_the_scene():
    scene, origins = scene_of(cube()), np.array([[0.3, 0.4, -1]])
    hits = scene.cast(origins, (0, 0, 1))
    origins[:], hits.t[:] = 9, 9
    scene.remove(0)
    twin = pickle.loads(pickle.dumps(hits))
    for each in hits, twin:
        assert_allclose(each.position, [[0.3, 0.4, 0]], atol=1e-15)
        assert (each.object_id, each.hit, each.exhausted) == (0, True, False)


def aimed_at_vertices_and_edges(mesh):
    return np.concatenate([mesh.vertices, mesh.vertices[brute.as_trimesh(mesh).edges_unique].mean(axis=1)])


@pytest.mark.parametrize("origin", [(0, 0, 0), (0.1, -0.23, 0.31)])
@pytest.mark.parametrize("turned", [False, True])
def test_no_ray_leaks_out_through_a_vertex_or_an_edge(origin, turned, simd_target):
    box = brute.gridded_box()
    if turned:
        box = sc.Mesh(
            sc.transforms.points(sc.transforms.trs(rotation=(0.1, 0.7, 0.1, 0.7)), box.vertices), box.faces
        )
    scene, directions = scene_of(box), aimed_at_vertices_and_edges(box) - origin
    assert_allclose(scene.cast(origin, directions).t, 1, rtol=1e-12)
    assert scene.occluded(origin, directions).all()
    assert_array_equal(scene.cast_all(origin, directions).counts, 1)


def test_no_ray_leaks_in_through_a_vertex_even_alone():
    ball = brute.icosphere(4)
    scene, origins = scene_of(ball), ball.vertices * 3 + (0.2, 0.1, -0.3)
    directions = ball.vertices - origins
    assert_allclose(scene.cast(origins, directions).t, 1, rtol=1e-12)
    assert scene.occluded(origins, directions, t_max=1.1).all()
    assert_array_equal(scene.cast_all(origins, directions).counts, 2)
    assert_allclose([scene.cast(*ray).t for ray in zip(origins, directions, strict=True)], 1, rtol=1e-12)
    assert all(scene.occluded(*ray, t_max=1.1) for ray in zip(origins, directions, strict=True))
    assert not scene.occluded(origins, directions, t_max=0.9999).any()


def test_no_lone_ray_leaks_through_a_vertex_among_scattered_ones(rng, simd_target):
    ball = brute.icosphere(4)
    origins, directions = rng.uniform(-0.5, 0.5, (300_000, 3)), rng.normal(size=(300_000, 3))
    directions[::300] = ball.vertices[:1000] - origins[::300]
    assert_allclose(scene_of(ball).cast(origins, directions).t[::300], 1, rtol=1e-12)
    assert scene_of(ball).occluded(origins, directions).all()


@pytest.mark.usefixtures("every_device")
def test_a_wall_in_map_coordinates_from_every_query():
    corners = [(x + 84_900, 5400000.1, z) for x, z in ((-9, -9), (9, -9), (9, 9), (-9, 9))]
    scene = scene_of(sc.Mesh(corners, [(0, 1, 2), (0, 2, 3)]))
    point, ahead = (84_901, 5400000.0, 2), (0, 1, 0)
    camera = sc.Camera.look_at(point, np.add(point, ahead), up=(0, 0, 1), width=3, height=3, near=0.01)
    answers = [
        scene.cast(point, ahead).t,
        *scene.cast_all(point, ahead).t,
        scene.closest_point(point).distance,
        scene.signed_distance(point),
    ]
    assert_allclose(answers, 0.1, atol=1e-9)
    assert_allclose(sc.render(scene, camera, "depth").depth, 0.1, atol=1e-7)
    assert scene.occluded(point, ahead, t_max=[0.09999, 0.10001]).tolist() == [False, True]
    assert [scene.visibility(point, [ahead], max_distance=each) for each in (0.09999, 0.10001)] == [1, 0]


@pytest.mark.usefixtures("every_device")
def test_a_city_answers_as_its_recentred_copy_does(data, rng):
    city = sc.Mesh.load(data / "delft.obj")
    centre = city.bounds.mean(axis=0).round()
    points = rng.uniform(*(city.bounds - centre), (3000, 3)).round(3)
    directions = rng.normal(size=points.shape)
    answers = []
    for mesh, shift in (city, centre), (brute.moved(city, -centre), np.zeros(3)):
        scene, on = scene_of(mesh), mesh.sample(3000)
        camera = sc.Camera.look_at(
            shift + np.array([90, -150, 120]), shift, up=(0, 0, 1), width=160, height=90
        )
        shadows = sc.shadow_map(scene, sc.DirectionalLight((1, 2, -2)), resolution=512)
        exact = [
            scene.cast(points + shift, directions).t,
            scene.cast_all(points + shift, directions).counts,
            scene.signed_distance(points + shift),
        ]
        rounded = [
            sc.render(scene, camera, "depth").depth,
            shadows.sample(points + shift),
            scene.visibility(on.position, directions[:20], normals=on.normal),
        ]
        answers.append((exact, rounded))
    for far, near in zip(answers[0][0], answers[1][0], strict=True):
        assert_allclose(far, near, atol=1e-7)
    for far, near in zip(answers[0][1], answers[1][1], strict=True):
        assert np.isclose(far, near, rtol=1e-5, atol=1e-3).mean() > 0.998


def test_layers_pick_what_every_query_sees():
    scene = sc.Scene()
    scene.add(cube(), layers=0b01)
    scene.add(sdf.sphere(0.5).translate((0.5, 0.5, 3)), layers=0b10 | 1 << 31)
    scene.add(brute.moved(cube(), (0, 0, 6)), layers=0)
    ray = (0.5, 0.5, -1), (0, 0, 1)
    for layers, seen in (None, [0, 1, 2]), (1, [0]), (1 << 31, [1]), (3, [0, 1]), (4, []):
        first = seen[0] if seen else -1
        assert scene.cast(*ray, layers=layers).object_id == first
        assert scene.closest_point(ray[0], layers=layers).object_id == first
        assert scene.cast_all(*ray, layers=layers).object_id[::2].tolist() == seen
        assert scene.occluded(*ray, layers=layers) == bool(seen) != scene.visibility(*ray, layers=layers)
        centres = [(0.5, 0.5, z) for z in (0.5, 3, 6.5)]
        assert np.flatnonzero(scene.contains(centres, layers=layers)).tolist() == seen


@pytest.mark.parametrize("geometries", [[], [sc.Mesh(np.eye(3), [])], [sdf.union()], [cube()]])
def test_nothing_to_hit_and_nothing_to_cast(geometries):
    scene, none = scene_of(*geometries), np.empty((2, 0, 3))
    hits, every = scene.cast(none, (0, 0, 1)), scene.cast_all(none, (0, 0, 1))
    assert (
        hits.position.shape == hits.barycentric.shape == scene.closest_point(none).normal.shape == (2, 0, 3)
    )
    assert (hits.uv.shape, every.position.shape, every.ray_index.shape) == ((2, 0, 2), (0, 3), (0,))
    flat = [
        hits.t,
        every.counts,
        scene.contains(none),
        scene.signed_distance(none),
        scene.visibility(none, np.eye(3)),
    ]
    assert {each.shape for each in flat} == {(2, 0)}
    away = (5, 5, 5), (0, 0, 1)
    assert (scene.cast(*away).t, scene.cast(*away).object_id, scene.cast_all(*away).counts) == (np.inf, -1, 0)
    assert (scene.visibility(*away), scene.visibility(away[0], none), scene.contains(away[0])) == (
        1,
        0,
        False,
    )
    solid = bool(geometries) and np.isfinite(geometries[0].bounds).all()
    assert scene.signed_distance(away[0]) == pytest.approx(48**0.5 if solid else np.inf)


def test_degenerate_triangles_are_harmless_and_keep_the_numbering():
    box = cube()
    vertices = [*box.vertices, (0.3, 0.4, -0.5), (0.3, 0.4, -0.25), (0.3, 0.4, -0.125)]
    scene = scene_of(sc.Mesh(vertices, [(8, 8, 8), (8, 9, 9), (8, 9, 10), (0, 0, 7), *box.faces]))
    ray = (0.3, 0.4, -1), (0, 0, 1)
    face = scene_of(box).cast(*ray).primitive_id + 4
    assert scene.cast(*ray).primitive_id == scene.closest_point(ray[0]).primitive_id == face
    assert scene.cast_all(*ray).t.tolist() == [1, 2]
    assert scene.signed_distance((0.5, 0.5, 0.5)) == -0.5


def test_open3d_and_trimesh_agree(rng):
    open3d = pytest.importorskip("open3d")
    pytest.importorskip("rtree")
    mesh = brute.knobbly_ring(rng)
    ours, theirs = scene_of(mesh), open3d.t.geometry.RaycastingScene()
    theirs.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    origins, directions = (each.astype(np.float32) for each in random_rays(rng, 3000))
    rays = np.hstack([origins, directions])
    hits, expected = ours.cast(origins, directions), theirs.cast_rays(rays)
    assert_allclose(hits.t, expected["t_hit"].numpy(), atol=1e-4)
    assert_array_equal(hits.primitive_id, expected["primitive_ids"].numpy().astype(np.int32))
    assert_allclose(hits.barycentric[:, 1:], expected["primitive_uvs"].numpy(), atol=1e-3)
    assert_array_equal(ours.cast_all(origins, directions).counts, theirs.count_intersections(rays).numpy())
    assert_allclose(ours.signed_distance(origins), theirs.compute_signed_distance(origins).numpy(), atol=1e-5)
    faces, ray_index = brute.as_trimesh(mesh).ray.intersects_id(
        origins[:300], directions[:300], multiple_hits=True
    )
    every = ours.cast_all(origins[:300], directions[:300])
    assert set(zip(every.ray_index, every.primitive_id, strict=True)) == set(
        zip(ray_index, faces, strict=True)
    )


@pytest.mark.parametrize("distance", [1, 3, 6, 9, 12, 30])
def test_no_ray_passes_a_face_that_lies_on_the_meshs_box(distance, rng):
    scene = sc.Scene()
    scene.add(cube())
    targets = np.column_stack([rng.uniform(0.1, 0.9, (20_000, 2)), np.ones(20_000)])
    origins = targets + distance * rng.uniform((-0.5, -0.5, 0.1), (0.5, 0.5, 1), (20_000, 3))
    assert np.abs(scene.cast(origins, targets - origins).t - 1).max() < 1e-5
    assert scene.occluded(origins, targets - origins, t_max=1.001).all()
