"""Rendering: every output, lighting, shadows and antialiasing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, pixel_rays, scene_of, sphere_hits, unit, wall

pytestmark = pytest.mark.usefixtures("every_device")

OUTPUTS = ("color", "depth", "distance", "normal", "position", "object_id", "primitive_id", "uv", "steps")
CAMERA = sc.Camera.look_at((0.5, 1, 4), (0.01, 0, 0), width=75, height=53)
HEAD_ON = sc.Camera.orthographic((0, 0, 5), (0, 0, 0), size=4, width=40, height=40)
WALLS = pytest.mark.parametrize("backdrop", [wall(), sdf.plane((0, 0, 1))], ids=["mesh", "field"])


def lit_scene(light, *geometries, ambient=0.0):
    scene = sc.Scene(ambient=ambient)
    for geometry in geometries:
        scene.add(geometry, material=sc.Material(color=1.0, model="lambert"))
    scene.add_light(light)
    return scene


@WALLS
def test_depth_is_along_the_axis_and_distance_along_the_ray(backdrop):
    camera = sc.Camera.look_at((0, 0, 2), (0, 0, 0), fov=90, width=3, height=3)
    frame = sc.render(backdrop, camera, ("depth", "distance"))
    assert_allclose(frame.depth, 2, rtol=1e-6)
    assert_allclose(frame.distance[::2, ::2], 2.748737, rtol=1e-6)


@pytest.mark.parametrize("camera", [CAMERA, HEAD_ON], ids=["perspective", "orthographic"])
def test_every_output_of_a_field(camera, simd_target):
    frame = sc.render(sdf.sphere(0.8).translate((0.5, 0.4, 0)), camera, OUTPUTS)
    origins, directions = pixel_rays(camera)
    t, _ = sphere_hits(origins, directions, 0.8, (0.5, 0.4, 0))
    hit = np.isfinite(t)
    position = origins[hit] + t[hit, None] * directions[hit]
    assert_allclose(frame.depth, t, rtol=2e-4)
    assert_allclose(frame.distance, t * np.linalg.norm(directions, axis=-1), rtol=2e-4)
    assert_allclose(frame.position[hit], position, atol=1e-3)
    assert_allclose(frame.normal[hit], (position - (0.5, 0.4, 0)) / 0.8, atol=5e-3)
    assert_array_equal(frame.object_id, np.where(hit, 0, -1))
    assert_array_equal(frame.color[..., 3], hit)
    assert (frame.primitive_id == -1).all()
    assert (frame.steps[hit] > 0).all()
    assert np.isposinf(frame.position[~hit]).all()
    assert not frame.normal[~hit].any()
    assert [getattr(frame, name).dtype.char for name in OUTPUTS] == list("ffffdiifi")


def test_every_output_of_a_mesh(simd_target):
    frame = sc.render(wall(half=1), CAMERA, OUTPUTS)
    origins, directions = pixel_rays(CAMERA)
    position = origins - origins[..., 2:] / directions[..., 2:] * directions
    hit = np.abs(position).max(axis=-1) < 1
    assert_array_equal(frame.primitive_id, np.where(hit, position[..., 1] > position[..., 0], -1))
    assert_allclose(frame.position[hit], position[hit], atol=1e-5)
    assert_allclose(frame.uv, (position[..., :2] + 1) / 2 * hit[..., None], atol=1e-5)
    assert_allclose(frame.normal, hit[..., None] * (0, 0, 1), atol=1e-6)
    assert not frame.steps.any()


def test_an_output_is_the_same_alone_as_with_the_others():
    scene = scene_of(sdf.torus(), cube())
    together = sc.render(scene, CAMERA, OUTPUTS)
    for name in OUTPUTS:
        alone = sc.render(scene, CAMERA, name)
        assert alone.outputs == (name,)
        assert_array_equal(getattr(alone, name), getattr(together, name))


@pytest.mark.parametrize(("width", "height"), [(1, 1), (1, 37), (17, 1), (257, 18), (530, 3)])
def test_any_image_size(width, height):
    camera = sc.Camera.orthographic((0, 0, 5), (0, 0, 0), size=height / 1000, width=width, height=height)
    depth = sc.render(sdf.plane((1, 2, 3)), camera, "depth").depth
    assert_allclose(depth, pixel_rays(camera)[0] @ (1, 2, 3) / 3, rtol=1e-5)


def test_near_and_far_clip_by_depth():
    for geometry in (sdf.box().translate((0.5, 0.5, 0.5)), cube()):
        for near, far, expected in [(0, 3.9, np.inf), (0, 4.1, 4), (4.5, 9, 5), (5.1, 9, np.inf)]:
            camera = sc.Camera.look_at(
                (0.4, 0.5, 5), (0.4, 0.5, 0), fov=4, width=5, height=5, near=near, far=far
            )
            assert_allclose(sc.render(geometry, camera, "depth").depth, expected, rtol=1e-6)


def test_looking_straight_down_puts_minus_z_on_top():
    camera = sc.Camera.look_at((0, 5, 0), (0, 0, 0), width=20, height=20)
    rows, columns = np.nonzero(sc.render(sdf.sphere(0.5).translate((1, 0, -1)), camera).color[..., 3])
    assert rows.max() < 10 <= columns.min()


@WALLS
def test_lambert_plus_ambient(backdrop):
    sun = sc.DirectionalLight((0, -3, -4), color=(1.0, 0.5, 0.25), intensity=2)
    color = sc.render(lit_scene(sun, backdrop, ambient=0.1), HEAD_ON).color
    assert_allclose(color, np.broadcast_to((1.7, 0.9, 0.5, 1), color.shape), rtol=1e-5)


@WALLS
def test_a_point_light_falls_off_with_the_square_of_distance(backdrop, simd_target):
    color = sc.render(lit_scene(sc.PointLight((1, 0, 2), intensity=3), backdrop), HEAD_ON).color
    distance = np.linalg.norm(pixel_rays(HEAD_ON)[0] * (1, 1, 0) - (1, 0, 2), axis=-1)
    assert_allclose(color[..., 0], 3 * (2 / distance) / distance**2, rtol=0.01)  # 1/10 of a pixel


@WALLS
@pytest.mark.parametrize("blocker", [cube(), sdf.box().translate((0.5, 0.5, 0.5))], ids=["mesh", "field"])
def test_fields_and_meshes_shadow_each_other(backdrop, blocker):
    scene = lit_scene(sc.DirectionalLight((-1, 0, -1)), backdrop, blocker)
    x, y, _ = np.moveaxis(pixel_rays(HEAD_ON)[0], -1, 0)
    shadow = (x > -1) & (x < 0) & (y > 0) & (y < 1)
    assert_allclose(sc.render(scene, HEAD_ON).color[..., 0], np.where(shadow, 0, 0.5**0.5), atol=1e-5)


def test_what_casts_no_shadow():
    def darkest(light, **options):
        scene = lit_scene(light, wall())
        scene.add(sdf.sphere(0.2).translate((3, 0, 3)), **options)
        return sc.render(scene, HEAD_ON).color[..., 0].min()

    assert darkest(sc.DirectionalLight((-1, 0, -1))) == 0
    assert darkest(sc.DirectionalLight((-1, 0, -1)), cast_shadows=False) > 0.7
    assert darkest(sc.DirectionalLight((-1, 0, -1), shadows=None)) > 0.7
    assert darkest(sc.PointLight((2, 0, 2))) > 0  # the ball is behind the light


def faceted_ball():
    from scipy.spatial import ConvexHull

    vertices = unit(np.random.default_rng(3).normal(size=(300, 3)))
    return sc.Mesh(vertices, ConvexHull(vertices).simplices)


CONVEX = {
    "sphere": sdf.sphere,
    "box": lambda: sdf.box(1.4).rotate(30, (1, 2, 3)),
    "ellipsoid": lambda: sdf.sphere().scale((1, 0.2, 0.6)),
    "custom distance": lambda: sdf.custom(lambda p: m.length(p) - 1),
    "custom formula": lambda: sdf.custom(lambda p: np.sum(p**4) - 0.5),
    "floor": sdf.plane,
    "mesh": faceted_ball,
}


@pytest.mark.parametrize("name", CONVEX)
@pytest.mark.parametrize("size", [1e-3, 1, 1e3, 1e6])
def test_no_shadow_acne_at_any_scale(name, size):
    """Nothing convex shadows its own lit side, so shadows must change nothing."""
    for centre in (np.zeros(3), np.array([84_900, 447_600, 0])):
        camera = sc.Camera.look_at(centre + np.multiply((1, 1.5, 3), size), centre, width=64, height=64)
        for light, place, intensity in [
            (sc.DirectionalLight, (1, -0.3, -0.4), 1),
            (sc.PointLight, centre + np.multiply((2, 1, 0.5), size), 2 * size**2),
        ]:
            colors = []
            for shadows in ("rays", None):
                scene = sc.Scene(ambient=0.0)
                scene.add(CONVEX[name](), transform=sc.transforms.trs(position=centre, scale=size))
                scene.add_light(light(place, intensity=intensity, shadows=shadows))
                colors.append(sc.render(scene, camera, "color").color[..., :3])
            assert colors[1].max() > 0.1
            assert_allclose(*colors, atol=0.02)


@pytest.mark.parametrize("size", [1e-3, 1, 1e6])
def test_shadows_touch_what_casts_them_at_any_scale(size):
    scene = lit_scene(sc.DirectionalLight((1, -1, 0)), sdf.plane(), sdf.box((size, 0.02 * size, size)))
    camera = sc.Camera.orthographic(
        (0.5 * size, size, 0), (0.5 * size, 0, 0), size=0.001 * size, width=40, height=1
    )
    assert_array_equal(sc.render(scene, camera).color[0, :, 0] > 0, [1] * 20 + [0] * 10 + [1] * 10)


def test_antialiasing_measures_coverage_and_keeps_colour_straight():
    scene = sc.Scene()
    scene.add(sdf.sphere(1.5), material=sc.Material(color=(0.2, 0.4, 0.8), model="unlit"))
    color = sc.render(scene, HEAD_ON, samples=64).color
    fine = sc.Camera.orthographic((0, 0, 5), (0, 0, 0), size=4, width=640, height=640)
    coverage = np.isfinite(sphere_hits(*pixel_rays(fine), 1.5)[0]).reshape(40, 16, 40, 16).mean(axis=(1, 3))
    assert_allclose(color[..., 3], coverage, atol=0.06)
    assert_allclose(color[color[..., 3] > 0][:, :3] - (0.2, 0.4, 0.8), 0, atol=1e-5)


def test_antialiasing_blends_with_the_background_in_linear_light():
    scene = sc.Scene(background=(0.0, 0.0, 1.0))
    scene.add(sdf.box(2).translate((1, 0, 0)), material=sc.Material(color=(1.0, 0.0, 0.0), model="unlit"))
    camera = sc.Camera.orthographic((0, 0, 5), (0, 0, 0), size=1, width=3, height=1)
    assert_allclose(
        sc.render(scene, camera, samples=4).color[0], [(0, 0, 1, 1), (0.5, 0, 0.5, 1), (1, 0, 0, 1)]
    )


@pytest.mark.parametrize("samples", [2, 4, 9])
def test_antialiasing_never_blends_depths_or_ids(samples):
    scene = scene_of(sdf.sphere(), wall(z=-3, half=2), cube())
    one, many = (sc.render(scene, CAMERA, OUTPUTS, samples=count) for count in (1, samples))
    assert (one.color != many.color).any()
    for name in OUTPUTS[1:]:
        assert_array_equal(getattr(many, name), getattr(one, name))


@pytest.mark.cpu_only  # test_device_rendering.py has its counterpart
def test_out_is_overwritten_whole():
    frame = sc.render(scene_of(wall(), sdf.sphere()), CAMERA, OUTPUTS)
    depth = frame.depth
    assert sc.render(sdf.torus(), CAMERA, out=frame) is frame
    assert frame.depth is depth
    fresh = sc.render(sdf.torus(), CAMERA, OUTPUTS)
    for name in OUTPUTS:
        assert_array_equal(getattr(frame, name), getattr(fresh, name))


@pytest.mark.parametrize("size", [1e-3, 1, 1e6])
@pytest.mark.parametrize("kind", ["field", "mesh"])
def test_a_solid_alone_is_framed_and_lit(kind, size):
    mesh = sc.Mesh((cube().vertices + 50) * size, cube().faces)
    frame = sc.render(
        mesh if kind == "mesh" else sdf.torus().translate((50, 0, 0)).scale(size), width=80, height=60
    )
    seen = frame.color[..., 3] > 0
    assert seen.mean() > 0.12
    assert seen[1:-1, 1:-1].sum() == seen.sum()
    assert 0.02 < frame.color[seen, 0].min() < frame.color[seen, 0].max() / 2 < 0.6


def test_an_empty_scene_shows_its_background():
    frame = sc.render(sc.Scene(background="#ff0000"), width=4, height=3)
    assert_array_equal(frame.color, np.broadcast_to((1, 0, 0, 1), (3, 4, 4)))


def blank(**changes):
    return sc.Frame(**{"depth": np.zeros((53, 75), np.float32), **changes})


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (lambda: {"scene": "cow.obj"}, TypeError, "scene"),
        (lambda: {"camera": (0, 0, 5)}, TypeError, "camera"),
        (lambda: {"outputs": "colour"}, ValueError, "outputs"),
        (lambda: {"outputs": ()}, ValueError, "outputs"),
        (lambda: {"samples": 0}, ValueError, "samples"),
        (lambda: {"samples": 2.5}, TypeError, "samples"),
        (lambda: {"time": np.inf}, ValueError, "time"),
        (lambda: {"epsilon": 0}, ValueError, "epsilon"),
        (lambda: {"max_steps": -1}, ValueError, "max_steps"),
        (lambda: {"params": {"size": 1}}, ValueError, "size"),
        (lambda: {"width": 10}, ValueError, "width"),
        (lambda: {"camera": None, "width": 0}, ValueError, "width"),
        (lambda: {"camera": None, "height": 10**9}, ValueError, "height"),
        (lambda: {"camera": None, "width": 60_000, "height": 60_000}, ValueError, "width x height"),
        (lambda: {"out": np.zeros((53, 75))}, TypeError, "out"),
        (lambda: {"out": blank(), "camera": HEAD_ON}, ValueError, "out"),
        (lambda: {"out": blank(), "outputs": "color"}, ValueError, "out"),
        (lambda: {"out": blank(depth=np.zeros((53, 75)))}, (TypeError, ValueError), "depth"),
        (lambda: {"out": blank(depth=np.zeros((53, 150), np.float32)[:, ::2])}, ValueError, "depth"),
        (lambda: {"out": blank(depth=np.broadcast_to(np.float32(0), (53, 75)))}, ValueError, "depth"),
        (lambda: {"out": blank(normal=np.zeros((5, 7, 3), np.float32))}, ValueError, "normal"),
    ],
)
def test_bad_input_is_named(options, error, message):
    with pytest.raises(error, match=message):
        sc.render(**{"scene": sdf.sphere(), "camera": CAMERA, **options()})


def test_up_turns_the_default_camera():
    upright = sdf.cone() | sdf.sphere(0.3).translate((1, 0, 0))
    seen = sc.render(upright.rotate(90, (1, 0, 0)), up=(0, 0, 1), width=60, height=40)
    assert_allclose(seen.depth, sc.render(upright, width=60, height=40).depth, atol=1e-3)
    with pytest.raises(ValueError, match="up belongs to the camera"):
        sc.render(upright, sc.Camera.look_at((0, 0, 3), (0, 0, 0)), up=(0, 0, 1))
