"""The camera and the lights that a render gets when the user gives none."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks
from .camera import Camera
from .lights import DirectionalLight

AMBIENT = (0.13, 0.14, 0.17)
_FOV = 30
_TOWARD_EYE = np.array([0.55, 0.48, 1.0])
_MARGIN = 1.04


def camera(bounds: NDArray[np.float64], width: int, height: int, up: ArrayLike = (0, 1, 0)) -> Camera:
    """A three-quarter view from above that just holds the box `bounds`."""
    return holding(*centre_and_corners(bounds), np.array(_checks.direction("up", up)), width, height)


def centre_and_corners(bounds: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The corners count from the centre. A cube stands in for a box that is empty or a point."""
    if not (bounds[0] <= bounds[1]).all() or (bounds[0] == bounds[1]).all():
        bounds = np.array([[-1.0] * 3, [1.0] * 3])
    centre = bounds.mean(axis=0)
    return centre, np.array(list(itertools.product(*(bounds - centre).T)))


def holding(
    centre: NDArray[np.float64],
    offsets: NDArray[np.float64],
    up: NDArray[np.float64],
    width: int,
    height: int,
) -> Camera:
    """A view of the points `centre + offsets`. `up` has unit length."""
    right = np.cross(up, (0, 0, 1) if abs(up[2]) < 0.9 else (0, -1, 0))
    right /= np.linalg.norm(right)
    axes = np.array([right, up, np.cross(right, up)])
    view = Camera.look_at(_TOWARD_EYE @ axes, (0, 0, 0), axes[1], _FOV, width, height)
    half_view = math.tan(math.radians(_FOV / 2)) / _MARGIN * np.array([view.width / view.height, 1])
    needed = np.abs(offsets @ np.array([view.right, view.up]).T) / half_view
    distance = (needed.max(axis=1) - offsets @ view.forward).max()
    return Camera.look_at(centre - distance * view.forward, centre, axes[1], _FOV, width, height)


def lights(view: Camera) -> list[DirectionalLight]:
    """A warm key light over the camera's left shoulder, and a cool, shadowless fill from its right."""
    axes = np.array([view.right, view.up, view.forward])
    return [
        DirectionalLight(np.array([0.55, -0.7, 0.65]) @ axes, color=(1.0, 0.96, 0.9), intensity=0.95),
        DirectionalLight(
            np.array([-0.9, 0.1, 0.35]) @ axes, color=(0.8, 0.88, 1.0), intensity=0.22, shadows=None
        ),
    ]
