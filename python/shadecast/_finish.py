"""What happens to a pixel's colour last: leaving the gamma workflow, exposure and tone mapping."""

import functools
from collections.abc import Callable
from typing import Literal

from . import _core, _uniforms
from . import math as m
from .math._value import Expr, Value

ToneMap = Literal["reinhard", "aces", "neutral"]


def to_srgb(linear: Value) -> Value:
    return m.where(linear <= 0.0031308, linear * 12.92, 1.055 * m.max(linear, 0.0031308) ** (1 / 2.4) - 0.055)


def to_linear(srgb: Value) -> Value:
    return m.where(srgb <= 0.04045, srgb / 12.92, ((m.max(srgb, 0.04045) + 0.055) / 1.055) ** 2.4)


def _aces(x: Value) -> Value:
    """Narkowicz's fit to the ACES filmic curve."""
    return m.clamp(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14))


def _neutral(x: Value) -> Value:
    """Khronos PBR Neutral, which keeps hues, and leaves all but highlights as they are less a 4% sheen."""
    least, knee = m.min(x), 0.76
    x = x - m.where(least < 0.08, least - 6.25 * least**2, 0.04)
    peak = m.max(m.max(x), knee)
    squeezed = 1 - (1 - knee) ** 2 / (peak + 1 - 2 * knee)
    return m.mix(squeezed, x * (squeezed / peak), 1 / (0.15 * (peak - squeezed) + 1))


TONE_MAPS: dict[ToneMap, Callable[[Value], Value]] = {
    "reinhard": lambda x: x / (1 + x),
    "aces": _aces,
    "neutral": _neutral,
}


@functools.cache
def native(gamma: bool, tone_map: ToneMap | None) -> _core.render.Finish:
    rgb = Value([Expr.input(channel) for channel in range(3)])
    rgb = (to_linear(rgb) if gamma else rgb) * _uniforms.EXPOSURE.value
    if tone_map is not None:
        rgb = TONE_MAPS[tone_map](m.clamp(rgb, 0, 1e15))
    return _core.render.Finish(rgb._components)
