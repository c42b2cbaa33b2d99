import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import math as m
from shadecast import sdf

pytestmark = pytest.mark.usefixtures("every_device")


@pytest.fixture(scope="module")
def frame():
    return sc.render(
        sdf.sphere(1), outputs=("color", "depth", "object_id", "position", "exhausted"), width=33, height=21
    )


def test_where_a_pixel_is():
    picture = sc.shade(lambda s: (s.uv, s.pixel), width=4, height=2)
    assert (picture.shape, picture.dtype) == ((2, 4, 4), np.float32)
    assert picture[0, 0].tolist() == [0.125, 0.75, 0.5, 0.5]
    assert picture[1, 3].tolist() == [0.875, 0.25, 3.5, 1.5]
    assert sc.shade(lambda s: (s.resolution, s.aspect), width=4, height=2)[0, 0].tolist() == [4, 2, 2]
    assert_array_equal(sc.shade(lambda s: 3), np.full((480, 640), 3))


def test_it_reads_a_frame(frame):
    tinted = sc.shade(
        lambda s: m.where(s.frame.object_id == 0, s.frame.color.bgr, s.frame.exhausted), frame=frame
    )
    assert_array_equal(tinted, frame.color[..., 2::-1] * (frame.object_id == 0)[..., None])
    assert_array_equal(sc.shade(lambda s: s.frame.position, frame=frame), frame.position.astype(np.float32))
    shifted = sc.shade(lambda s: s.neighbor(2, -1).depth, frame=frame)
    assert_array_equal(shifted, np.pad(frame.depth, ((1, 0), (0, 2)), "edge")[:-1, 2:])
    assert_allclose(
        sc.shade(lambda s: s.sample((1 - s.uv.x, s.uv.y)).color, frame=frame), frame.color[:, ::-1], atol=1e-5
    )
    assert not np.isnan(sc.shade(lambda s: s.sample(s.uv).depth, frame=frame)).any()


def test_it_may_overwrite_what_it_reads():
    frame = sc.Frame(depth=np.arange(3000, dtype=np.float32).reshape(30, 100))
    expected = frame.depth + np.vstack([frame.depth[:1], frame.depth[:-1]])
    sc.shade(lambda s: s.frame.depth + s.neighbor(0, -1).depth, frame=frame, out=frame.depth)
    assert_array_equal(frame.depth, expected)


def test_screen_derivatives():
    slopes = sc.shade(lambda s: (m.ddx(s.uv), m.ddy(s.uv)), width=4, height=2)
    assert_array_equal(slopes, np.broadcast_to((0.25, 0, 0, 0.5), (2, 4, 4)))
    ramp = sc.Frame(depth=np.add.outer(3 * np.arange(3), 2 * np.arange(3)).astype(np.float32))
    assert sc.shade(lambda s: (m.ddx(s.frame.depth), m.ddy(s.frame.depth)), frame=ramp)[1, 1].tolist() == [
        2,
        -3,
    ]


def differentiate_blend_and_loop(s):
    x = s.uv.x
    power = m.loop(2000, lambda _, value: value * x, x, until=lambda step, _: step >= 2)
    return m.ddx(m.smooth_min(x, 0.5, 0.4)), m.ddx(power), m.ddy(power * s.uv.y)


def test_screen_derivatives_of_blends_and_loops_are_exact_and_pickle():
    x = (np.arange(4) + 0.5) / 4  # over a pixel this wide, a finite difference is far off
    expected = np.column_stack([np.clip(0.5 - (x - 0.5) / 0.8, 0, 1) / 4, 3 * x**2 / 4, x**3])
    shader = sc.Shader(differentiate_blend_and_loop)
    for each in shader, pickle.loads(pickle.dumps(shader)):
        assert_allclose(each(width=4, height=1)[0], expected, atol=1e-6)


def test_the_screen_derivative_of_a_texture_is_its_slope():
    texture = sc.Texture(
        np.tile(np.arange(64, dtype=np.float32) ** 2, (2, 1)), filter="bilinear", wrap="clamp"
    )
    slopes = sc.shade(lambda s: m.ddx(texture(s.uv)), width=4, height=1)
    assert_allclose(slopes.ravel(), 2 * (16 * np.arange(4) + 7.5) * 16, rtol=1e-5)


def test_a_shader_is_traced_once_and_pickles():
    calls = []
    shader = sc.Shader(lambda s: calls.append(s) or s.resolution.x * m.param("gain", 1) + s.time)
    for each in (shader, pickle.loads(pickle.dumps(shader))):
        assert each(width=2, height=1).tolist() == [[2, 2]]
        assert each(out=np.empty((1, 3)), time=1, params={"gain": 2}).tolist() == [[7, 7, 7]]
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("fn", "options", "error", "message"),
    [
        (None, {}, TypeError, "fn must be a function"),
        (lambda s: (s.uv, s.uv, 1), {}, TypeError, r"test_shade.py, line \d+\) must return .* 2 to 4"),
        (lambda s: 1 if s.uv.x > 0 else 0, {}, TypeError, "where"),
        (lambda s: s.x, {}, AttributeError, "uv, pixel"),
        (lambda s: s.depth, {}, AttributeError, "s.frame.depth"),
        (lambda s: s.frame.height, {}, AttributeError, "outputs are color"),
        (lambda s: s.frame.depth, {"frame": None}, ValueError, "pass frame="),
        (lambda s: s.frame.normal, {}, ValueError, "render's outputs"),
        (lambda s: 0, {"frame": None, "out": np.empty((3, 3, 3))}, ValueError, r"shape \(3, 3\)"),
        (lambda s: 0, {"width": 5}, ValueError, r"the frame's \(33, 21\)"),
        (lambda s: 0, {"frame": None, "width": 0}, ValueError, "width"),
        (lambda s: 0, {"frame": np.zeros((2, 2))}, TypeError, "must be a Frame"),
    ],
)
def test_mistakes_are_named(frame, fn, options, error, message):
    with pytest.raises(error, match=message):
        sc.shade(fn, **{"frame": frame, **options})
