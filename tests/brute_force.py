"""Meshes for the query tests, and answers for them in double precision that use no tree."""

import numpy as np
import trimesh

import shadecast as sc


def from_trimesh(mesh):
    return sc.Mesh(mesh.vertices, mesh.faces)


def icosphere(subdivisions=2, radius=1):
    return from_trimesh(trimesh.creation.icosphere(subdivisions, radius))


def gridded_box(subdivisions=4):
    """[-0.5, 0.5]³, with a regular grid of vertices on each side."""
    box = trimesh.creation.box()
    for _ in range(subdivisions):
        box = box.subdivide()
    return from_trimesh(box)


def knobbly_ring(rng):
    """Closed, with a hole through it, and 768 uneven triangles."""
    ring = trimesh.creation.torus(1, 0.4, major_sections=32, minor_sections=12)
    return sc.Mesh(ring.vertices + rng.normal(0, 0.015, ring.vertices.shape), ring.faces)


def joined(*meshes):
    return from_trimesh(trimesh.util.concatenate([as_trimesh(each) for each in meshes]))


def as_trimesh(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def moved(mesh, offset=0, scale=1):
    return sc.Mesh(mesh.vertices * scale + offset, mesh.faces)


def skewed(rng):
    """A matrix that shears, and may mirror."""
    matrix = np.eye(4)
    matrix[:3] = np.eye(3, 4) * rng.choice([-1.5, 0.6, 1], 4) + rng.uniform(-0.25, 0.25, (3, 4))
    return matrix


def corners(mesh, transform=None):
    matrix = np.eye(4) if transform is None else transform
    return (mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3])[mesh.faces]


def crossings(triangles, origins, directions):
    """t for each ray and triangle, or inf."""
    a, b, c = (triangles[:, i] - origins[:, None] for i in range(3))
    sides = np.array(
        [np.einsum("rtk,rk->rt", np.cross(p, q), directions) for p, q in ((b, c), (c, a), (a, b))]
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        t = (a * np.cross(b - a, c - a)).sum(axis=-1) / sides.sum(axis=0)
    return np.where(((sides > 0).all(axis=0) | (sides < 0).all(axis=0)) & (t >= 0), t, np.inf)


def distances(triangles, points):
    """To the nearest triangle, by trimesh's formula for one."""
    pairs = np.repeat(points, len(triangles), axis=0)
    feet = trimesh.triangles.closest_point(np.tile(triangles, (len(points), 1, 1)), pairs)
    return np.linalg.norm(feet - pairs, axis=1).reshape(len(points), -1).min(axis=1)


def winding_numbers(triangles, points):
    """By the spherical excess of each triangle's angles, which is not the formula that the core uses."""
    a, b, c = (triangles[:, i] - points[:, None] for i in range(3))

    def angle(apex, p, q):
        first, second = np.cross(apex, p), np.cross(apex, q)
        return np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), (first * second).sum(axis=-1))

    excess = angle(a, b, c) + angle(b, c, a) + angle(c, a, b) - np.pi
    return (excess * np.sign((a * np.cross(b, c)).sum(axis=-1))).sum(axis=1) / (4 * np.pi)
