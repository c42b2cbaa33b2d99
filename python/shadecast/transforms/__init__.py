"""Coordinate transforms over arrays of any leading shape. docs/coordinates.md draws the spaces."""

from ._matrices import (
    Axes,
    Parts,
    compose,
    decompose,
    from_euler,
    from_quaternion,
    invert,
    look_at,
    model_axes,
    rotate,
    scale,
    to_euler,
    to_quaternion,
    translate,
    trs,
    view_axes,
)

__all__ = [
    "Axes",
    "Parts",
    "compose",
    "decompose",
    "from_euler",
    "from_quaternion",
    "invert",
    "look_at",
    "model_axes",
    "rotate",
    "scale",
    "to_euler",
    "to_quaternion",
    "translate",
    "trs",
    "view_axes",
]
