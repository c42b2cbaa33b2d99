import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyglm import glm

from reference_camera import FAR, NEAR, VIEW, X, projection
from shadecast import transforms as tf

NAMES = ["opengl", "zero_to_one", "reversed", "direct3d", "vulkan"]
BOX = (-1, 3, -0.5, 2)


@pytest.mark.parametrize(
    ("convention", "clip"),
    [
        ({}, (1.948557, 3.464102, 9.405822, 10)),
        ({"convention": "zero_to_one"}, (1.948557, 3.464102, 9.702911, 10)),
        ({"convention": "direct3d"}, (1.948557, 3.464102, 9.702911, 10)),
        ({"convention": "vulkan"}, (1.948557, -3.464102, 9.702911, 10)),
        ({"convention": "reversed", "flip_y": True}, (1.948557, -3.464102, 0.297089, 10)),
    ],
)
def test_reference_clip_positions(convention, clip):
    assert_allclose(tf.to_clip(projection(**convention) @ VIEW, X), clip, atol=1e-6)


def test_reference_scale():
    assert_allclose(projection().diagonal()[:2], (0.974279, 1.732051), atol=1e-6)


@pytest.mark.parametrize(
    ("convention", "suffix"), [("opengl", "NO"), ("zero_to_one", "ZO"), ("reversed", "ZO")]
)
def test_matrices_match_glm(convention, suffix):
    planes = (50, 2) if convention == "reversed" else (2, 50)  # swapping the planes reverses z
    perspective, frustum, ortho = (
        getattr(glm, f"{name}RH_{suffix}") for name in ("perspective", "frustum", "ortho")
    )
    pairs = [
        (tf.perspective(70, 1.5, 2, 50, convention=convention), perspective(glm.radians(70), 1.5, *planes)),
        (tf.orthographic(4, 1.5, 2, 50, convention=convention), ortho(-3, 3, -2, 2, *planes)),
        (tf.orthographic_off_center(*BOX, 2, 50, convention=convention), ortho(*BOX, *planes)),
        (
            tf.perspective_off_center(*BOX, 2, 50, convention=convention),
            frustum(*np.multiply(BOX, planes[0] / 2), *planes),
        ),
    ]
    for ours, theirs in pairs:
        assert_allclose(ours, np.array(theirs), rtol=1e-6)


def test_an_infinite_far_plane():
    assert_allclose(
        tf.perspective(70, 1.5, 2, np.inf),
        np.array(glm.infinitePerspective(glm.radians(70), 1.5, 2)),
        rtol=1e-6,
    )
    assert_array_equal(tf.perspective(70, 1.5, 2, np.inf, convention="reversed")[2], (0, 0, 0, 2))
    assert_array_equal(
        tf.perspective_off_center(*BOX, 2, np.inf, convention="zero_to_one")[2], (0, 0, -1, -2)
    )


def test_a_flip_mirrors_an_off_centre_view_as_a_whole():
    upright, flipped = (tf.perspective_off_center(*BOX, 2, 50, flip_y=flip) for flip in (False, True))
    assert_array_equal(flipped, np.diag([1, -1, 1, 1]) @ upright)


@pytest.mark.parametrize("kind", ["perspective", "orthographic"])
def test_convert_projection(kind):
    for source, target in itertools.product(NAMES, repeat=2):
        converted = tf.convert_projection(projection(kind, convention=source), source, target)
        assert_allclose(converted, projection(kind, convention=target), atol=1e-14)
    into_texture = tf.convert_projection(projection(kind), "opengl", "reversed", flip_y=True)
    assert_allclose(into_texture, projection(kind, convention="reversed", flip_y=True), atol=1e-14)


def test_unity_constants():
    assert_allclose(tf.zbuffer_params(NEAR, FAR), (-3332.3333, 3333.3333, -3.332333, 3.333333), rtol=2e-7)
    assert_allclose(
        tf.zbuffer_params(NEAR, FAR, convention="reversed"), (3332.3333, 1, 3.332333, 0.001), rtol=2e-7
    )
    assert tf.projection_params(NEAR, FAR).tolist() == [1, 0.3, 1000, 0.001]
    assert tf.projection_params(NEAR, FAR, flip_y=True)[0] == -1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tf.perspective(0, 1, 1, 2), "fov must be between 0 and 180 degrees, got 0"),
        (lambda: tf.perspective(180, 1, 1, 2), "fov must be between 0 and 180 degrees, got 180"),
        (lambda: tf.perspective(60, 0, 1, 2), "aspect must be positive"),
        (lambda: tf.perspective(60, 1, 2, 2), "near must be less than far, got near=2 and far=2"),
        (lambda: tf.perspective(60, 1, 0, 2), "near must be positive"),
        (lambda: tf.perspective(60, 1, 1, 2, convention="metal"), "convention must be one of .*got 'metal'"),
        (lambda: tf.orthographic(2, 1, 1, np.inf), "far must be finite"),
        (lambda: tf.orthographic(-2, 1, 1, 2), "size must be positive"),
        (lambda: tf.perspective_off_center(1, 1, 0, 1, 1, 2), "must differ"),
        (lambda: tf.zbuffer_params(3, 2), "near must be less than far"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
