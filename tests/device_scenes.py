"""Scenes that between them use every part of the device kernels. Each gives the arguments of `render`."""

import numpy as np

import shadecast as sc
from shadecast import math as m
from shadecast import sdf
from solids import cube, scene_of, wall

CAMERA = sc.Camera.look_at((2.1, 2.3, 4.7), (0, 0.3, 0), fov=40, width=101, height=75)
MAP_ORIGIN = np.array([594_000.0, 31.0, 5_763_000.0])


def make_ball_mesh():
    return sdf.sphere(0.6).to_mesh(0.15)


def make_lit_scene(*lights, offset=(0, 0, 0)):
    scene = sc.Scene(ambient=0.2, background="#dfe5ee")
    bowl = sdf.sphere(0.7) - sdf.sphere(0.55).translate((0, 0.4, 0.3))
    for geometry, position, color in (
        (sdf.plane(), (0, -0.5, 0), 0.8),
        (bowl, (-0.9, 0.2, 0), "#e8794a"),
        (make_ball_mesh(), (0.9, 0.3, 0), "#4a9fe8"),
    ):
        scene.add(geometry, sc.Material(color), sc.transforms.trs(position=np.add(position, offset)))
    for light in lights:
        scene.add_light(light)
    return scene


def hard_shadows():
    lights = sc.DirectionalLight((1, -2, -1)), sc.SpotLight((0, 3, 2), (0, -1, -0.7), intensity=8, range=9)
    return make_lit_scene(*lights), CAMERA, {"samples": 4, "tone_map": "neutral"}


def soft_shadows_and_occlusion():
    lights = sc.DirectionalLight((1, -2, -1), angular_radius=8), sc.PointLight((1, 3, 2), radius=0.4)
    return make_lit_scene(*lights), CAMERA, {"ambient_occlusion": sc.AmbientOcclusion(1, 16)}


def shadow_maps():
    lights = (
        sc.DirectionalLight((1, -2, -1), shadows=sc.ShadowSettings(resolution=256, cascades=2)),
        sc.PointLight((1, 3, 2), intensity=5, shadows=sc.ShadowSettings(resolution=128, filter="box3")),
    )
    return make_lit_scene(*lights), CAMERA, {"workflow": "gamma"}


def map_coordinates():
    camera = sc.Camera.look_at(MAP_ORIGIN + CAMERA.position, MAP_ORIGIN, fov=40, width=101, height=75)
    scene = make_lit_scene(sc.DirectionalLight((1, -2, -1)), offset=MAP_ORIGIN)
    for step in range(6):  # enough for the instance BVH
        scene.add(cube(), transform=sc.transforms.trs(np.add(MAP_ORIGIN, (step - 3, -0.5, -2)), scale=0.6))
    return scene, camera, {}


def instances():
    rng, scene, ball = np.random.default_rng(1), scene_of(sdf.plane(offset=-1.5)), make_ball_mesh()
    for index in range(300):
        geometry = (cube(), ball, sdf.torus(0.5, rng.uniform(0.1, 0.3)))[index % 3]
        transform = sc.transforms.trs(rng.uniform(-1.5, 1.5, 3), scale=rng.uniform(0.1, 0.3, 3))
        scene.add(geometry, sc.Material(rng.random(3)), transform)
    return scene, CAMERA, {}


def many_kinds_of_field():
    scene, shape = sc.Scene(), sdf.box(0.3)
    for index in range(14):
        shape |= sdf.sphere(0.1).translate((0.2, 0.03 * index, 0))
        scene.add(shape, transform=sc.transforms.trs((index % 5 * 0.7 - 1.5, index // 5 * 0.7 - 0.5, 0)))
    return scene, CAMERA, {}


def blended_spheres():
    centres = np.random.default_rng(2).uniform(-1, 1, (600, 3))
    return (
        scene_of(sdf.union(*(sdf.sphere(0.12).translate(each) for each in centres), smooth=0.05)),
        CAMERA,
        {},
    )


def transparency():
    scene = make_lit_scene(sc.DirectionalLight((1, -2, -1)))
    for index in range(20):  # more layers than a round of the k-buffer holds
        scene.add(wall(1 + index / 30, 0.5), sc.Material((index / 20, 0.5, 0.2), alpha=0.08))
    scene.add(
        sdf.sphere(0.5).translate((0, 1.2, 0)),
        sc.Volume(lambda s: 2 + m.sin(9 * s.position.x), (1, 0.6, 0.2)),
    )
    scene.add(sdf.box(0.8).translate((-1.5, 1.2, 0)), sc.Material(model="mask"))
    scene.add(sdf.sphere(0.7).translate((-1.9, 1.2, -0.5)), sc.Material("#44aa44", inside_mask=1))
    return scene, CAMERA, {}


def textures():
    pixels = np.random.default_rng(3).random((16, 16, 3))
    scene = sc.Scene()
    scene.add(wall(-1, 2), sc.Material(sc.Texture(pixels), normal=sc.Texture(pixels * 0.2 + (0.4, 0.4, 0.8))))
    scene.add(sdf.sphere(0.8), sc.Material(sc.Triplanar(sc.Texture(pixels))))
    return scene, CAMERA, {}


def stored_fields():
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, 12)] * 3, indexing="ij")
    outline = np.exp(2j * np.pi * np.arange(200) / 200) * (0.6 + 0.1 * np.cos(np.arange(200) * np.pi / 20))
    shapes = (
        sdf.grid(np.sqrt(x * x + y * y + z * z) - 0.6).translate((-1.4, 0, 0)),
        sdf.mesh(make_ball_mesh()) - sdf.box(0.6).translate((0.3, 0.3, 0.3)),
        sdf.polygon(np.column_stack([outline.real, outline.imag])).extrude(0.3).translate((1.4, 0, 0)),
    )
    return scene_of(*shapes), CAMERA, {}


def formula_with_a_loop():
    def field(p):
        return m.loop(400, lambda i, value: value + m.sin(p.x * 3 + i) / 400, m.dot(p, p) - 1)

    return scene_of(sdf.custom(field, bounds=((-1.5,) * 3, (1.5,) * 3))), CAMERA, {}


SCENES = (
    hard_shadows,
    soft_shadows_and_occlusion,
    shadow_maps,
    map_coordinates,
    instances,
    many_kinds_of_field,
    blended_spheres,
    transparency,
    textures,
    stored_fields,
    formula_with_a_loop,
)
