"""Draws the picture in materials.md: python materials.py [OUTPUT]."""

import sys

import numpy as np

import shadecast as sc
from shadecast import math as m
from shadecast import sdf


def toon(s, light):
    brightness = m.max(m.dot(s.normal, light.direction), 0) * light.shadow
    return s.color * light.color * m.ceil(brightness * 3) / 3


def puffs(s):
    p = s.object_position
    return 60 * (0.38 - m.length(p) + 0.1 * m.sin(13 * p.x) * m.sin(11 * p.y + 1) * m.sin(12 * p.z + 2))


slopes = np.cos(np.indices((64, 64)).T * np.pi / 32) * (0.4, -0.4)
dimples = sc.Triplanar(sc.Texture(slopes / 2 + 0.5, data=True), size=0.15)
checks = sc.Texture(np.uint8([[170, 200], [200, 170]]).repeat(64, axis=0).repeat(64, axis=1))
materials = [
    sc.Material("#e8794a", "lambert"),
    sc.Material("#e8794a", "half_lambert"),
    sc.Material("#e8794a", smoothness=0.8),
    sc.Material("#ffc356", metallic=1, smoothness=0.7),
    sc.Material("#4a79e8", normal=dimples, smoothness=0.7),
    sc.Material("#58b368", lighting=toon),
    sc.Material("#9fd8ff", alpha=0.3, smoothness=0.9),
    sc.Material("#d94f70", alpha=lambda s: m.fract(6 * s.object_position.y), alpha_cutoff=0.5),
    sc.Volume(puffs, color=lambda s: m.mix((0.25, 0.3, 0.4), 1.3, s.object_position.y + 0.5)),
]

scene = sc.Scene(ambient=sc.Ambient(sky=(0.4, 0.45, 0.55), ground=0.15))
scene.add(sdf.plane(), sc.Material(lambda s: checks(s.position.xz), "lambert"))
for index, material in enumerate(materials):
    row, column = divmod(index, 5)
    place = sc.transforms.trs(position=(1.3 * (column - 2 + row / 2), 0.5, 1.9 * row))
    scene.add(sdf.sphere(0.5), material, place)
scene.add_light(sc.DirectionalLight((1, -1.6, -0.8)))

camera = sc.Camera.look_at((0, 6, 10), (0, 0.3, 0.9), fov=14, width=800, height=340)
frame = sc.render(scene, camera, samples=16, tone_map="neutral")
frame.save(sys.argv[1] if len(sys.argv) > 1 else "materials.jpg")
