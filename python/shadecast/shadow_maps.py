"""Shadow maps: the depths that a light sees, found by casting rays."""

import dataclasses
import functools
import math
import reprlib
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _core, _files, _shadow_views, _stored, image, transforms
from ._compute.device_array import DeviceArray
from ._compute.devices import get_device
from ._parameters import Params
from ._rendering.shadow_pass import ShadowPass
from ._shadow_views import ShadowViews
from ._shown import Shown
from .camera import Camera
from .lights import AnyLight, DirectionalLight, Filter, ShadowSettings, checked_light
from .scene import Geometry, Scene, as_scene, marching
from .transforms._conventions import Convention, clip_of

Depths = NDArray[np.float32]
Measure = Literal["depth", "distance", "projected"]

_HALF_WIDTHS: dict[Filter, float] = {"hard": 0, "bilinear": 0.5, "box3": 1, "tent5": 2.5, "tent7": 3.5}
_PICTURE_SIDE = 1024
_UPSTREAM = 64  # how many times its width before a slice the rays start, if casters have no end


class ShadowMap(_stored.Stored, Shown):
    """What `shadow_map` gives: one square image of depths, or one for each cascade or cube face.

    Attributes:
        depth: (slices, resolution, resolution), float32 and read-only, in world units along each slice's
            axis. It counts from the light, or from a directional light's near plane. A miss is inf.
            It is a `DeviceArray` if the map was made on a device; the methods then work on a host copy.
        light, settings: What it was made for and with.
    """

    def __init__(self, depth: Depths, views: ShadowViews, light: AnyLight, settings: ShadowSettings) -> None:
        self.depth, self._views, self.light, self.settings = depth, views, light, settings
        if isinstance(depth, DeviceArray):
            depth.is_read_only = True
        else:
            depth.flags.writeable = False

    @functools.cached_property
    def _host_depth(self) -> Depths:
        return np.ascontiguousarray(self.depth, np.float32)

    @property
    def cameras(self) -> tuple[Camera, ...]:
        """The view of each slice."""
        return self._views.cameras

    @property
    def spheres(self) -> NDArray[np.float64]:
        """The centre and radius of each cascade (cascades, 4)."""
        return np.reshape(self._views.spheres, (-1, 4))

    def values(self, measure: Measure = "depth", convention: Convention = "opengl") -> Depths:
        """A new array like `depth`, in one of three measures.

        - "depth": in world units, as it is.
        - "distance": along each texel's ray, over its camera's `far`, which is the light's range if it has
          one. It runs from 0 to 1, and a miss is 1.
        - "projected": what a depth buffer of that `convention` holds. It is clamped to the near and far
          planes, and a miss is 1, or 0 if "reversed".
        """
        _checks.choice("measure", measure, get_args(Measure))
        clip_of(convention)
        result = self._host_depth.copy()
        for view, texels in zip(self.cameras, () if measure == "depth" else result, strict=False):
            if measure == "distance":
                transforms.eye_depth_to_distance(view.projection_matrix(), texels, out=texels)
                texels /= np.float32(view.far)
            else:
                np.clip(texels, view.near, 2 * view.far, out=texels)
                lens: dict[str, Any] = {"near": view.near, "far": view.far, "projection": view.projection}
                transforms.convert_depth(texels, "eye", "stored", convention=convention, out=texels, **lens)
            np.clip(texels, 0, 1, out=texels)
        return result

    def view_matrices(self) -> NDArray[np.float64]:
        """`view_from_world` of each slice (slices, 4, 4)."""
        return np.array([view.view_matrix() for view in self.cameras])

    def projection_matrices(self, convention: Convention = "opengl") -> NDArray[np.float64]:
        """`clip_from_view` of each slice (slices, 4, 4)."""
        return np.array([view.projection_matrix(convention=convention) for view in self.cameras])

    def atlas_matrices(self, convention: Convention = "opengl") -> NDArray[np.float64]:
        """For each slice, the matrix (slices, 4, 4) that takes a world point to its shadow coordinate.

        After dividing by w, that is (u, v, projected depth) in the atlas, with v = 0 at the bottom.
        """
        across, up = self._tiling
        near_z = clip_of(convention).near_z
        matrices = []
        for index, view in enumerate(self.cameras):
            atlas_from_ndc = np.diag([0.5 / across, 0.5 / up, 0.5 if near_z < 0 else 1, 1])
            atlas_from_ndc[:3, 3] = (
                (index % across + 0.5) / across,
                (index // across + 0.5) / up,
                0.5 * (near_z < 0),
            )
            projection = view.projection_matrix(convention=convention, flip_y=False)
            matrices.append(atlas_from_ndc @ projection @ view.view_matrix())
        return np.array(matrices)

    def atlas(self, measure: Measure = "depth", convention: Convention = "opengl") -> Depths:
        """All slices of `values` as one image, row 0 on top.

        As in Unity they fill it from the bottom left: cascades two to a row, and cube faces three. A spare
        tile holds misses.
        """
        miss = math.inf if measure == "depth" else float(measure == "distance" or convention != "reversed")
        return self._tiled(self.values(measure, convention), miss)

    def picture(self) -> Depths:
        """The atlas for looking at, from black (nearest) to light grey (furthest), and white for a miss.

        It is cut down to at most 1024 texels a side.
        """
        step = -(-self.depth.shape[1] * max(self._tiling) // _PICTURE_SIDE)
        shades = self._host_depth[:, ::step, ::step].copy()
        for texels in shades:
            if (seen := texels[np.isfinite(texels)]).size:
                texels[...] = 0.85 * (texels - seen.min()) / (np.ptp(seen) or 1)
        return self._tiled(np.minimum(shades, 1), 1)

    def save(
        self, path: _files.PathLike, measure: Measure | None = None, convention: Convention = "opengl"
    ) -> None:
        """Writes the atlas to an EXR file ("depth" by default) or a 16-bit PNG ("distance" by default)."""
        is_png = _files.checked_path(path, (".exr", ".png")).suffix.lower() == ".png"
        if is_png and measure == "depth":
            raise ValueError(
                'a PNG holds 0 to 1: save "distance" or "projected" there, or "depth" to an .exr file'
            )
        image.save(path, self.atlas(measure or ("distance" if is_png else "depth"), convention), data=True)

    def sample(
        self, points: ArrayLike, normals: ArrayLike | None = None, *, filter: Filter | None = None
    ) -> NDArray[np.floating[Any]]:
        """How much of the light reaches `points` (..., 3), from 0 to 1, after shadow strength and fade.

        Points that no slice covers are lit, those with a NaN or an infinity among them.

        Args:
            normals: Of the surfaces that the points lie on. Without them, slopes are read from the map. A
                point that faces away from the light is in shadow.
            filter: As in `ShadowSettings`; by default the map's own.
        """
        chosen = _native_filter(self.settings.filter if filter is None else filter)
        return self._native.sample(points, normals, chosen, self.light.shadow_strength)

    def slice_index(self, points: ArrayLike) -> NDArray[np.int32]:
        """The cascade or the face (+x, -x, +y, -y, +z, -z) that covers `points` (..., 3), or -1."""
        return self._native.slices(points)

    @property
    def _tiling(self) -> tuple[int, int]:
        """Tiles across the atlas, and up it."""
        count = len(self.depth)
        return (count, 1) if count <= 2 else (-(-count // 2), 2)

    def _tiled(self, slices: Depths, spare: float) -> Depths:
        (across, up), side = self._tiling, slices.shape[1]
        tiles = np.full((up, side, across, side), spare, np.float32)
        for index, texels in enumerate(slices):
            tiles[up - 1 - index // across, :, index % across] = texels
        return tiles.reshape(up * side, across * side)

    @functools.cached_property
    def _native(self) -> _core.light.ShadowMap:
        return self._create_native(on_device=False)

    def _create_native(self, on_device: bool) -> _core.light.ShadowMap:
        depth: Any = self.depth if on_device else self._host_depth
        views, origin = self._views, np.array(self._views.origin)
        spheres = self.spheres if views.spheres else [(*origin, math.inf)] * len(views.cameras)
        slices = []
        for camera, sphere in zip(views.cameras, spheres, strict=True):
            axes = _shadow_views.axes_of(camera)
            rows = np.column_stack([axes, axes @ (origin - camera.position)]).tolist()
            centre = (sphere[:3] - origin).tolist()
            slices.append(_core.light.ShadowSlice(rows, camera.focal[0], centre, sphere[3]))
        return _core.light.ShadowMap(
            depth,
            depth.address if on_device else depth.ctypes.data,
            depth.shape,
            views.origin,
            not isinstance(self.light, DirectionalLight),
            slices,
            *views.fade,
            _native_filter(self.settings.filter),
            self.settings._biased,
            views.partial,
        )

    def __repr__(self) -> str:
        return f"<ShadowMap of a {type(self.light).__name__}: {' x '.join(map(str, self.depth.shape))}>"

    def _describe(self) -> dict[str, Any]:
        return {"depth": self.depth, "views": self._views, "light": self.light, "settings": self.settings}


def shadow_map(
    scene: Scene | Geometry,
    light: AnyLight,
    resolution: int | None = None,
    camera: Camera | None = None,
    cascades: int | None = None,
    *,
    time: float = 0,
    params: Params = None,
    epsilon: float | None = None,
    max_steps: int | None = None,
    device: str = "cpu",
    **settings: Any,
) -> ShadowMap:
    """The depths of the nearest shadow casters, as `light` sees them. The light need not be in the scene.

    A directional light gets an orthographic map around the casters, or cascades if there is a `camera`. A
    spot light gets a perspective one, and a point light six faces.

    Args:
        resolution, cascades, settings: The fields of `ShadowSettings`, which override the light's own.
        time, params, epsilon, max_steps, device: As in `render`.
    """
    target = get_device(device)
    scene = as_scene(scene)
    if not isinstance(camera, Camera | None):
        raise TypeError(f"camera must be a Camera, got {reprlib.repr(camera)}")
    own = checked_light(light)._map_settings
    if cascades is None and camera is not None and isinstance(light, DirectionalLight):
        cascades = own.cascades or 1
    given = {"resolution": resolution, "cascades": cascades, **settings}
    chosen = dataclasses.replace(own, **{name: value for name, value in given.items() if value is not None})
    light._check_settings(chosen)

    snapshot = scene._snapshot(time, params)
    views = _shadow_views.fit(snapshot.native, light, chosen, camera)
    epsilon, max_steps = marching(epsilon, max_steps)
    shadow_pass = ShadowPass(snapshot, max_steps, time, params, target)
    side = views.cameras[0].width
    depth = shadow_pass.allocate_image((len(views.cameras), side, side))
    for view, texels in zip(views.cameras, depth, strict=True):
        start = -_UPSTREAM * side / view.focal[0] if views.endless else 0
        end = math.inf if isinstance(light, DirectionalLight) else light.range
        origin, direction = view._ray_coefficients.reshape(2, 3, 3).tolist()
        rays = _core.space.PixelRays(origin, direction, side, side, start, end)
        bias = _shadow_views.unity_bias(view, light, chosen)
        shadow_pass.cast_depths(
            rays, _core.light.DepthSettings(light._caster_layers, epsilon, bias, False), texels
        )
    return ShadowMap(depth, views, light, chosen)


def _native_filter(name: Filter) -> _core.light.ShadowFilter:
    return _core.light.ShadowFilter(
        _HALF_WIDTHS[_checks.choice("filter", name, _HALF_WIDTHS)], "tent" in name
    )
