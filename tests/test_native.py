"""Native code: the interpreter's bits, compiled only when it pays, and only once."""

import _thread
import gc
import itertools
import threading
import time
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from expressions import BASIC, BATCH, FUSED, TRACED, differentiated, interpreted, random_formula
from shadecast import _core, sdf
from shadecast import math as m
from shadecast._compute import jit

_unique = itertools.count(1)


@pytest.fixture
def compiled(monkeypatch):
    """Weak references to what has been compiled during the test."""
    _core.native.compile_due()
    engines, compile_ir = [], jit.compile_hot_kernel

    def recording(*arguments):
        engine, addresses = compile_ir(*arguments)
        engines.append(weakref.ref(engine))
        return engine, addresses

    monkeypatch.setattr(jit, "compile_hot_kernel", recording)
    yield engines
    _core.native.set_policy("by cost")


def both_ways(run):
    _core.native.set_policy("never")
    expected = run()
    _core.native.set_policy("always")
    run()
    _core.native.compile_due()  # a tiny job leaves that to the next large one
    return run(), expected


def assert_same_bits(actual, expected, name=""):
    assert_array_equal(actual, expected, err_msg=name)
    assert_array_equal(np.signbit(actual) | np.isnan(actual), np.signbit(expected) | np.isnan(expected), name)


def new_shape(radius=0.5, folds=8):
    """A shape whose tape no other has: its number is spelled in operations."""
    number = next(_unique)

    def field(p):
        for fold in range(folds):
            p = m.abs(p.yzx) - 0.01 * (fold + 1)
        value = m.length(p) - radius
        for far, bit in enumerate(f"{number:010b}", 9):
            value = m.max(value, p.x - far) if bit == "1" else m.min(value, p.y + far)
        return value

    return sdf.custom(field, lipschitz=1, bounds=((-1, -1, -1), (1, 1, 1)))


@pytest.mark.usefixtures("simd_target", "compiled")
def test_every_operation_gives_the_interpreters_bits_on_special_values():
    # A batch for each case: one NaN would send the whole batch back to the interpreter.
    cases = list(itertools.product([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -2e7], repeat=3))
    points = np.repeat(np.array(cases, np.float32), BATCH, axis=0)
    for name, formula in (BASIC | FUSED).items():
        assert_same_bits(*both_ways(lambda f=formula: interpreted(f, points)[::BATCH]), name)


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_give_the_interpreters_values_and_gradients(seed, rng, compiled):
    formula = random_formula(seed, [*sorted(BASIC), *["add", "min", "max", "abs"] * 6], 60)
    points = rng.uniform(-2, 2, (8 * BATCH, 3))
    points[BATCH:] = np.repeat(points[:7], BATCH, axis=0)
    assert_same_bits(*both_ways(lambda: interpreted(formula, points)))
    assert_same_bits(*both_ways(lambda: np.column_stack(differentiated(formula, points))))


@pytest.mark.usefixtures("simd_target", "compiled")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_kernels_give_the_interpreters_bits(dtype, rng):
    cases = list(itertools.product([np.nan, np.inf, 0.0, -0.0, 1.5, -2e7], repeat=3))
    special = np.repeat(np.array(cases, dtype), BATCH, axis=0)
    arrays = np.concatenate([special, rng.uniform(-2, 2, (3 * BATCH + 5, 3)).astype(dtype)]).T.copy()
    for name, formula in (BASIC | FUSED).items():
        kernel = sc.kernel(lambda x, y, z: formula(TRACED, x, y, z))  # noqa: B023
        assert_same_bits(*both_ways(lambda k=kernel: k(*arrays)), name)


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [7, 3 * BATCH, 5000, 4_200_001])
def test_native_kernels_read_and_write_any_arrays(dtype, count, rng):
    kernel = sc.kernel(lambda x, y, z: (m.min(x, y) * z + 1, y, m.vec2(x + y, 2)))
    x, strided = rng.integers(-9, 9, count).astype(dtype), rng.integers(-9, 9, (count, 2)).astype(dtype)[:, 0]
    x[100::999] = np.nan  # sends a batch back to the interpreter, after some of it has been written
    expected = np.minimum(x, strided) * 3 + 1, strided, np.column_stack([x + strided, np.full(count, 2)])

    def run():
        own = x.copy()
        return *kernel(x, strided, 3), *kernel(own, strided, 3, out=(own, x * 0, np.empty((count, 2))))

    for actual, wanted in zip(both_ways(run)[0], expected * 2, strict=True):
        assert_array_equal(actual, wanted)


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("factor", [0, np.inf, np.nan])
def test_a_nan_made_by_a_parameter_survives_a_minimum(factor):
    def formula(_, x, y, z):
        return TRACED.min(TRACED.max(x, y) * m.param("factor", 1), z)

    points = np.tile([np.inf if factor == 0 else 0, -1, 5], (BATCH, 1))
    both_ways(lambda: interpreted(formula, points))
    assert np.isnan(interpreted(formula, points, {"factor": factor})).all()


@pytest.mark.usefixtures("simd_target")
def test_a_picture_is_the_same_before_and_after_compiling(compiled):
    shape = new_shape()
    camera = sc.Camera.look_at((1, 2, 3), (0, 0, 0), width=70, height=50)
    after, before = both_ways(lambda: sc.render(shape, camera, outputs=("color", "depth", "normal", "steps")))
    assert len(compiled) >= 2  # values and gradients
    assert np.isfinite(before.depth).sum() > 100
    for output in "color", "depth", "normal", "steps":
        assert_array_equal(getattr(after, output), getattr(before, output))


def iterate_until_escape(_, x, y, z):
    def take_step(step, v):
        inner = m.loop(900, lambda _, w: m.cos(w) + v.y, v.x, until=lambda count, _: count > 2)
        return m.vec2(m.max(v.x * v.x - v.y * v.y + x, -3), 2 * v.x * v.y + y + inner * step / 99)

    return m.length(m.loop(40, take_step, m.vec2(z, 0), until=lambda _, v: m.dot(v, v) > 4))


def test_inlined_loops_give_the_interpreters_bits(compiled, monkeypatch, rng, is_widest_target):
    sources, compile_kernel = [], jit.compile_hot_kernel
    monkeypatch.setattr(
        jit, "compile_hot_kernel", lambda ir, *rest: sources.append(ir) or compile_kernel(ir, *rest)
    )
    points = rng.uniform(-1, 1, (3 * BATCH, 3))
    points[7, 0] = np.nan  # reaches a maximum inside the loop, so its batch falls back
    kernel = sc.kernel(lambda x, y, z: iterate_until_escape(TRACED, x, y, z))
    for run in (
        lambda: interpreted(iterate_until_escape, points),
        lambda: np.column_stack(differentiated(iterate_until_escape, points)),
        lambda: kernel(*points.T.copy()),
    ):
        sources.clear()
        assert_same_bits(*both_ways(run))
        assert any("alloca" in ir for ir in sources) or not is_widest_target


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_interrupt_stops_an_inlined_loop(dtype):
    def iterate(x, limit):
        def take_step(_, value):
            return m.loop(1 << 24, lambda i, inner: m.sin(inner + i), value, until=lambda i, _: i >= limit)

        return m.loop(1 << 24, take_step, x, until=lambda i, _: i >= limit)

    kernel, x = sc.kernel(iterate), np.zeros(BATCH, dtype)
    actual, expected = both_ways(lambda: kernel(x, x + 3))
    timer = threading.Timer(0.1, _thread.interrupt_main)
    start = time.monotonic()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        kernel(x, x + np.inf)
    assert time.monotonic() - start < 2
    assert_same_bits(actual, expected)
    assert_same_bits(kernel(x, x + 3), expected)


@pytest.mark.usefixtures("simd_target", "compiled")
@pytest.mark.parametrize("lipschitz", [9, None])
@pytest.mark.parametrize("kind", ["texture", "grid", "loop"])
def test_functions_in_a_march_kernel_give_the_same_picture(kind, lipschitz, rng):
    texture = sc.Texture(rng.integers(0, 256, (8, 8, 4), np.uint8))
    grid = sdf.grid(rng.random((4, 5, 6)) - 0.5, bounds=((-1, -1, -1), (1, 1, 1)))
    offset = {
        "texture": lambda p: texture(p.xy * 0.3, level=p.z + 1).x,
        "grid": grid,
        "loop": lambda p: m.loop(999, lambda _, v: m.sin(v + p.y), p.x, until=lambda i, v: i + v > 3),
    }[kind]
    scale = 1 if lipschitz else 9  # a jump, so that rays march by intervals
    shape = sdf.custom(
        lambda p: (m.length(p) - 0.7 + 0.1 * offset(p)) * m.where(p.x > 0.3, scale, 1),
        lipschitz=lipschitz,
        bounds=((-1, -1, -1), (1, 1, 1)),
    )
    camera = sc.Camera.look_at((1, 2, 3), (0, 0, 0), width=70, height=50)
    after, before = both_ways(lambda: sc.render(shape, camera, outputs=("depth", "normal", "steps")))
    assert np.isfinite(before.depth).sum() > 100
    for output in "depth", "normal", "steps":
        assert_array_equal(getattr(after, output), getattr(before, output))


def test_parameters_and_time_never_recompile(compiled):
    shape = new_shape(m.param("radius", 0.5) + m.sin(m.time))
    _core.native.set_policy("always")
    values = [shape([0, 0, 0], time=t, params={"radius": 2 * t}) for t in np.linspace(0, 1, 9)]
    assert len(compiled) == 1
    assert np.diff(values).max() < 0


def test_a_kernel_is_compiled_once_for_each_precision(compiled):
    kernel = sc.kernel(lambda x, y: m.max(m.floor(x * x - y), y / x) * m.sqrt(x) - y)
    _core.native.set_policy("always")
    for dtype, count in itertools.product([np.float32, np.float64], [3, 50_001, 50_001]):
        kernel(np.ones(count, dtype), 2)
    assert len(compiled) == 2


def test_a_small_job_is_interpreted_and_a_long_one_compiled(compiled, rng):
    shape = new_shape()
    sc.render(shape, sc.Camera.look_at((1, 2, 3), (0, 0, 0), width=128, height=128), outputs="depth")
    assert not compiled
    points = np.broadcast_to(rng.uniform(-1, 1, (1000, 3)).astype(np.float32), (8000, 1000, 3))
    for _ in range(20):
        if not compiled:
            shape(points)
    assert len(compiled) == 1


def test_code_that_has_fallen_out_of_use_is_freed(compiled):
    _core.native.set_policy("always")
    new_shape()([0, 0, 0])
    _core.native.set_policy("never")
    for _ in range(100):
        new_shape(folds=0)([0, 0, 0])
    gc.collect()
    _core.native.set_policy("always")
    new_shape()([0, 0, 0])
    gc.collect()
    assert [engine() is None for engine in compiled] == [True, False]


def test_without_a_compiler_results_are_the_same(monkeypatch):
    def refuse(*_):
        raise OSError("no executable memory")

    monkeypatch.setattr("llvmlite.binding.create_mcjit_compiler", refuse)
    shape = new_shape()
    try:
        with pytest.warns(RuntimeWarning, match="no executable memory") as warned:
            assert_same_bits(*both_ways(lambda: shape(np.eye(3))))
    finally:
        _core.native.set_policy("by cost")
    assert len(warned) == 1
    del warned
    gc.collect()  # of the failed compilation's module and context
