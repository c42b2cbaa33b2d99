"""What queries find: points on surfaces, whose attributes are worked out when they are first read."""

import dataclasses
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _stored

Floats = NDArray[np.floating[Any]]


class _OnSurfaces(_stored.Stored):
    _found: _core.scene.Found

    @cached_property
    def position(self) -> Floats:
        """(..., 3) in world space; inf for a miss."""
        return self._found.position()

    @cached_property
    def normal(self) -> Floats:
        """(..., 3), the face's or the field's own: outward and of unit length; 0 for a miss."""
        return self._found.normal()

    @cached_property
    def shading_normal(self) -> Floats:
        """(..., 3), blended from `Mesh.normals`. On a field it is `normal`."""
        return self._found.shading_normal()

    @cached_property
    def object_id(self) -> NDArray[np.int32]:
        """What `Scene.add` returned; -1 for a miss."""
        return self._found.object_id()

    @cached_property
    def primitive_id(self) -> NDArray[np.int32]:
        """The face of a mesh; -1 for a field or a miss."""
        return self._found.primitive_id()

    @cached_property
    def barycentric(self) -> Floats:
        """(..., 3), the weights of that face's three vertices; 0 for a field or a miss."""
        return self._found.barycentric()

    @cached_property
    def uv(self) -> Floats:
        """(..., 2), blended from `Mesh.uv`; 0 where there are none."""
        return self._found.uv()

    def _describe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}

    @classmethod
    def _restore(cls, description: dict[str, Any]) -> "_OnSurfaces":
        result = cls.__new__(cls)
        vars(result).update(description)
        return result


class Hits(_OnSurfaces):
    """What `Scene.cast` found. Every array has the rays' leading shape.

    Attributes:
        t: The hit is at origin + t * direction. It is inf for a miss.
    """

    def __init__(self, t: Floats, found: _core.scene.Found) -> None:
        self.t, self._found = t, found

    @cached_property
    def hit(self) -> NDArray[np.bool_]:
        """Whether the ray met a surface."""
        return self._found.hit()

    @cached_property
    def exhausted(self) -> NDArray[np.bool_]:
        """Whether the ray ran out of steps in a field before `t`, so that the answer is unsure."""
        return self._found.exhausted()

    def __repr__(self) -> str:
        return f"<Hits: {np.count_nonzero(self.hit):,} of {self.t.size:,} rays>"


class Crossings(_OnSurfaces):
    """What `Scene.cast_all` found: one row for each crossing, in the order of the rays and then of `t`.

    Attributes:
        t: The crossing is at origin + t * direction.
        counts: How many rows each ray has. It has the rays' leading shape.
        exhausted: For each ray, whether it ran out of steps in a field, so that crossings may be missing.
    """

    def __init__(
        self, t: Floats, found: _core.scene.Found, counts: NDArray[np.int64], exhausted: NDArray[np.bool_]
    ) -> None:
        self.t, self._found, self.counts, self.exhausted = t, found, counts, exhausted

    @cached_property
    def ray_index(self) -> NDArray[np.intp]:
        """Each row's ray, counted through the rays' leading axes in C order."""
        return np.repeat(np.arange(self.counts.size), self.counts.ravel())

    def __repr__(self) -> str:
        return f"<Crossings: {len(self.t):,} on {self.counts.size:,} rays>"


class ClosestPoints(_OnSurfaces):
    """What `Scene.closest_point` found. Every array has the points' leading shape.

    Attributes:
        distance: From the point to `position`; inf if the scene has no surface.
    """

    def __init__(self, distance: Floats, found: _core.scene.Found) -> None:
        self.distance, self._found = distance, found

    def __repr__(self) -> str:
        return f"<ClosestPoints: {self.distance.size:,}>"


@dataclasses.dataclass(frozen=True, eq=False)
class SurfaceSamples(_stored.Stored):
    """What `Mesh.sample` drew, one row a point.

    Attributes:
        position: (N, 3).
        normal: (N, 3), the face's own: outward and of unit length.
        primitive_id: The face.
        barycentric: (N, 3), the weights of that face's three vertices.
        area: The mesh's whole area. Each point stands for an equal share of it.
    """

    position: NDArray[np.float64]
    normal: NDArray[np.float64]
    primitive_id: NDArray[np.int32]
    barycentric: NDArray[np.float64]
    area: float
