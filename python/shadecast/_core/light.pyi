from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .scene import Scene
from .space import PixelRays

GUARD_TEXELS: int

def caster_bounds(
    scene: Scene, layers: int, axes: Sequence[float], /
) -> tuple[NDArray[np.float64], bool]: ...
def cast_depths(
    casters: Casters, view: PixelRays, settings: DepthSettings, out: NDArray[np.float32], /
) -> None: ...
def cast_onto_floor(
    casters: Casters, light: Light, floor: PixelRays, out: NDArray[np.float32], /
) -> None: ...
def outline(faces: NDArray[np.uint32], /) -> NDArray[np.uint32]: ...
def pieces(faces: NDArray[np.uint32], /) -> NDArray[np.uint32]: ...

class Casters:
    def __init__(self, scene: Scene, max_steps: int, /) -> None: ...

class CasterBias:
    def __init__(self, depth: float, normal: float, slope: float, /) -> None: ...

class DepthSettings:
    def __init__(
        self, layers: int, epsilon: float | None, bias: CasterBias | None, writes_visibility: bool, /
    ) -> None: ...

class ShadowFilter:
    def __init__(self, half_width: float, tent: bool, /) -> None: ...

class ShadowSlice:
    def __init__(
        self,
        view_from_map: Sequence[Sequence[float]],
        focal: float,
        centre: Sequence[float],
        radius: float,
        /,
    ) -> None: ...

class ShadowMap:
    def __init__(
        self,
        depths: object,
        address: int,
        shape: Sequence[int],
        origin: Sequence[float],
        perspective: bool,
        slices: Sequence[ShadowSlice],
        fade_start: float,
        fade_end: float,
        filter: ShadowFilter,
        biased: bool,
        partial: bool,
        /,
    ) -> None: ...
    def sample(
        self, points: ArrayLike, normals: ArrayLike | None, filter: ShadowFilter, strength: float, /
    ) -> NDArray[np.floating[Any]]: ...
    def slices(self, points: ArrayLike, /) -> NDArray[np.int32]: ...

class SpotCone:
    def __init__(self, axis: Sequence[float], cos_outer: float, sharpness: float, /) -> None: ...

class Shadows:
    def __init__(self, strength: float, layers: int, radius: float, samples: int, /) -> None: ...

class Light:
    def __init__(
        self,
        vector: Sequence[float],
        positional: bool,
        color: Sequence[float],
        range: float,
        cone: SpotCone,
        layers: int,
        shadows: Shadows,
        shadow_map: ShadowMap | None,
        /,
    ) -> None: ...

class AmbientOcclusion:
    def __init__(self, distance: float, samples: int, direct_strength: float, layers: int, /) -> None: ...
