"""Frames in files and pickles."""

import pickle

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import sdf
from shadecast.frame import _OUTPUTS
from solids import scene_of, wall


@pytest.fixture
def frame():
    return sc.render(scene_of(sdf.sphere(), wall(half=1)), outputs=_OUTPUTS, samples=4, width=48, height=32)


@pytest.mark.parametrize(("color", "stored"), [(0.5, (188, 188, 188)), ("#00c800", (0, 200, 0))])
def test_png_is_srgb(color, stored, tmp_path):
    scene = sc.Scene()
    scene.add(sdf.sphere(), material=sc.Material(color=color, model="unlit"))
    frame = sc.render(scene, width=9, height=9, samples=16)
    frame.save(tmp_path / "ball.png")
    with PIL.Image.open(tmp_path / "ball.png") as picture:
        pixels = np.array(picture)
    assert_array_equal(pixels, frame.to_uint8())
    assert (pixels[0, 0, 3], pixels[4, 4, 3]) == (0, 255)
    assert (pixels[pixels[..., 3] > 0, :3] == stored).all()


def test_exr_is_linear_and_holds_every_output(frame, tmp_path):
    frame.save(path := tmp_path / "frame.exr")
    assert_array_equal(sc.image.load(path), frame.color)
    assert_array_equal(sc.image.load(path, channel="Z"), frame.depth)
    assert_array_equal(sc.image.load(path, channel="normal.Y"), frame.normal[..., 1])
    assert_array_equal(sc.image.load(path, channel="object_id"), frame.object_id)


def test_an_exr_file_loads_back_whole(frame, tmp_path):
    frame.position += 5_400_000.1  # map coordinates, which float32 rounds to half a metre
    frame.primitive_id[0, :3] = (1 << 24) + 1, (1 << 31) - 1, (1 << 31) - 65
    frame.save(path := tmp_path / "frame.exr")
    twin = sc.Frame.load(path)
    assert twin.outputs == frame.outputs
    for name in frame.outputs:
        assert_array_equal(getattr(twin, name), getattr(frame, name), strict=True)
    assert_array_equal(sc.image.load(path, channel="position.X"), frame.position[..., 0].astype(np.float32))


@pytest.mark.parametrize("name", _OUTPUTS)
def test_each_output_loads_back_alone(frame, name, tmp_path):
    sc.Frame(**{name: getattr(frame, name)}).save(tmp_path / "one.exr")
    twin = sc.Frame.load(tmp_path / "one.exr")
    assert twin.outputs == (name,)
    assert_array_equal(getattr(twin, name), getattr(frame, name), strict=True)


def test_another_programs_exr_file(tmp_path):
    sc.image.save(tmp_path / "grey.exr", np.ones((2, 2)))
    with pytest.raises(ValueError, match=r"grey\.exr.*channels are Y"):
        sc.Frame.load(tmp_path / "grey.exr")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (path := tmp_path / "old.png").write_bytes(b"old")
    with pytest.raises(ValueError, match=r"\.exr"):
        sc.render(sdf.sphere(), outputs="depth", width=4, height=4).save(path)
    assert path.read_bytes() == b"old"


def test_saving_to_a_missing_folder_or_an_unknown_format(frame, tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        frame.save(tmp_path / "nowhere" / "frame.png")
    with pytest.raises(ValueError, match="path"):
        frame.save(tmp_path / "frame.xyz")
    assert not list(tmp_path.iterdir())


def test_an_output_that_was_not_asked_for_says_how_to_get_it():
    with pytest.raises(AttributeError, match="add 'uv' to render's outputs"):
        _ = sc.render(sdf.sphere(), width=4, height=4).uv


def test_a_frame_pickles(frame):
    twin = pickle.loads(pickle.dumps(frame))
    assert twin.outputs == frame.outputs
    for name in frame.outputs:
        assert_array_equal(getattr(twin, name), getattr(frame, name), strict=True)
