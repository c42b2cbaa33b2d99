"""The compiled march loops and the tile kernel give the bits of the ahead-of-time code."""

import _thread
import itertools
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import _core, sdf
from shadecast import math as m
from shadecast._compute import jit
from solids import scene_of

# Neither side is a multiple of the tile's 16 pixels.
CAMERA = sc.Camera.look_at((1.5, 2, 3), (0, 0, 0), width=101, height=70)
HALF_BOX = sdf.box((1, 2, 2))
SHAPES = {
    "csg": lambda: (sdf.sphere(1) - sdf.sphere(0.8).translate((0, 0.6, 0.5))).scale((1, 0.7, 1)),
    "unbounded": lambda: sdf.plane((0, 1, 0), -0.5) | sdf.sphere(0.3).repeat((1, 0, 1)),
    "dilated": lambda: sdf.folded_fractal().scale(2),
    "intervals": lambda: sdf.custom(lambda p: m.dot(p, p) - 1 + 0.2 * m.sin(5 * p.x)),
    "nan": lambda: sdf.custom(lambda p: m.length(p) - 1 + m.min(m.sqrt(p.x), 0), lipschitz=1),
    "seam": lambda: HALF_BOX.translate((-0.5, 0, 0)) | HALF_BOX.translate((0.5, 0, 0)),
}
_axis_sequences = itertools.product("xyz", repeat=4)


@pytest.fixture
def compiled_names(monkeypatch):
    """The names of the functions that are compiled during the test."""
    _core.native.compile_due()
    names, compile_kernel = [], jit.compile_hot_kernel

    def record_names(ir, function_names, run_passes):
        names.extend(function_names)
        return compile_kernel(ir, function_names, run_passes)

    monkeypatch.setattr(jit, "compile_hot_kernel", record_names)
    yield names
    _core.native.set_policy("by cost")


def assert_independent_of_compiling(compute_arrays):
    _core.native.set_policy("never")
    expected = compute_arrays()
    _core.native.set_policy("always")
    for _ in range(2):
        compute_arrays()
        _core.native.compile_due()
    for actual_array, expected_array in zip(compute_arrays(), expected, strict=True):
        assert_array_equal(actual_array, expected_array)
    return expected


def make_unique_shape():
    """A sphere whose tape has a structure that no earlier call's has."""
    axes = next(_axis_sequences)

    def field(p):
        value = m.length(p) - 1
        for index, axis in enumerate(axes):
            value = m.max(value, getattr(p, axis) * 0.5 - (index + 2))
        return value

    return sdf.custom(field, lipschitz=1)


@pytest.mark.parametrize("name", SHAPES)
def test_tile_kernel_matches_interpreter(name, compiled_names, simd_target):
    scene = sc.Scene()
    scene.add(SHAPES[name](), transform=sc.transforms.trs(position=(0.1, 0, 0), scale=(1, 1, 0.8)))

    def render_geometry():
        frame = sc.render(scene, CAMERA, ("depth", "normal", "object_id"))
        return (
            frame.depth,
            frame.normal,
            frame.object_id,
            sc.render(scene, CAMERA, "depth", max_steps=4).depth,
        )

    depth, *_ = assert_independent_of_compiling(render_geometry)
    assert np.isfinite(depth).mean() > 0.02


@pytest.mark.parametrize("name", SHAPES)
def test_batch_kernels_match_interpreter(name, compiled_names, rng, simd_target):
    scene = scene_of(SHAPES[name]())
    origins, directions = rng.uniform(-1.5, 1.5, (2, 1500, 3))
    origins[:40, 0] = directions[:40, 0] = 0  # in the plane of the seam

    def cast_rays():
        hits, limited = scene.cast(origins, directions), scene.cast(origins, directions, max_steps=5)
        occluded = scene.occluded(origins, directions, t_max=1)
        return hits.t, hits.normal, limited.t, limited.exhausted, occluded

    t, *_ = assert_independent_of_compiling(cast_rays)
    assert np.isfinite(t).mean() > 0.02


def test_lit_frame_of_several_fields_matches_interpreter(compiled_names):
    scene = scene_of(SHAPES["csg"](), sdf.plane((0, 1, 0), -0.7))
    scene.add_light(sc.DirectionalLight((-1, -2, -1), angular_radius=5))

    def render_frame():
        outputs = ("color", "depth", "steps")
        frame = sc.render(scene, CAMERA, outputs, ambient_occlusion=sc.AmbientOcclusion(0.5, 16))
        return frame.color, frame.depth, frame.steps

    assert_independent_of_compiling(render_frame)


def test_tile_kernel_overwrites_every_pixel_of_out(compiled_names):
    outputs = ("depth", "normal", "object_id")
    frame = sc.render(sdf.plane(), CAMERA, outputs)
    scene = scene_of(sdf.sphere(0.5).translate((-0.8, 0, 0)), sdf.box(0.5).translate((0.8, 0, 0)))
    expected = assert_independent_of_compiling(lambda: [sc.render(scene, CAMERA, outputs).normal])
    sc.render(scene, CAMERA, outputs, out=frame)
    assert_array_equal(frame.normal, expected[0])
    assert_array_equal(np.isfinite(frame.depth), frame.normal.any(axis=-1))
    assert_array_equal(frame.object_id >= 0, frame.normal.any(axis=-1))


def test_hot_field_gets_kernels(compiled_names):
    scene = scene_of(make_unique_shape())
    _core.native.set_policy("always")
    sc.render(scene, CAMERA, "depth")
    _core.native.compile_due()
    assert {"render_tile", "march", "refine"} <= set(compiled_names)


def test_small_frame_compiles_nothing(compiled_names):
    sc.render(make_unique_shape(), CAMERA, "depth")
    _core.native.compile_due()
    assert compiled_names == []


def test_compiled_march_loop_stops_on_interrupt(compiled_names):
    def field(p):
        return p.y + m.loop(999, lambda index, value: m.cos(value + index), p.x) / 1e6

    scene = scene_of(sdf.custom(field, lipschitz=1))

    def cast_parallel_ray(max_steps):
        scene.cast((0, 1e-3, 0), (1, 0, 0), epsilon=1e-5, max_steps=max_steps)

    _core.native.set_policy("always")
    cast_parallel_ray(10)
    _core.native.compile_due()
    assert "march" in compiled_names
    timer = threading.Timer(0.1, _thread.interrupt_main)
    start = time.monotonic()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        cast_parallel_ray(10_000_000)  # about a minute
    assert time.monotonic() - start < 3


def test_pruned_code_is_compiled_and_matches_interpreter(compiled_names, is_widest_target):
    rng = np.random.default_rng(3)
    spheres = [
        sdf.sphere(radius).translate(center)
        for radius, center in zip(
            rng.choice([0.1, 0.2, 1.0], 300, p=[0.5, 0.49, 0.01]), rng.uniform(-1, 1, (300, 3)), strict=True
        )
    ]
    scene = scene_of(sdf.union(*spheres, smooth=0.05) - sdf.box((3, 0.2, 0.5)))

    def render_arrays():
        frame = sc.render(scene, CAMERA, outputs=("depth", "normal", "steps"))
        return frame.depth, frame.normal, frame.steps

    depth, _, _ = assert_independent_of_compiling(render_arrays)
    assert np.isfinite(depth).mean() > 0.2
    assert compiled_names.count("segment0") >= 3 or not is_widest_target
