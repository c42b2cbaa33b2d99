"""Open3D, embreex, libigl and point-cloud-utils behind one face. Each gets input in its own layout."""

import dataclasses
import importlib.util
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import open3d
from numpy.typing import NDArray

from .harness import Peer

Array = NDArray[Any]
Job = Callable[[], Array]


class Open3D:
    name, module = "Open3D", "open3d"

    def __init__(self, vertices: Array, faces: Array, threads: int) -> None:
        self.scene, self.threads = open3d.t.geometry.RaycastingScene(nthreads=threads), threads
        self.add(vertices, faces)

    def add(self, vertices: Array, faces: Array) -> None:
        tensor = open3d.core.Tensor.from_numpy
        self.scene.add_triangles(
            tensor(np.asarray(vertices, np.float32)), tensor(np.asarray(faces, np.uint32))
        )

    def cast(self, origins: Array, directions: Array) -> Job:
        rays = _rays(origins, directions)
        return lambda: self.scene.cast_rays(rays, nthreads=self.threads)["t_hit"].numpy()

    def occluded(self, origins: Array, directions: Array) -> Job:
        rays = _rays(origins, directions)
        return lambda: self.scene.test_occlusions(rays, nthreads=self.threads).numpy()

    def crossings(self, origins: Array, directions: Array) -> Job:
        rays = _rays(origins, directions)
        return lambda: np.diff(
            self.scene.list_intersections(rays, nthreads=self.threads)["ray_splits"].numpy()
        )

    def closest(self, points: Array) -> Job:
        tensor = open3d.core.Tensor(points)
        return lambda: self.scene.compute_closest_points(tensor, nthreads=self.threads)["points"].numpy()

    def signed(self, points: Array) -> Job:
        tensor = open3d.core.Tensor(points)
        return lambda: self.scene.compute_signed_distance(tensor, nthreads=self.threads).numpy()

    def contains(self, points: Array) -> Job:
        tensor = open3d.core.Tensor(points)
        return lambda: self.scene.compute_occupancy(tensor, nthreads=self.threads).numpy() > 0


class Embreex:
    name = module = "embreex"

    def __init__(self, vertices: Array, faces: Array, threads: int) -> None:
        from embreex import mesh_construction, rtcore_scene

        self.scene = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(self.scene, np.asarray(vertices, np.float32), faces.view(np.int32))

    def cast(self, origins: Array, directions: Array) -> Job:
        def run() -> Array:
            t = self.scene.run(origins, directions, query="DISTANCE")
            return np.asarray(np.where(t < 1e30, t, np.inf))

        origins, directions = (np.ascontiguousarray(each.reshape(-1, 3)) for each in (origins, directions))
        return run

    def occluded(self, origins: Array, directions: Array) -> Job:
        origins, directions = (np.ascontiguousarray(each.reshape(-1, 3)) for each in (origins, directions))
        return lambda: self.scene.run(origins, directions, query="OCCLUDED") != -1


class Libigl:
    name, module = "libigl", "igl"

    def __init__(self, vertices: Array, faces: Array, threads: int) -> None:
        import igl

        self.mesh = vertices.astype(np.float64), faces.astype(np.int64)
        self.tree, self.winding = igl.AABB(), igl.FastWindingNumberBVH()
        self.tree.init(*self.mesh)
        self.winding.init(*self.mesh)

    def closest(self, points: Array) -> Job:
        doubles = points.astype(np.float64)
        return lambda: self.tree.squared_distance(*self.mesh, doubles)[2]

    def signed(self, points: Array) -> Job:
        doubles, inside = points.astype(np.float64), self.contains(points)
        return lambda: np.sqrt(self.tree.squared_distance(*self.mesh, doubles)[0]) * np.where(inside(), -1, 1)

    def contains(self, points: Array) -> Job:
        doubles = points.astype(np.float64)
        return lambda: self.winding.winding_number(doubles) > 0.5


class PointCloudUtils:
    """Only its rays: its point queries are libigl's, with the tree built again on every call."""

    name, module = "point-cloud-utils", "point_cloud_utils"

    def __init__(self, vertices: Array, faces: Array, threads: int) -> None:
        import point_cloud_utils

        self.scene = point_cloud_utils.RayMeshIntersector(
            np.asarray(vertices, np.float32), faces.view(np.int32)
        )

    def cast(self, origins: Array, directions: Array) -> Job:
        origins, directions = (np.ascontiguousarray(each.reshape(-1, 3)) for each in (origins, directions))
        return lambda: self.scene.intersect_rays(origins, directions)[2]


def installed(job: str) -> list[Any]:
    """The classes that offer this job."""
    kinds: list[Any] = [Open3D, Embreex, Libigl, PointCloudUtils]
    return [each for each in kinds if hasattr(each, job) and importlib.util.find_spec(each.module)]


def fastest(peers: Iterable[Peer]) -> Peer:
    """By the better of two runs, or by one if it is far behind."""
    times: dict[Peer, float] = {}
    for peer in peers:
        for _ in range(2):
            start = time.perf_counter()
            peer.run()
            times[peer] = min(time.perf_counter() - start, times.get(peer, np.inf))
            if times[peer] > max(0.5, 2 * min(times.values())):
                break
    best = min(times, key=lambda peer: times[peer])
    others = ", ".join(peer.name for peer in times if peer is not best)
    return dataclasses.replace(best, name=f"{best.name} (ahead of {others})") if others else best


def _rays(origins: Array, directions: Array) -> Any:
    return open3d.core.Tensor.from_numpy(np.concatenate([origins, directions], axis=-1))
