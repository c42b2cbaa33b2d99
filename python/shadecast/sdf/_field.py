"""A tree of the core's shapes as an immutable value: evaluating it, its parts' materials, and pickling."""

import functools
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core, _parameters, _stored
from .._parameters import Latest, Params
from ..math._value import Expr, Value, rebuild

if TYPE_CHECKING:
    from ..material import Material

Floats = NDArray[np.floating[Any]]
AnyField = TypeVar("AnyField", bound="Field")

_coat_numbers = itertools.count()


class _Coat(NamedTuple):
    """A material, and the number by which the core's "material" node knows it."""

    number: int
    material: "Material"


class Field(_stored.Stored):
    """What solids and flat shapes share."""

    _AXES: ClassVar[int]

    def __init__(self, kind: str, arguments: Sequence[Expr], parts: Sequence["Field"] = ()) -> None:
        self._node: _core.sdf.Node = _core.sdf.Node(kind, arguments, [part._node for part in parts])
        self._samplers: Latest[_core.sdf.Sampler] = Latest()
        self._fields: Latest[_core.sdf.Field] = Latest()
        # Nested rather than merged, so that a long chain of unions builds in linear time.
        self._coats: tuple[Any, ...] = tuple(part._coats for part in parts if part._coats)

    @overload
    def __call__(self, points: Value) -> Value: ...
    @overload
    def __call__(self, points: ArrayLike, *, time: float = 0, params: Params = None) -> Floats: ...
    def __call__(
        self, points: ArrayLike | Value, *, time: float = 0, params: Params = None
    ) -> Floats | Value:
        """The field at points (..., 3), or (..., 2) if flat, as an array (...); traced at a traced point.

        For a primitive this is the signed distance. After a boolean or an uneven scale it is a lower bound.
        """
        if not isinstance(points, Value):
            return self._sampler(time, params)(self._in_space(points), False)
        if len(points._components) != self._AXES or time != 0 or params is not None:
            raise ValueError(
                f"a traced point must be a vec{self._AXES}, and takes its time and params from the outer call"
            )
        return Value([self._node.at(*self._padded(points._components))])

    def normal(self, points: ArrayLike, *, time: float = 0, params: Params = None) -> Floats:
        """The field's unit gradient at points: on the surface, the outward normal.

        It comes from exact derivatives. Where there is none, as at a sphere's centre, it is +y.
        """
        return self._sampler(time, params)(self._in_space(points), True)[..., : self._AXES]

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The lower and upper corner (2, 3), or (2, 2) if flat, of a box around the shape at time 0.

        It is infinite where the shape is. For a shape known to be empty, it runs from inf down to -inf.
        """
        return self.bounds_at()

    def bounds_at(self, *, time: float = 0, params: Params = None) -> NDArray[np.float64]:
        """`bounds` at another time or with other parameters."""
        return self._geometry(self._values(time, params)).bounds()[:, : self._AXES]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._node.kind}>"

    def _in_space(self, points: ArrayLike) -> ArrayLike:
        return points

    def _padded(self, components: Sequence[Expr]) -> list[Expr]:
        return [*components, Expr(0)][:3]

    def _values(self, time: float, params: Params) -> _parameters.Values:
        return _parameters.checked(time, params, lambda: self._parameter_names)

    def _sampler(self, time: float, params: Params) -> _core.sdf.Sampler:
        values = self._values(time, params)
        return self._samplers.get(
            self._node.parametric and values, lambda last: _core.sdf.Sampler(self._node, values, last)
        )

    def _geometry(self, values: _parameters.Values) -> _core.sdf.Field:
        return self._fields.get(
            self._node.parametric and values, lambda last: _core.sdf.Field(self._node, values, last)
        )

    @functools.cached_property
    def _parameter_names(self) -> frozenset[str]:
        rows = self._describe()["expressions"] if self._node.parametric else []
        return frozenset(row[1] for row in rows if row[0] == "parameter")

    def _coated(self: AnyField, material: "Material") -> AnyField:
        coat = _Coat(next(_coat_numbers), material)
        result = type(self)("material", [Expr(coat.number)], [self])
        result._coats += (coat,)
        return result

    @functools.cached_property
    def _materials_by_number(self) -> dict[int, "Material"]:
        found, seen, pending = {}, set(), [self._coats]
        while pending:
            entry = pending.pop()
            if isinstance(entry, _Coat):
                found[entry.number] = entry.material
            elif id(entry) not in seen:
                seen.add(id(entry))
                pending += reversed(entry)
        return found

    @functools.cached_property
    def _part_materials(self) -> tuple["Material | None", ...]:
        """None, which stands for the bare parts, and then each material in use; nothing if there is none."""
        distinct = {id(each): each for each in self._materials_by_number.values()}
        return (None, *distinct.values()) if distinct else ()

    def _blend(
        self,
        point: Sequence[Expr],
        channels: Sequence[Sequence[Expr]],
        picked: int = 0,
        local: bool = False,
        values: _parameters.Values | None = None,
    ) -> list[Expr]:
        """The channels at `point`, given those of each of `_part_materials`, mixed where the parts blend.

        The last `picked` channels are never mixed. `point` is in object space or, with `local`, in the
        marcher's. `values` matters only to how many copies of a repeated part are looked at.
        """
        rows = {id(each): row for each, row in zip(self._part_materials, channels, strict=True)}
        by_number = {number: rows[id(each)] for number, each in self._materials_by_number.items()}
        return _core.sdf.blend(self._node, point, by_number, channels[0], picked, local, values or {})

    def _describe(self) -> dict[str, Any]:
        """Flat lists in which parts come before their users, so that pickle does not recurse."""
        row_of: dict[_core.sdf.Node, int] = {}
        listed: list[tuple[str, int, tuple[int, ...]]] = []
        arguments: list[Expr] = []
        materials: list[Material] = []
        pending = [self._node]
        while pending:
            node = pending[-1]
            parts = [] if node in row_of else node.parts
            if missing := [part for part in parts if part not in row_of]:
                pending += missing
            elif pending.pop() not in row_of:
                row_of[node] = len(listed)
                own = node.arguments
                if node.kind == "material":  # its number means nothing in another process
                    materials.append(self._materials_by_number[int(own.pop().evaluate({}))])
                listed.append((node.kind, len(own), tuple(row_of[part] for part in parts)))
                arguments += own
        expressions, roots = _core.expr.describe(arguments)
        rows = iter(roots)
        shapes = [(kind, tuple(next(rows) for _ in range(count)), parts) for kind, count, parts in listed]
        return {"expressions": expressions, "shapes": shapes, "materials": materials}

    @classmethod
    def _restore(cls: type[AnyField], description: dict[str, Any]) -> AnyField:
        expressions, materials = rebuild(description["expressions"]), iter(description.get("materials", ()))
        shapes: list[AnyField] = []
        for kind, arguments, rows in description["shapes"]:
            parts = [shapes[row] for row in rows]
            if kind == "material":
                shapes.append(parts[0]._coated(next(materials)))
            else:
                shapes.append(cls(kind, [expressions[row] for row in arguments], parts))
        return shapes[-1]
