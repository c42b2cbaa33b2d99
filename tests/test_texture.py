"""Sampling textures: filters, wrap modes, mip levels and colour spaces."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import shadecast as sc
from shadecast import sdf

SCIPY_MODES = {"repeat": "grid-wrap", "clamp": "nearest", "mirror": "reflect", "border": "grid-constant"}


def centres(width, height):
    return np.dstack(np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height))


@pytest.mark.parametrize("wrap", SCIPY_MODES)
@pytest.mark.parametrize("filter", ["nearest", "bilinear", "mipmap"])
@pytest.mark.parametrize("shape", [(5, 7, 3), (1, 1, 1), (4, 1, 2), (8, 8, 4)])
def test_filters_and_wrap_modes_match_scipy(wrap, filter, shape, rng, simd_target):
    pixels, uv = rng.random(shape), rng.uniform(-2.5, 3.5, (500, 2))
    at = [(1 - uv[:, 1]) * shape[0] - 0.5, uv[:, 0] * shape[1] - 0.5]
    expected = [
        ndimage.map_coordinates(plane, at, order=int(filter != "nearest"), mode=SCIPY_MODES[wrap])
        for plane in np.moveaxis(pixels, 2, 0)
    ]
    sampled = sc.Texture(pixels, data=True, filter=filter, wrap=wrap)(uv)
    assert_allclose(sampled, np.transpose(expected).squeeze(), atol=1e-5)


def test_each_axis_wraps_in_its_own_way():
    texture = sc.Texture([[1.0, 2.0], [3.0, 4.0]], filter="nearest", wrap=("repeat", "clamp"))
    assert_array_equal(texture([(1.25, 1.25), (-0.25, -0.25)]), (1, 4))


def test_srgb_is_decoded_before_it_is_filtered():
    pixels = np.array([[0, 255]], np.uint8)
    assert sc.Texture(pixels)((0.5, 0.5)) == pytest.approx(0.5, abs=1e-5)
    assert sc.Texture(pixels)((0.25, 0.5), level=1) == pytest.approx(0.5, abs=1e-5)
    assert sc.Texture(np.uint8([[128]]))((0, 0)) == pytest.approx(0.215861, abs=1e-5)
    assert sc.Texture(np.uint8([[128]]), data=True)((0, 0)) == pytest.approx(128 / 255)


def test_every_byte_survives_and_alpha_is_not_converted():
    pixels = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(4, axis=2)
    assert_array_equal(sc.color.encode(sc.Texture(pixels)(centres(16, 16))), pixels)


def test_the_dtype_says_what_pixels_hold():
    def middle(pixels):
        return sc.Texture(pixels)((0.5, 0.5))

    assert middle(np.uint8([[1]])) == pytest.approx(1 / 255 / 12.92, abs=1e-5)
    assert middle(np.uint16([[32768]])) == pytest.approx(0.214048, abs=1e-5)
    assert middle(np.float16([[200]])) == 200
    assert middle([[True]]) == 1
    with pytest.raises(TypeError, match="ambiguous"):
        sc.Texture([[0, 1]])


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "I;16", "F"])
def test_files_of_every_layout(mode, tmp_path):
    from PIL import Image

    stored = {"L": 128, "LA": (128, 51), "P": 0, "RGB": (128,) * 3, "RGBA": (128, 128, 128, 51)}
    picture = Image.new(mode, (3, 2), {**stored, "I;16": 128 * 257, "F": 0.215861}[mode])
    if mode == "P":
        picture.putpalette([128, 128, 128])
    picture.save(path := tmp_path / ("image.tif" if mode == "F" else "image.png"))
    expected = (0.215861, 0.215861, 0.215861, 0.2) if "A" in mode else 0.215861
    assert_allclose(sc.Texture(path)((0.3, 0.6)), expected, atol=1e-5)


def test_mip_levels_are_box_averages_and_blend(rng, simd_target):
    pixels = rng.random((8, 16))
    texture, half = sc.Texture(pixels), pixels.reshape(4, 2, 8, 2).mean(axis=(1, 3))
    assert_allclose(texture(centres(8, 4), level=1), half, atol=1e-6)
    uv = rng.random((50, 2))
    assert_allclose(texture(uv, 1.25), 0.75 * texture(uv, 1) + 0.25 * texture(uv, 2), atol=1e-6)


@pytest.mark.parametrize("shape", [(7, 13, 3), (1, 9, 1), (37, 2, 1), (101, 67, 2)])
def test_the_last_level_is_the_mean_at_any_size(shape, rng):
    pixels = rng.random(shape)
    assert_allclose(
        sc.Texture(pixels, data=True)((0.2, 0.9), 99), pixels.mean(axis=(0, 1)).squeeze(), atol=1e-5
    )


def test_clear_texels_leave_no_fringe():
    texture = sc.Texture(np.uint8([[(255, 0, 0, 255), (0, 255, 0, 0)]]))
    for level in (0, 1):
        assert_allclose(texture((0.5, 0.5), level), (1, 0, 0, 0.5), atol=1e-4)


@pytest.mark.parametrize("wrap", SCIPY_MODES)
def test_any_coordinate_and_level_is_safe(wrap, simd_target):
    odd = np.array([np.nan, np.inf, -np.inf, 1e38, -1e38, -1e-12, 1], np.float32)
    values = sc.Texture(np.ones((5, 3)), wrap=wrap)(np.dstack(np.meshgrid(odd, odd)), odd[:, None, None])
    assert ((values >= 0) & (values <= 1.0001)).all()


def test_a_traced_function_samples_what_an_array_does(rng):
    pixels, points = rng.random((6, 9, 3)), rng.uniform(-1, 2, (300, 3))
    texture = sc.Texture(pixels)
    shape = pickle.loads(pickle.dumps(sdf.custom(lambda p: texture(p.xz).g, lipschitz=20)))
    assert_allclose(shape(points), texture(points[:, ::2])[:, 1], atol=1e-5)
    rows, columns = np.indices((6, 9))
    fetched = sdf.custom(lambda p: texture.texel(p.x, p.y).b, lipschitz=1)(np.dstack([columns, rows, rows]))
    assert_array_equal(fetched, pixels[..., 2].astype(np.float32))


def test_a_texture_can_displace_a_field():
    ramp = sc.Texture(np.linspace(0, 1, 64, endpoint=False)[None] + 1 / 128, wrap="clamp")
    slope = sdf.custom(lambda p: (p.y - ramp(p.xz)) ** 3 + p.y - ramp(p.xz))
    scene = sc.Scene()
    scene.add(slope)
    hits = scene.cast((0.4, 3, 0.5), (0, -1, 0))
    assert hits.t == pytest.approx(2.6, abs=1e-3)
    assert_allclose(hits.normal, np.array([-1, 1, 0]) / 2**0.5, atol=1e-3)


def test_it_keeps_a_copy_and_pickles(rng):
    pixels = rng.integers(256, size=(4, 6, 3), dtype=np.uint8)
    texture = sc.Texture(pixels[:, ::-1], wrap="mirror", filter="bilinear")
    before = pixels[:, ::-1].copy()
    pixels[:] = 0
    assert_array_equal(texture.pixels, before)
    uv = rng.normal(size=(20, 2))
    assert_array_equal(pickle.loads(pickle.dumps(texture))(uv), texture(uv))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: sc.Texture(np.zeros((2, 2, 5))), ValueError, "shape"),
        (lambda: sc.Texture(np.zeros((0, 2))), ValueError, "height"),
        (lambda: sc.Texture(np.broadcast_to(0.0, (60_000, 60_000))), ValueError, "at most"),
        (lambda: sc.Texture([[np.inf]]), ValueError, "finite"),
        (lambda: sc.Texture([[0.0]], filter="cubic"), ValueError, "filter"),
        (lambda: sc.Texture([[0.0]], wrap=("clamp", "tile")), ValueError, "wrap"),
        (lambda: sc.Texture("missing.png"), FileNotFoundError, "missing.png"),
        (lambda: sc.Texture([[0.0]])(np.zeros((4, 3))), ValueError, "uv"),
        (lambda: sdf.custom(sc.Texture([[0.0]])), ValueError, "2 components"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
