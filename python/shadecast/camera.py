"""Cameras, and how the engines describe them.

A `from_` method leaves the camera in that engine's own coordinates, so that it shows the engine's picture of
the engine's data. A `to_` method returns the arguments of its `from_` method. `Camera.convert` changes the
world.
"""

import dataclasses
import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, transforms
from ._camera_model import CameraModel, Rays, is_orthonormal
from .transforms._conventions import WORLDS, Array, Convention, Projection, World, clip_of, view_extent
from .transforms._projections import read_projection

__all__ = ["Camera", "Rays"]

_OPENCV_FROM_VIEW = np.diag([1.0, -1, -1, 1])
_BLENDER_SENSOR = 36.0  # millimetres


class _Lens(NamedTuple):
    """A lens with square pixels, as the engines describe one."""

    projection: Projection
    extent: float  # of the view along `side`: at depth 1, or at any depth if orthographic
    side: str = "VERTICAL"  # or "HORIZONTAL", or "AUTO" for the longer one
    shift: tuple[float, ...] = (0, 0)  # of the view to the right and up, in lengths of that side


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Camera(CameraModel):
    """An immutable camera. Make one with `look_at`, `orthographic` or a `from_` method.

    Attributes:
        position: The eye (3,), in world space.
        right, up, forward: Perpendicular unit vectors (3,), as the picture shows them. They may have either
            handedness, which is how a camera in a left-handed world avoids a mirrored picture.
        projection: "perspective" or "orthographic".
        focal: Pixels, across and down, per unit of length: at depth 1, or at any depth if orthographic.
        center: Where the camera's axis meets the image, in pixels from its top left corner.
        skew: Pixels to the right per unit of length downwards, as in OpenCV's K[0, 1].
        width, height: The image size in pixels.
        near, far: The range of depths that is seen. By default nothing in front of the camera is clipped.
    """

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        fov: float = 45,
        width: int = 640,
        height: int = 480,
        near: float = 0,
        far: float = math.inf,
    ) -> "Camera":
        """A perspective camera at `eye` that faces `target`. `fov` is the vertical field of view in degrees.

        With +Y as `up` and looking straight down, the top of the picture is -Z, and looking straight up it is
        +Z. With +Z as `up`, it is +Y and -Y.
        """
        return cls._simple(
            _aim(eye, target, up), _Lens("perspective", view_extent(fov)), width, height, near, far
        )

    @classmethod
    def orthographic(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        size: float = 2,
        width: int = 640,
        height: int = 480,
        near: float = 0,
        far: float = math.inf,
    ) -> "Camera":
        """A camera with parallel rays, aimed as in `look_at`. `size` is the full height in world units."""
        lens = _Lens("orthographic", _checks.positive("size", size))
        return cls._simple(_aim(eye, target, up), lens, width, height, near, far)

    @classmethod
    def from_unity(
        cls,
        position: ArrayLike,
        euler: ArrayLike = (0, 0, 0),
        fov: float = 60,
        width: int = 640,
        height: int = 480,
        near: float = 0,
        far: float = math.inf,
        *,
        orthographic_size: float | None = None,
    ) -> "Camera":
        """A camera in Unity's left-handed world, from its transform's `position` and `eulerAngles`.

        `fov` is vertical, in degrees. `orthographic_size`, half the view's height, makes it orthographic.
        """
        lens = _Lens("perspective", view_extent(fov))
        if orthographic_size is not None:
            lens = _Lens("orthographic", 2 * _checks.positive("orthographic_size", orthographic_size))
        pose = _posed(_checks.vector3("position", position), _checks.vector3("euler", euler), "unity")
        return cls._simple(pose, lens, width, height, near, far)

    def to_unity(self) -> dict[str, Any]:
        """The arguments of `from_unity`. The camera must be in a left-handed world, with a centred lens."""
        extent = self.height / self._square_focal("unity", centred=True)
        lens = (
            {"fov": _degrees(extent)}
            if self.projection == "perspective"
            else {"orthographic_size": extent / 2}
        )
        euler = transforms.to_euler(self._model_matrix("unity"), "unity")
        return {"position": self.position, "euler": euler, **lens, **self._limits()}

    @classmethod
    def from_unreal(
        cls,
        location: ArrayLike,
        rotation: ArrayLike = (0, 0, 0),
        fov: float = 90,
        width: int = 640,
        height: int = 480,
        near: float = 0,
        far: float = math.inf,
        *,
        ortho_width: float | None = None,
    ) -> "Camera":
        """A camera in Unreal's left-handed world, in cm. `rotation` is (pitch, yaw, roll) in degrees.

        `fov` is horizontal, in degrees. `ortho_width`, the view's full width, makes it orthographic.
        """
        lens = _Lens("perspective", view_extent(fov), "HORIZONTAL")
        if ortho_width is not None:
            lens = _Lens("orthographic", _checks.positive("ortho_width", ortho_width), "HORIZONTAL")
        pose = _posed(_checks.vector3("location", location), _checks.vector3("rotation", rotation), "unreal")
        return cls._simple(pose, lens, width, height, near, far)

    def to_unreal(self) -> dict[str, Any]:
        """The arguments of `from_unreal`. The camera must be in a left-handed world, with a centred lens."""
        extent = self.width / self._square_focal("unreal", centred=True)
        lens = {"fov": _degrees(extent)} if self.projection == "perspective" else {"ortho_width": extent}
        rotation = transforms.to_euler(self._model_matrix("unreal"), "unreal")
        return {"location": self.position, "rotation": rotation, **lens, **self._limits()}

    @classmethod
    def from_blender(
        cls,
        matrix_world: ArrayLike,
        lens: float = 50,
        width: int = 640,
        height: int = 480,
        near: float = 0,
        far: float = math.inf,
        *,
        sensor: float = _BLENDER_SENSOR,
        sensor_fit: Literal["AUTO", "HORIZONTAL", "VERTICAL"] = "AUTO",
        shift: ArrayLike = (0, 0),
        ortho_scale: float | None = None,
    ) -> "Camera":
        """A camera in Blender's world, from its object's `matrix_world` (4, 4), whose scale is ignored.

        `lens` and `sensor` are in millimetres. The sensor spans the side that `sensor_fit` names, the longer
        one for "AUTO", and `shift` is (shift_x, shift_y). `ortho_scale`, the length of that side, makes it
        orthographic.
        """
        side = _checks.choice("sensor_fit", sensor_fit, ("AUTO", "HORIZONTAL", "VERTICAL"))
        offset = tuple(_checks.finite_array("shift", shift, (2,)))
        optics = _Lens(
            "perspective", _checks.positive("sensor", sensor) / _checks.positive("lens", lens), side, offset
        )
        if ortho_scale is not None:
            optics = _Lens("orthographic", _checks.positive("ortho_scale", ortho_scale), side, offset)
        pose = transforms.model_axes(_affine("matrix_world", matrix_world))  # it looks down its local -Z
        return cls._simple(pose, optics, width, height, near, far)

    def to_blender(self) -> dict[str, Any]:
        """The arguments of `from_blender`, for its default sensor. The world must be right-handed."""
        side = max(self.width, self.height)
        extent = side / self._square_focal("blender", centred=False)
        lens = (
            {"lens": _BLENDER_SENSOR / extent}
            if self.projection == "perspective"
            else {"ortho_scale": extent}
        )
        shift = ((self.width / 2 - self.center[0]) / side, (self.center[1] - self.height / 2) / side)
        matrix = self._model_matrix("blender", local="opengl")
        return {"matrix_world": matrix, **lens, "shift": shift, **self._limits()}

    @classmethod
    def from_opencv(
        cls,
        K: ArrayLike,
        camera_from_world: ArrayLike,
        width: int,
        height: int,
        near: float = 0,
        far: float = math.inf,
    ) -> "Camera":
        """A pinhole camera from the intrinsics `K` (3, 3) and the pose [R | t], (3, 4) or (4, 4).

        Camera space has x right, y down and z forward. `K` puts the first pixel's centre at (0, 0), so
        `project` gives 0.5 more than `cv2.projectPoints`.
        """
        k = _checks.finite_array("K", K, (3, 3))
        if not (np.allclose([k[1, 0], *k[2]], (0, 0, 0, 1), atol=1e-9) and k[0, 0] > 0 and k[1, 1] > 0):
            raise ValueError(
                f"K must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]] with fx, fy > 0, got {k.tolist()}"
            )
        view = _OPENCV_FROM_VIEW @ _rigid("camera_from_world", camera_from_world)
        k[:2, 2] += 0.5
        return cls._calibrated(view, "perspective", k, width, height, near, far)

    def to_opencv(self) -> dict[str, Any]:
        """The arguments of `from_opencv`. In a left-handed world, the pose includes a mirror."""
        if self.projection != "perspective":
            raise ValueError("OpenCV has no orthographic camera; use to_opengl")
        k = self._intrinsics
        k[:2, 2] -= 0.5
        return {"K": k, "camera_from_world": _OPENCV_FROM_VIEW @ self.view_matrix(), **self._limits()}

    @classmethod
    def from_opengl(
        cls,
        view_from_world: ArrayLike,
        clip_from_view: ArrayLike,
        width: int,
        height: int,
        *,
        convention: Convention = "opengl",
        flip_y: bool | None = None,
    ) -> "Camera":
        """A camera from a view and a projection matrix (4, 4), for a view space that looks down -z.

        An orthographic camera whose near plane is behind it is moved back to that plane, and measures depth
        from there.
        """
        view = _rigid("view_from_world", view_from_world)
        matrix = _checks.finite_array("clip_from_view", clip_from_view, (4, 4))
        width, height = _checks.image_size(width, height)
        projection, window, near, far = read_projection(matrix, clip_of(convention, flip_y))
        if near < 0:
            view[2, 3] += near
            near, far = 0, far - near
        pixel_from_ndc = np.array([(width / 2, 0, width / 2), (0, -height / 2, height / 2)])
        intrinsics = pixel_from_ndc @ np.vstack([window, (0, 0, 1)]) * (1, -1, 1)
        return cls._calibrated(view, projection, intrinsics, width, height, near, far)

    def to_opengl(self, *, near: float | None = None, far: float | None = None) -> dict[str, Any]:
        """The arguments of `from_opengl`. `near` and `far` are as in `projection_matrix`."""
        return {
            "view_from_world": self.view_matrix(),
            "clip_from_view": self.projection_matrix(near=near, far=far),
            "width": self.width,
            "height": self.height,
        }

    @classmethod
    def _simple(
        cls, pose: transforms.Axes, lens: _Lens, width: int, height: int, near: float, far: float
    ) -> "Camera":
        width, height = _checks.image_size(width, height)
        side = {"HORIZONTAL": width, "VERTICAL": height, "AUTO": max(width, height)}[lens.side]
        return cls(
            **pose._asdict(),
            projection=lens.projection,
            focal=(side / lens.extent, side / lens.extent),
            center=(width / 2 - lens.shift[0] * side, height / 2 + lens.shift[1] * side),
            width=width,
            height=height,
            near=near,
            far=far,
        )

    @classmethod
    def _calibrated(
        cls, view: Array, projection: Projection, k: Array, width: int, height: int, near: float, far: float
    ) -> "Camera":
        # The axes keep the pose's own rounding, so that points land exactly where its matrix puts them.
        right, up, back, position = transforms.invert(view)[:3].T
        return cls(
            position=position,
            right=right,
            up=up,
            forward=-back,
            projection=projection,
            focal=(k[0, 0], k[1, 1]),
            center=(k[0, 2], k[1, 2]),
            skew=k[0, 1],
            width=width,
            height=height,
            near=near,
            far=far,
        )

    def _limits(self) -> dict[str, Any]:
        return {"width": self.width, "height": self.height, "near": self.near, "far": self.far}

    def _square_focal(self, engine: World, *, centred: bool) -> float:
        """The one focal length that an engine has. What it cannot express may not move a pixel visibly."""
        tolerance = 1e-3  # pixels
        if math.hypot(self.focal[0] - self.focal[1], self.skew) / self.focal[0] * self.width > tolerance:
            raise ValueError(
                f"to_{engine} needs square pixels, got focal {self.focal} and skew {self.skew:g}"
            )
        if centred and math.dist(self.center, (self.width / 2, self.height / 2)) > tolerance:
            raise ValueError(f"to_{engine} needs a centred lens, got center {self.center}; use to_opengl")
        return self.focal[1]

    def _model_matrix(self, engine: World, *, local: World | None = None) -> Array:
        """Places an object that has the axes of the world `local`, by default the engine's."""
        matrix = transforms.translate(self.position)
        matrix[:3, :3] = np.transpose([self.right, self.up, self.forward]) @ WORLDS[local or engine].axes
        if np.linalg.det(matrix) < 0:
            raise ValueError(
                f"this camera's world has the other handedness: call convert(its_world, {engine!r}) first"
            )
        return matrix


def _aim(eye: ArrayLike, target: ArrayLike, up: ArrayLike) -> transforms.Axes:
    position = np.array(_checks.vector3("eye", eye))
    view = transforms.look_at(position, _checks.vector3("target", target), _checks.vector3("up", up))
    return transforms.Axes(position, view[0, :3], view[1, :3], -view[2, :3])


def _posed(position: ArrayLike, angles: ArrayLike, engine: World) -> transforms.Axes:
    return transforms.model_axes(transforms.trs(position, angles, order=engine), world=engine)


def _degrees(extent: float) -> float:
    return math.degrees(2 * math.atan(extent / 2))


def _affine(name: str, value: ArrayLike) -> Array:
    """A matrix (4, 4), or its first three rows, as a new (4, 4)."""
    rows = _checks.finite_array(name, value, (None, 4))
    if len(rows) not in (3, 4):
        raise ValueError(f"{name} must have shape (4, 4) or (3, 4), got {rows.shape}")
    if not np.allclose(rows[3:], (0, 0, 0, 1), atol=1e-6):
        raise ValueError(
            f"{name} must end with the row (0, 0, 0, 1), got {rows[3].tolist()}; is it transposed?"
        )
    return np.vstack([rows[:3], (0, 0, 0, 1)])


def _rigid(name: str, value: ArrayLike) -> Array:
    matrix = _affine(name, value)
    if not is_orthonormal(matrix[:3, :3]):
        raise ValueError(
            f"{name} must only rotate and translate, but is scaled, sheared or singular: {matrix.tolist()}"
        )
    return matrix
