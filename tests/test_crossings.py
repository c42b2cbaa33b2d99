"""Every crossing on each ray."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import brute_force as brute
import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, scene_of, wall


def sheets(count, spacing=1e-4):
    one = wall(half=0.5)
    vertices = one.vertices + np.arange(count)[:, None, None] * np.array([0, 0, spacing])
    return sc.Mesh(vertices.reshape(-1, 3), (one.faces + 4 * np.arange(count)[:, None, None]).reshape(-1, 3))


@pytest.mark.parametrize("count", [200, 2500])
def test_crossings_match_brute_force(rng, count, simd_target):
    mesh, scene, triangles = brute.icosphere(0), sc.Scene(), []
    for _ in range(5):
        transform = brute.skewed(rng)
        scene.add(mesh, transform=transform)
        triangles += [brute.corners(mesh, transform)]
    origins, directions = rng.uniform(-1, 1, (count, 3)), rng.normal(size=(count, 3))
    t = brute.crossings(np.concatenate(triangles), origins, directions)
    t[(t < 0.1) | (t > 1)] = np.inf
    order, found = t.argsort(axis=1), scene.cast_all(origins, directions, 0.1, 1)
    t = np.sort(t, axis=1)
    assert_array_equal(found.counts, np.isfinite(t).sum(axis=1))
    assert_array_equal(found.ray_index, np.nonzero(np.isfinite(t))[0])
    # Within float32's rounding of an edge, the face beyond it may be named.
    same = found.object_id * 20 + found.primitive_id == order[np.isfinite(t)]
    assert (found.barycentric[~same].min(axis=1) > -1e-5).all()
    assert same.mean() > 0.999
    assert_allclose(found.t[same], t[np.isfinite(t)][same], rtol=1e-10)
    assert_allclose(
        found.position, origins[found.ray_index] + found.t[:, None] * directions[found.ray_index], atol=1e-12
    )


@pytest.mark.parametrize("solid", [cube(), sdf.box().translate((0.5, 0.5, 0.5))], ids=["mesh", "field"])
def test_a_cube_is_crossed_twice_through_its_diagonals_and_corners(solid):
    found = scene_of(solid).cast_all([(0.5, 0.5, -1), (-1, -1, -1)], [(0, 0, 1), (1, 1, 1)])
    assert found.counts.tolist() == [2, 2]
    assert_allclose(found.t, [1, 2, 1, 2], rtol=1e-6)
    assert_allclose(pickle.loads(pickle.dumps(found)).normal[:2], [(0, 0, -1), (0, 0, 1)], atol=1e-6)


@pytest.mark.parametrize("direction", [(0, 0, 1), (0.25, -0.5, 1)])
@pytest.mark.parametrize("mixed_winding", [False, True])
def test_a_grid_of_rays_counts_each_edge_and_vertex_once(direction, mixed_winding, rng):
    box = brute.gridded_box(3)
    flipped = rng.random((len(box.faces), 1)) < 0.5 * mixed_winding
    scene = scene_of(sc.Mesh(box.vertices, np.where(flipped, box.faces[:, ::-1], box.faces)))
    x, y = np.mgrid[-15:16, -15:16] / 32
    found = scene.cast_all(np.dstack([x, y, 0 * x - 0.5]) - direction, direction)
    assert_array_equal(found.counts, np.full((31, 31), 2))
    assert_allclose(found.t[::2], 1, rtol=1e-12)


def test_rays_on_the_border_of_a_sheet_cross_it_once():
    x, y = np.mgrid[-2:3, -2:3] / 2
    assert_array_equal(scene_of(wall(half=1)).cast_all(np.dstack([x, y, x * 0 + 1]), (0, 0, -1)).counts, 1)


@pytest.mark.parametrize("scale", [1, 1e-4, 1e8])
@pytest.mark.parametrize("across", [(0.1, 0.3), (0, 0)], ids=["face", "edge"])
def test_150_close_sheets(scale, across):
    found = scene_of(brute.moved(sheets(150), scale=scale)).cast_all(
        np.multiply((*across, -1), scale), (0, 0, 1)
    )
    assert_allclose(found.t, (1 + 1e-4 * np.arange(150)) * scale, rtol=1e-12)


def test_solids_that_touch_or_coincide_each_count():
    scene = scene_of(brute.joined(cube(), brute.moved(cube(), (0, 0, 1))), cube())
    assert scene.cast_all((0.5, 0.5, -1), (0, 0, 1)).t.tolist() == [1, 1, 2, 2, 2, 3]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize("wall_share", [0.3, 1e-4])
def test_wall_thickness_of_a_hollow_field(scale, wall_share, rng):
    inner = 1 - wall_share
    scene = scene_of(sdf.sphere(scale) - sdf.sphere(scale * inner), wall(z=scale * 5, half=scale))
    offsets = rng.uniform(0, 0.6, 300)
    origins = np.column_stack([offsets, 0 * offsets, 0 * offsets - 2]) * scale
    found = scene.cast_all(origins, (0, 0, scale))
    outer, hollow = np.sqrt(1 - offsets**2), np.sqrt(inner**2 - offsets**2)
    expected = np.column_stack([2 - outer, 2 - hollow, 2 + hollow, 2 + outer, 0 * outer + 7])
    assert_array_equal(found.counts, 5)
    assert_allclose(found.t, expected.ravel(), atol=5e-6)
    assert_array_equal(found.object_id, np.tile([0, 0, 0, 0, 1], 300))


@pytest.mark.parametrize("formula", [lambda p: m.length(p) - 1, lambda p: m.dot(p, p) ** 2 - 1])
def test_a_custom_field_is_entered_and_left(formula, rng):
    origins = np.column_stack([rng.uniform(-0.68, 0.68, (200, 2)), np.full(200, -3)])
    found = scene_of(sdf.custom(formula)).cast_all(origins, (0, 0, 1))
    assert_array_equal(found.counts, 2)
    assert_allclose(np.linalg.norm(found.position, axis=1), 1, atol=1e-5)


def test_an_endless_field_ends_with_the_steps():
    scene = scene_of(sdf.custom(lambda p: abs(p.z % 2 - 1) - 0.5, lipschitz=1))
    near = scene.cast_all((0, 0, 0), (0, 0, 1), t_max=10)
    assert_allclose(near.t, np.arange(10) + 0.5, atol=1e-4)
    assert not near.exhausted
    assert scene.cast_all((0, 0, 0), (0, 0, 1), max_steps=500).exhausted


@pytest.mark.parametrize("rays", [1000, 100_000])
def test_a_result_that_would_not_fit_is_refused(monkeypatch, rays):
    monkeypatch.setattr("shadecast._memory.total", lambda: 10_000_000)
    scene = scene_of(sheets(150))
    with pytest.raises(MemoryError, match="fewer rays"):
        scene.cast_all(np.broadcast_to((0.1, 0.3, -1), (rays, 3)), (0, 0, 1))
    assert scene.cast_all((0.1, 0.3, -1), (0, 0, 1)).counts == 150
