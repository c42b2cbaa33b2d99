"""Any array-like of any layout gives what a contiguous copy gives, and is left unchanged."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import sdf
from solids import cube, scene_of

SHAPE = sdf.torus().rotate(30, (1, 0, 0))
SCENE = scene_of(SHAPE, cube())


def unaligned(points):
    return np.frombuffer(b"x" + points.tobytes(), points.dtype, offset=1).reshape(points.shape)


LAYOUTS = {
    "every other": lambda p: p[::2],
    "reversed": lambda p: p[::-1],
    "reversed components": lambda p: p[:, ::-1],
    "transposed": lambda p: np.ascontiguousarray(p.T).T,
    "swapped leading axes": lambda p: p.reshape(20, -1, 3).swapaxes(0, 1),
    "broadcast": lambda p: np.broadcast_to(p[:5, None], (5, 70, 3)),
    "read-only": lambda p: np.frombuffer(p.tobytes(), p.dtype).reshape(p.shape),
    "unaligned": unaligned,
    "big-endian": lambda p: p.astype(p.dtype.newbyteorder(">")),
    "one": lambda p: p[0],
    "none": lambda p: p[:0].reshape(2, 0, 3),
}
CALLS = {
    "field": SHAPE,
    "normal": SHAPE.normal,
    "origins": lambda p: SCENE.cast(p, np.float32([0, -1, 0])).t,
    "directions": lambda p: SCENE.cast(np.float32([0, 2, 0]), p).normal,
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(layout, dtype, rng):
    points = LAYOUTS[layout](rng.uniform(-2, 2, (600, 3)).astype(dtype))
    plain = np.array(points, dtype, order="C")
    for call in CALLS.values():
        result = call(points)
        assert_array_equal(result, call(plain))
        assert result.dtype == dtype
        assert result.shape[: points.ndim - 1] == points.shape[:-1]
    assert_array_equal(points, plain)


@pytest.mark.parametrize("convert", [np.int8, np.uint64, np.ndarray.tolist])
def test_integers_and_lists_give_float64(convert, rng):
    points = rng.integers(0, 3, (50, 3))
    for call in CALLS.values():
        assert_array_equal(call(convert(points)), call(points.astype(np.float64)), strict=True)


def test_mixed_dtypes_and_leading_axes_broadcast():
    origins = np.float32([(0.5, 0.4, 3), (0.5, 0.4, 5)])[:, None]
    t = scene_of(cube()).cast(origins, [(0, 0, -1), (0, 0, -2), (0, 0, 1)]).t
    assert t.dtype == np.float64
    assert_allclose(t, [(2, 1, np.inf), (4, 2, np.inf)], rtol=1e-6)


def test_a_mesh_takes_any_layout_and_keeps_its_own_copy():
    vertices, faces = np.asfortranarray(cube().vertices, np.float32), cube().faces.astype(">u2")[::-1]
    mesh = sc.Mesh(vertices, faces)
    vertices[:] = 0
    assert_array_equal(mesh.vertices, cube().vertices)
    assert_array_equal(mesh.faces, cube().faces[::-1])
