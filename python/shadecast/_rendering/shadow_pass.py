"""Images with one ray or one light sample for each texel, on the CPU or on a device."""

from typing import Any

import numpy as np

from .. import _core
from .._compute.devices import Device
from .._compute.launch import Launch
from .._parameters import Params
from ..scene import _Snapshot


class ShadowPass:
    """The shadow casters of a scene. `device` is None for the CPU."""

    def __init__(
        self, snapshot: _Snapshot, max_steps: int, time: float, params: Params, device: Device | None
    ) -> None:
        self._snapshot, self._device = snapshot, device
        self._casters = snapshot.palette.casters(snapshot.native, max_steps, {"time": time, **(params or {})})

    def allocate_image(self, shape: tuple[int, ...]) -> Any:
        """A float32 array where the other methods can write."""
        return np.empty(shape, np.float32) if self._device is None else self._device.empty(shape, np.float32)

    def cast_depths(self, view: _core.space.PixelRays, settings: _core.light.DepthSettings, out: Any) -> None:
        if self._device is None:
            _core.light.cast_depths(self._casters, view, settings, out)
        else:
            job = _core.cuda.prepare_depths(self._upload_scene(self._device), self._casters, view, settings)
            Launch(self._device, job).run([out])

    def cast_onto_floor(self, light: _core.light.Light, floor: _core.space.PixelRays, out: Any) -> None:
        if self._device is None:
            _core.light.cast_onto_floor(self._casters, light, floor, out)
        else:
            job = _core.cuda.prepare_floor(self._upload_scene(self._device), self._casters, light, floor)
            Launch(self._device, job).run([out])

    def _upload_scene(self, device: Device) -> _core.cuda.DeviceScene:
        return self._snapshot.get_device_scene(device, self._snapshot.palette.sheer, gamma=False)
