"""Writes effects.png: six patterns, then edges, outlines, a normal map and a terrain."""

import numpy as np
from PIL import Image

import shadecast as sc
from shadecast import math as m
from shadecast import patterns, sdf

WIDTH, HEIGHT = 180, 135


def on_a_floor(pattern):
    def shader(s):
        p = m.vec2((s.uv.x - 0.5) * s.aspect, 1) * 4 / (1.12 - s.uv.y)
        return m.vec4(m.mix((0.02, 0.03, 0.08), (1, 0.85, 0.6), pattern(p)), 1)

    return sc.shade(shader, width=WIDTH, height=HEIGHT)


def on_white(frame):
    return sc.shade(lambda s: m.vec4(m.mix(1, s.frame.color.rgb, s.frame.color.a), 1), frame=frame)


scene = sc.Scene()
scene.add(sdf.box(1), material=sc.Material(color="#8fb8de"))
ball = scene.add(sdf.sphere(0.33).translate((0.35, 0.45, 0.45)), material=sc.Material(color="#e8794a"))
scene.add(sdf.torus(0.6, 0.12).translate((0, -0.2, 0)), material=sc.Material(color="#9ccc83"))
camera = sc.Camera.look_at((2.2, 1.5, 2.2), (0, 0, 0), fov=32, width=WIDTH, height=HEIGHT)
frame = sc.render(scene, camera, ("color", "depth", "normal", "object_id"), samples=4)
height = sc.shade(lambda s: patterns.fbm(s.pixel / 60, 4), width=WIDTH, height=HEIGHT)

pictures = [
    on_a_floor(lambda p: patterns.stripes(p.x, 0.5)),
    on_a_floor(patterns.checker),
    on_a_floor(lambda p: patterns.grid(p, 1, 0.08)),
    on_a_floor(lambda p: (patterns.value_noise(patterns.cells(p, 0.5) * 2) / 2 + 0.5) ** 2),
    on_a_floor(lambda p: m.smoothstep(-0.2, 0.5, patterns.fbm(p / 2))),
    on_a_floor(lambda p: patterns.scan(p, tiles=8, origin=(0, 7), every=2) ** 2),
    on_white(sc.effects.edges(frame)),
    on_white(sc.effects.outline(frame, 2)),
    on_white(sc.effects.outline(frame, 4, objects=ball, color="#ffcc00")),
]
tiles = [sc.color.encode(each)[..., :3] for each in pictures]
tiles.append(sc.color.to_uint8(height / 2 + 0.5)[..., None].repeat(3, axis=-1))
tiles.append(sc.image.normal_map(height, 45))
terrain = sc.render(sc.image.height_mesh(height, 45), width=WIDTH, height=HEIGHT, samples=4)
tiles.append(sc.color.encode(on_white(terrain))[..., :3])
sheet = np.vstack([np.hstack(tiles[:6]), np.hstack(tiles[6:])])
Image.fromarray(sheet).quantize(256, dither=Image.Dither.NONE).save("effects.png", optimize=True)
