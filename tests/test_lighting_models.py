"""The lighting models, against worked examples of Unity's formulas."""

import numpy as np
import pytest

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import unit, wall
from stage import HEAD_ON, X, Y, assert_all, seen, staged

pytestmark = pytest.mark.usefixtures("every_device")


def tilted(degrees):
    return np.array([np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))])


def sun(degrees, **options):
    return sc.DirectionalLight(-tilted(degrees), **options)


def view(degrees):
    return sc.Camera.orthographic(5 * tilted(degrees), (0, 0, 0), size=0.1, width=3, height=3)


def test_pbr_head_on(simd_target):
    assert_all(seen(sc.Material(0.5, metallic=0, smoothness=0.5), lights=[sun(0)]), 0.693265, 5e-5)


def test_pbr_metal_off_the_mirror_direction():
    metal = sc.Material((1.0, 0.5, 0.25), metallic=1, smoothness=0.7)
    assert_all(seen(metal, camera=view(45), lights=[sun(-60)]), (7.403773, 3.701887, 1.850943), 1e-4)


def test_the_brightest_highlight():
    assert_all(seen(sc.Material(1.0, metallic=1, smoothness=1), lights=[sun(0)]), 5954.84, 5e-3)


def test_pbr_in_white_surroundings():
    assert_all(seen(sc.Material(0.5), camera=view(60), ambient=1.0), 0.547059)
    assert_all(seen(sc.Material(0.5, occlusion=0.5), camera=view(60), ambient=1.0), 0.547059 / 2)


@pytest.mark.parametrize("shadows", ["rays", None])
@pytest.mark.parametrize(
    ("degrees", "lambert", "half"), [(0, 1, 1), (60, 0.5, 0.75), (90, 0, 0.5), (180, 0, 0)]
)
def test_lambert_and_half_lambert(degrees, lambert, half, shadows):
    lights = [sun(degrees, shadows=shadows)]
    assert_all(seen(sc.Material(1.0, "lambert"), lights=lights, ambient=0.25), lambert + 0.25)
    assert_all(seen(sc.Material(1.0, "half_lambert"), lights=lights), half)


@pytest.mark.parametrize(("model", "expected"), [("unlit", 0.5), ("lambert", 0), ("pbr", 0)])
def test_emission_is_added_in_the_dark(model, expected):
    assert_all(seen(sc.Material(0.5, model, emission=(2.0, 0.0, 1.0))), np.add((2, 0, 1), expected))


def test_sky_and_ground_light_a_surface_by_the_way_it_faces():
    ambient = sc.Ambient(sky=(0.0, 0.0, 1.0), ground=(1.0, 0.0, 0.0))
    color = seen(sc.Material(1.0, "lambert"), sdf.sphere(1.5), ambient=ambient)
    assert_all(color[..., 2], (1 + Y / 1.5) / 2, 2e-3)
    assert_all(color[..., 0] + color[..., 2], 1)
    mirror = seen(sc.Material(1.0, metallic=1, smoothness=1), sdf.sphere(2.5), ambient=ambient)
    assert_all(mirror[..., 2], Y > 0, 1e-3)
    assert_all(seen(sc.Material(1.0, "lambert"), ambient=sc.Ambient(0.8, 0.2, up=(0, 0, 3))), 0.8)


def test_a_lighting_function_gets_each_light_with_its_shadow():
    def toon(s, light):
        return s.color * light.color * m.floor(m.dot(s.normal, light.direction) * light.shadow * 4) / 4

    lights = [sun(45, color=(1.0, 0.0, 0.0)), sun(20, color=(0.0, 1.0, 0.0), shadows=None)]
    blocker = sdf.box((9, 1, 0.1)).translate((0, 0.5, 0)), None, sc.transforms.trs(position=(7, 0, 7))
    scene = staged((wall(), sc.Material(0.8, lighting=toon)), blocker, lights=lights, ambient=0.1)
    expected = np.dstack([0.4 * (Y < 0), np.full_like(Y, 0.6), 0 * Y]) + 0.08
    assert_all(sc.render(scene, HEAD_ON).color[..., :3], expected)


def test_a_lighting_function_can_read_textures_and_the_surface():
    ramp = sc.Texture([[0.0, 1.0]], wrap="clamp")

    def lighting(s, light):
        return ramp((m.dot(s.normal, light.direction), 0.5)) * m.vec3(s.position.x, s.metallic, s.smoothness)

    color = seen(sc.Material(lighting=lighting, metallic=0.2, smoothness=0.6), lights=[sun(60)])
    assert_all(color, np.dstack([X / 2, 0 * X + 0.1, 0 * X + 0.3]))


def test_a_light_that_does_not_reach_a_point_adds_nothing_there():
    light = sc.PointLight((0, 0, 0.3), range=0.5)
    assert_all(seen(sc.Material(lighting=lambda s, light: 1), lights=[light])[..., 0], np.hypot(X, Y) < 0.4)


def test_pbr_matches_the_formulas_on_random_materials(rng):
    normal = np.dstack([X, Y, np.sqrt(1.5**2 - X**2 - Y**2)]) / 1.5
    for _ in range(5):
        albedo, (metallic, smoothness) = rng.random(3), rng.random(2) * (1, 0.8)
        toward = unit(rng.normal(size=3) + np.array([0, 0, 1]))
        half, a = unit(toward + np.array([0, 0, 1])), (1 - smoothness) ** 2
        q = (normal @ half).clip(0) ** 2 * (a * a - 1) + 1.00001
        specular = a * a / (q * q * max(0.1, (toward @ half) ** 2) * (4 * a + 2))
        brdf = albedo * 0.96 * (1 - metallic) + specular[..., None] * (0.04 + (albedo - 0.04) * metallic)
        material = sc.Material(albedo, metallic=metallic, smoothness=smoothness)
        color = seen(material, sdf.sphere(1.5), lights=[sc.DirectionalLight(-toward)])
        assert_all(color, brdf * (normal @ toward).clip(0)[..., None], 1e-2)
