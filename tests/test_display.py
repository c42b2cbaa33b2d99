"""Pictures at the end of a notebook's cell."""

import io

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import sdf
from shadecast._display import output_pixels
from shadecast.frame import _OUTPUTS
from solids import cube, scene_of, wall


def displayed(subject):
    return np.array(PIL.Image.open(io.BytesIO(subject._repr_png_())))


def brightness(pixels):
    return pixels[..., :3] @ (0.21, 0.72, 0.07)


@pytest.mark.parametrize(
    "subject",
    [sdf.torus(), cube(), scene_of(cube(), sdf.sphere()), sdf.sphere(1e-3), sdf.sphere(1e6)],
    ids=repr,
)
def test_geometry_is_shown_whole_large_and_lit(subject):
    pixels = displayed(subject)
    solid = pixels[..., 3] == 255
    assert 0.1 < solid.mean() < 0.7
    assert not pixels[[0, -1], :, 3].any()
    assert not pixels[:, [0, -1], 3].any()
    assert np.ptp(brightness(pixels)[solid]) > 60


def test_nothing_is_shown_as_a_transparent_picture():
    assert not displayed(sc.Scene()).any()
    assert not displayed(sc.show(np.full((4, 4), np.inf))).any()


def test_a_colour_frame_is_shown_as_it_would_be_saved():
    frame = sc.render(sdf.sphere(), outputs="color", samples=4, width=1500, height=20)
    assert_array_equal(displayed(frame), frame.to_uint8())


def test_every_output_gets_a_panel_on_a_sheet_that_fits_a_notebook():
    frame = sc.render(scene_of(sdf.sphere(), wall(half=1)), outputs=_OUTPUTS, width=900, height=60)
    sheet = displayed(frame)
    assert 1100 < sheet.shape[1] <= 1200
    rows = -(-len(_OUTPUTS) // 3)
    cells = [cell for row in np.array_split(sheet, rows) for cell in np.array_split(row, 3, axis=1)]
    assert sum(cell.any() for cell in cells) == len(_OUTPUTS)


def test_near_is_bright_and_a_miss_is_transparent():
    pixels, span = output_pixels(sc.Frame(depth=np.float32([[*np.linspace(2, 5, 20), np.inf]])), "depth")
    assert (np.diff(brightness(pixels)[0, :-1]) < 0).all()
    assert pixels[0, :, 3].tolist() == [255] * 20 + [0]
    assert span == "2 to 5"


def test_a_horizon_does_not_use_up_the_colours():
    depth = np.float32([[*np.linspace(2, 5, 99), 1e6]])
    pixels, span = output_pixels(sc.Frame(depth=depth), "depth")
    assert len(np.unique(pixels[0], axis=0)) > 80
    assert span.endswith("+")


def test_a_floors_rounding_does_not_show_in_its_positions(rng):
    floor = rng.uniform(-1, 1, (9, 9, 3)) * (5, 1e-7, 5)
    pixels, _ = output_pixels(sc.Frame(position=floor), "position")
    assert (np.ptp(pixels[..., 0]) > 200, np.ptp(pixels[..., 1]) <= 1) == (True, True)


def test_normals_have_the_colours_of_a_normal_map():
    pixels, _ = output_pixels(sc.Frame(normal=np.float32([[(0, 0, 1), (-1, 0, 0), (0, 0, 0)]])), "normal")
    assert pixels.tolist() == [[[128, 128, 255, 255], [0, 128, 128, 255], [0, 0, 0, 0]]]


def test_neighbouring_ids_get_far_apart_colours_whatever_else_is_in_the_picture():
    pixels = sc.show(np.arange(-1, 50)[None]).pixels[0].astype(int)
    assert not pixels[0].any()
    assert np.abs(np.diff(pixels[1:], axis=0)).max(axis=1).min() > 100
    assert_array_equal(sc.show([[7]]).pixels[0, 0], pixels[8])


@pytest.mark.parametrize(
    ("image", "pixel"),
    [
        (np.full((1, 1, 3), 0.5), (188, 188, 188, 255)),
        (np.uint8([[90]]), (90, 90, 90, 255)),
        (np.uint16([[[65535, 257]]]), (255, 255, 255, 1)),
        ([[True]], (255, 255, 255, 255)),
    ],
)
def test_colour_arrays_keep_their_colours(image, pixel):
    assert sc.show(image).pixels.tolist() == [[list(pixel)]]


def test_a_shadow_map_shows_each_slice():
    shadows = sc.shadow_map(sdf.sphere(10), sc.PointLight((0, 0, 0)), resolution=64)
    assert (displayed(shadows)[..., 3] == 255).sum() >= 6 * 64 * 64


def test_a_texture_shows_its_pixels():
    assert displayed(sc.Texture(np.uint8([[(9, 99, 199)]]))).tolist() == [[[9, 99, 199, 255]]]


def test_a_picture_saves(tmp_path):
    picture = sc.show(ramp=np.arange(12.0).reshape(3, 4))
    picture.save(tmp_path / "ramp.png")
    assert_array_equal(PIL.Image.open(tmp_path / "ramp.png"), picture.pixels)


@pytest.mark.parametrize(
    ("subjects", "message"),
    [((), "something"), (("cow",), "real numbers"), (([1, 2],), "shape"), (([[[1, 2, 3]]],), "uint8")],
)
def test_what_cannot_be_shown(subjects, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sc.show(*subjects)


def test_a_list_shows_as_its_items_do():
    frames = [sc.render(each, width=8, height=8) for each in (sdf.box(), sdf.sphere())]
    assert_array_equal(sc.show(frames).pixels, sc.show(*frames).pixels)
