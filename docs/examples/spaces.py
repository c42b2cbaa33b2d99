"""Writes spaces.png: one house and one camera's view in each space, placed by the transforms themselves."""

import itertools

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from shadecast import transforms as tf

PANEL, SUPERSAMPLING = 640, 2
INK, HOUSE, VIEW = "#30343c", "#e8794a", "#8b95a7"
AXIS_COLORS = ("#d23c3c", "#2f9e44", "#2f6fdb")


def prism(outline: ArrayLike) -> np.typing.NDArray[np.float64]:
    """The edges (n, 2, 3) of a polygon drawn out from z = -1 to 1."""
    ends = [[(*corner, z) for corner in np.asarray(outline)] for z in (-1, 1)]
    rims = [edge for end in ends for edge in itertools.pairwise([*end, end[0]])]
    return np.array([*rims, *zip(*ends, strict=True)], float)


cube = prism([(-1, -1), (1, -1), (1, 1), (-1, 1)])
house = 0.5 * prism([(-1, -1), (1, -1), (1, 0.4), (0, 1.3), (-1, 0.4)])
model = tf.trs((0.6, 0.5, -1), (0, 25, 0))
view = tf.look_at((-0.8, 1.6, 1.9), (0.3, 0.6, -1))
projection = tf.perspective(38, 1.3, near=1.5, far=4.4)
at = tf.vertex_positions(model, view, projection, house)
frustum = tf.inverse_points(projection, cube)
square = cube[:4, :, :2] / 2 + 0.5

picture = Image.new("RGB", (3 * PANEL, 2 * PANEL - 160), "white")
pen = ImageDraw.Draw(picture)


def panel(index: int, title: str, note: str, axes: str, solid: ArrayLike, frame: ArrayLike) -> None:
    """Draws edges in two or three dimensions, and axes from the origin, scaled to fit."""
    size = np.shape(solid)[-1]
    reach = 1.25 * np.ptp(frame, axis=(0, 1)) if size == 2 else np.full(3, 1.7 if np.size(frame) else 1.0)
    arrows = np.stack([np.zeros((size, size)), np.diag(reach)], axis=1)
    edges = np.concatenate([np.reshape(frame, (-1, 2, size)), arrows, solid])
    if size == 3:
        # NDC is left-handed: z grows away from the camera.
        edges = tf.points(tf.look_at((3, 1.3, 1.5), (0, 0, 0)), edges * (1, 1, -1 if title == "NDC" else 1))
    flat = edges[..., :2] * {"Pixel": (1, 1), "Screen UV": (1.3, -1)}.get(title, (1, -1))
    low, high = flat.min(axis=(0, 1)), flat.max(axis=(0, 1))
    centre = np.array([(index % 3 + 0.5) * PANEL, index // 3 * (PANEL - 80) + 335])
    flat = centre + (flat - (low + high) / 2) * min((400 if title == "Pixel" else 470, 350) / (high - low))
    colors = [VIEW] * len(np.asarray(frame)) + [*AXIS_COLORS[:size]] + [HOUSE] * len(np.asarray(solid))
    for edge, color in zip(flat, colors, strict=True):
        pen.line(edge.ravel().tolist(), color, 5 if color == HOUSE else 3)
    font = ImageFont.load_default(28)
    for (start, end), name, color in zip(flat[-len(house) - size :], axes.split(), AXIS_COLORS, strict=False):
        along = (end - start) / np.linalg.norm(end - start)
        pen.text((end + along * (12 + 7 * len(name), 22)).tolist(), name, color, font, "mm")
    pen.text((centre - (0, 290)).tolist(), f"{index + 1}. {title}", INK, ImageFont.load_default(38), "mm")
    pen.text((centre - (0, 245)).tolist(), note, INK, font, "mm")


panel(0, "Object", "as the model was made", "x y z", house, [])
panel(1, "World", "shared by objects and cameras", "x y z", at.world, tf.inverse_points(view, frustum))
panel(2, "View", "the camera looks down -z", "x y z", at.view, frustum)
panel(3, "NDC", "clip / w: the view becomes a box", "x y z", tf.clip_to_ndc(at.clip), cube)
panel(4, "Screen UV", "0 to 1 from the bottom left", "u v", at.uv, square)
pixels = [tf.uv_to_pixel(uv, 130, 100) for uv in (at.uv, square)]
panel(5, "Pixel", "from the top left, centres at +0.5", "column row", *pixels)
picture.reduce(SUPERSAMPLING).quantize(64).save("spaces.png", optimize=True)
