"""Small scenes that between them use every kind of thing that a scene can hold."""

import numpy as np

import shadecast as sc
from shadecast import math as m
from shadecast import patterns, sdf
from solids import cube, wall

CAMERA = sc.Camera.look_at((0.6, 2.2, 5), (0, 0.6, 0), fov=32, width=192, height=120)
SUN = sc.DirectionalLight((1, -2, -1))


def stage(*lights, floor=None):
    scene = sc.Scene(ambient=sc.Ambient(sky=(0.25, 0.3, 0.4), ground=0.1), background="#dfe5ee")
    scene.add(sdf.plane(), floor)
    for light in lights or [SUN]:
        scene.add_light(light)
    return scene


def solids():
    scene, drill = stage(), sdf.cylinder(0.3, 3)
    part = (sdf.sphere(0.7) & sdf.box(1.1)) - drill - drill.rotate(90, (1, 0, 0))
    scene.add(part.translate((-1.4, 0.55, 0)), sc.Material("#e8794a"))
    head = sdf.sphere(m.param("head", 0.3)).translate((0, 1.2, 0)).with_material(sc.Material("#4a9fe8"))
    scene.add(sdf.union(sdf.box((0.6, 1, 0.6)).twist(90).translate((0, 0.5, 0)), head, smooth=0.2))
    scene.add(sdf.menger_sponge(1.1, 2).translate((1.4, 0.55, 0)), sc.Material("#f2c14e"))
    return scene


def stored_fields():
    scene = stage()
    scene.add(sdf.polygon([(0, 0), (1, 0), (0.4, 0.4), (0.5, 1.3)]).extrude(0.3).translate((-2, 0, 0)))
    scene.add((sdf.mesh(cube()) - sdf.sphere(0.6).translate((1, 1, 1))).translate((-0.7, 0, 0)))
    samples = np.linalg.norm(np.mgrid[-1:1:9j, -1:1:9j, -1:1:9j], axis=0) - 0.6
    scene.add(sdf.grid(samples).displace(sdf.noise(0.1, 3)).translate((1.3, 0.6, 0)), sc.Material("#6ab04c"))
    return scene


def materials():
    scene = stage(floor=sc.Material(lambda s: m.mix(0.2, 0.8, patterns.checker(s.position.xz))))
    tiles = sc.Texture(
        np.uint8([[(230, 60, 40), (250, 240, 200)], [(250, 240, 200), (40, 90, 220)]]), filter="nearest"
    )
    ball = sdf.sphere(0.5)
    scene.add(ball.translate((-1.6, 0.5, 0)), sc.Material("#ffc356", metallic=1, smoothness=0.7))
    scene.add(ball.translate((-0.5, 0.5, 0)), sc.Material(sc.Triplanar(tiles, size=0.5), "half_lambert"))
    scene.add(wall(half=0.5), sc.Material(tiles, alpha=0.7), sc.transforms.translate((0.6, 0.5, 0.5)))
    scene.add(ball.translate((1.5, 0.5, 0)), sc.Volume(3, color=(0.2, 0.7, 0.3)))
    return scene


def lights():
    scene = stage(
        sc.PointLight((-2, 2, 1), color="#ffb070", intensity=4, radius=0.3),
        sc.SpotLight(
            (2, 3, 1), (-2, -3, -1), color="#70b0ff", intensity=12, shadows=sc.ShadowSettings(resolution=256)
        ),
    )
    scene.add(cube(), transform=sc.transforms.trs((-0.7, 0, -0.3), (0, 30, 0)))
    return scene


SCENES = {each.__name__: each for each in (solids, stored_fields, materials, lights)}
