import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import math as m
from shadecast import patterns

pytestmark = pytest.mark.usefixtures("every_device")


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_checkerboard_is_the_parity_of_its_cell(simd_target, rng, dtype, dimensions):
    p = (rng.integers(-400, 400, (5, 200, dimensions)) / 16).astype(dtype)
    assert_array_equal(patterns.checker(p, 0.5), np.floor(p / 0.5).sum(axis=-1) % 2, strict=True)


def test_reference_values():
    assert patterns.checker((-0.5, 0.5)) == 1
    assert patterns.checker((0, 0), blur=0.1) == pytest.approx(0.5)  # the other forms of XOR give 0 and 1
    assert patterns.checker((5_400_000.1, 0.01), 0.1 / 1.5) != patterns.checker(
        (5_400_000.15, 0.01), 0.1 / 1.5
    )
    assert patterns.stripes([-1e-20, 0, 0.99, 1, 2]).tolist() == [1, 0, 0, 1, 0]
    assert patterns.stripes([1.4, 1.6], share=0.25).tolist() == [0, 1]
    assert patterns.grid([(-2.02, 0.5), (0.5, 3.02), (1.03, 0.5), (0, 0)]).tolist() == [1, 1, 0, 1]
    assert patterns.checker([(1.5, 1.5), (1.5, 2.5)], size=(1, 2)).tolist() == [1, 0]
    p = (1.23, 0.45, -0.67)
    assert_allclose(patterns.cells(p, 0.1), (1.2, 0.4, -0.7))
    assert_allclose(patterns.cells(p, 0.1, center=True), (1.25, 0.45, -0.65))
    assert patterns.scan(p, 2) == pytest.approx(0.445683, abs=1e-6)
    assert patterns.scan(p, 2) ** 2 == pytest.approx(0.198633, abs=1e-6)
    assert patterns.scan(p, 2, origin=(1.2, 0.4, -0.45)) == pytest.approx(0.25)
    slowed = patterns.scan((3.25, 0, 0), [0, 4, 8, 10, 18], tiles=4, speed=0.5, every=5)
    assert slowed.tolist() == [0, 0, 0.25, 0, 0.25]


@pytest.mark.parametrize("blur", [0.3, 1.7, 4.3])
@pytest.mark.parametrize(
    "pattern", [patterns.checker, lambda p, **options: patterns.grid(p, 1, 0.2, **options)]
)
def test_blur_is_the_mean_over_a_box(rng, pattern, blur):
    p = rng.uniform(-5, 5, (6, 2))
    steps = ((np.arange(300) + 0.5) / 300 - 0.5) * blur
    samples = pattern(p[:, None, None] + np.stack(np.meshgrid(steps, steps), axis=-1))
    assert_allclose(pattern(p, blur=blur), samples.mean(axis=(1, 2)), atol=0.015)


def test_a_narrow_blur_leaves_flat_parts_flat(rng):
    x = rng.uniform(0.1, 0.9, 500).astype(np.float32)
    for blur in (1e-9, 1e-7, 1e-6, 1e-3):
        assert_array_equal(patterns.stripes(np.stack([x - 4, x + 1]), blur=blur), [0 * x, 0 * x + 1])


def test_patterns_antialias_themselves_on_a_screen():
    def floor(s):
        return m.vec2(s.uv.x - 0.5, 1) / (1.001 - s.uv.y)

    smooth = sc.shade(lambda s: patterns.checker(floor(s)), width=200, height=200)
    sharp = sc.shade(lambda s: patterns.checker(floor(s), blur=0), width=200, height=200)
    assert set(sharp.flat) == {0, 1}
    assert np.abs(smooth[:3] - 0.5).max() < 0.05
    assert np.abs(smooth - sharp)[100:].mean() < 0.02


def test_a_floor_on_the_border_of_a_cell_does_not_flicker():
    def shader(jitter):
        return lambda s: patterns.checker((s.uv.x * 4, jitter * m.sin(s.pixel.y * 100), s.uv.y * 4))

    assert_allclose(
        sc.shade(shader(1e-7), width=40, height=40), sc.shade(shader(0), width=40, height=40), atol=1e-6
    )


@pytest.mark.parametrize("floor", ["field", "mesh"])
def test_a_checkered_floor_in_a_material(floor):
    corners = [(-1e3, 0, -1e3), (-1e3, 0, 1e3), (1e3, 0, 1e3), (1e3, 0, -1e3)]
    scene = sc.Scene()
    scene.add(
        sc.sdf.plane() if floor == "field" else sc.Mesh(corners, [(0, 1, 2), (0, 2, 3)]),
        material=sc.Material(color=lambda s: patterns.checker(s.position), model="unlit"),
    )
    camera = sc.Camera.look_at((0.3, 2, 0), (1, 0, -5), width=160, height=120)
    frame = sc.render(scene, camera, ("color", "position", "depth"))
    grey, near = frame.color[..., 0], frame.depth < 6
    assert np.abs(grey[near] - patterns.checker(frame.position[near][:, ::2])).mean() < 0.04
    assert np.abs(grey[(frame.depth > 40) & (frame.depth < 500)] - 0.5).max() < 0.1


@pytest.mark.parametrize("name", sorted(set(patterns.__all__) - {"stripes"}))
@pytest.mark.parametrize("dimensions", [2, 3])
def test_arrays_and_traced_values_agree(rng, name, dimensions):
    pattern = getattr(patterns, name)
    p = rng.uniform(-9, 9, (300, dimensions)).astype(np.float32)
    traced = sc.kernel(lambda p: pattern(p), vectors={"p": dimensions})(p)
    assert_allclose(pattern(p), traced, atol=2e-5)
    assert_allclose(pattern(p.astype(float)), traced, atol=2e-5)
    assert traced.std() > 0.05


def test_noise(rng):
    p = rng.uniform(-50, 50, (5000, 3))
    for noise in (patterns.value_noise, patterns.gradient_noise, patterns.fbm):
        values = noise(p)
        assert np.abs(values).max() <= 1
        assert abs(values.mean()) < 0.03
        assert np.abs(noise(p + 1e-4) - values).max() < 0.005
        assert abs(np.corrcoef(values, noise(p, seed=1))[0, 1]) < 0.06
    assert not patterns.gradient_noise(np.round(p)).any()
    assert_allclose(patterns.fbm(p, 4, gain=0), patterns.gradient_noise(p), atol=1e-12)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: patterns.checker(np.zeros((5, 4))), ValueError, r"p must have shape \(..., 1 to 3\)"),
        (lambda: patterns.checker(m.vec4(m.time)), ValueError, "1 to 3"),
        (lambda: patterns.checker((0, 0), 0), ValueError, "size must be positive"),
        (lambda: patterns.checker(m.vec2(m.time), -1), ValueError, "size must be positive"),
        (lambda: patterns.stripes(0, blur=-1), ValueError, "blur"),
        (lambda: patterns.stripes("0"), TypeError, "x must hold real numbers"),
        (lambda: patterns.scan((0, 0), speed=np.nan), ValueError, "speed"),
        (lambda: patterns.scan((0, 0), origin=(0, 0, 0)), ValueError, "origin must have shape"),
        (lambda: patterns.fbm((0, 0), 0), ValueError, "octaves"),
        (lambda: patterns.fbm((0, 0), kind="simplex"), ValueError, "'gradient', 'value'"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
