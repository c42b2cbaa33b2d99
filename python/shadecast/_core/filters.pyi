from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Image = NDArray[Any]

def normal_map_uint8(heights: _Image, wrap: bool, x_gain: float, y_gain: float, /) -> _Image: ...
def normal_map_uint16(heights: _Image, wrap: bool, x_gain: float, y_gain: float, /) -> _Image: ...
def normal_map_float32(heights: _Image, wrap: bool, x_gain: float, y_gain: float, /) -> _Image: ...
def sobel(image: _Image, reach: int, wrap: bool, squared: bool, /) -> NDArray[np.float32]: ...
def edges(
    width: int,
    height: int,
    normal: _Image | None,
    depth: _Image | None,
    ids: _Image | None,
    normal_threshold: float,
    depth_threshold: float,
    reach: int,
    /,
) -> NDArray[np.bool_]: ...
def outline(
    ids: _Image, depth: _Image, chosen: Sequence[int] | None, pixels: float, /
) -> NDArray[np.float32]: ...
