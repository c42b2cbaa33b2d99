"""Scenes of many objects, and editing them."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import brute_force as brute
import shadecast as sc
from shadecast import sdf
from solids import cube, scene_of, sphere_hits


def at(position):
    matrix = np.eye(4)
    matrix[:3, 3] = position
    return matrix


def test_moving_and_removing_a_cube():
    scene, ray = scene_of(cube(), brute.moved(cube(), 5)), ((0.3, 0.4, -1), (0, 0, 1))
    assert scene.cast(*ray).t == 1
    scene.set_transform(0, at((0, 0, 2)))
    assert scene.cast(*ray).t == 3
    scene.remove(0)
    assert not scene.cast(*ray).hit
    assert scene.cast((5.5, 5.5, 0), (0, 0, 1)).object_id == 1


def test_instances_answer_as_one_big_mesh_does_through_every_edit(rng, simd_target):
    mesh, scene, placed = brute.icosphere(0, 0.3), sc.Scene(), {}

    def anywhere():
        return at(rng.uniform(-3, 3, 3)) @ brute.skewed(rng)

    for _ in range(150):
        matrix = anywhere()
        placed[scene.add(mesh, transform=matrix)] = matrix
    origins, directions = rng.uniform(-3, 3, (400, 3)), rng.normal(size=(400, 3))
    for moves, removals in (0, 0), (1, 0), (2, 0), (40, 0), (1, 30), (3, 0):
        for id in rng.choice(list(placed), moves):
            placed[id] = anywhere()
            scene.set_transform(id, placed[id])
        for id in rng.choice(list(placed), removals, replace=False):
            scene.remove(id)
            del placed[id]
        parts = [
            brute.corners(mesh, each)[:, :: int(np.sign(np.linalg.det(each)))] for each in placed.values()
        ]
        whole = scene_of(sc.Mesh(np.reshape(parts, (-1, 3)), np.arange(60 * len(parts)).reshape(-1, 3)))
        hits, expected = scene.cast(origins, directions), whole.cast(origins, directions)
        assert_allclose(hits.t, expected.t, rtol=1e-10)
        assert_array_equal(hits.object_id, np.array([*placed, -1])[expected.primitive_id // 20])
        assert_array_equal(scene.occluded(origins, directions), expected.hit)
        assert_allclose(
            scene.cast_all(origins, directions).t, whole.cast_all(origins, directions).t, rtol=1e-10
        )
        assert_allclose(scene.signed_distance(origins), whole.signed_distance(origins), rtol=1e-10)


@pytest.mark.parametrize("count", [4, 8, 9, 17, 64, 65, 513])
def test_rays_along_the_axes_find_every_object(count, simd_target):
    scene, mesh, numbers = sc.Scene(), cube(), np.arange(count)
    corners = 2.0 * np.column_stack([numbers % 23, numbers // 23, numbers % 5])
    for corner in corners:
        scene.add(mesh, transform=at(corner))
    for direction, height in ((0, 0, 1), -20), ((-0.0, -0.0, -1), 20):
        origins = np.column_stack([corners[:, :2] + 0.25, np.full(count, height)])
        assert_array_equal(scene.cast(origins, direction).object_id, numbers)
        assert not scene.occluded(np.add(origins, (1.25, 0, 0)), direction).any()


def test_a_tile_that_sees_many_meshes_shows_what_its_rays_meet(rng):
    scene, mesh = sc.Scene(), cube()
    for corner in rng.uniform(-12, 12, (900, 3)):
        scene.add(mesh, transform=at(corner), cast_shadows=bool(corner[0] > 0))
    camera = sc.Camera.look_at((20, 30, 40), (0, 0, 0), fov=40, width=50, height=40)
    frame, hits = sc.render(scene, camera, ("distance", "object_id")), scene.cast(*camera.rays())
    assert_array_equal(frame.object_id, hits.object_id)
    assert_allclose(frame.distance, hits.t, rtol=1e-6)
    shadows = sc.shadow_map(scene, sc.DirectionalLight((0.01, -1, 0.02)), 32, bounds=((-13,) * 3, (13,) * 3))
    casting = shadows.cameras[0].rays()[0][np.isfinite(shadows.depth[0])]
    assert len(casting) > 50
    assert casting[:, 0].min() > -0.5


def test_a_thousand_separate_fields(rng):
    centres, scene = np.stack(np.mgrid[:10, :10, :10], axis=-1).reshape(-1, 3), sc.Scene()
    for centre in centres:
        scene.add(sdf.sphere(0.2).translate(centre))
    origins, directions = (
        rng.integers(0, 9, (200, 3)) + rng.uniform(0.3, 0.7, (200, 3)),
        rng.normal(size=(200, 3)),
    )
    t, _ = sphere_hits(origins[:, None], directions[:, None], 0.2, centres)
    assert_allclose(scene.cast(origins, directions).t, t.min(axis=1), atol=1e-4)
    assert_array_equal(scene.cast_all(origins, directions).counts, 2 * np.isfinite(t).sum(axis=1))
    gaps = np.linalg.norm(origins[:, None] - centres, axis=-1)
    assert_array_equal(scene.closest_point(origins).object_id, gaps.argmin(axis=1))


def test_a_mesh_keeps_one_tree_however_it_is_placed_and_moved():
    mesh, scene = cube(), sc.Scene()
    tree = mesh._geometry({})
    for x in range(20):
        scene.add(mesh, transform=at((2 * x, 0, 0)))
    scene.set_transform(3, at((0, 9, 0)))
    scene.remove(4)
    assert scene.cast((0.5, 9.5, -1), (0, 0, 1)).object_id == 3
    assert all(geometry is tree for _, geometry, _ in scene._placed.values())


def test_editing_while_another_thread_queries():
    mesh, scene = cube(), sc.Scene()
    for x in range(100):
        scene.add(mesh, transform=at((2 * x, 0, 0)))
    origins, seen, done = np.tile((0.3, 0.4, -1), (3000, 1)), [], threading.Event()

    def query():
        while not (done.is_set() and seen):
            seen.append(set(scene.cast(origins, (0, 0, 1)).t))

    thread = threading.Thread(target=query)
    thread.start()
    try:
        for z in range(300):
            scene.set_transform(0, at((0, 0, z)))
            if z % 10 == 0:
                scene.remove(scene.add(mesh, transform=at((0, 9, 0))))
            assert scene.cast(origins[0], (0, 0, 1)).t == z + 1
    finally:
        done.set()
        thread.join()
    assert {len(each) for each in seen} == {1}


def test_results_do_not_depend_on_the_threads(rng):
    scene = scene_of(brute.knobbly_ring(rng), sdf.sphere(0.3))
    points, directions = rng.normal(size=(2, 5000, 3))
    answers = []
    for threads in 1, None:
        sc.set_threads(threads)
        fresh = scene_of(*(each.geometry for each in scene._entries.values()))
        queries = (
            fresh.cast(points, directions).t,
            fresh.cast_all(points, directions).t,
            fresh.signed_distance(points),
        )
        answers.append(np.concatenate([*queries, fresh.visibility(points, directions[:20], points[:20, 0])]))
    assert_array_equal(*answers)


@pytest.mark.parametrize("time", [float("nan"), "now", True])
def test_time_is_checked_after_the_first_query_too(time):
    scene = scene_of(cube())
    scene.cast((0, 0, 0), (1, 1, 1))
    with pytest.raises((TypeError, ValueError), match="time"):
        scene.cast((0, 0, 0), (1, 1, 1), time=time)
