"""Packing images into one texture."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shadecast as sc


def test_every_image_samples_as_it_does_alone(rng):
    images = [rng.integers(256, size=(*rng.integers(1, 40, 2), 3), dtype=np.uint8) for _ in range(60)]
    atlas, uv = pickle.loads(pickle.dumps(sc.Atlas(images, padding=1))), rng.random((200, 2))
    for index, image in enumerate(images):
        assert_allclose(atlas.texture(atlas.uv(index, uv)), sc.Texture(image, wrap="clamp")(uv), atol=1e-4)
    assert np.prod(atlas.rectangles[:, 2:] - atlas.rectangles[:, :2], axis=1).sum() > 0.55


def test_images_of_different_kinds_keep_their_colours():
    atlas = sc.Atlas([np.uint8([[128]]), [[(0.1, 0.2, 3.0)]], np.uint16([[(65535, 13107)]])])
    colors = [atlas.texture(atlas.uv(index, (0.5, 0.5))) for index in range(3)]
    assert_allclose(colors, [(0.215861,) * 3 + (1,), (0.1, 0.2, 3, 1), (1, 1, 1, 0.2)], atol=1e-5)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: sc.Atlas([]), ValueError, "at least one"),
        (lambda: sc.Atlas("a.png"), TypeError, "several"),
        (lambda: sc.Atlas([[[0.0]]], padding=-1), ValueError, "padding"),
        (lambda: sc.Atlas([[[0.0]]] * 100, padding=1024), ValueError, "at most"),
        (lambda: sc.Atlas([[[0.0]], np.zeros((1, 1, 3))], data=True), ValueError, "channels"),
        (lambda: sc.Atlas([[[0.0]]]).uv(1, (0, 0)), ValueError, "index"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
