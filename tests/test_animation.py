"""GIF, MP4 and numbered files, read back by other libraries."""

import base64
import re
import weakref

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import sdf

COLORS = [(230, 40, 30), (20, 200, 60), (40, 60, 220), (128, 128, 128)]


def flat_frames(size=(21, 33)):
    return [np.full((*size, 3), color, np.uint8) for color in COLORS]


def gif_frames(path):
    with PIL.Image.open(path) as gif:
        assert gif.info["loop"] == 0
        return [
            (np.array(each.convert("RGB")), each.info["duration"]) for each in PIL.ImageSequence.Iterator(gif)
        ]


def test_a_gif_keeps_colours_and_time(tmp_path):
    animation = sc.save_animation(tmp_path / "a.gif", flat_frames() * 3, fps=30)
    pixels, durations = zip(*gif_frames(tmp_path / "a.gif"), strict=True)
    assert_array_equal(pixels, flat_frames() * 3)
    assert (animation.count, sum(durations)) == (12, 400)


def test_a_turntable_is_its_orbits_frames_on_white(tmp_path):
    shape = sdf.box((2, 1, 0.5)) | sdf.sphere(0.6).translate((1, 0, 0))
    sc.turntable(shape, tmp_path / "a.gif", 5, width=64, height=48)
    cameras = sc.orbit(shape, 5, width=64, height=48)
    for (pixels, _), camera in zip(gif_frames(tmp_path / "a.gif"), cameras, strict=True):
        layer = sc.render(shape, camera, samples=4).to_uint8().astype(float)
        assert_allclose(pixels, 255 + (layer[..., :3] - 255) * layer[..., 3:] / 255, atol=8)


@pytest.mark.parametrize("size", [(32, 48), (21, 33), (1, 1)])
def test_an_mp4_keeps_colours_and_time(size, tmp_path):
    av = pytest.importorskip("av")
    sc.save_animation(tmp_path / "a.mp4", iter(flat_frames(size)), fps=8)
    with av.open(tmp_path / "a.mp4") as container:
        frames = list(container.decode(video=0))
    assert [each.time for each in frames] == [0, 0.125, 0.25, 0.375]
    even = [side + side % 2 for side in size]
    assert_allclose(
        [each.to_ndarray(format="rgb24").astype(int) for each in frames], flat_frames(even), atol=4
    )


def test_numbered_exr_files_hold_every_output(tmp_path):
    frames = list(sc.render_many(sdf.sphere(1 + sc.math.time), range(3), width=8, height=8))
    animation = sc.save_animation(tmp_path / "new" / "shot-###.exr", frames)
    assert [path.name for path in animation.paths] == ["shot-000.exr", "shot-001.exr", "shot-002.exr"]
    assert_array_equal(
        [sc.Frame.load(path).depth for path in animation.paths], [each.depth for each in frames]
    )
    assert animation._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["a.gif", "a.mp4", "#.png"])
def test_frames_are_streamed_and_not_kept(name, tmp_path):
    if name.endswith("mp4"):
        pytest.importorskip("av")
    alive = weakref.WeakSet()

    def frames():
        for _ in range(20):
            alive.add(frame := sc.Frame(color=np.ones((8, 8, 4), np.float32)))
            assert len(alive) <= 3
            yield frame

    assert sc.save_animation(tmp_path / name, frames()).count == 20


def test_a_notebook_gets_the_file_inline(tmp_path):
    html = sc.save_animation(path := tmp_path / '"<b>.gif', flat_frames())._repr_html_()
    data = re.fullmatch(r'<img alt="animation" src="data:image/gif;base64,([\w+/=]+)">', html)[1]
    assert base64.b64decode(data) == path.read_bytes()


def test_a_failure_midway_leaves_the_old_file(tmp_path):
    (path := tmp_path / "old.gif").write_bytes(b"old")
    with pytest.raises(ValueError, match="frame 4"):
        sc.save_animation(path, flat_frames() + flat_frames((5, 5)))
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("old.gif", b"old")]


@pytest.mark.parametrize(
    ("name", "frames", "fps", "message"),
    [
        ("a.avi", flat_frames(), 25, "path"),
        ("a.png", flat_frames(), 25, "####"),
        ("a.gif", [], 25, "empty"),
        ("a.gif", 3, 25, "frames"),
        ("a.gif", flat_frames(), 60, "fps"),
        ("a.gif", flat_frames(), 0, "fps"),
        ("a.gif", [sc.Frame(depth=np.ones((2, 2), np.float32))], 25, "sc.show"),
    ],
)
def test_mistakes(name, frames, fps, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        sc.save_animation(tmp_path / name, frames, fps)
    assert not list(tmp_path.iterdir())


def test_a_turntable_of_exr_files_keeps_depth_and_normals(tmp_path):
    saved = sc.turntable(sdf.box(), tmp_path / "#.exr", 2, width=8, height=8)
    assert sc.Frame.load(saved.paths[1]).outputs == ("color", "depth", "normal")
