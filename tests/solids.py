"""Meshes and oracles that the field and render tests share."""

import itertools

import numpy as np

import shadecast as sc


def cube():
    """[0, 1]³ as 12 triangles."""
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return sc.Mesh(list(itertools.product([0, 1], repeat=3)), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def wall(z=0, half=10):
    """A square that faces +z, with texture coordinates from 0 to 1."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    return sc.Mesh(np.column_stack([(2 * corners - 1) * half, [z] * 4]), [(0, 1, 2), (0, 2, 3)], uv=corners)


def scene_of(*geometries, **options):
    scene = sc.Scene(**options)
    for geometry in geometries:
        scene.add(geometry)
    return scene


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def pixel_rays(camera):
    """Origins and directions (height, width, 3), for which t is depth, from the camera's attributes alone."""
    row, column = np.indices((camera.height, camera.width))[..., None] + 0.5
    across = (column - camera.center[0]) / camera.focal[0] * camera.right
    across = across - (row - camera.center[1]) / camera.focal[1] * camera.up
    if camera.projection == "perspective":
        return np.broadcast_arrays(camera.position, camera.forward + across)
    return np.broadcast_arrays(camera.position + across, camera.forward)


def sphere_hits(origins, directions, radius, centre=(0, 0, 0)):
    """The t at which rays from outside meet a sphere, or inf, and how far they pass from its outline."""
    offsets, squared = origins - np.asarray(centre), (directions**2).sum(axis=-1)
    nearest = -(offsets * directions).sum(axis=-1) / squared
    passing = np.linalg.norm(offsets + nearest[..., None] * directions, axis=-1)
    t = nearest - np.sqrt(np.maximum(radius**2 - passing**2, 0) / squared)
    return np.where((passing < radius) & (t > 0), t, np.inf), np.abs(passing - radius)


def tiny_steps(field, origins, directions, start, stop, count=600):
    """The first sampled t at which a field is negative, or inf, and the least value on each ray."""
    t = np.linspace(start, stop, count)
    values = field(origins[..., None, :] + t[:, None] * directions[..., None, :])
    inside = values < 0
    return np.where(inside.any(axis=-1), t[inside.argmax(axis=-1)], np.inf), values.min(axis=-1)
