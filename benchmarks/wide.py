"""Scenes, sizes and layouts that nothing was tuned on."""

import dataclasses
import math
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import open3d

import shadecast as sc

from . import _formulas, _shapes
from ._pictures import renderer
from .harness import Peer, Row, Settings, close, compare, cost_ratio


def bench_growth(_: Settings) -> list[Row]:
    """Each job does many times the work of its base, and may take that many times as long."""
    scene, small = _shapes.still_life(), dataclasses.replace(_shapes.STILL_LIFE_VIEW, width=960, height=540)
    draw = partial(renderer, outputs=("color",))
    base = draw(scene, small)

    def lit_by(count: int) -> sc.Scene:
        lit = _shapes.scene_of(_shapes.bitten_sphere(), _shapes.hills())
        for angle in np.linspace(0, math.tau, count, endpoint=False):
            lit.add_light(sc.PointLight((2 * math.sin(angle), 2, 2 * math.cos(angle)), intensity=6 / count))
        return lit

    large = dataclasses.replace(small, width=3840, height=2160)
    return [
        cost_ratio("Lit fields and mesh, 4K", draw(scene, large), "540p", base, 16),
        cost_ratio(
            "Lit fields and mesh, 540p, 16 samples", draw(scene, small, samples=16), "1 sample", base, 16
        ),
        cost_ratio(
            "64 shadowing lights, 540p", draw(lit_by(64), small), "4 lights", draw(lit_by(4), small), 16
        ),
    ]


def bench_layouts(_: Settings) -> list[Row]:
    shape, rows = _shapes.bitten_sphere(), []
    wide = np.random.default_rng(0).uniform(-1, 1, (10_000_000, 4))
    for name, points in (
        ("1M float64", wide[:1_000_000, :3].copy()),
        ("1M strided float32", wide.astype(np.float32)[::10, :3]),
        ("1M column-major float32", np.asfortranarray(wide[:1_000_000, :3], np.float32)),
        ("10M float32", wide[:, :3].astype(np.float32)),
    ):
        numpy = Peer("NumPy", partial(_formulas.bitten_field(), *points.T), close(1e-6), target=2)
        rows += compare(f"Sphere minus sphere at {name} points", partial(shape, points), numpy)
    return rows


def bench_files(_: Settings) -> list[Row]:
    frame = renderer(_shapes.still_life(), _shapes.STILL_LIFE_VIEW, outputs=("color",))()
    pixels, mesh = frame.to_uint8(), _shapes.hills()
    theirs = open3d.geometry.TriangleMesh(
        open3d.utility.Vector3dVector(mesh.vertices.astype(float)),
        open3d.utility.Vector3iVector(mesh.faces.copy()),
    ).compute_triangle_normals()
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    with tempfile.TemporaryDirectory() as folder:
        ours, other = str(Path(folder, "ours")), str(Path(folder, "other"))

        def their_png() -> None:
            cv2.imwrite(other + ".png", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA))

        def read_png(stem: str) -> object:
            return cv2.cvtColor(
                np.asarray(cv2.imread(stem + ".png", cv2.IMREAD_UNCHANGED)), cv2.COLOR_BGRA2RGBA
            )

        same_png = Peer("OpenCV", their_png, lambda *_: close(0)(read_png(ours), read_png(other)), target=2)
        rows = compare("Save a 1080p PNG", partial(sc.image.save, ours + ".png", pixels), same_png)
        read = Peer("OpenCV", partial(read_png, ours), close(0), target=2)
        rows += compare("Load a 1080p PNG", partial(sc.image.load, ours + ".png"), read)

        def corners(path: str) -> object:
            loaded = open3d.io.read_triangle_mesh(path)
            return np.asarray(loaded.vertices)[np.asarray(loaded.triangles)]

        def our_corners(path: str) -> object:
            loaded = sc.Mesh.load(path)
            return loaded.vertices[loaded.faces]

        for suffix in ".obj", ".ply", ".stl":
            a, b, kind = ours + suffix, other + suffix, suffix[1:].upper()
            same = partial(lambda a, b, *_: close(1e-4)(corners(a), corners(b)), a, b)
            write = Peer("Open3D", partial(open3d.io.write_triangle_mesh, b, theirs), same, target=2)
            rows += compare(f"Save 100k triangles as {kind}", partial(mesh.save, a), write)
            load = Peer("Open3D", partial(corners, a), close(1e-5), target=2)
            rows += compare(f"Load 100k triangles from {kind}", partial(our_corners, a), load)
    return rows
