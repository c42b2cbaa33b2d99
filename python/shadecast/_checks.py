"""Checks of small arguments. Each returns the value in a plain form, or raises naming the argument."""

import math
import numbers
import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Vector3 = tuple[float, float, float]
T = TypeVar("T")

MAX_IMAGE_SIDE = 1 << 16
MAX_IMAGE_PIXELS = 1 << 28


def number(name: str, value: object, *, infinite: bool = False) -> float:
    if (type(value) is int or type(value) is float) and -1e300 < value < 1e300:
        return float(value)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {reprlib.repr(value)}")
    try:
        result = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None
    if math.isnan(result) or (math.isinf(result) and not infinite):
        raise ValueError(f"{name} must be {'a number' if infinite else 'finite'}, got {result}")
    return result


def positive(name: str, value: object, *, or_zero: bool = False, infinite: bool = False) -> float:
    result = number(name, value, infinite=infinite)
    if result < 0 or (result == 0 and not or_zero):
        raise ValueError(f"{name} must be {'zero or more' if or_zero else 'positive'}, got {result:g}")
    return result


def integer(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, got {reprlib.repr(value)}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, got {int(value):,}")
    return int(value)


def choice(name: str, value: T, choices: Collection[T]) -> T:
    if not any(type(value) is type(each) and value == each for each in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {reprlib.repr(value)}")
    return value


def array(name: str, value: object, shape: tuple[int | None, ...], *, kinds: str = "fiu") -> NDArray[Any]:
    """`value` as an array of a dtype kind in `kinds`, with `shape`, where None matches any length."""
    wanted = str(shape).replace("None", "n")
    try:
        result = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have shape {wanted}, got rows of different lengths") from None
    if result.size and result.dtype.kind not in kinds:
        what = "real numbers" if "f" in kinds else "integers"
        raise TypeError(f"{name} must hold {what}, got {type(value).__name__} of dtype {result.dtype}")
    if result.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, result.shape, strict=True)):
        raise ValueError(f"{name} must have shape {wanted}, got {result.shape}")
    return result


def finite_array(name: str, value: object, shape: tuple[int | None, ...]) -> NDArray[np.float64]:
    """A float64 copy of `value`, which has `shape` and no NaN or infinity."""
    result = np.array(array(name, value, shape), dtype=np.float64, order="C")
    if not np.isfinite(result).all():
        index = np.argwhere(~np.isfinite(result))[0].tolist()
        raise ValueError(f"{name} must be finite, but {name}{index} is {result[tuple(index)]}")
    return result


def vector3(name: str, value: object) -> Vector3:
    x, y, z = finite_array(name, value, (3,)).tolist()
    return x, y, z


def direction(name: str, value: object) -> Vector3:
    """`value` scaled to unit length."""
    x, y, z = vector3(name, value)
    length = math.hypot(x, y, z)
    if length == 0:
        raise ValueError(f"{name} must not be zero")
    return x / length, y / length, z / length


def image_size(width: object, height: object) -> tuple[int, int]:
    columns, rows = integer("width", width, 1, MAX_IMAGE_SIDE), integer("height", height, 1, MAX_IMAGE_SIDE)
    if columns * rows > MAX_IMAGE_PIXELS:
        raise ValueError(
            f"width x height must be at most {MAX_IMAGE_PIXELS:,} pixels, got {columns} x {rows}"
        )
    return columns, rows
