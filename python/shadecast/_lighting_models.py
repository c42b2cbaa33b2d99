"""The lighting models, as Unity's Universal Render Pipeline computes them.

As there, nothing is divided by pi. A model is the light that a surface returns from its surroundings, and
what it adds for each light.
"""

from collections.abc import Callable
from typing import NamedTuple

from . import _uniforms
from . import math as m
from .math._value import Value
from .surface import IncidentLight, LitSurface

_DIELECTRIC = 0.04  # how much a non-metal reflects head on


class Model(NamedTuple):
    indirect: Callable[[LitSurface], Value]
    direct: Callable[[LitSurface, IncidentLight], Value]


def _surroundings(direction: Value, blur: Value | float = 1) -> Value:
    """A `blur` of 1 gives the exact irradiance from the two hemispheres; less gives a sharper horizon."""
    height = m.clamp(0.5 + 0.5 * m.dot(direction, _uniforms.UP.value) / blur)
    return m.mix(_uniforms.GROUND.value, _uniforms.SKY.value, height)


def matte_ambient(s: LitSurface) -> Value:
    return s.color * _surroundings(s.normal)


def _lambert(s: LitSurface, light: IncidentLight) -> Value:
    return s.color * light.color * (m.max(m.dot(s.normal, light.direction), 0) * light.shadow)


def _half_lambert(s: LitSurface, light: IncidentLight) -> Value:
    # The far side is always in shadow, so a shadow takes only the Lambert share: that leaves no step.
    facing = m.dot(s.normal, light.direction)
    return s.color * light.color * (facing * 0.5 + 0.5 - m.max(facing, 0) * (1 - light.shadow))


def _reflectances(s: LitSurface) -> tuple[Value, Value, Value]:
    """The share that is scattered, the specular colour, and the roughness."""
    roughness = m.max((1 - s.smoothness) ** 2, 2**-7)
    return (1 - _DIELECTRIC) * (1 - s.metallic), m.mix(_DIELECTRIC, s.color, s.metallic), roughness


def _pbr_indirect(s: LitSurface) -> Value:
    scattered, specular, roughness = _reflectances(s)
    facing = m.dot(s.normal, s.view_direction)
    fresnel = m.mix(specular, m.clamp(s.smoothness + 1 - scattered), (1 - m.clamp(facing)) ** 4)
    mirrored = _surroundings(s.normal * (2 * facing) - s.view_direction, roughness)
    return s.color * scattered * _surroundings(s.normal) + mirrored * fresnel * (1 / (roughness**2 + 1))


def _pbr_direct(s: LitSurface, light: IncidentLight) -> Value:
    scattered, specular, roughness = _reflectances(s)
    between = light.direction + s.view_direction
    halfway = between * (1 / m.max(m.length(between), 1e-20))
    spread = m.clamp(m.dot(s.normal, halfway)) ** 2 * (roughness**2 - 1) + 1.00001
    edge = m.max(m.clamp(m.dot(light.direction, halfway)) ** 2, 0.1)
    highlight = roughness**2 / (4 * roughness + 2) / (spread**2 * edge)
    falling = m.clamp(m.dot(s.normal, light.direction)) * light.shadow
    return (s.color * scattered + specular * highlight) * (light.color * falling)


MODELS = {
    "pbr": Model(_pbr_indirect, _pbr_direct),
    "lambert": Model(matte_ambient, _lambert),
    "half_lambert": Model(matte_ambient, _half_lambert),
}
