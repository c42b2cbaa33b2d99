from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from .expr import Expr
from .light import Casters
from .mesh import Triangles
from .scene import Scene

INPUTS: dict[str, tuple[int, int]]
FIRST_INPUT: int
FIRST_SLOT: int

def identity(expressions: Sequence[Expr], /) -> bytes: ...

class Pattern:
    def __init__(self, graphs: Sequence[Expr], /) -> None: ...
    key: bytes
    slots: int
    reads: int
    parameters: list[str]

class Family:
    def __init__(self, members: Sequence[Pattern], /) -> None: ...
    varying: list[int]
    def roots(self) -> list[Expr]: ...

class Shader:
    def __init__(
        self, alpha: Expr, unlit: Sequence[Expr], per_light: Sequence[Expr], by_place: bool, /
    ) -> None: ...

class Traits:
    def __init__(
        self, role: int, sheer: bool, nearest_only: bool, mask: int, inside: int, outside: int, steps: int, /
    ) -> None: ...

class Appearance:
    def __init__(
        self, triangles: Triangles, colors: NDArray[np.float32], face_materials: NDArray[np.int32], /
    ) -> None: ...

class Palette:
    def __init__(
        self,
        groups: Sequence[tuple[Shader, Family]],
        materials: Sequence[tuple[int, int, Traits]],
        outfits: Sequence[tuple[int, int, Appearance | None]],
        worn: NDArray[np.int32],
        /,
    ) -> None: ...

class Programs:
    def __init__(self, palette: Palette, parameters: Mapping[str, float], /) -> None: ...

class SheerCasters(Casters):
    def __init__(self, scene: Scene, max_steps: int, programs: Programs, /) -> None: ...
