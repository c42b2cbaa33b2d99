import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference_camera import CONVENTIONS
from shadecast import Camera
from shadecast import transforms as tf

POSE = {"eye": (1, 2, 3), "target": (0, 0.5, 0), "up": (0.2, 1, 0), "width": 9, "height": 6}
ODD_LENS = {"focal": (7.0, 8.0), "center": (3.0, 4.5), "skew": 0.4, "near": 0.5, "far": 40}
CAMERAS = [dataclasses.replace(make(**POSE), **ODD_LENS) for make in (Camera.look_at, Camera.orthographic)]
each_projection = pytest.mark.parametrize("camera", CAMERAS, ids=lambda camera: camera.projection)


def test_rays_of_a_wide_camera():
    camera = Camera.look_at((0, 0, 2), (0, 0, 0), fov=90, width=3, height=3)
    origins, directions = camera.rays()
    assert_array_equal(origins, np.broadcast_to((0, 0, 2), (3, 3, 3)))
    assert_allclose(directions[0, 0] * 2.748737, (-4 / 3, 4 / 3, -2), atol=1e-6)
    assert_allclose(camera.rays(normalize=False).directions[2, 2], (2 / 3, -2 / 3, -1))


def test_rays_of_an_orthographic_camera():
    origins, directions = Camera.orthographic((0, 0, 2), (0, 0, 0), size=4, width=4, height=2).rays()
    assert origins[[0, 1], [0, 3]].tolist() == [[-3, 1, 2], [3, -1, 2]]
    assert_array_equal(directions, np.broadcast_to((0, 0, -1), (2, 4, 3)))


@each_projection
def test_project_undoes_unproject_along_the_rays(simd_target, rng, camera):
    depth = rng.uniform(1, 30, (2, 6, 9))
    points = camera.unproject(depth)
    rows, columns = np.mgrid[:6, :9] + 0.5
    pixels = np.dstack([columns, rows])
    assert_allclose(camera.project(points[1]), np.dstack([pixels, depth[1]]))
    assert_allclose(camera.unproject(depth, pixels), points)
    origins, directions = camera.rays(normalize=False)
    assert_allclose(origins + depth[..., None] * directions, points, atol=1e-13)
    assert_allclose(camera.rays(pixels), camera.rays())
    assert_allclose(camera.rays(pixels, normalize=False), (origins, directions))


@each_projection
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_matrices_agree_with_project(rng, camera, convention):
    points = camera.unproject(rng.uniform(1, 30, (6, 9)))
    at = tf.vertex_positions(
        np.eye(4), camera.view_matrix(), camera.projection_matrix(**convention), points, **convention
    )
    assert_allclose(np.dstack([tf.uv_to_pixel(at.uv, 9, 6), -at.view[..., 2]]), camera.project(points))


@each_projection
def test_a_point_behind_the_camera_has_no_pixel(camera):
    projected = camera.project(camera.position + np.outer([-1e-6, -50], camera.forward))
    assert np.isnan(projected[:, :2]).all()
    assert_allclose(projected[:, 2], (-1e-6, -50))


@each_projection
def test_a_miss_has_no_position(camera):
    assert np.isnan(camera.unproject(np.full((6, 9), np.inf))).all()


@pytest.mark.parametrize("size", [1e-3, 1, 1e6])
def test_defaults_suit_any_scale(size):
    camera = Camera.look_at((0, 0, 3 * size), (0, 0, 0), fov=90, width=6, height=6)
    assert_allclose(camera.project((size, size, 0)), (4, 2, 3 * size))


def test_float32_points_lose_nothing_to_a_distant_camera():
    camera = Camera.look_at((0, 5400000.1, 0), (0, 5400001, 0))
    assert camera.project(np.float32([0, 5400000.5, 0]))[2] == pytest.approx(0.4, rel=1e-6)


def test_dtypes():
    camera = CAMERAS[0]
    assert camera.rays().directions.dtype == np.float64
    assert (
        camera.rays(dtype=np.float32).origins.dtype
        == camera.rays((1, 2), dtype="f4").origins.dtype
        == np.float32
    )
    assert camera.unproject(np.ones((6, 9), np.float32)).dtype == np.float32
    with pytest.raises(TypeError, match="dtype must be float32 or float64, got int32"):
        camera.rays(dtype=np.int32)


def test_a_camera_that_clips_nothing_needs_planes_for_a_matrix():
    perspective, orthographic = Camera.look_at(**POSE), Camera.orthographic(**POSE)
    with pytest.raises(ValueError, match="pass near="):
        perspective.projection_matrix()
    with pytest.raises(ValueError, match="pass far="):
        orthographic.projection_matrix()
    assert_allclose(perspective.projection_matrix(near=0.1), tf.perspective(45, 1.5, 0.1, np.inf), atol=1e-15)
    assert_allclose(orthographic.projection_matrix(far=9), tf.orthographic(2, 1.5, 0, 9), atol=1e-15)


@each_projection
@pytest.mark.parametrize(("world", "units"), [("unity", 1), ("blender", 1), ("unreal", 100)])
def test_a_converted_camera_takes_the_same_picture(rng, camera, world, units):
    points, converted = camera.unproject(rng.uniform(1, 30, (6, 9))), camera.convert("opengl", world)
    seen = converted.project(tf.convert_points(points, "opengl", world))
    assert_allclose(seen, camera.project(points) * (1, 1, units))
    assert (converted.near, converted.far) == (0.5 * units, 40 * units)


@each_projection
def test_a_camera_is_an_immutable_value(camera):
    camera.rays()
    copy = pickle.loads(pickle.dumps(camera))
    assert type(copy) is Camera
    assert copy == camera != Camera.look_at(**POSE)
    assert hash(copy) == hash(camera)
    assert b"numpy" not in pickle.dumps(camera)
    for name in "width", "fov":
        with pytest.raises(AttributeError):
            setattr(camera, name, 3)
    with pytest.raises(ValueError, match="read-only"):
        camera.position[0] = 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda camera: camera.unproject(np.ones((9, 6))),
            r"depth must have shape \(..., 6, 9\), got \(9, 6\)",
        ),
        (lambda camera: camera.project(np.ones((3, 5))), r"points must have shape \(..., 3\)"),
        (lambda camera: camera.rays((1, 2, 3)), r"pixels must have shape \(..., 2\)"),
        (lambda camera: dataclasses.replace(camera, up=camera.right), "perpendicular unit vectors"),
        (lambda camera: dataclasses.replace(camera, focal=(1, 0)), "focal must be positive"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(CAMERAS[0])
