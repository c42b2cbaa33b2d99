"""Scenes that mix meshes and fields."""

import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, pixel_rays, scene_of, sphere_hits, wall

CAMERA = sc.Camera.look_at((0.5, 1, 4), (0, 0, 0), width=70, height=50)


@pytest.mark.parametrize("field_first", [True, False])
@pytest.mark.usefixtures("every_device")
def test_the_nearer_surface_wins_whichever_kind_it_is(field_first, simd_target):
    scene = scene_of(*[sdf.sphere(), wall(z=0.6)][:: 1 if field_first else -1])
    origins, directions = pixel_rays(CAMERA)
    to_ball, to_wall = sphere_hits(origins, directions, 1)[0], (0.6 - origins[..., 2]) / directions[..., 2]
    frame, hits = sc.render(scene, CAMERA, ("depth", "object_id")), scene.cast(origins, directions)
    for depth, ids in [(frame.depth, frame.object_id), (hits.t, hits.object_id)]:
        assert_allclose(depth, np.minimum(to_ball, to_wall), rtol=1e-5)
        assert_array_equal(ids, (to_ball < to_wall) != field_first)


@pytest.mark.usefixtures("every_device")
def test_a_box_is_the_same_as_a_field_and_as_a_mesh_under_any_transform(rng):
    for _ in range(8):
        transform = np.eye(4)
        transform[:3] = np.eye(3, 4) * rng.choice([-1, 1], 4) + rng.uniform(-0.4, 0.4, (3, 4))
        frames = []
        for geometry in (sdf.box().translate((0.5, 0.5, 0.5)), cube()):
            scene = sc.Scene()
            scene.add(geometry, transform=transform)
            frames.append(sc.render(scene, CAMERA))
        field, mesh = frames
        assert np.isfinite(mesh.depth).sum() > 50
        assert (~np.isclose(field.depth, mesh.depth, rtol=1e-4)).sum() <= 1
        assert (np.abs(field.normal - mesh.normal).max(axis=-1) > 1e-3).sum() <= 1
        assert (np.abs(field.color - mesh.color).max(axis=-1) > 1e-3).sum() <= 1


def test_moving_and_removing_leave_other_ids_alone():
    scene = scene_of(sdf.sphere(), wall(z=-5))
    assert scene.cast((0, 0, 3), (0, 0, -1)).t == pytest.approx(2)
    scene.set_transform(0, sc.transforms.trs(position=(0, 0, -1), scale=2.5))
    assert scene.cast((0, 0, 3), (0, 0, -1)).t == pytest.approx(1.5)
    scene.remove(0)
    hits = scene.cast((0, 0, 3), (0, 0, -1))
    assert (hits.t, hits.object_id) == (8, 1)
    assert scene.add(sdf.sphere()) == 2


def test_time_and_parameters_reach_every_shape():
    scene = scene_of(sdf.sphere(m.param("radius", 1)).translate((0, 0, -m.time)))
    settings = [{}, {"time": 2}, {"time": 2, "params": {"radius": 0.5}}, {}]
    assert_allclose([scene.cast((0, 0, 3), (0, 0, -1), **each).t for each in settings], [2, 4, 4.5, 2], 1e-6)


def test_a_field_in_map_coordinates():
    scene = sc.Scene()
    scene.add(sdf.sphere(0.01), transform=sc.transforms.trs(position=(84_900, 5_400_000, 0)))
    assert scene.cast((84_900, 5_400_000.1, 0), (0, -1, 0)).t == pytest.approx(0.09, abs=1e-7)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_ray_misses_and_leaves_its_neighbours_alone(bad, simd_target):
    scene = scene_of(sdf.sphere(), wall(), sdf.custom(lambda p: m.dot(p, p) ** 2 - 1).translate((1, 0, 0)))
    origins, directions = (np.array(each).reshape(-1, 3) for each in pixel_rays(CAMERA))
    expected = scene.cast(origins, directions).t.copy()
    origins[::7, 1] = directions[3::11, 0] = bad
    directions[5::13] = 0
    expected[::7] = expected[3::11] = expected[5::13] = np.inf
    assert_array_equal(scene.cast(origins, directions).t, expected)
    assert_array_equal(scene.occluded(origins, directions), np.isfinite(expected))


@pytest.mark.usefixtures("every_device")
def test_a_scene_pickles_with_its_ids_lights_and_materials():
    scene = scene_of(sdf.box(), sdf.sphere(), ambient=0.2, background="#336699")
    scene.remove(0)
    scene.add(cube(), material=sc.Material(color="#e8794a"), transform=sc.transforms.trs(position=(1, 0, 0)))
    scene.add_light(sc.PointLight((0, 3, 2), intensity=12))
    twin = pickle.loads(pickle.dumps(scene))
    first, second = (sc.render(each, CAMERA, ("color", "object_id")) for each in (scene, twin))
    assert_array_equal(first.color, second.color)
    assert_array_equal(first.object_id, second.object_id)
    assert twin.add(sdf.box()) == 3


TRIANGLE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.add("cow.obj"), TypeError, "geometry"),
        (lambda s: s.add(cube(), material="red"), TypeError, "material"),
        (lambda s: s.add(cube(), transform=np.eye(3)), ValueError, "transform"),
        (lambda s: s.add(cube(), transform=np.diag([1, 0, 1, 1])), ValueError, "transform is singular"),
        (lambda s: s.add(cube(), transform=np.full((4, 4), np.nan)), ValueError, "transform"),
        (lambda s: s.add(cube(), transform=sc.transforms.trs((1, 2, 3)).T), ValueError, "last column"),
        (lambda s: s.add(cube(), layers=-1), ValueError, "layers"),
        (lambda s: s.set_transform(0, np.diag([0, 0, 0, 1])), ValueError, "matrix is singular"),
        (lambda s: s.set_transform(7, np.eye(4)), ValueError, "id 7"),
        (lambda s: s.remove(7), ValueError, "id 7"),
        (lambda s: s.add_light((0, 1, 0)), TypeError, "light"),
        (lambda s: s.cast((0, 0), (0, 0, 1)), ValueError, "origins"),
        (lambda s: s.cast((0, 0, 0), "z"), TypeError, "directions"),
        (lambda s: s.cast(np.zeros((2, 3)), np.ones((5, 3))), ValueError, "directions"),
        (lambda s: sc.Scene(background="blue-ish"), ValueError, "background"),
        (lambda s: sc.Material(color=(1, np.nan, 0)), ValueError, "color"),
        (lambda s: sc.DirectionalLight((0, 0, 0)), ValueError, "direction"),
        (lambda s: sc.PointLight((0, 0, 0), intensity=-1), ValueError, "intensity"),
        (lambda s: sc.Mesh(TRIANGLE[:, :2], [(0, 1, 2)]), ValueError, "vertices"),
        (lambda s: sc.Mesh(TRIANGLE + np.nan, [(0, 1, 2)]), ValueError, "vertices"),
        (lambda s: sc.Mesh(TRIANGLE + np.inf, [(0, 1, 2)]), ValueError, "vertices"),
        (lambda s: sc.Mesh(TRIANGLE, [(0, 1, 3)]), ValueError, r"faces\[0\]"),
        (lambda s: sc.Mesh(TRIANGLE, [(0, 1, -1)]), ValueError, r"faces\[0\]"),
        (lambda s: sc.Mesh(TRIANGLE, [(0, 1, 1.5)]), TypeError, "faces"),
        (lambda s: sc.Mesh.load("missing.obj"), FileNotFoundError, "missing.obj"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, error, message):
    scene = scene_of(sdf.sphere())
    with pytest.raises(error, match=message):
        call(scene)
    assert scene.cast((0, 0, 3), (0, 0, -1)).t == pytest.approx(2)
    assert scene.add(sdf.box()) == 1


def test_bounds_hold_all_that_is_bounded():
    scene = sc.Scene()
    assert (scene.bounds[0] > scene.bounds[1]).all()
    scene.add(sdf.plane())
    scene.add(sdf.box((2, 4, 6)), transform=sc.transforms.trs((10, 0, 0)))
    assert_allclose(scene.bounds, [(9, -2, -3), (11, 2, 3)])


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: sc.Scene().add(trimesh.creation.box()), "Mesh.convert"),
        (lambda: sc.render("koala.obj"), "Mesh.load"),
        (lambda: sdf.sphere() - cube(), "sdf.mesh"),
        (lambda: sc.Material("bricks.png"), "sc.Texture"),
        (lambda: sc.image.save("never.png", sc.render(cube(), width=2, height=2)), "its own save"),
    ],
)
def test_a_near_miss_is_told_the_way(mistake, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        mistake()
