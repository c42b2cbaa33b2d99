"""Where the slices of a shadow map look, and the bias that follows from their size."""

import dataclasses
import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _stored
from .camera import Camera
from .lights import AnyLight, DirectionalLight, PointLight, ShadowSettings, SpotLight

Array = NDArray[np.float64]

MAX_TEXELS = 1 << 29
# A wider cone gets a cube, for in one perspective its middle would have next to no texels.
WIDEST_PERSPECTIVE = 140
_SPLITS = {1: (), 2: (0.25,), 3: (0.1, 0.3), 4: (0.067, 0.2, 0.467)}
_FILTER_WIDENING = {"box3": 1.5, "tent5": 2.5, "tent7": 3.5}
# Degrees that Unity adds to a cube face of so many texels: always, and for soft shadows.
_FACE_GUARDS = {
    16: (43, 0),
    32: (18.55, 9.35),
    64: (8.63, 4.07),
    128: (4.13, 1.77),
    256: (2.03, 0.85),
    512: (1.0, 0.39),
    1024: (0.5, 0.17),
}
_FACES = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))


@dataclasses.dataclass(frozen=True)
class ShadowViews(_stored.Stored):
    """A camera for each slice, and which points each serves.

    Attributes:
        origin: The light, or the camera of cascades, from which `fade` gives two distances.
        spheres: The centre and the radius of each cascade.
        partial: Whether there may be shadows that the slices do not hold, and that have not faded.
        endless: Whether there may be casters before the near planes.
    """

    cameras: tuple[Camera, ...]
    origin: tuple[float, ...]
    spheres: tuple[tuple[float, ...], ...] = ()
    fade: tuple[float, float] = (math.inf, math.inf)
    partial: bool = False
    endless: bool = False


def fit(
    scene: _core.scene.Scene, light: AnyLight, settings: ShadowSettings, camera: Camera | None
) -> ShadowViews:
    if not isinstance(light, DirectionalLight):
        return _around(scene, light, settings)
    axes = axes_of(Camera.orthographic((0, 0, 0), light.direction))
    casters, bounded = _caster_bounds(scene, light, axes)
    if settings.cascades is not None:
        if camera is None:
            raise ValueError("cascades divide the view of a camera; give camera= too")
        return _cascades(axes, casters, bounded, settings, camera)
    box = casters
    if settings.bounds is not None:
        corners = _corners(settings.bounds) @ axes.T
        box = np.array([corners.min(axis=0), corners.max(axis=0)])
    resolution = _resolution(settings, 1)
    sides = box[1] - box[0]
    size = max(*sides[:2], 1e-6 * sides[2]) or 1.0
    margin = size * (0.02 if bounded else 1)
    span = min(box[0, 2], casters[0, 2]) - margin, box[1, 2] + margin
    view = _orthographic(axes, box.mean(axis=0)[:2], size * _guarded(resolution), span, resolution)
    return ShadowViews(
        (view,),
        tuple(view.position.tolist()),
        partial=not bounded and settings.bounds is None,
        endless=not bounded,
    )


def unity_bias(view: Camera, light: AnyLight, settings: ShadowSettings) -> _core.light.CasterBias | None:
    """In world units, for one slice; None where the bias is automatic."""
    if not settings._biased:
        return None
    texel, widening = 1 / view.focal[0], _FILTER_WIDENING.get(settings.filter, 1.0)
    if not isinstance(light, DirectionalLight):
        # Unity's own angles, which leave another margin around a slice than ours.
        angle = light.angle if isinstance(light, SpotLight) and light.angle <= WIDEST_PERSPECTIVE else None
        tile = max(16, 1 << (view.width - 1).bit_length())
        hard, soft = _FACE_GUARDS.get(tile, (512 / tile, 174 / tile))
        angle = angle or 90 + hard + (soft if widening > 1 else 0)
        texel = view.far * math.tan(math.radians(angle / 2)) / view.width
    depth, normal, slope = (
        default if given is None else given
        for given, default in (
            (settings.depth_bias, 1),
            (settings.normal_bias, 1),
            (settings.slope_bias, 2.5),
        )
    )
    normal = 0 if isinstance(light, PointLight) else normal
    return _core.light.CasterBias(widening * texel * depth, widening * texel * normal, slope)


def axes_of(camera: Camera) -> Array:
    """Rows: right, down and forward."""
    return np.array([camera.right, -camera.up, camera.forward])


def _caster_bounds(scene: _core.scene.Scene, light: AnyLight, axes: Array) -> tuple[Array, bool]:
    box, bounded = _core.light.caster_bounds(scene, light._caster_layers, axes.ravel().tolist())
    return box if np.isfinite(box).all() else np.array([[-1.0] * 3, [1.0] * 3]), bounded


def _corners(box: Any) -> Array:
    return np.array(list(itertools.product(*np.transpose(box))))


def _furthest(box: Array, point: Any) -> float:
    return float(np.linalg.norm(np.abs(box - point).max(axis=0)))


def _resolution(settings: ShadowSettings, slices: int) -> int:
    resolution = settings.resolution or (2048 if slices == 1 else 1024)
    if slices * resolution**2 > MAX_TEXELS:
        raise ValueError(
            f"resolution must be at most {math.isqrt(MAX_TEXELS // slices):,} for a map of {slices} slices, "
            f"got {resolution:,}"
        )
    return resolution


def _guarded(resolution: int) -> float:
    """How much wider a slice is than the part of it that is looked up."""
    return resolution / (resolution - 2 * _core.light.GUARD_TEXELS)


def _square(axes: Array, position: Any, size: float, resolution: int, **lens: Any) -> Camera:
    return Camera(
        position=position,
        right=axes[0],
        up=-axes[1],
        forward=axes[2],
        focal=(resolution / size,) * 2,
        center=(resolution / 2,) * 2,
        width=resolution,
        height=resolution,
        **lens,
    )


def _orthographic(
    axes: Array, middle: Array, size: float, span: tuple[float, float], resolution: int
) -> Camera:
    position = np.append(middle, span[0]) @ axes
    return _square(axes, position, size, resolution, projection="orthographic", far=span[1] - span[0])


def _around(scene: _core.scene.Scene, light: PointLight | SpotLight, settings: ShadowSettings) -> ShadowViews:
    directions, angle = list(_FACES), 90.0
    if isinstance(light, SpotLight) and light.angle <= WIDEST_PERSPECTIVE:
        directions, angle = [light.direction], light.angle
    far = light.range
    if math.isinf(far):
        far = _furthest(_caster_bounds(scene, light, np.eye(3))[0], light.position) or 1.0
    near = settings.near or far / 50
    if near >= far:
        raise ValueError(f"near must be less than the light's reach, {far:g}, got {near:g}")
    resolution = _resolution(settings, len(directions))
    size = 2 * math.tan(math.radians(angle) / 2) * _guarded(resolution)
    lens = {"projection": "perspective", "near": near, "far": far}
    cameras = (
        _square(axes_of(Camera.look_at((0, 0, 0), direction)), light.position, size, resolution, **lens)
        for direction in directions
    )
    return ShadowViews(tuple(cameras), light.position)


def _cascades(
    axes: Array, casters: Array, bounded: bool, settings: ShadowSettings, camera: Camera
) -> ShadowViews:
    count = settings.cascades or 1
    resolution = _resolution(settings, count)
    wanted = settings.distance or _furthest(casters, axes @ camera.position) + math.dist(*casters)
    distance = min(wanted, camera.far)
    ends = distance * np.array([0, *(settings.splits or _SPLITS[count]), 1])
    cameras, spheres = [], []
    for start, end in itertools.pairwise(ends.tolist()):
        depth, radius = _enclose(camera, start, end)
        centre = camera.position + depth * camera.forward
        size = 2 * radius * _guarded(resolution)
        texel, seen = size / resolution, axes @ centre
        # The texels stay where they are in the world while the camera moves, so that edges do not crawl.
        middle = np.round(seen[:2] / texel) * texel
        span = min(seen[2] - 2 * radius, casters[0, 2] - radius), seen[2] + radius
        cameras.append(_orthographic(axes, middle, size, span, resolution))
        spheres.append((*centre.tolist(), radius))
    fade = (math.inf, math.inf) if settings.distance is None else ((1 - settings.fade) * distance, distance)
    origin = tuple(camera.position.tolist())
    return ShadowViews(tuple(cameras), origin, tuple(spheres), fade, settings.distance is None, not bounded)


def _enclose(camera: Camera, start: float, end: float) -> tuple[float, float]:
    """The depth and radius of the smallest sphere on the axis that holds a view between two depths."""
    down = max(camera.center[1], camera.height - camera.center[1]) / camera.focal[1]
    across = (
        max(camera.center[0], camera.width - camera.center[0]) + abs(camera.skew) * down
    ) / camera.focal[0]
    corner = math.hypot(across, down)
    if camera.projection == "orthographic":
        return (start + end) / 2, math.hypot((end - start) / 2, corner)
    depth = min(end, (start + end) * (1 + corner**2) / 2)
    return depth, math.hypot(end - depth, corner * end)
