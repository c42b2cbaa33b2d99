"""What a new process pays, and what a second thread gives."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import shadecast as sc

from . import _formulas, _shapes
from ._pictures import EPSILON, Picture, Tolerance, renderer
from .harness import Peer, Row, Settings, Skipped, compare, extra_time

_FIRST_PICTURE = """
import dataclasses, sys
from benchmarks import _formulas, {module}
case = _formulas.FRACTAL._replace(view=dataclasses.replace(_formulas.FRACTAL.view, width=512, height=512))
picture = {picture}
sys.stdout.buffer.write(picture.depth.tobytes() + picture.normal.tobytes())
"""
_OURS = (
    "_shapes.sc.render(_shapes.traced_fractal(), case.view.camera(), outputs=('depth', 'normal'),"
    f" epsilon={EPSILON}, max_steps=128)"
)


def _python(script: str) -> bytes:
    with tempfile.TemporaryDirectory() as home:  # so that nobody finds the shape in a cache on disk
        environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        root = Path(__file__).parents[1]
        return subprocess.run(
            [sys.executable, "-c", script], cwd=root, env=environment, stdout=subprocess.PIPE, check=True
        ).stdout


def _first_picture(module: str, picture: str) -> Callable[[], Picture]:
    def run() -> Picture:
        values = np.frombuffer(_python(_FIRST_PICTURE.format(module=module, picture=picture)), np.float32)
        return Picture(values[: 512**2].reshape(512, 512), values[512**2 :].reshape(512, 512, 3))

    return run


def bench_first_picture(settings: Settings) -> list[Row]:
    tolerance = Tolerance(hits_percent=0.5, percentile=90, depth=5 * EPSILON, degrees=15, normal_block=24)
    peers = {
        "llvmpipe": ("_llvmpipe", "_llvmpipe.marcher(case.glsl, case.bounds, case.view)[1]()"),
        "Numba": ("_numba", "_numba.marcher(case)()"),
        "Taichi": ("_taichi", f"_taichi.marcher(case, {settings.threads})()"),
        "Dr.Jit": ("_drjit", f"_drjit.marcher(case, {settings.threads})()"),
    }
    return compare(
        "New process to a first 512² picture of the traced fractal",
        _first_picture("_shapes", _OURS),
        *(Peer(name, _first_picture(*peer), tolerance, target=2) for name, peer in peers.items()),
    )


def bench_import(_: Settings) -> list[Row]:
    """The second also loads the modules that the first leaves until they are named."""
    numpy = partial(_python, "import numpy")
    return [
        extra_time(script, partial(_python, script), "import numpy", numpy, most=0.05)
        for script in ("import shadecast", "from shadecast import render, sdf")
    ]


def bench_threads(settings: Settings) -> list[Row]:
    if settings.threads < 2:
        raise Skipped("needs two threads")

    def on(threads: int, draw: Callable[[], sc.Frame]) -> Callable[[], sc.Frame]:
        def run() -> sc.Frame:
            if sc.get_threads() != threads:
                sc.set_threads(threads)
            return draw()

        return run

    rows = []
    for name, scene, view in (
        ("Traced fractal", _shapes.scene_of(_shapes.traced_fractal()), _formulas.FRACTAL.view),
        ("Fields on a mesh", _shapes.still_life(), _shapes.STILL_LIFE_VIEW),
    ):
        alone = Peer("one thread", on(1, renderer(scene, view)), Tolerance(0, 100, 0, 0), target=1.8)
        rows += compare(f"{name}, 1080p, two threads", on(2, renderer(scene, view)), alone)
    sc.set_threads(settings.threads)
    return rows
