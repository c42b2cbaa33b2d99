"""render_many: here, on threads, on processes and on a Dask cluster."""

import concurrent.futures
import itertools
import multiprocessing
import os
import pickle
import signal
import tempfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import _many, sdf
from solids import cube, scene_of

CAMERA = sc.Camera.look_at((1, 2, 4), (0, 0, 0), width=32, height=24)
TIMES = np.linspace(0, 1, 12)


@pytest.fixture
def scene():
    return scene_of(sdf.sphere(0.5 + sc.math.time), cube())


def assert_frames_at_the_times(frames, scene, times=TIMES):
    assert_array_equal(
        [each.color for each in frames], [sc.render(scene, CAMERA, time=t).color for t in times]
    )


class Inline(concurrent.futures.Executor):
    """One worker that is handed its work as a pickle, at once."""

    def __init__(self):
        self.sizes = []

    def submit(self, work):
        self.sizes.append(len(message := pickle.dumps(work)))
        future = concurrent.futures.Future()
        future.set_result(pickle.loads(message)())
        return future


def test_views_may_be_cameras_times_or_dicts(scene):
    views = [
        sc.Camera.look_at((0, 0, -4), (0, 0, 0), width=1, height=1),
        0.25,
        {"time": 1, "outputs": "normal"},
    ]
    ahead = sc.Camera.look_at((0, 0, -3), (0, 0, 0), width=1, height=1)
    first, second, third = sc.render_many(scene, views, camera=ahead, outputs="depth")
    assert [first.depth.item(), second.depth.item()] == pytest.approx([3.5, 2.25], abs=1e-4)
    assert third.outputs == ("normal",)


def test_a_sweep_of_sizes_is_seen_by_one_camera():
    ball, views = sdf.sphere(sc.math.param("r", 1)), [{"params": {"r": r}} for r in (1, 2)]
    small, large = (np.isfinite(each.depth) for each in sc.render_many(ball, views, width=200, height=200))
    assert large.sum() / small.sum() == pytest.approx(4, rel=0.05)
    assert not large[[0, -1]].any()
    small, large = (
        np.isfinite(each.depth) for each in sc.render_many(ball, iter(views), width=50, height=50)
    )
    assert large.sum() > 2 * small.sum()


def test_later_edits_do_not_show(scene):
    frames = sc.render_many(scene, TIMES, camera=CAMERA)
    extra = scene.add(sdf.sphere(2))
    scene.add_light(sc.PointLight((0, 5, 0)))
    assert extra == 2
    assert_frames_at_the_times(frames, scene_of(sdf.sphere(0.5 + sc.math.time), cube()))


def test_threads(scene):
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert_frames_at_the_times(sc.render_many(scene, TIMES, pool, camera=CAMERA), scene)


def test_processes_and_a_second_scene_on_the_same_pool(scene):
    with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for each in (scene, scene_of(sdf.torus())):
            assert_frames_at_the_times(sc.render_many(each, TIMES, pool, camera=CAMERA), each)


@pytest.mark.parametrize(("shares_files", "copies"), [(True, 0), (False, 1)])
def test_the_scene_is_not_sent_with_each_frame(shares_files, copies, rng, monkeypatch, tmp_path):
    class Elsewhere(dict):
        get = {}.get

    monkeypatch.setattr(_many, "_lent", Elsewhere())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    scene = scene_of(sc.Mesh(rng.random((3000, 3)), np.arange(3000).reshape(-1, 3)))

    def times():
        for file in [] if shares_files else tmp_path.rglob("*.pickle"):
            file.unlink()
        yield from TIMES

    executor = Inline()
    assert_frames_at_the_times(sc.render_many(scene, times(), executor, camera=CAMERA, ahead=1), scene)
    assert sum(size > 10_000 for size in executor.sizes) == copies


def test_endless_views_are_read_only_a_little_ahead_and_nothing_is_left_behind(scene, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    times = itertools.count()
    frames = sc.render_many(scene, times, Inline(), camera=CAMERA, ahead=3)
    assert_frames_at_the_times(itertools.islice(frames, 5), scene, range(5))
    assert next(times) == 7
    del frames
    assert (_many._lent, list(tmp_path.iterdir())) == ({}, [])


def test_a_workers_error_comes_at_its_frame(scene):
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        frames = sc.render_many(scene, [0, {"samples": 0}], pool, camera=CAMERA)
        assert next(frames).width == 32
        with pytest.raises(ValueError, match="samples"):
            next(frames)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"views": CAMERA}, "views"),
        ({"executor": 4}, "executor"),
        ({"ahead": 0}, "ahead"),
        ({"sample": 4}, "'sample'"),
        ({"out": None}, "'out'"),
    ],
)
def test_mistakes_raise_at_the_call(scene, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sc.render_many(scene, **{"views": [0], **arguments})


@pytest.mark.tools
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning:distributed")
def test_a_dask_cluster_that_loses_a_worker_midway(scene, tmp_path):
    distributed = pytest.importorskip("distributed")

    def scenes_held():
        return len(_many._lent), len(_many._received)

    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    )
    with cluster, distributed.Client(cluster) as client:
        stream = sc.render_many(scene, TIMES, client, camera=CAMERA)
        frames = list(itertools.islice(stream, 3))
        before = set(client.run(os.getpid).values())
        os.kill(min(before), signal.SIGKILL)
        frames += itertools.islice(stream, 8)
        client.wait_for_workers(2, timeout=120)
        assert len(set(client.run(os.getpid).values()) - before) == 1
        assert list(client.run(scenes_held).values()) == [(1, 0)] * 2  # none came with a frame
        assert_frames_at_the_times([*frames, *stream], scene)
        assert list(client.run(scenes_held).values()) == [(0, 0)] * 2
