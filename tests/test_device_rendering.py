"""What is particular to rendering on a device. The other rendering tests run there too: see every_device."""

import gc
import pickle
import re
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import shadecast as sc
from device_kernels import get_device_or_skip
from device_runs import copy_to_host
from device_scenes import CAMERA, SCENES, hard_shadows, make_ball_mesh
from ptxas import assemble_ptx
from shadecast import math as m
from shadecast import sdf
from shadecast._compute import jit, launch
from solids import scene_of, wall

OUTPUTS = "color", "depth", "distance", "normal", "position", "object_id", "primitive_id", "uv", "exhausted"


@pytest.fixture
def device(device):
    return device.name


def record_calls(monkeypatch, device, method):
    """The first argument of each later call of one of the device's methods."""
    owner, arguments = type(get_device_or_skip(device)), []
    original = getattr(owner, method)

    def record(self, argument, *others):
        arguments.append(argument)
        return original(self, argument, *others)

    monkeypatch.setattr(owner, method, record)
    return arguments


def record_allocations(monkeypatch, device):
    """Weak references to the tables that are uploaded from now on, with their sizes."""
    owner, tables = type(get_device_or_skip(device)), []
    original = owner._allocate

    def record(self, size, is_output):
        buffer = original(self, size, is_output)
        if not is_output:
            tables.append((weakref.ref(buffer), size))
        return buffer

    monkeypatch.setattr(owner, "_allocate", record)
    return tables


@pytest.mark.parametrize("make_scene", SCENES)
def test_devices_agree_within_the_documented_tolerances(device, make_scene):
    scene, camera, options = make_scene()
    expected = sc.render(scene, camera, OUTPUTS, **options)
    actual = copy_to_host(sc.render(scene, camera, OUTPUTS, device=device, **options))
    # A ray within rounding of an edge can land on either side, so those pixels are only counted.
    differs = (actual.object_id != expected.object_id) | (actual.primitive_id != expected.primitive_id)
    pixel_width = np.minimum(expected.depth, 1e30) / camera.focal[0]
    depth_range = np.ptp(
        [
            function(np.minimum(expected.depth, 1e9), 3)
            for function in (ndimage.minimum_filter, ndimage.maximum_filter)
        ],
        axis=0,
    )
    interior = np.isfinite(expected.depth) & (depth_range < 10 * pixel_width)
    assert interior.sum() > 150
    assert differs.sum() <= 2
    assert not actual.exhausted.any()
    interior &= ~differs
    for name in "depth", "distance", "position":
        error = np.abs(getattr(actual, name)[interior] - getattr(expected, name)[interior]).T
        assert (error <= 0.05 * pixel_width[interior]).all(), name
    assert_allclose(actual.uv[interior], expected.uv[interior], atol=1e-4)
    assert np.median(np.abs(actual.normal - expected.normal)[interior]) < 1e-3
    assert np.abs(actual.color - expected.color).mean() < 5e-4


@pytest.mark.parametrize("make_scene", SCENES)
def test_ptxas_assembles_the_kernels_of_a_frame(make_scene, monkeypatch):
    jobs = []
    monkeypatch.setattr(launch, "_get_kernel", lambda _, job: jobs.append(job))
    monkeypatch.setattr(launch.Launch, "run", lambda *_: None)
    scene, camera, options = make_scene()
    sc.render(scene, camera, (*OUTPUTS, "steps", "ambient_occlusion"), device="emulator", **options)
    for job in {job.structure: job for job in jobs}.values():
        assert re.search(
            r"Used \d+ registers", assemble_ptx(jit.emit_ptx(job.emit_module(True), "sm_90"), "sm_90")
        )


@pytest.mark.parametrize("architecture", ["sm_61", "sm_75", "sm_86"])
def test_ptxas_assembles_lamp_shadows_and_shaders_for_older_cards(architecture, monkeypatch):
    jobs = []
    monkeypatch.setattr(launch, "_get_kernel", lambda _, job: jobs.append(job))
    monkeypatch.setattr(launch.Launch, "run", lambda *_: None)
    scene, camera, _ = hard_shadows()
    for radius in 0, 0.1:
        sc.lamp.shadow(scene, (0, 3, 0), led_radius=radius, resolution=8, device="emulator")
    frame = sc.render(scene, camera)
    sc.shade(lambda s: s.neighbor(1, 0).color * m.sin(s.frame.depth), frame=frame, device="emulator")
    assert len(jobs) == 3
    for job in jobs:
        assert "registers" in assemble_ptx(jit.emit_ptx(job.emit_module(True), architecture), architecture)


def test_new_numbers_compile_nothing_and_upload_no_geometry(device, monkeypatch):
    scene = sc.Scene()
    texture = sc.Texture(np.random.default_rng(0).random((64, 64, 3)))
    mesh_id = scene.add(make_ball_mesh(), sc.Material(sc.Triplanar(texture)))
    ring = sdf.torus(1, m.param("tube", 0.2)).rotate(40 * m.time, (1, 0, 0))
    scene.add(ring, sc.Material(lambda s: m.vec3(m.param("red", 0.5), 0.2, 0.2)))
    tables = record_allocations(monkeypatch, device)
    first = sc.render(scene, CAMERA, device=device)
    assert sum(size for _, size in tables) > 50_000
    tables.clear()
    compiled = record_calls(monkeypatch, device, "compile")

    camera = sc.Camera.look_at((3, 1, 3), (0, 0, 0), width=101, height=75)
    scene.set_transform(mesh_id, sc.transforms.trs(position=(0.3, 0.2, 0)))
    options = {"time": 1.0, "params": {"tube": 0.1, "red": 0.9}}
    second = sc.render(scene, camera, device=device, **options)
    assert (compiled, tables) == ([], [])
    assert np.abs(np.asarray(second.color) - sc.render(scene, camera, **options).color).mean() < 5e-4
    assert np.abs(np.asarray(second.color) - np.asarray(first.color)).mean() > 0.01


def test_a_dropped_mesh_is_freed_by_the_next_call(device, monkeypatch):
    tables = record_allocations(monkeypatch, device)
    sc.render(make_ball_mesh(), CAMERA, device=device)
    assert tables
    gc.collect()
    sc.render(sdf.sphere(1), CAMERA, device=device)
    assert [reference() for reference, _ in tables] == [None] * len(tables)


def test_running_out_of_memory_leaves_the_scene_usable(device, monkeypatch):
    scene = scene_of(make_ball_mesh())

    def fail(self, size, is_output):
        if is_output:
            return original(self, size, is_output)
        raise MemoryError("no room for a table")

    with monkeypatch.context() as patch:
        original = type(get_device_or_skip(device))._allocate
        patch.setattr(type(get_device_or_skip(device)), "_allocate", fail)
        with pytest.raises(MemoryError, match="no room"):
            sc.render(scene, CAMERA, device=device)
    assert_allclose(sc.render(scene, CAMERA, device=device).depth, sc.render(scene, CAMERA).depth, rtol=1e-5)


def test_out_is_overwritten_in_place(device):
    scene = scene_of(sdf.sphere(m.param("radius", 1)))
    frame = sc.render(scene, CAMERA, device=device)
    address = frame.depth.address
    assert sc.render(scene, CAMERA, out=frame, params={"radius": 0.5}, device=device) is frame
    assert frame.depth.address == address
    assert_array_equal(frame.depth, sc.render(scene, CAMERA, params={"radius": 0.5}, device=device).depth)


def test_out_must_be_on_the_device_of_the_call(device):
    ball = sdf.sphere(1)
    with pytest.raises(ValueError, match=f"out.color must be a DeviceArray on device '{device}'"):
        sc.render(ball, CAMERA, out=sc.render(ball, CAMERA), device=device)
    frame = sc.render(ball, CAMERA, device=device)
    with pytest.raises(ValueError, match=f"out.color is on device '{device}'"):
        sc.render(ball, CAMERA, out=frame)
    frame.normal = frame.depth
    with pytest.raises(ValueError, match=r"out.normal must have shape \(75, 101, 3\)"):
        sc.render(ball, CAMERA, out=frame, device=device)


def test_results_stay_on_the_device_and_save_show_and_pickle(device, tmp_path):
    frame = sc.render(hard_shadows()[0], CAMERA, OUTPUTS, device=device)
    assert {getattr(frame, name).device for name in OUTPUTS} == {device}
    host = copy_to_host(frame)
    assert_array_equal(frame.to_uint8(), host.to_uint8())
    assert frame._repr_png_() == host._repr_png_()
    assert_array_equal(sc.effects.outline(frame).color, sc.effects.outline(host).color)
    for suffix in ".png", ".exr":
        frame.save(tmp_path / f"frame{suffix}")
    assert_array_equal(sc.image.load(tmp_path / "frame.png"), host.to_uint8())
    for copy in sc.Frame.load(tmp_path / "frame.exr"), pickle.loads(pickle.dumps(frame)):
        assert type(copy.depth) is np.ndarray
        assert_array_equal(copy.position, host.position)


def test_a_shadow_map_on_a_device_is_sampled_shown_and_pickled(device):
    shadows = sc.shadow_map(sdf.sphere(1), sc.DirectionalLight((0, -1, 0)), 64, device=device)
    assert shadows.depth.device == device
    for each in shadows, pickle.loads(pickle.dumps(shadows)):
        assert each.sample([(0, -2, 0), (0, 1.5, 0)]).tolist() == [0, 1]
    assert shadows._repr_png_() == copy_to_host(shadows)._repr_png_()
    assert_array_equal(shadows.atlas(), copy_to_host(shadows).atlas())


@pytest.mark.parametrize("shader", [lambda s: s.frame.color.bgra, lambda s: s.neighbor(-3, -2).color])
def test_a_shader_may_overwrite_the_image_that_it_reads(device, shader):
    frame = sc.render(hard_shadows()[0], CAMERA, "color", device=device)
    expected = sc.shade(shader, frame=copy_to_host(frame))
    assert sc.shade(shader, frame=frame, out=frame.color, device=device) is frame.color
    assert_array_equal(frame.color, expected)


def test_a_shader_reads_every_dtype_of_a_frame(device):
    def shader(s):
        right = s.neighbor(1, 0)
        return m.vec4(
            s.frame.position.x,
            right.position.y,
            s.frame.object_id + right.object_id,
            right.exhausted + s.frame.exhausted,
        )

    frame = sc.render(scene_of(wall(), sdf.sphere(1)), CAMERA, OUTPUTS, max_steps=4, device=device)
    assert np.asarray(frame.exhausted).any()
    assert_array_equal(
        sc.shade(shader, frame=frame, device=device), sc.shade(shader, frame=copy_to_host(frame))
    )


def test_more_lights_than_fit_in_constant_memory(device):
    scene = scene_of(wall(), ambient=0)
    for _ in range(1000):
        scene.add_light(sc.DirectionalLight((0, 0, -1), intensity=1e-3, shadows=None))
    camera = sc.Camera.look_at((0, 0, 1), (0, 0, 0), width=4, height=4)
    assert_allclose(sc.render(scene, camera, device=device).color, sc.render(scene, camera).color, rtol=1e-4)


def test_a_profile_times_the_kernel(device):
    profile = sc.render(hard_shadows()[0], CAMERA, profile=True, device=device).profile
    assert (profile.programs, profile.batches, list(profile.seconds)) == (1, 7 * 10, ["kernel"])
    assert profile.seconds["kernel"] > 0


def test_operators_and_plots_copy_to_the_host(device):
    ball = sdf.sphere(1)
    depth = sc.render(ball, CAMERA, "depth", device=device).depth
    host = np.asarray(depth)
    assert_array_equal((depth < 5) & (2 * depth - 1 > 7.5), (host < 5) & (2 * host - 1 > 7.5))
    assert float(depth[40][50]) == host[40, 50] < 5
    with pytest.raises(AttributeError, match=r"'min': convert it with np\.asarray"):
        depth.min()
    assert sdf.plot_steps(ball, CAMERA, device=device)._repr_png_().startswith(b"\x89PNG")
