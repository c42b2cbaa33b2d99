import math
import pickle

import numpy as np
import pytest
import trimesh

import shadecast as sc
from shadecast import lamp, sdf
from solids import scene_of, unit
from test_lights import disc_share, square

SLANTED = {"light": (1, 2, 3), "plane": ((1, 2, 2), 0.5)}


def floor_coordinates(extent, resolution):
    """x and z of each pixel of a shadow."""
    steps = ((np.arange(resolution) + 0.5) / resolution - 0.5) * extent
    return np.meshgrid(steps, steps)


def ideal_grid(x, z, cells, extent, bar):
    """Positive where the floor is lit: how far it is from a bar's edge, in cells."""
    u, v = ((each / extent + 0.5) * cells for each in (x, z))
    from_bars = np.minimum(np.abs(u - np.round(u)), np.abs(v - np.round(v))) - bar / 2
    return np.maximum(from_bars, (np.maximum(np.abs(x), np.abs(z)) / extent - 0.5) * cells)


def solid(mesh):
    """As a slicer would get it: corners are joined by where they are."""
    found = trimesh.Trimesh(mesh.vertices, mesh.faces)
    assert len(found.vertices) == len(mesh.vertices)
    assert found.is_volume
    return found


@pytest.mark.parametrize(
    ("height", "ground", "expected"),
    [
        (1, (1, 0, 0), (0.5, 0.5, 0)),
        (1, (2, 0, 1), (1 / 3, 5 / 6, 1 / 6)),
        (2, (2, 0, 1), (0.444444, 1.555556, 0.222222)),
    ],
)
def test_reference_points(height, ground, expected, simd_target):
    found = lamp.to_sphere(ground, light=(0, height, 0), radius=0.5)
    assert found == pytest.approx(expected, abs=1e-6)
    assert math.dist(found, (0, height, 0)) == pytest.approx(height / math.dist(ground, (0, height, 0)))
    assert lamp.to_plane(found, light=(0, height, 0)) == pytest.approx(ground)


def test_both_ways_for_any_plane(rng):
    light, normal = np.array((1, 2, 3)), np.array((1, 2, 2)) / 3
    points = light - normal + np.cross(normal, rng.normal(size=(4, 50, 3))) * 3
    on_sphere, on_plane = lamp.to_sphere(points, radius=0.7, **SLANTED), lamp.to_plane(points, **SLANTED)
    assert np.linalg.norm(on_sphere - (light - 0.7 * normal), axis=-1) == pytest.approx(0.7)
    assert on_plane @ normal == pytest.approx(0.5)
    assert unit(on_sphere - light) == pytest.approx(unit(points - light))
    assert lamp.to_plane(on_sphere, **SLANTED) == pytest.approx(on_plane)
    assert lamp.to_sphere(points.astype(np.float32), **SLANTED).dtype == np.float32


@pytest.mark.parametrize("move", [lamp.to_sphere, lamp.to_plane, lambda p: lamp.project(p, sdf.plane())])
def test_only_points_that_cast_no_shadow_give_nan(move):
    found = move([(1, 0, 0), (0, 1, 0), (1, 2, 0), (0, 0.5, 1)])
    assert np.isnan(found).tolist() == [[False] * 3, [True] * 3, [True] * 3, [False] * 3]
    assert move(np.empty((0, 3))).shape == (0, 3)


def test_central_projection_onto_a_wall_and_a_field():
    scene = scene_of(sdf.sphere(1).translate((5, 1, 0)), square(2))
    found = lamp.project(np.float32([(9, 1, 0), (0.5, 0.5, 0)]), scene, sc.PointLight((0, 1, 0)))
    assert found.dtype == np.float32
    assert found == pytest.approx(np.array([(4, 1, 0), (1, 0, 0)]), abs=1e-5)


@pytest.mark.usefixtures("every_device")
def test_a_coarse_mesh_on_the_sphere_keeps_its_straight_shadow():
    moved = lamp.to_sphere(square(0.5, x=1), radius=0.3)
    x, z = floor_coordinates(4, 128)
    assert np.array_equal(lamp.shadow(moved, resolution=128) == 0, (np.abs(x - 1) < 0.5) & (np.abs(z) < 0.5))
    assert lamp.to_plane(moved).vertices == pytest.approx(square(0.5, x=1).vertices)


@pytest.mark.parametrize("thickness", [0, 0.04])
@pytest.mark.parametrize(
    ("cells", "extent", "bar", "height", "scale"),
    [(8, 4, 0.2, 1, 1), (7, 5, 0.35, 2, 1e-3), (20, 40, 0.1, 1, 1e6)],
)
def test_the_shadow_is_the_grid_and_nothing_leaks(cells, extent, bar, height, scale, thickness, every_device):
    resolution = 256 if every_device == "emulator" else 1024  # the emulator takes up to 90 us a ray here
    light = np.array((0.3, height, -2)) * scale
    mesh = lamp.grid(cells, extent * scale, bar, light, 0.5 * scale, thickness * scale)
    # At 1.0 whole rows of rays run through the mesh's edges and vertices.
    for margin in 1.0, 1.1:
        shadow = lamp.shadow(mesh, light, margin * extent * scale, resolution)
        ideal = ideal_grid(*floor_coordinates(margin * extent, resolution), cells, extent, bar)
        assert ((shadow == 1) == (ideal > 0)).mean() >= 0.995
        assert (shadow[ideal < -1e-3] == 0).all()
        assert (shadow[ideal > 5e-3] == 1).all()


@pytest.mark.usefixtures("every_device")
def test_cells_nearer_than_a_shadow_maps_near_plane_still_cast():
    """The corners of this lamp are 0.14 from the light."""
    shadows = sc.shadow_map(
        lamp.grid(4, 8, 0.4, radius=0.4), sc.PointLight((0, 1, 0), range=10), 512, near=0.5, filter="hard"
    )
    x, z = floor_coordinates(8, 100)
    ideal, lit = ideal_grid(x, z, 4, 8, 0.4), shadows.sample(np.dstack([x, 0 * x, z]), (0, 1, 0))
    clear_of_edges = np.abs(ideal) > 0.1
    assert np.array_equal(lit[clear_of_edges], ideal[clear_of_edges] > 0)


@pytest.mark.usefixtures("every_device")
def test_a_lamp_on_a_slanted_wall():
    shadow = lamp.shadow(lamp.grid(5, 6, 0.3, thickness=0.05, **SLANTED), extent=7, resolution=200, **SLANTED)
    assert ((shadow == 1) == (ideal_grid(*floor_coordinates(7, 200), 5, 6, 0.3) > 0)).mean() > 0.999


@pytest.mark.parametrize(("cells", "extent"), [(1, 1), (6, 4), (9, 60)])
def test_a_thick_lamp_is_one_solid_with_a_hole_for_each_cell(cells, extent):
    found = solid(lamp.grid(cells, extent, radius=0.5, thickness=0.02))
    assert found.body_count == 1
    assert found.euler_number == 2 - 2 * cells**2
    inner, outer = np.linalg.norm(found.vertices - (0, 0.5, 0), axis=1).reshape(2, -1)
    assert outer - inner == pytest.approx(0.02)
    assert outer.min() == pytest.approx(0.5)
    assert found.vertices[:, 1].min() >= -1e-12


def test_a_thin_lamp_lies_on_the_sphere_and_faces_outward():
    mesh = lamp.grid(4, light=(0, 2, 0), radius=0.5)
    found = trimesh.Trimesh(mesh.vertices, mesh.faces)
    assert np.linalg.norm(mesh.vertices - (0, 1.5, 0), axis=1) == pytest.approx(0.5)
    assert (found.face_normals * unit(found.triangles_center - (0, 1.5, 0))).sum(axis=1).min() > 0.99


@pytest.mark.usefixtures("every_device")
def test_the_led_blurs_an_edge_as_geometry_says():
    """The edge is halfway up, so the penumbra is as wide as the LED."""
    edge = square(5, 0.5, -5)
    shadow = lamp.shadow(edge, extent=0.06, resolution=48, led_radius=0.02, samples=128)
    assert shadow.mean(axis=0) == pytest.approx(
        disc_share(-floor_coordinates(0.06, 48)[0][0] / 0.02), abs=0.01
    )
    assert np.array_equal(
        lamp.shadow(edge, sc.PointLight((0, 1, 0), radius=0.02), 0.06, 48, samples=128), shadow
    )


@pytest.mark.parametrize("floor", [sdf.plane(), square(9)])
@pytest.mark.usefixtures("every_device")
def test_a_floor_in_the_scene_casts_nothing(floor):
    shadow = lamp.shadow(
        scene_of(floor, sdf.sphere(0.1).translate((0.25, 0.5, -0.25))), extent=2, resolution=30
    )
    assert (shadow[:15, 15:] == 0).any()
    assert (shadow[15:] == 1).all()
    assert (shadow[:, :15] == 1).all()


@pytest.mark.parametrize("thickness", [0, 0.02])
def test_the_thinnest_strut_of_a_grid_is_on_its_rim(thickness):
    found = lamp.report(lamp.grid(4, 2, 0.2, thickness=thickness))
    # The rim runs from x = 0.95 to 1. Its walls are nearest beside the last hole's corner.
    way = unit(np.array((0.95, -1, 0.95)))
    middle = -0.5 * way[1]
    reach = middle + math.sqrt((0.5 - thickness) ** 2 - 0.25 + middle**2)
    assert found.thinnest_strut == pytest.approx(reach * abs(way @ unit(np.array((1, 1, 0)))), rel=0.02)
    assert np.sort(np.abs(found.strut_position)) == pytest.approx((0, 0.95, 0.975), abs=0.005)
    assert (found.islands, found.island_positions.shape) == (0, (0, 3))
    assert pickle.loads(pickle.dumps(found)).thinnest_strut == found.thinnest_strut


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lamp.grid(light=(0, 0, 0)), "light must be above the floor"),
        (lambda: lamp.shadow(square(1), light=(0, -1, 0)), "light must be above the floor"),
        (lambda: lamp.to_plane((0, 0, 0), plane=((0, -1, 0), 0)), "light must be above the floor"),
        (lambda: lamp.grid(radius=0.6), "cuts the floor; make radius at most 0.5"),
        (lambda: lamp.to_sphere((0, 0, 0), radius=0.6), "cuts the floor"),
        (lambda: lamp.grid(bar=1.2), "must be under 1"),
        (lambda: lamp.grid(bar=0), "bar must be positive"),
        (lambda: lamp.grid(cells=10**6), "cells must be from 1 to 512"),
        (lambda: lamp.grid(thickness=0.4), "thickness must be at most"),
        (lambda: lamp.grid(plane=((0, 0, 0), 0)), "normal must not be zero"),
        (lambda: lamp.grid(plane=(0, 1, 0)), r"plane must be \(normal, offset\)"),
        (lambda: lamp.shadow(square(1), resolution=10**6), "resolution must be from 1 to 16,384"),
        (lambda: lamp.shadow(square(1), led_radius=-1), "led_radius must be"),
        (lambda: lamp.shadow("lamp.stl"), "geometry must be"),
        (lambda: lamp.to_sphere(square(1, 2)), "must lie below the light, but vertex 0"),
        (lambda: lamp.project([1, 2], square(1)), "points must have shape"),
        (lambda: lamp.report(sdf.sphere(1)), "lamp must be a Mesh"),
        (
            lambda: lamp.report(lamp.grid(2, thickness=0.02), (0.3, 2, 0)),
            "give the light that it was made for",
        ),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize("extension", ["stl", "obj", "glb"])
def test_export_in_unitys_axes(extension, tmp_path):
    mesh, path = lamp.grid(3, light=(0, 1, 2), thickness=0.02), tmp_path / f"lamp.{extension}"
    mesh.save(path, world="unity")
    found = trimesh.load_mesh(path)
    assert found.is_volume
    assert found.bounds.mean(axis=0) == pytest.approx(mesh.bounds.mean(axis=0) * (1, 1, -1), abs=1e-6)
    loaded = lamp.report(sc.Mesh.load(path), (0, 1, -2))
    assert loaded.islands == 0
    assert loaded.thinnest_strut == pytest.approx(lamp.report(mesh, (0, 1, 2)).thinnest_strut, rel=1e-3)
