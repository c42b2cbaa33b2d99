import math
import pickle

import numpy as np
import pytest

import shadecast as sc
from shadecast import sdf
from solids import scene_of, unit

pytestmark = pytest.mark.usefixtures("every_device")

WHITE = sc.Material(color=1.0, model="lambert")
FLOOR = sdf.plane((0, 1, 0), 0)


def square(half, height=0.0, x=0.0):
    corners = [
        (x - half, height, -half),
        (x - half, height, half),
        (x + half, height, half),
        (x + half, height, -half),
    ]
    return sc.Mesh(corners, [(0, 1, 2), (0, 2, 3)])


def floor_scene(light=None, *casters, floor=FLOOR, ambient=0.0, **floor_options):
    scene = sc.Scene(ambient=ambient)
    scene.add(floor, WHITE, **floor_options)
    for caster in casters:
        scene.add(caster, WHITE)
    if light is not None:
        scene.add_light(light)
    return scene


def strip(scene, x=0.0, length=1e-6, count=1, output="color", scale=1.0, **options):
    """The floor along x, seen from just above it. Returns x and the mean of four rows, or of one pixel."""
    rows = 1 if count == 1 else 4
    camera = sc.Camera.orthographic(
        (x, 1e-3 * scale, 0), (x, 0, 0), size=length * rows / count, width=count, height=rows
    )
    image = getattr(sc.render(scene, camera, outputs=output, **options), output)
    return x + (np.arange(count) + 0.5 - count / 2) * length / count, np.atleast_3d(image)[..., 0].mean(
        axis=0
    )


def brightness(scene, x=0.0, **options):
    return float(strip(scene, x, **options)[1][0])


def test_directional_light_follows_the_cosine():
    forward = sc.transforms.from_euler((50, -30, 0))[:3, 2]
    assert -forward == pytest.approx((0.321394, 0.766044, -0.556670), abs=1e-6)
    assert brightness(floor_scene(sc.DirectionalLight(forward, intensity=2))) == pytest.approx(2 * 0.766044)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize(
    ("height", "expected"), [(1, 0.9998), (5, 0.035156), (9, 0.001460), (10, 0), (11, 0)]
)
def test_distance_attenuation(height, expected, scale):
    light = sc.PointLight((0, height * scale, 0), range=10 * scale, intensity=scale**2)
    assert brightness(floor_scene(light), length=1e-6 * scale, scale=scale) == pytest.approx(
        expected, abs=2e-6
    )


def cone_factor(degrees, **cone):
    """The light is straight above the point, and aimed past it."""
    aim = (math.sin(math.radians(degrees)), -math.cos(math.radians(degrees)), 0)
    return brightness(floor_scene(sc.SpotLight((0, 1, 0), aim, **cone)))


@pytest.mark.parametrize(("degrees", "expected"), [(0, 1), (19.9, 1), (25, 0.299007), (30.1, 0), (170, 0)])
def test_cone_attenuation(degrees, expected, simd_target):
    assert cone_factor(degrees, angle=60, inner_angle=40) == pytest.approx(expected, abs=1e-5)


def test_default_inner_angle():
    assert cone_factor(13, angle=30) == pytest.approx(cone_factor(13, angle=30, inner_angle=21.802), abs=1e-4)


@pytest.mark.parametrize("angle", [0.5, 2, 180])
def test_the_middle_of_any_beam_is_fully_bright(angle):
    assert cone_factor(0, angle=angle) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("shadows", ["rays", "map"])
@pytest.mark.parametrize("bit", [0, 24, 31])
def test_layers_pick_what_is_lit_and_what_casts(bit, shadows):
    def lit(floor_layers, caster_layers, cast_shadows=True, **light):
        settings = sc.ShadowSettings(resolution=32) if shadows == "map" else shadows
        sun = sc.DirectionalLight((0, -1, 0), layers=1 << bit, shadows=settings, **light)
        scene = floor_scene(sun, layers=floor_layers)
        scene.add(square(1, height=1), layers=caster_layers, cast_shadows=cast_shadows)
        return brightness(scene)

    mine, others = 1 << bit, sc.lights.ALL_LAYERS ^ 1 << bit
    assert lit(others, others) == 0
    assert lit(mine, others) == 1
    assert lit(mine, mine) == 0
    assert lit(mine, mine, cast_shadows=False) == 1
    assert lit(mine, others, shadow_layers=others) == 0
    assert lit(mine, mine, shadow_layers=others) == 1
    assert lit(mine, mine, shadow_strength=0.8) == pytest.approx(0.2)


def disc_share(offset):
    """The share of a unit disc that lies beyond a line `offset` from its centre."""
    offset = np.clip(offset, -1, 1)
    return (np.arccos(offset) - offset * np.sqrt(1 - offset**2)) / np.pi


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize("kind", ["mesh", "field"])
@pytest.mark.parametrize("positional", [False, True])
def test_penumbra_of_a_straight_edge(positional, kind, scale):
    """An edge at height 1 and a ball of radius 0.1 at height 3 give a penumbra of half-width 0.1 / 2."""
    slab = sdf.box(np.array((10, 1e-3, 10)) * scale).translate((-5 * scale, scale, 0))
    caster = square(5 * scale, scale, -5 * scale) if kind == "mesh" else slab
    light = sc.DirectionalLight((0, -1, 0), angular_radius=math.degrees(math.atan(0.05)), shadow_samples=256)
    if positional:
        light = sc.PointLight(
            (0, 3 * scale, 0), radius=0.1 * scale, intensity=9 * scale**2, shadow_samples=256
        )
    x, lit = strip(floor_scene(light, caster), length=0.16 * scale, count=64, scale=scale)
    assert lit == pytest.approx(disc_share(-x / scale / 0.05), abs=0.015)
    assert (lit[x < -0.051 * scale] == 0).all()


@pytest.mark.parametrize("samples", [1, 5, 16, 300])
def test_soft_light_leaves_open_ground_as_it_is(samples, simd_target):
    low_sun = sc.DirectionalLight((1, -0.1, 0), angular_radius=20, shadow_samples=samples)
    assert strip(floor_scene(low_sun), length=1, count=16)[1].max() <= 0.1 / math.hypot(1, 0.1) + 1e-6
    if samples >= 16:
        assert strip(floor_scene(low_sun), length=1, count=16)[1] == pytest.approx(
            0.1 / math.hypot(1, 0.1), abs=1e-5
        )


def test_a_ball_eclipses_a_larger_light():
    sun = sc.DirectionalLight((0, -1, 0), angular_radius=4, shadow_samples=400)
    ball = sdf.sphere(math.sin(math.radians(2))).translate((0, 1, 0))
    assert brightness(floor_scene(sun, ball)) == pytest.approx(0.75, abs=0.005)


@pytest.mark.parametrize("radius", [0, 0.2])
def test_a_light_may_sit_in_the_ceiling(radius):
    scene = floor_scene(sc.PointLight((0, 1, 0), radius=radius), square(9, height=1))
    assert brightness(scene, x=0.5) == pytest.approx(1.25**-1.5, rel=1e-4)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_convex_mesh_is_lit_exactly_where_it_faces_the_light(scale):
    import trimesh

    ball = trimesh.creation.icosphere(2, scale)
    scene = floor_scene(sc.DirectionalLight((-1, -2, 0.5)), floor=sc.Mesh(ball.vertices, ball.faces))
    frame = sc.render(scene, outputs=("color", "normal"), width=64, height=64)
    facing = frame.normal @ (1, 2, -0.5) / math.hypot(1, 2, 0.5)
    assert (frame.color[..., 0][facing > 0.2] > 0).all()
    assert (frame.color[..., 0][facing < -0.2] == 0).all()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize("floor", ["mesh", "field", "same field"])
def test_occlusion_under_a_ball(floor, scale, simd_target):
    """A ball that is wholly above the horizon hides cos(angle) (radius / distance)² of the hemisphere."""
    ball = sdf.sphere(0.5 * scale).translate((0, scale, 0))
    parts = {"mesh": (square(9 * scale), ball), "field": (FLOOR, ball), "same field": (FLOOR | ball,)}[floor]
    scene = floor_scene(None, *parts[1:], floor=parts[0])
    option = sc.AmbientOcclusion(distance=5 * scale, samples=256)
    x, open_share = strip(scene, 0, 4 * scale, 64, "ambient_occlusion", scale, ambient_occlusion=option)
    assert open_share == pytest.approx(1 - 0.25 / (1 + (x / scale) ** 2) ** 1.5, abs=0.012)


@pytest.mark.parametrize(("distance", "expected"), [(0.9, 1), (2, 0.25), (math.inf, 0)])
@pytest.mark.parametrize("ceiling", [square(1e3, 1), sdf.plane((0, -1, 0), 0).translate((0, 1, 0))])
def test_occlusion_reaches_as_far_as_its_distance(ceiling, distance, expected):
    option = sc.AmbientOcclusion(distance, samples=64)
    found = brightness(floor_scene(None, ceiling), output="ambient_occlusion", ambient_occlusion=option)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("samples", [1, 4])
def test_occlusion_in_the_lighting(samples):
    scene = floor_scene(sc.DirectionalLight((0, -1, 0), shadows=None), square(1e3, 1), ambient=0.4)
    assert brightness(scene, samples=samples) == pytest.approx(1.4)
    for option, expected in (
        (sc.AmbientOcclusion(2), 1 + 0.4 * 0.25),
        (sc.AmbientOcclusion(2, direct_strength=0.5), 0.625 + 0.4 * 0.25),
        (sc.AmbientOcclusion(2, layers=2), 1.4),
    ):
        assert brightness(scene, samples=samples, ambient_occlusion=option) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["one field", "squashed", "many objects"])
def test_occlusion_equals_that_of_rays_cast_from_the_surface(kind, rng):
    """The renderer leaves out rays, and parts of rays, that it knows to be clear."""
    parts = [
        sdf.box(0.5).rotate(40 * i, (1, 2, 0)).translate(at)
        for i, at in enumerate(rng.uniform(-1, 1, (40, 3)))
    ]
    whole = sdf.union(*parts[:6], sdf.plane((0.1, 1, 0), -0.5))
    shapes = {"one field": [whole], "squashed": [whole.scale((2, 0.5, 1))], "many objects": parts}[kind]
    scene, camera = scene_of(*shapes), sc.Camera.look_at((0, 3, 3), (0, 0, 0), fov=30, width=24, height=24)
    outputs = "ambient_occlusion", "position", "normal"
    frame = sc.render(scene, camera, outputs, ambient_occlusion=sc.AmbientOcclusion(0.6, 256))
    seen = frame.normal.any(axis=-1)
    normals = frame.normal[seen, None]
    directions = unit(normals + unit(rng.normal(size=(1000, 3))))
    blocked = scene.occluded(frame.position[seen, None] + 3e-4 * normals, directions, t_max=0.6).mean(axis=1)
    assert blocked.max() > 0.3
    assert 1 - frame.ambient_occlusion[seen] == pytest.approx(blocked, abs=0.07)
    assert 1 - frame.ambient_occlusion[seen].mean() == pytest.approx(blocked.mean(), abs=0.01)


def test_convex_solids_and_misses_are_open():
    for shape in sdf.sphere(1), sdf.box((1, 2, 3)).rotate(20, (1, 1, 0)):
        assert (
            sc.render(shape, outputs="ambient_occlusion", width=48, height=48).ambient_occlusion == 1
        ).all()


def test_noise_does_not_depend_on_threads_or_outputs():
    scene = floor_scene(sc.PointLight((1, 3, 1), radius=0.5), sdf.sphere(0.5).translate((0, 0.5, 0)))
    options = {
        "width": 300,
        "height": 40,
        "outputs": ("color", "ambient_occlusion"),
        "ambient_occlusion": True,
    }
    many = sc.render(scene, **options)
    sc.set_threads(1)
    try:
        one = sc.render(scene, **options)
    finally:
        sc.set_threads(None)
    assert np.array_equal(many.color, one.color)
    alone = sc.render(scene, width=300, height=40, outputs="ambient_occlusion")
    assert np.array_equal(alone.ambient_occlusion, many.ambient_occlusion)
    assert alone.ambient_occlusion.min() < 0.8


@pytest.mark.parametrize(
    "value",
    [
        sc.DirectionalLight(
            (1, -2, 0), angular_radius=2, shadows=sc.ShadowSettings(cascades=2, splits=[0.5])
        ),
        sc.PointLight([1, 2, 3], range=5, radius=0.1, shadow_layers=6),
        sc.SpotLight((1, 2, 3), np.array([0, -1, 0]), angle=40, inner_angle=10, color="#ff8000"),
        sc.AmbientOcclusion(2, 8),
    ],
)
def test_values_pickle(value):
    copy = pickle.loads(pickle.dumps(value))
    assert copy == value
    assert hash(copy) == hash(value)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sc.DirectionalLight((0, 0, 0)), "direction must not be zero"),
        (lambda: sc.SpotLight((0, 1, 0), (0, 0, 0)), "direction must not be zero"),
        (lambda: sc.SpotLight((0, 1, 0), (1, 0, 0), angle=200), "at most 180"),
        (lambda: sc.SpotLight((0, 1, 0), (1, 0, 0), angle=20, inner_angle=30), "inner_angle must be at most"),
        (lambda: sc.DirectionalLight((0, 1, 0), angular_radius=90), "under 90"),
        (lambda: sc.PointLight((0, 1, 0), radius=-1), "radius must be zero or more"),
        (lambda: sc.PointLight((0, 1, 0), layers=2.0), "layers must be an integer"),
        (lambda: sc.PointLight((0, 1, 0), shadow_layers=1 << 32), "shadow_layers must be from"),
        (lambda: sc.PointLight((0, 1, 0), shadow_strength=2), "from 0 to 1"),
        (lambda: sc.PointLight((0, 1, 0), shadows=True), "shadows must be one of"),
        (lambda: sc.PointLight((0, 1, 0), shadows=sc.ShadowSettings(cascades=2)), "has no cascades"),
        (lambda: sc.AmbientOcclusion(0), "distance must be positive"),
        (lambda: sc.render(FLOOR, ambient_occlusion=0.5), "ambient_occlusion must be"),
        (lambda: sc.Scene().add_light((0, 1, 0)), "light must be"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
