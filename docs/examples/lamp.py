"""Draws the grid lamp and its shadow. Run it in docs/images."""

import shadecast as sc
from shadecast import sdf

LIGHT = (0, 1.5, 0)

scene = sc.Scene(ambient=(0.05, 0.06, 0.09))
scene.add(sdf.plane(), sc.Material(color=0.8, model="lambert"))
lamp = sc.lamp.grid(cells=9, extent=7, bar=0.25, light=LIGHT, radius=0.6, thickness=0.02)
scene.add(lamp, sc.Material(color="#e8794a", model="lambert"), layers=0b11)
scene.add_light(sc.PointLight(LIGHT, color="#ffe2b0", intensity=3.5))
# This one lights only the lamp, whose outside would be black.
scene.add_light(sc.DirectionalLight((-1, -0.6, -0.6), intensity=0.7, layers=0b10, shadows=None))

camera = sc.Camera.look_at((1.7, 2.9, 4.6), (0, 0.3, 0), fov=36, width=600, height=338)
sc.image.save("lamp.png", sc.render(scene, camera, outputs="color", samples=16).color[..., :3])
