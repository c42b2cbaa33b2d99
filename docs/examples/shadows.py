"""Draws one scene with each kind of shadow. Run it in docs/images."""

import numpy as np

import shadecast as sc
from shadecast import sdf

camera = sc.Camera.look_at((0.5, 2.6, 4), (0.1, 0.3, 0), fov=30, width=220, height=200)


def picture(sun=None, **options):
    scene = sc.Scene(ambient=0.9 if sun is None else 0.2)
    scene.add(sdf.plane())
    scene.add(
        sdf.torus(0.45, 0.14).rotate(90, (1, 0, 0)).translate((-0.3, 0.59, -0.3)),
        sc.Material(color="#e8794a"),
    )
    scene.add(sdf.box(0.4).rotate(30).translate((0.3, 0.2, 0.6)), sc.Material(color="#4a90e8"))
    if sun is not None:
        scene.add_light(sc.DirectionalLight((1, -1.2, -0.3), **sun))
    return sc.render(scene, camera, outputs="color", samples=8, **options).color[..., :3]


pictures = [
    picture({}),
    picture({"angular_radius": 6}),
    picture({"shadows": sc.ShadowSettings(resolution=96)}),
    picture(ambient_occlusion=sc.AmbientOcclusion(distance=1)),
]
sc.image.save("shadows.png", np.hstack(pictures))
