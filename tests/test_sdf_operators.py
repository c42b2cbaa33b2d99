"""Operators against their definitions, and the materials that they carry."""

import functools
import itertools
import operator
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import _core, sdf
from shadecast import math as m
from shadecast.math._value import Value
from solids import pixel_rays, scene_of, tiny_steps

BALL, CUBE = sdf.sphere(0.6).translate((0.5, 0.2, 0)), sdf.box()
ROD = sdf.capsule(0.1, 1.4).rotate(50, (1, 0, 1)).translate((0.3, 0.1, -0.2))


@pytest.fixture
def points(rng):
    return rng.uniform(-3, 3, (3000, 3))


def slope(shape):
    return _core.sdf.formula(shape._node, {}, True)[1]


def test_pointwise_operators(points):
    a, b = BALL(points), CUBE(points)
    assert_array_equal((BALL ^ CUBE)(points) < 0, (a < 0) ^ (b < 0))
    assert_allclose(BALL.morph(CUBE, 0.25)(points), 0.75 * a + 0.25 * b, atol=1e-6)
    assert_allclose(BALL.offset(-0.1)(points), a + 0.1, atol=1e-6)
    assert_allclose(BALL.shell(0.2)(points), abs(a) - 0.1, atol=1e-6)
    assert_allclose(BALL.displace(lambda p: m.sin(p.y) / 9)(points), a - np.sin(points[:, 1]) / 9, atol=1e-6)
    assert_allclose(sdf.sphere(0.5).elongate((0, 1, 0))(points), sdf.capsule(0.5, 2)(points), atol=1e-6)
    mirrored = np.minimum(a, BALL(points * (1, -1, 1) + (0, 2, 0)))
    assert_allclose(BALL.mirror((0, 5, 0), 1)(points), mirrored, atol=1e-6)
    assert_allclose(sdf.circle().translate((2, 1)).mirror().bounds, [(-3, 0), (3, 2)])


def test_a_chamfer_is_a_flat_strip():
    floor, wall = sdf.plane(), sdf.plane((1, 0, 0))
    strip = np.array([(0.3, 0, 0), (0.15, 0.15, 0), (0.05, 0.25, 7), (0, 0.3, 0), (2, 0, 0)])
    assert_allclose(sdf.union(floor, wall, chamfer=0.3)(strip), 0, atol=1e-7)
    assert_allclose(sdf.intersection(floor, wall, chamfer=0.3)(-strip), 0, atol=1e-7)
    assert_allclose(sdf.difference(floor, wall, chamfer=0.3)(strip * (1, -1, 1)), 0, atol=1e-7)


def test_an_offset_fills_the_gap_in_an_empty_intersection():
    lens = (sdf.sphere().translate((1.1, 0, 0)) & sdf.sphere().translate((-1.1, 0, 0))).twist(20).offset(0.3)
    assert scene_of(lens).cast((5, 0, 0), (-1, 0, 0)).t == pytest.approx(4.8, abs=1e-4)


def test_a_twist_turns_anticlockwise_with_height():
    assert sdf.sphere(0.1).translate((1, 2, 0)).twist(45)((0, 2, -1)) == pytest.approx(-0.1, abs=1e-6)


@pytest.mark.parametrize("rate", [90, -90, 1e-4])
def test_a_bend_keeps_lengths_along_the_axis(rate):
    k, along = np.radians(rate), np.linspace(-4.9, 4.9, 50)  # more than two turns at 90
    arc = np.column_stack([np.sin(k * along) / k, (1 - np.cos(k * along)) / k, along / 5])
    wire = sdf.segment((-5, -1), (5, 1), 0.1).extrude(0.1).rotate(90, (1, 0, 0))
    assert_allclose(wire.bend(rate)(arc), -0.05, atol=1e-5)


def test_an_animated_bend_passes_through_straight(points):
    assert_allclose(CUBE.bend(30 * m.time)(points), CUBE(points), atol=1e-5)


@pytest.mark.parametrize(
    "shape",
    [
        sdf.box((1.6, 2, 0.4)).twist(170),
        sdf.box((0.2, 2, 0.1)).twist(400).offset(0.4) | sdf.sphere(0.1).translate((3, 2, 3)),
        (sdf.plane((1, 0, 0), 0.1).twist(100) & sdf.sphere()),
        sdf.sphere().displace(sdf.noise(0.4, 4, 2)),
        sdf.sphere().displace(lambda p: 0.2 * np.prod(np.sin(9 * p))),
        sdf.sphere().displace(lambda p: 0.2 * m.floor(3 * p.y) - 0.3 * p.x**2),
    ],
    ids=["twisted box", "offset twist", "endless twist", "noise", "waves", "steps"],
)
@pytest.mark.usefixtures("every_device")
def test_warped_solids_have_the_hit_mask_of_a_march_with_tiny_steps(shape):
    camera = sc.Camera.look_at((1.5, 2, 3), (0, 0, 0), width=48, height=36)
    expected, least = tiny_steps(shape, *pixel_rays(camera), 2, 7)
    sure, depth = np.abs(least) > 0.015, sc.render(shape, camera, "depth").depth
    assert 0.05 < np.isfinite(expected).mean() < sure.mean()
    assert_array_equal(np.isfinite(depth)[sure & (least < 0)], True)
    assert np.isfinite(depth)[sure & (least > 0)].mean() < 0.005  # corners thinner than the tiny steps
    assert (depth < expected + 0.02)[np.isfinite(expected)].mean() > 0.995


def test_the_slope_of_a_displacement_is_worked_out():
    assert slope(CUBE.displace(lambda p: m.sin(10 * p.x) * 0.3)) == pytest.approx(4)
    assert slope(CUBE.displace(lambda p: m.floor(p.x))) == np.inf
    assert slope(CUBE.displace(lambda p: m.floor(p.x) * 0, lipschitz=2)) == 3
    assert_allclose(CUBE.displace(sdf.noise(0.25)).bounds[1], 0.75)


@pytest.mark.parametrize("shape", [ROD, sdf.sphere(0.3), sdf.sphere(0.9), ROD.translate((2, 0, 0))])
@pytest.mark.parametrize("count", [(4, 1, 3), (2, 1, 2), None])
def test_a_repeat_is_the_union_of_its_copies(shape, count, points):
    spacing, counts = np.array([0.7, 0, 1.1]), count or (21, 1, 11)
    cells = itertools.product(*(np.arange(n) - (n - 1) / 2 for n in counts))
    expected = np.min([shape(points - spacing * cell) for cell in cells], axis=0)
    assert_allclose(shape.repeat(spacing, count)(points), expected, atol=3e-6)


@pytest.mark.parametrize("shape", [ROD, ROD.translate((-1.5, 0, 0)), ROD.translate((0.5, 0, 2))])
@pytest.mark.parametrize("count", [1, 2, 7, 40])
def test_a_circular_repeat_is_the_union_of_its_copies(shape, count, points):
    expected = np.min([shape.rotate(360 * i / count)(points) for i in range(count)], axis=0)
    assert_allclose(shape.repeat_circular(count)(points), expected, atol=5e-6)


def test_repeats_of_formulas_and_of_a_million_copies():
    ball = sdf.custom(lambda p: m.length(p - (0.4, 0, 0)) - 0.3)
    assert ball.repeat((1, 0, 0))((7.6, 0, 0)) == pytest.approx(-0.1, abs=1e-6)
    assert sdf.infinite_cylinder(0.2).repeat(1)((3, 0.5, 0.3)) == pytest.approx(0.1, abs=1e-6)
    crowd = sdf.sphere(0.25).repeat(1, 101)
    assert_allclose(crowd.bounds[1], 50.25)
    assert scene_of(crowd).cast((7, -3, 60), (0, 0, -1)).t == pytest.approx(9.75)


@pytest.mark.parametrize(
    "make",
    [
        lambda a: ROD.twist(90 * a).offset(a / 5).shell(a / 9),
        lambda a: ROD.bend(20 * a).elongate((a, 0, 0)).mirror((1, a, 0), a),
        lambda a: ROD.repeat((a, 0, 1), 4).morph(BALL, a),
        lambda a: sdf.union(BALL, CUBE, chamfer=a).displace(sdf.noise(a / 4, 3 * a)),
        lambda a: sdf.star(5, 2 * a, a).loft(sdf.arc(a, 200 * a), a) | sdf.text("i", a).revolve(a),
    ],
)
def test_dimensions_may_follow_the_time(make, points):
    moving, fixed = make(m.time), make(0.6)
    assert_allclose(moving(points, time=0.6), fixed(points), atol=1e-5)
    assert_allclose(moving.bounds_at(time=0.6), fixed.bounds, atol=1e-6)


RED, GREEN, BLUE = (sc.Material(color=each) for each in np.eye(3))


def colors(shape, points, picked=0):
    """What the renderer is given: grey where a part is bare."""
    rows = [m.vec3(each.color[:3] if each else 0.5)._components for each in shape._part_materials]
    return np.column_stack(
        [
            sdf.custom(lambda p, i=i: Value([shape._blend(p._components, rows, picked)[i]]))(points)
            for i in range(3)
        ]
    )


def test_materials_mix_by_each_parts_share_of_the_blend(points):
    balls = [sdf.sphere(0.5).translate(centre) for centre in np.eye(3)]
    blob = sdf.union(*map(sdf.Shape.with_material, balls, (RED, GREEN, BLUE)), smooth=1)
    for channel, found in enumerate(colors(blob, points).T):
        fatter, thinner = (
            sdf.union(*(ball.offset(by * (i == channel)) for i, ball in enumerate(balls)), smooth=1)(points)
            for by in (0.002, -0.002)
        )
        assert_allclose(found, (thinner - fatter) / 0.004, atol=2e-3)
    assert set(np.unique(colors(blob, points, picked=3))) == {0, 1}


def test_which_material_a_surface_shows():
    top, bite, side = [(-0.3, 0.5, 0)], [(-0.1, 0.2, 0)], [(1.1, 0.2, 0)]
    red_cube, blue_ball = CUBE.with_material(RED), BALL.with_material(BLUE)
    for shape, where, expected in [
        (red_cube - blue_ball, top + bite, [(1, 0, 0), (0, 0, 1)]),
        (red_cube - BALL, top + bite, [(1, 0, 0), (1, 0, 0)]),
        (CUBE - blue_ball, top + bite, [(0.5, 0.5, 0.5), (0, 0, 1)]),
        (CUBE & blue_ball, [(0.5, 0, 0), *bite], [(0, 0, 1), (0, 0, 1)]),
        (red_cube & blue_ball, [(0.5, 0, 0), *bite], [(1, 0, 0), (0, 0, 1)]),
        (red_cube | BALL, top + side, [(1, 0, 0), (0.5, 0.5, 0.5)]),
        ((red_cube | BALL).with_material(GREEN), top + side, [(1, 0, 0), (0, 1, 0)]),
        ((red_cube ^ blue_ball).twist(1), top + bite, [(1, 0, 0), (0, 0, 1)]),
        (red_cube.morph(blue_ball, 0.25), top, [(0.75, 0, 0.25)]),
        ((red_cube | blue_ball).repeat((2, 0, 0)), np.add(top + side, (6, 0, 0)), [(1, 0, 0), (0, 0, 1)]),
        (sdf.circle().with_material(GREEN).extrude() | BALL, top, [(0, 1, 0)]),
    ]:
        assert_allclose(colors(shape, where), expected)
        assert_allclose(colors(pickle.loads(pickle.dumps(shape)), where), expected)
    assert CUBE._part_materials == ()


def test_a_chain_of_thousands_of_parts_each_with_its_own_colour():
    ball, count = sdf.sphere(0.4), 3000
    parts = [
        ball.translate((i, 0, 0)).with_material(sc.Material(color=(i / count, 0.0, 0.0)))
        for i in range(count)
    ]
    chain = functools.reduce(operator.or_, parts)
    assert_allclose(colors(chain, [(7, 0.4, 0), (2999, 0.4, 0)])[:, 0], [7 / count, 2999 / count])


@pytest.mark.parametrize(("smooth", "grown"), [(0, 0), (0.1, 0), (0.1, 0.6)])
def test_long_unions_keep_their_colours_on_the_surface(smooth, grown, rng):
    centres, tints = rng.uniform(-1, 1, (200, 3)), rng.uniform(size=(200, 3))
    balls = [
        sdf.sphere(0.1).translate(at).with_material(sc.Material(color=c))
        for at, c in zip(centres, tints, strict=True)
    ]
    shape = sdf.union(*balls, smooth=smooth).offset(grown)
    hits = scene_of(shape).cast((0, 0, 9), rng.uniform(-1, 1, (500, 3)) - (0, 0, 9))
    surface, k = hits.position[hits.hit], max(smooth, 1e-9)
    nearest, expected = np.full(len(surface), 99.0), np.zeros_like(surface)
    for centre, tint in zip(centres, tints, strict=True):
        lead = np.linalg.norm(surface - centre, axis=1) - 0.1 - nearest
        expected += np.clip(0.5 - lead / (2 * k), 0, 1)[:, None] * (tint - expected)
        nearest += np.minimum(lead, 0) - np.maximum(k - abs(lead), 0) ** 2 / (4 * k)
    assert len(surface) > 200
    assert_allclose(colors(shape, surface), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sdf.union(BALL, CUBE, smooth=1, chamfer=1), ValueError, "not both"),
        (lambda: CUBE.morph(BALL, 2), ValueError, "t must"),
        (lambda: CUBE.shell(0), ValueError, "thickness"),
        (lambda: CUBE.offset(np.nan), ValueError, "distance"),
        (lambda: CUBE.elongate(-1), ValueError, "lengths"),
        (lambda: CUBE.mirror((0, 0, 0)), ValueError, "normal"),
        (lambda: CUBE.bend(200), ValueError, "centre"),
        (lambda: sdf.plane().bend(1), ValueError, "bounded"),
        (lambda: CUBE.displace(0.1), TypeError, "fn"),
        (lambda: CUBE.displace(lambda p: p), ValueError, "one number"),
        (lambda: CUBE.repeat(-1), ValueError, "spacing"),
        (lambda: CUBE.repeat(1, (2, 2)), ValueError, "count"),
        (lambda: CUBE.repeat(1, 2.5), TypeError, "count"),
        (lambda: CUBE.repeat(1e-9), ValueError, "overlap"),
        (lambda: CUBE.repeat(m.time)((0, 0, 0)), ValueError, "spacing"),
        (lambda: sdf.plane().repeat(1), ValueError, "along y"),
        (lambda: CUBE.repeat_circular(0), ValueError, "count"),
        (lambda: CUBE.repeat_circular(10**7), ValueError, "overlap"),
        (lambda: CUBE.with_material("red"), TypeError, "material"),
        (lambda: sdf.noise(octaves=0), ValueError, "octaves"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_traced_repeat_follows_its_parameters(rng):
    ball = sdf.sphere(0.1).translate((sc.math.param("shift", 0), 0, 0))
    points, params = rng.uniform(-2, 2, (200, 3)), {"shift": 2.3}
    for shape in ball.repeat((1, 0, 0), 9), ball.translate((0, 0, 1)).repeat_circular(12):
        traced = sc.kernel((lambda own: lambda p: own(p))(shape), vectors={"p": 3})
        assert_allclose(traced(points, params=params), shape(points, params=params), atol=1e-5)
