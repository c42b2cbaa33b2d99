"""Meshing against sdfcad (fogleman/sdf) at the same cell size, and how memory grows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sdf as sdfcad

import shadecast as sc
from shadecast import sdf

from ._memory import peak_of
from .harness import Difference, Peer, Row, Settings, compare


def _drilled_cube() -> sdf.Shape:
    drill = sdf.cylinder(0.5, 3)
    return (sdf.sphere(1) & sdf.box(1.5)) - (
        drill | drill.rotate(90, (1, 0, 0)) | drill.rotate(90, (0, 0, 1))
    )


def _their_drilled_cube() -> Any:
    drill = sdfcad.cylinder(0.5)
    return (sdfcad.sphere(1) & sdfcad.box(1.5)) - (drill.orient(sdfcad.X) | drill.orient(sdfcad.Y) | drill)


def _volume(corners: Any) -> float:
    return float(np.linalg.det(np.reshape(corners, (-1, 3, 3))).sum() / 6)


def _same_volume(ours: sc.Mesh, theirs: Any) -> list[Difference]:
    # Marching cubes cuts corners, and so loses a little.
    return [
        Difference("volume", 100 * abs(_volume(theirs) / _volume(ours.vertices[ours.faces]) - 1), 1.5, "%")
    ]


def bench_to_mesh(settings: Settings) -> list[Row]:
    centres = np.random.default_rng(0).uniform(-0.8, 0.8, (30, 3))
    balls = sdf.union(*(sdf.sphere(0.2).translate(each) for each in centres))
    their_balls = sdfcad.union(*(sdfcad.sphere(0.2, center=each) for each in centres))
    rows = []
    for name, ours, theirs, cell in (
        ("Drilled cube", _drilled_cube(), _their_drilled_cube(), 0.03),
        ("Drilled cube", _drilled_cube(), _their_drilled_cube(), 0.008),
        ("Union of 30 balls", balls, their_balls, 0.015),
    ):
        # It is given the bounds, and returns triangles that share no vertices.
        bounds = ours.bounds + np.array([[-1.3], [1.3]]) * cell
        run = partial(theirs.generate, step=cell, bounds=bounds, workers=settings.threads, verbose=False)
        name = f"{name}, meshed at {cell} into {len(ours.to_mesh(cell).faces):,} triangles"
        rows += compare(name, partial(ours.to_mesh, cell), Peer("sdfcad", run, _same_volume, target=20))
    return rows


def _meshing(cell: float) -> Callable[[], int]:
    _drilled_cube().to_mesh(0.1)
    return lambda: len(_drilled_cube().to_mesh(cell).faces)


def bench_memory(_: Settings) -> list[Row]:
    rows = []
    for cell in 0.004, 0.001:
        faces, peak = peak_of(partial(_meshing, cell))
        name = f"Drilled cube, meshed at {cell} into {faces:,} triangles, peak memory"
        rows.append(Row(name, f"{peak / faces:.0f} bytes a triangle"))
    return rows
