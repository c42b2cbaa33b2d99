from collections.abc import Callable, Sequence

from .mesh import Triangles
from .sdf import Field

MOST_NODES: int

class Lattice:
    def __init__(self, origin: Sequence[float], cell: float, nodes: Sequence[int], /) -> None: ...

def estimate(field: Field, lattice: Lattice, /) -> tuple[float, float]: ...
def triangulate(
    field: Field, lattice: Lattice, crease_angle: float, report: Callable[[float], None], /
) -> Triangles: ...
