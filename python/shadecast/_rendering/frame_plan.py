"""A frame's checked options as native objects, which a repeated call reuses."""

import time
from typing import NamedTuple

from .. import _core, _lighting, _look, _studio
from .._compute.devices import Device
from .._compute.launch import Launch
from .._parameters import Params
from ..ambient import as_ambient
from ..camera import Camera
from ..frame import Frame, Profile
from ..lights import AmbientOcclusion, AnyLight
from ..scene import Scene, _Snapshot

_DEFAULT_AMBIENT, _STUDIO_AMBIENT = as_ambient(0.1), as_ambient(_studio.AMBIENT)


class FrameRequest(NamedTuple):
    """All that a frame depends on, apart from what a scene is constructed with."""

    snapshot: _Snapshot
    lights: tuple[AnyLight, ...]
    camera: Camera
    outputs: tuple[str, ...]
    samples: int
    march: tuple[float | None, int]  # epsilon and max_steps
    time: float
    params: Params
    ambient_occlusion: bool | AmbientOcclusion
    grading: _look.Grading
    profile: bool
    device: Device | None


class FramePlan:
    def __init__(self, scene: Scene, request: FrameRequest) -> None:
        self.request = request
        snapshot, camera, grading, device = request.snapshot, request.camera, request.grading, request.device
        has_color = "color" in request.outputs
        lights, ambient = list(request.lights), scene._ambient
        if not lights and ambient is None and has_color:
            lights, ambient = list(_studio.lights(camera)), _STUDIO_AMBIENT
        occlusion = _lighting.native_occlusion(
            request.ambient_occlusion, "ambient_occlusion" in request.outputs, snapshot.native
        )
        values, programs = {"time": request.time, **(request.params or {})}, None
        casters = snapshot.palette.casters(snapshot.native, request.march[1], values, grading.gamma)
        if has_color or snapshot.palette.sheer:
            direct = _lighting.direct_occlusion(request.ambient_occlusion)
            values = _look.frame_values(
                values, camera, request.samples, ambient or _DEFAULT_AMBIENT, direct, grading
            )
            programs = snapshot.palette.programs(values, grading.gamma)
        lights = [grading.light(each) for each in lights if has_color]
        natives = _lighting.native_lights(
            lights, scene, camera, request.time, request.params, request.march, device
        )
        self._look = _core.render.Look(
            programs, casters, natives, grading.working(scene._background), grading.finish(), values
        )
        self._settings = _core.render.Settings(
            request.samples, *request.march, occlusion, bool(request.ambient_occlusion), request.profile
        )
        if device is not None:
            uploaded = snapshot.get_device_scene(device, programs is not None, grading.gamma)
            job = _core.cuda.prepare_frame(
                uploaded, self._look, camera._pixel_rays, self._settings, request.outputs
            )
            self._launch = Launch(device, job, len(request.outputs))
            self._profile_counts = uploaded.program_count, job.block_count

    def run(self, frame: Frame) -> None:
        """Fills in a frame that suits the request."""
        request, images = self.request, vars(frame)
        if request.device is None:
            measured = _core.render.render(
                request.snapshot.native,
                self._look,
                request.camera._pixel_rays,
                self._settings,
                frame._describe(),
            )
            frame.profile = None if measured is None else Profile(*measured)
            return
        outputs = [images[name] for name in request.outputs]
        frame.profile = None
        if not request.profile:
            self._launch.run(outputs)
            return
        request.device.synchronize()
        start = time.perf_counter()
        self._launch.run(outputs)
        request.device.synchronize()
        frame.profile = Profile(*self._profile_counts, {"kernel": time.perf_counter() - start})


def get_frame_plan(scene: Scene, request: FrameRequest) -> FramePlan:
    plan = scene._frame_plan
    # Comparing two cameras by value takes a third as long as a new plan does.
    if (
        not isinstance(plan, FramePlan)
        or plan.request.camera is not request.camera
        or plan.request != request
    ):
        plan = scene._frame_plan = FramePlan(scene, request)
    return plan
