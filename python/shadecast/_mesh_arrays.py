"""The arrays that a mesh file holds: splitting their polygons, and joining their parts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import color

Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]


class MeshArrays(NamedTuple):
    vertices: Floats  # (V, 3)
    faces: Indices  # (F, 3)
    uv: NDArray[np.floating[Any]] | None = None  # (F, 3, 2), with v = 0 at the bottom; 0 where there is none
    normals: NDArray[np.floating[Any]] | None = None  # (F, 3, 3); likewise
    colors: NDArray[np.floating[Any]] | None = None  # (F, 3, 4), linear; 1 where there is none
    face_materials: Indices | None = None  # (F,), into `material_keys`; -1 where there is none
    material_keys: Sequence[str | int] = ()  # an OBJ file's names, or a glTF file's numbers


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def linear_rgba(values: NDArray[Any], *, srgb: bool) -> Floats:
    """Linear colours from rows of three or four fractions or unsigned integers."""
    result = np.ones((len(values), 4))
    result[:, : values.shape[1]] = values / (np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1)
    result = np.nan_to_num(result, nan=1).clip(0, 1)
    if srgb:
        result[:, :3] = color.to_linear(result[:, :3])
    return result


def joined(parts: Sequence[MeshArrays]) -> MeshArrays:
    """One mesh, of parts that share their `material_keys`."""
    require(sum(len(part.faces) for part in parts), "it holds no triangles")
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])

    def face_values(name: str, missing: float, *shape: int) -> NDArray[Any] | None:
        if all(getattr(part, name) is None for part in parts):
            return None
        given = [(getattr(part, name), (len(part.faces), *shape)) for part in parts]
        return np.concatenate([np.full(size, missing) if each is None else each for each, size in given])

    return MeshArrays(
        np.concatenate([part.vertices for part in parts], dtype=np.float64),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)]),
        face_values("uv", 0.0, 3, 2),
        face_values("normals", 0.0, 3, 3),
        face_values("colors", 1.0, 3, 4),
        face_values("face_materials", -1),
        parts[0].material_keys,
    )


def triangulated(
    vertices: Floats, sizes: Indices, corners: Indices, **values: NDArray[Any] | None
) -> MeshArrays:
    """Splits polygons of `sizes` corners each. `corners` and `values` list the corners end to end."""
    require(len(sizes), "it holds no triangles")
    require(sizes.min() >= 3, f"face {sizes.argmin() + 1} has only {sizes.min()} corners")
    require(0 <= corners.min() <= corners.max() < len(vertices), "a face refers to a missing vertex")
    polygon = np.repeat(np.arange(len(sizes)), sizes - 2)
    first_corner = np.cumsum(sizes) - sizes
    second = np.arange(len(polygon)) + 2 * polygon + 1
    triangles = np.column_stack([first_corner[polygon], second, second + 1])
    if sizes.max() > 3 and np.isfinite(vertices).all():
        # A fan spills outside a concave polygon, which shows as a triangle that faces backwards.
        a, b, c = vertices[corners[triangles.T]]
        areas = np.cross(b - a, c - a)
        first_triangle = first_corner - 2 * np.arange(len(sizes))
        normals = np.add.reduceat(areas, first_triangle)
        backwards = (areas * normals[polygon]).sum(axis=1) < -1e-9 * (normals**2).sum(axis=1)[polygon]
        for index in np.unique(polygon[backwards]):
            outline = first_corner[index] + np.arange(sizes[index])
            ears = outline[_clip_ears(vertices[corners[outline]], normals[index])]
            own = triangles[first_triangle[index] :][: len(outline) - 2]
            own[: len(ears)], own[len(ears) :] = ears, -1  # collinear corners need fewer triangles
        triangles = triangles[triangles[:, 0] >= 0]
    at_corners: dict[str, Any] = {name: each[triangles] for name, each in values.items() if each is not None}
    if "face_materials" in at_corners:
        at_corners["face_materials"] = at_corners["face_materials"][:, 0]
    return MeshArrays(vertices, corners[triangles], **at_corners)


def _clip_ears(outline: Floats, normal: Floats) -> Indices:
    import mapbox_earcut

    axis = np.abs(normal).argmax()
    flat = np.ascontiguousarray((outline - outline[0])[:, [(axis + 1) % 3, (axis + 2) % 3]])
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = outline[ears.T]
    return np.asarray(ears if np.cross(b - a, c - a).sum(axis=0) @ normal > 0 else ears[:, ::-1])
