import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference_camera import CONVENTIONS, FAR, NEAR, VIEW, X, points_in_front, projection
from shadecast import transforms as tf

RANGE = {"near": NEAR, "far": FAR}
KINDS = ["perspective", "orthographic"]
STORED = [("opengl", 0.970291087), ("zero_to_one", 0.970291087), ("reversed", 0.029708913)]


@pytest.mark.parametrize(("convention", "stored"), STORED)
def test_perspective_reference(convention, stored):
    def convert(*arguments):
        return tf.convert_depth(*arguments, **RANGE, convention=convention)

    at_near = float(convention == "reversed")
    assert convert(10, "eye", "stored") == pytest.approx(stored, abs=1e-9)
    assert_allclose(convert([stored, at_near], "stored", "eye"), (10, 0.3), rtol=1e-7)
    assert_allclose(convert([stored, at_near], "stored", "eye_over_far"), (0.01, 0.0003), rtol=1e-7)
    x, y, z, w = tf.zbuffer_params(NEAR, FAR, convention=convention)
    assert (1 / (z * stored + w), 1 / (x * stored + y)) == pytest.approx((10, 0.01))
    assert convert(stored, "stored", "near_to_far") == pytest.approx(abs(stored - at_near) / (x * stored + y))


def test_orthographic_reference():
    stored = tf.convert_depth(10, "eye", "stored", **RANGE, projection="orthographic")
    flipped = tf.convert_depth(10, "eye", "stored", **RANGE, projection="orthographic", convention="reversed")
    misread = tf.convert_depth(stored, "stored", "eye", **RANGE)
    assert (stored, flipped, misread) == pytest.approx((0.009703, 0.990297, 0.302939), abs=1e-6)


@pytest.mark.parametrize(("convention", "metres"), [("zero_to_one", 0.05), ("reversed", 0.024e-3)])
def test_one_float32_step_at_500_metres(convention, metres):
    stored = tf.convert_depth(np.float32(500), "eye", "stored", **RANGE, convention=convention)
    neighbours = np.array([stored, np.nextafter(stored, np.float32(0))])
    eye = tf.convert_depth(neighbours, "stored", "eye", **RANGE, convention=convention, out=np.empty(2))
    assert abs(eye[1] - eye[0]) == pytest.approx(metres, rel=0.02)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("convention", ["opengl", "zero_to_one", "reversed"])
def test_every_measure_converts_to_every_other(simd_target, rng, convention, kind):
    eye = rng.uniform(NEAR, FAR, 33)
    ndc = tf.points(projection(kind, convention=convention), eye[:, None] * (0, 0, -1))[:, 2]
    measures = {
        "eye": eye,
        "ndc": ndc,
        "stored": (ndc + 1) / 2 if convention == "opengl" else ndc,
        "eye_over_far": eye / FAR,
        "near_to_far": (eye - NEAR) / (FAR - NEAR),
    }
    for source, target in itertools.product(measures, repeat=2):
        converted = tf.convert_depth(
            measures[source], source, target, **RANGE, projection=kind, convention=convention
        )
        assert_allclose(converted, measures[target], rtol=1e-10)


@pytest.mark.parametrize(("convention", "empty"), [("opengl", 1), ("reversed", 0)])
def test_infinite_depth(convention, empty):
    endless = {"near": 2, "far": np.inf, "convention": convention}
    assert_array_equal(
        tf.convert_depth([empty, 0.5, np.nan], "stored", "eye", **endless), (np.inf, 4, np.nan)
    )
    assert_array_equal(tf.convert_depth([np.inf, 4], "eye", "stored", **endless), (empty, 0.5))
    assert_array_equal(tf.convert_depth([np.inf, -np.inf], "eye", "near_to_far", **RANGE), (np.inf, -np.inf))


@pytest.mark.parametrize(("convention", "stored"), STORED)
def test_world_position_reference(convention, stored):
    flags = {"convention": convention, "flip_y": convention == "reversed"}
    world = tf.stored_depth_to_world(projection(**flags) @ VIEW, stored, (0.59742786, 0.67320508), **flags)
    assert_allclose(world, X, atol=1e-6)


def test_reading_opengl_depth_as_zero_to_one_misplaces_the_point():
    world = tf.stored_depth_to_world(
        projection() @ VIEW, 0.970291087, (0.59742786, 0.67320508), convention="zero_to_one"
    )
    assert_allclose(world, (3.960396, 4.960396, 9.801980), atol=2e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_whole_images_return_to_their_pixels(simd_target, rng, convention, kind):
    matrices = projection(kind, **convention) @ tf.look_at(rng.normal(size=(2, 3)), X)
    stored = rng.uniform(0.01, 0.99, (2, 5, 7))
    stored[1, 2, 3] = convention["convention"] != "reversed"
    world = tf.stored_depth_to_world(matrices, stored, **convention)
    assert np.argwhere(np.isnan(world)).tolist() == [[1, 2, 3, axis] for axis in range(3)]

    clip = tf.to_clip(matrices[0], world[0])
    rows, columns = np.mgrid[:5, :7] + 0.5
    assert_allclose(tf.uv_to_pixel(tf.clip_to_uv(clip, **convention), 7, 5), np.dstack([columns, rows]))
    z = clip[..., 2] / clip[..., 3]
    assert_allclose((z + 1) / 2 if convention["convention"] == "opengl" else z, stored[0])


def test_distance_reference():
    assert tf.eye_depth_to_distance(projection(), 10, (0.597428, 0.673205)) == pytest.approx(10.392305)
    distance = tf.eye_depth_to_distance(tf.perspective(90, 1, 0.1, 10), np.full((3, 3), 2, np.float32))
    assert distance.dtype == np.float32
    assert_allclose(distance[[0, 1, 2], [0, 1, 0]], (2.748737, 2, 2.748737), rtol=1e-6)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_distance_in_both_projections(simd_target, rng, convention):
    p = points_in_front(rng)
    for make, distance in (
        (tf.perspective_off_center, np.linalg.norm(p, axis=1)),
        (tf.orthographic_off_center, -p[:, 2]),
    ):
        matrix = make(-1, 3, -0.5, 2, 1, 600, **convention)
        uv = tf.clip_to_uv(tf.to_clip(matrix, p), **convention)
        assert_allclose(tf.eye_depth_to_distance(matrix, -p[:, 2], uv, **convention), distance)
        assert_allclose(tf.distance_to_eye_depth(matrix, distance, uv, **convention), -p[:, 2])
        image = rng.uniform(1, 9, (4, 6))
        distances = tf.eye_depth_to_distance(matrix, image, **convention)
        assert_allclose(tf.distance_to_eye_depth(matrix, distances, **convention), image)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tf.convert_depth(1, "raw", "eye", **RANGE), "source must be one of 'stored', 'ndc', 'eye'"),
        (lambda: tf.convert_depth(1, "eye", "linear", **RANGE), "target must be one of"),
        (lambda: tf.convert_depth(1, "eye", "stored", near=5, far=1), "near must be less than far"),
        (lambda: tf.convert_depth(1, "eye", "eye_over_far", near=1, far=np.inf), "far must be finite"),
        (lambda: tf.convert_depth(1, "eye", "eye", **RANGE, projection="ortho"), "projection must be one of"),
        (lambda: tf.stored_depth_to_world(np.eye(4), [0.5]), r"stored must be \(..., height, width\)"),
        (
            lambda: tf.stored_depth_to_world(np.ones((4, 4)), [[0.5]]),
            "clip_from_world must be finite and not singular",
        ),
        (
            lambda: tf.eye_depth_to_distance(np.zeros((4, 4)), [[1]]),
            "clip_from_view must be finite and not singular",
        ),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
