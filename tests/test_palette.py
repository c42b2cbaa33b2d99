"""Batching: which materials share a program, and that sharing changes no pixel."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, wall
from stage import HEAD_ON, X, Y, assert_all, seen, staged, unlit

pytestmark = pytest.mark.usefixtures("every_device")

SUN = sc.DirectionalLight((-1, -1, -2), shadows=None)
CELL = (np.floor((1 - Y) * 5) * 10 + np.floor((X + 1) * 5)).astype(int)


def mosaic(materials, **options):
    """A frame of 10 x 10 squares, counted across and then down."""
    square, places = (
        wall(half=0.1),
        np.column_stack([X[::4, ::4].ravel() + 0.075, Y[::4, ::4].ravel() - 0.075]),
    )
    objects = [
        (square, each, sc.transforms.trs(position=(*place, 0)))
        for each, place in zip(materials, places, strict=True)
    ]
    return sc.render(staged(*objects, lights=[SUN]), HEAD_ON, profile=True, **options)


def test_materials_that_differ_in_constants_share_a_program(rng, simd_target, every_device):
    materials = [sc.Material(each[:3], metallic=each[3], smoothness=each[4]) for each in rng.random((100, 5))]
    frame = mosaic(materials)
    assert (frame.profile.programs, frame.profile.batches) == (1, 9 if every_device == "cpu" else 15)
    for index in 0, 37, 99:
        assert_all(frame.color[index == CELL, :3], seen(materials[index], lights=[SUN])[0, 0])


def test_so_do_functions_that_differ_in_constants(rng):
    def waves(a, b, c):
        return unlit(
            lambda s: m.sin(s.position.x * a) * m.cos(s.position.y * b) + (s.position.x + c) * s.depth
        )

    numbers = rng.uniform(2.1, 3, (100, 3))
    frame = mosaic([waves(*each) for each in numbers])
    a, b, c = np.moveaxis(numbers[CELL], 2, 0)
    assert frame.profile.programs == 1
    assert_all(frame.color[..., 0], np.sin(X * a) * np.cos(Y * b) + (X + c) * 5)


def test_different_programs_in_one_tile(every_device):
    kinds = [
        unlit(0.5),
        sc.Material(0.5, "lambert"),
        unlit(sc.Texture([[0.25]])),
        unlit(sc.Texture([[0.75]])),
    ]
    frame = mosaic(kinds * 25)
    assert (frame.profile.programs, frame.profile.batches) == (4, 36 if every_device == "cpu" else 15)
    assert_all(frame.color[..., 0], np.array([0.5, 1 / 6**0.5, 0.25, 0.75])[CELL % 4])


@pytest.mark.cpu_only
def test_the_profile_says_where_the_time_went():
    frame = sc.render(cube(), profile=True, width=32, height=32)
    assert {name for name, seconds in frame.profile.seconds.items() if seconds > 0} == {
        "rays",
        "lights",
        "shading",
        "output",
    }
    assert sc.render(cube(), out=frame).profile is None
    assert sc.render(cube(), outputs="depth", profile=True).profile.programs == 0


def test_faces_have_their_own_materials_unless_the_object_is_given_one():
    plain = wall(half=1)
    mesh = sc.Mesh(
        plain.vertices, plain.faces, materials=[unlit(0.25), unlit(0.5, alpha=0.5)], face_materials=[1, 0]
    )
    color, apart = sc.render(mesh, HEAD_ON).color, np.abs(X - Y) > 0.01
    assert_all(color[apart], np.where((Y > X)[apart, None], (0.25, 0.25, 0.25, 1), 0.5))
    assert_all(seen(unlit(1.0), mesh), 1)


def test_results_do_not_depend_on_the_threads(rng):
    materials = [sc.Material(each[:3], alpha=each[3]) for each in rng.random((100, 4))]
    before = sc.get_threads()
    try:
        sc.set_threads(1)
        alone = mosaic(materials, samples=2).color
    finally:
        sc.set_threads(before)
    assert_array_equal(mosaic(materials, samples=2).color, alone)


RED, BLUE = unlit((1.0, 0.0, 0.0)), unlit((0.0, 0.0, 1.0))
LEFT, RIGHT = (sdf.sphere(2).translate((x, 0, 0)) for x in (-1, 1))


def test_parts_of_a_shape_keep_their_materials():
    color = seen(BLUE, LEFT.with_material(RED) | RIGHT)
    assert_all(color, np.dstack([X < 0, 0 * X, X > 0]))


def test_materials_blend_where_the_parts_do():
    color = seen(None, sdf.union(LEFT.with_material(RED), RIGHT.with_material(BLUE), smooth=0.5))[20]
    assert_all(color.sum(axis=1), 1)
    assert_all(color[[0, 39], 0], (1, 0))
    assert_all(color[19:21, 0].mean(), 0.5, 1e-3)
    assert (np.diff(color[15:25, 0]) < 0).all()


def test_parts_may_differ_in_model_texture_and_alpha():
    first = sc.Material(sc.Triplanar(sc.Texture([[(0.1, 0.9, 0.3)]])), metallic=0.5)
    second = sc.Material(0.5, alpha=0.5, lighting=lambda s, light: s.color * light.direction)
    both = seen(None, LEFT.with_material(first) | RIGHT.with_material(second), lights=[SUN])
    assert_all(both[:, :20], seen(first, LEFT | RIGHT, lights=[SUN])[:, :20], 1e-4)
    assert_all(both[:, 20:], seen(second, LEFT | RIGHT, lights=[SUN])[:, 20:], 1e-4)


def test_parts_cannot_differ_in_masks():
    with pytest.raises(ValueError, match="separate objects"):
        seen(None, LEFT.with_material(unlit(1.0, inside_mask=1)) | RIGHT)


def test_a_shape_of_many_painted_parts(rng):
    """There are enough of them for the material's program to be pruned."""
    colors, centres = (
        rng.random((100, 3)),
        np.column_stack([X[::4, ::4].ravel() + 0.075, Y[::4, ::4].ravel() - 0.075]),
    )
    tiles = [
        sdf.box(0.19).translate((*at, 0)).with_material(unlit(each))
        for at, each in zip(centres, colors, strict=True)
    ]
    shape = sdf.union(*tiles)
    for _ in range(3):  # cells are split as they are used
        assert_all(seen(None, shape), colors[CELL])
