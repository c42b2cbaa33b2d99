"""The colour workflow, exposure and tone maps."""

import numpy as np
import pytest

import shadecast as sc
from shadecast import math as m
from solids import wall
from stage import HEAD_ON, X, assert_all, seen, staged, unlit

pytestmark = pytest.mark.usefixtures("every_device")


@pytest.mark.parametrize(("workflow", "byte"), [("linear", 188), ("gamma", 128)])
def test_half_way_between_black_and_white(workflow, byte):
    """By blending, by filtering and by lighting."""
    half = 0.5001
    blended = staged((wall(), unlit("#ffffff", alpha=half)), background="#000000")
    filtered = staged((wall(), unlit(sc.Texture(np.uint8([[0, 255]]), wrap="clamp"))))
    lit = staged(
        (wall(), sc.Material("#ffffff", "lambert")), lights=[sc.DirectionalLight((0, 0, -1), intensity=half)]
    )
    dot = sc.Camera.orthographic((1e-3, 0, 5), (1e-3, 0, 0), size=1e-3, width=1, height=1)
    for scene in blended, filtered, lit:
        assert sc.render(scene, dot, workflow=workflow).to_uint8().tolist() == [[[byte] * 3 + [255]]]


def test_the_gamma_workflow_keeps_given_colours():
    given = "#e8794a"
    for scene in (
        staged(background=given),
        staged((wall(), unlit(given))),
        staged((wall(), unlit(sc.Texture([[sc.Material(given).color]])))),
        staged((wall(), sc.Material(1.0, "lambert")), ambient=given),
        staged((wall(), sc.Material(1.0, "lambert")), lights=[sc.DirectionalLight((0, 0, -1), color=given)]),
    ):
        assert_all(sc.render(scene, HEAD_ON, workflow="gamma").to_uint8(), (0xE8, 0x79, 0x4A, 255), 0)


def test_exposure_is_in_stops_and_leaves_alpha_alone():
    scene = staged((wall(half=0.3), unlit(0.1)), background=(0.2, 0.2, 0.2, 0.5))
    plain = sc.render(scene, HEAD_ON).color
    assert_all(sc.render(scene, HEAD_ON, exposure=2).color, plain * (4, 4, 4, 1))


@pytest.mark.parametrize(
    ("name", "color", "expected"),
    [
        ("reinhard", (0.0, 1.0, 3.0), (0, 0.5, 0.75)),
        ("aces", (0.0, 1.0, 100.0), (0, 2.54 / 3.16, 1)),
        ("neutral", (0.14, 0.34, 0.74), (0.1, 0.3, 0.7)),
        ("neutral", (1.04, 1.04, 1.04), 0.88),
    ],
)
def test_tone_maps(name, color, expected):
    assert_all(seen(unlit(color), tone_map=name), expected)
    ramp = seen(unlit(lambda s: m.exp(s.position.x * 80)), tone_map=name)[0, :, 0]
    assert_all(ramp[np.abs(X[0]) > 0.5], (X[0] > 0)[np.abs(X[0]) > 0.5])
    assert (np.diff(ramp) > -1e-6).all()


@pytest.mark.parametrize("options", [{"workflow": "srgb"}, {"tone_map": "filmic"}, {"exposure": 1000}])
def test_bad_input_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        seen(None, **options)
