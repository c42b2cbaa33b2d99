import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyglm import glm

from reference_camera import CONVENTIONS, FAR, HEIGHT, NEAR, VIEW, WIDTH, X, points_in_front, projection
from shadecast import transforms as tf

UV = (0.597428, 0.673205)


@pytest.mark.parametrize("convention", [*CONVENTIONS, {"convention": "vulkan"}])
def test_reference_point_lands_in_one_place_in_every_convention(convention):
    clip = tf.to_clip(projection(**convention) @ VIEW, X)
    undivided = tf.clip_to_undivided_screen(clip, **convention)
    assert_allclose(undivided, (5.974279, 6.732051, clip[2], 10), atol=1e-6)
    assert_allclose(tf.undivided_screen_to_uv(undivided), UV, atol=1e-6)
    assert_allclose(tf.clip_to_uv(clip, **convention), UV, atol=1e-6)
    assert_allclose(tf.ndc_to_uv(tf.clip_to_ndc(clip), **convention), UV, atol=1e-6)


def test_reference_pixel():
    assert_allclose(tf.uv_to_pixel(UV, WIDTH, HEIGHT, origin="bottom"), (1147.06, 727.06), atol=0.005)
    assert_allclose(tf.uv_to_pixel(UV, WIDTH, HEIGHT), (1147.06, HEIGHT - 727.06), atol=0.005)


def test_pixels_match_glm(rng):
    p, matrix = points_in_front(rng), projection()
    viewport, identity = glm.dvec4(0, 0, WIDTH, HEIGHT), glm.dmat4()
    window = np.array(
        [glm.projectNO(glm.dvec3(*row), identity, glm.dmat4(*matrix.T.flat), viewport) for row in p]
    )
    uv = tf.clip_to_uv(tf.to_clip(matrix, p))
    assert_allclose(tf.uv_to_pixel(uv, WIDTH, HEIGHT, origin="bottom"), window[:, :2], atol=1e-9)
    assert_allclose(tf.uv_to_ndc(uv, window[:, 2]), tf.points(matrix, p), atol=1e-12)


@pytest.mark.parametrize("origin", ["top", "bottom"])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_from_object_to_pixel_and_back(simd_target, rng, convention, origin):
    model, matrix = tf.trs((1, 2, 30), (10, 20, 30), (1, 2, 3)), projection(**convention)
    p = rng.normal(size=(101, 3))
    at = tf.vertex_positions(model, VIEW, matrix, p, **convention)
    assert_allclose(at.world, tf.points(model, p), atol=1e-12)
    assert_allclose(at.view, tf.points(VIEW @ model, p), atol=1e-12)
    assert_allclose(at.undivided_screen, tf.clip_to_undivided_screen(at.clip, **convention))

    depth = -at.view[:, 2]
    stored = tf.convert_depth(depth, "eye", "stored", near=NEAR, far=FAR, convention=convention["convention"])
    uv = tf.pixel_to_uv(tf.uv_to_pixel(at.uv, 64, 48, origin=origin), 64, 48, origin=origin)
    clip = tf.ndc_to_clip(tf.uv_to_ndc(uv, stored, **convention), depth)
    assert_allclose(clip, at.clip, atol=1e-12)
    assert_allclose(tf.from_clip(matrix @ VIEW @ model, clip), p, atol=1e-9)


def test_a_point_behind_the_camera_has_no_uv():
    clip = tf.to_clip(projection(), [(0, 0, 5), (0, 0, 0)])
    assert np.isnan(tf.clip_to_uv(clip)).all()


def test_interpolation_reference():
    # The midpoint in space lies two thirds of the way along on the screen.
    x, w = tf.interpolate([(2, 2), (8, 4)], w=(2, 4), weights=(1 / 3, 2 / 3))
    assert (x, w, x / w) == pytest.approx((5, 3, 5 / 3))
    # Dividing at the vertices and then interpolating in perspective is the usual mistake.
    assert tf.interpolate([[2 / 2], [8 / 4]], w=(2, 4), weights=(1 / 3, 2 / 3)) == pytest.approx([1.5])


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 9])
@pytest.mark.parametrize("corners", [2, 3])
def test_interpolation_recovers_the_weights_in_space(simd_target, rng, corners, channels):
    clip = tf.to_clip(projection(), points_in_front(rng, corners))
    in_space = rng.dirichlet(np.ones(corners), 50)
    on_screen = np.linalg.lstsq(
        np.c_[tf.clip_to_uv(clip), np.ones(corners)].T,
        np.c_[tf.clip_to_uv(in_space @ clip), np.ones(50)].T,
        rcond=None,
    )[0].T
    values = rng.normal(size=(corners, channels))
    assert_allclose(tf.interpolate(values, clip[:, 3], on_screen), in_space @ values, atol=1e-9)


def test_settings_may_be_arrays():
    assert_array_equal(tf.pixel_to_uv((4, 1), np.int32(8), np.int32(4)), (0.5, 0.75))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tf.clip_to_ndc(X), ValueError, r"clip must have shape \(..., 4\), got \(3,\)"),
        (lambda: tf.ndc_to_uv(X, convention="dx"), ValueError, "one of 'opengl', 'zero_to_one', 'reversed'"),
        (lambda: tf.ndc_to_uv(X, convention=["opengl"]), ValueError, "convention must be one of"),
        (lambda: tf.ndc_to_uv(X, flip_y=-1), ValueError, "flip_y must be one of True, False, None"),
        (lambda: tf.uv_to_pixel(UV, 0, 4), ValueError, "width must be from 1"),
        (lambda: tf.uv_to_pixel(UV, 4, 4.0), TypeError, "height must be an integer"),
        (
            lambda: tf.uv_to_pixel(UV, 4, 4, origin="left"),
            ValueError,
            "origin must be one of 'top', 'bottom'",
        ),
        (
            lambda: tf.interpolate(np.eye(4), X, X),
            ValueError,
            r"values must have shape \(..., 2 or 3, channels",
        ),
        (lambda: tf.interpolate(np.eye(3), UV, X), ValueError, r"w must have shape \(..., 3\)"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
