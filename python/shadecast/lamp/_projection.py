"""Following the light's rays: to the sphere, to the floor, and into a scene."""

import math
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _core
from .._compute.devices import get_device
from .._core.space import kernel
from .._parameters import Params
from .._rendering.shadow_pass import ShadowPass
from ..lights import ALL_LAYERS, MAX_RAYS, PointLight
from ..mesh import Mesh
from ..scene import DEFAULT_MAX_STEPS, Geometry, Scene, as_scene
from ._stand import FLOOR, LIGHT, Array, Floats, LightPlace, Plane, checked_stand, position_of

# Rays leave out this share of their length, clear of a floor or a ceiling that the scene itself holds.
_CLEARANCE = 1e-5

_onto_sphere = kernel("onto_sphere", "lamp", "points")
_onto_plane = kernel("onto_plane", "lamp", "points")


@overload
def to_sphere(
    points: Mesh, light: LightPlace = ..., radius: float | None = ..., *, plane: Plane = ...
) -> Mesh: ...
@overload
def to_sphere(
    points: ArrayLike, light: LightPlace = ..., radius: float | None = ..., *, plane: Plane = ...
) -> Floats: ...
def to_sphere(
    points: ArrayLike | Mesh, light: LightPlace = LIGHT, radius: float | None = None, *, plane: Plane = FLOOR
) -> Floats | Mesh:
    """Points (..., 3), or a mesh's vertices, moved along the light's rays onto the sphere.

    They need not lie on the floor, and cast the same shadow afterwards. A point that is no lower than the
    light, such as the light's own position, gives NaN; in a mesh it raises.

    Args:
        light: A position or a `PointLight`. It is the top of the sphere.
        radius: Of the sphere; by default half of the light's height, so that it rests on the floor.
    """
    stand = checked_stand(light, plane)
    lamp = stand.packed(stand.checked_radius(radius))
    if isinstance(points, Mesh):
        return _moved(points, _onto_sphere(lamp, points.vertices, None))
    return _onto_sphere(lamp, points, None)


@overload
def to_plane(points: Mesh, light: LightPlace = ..., *, plane: Plane = ...) -> Mesh: ...
@overload
def to_plane(points: ArrayLike, light: LightPlace = ..., *, plane: Plane = ...) -> Floats: ...
def to_plane(points: ArrayLike | Mesh, light: LightPlace = LIGHT, *, plane: Plane = FLOOR) -> Floats | Mesh:
    """Where the shadows of points (..., 3), or of a mesh's vertices, fall on the floor.

    It undoes `to_sphere`. A point that is no lower than the light gives NaN; in a mesh it raises.
    """
    lamp = checked_stand(light, plane).packed()
    if isinstance(points, Mesh):
        return _moved(points, _onto_plane(lamp, points.vertices, None))
    return _onto_plane(lamp, points, None)


def _moved(mesh: Mesh, vertices: Array) -> Mesh:
    if np.isnan(vertices).any():
        index = int(np.isnan(vertices[:, 0]).argmax())
        raise ValueError(
            f"the mesh must lie below the light, but vertex {index} is at {mesh.vertices[index].tolist()}"
        )
    return Mesh(vertices, mesh.faces, mesh.uv)


def project(
    points: ArrayLike,
    scene: Scene | Geometry,
    light: LightPlace = LIGHT,
    *,
    time: float = 0,
    params: Params = None,
) -> Floats:
    """Where the rays from the light through points (..., 3) first meet a scene, a mesh or a shape.

    A ray that meets nothing gives NaN, and so does the light's own position.
    """
    given = _checks.array("points", points, (None,) * (np.ndim(points) - 1) + (3,))
    origin = position_of(light)
    hits = as_scene(scene).cast(origin, given - origin, time=time, params=params)
    positions = hits.position.astype(np.float32 if given.dtype == np.float32 else np.float64, copy=False)
    return np.where(hits.hit[..., None], positions, math.nan)


def shadow(
    geometry: Scene | Geometry,
    light: LightPlace = LIGHT,
    extent: float = 4.0,
    resolution: int = 1024,
    *,
    led_radius: float | None = None,
    samples: int = 64,
    plane: Plane = FLOOR,
    time: float = 0,
    params: Params = None,
    device: str = "cpu",
) -> NDArray[np.float32]:
    """The shadow that `geometry` casts on the floor (resolution, resolution): 1 where lit, 0 where dark.

    It is seen from the light, so on a level floor the columns run along +x and the rows along +z.

    Args:
        extent: The side of the square that it shows, which is centred under the light.
        led_radius: Of the glowing ball, which blurs the shadow; by default a `PointLight`'s own, or else 0.
        samples: Rays for each pixel, if there is a radius.
        device: As in `render`. Except on "cpu", the result is a `DeviceArray`.
    """
    stand, extent = checked_stand(light, plane), _checks.positive("extent", extent)
    side = _checks.integer("resolution", resolution, 1, math.isqrt(_checks.MAX_IMAGE_PIXELS))
    if led_radius is None:
        led_radius = light.radius if isinstance(light, PointLight) else 0
    source = PointLight(
        stand.light,
        radius=_checks.positive("led_radius", led_radius, or_zero=True),
        layers=ALL_LAYERS,
        shadow_samples=_checks.integer("samples", samples, 1, MAX_RAYS),
    )
    snapshot = as_scene(geometry, "geometry")._snapshot(time, params)
    shadow_pass = ShadowPass(snapshot, DEFAULT_MAX_STEPS, time, params, get_device(device))
    right, up = stand.axes * extent
    ways = np.array([(up - right) / 2 - stand.height * stand.normal, right / side, -up / side])
    image: NDArray[np.float32] = shadow_pass.allocate_image((side, side))
    if source.radius:
        points = (1 - _CLEARANCE) * ways + _constant(stand.light)
        floor = _core.space.PixelRays(
            points.tolist(), _constant(stand.normal).tolist(), side, side, 0, math.inf
        )
        shadow_pass.cast_onto_floor(source._native(), floor, image)
        return image
    # Rays that start at the light are at their most precise where the lamp is at its finest.
    rays = _core.space.PixelRays(
        _constant(stand.light).tolist(), ways.tolist(), side, side, _CLEARANCE, 1 - _CLEARANCE
    )
    shadow_pass.cast_depths(rays, _core.light.DepthSettings(ALL_LAYERS, None, None, True), image)
    return image


def _constant(vector: Array) -> Array:
    """As `PixelRays` takes it: at the corner, per column and per row."""
    return np.outer((1, 0, 0), vector)
