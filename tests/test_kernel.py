import math
import pickle
import traceback

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import shadecast as sc
from shadecast import math as m
from shadecast.math._value import operate

FLOATS = [np.float32, np.float64]
axpy = sc.kernel(lambda a, x, y: a * x + y)


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 255, 256, 257, 70_001])
@pytest.mark.parametrize("dtype", FLOATS)
def test_any_size(simd_target, rng, dtype, count):
    x, y = rng.integers(-99, 99, (2, count)).astype(dtype)
    assert_array_equal(axpy(3, x, y), 3 * x + y, strict=True)


def test_any_layout_broadcasts(rng):
    x = rng.integers(-99, 99, (6, 50, 30)).astype(np.float32)
    frozen = x.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    for a, b in [
        (x[::2], x[::-2]),
        (x.T, x[:, 0, 0]),
        (x[:, :1], x[:1, :, :1]),
        (frozen, np.broadcast_to(x[0, 0], x.shape)),
        (x.astype(np.int16), x.astype(">f8")),
        (unaligned, x > 0),
        (x[:, :0], x[0, 0].tolist()),
    ]:
        assert_array_equal(axpy(2, a, b), 2 * a + b)


def test_arrays_that_are_nearly_alike_get_their_own_shape_and_precision(rng):
    a, x = rng.integers(-9, 9, (2, 4, 4)).astype(np.float32)
    for y in a, a.T, a[:1], a[None], a[0], a.astype(float), a.astype(">f4"), np.array(2, np.float32):
        assert_array_equal(axpy(a, x, y), a * x + y, strict=True)
        assert_array_equal(axpy(y, x, a), y * x + a, strict=True)
    assert_array_equal(
        sc.kernel(lambda x: x * m.time + m.param("p", 0))(x, time=2, params={"p": 1}), 2 * x + 1
    )


def test_a_vector_of_one_keeps_its_place_among_the_arguments():
    assert_array_equal(
        sc.kernel(lambda a, b: a - b, vectors={"b": 1})(np.full(3, 5.0), np.ones(3)), [4, 4, 4]
    )


def test_the_arrays_decide_the_precision():
    single = np.ones(2, np.float32)
    assert axpy(2.0, single, 1).dtype == np.float32
    assert axpy(2, single, single > 0).dtype == np.float32
    assert axpy(2, single, [1, 2]).dtype == np.float64
    assert axpy(2, single, [1, 2], dtype=np.float32).dtype == np.float32
    assert axpy(1, 5_400_000.1, -5_400_000.0) == 5_400_000.1 - 5_400_000.0
    assert axpy(1, np.array([2**40 + 1]), -(2**40)).tolist() == [1]
    assert sc.kernel(lambda x, flag: round(x) + flag)(2.5, [True, False]).tolist() == [3, 2]
    assert type(axpy(1, 2, 3)) is np.float64


ARITY = {"neg abs square sqrt floor round sin cos asin acos exp log isnan": 1}
ARITY["add sub mul div min max mod pow atan2 length2 less less_equal equal"] = 2
ARITY["select length3 smooth_min smooth_max"] = 3


@pytest.mark.parametrize(
    ("name", "count"), [(name, n) for names, n in ARITY.items() for name in names.split()]
)
def test_every_operation_in_float64_matches_the_reference(simd_target, rng, name, count):
    special = [0, 1, -1, 0.5, 2.5, 1e-30, 1e6, -800, 800, np.inf, -np.inf, np.nan]
    a, b, c = rng.choice([*special, *rng.uniform(-3, 3, 24)], (3, 150))
    c = rng.uniform(0.1, 2, 150) if name.startswith("smooth") else c
    expected = [float(operate(name, *row[:count])) for row in zip(a, b, c, strict=True)]
    result = sc.kernel(lambda a, b, c: operate(name, *(a, b, c)[:count]))(a, b, c)
    assert_allclose(result, expected, rtol=1e-14, atol=1e-307)


def test_fused_instructions_in_float64(simd_target, rng):
    def formulas(a, b, c):
        low, high = np.minimum, np.maximum
        return (
            low(low(a, b), c),
            high(high(a, b), c),
            high(low(a, b), c),
            low(high(a, b), c),
            high(low(a, b), low(high(a, b), c)),
            a * b + c,
            abs((a * c + 0.1) * 0.3),
            0.1 - b,
            a,
        )

    values = rng.normal(size=(3, 100))
    values[0, :5] = values[1, 3:9] = np.nan
    assert_allclose(sc.kernel(formulas)(*values), formulas(*values), rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("dtype", FLOATS)
def test_vectors_and_several_outputs(simd_target, rng, dtype):
    @sc.kernel(vectors={"p": 3, "centre": 3})
    def polar(p, centre, radius=1):
        return m.length(p - centre) - radius, m.normalize(p - centre), p.xy, m.vec4(p, 1)

    p = rng.normal(size=(7, 300, 3)).astype(dtype)
    lengths = np.linalg.norm(p - (1, 2, 3), axis=-1)
    distance, direction, flat, padded = polar(p, centre=(1, 2, 3), dtype=dtype)
    assert_allclose(distance, lengths - 1, atol=1e-5)
    assert_allclose(direction, (p - (1, 2, 3)) / lengths[..., None], atol=1e-6)
    assert_array_equal(flat, p[..., :2], strict=True)
    assert_array_equal(padded, np.insert(p, 3, 1, axis=-1))
    assert_allclose(polar(p, (1, 2, 3), radius=lengths)[0], 0, atol=1e-14)


@pytest.mark.parametrize("shape", [(5, 3, 700), (300, 2, 1), (1, 1, 1), (2, 0, 3), (40, 700, 3)])
def test_the_index(shape):
    where = sc.kernel(
        lambda *, index: (index.flat, index[0], index[1], index[-1], index.size(), index.size(-2))
    )
    flat, *axes, count, rows = where(shape=shape)
    assert_array_equal(flat, np.arange(math.prod(shape)).reshape(shape))
    assert_array_equal(axes, np.indices(shape))
    assert_array_equal(count, np.full(shape, math.prod(shape)))
    assert_array_equal(rows, np.full(shape, shape[1]))


def test_the_index_stays_exact_past_what_float32_counts():
    parity = sc.kernel(lambda *, index: m.fract(index.flat / 2) * 2)(shape=2**24 + 4, dtype=np.float32)
    assert parity[-4:].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("dtype", FLOATS)
def test_image_lookups_match_scipy(simd_target, rng, dtype):
    @sc.kernel(images={"image": 1})
    def blur(image, *, index):
        return sum(image[index[0] + i, index[1] + j] for i in (-1, 0, 1) for j in (-1, 0, 1)) / 9

    for image in (rng.random((33, 21)).astype(dtype), rng.random((9, 80)).astype(dtype).T[::-1]):
        assert_allclose(
            blur(image, shape=image.shape), ndimage.uniform_filter(image, 3, mode="nearest"), atol=1e-6
        )

    flipped = sc.kernel(
        lambda image, *, index: image[image.height - 1 - index[0], index[1]], images={"image": 3}
    )
    for image in (rng.random((5, 70, 3)).astype(dtype), rng.random((5, 70, 3))[..., ::-1]):
        assert_array_equal(flipped(image, shape=(5, 70)), image[::-1])

    colors, uv = rng.random((5, 8, 3)).astype(dtype), rng.uniform(-0.2, 1.2, (200, 2))
    sampled = sc.kernel(lambda image, uv: image.sample(uv), images={"image": 3}, vectors={"uv": 2})(
        colors, uv
    )
    at = [(1 - uv[:, 1]) * 5 - 0.5, uv[:, 0] * 8 - 0.5]
    for channel in range(3):
        assert_allclose(
            sampled[:, channel],
            ndimage.map_coordinates(colors[..., channel], at, order=1, mode="nearest"),
            atol=1e-6,
        )


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_texture_in_a_kernel(rng, dtype):
    pixels = rng.random((4, 6, 3), np.float32)
    texture = sc.Texture(pixels, filter="nearest")
    tiled = sc.kernel(lambda *, index: texture(m.vec2(index[1] + 0.5, -index[0] - 0.5) / (6, 4)))
    result = pickle.loads(pickle.dumps(tiled))(shape=(8, 18), dtype=dtype)
    assert_array_equal(result, np.tile(pixels, (2, 3, 1)))


def test_table_lookups_clamp_any_index(simd_target):
    read = sc.kernel(lambda table, i: (table[i], table.sample(i), table.size), tables={"table": 1})
    entries, blended, size = read([10, 20, 40], [-5, 0.25, 0.75, 1.9, 1e30, np.inf, -np.inf])
    assert entries.tolist() == [10, 10, 10, 20, 40, 40, 10]
    assert blended.tolist() == [10, 15, 30, 40, 40, 40, 10]
    assert size[0] == 3
    assert read([10, 20], np.nan)[0] == 10


@pytest.mark.parametrize("dtype", FLOATS)
def test_large_results_at_any_alignment(simd_target, dtype):
    count = (16 << 20) // np.dtype(dtype).itemsize + 77
    x, room = np.arange(count, dtype=dtype), np.zeros((2, count + 5), dtype)
    both = sc.kernel(lambda x, k, *, index: (x + k, x - index.flat - k))
    both(x, 1, out=(room[0, 3:-2], room[1, 1:-4]))
    assert np.array_equal(room[0, 3:-2], x + 1)
    assert (room[1, 1:-4] == -1).all()
    assert room[0, :3].sum() + room[0, -2:].sum() + room[1, 0] + room[1, -4:].sum() == 0


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_difference_of_zero_is_a_positive_divisor(dtype):
    def formulas(x):
        return 1 / (1 - x), np.exp(-1 / (1 - x * x)), 1 / np.sqrt(1 - x), np.arctan2(1 - x, -1)

    with np.errstate(divide="ignore"):
        assert_allclose(sc.kernel(formulas)(dtype(1), dtype=dtype), formulas(dtype(1)), rtol=1e-6)


def test_out_may_overlap_the_arguments(rng):
    x = rng.integers(0, 99, 5000).astype(np.float32)
    for view in (x, x[::-1], x[:1]):
        expected = view + x
        assert axpy(1, view, x, out=x) is x
        assert_array_equal(x, expected)
    expected = x[::-1].copy()
    sc.kernel(lambda t, *, index: t[t.size - 1 - index.flat], tables={"t": 1})(x, out=x)
    assert_array_equal(x, expected)
    a, b = np.arange(600.0), -np.arange(1200.0)[::2]
    sc.kernel(lambda a, b: (b, a))(a, b, out=(a, b))
    assert (a[-1], b[-1]) == (-1198, 599)


def test_it_is_traced_once_and_pickles():
    calls = []

    @sc.kernel(tables={"table": 1})
    def wave(x, table, offset=100):
        calls.append(x)
        return table[x] * m.param("gain", 2) + m.time + offset

    for each in (wave, pickle.loads(pickle.dumps(wave))):
        assert each([0, 1], [3, 4]).tolist() == [106, 108]
        assert each(np.float32(2), np.float32([3, 4, 5]), time=1, params={"gain": 10}) == 151
    assert len(calls) == 1


def test_threads_do_not_change_the_result(rng):
    x, wave = rng.normal(size=200_000).astype(np.float32), sc.kernel(lambda x: m.sin(x) * m.exp(x))
    several = wave(x)
    sc.set_threads(1)
    try:
        assert wave(x).tobytes() == several.tobytes()
    finally:
        sc.set_threads(None)


def test_an_error_shows_the_users_line():
    def branching(x):
        return 1 if x > 0 else 2

    with pytest.raises(TypeError, match="where") as caught:
        sc.kernel(branching)
    assert "return 1 if x > 0 else 2" in "".join(traceback.format_tb(caught.tb))
    with pytest.raises(TypeError, match=r"<lambda> \(.*test_kernel.py, line \d+\) must return"):
        sc.kernel(lambda x: [x] * 5)


def test_values_that_stray_from_their_kernel_are_refused():
    strays = []
    sc.kernel(lambda x, t: strays.extend([x, t[0]]) or x, tables={"t": 1})
    with pytest.raises(ValueError, match="another function"):
        sc.kernel(lambda y: y + strays[0])
    with pytest.raises(ValueError, match="outside that kernel"):
        sc.kernel(lambda y: y + strays[1])(1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sc.kernel(3), TypeError, "fn must be a Python function"),
        (lambda: sc.kernel(lambda *x: 1), TypeError, "name each"),
        (lambda: sc.kernel(lambda x, time=0: x), ValueError, "rename 'time'"),
        (lambda: sc.kernel(lambda x: None), TypeError, "return statement"),
        (lambda: sc.kernel(lambda p: p.y), AttributeError, "vectors="),
        (lambda: sc.kernel(lambda p: p, vectors={"q": 3}), ValueError, "vectors must be one of 'p'"),
        (lambda: sc.kernel(lambda p: p, vectors={"p": 5}), ValueError, "from 1 to 4"),
        (lambda: sc.kernel(lambda p: p, vectors=3), TypeError, "vectors must map"),
        (lambda: sc.kernel(lambda a: a[1], images={"a": 1}), IndexError, r"a\[row, column\]"),
        (lambda: sc.kernel(lambda x, *, index: x + index), TypeError, "index.flat"),
        (lambda: sc.kernel(lambda *, index: index[1])(shape=4), ValueError, "axis 1"),
        (
            lambda: sc.kernel(lambda p: p, vectors={"p": 3})([1, 2]),
            ValueError,
            r"p must have shape \(..., 3\)",
        ),
        (
            lambda: sc.kernel(lambda a: a[0, 0], images={"a": 3})(np.ones((2, 2))),
            ValueError,
            "height, width, 3",
        ),
        (lambda: sc.kernel(lambda a: a[0], tables={"a": 1})([]), ValueError, "a is empty"),
        (lambda: axpy(1, 2), TypeError, r"takes \(a, x, y\), got 2"),
        (lambda: axpy(1, 2, x=3), TypeError, "takes"),
        (lambda: axpy(1, [1, 2], [1, 2, 3]), ValueError, r"x\(2,\) y\(3,\)"),
        (lambda: axpy(1, "2", 3), TypeError, "x must hold real numbers"),
        (lambda: axpy(1, m.time, 3), TypeError, "plain function"),
        (lambda: axpy(1, 2, 3, dtype=int), TypeError, "dtype"),
        (lambda: axpy(1, 2, 3, shape=-1), ValueError, "shape"),
        (lambda: axpy(1, 2, 3, params={"k": 1}), ValueError, "'k'"),
        (lambda: axpy(1, 2, [3, 4], out=np.empty(1)), ValueError, r"out must have shape \(2,\)"),
        (lambda: axpy(1, 2, [3], out=np.empty(1, int)), TypeError, "out must be float32"),
        (lambda: axpy(1, 2, [3], out=()), ValueError, "one for each result"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_hex_colours_are_linear_in_traced_code():
    blend = sc.kernel(lambda t: m.mix("#ff0000", "#0000bc", t))
    assert_allclose(blend([0, 1]), [(1, 0, 0), (0, 0, 0.5029)], atol=1e-4)
