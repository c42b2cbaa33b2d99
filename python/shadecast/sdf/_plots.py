"""Pictures of a field itself, and of what it costs to render."""

import functools
import math
import reprlib
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .. import math as m
from .._parameters import Params
from ._arguments import corners
from ._shape import Shape, Shape2D

if TYPE_CHECKING:
    from .._display import Picture
    from ..camera import Camera
    from ..scene import Scene

MAX_PLOT_SIDE = 1200
_PLANES = {"x": (2, 1), "y": (0, 2), "z": (0, 1)}  # the axes that run right and up
_INSIDE, _OUTSIDE, _UNDEFINED = (110, 170, 245), (240, 175, 100), (255, 0, 255)
_EXHAUSTED = (255, 0, 0, 255)


def plot_slice(
    shape: Shape | Shape2D,
    axis: Literal["x", "y", "z"] = "z",
    offset: float = 0,
    *,
    bounds: ArrayLike | None = None,
    spacing: float | None = None,
    size: int = 480,
    time: float = 0,
    params: Params = None,
) -> "Picture":
    """The field on a plane: blue inside, orange outside and magenta where it is NaN, with its contours.

    Args:
        axis, offset: The plane on which this coordinate has this value. A flat shape needs neither.
        bounds: The lower left and upper right corner (2, 2) of the plot; by default around the shape.
        spacing: Between contours, in the field's values; by default a round number.
        size: The plot's longer side, in pixels.
    """
    from .._display import show

    if not isinstance(shape, Shape | Shape2D):
        raise TypeError(f"shape must be a shape, got {reprlib.repr(shape)}")
    across, up = _PLANES[_checks.choice("axis", axis, _PLANES if isinstance(shape, Shape) else ["z"])]
    offset, size = _checks.number("offset", offset), _checks.integer("size", size, 2, MAX_PLOT_SIDE)
    if bounds is None:
        low, high = _surroundings(shape._geometry(shape._values(time, params)).focus()[:, [across, up]])
    else:
        low, high = corners("bounds", bounds, 2)
    if not (low < high).all():
        raise ValueError(f"bounds must have a width and a height, got {reprlib.repr(bounds)}")
    columns, rows = (max(round(size * side / max(high - low)), 2) for side in high - low)
    points = np.full((rows, columns, shape._AXES), offset)
    points[..., across] = np.linspace(low[0], high[0], 2 * columns + 1)[1::2]
    points[..., up] = np.linspace(high[1], low[1], 2 * rows + 1)[1::2, None]
    values = shape(points, time=time, params=params).astype(np.float32)
    spacing = _round_spacing(values) if spacing is None else _checks.positive("spacing", spacing)
    with np.errstate(invalid="ignore", over="ignore"):
        levels = values / np.float32(spacing)
        pixels = _painter()(levels, *np.gradient(levels)).astype(np.uint8)
    spans = (f"{'xyz'[each]} {low[i]:.3g} to {high[i]:.3g}" for i, each in enumerate((across, up)))
    return show(**{f"{', '.join(spans)}; contours {spacing:g} apart": pixels})


def _surroundings(box: NDArray[np.float64]) -> NDArray[np.float64]:
    longest = (box[1] - box[0]).max()
    return box + np.array([[-0.25], [0.25]]) * longest if longest > 0 else np.array([[-1.0, -1], [1, 1]])


def _round_spacing(values: NDArray[np.float32]) -> float:
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    wanted = float(np.median(sizes)) / 3 if sizes.size else 1
    decade = 10.0 ** math.floor(math.log10(wanted))
    return min((each * decade for each in (1, 2, 5, 10)), key=lambda each: abs(math.log(each / wanted)))


@functools.cache
def _painter() -> Any:
    """The sRGB bytes of a value that is counted in contours, given its change per pixel."""
    from .._kernel import kernel

    def paint(level: m.Value, down: m.Value, right: m.Value) -> m.Value:
        change = m.length((down, right))
        nearest = m.round(level)
        # Contours that crowd closer than a few pixels fade out instead of flickering.
        ink = m.where(nearest == 0, 1, 0.35 * m.clamp(2 - 5 * change))
        line = m.clamp(m.where(nearest == 0, 1.5, 1) - m.abs(level - nearest) / change) * ink
        fill = m.where(level < 0, _INSIDE, _OUTSIDE) * (0.75 + 0.25 / (1 + m.abs(level) / 4))
        return m.where(m.isnan(level), _UNDEFINED, fill * m.where(m.isnan(line), 1, 1 - line))

    return kernel(paint)


def plot_steps(subject: "Shape | Scene", camera: "Camera | None" = None, **options: Any) -> "Picture":
    """A heat map of how often each ray evaluated a field. Rays that ran out of steps are red.

    `options` go to `sc.render`.
    """
    from .._display import output_pixels, show
    from .._rendering.render import render

    frame = render(subject, camera, ("steps", "exhausted"), **options)
    pixels, span = output_pixels(frame, "steps")
    pixels[np.asarray(frame.exhausted)] = _EXHAUSTED
    return show(**{f"{span} steps, {np.asarray(frame.steps).mean():.3g} on average": pixels})
