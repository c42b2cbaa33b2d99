"""Emitting and absorbing volumes, against the Beer-Lambert law."""

import pickle

import numpy as np
import pytest

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, pixel_rays, wall
from stage import HEAD_ON, X, Y, assert_all, staged, unlit

pytestmark = pytest.mark.usefixtures("every_device")

SLAB = sdf.box((9, 9, 2))
RED, GREEN, BLUE = np.eye(3)


def color_of(*objects, camera=HEAD_ON):
    return sc.render(staged(*objects), camera).color


def test_a_uniform_ball_absorbs_by_its_chord(simd_target):
    color = color_of((sdf.sphere(0.5), sc.Volume(2, color=(3.0, 2.0, 1.0)), sc.transforms.trs(scale=3)))
    assert_all(color[..., 3], 1 - np.exp(-4 * np.sqrt(1.5**2 - X**2 - Y**2)), 1e-3)
    assert_all(color[..., :3], (3, 2, 1))


@pytest.mark.parametrize(
    "room", [SLAB, sc.Mesh((cube().vertices - 0.5) * (9, 9, 2), cube().faces)], ids=["field", "mesh"]
)
def test_a_camera_inside_and_a_wall_that_stops_it(room):
    camera = sc.Camera.look_at((0, 0, 0.5), (0, 0, 0), width=20, height=20, near=0)
    length = np.linalg.norm(pixel_rays(camera)[1], axis=-1)
    assert_all(color_of((room, sc.Volume(1)), camera=camera)[..., 3], 1 - np.exp(-1.5 * length), 1e-3)
    frame = sc.render(staged((room, sc.Volume(1, 0.0)), (wall(), unlit(1.0))), camera)
    assert_all(frame.color[..., 0], np.exp(-0.5 * length))
    assert_all(frame.depth, 0.5)


def test_density_and_colour_vary():
    gauss = sc.Volume(lambda s: m.exp(-16 * s.position.z**2) * s.position.x)
    assert_all(color_of((SLAB, gauss))[..., 3], 1 - np.exp(-X.clip(0) * np.pi**0.5 / 4), 1e-3)
    halves = pickle.loads(pickle.dumps(sc.Volume(1, lambda s: m.where(s.object_position.z > 0, RED, BLUE))))
    through = np.exp(-1)
    assert_all(
        color_of((SLAB, halves), (wall(z=-2), unlit(GREEN)))[..., :3],
        (1 - through, through**2, through - through**2),
        1e-3,
    )


def test_glass_within_smoke_is_blended_in_order():
    color, through = (
        color_of((SLAB, sc.Volume(1, RED)), (wall(), unlit(GREEN, alpha=0.5)), (wall(z=-2), unlit(0.0))),
        np.exp(-1),
    )
    assert_all(color[..., :3], ((1 - through) * (1 + through / 2), through / 2, 0), 1e-3)


def test_overlapping_volumes_mix():
    color = color_of((SLAB, sc.Volume(1, RED, steps=128)), (SLAB, sc.Volume(0.5, BLUE, steps=101)))
    assert_all(color, (2 / 3, 0, 1 / 3, 1 - np.exp(-3)), 3e-3)


def test_the_gaps_in_a_container_are_clear_and_it_casts_no_shadow():
    hollow = SLAB - sdf.box((20, 20, 1))
    assert_all(color_of((hollow, sc.Volume(1)))[..., 3], 1 - np.exp(-1), 1e-3)
    aside = SLAB, sc.Volume(100), sc.transforms.trs(position=(6, 0, 8))
    scene = staged((wall(), sc.Material(1.0, "lambert")), aside, lights=[sc.DirectionalLight((-6, 0, -8))])
    assert_all(sc.render(scene, HEAD_ON).color[..., 0], 0.8)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sc.Volume(-1), "density"),
        (lambda: sc.Volume(lambda s: s.position), "one number"),
        (lambda: sc.Volume(steps=10**6), "steps"),
        (lambda: sc.Volume(lambda s: s.uv.x), "no uv"),
        (lambda: sc.Scene().add(sdf.plane(), sc.Volume()), "bounded"),
        (lambda: sc.Scene().add(sc.Mesh(cube().vertices, cube().faces[:, ::-1]), sc.Volume()), "outward"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
