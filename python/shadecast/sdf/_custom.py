"""Solids from users' own formulas and samples."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _core
from ..math._value import Expr, Operand, Value
from ._arguments import corners, formula
from ._shape import Shape

MAX_GRID_SAMPLES = 1 << 30


def custom(
    fn: Callable[[Value], Operand], lipschitz: float | None = None, bounds: ArrayLike | None = None
) -> Shape:
    """The solid where `fn(point)` is negative. `fn` is traced once, now: see `sc.math`.

    Args:
        lipschitz: A promise that the value changes by at most this much per unit of distance. Without it,
            `fn` is sampled: if it behaves like a distance it is marched as one, and otherwise more slowly,
            with interval arithmetic.
        bounds: The lower and upper corner (2, 3) of a box. Rays see only the solid within it. Without it, a
            box around the solid is searched for.
    """
    limits = [math.inf if lipschitz is None else _checks.positive("lipschitz", lipschitz)]
    limits += (
        [-math.inf] * 3 + [math.inf] * 3 if bounds is None else corners("bounds", bounds).ravel().tolist()
    )
    return Shape("custom", [formula(fn), *map(Expr, limits)])


def grid(values: ArrayLike, bounds: ArrayLike = ((-1, -1, -1), (1, 1, 1)), level: float = 0) -> Shape:
    """The solid where samples, interpolated trilinearly, are below `level`. They need not be distances.

    Args:
        values: Indexed [x, y, z]. They are copied, as float32. In a boolean array, True is inside.
        bounds: Where the first and the last sample lie (2, 3). The solid is cut to this box.
    """
    given = _checks.array("values", values, (None, None, None), kinds="fiub")
    if min(given.shape) < 2 or given.size > MAX_GRID_SAMPLES:
        raise ValueError(
            f"values must have at least 2 samples along each axis and at most {MAX_GRID_SAMPLES:,} in all, "
            f"got shape {given.shape}"
        )
    box, level = corners("bounds", bounds), _checks.number("level", level)
    size = box[1] - box[0]
    if not size.all():
        raise ValueError(f"bounds must have a size along each axis, got {box.tolist()}")
    samples = np.empty(given.shape, np.float32)
    with np.errstate(over="ignore"):
        if given.dtype == bool:
            np.subtract(0.5, given, out=samples)
            samples *= (size / (np.array(given.shape) - 1)).min()
        else:
            np.subtract(given, np.float64(level), out=samples, dtype=np.float64)
    if not max(-samples.min(), samples.max()) < 1e18:
        raise ValueError(
            "values must be finite and below 1e18: replace the others by a value that is outside"
        )
    return Shape("grid", [Expr.function(_core.sdf.Grid(samples, size.tolist()))]).translate(box.mean(axis=0))
