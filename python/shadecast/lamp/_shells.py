"""Building lamps: the dark part of the floor is triangulated, and lifted along the light's rays."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks, _core
from .._core.space import kernel
from ..mesh import Mesh
from ._stand import FLOOR, LIGHT, Array, LightPlace, Plane, Stand, checked_stand

MAX_CELLS = 512
# As seen from the light. The shadow is exact however long the edges are; this only makes the lamp round.
_LONGEST_EDGE = math.radians(1.5)

_through_wall = kernel("through_wall", "lamp", "points")


class Shell:
    """A lamp's sizes, checked before any work is done."""

    def __init__(self, stand: Stand, radius: float | None, thickness: float) -> None:
        self.stand, self.radius = stand, stand.checked_radius(radius)
        self.thickness = _checks.positive("thickness", thickness, or_zero=True)
        if self.thickness > self.radius / 2:
            raise ValueError(
                f"thickness must be at most half of the radius, {self.radius / 2:g}, got {self.thickness:g}"
            )

    def lift(self, floor_points: Array, triangles: NDArray[np.integer[Any]]) -> Mesh:
        """The lamp that shadows anticlockwise triangles over points (n, 2) on the floor."""
        used = np.zeros(len(floor_points), bool)
        used[triangles] = True
        faces = (np.cumsum(used, dtype=np.uint32) - 1)[triangles]
        points = self.stand.foot + floor_points[used] @ self.stand.axes
        inner, outer = _through_wall(self.stand.packed(self.radius, self.thickness), points, None).swapaxes(
            0, 1
        )
        if not self.thickness:
            return Mesh(outer, faces[:, ::-1])
        # Both ends of a wall's upright edges are on one ray, so the wall itself casts no shadow.
        count = len(points)
        a, b = _core.light.outline(faces).reshape(-1, 2).T
        walls = np.column_stack([b, a, a + count, b, a + count, b + count]).reshape(-1, 3)
        return Mesh(np.vstack([inner, outer]), np.vstack([faces, faces[:, ::-1] + count, walls]))


def grid(
    cells: int = 8,
    extent: float = 4.0,
    bar: float = 0.2,
    light: LightPlace = LIGHT,
    radius: float | None = None,
    thickness: float = 0.0,
    *,
    plane: Plane = FLOOR,
) -> Mesh:
    """The lamp whose shadow is a square grid, centred under the light.

    Args:
        cells: Along each side.
        extent: The full side of the grid on the floor.
        bar: The dark share of a cell's width. Bars lie on the cells' borders; the outermost are halved.
        light: A position or a `PointLight`. It is the top of the sphere.
        radius: Of the sphere; by default half of the light's height, so that it rests on the floor.
        thickness: Of the wall, inward from the sphere. With one, the lamp is a closed solid to print.
    """
    shell = Shell(checked_stand(light, plane), radius, thickness)
    cells, extent = _checks.integer("cells", cells, 1, MAX_CELLS), _checks.positive("extent", extent)
    bar = _checks.positive("bar", bar)
    if bar >= 1:
        raise ValueError(f"bar is the dark share of a cell, and must be under 1 to leave holes, got {bar:g}")
    holes = np.arange(cells)[:, None] + (bar / 2, 1 - bar / 2)
    borders = (np.array([0, *holes.ravel(), cells]) / cells - 0.5) * extent

    height = shell.stand.height
    lines, is_bar = [borders[0]], []
    for index, (start, end) in enumerate(itertools.pairwise(borders)):
        angles = math.atan(start / height), math.atan(end / height)
        steps = max(1, math.ceil((angles[1] - angles[0]) / _LONGEST_EDGE))
        lines += [*(height * np.tan(np.linspace(*angles, steps + 1)[1:-1])), end]
        is_bar += [index % 2 == 0] * steps
    side = len(lines)
    rows, columns = np.nonzero(np.logical_or.outer(is_bar, is_bar))
    triangles = (rows * side + columns)[:, None] + (0, 1, side + 1, 0, side + 1, side)
    return shell.lift(np.dstack(np.meshgrid(lines, lines)).reshape(-1, 2), triangles.reshape(-1, 3))
