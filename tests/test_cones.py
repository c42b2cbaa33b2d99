"""Cones settle most occlusion and soft-shadow rays at a field. A mesh of the same shape casts every ray."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shadecast as sc
from shadecast import sdf
from solids import cube, wall

MATTE = sc.Material(1.0, "lambert")
EYE, TARGET = np.array([(0.9, 0.5, 1.6), (0.5, 0, 0.4)])


def both_kinds(boxes, *lights, material=MATTE, scale=1.0, **options):
    """The colour of a floor under boxes, each a centre and a size: as fields, and as meshes."""
    camera = sc.Camera.look_at(EYE * scale, TARGET * scale, fov=25, width=208, height=176)
    colors = []
    for solid in sdf.box(1), sc.Mesh(cube().vertices - 0.5, cube().faces):
        scene = sc.Scene(ambient=0.0 if lights else 1.0)
        floor = wall(half=10 * scale)
        scene.add(sc.Mesh(floor.vertices[:, [1, 2, 0]], floor.faces), MATTE)
        for centre, size in boxes:
            placed = np.diag([*np.multiply(size, scale), 1])
            placed[:3, 3] = np.multiply(centre, scale)
            scene.add(solid, material, transform=placed)
        for light in lights:
            scene.add_light(light)
        colors.append(sc.render(scene, camera, "color", **options).color[..., 0])
    return colors


def assert_alike(field, mesh):
    assert np.ptp(mesh) > 0.03
    assert (np.abs(field - mesh) > 1e-3).mean() < 0.01  # a ray may clip an edge by less than the tolerance
    assert_allclose(field.mean(), mesh.mean(), atol=2e-4)


BLOCK, ROOF = ((0, 0.5, 0), (1, 0.98, 1)), ((0.4, 0.9, 0.3), (0.8, 0.3, 0.7))


@pytest.mark.parametrize("scale", [1e-2, 1, 1e3])
@pytest.mark.parametrize(("distance", "samples"), [(0.3, 16), (0.8, 40), (np.inf, 5)])
def test_occlusion(scale, distance, samples, simd_target):
    occlusion = sc.AmbientOcclusion(distance * scale, samples)
    assert_alike(*both_kinds([BLOCK, ROOF], scale=scale, ambient_occlusion=occlusion))


@pytest.mark.parametrize("alpha", [1, 0.4])
def test_a_soft_sun_and_occlusion_pass_through_what_is_sheer(alpha):
    material = sc.Material(1.0, "lambert", alpha=alpha)
    sun = sc.DirectionalLight((0.1, -1, 0.2), angular_radius=4)
    assert_alike(*both_kinds([ROOF], sun, material=material))
    assert_alike(*both_kinds([ROOF], material=material, ambient_occlusion=sc.AmbientOcclusion(2)))


@pytest.mark.parametrize("height", [0.6, 0.72, 0.76, 1.5])
def test_a_solid_blocks_a_ball_of_light_only_from_in_front(height):
    light = sc.PointLight((0.5, height, 0.4), radius=0.08, intensity=0.3)
    assert_alike(*both_kinds([ROOF, ((0.6, 0.3, 0.4), (0.1, 0.2, 0.1))], light))
