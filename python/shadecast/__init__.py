"""Headless rendering and ray queries for distance fields and triangle meshes."""

import importlib
from typing import TYPE_CHECKING

# Other modules reach into these two packages, and threads that began with both at once could deadlock.
from . import math, transforms
from ._threads import get_threads, set_threads

# Each module is imported when one of its names is first used, so a program pays only for the parts it needs.
_NAMES_IN = {
    "_animation": ("Animation", "save_animation", "turntable"),
    "_compute.device_array": ("DeviceArray",),
    "_compute.devices": ("list_devices",),
    "_display": ("Picture", "show"),
    "_kernel": ("Kernel", "kernel"),
    "_many": ("render_many",),
    "_orbit": ("orbit",),
    "_rendering.render": ("render",),
    "_rendering.shade": ("Shader", "shade"),
    "_view": ("view",),
    "ambient": ("Ambient",),
    "atlas": ("Atlas",),
    "camera": ("Camera",),
    "frame": ("Frame", "Profile"),
    "hits": ("ClosestPoints", "Crossings", "Hits", "SurfaceSamples"),
    "lights": ("AmbientOcclusion", "DirectionalLight", "PointLight", "ShadowSettings", "SpotLight"),
    "material": ("Material", "Volume"),
    "mesh": ("Mesh",),
    "scene": ("Scene",),
    "shadow_maps": ("ShadowMap", "shadow_map"),
    "surface": ("IncidentLight", "LitSurface", "Surface"),
    "texture": ("Texture",),
    "triplanar": ("Triplanar",),
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names}

if TYPE_CHECKING:
    from . import color, effects, image, lamp, patterns, sdf, testing
    from ._animation import Animation, save_animation, turntable
    from ._compute.device_array import DeviceArray
    from ._compute.devices import list_devices
    from ._display import Picture, show
    from ._kernel import Kernel, kernel
    from ._many import render_many
    from ._orbit import orbit
    from ._rendering.render import render
    from ._rendering.shade import Shader, shade
    from ._view import view
    from .ambient import Ambient
    from .atlas import Atlas
    from .camera import Camera
    from .frame import Frame, Profile
    from .hits import ClosestPoints, Crossings, Hits, SurfaceSamples
    from .lights import AmbientOcclusion, DirectionalLight, PointLight, ShadowSettings, SpotLight
    from .material import Material, Volume
    from .mesh import Mesh
    from .scene import Scene
    from .shadow_maps import ShadowMap, shadow_map
    from .surface import IncidentLight, LitSurface, Surface
    from .texture import Texture
    from .triplanar import Triplanar
else:

    def __getattr__(name: str) -> object:
        if name in _MODULE_OF:
            globals()[name] = getattr(importlib.import_module(f".{_MODULE_OF[name]}", __name__), name)
        elif name in __all__ or name in _NAMES_IN:
            importlib.import_module(f".{name}", __name__)
        else:
            raise AttributeError(f"module 'shadecast' has no attribute {name!r}")
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


__all__ = [
    "Ambient",
    "AmbientOcclusion",
    "Animation",
    "Atlas",
    "Camera",
    "ClosestPoints",
    "Crossings",
    "DeviceArray",
    "DirectionalLight",
    "Frame",
    "Hits",
    "IncidentLight",
    "Kernel",
    "LitSurface",
    "Material",
    "Mesh",
    "Picture",
    "PointLight",
    "Profile",
    "Scene",
    "Shader",
    "ShadowMap",
    "ShadowSettings",
    "SpotLight",
    "Surface",
    "SurfaceSamples",
    "Texture",
    "Triplanar",
    "Volume",
    "color",
    "effects",
    "get_threads",
    "image",
    "kernel",
    "lamp",
    "list_devices",
    "math",
    "orbit",
    "patterns",
    "render",
    "render_many",
    "save_animation",
    "sdf",
    "set_threads",
    "shade",
    "shadow_map",
    "show",
    "testing",
    "transforms",
    "turntable",
    "view",
]
