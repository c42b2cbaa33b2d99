"""Exported GLSL runs on llvmpipe with our values, and exported HLSL compiles with glslang."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shadecast as sc
from catalogue import CODES, solid
from shadecast import math as m
from shadecast import sdf

EXPORTABLE = [code for code in CODES if not code.startswith(("grid", "mesh"))]
VERSION = "#version 300 es\nprecision highp float;\n"  # as on Shadertoy
COVER = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"
MOVING = sdf.box((m.param("wide side", 1), 1.5, 0.5)).twist(30 * m.time) - sdf.cylinder(0.2, 1.5)


def every_operation(p):
    wavy = (m.asin(p.x / 3) - m.acos(p.y / 3)) / 4 + m.exp(-p.z) - m.log(3 + p.x) / (2 - m.sqrt(m.abs(p.y)))
    stepped = m.round(p.z) - m.mod(p.x, -0.7) - (p.y - (p.z - p.x)) + m.pow(p.x, m.floor(p.y) + 3)
    chosen = m.where(m.floor(p.x), (p.x < p.y) * 2 + (m.floor(p.y) == 0), -(p.z <= 0.5) + m.isnan(p.x))
    inner = lambda i, v: m.loop(70, lambda j, w: w * 0.9 + i / 999, v, until=lambda j, w: j > 50)  # noqa: E731
    looped = m.loop(90, lambda i, v: inner(i, v.yx) + p.xz, p.xy, until=lambda i, v: v.x > 1)
    return (
        looped.x
        - 2 * looped.y
        + wavy
        + stepped
        + chosen
        + m.smooth_max(p.x, m.atan(p.y, p.z), 0.5) / -(p.x * p.x + 1)
    )


@pytest.fixture(scope="module")
def draw():
    """Runs a fragment shader, and returns its pixels with row 0 on top."""
    moderngl = pytest.importorskip("moderngl")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
        patch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
        try:
            context = moderngl.create_context(standalone=True, backend="egl")
        except Exception as error:  # moderngl raises nothing more specific
            pytest.skip(f"needs Mesa's EGL ({error})")

    def run(source, size, points=None):
        program = context.program(VERSION + COVER, VERSION + "out vec4 result;" + source)
        if points is not None:
            context.texture(size, 3, points.astype("f4").tobytes(), dtype="f4").use()
        target = context.framebuffer(context.renderbuffer(size, 4, dtype="f4"))
        target.use()
        context.vertex_array(program, []).render(vertices=3)
        return np.frombuffer(target.read(components=4, dtype="f4"), "f4").reshape(size[1], size[0], 4)[::-1]

    yield run
    context.release()


def on_llvmpipe(draw, source, points, call="sdf(p)"):
    main = f"""uniform highp sampler2D points;
    void main() {{ vec3 p = texelFetch(points, ivec2(gl_FragCoord.xy), 0).xyz; result = vec4({call}); }}"""
    return draw(source + main, (len(points), 1), points)[0, :, 0]


@pytest.fixture
def glslang(tmp_path):
    program = shutil.which("glslangValidator") or shutil.which("glslang") or pytest.skip("needs glslang")

    def compile_hlsl(source):
        (tmp_path / "shape.hlsl").write_text(source)
        command = [program, "-D", "-V", "-Od", "-S", "frag", "-e", "main", "shape.hlsl"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout

    return compile_hlsl


@pytest.mark.parametrize("code", EXPORTABLE)
def test_glsl_gives_our_values(code, draw, rng):
    shape, points = solid(code), rng.uniform(-1.3, 1.3, (256, 3))
    assert_allclose(on_llvmpipe(draw, shape.to_glsl(), points), shape(points), atol=2e-4, rtol=1e-4)


def test_every_operation_and_noise(draw, rng):
    points = rng.uniform(-2, 2, (1024, 3)).astype(np.float32)
    shape = sdf.custom(every_operation)
    assert_allclose(
        on_llvmpipe(draw, shape.to_glsl(), points), shape(points), atol=1e-3
    )  # Mesa's asin is rough
    for kind in ("value", "gradient"):
        shape = sdf.custom(sdf.noise(1, 1, 2, seed=5, kind=kind))
        assert_allclose(on_llvmpipe(draw, shape.to_glsl(), points * 4096), shape(points * 4096), atol=1e-4)


def test_time_and_parameters_are_arguments(draw, rng):
    points, source = rng.uniform(-1, 1, (64, 3)), MOVING.to_glsl(time=1, params={"wide side": 2})
    assert "float sdf(vec3 p, float time, float param_wide_side)" in source
    assert_allclose(
        on_llvmpipe(draw, source, points), MOVING(points, time=1, params={"wide side": 2}), atol=1e-5
    )
    found = on_llvmpipe(draw, source, points, "sdf(p, 3.0, 0.5)")
    assert_allclose(found, MOVING(points, time=3, params={"wide side": 0.5}), atol=1e-5)


def test_the_code_is_readable():
    source = (sdf.sphere(0.5) - sdf.sphere(0.4).translate((0, 0.3, 0))).to_glsl("bowl")
    assert "length(p) - 0.5" in source
    assert "length(vec3(p.x, p.y - 0.3, p.z))" in source
    assert len(source.splitlines()) < 7


def test_parameter_names_cannot_break_out(draw, glslang):
    names = [
        "x) { return 1.0; } /*",
        "a\n#define p q",
        "a b",
        "a_b",
        "a__b",
        "float",
        "p",
        "\u534a\u5f84",
        "$body",
        "\\",
    ]
    shape = sdf.sphere(sum(m.param(name, 2**-i) for i, name in enumerate(names)))
    for source in (shape.to_glsl(), shape.to_glsl(shadertoy=True), shape.to_hlsl(unity=True)):
        assert source.isascii()
        assert not re.search(r"/\*|#define p|\$|\\|__|return 1", source)
    assert on_llvmpipe(draw, shape.to_glsl(), np.zeros((1, 3))) == shape((0, 0, 0))
    glslang(shape.to_hlsl() + "float4 main(float3 p : TEXCOORD0) : SV_Target { return sdf(p); }")


@pytest.mark.parametrize(
    "shape",
    [
        MOVING,
        sdf.custom(lambda p: np.sum(p**4 - 5 * p**2) + 11.8),
        sdf.cylinder(1, 0.2) - sdf.cylinder(0.7, 0.2),
    ],
    ids=["animated", "no distance", "flush cut"],
)
def test_the_shadertoy_shader_draws_our_silhouette(shape, draw):
    source = shape.to_glsl(shadertoy=True)
    around = (
        "const vec3 iResolution = vec3(96, 64, 1); const vec4 iMouse = vec4(0); const float iTime = 4.0;\n"
    )
    picture = draw(around + source + "void main() { mainImage(result, gl_FragCoord.xy); }", (96, 64))
    *centre, radius = map(
        float, re.search(r"eye = vec3\((.*), (.*), (.*)\) \+ 3.5 \* (\S+)", source).groups()
    )
    back = np.array([np.sin(0.5) * np.cos(0.4), np.sin(0.4), np.cos(0.5) * np.cos(0.4)])
    camera = sc.Camera.look_at(
        centre + 3.5 * radius * back, centre, fov=np.degrees(2 * np.arctan(0.3)), width=96, height=64
    )
    ours = np.isfinite(sc.render(shape, camera, "depth", time=4).depth)
    assert ours.mean() > 0.03
    assert ((picture[..., 0] > picture[..., 2]) != ours).sum() < 0.02 * ours.sum()


def test_hlsl_compiles(glslang):
    shapes = [*map(solid, EXPORTABLE), sdf.custom(every_operation), MOVING]
    calls = " + ".join(f"shape{i}(p)" for i in range(len(shapes)))
    source = "".join(shape.to_hlsl(f"shape{i}") for i, shape in enumerate(shapes))
    glslang(source + f"float4 main(float3 p : TEXCOORD0) : SV_Target {{ return {calls}; }}")


def test_the_unity_file_compiles_when_included_twice(glslang):
    main = """float4 main(float3 p : TEXCOORD0) : SV_Target {
        float away, hit; float3 position, normal;
        Screw_Distance_float(p, 0, 1, away);
        Screw_Raycast_float(p, -p, 0, 1, hit, position, normal);
        return float4(position + normal * away, hit);
    }"""
    glslang(2 * (MOVING | sdf.text("a").extrude()).to_hlsl("Screw", unity=True) + main)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MOVING.to_glsl("f() {} float g"), "name"),
        (lambda: MOVING.to_hlsl("sdf\n"), "name"),
        (lambda: MOVING.to_glsl(params={"width": 1}), "width"),
        (lambda: sdf.torus(m.param("r", 1), m.param("r", 0.2)).to_glsl(), "two defaults"),
        (lambda: sdf.grid(np.zeros((2, 2, 2))).to_glsl(), "grid"),
        (lambda: sdf.text("&" * 99).extrude().to_glsl(), "4,096"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
