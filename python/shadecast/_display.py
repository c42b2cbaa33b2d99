"""Pictures for people: colour maps for what is not colour, and images side by side."""

import dataclasses
import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _files, image
from ._rendering.render import render
from ._shown import Shown
from .frame import Frame
from .mesh import Mesh
from .scene import Scene
from .sdf import Shape, Shape2D, plot_slice
from .shadow_maps import ShadowMap
from .texture import Texture

Bytes = NDArray[np.uint8]

# From dark to light, so that it also reads in grey.
_RAMP_STOPS = np.array([(24, 16, 68), (52, 78, 152), (34, 150, 148), (138, 206, 92), (253, 240, 150)])
_SHEET_WIDTH = 1200
_GAP = 6
_CAPTION_HEIGHT = 20


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """What `show` returns. A notebook displays it.

    Attributes:
        pixels: sRGB bytes with straight alpha (height, width, 4).
    """

    pixels: Bytes

    def save(self, path: _files.PathLike) -> None:
        """Writes a PNG, JPEG or TIFF file."""
        image.save(path, self.pixels)

    def __repr__(self) -> str:
        return f"<Picture: {self.pixels.shape[1]} x {self.pixels.shape[0]}>"

    def _repr_png_(self) -> bytes:
        import PIL.Image

        file = io.BytesIO()
        PIL.Image.fromarray(self.pixels).save(file, "png", compress_level=2)
        return file.getvalue()


def show(*subjects: Any, **captioned: Any) -> Picture:
    """Frames, arrays, shapes, meshes, scenes and shadow maps side by side, or lists of them.

    A keyword is a caption. A frame shows every output, with a fitting colour map.

    An array with channels is colour, and so is a uint8
    or uint16 one without. Booleans are black and white, other integers are ids, and floats run from dark blue
    at the least to yellow at the greatest. NaN, infinities and negative ids are transparent. One picture
    keeps its size, and several shrink to fit a width of 1,200 pixels.
    """
    named = [("", subject) for subject in subjects] + list(captioned.items())
    panels = [panel for caption, subject in named for panel in _panels(caption, subject)]
    if not panels:
        raise TypeError("show needs something to show")
    (caption, pixels), *others = panels
    return Picture(_sheet(panels) if caption or others else pixels)


def output_pixels(frame: Frame, name: str) -> tuple[Bytes, str]:
    """One output as RGBA bytes, and the range that its colours span."""
    values = np.asarray(getattr(frame, name))
    if name == "ambient_occlusion":
        return rgba_bytes(values), ""
    if name == "normal":
        return _painted(values * 0.5 + 0.5, values.any(axis=-1)), ""
    if name == "position":
        return _position_pixels(values), ""
    if name == "uv":
        return _painted(np.dstack([values % 1, np.zeros(values.shape[:2])]), values.any(axis=-1)), ""
    if name in ("depth", "distance", "steps"):
        return _ramp(values, are_depths=name != "steps")
    return _array_pixels(values)


def _panels(caption: str, subject: Any) -> Iterator[tuple[str, Bytes]]:
    if (
        isinstance(subject, list | tuple)
        and subject
        and all(isinstance(each, Shown | Picture) for each in subject)
    ):
        for index, each in enumerate(subject):
            yield from _panels(caption and f"{caption} {index}", each)
        return
    if isinstance(subject, Shape2D):
        subject = plot_slice(subject)
    if isinstance(subject, Shape | Mesh | Scene):
        subject = render(subject, outputs="color", samples=4, width=480, height=360)
    if isinstance(subject, Frame):
        for name in subject.outputs:
            pixels, span = output_pixels(subject, name)
            words = caption, "" if subject.outputs == ("color",) else name, span
            yield " ".join(filter(None, words)), pixels
    elif isinstance(subject, ShadowMap):
        stride = math.ceil(subject.depth.shape[1] / 512)
        for index, depth in enumerate(np.asarray(subject.depth)):
            pixels, span = _ramp(depth[::stride, ::stride], are_depths=True)
            yield f"{caption} slice {index}: {span or 'empty'}".strip(), pixels
    else:
        pixels, span = _array_pixels(subject.pixels if isinstance(subject, Picture | Texture) else subject)
        yield f"{caption} {span}".strip(), pixels


def _array_pixels(subject: Any) -> tuple[Bytes, str]:
    values = image._checked_image(subject)
    if values.shape[2] > 1 or values.dtype in (np.uint8, np.uint16, bool):
        return rgba_bytes(values), ""
    values = values[..., 0]
    if values.dtype.kind == "f":
        return _ramp(values, are_depths=False)
    # Steps of the golden ratio keep the hues of neighbouring ids far apart.
    hues = (values[..., None] * 0.618034 + (0, 2 / 3, 1 / 3)) % 1
    shades = np.take((1, 0.8, 1, 0.7), values[..., None] % 4)  # hues nearly repeat after 13 and 21
    return _painted(shades * (0.58 + 0.36 * np.cos(2 * np.pi * hues)), values >= 0), ""


def rgba_bytes(subject: Any) -> Bytes:
    """A frame's colour, or a colour image, as sRGB bytes (height, width, 4)."""
    if isinstance(subject, Frame):
        if "color" not in subject.outputs:
            raise ValueError(f"{subject} has no color; sc.show makes a picture of its other outputs")
        return subject.to_uint8()
    values = image._checked_image(subject.pixels if isinstance(subject, Picture) else subject)
    if values.dtype.kind in "iu" and values.dtype not in (np.uint8, np.uint16):
        raise TypeError(f"colours must be linear floats, or sRGB uint8 or uint16, got {values.dtype}")
    values = image._storable(values, ".png", data=False)
    if values.dtype == np.uint16:
        values = np.rint(values / 257).astype(np.uint8)
    if values.shape[2] in (1, 3):
        values = np.dstack([values, np.full(values.shape[:2], 255, np.uint8)])
    return values[..., [0, 0, 0, 1]] if values.shape[2] == 2 else values


def _position_pixels(positions: NDArray[Any]) -> Bytes:
    """The axes share one scale, or the rounding of a floor's height would fill a channel."""
    seen = np.isfinite(positions).all(axis=-1)
    offsets = np.zeros(positions.shape)
    if seen.any():
        near = positions[seen] - np.median(positions[seen], axis=0)
        offsets[seen] = near / (np.quantile(np.abs(near).max(axis=-1), 0.9) or 1)
    return _painted(0.5 + offsets / 2, seen)


def _shares(values: NDArray[Any], *, logarithmic: bool = False) -> tuple[NDArray[np.float64], str]:
    """Where the values lie in their range. A long tail, such as a floor's horizon, is cut off."""
    finite = values[np.isfinite(values)].astype(np.float64)
    if not finite.size:
        return np.zeros(values.shape), ""
    with np.errstate(all="ignore"):  # the range itself may overflow
        low, most, high = np.quantile(finite, (0, 0.9, 1), method="nearest")
        cut = values.dtype.kind == "f" and most > low and high - low > 3 * (most - low)
        high = most if cut else high
        scale = np.log if logarithmic and low > 0 else np.asarray
        shares = (scale(values) - scale(low)) / (scale(high) - scale(low) or 1)
        shares = np.clip(np.nan_to_num(shares, nan=0), 0, 1)
    return shares, f"{low:.4g} to {high:.4g}{'+' if cut else ''}"


def _ramp(values: NDArray[Any], *, are_depths: bool) -> tuple[Bytes, str]:
    shares, span = _shares(values, logarithmic=are_depths)
    stops = _RAMP_STOPS[::-1] if are_depths else _RAMP_STOPS
    channels = [np.interp(shares, np.linspace(0, 1, len(stops)), each / 255) for each in stops.T]
    return _painted(np.dstack(channels), np.isfinite(values)), span


def _painted(shares: NDArray[Any], seen: Any) -> Bytes:
    """Shares of full brightness (height, width, 3) as bytes, with no gamma, and transparent where unseen."""
    return np.asarray(np.rint(np.dstack([shares, seen]).clip(0, 1) * 255) * seen[..., None], np.uint8)


def _sheet(panels: list[tuple[str, Bytes]]) -> Bytes:
    """Rows of at least three panels, which shrink to keep the sheet as narrow as a notebook."""
    import PIL.Image
    import PIL.ImageDraw
    import PIL.ImageFont

    font = PIL.ImageFont.load_default(14)
    captions, pictures = [caption for caption, _ in panels], [PIL.Image.fromarray(each) for _, each in panels]
    widest_caption = max(int(font.getlength(caption)) + 4 for caption in captions)
    fitting = _SHEET_WIDTH // (max(widest_caption, *(each.width for each in pictures)) + _GAP)
    rows = math.ceil(len(panels) / max(3, fitting))
    columns = math.ceil(len(panels) / rows)
    for picture in pictures:
        picture.thumbnail(((_SHEET_WIDTH + _GAP) // columns - _GAP, _SHEET_WIDTH), PIL.Image.Resampling.BOX)
    top = _CAPTION_HEIGHT * any(captions)
    across = max(widest_caption, *(each.width for each in pictures)) + _GAP
    down = max(each.height for each in pictures) + top + _GAP
    sheet = PIL.Image.new("RGBA", _checks.image_size(columns * across - _GAP, rows * down - _GAP))
    pen = PIL.ImageDraw.Draw(sheet)
    for index, (caption, picture) in enumerate(zip(captions, pictures, strict=True)):
        x, y = index % columns * across, index // columns * down
        sheet.paste(picture, (x, y + top))
        pen.text((x + 2, y + 2), caption, fill="#808080", font=font)  # legible on light and dark pages
    return np.array(sheet)
