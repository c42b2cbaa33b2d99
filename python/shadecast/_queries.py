"""The ray and point queries of a scene."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _core, _memory
from ._parameters import Params
from .hits import ClosestPoints, Crossings, Floats, Hits
from .lights import ALL_LAYERS

DEFAULT_MAX_STEPS = 100_000
_DEFAULT_SETTINGS = (None, None, DEFAULT_MAX_STEPS)


class Queries:
    """The half of `Scene` that asks questions. Each works on the scene as it was when the call began."""

    def _native(self, time: float, params: Params) -> _core.scene.Scene:
        raise NotImplementedError

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        *,
        layers: int | None = None,
        time: float = 0,
        params: Params = None,
        epsilon: float | None = None,
        max_steps: int | None = None,
    ) -> Hits:
        """The first surface on each ray origin + t * direction, for t from `t_min` to `t_max`.

        `origins` and `directions` are (..., 3), and all four broadcast. Directions need not be unit length. A
        ray that starts inside a solid hits it on the way out. One with a NaN, an infinity or no direction
        misses. Results are float32 if both `origins` and `directions` are. With `layers`, only objects that
        share a bit with that mask are seen. `epsilon` and `max_steps` are as in `render`.
        """
        settings = _settings(layers, epsilon, max_steps)
        return Hits(
            *_core.scene.cast(self._native(time, params), origins, directions, t_min, t_max, settings)
        )

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        *,
        layers: int | None = None,
        time: float = 0,
        params: Params = None,
        epsilon: float | None = None,
        max_steps: int | None = None,
    ) -> NDArray[np.bool_]:
        """`cast(...).hit`, but faster."""
        settings = _settings(layers, epsilon, max_steps)
        return _core.scene.occluded(self._native(time, params), origins, directions, t_min, t_max, settings)

    def cast_all(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        *,
        layers: int | None = None,
        time: float = 0,
        params: Params = None,
        epsilon: float | None = None,
        max_steps: int | None = None,
    ) -> Crossings:
        """Every surface on each ray, nearest first. A shared edge or vertex counts once.

        The arguments are as in `cast`. A result that would take over half of the memory raises `MemoryError`.
        """
        native, settings = self._native(time, params), _settings(layers, epsilon, max_steps)
        most = _memory.total() // 2
        try:
            return Crossings(*_core.scene.cast_all(native, origins, directions, t_min, t_max, settings, most))
        except MemoryError:
            raise MemoryError(
                f"the crossings do not fit in memory (cast_all takes up to {most / 1e9:.3g} GB); "
                "cast fewer rays at a time, or set t_max"
            ) from None

    def visibility(
        self,
        points: ArrayLike,
        directions: ArrayLike,
        weights: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        *,
        cosine: bool = False,
        max_distance: float = math.inf,
        layers: int | None = None,
        time: float = 0,
        params: Params = None,
        epsilon: float | None = None,
        max_steps: int | None = None,
    ) -> Floats:
        """For each point (..., 3), the sum of the weights of those directions in which nothing is in the way.

        A point may lie on a surface, and then counts as just outside it. One that is not finite gives NaN.

        Args:
            directions: (D, 3), away from the points, of any length. Every point looks along all of them.
            weights: One for each direction; by default 1, which counts the open directions.
            normals: One for each point. Directions that do not rise above it are closed. On a sheet it also
                says which side the point is on.
            cosine: Whether each weight is multiplied by the cosine to the normal, as irradiance is.
            max_distance: What lies further off is not in the way.
        """
        if _checks.choice("cosine", cosine, (True, False, np.True_, np.False_)) and normals is None:
            raise ValueError("cosine=True needs normals")
        return _core.scene.visibility(
            self._native(time, params),
            points,
            directions,
            1.0 if weights is None else weights,
            normals,
            _checks.positive("max_distance", max_distance, infinite=True),
            bool(cosine),
            _settings(layers, epsilon, max_steps),
        )

    def closest_point(
        self, points: ArrayLike, *, layers: int | None = None, time: float = 0, params: Params = None
    ) -> ClosestPoints:
        """The nearest point on any surface, for each of `points` (..., 3).

        It is exact on meshes, and wherever a field's value is the true distance. Elsewhere on a field it is
        the best of a search. A point that is not finite misses.
        """
        return ClosestPoints(*_core.scene.closest_point(self._native(time, params), points, _mask(layers)))

    def signed_distance(
        self, points: ArrayLike, *, layers: int | None = None, time: float = 0, params: Params = None
    ) -> Floats:
        """`closest_point(points).distance`, negated where the scene `contains` the point."""
        return _core.scene.signed_distance(self._native(time, params), points, _mask(layers))

    def contains(
        self, points: ArrayLike, *, layers: int | None = None, time: float = 0, params: Params = None
    ) -> NDArray[np.bool_]:
        """Whether each of `points` (..., 3) is inside any object.

        A point is inside a mesh if the faces wind more than half way around it, so holes and overlaps do no
        harm.
        """
        return _core.scene.contains(self._native(time, params), points, _mask(layers))


def marching(epsilon: float | None, max_steps: int | None) -> tuple[float | None, int]:
    return (
        None if epsilon is None else _checks.positive("epsilon", epsilon),
        DEFAULT_MAX_STEPS if max_steps is None else _checks.integer("max_steps", max_steps, 1, 10_000_000),
    )


def _mask(layers: int | None) -> int | None:
    return None if layers is None else _checks.integer("layers", layers, 0, ALL_LAYERS)


def _settings(
    layers: int | None, epsilon: float | None, max_steps: int | None
) -> tuple[int | None, float | None, int]:
    if layers is epsilon is max_steps is None:
        return _DEFAULT_SETTINGS
    return _mask(layers), *marching(epsilon, max_steps)
