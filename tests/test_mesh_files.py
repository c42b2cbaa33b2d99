import base64
import json
import socket
import struct

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from shadecast._mesh_files import read, write

EXTENSIONS = [".obj", ".ply", ".stl", ".glb", ".gltf"]
SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
# Vertices 1 and 3 lie on a seam, and no face uses the last vertex.
SEAMED_OBJ = """\
v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
v 9 9 9
vt 0 0
vt 0.25 0
vt 0.25 0.5
vt 0.5 0.5
vt 1 1
vt 0.5 1
vn 0 0 1
f 1/1/1 2/2/1 3/3/1
f 1/4/1 3/5/1 4/6/1
"""
SEAMED_UV = [[[0, 0], [0.25, 0], [0.25, 0.5]], [[0.5, 0.5], [1, 1], [0.5, 1]]]
TRIANGLE_OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 {}\nendloop\nendfacet\n"
TWO_SOLIDS = f"solid pièce\n{FACET.format(0)}endsolid\nsolid b\n{FACET.format(2)}endsolid b\n"


@pytest.fixture
def load(tmp_path):
    def load(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name)

    return load


def area_vectors(mesh):
    a, b, c = mesh.vertices[mesh.faces.T]
    return np.cross(b - a, c - a) / 2


def volume(mesh):
    return (area_vectors(mesh) * mesh.vertices[mesh.faces[:, 0]]).sum() / 3


def ascii_ply(vertex_rows, face_rows, vertex_extras="", face_extras=""):
    header = f"ply\nformat ascii 1.0\ncomment é\nelement vertex {len(vertex_rows)}\n"
    header += "".join(f"property float {name}\n" for name in "xyz" + vertex_extras)
    header += (
        f"element face {len(face_rows)}\nproperty list uchar int vertex_indices\n{face_extras}end_header\n"
    )
    return header + "".join(" ".join(map(str, row)) + "\n" for row in [*vertex_rows, *face_rows])


def binary_ply(*polygons):
    header = ascii_ply(SQUARE, polygons).replace("ascii", "binary_big_endian").partition("end_header")[0]
    faces = b"".join(struct.pack(f">B{len(each)}i", len(each), *each) for each in polygons)
    return header.encode() + b"end_header\n" + np.array(SQUARE, ">f4").tobytes() + faces


def gltf_triangle(nodes=({"mesh": 0},), uri=None):
    """The JSON and the buffer of a triangle that has UVs and no material."""
    buffer = np.array([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0.25], "<f4").tobytes()
    uri = uri or "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3}
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": list(nodes),
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "accessors": [{**accessor, "type": "VEC3"}, {**accessor, "type": "VEC2", "byteOffset": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 60}],
        "buffers": [{"uri": uri, "byteLength": 60}],
    }, buffer


OBJ_SPELLINGS = {
    "plain": SEAMED_OBJ,
    "CRLF": SEAMED_OBJ.replace("\n", "\r\n"),
    "CR": SEAMED_OBJ.replace("\n", "\r"),
    "BOM": "\ufeff" + SEAMED_OBJ,
    "Latin-1": ("# modèle\n" + SEAMED_OBJ).encode("latin-1"),
    "tabs": SEAMED_OBJ.replace(" ", "\t"),
    "indented": SEAMED_OBJ.replace("\n", " \n  "),
    "comments": SEAMED_OBJ.replace("\n", " # usemtl 模型 C:\\models\\\n"),
    "continued": SEAMED_OBJ.replace(" 3/", "\\\n3/"),
    "no last newline": SEAMED_OBJ.rstrip(),
    "materials": "mtllib gone.mtl\n"
    + SEAMED_OBJ.replace("f 1/1", "usemtl b\nf 1/1").replace("f 1/4", "o x\nusemtl a\nf 1/4"),
    "vertex colour": SEAMED_OBJ.replace("v 1 1 0", "v 1 1 0 0.5 0.5 0.5"),
    "UVW": SEAMED_OBJ.replace("vt 1 1", "vt 1 1 0"),
    "relative": SEAMED_OBJ.replace("1/4/1 3/5/1", "-5/-3/-1 -3/-2/-1"),
}


@pytest.mark.parametrize("content", OBJ_SPELLINGS.values(), ids=OBJ_SPELLINGS)
def test_obj_keeps_order_and_seams(load, content):
    vertices, faces, uv, normals, *_ = load("Würfel 模型.OBJ", content)
    assert_array_equal(vertices, [*SQUARE, [9, 9, 9]])
    assert_array_equal(faces, [[0, 1, 2], [0, 2, 3]])
    assert_array_equal(uv, SEAMED_UV)
    assert_array_equal(normals, np.tile([0, 0, 1], (2, 3, 1)))


def test_relative_indices_count_back_from_their_own_line(load):
    assert_array_equal(load("a.obj", (TRIANGLE_OBJ + "f -3 -2 -1\n") * 2).faces, [[0, 1, 2], [3, 4, 5]])


def test_mixed_polygons_keep_their_order_and_faces_without_uv_get_zeros(load):
    mesh = load("a.obj", SEAMED_OBJ.replace("f 1/1/1", "f 1//1 2//1 3//1 4//1\nf 1/1/1") + "f 4 3 2\n")
    assert_array_equal(mesh.faces, [[0, 1, 2], [0, 2, 3], [0, 1, 2], [0, 2, 3], [3, 2, 1]])
    assert_array_equal(mesh.uv, [*np.zeros((2, 3, 2)), *SEAMED_UV, np.zeros((3, 2))])
    assert load("b.obj", TRIANGLE_OBJ + "vn 0 0 1\nf 1//1 2//1 3//1\n").uv is None


@pytest.mark.parametrize("start", range(7))
@pytest.mark.parametrize("facing", [1, -1])
def test_a_concave_polygon_is_covered_exactly(load, start, facing):
    ell = np.roll([[0, 0], [1, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]], start, axis=0)[::facing]
    text = "".join(f"v 5 {y} {z}\nvt {y} {z}\n" for y, z in ell)
    obj = load("a.obj", text + "f " + " ".join(f"{i}/{i}" for i in range(1, 8)))
    assert_array_equal(obj.uv, obj.vertices[obj.faces][..., 1:])
    for mesh in obj, load("a.ply", ascii_ply([[5, y, z] for y, z in ell], [[7, *range(7)]])):
        areas = area_vectors(mesh)[:, 0] * facing
        assert areas.min() >= 0
        assert areas.sum() == 3


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ply_with_mixed_polygons_and_uv_per_vertex(load, newline):
    text = ascii_ply([[x, y, z, x / 2, y / 4] for x, y, z in SQUARE], [[4, 0, 1, 2, 3], [3, 3, 2, 1]], "st")
    vertices, faces, uv, *_ = load("a.ply", text.replace("\n", newline))
    assert_array_equal(vertices, SQUARE)
    assert_array_equal(faces, [[0, 1, 2], [0, 2, 3], [3, 2, 1]])
    assert_array_equal(uv, vertices[faces][..., :2] / [2, 4])


def test_ply_with_uv_per_corner(load):
    rows = [[3, 0, 1 + i, 2 + i, 6, *np.ravel(SEAMED_UV[i])] for i in range(2)]
    mesh = load("a.ply", ascii_ply(SQUARE, rows, face_extras="property list uchar float texcoord\n"))
    assert_array_equal(mesh.vertices, SQUARE)
    assert_array_equal(mesh.uv, SEAMED_UV)


def test_ply_normals(load):
    text = ascii_ply([[x, y, z, x, y, 1] for x, y, z in SQUARE], [[4, 0, 1, 2, 3]], "abc")
    mesh = load(
        "a.ply", text.replace("float a", "float nx").replace("t b", "t ny").replace("float c", "float nz")
    )
    assert_array_equal(mesh.normals, np.add(mesh.vertices[mesh.faces], [0, 0, 1]))


def test_gltf_normals_stay_perpendicular_under_a_stretch(load):
    tree, _ = gltf_triangle([{"mesh": 0, "scale": [-2, 4, 1]}])
    tree["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = 0
    assert_allclose(load("a.gltf", json.dumps(tree)).normals, [[[0, 0.25, 0], [-0.5, 0, 0], [0, 0, 0]]])


def test_obj_materials_and_colours(load):
    text = "v 0 0 0 1 0.5 0\nv 1 0 0\nv 1 1 0 0 0 1\nv 0 1 0 1\n"
    mesh = load("a.obj", text + "f 1 2 3\nusemtl red wood\nf 1 2 3 4\nusemtl a\nf 1 2 3\n")
    assert [None if i < 0 else mesh.material_keys[i] for i in mesh.face_materials] == [
        None,
        "red wood",
        "red wood",
        "a",
    ]
    assert_allclose(mesh.colors[2], [[1, 0.214041, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]], atol=1e-6)
    plain = load("b.obj", SEAMED_OBJ)
    assert plain.colors is plain.face_materials is None


def test_ply_colours_on_vertices_and_on_faces(load):
    channels = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    on_faces = ascii_ply(SQUARE, [[4, 0, 1, 2, 3, 255, 128, 0]], face_extras=channels)
    on_vertices = ascii_ply([[*each, 255, 128, 0] for each in SQUARE], [[4, 0, 1, 2, 3]])
    for text in on_faces, on_vertices.replace("element face", channels + "element face"):
        assert_allclose(load("a.ply", text).colors, np.tile([1, 0.215861, 0, 1], (2, 3, 1)), atol=1e-6)


def test_gltf_materials_and_colours(load):
    tree, _ = gltf_triangle()
    bare = tree["meshes"][0]["primitives"][0]
    tree["meshes"][0]["primitives"].append({"attributes": {"POSITION": 0, "COLOR_0": 0}, "material": 1})
    tree["meshes"][0]["primitives"].append({**bare, "material": 0})
    mesh = load("a.gltf", json.dumps({**tree, "materials": [{}, {}]}))
    assert (mesh.face_materials.tolist(), list(mesh.material_keys)) == ([-1, 1, 0], [0, 1])
    assert_array_equal(mesh.colors[:2], [np.ones((3, 4)), [[0, 0, 0, 1], [1, 0, 0, 1], [0, 1, 0, 1]]])


def test_big_endian_ply_with_a_quad(load):
    mesh = load("a.ply", binary_ply([0, 1, 2, 3]))
    assert_array_equal(mesh.vertices, SQUARE)
    assert_array_equal(mesh.faces, [[0, 1, 2], [0, 2, 3]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_ascii_stl_with_two_solids(load, encoding):
    mesh = load("a.STL", TWO_SOLIDS.replace("\n", "\r\n").encode(encoding))
    assert_array_equal(mesh.vertices[mesh.faces][:, 2], [[0, 1, 0], [0, 1, 2]])


def test_binary_stl_that_starts_with_solid(load):
    content = b"solid part".ljust(80) + struct.pack("<I12fH", 1, 0, 0, 1, *np.ravel(SQUARE[:3]), 0)
    assert_array_equal(load("a.stl", content).vertices, SQUARE[:3])


def test_gltf_nodes_are_placed_in_order_and_a_mirror_keeps_faces_outward(load):
    nodes = [
        {"translation": [0, 0, 5], "children": [1, 2], "camera": 0},
        {"mesh": 0, "scale": [1.000001, 1, 1]},
        {"mesh": 0, "scale": [-2, 1, 1]},
    ]
    tree = {
        **gltf_triangle(nodes)[0],
        "cameras": [{"perspective": {"yfov": 1, "znear": 1, "aspectRatio": 1}}],
    }
    mesh = load("a.gltf", "\ufeff" + json.dumps(tree))
    assert_array_equal(
        mesh.vertices, [[0, 0, 5], [1.000001, 0, 5], [0, 1, 5], [0, 0, 5], [-2, 0, 5], [0, 1, 5]]
    )
    assert (area_vectors(mesh)[:, 2] > 0).all()
    assert_array_equal(mesh.uv[0], [[0, 1], [1, 1], [0, 0.75]])  # glTF's v runs down the image


def test_gltf_finds_a_buffer_with_an_escaped_name(load, tmp_path):
    tree, buffer = gltf_triangle(uri="my%20mod%C3%A8le.bin")
    (tmp_path / "my modèle.bin").write_bytes(buffer)
    assert_array_equal(load("a.gltf", json.dumps(tree)).vertices[1], [1, 0, 0])


def test_urls_are_not_fetched(load):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a"
        with pytest.raises(FileNotFoundError):
            read(url + ".obj")
        with pytest.raises(ValueError, match=r"a\.gltf"):
            load("a.gltf", json.dumps(gltf_triangle(uri=url)[0]))
        load("b.gltf", json.dumps({**gltf_triangle()[0], "images": [{"uri": url}]}))
        load("a.obj", f"mtllib {url}\n{SEAMED_OBJ}")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda tree: tree.update(extensionsUsed=["KHR_draco_mesh_compression"]), "draco"),
        (lambda tree: tree.update(extensionsUsed=["EXT_mesh_gpu_instancing"]), "instancing"),
        (lambda tree: tree["accessors"][0].update(sparse={"count": 1}), "sparse POSITION"),
        (lambda tree: tree["accessors"][1].update(normalized=True), "normalized TEXCOORD_0"),
        (lambda tree: tree["meshes"][0]["primitives"][0].update(mode=6), "fans"),
        (lambda tree: tree["meshes"][0]["primitives"][0].update(mode=0), "no triangles"),
        (lambda tree: tree["buffers"][0].update(uri="gone.bin"), r"gone\.bin"),
    ],
)
def test_gltf_that_would_be_misread_is_refused(load, change, cause):
    tree, _ = gltf_triangle()
    change(tree)
    with pytest.raises(ValueError, match=cause):
        load("a.gltf", json.dumps(tree))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", TRIANGLE_OBJ, "no triangles"),
        ("a.obj", TRIANGLE_OBJ + "f 0 1 2", "vertex outside 1 to 3"),
        ("a.obj", TRIANGLE_OBJ + "f 1 2 4", "vertex outside 1 to 3"),
        ("a.obj", TRIANGLE_OBJ + "f -1 -2 -4", "vertex outside 1 to 3"),
        ("a.obj", TRIANGLE_OBJ + "vt 0 0\nf 1/1 2/1 3/2", "texture coordinate outside 1 to 1"),
        ("a.obj", TRIANGLE_OBJ + "f 1 2 3\nf 1 2", "face 2 has only 2 corners"),
        ("a.obj", TRIANGLE_OBJ + "v 1 2\nf 1 2 3", "too few numbers"),
        ("a.obj", TRIANGLE_OBJ + "v 1,5 2 3\nf 1 2 3", "other than numbers"),
        ("a.obj", TRIANGLE_OBJ + "f 1 2 x", "other than numbers"),
        ("a.ply", ascii_ply(SQUARE, []), "no triangles"),
        ("a.ply", ascii_ply(SQUARE, [[3, 0, 1, -1]]), "missing vertex"),
        ("a.ply", ascii_ply(SQUARE, [[3, 0, 1, 2]] * 3)[:-8], "cut short"),
        ("a.ply", ascii_ply(SQUARE, [[3, 0, 1, 2]] * 2)[:-8], "cut short"),
        ("a.ply", binary_ply([0, 1, 2, 3], [0, 1, 2]), "mixed sizes"),
        ("a.ply", binary_ply([0, 1, 2, 3], [0, 1, 2], [0, 1, 2, 3, 0]), "mixed sizes"),  # as long as 3 quads
        ("a.stl", TWO_SOLIDS[:-30], "cut short"),
        ("a.fbx", "", r"must end in one of \.obj"),
        *[
            ("a" + extension, junk, "cannot load")
            for extension in EXTENSIONS
            for junk in ("", "<html>", bytes(range(256)))
        ],
    ],
)
def test_a_broken_file_is_named_with_the_cause(load, name, content, cause):
    with pytest.raises(ValueError, match=cause) as error:
        load(name, content)
    assert name in str(error.value)


@pytest.fixture
def ball(rng):
    sphere = trimesh.creation.icosphere(1)
    return np.array(sphere.vertices), np.array(sphere.faces, np.uint32), rng.random((80, 3, 2))


@pytest.mark.parametrize("extension", EXTENSIONS[1:])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.99])
def test_a_truncated_file_is_refused(load, tmp_path, ball, extension, share):
    write(tmp_path / f"a{extension}", *ball)
    content = (tmp_path / f"a{extension}").read_bytes()
    with pytest.raises(ValueError, match=f"cut{extension}"):
        load(f"cut{extension}", content[: int(share * len(content))])


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-20, 0), (1, 5400000.1)])
@pytest.mark.parametrize("textured", [False, True])
def test_round_trip(tmp_path, ball, extension, scale, offset, textured):
    vertices, faces, uv = ball[0] * scale + offset, ball[1], ball[2] if textured else None
    path = tmp_path / f"bäll{extension.upper()}"
    write(path, vertices, faces, uv)
    assert list(tmp_path.iterdir()) == [path]
    mesh = read(path)
    assert mesh.vertices.dtype == np.float64
    exact = extension in (".obj", ".ply")
    if exact:
        assert_array_equal(mesh.vertices, vertices)
        assert_array_equal(mesh.faces, faces)
    for loaded in mesh, trimesh.load_mesh(path, process=False):
        assert_allclose(loaded.vertices[loaded.faces], vertices[faces], rtol=0, atol=1e-7 * scale)
    if textured and extension != ".stl":
        assert_allclose(mesh.uv, uv, rtol=0, atol=0 if exact else 1e-7)
    else:
        assert mesh.uv is None


def test_a_mesh_without_triangles_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="no triangles"):
        write(tmp_path / "a.obj", np.zeros((3, 3)), np.zeros((0, 3), int))


@pytest.mark.parametrize(
    ("name", "vertex_count", "triangles", "enclosed"),
    [
        ("koala.obj", 49_999, 99_994, 57.089432),
        ("spot_triangulated.obj", 2930, 5856, 0.718259),
        ("spot_quadrangulated.obj", 2930, 5856, None),
        ("CesiumMilkTruck.glb", None, 3624, None),
        ("building_A.obj", None, 828, None),
        ("plate_holes.STL", None, 1252, 767_362.11),
        ("delft.obj", None, 36_271, None),
    ],
)
def test_corpus_counts_and_volumes(data, name, vertex_count, triangles, enclosed):
    mesh = read(data / name)
    assert len(mesh.faces) == triangles
    assert vertex_count in (None, len(mesh.vertices))
    assert enclosed is None or volume(mesh) == pytest.approx(enclosed, rel=1e-6)


def test_corpus_coordinates(data):
    building, plate = read(data / "building_A.obj").vertices, read(data / "plate_holes.STL").vertices
    assert_allclose([building.min(axis=0), building.max(axis=0)], [[-1, 0, -1], [1, 1.65, 1]], atol=1e-5)
    assert_allclose(np.ptp(plate, axis=0), [203.2, 304.8, 12.7], rtol=1e-6)
    rows = [line.split() for line in (data / "delft.obj").read_text().splitlines() if line.startswith("v ")]
    assert_array_equal(read(data / "delft.obj").vertices, [[float(x) for x in row[1:]] for row in rows])
    for name in "spot_triangulated.obj", "spot_quadrangulated.obj":
        spot = read(data / name)
        assert len(np.unique(np.column_stack([spot.faces.ravel(), spot.uv.reshape(-1, 2)]), axis=0)) == 3225
