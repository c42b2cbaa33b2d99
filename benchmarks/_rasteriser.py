"""Plain triangles on Mesa's software renderer."""

from collections.abc import Callable
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from ._llvmpipe import open_context
from ._pictures import Picture, View

_PROJECT = """#version 330
uniform mat3 pixel_from_direction;
uniform vec3 eye;
uniform vec2 size;
in vec3 position;
out vec3 from_eye;

void main() {
  from_eye = position - eye;
  vec3 pixel = pixel_from_direction * from_eye;
  gl_Position = vec4(2 * pixel.xy / size - pixel.z, pixel.z - 2, pixel.z);
}
"""

_FLAT = """#version 330
in vec3 from_eye;
out vec4 normal_and_depth;

void main() { normal_and_depth = vec4(normalize(cross(dFdy(from_eye), dFdx(from_eye))), 1 / gl_FragCoord.w); }
"""


def rasteriser(vertices: NDArray[Any], faces: NDArray[Any], view: View) -> tuple[str, Callable[[], Picture]]:
    """The renderer's name, and a function that draws a closed mesh's front faces and reads them back."""
    name, context = open_context()
    program = context.program(_PROJECT, _FLAT)
    program["pixel_from_direction"].write(np.linalg.inv(view.direction_from_pixel()).tobytes(order="F"))
    program["eye"], program["size"] = view.eye, (view.width, view.height)
    buffers = [context.buffer(each) for each in (vertices.astype(np.float32), faces.astype(np.uint32))]
    mesh = context.vertex_array(program, [(buffers[0], "3f", "position")], buffers[1])
    context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    context.front_face = "cw"  # the picture is drawn top row first
    size = view.width, view.height
    target = context.framebuffer(context.renderbuffer(size, 4, dtype="f4"), context.depth_renderbuffer(size))
    target.use()
    pixels = np.empty((view.height, view.width, 4), np.float32)

    def draw() -> Picture:
        target.clear(0, 0, 0, np.inf)
        mesh.render()
        target.read_into(pixels, components=4, dtype="f4")
        return Picture(pixels[..., 3], pixels[..., :3])

    return name, draw
