"""How every transform treats arrays: layouts, dtypes, broadcasting, `out` and threads."""

import signal
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import transforms as tf

MATRIX = tf.trs((1, 2, 3), (10, 20, 30), (1, 2, 3))


def plain_points(matrix, p):
    return np.einsum("...ij,...j->...i", matrix[..., :3, :3], p) + matrix[..., :3, 3]


def unaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


LAYOUTS = {
    "packed": lambda a: a,
    "every other": lambda a: a[::2],
    "reversed": lambda a: a[::-1, ::-1, ::-1],
    "cropped": lambda a: a[1:-1, 3:-4],
    "transposed": lambda a: a.transpose(1, 0, 2),
    "fortran": np.asfortranarray,
    "planar": lambda a: np.moveaxis(np.moveaxis(a, -1, 0).copy(), 0, -1),
    "padded": lambda a: np.concatenate([a, a], axis=-1)[..., : a.shape[-1]],
    "unaligned": unaligned,
    "empty": lambda a: a[:, :0],
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_in_and_out(simd_target, rng, layout, dtype):
    p = layout(rng.normal(size=(7, 151, 3)).astype(dtype))
    before = p.copy()
    result = tf.points(MATRIX, p)
    assert result.dtype == dtype
    assert_allclose(result, plain_points(MATRIX, before), rtol=np.finfo(dtype).eps, atol=1e-14)
    assert_array_equal(result, tf.points(MATRIX, before))
    assert_array_equal(p, before)
    assert tf.points(MATRIX, p, out=p) is p
    assert_array_equal(p, result)


def test_matrices_and_points_of_other_kinds(rng):
    p = rng.integers(-9, 9, (5, 3))
    expected = tf.points(MATRIX, p.astype(float))
    for same in p, p.tolist(), p.astype(">f8"), [tuple(row) for row in p.astype(float).tolist()]:
        assert_array_equal(tf.points(MATRIX, same), expected, strict=True)
    for same in MATRIX.tolist(), np.asfortranarray(MATRIX), unaligned(MATRIX):
        assert_array_equal(tf.points(same, p), expected)
    assert_array_equal(tf.points(MATRIX, np.broadcast_to(p[0], (300, 3))), [expected[0]] * 300)


def test_the_data_decide_the_dtype():
    single = np.ones(3, np.float32)
    assert tf.points(MATRIX, single).dtype == np.float32
    assert tf.points(MATRIX.astype(np.float32), [1, 1, 1]).dtype == np.float64
    assert tf.ndc_to_clip(single, 2.0).dtype == np.float32
    assert tf.ndc_to_clip(single, np.ones(2)).dtype == np.float64
    assert tf.trs(single).dtype == tf.look_at(single, (0, 0, 0)).dtype == np.float32
    assert_array_equal(tf.points(MATRIX, single, out=np.empty(3)), tf.points(MATRIX, [1, 1, 1]))


@pytest.mark.parametrize(
    ("stack", "cloud"),
    [
        ((9,), (9,)),
        ((5, 1), (3,)),
        ((5, 1), (5, 301)),
        ((301,), (5, 1)),
        ((3, 1, 1), (4, 17)),
        ((0,), ()),
        ((6,), ()),
    ],
)
def test_stacks_of_matrices_broadcast_against_points(simd_target, rng, stack, cloud):
    matrices = tf.trs(rng.normal(size=(*stack, 3)), rng.normal(size=(*stack, 4)))
    p = rng.normal(size=(*cloud, 3))
    assert_allclose(tf.points(matrices, p), plain_points(matrices, p), atol=1e-14, strict=True)


def test_out_may_overlap_any_input(rng):
    p = rng.normal(size=(1000, 3))
    expected = tf.points(MATRIX, p)
    assert_array_equal(tf.points(MATRIX, p, out=p[::-1]), expected)
    stack = rng.normal(size=(300, 4, 4))
    expected = tf.invert(stack)
    assert_array_equal(tf.invert(stack.copy(), out=stack.transpose(0, 2, 1)), expected)
    expected = tf.to_clip(stack[0], p[:, None][:300].repeat(4, axis=1))
    assert_array_equal(tf.to_clip(stack[0], p[:, None][:300].repeat(4, axis=1), out=stack), expected)


def test_threads_do_not_change_the_result(rng):
    matrices, p = tf.translate(rng.normal(size=(7, 1, 3))), rng.normal(size=(70_001, 3))
    together = tf.points(matrices, p)
    assert_allclose(together, p + matrices[..., :3, 3], atol=1e-14)
    sc.set_threads(1)
    try:
        assert_array_equal(tf.points(matrices, p), together)
    finally:
        sc.set_threads(None)


def test_a_bad_row_is_found_on_any_thread():
    quaternions = np.ones((400_000, 4), np.float32)
    quaternions[399_123] = 0
    with pytest.raises(ValueError, match="flat index 399123"):
        tf.from_quaternion(quaternions)


def test_no_temporaries():
    p, out = np.zeros((400_000, 3), np.float32)[::2], np.zeros((200_000, 3))
    tracemalloc.start()
    tf.points(MATRIX, p, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000


def test_a_signal_stops_the_work():
    # Rows that overlap let hours of work fit into a little memory.
    side = 1_000_000
    out = np.lib.stride_tricks.as_strided(np.zeros(2 * side + 3), (side, side, 3), (8, 8, 8))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            tf.points(MATRIX, np.broadcast_to(1.0, out.shape), out=out)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"p": np.zeros((3, 2))}, ValueError, r"p must have shape \(..., 3\), got \(3, 2\)"),
        ({"p": 1.0}, ValueError, r"p must have shape \(..., 3\), got \(\)"),
        ({"p": [[1, 2, 3], [4]]}, ValueError, "p must be a rectangular array"),
        ({"p": "abc"}, TypeError, "p must hold real numbers, got str"),
        ({"p": (1, None, 3)}, TypeError, "p must hold real numbers"),
        ({"p": (True, False, True)}, TypeError, "p must hold real numbers"),
        ({"p": (1, 2, 10**400)}, TypeError, "p must hold real numbers"),
        ({"p": np.zeros(3, complex)}, TypeError, "complex128"),
        ({"matrix": np.eye(3)}, ValueError, r"matrix must have shape \(..., 4, 4\), got \(3, 3\)"),
        ({"matrix": np.zeros((5, 4, 4))}, ValueError, r"do not broadcast: matrix\(5, 4, 4\) p\(2, 3\)"),
        ({"out": np.zeros((3, 3))}, ValueError, r"out must have shape \(2, 3\), got \(3, 3\)"),
        ({"out": np.zeros((2, 3), int)}, TypeError, "out must be float32 or float64, got int"),
        ({"out": np.zeros((2, 3), ">f8")}, TypeError, "out must be float32 or float64, got >f8"),
        ({"out": read_only(np.zeros((2, 3)))}, ValueError, "out must be writable"),
        ({"out": np.broadcast_to(0.0, (2, 3))}, ValueError, "got a broadcast array"),
        ({"out": [0.0] * 3}, TypeError, "out must be a NumPy array, got list"),
    ],
)
def test_mistakes_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        tf.points(**{"matrix": MATRIX, "p": np.zeros((2, 3)), **arguments})
