"""A mesh as a field."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import brute_force as brute
import shadecast as sc
from shadecast import sdf
from solids import scene_of

CAMERA = sc.Camera.look_at((1.3, 1.7, 2.1), (0, 0, 0), width=48, height=36)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-3, 0), (1e6, 0), (10, 5_400_000.1)])
def test_values_normals_and_bounds_are_those_of_the_same_solid(rng, scale, offset):
    shape, points = sdf.mesh(brute.moved(brute.gridded_box(2), offset, scale)), rng.normal(0, 0.6, (500, 3))
    assert_allclose(shape(points * scale + offset) / scale, sdf.box()(points), atol=1e-6)
    assert_allclose(shape.normal(points * scale + offset), sdf.box().normal(points), atol=1e-4)
    assert_allclose((shape.bounds - offset) / scale, [[-0.5] * 3, [0.5] * 3], atol=1e-6)


@pytest.mark.parametrize(
    "build",
    [
        lambda box: box - sdf.sphere(0.6),
        lambda box: sdf.union(box, sdf.sphere(0.4).translate((0.6, 0.3, 0)), smooth=0.3),
        lambda box: sdf.custom(lambda p: abs(box(p)) - 0.05, lipschitz=1, bounds=[[-1] * 3, [1, 0.2, 1]]),
    ],
    ids=["cut", "blended", "shelled"],
)
@pytest.mark.usefixtures("every_device")
def test_it_renders_in_csg_as_the_same_solid_does(build):
    shape = pickle.loads(pickle.dumps(build(sdf.mesh(brute.gridded_box(1)))))
    ours, expected = (sc.render(each, CAMERA) for each in (shape, build(sdf.box())))
    assert np.isfinite(expected.depth).sum() > 100
    assert (~np.isclose(ours.depth, expected.depth, rtol=1e-4)).sum() <= 1
    assert (np.abs(ours.normal - expected.normal).max(axis=-1) > 1e-2).sum() <= 3


def test_rays_meet_the_field_where_they_meet_the_mesh(rng):
    mesh = brute.knobbly_ring(rng)
    origins, directions = rng.uniform(-1.5, 1.5, (300, 3)), rng.normal(size=(300, 3))
    field, faces = (scene_of(each).cast(origins, directions).t for each in (sdf.mesh(mesh), mesh))
    assert_allclose(field, faces, atol=1e-4)


def test_odd_input():
    assert not scene_of(sdf.mesh(sc.Mesh([], []))).cast((0, 0, 1), (0, 0, -1)).hit
    assert_array_equal(np.isnan(sdf.mesh(brute.icosphere(0))([(np.nan, 0, 0), (0, 0, 0)])), [True, False])
    with pytest.raises(TypeError, match=r"sc\.Mesh"):
        sdf.mesh("cow.obj")
