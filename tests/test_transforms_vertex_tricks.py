import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference_camera import CONVENTIONS, FAR, HEIGHT, NEAR, WIDTH, points_in_front, projection
from shadecast import transforms as tf


def on_axis(matrix, depths):
    return tf.to_clip(matrix, np.multiply.outer(depths, (0, 0, -1)))


def eye_depth(clip, convention):
    return tf.convert_depth(
        tf.clip_to_ndc(clip)[..., 2], "ndc", "eye", near=NEAR, far=FAR, convention=convention
    )


def pixels(clip, **convention):
    return tf.uv_to_pixel(tf.clip_to_uv(clip, **convention), WIDTH, HEIGHT, origin="bottom")


def test_push_reference():
    matrix = projection(convention="reversed")
    pushed = tf.push_depth(matrix, on_axis(matrix, 10), 0.1)
    assert (pushed[2], tf.clip_to_ndc(pushed)[2]) == pytest.approx((0.2941179, 0.02941179), rel=2e-7)
    # A constant offset in clip z is an amount of stored depth that shrinks with w.
    clip = on_axis(matrix, [1, 10, 100])
    pushed = tf.push_stored_depth(clip, 0.01 / clip[:, 3], convention="reversed")
    assert_allclose(eye_depth(pushed, "reversed"), (1.034, 10.345, 103.447), atol=1e-3)


def test_a_fixed_clamp_ruins_an_opengl_push_and_ours_does_not():
    clip = on_axis(projection(), [1, 10, 100])
    pushed = tf.push_stored_depth(clip, 0.005 / clip[:, 3])  # adds 0.01 to clip z
    assert_allclose(eye_depth(tf.clamp_depth(pushed), "opengl"), (1.017, 10.170, 101.701), atol=0.01)
    pushed[:, 2] = pushed[:, 2].clip(0.001, 0.999)
    assert_allclose(eye_depth(pushed, "opengl"), (1.017, 0.666, 0.606), atol=1e-3)


@pytest.mark.parametrize("kind", ["perspective", "orthographic"])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_push_changes_only_the_depth(simd_target, rng, convention, kind):
    matrix, p, distance = projection(kind, **convention), points_in_front(rng), rng.uniform(-0.5, 5, 101)
    clip = tf.to_clip(matrix, p)
    pushed = tf.push_depth(matrix, clip, distance)
    assert_array_equal(pushed[:, [0, 1, 3]], clip[:, [0, 1, 3]])
    assert_allclose(tf.clip_to_ndc(pushed)[:, 2], tf.clip_to_ndc(on_axis(matrix, distance - p[:, 2]))[:, 2])


@pytest.mark.parametrize(
    ("convention", "step"), [("opengl", 0.02), ("zero_to_one", 0.01), ("reversed", -0.01)]
)
def test_push_stored_depth(convention, step):
    assert_allclose(tf.push_stored_depth((1, 2, 3, 5), 0.01, convention=convention), (1, 2, 3 + 5 * step, 5))


@pytest.mark.parametrize("convention", ["opengl", "zero_to_one", "reversed"])
def test_the_clamp_scales_with_w(convention):
    matrix = projection(convention=convention)
    clip = on_axis(matrix, [0.1, 1, 10, 100, 5000, -3])
    assert_allclose(
        eye_depth(tf.clamp_depth(clip, convention=convention), convention), (NEAR, 1, 10, 100, FAR, -3)
    )
    pulled_past_the_eye = tf.push_depth(matrix, on_axis(matrix, [1, 2]), -2)
    assert_allclose(eye_depth(tf.clamp_depth(pulled_past_the_eye, convention=convention), convention), NEAR)


@pytest.mark.parametrize(
    ("fov", "depth", "style", "expected"),
    [
        (60, 10, {}, 0.4677),
        (30, 7, {"ignore_distance": True}, 10.077),
        (60, 2, {"ignore_distance": True}, 4.677),
        (90, 50, {"ignore_distance": True}, 2.7),
        (30, 2, {"ignore_fov": True}, 1.35),
        (100, 10, {"ignore_fov": True}, 0.27),
        (25, 33, {"ignore_distance": True, "ignore_fov": True}, 2.7),
    ],
)
@pytest.mark.parametrize("flip_y", [False, True])
def test_outline_reference_widths(fov, depth, style, expected, flip_y):
    matrix = projection(fov=fov, flip_y=flip_y)
    clip, normals = on_axis(matrix, depth), np.array([(1, 0, 0), (0.6, 0.8, 0), (0, -0.6, 0.8)])
    moved = tf.extrude_outline(matrix, clip, 3 * normals, 0.005, **style)
    assert_allclose(
        pixels(moved, flip_y=flip_y) - pixels(clip, flip_y=flip_y), expected * normals[:, :2], atol=1e-3
    )


@pytest.mark.parametrize("kind", ["perspective", "orthographic"])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_outline_of_exact_pixels(simd_target, rng, convention, kind):
    matrix, normals = projection(kind, **convention), rng.normal(size=(101, 3))
    clip = tf.to_clip(matrix, points_in_front(rng))
    moved = tf.extrude_outline_pixels(matrix, clip, normals, 2.5, WIDTH, HEIGHT)
    across = normals[:, :2] / np.linalg.norm(normals[:, :2], axis=1, keepdims=True)
    assert_allclose(pixels(moved, **convention) - pixels(clip, **convention), 2.5 * across, atol=1e-9)
    assert_array_equal(moved[:, 2:], clip[:, 2:])
    assert_array_equal(tf.extrude_outline_pixels(matrix, clip, (0, 0, 1), 2.5, WIDTH, HEIGHT), clip)
