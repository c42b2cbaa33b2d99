import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyglm import glm
from scipy.spatial.transform import Rotation

from shadecast import transforms as tf

FIXED_ORDERS = ["".join(axes) for axes in itertools.product("xyz", repeat=3) if axes[0] != axes[1] != axes[2]]
ORDERS = FIXED_ORDERS + [order.upper() for order in FIXED_ORDERS]


def random_parts(rng, count=101):
    rotation = Rotation.from_quat(rng.normal(size=(count, 4)))
    return rng.normal(size=(count, 3)) * 10, rotation, rng.uniform(0.1, 5, (count, 3))


def test_unity_euler_reference():
    matrix = tf.from_euler((30, 45, 60))
    assert_allclose(tf.to_quaternion(matrix), (0.391904, 0.200562, 0.360423, 0.822363), atol=1e-6)
    assert_allclose(tf.model_axes(matrix, world="unity").forward, (0.612372, -0.5, 0.612372), atol=1e-6)


def test_trs_reference_is_exact():
    matrix = tf.trs((1, 2, 3), (0, 90, 0), (2, 3, 4))
    assert matrix.T.tolist() == [[0, 0, -2, 0], [0, 3, 0, 0], [4, 0, 0, 0], [1, 2, 3, 1]]
    assert (matrix @ (1, 1, 1, 1)).tolist() == [5, 5, 1, 1]
    assert_array_equal(tf.model_axes(matrix, world="unity"), [(1, 2, 3), (0, 0, -1), (0, 1, 0), (1, 0, 0)])
    assert_array_equal(tf.model_axes(matrix).forward, (-1, 0, 0))
    assert_array_equal(tf.trs(), np.eye(4))
    assert_array_equal(tf.trs(scale=2), np.diag([2, 2, 2, 1]))


def test_right_angles_are_exact(simd_target):
    quarters = np.arange(-9, 10)
    quarter_turn = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    expected = [np.linalg.matrix_power(quarter_turn, n % 4) for n in quarters]
    assert_array_equal(tf.rotate(90 * quarters, (0, 0, 3)), expected)


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_match_scipy(simd_target, rng, order):
    angles = rng.uniform(-400, 400, (101, 3))
    rotation = Rotation.from_euler(order, angles, degrees=True)
    assert_allclose(tf.from_euler(angles, order)[:, :3, :3], rotation.as_matrix(), atol=1e-14)
    assert_allclose(
        tf.to_euler(rotation.as_matrix(), order), rotation.as_euler(order, degrees=True), atol=1e-9
    )


@pytest.mark.parametrize("order", [*ORDERS, "unity", "blender", "unreal"])
def test_euler_round_trip_through_gimbal_lock(order):
    matrices = tf.from_euler(list(itertools.product([-90, 0, 25, 90, 180], repeat=3)), order)
    assert_allclose(tf.from_euler(tf.to_euler(matrices, order), order), matrices, atol=1e-12)


def test_engine_orders(rng):
    x, y, z = angles = rng.uniform(-80, 80, 3)
    assert_allclose(tf.from_euler(angles, "unity"), tf.from_euler((y, x, z), "YXZ"))
    assert_allclose(tf.from_euler(angles, "blender"), tf.from_euler(angles, "xyz"))
    # Unreal: pitch raises the nose, yaw turns it to the right, and roll lowers the right wing.
    _, right, _, forward = tf.model_axes(tf.from_euler(90 * np.eye(3), "unreal"), world="unreal")
    assert_array_equal([forward[0], forward[1], right[2]], [(0, 0, 1), (0, 1, 0), (0, 0, -1)])


def test_quaternions_and_axis_angle_match_scipy(simd_target, rng):
    q = np.vstack([rng.normal(size=(101, 4)), np.eye(4)])
    rotation = Rotation.from_quat(q)
    assert_allclose(tf.from_quaternion(q)[:, :3, :3], rotation.as_matrix(), atol=1e-14)
    assert_allclose(tf.to_quaternion(rotation.as_matrix()), rotation.as_quat(canonical=True), atol=1e-14)
    vectors = rng.normal(size=(101, 3)) * 200
    expected = Rotation.from_rotvec(vectors, degrees=True).as_matrix()
    assert_allclose(tf.rotate(np.linalg.norm(vectors, axis=1), vectors)[:, :3, :3], expected, atol=1e-14)


def test_builders_match_glm():
    position, axis, factors = glm.dvec3(1, -2, 3), glm.dvec3(1, 2, -2), glm.dvec3(2, 3, 0.5)
    expected = glm.translate(position) * glm.rotate(glm.radians(50), axis) * glm.scale(factors)
    composed = tf.compose(tf.translate(position), tf.rotate(50, axis), tf.scale(factors))
    assert_allclose(composed, np.array(expected), atol=1e-14)
    q = tf.to_quaternion(tf.rotate(50, axis))
    assert_allclose(tf.trs(position, q, factors), np.array(expected), atol=1e-14)


def test_compose_any_number(rng):
    a, b = rng.normal(size=(5, 1, 4, 4)), rng.normal(size=(7, 4, 4))
    assert_array_equal(tf.compose(), np.eye(4))
    assert_array_equal(tf.compose(a), a)
    assert_allclose(tf.compose(a, b, a), a @ b @ a, atol=1e-13)
    assert tf.compose(a.astype(np.float32)).dtype == np.float32


def test_look_at_matches_glm(simd_target, rng):
    eye, target, up = rng.normal(size=(3, 21, 3))
    rows = [[glm.dvec3(*v) for v in row] for row in zip(eye, target, up, strict=True)]
    assert_allclose(tf.look_at(eye, target, up), [np.array(glm.lookAtRH(*row)) for row in rows], atol=1e-13)
    left_handed = np.diag([1, 1, -1, 1]) @ [np.array(glm.lookAtLH(*row)) for row in rows]
    assert_allclose(tf.look_at(eye, target, up, world="unity"), left_handed, atol=1e-13)


@pytest.mark.parametrize("world", ["opengl", "unity"])
def test_view_axes_undo_look_at(rng, world):
    eye, target = rng.normal(size=(2, 21, 3))
    view = tf.look_at(eye, target, world=world)
    position, right, up, forward = tf.view_axes(view)
    assert_allclose(position, eye, atol=1e-13)
    assert_allclose(forward, (target - eye) / np.linalg.norm(target - eye, axis=1, keepdims=True), atol=1e-13)
    assert_allclose(np.stack([right, up], axis=1), view[:, :2, :3], atol=1e-13)


def test_invert_matches_numpy(simd_target, rng):
    matrices = rng.normal(size=(301, 4, 4))
    assert_allclose(tf.invert(matrices), np.linalg.inv(matrices), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("size", [1e-9, 1e-3, 1, 1e6, 1e12])
def test_singular_is_judged_at_any_scale(simd_target, size):
    turn = tf.from_euler((10, 20, 30))
    matrix = tf.trs((5e6, 0, 1), (40, 50, 60), (size, size, size * 1e-4))
    assert_allclose((tf.invert(matrix) @ matrix)[:3, :3], np.eye(3), atol=1e-9)
    assert tf.invert(matrix)[3].tolist() == [0, 0, 0, 1]
    with pytest.raises(ValueError, match="matrix must be finite and not singular"):
        tf.invert(turn @ tf.scale((size, size, 0)) @ turn)


def test_decompose_undoes_trs(simd_target, rng):
    position, rotation, scale = random_parts(rng)
    parts = tf.decompose(tf.trs(position, rotation.as_quat(), scale))
    for actual, expected in zip(parts, (position, rotation.as_quat(canonical=True), scale), strict=True):
        assert_allclose(actual, expected, atol=1e-13)
    mirrored = tf.trs(position, rotation.as_quat(), scale * rng.choice([-1, 1], scale.shape))
    assert_allclose(tf.trs(*tf.decompose(mirrored)), mirrored, atol=1e-13)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tf.translate((1, 2)), r"offset must have shape \(..., 3\), got \(2,\)"),
        (lambda: tf.invert(np.eye(3)), r"matrix must have shape \(..., 4, 4\), got \(3, 3\)"),
        (lambda: tf.invert([np.eye(4)] * 300 + [np.ones((4, 4))]), r"singular, got \[\[1.0.* index 300"),
        (lambda: tf.invert(np.full((4, 4), np.nan)), "matrix must be finite"),
        (lambda: tf.rotate(10, (0, 0, 0)), r"axis must be finite and not zero, got \[0.0, 0.0, 0.0\]"),
        (lambda: tf.trs(rotation=(0, 0, 0, 0)), "rotation must be finite and not zero"),
        (lambda: tf.trs(rotation=45), r"rotation must be Euler angles \(..., 3\) or a quaternion"),
        (lambda: tf.from_euler((0, 0, 0), "xxy"), "order must be one of 'unity', .*'ZYZ', got 'xxy'"),
        (lambda: tf.look_at((1, 2, 3), (1, 2, 3)), "target must be finite and differ from eye"),
        (lambda: tf.look_at((1, 2, 3), (0, 0, 0), (0, 0, 0)), "up must be finite and not zero"),
        (lambda: tf.model_axes(np.eye(4), world="maya"), "world must be one of 'opengl', 'unity'"),
        (lambda: tf.model_axes(tf.scale((1, 0, 1))), "world_from_object must be finite and not singular"),
        (lambda: tf.decompose(tf.scale((1, 2, 1)) @ tf.rotate(30, (0, 0, 1))), "matrix must have no shear"),
        (lambda: tf.decompose(tf.translate((1, 2, 3)).T), "as its last row"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
