"""Triangle meshes."""

import functools
import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _core, _files, _mesh_appearance, _parameters, _stored, transforms
from ._shown import Shown
from .hits import SurfaceSamples
from .material import Material
from .transforms._conventions import WORLDS, World

MAX_COORDINATE = 1e30
MAX_COUNT = (1 << 31) - 1
CREASE_ANGLE = 35.0


class Mesh(_stored.Stored, Shown):
    """An immutable triangle mesh, kept in float64. Its arrays are copied, and keep their order.

    Args:
        vertices: Positions (V, 3).
        faces: Indices into `vertices` (F, 3), anticlockwise as seen from outside.
        uv: Texture coordinates for each vertex (V, 2) or for each corner of each face (F, 3, 2).
        normals: Shading normals for each vertex (V, 3) or corner (F, 3, 3). Where they are missing or 0, the
            surface is smoothed.
        crease_angle: In smoothing, faces that meet at more than this many degrees keep a hard edge.
        colors: For each vertex (V, 3 or 4) or corner (F, 3, 3 or 4): sRGB as uint8, or linear floats.
        materials, face_materials: What it looks like if it is added to a scene without a material, and each
            face's index among them (F,). A mesh with neither shows its `colors`.

    Attributes:
        colors: Linear RGBA at each face's corners (F, 3, 4), read-only, or None.
        materials, face_materials: As given.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        uv: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        *,
        crease_angle: float = CREASE_ANGLE,
        colors: ArrayLike | None = None,
        materials: Iterable[Material] = (),
        face_materials: ArrayLike | None = None,
    ) -> None:
        points = _checks.array("vertices", _as_rows(vertices), (None, 3))
        corners = _checks.array("faces", _as_rows(faces), (None, 3), kinds="iu")
        _checks.integer("the number of vertices or faces", max(len(points), len(corners)), 0, MAX_COUNT)
        points = _checks.finite_array("vertices", points, (None, 3))
        if max(points.max(initial=0), -points.min(initial=0)) > MAX_COORDINATE:
            raise ValueError(f"vertices must lie within {MAX_COORDINATE:g} of the origin")
        if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
            face = int(np.argmax(((corners < 0) | (corners >= len(points))).any(axis=1)))
            raise ValueError(
                f"faces[{face}] is {corners[face].tolist()}, but there are {len(points)} vertices, "
                "counted from 0"
            )
        corners = corners.astype(np.uint32)
        self._triangles = _core.mesh.Triangles(
            points,
            corners,
            _at_corners("uv", uv, 2, len(points), corners),
            _at_corners("normals", normals, 3, len(points), corners),
            min(_checks.positive("crease_angle", crease_angle, or_zero=True), 180),
        )
        self.colors = _mesh_appearance.corner_colors(colors, len(points), corners)
        self.materials, self.face_materials = _mesh_appearance.assigned(
            materials, face_materials, len(corners)
        )
        self._trees: _parameters.Latest[_core.mesh.Geometry] = _parameters.Latest()

    @classmethod
    def load(
        cls, path: _files.PathLike, *, crease_angle: float = CREASE_ANGLE, materials: bool = True
    ) -> "Mesh":
        """Reads an OBJ, PLY, STL, GLB or glTF file, with its nodes placed and its polygons triangulated.

        Vertex colours come with it, and so do materials and their textures unless `materials` is False.
        """
        from . import _mesh_files, _mesh_materials

        arrays = _mesh_files.read(path)
        try:
            own, of_faces = _mesh_materials.read(Path(path), arrays) if materials else ([], None)
            return cls(
                *arrays[:4],
                crease_angle=crease_angle,
                colors=arrays.colors,
                materials=own,
                face_materials=of_faces,
            )
        except ValueError as error:
            raise ValueError(f"cannot load '{path}': {error}") from None

    @classmethod
    def convert(cls, other: Any, *, crease_angle: float = CREASE_ANGLE) -> "Mesh":
        """The faces and UVs of a trimesh mesh or scene, or of an Open3D triangle mesh, legacy or tensor."""
        library = {kind.__module__.partition(".")[0] for kind in type(other).__mro__}
        if "trimesh" in library and hasattr(other, "to_mesh"):
            other = other.to_mesh()
        if "trimesh" in library and hasattr(other, "faces"):
            arrays = other.vertices, other.faces, getattr(other.visual, "uv", None)
        elif "open3d" in library and hasattr(other, "triangles"):
            uv = np.reshape(other.triangle_uvs, (-1, 3, 2)) if other.has_triangle_uvs() else None
            arrays = other.vertices, other.triangles, uv
        elif "open3d" in library and hasattr(other, "triangle"):
            uv = other.triangle.texture_uvs.cpu().numpy() if "texture_uvs" in other.triangle else None
            arrays = other.vertex.positions.cpu().numpy(), other.triangle.indices.cpu().numpy(), uv
        else:
            raise TypeError(f"expected a mesh from trimesh or Open3D, got {reprlib.repr(other)}")
        return cls(*arrays, crease_angle=crease_angle)

    def save(self, path: _files.PathLike, *, world: World = "opengl") -> None:
        """Writes OBJ, PLY, STL, GLB, glTF or 3MF, as the extension says. A failure leaves an old file intact.

        Args:
            world: Whose axes, units and winding the file gets, such as "unity", or "blender" for +Z up.
        """
        from . import _mesh_files

        corners = transforms.convert_faces([(0, 1, 2)], "opengl", _checks.choice("world", world, WORLDS))[0]
        vertices = (
            self.vertices if world == "opengl" else transforms.convert_points(self.vertices, "opengl", world)
        )
        _mesh_files.write(
            path, vertices, self.faces[:, corners], None if self.uv is None else self.uv[:, corners]
        )

    def sample(self, count: int, *, seed: int = 0) -> SurfaceSamples:
        """`count` points on the faces, with their normals: one at random in each equal share of the area."""
        count, seed = (
            _checks.integer("count", count, 0, MAX_COUNT),
            _checks.integer("seed", seed, 0, 2**64 - 1),
        )
        return SurfaceSamples(*self._triangles.sample(count, seed))

    @property
    def vertices(self) -> NDArray[np.float64]:
        """Positions (V, 3), read-only."""
        return self._triangles.vertices

    @property
    def faces(self) -> NDArray[np.int32]:
        """Vertex indices (F, 3), read-only."""
        return self._triangles.faces.view(np.int32)

    @property
    def uv(self) -> NDArray[np.float32] | None:
        """Texture coordinates at each face's corners (F, 3, 2), read-only, or None."""
        uvs = self._triangles.uvs
        return uvs.reshape(-1, 3, 2) if len(uvs) else None

    @property
    def normals(self) -> NDArray[np.float32]:
        """Unit shading normals at each face's corners (F, 3, 3), given or smoothed."""
        return self._triangles.shading_normals()

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The lower and upper corner (2, 3) of the box around the faces."""
        return self._triangles.bounds()

    def __repr__(self) -> str:
        return f"<Mesh: {len(self.vertices):,} vertices, {len(self.faces):,} faces>"

    def _geometry(self, values: _parameters.Values) -> _core.mesh.Geometry:
        """The tree is built on first use, and shared by every scene that holds the mesh."""
        return self._trees.get(None, lambda _: self._triangles.build())

    @functools.cached_property
    def _appearance(self) -> _core.material.Appearance:
        return _core.material.Appearance(
            self._triangles,
            np.empty(0, np.float32) if self.colors is None else self.colors,
            np.empty(0, np.int32) if self.face_materials is None else self.face_materials,
        )

    def _describe(self) -> dict[str, Any]:
        given = self._triangles.normals
        return {
            "vertices": self.vertices,
            "faces": self.faces,
            "uv": self.uv,
            "normals": given.reshape(-1, 3, 3) if len(given) else None,
            "crease_angle": self._triangles.crease_angle,
            "colors": self.colors,
            "materials": self.materials,
            "face_materials": self.face_materials,
        }


def _at_corners(
    name: str, values: ArrayLike | None, size: int, vertex_count: int, faces: NDArray[np.uint32]
) -> NDArray[np.float32]:
    """Values given for each vertex or for each corner, as (F, 3, size); empty for None."""
    if values is None:
        return np.empty(0, np.float32)
    if np.ndim(values) == 3:
        return _checks.finite_array(name, values, (len(faces), 3, size)).astype(np.float32)
    return _checks.finite_array(name, values, (vertex_count, size)).astype(np.float32)[faces]


def _as_rows(value: ArrayLike) -> ArrayLike:
    return np.empty((0, 3), np.int32) if isinstance(value, list | tuple) and not value else value
