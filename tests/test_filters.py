import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import shadecast as sc

MODES = {"clamp": "nearest", "wrap": "wrap"}
SHAPES = [(1, 1), (2, 3), (9, 31), (5, 1100)]


def random_image(rng, shape, dtype):
    """An image, and the numbers that it stands for."""
    full = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1
    image = (rng.random(shape) * full).astype(dtype)
    return image, image / np.float64(full)


@pytest.mark.parametrize(
    ("right", "up", "expected", "tilt"),
    [(0, 0, (128, 128, 255), 0), (0.02, -0.01, (72, 155, 239), 29.21), (0.1, 0, (9, 128, 175), 68.20)],
)
def test_reference_normals(simd_target, right, up, expected, tilt):
    height = np.array([[0, up, 0], [0, 0, right], [0, 0, 0]], float)
    assert tuple(sc.image.normal_map(height, strength=50)[1, 1]) == expected
    normal = sc.image.normal_map(height, 50, dtype=np.float32)[1, 1] * 2 - 1
    assert np.degrees(np.arccos(normal[2])) == pytest.approx(tilt, abs=0.005)
    assert sc.image.normal_map(height, 50, green="down")[1, 1, 1] == (100 if up else 128)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_normal_maps_match_scipy(simd_target, rng, dtype, border):
    for shape in SHAPES:
        image, heights = random_image(rng, shape, dtype)
        down, across = (
            ndimage.correlate1d(heights, [-0.5, 0, 0.5], axis, mode=MODES[border]) for axis in (0, 1)
        )
        normal = np.stack([-3 * across / 2, 3 * down / 0.5, np.ones(shape)], axis=-1)
        expected = normal / np.linalg.norm(normal, axis=-1, keepdims=True) / 2 + 0.5
        for stored, full, error in [(np.uint8, 255, 0.501), (np.uint16, 65535, 0.52), (np.float32, 1, 1e-6)]:
            result = sc.image.normal_map(image, 3, spacing=(2, 0.5), border=border, dtype=stored)
            assert result.dtype == stored
            assert_allclose(result, expected * full, rtol=0, atol=error)


def test_a_survey_keeps_its_small_slopes_and_its_holes_stay_local():
    height = 5_400_000 + np.tile(np.arange(7) * 0.01, (7, 1))
    height[1, 1], height[5, 5] = np.nan, np.inf
    normals = sc.image.normal_map(height, 100)
    assert normals[3, 3].tolist() == [37, 128, 218]
    assert normals[1, 2].tolist() == normals[4, 5].tolist() == [128, 128, 255]


def test_a_normal_map_survives_a_file(tmp_path, rng):
    normals = sc.image.normal_map(rng.random((8, 8)))
    sc.image.save(tmp_path / "normals.png", normals)
    assert_array_equal(sc.image.load(tmp_path / "normals.png"), normals)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_sobel_matches_opencv(simd_target, rng, dtype, channels):
    for shape in SHAPES:
        image, values = random_image(rng, (*shape, channels), dtype)
        squares = sum(
            cv2.Sobel(values, -1, *order, borderType=cv2.BORDER_REPLICATE) ** 2 for order in ((1, 0), (0, 1))
        )
        expected = np.atleast_3d(squares).sum(axis=-1)
        assert_allclose(sc.image.sobel(image, squared=True), expected, atol=2e-5)
        assert_allclose(sc.image.sobel(image), np.sqrt(expected), atol=1e-5)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("thickness", [2, 7, 30])
def test_thick_sobel_matches_scipy(rng, thickness, border):
    image = rng.random((40, 50, 2))
    weights = np.zeros((2 * thickness + 1, 2 * thickness + 1, 1))
    weights[::thickness, ::thickness, 0] = np.outer((1, 2, 1), (-1, 0, 1))
    expected = sum(
        ndimage.correlate(image, each, mode=MODES[border]) ** 2 for each in (weights, weights.swapaxes(0, 1))
    )
    assert_allclose(
        sc.image.sobel(image, thickness, squared=True, border=border), expected.sum(axis=-1), atol=2e-5
    )


def test_sobel_reference_values():
    def step(left, right):
        return sc.image.sobel(np.tile([left, left, right, right], (3, 1, 1)), squared=True)[1]

    angle = np.radians(10)
    assert_allclose(step((0, 1, 0), (np.sin(angle), np.cos(angle), 0)), (0, 0.486152, 0.486152, 0), atol=1e-6)
    assert step((0, 1, 0), (0, 0, -1)).tolist() == [0, 32, 32, 0]
    assert step((0.5, 1, 0.5), (0.5, 0.5, 0)).tolist() == [0, 8, 8, 0]


def test_any_layout(rng):
    image = rng.random((20, 30))
    for view in (
        image.T,
        image[::-2, ::3],
        image.astype(">f4"),
        np.broadcast_to(image[0], (4, 30)),
        image > 0.5,
    ):
        assert_allclose(sc.image.sobel(view), sc.image.sobel(np.array(view, float, order="C")), atol=1e-5)


def test_a_terrain_has_its_heights_and_agrees_with_its_normal_map():
    rows, columns = np.mgrid[:4, :6]
    height = (1000 * columns + 3000 * rows).astype(np.uint16)
    mesh = sc.image.height_mesh(height, 65.535, spacing=(2, 4))
    assert (len(mesh.vertices), len(mesh.faces)) == (24, 30)
    assert_allclose(mesh.vertices[[0, 1, -1]], [(-5, 0, -6), (-3, 1, -6), (5, 14, 6)], atol=1e-12)
    camera = sc.Camera.orthographic((1, 50, 2), (1, 0, 2), size=1, width=1, height=1)
    frame = sc.render(mesh, camera, ("depth", "normal", "uv"))
    assert frame.depth[0, 0] == pytest.approx(50 - 9)
    assert_allclose(frame.uv[0, 0], (3.5 / 6, 1 - 2.5 / 4), atol=1e-6)
    x, y, z = sc.image.normal_map(height, 65.535, spacing=(2, 4), dtype=np.float32)[2, 3] * 2 - 1
    assert_allclose(frame.normal[0, 0], (x, z, -y), atol=1e-4)


FLAT = np.zeros((3, 3))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sc.image.normal_map(np.zeros((3, 3, 3))), ValueError, "one channel"),
        (lambda: sc.image.normal_map(np.zeros(3)), ValueError, "height must have shape"),
        (lambda: sc.image.normal_map(np.zeros((0, 3))), ValueError, "some pixels"),
        (lambda: sc.image.normal_map(FLAT * 1j), TypeError, "real numbers"),
        (lambda: sc.image.normal_map(FLAT, np.nan), ValueError, "strength"),
        (lambda: sc.image.normal_map(FLAT, spacing=(1, 0)), ValueError, "spacing"),
        (lambda: sc.image.normal_map(FLAT, border="mirror"), ValueError, "'clamp', 'wrap'"),
        (lambda: sc.image.normal_map(FLAT, green="left"), ValueError, "'up', 'down'"),
        (lambda: sc.image.normal_map(FLAT, dtype=int), ValueError, "uint16"),
        (lambda: sc.image.sobel(FLAT, 0), ValueError, "thickness"),
        (lambda: sc.image.sobel(np.zeros((3, 3, 5))), ValueError, "1 to 4 channels"),
        (lambda: sc.image.sobel(np.broadcast_to(0.0, (60_000, 60_000))), ValueError, "at most"),
        (lambda: sc.image.height_mesh(FLAT[:1]), ValueError, "2 rows"),
        (lambda: sc.image.height_mesh(FLAT + np.nan), ValueError, "finite"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
