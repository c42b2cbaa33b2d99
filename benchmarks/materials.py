"""Shading: a textured, shadowed scan against a rasteriser and a ray tracer, and many materials."""

import ctypes
import dataclasses
import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shadecast as sc

from ._pictures import View, percentile_difference, renderer
from .harness import Difference, Peer, Row, Settings, Skipped, compare

Image = NDArray[Any]

VIEW = View(eye=(12, 4, 3), target=(0, 0.9, 0.3))
SUN = (-0.55, -0.7, 0.45)
SMOOTHNESS = 0.4
_COLORS_SLOWDOWN = 1.5


@dataclasses.dataclass(frozen=True)
class _Model:
    """Everything for each vertex, so that every renderer can take it as it is."""

    vertices: NDArray[np.float32]
    faces: NDArray[np.int32]
    normals: NDArray[np.float32]
    uv: NDArray[np.float32]
    image: NDArray[np.uint8]


def _koala(settings: Settings, on_floor: bool) -> _Model:
    scan = sc.Mesh.load(settings.file("koala.obj"), crease_angle=180)
    normals = np.zeros_like(scan.vertices)
    normals[scan.faces] = scan.normals
    floor = [(x, scan.bounds[0, 1], z) for x, z in [(-9, -9), (-9, 9), (9, 9), (9, -9)]]
    vertices = np.vstack([scan.vertices, floor])
    faces = np.vstack([scan.faces, np.add([(0, 1, 2), (0, 2, 3)], len(scan.vertices))[: 2 * on_floor]])
    uv = vertices @ [(0.02, 0.1), (0, 0.1), (0.1, 0)]
    waves = np.sin(np.indices((1024, 1024)).T @ np.array([(8, 3, 13), (5, 11, -2)]) * (math.tau / 1024))
    return _Model(
        vertices.astype(np.float32),
        faces.astype(np.int32),
        np.vstack([normals, [(0, 1, 0)] * 4]).astype(np.float32),
        uv.astype(np.float32),
        np.ascontiguousarray(160 + 70 * waves, np.uint8),
    )


def bench_koala(settings: Settings) -> list[Row]:
    rows = []
    for on_floor, width, height in (False, 1920, 1080), (True, 1920, 1080), (True, 320, 180):
        model, view = _koala(settings, on_floor), dataclasses.replace(VIEW, width=width, height=height)
        scene = sc.Scene(ambient=0.0)
        material = sc.Material(sc.Texture(model.image), smoothness=SMOOTHNESS)
        scene.add(sc.Mesh(model.vertices, model.faces, model.uv, model.normals), material)
        scene.add_light(sc.DirectionalLight(SUN))
        rows += compare(
            f"koala.obj{' on a floor' * on_floor}, textured PBR with shadows, {width} x {height}",
            renderer(scene, view, outputs=("color",)),
            Peer(
                "pyrender", _pyrender(model, view), lambda ours, bytes: _alike(ours, (bytes / 255) ** 2.2), 2
            ),
            Peer("Mitsuba", _mitsuba(model, view, settings.threads), _alike, 2),
        )
    return rows


def _alike(ours: sc.Frame, theirs: Image) -> list[Difference]:
    """Compares means over 4 x 4 pixels, as Mitsuba jitters its rays. The three BRDFs differ a little."""

    def means(image: Image) -> Image:
        return np.asarray(image.reshape(ours.height // 4, 4, ours.width // 4, 4, -1).mean(axis=(1, 3)))

    errors = np.abs(means(ours.color[..., :3] - theirs)).max(axis=2)[means(ours.color)[..., 3] > 0]
    return [
        percentile_difference("colour", errors, 50, 0.03),
        percentile_difference("colour", errors, 95, 0.1),
    ]


def _pyrender(model: _Model, view: View) -> Callable[[], Image]:
    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER="llvmpipe", PYOPENGL_PLATFORM="egl")
    import pyrender
    from OpenGL.arrays import ArrayDatatype, ctypesparameters

    # pyrender pins a PyOpenGL that knows this type only by the name that it had before Python 3.12.
    by_reference = type(ctypes.byref(ctypes.c_int()))
    ArrayDatatype.getRegistry().register(ctypesparameters.CtypesParameterHandler(), [by_reference])
    vars(np)["infty"] = np.inf  # and it uses a name that NumPy 2 dropped

    def pose(eye: Any, forward: Any) -> Image:
        right, down, ahead = View(eye, tuple(np.add(eye, forward))).axes()
        return np.vstack([np.transpose([right, -down, -ahead, eye]), (0, 0, 0, 1)])

    material = pyrender.MetallicRoughnessMaterial(
        baseColorTexture=model.image, metallicFactor=0.0, roughnessFactor=1 - SMOOTHNESS
    )
    part = pyrender.Primitive(
        model.vertices, model.normals, texcoord_0=model.uv, indices=model.faces, material=material
    )
    scene = pyrender.Scene(bg_color=(0.0, 0.0, 0.0, 0.0))
    scene.add(pyrender.Mesh([part]))
    scene.add(pyrender.DirectionalLight(intensity=math.pi), pose=pose((0, 0, 0), SUN))
    scene.add(pyrender.PerspectiveCamera(math.radians(view.fov)), pose=pose(view.eye, view.axes()[2]))
    offscreen = pyrender.OffscreenRenderer(view.width, view.height)
    return lambda: offscreen.render(scene, pyrender.RenderFlags.SHADOWS_DIRECTIONAL)[0]


def _mitsuba(model: _Model, view: View, threads: int) -> Callable[[], Image]:
    import drjit
    import mitsuba as mi

    if drjit.detail.llvm_version()[0] < 19:  # LLVM 15 aborts the process
        raise Skipped("Mitsuba needs LLVM 19; install it, or name it in DRJIT_LIBLLVM_PATH")
    mi.set_variant("llvm_ad_rgb")
    drjit.set_thread_count(threads)
    flip = np.array((1, -1), np.float32)
    mesh = mi.Mesh(
        "koala",
        mi.TensorXu(model.faces.astype(np.uint32)),
        *(mi.TensorXf(each) for each in (model.vertices, model.normals, model.uv * flip)),
    )
    texture = {"type": "bitmap", "bitmap": mi.Bitmap(model.image)}
    mesh.set_bsdf(mi.load_dict({"type": "principled", "base_color": texture, "roughness": 1 - SMOOTHNESS}))
    sensor = {
        "type": "perspective",
        "fov": view.fov,
        "fov_axis": "y",
        "to_world": mi.ScalarTransform4f().look_at(view.eye, view.target, (0, 1, 0)),
        "film": {"type": "hdrfilm", "width": view.width, "height": view.height, "rfilter": {"type": "box"}},
    }
    scene = mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "direct", "emitter_samples": 1, "bsdf_samples": 0},
            "sensor": sensor,
            "sun": {"type": "directional", "direction": SUN, "irradiance": {"type": "rgb", "value": math.pi}},
            "koala": mesh,
        }
    )
    frozen = drjit.freeze(lambda each: mi.render(each, spp=1))  # so that no frame is traced again
    return lambda: np.array(frozen(scene))


def bench_colors(_: Settings) -> list[Row]:
    ball, view, rows = sc.sdf.sphere(0.45), View(eye=(0, 0, 48)), []
    corners = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) * 0.45
    tetrahedron = sc.Mesh(corners, [(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)])
    colors = np.random.default_rng(0).random((1000, 3))

    def grid(geometry: sc.Mesh | sc.sdf.Shape, materials: list[sc.Material]) -> Callable[[], sc.Frame]:
        scene = sc.Scene()
        for index, material in enumerate(materials):
            scene.add(
                geometry, material, sc.transforms.trs(position=(index % 40 - 19.5, index // 40 - 12, 0))
            )
        return renderer(scene, view, outputs=("color", "object_id"))

    def same_where_the_material_is(many: sc.Frame, one: sc.Frame) -> list[Difference]:
        errors = np.abs(many.color - one.color)[many.object_id <= 0]
        return [Difference("first object and background", float(errors.max()), 1e-5)]

    for name, geometry in ("meshes", tetrahedron), ("fields", ball):
        one = grid(geometry, [sc.Material(colors[0])] * len(colors))
        peer = Peer("one material", one, same_where_the_material_is, target=round(1 / _COLORS_SLOWDOWN, 2))
        rows += compare(
            f"1,000 {name} in 1,000 colours, 1080p", grid(geometry, list(map(sc.Material, colors))), peer
        )
    return rows
