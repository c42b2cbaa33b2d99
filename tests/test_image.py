import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import OpenImageIO as oiio
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from shadecast import image


@pytest.fixture
def png_bytes(tmp_path):
    def png_bytes(pixels):
        image.save(tmp_path / "bytes.png", pixels)
        return (tmp_path / "bytes.png").read_bytes()

    return png_bytes


def assert_same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


def stored_channels(path):
    """An EXR file's channels as any other program sees them."""
    file = oiio.ImageBuf(str(path))
    return dict(zip(file.spec().channelnames, np.moveaxis(file.get_pixels(), -1, 0), strict=True))


def write_foreign(path, pixels, names, formats=()):
    spec = oiio.ImageSpec(*pixels.shape[1::-1], len(names), "uint8" if pixels.dtype == np.uint8 else "float")
    spec.channelnames, spec.channelformats = tuple(names), tuple(map(oiio.TypeDesc, formats))
    writer = oiio.ImageOutput.create(str(path))
    assert writer.open(str(path), spec)
    assert writer.write_image(pixels)
    assert writer.close()


@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
@pytest.mark.parametrize("data", [False, True])
@pytest.mark.parametrize(
    ("extension", "dtype"),
    [
        *[(".png", dtype) for dtype in ("uint8", "uint16")],
        *[(".exr", dtype) for dtype in ("float32", "uint32")],
        *[(".TIF", dtype) for dtype in ("uint8", "uint16", "uint32", "int16", "int32", "float32", "float64")],
    ],
)
def test_round_trip_is_lossless(tmp_path, rng, extension, dtype, data, channels):
    shape = (5, 7, *channels)
    if "int" in dtype:
        pixels = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    else:
        pixels = rng.random(shape, dtype)
        pixels[0, 0], pixels[1, 1] = np.inf, -3
    if channels:
        pixels[2, :, -1] = 0  # colour under zero alpha
    image.save(tmp_path / f"bïld 画{extension}", pixels, data=data)
    assert_same(image.load(tmp_path / f"bïld 画{extension}"), pixels)


@pytest.mark.parametrize(
    ("pixel", "expected"),
    [
        (0.5, 188),
        ([0.5, 0.5], [188, 128]),
        ([0.5, 2, -1], [188, 255, 0]),
        ([0.5, np.inf, 0, 0.5], [188, 255, 0, 128]),
    ],
)
def test_floats_become_srgb_with_linear_alpha(pixel, expected, png_bytes):
    assert_array_equal(Image.open(io.BytesIO(png_bytes([[pixel] * 3]))), [[expected] * 3])


def test_the_dtype_decides_and_not_the_values(tmp_path):
    for pixels, expected in (
        (np.ones((1, 1), np.uint8), 1),
        ([[1.0]], 255),
        ([[True]], 255),
        (np.ones((1, 1), "f2"), 255),
    ):
        image.save(tmp_path / "a.png", pixels)
        assert_same(image.load(tmp_path / "a.png"), np.full((1, 1), expected, np.uint8))


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint8, 1), (np.uint16, 257)])
@pytest.mark.parametrize(
    "expected", [0.215861, [0.215861, 128 / 255], [0.215861] * 3, [0.215861] * 3 + [128 / 255]]
)
def test_linear_decodes_colour_but_not_alpha(tmp_path, dtype, scale, expected):
    image.save(tmp_path / "a.png", np.full((1, 4, *np.shape(expected)), 128 * scale, dtype))
    loaded = image.load(tmp_path / "a.png", linear=True)
    assert_allclose(loaded, np.float32([[expected] * 4]), atol=1e-6)
    assert loaded.dtype == np.float32


def test_data_is_not_gamma_converted(tmp_path):
    image.save(tmp_path / "a.png", [[0, 0.25, 1]], data=True)
    assert_array_equal(Image.open(tmp_path / "a.png"), [[0, 16384, 65535]])
    for outside in 1.5, -0.1, np.nan:
        with pytest.raises(ValueError, match=r"must lie in \[0, 1\]"):
            image.save(tmp_path / "a.png", [[0, outside]], data=True)
    image.save(tmp_path / "a.exr", np.full((1, 1, 4), 0.5), data=True)
    assert_array_equal(list(stored_channels(tmp_path / "a.exr").values()), np.full((4, 1, 1), 0.5))


def test_any_layout_saves_like_a_contiguous_copy(rng, png_bytes):
    pixels = rng.integers(0, 65535, (6, 4, 3), np.uint16)
    for view in (
        pixels[::-2],
        pixels.transpose(1, 0, 2),
        pixels.astype(">u2"),
        np.broadcast_to(pixels[0], (2, 4, 3)),
    ):
        assert png_bytes(view) == png_bytes(np.array(view, np.uint16, order="C"))


@pytest.mark.parametrize(
    ("mode", "extension", "loaded_mode"),
    [
        *[(mode, ".png", mode) for mode in ("L", "LA", "RGB", "RGBA")],
        *[("1", ".png", "L"), ("P", ".png", "RGBA"), ("RGBA", ".tif", "RGBA"), ("LA", ".tif", "LA")],
        *[("RGBA", ".tga", "RGBA"), ("RGB", ".bmp", "RGB"), ("RGBA", ".webp", "RGBA")],
    ],
)
def test_files_from_another_library(tmp_path, rng, mode, extension, loaded_mode):
    picture = Image.fromarray(rng.integers(1, 256, (5, 7, 4), np.uint8)).convert(mode)
    picture.save(tmp_path / f"a{extension}", lossless=True)
    assert_same(image.load(tmp_path / f"a{extension}"), np.asarray(picture.convert(loaded_mode)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_are_turned_upright(tmp_path, rng, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(rng.integers(0, 256, (8, 16), np.uint8)).save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as photograph:
        assert_allclose(image.load(tmp_path / "a.jpg"), ImageOps.exif_transpose(photograph), atol=2)


@pytest.mark.parametrize("extension", [".exr", ".tif"])
def test_plain_integers_keep_their_values(tmp_path, extension):
    image.save(tmp_path / f"ids{extension}", [[-1, 70_000]])
    assert_array_equal(image.load(tmp_path / f"ids{extension}"), [[-1, 70_000]])


def test_jpeg_drops_alpha(tmp_path):
    image.save(tmp_path / "a.jpg", np.full((8, 8, 4), 0.5))
    assert_same(image.load(tmp_path / "a.jpg"), np.full((8, 8, 3), 188, np.uint8))


def test_named_channels(tmp_path):
    ids = np.array([[-1, 2**24 - 1]], np.int32)
    channels = {
        "R": [[0.5, 1]],
        "G": [[1.0, 0]],
        "B": [[4.0, 0]],
        "A": [[0.5, 0]],
        "Z": [[2, np.inf]],
        "id": ids,
    }
    image._save_channels(tmp_path / "a.exr", channels)
    assert_same(image.load(tmp_path / "a.exr"), np.float32([[[0.5, 1, 4, 0.5], [1, 0, 0, 0]]]))
    for name, values in channels.items():
        assert_array_equal(image.load(tmp_path / "a.exr", channel=name), values)
    assert_array_equal(stored_channels(tmp_path / "a.exr")["R"], [[0.25, 0]])
    with pytest.raises(ValueError, match=r"channel must be one of .*'Z'"):
        image.load(tmp_path / "a.exr", channel="depth")
    with pytest.raises(ValueError, match="channel id holds integers beyond"):
        image._save_channels(tmp_path / "a.exr", {"id": ids + 2})
    with pytest.raises(ValueError, match=r"channel Z must have shape \(1, 2\)"):
        image._save_channels(tmp_path / "a.exr", {"id": ids, "Z": [[1.0]]})


def test_premultiplied_files_load_straight(tmp_path):
    write_foreign(tmp_path / "a.tif", np.uint8([[[51, 0, 17, 51]]]), "RGBA")
    assert_same(image.load(tmp_path / "a.tif"), np.uint8([[[255, 0, 85, 51]]]))
    # The straight layer no longer matches the colour, so it is ignored.
    pixels = np.float32([[[0.25, 0.5, 1, 0.5, 0.75, 1]]])
    write_foreign(tmp_path / "a.exr", pixels, [*"RGBA", "straight.R", "id"], ["half"] * 4 + ["float", "uint"])
    assert_same(image.load(tmp_path / "a.exr"), np.float32([[[0.5, 1, 2, 0.5]]]))
    assert_same(image.load(tmp_path / "a.exr", channel="id"), np.uint32([[2**32 - 1]]))


@pytest.mark.parametrize(
    ("name", "pixels", "error", "message"),
    [
        ("a.xyz", [[0.0]], ValueError, r"path must end in one of \.png"),
        ("a.png", [0.0], ValueError, "pixels must have shape"),
        ("a.png", np.zeros((2, 2, 5)), ValueError, "pixels must have shape"),
        ("a.png", np.zeros((0, 2)), ValueError, "height must be"),
        ("a.png", [["a"]], TypeError, "pixels must hold real numbers"),
        ("a.png", [[300]], TypeError, "uint8 or uint16, got int64"),
        ("a.exr", np.zeros((1, 1), np.uint8), TypeError, "got uint8"),
        ("a.tif", [[2**40]], TypeError, "got int64"),
        ("a.jpg", np.zeros((1, 65536)), OSError, r"a\.jpg"),  # wider than the format allows
    ],
)
def test_a_failed_save_leaves_the_old_file(tmp_path, name, pixels, error, message):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(error, match=message):
        image.save(tmp_path / name, pixels)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def run_python(code, folder):
    prelude = "import numpy as np\nfrom shadecast import image\n"
    return subprocess.run(
        [sys.executable, "-c", prelude + code], cwd=folder, capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize("extension", [".png", ".exr", ".jpg", ".tif"])
@pytest.mark.parametrize("side", [8, 300])
def test_running_out_of_space_leaves_the_old_file(tmp_path, extension, side):
    (tmp_path / f"a{extension}").write_bytes(b"old")
    limit = "import resource, OpenImageIO\nresource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))\n"
    result = run_python(f"{limit}image.save('a{extension}', np.random.rand({side}, {side}, 3))", tmp_path)
    assert "OSError" in result.stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("extension", [".png", ".exr", ".tif"])
def test_files_work_in_a_forked_child(tmp_path, extension):
    code = f"""
import os, signal
def round_trip():
    image.save('a{extension}', np.random.rand(600, 600, 3))
    image.load('a{extension}')
round_trip()
if os.fork() == 0:
    signal.alarm(20)
    round_trip()
    os._exit(0)
assert os.wait()[1] == 0
"""
    result = run_python(code, tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("extension", [".png", ".exr", ".jpg", ".tif"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.95])
def test_a_truncated_file_is_refused(tmp_path, rng, extension, share):
    path = tmp_path / f"a{extension}"
    image.save(path, rng.random((64, 64, 3)))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"cannot load .*a{extension}"):
        image.load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        image.load(tmp_path / "gone.png")


def test_an_absurd_header_is_refused(tmp_path, png_bytes):
    png = png_bytes([[0.0]])
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(ValueError, match="20000 x 20000"):
        image.load(tmp_path / "a.png")


def test_corpus(data, tmp_path):
    assert_same(image.load(data / "basn0g16.png")[0, :3], np.uint16([0, 2304, 4608]))
    heights = image.load(data / "dem.tif")
    assert (heights.shape, heights.dtype, heights.min(), heights.max()) == ((117, 117), np.float32, 238, 1094)
    assert_same(image.load(data / "basn6a08.png")[0, 0], np.uint8([255, 0, 8, 0]))
    for linear in False, True:
        image.save(tmp_path / "a.png", image.load(data / "basn6a08.png", linear=linear))
        assert_array_equal(Image.open(tmp_path / "a.png"), Image.open(data / "basn6a08.png"))


def test_depth_is_not_saved_as_plain_white(tmp_path):
    with pytest.raises(ValueError, match=r"from 2 to inf.*plain white"):
        image.save(tmp_path / "depth.png", [[2, 3, np.inf]])
    assert not list(tmp_path.iterdir())
