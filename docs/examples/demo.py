"""Writes demo.png: a CSG solid, the folded fractal and a mesh. Name a mesh file to show that instead."""

import argparse

import numpy as np

import shadecast as sc
from shadecast import sdf


def trefoil(rings: int = 720, sides: int = 96) -> sc.Mesh:
    """A tube around a trefoil knot."""
    t = np.linspace(0, 2 * np.pi, rings, endpoint=False)[:, None]
    spine = np.hstack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)])
    along = np.roll(spine, -1, axis=0) - np.roll(spine, 1, axis=0)
    side = np.cross(along, (0, 0, 1))
    across = np.stack([side, np.cross(along, side)], axis=1)
    across /= np.linalg.norm(across, axis=-1, keepdims=True)
    angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    vertices = spine[:, None] + 0.55 * np.column_stack([np.cos(angle), np.sin(angle)]) @ across
    a = np.arange(rings * sides).reshape(rings, sides)
    b, c, d = np.roll(a, -1, 1), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 0)
    return sc.Mesh(vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))


def stand(mesh: sc.Mesh, x: float, size: float) -> np.typing.NDArray[np.float64]:
    """The transform that gives a mesh this size and stands it on the floor."""
    low, high = mesh.bounds
    scale = size / (high - low).max()
    foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
    return sc.transforms.trs(position=(x, 0, 0) - scale * foot, scale=scale)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("mesh", nargs="?", help="an OBJ, PLY, STL, GLB or glTF file")
parser.add_argument("--output", default="demo.png")
parser.add_argument("--device", default="cpu", help="cpu, cuda, cuda:N or emulator")
options = parser.parse_args()

drill = sdf.cylinder(0.33, 2)
solid = (sdf.sphere(0.8) & sdf.box(1.2)) - (drill | drill.rotate(90, (1, 0, 0)) | drill.rotate(90, (0, 0, 1)))
mesh = sc.Mesh.load(options.mesh) if options.mesh else trefoil()

scene = sc.Scene(ambient=(0.16, 0.18, 0.24), background="#dfe5ee")
scene.add(sdf.plane(), material=sc.Material(color="#e4e1dc"))
scene.add(solid.rotate(38).translate((-1.95, 0.6, 0)), material=sc.Material(color="#e8794a"))
scene.add(sdf.folded_fractal().scale(2).translate((0, 1, 0)), material=sc.Material(color="#f2c14e"))
scene.add(mesh, material=sc.Material(color="#4a9fe8"), transform=stand(mesh, x=2, size=1.65))
scene.add_light(sc.DirectionalLight((0.6, -1, -0.55), color=(1, 0.95, 0.86), intensity=0.9))
scene.add_light(sc.PointLight((2.5, 3, 5), intensity=9))

camera = sc.Camera.look_at(eye=(0, 3, 7.2), target=(0, 0.72, 0), fov=24, width=1280, height=600)
sc.render(scene, camera, outputs="color", samples=16, device=options.device).save(options.output)
print(f"wrote {options.output}")
