"""The closest point, the signed distance, and what is inside."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import brute_force as brute
import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, scene_of, unit, wall


def box_distance(points, half):
    q = np.abs(points) - half
    return np.linalg.norm(np.maximum(q, 0), axis=-1) + np.minimum(q.max(axis=-1), 0)


@pytest.mark.parametrize("kind", ["plain", "stretched", "skewed"])
def test_a_mesh_matches_brute_force(rng, kind, simd_target):
    stretched = sc.transforms.trs((1, 2, 3), (0.1, 0.7, 0.1, 0.7), (3, 0.2, 1))
    transform = {"plain": np.eye(4), "stretched": stretched, "skewed": brute.skewed(rng)}[kind]
    mesh, scene = brute.knobbly_ring(rng), sc.Scene()
    scene.add(mesh, transform=transform)
    points = rng.normal(size=(80, 3)) * rng.choice([0.7, 1, 30], (80, 1))
    points = sc.transforms.points(transform, points)
    triangles, found = brute.corners(mesh, transform), scene.closest_point(points)
    expected = brute.distances(triangles, points)
    assert_allclose(found.distance, expected, rtol=1e-7)
    assert_allclose(np.linalg.norm(found.position - points, axis=1), found.distance, rtol=1e-11)
    assert_allclose(
        np.einsum("rc,rck->rk", found.barycentric, triangles[found.primitive_id]), found.position, atol=1e-12
    )
    inside = np.abs(brute.winding_numbers(triangles, points)) > 0.5
    assert inside.any()
    assert_array_equal(scene.contains(points), inside)
    assert_array_equal(scene.signed_distance(points), np.where(inside, -1, 1) * found.distance)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (2.0**-10, 0), (2.0**20, 0), (1, 5_400_000)])
def test_a_grid_of_points_around_a_grid_aligned_box(scale, offset):
    grid = np.stack(np.mgrid[-12:13, -12:13, -12:13], axis=-1) / 16
    scene, expected = scene_of(brute.moved(brute.gridded_box(), offset, scale)), box_distance(grid, 0.5)
    assert_allclose(scene.signed_distance(grid * scale + offset) / scale, expected, atol=1e-12)
    assert_array_equal(scene.contains(grid * scale + offset), expected < 0)


def test_scattered_float32_points_come_back_in_their_own_rows(rng):
    points = rng.uniform(-1, 1, (2, 5000, 3)).astype(np.float32)
    points[:, ::50, 1] = [[np.nan], [np.inf]]
    found = scene_of(brute.gridded_box()).signed_distance(points)
    assert found.dtype == np.float32
    assert_allclose(found, np.nan_to_num(box_distance(points, 0.5), nan=np.inf, posinf=np.inf), atol=2e-7)


@pytest.mark.parametrize("gap", [1e-4, 1e-7, 1e-11])
def test_the_side_is_right_next_to_the_surface(rng, gap):
    mesh = brute.knobbly_ring(rng)
    scene, on = scene_of(mesh), mesh.sample(500)
    clear = on.barycentric.min(axis=1) > 0.01
    for side in -1, 1:
        points = (on.position + side * gap * on.normal)[clear]
        assert_array_equal(scene.contains(points), side < 0)
        assert_allclose(scene.signed_distance(points), side * gap, rtol=1e-4)


def test_overlapping_touching_hollow_and_inside_out_solids():
    box = cube()
    inverted = sc.Mesh(box.vertices, box.faces[:, ::-1])
    for other, point, inside in [
        (brute.moved(box, (0.5, 0, 0)), (0.75, 0.4, 0.3), True),
        (brute.moved(box, (1, 0, 0)), (1, 0.4, 0.3), True),
        (brute.moved(inverted, 0.25, 0.5), (0.5, 0.5, 0.5), False),
        (brute.moved(inverted, 0.25, 0.5), (0.1, 0.5, 0.5), True),
        (brute.moved(inverted, 2), (2.5, 2.5, 2.5), True),
    ]:
        assert scene_of(brute.joined(box, other)).contains(point) == inside
    assert scene_of(box, brute.moved(box, (0.5, 0, 0))).signed_distance((0.75, 0.4, 0.3)) == -0.25


def test_a_mesh_with_holes_follows_its_winding_number(rng, simd_target):
    ring = brute.knobbly_ring(rng)
    mesh = sc.Mesh(ring.vertices, ring.faces[(rng.random(768) < 0.85) & (brute.corners(ring)[:, 0, 0] < 1)])
    points = rng.uniform(*mesh.bounds, (300, 3))
    winding = brute.winding_numbers(brute.corners(mesh), points)
    clear = np.abs(winding - 0.5) > 0.005
    assert_array_equal(scene_of(mesh).contains(points)[clear], winding[clear] > 0.5)
    assert_array_equal(scene_of(mesh).signed_distance(points)[clear] < 0, winding[clear] > 0.5)


def test_a_crowd_of_points_is_sorted_into_a_hollow_solid_and_around_it(rng):
    ball, points = brute.icosphere(4), rng.uniform(-1.5, 1.5, (60_000, 3))
    faces = np.concatenate([ball.faces, ball.faces[:, ::-1] + len(ball.vertices)])
    hollow = sc.Mesh(np.concatenate([ball.vertices, ball.vertices * 0.9]), faces)
    depth = np.abs(np.linalg.norm(points, axis=1) - 0.95)
    clear = np.abs(depth - 0.05) > 0.002
    assert_array_equal(scene_of(hollow).contains(points)[clear], depth[clear] < 0.05)


def test_a_sheet_has_no_inside(rng):
    scene = sc.Scene()
    scene.add(wall(), transform=sc.transforms.trs(rotation=(0.1, 0.7, 0.1, 0.7)))
    assert not scene.contains(rng.normal(size=(500, 3)) * 10 ** rng.uniform(-6, 1, (500, 1))).any()


@pytest.mark.parametrize("far", [1e5, 1e15, 1e30])
def test_distant_points(far):
    assert scene_of(brute.gridded_box(2)).signed_distance((0, far, 0)) == pytest.approx(far - 0.5, rel=1e-15)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
def test_exact_fields(rng, scale):
    points = np.append(rng.normal(size=(300, 3)), [(0, 0, 0)], axis=0)
    ball, box = scene_of(sdf.sphere(scale)), scene_of(sdf.box(scale))
    assert_allclose(
        ball.signed_distance(points * scale) / scale, np.linalg.norm(points, axis=1) - 1, atol=5e-6
    )
    assert_allclose(box.signed_distance(points * scale) / scale, box_distance(points, 0.5), atol=5e-6)
    found = ball.closest_point(points[:-1] * scale)
    assert_allclose([found.position / scale, found.normal], [unit(points[:-1])] * 2, atol=5e-6)
    assert scene_of(sdf.plane()).signed_distance((7, -scale, 9)) == pytest.approx(-scale, rel=1e-5)


def test_the_rim_of_a_cut_is_further_than_the_field_says():
    cut = sdf.sphere(0.3) - sdf.sphere(0.3).translate((0, 0.2, 0))
    assert scene_of(cut).signed_distance((0, 0.4, 0)) == pytest.approx(0.412311, abs=1e-5)


def test_fields_that_only_bound_the_distance(rng):
    points = rng.normal(size=(300, 3))
    slabs = sdf.box((1, 9, 9)) & sdf.box((9, 2, 9)) & sdf.box((9, 9, 0.5))
    for shape in slabs, sdf.box().scale((1, 2, 0.5)):
        assert_allclose(
            scene_of(shape).signed_distance(points), box_distance(points, (0.5, 1, 0.25)), atol=1e-4
        )
    quartic = scene_of(sdf.custom(lambda p: m.dot(p, p) ** 2 - 1))
    assert_allclose(quartic.signed_distance(points), np.linalg.norm(points, axis=1) - 1, atol=1e-4)
    egg = scene_of(sdf.sphere().scale((2, 0.5, 1)))
    faceted = scene_of(brute.moved(brute.icosphere(5), scale=(2, 0.5, 1)))
    assert_allclose(egg.signed_distance(points), faceted.signed_distance(points), atol=1e-3)


def test_the_nearer_surface_wins_whichever_kind_it_is():
    scene = scene_of(sdf.sphere().translate((4, 0.5, 0.5)), cube())
    found = scene.closest_point([(1.5, 0.5, 0.5), (2.5, 0.5, 0.5)])
    assert found.object_id.tolist() == [1, 0]
    assert_allclose(found.position[:, 0], [1, 3], atol=1e-6)
