import dataclasses

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyglm import glm

import reference_camera as reference
from shadecast import Camera
from shadecast import transforms as tf

UNITY = Camera.from_unity(reference.POSITION, (0, 0, 0), 60, 1920, 1080, reference.NEAR, reference.FAR)
K = np.array([(100, 0, 50), (0, 100, 50), (0, 0, 1)])


def assert_same(camera, other):
    for field in dataclasses.fields(camera):
        assert getattr(camera, field.name) == pytest.approx(getattr(other, field.name), abs=1e-9), field.name


def test_look_at_axes():
    camera = Camera.look_at(eye=(0, 1, 4), target=(0, 1, 0))
    assert_array_equal(
        [camera.position, camera.right, camera.up, camera.forward],
        [(0, 1, 4), (1, 0, 0), (0, 1, 0), (0, 0, -1)],
    )
    assert (camera.near, camera.far) == (0, np.inf)


@pytest.mark.parametrize(
    ("up", "height", "substitute"),
    [
        ((0, 1, 0), 5, (0, 0, -1)),
        ((0, 1, 0), -5, (0, 0, 1)),
        ((0, 0, 1), 5, (0, 1, 0)),
        ((0, 0, 1), -5, (0, -1, 0)),
    ],
)
def test_looking_along_up_has_a_substitute(up, height, substitute):
    camera = Camera.look_at(np.multiply(up, height), (0, 0, 0), up)
    assert_allclose([camera.right, camera.up], [(1, 0, 0), substitute])


def test_unity_reference_camera():
    assert_allclose(UNITY.view_matrix(), reference.VIEW)
    assert_allclose(UNITY.projection_matrix(), reference.projection(), atol=1e-15)
    # Unity shows a point with a greater x on the right.
    column, row, depth = UNITY.project(reference.X)
    assert (column - 0.5, row - 0.5, depth) == pytest.approx((1146.561487, 352.438513, 10), abs=1e-6)
    assert_allclose(UNITY.rays((column, row)).directions, (0.192450, 0.192450, 0.962250), atol=1e-6)
    assert_allclose(UNITY.to_opencv()["K"], [(935.307436, 0, 959.5), (0, 935.307436, 539.5), (0, 0, 1)])
    assert UNITY.convert("unity", "unreal").to_unreal()["fov"] == pytest.approx(91.492845)


def test_unity_reference_view_matrix():
    view = Camera.from_unity((1, 2, 3), (30, 45, 0)).view_matrix()
    rows = [
        (0.707107, 0, -0.707107, 1.414214),
        (0.353553, 0.866025, 0.353553, -3.146264),
        (-0.612372, 0.5, -0.612372, 1.449490),
    ]
    assert_allclose(view[:3], rows, atol=1e-6)
    assert np.linalg.det(view) == pytest.approx(-1)


def test_camera_axes_from_unity():
    point = (3, 4, 5)
    local = tf.inverse_points(tf.trs((1, 2, 3), (30, 45, 60)), point)
    camera = Camera.from_unity((1, 2, 3), (30, 45, 60))
    assert_allclose(tf.points(camera.to_opencv()["camera_from_world"], point), local * (1, -1, 1))
    assert_allclose(tf.points(camera.view_matrix(), point), local * (1, 1, -1))
    pose = camera.convert("unity", "blender").to_blender()["matrix_world"]
    assert_allclose(tf.inverse_points(pose, tf.convert_points(point, "unity", "blender")), local * (1, 1, -1))


def test_unity_orthographic_size_is_half_the_height():
    camera = Camera.from_unity((0, 0, 0), width=20, height=10, orthographic_size=5)
    assert camera.project((10, 5, 3)).tolist() == [20, 0, 3]


def test_opencv_reference_values():
    small = Camera.from_opencv([(100, 0, 2), (0, 100, 2), (0, 0, 1)], np.eye(4), width=5, height=5)
    assert_allclose(small.rays().directions[2, 2], (0, 0, 1), atol=1e-16)
    assert_allclose(Camera.from_opencv(K, np.eye(4), 100, 100).project((0.1, 0.2, 1)), (60.5, 70.5, 1))


def test_project_matches_opencv(simd_target, rng):
    k = np.array([(800, 0, 310.2), (0, 780, 251.7), (0, 0, 1)])
    rotation, translation, points = rng.normal(size=3), np.array([0.3, -0.2, 9]), rng.normal(size=(101, 3))
    expected = cv2.projectPoints(points, rotation, translation, k, None)[0][:, 0]
    camera = Camera.from_opencv(k, np.c_[cv2.Rodrigues(rotation)[0], translation], 640, 480)
    assert_allclose(camera.project(points)[:, :2] - 0.5, expected, atol=1e-9)


def test_opencv_skew_and_a_rounded_pose(rng):
    k, pose = K + np.diag([3, 0], 1), tf.trs((0, 0, 9), (10, 20, 30)).round(4)
    points = rng.normal(size=(9, 3))
    expected = (points @ pose[:3, :3].T + pose[:3, 3]) @ k.T
    camera = Camera.from_opencv(k, pose, 100, 100)
    assert_allclose(camera.project(points), np.c_[expected[:, :2] / expected[:, 2:] + 0.5, expected[:, 2]])
    assert_same(Camera.from_opencv(**camera.to_opencv()), camera)


@pytest.mark.parametrize("make", [glm.frustumRH_NO, glm.orthoRH_NO])
def test_from_opengl_matches_glm(rng, make):
    view, matrix = glm.lookAt((1, 2, 9), (0, 0, 0), (0, 1, 0)), make(-1, 3, -0.5, 2, 2, 50)
    camera = Camera.from_opengl(np.array(view), np.array(matrix), 64, 48)
    points = rng.normal(size=(21, 3))
    window = np.array([glm.projectNO(glm.vec3(*p), view, matrix, glm.vec4(0, 0, 64, 48)) for p in points])
    assert_allclose(camera.project(points)[:, :2], np.c_[window[:, 0], 48 - window[:, 1]], atol=1e-4)
    assert (camera.near, camera.far) == pytest.approx((2, 50), rel=1e-5)
    assert_same(Camera.from_opengl(**camera.to_opengl()), camera)


@pytest.mark.parametrize("convention", reference.CONVENTIONS)
@pytest.mark.parametrize("far", [1000, np.inf])
def test_from_opengl_in_every_convention(convention, far):
    matrix = tf.perspective(60, 16 / 9, 0.3, far, **convention)
    camera = Camera.from_opengl(reference.VIEW, matrix, 1920, 1080, **convention)
    assert_same(camera, dataclasses.replace(UNITY, far=far))


def test_an_orthographic_box_may_start_behind_the_eye():
    camera = Camera.from_opengl(np.eye(4), tf.orthographic(2, 1, -3, 5), 8, 8)
    assert (*camera.position, camera.near, camera.far) == (0, 0, 3, 0, 8)


def test_blender():
    # A quarter turn about x takes the camera from looking down to looking along +Y. Its scale has no effect.
    pose = tf.trs((0, -50, 0), (90, 0, 0), 3, order="blender")
    assert_allclose(Camera.from_blender(pose, 50, 360, 180).project((18, 0, 9)), (360, 0, 50), atol=1e-12)
    assert_allclose(Camera.from_blender(pose, 50, 180, 360).project((9, 0, 18)), (180, 0, 50), atol=1e-12)
    upright = Camera.from_blender(pose, 50, 360, 180, sensor=24, sensor_fit="VERTICAL")
    assert_allclose(upright.project((0, 0, 12)), (180, 0, 50), atol=1e-12)
    shifted = Camera.from_blender(pose, width=360, height=180, shift=(0.25, 0.125), ortho_scale=8)
    assert_allclose(shifted.project((2, 0, 1)), (180, 90, 50))


def test_unreal():
    camera = Camera.from_unreal((0, 0, 0), fov=90, width=200, height=100)
    assert_allclose(camera.project((100, 100, 50)), (200, 0, 100), atol=1e-12)
    assert_allclose(Camera.from_unreal((0, 0, 0), (30, 90, 0)).forward, (0, np.sqrt(0.75), 0.5))
    flat = Camera.from_unreal((0, 0, 0), width=200, height=100, ortho_width=400)
    assert flat.project((7, 200, 100)).tolist() == [200, 0, 7]


@pytest.mark.parametrize("make", [Camera.look_at, Camera.orthographic])
@pytest.mark.parametrize("engine", ["unity", "unreal", "blender"])
def test_round_trips_through_the_engines(rng, make, engine):
    for eye, target, up in [*rng.normal(size=(10, 3, 3)), [(0, 5, 0), (0, 0, 0), (0, 1, 0)]]:
        camera = make(eye, target, up, width=30, height=50, near=0.1, far=70).convert("opengl", engine)
        if engine == "blender":
            camera = dataclasses.replace(camera, center=(3, 40))
        arguments = getattr(camera, f"to_{engine}")()
        assert_same(getattr(Camera, f"from_{engine}")(**arguments), camera)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Camera.look_at((1, 2, 3), (1, 2, 3)), "target must be finite and differ from eye"),
        (lambda: Camera.look_at((1, 2), (0, 0, 0)), r"eye must have shape \(3,\)"),
        (lambda: Camera.look_at((1, 2, np.nan), (0, 0, 0)), "eye must be finite"),
        (lambda: Camera.look_at((1, 2, 3), (0, 0, 0), fov=180), "fov must be between 0 and 180"),
        (lambda: Camera.look_at((1, 2, 3), (0, 0, 0), width=0), "width must be from 1"),
        (lambda: Camera.look_at((1, 2, 3), (0, 0, 0), near=-1), "near must be zero or more"),
        (lambda: Camera.look_at((1, 2, 3), (0, 0, 0), near=2, far=1), "near must be less than far"),
        (lambda: Camera.orthographic((1, 2, 3), (0, 0, 0), size=0), "size must be positive"),
        (lambda: Camera.from_opencv(K.T, np.eye(4), 9, 9), r"K must be \[\[fx"),
        (lambda: Camera.from_opencv(K, np.eye(3), 9, 9), "camera_from_world must have shape"),
        (lambda: Camera.from_opencv(K, tf.scale(0), 9, 9), "camera_from_world must only rotate .*singular"),
        (lambda: Camera.from_opencv(K, reference.VIEW.T, 9, 9), "is it transposed"),
        (lambda: Camera.from_opengl(np.eye(4), reference.projection().T, 9, 9), "is it transposed"),
        (
            lambda: Camera.from_opengl(np.eye(4), np.zeros((4, 4)), 9, 9),
            "clip_from_view must be a perspective",
        ),
        (
            lambda: Camera.from_opengl(np.eye(4), reference.projection(flip_y=True), 9, 9),
            "check convention and",
        ),
        (
            lambda: Camera.from_opengl(np.eye(4), reference.projection(convention="reversed"), 9, 9),
            "check conv",
        ),
        (lambda: Camera.from_blender(np.eye(4), sensor_fit="auto"), "sensor_fit must be one of 'AUTO'"),
        (UNITY.to_blender, r"call convert\(its_world, 'blender'\)"),
        (UNITY.convert("unity", "opengl").to_unity, "other handedness"),
        (dataclasses.replace(UNITY, center=(0, 0)).to_unity, "to_unity needs a centred lens"),
        (dataclasses.replace(UNITY, focal=(1, 2)).to_unreal, "to_unreal needs square pixels"),
        (Camera.orthographic((1, 2, 3), (0, 0, 0)).to_opencv, "OpenCV has no orthographic camera"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
