"""Lamps for any pattern."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, image, sdf
from .._files import PathLike
from .._parameters import Params
from ..mesh import Mesh
from ..sdf._meshing import contour
from ._printing import find_islands
from ._shells import Shell
from ._stand import FLOOR, LIGHT, LightPlace, Plane, checked_stand

MAX_RESOLUTION = 2048
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".exr")
_TEXT_SHARE = 0.9  # of the side within the border


def from_pattern(
    pattern: sdf.Shape2D | PathLike | ArrayLike,
    extent: float = 4.0,
    light: LightPlace = LIGHT,
    radius: float | None = None,
    thickness: float = 0.0,
    *,
    invert: bool = False,
    border: float = 0.0,
    resolution: int = 256,
    plane: Plane = FLOOR,
    time: float = 0,
    params: Params = None,
) -> Mesh:
    """The lamp that lights a pattern on the floor, and leaves the rest of a square dark.

    It warns if a lamp with thickness is in several pieces. The other arguments are as in `grid`.

    Args:
        pattern: A 2D shape in the floor's units, which on a level floor has its y along -z. Or some text, or
            an image as `sdf.mask` takes it, either of which is fitted to the square. A string is text unless
            it ends like the name of an image file.
        extent: The side of the square, which is centred under the light.
        invert: Make the pattern dark, and light the rest.
        border: The width of a dark frame within the square's edge.
        resolution: Samples along the side. Straight edges and corners are exact; finer detail is lost.
    """
    shell, extent = Shell(checked_stand(light, plane), radius, thickness), _checks.positive("extent", extent)
    cell = extent / _checks.integer("resolution", resolution, 8, MAX_RESOLUTION)
    window = extent - 2 * _checks.positive("border", border, or_zero=True)
    if window <= 0:
        raise ValueError(f"border must be under half of the extent, {extent / 2:g}, got {border:g}")
    shape, plate = _as_shape(pattern, window), sdf.rectangle(extent)
    dark = plate & shape if invert else plate - shape
    if border:
        dark = plate - (sdf.rectangle(window) - shape if invert else sdf.rectangle(window) & shape)

    # The top of a slab that holds a single layer of samples is the dark part, triangulated.
    solid, corner = dark.extrude(cell), np.array([extent, extent, cell]) / 2
    slab = contour(solid._geometry(solid._values(time, params)), -corner, corner, cell)
    top = slab.faces[(slab.vertices[:, 2] > 0)[slab.faces].all(axis=1)].view(np.uint32)
    if not len(top):
        raise ValueError(
            "the pattern leaves nothing dark to build; try a border, invert=True or a higher resolution"
        )
    if thickness and (islands := len(find_islands(slab.vertices, top))):
        warnings.warn(
            f"{islands:,} loose island(s) would fall out of this lamp; sc.lamp.report says where",
            stacklevel=2,
        )
    return shell.lift(slab.vertices[:, :2], top)


def _as_shape(pattern: Any, side: float) -> sdf.Shape2D:
    if isinstance(pattern, sdf.Shape2D):
        return pattern
    if isinstance(pattern, sdf.Shape):
        raise TypeError("pattern must be flat, but this shape is 3D; .slice() gives a cross-section")
    if isinstance(pattern, str) and Path(pattern).suffix.lower() not in _IMAGE_SUFFIXES:
        text = sdf.text(pattern)
        size = float(np.diff(text.bounds, axis=0).max())
        if size <= 0:
            raise ValueError(f"pattern must be text that draws something, got {pattern!r}")
        return text.scale(_TEXT_SHARE * side / size)
    if isinstance(pattern, str | os.PathLike):
        pattern = image.load(pattern)
    pixels = _checks.array("pattern", pattern, (None,) * (3 if np.ndim(pattern) == 3 else 2), kinds="fiub")
    return sdf.mask(pixels, side * pixels.shape[1] / max(*pixels.shape[:2], 1) or side)
