from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from .expr import Expr, Function

_Operand = tuple[str, NDArray[Any], int]

class Loop(Function):
    def __init__(self, count: int, body: Sequence[Expr], arguments: int) -> None: ...

class Gather(Function):
    def __init__(self, number: int, axes: int, channels: int) -> None: ...

class Kernel:
    def __init__(self, results: Sequence[Expr], inputs: int, /) -> None: ...
    def run(
        self,
        inputs: Sequence[_Operand],
        counters: Sequence[tuple[int, int]],
        tables: Sequence[_Operand],
        outputs: Sequence[_Operand],
        parameters: Mapping[str, float],
        precise: bool,
        /,
    ) -> None: ...
    def run_alike(
        self, arrays: tuple[object, ...], parameters: Mapping[str, float], /
    ) -> tuple[NDArray[Any], ...] | None: ...
    def parameter_names(self) -> list[str]: ...

def loop(steps: int, stop_and_next: Sequence[Expr], first: int, initial: Sequence[Expr], /) -> list[Expr]: ...
def substitute(roots: Sequence[Expr], replacements: Sequence[Expr], first: int, /) -> list[Expr]: ...
def real_array(value: object, name: str, /) -> NDArray[Any]: ...
def checked_out(out: object, shape: Sequence[int], /) -> NDArray[Any]: ...
def safe_from(out: NDArray[Any], array: NDArray[Any], /) -> NDArray[Any]: ...
