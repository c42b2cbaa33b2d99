"""The bytes of a mesh file, one function for each format."""

import io
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._mesh_arrays import Floats, MeshArrays


def _lines(template: str, rows: NDArray[Any]) -> str:
    return (template * len(rows)) % tuple(rows.ravel().tolist())


def obj(mesh: MeshArrays) -> bytes:
    # trimesh's writer rounds to a fixed number of decimals and cannot index UVs apart from positions.
    text = _lines("v %r %r %r\n", mesh.vertices)
    if mesh.uv is None:
        return (text + _lines("f %d %d %d\n", mesh.faces + 1)).encode()
    uv, uv_faces = np.unique(mesh.uv.reshape(-1, 2), axis=0, return_inverse=True)
    corners = np.dstack([mesh.faces, uv_faces.reshape(-1, 3)]) + 1
    return (text + _lines("vt %r %r\n", uv) + _lines("f %d/%d %d/%d %d/%d\n", corners)).encode()


def ply(mesh: MeshArrays) -> bytes:
    # trimesh's writer has only float32 positions.
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(mesh.vertices)}"]
    header += [f"property double {axis}" for axis in "xyz"]
    header += [f"element face {len(mesh.faces)}", "property list uchar int vertex_indices"]
    lists: list[NDArray[Any]] = [mesh.faces.astype("<i4")]
    if mesh.uv is not None:
        header.append("property list uchar double texcoord")
        lists.append(mesh.uv.reshape(-1, 6).astype("<f8"))
    counted = [
        np.insert(np.ascontiguousarray(each).view(np.uint8), 0, each.shape[1], axis=1) for each in lists
    ]
    body = mesh.vertices.astype("<f8").tobytes() + np.hstack(counted).tobytes()
    return "\n".join([*header, "end_header\n"]).encode() + body


def stl(mesh: MeshArrays) -> bytes:
    if _needs_float64(mesh.vertices):
        import trimesh

        return str(
            trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file_type="stl_ascii")
        ).encode()
    # trimesh's writer takes several times as long.
    a, b, c = np.ascontiguousarray(mesh.vertices.T).take(mesh.faces.T, axis=1).swapaxes(0, 1)
    normals = np.cross(b - a, c - a, axis=0)
    normals /= np.maximum(np.linalg.norm(normals, axis=0), 1e-300)
    records = np.zeros(len(mesh.faces), [("numbers", "<f4", 12), ("attributes", "<u2")])
    records["numbers"] = np.concatenate([normals, a, b, c], dtype=np.float32).T
    return bytes(80) + len(records).to_bytes(4, "little") + records.tobytes()


def glb(mesh: MeshArrays) -> bytes:
    return bytes(_gltf_scene(mesh).export(file_type="glb"))


def gltf(mesh: MeshArrays) -> bytes:
    return bytes(_gltf_scene(mesh).export(file_type="gltf", embed_buffers=True)["model.gltf"])


def _gltf_scene(mesh: MeshArrays) -> Any:
    import trimesh

    vertices, faces, visual = mesh.vertices, mesh.faces, None
    if mesh.uv is not None:  # glTF has one UV per vertex, so vertices on seams are split
        corners = np.column_stack([faces.ravel(), mesh.uv.reshape(-1, 2)])
        distinct, inverse = np.unique(corners, axis=0, return_inverse=True)
        vertices, faces = vertices[distinct[:, 0].astype(np.int64)], inverse.reshape(-1, 3)
        visual = trimesh.visual.TextureVisuals(distinct[:, 1:], trimesh.visual.material.PBRMaterial())
    world_from_part = np.eye(4)
    if _needs_float64(vertices):  # positions are float32, but a node's transform is not
        world_from_part[:3, 3] = vertices.mean(axis=0)
    scene = trimesh.Scene()
    part = trimesh.Trimesh(vertices - world_from_part[:3, 3], faces, visual=visual, process=False)
    scene.add_geometry(part, transform=world_from_part)
    return scene


def _needs_float64(vertices: Floats) -> bool:
    """Whether float32 would distort the mesh, as it does a building in map coordinates."""
    with np.errstate(over="ignore"):
        return bool(
            np.abs(vertices.astype(np.float32) - vertices).max() > 1e-6 * np.ptp(vertices, axis=0).max()
        )


def three_mf(mesh: MeshArrays) -> bytes:
    # trimesh's writer needs lxml and networkx.
    package, schemas = (
        "http://schemas.openxmlformats.org/package/2006",
        "http://schemas.microsoft.com/3dmanufacturing",
    )
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>'
        "</Types>",
        "_rels/.rels": f'<Relationships xmlns="{package}/relationships">'
        f'<Relationship Id="model" Target="/3D/3dmodel.model" Type="{schemas}/2013/01/3dmodel"/>'
        "</Relationships>",
        "3D/3dmodel.model": f'<model unit="millimeter" xmlns="{schemas}/core/2015/02">'
        '<resources><object id="1" type="model"><mesh><vertices>\n'
        + _lines('<vertex x="%r" y="%r" z="%r"/>\n', mesh.vertices)
        + "</vertices><triangles>\n"
        + _lines('<triangle v1="%d" v2="%d" v3="%d"/>\n', mesh.faces)
        + '</triangles></mesh></object></resources><build><item objectid="1"/></build></model>',
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():  # a ZipInfo has a fixed date, so equal meshes give equal files
            archive.writestr(
                zipfile.ZipInfo(name),
                '<?xml version="1.0" encoding="UTF-8"?>\n' + text,
                zipfile.ZIP_DEFLATED,
                1,
            )
    return content.getvalue()


BY_EXTENSION = {".obj": obj, ".ply": ply, ".stl": stl, ".glb": glb, ".gltf": gltf, ".3mf": three_mf}
