"""Sphere tracing compiled by Taichi for the processor, with fast maths."""

import contextlib
import functools
import os
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._formulas import Case
from ._pictures import EPSILON, MAX_STEPS, NORMAL_STEP, Picture

# Its greeting would break the table, and it would look for a newer version online.
os.environ.update(TI_ENABLE_PYBUF="0", TI_SKIP_VERSION_CHECK="ON")
warnings.filterwarnings("ignore", ".*Calling non-taichi function")
with contextlib.redirect_stdout(None):
    import taichi as ti
    from taichi.lang.impl import expr_init


@functools.cache
def _start(threads: int) -> None:
    with contextlib.redirect_stdout(None):
        ti.init(arch=ti.cpu, cpu_max_num_threads=threads, offline_cache=False, log_level=ti.ERROR)


def _assigned(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives each result a variable, as assignment in a ti.func does."""
    return lambda *arguments: expr_init(function(*arguments))


def marcher(case: Case, threads: int) -> Callable[[], Picture]:
    _start(threads)
    functions = {"sqrt": ti.sqrt, "abs": ti.abs, "minimum": ti.min, "maximum": ti.max}
    formula = case.field(SimpleNamespace(**{name: _assigned(f) for name, f in functions.items()}), float)
    view = case.view
    matrix, eye = ti.Matrix(view.direction_from_pixel().tolist()), ti.Vector(view.eye)
    low, high = (ti.Vector(corner) - eye for corner in case.bounds)

    def march(pixels: Any):  # type: ignore[no-untyped-def]  # Taichi rejects "-> None"
        for row, column in ti.ndrange(view.height, view.width):
            direction = matrix @ ti.Vector([column + 0.5, row + 0.5, 1])
            depth_per_t = direction.norm_inv()
            direction *= depth_per_t
            a, b = low / direction, high / direction
            t, end = ti.max(ti.min(a, b).max(), 0), ti.max(a, b).min()
            depth, normal = ti.math.inf, ti.Vector([0.0, 0.0, 0.0])
            for _ in range(MAX_STEPS):
                if t > end:
                    break
                x, y, z = eye + t * direction
                d = formula(x, y, z)
                if d < EPSILON:
                    h = NORMAL_STEP
                    gradient = (
                        ti.Vector([formula(x + h, y, z), formula(x, y + h, z), formula(x, y, z + h)]) - d
                    )
                    depth, normal = t * depth_per_t, gradient.normalized()
                    break
                t += d
            pixels[row, column, 0], pixels[row, column, 1], pixels[row, column, 2] = normal
            pixels[row, column, 3] = depth

    march.__annotations__ = {"pixels": ti.types.ndarray(ti.f32, 3)}
    kernel = ti.kernel(march)
    pixels = np.empty((view.height, view.width, 4), np.float32)

    def draw() -> Picture:
        kernel(pixels)
        return Picture(pixels[..., 3], pixels[..., :3])

    return draw
