"""Lit fields with shadows and ambient occlusion, against the same rays cast by a shader on llvmpipe."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shadecast as sc
from shadecast import sdf

from . import _llvmpipe
from ._formulas import BITE_CENTRE
from ._pictures import EPSILON, MAX_STEPS, NORMAL_STEP, View, percentile_difference, renderer
from ._shapes import bitten_sphere
from .harness import Difference, Peer, Row, Settings, compare

VIEW = View(eye=(1.2, 2.4, 4.2), target=(0, -0.2, 0))
TO_SUN = np.array((1, 2, 1)) / math.sqrt(6)
ALBEDO, AMBIENT, REACH, RAYS = 0.7, 0.3, 0.5, 16
LOW, HIGH = (-2.0, -0.5, -0.6), (1.7, 0.5, 0.6)  # around all but the floor


def _scene(degrees: float) -> sc.Scene:
    scene = sc.Scene(ambient=AMBIENT)
    solids = (
        bitten_sphere()
        | sdf.box(0.8).translate((1.3, -0.1, 0))
        | sdf.torus(0.4, 0.2).translate((-1.3, -0.3, 0))
    )
    for shape in solids, sdf.plane((0, 1, 0), -0.5):
        scene.add(shape, sc.Material(color=ALBEDO, model="lambert"))
    scene.add_light(sc.DirectionalLight(-TO_SUN, angular_radius=degrees, shadow_samples=RAYS))
    return scene


def _shader(degrees: float) -> str:
    """The floor is met in closed form, and rays are clipped to the solids' box, as a careful author would."""
    return f"""
float field(vec3 p) {{
  vec3 q = abs(p - vec3(1.3, -0.1, 0)) - 0.4, r = p - vec3(-1.3, -0.3, 0);
  float ball = max(length(p) - 0.5, 0.4 - length(p - vec3{BITE_CENTRE}));
  float box = length(max(q, 0)) + min(max(q.x, max(q.y, q.z)), 0);
  return min(ball, min(box, length(vec2(length(r.xz) - 0.4, r.y)) - 0.2));
}}

// The distance to the solids, or 1e9.
float march(vec3 from, vec3 way, float reach, float epsilon) {{
  vec3 a = (vec3{LOW} - from) / way, b = (vec3{HIGH} - from) / way, near = min(a, b), far = max(a, b);
  float t = max(max(near.x, near.y), max(near.z, 0)), end = min(min(far.x, far.y), min(far.z, reach)), d = 1;
  for (int i = 0; i < {MAX_STEPS} && t <= end; ++i) {{
    d = field(from + t * way);
    if (d < epsilon) break;
    t += d;
  }}
  return d < epsilon ? t : 1e9;
}}

// Ray i of Vogel's spiral around an axis.
vec3 spoke(vec3 axis, int i, float cosine) {{
  vec3 u = normalize(cross(axis, abs(axis.z) < 0.9 ? vec3(0, 0, 1) : vec3(1, 0, 0)));
  float angle = 2.39996 * i + 0.392699 * dot(mod(floor(gl_FragCoord.xy), 4), vec2(1, 4));
  return axis * cosine + (u * cos(angle) + cross(axis, u) * sin(angle)) * sqrt(1 - cosine * cosine);
}}

uniform mat3 direction_from_pixel;
out vec4 color;

void main() {{
  vec3 eye = vec3{VIEW.eye}, sun = vec3{tuple(TO_SUN.tolist())};
  vec3 way = normalize(direction_from_pixel * vec3(gl_FragCoord.xy, 1));
  float to_floor = (-0.5 - eye.y) / way.y, t = min(march(eye, way, to_floor, {EPSILON}), to_floor);
  vec3 p = eye + t * way, normal = vec3(0, 1, 0);
  if (t < to_floor) {{
    vec2 h = vec2({NORMAL_STEP}, 0);
    normal = normalize(vec3(field(p + h.xyy), field(p + h.yxy), field(p + h.yyx)) - field(p));
  }}
  p += normal * {2 * EPSILON};
  float open = 0, lit = 0;
  for (int i = 0; i < {RAYS}; ++i) {{
    vec3 ray = spoke(normal, i, sqrt(1 - (i + 0.5) / {RAYS}));
    bool meets_floor = p.y + {REACH} * ray.y < -0.5;
    open += float(march(p, ray, meets_floor ? -1 : {REACH}, {EPSILON}) > 1e8 && !meets_floor) / {RAYS};
  }}
  const int rays = {RAYS if degrees else 1};
  for (int i = 0; i < rays; ++i) {{
    vec3 ray = rays == 1 ? sun : spoke(sun, i, mix(1, {math.cos(math.radians(degrees))}, (i + 0.5) / rays));
    lit += float(march(p, ray, dot(normal, sun) > 0 ? 1e9 : -1, {EPSILON}) > 1e8) / rays;
  }}
  color = vec4(vec3({ALBEDO} * ({AMBIENT} * open + lit * max(dot(normal, sun), 0))), 1);
}}
"""


def _same_light(ours: sc.Frame, theirs: NDArray[Any]) -> list[Difference]:
    """The two turn their fans of rays differently, so squares of 4 x 4 pixels are compared."""
    difference = (ours.color - theirs)[..., 0].reshape(VIEW.height // 4, 4, VIEW.width // 4, 4)
    return [percentile_difference("4-pixel mean colour", np.abs(difference.mean(axis=(1, 3))), 99, 0.02)]


def bench_lit_fields(_: Settings) -> list[Row]:
    rows = []
    for name, degrees, target in ("hard shadows", 0, 3), (f"soft shadows of {RAYS} rays", 5, 6):
        rows += compare(
            f"Lit fields, 1080p, {name}, occlusion of {RAYS} rays",
            renderer(
                _scene(degrees), VIEW, outputs="color", ambient_occlusion=sc.AmbientOcclusion(REACH, RAYS)
            ),
            Peer(*_llvmpipe.painter(_shader(degrees), VIEW), _same_light, target),
        )
    return rows
