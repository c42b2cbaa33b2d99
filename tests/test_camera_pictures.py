"""What the renderer shows through each engine's camera."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import sdf
from shadecast import transforms as tf

pytestmark = pytest.mark.usefixtures("every_device")

SIZE = {"width": 96, "height": 54}
UNITY = sc.Camera.from_unity((0, 1, -10), fov=60, **SIZE)
OUTPUTS = ("color", "depth", "normal", "position", "primitive_id", "uv")


def lopsided_mesh():
    """A tetrahedron that is unlike its mirror image, with other texture coordinates at every corner."""
    vertices = [(-3, -1, 0.2), (4, 0.1, 1), (1.1, 5, 2), (0.3, 1.2, -3)]
    faces = [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)]
    return sc.Mesh(vertices, faces, uv=np.linspace(0, 1, 24).reshape(4, 3, 2))


@pytest.mark.parametrize("kind", ["field", "mesh"])
def test_a_unity_camera_is_not_mirrored(kind):
    triangle = sc.Mesh([(1.5, 2.75, 0), (2, 3.5, 0), (2.5, 2.75, 0)], [(0, 1, 2)])  # clockwise in Unity
    marker = triangle if kind == "mesh" else sdf.sphere(0.5).translate((2, 3, 0))
    frame = sc.render(marker, sc.Camera.from_unity((0, 1, -10), fov=60, width=480, height=270))
    seen = np.isfinite(frame.depth)
    # Unity shows (2, 3, 0) at UV (0.597428, 0.673205): to the right of the centre, and above it.
    assert_allclose(np.argwhere(seen).mean(axis=0) + 0.5, (270 * (1 - 0.673205), 480 * 0.597428), atol=0.5)
    assert frame.normal[seen].mean(axis=0)[2] < -0.6


def test_a_unity_camera_turns_right_and_down():
    ball = sdf.sphere(1).translate((6.12372, -5, 6.12372))
    depth = sc.render(ball, sc.Camera.from_unity((0, 0, 0), (30, 45, 60), width=9, height=9)).depth
    assert depth[4, 4] == pytest.approx(9, abs=1e-4)


@pytest.mark.parametrize("world", ["opengl", "blender", "unreal", "opencv"])
def test_a_converted_scene_gives_the_same_picture(world):
    mesh = lopsided_mesh()
    before = sc.render(mesh, UNITY, OUTPUTS)
    after = sc.render(tf.convert_mesh(mesh, "unity", world), UNITY.convert("unity", world), OUTPUTS)
    assert set(before.primitive_id.flat) == {-1, 1, 2, 3}
    assert_array_equal(after.primitive_id, before.primitive_id)
    assert_allclose(after.depth, before.depth * (100 if world == "unreal" else 1), rtol=1e-5)
    assert_allclose(after.normal, tf.convert_directions(before.normal, "unity", world), atol=1e-5)
    assert_allclose(after.uv, before.uv, atol=1e-5)
    assert_allclose(after.color, before.color, atol=1e-4)


@pytest.mark.parametrize("orthographic_size", [None, 5])
def test_the_renderer_agrees_with_the_array_functions(orthographic_size):
    camera = sc.Camera.from_unity(
        (1, 2, -10), (5, -8, 20), **SIZE, near=0.3, far=50, orthographic_size=orthographic_size
    )
    frame = sc.render(lopsided_mesh(), camera, ("depth", "distance", "position"))
    seen = np.isfinite(frame.depth)
    assert seen.sum() > 200
    assert_allclose(camera.unproject(frame.depth)[seen], frame.position[seen], atol=1e-5)
    assert_allclose(camera.project(frame.position[seen])[:, 1::-1], np.argwhere(seen) + 0.5, atol=1e-4)
    distance = tf.eye_depth_to_distance(camera.projection_matrix(), frame.depth)
    assert_allclose(distance, frame.distance, rtol=1e-6)


def test_depth_and_distance_of_a_wall():
    camera = sc.Camera.look_at((0, 0, 2), (0, 0, 0), fov=90, width=3, height=3)
    frame = sc.render(sdf.plane((0, 0, 1)), camera, ("depth", "distance"))
    assert_allclose(frame.depth, 2, rtol=1e-6)
    assert_allclose(frame.distance[::2, ::2], 2.748737, rtol=1e-6)


def test_looking_straight_down_puts_minus_z_on_top():
    camera = sc.Camera.look_at((0, 2, 0), (0, 0, 0), fov=90, width=2, height=2)
    frame = sc.render(sdf.plane(), camera, "position")
    assert_allclose(frame.position[0], [(-1, 0, -1), (1, 0, -1)], atol=1e-5)
