import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shadecast import color

FLOATS = [np.float32, np.float64]
BYTES = np.arange(256, dtype=np.uint8)


def standard_srgb(x):
    x = np.asarray(x, np.float64)
    return np.where(x <= 0.0031308, 12.92 * x, 1.055 * np.abs(x) ** (1 / 2.4) - 0.055)


def standard_linear(x):
    x = np.asarray(x, np.float64)
    return np.where(x <= 0.04045, x / 12.92, (np.abs(x + 0.055) / 1.055) ** 2.4)


def test_reference_values():
    assert color.to_srgb(0.5) == pytest.approx(0.735357, abs=1e-6)
    assert 255 * color.to_srgb(0.5) == pytest.approx(187.516, abs=1e-3)
    assert color.encode(0.5) == 188
    assert color.to_linear(0.5) == pytest.approx(0.214041, abs=1e-6)
    assert color.to_linear(np.uint8(128)) == pytest.approx(0.215861, abs=1e-6)
    assert color.to_linear(2.0) == pytest.approx(4.953846, abs=1e-6)
    assert color.to_uint8([0.5, 0.6, 1]).tolist() == [128, 153, 255]
    assert color.to_uint8(np.float32(0.3)) == 76


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 1e-14)])
def test_transfer_functions_follow_the_standard(simd_target, rng, dtype, tolerance):
    x = np.concatenate([rng.uniform(-0.1, 1.1, 5001), np.geomspace(1e-9, 1e4, 2000)]).astype(dtype)
    assert color.to_srgb(x).dtype == color.to_linear(x).dtype == dtype
    assert_allclose(color.to_srgb(x), standard_srgb(x), rtol=tolerance)
    assert_allclose(color.to_linear(x), standard_linear(x), rtol=tolerance)


def test_float32_powers_hold_in_every_binade(simd_target):
    x = np.geomspace(1e-3, 1e38, 20_000).astype(np.float32)
    assert_allclose(color.to_srgb(x), standard_srgb(x), rtol=2e-6)
    assert_allclose(color.to_linear(x[x < 1e15]), standard_linear(x[x < 1e15]), rtol=2e-6)


def test_floats_and_their_raw_bytes_are_not_confused():
    floats = np.array([0.5, 0.6, 1], "<f4")
    raw = floats.view(np.uint8)
    assert color.to_uint8(floats).tolist() == [128, 153, 255]
    assert color.to_uint8(raw).tolist() == [0, 0, 0, 63, 154, 153, 25, 63, 0, 0, 128, 63]
    assert color.to_float(raw)[3] == np.float32(63 / 255)


@pytest.mark.parametrize("dtype", FLOATS)
def test_special_values(simd_target, dtype):
    fixed = np.array([0, 1, np.nan, np.inf, -np.inf], dtype)
    assert_array_equal(color.to_srgb(fixed), fixed)
    assert_array_equal(color.to_linear(fixed), fixed)
    assert color.to_linear(np.finfo(dtype).max) == np.inf
    for convert in (color.encode, color.to_uint8):
        assert convert(fixed).tolist() == [0, 255, 0, 255, 0]


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_byte_survives_a_round_trip(simd_target, dtype):
    linear = color.decode(BYTES, dtype=dtype)
    assert_allclose(linear, standard_linear(BYTES / 255), rtol=4 * np.finfo(dtype).eps + 1e-14)
    assert_array_equal(color.encode(linear), BYTES)
    assert_array_equal(color.to_uint8(color.to_srgb(linear)), BYTES)
    assert_array_equal(color.to_float(BYTES, dtype=dtype), BYTES / dtype(255))
    assert_array_equal(color.to_uint8(color.to_float(BYTES, dtype=dtype)), BYTES)


def test_encode_rounds_correctly_on_both_sides_of_every_step(simd_target, rng):
    steps = standard_linear((np.arange(255) + 0.5) / 255)
    neighbours = steps.astype(np.float32).view(np.int32) + np.arange(-2, 3, dtype=np.int32)[:, None]
    for x in neighbours.view(np.float32), np.outer([1 - 1e-13, 1 + 1e-13], steps), rng.random(9999) ** 3:
        assert_array_equal(color.encode(x), np.rint(255 * standard_srgb(x)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_to_uint8_rounds_ties_to_even(simd_target, dtype):
    x = (np.arange(-4, 520) / 510).astype(dtype)
    assert_array_equal(color.to_uint8(x), np.rint(x.clip(0, 1) * dtype(255)))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_alpha_of_an_image_is_not_converted(simd_target, channels, dtype):
    def expected(converted, alpha):
        pixel = [converted] * (channels - 1) + [alpha if channels in (2, 4) else converted]
        return np.broadcast_to(pixel, (3, 7, channels))

    image = np.full((3, 7, channels), 0.5, dtype)
    assert_allclose(color.to_srgb(image), expected(0.735357, 0.5), atol=1e-6)
    assert_allclose(color.to_linear(image), expected(0.214041, 0.5), atol=1e-6)
    assert_array_equal(color.encode(image), expected(188, 128))
    assert_allclose(color.decode(color.to_uint8(image)), expected(0.215861, 128 / 255), atol=1e-6)
    assert (color.encode(image, alpha=False) == 188).all()


def test_four_values_are_not_guessed_to_be_rgba_or_not():
    with pytest.raises(ValueError, match="pass alpha=True or alpha=False"):
        color.to_srgb([0.5, 0.5, 0.5, 0.5])
    assert color.to_srgb([0.5] * 4, alpha=True)[3] == 0.5
    assert color.to_srgb([0.5] * 4, alpha=False)[3] == color.to_srgb(0.5)
    assert_allclose(color.to_srgb([0.5, 0.5, 0, 1]), [0.735357, 0.735357, 0, 1], atol=1e-6)
    assert_allclose(color.to_srgb([0.5, 0.5]), 0.735357, atol=1e-6)


def test_the_dtype_decides_what_the_numbers_mean():
    assert_array_equal(color.to_uint8(BYTES), BYTES)
    assert color.to_float([0.25, 7.0]).tolist() == [0.25, 7]
    assert color.to_uint8((1, 0, 1)).tolist() == [255, 0, 255]
    for convert in color.to_float, color.to_uint8, color.to_srgb, color.to_linear, color.encode:
        with pytest.raises(TypeError, match="floats from 0 to 1 or uint8 from 0 to 255, got int"):
            convert([255, 128, 0])
    for convert in color.to_srgb, color.encode:
        with pytest.raises(TypeError, match="linear must be floats, got uint8"):
            convert(BYTES)
    with pytest.raises(TypeError, match="srgb must be uint8, got float64"):
        color.decode([0.5])


@pytest.mark.parametrize(
    "convert", [color.to_srgb, color.encode, color.to_uint8, color.decode, color.to_float]
)
def test_any_layout_in_and_out(rng, convert):
    image = rng.random((300, 301, 4), np.float32)
    if convert in (color.decode, color.to_float):
        image = color.to_uint8(image)
    views = image[::2], image[:, ::-1], image[..., :3], image[..., 1], image.T, image[:0], image[..., ::2]
    for view in (*views, np.broadcast_to(image[0, 0], (5, 6, 4))):
        expected = convert(view.copy())
        assert_array_equal(convert(view), expected)
        out = np.zeros(expected.shape, expected.dtype, order="F")
        assert convert(view, out=out) is out
        assert_array_equal(out, expected)


def test_out_may_overlap_the_input(rng):
    x = rng.random(100_001)
    expected = color.to_srgb(x)
    shifted = x.copy()
    assert_array_equal(color.to_srgb(shifted[:-1], out=shifted[1:]), expected[:-1])
    assert_array_equal(color.to_srgb(x, out=x), expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: color.encode(np.zeros(3), out=np.zeros(3)), TypeError, "out must be uint8, got float64"),
        (lambda: color.to_srgb(np.zeros(3), out=np.zeros(5)), ValueError, r"out must have shape \(3,\)"),
        (lambda: color.to_float(np.zeros(3), out=[0.0] * 3), TypeError, "out must be a NumPy array"),
        (lambda: color.to_srgb(np.zeros(3), alpha=True), ValueError, r"alpha must have shape .* got \(3,\)"),
        (lambda: color.to_srgb(0.5, alpha="yes"), ValueError, "alpha must be one of"),
        (lambda: color.decode(BYTES, dtype=np.uint8), TypeError, "dtype must be float32 or float64"),
        (lambda: color.to_linear("#ffffff"), TypeError, "srgb must be floats"),
        (lambda: color.to_linear([[0.5], [0.5, 1]]), ValueError, "srgb must be a rectangular array"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
