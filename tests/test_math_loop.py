import pickle
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import _core, sdf
from shadecast import math as m
from shadecast.math._value import trace

FLOATS = [np.float32, np.float64]


def nodes(function):
    return [row[0] for row in _core.expr.describe(trace(function)._components)[0]]


def collatz(n):
    def step(_, state):
        n, steps = state
        return m.where(n % 2, 3 * n + 1, n / 2), steps + 1

    return m.loop(100, step, (n, 0), until=lambda _, state: state[0] == 1)


def collatz_in_python(n):
    steps = 0
    while steps < 100 and n != 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return n, steps


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("count", [1, 17, 256, 700])
def test_each_element_stops_by_itself(simd_target, dtype, count):
    result = sc.kernel(collatz)(np.arange(1, count + 1, dtype=dtype))
    assert_array_equal(np.transpose(result), [collatz_in_python(n) for n in range(1, count + 1)])


def test_a_compiled_body_gives_the_same():
    kernel, n = sc.kernel(collatz), np.arange(1, 3000, dtype=np.float32)
    try:
        _core.native.set_policy("never")
        interpreted = kernel(n)
        _core.native.set_policy("always")
        kernel(n)
        assert_array_equal(kernel(n), interpreted)
    finally:
        _core.native.set_policy("by cost")


@pytest.mark.parametrize("count", [0, 1, 3, 999])
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_step_counts_and_the_state_changes_all_at_once(count, dtype):
    def run(x, y):
        return m.loop(count, lambda i, state: (state[1], state[0], state[2] + i * y + m.time), (x, y, 0))

    x, y = np.arange(300, dtype=dtype), np.full(300, 2, dtype)
    a, b, total = sc.kernel(run)(x, y, time=3)
    assert_array_equal((a, b), (y, x) if count % 2 else (x, y))
    assert_array_equal(total, count * (count - 1) + 3 * count)


def test_only_short_loops_are_unrolled():
    def field(count):
        return lambda p: m.loop(count, lambda i, x: m.sin(x) + p.y * i, p.x)

    assert "function" not in nodes(field(8))
    assert len(nodes(field(10_000_000))) == len(nodes(field(1000))) < 10


def test_loops_nest_and_see_the_values_around_them():
    def pairs(n):
        def outer(i, total):
            return m.loop(
                50, lambda j, inner: inner + i * j * m.param("k", 1), total, until=lambda j, _: j > i
            )

        return m.loop(50, outer, 0, until=lambda i, _: i >= n)

    kernel = pickle.loads(pickle.dumps(sc.kernel(pairs)))
    expected = [2 * sum(i * j for i in range(n) for j in range(i + 1)) for n in range(40)]
    assert kernel(np.arange(40), params={"k": 2}).tolist() == expected


def test_lookups_in_a_loop(rng):
    @sc.kernel(images={"a": 1, "b": 1})
    def product(a, b, *, index):
        return m.loop(
            999, lambda k, total: total + a[index[0], k] * b[k, index[1]], 0, until=lambda k, _: k >= a.width
        )

    a, b = rng.normal(size=(20, 31)), rng.normal(size=(31, 17))
    assert_allclose(product(a, b, shape=(20, 17)), a @ b, atol=1e-13)


def test_a_tuple_of_numbers_may_come_back_as_a_vector():
    assert sc.kernel(lambda x: m.loop(2, lambda _, v: m.vec2(v).yx + x, (0, 5)))(1) == (2, 7)


def ring(p, count=200):
    def nearest(i, d):
        return m.min(d, m.distance(p, m.vec3(m.rotate((1, 0), i * m.tau / count), 0)) - 0.25)

    return m.loop(count, nearest, 1e9)


def test_a_field_with_a_loop(simd_target, rng):
    looped = pickle.loads(pickle.dumps(sdf.custom(ring)))
    angles = np.arange(200) * np.pi / 100
    centres = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    p = rng.uniform(-2, 2, (300, 3))
    offsets = p[:, None] - centres
    lengths = np.linalg.norm(offsets, axis=-1)
    assert_allclose(looped(p), lengths.min(axis=1) - 0.25, atol=1e-5)
    away = (offsets / lengths[..., None])[np.arange(300), lengths.argmin(axis=1)]
    assert np.median(np.abs(looped.normal(p) - away)) < 1e-5
    low, high = looped.bounds
    assert (low <= (-1.25, -1.25, -0.25)).all()
    assert (high >= (1.25, 1.25, 0.25)).all()
    assert (high - low < 3).all()
    camera = sc.Camera.look_at((1, 0, 3), (1, 0, 0), width=3, height=3)
    assert sc.render(looped, camera, "depth", epsilon=1e-4).depth[1, 1] == pytest.approx(2.75, abs=1e-3)


def test_a_material_with_a_loop():
    material = sc.Material(color=lambda s: collatz(m.floor(s.position.x))[1] / 128, model="unlit")
    scene = sc.Scene()
    scene.add(sdf.plane((0, 0, 1)), material=material)
    camera = sc.Camera.orthographic((21, 0, 1), (21, 0, 0), size=1, width=40, height=1)
    steps = sc.render(scene, camera, "color").color[0, :, 0] * 128
    assert steps.tolist() == [collatz_in_python(n)[1] for n in range(1, 41)]


def halved(p):
    return m.loop(30, lambda _, x: x / 2, p.x * p.y, until=lambda _, x: x < 1)


def test_gradients_follow_each_points_own_steps(simd_target, rng):
    p = rng.uniform(0.1, 30, (300, 3))
    gradient = np.stack([p[:, 1], p[:, 0], np.ones(300)], axis=1)
    gradient[:, :2] /= 2 ** np.maximum(np.floor(np.log2(p[:, :1] * p[:, 1:2])) + 1, 0)
    normal = sdf.custom(lambda p: halved(p) + p.z).normal(p)
    assert_allclose(normal, gradient / np.linalg.norm(gradient, axis=1)[:, None], atol=1e-5)


def test_intervals_hold_wherever_a_point_may_stop(simd_target, rng):
    low = rng.uniform(0.1, 6, (3, 256)).astype(np.float32)
    high = low + rng.choice([0, 0.01, 1], 256).astype(np.float32)
    boxes = np.stack([low, high, 0 * low], axis=1)[None]
    least, most, undefined = _core.expr.run_intervals(trace(halved)._components[0], {}, boxes)[0]
    for share in np.linspace(0, 1, 9):
        values = sdf.custom(halved)((low + share * (high - low)).T)
        assert (least - 1e-6 <= values).all()
        assert (values <= most + 1e-6).all()
    assert_array_equal(least[low[0] == high[0]], most[low[0] == high[0]])
    assert not undefined.any()


def test_a_signal_stops_a_long_loop():
    endless = sc.kernel(lambda x: m.loop(2**24, lambda _, a: m.loop(2**24, lambda _, b: m.sin(b), a), x))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for x in (1.0, np.ones(5000, np.float32)):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            with pytest.raises(KeyboardInterrupt):
                endless(x)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def nested(depth, x):
    return m.loop(2, lambda _, y: nested(depth - 1, y), x, until=lambda _, y: y > 0) if depth else x + 1


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: m.loop(x, lambda i, s: s, 0), TypeError, "until="),
        (lambda x: m.loop(2**24 + 1, lambda i, s: s, 0), ValueError, "count"),
        (lambda x: m.loop(2, 0, lambda i, s: s), TypeError, "body must be a function"),
        (lambda x: m.loop(2, lambda i, s: None, 0), TypeError, "return statement"),
        (lambda x: m.loop(2, lambda i, s: m.vec3(s), 0), ValueError, r"line \d+.*sizes \[1\].*vec3\(0\)"),
        (lambda x: m.loop(2, lambda i, s: s[0], (0, 1)), ValueError, r"sizes \[1, 1\]"),
        (lambda x: m.loop(2, lambda i, s: s, ()), ValueError, "state"),
        (lambda x: m.loop(2, lambda i, s: s, m.vec2(x), until=lambda i, s: s > 0), ValueError, "one number"),
        (lambda x: m.loop(2, lambda i, s: s if i else 0, 0), TypeError, "where"),
        (lambda x: sum(range(x)), TypeError, "sc.math.loop"),
        (lambda x: nested(17, x), ValueError, "nested at most 16"),
    ],
)
def test_mistakes_are_named(function, error, message):
    with pytest.raises(error, match=message):
        sc.kernel(function)
