"""Images and meshes made from other images. `sc.image` exports these."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _checks, _core

if TYPE_CHECKING:
    from .mesh import Mesh

Spacing = float | tuple[float, float]
_BORDERS = ("clamp", "wrap")
_NORMAL_MAPS = {
    "uint8": _core.filters.normal_map_uint8,
    "uint16": _core.filters.normal_map_uint16,
    "float32": _core.filters.normal_map_float32,
}


def normal_map(
    height: ArrayLike,
    strength: float = 1,
    *,
    spacing: Spacing = 1,
    border: str = "clamp",
    green: str = "up",
    dtype: DTypeLike = np.uint8,
) -> NDArray[Any]:
    """The tangent-space normal map (rows, columns, 3) of a height map, from central differences.

    It holds (normal + 1) / 2, so flat ground is (128, 128, 255). Next to a NaN or an infinity it is flat.

    Args:
        height: (rows, columns). Floats are taken as they are; uint8 and uint16 run from 0 to 1.
        strength: Multiplies the heights. Below 0, bumps become dents.
        spacing: The distance between pixels, or (across, down), in the heights' units.
        border: "clamp" repeats the last pixel, and "wrap" is for a map that tiles.
        green: "up" for OpenGL, glTF, Unity and shadecast; "down" for Direct3D and Unreal.
        dtype: uint8, uint16 or float32. Save a float map with `data=True`.
    """
    make = _NORMAL_MAPS[_checks.choice("dtype", np.dtype(dtype).name, _NORMAL_MAPS)]
    gain, (across, down) = -_checks.number("strength", strength) / 2, _spacings(spacing)
    flip = 1 if _checks.choice("green", green, ("up", "down")) == "up" else -1
    wrap = _checks.choice("border", border, _BORDERS) == "wrap"
    return make(_heights(height), wrap, gain / across, flip * gain / down)


def sobel(
    image: ArrayLike, thickness: int = 1, *, squared: bool = False, border: str = "clamp"
) -> NDArray[np.float32]:
    """The size of Sobel's gradient (rows, columns), over all channels together. A step of 1 gives 4.

    Args:
        image: Up to four channels. Floats are taken as they are; uint8 and uint16 run from 0 to 1.
        thickness: How many pixels away the neighbours are sampled.
        squared: Give the sum of Gx² + Gy² over the channels, not its root.
        border: "clamp" or "wrap".
    """
    reach = _checks.integer("thickness", thickness, 1, _checks.MAX_IMAGE_SIDE)
    wrap = _checks.choice("border", border, _BORDERS) == "wrap"
    return _core.filters.sobel(_pixels("image", image), reach, wrap, bool(squared))


def height_mesh(height: ArrayLike, strength: float = 1, *, spacing: Spacing = 1) -> "Mesh":
    """A terrain with a vertex for each pixel, centred on the origin in x and z, with heights along +y.

    Row 0 lies toward -z, and the UVs put each pixel of an image of the same size on its vertex. The arguments
    are those of `normal_map`.
    """
    from . import math as m
    from ._kernel import Kernel
    from .mesh import Mesh

    heights = _heights(height)[..., 0]
    rows, columns = heights.shape
    if min(rows, columns) < 2:
        raise ValueError(f"height must have at least 2 rows and 2 columns, got {heights.shape}")
    if not np.isfinite(heights).all():
        raise ValueError("height must be finite to make a mesh")
    full = np.iinfo(heights.dtype).max if heights.dtype.kind == "u" else 1
    scale, (across, down) = _checks.number("strength", strength) / full, _spacings(spacing)

    def vertex(h: m.Value, *, index: Any) -> tuple[m.Value, m.Value]:
        x, z = index[1] + 0.5, index[0] + 0.5
        return m.vec3((x - columns / 2) * across, h * scale, (z - rows / 2) * down), m.vec2(
            x / columns, 1 - z / rows
        )

    vertices, uv = Kernel(vertex)(heights, dtype=np.float64)
    quad = np.array([0, columns, columns + 1, 0, columns + 1, 1], np.uint32)
    first_row = (np.arange(columns - 1, dtype=np.uint32)[:, None] + quad).ravel()
    faces = np.arange(0, (rows - 1) * columns, columns, dtype=np.uint32)[:, None] + first_row
    return Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), uv.reshape(-1, 2), crease_angle=180)


def _spacings(spacing: Spacing) -> tuple[float, float]:
    across, down = _checks.array("spacing", spacing, (2,)) if np.ndim(spacing) else (spacing, spacing)
    return _checks.positive("spacing", across), _checks.positive("spacing", down)


def _pixels(name: str, value: ArrayLike) -> NDArray[Any]:
    """`value` as C-ordered (rows, columns, channels), in a dtype that the core reads."""
    image = _checks.array(name, value, (None,) * (3 if np.ndim(value) == 3 else 2), kinds="fiub")
    image = np.atleast_3d(image)
    if not 1 <= image.shape[2] <= 4 or image.size == 0:
        raise ValueError(f"{name} must have some pixels, and 1 to 4 channels, got shape {np.shape(value)}")
    _checks.image_size(image.shape[1], image.shape[0])
    kept = image.dtype.name in ("uint8", "uint16", "float32")
    return np.require(image, image.dtype.name if kept else np.float64, ["C", "A"])


def _heights(value: ArrayLike) -> NDArray[Any]:
    heights = _pixels("height", value)
    if heights.shape[2] != 1:
        raise ValueError(
            f"height must have one channel, got shape {heights.shape}; pick one, as in height[..., 0]"
        )
    return heights
