"""Frames on an NVIDIA GPU against Dr.Jit, a plain CUDA sphere tracer and Mitsuba.

Results stay on the device, and every time but the host's includes waiting for the device.
"""

import dataclasses
import importlib
import itertools
import multiprocessing
import os
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

import shadecast as sc
from shadecast import sdf
from shadecast._compute.devices import get_device
from shadecast.lights import AnyLight

from . import _formulas, _lit_fields, _shapes, materials
from ._pictures import EPSILON, Picture, Tolerance, View, mask_difference, percentile_difference, renderer
from .harness import Agreement, Difference, Peer, Row, Settings, Skipped, compare, duration

if TYPE_CHECKING:
    from shadecast._compute.cuda_device import CudaDevice

T = TypeVar("T")

# fields.py, pruning.py and meshes.py derive these tolerances.
FRACTAL_TOLERANCE = Tolerance(hits_percent=0.5, percentile=90, depth=5 * EPSILON, degrees=15, normal_block=24)
MOLECULE_TOLERANCE = Tolerance(hits_percent=3, percentile=90, depth=5 * EPSILON, degrees=10)
MESH_TOLERANCE = Tolerance(hits_percent=0.01, percentile=99.9, depth=1e-4, degrees=0.01)

MOLECULE_BLEND = 0.026
LIT_OPTIONS: dict[str, Any] = {
    "outputs": "color",
    "ambient_occlusion": sc.AmbientOcclusion(_lit_fields.OCCLUSION_RADIUS, _lit_fields.RAY_COUNT),
}
SHADOW_MAPS: dict[str, tuple[AnyLight, int]] = {
    "2048² directional map": (sc.DirectionalLight((-1, -2, -1)), 2048),
    "6 x 1024² cube map": (sc.PointLight((3, 2.5, 1)), 1024),
}
HOST_SECONDS_LIMIT = 60e-6
FIRST_FRAME_SECONDS_LIMIT = 1.0
HOST_OVERHEAD_BYTES_LIMIT = 150e6

_PEER_MODULES = {"CuPy": "._cupy", "Dr.Jit": "._drjit", "Mitsuba": "._mitsuba"}


def bench_card(_: Settings) -> list[Row]:
    gpu = _get_gpu()
    return [Row("GPU", f"{gpu.product_name}, {gpu.architecture}")]


def bench_fractal(_: Settings) -> list[Row]:
    case = _formulas.FRACTAL
    return _compare_with_peers(
        "traced fractal, 1080p depth and normals",
        _create_renderer(_shapes.scene_of(_shapes.traced_fractal()), case.view),
        partial(_compare_pictures, FRACTAL_TOLERANCE),
        2,
        {
            "Dr.Jit": lambda peer: peer.create_cuda_marcher(case),
            "CuPy": lambda peer: peer.create_marcher(peer.FRACTAL_FIELD, case.bounds, case.view),
        },
    )


def bench_lit_fields(_: Settings) -> list[Row]:
    def compare_shadows(name: str, angular_radius: float) -> list[Row]:
        return _compare_with_peers(
            f"lit fields, 1080p, {name}, occlusion of {_lit_fields.RAY_COUNT} rays",
            _create_renderer(_lit_fields.build_scene(angular_radius), _lit_fields.VIEW, **LIT_OPTIONS),
            partial(_compare_colors, {99: 0.02}),
            2,
            {
                "Dr.Jit": lambda peer: peer.create_cuda_lit_renderer(angular_radius),
                "CuPy": lambda peer: peer.create_lit_renderer(angular_radius),
            },
        )

    soft_name = f"soft shadows of {_lit_fields.RAY_COUNT} rays"
    return compare_shadows("hard shadows", 0) + compare_shadows(soft_name, 5)


def bench_molecule(settings: Settings) -> list[Row]:
    atoms, shape, view = _load_molecule(settings)

    def create_tracer(peer: Any) -> Any:
        return peer.create_marcher(peer.generate_molecule_field(atoms, MOLECULE_BLEND), shape.bounds, view)

    return _compare_with_peers(
        "molecule.csv, 1080p depth and normals",
        _create_renderer(_shapes.scene_of(shape), view),
        partial(_compare_pictures, MOLECULE_TOLERANCE),
        20,
        {"CuPy": create_tracer},
    )


def bench_koala_depth(settings: Settings) -> list[Row]:
    mesh = sc.Mesh.load(settings.file("koala.obj"))
    return _compare_with_peers(
        "koala.obj, 1080p depth and normals",
        _create_renderer(_shapes.scene_of(mesh), materials.VIEW),
        partial(_compare_pictures, MESH_TOLERANCE),
        1,
        {"Mitsuba": lambda peer: peer.create_depth_renderer(mesh, materials.VIEW)},
    )


def bench_koala_color(settings: Settings) -> list[Row]:
    model, scene = materials._koala(settings, on_floor=True), sc.Scene(ambient=0.0)
    material = sc.Material(sc.Texture(model.image), smoothness=materials.SMOOTHNESS)
    scene.add(sc.Mesh(model.vertices, model.faces, model.uv, model.normals), material)
    scene.add_light(sc.DirectionalLight(materials.SUN))
    return _compare_with_peers(
        "koala.obj on a floor, 1080p, textured PBR with shadows",
        _create_renderer(scene, materials.VIEW, outputs="color"),
        partial(_compare_colors, {50: 0.03, 95: 0.1}),  # the two BRDFs differ a little
        1,
        {"Mitsuba": lambda peer: peer.create_color_renderer(model, materials.VIEW)},
    )


def bench_shadow_maps(settings: Settings) -> list[Row]:
    gpu, mesh = _get_gpu(), sc.Mesh.load(settings.file("koala.obj"))
    scene = _shapes.scene_of(mesh)

    def compare_maps(name: str, light: AnyLight, resolution: int) -> list[Row]:
        def render_map() -> sc.ShadowMap:
            shadow_map = sc.shadow_map(scene, light, resolution, device="cuda")
            gpu.synchronize()
            return shadow_map

        factories = {"Mitsuba": lambda peer: peer.create_shadow_map_renderer(mesh, render_map().cameras)}
        return _compare_with_peers(f"koala.obj, {name}", render_map, _compare_shadow_maps, 1, factories)

    return [row for name, case in SHADOW_MAPS.items() for row in compare_maps(name, *case)]


def bench_host_time(_: Settings) -> list[Row]:
    gpu, view = _get_gpu(), _formulas.FRACTAL_VIEW
    scene, camera = _shapes.scene_of(_shapes.traced_fractal()), view.camera()
    cameras = itertools.cycle([camera, dataclasses.replace(view, eye=(1, 1, 2)).camera()])
    render = partial(sc.render, scene, outputs=("depth", "normal"), device="cuda")
    frame = render(camera)
    calls: dict[str, Callable[[], sc.Frame]] = {
        "new outputs": lambda: render(camera),
        "out=": lambda: render(camera, out=frame),
        "another camera": lambda: render(next(cameras)),
    }
    rows = []
    for name, call in calls.items():
        samples = []
        for _index in range(1000):
            gpu.synchronize()
            samples.append(_measure_seconds(call))
        seconds = statistics.median(samples)
        rows.append(_make_limit_row(f"host time of a repeated render, {name}", seconds, HOST_SECONDS_LIMIT))
    return rows


def bench_first_frame(settings: Settings) -> list[Row]:
    startup_seconds, shape_seconds = _run_in_new_process(_measure_first_frames, settings)
    return [
        Row("GPU: first frame of a process, with CUDA's initialization", duration(startup_seconds)),
        *(
            _make_limit_row(f"first frame of a new shape, {name}", seconds, FIRST_FRAME_SECONDS_LIMIT)
            for name, seconds in shape_seconds.items()
        ),
    ]


def bench_memory(settings: Settings) -> list[Row]:
    return _run_in_new_process(_measure_memory, settings)


def _get_gpu() -> "CudaDevice":
    try:
        return cast("CudaDevice", get_device("cuda"))
    except (ImportError, RuntimeError) as error:
        raise Skipped(str(error)) from error


def _create_renderer(scene: sc.Scene, view: View, **options: Any) -> Callable[[], sc.Frame]:
    gpu = _get_gpu()
    launch = renderer(scene, view, device="cuda", **options)

    def render_frame() -> sc.Frame:
        frame = launch()
        gpu.synchronize()
        return frame

    return render_frame


def _load_molecule(settings: Settings) -> tuple[NDArray[np.float64], sdf.Shape, View]:
    atoms = np.loadtxt(settings.file("molecule.csv"), delimiter=",", skiprows=1)
    shape = sdf.union(*(sdf.sphere(atom[3]).translate(atom[:3]) for atom in atoms), smooth=MOLECULE_BLEND)
    low, high = shape.bounds
    centre = (low + high) / 2
    return atoms, shape, View(tuple(centre + np.array([0.8, 0.9, 1.75]) * (high - low).max()), tuple(centre))


def _compare_with_peers(
    name: str,
    ours: Callable[[], object],
    agreement: Agreement,
    target: float,
    factories: dict[str, Callable[[Any], Any]],
) -> list[Row]:
    """Each factory gets its peer's module and returns the function to time. A missing peer is skipped."""
    name, peers, skipped_rows = f"GPU: {name}", [], []
    for peer_name, factory in factories.items():
        try:
            run = factory(importlib.import_module(_PEER_MODULES[peer_name], __package__))
        except (ImportError, Skipped) as reason:
            skipped_rows.append(Row(name, "", f"{peer_name} skipped: {reason}"))
        else:
            peers.append(Peer(peer_name, run, agreement, target))
    return compare(name, ours, *peers) + skipped_rows


def _copy_to_host(array: Any) -> NDArray[Any]:
    return np.asarray(array.get() if type(array).__module__ == "cupy" else array)


def _compare_pictures(tolerance: Tolerance, ours: sc.Frame, theirs: Picture) -> list[Difference]:
    depth, normal = np.asarray(ours.depth), np.asarray(ours.normal)
    their_depth, their_normal = map(_copy_to_host, theirs)
    their_picture = Picture(their_depth.reshape(depth.shape), their_normal.reshape(normal.shape))
    return tolerance(Picture(depth, normal), their_picture)


def _compare_colors(limits: dict[int, float], ours: sc.Frame, theirs: Any) -> list[Difference]:
    """`limits` maps a percentile to its limit. The sample patterns differ, so 4 x 4 means are compared."""
    shape = (ours.height // 4, 4, ours.width // 4, 4, -1)
    our_means, their_means = (
        _copy_to_host(color).reshape(shape).mean(axis=(1, 3)) for color in (ours.color, theirs)
    )
    errors = np.abs(our_means[..., :3] - their_means[..., :3]).max(axis=2)[our_means[..., 3] > 0]
    return [percentile_difference("4-pixel mean colour", errors, *limit) for limit in limits.items()]


def _compare_shadow_maps(ours: sc.ShadowMap, theirs: Any) -> list[Difference]:
    our_depth, their_depth = np.asarray(ours.depth).ravel(), _copy_to_host(theirs)
    both = np.isfinite(our_depth) & np.isfinite(their_depth)
    return [
        mask_difference(np.isfinite(our_depth), np.isfinite(their_depth), 0.01),
        percentile_difference("depth", np.abs(our_depth[both] - their_depth[both]), 99, 1e-4),
    ]


def _make_limit_row(name: str, seconds: float, limit: float) -> Row:
    return Row(f"GPU: {name}", duration(seconds), target=f"at most {duration(limit)}", met=seconds <= limit)


def _measure_seconds(call: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    call()
    return time.perf_counter() - start_time


def _run_in_new_process(function: Callable[[Settings], T], settings: Settings) -> T:
    _get_gpu()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, settings).result()


def _measure_first_frames(settings: Settings) -> tuple[float, dict[str, float]]:
    """The seconds of this process's first frame, and of the first frame of each later scene."""
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # or the driver would reuse machine code from an earlier run

    def measure(scene: sc.Scene, view: View, **options: Any) -> float:
        def render_first_frame() -> None:
            renderer(scene, view, device="cuda", **options)  # which renders once
            _get_gpu().synchronize()

        return _measure_seconds(render_first_frame)

    _, molecule, molecule_view = _load_molecule(settings)
    return measure(_shapes.scene_of(_shapes.bitten_sphere()), _formulas.BITTEN_VIEW), {
        "traced fractal": measure(_shapes.scene_of(_shapes.traced_fractal()), _formulas.FRACTAL_VIEW),
        "lit fields": measure(_lit_fields.build_scene(5), _lit_fields.VIEW, **LIT_OPTIONS),
        "molecule.csv": measure(_shapes.scene_of(molecule), molecule_view),
    }


def _measure_memory(settings: Settings) -> list[Row]:
    """The memory of a process that renders koala.obj. The scene's size is that of the mesh's arrays."""
    gpu, mesh = _get_gpu(), sc.Mesh.load(settings.file("koala.obj"))
    from shadecast._compute.cuda_driver import check_result, driver

    initial_free_bytes = check_result(driver.cuMemGetInfo()[:2])
    frame = _create_renderer(_shapes.scene_of(mesh), materials.VIEW)()
    used_bytes = gpu.get_used_bytes()
    reserved_bytes = initial_free_bytes - check_result(driver.cuMemGetInfo()[:2])
    output_bytes, scene_bytes = (
        frame.depth.nbytes + frame.normal.nbytes,
        mesh.vertices.nbytes + mesh.faces.nbytes,
    )
    rows = [
        Row(
            "GPU: device memory, koala.obj, 1080p depth and normals",
            f"{output_bytes / 1e6:.0f} MB of outputs + {(used_bytes - output_bytes) / 1e6:.1f} MB"
            f" (the driver reserved {reserved_bytes / 1e6:.0f} MB, besides its context)",
            target=f"outputs + 2 x {scene_bytes / 1e6:.1f} MB",
            met=used_bytes <= output_bytes + 2 * scene_bytes,
        )
    ]
    # Not getrusage: its peak carries over from the parent process.
    for kibibytes in re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
        peak_bytes = int(kibibytes) * 1024
        rows.append(
            Row(
                "GPU: peak host memory of the process, with the CUDA driver",
                f"{peak_bytes / 1e6:.0f} MB",
                target=f"outputs + {HOST_OVERHEAD_BYTES_LIMIT / 1e6:.0f} MB",
                met=peak_bytes <= output_bytes + HOST_OVERHEAD_BYTES_LIMIT,
            )
        )
    return rows
