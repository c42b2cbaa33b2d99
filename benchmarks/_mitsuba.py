"""Mitsuba's CUDA variant, which traces with OptiX. Frozen, so that no frame is traced again."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

import shadecast as sc

from ._drjit import add_synchronization, get_cuda_types
from ._pictures import Picture, View
from .harness import Skipped
from .materials import SMOOTHNESS, SUN, _Model

_VARIANT = "cuda_ad_rgb"


def create_depth_renderer(mesh: sc.Mesh, view: View) -> Callable[[], Picture]:
    """Renders depth and geometric normals into flat device arrays, and waits."""
    coefficients = np.vstack([np.zeros((2, 3)), view.eye, view.direction_from_pixel().T])

    def trace_frame(scene: Any, table: Any) -> tuple[Any, Any]:
        ray = _generate_rays(table, 1, view.width, view.height)
        hit = scene.ray_intersect(ray, mi.RayFlags.Minimal, True)
        return hit.t, dr.ravel(dr.select(hit.is_valid(), hit.n, 0))

    render_arrays = _freeze_tracer(trace_frame, mesh, coefficients)
    return lambda: Picture(*render_arrays())


def create_shadow_map_renderer(mesh: sc.Mesh, cameras: Sequence[sc.Camera]) -> Callable[[], Any]:
    """Renders the depths of all `cameras` into one flat device array in one launch, and waits."""
    width, height = cameras[0].width, cameras[0].height
    coefficients = []
    for camera in cameras:
        for corner, right, bottom in camera.rays([(0.0, 0.0), (width, 0), (0, height)], normalize=False):
            coefficients += [(right - corner) / width, (bottom - corner) / height, corner]

    def trace_maps(scene: Any, table: Any) -> Any:
        return scene.ray_intersect_preliminary(_generate_rays(table, len(cameras), width, height), True).t

    return _freeze_tracer(trace_maps, mesh, np.array(coefficients))


def create_color_renderer(model: _Model, view: View) -> Callable[[], Any]:
    """Renders the textured, shadowed `model` into a device tensor (height, width, 3), and waits."""
    mesh = _create_mesh(model.faces, model.vertices, model.normals, model.uv * (1, -1))
    texture = {"type": "bitmap", "bitmap": mi.Bitmap(model.image)}
    mesh.set_bsdf(mi.load_dict({"type": "principled", "base_color": texture, "roughness": 1 - SMOOTHNESS}))
    scene = _load_scene(
        integrator={"type": "direct", "emitter_samples": 1, "bsdf_samples": 0},
        sensor={
            "type": "perspective",
            "fov": view.fov,
            "fov_axis": "y",
            "to_world": mi.ScalarTransform4f().look_at(view.eye, view.target, (0, 1, 0)),
            "film": {
                "type": "hdrfilm",
                "width": view.width,
                "height": view.height,
                "rfilter": {"type": "box"},
            },
        },
        sun={"type": "directional", "direction": SUN, "irradiance": {"type": "rgb", "value": math.pi}},
        mesh=mesh,
    )
    frozen = dr.freeze(lambda scene: mi.render(scene, spp=1))
    return add_synchronization(lambda: frozen(scene))


def _create_mesh(faces: NDArray[Any], *vertex_attributes: NDArray[Any]) -> Any:
    get_cuda_types()
    mi.set_variant(_VARIANT)
    attributes = (mi.TensorXf(attribute.astype(np.float32)) for attribute in vertex_attributes)
    return mi.Mesh("mesh", mi.TensorXu(faces.astype(np.uint32)), *attributes)


def _load_scene(**objects: Any) -> Any:
    try:
        return mi.load_dict({"type": "scene", **objects})
    except RuntimeError as error:
        if "optix" not in str(error).lower():
            raise
        raise Skipped(f"Mitsuba needs the driver's OptiX library ({' '.join(str(error).split())})") from error


def _freeze_tracer(trace: Callable[..., Any], mesh: sc.Mesh, coefficients: NDArray[Any]) -> Callable[[], Any]:
    scene = _load_scene(mesh=_create_mesh(mesh.faces, mesh.vertices))
    frozen, table = dr.freeze(trace), mi.Float(coefficients.astype(np.float32).ravel())
    return add_synchronization(lambda: frozen(scene, table))


def _generate_rays(table: Any, camera_count: int, width: int, height: int) -> Any:
    """`table` has six vectors for each camera: per column, per row and corner, of origin and direction."""
    index = dr.arange(mi.UInt32, camera_count * width * height)
    x, y = mi.Float(index % width) + 0.5, mi.Float(index // width % height) + 0.5
    vectors = [dr.gather(mi.Vector3f, table, 6 * (index // (width * height)) + row) for row in range(6)]
    origin, direction = (vectors[row] * x + vectors[row + 1] * y + vectors[row + 2] for row in (0, 3))
    return mi.Ray3f(mi.Point3f(origin), direction)
