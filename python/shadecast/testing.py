"""Comparing pictures in tests. With pytest, the fixture `render_snapshot` keeps the references too."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _files, image
from ._display import Bytes, rgba_bytes

__all__ = ["assert_image_close"]


def assert_image_close(
    actual: Any,
    expected: Any,
    *,
    tolerance: float = 3,
    outliers: float = 0.002,
    folder: _files.PathLike | None = None,
) -> None:
    """Raises AssertionError unless two pictures look the same, and then writes both and their difference.

    Each is a frame, a colour image, what `show` returns, or an image file. They are compared as 8-bit sRGB,
    and colour counts only as far as it is opaque. The defaults allow for another processor's rounding.

    Args:
        tolerance: By how many of the 255 levels any pixel's channels may differ.
        outliers: The share of pixels that may differ by more, as those on an outline can. They count against
            the pixels that are not background, so that a small subject is checked as well as a large one.
        folder: Where to write expected.png, actual.png and difference.png; by default a new temporary one.
    """
    import tempfile

    __tracebackhide__ = True
    _checks.positive("tolerance", tolerance, or_zero=True)
    if not 0 <= _checks.number("outliers", outliers) < 1:
        raise ValueError(f"outliers must be a share, at least 0 and less than 1, got {outliers:g}")
    pictures = {"actual": _pixels("actual", actual), "expected": _pixels("expected", expected)}
    got, wanted = map(_premultiplied, pictures.values())
    if got.shape != wanted.shape:
        problem = "the picture is {1} x {0}, but should be {4} x {3}".format(*got.shape, *wanted.shape)
    else:
        difference = np.abs(got - wanted).max(axis=-1)
        wrong, allowed = difference > tolerance, int(outliers * _foreground(wanted))
        if wrong.sum() <= allowed:
            return
        problem = (
            f"{wrong.sum():,} pixels differ by more than {tolerance:g} of 255 levels, and by up to "
            f"{difference.max():.0f}; {allowed:,} may"
        )
        faded = 170 + (wanted[..., :3].mean(axis=-1) + 255 - wanted[..., 3]) / 3
        pictures["difference"] = np.where(wrong[..., None], (255, 0, 0), faded[..., None]).astype(np.uint8)
    place = Path(tempfile.mkdtemp(prefix="shadecast-") if folder is None else folder)
    place.mkdir(parents=True, exist_ok=True)
    for name, pixels in pictures.items():
        image.save(place / f"{name}.png", pixels)
        problem += f"\n  {name}: {place / name}.png"
    raise AssertionError(problem)


def _pixels(name: str, picture: Any) -> Bytes:
    if isinstance(picture, str | os.PathLike):
        picture = image.load(picture)
    values = np.asarray(getattr(picture, "color", getattr(picture, "pixels", picture)))
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise AssertionError(f"{name} holds NaN or infinity; to compare depths as a picture, use sc.show")
    if values.dtype.kind == "f" and values.ndim == 2 and ((values < 0) | (values > 1.001)).any():
        raise ValueError(
            f"{name} is no grey image, as it leaves [0, 1]; to compare it as a picture, use sc.show"
        )
    return rgba_bytes(picture)


def _premultiplied(pixels: Bytes) -> NDArray[np.float32]:
    result = pixels.astype(np.float32)
    result[..., :3] *= result[..., 3:] / 255
    return result


def _foreground(pixels: NDArray[np.float32]) -> int:
    """The number of pixels that are not of the commonest colour."""
    _, counts = np.unique(pixels.astype(np.uint8, order="C").view(np.uint32), return_counts=True)
    return int(counts.sum() - counts.max())
