"""Text as a flat shape. HarfBuzz reads the font, and sets kerning, ligatures and joined scripts."""

import functools
import math
import reprlib
from typing import Any, Literal

import numpy as np

from .. import _checks, _files
from ..math._value import Expr
from ._arguments import Dimension, length
from ._outlines import MAX_SEGMENTS, Ring, filled, outline
from ._shape import Shape2D

MAX_CHARACTERS = 20_000
_TOLERANCE = 2e-4  # of the em: how far a segment may stray from its curve
_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
Point = tuple[float, float]


class _Pen:
    """Takes a glyph's curves from HarfBuzz, and keeps them as rings of corners."""

    def __init__(self, tolerance: float) -> None:
        self.rings: list[list[Point]] = []
        self._tolerance = tolerance

    def moveTo(self, point: Point) -> None:
        self.rings.append([point])

    def curveTo(self, *points: Point) -> None:
        controls = np.array([self.rings[-1][-1], *points])
        degree = len(points)
        # Wang's bound on the steps that keep a Bezier curve within the tolerance.
        bend = np.linalg.norm(np.diff(controls, 2, axis=0), axis=1).max(initial=0) * degree * (degree - 1)
        steps = min(max(math.ceil(math.sqrt(bend / (8 * self._tolerance))), 1), 256)
        t = np.arange(1, steps + 1)[:, None] / steps
        weights = np.hstack(
            [math.comb(degree, i) * t**i * (1 - t) ** (degree - i) for i in range(degree + 1)]
        )
        self.rings[-1] += (weights @ controls).tolist()

    lineTo = qCurveTo = curveTo

    def closePath(self) -> None:
        pass


def _open_font(font: _files.PathLike | None) -> Any:
    import uharfbuzz

    if font is None:
        from PIL import ImageFont

        data = ImageFont.load_default(10).font_bytes  # type: ignore[union-attr]
    else:
        data = _files.checked_path(font).read_bytes()
    face = uharfbuzz.Face(uharfbuzz.Blob(data))
    if face.glyph_count == 0:
        raise ValueError(f"font must be a TrueType or OpenType file, but '{font}' is not")
    return uharfbuzz.Font(face)


def _set_line(line: str, font: Any) -> tuple[list[tuple[int, float, float]], float]:
    """Each glyph with its place, and the width of the line, in the font's units."""
    import uharfbuzz

    buffer = uharfbuzz.Buffer()
    buffer.add_codepoints([ord(each) for each in line])
    buffer.guess_segment_properties()
    uharfbuzz.shape(font, buffer)
    glyphs, x = [], 0.0
    for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True):
        if glyph.codepoint == 0:
            raise ValueError(f"the font has no glyph for {line[glyph.cluster]!r}: give a font= that has")
        glyphs.append((glyph.codepoint, x + place.x_offset, place.y_offset))
        x += place.x_advance
    return glyphs, x


def text(
    string: str,
    size: Dimension = 1,
    font: _files.PathLike | None = None,
    *,
    align: Literal["left", "center", "right"] = "center",
    line_spacing: float = 1.2,
) -> Shape2D:
    """The outline of some text, with the box around it centred on the origin.

    Args:
        string: One or more lines, each in one direction of writing.
        size: The font size: its em, of which capitals take about 0.7.
        font: A TrueType or OpenType file. The default is Pillow's Aileron, which has little beyond ASCII.
        align: How the lines line up with each other.
        line_spacing: From one baseline to the next, in units of `size`.
    """
    if not isinstance(string, str):
        raise TypeError(f"string must be a str, got {reprlib.repr(string)}")
    _checks.integer("the length of string", len(string), 0, MAX_CHARACTERS)
    scale, shift = length("size", size), _ALIGNMENTS[_checks.choice("align", align, _ALIGNMENTS)]
    spacing, face = _checks.positive("line_spacing", line_spacing), _open_font(font)
    em = face.face.upem

    @functools.cache
    def drawn(glyph: int) -> list[Ring]:
        pen = _Pen(_TOLERANCE * em)
        face.draw_glyph_with_pen(glyph, pen)
        return [np.array(ring) for ring in pen.rings]

    rings, corners = [], 0
    for row, line in enumerate(string.expandtabs(4).splitlines()):
        glyphs, width = _set_line(line, face)
        for glyph, x, y in glyphs:
            place = np.array([x - shift * width, y - row * spacing * em])
            rings += [(ring + place) / em for ring in drawn(glyph)]
            if (corners := corners + sum(map(len, drawn(glyph)))) > MAX_SEGMENTS:
                raise ValueError(f"string is too long: its outline passes {MAX_SEGMENTS:,} corners")
    rings = filled(rings) if rings else []
    if not rings:
        if string.strip():
            raise ValueError(f"the font has no outlines for {reprlib.repr(string)}")
        return Shape2D("union", [Expr(0)])
    shape = outline(rings)
    return shape.translate(-shape.bounds.mean(axis=0))._apply("scale", scale * 3)
