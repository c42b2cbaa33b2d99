"""Materials, textures and vertex colours that come with a mesh."""

import base64
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from solids import wall
from stage import HEAD_ON, X, Y, assert_all, seen, staged, unlit

pytestmark = pytest.mark.usefixtures("every_device")

PIXELS = np.uint8([[(255, 0, 0, 255), (0, 200, 0, 255)], [(0, 0, 255, 0), (90, 90, 90, 255)]])
SQUARE = "".join(f"v {2 * u - 1} {2 * v - 1} 0\nvt {u} {v}\n" for u, v in [(0, 0), (1, 0), (1, 1), (0, 1)])
LIGHT = {"lights": [sc.DirectionalLight((-1, -1, -3))], "ambient": 0.2}


def assert_looks_like(mesh, material):
    ours, expected = (
        sc.render(staged(each, **LIGHT), HEAD_ON).color for each in [(mesh,), (wall(half=1), material)]
    )
    assert_all(ours, expected, 1e-4)


@pytest.fixture
def obj(tmp_path):
    def load(library, faces="usemtl a b\nf 1/1 2/2 3/3 4/4\n", **options):
        (tmp_path / "maps").mkdir(exist_ok=True)
        sc.image.save(tmp_path / "maps" / "my map.png", PIXELS)
        (tmp_path / "the look.mtl").write_bytes(library.encode())
        (tmp_path / "a.obj").write_text(f"mtllib the look.mtl\n{SQUARE}{faces}")
        return sc.Mesh.load(tmp_path / "a.obj", **options)

    return load


def test_mtl_constants(obj):
    mesh = obj("\ufeffnewmtl a b\r\n\tKd 0.1 0.2 0.3 # blue\r\nKe 0.5\rNs 360\r\nTr 0.25\r\nPm 1\r\n")
    assert_looks_like(
        mesh, sc.Material((0.1, 0.2, 0.3), emission=0.5, smoothness=0.6, alpha=0.75, metallic=1)
    )


def test_mtl_maps(obj):
    texture, clamped = sc.Texture(PIXELS), sc.Texture(PIXELS, wrap="clamp")
    assert_looks_like(
        obj("newmtl a b\nKd 0 0 0\nmap_Kd maps\\my map.png"), sc.Material(lambda s: texture(s.uv).rgb)
    )
    mesh = obj("newmtl a b\nmap_Kd -s 2 3 1 -o -0.5 0 -clamp on maps/my map.png\nmap_d maps/my map.png")
    assert_looks_like(mesh, sc.Material(lambda s: clamped(s.uv * (2, 3) - (0.5, 0)).rgb, alpha=texture))


def test_faces_keep_their_materials_through_a_pickle(obj):
    mesh = obj("newmtl red\nKd 1 0 0\nnewmtl unused\nmap_Kd gone.png", "f 1 2 3\nusemtl red\nf 1 3 4\n")
    color, apart = seen(None, pickle.loads(pickle.dumps(mesh)), **LIGHT), np.abs(X - Y) > 0.01
    assert_array_equal((color[..., 0] > 2 * color[..., 1])[apart], (Y > X)[apart])


@pytest.mark.parametrize("name", ["gone.png", "../outside.png", "the look.mtl"])
def test_a_texture_that_cannot_be_read_warns(obj, name):
    library = f"newmtl a b\nKd 1 0 0\nmap_Kd {name}"
    with pytest.warns(UserWarning, match="left out.*materials=False"):
        assert obj(library).materials[0].color == (1, 0, 0)
    assert obj(library, materials=False).materials == ()


def test_a_malformed_material_is_named(obj):
    with pytest.raises(ValueError, match=r"a\.obj.*'red'.*materials=False"):
        obj("newmtl a b\nKd red")


@pytest.fixture
def gltf(tmp_path):
    def load(material, **sampler):
        wall(half=1).save(path := tmp_path / "a.gltf")
        sc.image.save(tmp_path / "a b.png", PIXELS)
        embedded = "data:image/png;base64," + base64.b64encode((tmp_path / "a b.png").read_bytes()).decode()
        additions = {
            "materials": [material],
            "images": [{"uri": "a%20b.png"}, {"uri": embedded}],
            "samplers": [sampler],
            "textures": [{"source": 0, "sampler": 0}, {"source": 1}],
        }
        path.write_text(json.dumps({**json.loads(path.read_text()), **additions}))
        return sc.Mesh.load(path)

    return load


@pytest.mark.parametrize(
    ("mode", "options"), [("BLEND", {}), ("MASK", {"alpha_cutoff": 0.5}), ("OPAQUE", {"alpha_cutoff": 0})]
)
def test_gltf_alpha_modes(gltf, mode, options):
    pbr = {"baseColorTexture": {"index": 0}, "baseColorFactor": [0.5, 1, 1, 0.8], "metallicFactor": 0}
    texture = sc.Texture(PIXELS, wrap=("clamp", "mirror"))
    mesh = gltf({"pbrMetallicRoughness": pbr, "alphaMode": mode}, wrapS=33071, wrapT=33648)
    assert_looks_like(mesh, sc.Material(lambda s: texture(s.uv) * (0.5, 1, 1, 0.8), smoothness=0, **options))


def test_gltf_data_maps(gltf):
    data, image = sc.Texture(PIXELS, data=True), {"index": 1}
    mesh = gltf(
        {
            "pbrMetallicRoughness": {"metallicRoughnessTexture": image, "roughnessFactor": 0.9},
            "normalTexture": {**image, "scale": 0.5},
            "occlusionTexture": image,
            "emissiveFactor": [0.1, 0, 0],
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 3}},
        }
    )
    maps = {
        "metallic": lambda s: data(s.uv).b,
        "smoothness": lambda s: 1 - 0.9 * data(s.uv).g,
        "occlusion": data,
    }
    assert_looks_like(mesh, sc.Material(1.0, normal=data, normal_strength=0.5, emission=(0.3, 0, 0), **maps))


def test_gltf_texture_transform(gltf):
    """The extension's own example: the image's lower left quarter, turned a quarter clockwise."""
    moved = {"KHR_texture_transform": {"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5]}}
    pbr = {"baseColorTexture": {"index": 0, "extensions": moved}}
    mesh = gltf({"pbrMetallicRoughness": pbr, "extensions": {"KHR_materials_unlit": {}}}, magFilter=9728)
    assert_all(seen(None, mesh), (0, 0, 1))


def test_a_glb_from_trimesh_keeps_its_texture_and_vertex_colours(tmp_path):
    import trimesh
    from PIL import Image

    square, material = (
        wall(half=1),
        trimesh.visual.material.PBRMaterial(
            baseColorTexture=Image.fromarray(PIXELS[..., :3]), metallicFactor=0
        ),
    )
    visual = trimesh.visual.TextureVisuals((square.vertices[:, :2] + 1) / 2, material)
    trimesh.Trimesh(square.vertices, square.faces, visual=visual).export(tmp_path / "a.glb")
    assert_looks_like(
        sc.Mesh.load(tmp_path / "a.glb"), sc.Material(sc.Texture(PIXELS[..., :3]), smoothness=0)
    )
    trimesh.Trimesh(square.vertices, square.faces, vertex_colors=[(0, 255, 0)] * 4).export(tmp_path / "b.glb")
    assert_looks_like(sc.Mesh.load(tmp_path / "b.glb"), sc.Material((0, 1, 0)))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"colors": [(0, 200, 0)] * 4}, TypeError, "ambiguous"),
        ({"colors": np.zeros((3, 3))}, ValueError, "colors must have shape"),
        ({"colors": np.zeros((4, 2))}, ValueError, "channels"),
        ({"colors": np.full((4, 3), np.nan)}, ValueError, "finite"),
        ({"materials": unlit(1.0)}, TypeError, "list"),
        ({"materials": [unlit(1.0)] * 2}, ValueError, "face_materials"),
        ({"materials": [unlit(1.0)], "face_materials": [0, 1]}, ValueError, "face_materials"),
    ],
)
def test_bad_input_is_named(options, error, message):
    with pytest.raises(error, match=message):
        sc.Mesh(wall().vertices, wall().faces, **options)


@pytest.mark.parametrize("name", ["CesiumMilkTruck.glb", "building_A.obj", "spot_triangulated.obj"])
def test_real_models_show_the_texels_that_trimesh_finds(name, data):
    import trimesh
    from PIL import Image

    path = data / name
    mesh, theirs = sc.Mesh.load(path), trimesh.load_scene(path).dump()
    if mesh.materials:
        materials = [unlit(each.color) for each in mesh.materials]
        image = getattr(theirs[0].visual.material, "image", None) or next(
            filter(None, (each.visual.material.baseColorTexture for each in theirs))
        )
    else:
        materials, image = (
            [unlit(sc.Texture(data / "spot_texture.png"))],
            Image.open(data / "spot_texture.png"),
        )
    plain = sc.Mesh(
        mesh.vertices, mesh.faces, mesh.uv, materials=materials, face_materials=mesh.face_materials
    )
    frame = sc.render(plain, outputs=("color", "uv"))
    textured = frame.uv.any(axis=2)
    expected = trimesh.visual.uv_to_color(frame.uv[textured] % 1, image)
    assert textured.mean() > 0.1
    assert (np.abs(frame.to_uint8()[textured].astype(int) - expected).max(axis=1) < 12).mean() > 0.8
