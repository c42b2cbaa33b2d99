from collections.abc import Callable, Mapping, Sequence

from .compute import Tape
from .light import Casters, DepthSettings, Light
from .material import Palette
from .render import Look, Settings
from .scene import Scene
from .space import PixelRays

# The address, the dtype's name, and the shape of a C-contiguous array.
_Array = tuple[int, str, Sequence[int]]

class DeviceMemory:
    def __init__(self, upload: Callable[[memoryview], object], /) -> None: ...
    def free_unused(self) -> None: ...

class DeviceScene:
    def __init__(self, scene: Scene, palette: Palette | None, memory: DeviceMemory, /) -> None: ...
    @property
    def program_count(self) -> int: ...

class KernelJob:
    @property
    def structure(self) -> bytes: ...
    @property
    def arguments(self) -> bytes: ...
    @property
    def block_count(self) -> int: ...
    @property
    def cost(self) -> float: ...
    def emit_module(self, for_cuda: bool, /) -> str: ...

def prepare_frame(
    scene: DeviceScene, look: Look, camera: PixelRays, settings: Settings, outputs: Sequence[str], /
) -> KernelJob: ...
def prepare_depths(
    scene: DeviceScene, casters: Casters, view: PixelRays, settings: DepthSettings, /
) -> KernelJob: ...
def prepare_floor(scene: DeviceScene, casters: Casters, light: Light, floor: PixelRays, /) -> KernelJob: ...
def prepare_shader(
    tape: Tape,
    parameters: Mapping[str, float],
    streams: Sequence[_Array],
    counter_axes: Sequence[int],
    tables: Sequence[_Array],
    width: int,
    height: int,
    memory: DeviceMemory,
    /,
) -> KernelJob: ...
def run_on_host(kernel: int, arguments: bytes, block_count: int, /) -> None: ...
