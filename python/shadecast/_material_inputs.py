"""A material's inputs: constants, textures and functions of the surface."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _checks, _color_argument, _finish
from .math._value import Value, lift, returned, source_of
from .surface import Surface, raw
from .texture import Texture, is_traced
from .triplanar import Triplanar, unpacked_normal

# What an input is once it has been checked and traced.
Input: TypeAlias = float | tuple[float, ...] | Texture | Triplanar | Value

_SIZES = {
    "color": ((1, 3, 4), "a grey, RGB or RGBA, such as sc.math.vec3(r, g, b)"),
    "rgb": ((1, 3, 4), "a grey or RGB, such as sc.math.vec3(r, g, b)"),
    "normal": ((3,), "a direction of 3 components, such as s.tangent_to_world((x, y, z))"),
    "number": ((1,), "one number; pick a component, as in value.x"),
}


def traced(name: str, given: Any, kind: str, *arguments: object) -> Value:
    """What a function returns for `arguments`, or a value that is traced already, if it is of this kind."""
    value = returned(given, given(*arguments)) if callable(given) else lift(given)
    sizes, wanted = _SIZES[kind]
    if len(value._components) not in sizes:
        source = f" from {source_of(given)}" if callable(given) else ""
        raise ValueError(f"{name} must be {wanted}, got {value!r}{source}")
    return value


def checked(name: str, given: Any, kind: str, constant: Callable[[str, Any], Input]) -> Input:
    if isinstance(given, Texture | Triplanar):
        channels = (given if isinstance(given, Texture) else given.texture).pixels.shape[2]
        if kind == "normal" and channels == 1:
            raise ValueError(
                "normal must be a normal map, but has one channel; sc.image.normal_map makes one from heights"
            )
        return given
    if callable(given):
        return traced(name, given, kind, Surface())
    if is_traced(given):
        return traced(name, given, kind)
    if isinstance(given, np.ndarray) and given.ndim > 1:
        raise TypeError(f"{name} is an array of shape {given.shape}; for an image, give sc.Texture({name})")
    if isinstance(given, os.PathLike) or (isinstance(given, str) and Path(given).suffix[1:].isalpha()):
        raise ValueError(f"{name} is the path '{given}'; for an image, give sc.Texture(path)")
    return constant(name, given)


def fraction(name: str, given: object) -> float:
    if not 0 <= (number := _checks.number(name, given)) <= 1:
        raise ValueError(f"{name} must be from 0 to 1, got {number:g}")
    return number


def rgb_or_rgba(name: str, given: Any) -> tuple[float, ...]:
    rgba = _color_argument.linear(name, given, alpha=True)
    return rgba if rgba[3] < 1 else rgba[:3]


def _sampled(source: Texture | Triplanar, *, decoded: bool) -> Value:
    texture = source if isinstance(source, Texture) else source.texture
    chosen = texture if decoded else texture._undecoded
    if isinstance(source, Texture):
        return chosen(raw("uv"))
    return dataclasses.replace(source, texture=chosen)(Surface())


def color(source: Input, gamma: bool) -> tuple[Value, Value]:
    """RGB, in the space that lighting works in, and alpha."""
    encoded = False
    if isinstance(source, Texture | Triplanar):
        texture = source if isinstance(source, Texture) else source.texture
        encoded = gamma and texture.pixels.dtype.kind == "u"
        parts = _sampled(source, decoded=not encoded)._components
        if len(parts) == 2:
            parts = (parts[0], parts[0], *parts)
        parts = parts[:3] if texture._opaque else parts
    else:
        parts = lift(source)._components
    rgb = Value(parts * 3 if len(parts) == 1 else parts[:3])
    return _finish.to_srgb(rgb) if gamma and not encoded else rgb, Value(parts[3:]) if len(
        parts
    ) == 4 else lift(1)


def number(source: Input, *, from_alpha: bool = False) -> Value:
    """A texture gives its first channel, or with `from_alpha` its alpha if it has one."""
    if not isinstance(source, Texture | Triplanar):
        return lift(source)
    parts = _sampled(source, decoded=False)._components
    return Value([parts[-1 if from_alpha and len(parts) in (2, 4) else 0]])


def normal(source: Input | None, strength: float) -> Value:
    if isinstance(source, Texture):
        return Surface().tangent_to_world(unpacked_normal(_sampled(source, decoded=False), strength))
    if isinstance(source, Triplanar):
        return dataclasses.replace(source, texture=source.texture._undecoded)._normal(Surface(), strength)
    return raw("normal") if source is None else lift(source)
