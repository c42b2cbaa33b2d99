"""Checks of a mesh's vertex colours and materials."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, color
from .material import Material


def corner_colors(
    colors: ArrayLike | None, vertex_count: int, faces: NDArray[Any]
) -> NDArray[np.float32] | None:
    """Linear RGBA (F, 3, 4), read-only."""
    if colors is None:
        return None
    per_corner = np.ndim(colors) == 3
    given = _checks.array("colors", colors, (len(faces), 3, None) if per_corner else (vertex_count, None))
    if given.shape[-1] not in (3, 4):
        raise ValueError(f"colors must have 3 or 4 channels, got shape {given.shape}")
    if given.dtype != np.uint8 and given.dtype.kind != "f":
        raise TypeError(f"colors of dtype {given.dtype} are ambiguous: give sRGB as uint8, or linear floats")
    if not np.isfinite(given).all():
        raise ValueError("colors must be finite")
    rgba = np.ones((*given.shape[:-1], 4), np.float32)
    rgba[..., : given.shape[-1]] = color.decode(given) if given.dtype == np.uint8 else given
    result = rgba if per_corner else rgba[faces]
    result.flags.writeable = False
    return result


def assigned(
    materials: Iterable[Material], face_materials: ArrayLike | None, face_count: int
) -> tuple[tuple[Material, ...], NDArray[np.int32] | None]:
    listed = tuple(materials) if isinstance(materials, Iterable) else None
    if listed is None or not all(isinstance(each, Material) for each in listed):
        raise TypeError(f"materials must be a list of sc.Material, got {reprlib.repr(materials)}")
    if face_materials is None:
        if len(listed) > 1:
            raise ValueError(f"face_materials must say which of the {len(listed)} materials each face has")
        return listed, None
    given = _checks.array("face_materials", face_materials, (face_count,), kinds="iu")
    if given.size and not 0 <= given.min() <= given.max() < len(listed):
        raise ValueError(
            f"face_materials runs from {given.min()} to {given.max()}, but there are {len(listed)} materials"
        )
    indices = given.astype(np.int32)
    indices.flags.writeable = False
    return listed, indices
