"""Every primitive and operator, as the manual's catalogue builds it."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from shadecast import math as m
from shadecast import sdf

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "docs/examples/catalogue.py"))
CODES = [code for codes in SCRIPT["SHEETS"].values() for code in codes]
each_entry = pytest.mark.parametrize("code", CODES)


OPERATORS = [
    lambda shape, rng: shape.offset(rng.uniform(-0.05, 0.4)),
    lambda shape, rng: shape.shell(rng.uniform(0.1, 0.4)),
    lambda shape, rng: shape.twist(rng.uniform(-150, 150)),
    lambda shape, rng: shape.bend(rng.uniform(-50, 50) / np.abs(shape.bounds[:, 1]).max()),
    lambda shape, rng: shape.elongate(rng.uniform(0, 1, 3)),
    lambda shape, rng: shape.mirror(rng.normal(size=3), rng.uniform(-0.5, 0.5), smooth=0.2),
    lambda shape, rng: shape.displace(sdf.noise(0.2, 2)),
    lambda shape, rng: shape.displace(lambda p: 0.1 * m.sin(5 * p.x) * m.cos(4 * p.z)),
    lambda shape, rng: shape.repeat((rng.uniform(0.8, 2), 0, 0), 3),
    lambda shape, rng: shape.translate((1.5, 0, 0)).repeat_circular(5),
    lambda shape, rng: shape.scale(rng.uniform(0.5, 1.5, 3)),
    lambda shape, rng: shape.morph(sdf.sphere(), rng.uniform()),
    lambda shape, rng: shape ^ sdf.sphere(0.5),
    lambda shape, rng: sdf.union(shape, sdf.torus(), chamfer=0.4),
    lambda shape, rng: shape.slice().revolve(rng.uniform(0, 1)),
    lambda shape, rng: shape.slice().loft(sdf.star(), 1),
]


def solid(code):
    shape = SCRIPT["build"](code)
    return shape.extrude(0.3) if isinstance(shape, sdf.Shape2D) else shape
