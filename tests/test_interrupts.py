"""Ctrl-C stops each kind of long call, and leaves its objects usable."""

import _thread
import gc
import pickle
import signal
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from device_runs import run_calls_on
from shadecast import _core, sdf
from shadecast import math as m
from solids import scene_of

POINTS = np.random.default_rng(0).uniform(-1, 1, (1000, 3)).astype(np.float32)
MANY = np.broadcast_to(POINTS, (2000, 1000, 3))
SUN = sc.DirectionalLight((1, -2, -1), angular_radius=20, shadow_samples=4096)


@pytest.fixture(autouse=True)
def no_collection():
    """Hypothesis hooks the garbage collector, and an interrupt that lands in its hook is swallowed."""
    gc.disable()
    yield
    gc.enable()


def slow(x, steps=1 << 24):
    return m.loop(steps, lambda i, value: m.sin(value + i), x)


def soup(count):
    corners = np.random.default_rng(0).random((count, 1, 3)) + np.eye(3) / 2
    return sc.Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))


def lit(scene, light):
    scene.add_light(light)
    return scene


def painted(scene, material):
    scene.add(sdf.sphere(2), material)
    return scene


# Each would take from many seconds to days. It gets a scene of a fractal, a floor and a heap of triangles.
CALLS = {
    "render": lambda scene: sc.render(scene, samples=1024, width=1000, height=1000),
    "soft shadows": lambda scene: sc.render(lit(scene, SUN), samples=1024, width=16, height=16),
    "occlusion": lambda scene: sc.render(scene, ambient_occlusion=sc.AmbientOcclusion(samples=4096)),
    "material": lambda scene: sc.render(painted(scene, sc.Material(lambda s: slow(s.position.x)))),
    "volume": lambda scene: sc.render(
        painted(scene, sc.Volume(lambda s: slow(s.position.x, 50) / 9, steps=4096))
    ),
    "one endless ray": lambda scene: scene_of(
        sdf.custom(lambda p: p.y + slow(p.x, 99) / 1e6, lipschitz=1)
    ).cast((0, 1e-3, 0), (1, 0, 0), epsilon=1e-5, max_steps=10_000_000),
    "cast": lambda scene: scene.cast(MANY, POINTS[::-1]),
    "cast_all": lambda scene: scene.cast_all(MANY, POINTS[::-1]),
    "visibility": lambda scene: scene.visibility(MANY, POINTS),
    "closest_point": lambda scene: scene.closest_point(MANY),
    "signed_distance": lambda scene: scene.signed_distance(MANY),
    "shadow_map": lambda scene: sc.shadow_map(scene, SUN, 8192),
    "lamp shadow": lambda scene: sc.lamp.shadow(scene, (0, 3, 0), 9, 2048, led_radius=1, samples=1024),
    "field": lambda scene: sdf.custom(lambda p: slow(p.x, 10_000), lipschitz=1)(MANY),
    "to_mesh": lambda scene: sdf.mandelbulb().to_mesh(cell=0.003),
    "kernel": lambda scene: sc.kernel(lambda x: slow(x))(POINTS),
    "float64 kernel": lambda scene: sc.kernel(lambda x: slow(x))(POINTS.astype(float)),
    "shade": lambda scene: sc.shade(lambda s: slow(s.uv.x), width=64, height=64),
    "render_many": lambda scene: list(sc.render_many(scene, range(1_000_000))),
}


def interrupt(name, call, after):
    # The key is pressed, and the delay measured, by processor time, which other load does not stretch.
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    pressed = time.process_time() + after
    signal.setitimer(signal.ITIMER_PROF, after)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    delay = (time.process_time() - pressed) / sc.get_threads()
    print(f"{name}: stopped after {delay:.3f} s")
    assert delay < 2  # far above the usual, and far below what the call would take


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c(name):
    scene = scene_of(sdf.mandelbulb(), sdf.plane(offset=-2), soup(2000))
    interrupt(name, lambda: CALLS[name](scene), 0.5)
    fresh = pickle.loads(pickle.dumps(scene))
    assert_array_equal(scene.cast((0, 0, 3), POINTS).t, fresh.cast((0, 0, 3), POINTS).t)


@pytest.mark.parametrize(
    "name", ["render", "soft shadows", "occlusion", "material", "volume", "lamp shadow", "shade"]
)
def test_ctrl_c_on_the_emulator(name, monkeypatch):
    scene = scene_of(sdf.mandelbulb(), sdf.plane(offset=-2), soup(2000))
    run_calls_on("emulator", monkeypatch)
    run_on_host, interrupted = _core.cuda.run_on_host, []

    def run_interrupted(*arguments):
        interrupt(name, lambda: run_on_host(*arguments), 0.3)
        interrupted.append(name)

    with monkeypatch.context() as patch:
        patch.setattr(_core.cuda, "run_on_host", run_interrupted)
        CALLS[name](scene)
    assert interrupted == [name]
    assert np.isfinite(sc.render(scene, outputs="depth", width=8, height=8).depth).any()


@pytest.mark.parametrize(
    "query",
    [
        lambda scene: scene.cast((0.7, 0.7, 3), (0, 0, -1)).t,
        lambda scene: scene.closest_point((0, 0, 3)).distance,
    ],
)
def test_ctrl_c_while_a_tree_is_built(query):
    scene = scene_of(soup(1_500_000))
    interrupt("building", lambda: query(scene), 0.05)
    assert 1.5 <= query(scene) < 2


def interrupt_other_library(call):
    """Presses the key once the work has begun, and checks that the caller did not wait for its end."""

    def workers():
        return [each for each in threading.enumerate() if each.name.startswith("shadecast")]

    def press():
        while not over.wait(0.002):
            if any(each.is_alive() for each in workers()):
                return _thread.interrupt_main()

    for each in workers():
        each.join()
    over, finger = threading.Event(), threading.Thread(target=press)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    finger.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        over.set()
        finger.join()
        signal.signal(signal.SIGINT, previous)
    (worker,) = workers()
    worker.join()


def test_ctrl_c_while_an_image_is_saved_or_loaded(tmp_path, rng):
    file, noise = tmp_path / "noise.png", rng.integers(16, size=(6000, 6000, 3), dtype=np.uint8)
    sc.image.save(file, noise)
    interrupt_other_library(lambda: sc.image.save(file, noise[::-1]))
    interrupt_other_library(lambda: sc.image.load(file))
    assert list(tmp_path.iterdir()) == [file]
    assert_array_equal(sc.image.load(file), noise)


def test_ctrl_c_while_a_polygon_is_cleaned_up(rng):
    angles = np.linspace(0, 2 * np.pi, 30_000, endpoint=False)
    spikes = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.5, 1, (len(angles), 1))
    interrupt_other_library(lambda: sdf.polygon(spikes))
