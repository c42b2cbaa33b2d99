"""Sphere tracing compiled by Numba: float32, fast maths, rows shared out among the threads."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy import float32

from ._formulas import Case
from ._pictures import EPSILON, MAX_STEPS, NORMAL_STEP, Picture


def marcher(case: Case) -> Callable[[], Picture]:
    bounds, view = case.bounds, case.view
    field = numba.njit("float32(float32, float32, float32)", fastmath=True, inline="always")(case.field())
    matrix, eye = view.direction_from_pixel(), np.array(view.eye, float32)
    low, high = np.array(bounds, float32) - eye
    epsilon, h, miss = float32(EPSILON), float32(NORMAL_STEP), float32(np.inf)

    def march(depth: Any, normal: Any) -> None:
        for row in numba.prange(depth.shape[0]):
            for column in range(depth.shape[1]):
                u, v = float32(column + 0.5), float32(row + 0.5)
                dx = matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2]
                dy = matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2]
                dz = matrix[2, 0] * u + matrix[2, 1] * v + matrix[2, 2]
                depth_per_t = float32(1) / np.sqrt(dx * dx + dy * dy + dz * dz)
                dx, dy, dz = dx * depth_per_t, dy * depth_per_t, dz * depth_per_t
                ax, ay, az = low[0] / dx, low[1] / dy, low[2] / dz
                bx, by, bz = high[0] / dx, high[1] / dy, high[2] / dz
                t = max(min(ax, bx), min(ay, by), min(az, bz), float32(0))
                end = min(max(ax, bx), max(ay, by), max(az, bz))
                found, nx, ny, nz = miss, float32(0), float32(0), float32(0)
                for _ in range(MAX_STEPS):
                    if t > end:
                        break
                    x, y, z = eye[0] + t * dx, eye[1] + t * dy, eye[2] + t * dz
                    d = field(x, y, z)
                    if d < epsilon:
                        nx, ny, nz = field(x + h, y, z) - d, field(x, y + h, z) - d, field(x, y, z + h) - d
                        scale = float32(1) / np.sqrt(nx * nx + ny * ny + nz * nz)
                        found, nx, ny, nz = t * depth_per_t, nx * scale, ny * scale, nz * scale
                        break
                    t += d
                depth[row, column] = found
                normal[row, column, 0], normal[row, column, 1], normal[row, column, 2] = nx, ny, nz

    compiled = numba.njit(parallel=True, fastmath=True, error_model="numpy")(march)
    picture = Picture(
        np.empty((view.height, view.width), float32), np.empty((view.height, view.width, 3), float32)
    )

    def draw() -> Picture:
        with numba.parallel_chunksize(8):  # the rows in the middle cost the most
            compiled(*picture)
        return picture

    return draw
