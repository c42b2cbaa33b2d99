"""Input past a stated limit is refused before memory is set aside for it."""

import re

import numpy as np
import pytest

import shadecast as sc
from memory_cap import memory_cap
from shadecast import sdf
from solids import cube

SUN = sc.DirectionalLight((1, -2, -1))


def huge(*shape):
    return np.broadcast_to(np.float32(0), shape)


def doubled(times):
    shape = sdf.sphere()
    for step in range(times):
        shape = shape | shape.translate((1.1**step, 0, 0))
    return shape


PAST_A_LIMIT = {
    "an image's side": (lambda: sc.render(cube(), width=65_537, height=1), "65,536"),
    "an image's area": (lambda: sc.render(cube(), width=16_385, height=16_384), "268,435,456"),
    "a shader's area": (lambda: sc.shade(lambda s: s.uv.x, width=20_000, height=20_000), "268,435,456"),
    "a picture": (lambda: sc.show(huge(20_000, 20_000)), "268,435,456"),
    "an image file": (lambda: sc.image.save("never.exr", huge(20_000, 20_000)), "268,435,456"),
    "a texture": (lambda: sc.Texture(huge(20_000, 20_000, 3)), "268,435,456"),
    "a normal map": (lambda: sc.image.normal_map(huge(20_000, 20_000)), "268,435,456"),
    "samples": (lambda: sc.render(cube(), samples=1025), "1,024"),
    "a shadow map": (lambda: sc.shadow_map(cube(), sc.PointLight((0, 3, 0)), 16_384), "at most 9,459"),
    "a shape's graph": (lambda: sc.render(doubled(40)), "4,?194,?304"),
    "a sampled grid": (lambda: sdf.grid(huge(2000, 2000, 2000)), "1,073,741,824"),
    "cells along a side": (lambda: sdf.sphere().to_mesh(cell=1e-6), "cell"),
    "cells in all": (lambda: sdf.sphere().to_mesh(cell=5e-5), "triangles"),
    "a mesh's vertices": (lambda: sc.Mesh(huge(1 << 31, 3), [(0, 1, 2)]), "2,147,483,647"),
    "a lamp's cells": (lambda: sc.lamp.grid(cells=513), "512"),
    "a loop": (lambda: sc.math.loop(1 << 25, lambda i, x: x, 0), "16,777,216"),
}


@pytest.mark.memory
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_it_is_refused_in_little_memory_with_the_limit_named(name):
    attempt, limit = PAST_A_LIMIT[name]
    sc.render(cube())  # threads reserve address space when they start
    with memory_cap(300 << 20), pytest.raises(ValueError, match=re.compile(limit)):
        attempt()


@pytest.mark.memory
def test_running_out_of_memory_below_the_limits_raises_and_does_no_harm():
    mesh = cube()
    before = sc.render(mesh).depth
    with memory_cap(300 << 20):
        with pytest.raises(MemoryError):
            sc.render(mesh, width=16_384, height=16_384)
        assert (sc.render(mesh).depth == before).all()
