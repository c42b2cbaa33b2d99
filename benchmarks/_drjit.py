"""Sphere tracing by Dr.Jit's LLVM and CUDA back ends, frozen so that no frame is traced again."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import drjit as dr
import numpy as np

from . import _formulas
from ._formulas import Case, Field
from ._pictures import EPSILON, MAX_STEPS, NORMAL_STEP, Picture, View
from .harness import Skipped


class _Tracer:
    """The array types and elementary functions of one back end, and the sphere tracer over them."""

    def __init__(self, types: Any) -> None:
        self.types, self.round = types, dr.round
        self.sqrt, self.abs, self.minimum, self.maximum = dr.sqrt, dr.abs, dr.minimum, dr.maximum
        if (
            types is dr.llvm
        ):  # there, Dr.Jit's own handle NaN, which is slower, and LLVM 15 cannot compile them
            self.minimum = lambda a, b: dr.select(a < b, a, b)
            self.maximum = lambda a, b: dr.select(a > b, a, b)

    def generate_directions(self, view: View) -> tuple[Any, Any, Any]:
        """The column and row of each pixel, and a direction that advances one unit of depth."""
        per_column, per_row, corner = map(self.types.Array3f, view.direction_from_pixel().T.tolist())
        pixel = dr.arange(self.types.UInt32, view.width * view.height)
        column, row = pixel % view.width, pixel // view.width
        x, y = self.types.Float(column) + 0.5, self.types.Float(row) + 0.5
        return column, row, per_column * x + per_row * y + corner

    def march_rays(
        self, field: Field, bounds: Any, origin: Any, direction: Any, max_distance: Any = None
    ) -> tuple[Any, Any]:
        """The distance along each unit `direction`, and whether the ray hit."""
        a, b = ((self.types.Array3f(side) - origin) / direction for side in bounds)
        start, end = reduce(self.maximum, self.minimum(a, b), 0), reduce(self.minimum, self.maximum(a, b))
        if max_distance is not None:
            end = self.minimum(end, max_distance)

        def take_step(t: Any, _: Any, step_count: Any) -> tuple[Any, Any, Any]:
            distance = field(*(origin + t * direction))
            return dr.select(distance < EPSILON, t, t + distance), distance < EPSILON, step_count + 1

        t, hit, _ = dr.while_loop(
            (start, self.types.Bool(False), self.types.UInt32(0)),
            lambda t, hit, step_count: ~hit & (t <= end) & (step_count < MAX_STEPS),
            take_step,
        )
        return t, hit

    def compute_normals(self, field: Field, points: Any, hit: Any, default: tuple[int, int, int]) -> Any:
        """Forward differences where `hit`, and `default` elsewhere."""

        def differentiate(point: Any) -> Any:
            (x, y, z), h = point, NORMAL_STEP
            values = self.types.Array3f(field(x + h, y, z), field(x, y + h, z), field(x, y, z + h))
            return dr.normalize(values - field(x, y, z))

        return dr.if_stmt((points,), hit, differentiate, lambda _: self.types.Array3f(*default))


def marcher(case: Case, threads: int) -> Callable[[], Picture]:
    """Renders depth and normals on the CPU."""
    dr.set_thread_count(threads)
    render_arrays, view = _freeze_marcher(dr.llvm, case), case.view

    def render_frame() -> Picture:
        depth, normal = (np.asarray(np.from_dlpack(each), np.float32) for each in render_arrays())  # no copy
        return Picture(depth.reshape(view.height, view.width), normal.reshape(view.height, view.width, 3))

    return render_frame


def create_cuda_marcher(case: Case) -> Callable[[], Picture]:
    """Renders depth and normals into flat device arrays, and waits."""
    render_arrays = _freeze_marcher(get_cuda_types(), case)
    return add_synchronization(lambda: Picture(*render_arrays()))


def create_cuda_lit_renderer(angular_radius: float) -> Callable[[], Any]:
    """Renders the lit fields into a flat RGBA device array, and waits."""
    return add_synchronization(_freeze_lit_renderer(get_cuda_types(), angular_radius))


def get_cuda_types() -> Any:
    if not dr.has_backend(dr.JitBackend.CUDA):
        raise Skipped("Dr.Jit's CUDA back end did not initialize")
    return dr.cuda


def add_synchronization(launch: Callable[[], Any]) -> Callable[[], Any]:
    def run() -> Any:
        result = launch()
        dr.sync_thread()
        return result

    return run


def _freeze_marcher(types: Any, case: Case) -> Callable[[], tuple[Any, Any]]:
    tracer = _Tracer(types)
    field = case.field(tracer, float)

    def trace_frame(eye: Any) -> tuple[Any, Any]:
        _, _, direction = tracer.generate_directions(case.view)
        depth_per_t = dr.rsqrt(dr.squared_norm(direction))
        direction *= depth_per_t
        t, hit = tracer.march_rays(field, case.bounds, eye, direction)
        depth = dr.select(hit, t * depth_per_t, dr.inf)
        normal = tracer.compute_normals(field, eye + t * direction, hit, (0, 0, 0))
        return depth, dr.ravel(normal)

    frozen, eye = dr.freeze(trace_frame), types.Array3f(*case.view.eye)
    return lambda: frozen(eye)


def _freeze_lit_renderer(types: Any, angular_radius: float) -> Callable[[], Any]:
    """The same rays as the kernel in _cupy.py."""
    from . import _lit_fields as lit  # it imports shadecast, which a peer timed from process start must not

    tracer, vector = _Tracer(types), types.Array3f
    minimum, maximum, sphere = tracer.minimum, tracer.maximum, _formulas.bitten_field(tracer, float)
    shadow_ray_count = lit.RAY_COUNT if angular_radius else 1

    def evaluate_field(x: Any, y: Any, z: Any) -> Any:
        q = dr.abs(vector(x, y, z) - vector(lit.BOX_CENTRE)) - lit.BOX_HALF_SIZE
        r = vector(x, y, z) - vector(lit.TORUS_CENTRE)
        box = dr.norm(maximum(q, 0)) + minimum(reduce(maximum, q), 0)
        radial = dr.sqrt(r.x * r.x + r.z * r.z) - lit.MAJOR_RADIUS
        return minimum(sphere(x, y, z), minimum(box, dr.sqrt(radial * radial + r.y * r.y) - lit.MINOR_RADIUS))

    def average_rays(ray_count: int, is_unoccluded: Callable[[Any], Any]) -> Any:
        _, total = dr.while_loop(
            (types.Float(0), types.Float(0)),
            lambda index, total: index < ray_count,
            lambda index, total: (index + 1, total + dr.select(is_unoccluded(index), 1.0, 0.0)),
        )
        return total / ray_count

    def trace_frame(eye: Any) -> Any:
        column, row, direction = tracer.generate_directions(lit.VIEW)
        direction, to_sun = dr.normalize(direction), vector(lit.TO_SUN)
        floor_t = (lit.FLOOR_HEIGHT - eye.y) / direction.y
        t, hit = tracer.march_rays(evaluate_field, lit.SOLID_BOUNDS, eye, direction, floor_t)
        point = eye + dr.select(hit, t, floor_t) * direction
        normal = tracer.compute_normals(evaluate_field, point, hit, (0, 1, 0))
        origin, sun_cosine = point + 2 * EPSILON * normal, dr.dot(normal, to_sun)
        rotation = lit.ROTATION_STEP * types.Float(column % 4 + 4 * (row % 4))

        def sample_spiral(axis: Any, index: Any, cosine: Any) -> Any:
            u = dr.normalize(
                dr.cross(axis, dr.select(dr.abs(axis.z) < 0.9, vector(0, 0, 1), vector(1, 0, 0)))
            )
            y, x = dr.sincos(lit.GOLDEN_ANGLE * index + rotation)
            return axis * cosine + (u * x + dr.cross(axis, u) * y) * dr.sqrt(1 - cosine * cosine)

        def misses_solids(ray: Any, is_active: Any, max_distance: float) -> Any:
            end = dr.select(is_active, max_distance, -1.0)
            return is_active & ~tracer.march_rays(evaluate_field, lit.SOLID_BOUNDS, origin, ray, end)[1]

        def trace_occlusion_ray(index: Any) -> Any:
            ray = sample_spiral(normal, index, dr.sqrt(1 - (index + 0.5) / lit.RAY_COUNT))
            misses_floor = origin.y + lit.OCCLUSION_RADIUS * ray.y >= lit.FLOOR_HEIGHT
            return misses_solids(ray, misses_floor, lit.OCCLUSION_RADIUS)

        def trace_shadow_ray(index: Any) -> Any:
            cosine = 1 - (1 - math.cos(math.radians(angular_radius))) * (index + 0.5) / shadow_ray_count
            ray = sample_spiral(to_sun, index, cosine) if angular_radius else to_sun
            return misses_solids(ray, sun_cosine > 0, math.inf)

        ambient = lit.AMBIENT * average_rays(lit.RAY_COUNT, trace_occlusion_ray)
        value = lit.ALBEDO * (ambient + sun_cosine * average_rays(shadow_ray_count, trace_shadow_ray))
        return dr.ravel(types.Array4f(value, value, value, 1))

    frozen, eye = dr.freeze(trace_frame), vector(*lit.VIEW.eye)
    return lambda: frozen(eye)
