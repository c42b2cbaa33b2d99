"""Flat shapes against Shapely and FreeType, and the solids that are swept from them."""

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageFont

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import scene_of, unit

ELL = [(0, 0), (1, 0), (1, 0.3), (0.3, 0.3), (0.3, 1), (0, 1)]


@pytest.fixture
def points(rng):
    return rng.uniform(-1.6, 1.6, (1500, 2))


def signed(region, points):
    points = shapely.points(points)
    return shapely.distance(region.boundary, points) * np.where(shapely.contains(region, points), -1, 1)


def around(radii, start=0.0, turn=360.0, closed=True):
    angles = np.radians(np.linspace(start, start + turn, len(radii), endpoint=not closed))
    return np.column_stack([np.sin(angles), np.cos(angles)]) * np.array(radii)[:, None]


REGIONS = {
    "circle": (sdf.circle(0.8), shapely.Point(0, 0).buffer(0.8, 256)),
    "rectangle": (sdf.rectangle((2, 1)), shapely.box(-1, -0.5, 1, 0.5)),
    "rounded": (sdf.rounded_rectangle((2, 1), 0.2), shapely.box(-0.8, -0.3, 0.8, 0.3).buffer(0.2, 256)),
    "segment": (
        sdf.segment((-1, 0), (0.5, 1), 0.4),
        shapely.LineString([(-1, 0), (0.5, 1)]).buffer(0.2, 256),
    ),
    "dot": (sdf.segment((1, 0), (1, 0), 0.4), shapely.Point(1, 0).buffer(0.2, 256)),
    "arc": (sdf.arc(1, 250, 0.4), shapely.LineString(around([1] * 200, -125, 250, False)).buffer(0.2, 64)),
    **{f"{n} sides": (sdf.regular_polygon(n), shapely.Polygon(around([1] * n))) for n in (3, 4, 5, 8, 9, 37)},
    **{f"{n} points": (sdf.star(n, 1.2, 0.3), shapely.Polygon(around([1.2, 0.3] * n))) for n in (2, 5, 16)},
    "polygon": (sdf.polygon(ELL), shapely.Polygon(ELL)),
    "clockwise and closed": (sdf.polygon([ELL[0], *ELL[::-1]]), shapely.Polygon(ELL)),
    "traced": (sdf.polygon([(x * m.param("wide", 1), y) for x, y in ELL]), shapely.Polygon(ELL)),
    "hole": (
        sdf.polygon(around([1.5] * 4), holes=[ELL[:4], np.negative(ELL)]),
        shapely.Polygon(around([1.5] * 4)) - shapely.Polygon(ELL[:4]) - shapely.Polygon(np.negative(ELL)),
    ),
    "moved": (
        sdf.polygon(ELL).scale(0.5).rotate(90).translate((0.5, 0)),
        shapely.Polygon([(0.5 - y / 2, x / 2) for x, y in ELL]),
    ),
}


@pytest.mark.parametrize("name", REGIONS)
def test_flat_shapes_are_exact(name, points):
    shape, region = REGIONS[name]
    assert_allclose(shape(points), signed(region, points), atol=1e-4 if name == "arc" else 2e-5)
    assert (np.array([[1], [-1]]) * (shape.bounds - np.reshape(region.bounds, (2, 2))) < 1e-4).all()


@pytest.mark.parametrize("size", [1e-3, 1, 1e6])
def test_a_jagged_polygon_of_thousands_of_corners(size, points, rng, simd_target):
    corners = around(1 + 0.3 * rng.uniform(-1, 1, 2000) ** 9)
    shape, expected = sdf.polygon(corners * size), signed(shapely.Polygon(corners), points[:400])
    assert_allclose(shape(points[:400] * size) / size, expected, atol=2e-6)
    assert shape((1e4 * size, 0)) == pytest.approx(1e4 * size, rel=2e-4)
    assert np.isnan(shape((np.nan, 0)))


def test_the_sign_is_right_at_needles_and_where_rings_touch(rng):
    needles = [(-1, -1), (1, -1), (1, 1), (1e-6, 1), (0, 0), (0, 1), (-1, 1), (-1, 1e-6), (-0.5, 0), (-1, 0)]
    diamond = [(1, -1), (0.8, -0.5), (0.5, -0.8)]
    points = rng.uniform(-1.2, 1.2, (20_000, 2))
    expected = signed(shapely.Polygon(needles, [diamond]), points)
    assert_allclose(sdf.polygon(needles, [diamond])(points), expected, atol=3e-6)


def test_a_polygon_that_crosses_itself_has_no_seams_inside():
    pentagram = sdf.polygon(around([1] * 5, turn=720))
    points = around([0, 0.2, 0.309, 0.5, 1.2] * 7)
    assert_allclose(pentagram(points), sdf.star(5, 1, 0.381966)(points), atol=1e-5)


def test_a_polygons_normals_on_and_off_its_edges():
    normals = sdf.polygon(ELL).normal([(0.5, 0), (0.6, 0.3), (2, -1), (0.25, 0.25)])
    assert_allclose(normals, unit(np.array([(0, -1), (0, 1), (1, -1), (1, 1)])), atol=1e-5)


def test_a_polygon_in_map_coordinates_keeps_its_precision():
    assert sdf.polygon(np.add(ELL, 5_400_000))((5_400_000.5, 5_400_000.1)) == pytest.approx(-0.1, abs=1e-6)


def test_text_matches_what_freetype_draws():
    canvas, string = Image.new("L", (1400, 400)), "Bag & 8"
    ImageDraw.Draw(canvas).text((20, 20), string, 255, ImageFont.load_default(300))
    drawn = np.array(canvas.crop(canvas.getbbox())) > 127
    shape = sdf.text(string, 300)
    assert np.ptp(shape.bounds, axis=0) == pytest.approx(drawn.shape[::-1], abs=4)
    y, x = np.indices(drawn.shape) - (np.reshape(drawn.shape, (2, 1, 1)) - 1) / 2
    distance = shape(np.stack([x, -y], axis=-1))
    assert drawn[distance < -4].all()
    assert not drawn[distance > 4].any()


def test_lines_of_text_align_and_fonts_come_from_files(tmp_path):
    (tmp_path / "my font.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    left, right = (
        sdf.text("I\r\nIIIIII", font=tmp_path / "my font.ttf", align=each) for each in ("left", "right")
    )
    corner = left.bounds[1] - 0.03
    assert right(corner) < 0 < left(corner)
    assert left(corner * (-1, 1)) < 0 < right(corner * (-1, 1))
    assert np.ptp(left.bounds[:, 1]) - np.ptp(sdf.text("I").bounds[:, 1]) == pytest.approx(1.2)
    assert sdf.text(" \n")((0, 0)) == np.inf
    (tmp_path / "bad.ttf").write_text("no font")
    with pytest.raises(ValueError, match=r"bad\.ttf"):
        sdf.text("a", font=tmp_path / "bad.ttf")


def test_a_soft_mask_is_traced_to_a_fraction_of_a_pixel(points):
    y, x = (np.indices((60, 80)) + 0.5) / 20 - np.reshape((1.5, 2), (2, 1, 1))
    levels = 0.5 + 0.8 - np.hypot(x - 0.3, y + 0.4)
    assert_allclose(sdf.mask(levels, 4)(points), sdf.circle(0.8).translate((0.3, 0.4))(points), atol=2e-3)
    assert_allclose(sdf.mask(levels, 4, invert=True).bounds, [(-2, -1.5), (2, 1.5)], atol=1e-6)


def test_every_pixel_of_a_mask_is_on_its_own_side(rng, tmp_path):
    bits = rng.uniform(size=(30, 40)) < 0.5
    y, x = np.indices(bits.shape)
    centres, grey = np.stack([x - 19.5, 14.5 - y], axis=-1), bits * np.uint8(255)
    black, opaque = np.zeros_like(grey), np.full_like(grey, 255)
    sc.image.save(tmp_path / "logo.png", np.dstack([black, black, black, grey]))
    for pixels in (
        bits,
        bits.astype(int),
        grey,
        np.dstack([grey, grey, grey, opaque]),
        tmp_path / "logo.png",
    ):
        assert_array_equal(sdf.mask(pixels, 40)(centres) < 0, bits)
    assert sdf.mask(np.eye(3), 3)((-0.5, 0.5)) < 0, "a diagonal line is unbroken"
    assert sdf.mask(black)((0, 0)) == np.inf


def test_sweeps_are_exact(rng):
    points = rng.uniform(-2, 2, (1000, 3))
    for swept, solid in [
        (sdf.rectangle((1, 2)).extrude(3), sdf.box((1, 2, 3))),
        (sdf.circle(0.3).revolve(1), sdf.torus(1, 0.3)),
        (sdf.circle(0.3).revolve(-1), sdf.torus(1, 0.3)),
        (sdf.circle(0.7).revolve(), sdf.sphere(0.7)),
        (sdf.polygon([(0, -1), (1, -1), (0, 1)]).revolve(), sdf.cone(1, 2)),
        (sdf.circle(0.5).loft(sdf.circle(0.5), 2), sdf.cylinder(0.5, 2).rotate(90, (1, 0, 0))),
    ]:
        assert_allclose(swept(points), solid(points), atol=2e-6)
        assert_allclose(swept.bounds, solid.bounds, atol=1e-6)


def test_a_ray_down_the_axis_hits_a_profile_that_ends_on_it():
    assert scene_of(sdf.rectangle((1, 2)).revolve(0.5)).cast((0, 5, 0), (0, -1, 0)).t == pytest.approx(
        4, abs=1e-3
    )


def test_a_loft_and_a_slice():
    loft = sdf.circle(1).loft(sdf.circle(0.2), 0.1)
    assert_allclose(loft([(1, 0, -0.05), (0, 0.6, 0), (0.2, 0, 0.05)]), 0, atol=1e-6)
    assert scene_of(loft).cast((0.6, 0, 3), (0, 0, -1)).t == pytest.approx(3, abs=1e-4)
    assert_allclose(sdf.sphere(5).slice(3)(around([4] * 9)), 0, atol=1e-6)


def test_points_keep_their_dtype_and_may_be_traced():
    assert sdf.circle()(np.zeros((0, 4, 2), np.float32)).dtype == np.float32
    assert sdf.custom(lambda p: sdf.polygon(ELL)(p.xz))((0.5, 9, -2)) == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sdf.circle() | sdf.sphere(), TypeError, "2D and 3D"),
        (lambda: sdf.sphere() - sdf.circle(), TypeError, "2D and 3D"),
        (lambda: sdf.sphere().morph(sdf.circle()), TypeError, "2D and 3D"),
        (lambda: sdf.circle().loft(sdf.sphere()), TypeError, "2D"),
        (lambda: sc.Scene().add(sdf.circle()), TypeError, "Shape2D"),
        (lambda: sdf.circle()((0, 0, 0)), ValueError, "points"),
        (lambda: sdf.circle()(["a", "b"]), TypeError, "points"),
        (lambda: sdf.circle().translate((0, 0, 1)), ValueError, "offset"),
        (lambda: sdf.polygon([(0, 0), (1, 1)]), ValueError, "3 corners"),
        (lambda: sdf.polygon([(0, 0), (0.1, 0.3), (0.7, 2.1)]), ValueError, "degenerate"),
        (lambda: sdf.polygon([(0, 0), (1, 0), (1, 1), (1, 0)]), ValueError, "degenerate"),
        (lambda: sdf.polygon(ELL, [ELL]), ValueError, "degenerate"),
        (lambda: sdf.polygon([(0, 0), (1, 0), (1, np.nan)]), ValueError, "finite"),
        (lambda: sdf.polygon(np.random.default_rng(0).uniform(size=(5000, 2))), ValueError, "in order"),
        (lambda: sdf.polygon(around(np.random.default_rng(0).uniform(1, 2, 150_000))), ValueError, "jagged"),
        (lambda: sdf.star(1), ValueError, "points"),
        (lambda: sdf.text("a\u4e2d"), ValueError, "\u4e2d"),
        (lambda: sdf.text(5), TypeError, "string"),
        (lambda: sdf.text("a" * 10**6), ValueError, "length"),
        (lambda: sdf.text("a", font="missing.ttf"), OSError, "missing"),
        (lambda: sdf.mask(np.zeros(5)), ValueError, "pixels"),
        (lambda: sdf.mask(np.full((2, 2), np.nan)), ValueError, "finite"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
