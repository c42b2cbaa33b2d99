"""Where solids touch, and where a cut ends flush with a face, a field is 0 and yet there is no surface."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, scene_of

HALVES = sdf.box((1, 2, 2)).translate((-0.5, 0, 0)) | sdf.box((1, 2, 2)).translate((0.5, 0, 0))
CUBES = {
    "halves": HALVES,
    "eighths": sdf.union(*map(sdf.box().translate, itertools.product((-0.5, 0.5), repeat=3))),
    "repeated": sdf.box((0.25, 0.25, 0.25)).repeat(0.25, 8),
    "pruned": sdf.union(
        *map(sdf.box(0.5).translate, itertools.product((-0.75, -0.25, 0.25, 0.75), repeat=3))
    ),
    "formula": sdf.custom(lambda p: HALVES(p) * (2 + m.sin(p.y)), bounds=[(-2, -2, -2), (2, 2, 2)]),
}


@pytest.mark.parametrize("name", CUBES)
def test_no_ray_passes_between_solids_that_touch(name, simd_target):
    scene, origins = scene_of(CUBES[name]), [(0, y, 5) for y in (0, 0.3, -0.5, 0.9)]
    hits = scene.cast(origins, (0, 0, -1))
    assert_allclose(hits.t, 4, atol=1e-4)
    assert scene.occluded(origins, (0, 0, -1)).all()
    assert_allclose(scene.cast_all(origins, (0, 0, -1)).t, [4, 6] * 4, atol=1e-4)
    assert_allclose(scene.cast((0, 0.3, 0.2), (0, 0, -1)).t, 1.2, atol=1e-4)
    assert_allclose(hits.normal, [(0, 0, 1)] * 4, atol=1e-3)


@pytest.mark.parametrize("name", CUBES)
@pytest.mark.usefixtures("every_device")
def test_a_picture_shows_no_crack(name):
    camera = sc.Camera.look_at((0, 0, 5), (0, 0, 0), fov=20, width=33, height=33)
    assert_allclose(sc.render(CUBES[name], camera, "depth").depth, 4, atol=1e-3)


def test_a_seam_at_any_angle():
    axis, far = (1, 2, 3), sdf.sphere(0.1).translate((9, 0, 0))
    turn = sc.transforms.trs(rotation=(*(np.sin(0.35) * np.divide(axis, 14**0.5)), np.cos(0.35)))[:3, :3]
    scene = scene_of(HALVES.rotate(np.degrees(0.7), axis) | far)
    places = np.array([(0, y, 0) for y in np.linspace(-0.9, 0.9, 50)])
    assert_allclose(scene.cast((places + np.array([0, 0, 5])) @ turn.T, -turn[:, 2]).t, 4, atol=1e-4)
    assert_allclose(scene.signed_distance(places @ turn.T), np.abs(places[:, 1]) - 1, atol=1e-4)


@pytest.mark.parametrize("name", CUBES)
def test_a_seam_is_inside(name):
    scene, points = scene_of(CUBES[name]), [(0, 0, 0), (0, 0.3, 0.6), (0.05, 0.3, 0.6), (0, 0.8, 0)]
    assert scene.contains(points).all()
    assert_allclose(scene.signed_distance(points), [-1, -0.4, -0.4, -0.2], atol=1e-3)


@pytest.mark.parametrize("solid", [cube(), sdf.box().translate((0.5, 0.5, 0.5))])
def test_a_ray_in_a_faces_plane_hits_its_rim(solid):
    hits = scene_of(solid).cast([(0, 0.3, -2), (1, 0.3, -2), (0.4, 1, -2), (1, 1, -2)], (0, 0, 1))
    assert_allclose(hits.t, 2, atol=1e-5)


def test_a_ray_along_a_wall_stops_at_the_roof():
    roofed = sdf.union(*map(sdf.box().translate, [(-0.5, 0.5, 0), (-0.5, 1.5, 0), (0.5, 1.5, 0)]))
    assert scene_of(roofed).cast((0, 0.2, 0.1), (0, 1, 0)).t == pytest.approx(0.8, abs=1e-3)
    assert scene_of(roofed).occluded((0, 0.2, 0.1), (0, 1, 0))


@pytest.mark.parametrize(("size", "side"), [(1, 4), (0.1, 6), (7.3, 9)])
@pytest.mark.usefixtures("every_device")
def test_pictures_of_voxels_show_no_cracks(size, side, rng):
    filled = rng.random((side, side, side)) < 0.6
    filled[..., 0] = True
    voxels = sdf.union(*(sdf.box(size).translate((each + 0.5) * size) for each in np.argwhere(filled)))
    target = np.array([side // 2, side // 2, 0]) * size
    camera = sc.Camera.look_at(
        target + np.array([0, 0, 3 * side * size]), target, fov=15, width=301, height=301
    )
    assert sc.render(voxels, camera, "depth").depth.max() < (3 * side - 0.99) * size


def test_a_ray_that_starts_on_a_floor_runs_along_it():
    scene = scene_of(sdf.box((10, 1, 10)).translate((0, -0.5, 0)) | sdf.sphere().translate((3, 0.6, 0)))
    assert scene.cast((0, 0, 0), (1, 0, 0), epsilon=0.01).t == pytest.approx(2.2, abs=1e-4)
    assert not scene.occluded((0, 0, 0), (-1, 0, 0), epsilon=0.01)


@pytest.mark.parametrize(
    ("outer", "inner", "height"), [(10, 5, 2), (1, 0.98, 2), (1, 0.95, 0.05), (1, 0.2, 3)]
)
def test_a_flush_cut_leaves_no_skin_to_be_near(outer, inner, height, rng):
    scene = scene_of(sdf.cylinder(outer, height) - sdf.cylinder(inner, height))
    points = rng.uniform(-1.3, 1.3, (200, 3)) * (outer, max(height, outer / 2), outer)
    points[:20, 1] = height / 2
    radial = np.abs(np.hypot(points[:, 0], points[:, 2]) - (outer + inner) / 2) - (outer - inner) / 2
    beyond = np.stack([radial, np.abs(points[:, 1]) - height / 2])
    expected = np.hypot(*np.maximum(beyond, 0)) + np.minimum(beyond.max(axis=0), 0)
    assert_allclose(scene.signed_distance(points), expected, atol=1e-4 * outer)


@pytest.mark.parametrize("depth", [0.1, 0.9])
def test_the_rim_of_a_thin_tray_is_nearest_from_above(depth, rng):
    tray = sdf.box((2, 1, 2)) - sdf.box((1.96, depth, 1.96)).translate((0, 0.5 - depth / 2, 0))
    points = rng.uniform((-0.98, 0.5, -0.98), (0.98, 2, 0.98), (300, 3))
    above, aside = points[:, 1] - 0.5, 0.98 - np.abs(points[:, ::2]).max(axis=1)
    expected = np.minimum(np.hypot(above, aside), above + depth)
    assert_allclose(scene_of(tray).closest_point(points).distance, expected, atol=1e-4)
