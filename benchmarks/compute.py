"""Kernels, full-screen shaders and image filters, against NumPy, numexpr, Numba, OpenCV and SciPy."""

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numba
import numexpr
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import shadecast as sc
from shadecast import math as m

from .harness import Difference, Peer, Row, Settings, close, compare

Array = NDArray[Any]
SIDE = 4096


def _arithmetic(a: Any, b: Any, c: Any) -> Any:
    """Without constants, which numexpr and Numba would widen to float64."""
    return (a * b + c) * (a - c) + (b * b - a * c) * (a + b)


def _waves(a: Any, b: Any, c: Any) -> Any:
    return np.sin(a) * np.exp(-b * b) + np.sqrt(a * a + c * c)


_AS_TEXT = {
    _arithmetic: "(a * b + c) * (a - c) + (b * b - a * c) * (a + b)",
    _waves: "sin(a) * exp(-b * b) + sqrt(a * a + c * c)",
}


@functools.cache
def _in_numba(formula: Callable[..., Any]) -> Any:
    element = numba.njit(fastmath=True, inline="always")(formula)

    def sweep(a: Array, b: Array, c: Array, out: Array) -> Array:
        for i in numba.prange(len(out)):
            out[i] = element(a[i], b[i], c[i])
        return out

    return numba.njit(parallel=True, fastmath=True, error_model="numpy")(sweep)


def _kernel_rows(
    name: str, formula: Callable[..., Any], count: int, dtype: Any, reuse: bool = False
) -> list[Row]:
    """With `reuse`, each writes into an array that it keeps. NumPy cannot, and is left out."""
    a, b, c = (np.random.default_rng(seed).random(count, dtype) for seed in range(3))
    kept = [np.empty_like(a) if reuse else None for _ in range(3)]
    ours, sweep, agree = sc.kernel(formula), _in_numba(formula), close(30 * float(np.finfo(dtype).eps))
    arrays = {"a": a, "b": b, "c": c}
    return compare(
        name,
        lambda: ours(a, b, c, out=kept[0]),
        *[Peer("NumPy", lambda: formula(a, b, c), agree, 4)] * (not reuse),
        Peer("numexpr", lambda: numexpr.evaluate(_AS_TEXT[formula], arrays, out=kept[1]), agree, 1),
        Peer("Numba, parallel", lambda: sweep(a, b, c, kept[2] if reuse else np.empty_like(a)), agree, 1),
    )


def bench_kernel(settings: Settings) -> list[Row]:
    numexpr.set_num_threads(settings.threads)
    return [
        *_kernel_rows("Arithmetic kernel, 10M float32", _arithmetic, 10**7, np.float32),
        *_kernel_rows(
            "Arithmetic kernel, 10M float32, into `out`", _arithmetic, 10**7, np.float32, reuse=True
        ),
        *_kernel_rows("Arithmetic kernel, 10M float64", _arithmetic, 10**7, np.float64),
        *_kernel_rows("Arithmetic kernel, 100k float32", _arithmetic, 10**5, np.float32),
        *_kernel_rows("Kernel with sin, exp and sqrt, 10M float32", _waves, 10**7, np.float32),
    ]


def bench_loop(settings: Settings) -> list[Row]:
    width, height, most = 1920, 1080, 256

    def escape(s: Any) -> Any:
        c = m.vec2(s.pixel.x / 512 - 2.5, s.pixel.y / 512 - 1)

        def step(_: m.Value, state: Any) -> Any:
            z, count = state
            return m.vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c, count + 1

        return m.loop(most, step, (m.vec2(0), 0), until=lambda _, state: m.dot(state[0], state[0]) > 4)[1]

    def draw(out: Array) -> Array:
        for row in numba.prange(height):
            for column in range(width):
                u, v = np.float32((column + 0.5) / 512 - 2.5), np.float32((row + 0.5) / 512 - 1)
                x, y, count = np.float32(0), np.float32(0), 0
                while count < most and x * x + y * y <= 4:
                    x, y, count = x * x - y * y + u, (x + x) * y + v, count + 1
                out[row, column] = count
        return out

    shader, compiled = sc.Shader(escape), numba.njit(parallel=True, fastmath=True)(draw)

    def in_numba() -> Any:
        with numba.parallel_chunksize(8):
            return compiled(np.empty((height, width), np.float32))

    return compare(
        "Mandelbrot set, 1080p, 256 steps",
        lambda: shader(width=width, height=height),
        Peer(
            "Numba, parallel",
            in_numba,
            lambda a, b: [Difference("unequal", 100 * float((a != b).mean()), 0.5, "%")],
            2,
        ),
    )


def _terrain() -> Array:
    return np.asarray(cv2.resize(np.random.default_rng(0).random((256, 256), np.float32), (SIDE, SIDE)))


def _opencv_slopes(image: Array, **options: Any) -> list[Any]:
    return [
        cv2.Sobel(image, cv2.CV_32F, *order, borderType=cv2.BORDER_REPLICATE, **options)
        for order in ((1, 0), (0, 1))
    ]


def bench_normal_map(settings: Settings) -> list[Row]:
    cv2.setNumThreads(settings.threads)
    height, strength = _terrain(), 20
    ones = np.ones_like(height)

    def in_opencv() -> Any:
        across, down = _opencv_slopes(height, ksize=1, scale=strength / 2)
        length = cv2.magnitude(cv2.magnitude(across, down), ones)
        parts = ((across, -127.5), (down, 127.5), (ones, 127.5))
        return cv2.merge(
            [cv2.convertScaleAbs(cv2.divide(each, length), alpha=gain, beta=127.5) for each, gain in parts]
        )

    def in_scipy() -> Any:
        down, across = (
            ndimage.correlate1d(height, [-strength / 2, 0, strength / 2], axis, mode="nearest")
            for axis in (0, 1)
        )
        scale = 127.5 / np.sqrt(across * across + down * down + 1)
        return np.stack(
            [(each + 128).astype(np.uint8) for each in (-across * scale, down * scale, scale)], axis=-1
        )

    return compare(
        "Normal map, 4096²",
        lambda: sc.image.normal_map(height, strength),
        Peer("OpenCV", in_opencv, close(1), 2),
        Peer("SciPy", in_scipy, close(1), 2),
    )


def bench_sobel(settings: Settings) -> list[Row]:
    cv2.setNumThreads(settings.threads)
    image = _terrain()
    grey = (image * 255).astype(np.uint8)
    return [
        *compare(
            "Sobel magnitude, 4096² float32",
            lambda: sc.image.sobel(image),
            Peer("OpenCV", lambda: cv2.magnitude(*_opencv_slopes(image)), close(1e-5), 2),
            Peer(
                "SciPy",
                lambda: np.hypot(*(ndimage.sobel(image, axis, mode="nearest") for axis in (0, 1))),
                close(1e-5),
                2,
            ),
        ),
        *compare(
            "Sobel magnitude, 4096² uint8",
            lambda: sc.image.sobel(grey),
            Peer("OpenCV", lambda: cv2.magnitude(*_opencv_slopes(grey, scale=1 / 255)), close(1e-5), 2),
        ),
    ]
