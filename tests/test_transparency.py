"""Blending, cut-outs, occluders and masks, and their shadows."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, wall
from stage import HEAD_ON, X, Y, assert_all, staged, unlit

pytestmark = pytest.mark.usefixtures("every_device")

RED, GREEN, BLUE = np.eye(3)
MATTE = sc.Material(1.0, "lambert")
CAMERA = sc.Camera.look_at((1, 2, 3), (0, 0, 0), width=48, height=48)
CENTRED = sc.Mesh(cube().vertices - 0.5, cube().faces)


def render(*objects, camera=HEAD_ON, outputs=("color", "depth", "object_id"), **options):
    return sc.render(staged(*objects, **options), camera, outputs)


def test_one_layer_over_nothing_keeps_straight_alpha():
    assert_all(render((wall(), unlit(RED, alpha=0.25))).color, (1, 0, 0, 0.25))
    assert_all(render((wall(), unlit("#ff000040")), background=BLUE).color, (64 / 255, 0, 191 / 255, 1))


@pytest.mark.parametrize("count", [2, 7, 33])
def test_crossing_sheets_blend_in_each_pixels_own_order(count, rng, simd_target):
    slopes, colors = rng.uniform(-1, 1, (count, 3)), rng.random((count, 4)) * (1, 1, 1, 0.5)
    corners = wall().vertices * (1, 1, 0) + (0, 0, 1)
    sheets = [sc.Mesh(np.column_stack([corners[:, :2], corners @ each]), wall().faces) for each in slopes]
    heights = np.dstack([X, Y, 1 + 0 * X]) @ slopes.T
    expected = np.zeros((40, 40, 3)) + GREEN
    for index in np.moveaxis(np.argsort(heights), 2, 0):
        alpha = colors[index, 3:] * (np.take_along_axis(heights, index[..., None], 2) > -0.5)
        expected += (colors[index, :3] - expected) * alpha
    frame = render(*zip(sheets, map(unlit, colors), strict=True), (wall(z=-0.5), unlit(GREEN)))
    assert (
        np.abs(frame.color[..., :3] - expected).max(axis=2) > 1e-4
    ).mean() < 0.002  # where two sheets cross


SOLIDS = {
    "mesh": CENTRED,
    "field": sdf.box(),
    "sphere": sdf.sphere(0.7),
    "custom": sdf.custom(lambda p: m.length(p) - 0.7),
}


@pytest.mark.parametrize("size", [1e-3, 1, 1e6])
@pytest.mark.parametrize("name", SOLIDS)
def test_each_side_of_a_solid_blends_once(name, size):
    camera = sc.Camera.look_at(np.multiply((1, 2, 3), size), (0, 0, 0), fov=30, width=64, height=64)
    for options, alpha in (
        ({}, 0.75),
        ({"cull": "back"}, 0.5),
        ({"cull": "front"}, 0.5),
        ({"nearest_only": True}, 0.5),
    ):
        placed = SOLIDS[name], unlit(1.0, alpha=0.5, **options), sc.transforms.trs(scale=size)
        covered = np.isfinite(render((placed[0], None, placed[2]), camera=camera).depth)
        found, inner = render(placed, camera=camera).color[..., 3], ndimage.binary_erosion(covered)
        assert_array_equal(found[inner], alpha)  # on the outline, both sides may be within the tolerance
        assert (found <= alpha * covered).all()


def test_rays_through_shared_edges_blend_once():
    assert_all(render((wall(), unlit(1.0, alpha=0.5))).color[..., 3], 0.5)


@pytest.mark.parametrize("floor", [wall(), sdf.plane((0, 0, 1))], ids=["mesh", "field"])
def test_a_decal_flush_with_a_surface_lies_on_top(floor):
    tilt = sc.transforms.trs(rotation=(10, 20, 30))
    frame = render((floor, unlit(BLUE), tilt), (wall(half=7), unlit(RED, alpha=0.5), tilt), camera=CAMERA)
    assert_all(frame.color, (0.5, 0, 0.5, 1))


def test_translucent_surfaces_are_lit_and_give_depth():
    frame = render((wall(z=1), sc.Material(1.0, "lambert", alpha=0.5)), (wall(), unlit(0.0)), ambient=0.6)
    assert_all(frame.color, (0.3, 0.3, 0.3, 1))
    assert_all(frame.depth, 4)


HALF_CLEAR = sc.Texture(np.uint8([[(255, 0, 0, 200), (0, 0, 0, 100)]]), filter="nearest")


def test_a_cut_out_shows_in_every_output():
    objects = (wall(z=1, half=1), unlit(HALF_CLEAR, alpha_cutoff=0.5)), (wall(), unlit(BLUE))
    frame = render(*objects)
    assert_all(frame.color[..., :3], np.where((X < 0)[..., None], RED, BLUE))
    assert_array_equal(frame.object_id, X > 0)
    assert_all(render(*objects, outputs="depth").depth, 4 + (X > 0))


def shadow_of(material, geometry=None, time=0, **light):
    """On a wall, of something that is out of view. 1 is lit."""
    caster = geometry or wall(half=1), material, sc.transforms.trs(position=(6, 0, 8))
    scene = staged((wall(), MATTE), caster, lights=[sc.DirectionalLight((-6, 0, -8), **light)])
    return sc.render(scene, HEAD_ON, time=time).color[..., 0] / 0.8


@pytest.mark.parametrize(
    "light", [{}, {"shadows": "map"}, {"angular_radius": 0.01}], ids=["rays", "map", "soft"]
)
def test_shadows_respect_cut_outs(light):
    away = (np.abs(X) > 0.1) & (np.maximum(np.abs(X), np.abs(Y)) < 0.9)
    assert_all(shadow_of(unlit(HALF_CLEAR, alpha_cutoff=0.5), **light)[away], (X > 0)[away])


def test_blended_surfaces_cast_partial_shadows():
    assert_all(shadow_of(unlit(1.0, alpha=0.25)), 0.75)
    assert_all(shadow_of(unlit(1.0, alpha=0.25), sdf.sphere(2)), 0.75**2)
    assert_all(shadow_of(unlit(1.0, cull="front")), 0)


def test_a_kept_shadow_map_follows_an_animated_cut_out():
    caster = wall(half=3), unlit(1.0, alpha=m.time), sc.transforms.trs(position=(6, 0, 8))
    scene = staged((wall(), MATTE), caster, lights=[sc.DirectionalLight((-6, 0, -8), shadows="map")])
    for time in 0, 1, 0:
        assert_all(sc.render(scene, HEAD_ON, time=time).color[..., 0], 0.8 * (1 - time))


def test_an_occluder_hides_but_is_not_drawn():
    half = wall(half=1), sc.Material(model="occluder"), sc.transforms.trs(position=(1, 0, 1))
    frame = render(half, (wall(), unlit(RED)), (wall(z=2), unlit(BLUE, alpha=0.5)))
    assert_all(frame.color, np.where((X > 0)[..., None], (0, 0, 1, 0.5), (0.5, 0, 0.5, 1)))
    assert_all(render(half, (wall(), unlit(RED))).depth, 5 - (X > 0))


def test_masks_choose_where_objects_show():
    right = wall(half=1), sc.Material(model="mask", mask=1), sc.transforms.trs(position=(1, 0, 3))
    top = sdf.box((9, 2, 1)), sc.Material(model="mask", mask=1 << 31), sc.transforms.trs(position=(0, 1, -3))
    shown, hidden = (wall(z=1), unlit(RED, inside_mask=1)), (wall(), unlit(BLUE, outside_mask=1 << 31))
    frame = render(right, top, shown, hidden)
    assert_array_equal(frame.object_id, np.where(X > 0, 2, np.where(Y > 0, -1, 3)))
    assert_all(frame.color[..., :3], np.dstack([X > 0, 0 * X, (X < 0) & (Y < 0)]))
    assert_all(shadow_of(sc.Material(model="mask")), 1)


def test_a_mask_takes_the_shape_of_its_alpha():
    porthole = wall(z=1), sc.Material(model="mask", alpha=lambda s: m.length(s.position.xy) < 0.5)
    assert_array_equal(
        render(porthole, (wall(), unlit(RED, inside_mask=1))).color[..., 3], np.hypot(X, Y) < 0.5
    )


def test_endless_clear_surfaces_end_and_are_reported():
    sheets = sdf.custom(lambda p: m.abs(m.mod(p.z, 2) - 1) - 0.5, lipschitz=1)
    camera = sc.Camera.orthographic((0, 0, 4), (0, 0, 0), size=0.1, width=4, height=4)
    frame = render((sheets, unlit(1.0, alpha=0)), camera=camera, outputs=("color", "exhausted"))
    assert frame.exhausted.all()
    assert not frame.color.any()


def test_an_alpha_that_is_not_a_fraction_is_clamped():
    frame = render((wall(), unlit(1.0, alpha=lambda s: m.sqrt(s.position.x) * 100)))
    assert_array_equal(frame.color[..., 3], X > 0)
