import math
import re

import numpy as np
import pytest
import trimesh

import shadecast as sc
from shadecast import _core, sdf

m = sc.math


def solid(mesh):
    """Checks that it is a closed manifold, also once corners are joined by their float32 positions."""
    found = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert found.is_volume
    assert len(np.unique((mesh.vertices - mesh.vertices[0]).astype(np.float32), axis=0)) == len(mesh.vertices)
    # The faces around each vertex make one fan: going from corner to corner around it gives a single cycle.
    start, end, last = (np.roll(mesh.faces, -shift, axis=1).ravel().astype(np.int64) for shift in range(3))
    keys = start << 32 | end
    order = np.argsort(keys)
    following = order[np.searchsorted(keys[order], start << 32 | last)]
    fans = trimesh.graph.connected_component_labels(np.column_stack([np.arange(len(keys)), following]))
    assert fans.max() + 1 == len(mesh.vertices)
    return found


@pytest.mark.parametrize(
    ("shape", "volume", "euler_number"),
    [
        (sdf.sphere(1), 4 / 3 * math.pi, 2),
        (sdf.torus(1, 0.4), 2 * math.pi**2 * 0.16, 0),
        (sdf.cone(1, 2), 2 / 3 * math.pi, 2),
        (sdf.sphere(1) - sdf.sphere(0.5), 3.5 / 3 * math.pi, 4),
        (sdf.sphere(1).scale((-2, 0.5, 1)).rotate(30, (1, 2, 3)), 4 / 3 * math.pi, 2),
        (sdf.cylinder(1, 1) - sdf.cylinder(0.5, 1), 0.75 * math.pi, 0),
        ((sdf.cylinder(1, 1) - sdf.cylinder(0.5, 1)).rotate(40, (1, 0, 1)), 0.75 * math.pi, 0),
        (sdf.custom(lambda p: m.length(p) - 1), 4 / 3 * math.pi, 2),
        (sdf.custom(lambda p: 1e25 * (m.dot(p, p) - 1)), 4 / 3 * math.pi, 2),
    ],
)
def test_volume_and_topology(shape, volume, euler_number, simd_target):
    found = solid(shape.to_mesh(0.06))
    assert found.volume == pytest.approx(volume, rel=2e-3)
    assert found.euler_number == euler_number


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize("degrees", [0, 17, 45, 71])
def test_edges_and_corners_stay_sharp(degrees, scale):
    size = np.array((1, 2, 1.5)) * scale
    mesh = sdf.box(size).rotate(degrees, (1, 2, 0.5)).to_mesh(0.1 * scale)
    found = solid(mesh)
    assert found.volume == pytest.approx(size.prod(), rel=5e-4)
    assert found.area == pytest.approx(13 * scale**2, rel=2e-3)
    upright = sc.transforms.points(sc.transforms.rotate(-degrees, (1, 2, 0.5)), mesh.vertices)
    assert (np.abs(upright) - size / 2).max(axis=1) == pytest.approx(0, abs=1e-3 * scale)
    if degrees == 0:
        assert mesh.bounds == pytest.approx(np.array([-size, size]) / 2, rel=1e-3)


def test_faces_agree_with_the_field():
    shape = (sdf.sphere(1) & sdf.box(1.5)).rotate(25, (1, 2, 3)) - sdf.cylinder(0.5, 3)
    found = solid(shape.to_mesh(0.04))
    assert np.percentile(np.abs(shape(found.vertices)), 99.9) < 0.1 * 0.04
    facing = (found.face_normals * shape.normal(found.triangles_center)).sum(axis=1)
    assert found.area_faces[facing < 0].sum() < 5e-4 * found.area


@pytest.mark.parametrize("seed", range(4))
def test_detail_finer_than_a_cell_still_gives_a_manifold(seed):
    """The signs are as good as random, so every kind of cell meets every other."""
    a, b, c = np.random.default_rng(seed).uniform(50, 90, (3, 3))
    noise = sdf.custom(
        lambda p: m.sin(m.dot(p, a) + 9 * m.sin(m.dot(p, b) + 9 * m.sin(m.dot(p, c)))) + 0.2 * seed - 0.4
    )
    assert len(solid(noise.to_mesh(0.1, [(-1, -1, -1), (1, 1, 1)])).faces) > 15_000


def test_random_trees(rng):
    for _ in range(8):
        shape = sdf.sphere(0.6)
        for _ in range(12):
            part = (sdf.box(rng.uniform(0.2, 1, 3)), sdf.torus(0.4, 0.1), sdf.cone(0.3, 0.8))[rng.integers(3)]
            part = part.rotate(rng.uniform(0, 90), rng.normal(size=3)).translate(rng.uniform(-0.6, 0.6, 3))
            shape = (sdf.union, sdf.union, sdf.difference)[rng.integers(3)](
                shape, part, smooth=rng.choice([0, 0.1])
            )
        low, high = shape.bounds
        inside = (shape(rng.uniform(low, high, (200_000, 3))) < 0).mean()
        assert solid(shape.to_mesh(0.04)).volume == pytest.approx(inside * (high - low).prod(), rel=0.04)


def test_many_parts_are_all_found(rng):
    """So long a program is pruned."""
    centres = np.argwhere(rng.random((8, 8, 8)) < 0.4) + rng.uniform(-0.1, 0.1, 3)
    found = solid(sdf.union(*(sdf.sphere(0.3).translate(each) for each in centres)).to_mesh(0.07))
    assert found.euler_number == 2 * len(centres)
    assert found.volume == pytest.approx(len(centres) * 0.036 * math.pi, rel=0.015)


def test_a_lipschitz_bound_that_is_too_low_leaves_no_holes():
    shape = sdf.custom(lambda p: 2 * (m.length(p) - 1), lipschitz=1, bounds=[(-2, -2, -2), (2, 2, 2)])
    assert solid(shape.to_mesh(0.05)).volume == pytest.approx(4 / 3 * math.pi, rel=2e-3)


def test_where_a_formula_is_nan_is_outside():
    shape = sdf.custom(lambda p: m.length(p) - 1 - 1e-9 * m.sqrt(p.x))
    assert solid(shape.to_mesh(0.05, [(-2, -2, -2), (2, 2, 2)])).volume == pytest.approx(
        2 / 3 * math.pi, rel=0.01
    )


def test_bounds_cut_and_close():
    found = solid(sdf.plane().to_mesh(0.1, [(-1, -0.5, 0), (1, 3, 1)]))
    assert found.volume == pytest.approx(1, rel=1e-3)
    assert found.bounds == pytest.approx(np.array([(-1, -0.5, 0), (1, 0, 1)]), abs=1e-3)


def test_time_parameters_and_the_default_cell():
    mesh = sdf.sphere(m.param("r", 1) + m.time).to_mesh(time=0.5, params={"r": 2})
    assert np.linalg.norm(mesh.vertices, axis=1) == pytest.approx(2.5, rel=1e-4)
    assert len(mesh.vertices) == pytest.approx(1.5 * math.pi * 200**2, rel=0.01)


def test_a_shape_in_map_coordinates_keeps_its_detail():
    far = np.array((85e3, 20, 5.4e6))
    mesh = sdf.sphere(0.5).translate(far).to_mesh(0.05)
    assert np.linalg.norm(mesh.vertices - far, axis=1) == pytest.approx(0.5, abs=2e-3)


def test_empty_space_costs_nothing():
    """The lattice has 10¹² nodes."""
    found = solid((sdf.sphere(1) | sdf.sphere(1).translate((1000, 1000, 1000))).to_mesh(0.1))
    assert found.volume == pytest.approx(8 / 3 * math.pi, rel=0.01)


def test_threads_do_not_change_the_result():
    shape = sdf.torus(1, 0.3) | sdf.box(1).rotate(20, (1, 1, 0))
    many = shape.to_mesh(0.02)
    sc.set_threads(1)
    try:
        one = shape.to_mesh(0.02)
    finally:
        sc.set_threads(None)
    assert np.array_equal(one.vertices, many.vertices)
    assert np.array_equal(one.faces, many.faces)


def test_progress_rises_to_one_and_can_interrupt():
    field, shares = sdf.sphere(1)._geometry({}), []
    lattice = _core.meshing.Lattice((-1.1,) * 3, 0.01, (222,) * 3)
    _core.meshing.triangulate(field, lattice, 35, shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)
    with pytest.raises(ZeroDivisionError):
        _core.meshing.triangulate(field, lattice, 35, lambda done: done / 0)


@pytest.mark.parametrize("cell", [1e-4, 1e-7])
def test_a_cell_that_would_not_fit_is_refused_with_an_estimate(cell, monkeypatch):
    monkeypatch.setattr("shadecast._memory.total", lambda: 16e9)
    with pytest.raises(ValueError, match=r"GB.*make it 0\.000[3-5]") as error:
        sdf.sphere(1).to_mesh(cell)
    triangles = float(re.search(r"about (\S+) triangles", str(error.value))[1])
    assert triangles == pytest.approx(12 * math.pi / cell**2, rel=0.25)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sdf.plane().to_mesh(0.1), "no end along x, y, z; give bounds="),
        (lambda: sdf.union().to_mesh(0.1), "the shape is empty"),
        (lambda: (sdf.sphere(1) & sdf.sphere(1).translate((5, 0, 0))).to_mesh(0.1), "empty"),
        (lambda: (sdf.sphere(1) - sdf.sphere(2)).to_mesh(0.1), "empty"),
        (lambda: sdf.sphere(1).to_mesh(0.1, [(2, 2, 2), (3, 3, 3)]), "empty within bounds"),
        (lambda: sdf.sphere(1).to_mesh(50), "thinner than a cell"),
        (lambda: sdf.sphere(1).to_mesh(1e300), "thinner than a cell"),
        (lambda: sdf.sphere(1).to_mesh(1e-300), "make it larger"),
        (lambda: sdf.sphere(1).to_mesh(0), "cell must be positive"),
        (lambda: sdf.sphere(1).to_mesh(0.1, [(1, 1, 1), (0, 0, 0)]), "lower corner and then the upper"),
        (
            lambda: (sdf.sphere(1) | sdf.sphere(1).translate((1e5, 0, 0))).to_mesh(0.1),
            "cell must be at least",
        ),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("extension", ["stl", "obj", "ply", "glb"])
def test_trimesh_finds_saved_files_watertight(extension, tmp_path):
    path = tmp_path / f"part.{extension}"
    (sdf.box(2) - sdf.cylinder(0.5, 2)).rotate(30, (1, 2, 3)).to_mesh(0.1).save(path)
    found = trimesh.load_mesh(path)
    assert found.is_volume
    assert found.volume == pytest.approx(8 - math.pi / 2, rel=2e-3)


def test_a_3mf_file_holds_the_mesh_exactly(tmp_path):
    mesh = sdf.torus(1, 0.4).to_mesh(0.2)
    mesh.save(tmp_path / "part.3mf")
    found = trimesh.load_mesh(tmp_path / "part.3mf", process=False)
    assert np.array_equal(found.vertices, mesh.vertices)
    assert np.array_equal(found.faces, mesh.faces)
    with pytest.raises(ValueError, match="written but not read"):
        sc.Mesh.load(tmp_path / "part.3mf")
