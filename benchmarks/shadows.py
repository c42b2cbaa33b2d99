"""Shadow maps of a mesh against Open3D's rays and llvmpipe's rasteriser, and sampling against NumPy."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shadecast as sc
from shadecast.lights import AnyLight

from . import _llvmpipe
from ._memory import peak_of
from ._pictures import mask_difference, percentile_difference
from ._shapes import scene_of
from .harness import Difference, Peer, Row, Settings, close, compare

Depths = NDArray[np.float32]

SUN = sc.DirectionalLight((-1, -2, -1))
CASES: dict[str, tuple[AnyLight, int]] = {
    "2048² directional map": (SUN, 2048),
    "6 x 1024² cube map": (sc.PointLight((3, 2.5, 1)), 1024),
}


def _open3d(mesh: sc.Mesh, cameras: tuple[sc.Camera, ...], threads: int) -> Callable[[], list[Depths]]:
    """Its rays are made beforehand, and are not timed."""
    import open3d  # after shadecast, also in bench_memory's new processes: it brings an older TBB

    scene = open3d.t.geometry.RaycastingScene(nthreads=threads)
    scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    rays = [open3d.core.Tensor(np.dstack(each.rays(normalize=False, dtype=np.float32))) for each in cameras]
    return lambda: [scene.cast_rays(each, nthreads=threads)["t_hit"].numpy() for each in rays]


def _rasteriser(mesh: sc.Mesh, shadows: sc.ShadowMap) -> tuple[str, Callable[[], Depths]]:
    """A depth-only pass, read back as projected depth with row 0 on top."""
    name, context = _llvmpipe.open_context()
    program = context.program(
        """#version 330
        uniform mat4 clip_from_world;
        in vec3 position;
        void main() { gl_Position = clip_from_world * vec4(position, 1); }""",
        "#version 330\nvoid main() {}",
    )
    vertices = context.buffer(mesh.vertices.astype(np.float32))
    triangles = context.vertex_array(program, vertices, "position", index_buffer=context.buffer(mesh.faces))
    target = context.framebuffer(depth_attachment=context.depth_renderbuffer(shadows.depth.shape[1:]))
    target.use()
    context.enable(context.DEPTH_TEST)
    matrices = np.diag([1, -1, 1, 1]) @ shadows.projection_matrices() @ shadows.view_matrices()
    depths = np.empty_like(shadows.depth)

    def draw() -> Depths:
        for matrix, image in zip(matrices.astype(np.float32), depths, strict=True):
            program["clip_from_world"].write(matrix.tobytes(order="F"))
            target.clear()
            triangles.render()
            target.read_into(image, attachment=-1, components=1, dtype="f4")
        return depths

    return name, draw


def _same_depths(ours: Depths, theirs: Depths, miss: float, hits_percent: float) -> list[Difference]:
    both = (ours < miss) & (theirs < miss)
    return [
        mask_difference(ours < miss, theirs < miss, hits_percent),
        percentile_difference("depth", np.abs(ours[both] - theirs[both]), 99, 1e-4),
    ]


def bench_maps(settings: Settings) -> list[Row]:
    mesh = sc.Mesh.load(settings.file("koala.obj"))
    scene, rows = scene_of(mesh), []
    for name, (light, resolution) in CASES.items():
        ours = partial(sc.shadow_map, scene, light, resolution)
        shadows = ours()
        rows += compare(
            f"koala.obj, {name}",
            ours,
            Peer(
                "Open3D",
                _open3d(mesh, shadows.cameras, settings.threads),
                lambda a, b: _same_depths(a.depth, np.array(b), np.inf, 0.01),
                target=4,
            ),
            Peer(
                *_rasteriser(mesh, shadows), lambda a, b: _same_depths(a.values("projected"), b, 1, 0.05), 1.5
            ),
        )
    return rows


def _numpy_tent(depth: Depths, texel_from_world: NDArray[np.float32], points: NDArray[np.float32]) -> Any:
    """Unity's medium filter: 36 comparisons, each weighted by its texel's share of a tent."""
    x, y, z = (points @ texel_from_world[:, :3].T + texel_from_world[:, 3]).T.copy()
    taps = []
    for at in x, y:
        first = np.floor(at - 2.5)
        borders = [np.clip((first + np.float32(i) - at) / 2.5, -1, 1) for i in range(7)]
        taps.append((first.astype(np.intp), np.diff([u * (1 - np.abs(u) / 2) for u in borders], axis=0)))
    (left, across), (top, down) = taps
    corner, texels, lit = top * len(depth) + left, depth.ravel(), np.zeros_like(z)
    for row in range(6):
        lit += down[row] * sum(
            across[i] * (texels[row * len(depth) + i :].take(corner) >= z) for i in range(6)
        )
    return lit


def bench_sampling(settings: Settings) -> list[Row]:
    mesh = sc.Mesh.load(settings.file("koala.obj"))
    shadows = sc.shadow_map(mesh, SUN, 2048)
    view = shadows.cameras[0]
    # Behind the koala, where no bias matters, so that NumPy need not work one out.
    pixels = np.random.default_rng(0).uniform(6, 2042, (2_000_000, 2))
    points = view.unproject(np.full(len(pixels), 2 * view.far), pixels).astype(np.float32)
    texel_from_world = np.diag([view.focal[0], -view.focal[1], -1]) @ view.view_matrix()[:3]
    texel_from_world[:2, 3] += view.center
    theirs = partial(_numpy_tent, shadows.depth[0], texel_from_world.astype(np.float32), points)
    peer = Peer("NumPy", theirs, close(1e-3), target=10)
    return compare("Tent-filtered shadow of 2M scattered points", partial(shadows.sample, points), peer)


def _mapping(path: Path, case: str) -> Callable[[], int]:
    mesh = sc.Mesh.load(path)
    return lambda: sc.shadow_map(mesh, *CASES[case]).depth.nbytes


def bench_memory(settings: Settings) -> list[Row]:
    rows = []
    for case in CASES:
        kept, peak = peak_of(partial(_mapping, settings.file("koala.obj"), case))
        found = f"{kept / 1e6:.0f} MB of map + {(peak - kept) / 1e6:.0f} MB"
        rows.append(
            Row(f"koala.obj, {case}, peak memory", found, target="map + 100 MB", met=peak - kept <= 1e8)
        )
    return rows
