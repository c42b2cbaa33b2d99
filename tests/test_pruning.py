"""Pruned and unpruned programs agree."""

from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from catalogue import CODES, OPERATORS, solid
from expressions import BASIC, TRACED, random_formula
from shadecast import _core, sdf
from shadecast import math as m

CAMERA = sc.Camera.look_at((1.5, 2, 3), (0, 0, 0), fov=40, width=96, height=64)


@contextmanager
def unpruned():
    _core.expr.set_pruning(False)
    try:
        yield
    finally:
        _core.expr.set_pruning(True)


def both_ways(use, make):
    """A shape keeps its programs, so each way gets a new one."""
    with unpruned():
        expected = use(make())
    return use(make()), expected


def random_solid(rng, parts):
    if parts == 1:
        size = rng.uniform(0.05, 0.2)
        primitives = [
            sdf.sphere(size),
            sdf.box(size * rng.uniform(0.5, 2, 3)),
            sdf.torus(size, size / 3),
            sdf.cone(size, 2 * size),
            sdf.cylinder(size / 2, 3 * size).scale((1, 1, 1.5)),
        ]
        return (
            primitives[rng.integers(5)]
            .rotate(rng.uniform(0, 360), rng.normal(size=3))
            .translate(rng.uniform(-1, 1, 3))
        )
    smooth, first = rng.choice([0, 0.03, 0.2]), rng.integers(1, parts)
    a, b = random_solid(rng, max(first, parts - first)), random_solid(rng, min(first, parts - first))
    choice = rng.random()
    if choice < 0.1:
        a = sdf.intersection(a, sdf.sphere(1.3), smooth=smooth)
    return sdf.difference(a, b.scale(1.5), smooth=smooth) if choice > 0.85 else sdf.union(a, b, smooth=smooth)


def cloud(rng, count=20_000):
    """Points in clumps, which make the tree grow deep, and scattered over many scales."""
    clumps = rng.uniform(-1, 1, (20, 1, 3)) + rng.normal(0, 0.02, (20, count // 20, 3))
    scattered = rng.normal(size=(2000, 3)) * 10 ** rng.uniform(-2, 4, (2000, 1))
    return np.concatenate([clumps.reshape(-1, 3), scattered, [[np.nan, 0, 0], [np.inf, 0, 0]]]).astype(
        np.float32
    )


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("seed", range(4))
def test_random_csg_has_the_same_values_and_normals(seed, rng):
    points = cloud(rng)
    pruned, whole = both_ways(
        lambda shape: (shape(points), shape.normal(points)),
        lambda: random_solid(np.random.default_rng(seed), 60),
    )
    assert_array_equal(pruned[0], whole[0])
    assert_array_equal(pruned[1], whole[1])


@pytest.mark.parametrize("seed", range(24))
def test_random_formulas_have_the_same_values_nan_included(seed, rng):
    orderings = ["min", "max"] * 12 + [
        "smooth_min",
        "smooth_max",
        "select",
        "less",
        "abs",
        "neg",
        "add",
        "sub",
    ] * 3
    formulas = [random_formula(100 * seed + i, orderings + sorted(BASIC) * (i % 2), 30) for i in range(24)]

    def field(p):
        value = 9.0
        for i, formula in enumerate(formulas):
            term = formula(TRACED, *p)
            term = m.where(term == term, term, 1) if i % 12 != seed % 24 else term
            value = (m.min, m.max, m.min)[i % 3](value, term)
        return value

    points = cloud(rng, 10_000)
    assert_array_equal(*both_ways(lambda shape: shape(points), lambda: sdf.custom(field)))


def assert_same_hits(pruned, whole, tolerance=2e-3):
    both = np.isfinite(pruned) & np.isfinite(whole)
    assert both.mean() > 0.05
    assert (np.isfinite(pruned) != np.isfinite(whole)).mean() < 0.001
    assert np.mean(np.abs(pruned[both] - whole[both]) > tolerance) < 0.002


@pytest.mark.parametrize("seed", range(4))
def test_random_csg_gives_the_same_picture_and_hits(seed, rng):
    origins, directions = rng.uniform(-1, 1, (2, 3000, 3))

    def use(shape):
        scene = sc.Scene()
        scene.add(shape | sdf.plane((0, 1, 0), -1) if seed % 2 else shape)
        scene.add_light(sc.DirectionalLight((-1, -2, -1)))
        return sc.render(scene, CAMERA), scene.cast(origins, directions).t

    pruned, whole = both_ways(use, lambda: random_solid(np.random.default_rng(seed), 80))
    assert_same_hits(pruned[0].depth, whole[0].depth)
    assert_same_hits(pruned[1], whole[1])
    assert np.mean(np.abs(pruned[0].color - whole[0].color) > 0.01) < 0.003


def random_model(rng):
    """Parts from the whole catalogue, each under one more operator."""
    parts = []
    while len(parts) < 12:
        part = solid(code := rng.choice(CODES))
        if np.isfinite(part.bounds).all() and not code.startswith(
            ("fractal", "folded", "mandelbulb", "custom")
        ):
            part = OPERATORS[rng.integers(len(OPERATORS))](part.scale(1 / np.abs(part.bounds).max()), rng)
            parts.append(
                part.scale(0.4)
                .rotate(rng.uniform(0, 360), rng.normal(size=3))
                .translate(rng.uniform(-1, 1, 3))
            )
    joint = {rng.choice(["smooth", "chamfer"]): rng.choice([0, 0.05])}
    return sdf.difference(sdf.union(*parts[2:], **joint), *parts[:2], **joint)


@pytest.mark.parametrize("seed", range(6))
def test_every_operator_gives_the_same_values_picture_and_hits(seed, rng):
    points, (origins, directions) = cloud(rng, 4000), rng.uniform(-1, 1, (2, 2000, 3))

    def use(shape):
        scene = sc.Scene()
        scene.add(shape)
        return shape(points), sc.render(scene, CAMERA, "depth").depth, scene.cast(origins, directions).t

    pruned, whole = both_ways(use, lambda: random_model(np.random.default_rng(seed)))
    assert_array_equal(pruned[0], whole[0])
    assert_same_hits(pruned[1], whole[1], tolerance=0.01)
    assert_same_hits(pruned[2], whole[2])


@pytest.mark.parametrize("slope", [1, 30], ids=["distances", "no distances"])
def test_custom_parts_give_the_same_picture(slope, rng):
    centres = rng.uniform(-1, 1, (40, 3))
    ball = sdf.custom(lambda p: slope * (m.length(p) - 0.15))
    assert_same_hits(
        *both_ways(
            lambda shape: sc.render(shape, CAMERA).depth, lambda: sdf.union(*map(ball.translate, centres))
        ),
        tolerance=0.02,
    )  # a grazing ray stops anywhere within the tolerance of a custom field


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
def test_thousands_of_spheres_match_the_closed_form(scale, rng):
    centres, radius = scale * rng.uniform(-1, 1, (3000, 3)), scale * 0.02
    shape = sdf.union(*(sdf.sphere(radius).translate(centre) for centre in centres))
    scene = sc.Scene()
    scene.add(shape)
    origin, directions = scale * np.array([0, 0, 3.0]), rng.normal((0, 0, -1), (0.2, 0.2, 0), (500, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    along = directions @ (centres - origin).T
    half_chord_squared = radius**2 - (((centres - origin) ** 2).sum(axis=1) - along**2)
    expected = np.where(half_chord_squared > 0, along - np.sqrt(np.abs(half_chord_squared)), np.inf).min(
        axis=1
    )
    clear = np.abs(half_chord_squared).min(axis=1) > (0.05 * radius) ** 2  # not a graze
    assert_allclose(scene.cast(origin, directions).t[clear], expected[clear], rtol=2e-5)


def test_a_picture_does_not_depend_on_what_was_rendered_before(rng):
    def use(shape):
        return sc.render(shape, CAMERA, outputs=("depth", "steps"))

    fresh, used = (random_solid(np.random.default_rng(0), 80) for _ in range(2))
    sc.render(used, sc.Camera.look_at((-1, 0, 1), (0, 0, 0), width=200, height=200))
    assert_array_equal(use(used).depth, use(fresh).depth)
    with unpruned():  # shows that these shapes are pruned at all: far cells shorten steps
        assert (use(random_solid(np.random.default_rng(0), 80)).steps != use(fresh).steps).any()
