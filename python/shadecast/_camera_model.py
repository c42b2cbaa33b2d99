"""What every camera is and does: a pose and a lens that map between the world and pixels."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _checks, _core, _stored, transforms
from ._core.space import kernel
from .transforms._conventions import (
    PROJECTIONS,
    Array,
    Convention,
    Projection,
    World,
    clip_of,
    constant,
    depth_range,
    pixel_centres,
)
from .transforms._projections import projection_matrix

Vector = NDArray[np.float64]
Self = TypeVar("Self", bound="CameraModel")

_project = kernel("project", "camera", "points")
_unproject = kernel("unproject", "camera", "depth", "_pixels")
_unproject_image = kernel("unproject_on_grid", "camera", "depth", "_columns", "_rows")
_rays = kernel("rays", "camera", "pixels")
_unit_rays = kernel("unit_rays", "camera", "pixels")
_image_rays = kernel("rays_on_grid", "camera", "columns", "rows")
_unit_image_rays = kernel("unit_rays_on_grid", "camera", "columns", "rows")


class Rays(NamedTuple):
    """World-space origins and directions, each (..., 3)."""

    origins: Array
    directions: Array


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class CameraModel(_stored.Stored):
    """The base of `Camera`, which describes the attributes."""

    position: Vector
    right: Vector
    up: Vector
    forward: Vector
    projection: Projection
    focal: tuple[float, float]
    center: tuple[float, float]
    skew: float = 0.0
    width: int
    height: int
    near: float = 0.0
    far: float = math.inf

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            name: constant(_checks.vector3(name, getattr(self, name)))
            for name in ("position", "right", "up", "forward")
        }
        axes = np.array([checked["right"], checked["up"], checked["forward"]])
        if not is_orthonormal(axes):
            raise ValueError(f"right, up and forward must be perpendicular unit vectors, got {axes.tolist()}")
        _checks.choice("projection", self.projection, PROJECTIONS)
        checked["focal"] = tuple(
            _checks.positive("focal", f) for f in _checks.array("focal", self.focal, (2,))
        )
        checked["center"] = tuple(_checks.finite_array("center", self.center, (2,)).tolist())
        checked["skew"] = _checks.number("skew", self.skew)
        checked["width"], checked["height"] = _checks.image_size(self.width, self.height)
        checked["near"], checked["far"] = depth_range(
            _checks.positive("near", self.near, or_zero=True), self.far
        )
        vars(self).update(checked)

    def rays(
        self, pixels: ArrayLike | None = None, *, normalize: bool = True, dtype: DTypeLike | None = None
    ) -> Rays:
        """The rays through each pixel's centre (height, width, 3), or through (column, row) `pixels`.

        Directions are unit length, so a hit's t is its distance. With `normalize=False`, t is its depth.
        `dtype` is float32 or float64, and by default that of `pixels`, or else float64.
        """
        if dtype is not None and np.dtype(dtype) not in (np.float32, np.float64):
            raise TypeError(f"dtype must be float32 or float64, got {np.dtype(dtype)}")
        if pixels is None:
            grid = pixel_centres(self.height, self.width, np.dtype(dtype or np.float64))
            return Rays(
                *(_unit_image_rays if normalize else _image_rays)(self._ray_coefficients, *grid, None)
            )
        positions = pixels if dtype is None else np.asarray(pixels, dtype)
        return Rays(*(_unit_rays if normalize else _rays)(self._ray_coefficients, positions, None))

    def project(self, points: ArrayLike, *, out: Array | None = None) -> Array:
        """World points (..., 3) as (column, row, depth), with the first pixel's centre at (0.5, 0.5).

        Behind the camera, column and row are NaN and depth is negative. A point that is only outside the
        image, or outside `near` to `far`, keeps its numbers.
        """
        return _project(self._pixel_from_world, points, out)

    def unproject(
        self, depth: ArrayLike, pixels: ArrayLike | None = None, *, out: Array | None = None
    ) -> Array:
        """World positions (..., 3) of depth images (..., height, width), or of depths at `pixels` (..., 2).

        Depth is along the camera's axis. An infinite one, which is a miss, gives NaN.
        """
        if pixels is not None:
            return _unproject(self._ray_coefficients, depth, pixels, out)
        if np.shape(depth)[-2:] != (self.height, self.width):
            raise ValueError(
                f"without pixels, depth must have shape (..., {self.height}, {self.width}), "
                f"got {np.shape(depth)}"
            )
        return _unproject_image(self._ray_coefficients, depth, *pixel_centres(self.height, self.width), out)

    def view_matrix(self) -> Array:
        """`view_from_world` (4, 4). View space has x right and y up, and looks down -z."""
        world_from_view = np.eye(4)
        world_from_view[:3] = np.transpose([self.right, self.up, -self.forward, self.position])
        return transforms.invert(world_from_view)

    def projection_matrix(
        self,
        *,
        convention: Convention = "opengl",
        flip_y: bool | None = None,
        near: float | None = None,
        far: float | None = None,
    ) -> Array:
        """`clip_from_view` (4, 4). `near` and `far` default to the camera's.

        No matrix can express a perspective that starts at depth 0, or an orthographic view without an end,
        and no substitute suits every scene. A camera that clips nothing therefore raises unless it is given
        the one it lacks.
        """
        near, far = self.near if near is None else near, self.far if far is None else far
        if self.projection == "perspective" and near == 0:
            raise ValueError("a perspective matrix needs near > 0: pass near= here or to the camera")
        if self.projection == "orthographic" and far == math.inf:
            raise ValueError("an orthographic matrix needs a finite far: pass far= here or to the camera")
        ndc_from_pixel = np.array([(2 / self.width, 0, -1), (0, -2 / self.height, 1)])
        window = ndc_from_pixel @ self._intrinsics * (1, -1, 1)
        return projection_matrix(window, self.projection, near, far, clip_of(convention, flip_y))

    def convert(self: Self, source: World, target: World) -> Self:
        """The camera that takes the same picture of a scene converted from `source` to `target`."""
        right, up, forward = transforms.convert_directions(
            [self.right, self.up, self.forward], source, target
        )
        units = float(np.abs(transforms.world_change(source, target)[0]).max())
        zoom = 1 if self.projection == "perspective" else 1 / units
        return dataclasses.replace(
            self,
            position=transforms.convert_points(self.position, source, target),
            right=right,
            up=up,
            forward=forward,
            focal=(self.focal[0] * zoom, self.focal[1] * zoom),
            skew=self.skew * zoom,
            near=self.near * units,
            far=self.far * units,
        )

    @property
    def _intrinsics(self) -> Array:
        """Takes (right, down, w) to (column w, row w, w), where w is the depth, or 1 if orthographic."""
        return np.array(
            [(self.focal[0], self.skew, self.center[0]), (0, self.focal[1], self.center[1]), (0, 0, 1)]
        )

    @functools.cached_property
    def _pixel_from_world(self) -> Array:
        """Takes a homogeneous point to (column w, row w, depth, w)."""
        right, up, back, one = self.view_matrix()
        w = -back if self.projection == "perspective" else one
        column, row, _ = self._intrinsics @ [right, -up, w]
        return constant([column, row, -back, w])

    @functools.cached_property
    def _ray_coefficients(self) -> NDArray[np.float64]:
        """A ray's origin and direction (6, 3), each at the top left corner, per column and per row."""
        per_x = self.right / self.focal[0]
        per_y = (-self.up - self.skew * per_x) / self.focal[1]
        spread = np.array([-self.center[0] * per_x - self.center[1] * per_y, per_x, per_y])
        coefficients = np.zeros((2, 3, 3))
        coefficients[:, 0] = self.position, self.forward
        coefficients[1 if self.projection == "perspective" else 0] += spread
        return constant(coefficients.reshape(6, 3))

    @functools.cached_property
    def _pixel_rays(self) -> _core.space.PixelRays:
        origin, direction = self._ray_coefficients.reshape(2, 3, 3).tolist()
        return _core.space.PixelRays(origin, direction, self.width, self.height, self.near, self.far)

    def _describe(self) -> dict[str, Any]:
        return {
            name: tuple(value.tolist()) if isinstance(value, np.ndarray) else value
            for name, value in super()._describe().items()
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CameraModel) and self._describe() == other._describe()

    def __hash__(self) -> int:
        return hash(tuple(self._describe().values()))


def is_orthonormal(rows: Array) -> bool:
    """Loose enough for a rotation that was written down with four decimals."""
    return bool(np.abs(rows @ rows.T - np.eye(3)).max() <= 1e-3)
