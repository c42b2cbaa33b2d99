import math
import pickle

import numpy as np
import pytest

import shadecast as sc
from shadecast import _lighting, sdf
from solids import cube, pixel_rays, scene_of, sphere_hits, unit
from test_lights import FLOOR, WHITE, floor_scene, square

pytestmark = pytest.mark.usefixtures("every_device")

NOON = sc.DirectionalLight((0, -1, 0))
BALL = sdf.sphere(0.5).translate((0, 1, 0))


def each_light(scale=1.0, **options):
    position = np.array((1, 3, 0.5)) * scale
    return {
        "sun": sc.DirectionalLight((-1, -2, -0.5), **options),
        "spot": sc.SpotLight(position, -position, angle=100, intensity=9 * scale**2, **options),
        "point": sc.PointLight(position, intensity=9 * scale**2, **options),
    }


each_kind = pytest.mark.parametrize("kind", each_light())


def on_floor(x, z=0.0):
    return np.stack(np.broadcast_arrays(x, 0.0, z), axis=-1)


@each_kind
def test_depths_of_a_ball(kind, simd_target):
    shadows = sc.shadow_map(BALL, each_light()[kind], 75)
    assert shadows.depth.shape == (6 if kind == "point" else 1, 75, 75)
    assert np.isfinite(shadows.depth).sum() > 30
    for camera, depth in zip(shadows.cameras, shadows.depth, strict=True):
        expected, from_outline = sphere_hits(*pixel_rays(camera), 0.5, (0, 1, 0))
        assert depth[from_outline > 5e-3] == pytest.approx(expected[from_outline > 5e-3], rel=1e-4)


@each_kind
def test_a_mesh_in_map_coordinates_gives_the_same_map(kind):
    def depth(shift):
        light = each_light()[kind]
        if kind != "sun":
            light = type(light)(**{**light._describe(), "position": np.add(light.position, shift)})
        return sc.shadow_map(sc.Mesh(cube().vertices - 0.37 + shift, cube().faces), light, 64).depth

    assert depth(np.array((85e3, 20, 5.4e6))) == pytest.approx(depth(np.zeros(3)), abs=1e-5)


def test_measures_of_depth():
    """A wall 5 ahead of a light whose planes are at 0.2 and 10."""
    shadows = sc.shadow_map(square(2, -5), sc.PointLight((0, 0, 0), range=10), 33, near=0.2)
    down, up = (3, 16, 16), (2, 16, 16)
    assert shadows.depth[down] == pytest.approx(5)
    assert shadows.values("projected")[down] == pytest.approx(0.979592, abs=1e-6)
    assert shadows.values("projected", "reversed")[down] == pytest.approx(1 - 0.979592, abs=1e-6)
    lengths = np.linalg.norm(pixel_rays(shadows.cameras[3])[1], axis=-1)
    assert shadows.values("distance")[3] == pytest.approx(np.minimum(shadows.depth[3] * lengths / 10, 1))
    misses = [
        shadows.values(*how)[up]
        for how in [("depth",), ("distance",), ("projected",), ("projected", "reversed")]
    ]
    assert misses == [math.inf, 1, 1, 0]


@each_kind
@pytest.mark.parametrize("convention", ["opengl", "reversed", "vulkan"])
def test_the_matrices_find_points_in_the_atlas(kind, convention):
    shadows = sc.shadow_map(BALL, each_light()[kind], 64)
    atlas = shadows.atlas("projected", convention)
    index = int(shadows.slice_index((0, 1, 0)))
    points = shadows.cameras[index].unproject(shadows.depth[index].astype(float))
    points = points[np.isfinite(points[..., 0])]
    u, v, z = sc.transforms.points(shadows.atlas_matrices(convention)[index], points).T
    assert atlas[((1 - v) * len(atlas)).astype(int), (u * atlas.shape[1]).astype(int)] == pytest.approx(
        z, abs=1e-6
    )
    clip_from_world = shadows.projection_matrices(convention)[index] @ shadows.view_matrices()[index]
    ndc_z = sc.transforms.points(clip_from_world, points)[:, 2]
    assert ndc_z == pytest.approx(2 * z - 1 if convention == "opengl" else z)


def test_cube_faces(rng):
    shadows = sc.shadow_map(BALL, sc.PointLight((0, 0, 0)), 16)
    assert shadows.slice_index([(1, 1, 1), (1, -1, 0), (0, 0, 0), (math.nan, 0, 1)]).tolist() == [
        4,
        3,
        -1,
        -1,
    ]
    points = rng.normal(size=(500, 3))
    axis = np.abs(points).argmax(axis=1)
    assert np.array_equal(shadows.slice_index(points), 2 * axis + (points[range(500), axis] < 0))


@pytest.mark.parametrize("filter", ["hard", "bilinear", "box3", "tent5", "tent7"])
def test_cube_faces_have_no_seams(filter, rng, simd_target):
    shadows = sc.shadow_map(sdf.sphere(1), sc.PointLight((0, 0, 0)), 128, filter=filter)
    along_edges = unit(np.clip(rng.normal(size=(2000, 3)) * 2, -1, 1))
    assert (shadows.sample(2 * along_edges) == 0).all()
    assert (shadows.sample(along_edges, -along_edges) == 1).all()


def edge_map(**settings):
    """Texels are 1 wide, and those at x < 0 are covered."""
    return sc.shadow_map(square(50, 90, -50), NOON, 32, bounds=[(-11, 0, -11), (11, 1, 11)], **settings)


@pytest.mark.parametrize(
    ("filter", "offset", "weights"),
    [
        ("hard", 0.25, [0, 1]),
        ("bilinear", 0.25, [0.25, 0.75]),
        ("box3", 0.25, [0, 0.375, 0.5, 0.125]),
        ("tent5", 0, [0.02, 0.16, 0.32, 0.32, 0.16, 0.02]),
        ("tent5", 0.25, [0.005, 0.12, 0.28, 0.35, 0.2, 0.045]),
        ("tent7", 0, np.array([1, 8, 16, 24, 24, 16, 8, 1]) / 98),
    ],
)
def test_filter_weights(filter, offset, weights, simd_target):
    """Moving a texel at a time across an edge uncovers one weight after another."""
    x = np.arange(-len(weights) // 2, len(weights) // 2 + 1) + offset
    lit = edge_map().sample(on_floor(x, 0.3), filter=filter)
    assert np.diff(lit)[::-1] == pytest.approx(weights, abs=1e-5)
    assert (lit[0], lit[-1]) == (0, 1)


def still_life(scale):
    scene = sc.Scene(ambient=0.0)
    placed = sc.transforms.trs(scale=scale)
    scene.add(square(2), WHITE, placed)
    scene.add(sdf.sphere(0.5).translate((0.7, 0.5, 0.6)), WHITE, placed)
    scene.add(cube(), WHITE, placed @ sc.transforms.trs(position=(-0.8, 0, -0.8), scale=0.7))
    return scene


@each_kind
@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize("filter", ["hard", "tent7"])
def test_maps_agree_with_rays_away_from_edges(kind, scale, filter):
    from scipy.ndimage import maximum_filter, minimum_filter

    camera = sc.Camera.look_at(np.array((-3, 4, 3)) * scale, (0, 0, 0), fov=35, width=120, height=90)
    frames = []
    for shadows in None, "rays", sc.ShadowSettings(resolution=400, filter=filter):
        scene = still_life(scale)
        scene.add_light(each_light(scale, shadows=shadows)[kind])
        frames.append(sc.render(scene, camera, "color").color[..., 0])
    unshadowed, rays, mapped = frames
    dark = rays < unshadowed / 2
    regions = (
        2 * sc.render(scene, camera, "object_id").object_id + dark
    )  # a filter also darkens a wall's foot
    settled = (maximum_filter(regions, 5) == minimum_filter(regions, 5)) & (unshadowed > 0.15)
    assert min((settled & dark).sum(), (settled & ~dark).sum()) > 20
    assert mapped[settled] == pytest.approx(rays[settled], abs=0.01)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize("elevation", [3, 30, 80])
@pytest.mark.parametrize("normals", [None, (0, 1, 0)])
def test_no_acne_and_no_detached_shadow(scale, elevation, normals, rng):
    """A wall without thickness stands at x = 0, and its shadow runs along +x."""
    wall = sc.Mesh(np.array([(0, 0, -1), (0, 0, 1), (0, 1, 1), (0, 1, -1)]) * scale, [(0, 1, 2), (0, 2, 3)])
    sun = sc.DirectionalLight((math.cos(math.radians(elevation)), -math.sin(math.radians(elevation)), 0))
    shadows = sc.shadow_map(scene_of(square(scale), wall), sun, 256)
    texel, z = 1 / shadows.cameras[0].focal[0], rng.uniform(-0.9, 0.9, 2000) * scale
    before = on_floor(rng.uniform(-0.6, -0.15, 2000) * scale, z)
    for filter in "hard", "bilinear", "tent7":
        assert shadows.sample(before, normals, filter=filter) == pytest.approx(1, abs=1e-6)
    # One texel covers this much of the floor.
    behind = on_floor(2 * texel / math.sin(math.radians(elevation)), z)
    assert shadows.sample(behind, normals, filter="hard").max() == 0


def test_unitys_bias_moves_a_caster_as_its_vertices_would():
    """In a map 20 wide of 1024 texels, this light moves a level floor by (-0.016915, -0.019531, 0)."""
    toward = np.array((0.866025, 0.5, 0))
    side = 20 * 1014 / 1024
    options = {"bounds": [(0, 0, -side / 2), (0, 0, side / 2)], "resolution": 1024}

    def floor_height(**bias):
        shadows = sc.shadow_map(square(3), sc.DirectionalLight(-toward), **options, **bias)
        return shadows.cameras[0].unproject(shadows.depth[0, 512, 512].astype(float), (512.5, 512.5))[1]

    assert floor_height() == pytest.approx(0, abs=2e-6)
    assert floor_height(filter="hard", slope_bias=0) == pytest.approx(-0.019531, abs=2e-6)
    assert floor_height(filter="tent5", slope_bias=0) == pytest.approx(-0.048828, abs=2e-6)
    assert floor_height(filter="hard", normal_bias=0, slope_bias=0) == pytest.approx(-0.019531 / 2, abs=2e-6)
    slope_alone = floor_height(depth_bias=0, normal_bias=0)
    assert slope_alone == pytest.approx(-2.5 * 0.019531 * 0.866025, abs=2e-6)


@pytest.mark.parametrize(
    ("light", "texel"),
    [
        (sc.PointLight((0, 1, 0), range=10), 0.019875),
        (sc.SpotLight((0, 1, 0), (0, -1, 0), range=10), 0.011276),
    ],
)
def test_unitys_bias_of_point_and_spot_lights(light, texel):
    shadows = sc.shadow_map(square(0.1), light, 512, filter="hard", slope_bias=0)
    assert shadows.depth[shadows.slice_index((0, 0, 0)), 256, 256] == pytest.approx(1 + texel, abs=2e-6)


def test_unitys_normal_bias_shrinks_an_outline():
    shadows = sc.shadow_map(sdf.sphere(1), NOON, 256, filter="hard", normal_bias=4)
    texel = 1 / shadows.cameras[0].focal[0]
    angle = np.linspace(0, math.pi / 2, 2000)
    expected = (np.sin(angle) * (1 - 4 * texel * (1 - np.cos(angle)))).max()
    assert math.sqrt(np.isfinite(shadows.depth).sum() / math.pi) * texel == pytest.approx(expected, abs=texel)


@each_kind
def test_sampling_keeps_shapes_and_types(kind, rng):
    shadows = sc.shadow_map(BALL, each_light()[kind], 64)
    points = on_floor(*rng.uniform(-1, 1, (2, 30, 40)))
    lit = shadows.sample(points)
    assert (lit.shape, lit.dtype, lit.min(), lit.max()) == ((30, 40), np.float64, 0, 1)
    assert shadows.sample(points.astype(np.float32)).dtype == np.float32
    assert np.array_equal(shadows.sample(points[::-1, ::2]), lit[::-1, ::2])
    assert shadows.sample(np.empty((0, 3))).shape == (0,)
    assert shadows.sample([(math.nan, 0, 0), (0, math.inf, 0), (1e300, 0, 0)]).tolist() == [1, 1, 1]
    assert shadows.sample((0, 1.5, 0), (0, -1, 0)) == 0
    assert np.array_equal(pickle.loads(pickle.dumps(shadows)).sample(points), lit)


def test_files_and_pictures(tmp_path):
    shadows = sc.shadow_map(BALL, sc.PointLight((0, 2, 0), range=5), 32)
    shadows.save(tmp_path / "map.exr")
    assert np.array_equal(sc.image.load(tmp_path / "map.exr"), shadows.atlas())
    shadows.save(tmp_path / "map.png")
    stored = sc.image.load(tmp_path / "map.png")
    assert (stored.dtype, stored.shape) == (np.uint16, (64, 96))
    assert stored / 65535 == pytest.approx(shadows.atlas("distance"), abs=1e-5)
    assert stored.min() / 65535 == pytest.approx(0.1, abs=1e-3)
    with pytest.raises(ValueError, match="a PNG holds 0 to 1"):
        shadows.save(tmp_path / "map.png", "depth")
    assert np.array_equal(shadows.picture() < 1, np.isfinite(shadows.atlas()))


def test_a_render_reuses_a_map_until_its_light_or_casters_change(monkeypatch):
    made = []
    monkeypatch.setattr(_lighting, "shadow_map", lambda *a, **k: made.append(1) or sc.shadow_map(*a, **k))
    scene = floor_scene(sc.DirectionalLight((0, -1, 0), shadows=sc.ShadowSettings(resolution=32)))
    ball = scene.add(sdf.sphere(0.5).translate((sc.math.time, 1, 0)))
    bystander = scene.add(cube(), cast_shadows=False)

    def maps_made(eye=(0, 3, 3), time=0):
        made.clear()
        sc.render(scene, sc.Camera.look_at(eye, (0, 0, 0), width=16, height=16), time=time)
        return len(made)

    assert [maps_made(), maps_made(), maps_made(eye=(1, 3, 3))] == [1, 0, 0]
    scene.set_transform(bystander, sc.transforms.trs(position=(1, 0, 0)))
    assert maps_made() == 0
    scene.set_transform(ball, sc.transforms.trs(position=(1, 0, 0)))
    assert [maps_made(), maps_made(time=1), maps_made(time=1)] == [1, 1, 0]


def test_an_empty_scene_casts_nothing():
    for light in each_light().values():
        shadows = sc.shadow_map(sc.Scene(), light, 16)
        assert np.isinf(shadows.depth).all()
        assert shadows.sample((0, 0, 0)) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sc.shadow_map(FLOOR, NOON, cascades=2), "give camera= too"),
        (lambda: sc.shadow_map(FLOOR, NOON, 100_000), "resolution must be from 16 to 16,384"),
        (lambda: sc.shadow_map(FLOOR, sc.PointLight((0, 1, 0)), 16384), "at most 9,459 for a map of 6"),
        (lambda: sc.shadow_map(FLOOR, sc.PointLight((0, 1, 0), range=1), near=2), "near must be less"),
        (lambda: sc.shadow_map(FLOOR, NOON, filter="soft"), "filter must be one of"),
        (lambda: sc.shadow_map(FLOOR, NOON, bias=1), "bias"),
        (lambda: sc.shadow_map(FLOOR, (0, -1, 0)), "light must be"),
        (lambda: edge_map().values("linear"), "measure must be one of"),
        (lambda: edge_map().values("depth", "metal"), "convention must be one of"),
        (lambda: edge_map().sample([1, 2]), "points"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
