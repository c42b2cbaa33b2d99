import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shadecast import Mesh
from shadecast import transforms as tf

PAIRS = list(itertools.product(["opengl", "unity", "blender", "unreal", "opencv"], repeat=2))


@pytest.mark.parametrize(
    ("world", "point", "face"),
    [
        ("opengl", (1, 2, -3), (2, 1, 0)),
        ("blender", (1, 3, 2), (2, 1, 0)),
        ("opencv", (1, -2, 3), (2, 1, 0)),
        ("unreal", (300, 100, 200), (0, 1, 2)),
    ],
)
def test_from_unity(world, point, face):
    assert_array_equal(tf.convert_points((1, 2, 3), "unity", world), point)
    assert_array_equal(tf.points(tf.world_change("unity", world), (1, 2, 3)), point)
    assert_array_equal(tf.convert_faces([(0, 1, 2)], "unity", world), [face])


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_a_converted_scene_is_the_same_scene(rng, source, target):
    corners, matrix = rng.normal(size=(3, 3)), tf.trs(*rng.normal(size=(3, 3)) * [[1], [90], [1]])
    converted = tf.convert_points(corners, source, target)
    assert_allclose(tf.convert_points(converted, target, source), corners)
    moved = tf.points(tf.convert_matrix(matrix, source, target), converted)
    assert_allclose(moved, tf.convert_points(tf.points(matrix, corners), source, target))

    def normal(a, b, c):
        return np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a))

    (face,) = tf.convert_faces([(0, 1, 2)], source, target)
    assert_allclose(normal(*converted[face]), tf.convert_directions(normal(*corners), source, target))


def test_unknown_worlds_are_named():
    with pytest.raises(ValueError, match=r"target must be one of 'opengl', 'unity', .*got 'godot'"):
        tf.convert_points((1, 2, 3), "unity", "godot")


@pytest.mark.parametrize("world", ["opengl", "unreal"])
def test_a_mesh_converts_there_and_back(rng, world):
    mesh = Mesh(rng.normal(size=(4, 3)), [(0, 1, 2), (0, 2, 3)], uv=rng.random((4, 2)))
    converted = tf.convert_mesh(mesh, "unity", world)
    assert_array_equal(converted.uv[converted.faces == 0], mesh.uv[mesh.faces == 0])
    back = tf.convert_mesh(converted, world, "unity")
    assert_allclose(back.vertices, mesh.vertices)
    assert_array_equal(back.faces, mesh.faces)
    with pytest.raises(TypeError, match="mesh must be a Mesh"):
        tf.convert_mesh(mesh.vertices, "unity", world)
