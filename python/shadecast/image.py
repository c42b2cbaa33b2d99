"""Image files and filters.

An array's dtype says what it holds, never its values: floats are linear, and uint8 and uint16 colours are
sRGB. Alpha is straight. Images are (height, width) or (height, width, channels) with row 0 on top, and the
channels are grey, grey and alpha, RGB or RGBA.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _files, color
from ._filters import height_mesh, normal_map, sobel
from ._waiting import interruptibly

__all__ = ["height_mesh", "load", "normal_map", "save", "sobel"]

Pixels = NDArray[Any]

_JPEG = ("uint8",)
_TIFF = ("uint8", "uint16", "uint32", "int8", "int16", "int32", "float32", "float64")
_STORED_DTYPES = {
    ".png": ("uint8", "uint16"),
    ".exr": ("float32", "uint32", "int32"),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
_COLOR_CHANNELS = {1: ("Y",), 2: ("Y", "A"), 3: ("R", "G", "B"), 4: ("R", "G", "B", "A")}
_STRAIGHT_ALPHA = "oiio:UnassociatedAlpha"
_STRAIGHT_LAYER = "straight."
_PNG_SUB_FILTER = 16
_MANY_VALUES = 1 << 22  # more may keep Ctrl-C waiting
# For each EXIF orientation: whether to transpose, then the step along rows and along columns.
_UPRIGHT = {
    2: (0, 1, -1),
    3: (0, -1, -1),
    4: (0, -1, 1),
    5: (1, 1, 1),
    6: (1, 1, -1),
    7: (1, -1, -1),
    8: (1, -1, 1),
}


def load(path: _files.PathLike, *, linear: bool = False, channel: str | None = None) -> Pixels:
    """The pixels of a PNG, EXR, JPEG, TIFF or any other file that OpenImageIO reads.

    By default the values are the file's own, in its dtype: uint8 or uint16 from a PNG, float32 from an EXR.
    Nothing is gamma-converted, so heights and normals are right, and `save` writes the same pixels again.
    Palettes are expanded, alpha is made straight and photographs are turned upright. Colour profiles and
    gamma tags are ignored. One channel gives (height, width), more give (height, width, channels).

    Args:
        linear: Return linear float32 colour, decoding uint8 and uint16 as sRGB. Not for heights or normals.
        channel: Return only the channel of this name, such as "Z". Without it, an EXR file that holds R, G
            and B among other channels gives its colour and alpha.
    """
    file = _files.checked_path(path)
    channels = _read_straight(file)
    names = list(channels)
    if channel is not None:
        names = [_checks.choice("channel", channel, names)]
    elif {"R", "G", "B"} <= set(names) and file.suffix.lower() == ".exr":
        names = [name for name in "RGBA" if name in channels]
    pixels = np.stack([channels[name] for name in names], axis=-1)
    if linear and pixels.dtype.kind != "f":
        if not _holds_color(pixels):
            raise ValueError(f"linear=True needs colour, but '{file}' holds {pixels.dtype} values")
        pixels = pixels / np.float32(np.iinfo(pixels.dtype).max)
        if names != ["A"]:
            color.to_linear(pixels, out=pixels)
    pixels = pixels.astype(np.float32, copy=False) if linear else pixels
    return pixels[..., 0] if len(names) == 1 else pixels


def save(path: _files.PathLike, pixels: ArrayLike, *, data: bool = False) -> None:
    """Writes PNG, EXR, JPEG or TIFF, as the extension says. A failure leaves an old file intact.

    Floats are linear colour. PNG and JPEG get them clamped and encoded as 8-bit sRGB, so 0.5 becomes 188; EXR
    (float32) and TIFF keep them as they are, infinities too. Integers are stored as they are, in a format
    that can hold their dtype, and booleans as black and white. JPEG is lossy and drops alpha.

    Args:
        data: The values are not colour but heights, normals or the like, and are never gamma-converted or
            multiplied by a last channel. Floats for a PNG must lie in [0, 1], and are stored in 16 bits.
    """
    file = _files.checked_path(path, _STORED_DTYPES)
    extension = file.suffix.lower()
    given = _checked_image(pixels)
    image = _storable(given, extension, data)
    is_clamped_grey = given.shape[2] == 1 and given.dtype.kind == "f" and image.dtype == np.uint8
    if is_clamped_grey and 1 <= given.min() < given.max():
        raise ValueError(
            f"pixels run from {given.min():g} to {given.max():g}, which a {extension} file would show as "
            "plain white; use an EXR or TIFF file to keep them, or sc.show(pixels).save(path) for a picture"
        )
    count = image.shape[2]
    names = _COLOR_CHANNELS[count]
    if "A" in names and _STORED_DTYPES[extension] == _JPEG:
        image, names = image[..., :-1], names[:-1]
    elif "A" in names and extension != ".png" and (data or not _holds_color(image)):
        names = tuple(f"channel{index}" for index in range(count))
    if extension == ".exr" and image.dtype != np.uint32:
        _save_channels(file, {name: image[..., index] for index, name in enumerate(names)})
    else:
        _write(file, image, names)


def _save_channels(path: _files.PathLike, channels: Mapping[str, ArrayLike]) -> None:
    """Writes named (height, width) arrays as one EXR file. R, G, B and A are linear, with straight alpha.

    Every channel becomes float32, as compositors expect. That holds integers up to 2²⁴; larger ones raise.
    """
    file = _files.checked_path(path, [".exr"])
    planes: dict[str, Pixels] = {}
    shape: tuple[int | None, ...] = (None, None)
    for name, values in channels.items():
        plane = _checks.array(f"channel {name}", values, shape, kinds="fiub")
        shape = plane.shape
        if plane.dtype.kind in "iu" and max(int(plane.max(initial=0)), -int(plane.min(initial=0))) > 1 << 24:
            raise ValueError(
                f"channel {name} holds integers beyond 2**24, which EXR would round; use a TIFF file"
            )
        planes[name] = plane.astype(np.float32, copy=False)
    if "A" in planes:
        planes = _premultiplied(planes)
    _write(file, _checked_image(np.stack(list(planes.values()), axis=-1), any_channels=True), tuple(planes))


def _read_straight(file: Path) -> dict[str, Pixels]:
    channels, premultiplied = _read(file)
    return _unpremultiplied(channels) if premultiplied and "A" in channels else channels


def _holds_color(image: Pixels) -> bool:
    return image.dtype.kind == "f" or image.dtype in (np.uint8, np.uint16)


def _checked_image(pixels: ArrayLike, *, any_channels: bool = False) -> Pixels:
    """`pixels` as (height, width, channels)."""
    image = np.asarray(pixels)
    if image.dtype.kind not in "fiub":
        advice = "; call its own save, or pass one of its arrays" if hasattr(pixels, "save") else ""
        raise TypeError(
            f"pixels must hold real numbers, got {type(pixels).__name__} of dtype {image.dtype}{advice}"
        )
    if image.ndim != 2 and not (image.ndim == 3 and (any_channels or image.shape[2] in _COLOR_CHANNELS)):
        raise ValueError(
            f"pixels must have shape (height, width) or (height, width, 1 to 4), got {image.shape}"
        )
    _checks.image_size(image.shape[1], image.shape[0])
    return np.atleast_3d(image).astype(image.dtype.newbyteorder("="), copy=False)


def _storable(image: Pixels, extension: str, data: bool) -> Pixels:
    """`image` in a dtype that the format holds."""
    dtypes = _STORED_DTYPES[extension]
    if image.dtype == bool:
        return image.astype(np.float32) if "uint8" not in dtypes else image * np.uint8(255)
    if image.dtype.name in dtypes:
        return image
    if image.dtype.kind == "f":
        if "float32" in dtypes:
            return image.astype(np.float32)
        if not data:
            return color.encode(image)
        if not 0 <= image.min() <= image.max() <= 1:
            raise ValueError(
                f"pixels must lie in [0, 1] to be saved as {extension} data, got {image.min():g} to "
                f"{image.max():g}; scale them, or use an EXR or TIFF file"
            )
        return np.asarray(np.rint(image * np.float64(np.iinfo(dtypes[-1]).max)), dtypes[-1])
    if image.itemsize == 8 and "int32" in dtypes and np.array_equal(narrow := image.astype(np.int32), image):
        return narrow
    integers = " or ".join(name for name in dtypes if "int" in name)
    raise TypeError(
        f"pixels for a {extension} file must be floats or {integers}, got {image.dtype}; "
        "convert them, or use a TIFF file, which holds integers of up to 32 bits"
    )


def _times_alpha(straight: Pixels, alpha: Pixels) -> Pixels:
    with np.errstate(all="ignore"):
        return np.where(alpha == 0, 0, straight * alpha)


def _over_alpha(premultiplied: Pixels, alpha: Pixels) -> Pixels:
    with np.errstate(all="ignore"):
        if alpha.dtype.kind == "f":
            return np.where(alpha == 0, premultiplied, premultiplied / alpha)
        full = np.iinfo(alpha.dtype).max
        return np.asarray(np.rint(premultiplied / np.maximum(alpha, 1) * full).clip(0, full), alpha.dtype)


def _premultiplied(channels: dict[str, Pixels]) -> dict[str, Pixels]:
    """Colour times alpha, as EXR's readers expect, plus a layer of what dividing would not restore."""
    result, alpha = dict(channels), channels["A"]
    for name in (name for name in "RGBY" if name in channels):
        result[name] = _times_alpha(channels[name], alpha)
        lost = _over_alpha(result[name], alpha) != channels[name]
        if lost.any():
            result[_STRAIGHT_LAYER + name] = np.where(lost, channels[name], 0)
    return result


def _unpremultiplied(channels: dict[str, Pixels]) -> dict[str, Pixels]:
    result, alpha = dict(channels), channels["A"]
    for name in (name for name in "RGBY" if name in channels):
        result[name] = _over_alpha(channels[name], alpha)
        if (kept := result.pop(_STRAIGHT_LAYER + name, None)) is not None:
            # Another program may have changed the colour and passed this layer along.
            current = (kept != 0) & (_times_alpha(kept, alpha) == channels[name])
            result[name] = np.where(current, kept, result[name])
    return result


@contextlib.contextmanager
def _without_exr_threads() -> Iterator[None]:
    """Once OpenEXR has started its pool of threads, it hangs in any process forked from this one."""
    import OpenImageIO as oiio

    previous = oiio.get_int_attribute("exr_threads")
    oiio.attribute("exr_threads", -1)
    try:
        yield
    finally:
        oiio.attribute("exr_threads", previous)


@_without_exr_threads()
def _read(file: Path) -> tuple[dict[str, Pixels], bool]:
    """A file's channels, upright, and whether its colour is premultiplied."""
    import OpenImageIO as oiio

    file.open("rb").close()  # raises the usual error for a missing or forbidden file
    options = oiio.ImageSpec()
    options.attribute(_STRAIGHT_ALPHA, 1)
    reader = oiio.ImageInput.open(str(file), options)
    if reader is None:
        raise ValueError(f"cannot load '{file}': {oiio.geterror()}")
    size = reader.spec().image_pixels() * reader.spec().nchannels
    return interruptibly(lambda: _read_opened(reader, file), is_long=size > _MANY_VALUES)


def _read_opened(reader: Any, file: Path) -> tuple[dict[str, Pixels], bool]:
    import OpenImageIO as oiio

    try:
        spec = reader.spec()
        if spec.deep or spec.depth > 1:
            raise ValueError(f"cannot load '{file}': deep and volume images are not supported")
        if spec.width * spec.height * max(spec.nchannels, 4) > 4 * _checks.MAX_IMAGE_PIXELS:
            raise ValueError(
                f"cannot load '{file}': {spec.width} x {spec.height} x {spec.nchannels} is more than "
                f"{_checks.MAX_IMAGE_PIXELS:,} pixels of four channels"
            )
        # Channels of different types are read apart, as OpenImageIO would scale integers to [0, 1].
        runs = [(index, index + 1) for index in range(len(spec.channelformats))] or [(0, spec.nchannels)]
        planes: list[Pixels] = []
        for start, stop in runs:
            stored = spec.channelformat(start)
            pixels = reader.read_image(
                0, 0, start, stop, oiio.TypeFloat if stored == oiio.TypeHalf else stored
            )
            if pixels is None or reader.has_error:
                raise ValueError(f"cannot load '{file}': {reader.geterror()}")
            transpose, down, across = _UPRIGHT.get(spec.get_int_attribute("Orientation"), (0, 1, 1))
            planes.extend(pixels.transpose(2, transpose, 1 - transpose)[:, ::down, ::across])
        premultiplied = reader.format_name() in ("openexr", "tiff") and not spec.get_int_attribute(
            _STRAIGHT_ALPHA
        )
        return dict(zip(spec.channelnames, planes, strict=True)), premultiplied
    finally:
        reader.close()


@_without_exr_threads()
def _write(file: Path, image: Pixels, names: tuple[str, ...]) -> None:
    import OpenImageIO as oiio

    height, width, count = image.shape
    stored = "double" if image.dtype == np.float64 else image.dtype.name.removesuffix("32")
    spec = oiio.ImageSpec(width, height, count, oiio.TypeDesc(stored))
    spec.channelnames = names
    spec.alpha_channel = names.index("A") if "A" in names else -1
    if file.suffix.lower() == ".png":
        # Five times as quick as the default on a 1080p frame, for a file a quarter larger.
        spec.attribute("png:compressionLevel", 1)
        spec.attribute("png:filter", _PNG_SUB_FILTER)
    if file.suffix.lower() != ".exr":
        spec.attribute(_STRAIGHT_ALPHA, 1)
    with _files.replacing(file) as scratch:
        writer = oiio.ImageOutput.create(file.suffix[1:].lower())
        if writer is None:
            raise OSError(oiio.geterror())
        opened = writer.open(str(scratch), spec)

        def write_and_close() -> bool:
            written = opened and writer.write_image(np.ascontiguousarray(image))
            return bool(writer.close() and written)

        if not interruptibly(write_and_close, is_long=image.size > _MANY_VALUES):
            raise OSError(writer.geterror())
        # OpenImageIO can report success for a file that a full disk cut short. Writing more reveals that.
        size = scratch.stat().st_size
        with scratch.open("ab") as probe:
            probe.write(bytes(1 << 16))
        os.truncate(scratch, size)
