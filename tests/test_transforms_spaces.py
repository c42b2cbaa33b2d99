import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyglm import glm

from reference_camera import VIEW, X, projection
from shadecast import transforms as tf


def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


@pytest.fixture
def models(rng):
    """With shear, and about half of them mirrored."""
    matrices = rng.normal(size=(101, 4, 4))
    matrices[:, 3] = (0, 0, 0, 1)
    return matrices


def test_reference_values():
    assert tf.points(tf.trs((1, 2, 3), (0, 90, 0), (2, 3, 4)), (1, 1, 1)).tolist() == [5, 5, 1]
    assert tf.points(VIEW, X).tolist() == [2, 2, -10]
    stretch, slope = tf.scale((2, 1, 1)), np.sqrt([0.5, 0.5, 0])
    assert_allclose(tf.normals(stretch, slope), (0.447214, 0.894427, 0), atol=1e-6)
    assert_allclose(tf.directions(stretch, slope, normalize=True), (0.894427, 0.447214, 0), atol=1e-6)
    cosine = tf.normals(stretch, slope) @ tf.directions(stretch, slope, normalize=True)
    assert np.degrees(np.arccos(cosine)) == pytest.approx(36.87, abs=0.005)


def test_points_match_glm(simd_target, rng):
    matrix, p = rng.normal(size=(4, 4)), rng.normal(size=(37, 3))
    expected = np.array([glm.dmat4(*matrix.T.flat) * glm.dvec4(*row, 1) for row in p])
    assert_allclose(tf.to_clip(matrix, p), expected, atol=1e-14)
    assert_allclose(tf.points(matrix, p), expected[:, :3] / expected[:, 3:], rtol=1e-11)


def test_affine_and_projective_matrices_share_a_stack(simd_target):
    stack = np.array([np.eye(4), np.diag([1, 1, 1, 2.0]), np.eye(4)] * 3)
    assert tf.points(stack, (2, 4, 6)).tolist() == [[2, 4, 6], [1, 2, 3], [2, 4, 6]] * 3


def test_directions_are_differences_of_points(simd_target, rng, models):
    a, b = rng.normal(size=(2, 101, 3))
    assert_allclose(tf.directions(models, a - b), tf.points(models, a) - tf.points(models, b), atol=1e-13)
    assert_array_equal(tf.directions(models[:, :3, :3], a), tf.directions(models, a))


def test_normals_stay_perpendicular_and_on_their_side(simd_target, rng, models):
    n, other = rng.normal(size=(2, 101, 3))
    moved = tf.normals(models, n)
    assert_allclose(np.linalg.norm(moved, axis=1), 1)
    assert_allclose((moved * tf.directions(models, np.cross(n, other))).sum(1), 0, atol=1e-11)
    assert ((moved * tf.directions(models, n)).sum(1) > 0).all()


def test_zero_stays_zero():
    assert tf.normals(np.eye(4), (0, 0, 0)).tolist() == [0, 0, 0]
    assert tf.directions(np.eye(4), (0, 0, 0), normalize=True).tolist() == [0, 0, 0]


def test_round_trips(simd_target, rng, models):
    v = unit(rng.normal(size=(101, 3)))
    assert_allclose(tf.inverse_points(models, tf.points(models, v)), v, atol=1e-10)
    assert_allclose(tf.inverse_directions(models, tf.directions(models, v)), v, atol=1e-10)
    assert_allclose(
        tf.inverse_directions(models, tf.directions(models, 7 * v), normalize=True), v, atol=1e-10
    )
    assert_allclose(tf.inverse_normals(models, tf.normals(models, v)), v, atol=1e-10)
    camera = projection() @ VIEW
    assert_allclose(tf.from_clip(camera, tf.to_clip(camera, v)), v, atol=1e-10)
    assert_allclose(tf.inverse_points(camera, tf.points(camera, v)), v, atol=1e-10)


def test_tangent_frame_reference():
    frame = tf.tangent_frame(np.eye(4), (0, 1, 0), (1, 0, 0, -1))
    assert frame.T.tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0]]
    assert_allclose(tf.tangent_to_world(frame, (0.36, 0.48, 0.8)), (0.36, 0.8, 0.48))


def test_a_mirror_mirrors_the_whole_tangent_frame():
    mirror, normal, tangent = tf.scale((-1, 1, 1)), (0, 1, 0), (0.6, 0, 0.8, 1)
    plain = tf.tangent_frame(np.eye(4), normal, tangent)
    assert_allclose(tf.tangent_frame(mirror, normal, tangent), mirror[:3, :3] @ plain)


def test_tangent_round_trips(simd_target, rng, models):
    normal, tangent, v = unit(rng.normal(size=(3, 101, 3)))  # the frames are not perpendicular
    frame = tf.tangent_frame(models, normal, np.c_[tangent, rng.choice([-1, 1], 101)])
    assert_allclose(tf.world_to_tangent(frame, tf.tangent_to_world(frame, v)), v, atol=1e-10)
    assert_allclose(tf.object_to_tangent(models, frame, tf.tangent_to_object(models, frame, v)), v, atol=1e-9)
    assert_allclose(tf.tangent_to_object(models, frame, (0, 0, 1)), normal, atol=1e-10)


def test_view_direction():
    assert tf.view_direction(VIEW, X).tolist() == [-2, -2, -10]
    assert_allclose(tf.view_direction(VIEW, X, normalize=True) * 10.392305, (-2, -2, -10), atol=1e-6)
    assert tf.view_direction(VIEW, [X, (9, 9, 9)], projection="orthographic").tolist() == [[0, 0, -1]] * 2


@pytest.mark.parametrize(
    "function", [tf.inverse_points, tf.inverse_directions, tf.normals, tf.inverse_normals]
)
def test_a_singular_matrix_is_refused(function):
    with pytest.raises(ValueError, match="matrix must be finite and not singular"):
        function(tf.scale((1, 0, 1)), X)


def test_a_flat_tangent_frame_is_refused():
    frame = tf.tangent_frame(np.eye(4), (0, 1, 0), (0, 1, 0, 1))
    with pytest.raises(ValueError, match=r"^frame must be finite and not singular"):
        tf.object_to_tangent(np.eye(4), frame, X)
