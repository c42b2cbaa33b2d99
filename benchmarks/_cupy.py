"""A plain CUDA sphere tracer in CuPy's RawKernel: one thread per pixel, fast math, rays clipped to a box."""

import math
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _formulas
from . import _lit_fields as lit
from ._pictures import EPSILON, MAX_STEPS, NORMAL_STEP, Picture, View

_BLOCK_WIDTH, _BLOCK_HEIGHT = 8, 16  # so that a warp covers 8 x 4 pixels


def _format_vector(components: ArrayLike) -> str:
    return "Vec3{" + ", ".join(f"{component:.9e}f" for component in np.asarray(components, float)) + "}"


_VECTORS = """
struct Vec3 { float x, y, z; };
__device__ Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
__device__ Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float length(Vec3 a) { return sqrtf(dot(a, a)); }
__device__ Vec3 normalize(Vec3 a) { return a * rsqrtf(dot(a, a)); }
__device__ Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
"""

_FOLDS = "\n".join(
    f"  p = fold(p) - {_format_vector(offset / 2**index)};" for index, offset in enumerate(_formulas.OFFSETS)
)
FRACTAL_FIELD = f"""
__device__ Vec3 fold(Vec3 p) {{
  float low = fminf(fabsf(p.x), fabsf(p.y)), high = fmaxf(fabsf(p.x), fabsf(p.y)), z = fabsf(p.z);
  return {{fminf(low, z), fmaxf(high, z), fmaxf(low, fminf(high, z))}};
}}
__device__ float evaluate_field(Vec3 p) {{
{_FOLDS}
  return length(p) - {0.3 / 2**_formulas.FOLDS}f;
}}
"""

_LIT_FIELD = f"""
__device__ float evaluate_field(Vec3 p) {{
  Vec3 q = p - {_format_vector(lit.BOX_CENTRE)}, r = p - {_format_vector(lit.TORUS_CENTRE)};
  q = Vec3{{fabsf(q.x), fabsf(q.y), fabsf(q.z)}} - {_format_vector([lit.BOX_HALF_SIZE] * 3)};
  float sphere = fmaxf(length(p) - 0.5f, 0.4f - length(p - {_format_vector(_formulas.BITE_CENTRE)}));
  float box = length({{fmaxf(q.x, 0.0f), fmaxf(q.y, 0.0f), fmaxf(q.z, 0.0f)}})
              + fminf(fmaxf(q.x, fmaxf(q.y, q.z)), 0.0f);
  float radial = sqrtf(r.x * r.x + r.z * r.z) - {lit.MAJOR_RADIUS}f;
  return fminf(sphere, fminf(box, sqrtf(radial * radial + r.y * r.y) - {lit.MINOR_RADIUS}f));
}}
"""

_TRACER = f"""
#define MISS __int_as_float(0x7f800000)

// The distance along a unit direction to the surface, or MISS.
__device__ float march_ray(Vec3 origin, Vec3 direction, float max_distance) {{
  Vec3 a = (BOUNDS_MIN - origin) / direction, b = (BOUNDS_MAX - origin) / direction;
  float t = fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fmaxf(fminf(a.z, b.z), 0.0f));
  float end = fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fminf(fmaxf(a.z, b.z), max_distance));
  for (int step = 0; step < {MAX_STEPS} && t <= end; ++step) {{
    float distance = evaluate_field(origin + direction * t);
    if (distance < {EPSILON}f) return t;
    t += distance;
  }}
  return MISS;
}}

__device__ Vec3 compute_normal(Vec3 p) {{
  float h = {NORMAL_STEP}f, value = evaluate_field(p);
  return normalize({{evaluate_field({{p.x + h, p.y, p.z}}) - value,
                    evaluate_field({{p.x, p.y + h, p.z}}) - value,
                    evaluate_field({{p.x, p.y, p.z + h}}) - value}});
}}

// It advances one unit of depth.
__device__ Vec3 generate_direction(int column, int row) {{
  return PER_COLUMN * (column + 0.5f) + PER_ROW * (row + 0.5f) + CORNER;
}}
"""

_DEPTH_KERNEL = """
extern "C" __global__ void render_frame(float* depths, Vec3* normals) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= WIDTH || row >= HEIGHT) return;
  Vec3 direction = generate_direction(column, row);
  float depth_per_t = rsqrtf(dot(direction, direction));
  direction = direction * depth_per_t;
  float t = march_ray(EYE, direction, MISS);
  depths[row * WIDTH + column] = t * depth_per_t;
  normals[row * WIDTH + column] = t < MISS ? compute_normal(EYE + direction * t) : Vec3{0, 0, 0};
}
"""

# The floor is intersected in closed form.
_LIT_KERNEL = f"""
__device__ Vec3 sample_spiral(Vec3 axis, int index, float rotation, float cosine) {{
  Vec3 u = normalize(cross(axis, fabsf(axis.z) < 0.9f ? Vec3{{0, 0, 1}} : Vec3{{1, 0, 0}}));
  float angle = {lit.GOLDEN_ANGLE}f * index + rotation;
  return axis * cosine + (u * cosf(angle) + cross(axis, u) * sinf(angle)) * sqrtf(1 - cosine * cosine);
}}

extern "C" __global__ void render_frame(float4* colors) {{
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= WIDTH || row >= HEIGHT) return;
  Vec3 direction = normalize(generate_direction(column, row)), to_sun = {_format_vector(lit.TO_SUN)};
  float floor_t = ({lit.FLOOR_HEIGHT}f - EYE.y) / direction.y;
  float t = fminf(march_ray(EYE, direction, floor_t), floor_t);
  Vec3 p = EYE + direction * t, normal = t < floor_t ? compute_normal(p) : Vec3{{0, 1, 0}};
  p = p + normal * {2 * EPSILON}f;
  float rotation = {lit.ROTATION_STEP}f * (column % 4 + 4 * (row % 4)), cosine = dot(normal, to_sun);
  int unoccluded_count = 0, unshadowed_count = 0;
  for (int i = 0; i < {lit.RAY_COUNT}; ++i) {{
    Vec3 ray = sample_spiral(normal, i, rotation, sqrtf(1 - (i + 0.5f) / {lit.RAY_COUNT}));
    bool hits_floor = p.y + {lit.OCCLUSION_RADIUS}f * ray.y < {lit.FLOOR_HEIGHT}f;
    unoccluded_count += !hits_floor && march_ray(p, ray, {lit.OCCLUSION_RADIUS}f) == MISS;
  }}
  for (int i = 0; i < SHADOW_RAY_COUNT && cosine > 0; ++i) {{
    float ray_cosine = 1 - (1 - SUN_COSINE) * (i + 0.5f) / SHADOW_RAY_COUNT;
    Vec3 ray = SHADOW_RAY_COUNT == 1 ? to_sun : sample_spiral(to_sun, i, rotation, ray_cosine);
    unshadowed_count += march_ray(p, ray, MISS) == MISS;
  }}
  float value = {lit.ALBEDO}f * ({lit.AMBIENT}f * unoccluded_count / {lit.RAY_COUNT}
                                 + cosine * unshadowed_count / SHADOW_RAY_COUNT);
  colors[row * WIDTH + column] = make_float4(value, value, value, 1);
}}
"""


def generate_molecule_field(atoms: NDArray[np.float64], blend: float) -> str:
    """The smooth union of spheres `atoms` (count, 4), each a centre and a radius, in constant memory."""
    initializers = ", ".join(f"{{{_format_vector(atom[:3])}, {atom[3]:.9e}f}}" for atom in atoms)
    return f"""
struct alignas(16) Atom {{ Vec3 centre; float radius; }};
__constant__ Atom atoms[{len(atoms)}] = {{{initializers}}};
__device__ float evaluate_field(Vec3 p) {{
  float a = 1e9f;
  for (int i = 0; i < {len(atoms)}; ++i) {{
    float b = length(p - atoms[i].centre) - atoms[i].radius, overlap = fmaxf({blend}f - fabsf(a - b), 0.0f);
    a = fminf(a, b) - overlap * overlap * {0.25 / blend}f;
  }}
  return a;
}}
"""


def create_marcher(field: str, bounds: ArrayLike, view: View) -> Callable[[], Picture]:
    """Renders depth and normals of the CUDA function `evaluate_field` into device arrays, and waits."""
    depth = cupy.empty((view.height, view.width), np.float32)
    normal = cupy.empty((view.height, view.width, 3), np.float32)
    launch = _compile_kernel(field + _TRACER + _DEPTH_KERNEL, bounds, view)

    def render_frame() -> Picture:
        launch(depth, normal)
        return Picture(depth, normal)

    return render_frame


def create_lit_renderer(angular_radius: float) -> Callable[[], Any]:
    """Renders the lit fields into a device array (height, width, 4), and waits."""
    color = cupy.empty((lit.VIEW.height, lit.VIEW.width, 4), np.float32)
    launch = _compile_kernel(
        _LIT_FIELD + _TRACER + _LIT_KERNEL,
        lit.SOLID_BOUNDS,
        lit.VIEW,
        SHADOW_RAY_COUNT=lit.RAY_COUNT if angular_radius else 1,
        SUN_COSINE=f"{math.cos(math.radians(angular_radius))}f",
    )

    def render_frame() -> Any:
        launch(color)
        return color

    return render_frame


def _compile_kernel(source: str, bounds: ArrayLike, view: View, **macros: object) -> Callable[..., None]:
    names = ("EYE", "BOUNDS_MIN", "BOUNDS_MAX", "PER_COLUMN", "PER_ROW", "CORNER")
    vectors = np.vstack([view.eye, bounds, view.direction_from_pixel().T])
    macros |= dict(
        zip(names, map(_format_vector, vectors), strict=True), WIDTH=view.width, HEIGHT=view.height
    )
    header = "".join(f"#define {name} ({value})\n" for name, value in macros.items())
    kernel = cupy.RawKernel(header + _VECTORS + source, "render_frame", options=("--use_fast_math",))
    grid = (math.ceil(view.width / _BLOCK_WIDTH), math.ceil(view.height / _BLOCK_HEIGHT))
    stream = cupy.cuda.get_current_stream()

    def launch(*outputs: Any) -> None:
        kernel(grid, (_BLOCK_WIDTH, _BLOCK_HEIGHT), outputs)
        stream.synchronize()

    return launch
