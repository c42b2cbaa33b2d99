from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .expr import Expr, Function

class Texture(Function):
    def __init__(
        self, pixels: NDArray[Any], filter: int, wrap: Sequence[int], by_alpha: bool, srgb: bool = False
    ) -> None: ...
    def sample(self, uv: object, level: object, /) -> NDArray[np.float32]: ...

class ScreenDerivative(Function):
    def __init__(self, axis: int) -> None: ...

class FunctionTangent(Function):
    def __init__(self, body: Sequence[Expr]) -> None: ...

def resolve_derivatives(roots: Sequence[Expr], seeds: Sequence[tuple[Expr, Expr, Expr]], /) -> list[Expr]: ...
