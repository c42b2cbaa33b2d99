"""Flat shapes that are bounded by straight segments: polygons and image masks."""

import os
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _core, image
from .._files import PathLike
from .._waiting import interruptibly
from ..math._value import Expr, Operand
from ._arguments import Dimension, is_traced, length, vector
from ._operators import difference
from ._shape import Shape2D

MAX_SEGMENTS = 1 << 21
MAX_TRACED_CORNERS = 1024
_MOST_SWEPT = 500_000_000  # edges met by all the horizontal lines through corners
_MOST_CROSSINGS = 250_000
Ring = NDArray[np.float64]


def _check_effort(rings: Sequence[Ring]) -> None:
    """What would take Clipper minutes is refused beforehand."""
    starts, ends = _edges(rings)
    levels = np.unique(starts[:, 1])
    swept = np.abs(np.searchsorted(levels, starts[:, 1]) - np.searchsorted(levels, ends[:, 1])).sum()
    if swept > _MOST_SWEPT:
        raise ValueError("the outline is too jagged for its number of corners: simplify it")
    if (pairs := len(starts) ** 2 / 2) > _MOST_CROSSINGS:
        i, j = np.random.default_rng(0).integers(len(starts), size=(2, min(4 * len(starts), 50_000)))
        a, b, c, d = (each[:, 0] + 1j * each[:, 1] for each in (starts[i], ends[i], starts[j], ends[j]))
        straddles = [
            ((u - p) * (q - p).conj()).imag * ((v - p) * (q - p).conj()).imag < 0
            for p, q, u, v in ((a, b, c, d), (c, d, a, b))
        ]
        crossing = straddles[0] & straddles[1]
        if crossing.sum() > 8 and crossing.mean() * pairs > _MOST_CROSSINGS:
            raise ValueError(
                f"the outline crosses itself over {_MOST_CROSSINGS:,} times: are its corners in order?"
            )


def _edges(rings: Sequence[Ring]) -> tuple[Ring, Ring]:
    return np.concatenate(rings), np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])


def filled(rings: Sequence[Ring], holes: Sequence[Ring] = ()) -> list[Ring]:
    """Rings that do not cross, around what `rings` enclose by the non-zero rule and `holes` do not."""
    import pyclipper

    corners = np.concatenate([*rings, *holes])
    if len(corners) > MAX_SEGMENTS:
        raise ValueError(f"an outline may have at most {MAX_SEGMENTS:,} corners, got {len(corners):,}")
    _check_effort([*rings, *holes])
    middle, size = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0).max()
    if size == 0:
        return []
    unit = 2.0 ** (np.frexp(size)[1] - 30)  # Clipper works in integers
    clipper = pyclipper.Pyclipper()
    try:
        for paths, role in (rings, pyclipper.PT_SUBJECT), (holes, pyclipper.PT_CLIP):
            if paths:
                clipper.AddPaths(
                    [np.rint((path - middle) / unit).astype(np.int64).tolist() for path in paths], role
                )
    except pyclipper.ClipperException:  # what it says of paths with no area
        return [] if role == pyclipper.PT_SUBJECT else filled(rings)
    rule = pyclipper.PFT_NONZERO
    paths = interruptibly(
        lambda: clipper.Execute(pyclipper.CT_DIFFERENCE, rule, rule), is_long=len(corners) > 200
    )
    return [np.array(path) * unit + middle for path in paths]


def outline(rings: Sequence[Ring]) -> Shape2D:
    """What `filled` rings enclose."""
    starts, ends = _edges(rings)
    middle = (starts.min(axis=0) + starts.max(axis=0)) / 2  # float32 serves best near the origin
    stored = _core.sdf.Outline(np.hstack([starts - middle, ends - middle]))
    shape = Shape2D("outline", [Expr.function(stored)]).translate(middle)
    shape._rings = rings
    return shape


def with_reflection(rings: Sequence[Ring], offset: float) -> Shape2D:
    """The rings, moved along x and merged with their image in the y axis."""
    moved = [ring + np.array([offset, 0]) for ring in rings]
    return outline(filled([*moved, *(ring[::-1] * (-1, 1) for ring in moved)]))


def _ring(name: str, points: Any) -> Ring:
    ring = _checks.finite_array(name, points, (None, 2))
    if len(ring) < 3:
        raise ValueError(f"{name} must have at least 3 corners, got {len(ring)}")
    spread = np.linalg.svd(ring - ring[0], compute_uv=False)
    if spread[1] <= 1e-9 * spread[0]:
        raise ValueError(f"{name} is degenerate: its corners lie on one line")
    return ring


def polygon(points: ArrayLike | Sequence[Operand], holes: Iterable[ArrayLike] = ()) -> Shape2D:
    """The region within corners (n, 2), in either order, less the polygons `holes`.

    Where the edges cross, all that they wind around is filled. Up to 1,024 corners may be traced values.
    """
    if not isinstance(holes, Iterable):
        raise TypeError(f"holes must be a list of polygons, got {reprlib.repr(holes)}")
    if isinstance(points, list | tuple) and any(map(is_traced, points)):
        _checks.integer("the number of traced points", len(points), 3, MAX_TRACED_CORNERS)
        whole = Shape2D("polygon", [each for corner in points for each in vector("points", corner, 2)])
        return difference(whole, *map(polygon, holes))
    ring, cutters = _ring("points", points), [_ring("each hole", hole) for hole in holes]
    # Holes that overlap must wind the same way, or they would cancel.
    rings = filled([ring], [each for cutter in cutters for each in filled([cutter])])
    if not rings:
        raise ValueError("the polygon is degenerate: it encloses no area")
    return outline(rings)


def mask(
    pixels: ArrayLike | PathLike, width: Dimension = 1, *, threshold: float = 0.5, invert: bool = False
) -> Shape2D:
    """The bright part of an image, centred on the origin. Soft edges place it to within part of a pixel.

    Args:
        pixels: A file, or an array (height, width[, channels]). If any of it is transparent, the opaque part
            counts instead of the bright part.
        width: Of the whole image. Pixels are square.
        threshold: From 0 to 1 for booleans, uint8 and uint16, and otherwise in the array's own values.
        invert: Take the rest of the image instead.
    """
    scale, threshold = length("width", width), _checks.number("threshold", threshold)
    levels = _levels(image.load(pixels) if isinstance(pixels, str | os.PathLike) else pixels)
    segments = (
        _core.sdf.trace_mask(-levels, -threshold) if invert else _core.sdf.trace_mask(levels, threshold)
    )
    if not len(segments):
        return Shape2D("union", [Expr(0)])
    stored = _core.sdf.Outline(segments / np.float32(levels.shape[1]))
    return Shape2D("outline", [Expr.function(stored)])._apply("scale", scale * 3)


def _levels(pixels: ArrayLike) -> NDArray[np.float32]:
    given = _checks.array("pixels", pixels, (None,) * (3 if np.ndim(pixels) == 3 else 2), kinds="fiub")
    _checks.image_size(given.shape[1], given.shape[0])
    channels = np.atleast_3d(given)
    if not 1 <= channels.shape[2] <= 4:
        raise ValueError(f"pixels must have 1 to 4 channels, got {channels.shape[2]}")
    full = np.iinfo(given.dtype).max if given.dtype in (np.uint8, np.uint16) else 1
    if channels.shape[2] in (2, 4):
        channels = channels[..., -1:] if channels[..., -1].min() < full else channels[..., :-1]
    levels: NDArray[np.float32] = channels.mean(axis=2, dtype=np.float32) / np.float32(full)
    if not np.isfinite(levels).all():
        raise ValueError("pixels must be finite")
    return levels
