"""Moving a camera around its subject."""

import dataclasses
import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _studio
from ._parameters import Params
from .camera import Camera
from .scene import Geometry, Scene, as_scene
from .transforms import trs

Vector = NDArray[np.float64]


@dataclasses.dataclass(frozen=True, eq=False)
class Rig:
    """A camera that swings about a pivot."""

    camera: Camera
    pivot: Vector
    up: Vector

    @classmethod
    def around(
        cls,
        scene: Scene,
        camera: Camera | None,
        up: ArrayLike,
        width: int | None,
        height: int | None,
        time: float = 0,
        params: Params = None,
    ) -> "Rig":
        """The pivot is where the camera's axis passes the scene's centre."""
        axis = np.array(_checks.direction("up", up))
        centre, corners = _studio.centre_and_corners(scene._snapshot(time, params).native.focus())
        if camera is None:
            size = _checks.image_size(480 if width is None else width, 360 if height is None else height)
            camera = _holding_every_side(centre, corners, axis, *size)
        elif not isinstance(camera, Camera):
            raise TypeError(f"camera must be a Camera, got {reprlib.repr(camera)}")
        elif width is not None or height is not None:
            raise ValueError("width and height belong to the camera when there is one")
        depth = float((centre - camera.position) @ camera.forward)
        arm = depth if depth > 0 else math.hypot(*corners[0])
        return cls(camera, camera.position + camera.forward * arm, axis)

    @property
    def elevation(self) -> float:
        """How far the camera looks down, in degrees."""
        return math.degrees(math.asin(np.clip(-self.camera.forward @ self.up, -1, 1)))

    def moved(self, right: float = 0, up: float = 0, zoom: float = 1) -> Camera:
        """The camera carried this many degrees right and up, showing the pivot `zoom` times larger."""
        old = self.camera
        handedness = float(np.sign(np.cross(old.right, old.up) @ -old.forward))
        turn = _turn(self.up, handedness * right) @ _turn(old.right, -handedness * up)
        changes: dict[str, Any] = {name: turn @ getattr(old, name) for name in ("right", "up", "forward")}
        arm = turn @ (old.position - self.pivot)
        if old.projection == "perspective":
            return dataclasses.replace(old, **changes, position=self.pivot + arm / zoom)
        focal = old.focal[0] * zoom, old.focal[1] * zoom
        return dataclasses.replace(
            old, **changes, position=self.pivot + arm, focal=focal, skew=old.skew * zoom
        )


def _holding_every_side(centre: Vector, corners: Vector, up: Vector, width: int, height: int) -> Camera:
    swept = np.vstack([corners @ _turn(up, degrees) for degrees in range(0, 360, 10)])
    return _studio.holding(centre, swept, up, width, height)


def _turn(axis: Vector, degrees: float) -> Vector:
    half = math.radians(degrees) / 2
    return np.asarray(trs(rotation=(*(axis * math.sin(half)), math.cos(half)))[:3, :3])


def orbit(
    scene: Scene | Geometry,
    count: int = 72,
    camera: Camera | None = None,
    *,
    up: ArrayLike = (0, 1, 0),
    width: int | None = None,
    height: int | None = None,
    time: float = 0,
    params: Params = None,
) -> list[Camera]:
    """`count` cameras, evenly spaced on a circle around the scene.

    Args:
        camera: The first of them. By default one that holds the whole scene from every side.
        up: The circle's axis.
        width, height: The image size when there is no camera; by default 480 x 360.
        time, params: The moment at which the scene is measured.
    """
    rig = Rig.around(as_scene(scene), camera, up, width, height, time, params)
    return [
        rig.moved(right=360 * index / count) for index in range(_checks.integer("count", count, 1, 100_000))
    ]
