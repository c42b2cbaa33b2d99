"""Whole frames of a scene with two fields, a mesh and shadows: their time and their memory."""

import dataclasses
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import shadecast as sc

from ._pictures import renderer
from ._shapes import STILL_LIFE_VIEW, still_life
from .harness import Row, Settings, Skipped, compare

SPARE_MEGABYTES = 100


def bench_lit(_: Settings) -> list[Row]:
    scene, rows = still_life(), []
    for width, height, samples in (64, 36, 1), (1920, 1080, 1), (1920, 1080, 4):
        view = dataclasses.replace(STILL_LIFE_VIEW, width=width, height=height)
        draw = renderer(scene, view, outputs=("color",), samples=samples)
        rows += compare(f"Lit, shadowed fields and mesh, {width} x {height}, samples={samples}", draw)
    return rows


def bench_memory(settings: Settings) -> list[Row]:
    if sys.platform != "linux":
        raise Skipped("needs Linux's /proc")
    rows = []
    for height, outputs in (1080, ("depth", "normal")), (2160, ("depth", "normal")), (2160, ("color",)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
            peak, kept = fresh_process.submit(_megabytes, height, outputs, settings.threads).result()
        rows.append(
            Row(
                f"Peak memory of the process, {height}p {' and '.join(outputs)}",
                ours=f"{kept:.0f} MB of outputs + {peak - kept:.0f} MB",
                target=f"outputs + {SPARE_MEGABYTES} MB",
                met=peak - kept <= SPARE_MEGABYTES,
            )
        )
    return rows


def _megabytes(height: int, outputs: tuple[str, ...], threads: int) -> tuple[float, float]:
    """The peak of resident memory, with the interpreter and the scene, and the size of the outputs."""
    sc.set_threads(threads)
    view = dataclasses.replace(STILL_LIFE_VIEW, width=height * 16 // 9, height=height)
    frame = renderer(still_life(), view, outputs=outputs)()
    # Not getrusage: its peak carries over from the parent process.
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6, sum(getattr(frame, name).nbytes for name in outputs) / 1e6
