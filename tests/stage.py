"""Small scenes for looking at materials, seen head on."""

import numpy as np

import shadecast as sc
from solids import wall

# Sees x and y from -1 to 1, which `wall(half=1)` fills with texture coordinates from 0 to 1.
HEAD_ON = sc.Camera.orthographic((0, 0, 5), (0, 0, 0), size=2, width=40, height=40)
X, Y = np.meshgrid(np.linspace(-0.975, 0.975, 40), np.linspace(0.975, -0.975, 40))


def unlit(color, **options):
    return sc.Material(color, "unlit", **options)


def staged(*objects, lights=(), ambient=0.0, **options):
    """A scene of (geometry, material) or (geometry, material, transform)."""
    scene = sc.Scene(ambient=ambient, **options)
    for each in objects:
        scene.add(*each)
    for light in lights:
        scene.add_light(light)
    return scene


def seen(material, geometry=None, transform=None, camera=HEAD_ON, lights=(), ambient=0.0, **options):
    """The RGB of one object, by default a wall that fills the view."""
    scene = staged((geometry or wall(half=1), material, transform), lights=lights, ambient=ambient)
    return sc.render(scene, camera, "color", **options).color[..., :3]


def assert_all(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(actual, np.broadcast_to(expected, np.shape(actual)), tolerance, tolerance)
