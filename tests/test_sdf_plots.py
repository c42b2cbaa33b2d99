"""Slice plots and step heat maps."""

import numpy as np
import pytest

import shadecast as sc
from shadecast import math as m
from shadecast import sdf


def plotted(picture, rows, columns):
    """Without the caption."""
    return picture.pixels[-rows:, :columns, :3].astype(int)


@pytest.mark.parametrize(
    ("axis", "centre"), [("z", (1, 0.5, 0.2)), ("y", (1, 0.2, 0.5)), ("x", (0.2, 0.5, 1))]
)
def test_a_slice_shows_the_sign_and_the_contours(axis, centre):
    ball = sdf.sphere(0.6).translate(centre)
    picture = sdf.plot_slice(ball, axis, 0.2, bounds=[(-2, -1), (2, 2)], spacing=0.25, size=200)
    pixels, (row, column) = plotted(picture, 150, 200), (np.indices((150, 200)) + 0.5) / 50
    distance, red = np.hypot(column - 3, row - 1.5) - 0.6, pixels[..., 0]
    assert ((pixels[..., 2] > red) == (distance < 0))[abs(distance) > 0.03].all()
    assert red[abs(distance) < 0.005].max() < 20
    assert red[abs(distance - 0.5) < 0.005].max() < red[abs(distance - 0.62) < 0.05].min() - 30


def test_slices_of_flat_empty_and_undefined_fields():
    assert sdf.plot_slice(sdf.rectangle((2, 1))).pixels.shape == (340, 480, 4)
    assert len(np.unique(plotted(sdf.plot_slice(sdf.union(), size=8), 8, 8).reshape(-1, 3), axis=0)) == 1
    root = sdf.plot_slice(sdf.custom(lambda p: m.sqrt(p.x) - 0.5), bounds=[(-1, -1), (1, 1)], size=20)
    assert ((plotted(root, 20, 20) == (255, 0, 255)).all(axis=-1) == (np.arange(20) < 10)).all()
    assert sdf.circle()._repr_png_().startswith(b"\x89PNG")


def test_the_heat_map_follows_the_steps_and_marks_rays_that_ran_out():
    options = {"width": 64, "height": 48, "max_steps": 12}
    frame = sc.render(sdf.torus(), outputs=("steps", "exhausted"), **options)
    pixels = plotted(sdf.plot_steps(sdf.torus(), **options), 48, 64)
    assert frame.exhausted.any()
    assert ((pixels == (255, 0, 0)).all(axis=-1) == frame.exhausted).all()
    assert np.corrcoef(pixels[..., 1][~frame.exhausted], frame.steps[~frame.exhausted])[0, 1] > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axis": "w"}, "axis"),
        ({"bounds": np.zeros((2, 2))}, "bounds"),
        ({"spacing": 0}, "spacing"),
        ({"size": 0}, "size"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        sdf.plot_slice(sdf.sphere(), **options)
