"""Distance fields: frames against llvmpipe, Numba, Taichi and Dr.Jit, and points against NumPy."""

from functools import partial

import numpy as np
from numpy import float32

from shadecast import sdf

from . import _drjit, _formulas, _llvmpipe, _numba, _shapes, _taichi
from ._pictures import EPSILON, Tolerance, renderer
from .harness import Peer, Row, Settings, close, compare

# The peers stop up to epsilon off the surface, which is further along a slanting ray, and draw a rim
# that wide around the outline: 0.4% of a disc of radius 0.5.
BITTEN_TOLERANCE = Tolerance(hits_percent=0.6, percentile=99, depth=10 * EPSILON, degrees=1.5)

# The fractal is dust much finer than epsilon. Where a ray stops depends on where it started, and one
# pixel's normal is noise, so the pictures can agree only statistically. Our last Newton step moves a hit
# up to 4 epsilon past the peers'.
FRACTAL_TOLERANCE = Tolerance(hits_percent=0.5, percentile=90, depth=5 * EPSILON, degrees=15, normal_block=24)

# The peers stop epsilon above a surface, far along a grazing ray, and run out of steps at the horizon.
HARD_VIEW_TOLERANCE = Tolerance(
    hits_percent=8, percentile=75, depth=20 * EPSILON, degrees=25, normal_block=24
)


def _frames(
    name: str, shape: sdf.Shape, case: _formulas.Case, tolerance: Tolerance, target: float, threads: int
) -> list[Row]:
    return compare(
        f"{name}, 1080p depth and normals",
        renderer(_shapes.scene_of(shape), case.view),
        Peer(*_llvmpipe.marcher(case.glsl, case.bounds, case.view), tolerance, target),
        Peer("Numba", _numba.marcher(case), tolerance, target=4),
        Peer("Taichi", _taichi.marcher(case, threads), tolerance, target=4),
        Peer("Dr.Jit", _drjit.marcher(case, threads), tolerance, target=2),
    )


def bench_bitten_sphere(settings: Settings) -> list[Row]:
    return _frames(
        "Sphere minus sphere",
        _shapes.bitten_sphere(),
        _formulas.BITTEN,
        BITTEN_TOLERANCE,
        6,
        settings.threads,
    )


def bench_fractal(settings: Settings) -> list[Row]:
    return _frames(
        "Traced fractal", _shapes.traced_fractal(), _formulas.FRACTAL, FRACTAL_TOLERANCE, 8, settings.threads
    )


def bench_hard_views(settings: Settings) -> list[Row]:
    box = sdf.box((200, 2, 200))
    rows = []
    for name, shape, case in (
        ("Inside the fractal", _shapes.traced_fractal(), _formulas.INSIDE_FRACTAL),
        (
            "Spheres repeated to the horizon",
            sdf.sphere(0.3).repeat((1, 0, 1)) & box,
            _formulas.REPEATED_SPHERES,
        ),
        ("A plane at a grazing angle", sdf.plane() & box, _formulas.GRAZING_PLANE),
    ):
        rows += compare(
            f"{name}, 1080p depth and normals",
            renderer(_shapes.scene_of(shape), case.view),
            Peer(*_llvmpipe.marcher(case.glsl, case.bounds, case.view), HARD_VIEW_TOLERANCE, target=4),
            Peer("Dr.Jit", _drjit.marcher(case, settings.threads), HARD_VIEW_TOLERANCE, target=2),
        )
    return rows


def bench_points(_: Settings) -> list[Row]:
    rows = []
    for name, shape, field in (
        ("Sphere minus sphere", _shapes.bitten_sphere(), _formulas.bitten_field()),
        ("Traced fractal", _shapes.traced_fractal(), _formulas.fractal_field()),
    ):
        for amount, count in ("1 point", 1), ("1M points", 1_000_000):
            points = np.random.default_rng(0).uniform(-1, 1, (count, 3)).astype(float32)
            numpy = Peer("NumPy", partial(field, *points.T.copy()), close(1e-6))
            rows += compare(f"{name} at {amount}", partial(shape, points), numpy)
    return rows
