"""Sphere tracing in a fragment shader on Mesa's software renderer."""

import os
from collections.abc import Callable
from typing import Any

import moderngl
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._pictures import EPSILON, MAX_STEPS, NORMAL_STEP, Picture, View
from .harness import Skipped

_COVERING_TRIANGLE = """#version 330
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
"""

_MARCH = f"""
uniform mat3 direction_from_pixel;
uniform vec3 eye, low, high;
out vec4 normal_and_depth;

void main() {{
  vec3 direction = direction_from_pixel * vec3(gl_FragCoord.xy, 1);
  float depth_per_t = inversesqrt(dot(direction, direction));
  direction *= depth_per_t;
  vec3 a = (low - eye) / direction, b = (high - eye) / direction, near = min(a, b), far = max(a, b);
  float t = max(max(near.x, near.y), max(near.z, 0)), end = min(min(far.x, far.y), far.z);
  float d = 1;
  for (int i = 0; i < {MAX_STEPS} && t <= end; ++i) {{
    d = field(eye + t * direction);
    if (d < {EPSILON}) break;
    t += d;
  }}
  normal_and_depth = vec4(0, 0, 0, uintBitsToFloat(0x7f800000u));
  if (d < {EPSILON}) {{
    vec3 p = eye + t * direction;
    vec2 h = vec2({NORMAL_STEP}, 0);
    vec3 gradient = vec3(field(p + h.xyy), field(p + h.yxy), field(p + h.yyx)) - d;
    normal_and_depth = vec4(normalize(gradient), t * depth_per_t);
  }}
}}
"""


def open_context() -> tuple[str, Any]:
    """The renderer's name, and a new moderngl context."""
    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER="llvmpipe")
    try:
        context = moderngl.create_context(standalone=True, backend="egl")
    except Exception as error:  # moderngl raises nothing more specific
        raise Skipped(f"needs Mesa's EGL ({error})") from error
    name = context.info["GL_RENDERER"]
    if "llvmpipe" not in name:
        raise Skipped(f"needs llvmpipe, but EGL offers {name}")
    return f"{name[:-1]}, Mesa {context.info['GL_VERSION'].partition('Mesa ')[2]})", context


def painter(shader: str, view: View, **uniforms: bytes) -> tuple[str, Callable[[], NDArray[np.float32]]]:
    """The renderer's name, and a function that runs a fragment shader and reads its four channels back."""
    name, context = open_context()
    program = context.program(_COVERING_TRIANGLE, "#version 330\n" + shader)
    program["direction_from_pixel"].write(view.direction_from_pixel().tobytes(order="F"))
    for uniform, value in uniforms.items():
        program[uniform].write(value)
    triangle = context.vertex_array(program, [])
    target = context.framebuffer(context.renderbuffer((view.width, view.height), 4, dtype="f4"))
    target.use()
    pixels = np.empty((view.height, view.width, 4), np.float32)

    def paint() -> NDArray[np.float32]:
        triangle.render(vertices=3)
        target.read_into(pixels, components=4, dtype="f4")
        return pixels

    return name, paint


def marcher(
    field: str, bounds: ArrayLike, view: View, **uniforms: bytes
) -> tuple[str, Callable[[], Picture]]:
    """The renderer's name, and a function that draws the GLSL `float field(vec3 p)` and reads it back."""
    eye, low, high = (each.tobytes() for each in np.vstack([view.eye, bounds]).astype(np.float32))
    name, paint = painter(field + _MARCH, view, eye=eye, low=low, high=high, **uniforms)

    def draw() -> Picture:
        pixels = paint()
        return Picture(pixels[..., 3], pixels[..., :3])

    return name, draw
