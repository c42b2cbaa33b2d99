"""Transforms, cameras and colour over arrays, against NumPy as users write it, OpenCV and SciPy."""

import statistics
import timeit
import tracemalloc
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

import shadecast as sc
from shadecast import transforms as tf

from .harness import ROUNDS, Difference, Peer, Row, Settings, close, compare

COUNT = 5_000_000
CAMERA = sc.Camera.look_at((3, 4, 20), (0, 0, 0), width=1920, height=1080, near=0.3, far=1000)
MODEL = tf.trs((1, 2, 3), (10, 20, 30), (1, 2, 0.5)).astype(np.float32)
CLIP_FROM_WORLD = (CAMERA.projection_matrix() @ CAMERA.view_matrix()).astype(np.float32)
ONE_POINT_MICROSECONDS = 3

Array = NDArray[Any]


def _points(count: int = COUNT) -> Array:
    return np.random.default_rng(0).random((count, 3), np.float32) * 10 - 5


def _copy_of(p: Array) -> Peer:
    """What it costs only to move the memory. We aim to stay within 1.5 times that."""
    return Peer("np.copy", lambda: np.copy(p), lambda ours, theirs: [], target=0.67)


def _numpy_affine(p: Array) -> Array:
    return np.asarray(p @ MODEL[:3, :3].T + MODEL[:3, 3])


def _numpy_projection(p: Array) -> Array:
    clip = p @ CLIP_FROM_WORLD[:, :3].T + CLIP_FROM_WORLD[:, 3]
    return np.asarray(clip[:, :3] / clip[:, 3:])


def bench_affine(settings: Settings) -> list[Row]:
    cv2.setNumThreads(settings.threads)
    p = _points()
    return compare(
        "5M float32 points, affine",
        lambda: tf.points(MODEL, p),
        Peer("NumPy", lambda: _numpy_affine(p), close(1e-5), target=4),
        Peer("OpenCV", lambda: cv2.transform(p[None], MODEL[:3])[0], close(1e-5), target=2),
        _copy_of(p),
    )


def bench_projection(settings: Settings) -> list[Row]:
    cv2.setNumThreads(settings.threads)
    p = _points()
    return compare(
        "5M float32 points, projection",
        lambda: tf.points(CLIP_FROM_WORLD, p),
        Peer("NumPy", lambda: _numpy_projection(p), close(1e-5), target=8),
        Peer("OpenCV", lambda: cv2.perspectiveTransform(p[None], CLIP_FROM_WORLD)[0], close(1e-5), target=2),
        _copy_of(p),
    )


def bench_temporaries(settings: Settings) -> list[Row]:
    """NumPy reports its arrays to tracemalloc. The kernels' own scratch space is on the stack."""
    p = _points()
    out = np.empty_like(p)
    tracemalloc.start()
    tf.points(CLIP_FROM_WORLD, p, out=out)
    kilobytes = tracemalloc.get_traced_memory()[1] / 1000
    tracemalloc.stop()
    name = "5M float32 points, projection into `out`"
    return [
        *compare(name, lambda: tf.points(CLIP_FROM_WORLD, p, out=out)),
        Row(f"{name}, memory allocated", f"{kilobytes:.2g} kB", target="under 10 kB", met=kilobytes < 10),
    ]


def bench_one_point(settings: Settings) -> list[Row]:
    p = _points(1)[0]
    calls: dict[str, Callable[[], object]] = {
        "affine": lambda: tf.points(MODEL, p),
        "projection": lambda: tf.points(CLIP_FROM_WORLD, p),
        "given as a tuple": lambda: tf.points(MODEL, (1.0, 2.0, 3.0)),
        "normal": lambda: tf.normals(MODEL, p),
        "`Camera.project`": lambda: CAMERA.project(p),
        "stored to eye depth": lambda: tf.convert_depth(0.97, "stored", "eye", near=0.3, far=1000),
        "sRGB encoding": lambda: sc.color.to_srgb(p),
    }
    rows = []
    for name, call in calls.items():
        microseconds = statistics.median(timeit.repeat(call, number=10_000, repeat=ROUNDS)) * 100
        met = microseconds <= ONE_POINT_MICROSECONDS
        rows.append(
            Row(f"1 point, {name}", f"{microseconds:.2f} µs", target=f"{ONE_POINT_MICROSECONDS} µs", met=met)
        )
    return rows


def _numpy_srgb(x: Array) -> Array:
    return np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)


def _same_bytes(ours: Array, theirs: Array) -> list[Difference]:
    """NumPy's float32 power puts a few values on the wrong side of a step."""
    return [*close(1)(ours, theirs), Difference("unequal", 100 * float((ours != theirs).mean()), 0.01, "%")]


def bench_srgb(settings: Settings) -> list[Row]:
    x = np.random.default_rng(0).random((COUNT, 3), np.float32)
    return [
        *compare(
            "5M float32 colours to sRGB floats",
            lambda: sc.color.to_srgb(x),
            Peer("NumPy", lambda: _numpy_srgb(x), close(1e-6), target=8),
        ),
        *compare(
            "5M float32 colours to sRGB bytes",
            lambda: sc.color.encode(x),
            Peer("NumPy", lambda: np.rint(255 * _numpy_srgb(x)).astype(np.uint8), _same_bytes, target=8),
        ),
    ]


def bench_depth_image(settings: Settings) -> list[Row]:
    depth = np.random.default_rng(0).random((CAMERA.height, CAMERA.width), np.float32) * 10 + 1
    # NumPy is given its rays for nothing, as a loop over frames would keep them.
    directions = CAMERA.rays(normalize=False, dtype=np.float32).directions
    eye = CAMERA.position.astype(np.float32)
    return compare(
        "1080p depth to world positions",
        lambda: CAMERA.unproject(depth),
        Peer("NumPy", lambda: eye + depth[..., None] * directions, close(1e-5), target=2),
    )


def bench_matrices(settings: Settings) -> list[Row]:
    angles = np.random.default_rng(0).uniform(-80, 80, (100_000, 3))
    matrices = tf.from_euler(angles, "xyz")
    others = matrices[::-1].copy()
    rotations = Rotation.from_euler("xyz", angles, degrees=True)
    agree = close(1e-9)
    return [
        *compare(
            "100k Euler angles to matrices",
            lambda: tf.from_euler(angles, "xyz")[:, :3, :3],
            Peer("SciPy", lambda: Rotation.from_euler("xyz", angles, degrees=True).as_matrix(), agree, 2),
        ),
        *compare(
            "100k rotations to Euler angles",
            lambda: tf.to_euler(matrices, "xyz"),
            Peer("SciPy", lambda: rotations.as_euler("xyz", degrees=True), agree, 2),
        ),
        *compare(
            "100k matrices inverted",
            lambda: tf.invert(matrices),
            Peer("NumPy", lambda: np.linalg.inv(matrices), agree, 2),
        ),
        *compare(
            "100k matrices multiplied",
            lambda: tf.compose(matrices, others),
            Peer("NumPy", lambda: matrices @ others, agree, 2),
        ),
    ]
