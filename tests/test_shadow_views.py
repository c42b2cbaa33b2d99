import numpy as np
import pytest

import shadecast as sc
from shadecast import sdf
from solids import scene_of
from test_lights import FLOOR, floor_scene, square

pytestmark = pytest.mark.usefixtures("every_device")

SUN = sc.DirectionalLight((0.3, -1, 0.2))
ROOF = square(200, 30)


def viewer(position=(0, 1, -10), **lens):
    options = {"fov": 60, "width": 1920, "height": 1080, "near": 0.3, "far": 1000, **lens}
    return sc.Camera.look_at(position, np.add(position, (0, 0, 1)), **options)


def test_cascades_of_the_reference_camera():
    spheres = sc.shadow_map(ROOF, SUN, 16, viewer(), 4, distance=50).spheres
    assert spheres[:, 2] + 10 == pytest.approx([3.35, 10, 23.35, 50])
    assert spheres[:, 3] == pytest.approx([3.945087, 11.776380, 27.497847, 58.881900], abs=1e-6)


@pytest.mark.parametrize(("count", "ends"), [(1, [20]), (2, [5, 20]), (3, [2, 6, 20])])
def test_splits_are_shares_of_the_distance_or_of_a_nearer_far_plane(count, ends):
    spheres = sc.shadow_map(ROOF, SUN, 16, viewer(far=20), count, distance=50).spheres
    assert spheres[:, 2] + 10 == pytest.approx(ends)


def test_a_narrow_view_has_its_sphere_within_the_slice():
    camera = viewer((0, 0, 0), fov=30, width=100, height=100)
    spheres = sc.shadow_map(ROOF, SUN, 16, camera, 2, distance=20, splits=[0.5]).spheres
    assert spheres[1] == pytest.approx((0, 0, 17.153903, 8.095535), abs=1e-6)


def test_a_point_takes_the_first_cascade_that_holds_it(rng, simd_target):
    shadows = sc.shadow_map(ROOF, SUN, 32, viewer(), 4, distance=50)
    points = rng.normal(size=(3000, 3)) * rng.uniform(0, 40, (3000, 1)) + (0, 1, -5)
    inside = np.linalg.norm(points[:, None] - shadows.spheres[:, :3], axis=-1) < shadows.spheres[:, 3]
    expected = np.where(inside.any(axis=1), inside.argmax(axis=1), -1)
    assert set(expected) == {-1, 0, 1, 2, 3}
    assert np.array_equal(shadows.slice_index(points), expected)
    assert (shadows.sample(points[expected < 0]) == 1).all()


@pytest.mark.parametrize(
    ("count", "tile", "atlas"),
    [(1, 2048, (2048, 2048)), (2, 1024, (1024, 2048)), (3, 1024, (2048, 2048)), (4, 1024, (2048, 2048))],
)
def test_default_tiles(count, tile, atlas):
    shadows = sc.shadow_map(sc.Scene(), SUN, camera=viewer(), cascades=count)
    assert (shadows.depth.shape, shadows.atlas().shape) == ((count, tile, tile), atlas)


def test_the_place_of_a_tile_in_the_atlas():
    shadows = sc.shadow_map(ROOF, SUN, 16, viewer(), 4, distance=50)
    point = shadows.cameras[3].unproject(1.0, (0.25 * 16, 0.5 * 16))
    assert sc.transforms.points(shadows.atlas_matrices()[3], point)[:2] == pytest.approx((0.625, 0.75))
    assert np.array_equal(shadows.atlas()[:16, 16:], shadows.depth[3])


def test_texels_stay_put_while_the_camera_moves(rng):
    def phases(position):
        cameras = sc.shadow_map(ROOF, SUN, 64, viewer(position), 3, distance=50).cameras
        return np.array([camera.project((1, 2, 3))[:2] for camera in cameras])

    moved = phases(rng.uniform(-9, 9, 3)) - phases((0, 1, -10))
    assert moved == pytest.approx(np.round(moved), abs=1e-9)
    assert moved.any()


def test_strength_and_fade():
    points = np.array([(0, 1, distance - 10) for distance in (40, 45, 50)])
    assert sc.shadow_map(ROOF, SUN, 64, viewer(), distance=50).sample(points) == pytest.approx(
        [0, 0.472222, 1], abs=1e-6
    )
    weak = sc.DirectionalLight(SUN.direction, shadow_strength=0.8)
    assert sc.shadow_map(ROOF, weak, 64, viewer(), distance=50).sample(points[1]) == pytest.approx(0.577778)
    step = sc.shadow_map(ROOF, SUN, 64, viewer(), distance=50, fade=0)
    assert step.sample([(0, 1, 39.99), (0, 1, 40.01)]).tolist() == [0, 1]


@pytest.mark.parametrize("roof", [square(2e3, 900), sdf.plane((0, -1, 0), -90)])
def test_casters_far_toward_the_light_still_cast(roof):
    assert sc.shadow_map(roof, SUN, 32, viewer(), 2, distance=5).sample((0, 1, -9)) == 0


@pytest.mark.parametrize("cascades", [None, 4])
def test_a_render_has_the_long_shadows_of_a_low_sun(cascades):
    camera = sc.Camera.look_at((3, 6, 8), (4, 0, 0), fov=50, width=96, height=64)

    def picture(shadows):
        sun = sc.DirectionalLight((1, -0.12, 0), intensity=8, shadows=shadows)
        return sc.render(floor_scene(sun, sdf.box((1, 2, 1))), camera, "color").color[..., 0]

    rays, mapped = (
        picture("rays"),
        picture(sc.ShadowSettings(resolution=512, cascades=cascades, filter="hard")),
    )
    assert (rays == 0).mean() > 0.03
    assert (np.abs(rays - mapped) > 0.1).mean() < 0.01


def test_a_wide_spot_light_gets_a_cube():
    scene = scene_of(FLOOR, sdf.sphere(0.3).translate((3, 0.5, 0)))
    shadows = sc.shadow_map(scene, sc.SpotLight((0, 1, 0), (0, -1, 0), angle=175), 128)
    assert len(shadows.depth) == 6
    assert shadows.sample([(6, 0, 0), (-6, 0, 0)], (0, 1, 0)).tolist() == [0, 1]
