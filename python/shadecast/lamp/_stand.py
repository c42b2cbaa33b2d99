"""Where a lamp's light and floor are."""

import dataclasses
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, transforms
from ..lights import PointLight

Array = NDArray[np.float64]
Floats = NDArray[np.floating[Any]]
LightPlace = ArrayLike | PointLight
Plane = tuple[ArrayLike, float]

LIGHT = (0.0, 1.0, 0.0)
FLOOR = ((0.0, 1.0, 0.0), 0.0)


@dataclasses.dataclass(frozen=True)
class Stand:
    """A light at `height` over a floor, whose unit `normal` points to it."""

    light: Array
    normal: Array
    height: float

    @property
    def foot(self) -> Array:
        return self.light - self.height * self.normal

    @property
    def axes(self) -> Array:
        """Right and up (2, 3) on the floor, as seen from the light: +x and -z on a level one."""
        return transforms.look_at((0, 0, 0), -self.normal)[:2, :3]

    def packed(self, radius: float = 0, thickness: float = 0) -> Array:
        """As the kernels take it."""
        return np.array([self.light, self.normal, (self.height, radius, thickness)])

    def checked_radius(self, radius: float | None) -> float:
        radius = self.height / 2 if radius is None else _checks.positive("radius", radius)
        if 2 * radius > self.height * (1 + 1e-9):
            raise ValueError(
                f"a sphere of radius {radius:g} cuts the floor; make radius at most {self.height / 2:g}, "
                f"or raise the light to a height of {2 * radius:g}"
            )
        return radius


def position_of(light: LightPlace) -> Array:
    return np.array(light.position if isinstance(light, PointLight) else _checks.vector3("light", light))


def checked_stand(light: LightPlace, plane: Plane) -> Stand:
    if not isinstance(plane, tuple | list) or len(plane) != 2:
        raise TypeError(f"plane must be (normal, offset), got {reprlib.repr(plane)}")
    position, normal = position_of(light), np.array(_checks.direction("the plane's normal", plane[0]))
    height = float(position @ normal) - _checks.number("the plane's offset", plane[1])
    if height <= 0:
        raise ValueError(
            f"light must be above the floor, but its height is {height:g}; raise it, or give another plane="
        )
    return Stand(position, normal, height)
