"""What would spoil a lamp's print."""

import dataclasses
import math
import reprlib

import numpy as np
from numpy.typing import NDArray

from .. import _core, _stored
from ..mesh import Mesh
from ..scene import as_scene
from ._projection import to_plane
from ._stand import FLOOR, LIGHT, Array, LightPlace, Plane, Stand, checked_stand

# Two edges of the pattern bound a strut if they are this near to parallel. Otherwise they make a corner.
_PARALLEL = math.cos(math.radians(30))
_ALONG_RAY = 1e-4  # radians; a face with an edge this near to a ray is a hole's wall
_SHORTEST = 0.1  # of the median edge; shorter ones are where two vertices share a corner
_ALONG_EDGE = np.array([0.02, 0.5, 0.98])


@dataclasses.dataclass(frozen=True, eq=False)
class PrintReport(_stored.Stored):
    """What `report` found. Positions are on the floor, where they are easy to find in the pattern.

    Attributes:
        islands: How many pieces would fall out: all but the one with the largest shadow.
        island_positions: The centre of each one's shadow (islands, 3).
        thinnest_strut: The least distance between the walls on either side of a strut, in the lamp's own
            units; inf if there are no struts.
        strut_position: Where that strut's shadow falls (3,).
    """

    islands: int
    island_positions: Array
    thinnest_strut: float
    strut_position: Array


def report(lamp: Mesh, light: LightPlace = LIGHT, *, plane: Plane = FLOOR) -> PrintReport:
    """The loose islands and the thinnest strut of a lamp that was made for this light and plane."""
    if not isinstance(lamp, Mesh):
        raise TypeError(f"lamp must be a Mesh, got {reprlib.repr(lamp)}")
    if not len(lamp.faces):
        raise ValueError("lamp has no faces")
    stand = checked_stand(light, plane)
    if len(lamp.vertices) == lamp.faces.size:  # as from an STL file, where no faces share a vertex
        vertices, merged = np.unique(lamp.vertices, axis=0, return_inverse=True)
        lamp = Mesh(vertices, merged.ravel()[lamp.faces])
    floor_points = to_plane(lamp, stand.light, plane=plane).vertices
    faces = _lit_side(lamp, stand)
    islands = find_islands(floor_points, faces)
    return PrintReport(len(islands), islands, *_thinnest_strut(lamp.vertices, floor_points, faces, stand))


def _lit_side(lamp: Mesh, stand: Stand) -> NDArray[np.uint32]:
    """The faces that the light falls on, anticlockwise as it sees them."""
    spokes = (lamp.vertices - stand.light)[lamp.faces]
    sides = np.roll(spokes, 1, axis=1) - spokes
    is_wall = (np.linalg.norm(np.cross(_unit(sides), _unit(spokes)), axis=-1) < _ALONG_RAY).any(axis=1)
    faces = lamp.faces.view(np.uint32)[~is_wall]
    # Each sheet between the walls is judged whole, for a sliver at a sharp corner may face the wrong way.
    sheets = _core.light.pieces(faces)
    is_lit = np.bincount(sheets, np.linalg.det(spokes[~is_wall]))[sheets] < 0
    # A lamp without thickness has only an outside.
    return faces[is_lit] if is_lit.any() else np.ascontiguousarray(faces[:, ::-1])


def find_islands(points: Array, faces: NDArray[np.uint32]) -> Array:
    """The centre of each connected piece but the largest."""
    names, pieces = np.unique(_core.light.pieces(faces), return_inverse=True)
    if len(names) <= 1:
        return np.empty((0, 3))
    a, b, c = points[faces.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    totals = np.bincount(pieces, areas)
    moments = np.column_stack([np.bincount(pieces, areas * each) for each in (a + b + c).T / 3])
    return np.asarray(np.delete(moments / totals[:, None], totals.argmax(), axis=0))


def _thinnest_strut(
    vertices: Array, floor_points: Array, faces: NDArray[np.uint32], stand: Stand
) -> tuple[float, Array]:
    """Crosses the dark part of the floor from each edge, and measures that gap up on the lamp."""
    edges = _core.light.outline(faces).reshape(-1, 2)
    if not len(edges):
        raise ValueError(
            "lamp has no holes whose walls point at this light; give the light that it was made for"
        )
    lengths = np.linalg.norm(vertices[edges[:, 1]] - vertices[edges[:, 0]], axis=1)
    edges = edges[lengths > _SHORTEST * np.median(lengths)]
    ends, spokes = floor_points[edges] - stand.foot, vertices[edges] - stand.light
    inward = _unit(np.cross(stand.normal, ends[:, 1] - ends[:, 0]))
    size = np.abs(ends).max()
    posts = ends[:, :, None] + np.outer((-1e-3, 1e-3), size * stand.normal)
    fence = Mesh(
        posts.reshape(-1, 3), (4 * np.arange(len(edges))[:, None] + (0, 1, 2, 2, 1, 3)).reshape(-1, 3)
    )

    weights = np.column_stack([1 - _ALONG_EDGE, _ALONG_EDGE])
    near = weights @ spokes  # (edges, places, 3), from the light
    starts = near * (stand.height / -(near @ stand.normal))[..., None] + stand.height * stand.normal
    hits = as_scene(fence).cast(starts, inward[:, None], t_min=4e-6 * size)
    opposite = hits.primitive_id // 2
    far_walls = _unit(np.cross(spokes[:, 0], spokes[:, 1]))[opposite]
    is_strut = hits.hit & ((inward[opposite] * inward[:, None]).sum(axis=-1) < -_PARALLEL)
    is_strut &= (spokes[opposite, 0] * near).sum(axis=-1) > 0
    if not is_strut.any():
        return math.inf, np.full(3, math.nan)
    widths = np.abs((far_walls * near).sum(axis=-1))[is_strut]
    middles = (starts + hits.position)[is_strut] / 2
    return float(widths.min()), stand.foot + middles[widths.argmin()]


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300))
