"""Materials: their inputs, textures on surfaces, pickles and mistakes."""

import dataclasses
import pickle
import traceback

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, wall
from stage import HEAD_ON, X, assert_all, seen, staged, unlit

pytestmark = pytest.mark.usefixtures("every_device")

SUN = sc.DirectionalLight((-1, -1, -4))
BYTES = np.uint8([[(51, 102, 204)]])


def test_a_texture_lies_upright_and_keeps_its_bytes(rng, simd_target):
    pixels = rng.integers(256, size=(40, 40, 3), dtype=np.uint8)
    assert_array_equal(sc.color.encode(seen(unlit(sc.Texture(pixels, filter="nearest")))), pixels)
    assert_all(seen(unlit(sc.Texture(pixels))), sc.color.decode(pixels), 1e-4)


def test_srgb_green_as_a_texture_and_as_a_vertex_colour():
    green, plain = np.uint8([0, 200, 0]), wall()
    colored = sc.Mesh(plain.vertices, plain.faces, colors=np.tile(green, (4, 1)))
    assert_all(sc.color.encode(seen(unlit(sc.Texture([[green]])))), green, 0)
    assert_all(sc.color.encode(seen(unlit(lambda s: s.vertex_color), colored)), green, 0)
    assert_all(seen(None, colored, lights=[SUN]), seen(sc.Material(green), lights=[SUN]))


def test_mipmaps_follow_the_size_of_a_pixel(rng):
    pixels = rng.random((160, 160))
    texture, means = sc.Texture(pixels), pixels.reshape(40, 4, 40, 4).mean(axis=(1, 3))
    assert_all(seen(unlit(texture))[..., 0], means, 1e-4)
    tiled = seen(unlit(lambda s: texture(m.fract(s.position.xy))))[:20, :20, 0]
    assert_all(tiled, pixels.reshape(20, 8, 20, 8).mean(axis=(1, 3)), 1e-4)


def test_a_distant_checkerboard_is_grey():
    texture = sc.Texture(np.indices((2, 2)).sum(axis=0) % 2 == 1)
    camera = sc.Camera.look_at((0, 10, 0), (0, 0, -50), fov=10, width=30, height=30)
    assert_all(seen(unlit(lambda s: texture(s.position.xz * 10)), sdf.plane(), camera=camera), 0.5)


@pytest.mark.parametrize("name", ["alpha", "metallic", "smoothness", "occlusion", "color", "emission"])
def test_a_constant_a_texture_and_a_function_agree(name):
    value = sc.color.decode(BYTES)[0, 0] if name in ("color", "emission") else 0.2  # only colours are decoded

    def render(given):
        scene = staged((wall(half=1), sc.Material(**{name: given})), lights=[SUN], ambient=0.3)
        return sc.render(scene, HEAD_ON).color

    assert np.abs(render(value) - render(getattr(sc.Material(), name))).max() > 0.01
    for given in sc.Texture(BYTES), sc.Triplanar(sc.Texture(BYTES)), lambda s: value + 1e-9 * s.depth:
        assert_all(render(given), render(value), 1e-4)


@pytest.mark.parametrize("project", [lambda texture: texture, sc.Triplanar], ids=["uv", "triplanar"])
def test_a_normal_map_is_green_up_and_never_decoded(project):
    def normal(**options):
        material = sc.Material(lighting=lambda s, light: s.normal, **options)
        return seen(material, lights=[SUN])

    bumps = project(sc.Texture(np.uint8([[(72, 155, 239)]])))
    tilted = np.array([-0.5, 0.25, 1]) / np.linalg.norm([-0.5, 0.25, 1])
    assert_all(normal(normal=bumps), tilted, 4e-3)
    halved = tilted * (0.5, 0.5, 1)
    assert_all(normal(normal=bumps, normal_strength=0.5), halved / np.linalg.norm(halved), 4e-3)
    assert_all(normal(normal=(0, 3, 4)), (0, 0.6, 0.8))


@pytest.mark.parametrize(
    ("eye", "up"),
    [
        ((5, 0, 0), None),
        ((-5, 0, 0), None),
        ((0, 0, 5), None),
        ((0, 0, -5), None),
        ((0, 5, 0), (0, 0, -1)),
        ((0, -5, 0), (0, 0, 1)),
    ],
)
def test_triplanar_shows_the_image_unmirrored_on_every_side(eye, up, rng):
    pixels = rng.random((20, 20, 3))
    camera = sc.Camera.orthographic(eye, (0, 0, 0), up=up or (0, 1, 0), size=2, width=40, height=40)
    material = unlit(sc.Triplanar(sc.Texture(pixels, filter="nearest"), size=0.5))
    assert_all(seen(material, sdf.box(1.5), sc.transforms.trs(scale=2), camera), np.tile(pixels, (2, 2, 1)))


def test_triplanar_blends_by_the_normal_and_can_stay_in_the_world():
    ramp = sc.Texture([[0.0, 1.0]], filter="nearest")
    moved = sc.transforms.trs(position=(0.5, 0, 0))
    assert_all(seen(unlit(sc.Triplanar(ramp, space="world")), wall(), moved)[..., 0], X % 1 > 0.5)
    slope = seen(unlit(sc.Triplanar(ramp, size=4, sharpness=2)), sdf.plane((3, 0, 4), offset=1))
    assert_all(slope[..., 0], 0.64 * (X < 0) + 0.36)  # along x the ramp is read at -z, which is all below 0


def test_materials_are_values_and_pickle_with_their_functions():
    texture = sc.Texture(BYTES)
    material = sc.Material(
        lambda s: texture(s.uv) * s.position.x**2,
        normal=texture,
        alpha=m.param("fade", 0.5),
        lighting=lambda s, light: s.color * light.shadow,
    )
    copy = pickle.loads(pickle.dumps(material))
    assert_array_equal(seen(copy, lights=[SUN]), seen(material, lights=[SUN]))
    assert dataclasses.replace(material) == material != dataclasses.replace(material, flat=True)
    assert len({sc.Material("#ffffff"), sc.Material(1.0), sc.Material(0.5)}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        material.alpha = 1


def test_an_error_in_a_shader_shows_its_own_line():
    def color(s):
        return 1 if s.uv.x > 0.5 else 0

    with pytest.raises(TypeError, match="where") as caught:
        sc.Material(color)
    assert "return 1 if s.uv.x > 0.5 else 0" in [each.line for each in traceback.extract_tb(caught.tb)]


def stray_point():
    kept = []
    sdf.custom(lambda p: kept.append(p) or p.x)
    return kept[0]


def stray_light():
    kept = []
    sc.Material(lighting=lambda s, light: kept.append(light.color) or 0)
    return kept[0]


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: sc.Material(lambda s: s.uv), ValueError, r"color .*RGB.*vec2.*test_material.py, line \d+"),
        (lambda: sc.Material(metallic=lambda s: s.normal), ValueError, "metallic .* pick a component"),
        (lambda: sc.Material(normal=lambda s: 1), ValueError, "3 components"),
        (lambda: sc.Material(lambda s: None), TypeError, "return statement"),
        (lambda: sc.Material(lambda s: s.colour), AttributeError, "colour"),
        (lambda: sc.Material(np.zeros((4, 4, 3))), TypeError, "sc.Texture"),
        (lambda: sc.Material((255, 0, 0)), ValueError, "ambiguous"),
        (lambda: sc.Material(stray_point()), ValueError, "another function"),
        (lambda: seen(sc.Material(emission=stray_light())), ValueError, "lighting function"),
        (lambda: sc.Material(model="phong"), ValueError, "model"),
        (lambda: sc.Material(smoothness=1.5), ValueError, "smoothness"),
        (lambda: sc.Material(alpha=np.nan), ValueError, "alpha"),
        (lambda: sc.Material(alpha_cutoff=-1), ValueError, "alpha_cutoff"),
        (lambda: sc.Material(cull="both"), ValueError, "cull"),
        (lambda: sc.Material(inside_mask=-1), ValueError, "inside_mask"),
        (lambda: sc.Material(lighting="toon"), TypeError, "lighting"),
        (lambda: unlit(1.0, lighting=lambda s, light: 0), ValueError, "takes no light"),
        (lambda: sc.Material(normal=sc.Texture([[0.5]])), ValueError, "normal_map"),
        (lambda: sc.Triplanar(BYTES), TypeError, "texture"),
        (lambda: sc.Triplanar(sc.Texture(BYTES), size=0), ValueError, "size"),
        (lambda: sc.Ambient(1.0, "green"), ValueError, "ground"),
        (lambda: sc.Scene().add(cube(), sc.Material(sc.Texture(BYTES))), ValueError, "uv=.*Triplanar"),
        (lambda: sc.Scene().add(sdf.box(), unlit(lambda s: s.uv.x)), ValueError, "shape has no.*Triplanar"),
        (lambda: sc.Scene().add(cube(), "#ff0000"), TypeError, "material"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
