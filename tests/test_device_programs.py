"""Formulas on the scalar targets, in each form: inline, called, interpreted and pruned."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from device_runs import copy_to_host
from expressions import BASIC, FUSED, TRACED, evaluate_on_device, interpreted
from ptxas import assemble_ptx
from shadecast import math as m
from shadecast import sdf
from shadecast._compute import jit, launch
from solids import scene_of
from test_pruning import random_solid

CAMERA = sc.Camera.look_at((1.5, 2, 3), (0, 0, 0), fov=40, width=96, height=64)
UNIT_BOUNDS = ((-1, -1, -1), (1, 1, 1))
FORMULAS = list((BASIC | FUSED).values())


@pytest.fixture
def device(device):
    return device.name


@pytest.fixture
def jobs(monkeypatch):
    """The kernel jobs that are launched during the test."""
    recorded, get_kernel = [], launch._get_kernel
    monkeypatch.setattr(
        launch, "_get_kernel", lambda device, job: recorded.append(job) or get_kernel(device, job)
    )
    return recorded


def is_interpreted(job):
    return b"interpreter" in job.structure


def lengthen(value, x):
    """`value`, through a tape too long to compile. It adds 0 wherever x is finite."""
    for step in range(1100):
        x = m.min(x, step + 2.0) * 0.5
    return value + m.floor(m.abs(x) * 1e-30)


def make_spheres(rng, count, smooth=0.03):
    centers = rng.uniform(-1, 1, (count, 3))
    return sdf.union(*(sdf.sphere(0.08).translate(center) for center in centers), smooth=smooth)


def assert_frames_agree(scene, device, camera=CAMERA):
    # Devices start their rays at different depths, so their hits agree only within the marcher's tolerance.
    outputs, options = ("depth", "normal", "color"), {"epsilon": 1e-4}
    expected = sc.render(scene, camera, outputs, **options)
    actual = copy_to_host(sc.render(scene, camera, outputs, device=device, **options))
    hit = np.isfinite(expected.depth)
    assert hit.sum() > 200
    # A ray within rounding of an edge can land on either side.
    with np.errstate(invalid="ignore"):
        differs = (np.isfinite(actual.depth) != hit) | (abs(actual.depth - expected.depth) > 1e-3)
    for name in "normal", "color":
        differs |= abs(getattr(actual, name) - getattr(expected, name)).max(axis=2) > 0.01
    assert differs.sum() <= 0.005 * hit.sum()


def test_every_operation_matches_the_interpreter(device, rng):
    special = list(itertools.product([np.nan, np.inf, -np.inf, 0.0, 1.5, -2e7], repeat=3))
    points = np.concatenate([special, rng.uniform(-2, 2, (200, 3))])
    for name, formula in (BASIC | FUSED).items():
        actual = evaluate_on_device(formula, points, device)
        assert_allclose(actual, interpreted(formula, points), rtol=1e-5, atol=1e-6, err_msg=name)


def test_the_bytecode_has_every_operation_and_function(device, jobs, rng):
    texture = sc.Texture(rng.random((5, 7, 3)).astype(np.float32))

    def formula(f, x, y, z):
        results = [each(f, x, y, z + 3) for each in FORMULAS]
        results += [
            *texture(m.vec2(x, y), level=z),
            m.loop(2000, lambda i, v: v * 0.5 + y, x, until=lambda i, v: i > 4),
        ]
        results += [m.length(m.vec3(x + m.param("shift", 0), y - 1, z + 2)) * m.param("scale", 1)]
        total = 0.0
        for index, result in enumerate(results):
            total = m.where(m.param("index", 0) == index, result, total)
        return lengthen(total, z)

    points = rng.uniform(-0.9, 0.9, (100, 3))
    for index in range(len(FORMULAS) + 5):
        params = {"index": index, "shift": 0.25 * index, "scale": -2.0}
        actual = evaluate_on_device(formula, points, device, params)
        assert_allclose(actual, interpreted(formula, points, params), rtol=1e-5, atol=1e-6, err_msg=index)
    assert is_interpreted(jobs[0])
    assert len({job.structure for job in jobs}) == 1


def test_the_bytecode_keeps_many_values_and_results(device, jobs):
    def shader(s):
        terms = [m.sin(s.uv.x * index + s.uv.y) for index in range(1, 150)]
        forward, backward = sum(terms), sum(term * index for index, term in enumerate(reversed(terms)))
        return forward, backward / 100, forward, s.uv.y

    actual = sc.shade(shader, width=16, height=8, device=device)
    assert_allclose(actual, sc.shade(shader, width=16, height=8), atol=1e-3)
    assert is_interpreted(jobs[0])


@pytest.mark.parametrize("wrap", ["repeat", "clamp", "mirror", "border"])
@pytest.mark.parametrize("filter_name", ["nearest", "bilinear", "mipmap"])
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 4), (np.float32, 1)])
def test_textures_and_their_derivatives_match(device, wrap, filter_name, dtype, channels, rng):
    pixels = (rng.random((11, 6, channels)) * (255 if dtype == np.uint8 else 1)).astype(dtype)
    texture = sc.Texture(pixels.squeeze(), wrap=wrap, filter=filter_name)

    def shader(s):
        value = texture(s.uv * 3.03 - 1.011, level=s.uv.x * 5 - 1)
        return value + m.ddx(value) - m.ddy(value)

    assert_allclose(
        sc.shade(shader, width=31, height=17, device=device), sc.shade(shader, width=31, height=17), atol=2e-5
    )


def make_grid_shape():
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, count) for count in (17, 20, 23)], indexing="ij")
    return sdf.grid(np.sqrt(x * x + 2 * y * y + z * z) - 0.8, bounds=UNIT_BOUNDS)


def make_star_shape():
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    radii = 0.7 + 0.3 * (np.arange(60) % 2)
    return sdf.polygon(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])).extrude(0.5)


def make_custom_shape(field, lipschitz):
    """Without `lipschitz`, a jump in the field's magnitude makes rays march it by intervals."""
    if lipschitz is None:
        return sdf.custom(lambda p: field(p) * m.where(p.x > 0.3, 9, 1), bounds=UNIT_BOUNDS)
    return sdf.custom(field, lipschitz=lipschitz, bounds=UNIT_BOUNDS)


def make_loop_shape(lipschitz):
    def field(p):
        folded = m.loop(500, lambda i, q: m.abs(q.yzx) - 0.1, p, until=lambda i, q: i > 2)
        return m.length(folded) - 0.4

    return make_custom_shape(field, lipschitz)


def make_wave_shape(lipschitz):
    """Its values are compiled, but not its duals or intervals."""

    def field(p):
        return m.length(p) - 0.8 + sum(m.sin(p.x * index + p.y) for index in range(1, 35)) * 0.001

    return make_custom_shape(field, lipschitz)


def make_bump_shape(rng):
    """Pruned, but without a Lipschitz bound."""
    centers = rng.uniform(-0.8, 0.8, (150, 3))

    def field(p):
        value = 1.0
        for center in centers:
            value = m.min(value, m.dot(p - center, p - center) * 5 - 0.1)
        return value

    return make_custom_shape(field, None)


SHAPES = {
    "grid": lambda _: make_grid_shape(),
    "outline": lambda _: make_star_shape(),
    "loop": lambda _: make_loop_shape(1),
    "loop on intervals": lambda _: make_loop_shape(None),
}
INTERPRETED_SHAPES = {
    "interpreted duals": lambda _: make_wave_shape(2),
    "interpreted intervals": lambda _: make_wave_shape(None),
    "blended spheres": lambda rng: make_spheres(rng, 400),
    "spheres": lambda rng: make_spheres(rng, 400, smooth=0),
    "unbounded": lambda rng: make_spheres(rng, 250) | sdf.plane().translate((0, -1, 0)),
    "mixed parts": lambda rng: random_solid(rng, 150),
    "pruned functions": lambda rng: make_spheres(rng, 250) | make_star_shape() | make_grid_shape().scale(0.5),
    "pruned intervals": make_bump_shape,
}


@pytest.mark.parametrize("name", SHAPES | INTERPRETED_SHAPES)
def test_shapes_render_as_on_the_cpu(name, device, jobs, rng):
    scene = scene_of((SHAPES | INTERPRETED_SHAPES)[name](rng))
    scene.add_light(sc.DirectionalLight((1, -2, -1)))
    assert_frames_agree(scene, device)
    assert is_interpreted(jobs[0]) == (name in INTERPRETED_SHAPES)
    assert (b":i-" in jobs[0].structure) == name.endswith("intervals")


def test_soft_shadows_and_occlusion_pass_through_a_pruned_field(device, rng):
    scene = scene_of(make_spheres(rng, 250), sdf.box((4, 0.1, 4)).translate((0, -1.2, 0)))
    scene.add_light(sc.DirectionalLight((1, -2, -1), angular_radius=3))
    options = {"outputs": "color", "ambient_occlusion": sc.AmbientOcclusion()}
    actual = np.asarray(sc.render(scene, CAMERA, device=device, **options).color)
    assert abs(actual - sc.render(scene, CAMERA, **options).color).mean() < 0.005


def test_a_ray_that_starts_inside_a_pruned_field_hits_it_on_the_way_out(device, rng):
    camera = sc.Camera.look_at((0, 0, 0), (0, 0, -1), fov=80, width=32, height=32)
    assert_frames_agree(scene_of(make_spheres(rng, 250) | sdf.sphere(0.7)), device, camera)


def test_painted_parts_keep_their_materials(device, jobs, rng):
    parts = [
        sdf.sphere(0.12).translate(center).with_material(sc.Material(tuple(rng.random(3))))
        for center in rng.uniform(-1, 1, (300, 3))
    ]
    assert_frames_agree(scene_of(sdf.union(*parts)), device)
    assert jobs[0].structure.count(b"interpreter1,") >= 2  # with a tree: the field, and the material


def test_dozens_of_structures_share_an_interpreter(device, jobs):
    def make_part(number):
        def field(p):
            value = m.length(p) - 0.1
            for bit in f"{number:06b}":
                value = (
                    m.max(value, p.x - 0.08) * 0.99
                    if bit == "1"
                    else m.min(value, m.length(p.xy) + 0.1) * 0.99
                )
            return value

        return sdf.custom(field, lipschitz=1, bounds=np.multiply(UNIT_BOUNDS, 0.15)).translate(
            np.array(np.unravel_index(number, (4, 4, 4))) * 0.5 - 0.75
        )

    assert_frames_agree(scene_of(*map(make_part, range(64))), device)
    assert 1 <= jobs[0].structure.count(b"interpreter") <= 2


def test_the_tree_does_not_depend_on_earlier_use_or_on_the_thread_count(device):
    def render_steps(thread_count, is_warm):
        scene = scene_of(make_spheres(np.random.default_rng(1), 300))
        if is_warm:
            sc.render(scene, CAMERA)
        previous_count = sc.get_threads()
        sc.set_threads(thread_count)
        try:
            return np.asarray(sc.render(scene, CAMERA, "steps", device=device).steps)
        finally:
            sc.set_threads(previous_count)

    assert_array_equal(render_steps(1, False), render_steps(4, True))


def test_the_code_of_a_large_union_is_small_and_assembles(jobs, rng):
    for count in 500, 2000:
        sc.render(make_spheres(rng, count), CAMERA, "normal", device="emulator")
    assert jobs[0].structure == jobs[-1].structure
    ptx = jit.emit_ptx(jobs[0].emit_module(True), "sm_75")
    assert ptx.count("\n") < 3000
    assert "registers" in assemble_ptx(ptx, "sm_75")


def test_slow_paths_and_functions_assemble(jobs, rng):
    texture = sc.Texture(rng.random((4, 4, 4)).astype(np.float32))
    sc.shade(
        lambda s: sum(each(TRACED, *texture(s.uv).xyz) for each in FORMULAS),
        width=1,
        height=1,
        device="emulator",
    )
    sc.render(
        make_star_shape() | make_grid_shape() | make_loop_shape(None), CAMERA, "normal", device="emulator"
    )
    for job in jobs:
        assert "registers" in assemble_ptx(jit.emit_ptx(job.emit_module(True), "sm_61"), "sm_61")
