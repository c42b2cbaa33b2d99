"""The materials of a scene's objects, grouped by the program that they share."""

import functools
import reprlib
import weakref
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import _core, _parameters
from ._recipes import ALPHA, CHANNELS, Recipe, compiled
from .material import Material, Volume
from .math._value import Expr
from .mesh import Mesh
from .sdf import Shape
from .surface import raw

# An object's geometry, and the material that it was added with.
Outfit = tuple[Shape | Mesh, Material | Volume | None]

_PLAIN = Material()
_VERTEX_COLORED = Material(lambda s: s.vertex_color.rgb)
_blends: weakref.WeakKeyDictionary[Shape, dict[tuple[Material, bool], Recipe]] = weakref.WeakKeyDictionary()


def recipes(geometry: Shape | Mesh, material: Material | Volume | None, gamma: bool = False) -> list[Recipe]:
    """One, or one for each of a mesh's own materials."""
    if isinstance(material, Volume):
        return [material._recipe(gamma)]
    if isinstance(geometry, Shape):
        material = material or _PLAIN
        if not getattr(geometry, "_part_materials", ()):
            return [material._recipe(gamma)]
        known = _blends.setdefault(geometry, {})
        if (material, gamma) not in known:
            known[material, gamma] = _blended(geometry, material, gamma)
        return [known[material, gamma]]
    if material is None and geometry.materials:
        return [each._recipe(gamma) for each in geometry.materials]
    return [(material or (_PLAIN if geometry.colors is None else _VERTEX_COLORED))._recipe(gamma)]


def check(geometry: Shape | Mesh, material: object) -> None:
    """Raises unless the material can go on the geometry."""
    if not isinstance(material, Material | Volume | None):
        raise TypeError(f"material must be an sc.Material or an sc.Volume, got {reprlib.repr(material)}")
    if isinstance(material, Volume) and isinstance(geometry, Shape):
        low, high = geometry.bounds
        if (low <= high).all() and np.isinf([low, high]).any():
            raise ValueError("a volume needs a bounded shape to fill; intersect this one with sdf.box")
    if isinstance(material, Volume) and isinstance(geometry, Mesh) and len(geometry.faces):
        a, b, c = (geometry.vertices - geometry.bounds.mean(axis=0))[geometry.faces.T]
        if np.vdot(np.cross(a, b), c) <= 0:
            raise ValueError(
                "a volume needs a closed mesh whose faces look outward; this one encloses nothing"
            )
    has_uv = isinstance(geometry, Mesh) and geometry.uv is not None
    if not has_uv and any(each.reads("uv") for each in recipes(geometry, material)):
        problem = "a shape has no" if isinstance(geometry, Shape) else "this mesh has no"
        remedy = "" if isinstance(geometry, Shape) else "give the mesh uv=, "
        raise ValueError(
            f"the material uses a texture or s.uv, but {problem} texture coordinates; "
            f"{remedy}wrap the texture in sc.Triplanar, "
            "or sample it yourself, as in lambda s: texture(s.position.xz)"
        )


def _blended(shape: Shape, bare: Material, gamma: bool) -> Recipe:
    """The parts' inputs, and the shares of their lighting models, carried through the shape's booleans."""
    parts = [(each or bare)._recipe(gamma) for each in shape._part_materials]
    traits = {part.traits._replace(sheer=False) for part in parts}
    if len(traits) > 1:
        raise ValueError(
            "the parts of one shape must agree on being an occluder or a mask, on their masks and on "
            "nearest_only, with each other and with the material of unpainted parts; "
            "add them as separate objects"
        )
    identity = _core.material.identity
    kinds = [
        each if isinstance(each := part.lightings[0], str) else identity(each._components) for part in parts
    ]
    lightings = {kind: part.lightings[0] for kind, part in zip(kinds, parts, strict=True)}
    rows = [
        [*part.channels, *(Expr(float(kind == other)) for other in lightings if len(lightings) > 1)]
        for kind, part in zip(kinds, parts, strict=True)
    ]
    differing = [
        index
        for index, column in enumerate(zip(*rows, strict=True))
        if identity(column) != identity(column[:1]) * len(rows)
    ]
    result = rows[0]
    if differing:
        mixed = shape._blend(
            raw("object_position")._components, [[row[index] for index in differing] for row in rows]
        )
        for index, value in zip(differing, mixed, strict=True):
            result[index] = value
    sheer = any(part.traits.sheer for part in parts)
    return Recipe(
        result[:CHANNELS], list(lightings.values()), traits.pop()._replace(sheer=sheer), result[CHANNELS:]
    )


class Palette:
    """Nothing is worked out until a frame needs it.

    Args:
        outfits: Objects may share them.
        worn: For each object, which of them it has; by default one each.
    """

    def __init__(self, outfits: Sequence[Outfit], worn: NDArray[np.int32] | None = None) -> None:
        self.outfits = outfits
        self._worn = np.arange(len(outfits), dtype=np.int32) if worn is None else worn
        self._natives: dict[bool, _core.material.Palette] = {}

    @functools.cached_property
    def sheer(self) -> bool:
        """Whether a ray can pass through any surface."""
        return any(each.traits.sheer for outfit in self.outfits for each in recipes(*outfit))

    def get_native(self, gamma: bool) -> _core.material.Palette:
        return self._natives.get(gamma) or self._natives.setdefault(gamma, self._build(gamma))

    def programs(self, values: _parameters.Values, gamma: bool = False) -> _core.material.Programs:
        return _core.material.Programs(self.get_native(gamma), values)

    def casters(
        self, scene: _core.scene.Scene, max_steps: int, values: _parameters.Values, gamma: bool = False
    ) -> _core.light.Casters:
        if not self.sheer:
            return _core.light.Casters(scene, max_steps)
        return _core.material.SheerCasters(scene, max_steps, self.programs(values, gamma))

    def _build(self, gamma: bool) -> _core.material.Palette:
        families: dict[object, tuple[int, dict[Recipe, int]]] = {}
        materials: list[tuple[int, int, _core.material.Traits]] = []
        outfits = []
        for geometry, material in self.outfits:
            own = recipes(geometry, material, gamma)
            outfits.append(
                (len(materials), len(own), geometry._appearance if isinstance(geometry, Mesh) else None)
            )
            for recipe in own:
                group, members = families.setdefault(recipe.key, (len(families), {}))
                materials.append((group, members.setdefault(recipe, len(members)), recipe.native_traits))
        groups = [compiled(list(members)) for _, members in families.values()]
        return _core.material.Palette(groups, materials, outfits, self._worn)


def parameter_names(geometry: Shape | Mesh, material: Material | Volume | None) -> set[str]:
    own = {
        name
        for each in recipes(geometry, material)
        for name in each.pattern.parameters
        if not name.startswith("\0")
    }
    return own | set(geometry._parameter_names if isinstance(geometry, Shape) else ())


def animated(geometry: Shape | Mesh, material: Material | Volume | None) -> bool:
    """Whether time or parameters can change the shadow that it casts."""
    if isinstance(geometry, Shape) and geometry._node.parametric:
        return True
    return any(each.channels[ALPHA][0].parametric for each in recipes(geometry, material))
