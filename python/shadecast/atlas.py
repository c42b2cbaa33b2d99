"""Packing many images into one texture."""

import math
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _files, _stored, color
from .math._value import Value
from .texture import Filter, Texture, checked_pixels


class Atlas(_stored.Stored):
    """Images packed side by side, unscaled, so that objects which use them can share one program.

    Args:
        images: Arrays or paths, as for `Texture`. Their dtypes and channels may differ.
        padding: How many pixels each image's edge is drawn out by. Neighbours stay apart in the mip levels
            whose texels are up to about half as wide.
        data, filter: As for `Texture`.

    Attributes:
        texture: The packed image.
        rectangles: (images, 4), in their given order: the u and v of each one's bottom left corner, and then
            of its top right.
    """

    def __init__(
        self,
        images: Iterable[ArrayLike | _files.PathLike],
        *,
        padding: int = 4,
        data: bool = False,
        filter: Filter = "mipmap",
    ) -> None:
        if isinstance(images, str) or not isinstance(images, Iterable):
            raise TypeError(f"images must be several arrays or paths, got {reprlib.repr(images)}")
        padding = _checks.integer("padding", padding, 0, 1024)
        parts = _alike([checked_pixels(each) for each in images], data)
        sizes = np.array([part.shape[1::-1] for part in parts])
        corners, (width, height) = _shelves(sizes + 2 * padding)
        _checks.image_size(width, height)
        pixels = np.zeros((height, width, parts[0].shape[2]), parts[0].dtype)
        if pixels.shape[2] in (2, 4):  # so that the gaps do not make opaque images count as transparent
            pixels[..., -1] = _full(pixels)
        for part, (x, y) in zip(parts, corners, strict=True):
            padded = np.pad(part, [(padding, padding), (padding, padding), (0, 0)], "edge")
            pixels[y : y + len(padded), x : x + padded.shape[1]] = padded
        self.texture = Texture(pixels, data=data, filter=filter, wrap="clamp")
        (left, top), (right, bottom) = (corners + padding).T, (corners + padding + sizes).T
        self.rectangles: NDArray[np.float64] = np.column_stack(
            [left / width, 1 - bottom / height, right / width, 1 - top / height]
        )

    def uv(self, index: int, uv: Any) -> Any:
        """Coordinates in image `index`, traced or an array (..., 2), as coordinates in `texture`."""
        low, high = self.rectangles[_checks.integer("index", index, 0, len(self.rectangles) - 1)].reshape(
            2, 2
        )
        return (uv if isinstance(uv, Value) else np.asarray(uv)) * (high - low) + low

    def __repr__(self) -> str:
        return f"<Atlas: {len(self.rectangles):,} images in {self.texture.width} x {self.texture.height}>"

    def _describe(self) -> dict[str, Any]:
        return {"texture": self.texture, "rectangles": self.rectangles}

    @classmethod
    def _restore(cls, description: dict[str, Any]) -> "Atlas":
        atlas = object.__new__(cls)
        atlas.texture, atlas.rectangles = description["texture"], description["rectangles"]
        return atlas


def _full(pixels: NDArray[Any]) -> int:
    return 1 if pixels.dtype.kind == "f" else int(np.iinfo(pixels.dtype).max)


def _alike(parts: list[NDArray[Any]], data: bool) -> list[NDArray[Any]]:
    """The images in one dtype and with the same channels."""
    if not parts:
        raise ValueError("images must hold at least one image")
    if len({part.dtype for part in parts}) > 1:
        scaled = [part / np.float32(_full(part)) for part in parts]
        parts = [
            new if data or old.dtype.kind == "f" else color.to_linear(new)
            for old, new in zip(parts, scaled, strict=True)
        ]
    counts = {part.shape[2] for part in parts}
    if len(counts) == 1:
        return parts
    if data:
        raise ValueError(f"images of data must all have the same channels, got {sorted(counts)}")

    def widened(part: NDArray[Any]) -> NDArray[Any]:
        result = np.full((*part.shape[:2], 4 if counts & {2, 4} else 3), _full(part), part.dtype)
        result[..., :3] = part[..., :3] if part.shape[2] > 2 else part[..., :1]
        if part.shape[2] in (2, 4):
            result[..., 3] = part[..., -1]
        return result

    return [widened(part) for part in parts]


def _shelves(sizes: NDArray[Any]) -> tuple[NDArray[Any], tuple[int, int]]:
    """Each rectangle's top left corner, and the size of the whole: rows of the tallest first, near square."""
    limit = max(int(sizes[:, 0].max()), math.ceil(1.1 * math.sqrt(sizes.prod(axis=1).sum())))
    corners = np.zeros_like(sizes)
    x = y = bottom = 0
    for index in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[index].tolist()
        if x + width > limit:
            x, y = 0, bottom
        corners[index] = x, y
        x, bottom = x + width, max(bottom, y + height)
    return corners, (int((corners + sizes)[:, 0].max()), bottom)
