from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from .expr import Expr
from .light import AmbientOcclusion, Casters, Light
from .material import Programs
from .scene import Scene
from .space import PixelRays

class Settings:
    def __init__(
        self,
        samples: int,
        epsilon: float | None,
        max_steps: int,
        occlusion: AmbientOcclusion,
        occluded_lighting: bool,
        profiled: bool,
        /,
    ) -> None: ...

class Finish:
    def __init__(self, rgb: Sequence[Expr], /) -> None: ...

class Look:
    def __init__(
        self,
        programs: Programs | None,
        casters: Casters,
        lights: Sequence[Light],
        background: Sequence[float],
        finish: Finish | None,
        parameters: Mapping[str, float],
        /,
    ) -> None: ...

def render(
    scene: Scene,
    look: Look,
    camera: PixelRays,
    settings: Settings,
    images: dict[str, NDArray[Any]],
    /,
) -> tuple[int, int, dict[str, float]] | None: ...
