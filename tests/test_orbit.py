"""Cameras on a circle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shadecast as sc
from shadecast import sdf
from shadecast._orbit import Rig
from solids import scene_of


def test_four_cameras_go_anticlockwise_and_keep_their_height_and_aim():
    cameras = sc.orbit(sdf.sphere(), 4, sc.Camera.look_at((0, 3, 4), (0, 0, 0)))
    assert_allclose(
        [each.position for each in cameras], [(0, 3, 4), (4, 3, 0), (0, 3, -4), (-4, 3, 0)], atol=1e-6
    )
    assert_allclose([each.project((0, 0, 0)) for each in cameras], [(320, 240, 5)] * 4, atol=1e-4)


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1), (1, -1, 2)])
@pytest.mark.parametrize("size", [(8, 1, 1), (1, 8, 1), (1, 1, 1)])
def test_by_default_every_camera_holds_the_whole_subject_upright(up, size):
    box = sdf.box(size).translate((100, 5, -20))
    corners = np.stack(np.meshgrid(*box.bounds.T), axis=-1).reshape(-1, 3)
    cameras = sc.orbit(box, 50, up=up, width=200, height=100)
    reach = np.abs([each.project(corners)[:, :2] / (100, 50) - 1 for each in cameras]).max()
    assert 0.9 < reach < 1
    assert_allclose([each.right @ up for each in cameras], 0, atol=1e-9)
    assert min(each.up @ up for each in cameras) > 0


@pytest.mark.parametrize(
    "camera",
    [
        sc.Camera.look_at((0, 0, 5), (0, 0, 0)),
        sc.Camera.orthographic((0, 0, 5), (0, 0, 0)),
        sc.Camera.from_unity((0, 0, -5)),
    ],
    ids=["perspective", "orthographic", "left-handed"],
)
def test_moves_are_as_the_picture_shows_them(camera):
    rig = Rig.around(scene_of(sdf.sphere()), camera, (0, 1, 0), None, None)
    assert_allclose(rig.moved(right=90).position, 5 * camera.right, atol=1e-6)
    assert_allclose(rig.moved(up=90).position, 5 * camera.up, atol=1e-6)
    offsets = [each.project((0.1, 0.2, 0))[:2] - (320, 240) for each in (camera, rig.moved(zoom=3))]
    assert_allclose(offsets[1], 3 * offsets[0], rtol=1e-6)
