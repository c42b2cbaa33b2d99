"""Reading one colour that a user gives."""

import numbers
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, color

Color = str | float | Sequence[float] | NDArray[Any]


def linear(name: str, value: Color, *, alpha: bool = False) -> tuple[float, ...]:
    """Linear RGB, or RGBA with `alpha`, from "#rrggbb" or uint8 (both sRGB), a grey, or linear floats."""
    if isinstance(value, str):
        if not re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", value):
            raise ValueError(f'{name} must look like "#e8794a", got {value!r}')
        value = np.frombuffer(bytes.fromhex(value[1:]), np.uint8)
    channels = _checks.array(name, [value] * 3 if isinstance(value, numbers.Number) else value, (None,))
    if len(channels) != 3 and not (alpha and len(channels) == 4):
        raise ValueError(f"{name} must have 3{' or 4' if alpha else ''} channels, got {len(channels)}")
    if channels.dtype == np.uint8:
        channels = color.decode(channels, dtype=np.float64)
    elif channels.dtype.kind != "f" and channels.max() > 1:
        raise ValueError(
            f'{name} {channels.tolist()} is ambiguous: give linear floats, or sRGB as "#rrggbb" or uint8'
        )
    result = [_checks.positive(name, each, or_zero=True) for each in channels]
    if result[3:] > [1]:
        raise ValueError(f"{name} must have an alpha from 0 to 1, got {result[3]:g}")
    return tuple([*result, 1.0][: 4 if alpha else 3])
