"""The lit fields: three solids on a floor, under a directional light with ambient occlusion."""

import math

import numpy as np

import shadecast as sc
from shadecast import sdf

from ._pictures import View
from ._shapes import bitten_sphere

VIEW = View(eye=(1.2, 2.4, 4.2), target=(0, -0.2, 0))
TO_SUN = tuple(component / math.sqrt(6) for component in (1, 2, 1))
ALBEDO, AMBIENT, OCCLUSION_RADIUS, RAY_COUNT = 0.7, 0.3, 0.5, 16
FLOOR_HEIGHT = -0.5
BOX_CENTRE, BOX_HALF_SIZE = (1.3, -0.1, 0.0), 0.4
TORUS_CENTRE, MAJOR_RADIUS, MINOR_RADIUS = (-1.3, -0.3, 0.0), 0.4, 0.2
SOLID_BOUNDS = ((-2.0, -0.5, -0.6), (1.7, 0.5, 0.6))

# The peers' rays follow Vogel's spiral, rotated by one of 16 angles in each 4 x 4 block of pixels.
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
ROTATION_STEP = math.tau / 16


def build_scene(angular_radius: float) -> sc.Scene:
    """`angular_radius` of the light is in degrees; 0 gives hard shadows."""
    scene = sc.Scene(ambient=AMBIENT)
    box = sdf.box(2 * BOX_HALF_SIZE).translate(BOX_CENTRE)
    torus = sdf.torus(MAJOR_RADIUS, MINOR_RADIUS).translate(TORUS_CENTRE)
    for shape in bitten_sphere() | box | torus, sdf.plane((0, 1, 0), FLOOR_HEIGHT):
        scene.add(shape, sc.Material(color=ALBEDO, model="lambert"))
    direction = np.negative(TO_SUN)
    scene.add_light(sc.DirectionalLight(direction, angular_radius=angular_radius, shadow_samples=RAY_COUNT))
    return scene
