from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .mesh import Geometry

class Object:
    def __init__(
        self, geometry: Geometry, row_major: Sequence[float], id: int, layers: int, cast_shadows: bool, /
    ) -> None: ...

class RayArguments:
    def __init__(
        self,
        origins: object,
        directions: object,
        t_min: object,
        t_max: object,
        epsilon: float | None,
        max_steps: int,
        /,
    ) -> None: ...

class Scene:
    def __init__(self, objects: Sequence[Object], /) -> None: ...
    def focus(self) -> NDArray[np.float64]: ...
    def cast(self, rays: RayArguments, /) -> dict[str, NDArray[Any]]: ...
    def occluded(self, rays: RayArguments, /) -> NDArray[np.bool_]: ...
