"""Ray and point queries on a scan of 100k triangles and on a made-up mesh of 5M, beside the fastest peer."""

import functools
import itertools
import multiprocessing
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import shadecast as sc

from ._mesh_peers import Array, Open3D, fastest, installed
from ._pictures import View, mask_difference, percentile_difference
from ._shapes import scene_of
from .harness import Agreement, Difference, Peer, Row, Settings, Skipped, compare, time_limit

# Both sides are exact, but for rounding: a ray at an edge may get the other triangle, or pass the outline.
HITS_PERCENT = 0.01


def knobbly_ring(side: int) -> tuple[Array, Array]:
    """A closed ring of 2 * side² triangles, with bumps of three sizes."""
    u, v = np.meshgrid(*[np.arange(side) * 2 * np.pi / side] * 2, indexing="ij")
    tube = 1.4 + sum(np.sin(3 * k * u + np.sin(v)) * np.cos(k * v + u) * 0.5 / k for k in (2, 9, 41))
    ring = 3.5 + tube * np.cos(v)
    vertices = np.stack([ring * np.cos(u), tube * np.sin(v) + np.sin(2 * u), ring * np.sin(u)], axis=-1)
    a = np.arange(side * side, dtype=np.uint32).reshape(side, side)
    b, c, d = np.roll(a, -1, 1), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 0)
    return vertices.reshape(-1, 3).astype(np.float32), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


class Subject:
    """One mesh, for us and for every peer."""

    def __init__(self, name: str, vertices: Array, faces: Array, threads: int) -> None:
        self.name, self.arrays, self.threads = name, (vertices, faces), threads
        self.mesh = sc.Mesh(vertices, faces)
        self.scene, self.rng = scene_of(self.mesh), np.random.default_rng(0)
        self.peer = functools.cache(lambda kind: kind(vertices, faces, threads))

    def race(
        self,
        title: str,
        ours: Callable[..., object],
        job: str,
        arrays: tuple[Array, ...],
        agreement: Agreement,
        target: float | None,
    ) -> list[Row]:
        peers = [
            Peer(kind.name, getattr(self.peer(kind), job)(*arrays), agreement, target)
            for kind in installed(job)
        ]
        return compare(f"{self.name}, {title}", lambda: ours(*arrays), fastest(peers))

    def rays(self, title: str, origins: Array, directions: Array, target: float) -> list[Row]:
        rays = tuple(
            np.array(each, np.float32, order="C") for each in np.broadcast_arrays(origins, directions)
        )
        rows = self.race(
            f"cast {title}, reading t", lambda *each: self.scene.cast(*each).t, "cast", rays, _same_t, target
        )
        return rows + self.race(
            f"occluded {title}", self.scene.occluded, "occluded", rays, _same_mask, target
        )

    def points(self, count: int) -> Array:
        low, high = self.mesh.bounds
        return np.asarray(self.rng.uniform(low, high, (count, 3)), np.float32)


@functools.lru_cache(1)
def _koala(settings: Settings) -> Subject:
    mesh = sc.Mesh.load(settings.file("koala.obj"))
    return Subject(
        "koala.obj", mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32), settings.threads
    )


@functools.lru_cache(1)
def _large(settings: Settings) -> Subject:
    return Subject("5M triangles", *knobbly_ring(1582), settings.threads)


def _coherent(subject: Subject) -> list[Row]:
    view = View(eye=(12, 4, 3), target=(0, 0.9, 0.3))
    row, column = np.indices((view.height, view.width)) + 0.5
    directions = np.dstack([column, row, np.ones_like(row)]) @ view.direction_from_pixel().T
    rows = subject.rays("2M camera rays", np.array(view.eye), directions, 2.5)
    pitch, turn = np.meshgrid(
        np.radians(np.linspace(-22.5, 22.5, 128)), np.arange(2048) * np.pi / 1024, indexing="ij"
    )
    sweep = np.dstack([np.cos(pitch) * np.cos(turn), np.sin(pitch), np.cos(pitch) * np.sin(turn)])
    return rows + subject.rays(
        "a 128 x 2048 lidar sweep", subject.mesh.bounds.mean(axis=0), sweep.reshape(-1, 3), 2.5
    )


def _random(subject: Subject) -> list[Row]:
    return subject.rays("1M random rays", subject.points(10**6), subject.rng.normal(size=(10**6, 3)), 1.2)


def _crossings(subject: Subject) -> list[Row]:
    rays = subject.points(200_000), subject.rng.normal(size=(200_000, 3)).astype(np.float32)
    return subject.race(
        "all crossings of 200k random rays",
        lambda *each: subject.scene.cast_all(*each).counts,
        "crossings",
        rays,
        _same_counts,
        None,
    )


def _points(subject: Subject) -> list[Row]:
    points, scene = (
        subject.points(10**10 // (len(subject.mesh.faces) + 10**5) // 100 * 100 + 8000),
        subject.scene,
    )
    title = f"{len(points):,} random points"

    def same_distance(ours: Array, theirs: Array) -> list[Difference]:
        return _same_values(*(np.linalg.norm(each - points, axis=1) for each in (ours, theirs)))

    return [
        *subject.race(
            f"closest to {title}",
            lambda each: scene.closest_point(each).position,
            "closest",
            (points,),
            same_distance,
            2,
        ),
        *subject.race(
            f"signed distance of {title}", scene.signed_distance, "signed", (points,), _same_values, 2
        ),
        *subject.race(f"contains {title}", scene.contains, "contains", (points,), _same_counts, None),
    ]


def _visibility(subject: Subject) -> list[Row]:
    """The peer builds its rays a few hundred points at a time, and skips those that go into the surface."""
    on, theirs = subject.mesh.sample(4096), subject.peer(Open3D)
    directions = subject.rng.normal(size=(1083, 3)).astype(np.float32)
    directions[:, 1] = np.abs(directions[:, 1])
    lifted = (on.position + 2e-5 * on.normal).astype(np.float32)

    def build_and_cast() -> Array:
        sums = []
        for points, normals in zip(np.array_split(lifted, 8), np.array_split(on.normal, 8), strict=True):
            point, direction = np.nonzero(normals @ directions.T > 0)
            blocked = theirs.occluded(points.take(point, 0), directions.take(direction, 0))()
            sums.append(np.bincount(point[~blocked], minlength=len(points)))
        return np.concatenate(sums)

    def same_sums(ours: Array, other: Array) -> list[Difference]:
        return [Difference("open rays", 100 * np.abs(ours - other).sum() / other.sum(), 0.1, "%")]

    ours = functools.partial(subject.scene.visibility, on.position, directions, normals=on.normal)
    return compare(
        f"{subject.name}, 4,096 points x 1,083 directions", ours, Peer("Open3D", build_and_cast, same_sums, 3)
    )


def _building(subject: Subject) -> list[Row]:
    targets = subject.mesh.sample(2).position.astype(np.float32)
    ray = 9 * targets, -targets

    def theirs(kind: Any) -> Array:
        return np.asarray(kind(*subject.arrays, subject.threads).cast(*ray)())

    peers = [Peer(kind.name, functools.partial(theirs, kind), _same_t, 1) for kind in installed("cast")]
    return compare(
        f"{subject.name}, from arrays to a first hit",
        lambda: scene_of(sc.Mesh(*subject.arrays)).cast(*ray).t,
        fastest(peers),
    )


def _on(
    subject: Callable[[Settings], Subject], job: Callable[[Subject], list[Row]]
) -> Callable[[Settings], list[Row]]:
    return lambda settings: job(subject(settings))


for _subject, _job in itertools.product(
    (_koala, _large), (_coherent, _random, _crossings, _points, _visibility, _building)
):
    globals()[f"bench{_subject.__name__}{_job.__name__}"] = _on(_subject, _job)


def bench_one_ray(settings: Settings) -> list[Row]:
    scene, origin, direction = _koala(settings).scene, np.array([12.0, 4, 3]), np.array([-12, -3.1, -2.7])
    return [
        time_limit("koala.obj, cast 1 ray, reading t", lambda: scene.cast(origin, direction).t, 4e-6),
        time_limit("koala.obj, occluded 1 ray", lambda: scene.occluded(origin, direction), 4e-6),
    ]


def bench_instances(settings: Settings) -> list[Row]:
    vertices, faces = knobbly_ring(6)
    rng, mesh, scene = np.random.default_rng(0), sc.Mesh(vertices, faces), sc.Scene()
    places = rng.uniform(-200, 200, (10_000, 3)).astype(np.float32)
    for place in places:
        scene.add(mesh, transform=sc.transforms.trs(place))
    placed = vertices + places[:, None]
    all_faces = (faces + len(vertices) * np.arange(len(places), dtype=np.uint32)[:, None, None]).reshape(
        -1, 3
    )
    origins, directions = rng.uniform(-200, 200, (2, 200_000, 3)).astype(np.float32)
    few = origins[:100], directions[:100]

    def move_and_cast() -> Array:
        index = int(rng.integers(len(places)))
        scene.set_transform(index, sc.transforms.trs(places[index]))
        return scene.cast(*few).t

    def rebuilt() -> Open3D:  # as one mesh, which is its quickest way
        return Open3D(placed.reshape(-1, 3), all_faces, settings.threads)

    title = "10,000 instances of 72 triangles"
    moving = Peer("Open3D", lambda: rebuilt().cast(*few)(), _same_t, 20)
    still = Peer("Open3D", rebuilt().cast(origins, directions), _same_t)
    rows = compare(f"{title}, move one and cast 100 rays", move_and_cast, moving)
    return rows + compare(f"{title}, cast 200k random rays", lambda: scene.cast(origins, directions).t, still)


def bench_memory(_: Settings) -> list[Row]:
    if sys.platform != "linux":
        raise Skipped("needs Linux's /proc")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
        sizes = fresh_process.submit(_bytes_a_triangle).result()
    return [
        Row(
            f"5M triangles, memory after {what}",
            f"{size:.0f} bytes a triangle",
            target="120",
            met=size <= 120,
        )
        for what, size in zip(("ray queries", "ray and point queries"), sizes, strict=True)
    ]


def _bytes_a_triangle() -> list[float]:
    def resident() -> int:
        return 1024 * int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    vertices, faces = knobbly_ring(1582)
    before, scene = resident(), scene_of(sc.Mesh(vertices, faces))
    scene.cast((0, 0, 0), (1, 0, 0))
    after_rays = resident()
    scene.closest_point((0, 0, 0))
    return [(each - before) / len(faces) for each in (after_rays, resident())]


def _same_t(ours: Array, theirs: Array) -> list[Difference]:
    ours, theirs = ours.ravel(), theirs.ravel()
    both = np.isfinite(ours) & np.isfinite(theirs)
    return [*_same_mask(np.isfinite(ours), np.isfinite(theirs)), *_same_values(ours[both], theirs[both])]


def _same_values(ours: Array, theirs: Array) -> list[Difference]:
    return [percentile_difference("values", np.abs(ours - theirs), 99.9, 1e-4)]


def _same_mask(ours: Array, theirs: Array) -> list[Difference]:
    return [mask_difference(ours.ravel(), theirs.ravel(), HITS_PERCENT)]


def _same_counts(ours: Array, theirs: Array) -> list[Difference]:
    return [Difference("rows", 100 * float(np.mean(ours != theirs)), HITS_PERCENT, "%")]
