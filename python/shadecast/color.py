"""Colour between linear light, sRGB and bytes.

The dtype says what the numbers mean: floats run from 0 to 1 and `uint8` from 0 to 255. Other integers could
be either, so they are refused unless they are all 0 or 1. Every function keeps the shape, and writes to `out`
if it is given, which may be the input.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _checks, _core

__all__ = ["decode", "encode", "to_float", "to_linear", "to_srgb", "to_uint8"]

_BYTE, _FLOAT, _DOUBLE = np.dtype(np.uint8), np.dtype(np.float32), np.dtype(np.float64)


def to_srgb(linear: ArrayLike, *, alpha: bool | None = None, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Linear floats of any shape as sRGB floats. Values outside 0 to 1 are not clamped.

    `alpha` says whether the last channel is alpha, which is never converted. It may be left out except for
    shapes (4,) and (n, 4), which could be RGBA or plain values. An image (..., height, width, 2 or 4) has
    alpha.
    """
    values = _floats("linear", linear)
    return _core.image.to_srgb(values, values.dtype, _has_alpha(values, alpha), out)


def to_linear(srgb: ArrayLike, *, alpha: bool | None = None, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """sRGB floats or bytes as linear floats; bytes give float32. `alpha` is as in `to_srgb`."""
    values = _colors("srgb", srgb)
    dtype = _FLOAT if values.dtype == _BYTE else values.dtype
    return _core.image.to_linear(values, dtype, _has_alpha(values, alpha), out)


def to_uint8(color: ArrayLike, *, out: NDArray[np.uint8] | None = None) -> NDArray[np.uint8]:
    """Floats as bytes, with no transfer function: clamped to 0 to 1, times 255, ties rounded to even.

    NaN becomes 0. Bytes stay as they are.
    """
    return _core.image.rescale(_colors("color", color), _BYTE, False, out)


def to_float(
    color: ArrayLike, *, dtype: DTypeLike | None = None, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Bytes divided by 255, with no transfer function. Floats keep their values.

    `dtype` is float32 or float64. By default it is that of `out`, or else of the floats, or else float32.
    """
    values = _colors("color", color)
    wanted = _float_dtype(dtype, out, _FLOAT if values.dtype == _BYTE else values.dtype)
    return _core.image.rescale(
        values if values.dtype == _BYTE else np.asarray(values, wanted), wanted, False, out
    )


def encode(
    linear: ArrayLike, *, alpha: bool | None = None, out: NDArray[np.uint8] | None = None
) -> NDArray[np.uint8]:
    """Linear float pixels (..., channels) as the nearest sRGB bytes, in one pass. NaN becomes 0.

    The last of 2 or 4 channels is alpha, and is only scaled. Pass `alpha=False` for an array that has no
    channel axis, such as a grey image.
    """
    values = _floats("linear", linear)
    return _core.image.to_srgb(values, _BYTE, _pixels_have_alpha(values, alpha), out)


def decode(
    srgb: ArrayLike,
    *,
    alpha: bool | None = None,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """sRGB `uint8` pixels as linear floats: the inverse of `encode`. `dtype` is as in `to_float`."""
    values = np.asarray(srgb)
    if values.dtype != _BYTE:
        raise TypeError(f"srgb must be uint8, got {values.dtype}; to_linear takes floats")
    return _core.image.to_linear(
        values, _float_dtype(dtype, out, _FLOAT), _pixels_have_alpha(values, alpha), out
    )


def _colors(name: str, value: ArrayLike) -> NDArray[Any]:
    """`value` as uint8, float32 or float64."""
    try:
        values = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be a rectangular array of numbers") from None
    if values.dtype in (_FLOAT, _DOUBLE, _BYTE):
        return values
    if values.dtype.kind == "f":
        return values.astype(_FLOAT if values.itemsize <= 4 else _DOUBLE)
    if values.dtype.kind in "iu" and ((values == 0) | (values == 1)).all():
        return values.astype(_DOUBLE)
    raise TypeError(f"{name} must be floats from 0 to 1 or uint8 from 0 to 255, got {values.dtype}")


def _floats(name: str, value: ArrayLike) -> NDArray[Any]:
    values = _colors(name, value)
    if values.dtype == _BYTE:
        raise TypeError(f"{name} must be floats, got uint8, which is sRGB already; see decode and to_float")
    return values


def _float_dtype(dtype: DTypeLike | None, out: object, default: np.dtype[Any]) -> np.dtype[Any]:
    if dtype is None:
        return out.dtype if isinstance(out, np.ndarray) and out.dtype in (_FLOAT, _DOUBLE) else default
    result: np.dtype[Any] = np.dtype(dtype)
    if result not in (_FLOAT, _DOUBLE):
        raise TypeError(f"dtype must be float32 or float64, got {result}")
    return result


def _pixels_have_alpha(pixels: NDArray[Any], alpha: bool | None) -> bool:
    if alpha is None:
        return pixels.shape[-1:] in ((2,), (4,))
    return _checks.choice("alpha", alpha, (True, False, None)) is True


def _has_alpha(values: NDArray[Any], alpha: bool | None) -> bool:
    if alpha is not None or values.ndim >= 3:
        return _pixels_have_alpha(values, alpha)
    if values.shape[-1:] != (4,):
        return False
    # Both readings agree where the last value is one that the transfer function leaves alone.
    last = values[..., 3]
    if ((last == 0) | (last == (255 if values.dtype == _BYTE else 1))).all():
        return True
    raise ValueError(f"shape {values.shape} could be RGBA or plain values: pass alpha=True or alpha=False")
