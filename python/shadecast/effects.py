"""Lines drawn over a rendered frame, for meshes and fields alike."""

import functools
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _color_argument, _core
from . import math as m
from ._color_argument import Color
from ._kernel import Kernel
from .frame import Frame

__all__ = ["edge_mask", "edges", "outline", "outline_mask"]

MAX_WIDTH = 128
_EDGE_SOURCES = ("normal", "depth", "object_id")
_Names = str | Iterable[str] | None
_Ids = int | Iterable[int] | None


def edge_mask(
    frame: Frame,
    on: _Names = None,
    *,
    thickness: int = 1,
    threshold: float = 2,
    depth_threshold: float = 0.03,
) -> NDArray[np.bool_]:
    """Where a frame has creases, silhouettes and lines along which objects intersect.

    Args:
        on: Any of "normal", "depth" and "object_id"; by default those that the frame holds.
        thickness: How many pixels a line reaches to each side of its edge.
        threshold: The least squared Sobel magnitude of the normals. A crease of angle a gives 32 (1 - cos a),
            so the default is about 20 degrees. Thicker lines also catch tighter curves.
        depth_threshold: The least step in depth, as a share of the depth. A plane has none at any slant.
    """
    _require(frame)
    if on is None:
        on = [name for name in _EDGE_SOURCES if name in frame.outputs] or _EDGE_SOURCES
    listed = on if isinstance(on, Iterable) and not isinstance(on, str) else [on]
    names = [_checks.choice("on", name, _EDGE_SOURCES) for name in listed]
    if not names:
        raise ValueError(f"on must name at least one of {', '.join(_EDGE_SOURCES)}")
    _require(frame, *names)
    normal, depth, ids = (_output(frame, name) if name in names else None for name in _EDGE_SOURCES)
    return _core.filters.edges(
        frame.width,
        frame.height,
        normal,
        depth,
        ids,
        max(_checks.positive("threshold", threshold), 1e-30),
        _checks.positive("depth_threshold", depth_threshold),
        _checks.integer("thickness", thickness, 1, _checks.MAX_IMAGE_SIDE),
    )


def edges(
    frame: Frame,
    on: _Names = None,
    *,
    thickness: int = 1,
    threshold: float = 2,
    depth_threshold: float = 0.03,
    color: Color = 0,
) -> Frame:
    """A frame with `edge_mask` painted over its colour. `color` may have alpha."""
    return _painted(
        frame,
        edge_mask(frame, on, thickness=thickness, threshold=threshold, depth_threshold=depth_threshold),
        color,
    )


def outline_mask(frame: Frame, width: float = 2, *, objects: _Ids = None) -> NDArray[np.float32]:
    """How much of each pixel is covered by a band just outside what is seen of each object.

    The frame needs "object_id" and "depth". Between two outlined objects there is one band: over the farther,
    or where they touch, over the one with the lower id.

    Args:
        width: In pixels, at any distance and field of view. It may be fractional.
        objects: The ids to outline; by default all.
    """
    _require(frame, "object_id", "depth")
    if (pixels := _checks.positive("width", width, or_zero=True)) > MAX_WIDTH:
        raise ValueError(f"width must be at most {MAX_WIDTH} pixels, got {pixels:g}")
    chosen = None
    if objects is not None:
        listed = objects if isinstance(objects, Iterable) else [objects]
        chosen = [_checks.integer("an id in objects", each, 0, (1 << 31) - 1) for each in listed]
    return _core.filters.outline(_output(frame, "object_id"), _output(frame, "depth"), chosen, pixels)


def outline(frame: Frame, width: float = 2, *, objects: _Ids = None, color: Color = 0) -> Frame:
    """A frame with `outline_mask` painted over its colour. `color` may have alpha."""
    return _painted(frame, outline_mask(frame, width, objects=objects), color)


def _require(frame: Frame, *outputs: str) -> None:
    if not isinstance(frame, Frame):
        raise TypeError(f"frame must be a Frame, got {reprlib.repr(frame)}")
    if missing := [name for name in outputs if name not in frame.outputs]:
        raise ValueError(
            f"frame holds {frame.outputs}; add {', '.join(map(repr, missing))} to render's outputs"
        )


def _output(frame: Frame, name: str) -> NDArray[Any]:
    shape = (frame.height, frame.width, 3) if name == "normal" else (frame.height, frame.width)
    whole = name == "object_id"
    image = _checks.array(f"frame.{name}", getattr(frame, name), shape, kinds="iu" if whole else "fiu")
    return np.require(image, np.int32 if whole else np.float32, ["C", "A"])


@functools.cache
def _over() -> Kernel:
    def over(under: m.Value, coverage: m.Value, paint: m.Value) -> m.Value:
        share = coverage * paint.a
        alpha = m.mix(under.a, 1, share)
        weight = share / alpha  # colours are straight, so the paint counts by its part of the opacity
        return m.where(share == 0, under, m.vec4(under.rgb * (1 - weight) + paint.rgb * weight, alpha))

    return Kernel(over, vectors={"under": 4, "paint": 4})


def _painted(frame: Frame, coverage: NDArray[Any], color: Color) -> Frame:
    """Shares the other outputs with `frame`. Without a colour of its own, it starts transparent."""
    paint = _color_argument.linear("color", color, alpha=True)
    under = frame.color if "color" in frame.outputs else (0, 0, 0, 0)
    images = {name: np.asarray(getattr(frame, name)) for name in frame.outputs}
    return Frame(**{**images, "color": _over()(under, coverage, paint, dtype=np.float32)})
