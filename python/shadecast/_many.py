"""Rendering many frames, here or on other processes and machines."""

import collections
import contextlib
import copy
import functools
import inspect
import numbers
import operator
import os
import pickle
import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _checks, _progress
from ._rendering.render import default_camera, render
from .camera import Camera
from .frame import Frame
from .scene import Geometry, Scene, as_scene

View = Camera | float | Mapping[str, Any]
Job = dict[str, Any]  # render's keyword arguments

# The scenes of calls in progress: in the caller, for its threads, and in Dask's workers.
_lent: dict[str, Scene] = {}
# An executor cannot tell its workers that a call is over, so each keeps the last few.
_received: collections.deque[tuple[str, Scene]] = collections.deque(maxlen=4)


def render_many(
    scene: Scene | Geometry,
    views: Iterable[View],
    executor: Any = None,
    *,
    ahead: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Iterator[Frame]:
    """Yields a frame for each view, in order. Later edits to the scene do not affect it.

    Args:
        views: Cameras, times, or dicts of `render`'s arguments. They are read only as they are needed.
            Those with `params` and no camera share one that holds them all, or the first of an iterator.
        executor: A `concurrent.futures` executor or a Dask client. Each worker gets the scene once. By
            default frames are rendered here, each on all threads.
        ahead: How many frames an executor works on or holds at once; by default twice its workers.
        progress: Whether long work shows a bar in a terminal or a notebook.
        options: `render`'s arguments, for every view.
    """
    scene = copy.copy(as_scene(scene))
    if not isinstance(views, Iterable) or isinstance(views, str | Mapping):
        raise TypeError(f"views must be a list of cameras, times or dicts, got {reprlib.repr(views)}")
    if executor is not None and not hasattr(executor, "submit"):
        raise TypeError(
            f"executor must be a concurrent.futures executor or a Dask client, got {reprlib.repr(executor)}"
        )
    if ahead is not None:
        _checks.integer("ahead", ahead, 1, 1 << 20)
    options = _job({}, options)
    jobs = _with_one_camera(scene, options, views)
    frames: Iterator[Frame]
    if executor is None:
        frames = (render(scene, **job) for job in jobs)
    else:
        frames = _from_workers(scene, jobs, executor, ahead)
    total = operator.length_hint(views)
    return _progress.track(frames, "rendering", total, enabled=progress and total > 0)


def _with_one_camera(scene: Scene, options: Job, views: Iterable[View]) -> Iterator[Job]:
    """`render` would frame each of a sweep of sizes anew, and they would all look alike."""

    def sweeps(view: View) -> bool:
        return isinstance(view, Mapping) and "params" in view and _job(options, view).get("camera") is None

    bounds = None
    for view in views:
        job = _job(options, view)
        if sweeps(view):
            if bounds is None:
                sweep = filter(sweeps, views if isinstance(views, Sequence) else [view])
                boxes = np.array([scene._bounds(_job(options, each)["params"]) for each in sweep])
                bounds = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
            job["camera"] = default_camera(
                bounds, *(job.pop(name, None) for name in ("width", "height", "up"))
            )
        yield job


def _job(options: Job, view: View) -> Job:
    if isinstance(view, Camera):
        return {**options, "camera": view}
    if isinstance(view, numbers.Real):
        return {**options, "time": view}
    if not isinstance(view, Mapping):
        raise TypeError(f"views must hold cameras, times or dicts, got {reprlib.repr(view)}")
    allowed = [name for name in inspect.signature(render).parameters if name not in ("scene", "out")]
    if unknown := [name for name in view if name not in allowed]:
        raise TypeError(f"render_many takes no {unknown[0]!r}; render's options are {', '.join(allowed)}")
    return {**options, **view}


def _from_workers(scene: Scene, jobs: Iterator[Job], executor: Any, ahead: int | None) -> Iterator[Frame]:
    import uuid

    key = f"shadecast-{uuid.uuid4().hex}"
    pending: collections.deque[tuple[Job, Any]] = collections.deque()

    def oldest() -> Frame:
        job, future = pending[0]
        frame: Frame | None = future.result()
        if frame is None:
            frame = submit(functools.partial(_work, key, scene, job)).result()
            assert frame is not None
        pending.popleft()
        return frame

    is_dask = "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client)
    with (_share_by_dask if is_dask else _share_by_file)(key, scene, executor) as (submit, file, workers):
        try:
            for job in jobs:
                pending.append((job, submit(functools.partial(_work, key, file, job))))
                if len(pending) >= (ahead or 2 * workers):
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            for _, future in pending:
                future.cancel()


# How to submit work, a file that holds the scene, and the number of workers.
_Sharing = Iterator[tuple[Callable[..., Any], str | None, int]]


@contextlib.contextmanager
def _share_by_file(key: str, scene: Scene, executor: Any) -> _Sharing:
    import concurrent.futures
    import tempfile

    with tempfile.TemporaryDirectory(prefix=key) as folder:
        file = Path(folder, "scene.pickle")
        if not isinstance(executor, concurrent.futures.ThreadPoolExecutor):
            with file.open("wb") as stream:
                pickle.dump(scene, stream, pickle.HIGHEST_PROTOCOL)
        _lent[key] = scene
        try:
            yield executor.submit, str(file), getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        finally:
            del _lent[key]


@contextlib.contextmanager
def _share_by_dask(key: str, scene: Scene, client: Any) -> _Sharing:
    """The scheduler gives a plugin to every worker, and so also to those that restart or join later."""
    from ._dask import ScenePlugin

    client.register_plugin(ScenePlugin(key, scene), name=key)
    try:
        yield functools.partial(client.submit, pure=False), None, max(sum(client.nthreads().values()), 1)
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(key)


def _work(key: str, source: Scene | str | None, job: Job) -> Frame | None:
    """Runs on a worker. None asks for the scene to be sent, as a worker on another machine must."""
    scene = _lent.get(key) or dict(_received.copy()).get(key)
    if scene is None:
        if isinstance(source, str):
            with contextlib.suppress(OSError), Path(source).open("rb") as stream:
                source = pickle.load(stream)
        if not isinstance(source, Scene):
            return None
        scene = source
        _received.append((key, scene))
    return render(scene, **job)
