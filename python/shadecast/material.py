"""How a surface, or the inside of a solid, answers to light."""

import dataclasses
import functools
import reprlib
from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np

from . import _checks, _color_argument, _core, _stored, _uniforms
from . import _material_inputs as inputs
from . import math as m
from ._recipes import Recipe, Role, Traits, stand_in_surface
from .math._value import Operand, Value, lift
from .surface import INPUTS, IncidentLight, LitSurface, raw, substituted

Model = Literal["pbr", "lambert", "half_lambert", "unlit", "occluder", "mask"]

MAX_STEPS = 4096
_ALL_MASKS = (1 << 32) - 1


class _Traced(_stored.Stored):
    """A dataclass whose functions are traced once. Their results stand for them in pickles and in ==."""

    _inputs: dict[str, Any]

    def _take(self, name: str, kind: str, constant: Callable[[str, Any], inputs.Input]) -> None:
        given = getattr(self, name)
        self._inputs[name] = inputs.checked(name, given, kind, constant)
        if not callable(given):
            vars(self)[name] = self._inputs[name]

    def _check_masks(self, *names: str) -> None:
        vars(self).update({name: _checks.integer(name, getattr(self, name), 0, _ALL_MASKS) for name in names})

    def _make_recipe(self, gamma: bool) -> Recipe:
        raise NotImplementedError

    def _recipe(self, gamma: bool = False) -> Recipe:
        name = "_gamma_recipe" if gamma else "_linear_recipe"
        recipe: Recipe = vars(self).get(name) or vars(self).setdefault(name, self._make_recipe(gamma))
        return recipe

    def _describe(self) -> dict[str, Any]:
        return {**super()._describe(), **self._inputs}

    @functools.cached_property
    def _identity(self) -> tuple[object, ...]:
        values = self._describe().values()
        return tuple(
            _core.material.identity(each._components) if isinstance(each, Value) else each for each in values
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Traced) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


@dataclasses.dataclass(frozen=True, eq=False)
class Material(_Traced):
    """An immutable material. Both sides of a surface look the same.

    Each input from `color` to `occlusion` is a constant, a `Texture`, a `Triplanar` or a function of a
    `Surface`. A function is called once, here, with traced values.

    Attributes:
        color: "#rrggbb" or uint8 (sRGB), a grey, or linear RGB. A fourth channel multiplies `alpha`.
        model: "pbr" is the metallic-smoothness model of Unity's URP; "lambert" and "half_lambert" are matte,
            and "unlit" shows the colour itself. An "occluder" hides what is behind it and shows the
            background. A "mask" is invisible, and marks the pixels that it covers.
        alpha: How much of what lies behind it covers, from 0 to 1. Shadows follow it.
        metallic, smoothness: From 0 to 1, for "pbr" and for `lighting`.
        emission: A colour that is added whatever the light.
        normal: A texture is a tangent-space normal map with green up. Anything else is in world space.
        occlusion: Multiplies the ambient light.
        normal_strength: Scales a normal map's slopes.
        flat: Shade a mesh with its triangles' own normals.
        alpha_cutoff: Cut the surface away where alpha is below this, and make it opaque elsewhere.
        cull: Hide the "back" (inside) or the "front" of the surface from the camera.
        nearest_only: Of a translucent object, blend only the nearest surface, as after a depth pre-pass.
        lighting: Takes the place of `model`: a function of a `LitSurface` and an `IncidentLight`, which
            returns the colour that this light adds to the emission and to color * ambient.
        mask: The bits that a "mask" marks its pixels with.
        inside_mask: If not 0, it shows only in pixels that are marked with one of these bits.
        outside_mask: It does not show in pixels that are marked with one of these bits.
    """

    color: Any = 0.75
    model: Model = "pbr"
    _: dataclasses.KW_ONLY
    alpha: Any = 1.0
    metallic: Any = 0.0
    smoothness: Any = 0.5
    emission: Any = 0.0
    normal: Any = None
    occlusion: Any = 1.0
    normal_strength: float = 1.0
    flat: bool = False
    alpha_cutoff: float | None = None
    cull: Literal["back", "front"] | None = None
    nearest_only: bool = False
    lighting: Callable[[LitSurface, IncidentLight], Operand] | Value | None = None
    mask: int = 1
    inside_mask: int = 0
    outside_mask: int = 0

    def __post_init__(self) -> None:
        _checks.choice("model", self.model, get_args(Model))
        _checks.choice("cull", self.cull, ("back", "front", None))
        for name in "flat", "nearest_only":
            vars(self)[name] = bool(
                _checks.choice(name, getattr(self, name), (True, False, np.True_, np.False_))
            )
        self._check_masks("mask", "inside_mask", "outside_mask")
        vars(self).update(_inputs={}, normal_strength=_checks.number("normal_strength", self.normal_strength))
        if self.alpha_cutoff is not None:
            vars(self)["alpha_cutoff"] = inputs.fraction("alpha_cutoff", self.alpha_cutoff)
        self._take("color", "color", inputs.rgb_or_rgba)
        self._take("emission", "rgb", _color_argument.linear)
        for name in "alpha", "metallic", "smoothness", "occlusion":
            self._take(name, "number", inputs.fraction)
        if self.normal is not None:
            self._take("normal", "normal", _checks.direction)
        if self.lighting is not None:
            self._take_lighting()
        self._recipe()

    def _take_lighting(self) -> None:
        if not (callable(self.lighting) or isinstance(self.lighting, Value)):
            raise TypeError(
                f"lighting must be a function of a surface and a light, got {reprlib.repr(self.lighting)}"
            )
        if self.model in ("unlit", "occluder", "mask"):
            raise ValueError(
                f"a material with model={self.model!r} takes no light; leave out model or lighting"
            )
        given = inputs.traced("lighting", self.lighting, "rgb", stand_in_surface(), IncidentLight())
        self._inputs["lighting"] = inputs.color(given, False)[0]

    def _make_recipe(self, gamma: bool) -> Recipe:
        given = self._inputs
        color, alpha = inputs.color(given["color"], gamma)
        alpha *= inputs.number(given["alpha"], from_alpha=True)
        if self.alpha_cutoff is not None:
            alpha = alpha >= self.alpha_cutoff
        if self.cull is not None:
            hidden = raw("front") == (self.cull == "front")
            alpha = m.where(hidden & _uniforms.FROM_CAMERA.value, 0, alpha)
        parts = [
            color,
            inputs.normal(given.get("normal"), self.normal_strength),
            inputs.color(given["emission"], gamma)[0],
            *(inputs.number(given[name]) for name in ("metallic", "smoothness", "occlusion")),
            alpha,
        ]
        if self.flat:
            parts = [substituted(each, {INPUTS["normal"][0]: raw("face_normal")}) for each in parts]
        role: Role = "occluder" if self.model == "occluder" else "mask" if self.model == "mask" else "surface"
        (opacity,) = alpha._components
        opaque = not (opacity.varying or opacity.parametric) and float(alpha) >= 1
        sheer = not opaque or role == "mask" or bool(self.inside_mask or self.outside_mask)
        return Recipe(
            [each for part in parts for each in part._components],
            [given.get("lighting", self.model if role == "surface" else "unlit")],
            Traits(role, sheer, self.nearest_only, self.mask, self.inside_mask, self.outside_mask),
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Volume(_Traced):
    """Smoke, cloud or glow that fills a closed, bounded shape or mesh. It is added as the material.

    It absorbs and emits, takes no light and casts no shadow. Solid surfaces within it cut it short.

    Attributes:
        density: A number, or a function of a `Surface`'s `position`, `object_position` and the like. A
            stretch of length d in world units lets exp(-density * d) through. Less than 0 counts as 0.
        color: How it looks where it is thick: a colour or a function. It may be brighter than 1.
        steps: Samples on each ray's way through.
        inside_mask, outside_mask: As in `Material`.
    """

    density: Any = 1.0
    color: Any = 1.0
    _: dataclasses.KW_ONLY
    steps: int = 64
    inside_mask: int = 0
    outside_mask: int = 0

    def __post_init__(self) -> None:
        vars(self).update(_inputs={}, steps=_checks.integer("steps", self.steps, 1, MAX_STEPS))
        self._check_masks("inside_mask", "outside_mask")
        self._take("density", "number", functools.partial(_checks.positive, or_zero=True))
        self._take("color", "rgb", _color_argument.linear)
        if any(map(self._recipe().reads, ("uv", "normal", "vertex_color"))):
            raise ValueError(
                "a volume has no uv, normal or vertex_color; use s.position or s.object_position"
            )

    def _make_recipe(self, gamma: bool) -> Recipe:
        color, density = inputs.color(self._inputs["color"], gamma)[0], inputs.number(self._inputs["density"])
        channels = [*color._components, *lift(0)._components * 9, *density._components]
        traits = Traits("volume", True, inside=self.inside_mask, outside=self.outside_mask, steps=self.steps)
        return Recipe(channels, ["volume"], traits)
