from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

class PixelRays:
    def __init__(
        self,
        origin: Sequence[Sequence[float]],
        direction: Sequence[Sequence[float]],
        width: int,
        height: int,
        near: float,
        far: float,
        /,
    ) -> None: ...

class _Kernel(Protocol):
    # A kernel with several outputs returns a tuple of arrays, which unpacks as an array does.
    def __call__(self, *inputs_then_out: object) -> NDArray[Any]: ...

def kernel(name: str, /, *input_names: str) -> _Kernel:
    """The kernel `name` of cpp/space/, whose errors call the inputs by these names.

    An input whose name starts with an underscore has no say in the dtype of the result.
    """
