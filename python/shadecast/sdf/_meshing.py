"""Shapes as meshes: choosing the lattice, and refusing what would not fit."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _core, _memory, _progress
from .._parameters import Params
from ..mesh import CREASE_ANGLE, MAX_COUNT, Mesh
from ._primitives import box
from ._shape import Shape

DEFAULT_CELLS = 200  # along the longest side
# How far before the bounds the lattice starts, in cells. Odd shares keep its nodes off the faces of a model
# with round dimensions.
_LEAD = np.array([0.382, 0.414, 0.447])
_SURELY_FITS = 1 << 22  # nodes; fewer are not worth an estimate


def to_mesh(shape: Shape, cell: float | None, bounds: ArrayLike | None, time: float, params: Params) -> Mesh:
    cell = None if cell is None else _checks.positive("cell", cell)
    values = shape._values(time, params)
    field = shape._geometry(values)
    low, high = field.bounds()
    if bounds is not None:
        start, end = _checks.finite_array("bounds", bounds, (2, 3))
        if (start >= end).any():
            raise ValueError(
                f"bounds must be the lower corner and then the upper, got {[start.tolist(), end.tolist()]}"
            )
        if (low < start).any() or (high > end).any():
            centre = (start + end) / 2
            field = (shape.translate(-centre) & box(end - start)).translate(centre)._geometry(values)
        low, high = np.maximum(low, start), np.minimum(high, end)
    if (low >= high).any():
        raise ValueError(
            f"the shape is empty{'' if bounds is None else ' within bounds'}: there is nothing to mesh"
        )
    if not np.isfinite(high - low).all():
        axes = ", ".join(np.array(list("xyz"))[~np.isfinite(high - low)])
        raise ValueError(
            f"the shape has no end along {axes}; give bounds=((x0, y0, z0), (x1, y1, z1)) to cut it to"
        )
    mesh = contour(field, low, high, cell or float((high - low).max()) / DEFAULT_CELLS)
    if not len(mesh.faces):
        raise ValueError(
            "no sample fell inside the shape: it is empty, or thinner than a cell; "
            "give a smaller cell, or thicken it with .offset()"
        )
    return mesh


def contour(field: _core.sdf.Field, low: NDArray[np.float64], high: NDArray[np.float64], cell: float) -> Mesh:
    """The surface of a solid that lies between two corners. It may have no faces."""

    def lattice(spacing: float) -> _core.meshing.Lattice:
        nodes = np.floor((high - low) / spacing + _LEAD).astype(int) + 2
        return _core.meshing.Lattice((low - _LEAD * spacing).tolist(), spacing, nodes.tolist())

    finest = float((high - low).max()) / (_core.meshing.MOST_NODES - 3)
    if cell < finest or np.prod((high - low) / cell + 2) > _SURELY_FITS:
        sampled = max(cell, finest)
        triangles, size = _core.meshing.estimate(field, lattice(sampled))
        _check_fit(
            cell, triangles * (sampled / cell) * (sampled / cell), size * (sampled / cell) * (sampled / cell)
        )
    if cell < finest:
        raise ValueError(f"cell must be at least {1.01 * finest:.3g} for a shape of this size, got {cell:g}")
    mesh = Mesh([], [])
    with _progress.bar("Meshing") as report:
        mesh._triangles = _core.meshing.triangulate(field, lattice(cell), CREASE_ANGLE, report)
    return mesh


def _check_fit(cell: float, triangles: float, size: float) -> None:
    room = _memory.total() / 2
    if size <= room and triangles <= MAX_COUNT:
        return
    excess = max(size / room, triangles / MAX_COUNT)
    advice = (
        f"make it {1.2 * cell * math.sqrt(excess):.2g} or more" if excess < math.inf else "make it larger"
    )
    raise ValueError(
        f"cell={cell:g} would give about {triangles:.2g} triangles and take {size / 1e9:.3g} GB, but the "
        f"most is {MAX_COUNT:,} triangles in {room / 1e9:.3g} GB, half of the memory; {advice}"
    )
