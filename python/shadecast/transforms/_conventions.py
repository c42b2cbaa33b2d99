"""The named conventions, as the small matrices that the kernels take."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _checks

Array = NDArray[Any]
World = Literal["opengl", "unity", "blender", "unreal", "opencv"]
Convention = Literal["opengl", "zero_to_one", "reversed", "direct3d", "vulkan"]
Projection = Literal["perspective", "orthographic"]
PROJECTIONS: tuple[Projection, ...] = ("perspective", "orthographic")

T = TypeVar("T")
P = ParamSpec("P")


def constant(values: ArrayLike) -> NDArray[np.float64]:
    """A read-only float64 copy, without negative zeros."""
    result = np.array(values, dtype=np.float64)
    result += 0.0
    result.flags.writeable = False
    return result


def look_up(name: str, key: str, table: Mapping[Any, T]) -> T:
    try:
        return table[key]
    except (KeyError, TypeError):
        return table[_checks.choice(name, key, table)]


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Caches a function of a few numbers and names: checking them takes longer than one point does."""
    cached = cast(Callable[P, T], functools.lru_cache(maxsize=64, typed=True)(function))

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return cached(*args, **kwargs)
        except TypeError:  # perhaps only unhashable
            pass
        return function(*args, **kwargs)

    return call


class WorldAxes(NamedTuple):
    axes: NDArray[np.float64]  # rows: right, up, forward
    units_per_metre: float


WORLDS: dict[World, WorldAxes] = {
    "opengl": WorldAxes(constant([(1, 0, 0), (0, 1, 0), (0, 0, -1)]), 1),
    "unity": WorldAxes(constant([(1, 0, 0), (0, 1, 0), (0, 0, 1)]), 1),
    "blender": WorldAxes(constant([(1, 0, 0), (0, 0, 1), (0, 1, 0)]), 1),
    "unreal": WorldAxes(constant([(0, 1, 0), (0, 0, 1), (1, 0, 0)]), 100),
    "opencv": WorldAxes(constant([(1, 0, 0), (0, -1, 0), (0, 0, 1)]), 1),
}


def _euler_order(axes: str, angles: tuple[int, ...], signs: tuple[int, ...] = (1, 1, 1)) -> Array:
    """Turn k is about the fixed axis `axes[k]`, by `signs[k]` times the user's angle number `angles[k]`."""
    unit = np.eye(3)
    turns = unit[list(angles)] * np.array(signs)[:, None]
    return constant(np.vstack([unit[["xyz".index(axis) for axis in axes]], turns]))


_SEQUENCES = ["".join(axes) for axes in itertools.product("xyz", repeat=3) if axes[0] != axes[1] != axes[2]]

# Turns about the moving axes are the same turns about the fixed axes in reverse.
EULER_ORDERS = {
    "unity": _euler_order("zxy", (2, 0, 1)),
    "blender": _euler_order("xyz", (0, 1, 2)),
    "unreal": _euler_order("xyz", (2, 0, 1), (-1, -1, 1)),
    **{axes: _euler_order(axes, (0, 1, 2)) for axes in _SEQUENCES},
    **{axes.upper(): _euler_order(axes[::-1], (2, 1, 0)) for axes in _SEQUENCES},
}


class Clip(NamedTuple):
    """Where the top of the picture and the two clipping planes lie in normalised device coordinates."""

    top_y: float
    near_z: float
    far_z: float


_CLIPS: dict[Convention, Clip] = {
    "opengl": Clip(1, -1, 1),
    "zero_to_one": Clip(1, 0, 1),
    "reversed": Clip(1, 1, 0),
    "direct3d": Clip(1, 0, 1),
    "vulkan": Clip(-1, 0, 1),
}


def clip_of(convention: Convention, flip_y: bool | None = None) -> Clip:
    clip = look_up("convention", convention, _CLIPS)
    if _checks.choice("flip_y", flip_y, (True, False, None)) is None:
        return clip
    return clip._replace(top_y=-1 if flip_y else 1)


@remembered
def packed_clip(convention: Convention, flip_y: bool | None = None) -> Array:
    return constant(clip_of(convention, flip_y))


def pixel_centres(height: int, width: int, dtype: DTypeLike = np.float64) -> tuple[Array, Array]:
    """The columns (width,) and the rows (height, 1) of an image, which broadcast to its grid."""
    return np.arange(0.5, width, dtype=dtype), np.arange(0.5, height, dtype=dtype)[:, None]


def view_extent(fov: object) -> float:
    """The extent, at depth 1, of a field of view in degrees."""
    degrees = _checks.number("fov", fov)
    if not 0 < degrees < 180:
        raise ValueError(f"fov must be between 0 and 180 degrees, got {degrees:g}")
    return 2 * math.tan(math.radians(degrees) / 2)


def depth_range(near: object, far: object) -> tuple[float, float]:
    start, end = _checks.number("near", near), _checks.number("far", far, infinite=True)
    if start >= end:
        raise ValueError(f"near must be less than far, got near={start:g} and far={end:g}")
    return start, end
