import math

import numpy as np
import pytest

import shadecast as sc
from shadecast import lamp, sdf
from test_lamp import SLANTED, floor_coordinates, solid

pytestmark = pytest.mark.usefixtures("every_device")


def honeycomb():
    cells = [(0.6 * (i + j % 2 / 2), 0.3 * math.sqrt(3) * j) for i in range(-4, 5) for j in range(-4, 5)]
    return sdf.union(*(sdf.regular_polygon(6, 0.28).translate(each) for each in cells))


@pytest.mark.parametrize("thickness", [0, 0.03])
@pytest.mark.parametrize("place", [{}, SLANTED])
def test_the_shadow_of_hexagons(thickness, place):
    mesh = lamp.from_pattern(honeycomb(), 4, thickness=thickness, border=0.1, resolution=128, **place)
    x, z = floor_coordinates(4, 1024)
    ideal = np.maximum(honeycomb()(np.dstack([x, -z])), np.maximum(np.abs(x), np.abs(z)) - 1.9)
    shadow = lamp.shadow(mesh, **place)
    assert ((shadow == 1) == (ideal < 0)).mean() >= 0.995
    assert (shadow[ideal > 4 / 128] == 0).all()
    if thickness:
        assert solid(mesh).body_count == 1


def test_sharp_corners_are_neither_islands_nor_struts():
    found = lamp.report(lamp.from_pattern(honeycomb(), thickness=0.02, border=0.1))
    assert found.islands == 0
    assert 0.004 < found.thinnest_strut < 0.02


def test_an_image_comes_out_the_right_way_up(tmp_path):
    pixels = np.zeros((32, 64), bool)
    pixels[4:28, 8:16] = pixels[4:10, 8:50] = True
    sc.image.save(tmp_path / "logo.png", pixels)
    expected = np.pad(pixels, ((16, 16), (0, 0)))
    for pattern in pixels, tmp_path / "logo.png", str(tmp_path / "logo.png"):
        assert np.array_equal(lamp.shadow(lamp.from_pattern(pattern), resolution=64), expected)
    assert np.array_equal(lamp.shadow(lamp.from_pattern(pixels, invert=True), resolution=64), ~expected)


def test_text_is_fitted_and_its_counters_are_islands():
    with pytest.warns(UserWarning, match="3 loose island"):
        mesh = lamp.from_pattern("BOX", thickness=0.02)
    assert solid(mesh).body_count == 4
    assert lamp.report(mesh).islands == 3
    lit_columns = lamp.shadow(mesh, resolution=200).any(axis=0).nonzero()[0]
    assert (lit_columns[0], lit_columns[-1]) == pytest.approx((10, 189), abs=1)


def test_the_report_finds_an_island():
    mesh = lamp.from_pattern((sdf.circle(0.5) - sdf.circle(0.3)).translate((1, 0.5)), resolution=100)
    assert lamp.report(mesh).island_positions == pytest.approx(np.array([(1, 0, -0.5)]), abs=1e-3)


@pytest.mark.parametrize("degrees", [0, 33])
def test_the_report_finds_a_thin_strut(degrees):
    """A bar 0.04 wide, right under a light at height 1, is 0.04 wide at distance 1."""
    window = (sdf.rectangle((2, 0.2)) - sdf.rectangle((0.04, 1))).rotate(degrees)
    found = lamp.report(lamp.from_pattern(window, thickness=0.05))
    assert found.thinnest_strut == pytest.approx(0.04 * 0.95, rel=0.02)
    assert np.linalg.norm(found.strut_position) < 0.11


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lamp.from_pattern(sdf.sphere(1)), "must be flat"),
        (lambda: lamp.from_pattern(sdf.circle(9)), "leaves nothing dark"),
        (lambda: lamp.from_pattern(sdf.circle(1), border=2), "border must be under"),
        (lambda: lamp.from_pattern(sdf.circle(1), resolution=10**6), "resolution must be from 8 to 2,048"),
        (lambda: lamp.from_pattern(" "), "draws"),
        (lambda: lamp.from_pattern([1, 0, 1]), "pattern must have shape"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
