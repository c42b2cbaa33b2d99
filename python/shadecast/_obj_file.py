"""Reading OBJ files. The loaders of trimesh, tinyobjloader and rapidobj lose the order of the vertices, the
seams in texture coordinates or the last digits, so NumPy reads the columns."""

import io
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._mesh_arrays import Floats, Indices, MeshArrays, linear_rgba, require, triangulated

_KEYWORDS = ("v", "vt", "vn", "f", "usemtl")
_RUN = re.compile(r"(\n(v[tn]?|f|usemtl)\b.*(?:\n\2\b.*){0,999})")  # of lines with one keyword


def read(content: bytes) -> MeshArrays:
    text = "\n" + io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace").read()
    runs = _RUN.findall(re.sub(r"\n[ \t]+", "\n", re.sub("#.*", "", text).replace("\\\n", " ")))
    kinds = np.repeat([_KEYWORDS.index(run[1]) for run in runs], [run[0].count("\n") for run in runs] or 0)
    blocks = {keyword: "".join(run[0] for run in runs if run[1] == keyword) for keyword in _KEYWORDS}
    require(blocks["f"] and blocks["v"], "it holds no triangles")
    sizes, corners = _faces(blocks["f"])

    def lines(keyword: str, padding: str = "") -> list[str]:
        return [line + padding for line in blocks[keyword].split("\n" + keyword)[1:]]

    def lines_before(keyword: str) -> Indices:
        """How many with this keyword come before each corner."""
        return np.repeat(np.cumsum(kinds == _KEYWORDS.index(keyword))[kinds == _KEYWORDS.index("f")], sizes)

    def table(column: int, keyword: str, what: str, padding: str = "") -> tuple[Floats, Indices]:
        """The lines with this keyword after a row of zeros, and each corner's row among them."""
        index, rows = corners[column], _columns(what, ["0 0 0", *lines(keyword, padding)])
        absolute = np.where(index < 0, index + lines_before(keyword) + 1, index) if index.min() < 0 else index
        known = ((absolute > 0) & (absolute < len(rows))) | ((index == 0) & (keyword != "v"))
        require(known.all(), f"a face refers to a {what} outside 1 to {len(rows) - 1:,}")
        return rows, absolute

    def corner_values(column: int, keyword: str, what: str, size: int) -> Floats | None:
        if not (corners[column].any() and blocks[keyword]):
            return None
        rows, index = table(column, keyword, what, " 0 0")
        return np.nan_to_num(rows[:, :size])[index]

    vertices, index = table(0, "v", "vertex")
    uv, normals = corner_values(1, "vt", "texture coordinate", 2), corner_values(2, "vn", "normal", 3)
    colors = None
    if any(len(line.split()) >= 6 for line in lines("v")):
        rgb = _columns("vertex", lines("v", " nan nan nan"), first=3)
        colors = linear_rgba(rgb / (255 if np.nanmax(rgb) > 2 else 1), srgb=True)[index - 1]
    names, chosen = np.unique([line.strip() for line in lines("usemtl")], return_inverse=True)
    materials = np.append(-1, chosen)[lines_before("usemtl")] if len(names) else None
    values = {"uv": uv, "normals": normals, "colors": colors, "face_materials": materials}
    return triangulated(vertices[1:], sizes, index - 1, **values)._replace(material_keys=names.tolist())


def _faces(block: str) -> tuple[Indices, Indices]:
    """Each face's size, and its corners' positions, UVs and normals (3, corners), 0 where left out."""
    text = block.replace("\nf", "\n ").replace("//", "/0/").encode()
    require(not text.translate(None, b"0123456789+-/ \t\n"), "a face has something other than numbers")
    characters = np.frombuffer(text + b" ", np.uint8)
    spaced = text.replace(b"/", b" ")
    is_gap = np.frombuffer(spaced, np.uint8) <= ord(" ")
    starts = np.flatnonzero(is_gap[:-1] & ~is_gap[1:]) + 1
    signs = np.flatnonzero((characters == ord("+")) | (characters == ord("-")))
    signed = (is_gap[signs - 1] & (characters[signs + 1] >= ord("0"))).all()
    require(len(starts) and signed, "a face has too few numbers, or something other than numbers")
    firsts = np.flatnonzero(characters[starts - 1] != ord("/"))
    numbers = np.fromstring(spaced, np.int64, sep=" ")
    counts = np.diff(firsts, append=len(numbers))
    corners = np.stack([numbers.take(firsts + each, mode="clip") * (counts > each) for each in range(3)])
    line_starts = np.searchsorted(starts[firsts], np.flatnonzero(characters == ord("\n")))
    return np.diff(line_starts, append=len(firsts)), corners


def _columns(what: str, lines: list[str], first: int = 0) -> NDArray[Any]:
    try:
        rows: NDArray[Any] = np.loadtxt(lines, usecols=range(first, first + 3), ndmin=2)
    except ValueError as error:
        raise ValueError(f"a {what} has too few numbers, or something other than numbers ({error})") from None
    require(len(rows) == len(lines), f"a {what} has too few numbers")
    return rows
