import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc


def soup(solid):
    """As an STL file holds it: no two faces share a vertex."""
    return solid.triangles.reshape(-1, 3), np.arange(3 * len(solid.faces)).reshape(-1, 3)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
def test_a_cylinder_is_smooth_around_and_keeps_its_rims(scale):
    solid = trimesh.creation.cylinder(scale, 3 * scale, sections=24)
    on_cap = np.abs(solid.face_normals[:, 2, None, None]) > 0.5
    expected = np.where(on_cap, solid.face_normals[:, None], solid.triangles * [1, 1, 0] / scale)
    assert_allclose(sc.Mesh.convert(solid).normals, expected, atol=1e-6)
    assert_allclose(sc.Mesh(*soup(solid)).normals, expected, atol=1e-6)


def test_the_crease_angle_decides_whether_a_cube_is_round():
    cube = trimesh.creation.box()
    assert_allclose(sc.Mesh.convert(cube, crease_angle=89).normals[:, 0], cube.face_normals, atol=1e-7)
    assert_allclose(sc.Mesh.convert(cube, crease_angle=91).normals, cube.triangles / 0.75**0.5, atol=1e-7)


def test_given_normals_are_kept_and_missing_ones_filled_in():
    mesh = sc.Mesh(np.eye(3), [[0, 1, 2], [0, 0, 1]], normals=[[2, 0, 0], [0, 0, 0], [0, 3, 4]])
    for each in mesh, pickle.loads(pickle.dumps(mesh)):
        assert_allclose(each.normals[0], [[1, 0, 0], [3**-0.5] * 3, [0, 0.6, 0.8]], rtol=1e-6)
        assert_array_equal(each.normals[1, 2], 0)


def test_a_trimesh_scene_is_placed():
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(), transform=sc.transforms.trs(position=(5, 0, 0)))
    assert_allclose(sc.Mesh.convert(scene).bounds, [[4.5, -0.5, -0.5], [5.5, 0.5, 0.5]])
    with pytest.raises(TypeError, match="trimesh or Open3D"):
        sc.Mesh.convert(trimesh.PointCloud(np.eye(3)))


def test_open3d_meshes():
    open3d = pytest.importorskip("open3d")
    box = open3d.geometry.TriangleMesh.create_box(create_uv_map=True)
    for each in box, open3d.t.geometry.TriangleMesh.from_legacy(box):
        mesh = sc.Mesh.convert(each)
        assert_array_equal(mesh.vertices, box.vertices)
        assert_array_equal(mesh.faces, box.triangles)
        assert_allclose(mesh.uv.reshape(-1, 2), box.triangle_uvs)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"faces": [[0, 1, 3]]}, ValueError, r"faces\[0\]"),
        ({"faces": [[0, 1, 2.0]]}, TypeError, "faces"),
        ({"vertices": np.full((3, 3), np.nan)}, ValueError, "vertices"),
        ({"normals": np.ones((2, 3))}, ValueError, "normals"),
        ({"crease_angle": -1}, ValueError, "crease_angle"),
    ],
)
def test_mistakes_are_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        sc.Mesh(**{"vertices": np.eye(3), "faces": [[0, 1, 2]], **arguments})
