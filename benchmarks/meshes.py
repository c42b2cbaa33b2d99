"""Frames of a scanned mesh of 100k triangles, against Open3D, which also uses Embree, and a rasteriser."""

import numpy as np

import shadecast as sc

from ._mesh_peers import Open3D
from ._pictures import Picture, Tolerance, View, renderer
from ._rasteriser import rasteriser
from ._shapes import scene_of
from .harness import Peer, Row, Settings, compare

VIEW = View(eye=(12, 4, 3), target=(0, 0.9, 0.3))


def bench_frame(settings: Settings) -> list[Row]:
    mesh = sc.Mesh.load(settings.file("koala.obj"))
    theirs = Open3D(mesh.vertices, mesh.faces, settings.threads).scene
    camera_from_world = np.eye(4)
    camera_from_world[:3] = np.column_stack([VIEW.axes(), -VIEW.axes() @ VIEW.eye])

    def cast() -> Picture:
        rays = theirs.create_rays_pinhole(VIEW.intrinsics(), camera_from_world, VIEW.width, VIEW.height)
        hits = theirs.cast_rays(rays, nthreads=settings.threads)
        return Picture(hits["t_hit"].numpy(), hits["primitive_normals"].numpy())

    return compare(
        "koala.obj, 1080p depth and normals",
        renderer(scene_of(mesh), VIEW),
        Peer("Open3D", cast, Tolerance(0.01, percentile=99.9, depth=1e-4, degrees=0.01), target=7),
        # A rasteriser snaps vertices to 1/256 of a pixel, and this one takes normals from differences.
        Peer(
            *rasteriser(mesh.vertices, mesh.faces, VIEW),
            Tolerance(0.05, percentile=99, depth=1e-3, degrees=1),
            target=2,
        ),
    )
