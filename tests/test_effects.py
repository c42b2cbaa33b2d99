import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import shadecast as sc
from shadecast import effects, sdf
from solids import cube, scene_of

OUTPUTS = ("color", "depth", "normal", "object_id")


def quad(x, y, z):
    return sc.Mesh(
        [(x[0], y[0], z[0]), (x[1], y[0], z[1]), (x[1], y[1], z[1]), (x[0], y[1], z[0])],
        [(0, 1, 2), (0, 2, 3)],
    )


def from_the_front(*objects):
    camera = sc.Camera.orthographic((0, 0, 10), (0, 0, 0), size=2, width=40, height=40)
    return sc.render(scene_of(*objects), camera, OUTPUTS)


def columns(mask):
    assert_array_equal(mask, np.broadcast_to(mask[0], mask.shape))
    return np.flatnonzero(mask[0]).tolist()


@pytest.mark.parametrize("thickness", [1, 3])
def test_a_line_is_drawn_where_meshes_intersect(simd_target, thickness):
    frame = from_the_front(quad((-2, 2), (-2, 2), (-1, 1)), quad((-2, 2), (-2, 2), (1, -1)))
    for on in ("normal", "object_id", None):
        assert columns(effects.edge_mask(frame, on, thickness=thickness)) == list(
            range(20 - thickness, 20 + thickness)
        )
    # The normals are 53.13 degrees apart: 32 (1 - cos) = 12.8.
    assert effects.edge_mask(frame, "normal", threshold=12.79).any()
    assert not effects.edge_mask(frame, "normal", threshold=12.81).any()


def test_only_depth_sees_a_step_between_parallel_faces(simd_target):
    frame = from_the_front(sdf.plane((0, 0, 1)) | sdf.box((4, 4, 2)).translate((2, 0, 0)))
    assert not effects.edge_mask(frame, ("normal", "object_id")).any()
    assert columns(effects.edge_mask(frame, "depth")) == [19, 20]
    assert not effects.edge_mask(frame, "depth", depth_threshold=0.12).any()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.usefixtures("every_device")
def test_a_receding_floor_has_no_edge_but_its_horizon(simd_target, scale):
    camera = sc.Camera.look_at((0, scale, 0), (0, 0.8 * scale, -scale), up=(0.3, 1, 0), width=64, height=48)
    frame = sc.render(sdf.plane(), camera, OUTPUTS)
    seen, square = np.isfinite(frame.depth), np.ones((3, 3))
    horizon = ndimage.binary_dilation(seen, square) & ndimage.binary_dilation(~seen, square)
    assert horizon.any()
    assert_array_equal(effects.edge_mask(frame, "depth"), horizon)


def test_ids_that_would_cancel_in_a_sum_are_told_apart():
    ids = np.tile(np.int32([2**30 + 1, 2**30, 2**30 + 1]), (3, 1))
    assert effects.edge_mask(sc.Frame(object_id=ids)).all()


@pytest.mark.parametrize("kind", ["mesh", "field"])
@pytest.mark.parametrize(("distance", "fov"), [(2, 90), (10, 20), (1000, 0.1)])
@pytest.mark.usefixtures("every_device")
def test_an_outline_keeps_its_width_at_any_distance_and_lens(simd_target, kind, distance, fov):
    box = cube() if kind == "mesh" else sdf.box(1).translate((0.5, 0.5, 0.5))
    camera = sc.Camera.look_at((0.5, 0.5, 1 + distance), (0.5, 0.5, 0), fov=fov, width=90, height=70)
    frame = sc.render(box, camera, ("depth", "object_id"))
    for width in (0, 1, 2.5, 7):
        mask = effects.outline_mask(frame, width)
        assert [half.sum() for half in (mask[35, :45], mask[35, 45:], mask[:35, 45], mask[35:, 45])] == [
            width
        ] * 4
        assert not mask[frame.object_id == 0].any()


@pytest.mark.parametrize("width", [1, 3, 10, 25])
@pytest.mark.usefixtures("every_device")
def test_a_round_outline_has_the_area_of_its_ring(width):
    camera = sc.Camera.orthographic((0.3, 0.1, 99), (0.3, 0.1, 0), size=140, width=140, height=140)
    frame = sc.render(sdf.sphere(40), camera, ("depth", "object_id"))
    area = effects.outline_mask(frame, width).sum() + (frame.object_id == 0).sum()
    assert np.sqrt(area / np.pi) - 40 == pytest.approx(width, abs=0.15)


def test_one_band_lies_between_two_objects():
    near, wall = quad((-2, 0), (-2, 2), (1, 1)), quad((-2, 2), (-2, 2), (0, 0))
    frame = from_the_front(near, wall)
    assert (
        columns(effects.outline_mask(frame, 2))
        == columns(effects.outline_mask(frame, 2, objects=0))
        == [20, 21]
    )
    assert columns(effects.outline_mask(frame, 2, objects=[1, 7])) == [18, 19]
    assert not effects.outline_mask(frame, 2, objects=[]).any()
    crossing = from_the_front(quad((-2, 2), (-2, 2), (-1, 1)), quad((-2, 2), (-2, 2), (1, -1)))
    assert columns(effects.outline_mask(crossing, 3)) == [20, 21, 22]


def test_lines_are_painted_over_straight_colour():
    frame = from_the_front(quad((-2, 0), (-2, 2), (0, 0)))
    frame.color[:, :20], frame.color[:, 20:] = (0, 0, 1, 1), (0, 1, 0, 0)
    before = frame.color.copy()
    outlined = effects.outline(frame, 1.5, color="#ff0000")
    assert_allclose(outlined.color[5, 19:23], [(0, 0, 1, 1), (1, 0, 0, 1), (1, 0, 0, 0.5), (0, 1, 0, 0)])
    edged = effects.edges(frame, color=(1, 0, 0, 0.25))
    assert_allclose(edged.color[5, 18:21], [(0, 0, 1, 1), (0.25, 0, 0.75, 1), (1, 0, 0, 0.25)])
    assert_array_equal(frame.color, before)
    assert edged.outputs == frame.outputs
    assert columns(effects.edges(sc.Frame(depth=frame.depth)).color[..., 3]) == [19, 20]


DEPTH = sc.Frame(depth=np.ones((2, 2), np.float32))
BOTH = sc.Frame(depth=DEPTH.depth, object_id=np.zeros((2, 2), np.int32))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: effects.edges(DEPTH.depth), TypeError, "must be a Frame"),
        (lambda: effects.edges(DEPTH, "normal"), ValueError, "add 'normal' to render's outputs"),
        (lambda: effects.edges(DEPTH, "color"), ValueError, "on must be one of"),
        (lambda: effects.edges(DEPTH, ()), ValueError, "at least one"),
        (lambda: effects.edges(DEPTH, thickness=0), ValueError, "thickness"),
        (lambda: effects.edges(DEPTH, threshold=0), ValueError, "threshold"),
        (lambda: effects.edges(DEPTH, color=(255, 0, 0)), ValueError, "ambiguous"),
        (
            lambda: effects.edges(sc.Frame(depth=DEPTH.depth, normal=np.ones((1, 2, 3)))),
            ValueError,
            "frame.normal",
        ),
        (lambda: effects.outline(DEPTH), ValueError, "add 'object_id'"),
        (lambda: effects.outline(BOTH, 1000), ValueError, "at most 128"),
        (lambda: effects.outline(BOTH, objects=["cow"]), TypeError, "objects"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
