"""Whole pictures against references, on every SIMD target. `--update-render-snapshots` writes new ones."""

from pathlib import Path

import pytest

import shadecast as sc
from gallery import CAMERA, SCENES


def picture(scene):
    return sc.render(scene, CAMERA, "color", samples=4)


@pytest.mark.parametrize("name", SCENES)
def test_scene(name, render_snapshot):
    render_snapshot(picture(SCENES[name]()))


@pytest.mark.parametrize("name", SCENES)
def test_the_default_tolerance_holds_across_processors(name, simd_target):
    reference = Path(__file__).parent / f"snapshots/test_gallery/test_scene.{name}.png"
    sc.testing.assert_image_close(picture(SCENES[name]()), reference)
