"""Lights. Their brightness follows Unity: intensity 1 on a white surface that faces it gives 1."""

import dataclasses
import itertools
import math
import reprlib
from typing import Any, Literal, get_args

from . import _checks, _color_argument, _core, _stored

ALL_LAYERS = (1 << 32) - 1
MAX_RAYS = 4096
MIN_RESOLUTION, MAX_RESOLUTION = 16, 16384

Filter = Literal["hard", "bilinear", "box3", "tent5", "tent7"]

_ALL_DIRECTIONS = _core.light.SpotCone((0, 0, 0), -1, 1)


def _share(name: str, value: object) -> float:
    share = _checks.number(name, value)
    if not 0 <= share <= 1:
        raise ValueError(f"{name} must be from 0 to 1, got {share:g}")
    return share


@dataclasses.dataclass(frozen=True, kw_only=True)
class ShadowSettings(_stored.Stored):
    """How a shadow map is made. Give it to a light as `shadows=`, or its fields to `shadow_map`.

    Attributes:
        resolution: Texels along the side of each slice; by default 2048 for one slice, and otherwise 1024.
        filter: "hard" compares one texel and "bilinear" four. "box3", "tent5" and "tent7" are Unity's low,
            medium and high soft shadows.
        bounds: The box (2, 3) whose shadows a directional light's map holds; by default that of the casters.
        cascades: Instead, 1 to 4 slices that cover ever more of a camera's view.
        splits: Where one cascade gives way to the next, as rising shares of `distance`; by default Unity's.
        distance: How far from the camera cascades reach; by default past all bounded casters.
        fade: The last share of a given `distance`, over which shadows fade out.
        near: The near plane of a point or spot light's projected depth; by default a fiftieth of the far one.
            Nearer objects cast shadows all the same.
        depth_bias, normal_bias, slope_bias: Giving any replaces the automatic bias by Unity's. The first two
            are its light's settings, and default to 1; the third is its rasteriser's, 2.5.
    """

    resolution: int | None = None
    filter: Filter = "tent5"
    bounds: Any = None
    cascades: int | None = None
    splits: Any = None
    distance: float | None = None
    fade: float = 0.2
    near: float | None = None
    depth_bias: float | None = None
    normal_bias: float | None = None
    slope_bias: float | None = None

    def __post_init__(self) -> None:
        fields = vars(self)
        _checks.choice("filter", self.filter, get_args(Filter))
        fields["fade"] = _share("fade", self.fade)
        for name, low, high in ("resolution", MIN_RESOLUTION, MAX_RESOLUTION), ("cascades", 1, 4):
            if fields[name] is not None:
                fields[name] = _checks.integer(name, fields[name], low, high)
        for name in "distance", "near", "depth_bias", "normal_bias", "slope_bias":
            if fields[name] is not None:
                fields[name] = _checks.positive(name, fields[name], or_zero=name.endswith("bias"))
        if self.bounds is not None:
            box = _checks.finite_array("bounds", self.bounds, (2, 3))
            if (box[0] > box[1]).any():
                raise ValueError(f"bounds must be the lower corner and then the upper, got {box.tolist()}")
            if self.cascades is not None:
                raise ValueError("give either bounds or cascades, for both choose what the map covers")
            fields["bounds"] = tuple(map(tuple, box.tolist()))
        if self.cascades is None and (self.distance is not None or self.splits is not None):
            raise ValueError("distance and splits belong to cascades; give cascades= too")
        if self.cascades is not None and self.splits is not None:
            fields["splits"] = tuple(
                _checks.finite_array("splits", self.splits, (self.cascades - 1,)).tolist()
            )
            if any(a >= b for a, b in itertools.pairwise((0, *self.splits, 1))):
                raise ValueError(f"splits must rise, and lie between 0 and 1, got {self.splits}")

    @property
    def _biased(self) -> bool:
        return (self.depth_bias, self.normal_bias, self.slope_bias) != (None, None, None)


@dataclasses.dataclass(frozen=True)
class AmbientOcclusion(_stored.Stored):
    """How `render` finds the share of each point's surroundings that is open.

    Attributes:
        distance: Surfaces further off do not occlude. By default it is a tenth of the diagonal of everything
            bounded; inf gives the share of the sky.
        samples: Rays for each point.
        direct_strength: How much it darkens the lights as well as the ambient light, from 0 to 1.
        layers: A 32-bit mask. Objects that cast shadows, and whose layers share a bit with it, occlude.
    """

    distance: float | None = None
    samples: int = 16
    direct_strength: float = 0.0
    layers: int = ALL_LAYERS

    def __post_init__(self) -> None:
        if self.distance is not None:
            vars(self)["distance"] = _checks.positive("distance", self.distance, infinite=True)
        vars(self).update(
            samples=_checks.integer("samples", self.samples, 1, MAX_RAYS),
            direct_strength=_share("direct_strength", self.direct_strength),
            layers=_checks.integer("layers", self.layers, 0, ALL_LAYERS),
        )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Light(_stored.Stored):
    """What all lights share. They are immutable.

    Attributes:
        color: "#rrggbb" or uint8 (sRGB), a grey, or linear RGB. It is kept as linear RGB.
        intensity: Multiplies the colour.
        layers: A 32-bit mask. Objects whose layers share a bit with it are lit by it.
        shadows: "rays" for exact shadows, "map" or a `ShadowSettings` for a shadow map, or None.
        shadow_layers: The same for the objects that block it; by default `layers`.
        shadow_strength: The share of the light that a shadow takes away, from 0 to 1.
        shadow_samples: Rays for each point that may be in a soft shadow.
    """

    color: Any = 1.0
    intensity: float = 1.0
    layers: int = 1
    shadows: Literal["rays", "map"] | ShadowSettings | None = "rays"
    shadow_layers: int | None = None
    shadow_strength: float = 1.0
    shadow_samples: int = 16

    def __post_init__(self) -> None:
        vars(self).update(
            color=_color_argument.linear("color", self.color),
            intensity=_checks.positive("intensity", self.intensity, or_zero=True),
            layers=_checks.integer("layers", self.layers, 0, ALL_LAYERS),
            shadow_strength=_share("shadow_strength", self.shadow_strength),
            shadow_samples=_checks.integer("shadow_samples", self.shadow_samples, 1, MAX_RAYS),
        )
        if self.shadow_layers is not None:
            vars(self)["shadow_layers"] = _checks.integer("shadow_layers", self.shadow_layers, 0, ALL_LAYERS)
        if isinstance(self.shadows, ShadowSettings):
            self._check_settings(self.shadows)
        else:
            _checks.choice("shadows", self.shadows, ("rays", "map", None))

    @property
    def _caster_layers(self) -> int:
        return self.layers if self.shadow_layers is None else self.shadow_layers

    @property
    def _map_settings(self) -> ShadowSettings:
        return self.shadows if isinstance(self.shadows, ShadowSettings) else _DEFAULT_SETTINGS

    def _check_settings(self, settings: ShadowSettings) -> None:
        directional = isinstance(self, DirectionalLight)
        for name in ("near",) if directional else ("bounds", "cascades"):
            if getattr(settings, name) is not None:
                raise ValueError(f"the shadow map of a {type(self).__name__} has no {name}; leave it out")

    def _radiance(self) -> list[float]:
        return [channel * self.intensity for channel in self.color]

    def _shadows(self, radius: float, shadow_map: _core.light.ShadowMap | None) -> _core.light.Shadows:
        strength = 0 if self.shadows is None else self.shadow_strength
        return _core.light.Shadows(
            strength, self._caster_layers, 0 if shadow_map else radius, self.shadow_samples
        )


@dataclasses.dataclass(frozen=True)
class DirectionalLight(Light):
    """Parallel light, like the sun's. See `Light` for the other arguments.

    Attributes:
        direction: The way that the light travels, such as (0, -1, 0) at noon.
        angular_radius: In degrees, for soft shadows from rays. The sun's is 0.27.
    """

    direction: Any
    angular_radius: float = dataclasses.field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.direction("direction", self.direction)
        vars(self).update(
            direction=_checks.vector3("direction", self.direction),
            angular_radius=_checks.positive("angular_radius", self.angular_radius, or_zero=True),
        )
        if self.angular_radius >= 90:
            raise ValueError(f"angular_radius must be under 90 degrees, got {self.angular_radius:g}")

    def _native(self, shadow_map: _core.light.ShadowMap | None = None) -> _core.light.Light:
        toward = [-each for each in _checks.direction("direction", self.direction)]
        shadows = self._shadows(math.sin(math.radians(self.angular_radius)), shadow_map)
        return _core.light.Light(
            toward, False, self._radiance(), math.inf, _ALL_DIRECTIONS, self.layers, shadows, shadow_map
        )


@dataclasses.dataclass(frozen=True)
class _PositionalLight(Light):
    position: Any
    range: float = dataclasses.field(default=math.inf, kw_only=True)
    radius: float = dataclasses.field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(
            position=_checks.vector3("position", self.position),
            range=_checks.positive("range", self.range, infinite=True),
            radius=_checks.positive("radius", self.radius, or_zero=True),
        )

    def _cone(self) -> _core.light.SpotCone:
        return _ALL_DIRECTIONS

    def _native(self, shadow_map: _core.light.ShadowMap | None = None) -> _core.light.Light:
        shadows = self._shadows(self.radius, shadow_map)
        return _core.light.Light(
            self.position, True, self._radiance(), self.range, self._cone(), self.layers, shadows, shadow_map
        )


@dataclasses.dataclass(frozen=True)
class PointLight(_PositionalLight):
    """Light from a point, which is intensity / distance² bright. See `Light` for the other arguments.

    Attributes:
        position: In world space.
        range: The light is also multiplied by (1 - (distance / range)⁴)², and so ends here.
        radius: Of the glowing ball, for soft shadows from rays.
    """


@dataclasses.dataclass(frozen=True)
class SpotLight(_PositionalLight):
    """A `PointLight` that shines within a cone.

    Attributes:
        direction: The cone's axis, pointing away from the light.
        angle: The cone's full width in degrees.
        inner_angle: The width within which it is fully bright; by default Unity's, about 72% of `angle`.
    """

    direction: Any
    angle: float = dataclasses.field(default=60.0, kw_only=True)
    inner_angle: float | None = dataclasses.field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.direction("direction", self.direction)
        vars(self).update(
            direction=_checks.vector3("direction", self.direction),
            angle=_checks.positive("angle", self.angle),
        )
        if self.angle > 180:
            raise ValueError(f"angle must be at most 180 degrees, got {self.angle:g}")
        if self.inner_angle is not None:
            vars(self)["inner_angle"] = inner = _checks.positive(
                "inner_angle", self.inner_angle, or_zero=True
            )
            if inner > self.angle:
                raise ValueError(f"inner_angle must be at most angle, {self.angle:g}, got {inner:g}")

    def _cone(self) -> _core.light.SpotCone:
        outer = math.radians(self.angle) / 2
        inner = math.atan(46 / 64 * math.tan(outer))
        if self.inner_angle is not None:
            inner = math.radians(self.inner_angle) / 2
        # Unity's least ramp of 0.001 would dim the middle of a narrow beam.
        ramp = max(math.cos(inner) - math.cos(outer), min(0.001, 0.4 * (1 - math.cos(outer))), 1e-30)
        return _core.light.SpotCone(_checks.direction("direction", self.direction), math.cos(outer), 1 / ramp)


AnyLight = DirectionalLight | PointLight | SpotLight
_DEFAULT_SETTINGS = ShadowSettings()


def checked_light(light: AnyLight) -> AnyLight:
    if not isinstance(light, AnyLight):
        raise TypeError(
            f"light must be a DirectionalLight, a PointLight or a SpotLight, got {reprlib.repr(light)}"
        )
    return light
