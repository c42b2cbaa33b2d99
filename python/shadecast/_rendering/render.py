"""The render function."""

import reprlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _lighting, _look, _studio
from .._compute.devices import get_device
from .._finish import ToneMap
from .._parameters import Params
from ..camera import Camera
from ..frame import Frame, checked_outputs
from ..lights import AmbientOcclusion
from ..scene import Geometry, Scene, as_scene, marching
from .frame_plan import FrameRequest, get_frame_plan

MAX_SAMPLES = 1024


def render(
    scene: Scene | Geometry,
    camera: Camera | None = None,
    outputs: str | Iterable[str] | None = None,
    samples: int = 1,
    time: float = 0,
    epsilon: float | None = None,
    max_steps: int | None = None,
    out: Frame | None = None,
    *,
    params: Params = None,
    ambient_occlusion: bool | AmbientOcclusion = False,
    exposure: float = 0,
    tone_map: ToneMap | None = None,
    workflow: _look.Workflow = "linear",
    profile: bool = False,
    width: int | None = None,
    height: int | None = None,
    up: ArrayLike | None = None,
    device: str = "cpu",
) -> Frame:
    """Renders a scene, a shape or a mesh, on all threads or on a GPU.

    Args:
        camera: By default a three-quarter view that holds everything bounded, as it is at time 0.
        outputs: Which of `Frame`'s images to compute; by default color, depth and normal.
        samples: Rays for each pixel's colour. The other outputs always come from the pixel's centre.
        time: The value of `sc.math.time`.
        epsilon: The marcher's tolerance in world units; by default a quarter of a pixel. Fractals and custom
            distance fields are thickened by it. The built-in solids are exact whatever it is.
        max_steps: How often a ray may evaluate each field; by default 100,000. A ray that runs out misses
            that field, and is marked in the output "exhausted".
        out: An earlier frame of the same size to overwrite and return, which saves allocating one.
        params: Values for `sc.math.param`, by name.
        ambient_occlusion: Whether nearby surfaces darken the ambient light. An `AmbientOcclusion` also says
            how, and applies to the output of that name too.
        exposure: In stops: each doubles the colour, the background's too.
        tone_map: "neutral", "aces" or "reinhard" then brings bright colours within 0 to 1.
        workflow: "gamma" filters, lights and blends sRGB values as they are, as older engines do. The frame's
            colour is linear either way.
        profile: Whether to fill in the frame's `profile`.
        width, height: The image size when there is no camera; by default 640 x 480.
        up: Which way is up when there is no camera; by default +Y.
        device: "cpu", "cuda", "cuda:N" or "emulator". Except on "cpu", the frame holds `DeviceArray`s.
    """
    target = get_device(device)
    scene = as_scene(scene)
    if not (camera is None or isinstance(camera, Camera)):
        raise TypeError(f"camera must be a Camera, got {reprlib.repr(camera)}")
    if not (out is None or isinstance(out, Frame)):
        raise TypeError(f"out must be a Frame, got {reprlib.repr(out)}")
    samples, march = _checks.integer("samples", samples, 1, MAX_SAMPLES), marching(epsilon, max_steps)
    grading = _look.Grading.checked(workflow, exposure, tone_map)
    if outputs is None:
        outputs = ("color", "depth", "normal") if out is None else out.outputs
    names = checked_outputs(outputs)

    if camera is None:
        if out is not None:
            width, height = out.width if width is None else width, out.height if height is None else height
        camera = default_camera(scene._bounds(params), width, height, up)
    elif width is not None or height is not None:
        raise ValueError("width and height belong to the camera when there is one")
    elif up is not None:
        raise ValueError("up belongs to the camera when there is one")
    snapshot = scene._snapshot(time, params)

    if out is None:
        frame = Frame._blank(names, camera.width, camera.height, target)
    else:
        frame = out
        frame._check_destination(names, camera.width, camera.height, target)
    request = FrameRequest(
        snapshot,
        tuple(scene._lights),
        camera,
        names,
        samples,
        march,
        float(time),
        {name: float(value) for name, value in params.items()} if params else None,
        _lighting.check_occlusion(ambient_occlusion),
        grading,
        bool(profile),
        target,
    )
    get_frame_plan(scene, request).run(frame)
    return frame


def default_camera(
    bounds: NDArray[np.float64], width: int | None, height: int | None, up: ArrayLike | None
) -> Camera:
    size = _checks.image_size(640 if width is None else width, 480 if height is None else height)
    return _studio.camera(bounds, *size, (0, 1, 0) if up is None else up)
