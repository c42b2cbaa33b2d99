"""Materials as graphs, and the programs that are compiled from them."""

import functools
import weakref
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from . import _core, _uniforms
from . import math as m
from ._lighting_models import MODELS, matte_ambient
from .math import _derivatives
from .math._value import Expr, Value
from .surface import INPUTS, IncidentLight, LitSurface, numbered, object_from_world, raw, substituted

Role = Literal["surface", "occluder", "mask", "volume"]

# Where each of a material's inputs is among its channels.
COLOR, NORMAL, EMISSION = slice(0, 3), slice(3, 6), slice(6, 9)
METALLIC, SMOOTHNESS, OCCLUSION, ALPHA = slice(9, 10), slice(10, 11), slice(11, 12), slice(12, 13)
CHANNELS = 13
_FEW_CONSTANTS = 200
_STAND_INS = 64  # the input that stands for the first channel while a lighting function is traced


class Traits(NamedTuple):
    """As in cpp/render/palette.h."""

    role: Role
    sheer: bool
    nearest_only: bool = False
    mask: int = 0
    inside: int = 0
    outside: int = 0
    steps: int = 0


class Recipe:
    """One material, or the blend of several on the parts of a shape.

    Args:
        lightings: Names of models, or what lighting functions gave for `stand_in_surface()`.
        weights: One for each of the lightings, if there are several.
    """

    def __init__(
        self,
        channels: Sequence[Expr],
        lightings: Sequence[str | Value],
        traits: Traits,
        weights: Sequence[Expr] = (),
    ) -> None:
        self.channels, self.lightings, self.traits = channels, lightings, traits
        custom = [part for each in lightings if isinstance(each, Value) for part in each._components]
        self.pattern = _core.material.Pattern([*channels, *weights, *custom])
        self.models = tuple(each if isinstance(each, str) else "custom" for each in lightings)
        # A shape of many parts is pruned by place, which needs a program of its own.
        self.by_place = self.pattern.slots > _FEW_CONSTANTS and self.reads("object_position")
        self.key = self.pattern.key, self.models, self.by_place and object()
        self.native_traits = _core.material.Traits(get_args(Role).index(traits.role), *traits[1:])
        self.shader: Compiled | None = None  # the last one that served it, kept for the next frame

    def reads(self, name: str) -> bool:
        first, size = INPUTS[name]
        return bool(self.pattern.reads >> first & ((1 << size) - 1))


def _lit_surface(channels: Sequence[Expr]) -> LitSurface:
    return LitSurface(*(Value(channels[part]) for part in (COLOR, NORMAL, METALLIC, SMOOTHNESS)))


def stand_in_surface() -> LitSurface:
    return _lit_surface(numbered(_STAND_INS, CHANNELS))


class Compiled:
    """The program of a family. It holds the family too, whose nodes' addresses are its key."""

    def __init__(self, family: _core.material.Family, models: tuple[str, ...], by_place: bool) -> None:
        self._family = family
        roots = family.roots()
        channels, rest = roots[:CHANNELS], roots[CHANNELS:]
        if models == ("volume",):
            unlit, per_light = [*channels[COLOR], *channels[ALPHA]], list[Expr]()
        else:
            unlit, per_light = _lit(channels, models, rest, len(family.varying))
        alpha, *colors = _derivatives.resolve([*channels[ALPHA], *unlit, *per_light], _seeds())
        self.native = _core.material.Shader(alpha, colors[: len(unlit)], colors[len(unlit) :], by_place)


_compiled: weakref.WeakValueDictionary[object, Compiled] = weakref.WeakValueDictionary()


def compiled(members: Sequence[Recipe]) -> tuple[_core.material.Shader, _core.material.Family]:
    """The program for recipes that have the same key, and their constants."""
    family = _core.material.Family([each.pattern for each in members])
    key = members[0].key, tuple(family.varying)
    shader = _compiled.get(key) or _compiled.setdefault(
        key, Compiled(family, members[0].models, members[0].by_place)
    )
    members[0].shader = shader
    return shader.native, family


def _lit(
    channels: list[Expr], models: tuple[str, ...], rest: list[Expr], slots: int
) -> tuple[list[Expr], list[Expr]]:
    """The colour without any light, and what each light adds. `rest` has the weights and custom lighting."""
    channels[NORMAL] = m.normalize(Value(channels[NORMAL]))._components
    for part in METALLIC, SMOOTHNESS, OCCLUSION:
        channels[part] = m.clamp(Value(channels[part]))._components
    s, light, openness = _lit_surface(channels), IncidentLight(), raw("openness")
    weights = [Value([rest.pop(0)]) for _ in models] if len(models) > 1 else [m.vec3(1)]
    unlit, per_light = Value(channels[EMISSION]), m.vec3(0)
    for name, weight in zip(models, weights, strict=True):
        if name == "unlit":
            unlit += s.color * weight
            continue
        if name == "custom":
            given = substituted(Value([rest.pop(0) for _ in range(3)]), {_STAND_INS: Value(channels)}, slots)
            # Whether a light that does not reach a point is tried there depends on its neighbours.
            direct, indirect = m.where(m.max(light.color) > 0, given, 0), matte_ambient(s)
        else:
            direct, indirect = MODELS[name].direct(s, light), MODELS[name].indirect(s)
        unlit += indirect * (weight * m.min(openness, Value(channels[OCCLUSION])))
        per_light += direct * (weight * m.mix(1, openness, _uniforms.DIRECT_OCCLUSION.value))
    return list(unlit._components), [] if models == ("unlit",) else list(per_light._components)


@functools.cache
def _seeds() -> list[tuple[Expr, Expr, Expr]]:
    """How the inputs change from one sample to the next, if the surface goes on as a plane (Igehy 1999)."""
    normal, direction = raw("face_normal"), raw("direction")
    names = "position", "object_position", "uv", "depth", "direction", "screen_uv"
    columns = [[each for name in names for each in raw(name)._components]]
    for axis, unit in enumerate([(1, 0), (0, 1)]):
        turn = _uniforms.DIRECTION_STEPS[axis].value
        aside = _uniforms.ORIGIN_STEPS[axis].value + turn * raw("depth")
        deeper = m.dot(normal, aside) / m.max(-m.dot(normal, direction), 1e-7)
        moved = aside + direction * deeper
        local = m.vec3(*(m.dot(row, moved) for row in object_from_world()))
        uv = m.vec2(m.dot(raw("u_gradient"), moved), m.dot(raw("v_gradient"), moved))
        changes = moved, local, uv, deeper, turn, _uniforms.SCREEN_STEPS.value * unit
        columns.append([each for change in changes for each in change._components])
    return list(zip(*columns, strict=True))
