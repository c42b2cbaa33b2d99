"""Lights and ambient occlusion as the renderer takes them, with the shadow maps that it keeps."""

import math
import reprlib
import weakref
from collections.abc import Sequence

import numpy as np

from . import _core, _palette
from ._compute.devices import Device
from ._parameters import Params
from .camera import Camera
from .lights import AmbientOcclusion, AnyLight, DirectionalLight, SpotLight
from .scene import Scene
from .shadow_maps import shadow_map

_DEFAULT_OCCLUSION = AmbientOcclusion()
_OCCLUSION_REACH = 0.1  # of the scene's diagonal

# The maps of each scene's last render, with all that they depend on.
_maps: weakref.WeakKeyDictionary[Scene, list[tuple[object, _core.light.ShadowMap]]] = (
    weakref.WeakKeyDictionary()
)


def native_lights(
    lights: Sequence[AnyLight],
    scene: Scene,
    camera: Camera,
    time: float,
    params: Params,
    march: tuple[float | None, int],
    device: Device | None,
) -> list[_core.light.Light]:
    """Shadow maps are reused for as long as the light and its casters stay as they are."""
    earlier, natives = _maps.get(scene, []), []
    kept: list[tuple[object, _core.light.ShadowMap]] = []
    for light in lights:
        if light.shadows in ("rays", None):
            natives.append(light._native())
            continue
        viewer = camera if light._map_settings.cascades else None
        key = _placement(light), viewer, march, device, _casters(scene, light._caster_layers, time, params)
        found = next((each for known, each in earlier if known == key), None)
        if found is None:
            epsilon, max_steps = march
            found = shadow_map(
                scene,
                light,
                camera=viewer,
                time=time,
                params=params,
                epsilon=epsilon,
                max_steps=max_steps,
                device=device.name if device else "cpu",
            )._create_native(on_device=device is not None)
        kept.append((key, found))
        natives.append(light._native(found))
    if lights and (kept or earlier):
        _maps[scene] = kept
    return natives


def direct_occlusion(option: bool | AmbientOcclusion) -> float:
    return (option if isinstance(option, AmbientOcclusion) else _DEFAULT_OCCLUSION).direct_strength


def check_occlusion(option: bool | AmbientOcclusion) -> bool | AmbientOcclusion:
    if not isinstance(option, (bool, np.bool_, AmbientOcclusion)):
        raise TypeError(
            f"ambient_occlusion must be True, False or an sc.AmbientOcclusion, got {reprlib.repr(option)}"
        )
    return option


def native_occlusion(
    option: bool | AmbientOcclusion, is_output: bool, scene: _core.scene.Scene
) -> _core.light.AmbientOcclusion:
    chosen = option if isinstance(option, AmbientOcclusion) else _DEFAULT_OCCLUSION
    distance = chosen.distance
    if distance is None and (option or is_output):
        distance = _OCCLUSION_REACH * math.dist(*scene.focus())
    return _core.light.AmbientOcclusion(distance or 0, chosen.samples, chosen.direct_strength, chosen.layers)


def _placement(light: AnyLight) -> object:
    if isinstance(light, DirectionalLight):
        return light._map_settings, light.direction
    cone = (light.direction, light.angle) if isinstance(light, SpotLight) else None
    return light._map_settings, light.position, light.range, cone


def _casters(scene: Scene, layers: int, time: float, params: Params) -> object:
    entries = [each for each in list(scene._entries.values()) if each.cast_shadows and each.layers & layers]
    animated = any(_palette.animated(each.geometry, each.material) for each in entries)
    return entries, animated and (time, dict(params or {}))
