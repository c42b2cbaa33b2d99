"""Reading and saving mesh files.

trimesh parses PLY, STL and glTF, and what it would get wrong without a word is refused.
"""

import io
import json
import re
import struct
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _files, _mesh_writers, _obj_file
from ._mesh_arrays import Floats, Indices, MeshArrays, joined, linear_rgba, require, triangulated


def read(path: _files.PathLike) -> MeshArrays:
    """The triangles of an OBJ, PLY, STL, GLB or glTF file. Vertices and faces keep the file's order."""
    if _files.checked_path(path).suffix.lower() == ".3mf":
        raise ValueError(
            f"cannot load '{path}': 3MF files are written but not read; "
            "Mesh.convert(trimesh.load(path)) opens one"
        )
    file = _files.checked_path(path, _READERS)
    content = file.read_bytes()
    try:
        return _READERS[file.suffix.lower()](content, file)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # trimesh reports a broken file by whatever exception it happens to cause
        cause = error if isinstance(error, ValueError | OSError) else f"it is malformed ({error!r})"
        raise ValueError(f"cannot load '{file}': {cause}") from error


def write(
    path: _files.PathLike, vertices: Floats, faces: Indices, uv: NDArray[np.floating[Any]] | None = None
) -> None:
    """Saves in the format that the extension names. OBJ and PLY are exact; STL has no place for `uv`."""
    file = _files.checked_path(path, _mesh_writers.BY_EXTENSION)
    if not len(faces):
        raise ValueError(f"cannot save '{file}': the mesh has no triangles")
    mesh = MeshArrays(np.asarray(vertices, np.float64), np.asarray(faces, np.int64), uv)
    with _files.replacing(file) as scratch:
        scratch.write_bytes(_mesh_writers.BY_EXTENSION[file.suffix.lower()](mesh))


# PLY


def _read_ply(content: bytes, _: Path) -> MeshArrays:
    from trimesh.exchange.ply import load_ply

    mixed = "binary with polygons of mixed sizes; export that as ASCII or triangulated"
    try:
        loaded = load_ply(io.BytesIO(content), fix_texture=False, skip_materials=True)
    except ValueError as error:
        raise ValueError(f"it is broken ({error}), cut short, or {mixed}") from error
    elements = loaded["metadata"]["_ply_raw"]
    require(loaded.get("faces") is not None, "it holds no triangles")

    def column(element: str, *names: str) -> tuple[NDArray[Any], Indices] | None:
        """The values, end to end, of the first of these properties that exists, and their number per row."""
        name = next((name for name in names if name in elements[element]["properties"]), None)
        if name is None:
            return None
        rows, length = elements[element]["data"][name], elements[element]["length"]
        if rows.dtype.names:  # a binary list, as (count, values); trimesh assumes that the counts are equal
            require((rows["f0"] == rows["f0"][0]).all(), f"it is {mixed}")
            rows = rows["f1"]
        require(len(rows) == length, f"it is cut short: {len(rows):,} of {length:,} {element} rows")
        if rows.dtype == object:
            return np.concatenate(rows), np.array([len(row) for row in rows])
        return rows.ravel(), np.full(length, rows.size // length)

    polygons = column("face", "vertex_indices", "vertex_index")
    assert polygons is not None
    corners, sizes = polygons[0].astype(np.int64), polygons[1]
    require(corners.max() < len(loaded["vertices"]), "a face refers to a missing vertex")
    u, v = column("vertex", "s", "u", "texture_u"), column("vertex", "t", "v", "texture_v")
    uv = None
    if (texcoord := column("face", "texcoord")) and texcoord[0].size:
        uv = np.zeros((len(corners), 2))
        uv[np.repeat(texcoord[1] > 0, sizes)] = texcoord[0].reshape(-1, 2)
    elif u and v:
        uv = np.column_stack([u[0], v[0]]).astype(np.float64)[corners]
    normals = np.nan_to_num(loaded["vertex_normals"])[corners] if "vertex_normals" in loaded else None
    colors = None
    if loaded.get("vertex_colors") is not None:
        colors = linear_rgba(loaded["vertex_colors"], srgb=True)[corners]
    elif loaded.get("face_colors") is not None:
        colors = np.repeat(linear_rgba(loaded["face_colors"], srgb=True), sizes, axis=0)
    return triangulated(
        loaded["vertices"].astype(np.float64), sizes, corners, uv=uv, normals=normals, colors=colors
    )


# STL


def _read_stl(content: bytes, _: Path) -> MeshArrays:
    from trimesh.exchange.stl import load_stl

    loaded = load_stl(io.BytesIO(content))
    solids = list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]
    require(solids, "it holds no triangles, or is cut short")
    mesh = joined([MeshArrays(solid["vertices"], solid["faces"]) for solid in solids])
    # trimesh drops a last solid that has no end.
    require(content.lower().count(b"outer loop") <= len(mesh.faces), "it is cut short")
    return mesh


# glTF

_GLB_HEADER = struct.Struct("<4sIII4s")  # magic, version, file length, JSON length, "JSON"
_TRIANGLE_FAN = 6


def _read_glb(content: bytes, path: Path) -> MeshArrays:
    require(content.startswith(b"glTF"), "it is not a GLB file")
    *_, length, json_length, _ = _GLB_HEADER.unpack_from(content)
    require(len(content) >= length, f"it is cut short: {len(content):,} of {length:,} bytes")
    json_end = _GLB_HEADER.size + json_length
    tree = _geometry_only(content[_GLB_HEADER.size : json_end])
    header = content[:12] + struct.pack("<I4s", len(tree), b"JSON")
    return _placed(header + tree + content[json_end:], path)


def _read_gltf(content: bytes, path: Path) -> MeshArrays:
    return _placed(_geometry_only(content), path)


def _geometry_only(description: bytes) -> bytes:
    """A glTF file's JSON, without the parts that hide geometry from trimesh or make it open images."""
    tree = json.loads(description)
    for name in tree.get("extensionsUsed", []):
        changes_geometry = re.search("(mesh|meshopt)_compression|gpu_instancing", name)
        require(not changes_geometry, f"{name} is not supported; export the file without it")
    for buffer in tree.get("buffers", []):
        if "uri" in buffer:
            buffer["uri"] = urllib.parse.unquote(buffer["uri"])
    for index, node in enumerate(tree.get("nodes", [])):
        node["name"] = f"{index:09}"
        node.pop("camera", None)  # trimesh skips a node that holds one
    for primitive in (each for mesh in tree.get("meshes", []) for each in mesh["primitives"]):
        require(primitive.get("mode") != _TRIANGLE_FAN, "triangle fans are not supported")
        given = primitive["attributes"]
        for key in given.keys() & {"POSITION", "TEXCOORD_0"}:
            for form in ("sparse", "normalized"):
                require(not tree["accessors"][given[key]].get(form), f"{form} {key} data is not supported")
        # As extra attributes, these arrive as they are.
        extra = {f"_{key}": given[key] for key in given.keys() & {"NORMAL", "COLOR_0"}}
        primitive["attributes"] = {
            key: given[key] for key in given.keys() & {"POSITION", "TEXCOORD_0"}
        } | extra
        primitive["material"] = primitive.get("material", -1) + 1  # trimesh reads UVs only where there is one
    materials = [{"name": str(index)} for index in range(-1, len(tree.get("materials", [])))]
    return json.dumps({**tree, "materials": materials, "textures": [], "images": []}).encode()


def _placed(content: bytes, path: Path) -> MeshArrays:
    import trimesh

    beside_file = trimesh.resolvers.FilePathResolver(str(path))  # opens files only, never a URL
    scene = trimesh.load_scene(io.BytesIO(content), path.suffix[1:].lower(), beside_file, process=False)
    scene.graph.repair_rigid = None  # would round a scale that is close to 1
    order = {name: index for index, name in enumerate(scene.geometry)}
    parts = []
    for node in sorted(scene.graph.nodes_geometry, key=lambda node: (node[:9], order[scene.graph[node][1]])):
        world_from_part, name = scene.graph[node]
        part = scene.geometry[name]
        if isinstance(part, trimesh.Trimesh):
            linear, offset = world_from_part[:3, :3], world_from_part[:3, 3]
            faces = np.asarray(part.faces)[:, :: -1 if np.linalg.det(linear) < 0 else 1]
            require(faces.max(initial=-1) < len(part.vertices), "a face refers to a missing vertex")
            uv, material = getattr(part.visual, "uv", None), getattr(part.visual, "material", None)
            normals, colors = map(part.vertex_attributes.get, ("_NORMAL", "_COLOR_0"))
            placed = MeshArrays(
                np.asarray(part.vertices) @ linear.T + offset,
                faces,
                None if uv is None else uv[faces],
                None if normals is None else (np.nan_to_num(normals) @ np.linalg.pinv(linear))[faces],
                None if colors is None else linear_rgba(np.asarray(colors), srgb=False)[faces],
                None
                if material is None or material.name == "-1"
                else np.full(len(faces), int(material.name)),
            )
            parts.append(placed)
    mesh = joined(parts)
    return mesh._replace(
        material_keys=range(0 if mesh.face_materials is None else mesh.face_materials.max() + 1)
    )


_READERS: dict[str, Callable[[bytes, Path], MeshArrays]] = {
    ".obj": lambda content, _: _obj_file.read(content),
    ".ply": _read_ply,
    ".stl": _read_stl,
    ".glb": _read_glb,
    ".gltf": _read_gltf,
}
