"""What a material's functions can read about the surface."""

import numpy as np
import pytest

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, pixel_rays, unit, wall
from stage import HEAD_ON, X, Y, assert_all, seen, staged, unlit

pytestmark = pytest.mark.usefixtures("every_device")

CAMERA = sc.Camera.look_at((0.5, 1, 3), (0, 0, 0), fov=20, width=37, height=29)
PLACED = sc.transforms.trs(position=(0.1, 0.2, 0), rotation=(20, -30, 10), scale=(3, 5, -2))


def ball(rings=12):
    from scipy.spatial import ConvexHull

    count = 2 * rings**2
    height, turn = np.linspace(-1, 1, 2 * count + 1)[1::2], np.arange(count) * np.pi * (3 - 5**0.5)
    points = np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(1 - height**2)[:, None]
    points = np.column_stack([points, height])
    return sc.Mesh(points, ConvexHull(points).simplices, normals=points)


@pytest.mark.parametrize("geometry", [wall(), sdf.plane((0, 0, 1))], ids=["mesh", "field"])
def test_positions_and_directions(geometry, simd_target):
    def read(function):
        return seen(unlit(function), geometry, PLACED, CAMERA)

    frame = sc.render(staged((geometry, None, PLACED)), CAMERA, ("position", "normal", "depth"))
    assert_all(read(lambda s: s.position), frame.position, 1e-3)
    assert_all(
        read(lambda s: s.object_position), sc.transforms.points(np.linalg.inv(PLACED), frame.position), 1e-3
    )
    assert_all(read(lambda s: s.depth)[..., 0], frame.depth, 1e-3)
    assert_all(read(lambda s: s.view_direction), -unit(pixel_rays(CAMERA)[1]))
    assert_all(read(lambda s: s.normal), -frame.normal)  # the mirror turns its back to the camera
    assert_all(read(lambda s: s.front), 0)
    assert_all(read(lambda s: s.object_normal), (0, 0, -1))


def test_texture_and_screen_coordinates():
    expected = np.dstack([X + 1, Y + 1, 0 * X]) / 2
    assert_all(seen(unlit(lambda s: m.vec3(s.uv, 0))), expected)
    assert_all(seen(unlit(lambda s: m.vec3(s.screen_uv, 0)), wall()), expected)


def test_ids_time_and_parameters():
    scene = staged((cube(), None), (wall(z=2), unlit(lambda s: (s.object_id, s.time, m.param("blue", 0.5)))))
    scene.remove(0)
    assert_all(sc.render(scene, HEAD_ON).color, (1, 0, 0.5, 1))
    assert_all(sc.render(scene, HEAD_ON, time=2, params={"blue": 3}).color, (1, 2, 3, 1))
    with pytest.raises(ValueError, match=r"\['blue'\]"):
        sc.render(scene, HEAD_ON, params={"red": 1})


def test_vertex_colours_are_interpolated(simd_target):
    plain = wall(half=1)
    colors = np.column_stack([(plain.vertices + 1) / 2, np.full(4, 0.25)])
    mesh = sc.Mesh(plain.vertices, plain.faces, colors=colors)
    assert_all(seen(unlit(lambda s: s.vertex_color.rga), mesh), np.dstack([X + 1, Y + 1, 0 * X + 0.5]) / 2)
    assert_all(seen(unlit(lambda s: s.vertex_color)), 1)


def test_the_tangent_frame_follows_the_texture_through_any_transform():
    tangent, bitangent = (
        seen(unlit(lambda s, name=name: getattr(s, name)), wall(), PLACED, CAMERA)
        for name in ("tangent", "bitangent")
    )
    assert_all(tangent, unit(PLACED[:3, 0]))
    assert_all(bitangent, unit(PLACED[:3, 1]))


def test_tangent_space_with_mirrored_texture_coordinates():
    floor = sc.Mesh([(-9, 0, -9), (0, 0, 9), (9, 0, -9)], [(0, 1, 2)], uv=[(0, 0), (0.5, 1), (1, 0)])
    assert_all(
        seen(unlit(lambda s: s.tangent_to_world((0.36, 0.48, 0.8))), floor, camera=CAMERA), (0.36, 0.8, 0.48)
    )


def test_a_field_has_a_tangent_frame_too():
    def volume(s):
        return m.dot(m.cross(s.tangent, s.bitangent), s.normal)

    assert_all(seen(unlit(volume), sdf.sphere(2)), 1)
    assert_all(seen(unlit(volume), sdf.plane(), camera=CAMERA), 1)


def test_meshes_are_smooth_or_flat_and_keep_hard_edges():
    inner = np.hypot(X, Y) < 0.9
    true = np.dstack([X, Y, np.sqrt(np.abs(1 - X**2 - Y**2))])
    assert_all(seen(unlit(lambda s: s.normal), ball())[inner], true[inner], 0.03)
    faces = sc.render(ball(), HEAD_ON).normal
    assert_all(seen(unlit(lambda s: s.normal, flat=True), ball()), faces * np.sign(faces[..., 2:]))
    assert_all(seen(unlit(lambda s: s.normal), cube(), camera=CAMERA), sc.render(cube(), CAMERA).normal)


@pytest.mark.parametrize("shadows", ["rays", "map"])
def test_a_smooth_mesh_has_no_jagged_terminator(shadows):
    camera = sc.Camera.orthographic((0, 0, 5), (0, 0, 0), size=2, width=128, height=128)
    with_shadows, without = (
        seen(
            sc.Material(1.0, "lambert"),
            ball(),
            camera=camera,
            lights=[sc.DirectionalLight((-1, -0.3, 0), shadows=each)],
        )
        for each in (shadows, None)
    )
    assert (np.abs(with_shadows - without) > 0.03).mean() < 0.001


@pytest.mark.parametrize(
    "function",
    [
        lambda s: m.vec3(s.uv, s.depth),
        lambda s: s.object_position * s.position,
        lambda s: (
            m.sin(s.uv.x) / m.exp(s.uv.y),
            m.atan(s.position.x, 9 + s.position.y),
            m.length(s.position - 3),
        ),
        lambda s: m.vec3(s.view_direction.x, s.screen_uv),
        lambda s: (s.depth**1.5, m.log(s.depth), m.smooth_min(s.depth, 3, 2)),
    ],
)
def test_derivatives_match_the_difference_between_pixels(function):
    def read(wrap):
        return seen(unlit(lambda s: wrap(function(s))), wall(), PLACED, CAMERA)

    down, across = np.gradient(read(m.vec3), axis=(0, 1))
    assert_all(read(m.ddx)[1:-1, 1:-1], across[1:-1, 1:-1], 2e-3)
    assert_all(read(m.ddy)[1:-1, 1:-1], -down[1:-1, 1:-1], 2e-3)


def test_the_footprint_is_a_pixel_and_wrapping_leaves_no_seam():
    assert_all(seen(unlit(lambda s: s.footprint)), 0.05)
    assert_all(seen(unlit(lambda s: s.footprint), samples=4), 0.025)
    assert_all(seen(unlit(lambda s: m.fwidth(m.fract(s.position.x * 4)))), 0.2)
