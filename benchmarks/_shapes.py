"""The shapes that the benchmarks draw, as a user of shadecast would write them."""

from typing import Any

import numpy as np

import shadecast as sc
from shadecast import sdf

from ._formulas import BITE_CENTRE, FOLDS, FRACTAL_BOUNDS, fold_offset
from ._pictures import View


def bitten_sphere() -> sdf.Shape:
    return sdf.sphere(0.5) - sdf.sphere(0.4).translate(BITE_CENTRE)


def traced_fractal() -> sdf.Shape:
    m = sc.math

    def field(p: Any) -> Any:
        x, y, z = p.x, p.y, p.z
        for fold in range(FOLDS):
            x, y, z = m.abs(x), m.abs(y), m.abs(z)
            x, y = m.min(x, y), m.max(x, y)
            z, y = m.min(z, y), m.max(z, y)
            x, z = m.min(x, z), m.max(x, z)
            a, b, c = fold_offset(fold, m.time, m.sin)
            x, y, z = 2 * (x - a), 2 * (y - b), 2 * (z - c)
        return (m.length(m.vec3(x, y, z)) - 0.3) / 2**FOLDS

    return sdf.custom(field, lipschitz=1, bounds=FRACTAL_BOUNDS)


def hills(side: int = 224) -> sc.Mesh:
    """Rolling ground below the other shapes, of 2 (side - 1)² triangles."""
    x, z = np.meshgrid(np.linspace(-4, 4, side), np.linspace(-4, 4, side))
    vertices = np.dstack([x, 0.05 * np.sin(5 * x) * np.cos(4 * z) - 0.55, z]).reshape(-1, 3)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return sc.Mesh(vertices, (corners + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3))


def scene_of(*geometries: sdf.Shape | sc.Mesh) -> sc.Scene:
    scene = sc.Scene()
    for geometry in geometries:
        scene.add(geometry)
    return scene


STILL_LIFE_VIEW = View(eye=(0.6, 1.2, 3))


def still_life() -> sc.Scene:
    """Both fields on a mesh, under one light that casts shadows."""
    scene = scene_of(
        bitten_sphere().translate((-0.6, 0, 0)), traced_fractal().translate((0.6, 0, 0)), hills()
    )
    scene.add_light(sc.DirectionalLight((-1, -2, -1)))
    return scene
