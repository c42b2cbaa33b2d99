"""Frames streamed to GIF, MP4 or numbered files."""

import base64
import dataclasses
import itertools
import operator
import re
import reprlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _files, _progress, image
from ._display import Bytes, Picture, rgba_bytes, show
from ._many import render_many
from ._orbit import orbit
from .camera import Camera
from .frame import Frame
from .scene import Geometry, Scene

_NUMBER = re.compile("#+")
_MAX_GIF_FPS = 50  # browsers slow a faster one to 10
_MAX_INLINE_BYTES = 30_000_000


@dataclasses.dataclass(frozen=True)
class Animation:
    """A saved animation. A notebook plays a GIF or an MP4 file, and shows a few of numbered files.

    Attributes:
        paths: The file, or the numbered files in order.
        count: The number of frames.
    """

    paths: tuple[Path, ...]
    count: int

    def __repr__(self) -> str:
        return f"<Animation: {self.count:,} frames in '{self.paths[0]}'{' ...' * (len(self.paths) > 1)}>"

    def _repr_html_(self) -> str | None:
        tag = {
            ".gif": '<img alt="animation" src="data:image/gif;base64,{}">',
            ".mp4": '<video controls autoplay loop muted src="data:video/mp4;base64,{}"></video>',
        }.get(self.paths[0].suffix.lower())
        if tag is None or self.paths[0].stat().st_size > _MAX_INLINE_BYTES:
            return None
        return tag.format(base64.b64encode(self.paths[0].read_bytes()).decode())

    def _repr_png_(self) -> bytes | None:
        if self.paths[0].suffix.lower() in _WRITERS:
            return None
        return show(*map(image.load, self.paths[:: -(-self.count // 4)]))._repr_png_()


def save_animation(
    path: _files.PathLike,
    frames: Iterable[Frame | Picture | ArrayLike],
    fps: float = 25,
    *,
    progress: bool = True,
) -> Animation:
    """Writes frames, or colour images of one size, as they arrive. A failure leaves an old GIF or MP4 intact.

    Args:
        path: A GIF or an MP4 file, in which transparency is white; MP4 needs the extra `video`. Or a name for
            image files, such as "frames/####.exr", where the #s become the frame's number, counted from 0.
        fps: Frames per second.
        progress: Whether long work shows a bar in a terminal or a notebook.
    """
    file = _files.checked_path(path, [*_WRITERS, *image._STORED_DTYPES]).absolute()
    writer = _WRITERS.get(file.suffix.lower())
    if writer is None and not _NUMBER.search(file.name):
        raise ValueError(f"path must be a .gif or .mp4 file, or have #### for the frame number, got '{path}'")
    most = _MAX_GIF_FPS if writer is _write_gif else 1000
    if not 0.01 <= _checks.number("fps", fps) <= most:
        raise ValueError(f"fps must be from 0.01 to {most} for a {file.suffix} file, got {fps:g}")
    if not isinstance(frames, Iterable):
        raise TypeError(f"frames must be a list or an iterator of frames, got {reprlib.repr(frames)}")
    total = operator.length_hint(frames)
    stream = _progress.track(frames, "saving", total, enabled=progress and total > 0)
    if writer is None:
        paths = tuple(_write_numbered(file, index, frame) for index, frame in enumerate(_not_empty(stream)))
        return Animation(paths, len(paths))
    with _files.replacing(file) as scratch:
        return Animation((file,), writer(scratch, _on_white(_not_empty(stream)), fps))


def turntable(
    scene: Scene | Geometry,
    path: _files.PathLike,
    count: int = 75,
    camera: Camera | None = None,
    *,
    fps: float = 25,
    up: ArrayLike = (0, 1, 0),
    width: int | None = None,
    height: int | None = None,
    **options: Any,
) -> Animation:
    """Saves one turn around a scene: `orbit`, `render_many` with `options`, and `save_animation` in one."""
    outputs = None if _files.checked_path(path).suffix.lower() == ".exr" else "color"
    moment = {name: options[name] for name in ("time", "params") if name in options}
    cameras = orbit(scene, count, camera, up=up, width=width, height=height, **moment)
    return save_animation(
        path, render_many(scene, cameras, **{"outputs": outputs, "samples": 4, **options}), fps
    )


def _not_empty(frames: Iterator[Any]) -> Iterator[Any]:
    if (first := next(frames, None)) is None:
        raise ValueError("frames is empty")
    yield first
    yield from frames


def _write_numbered(pattern: Path, index: int, frame: Any) -> Path:
    file = pattern.with_name(_NUMBER.sub(lambda hashes: str(index).zfill(len(hashes[0])), pattern.name))
    file.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(frame, Frame | Picture):
        frame.save(file)
    else:
        image.save(file, frame)
    return file


def _on_white(frames: Iterator[Any]) -> Iterator[Bytes]:
    import PIL.Image

    size = None
    for index, frame in enumerate(frames):
        layer = PIL.Image.fromarray(rgba_bytes(frame))
        if (size := size or layer.size) != layer.size:
            raise ValueError(
                f"frames must have one size, but frame 0 is {size} and frame {index} {layer.size}"
            )
        flat = PIL.Image.new("RGB", size, "white")
        flat.paste(layer, mask=layer)
        yield np.asarray(flat)


def _write_gif(file: Path, frames: Iterator[Bytes], fps: float) -> int:
    import PIL.GifImagePlugin as gif
    import PIL.Image

    # Pillow's own `save` would keep every frame in memory.
    with file.open("wb") as stream:
        for index, pixels in enumerate(frames):
            if max(pixels.shape) > 0xFFFF:
                raise ValueError(f"a GIF's sides are at most 65,535 pixels, got {pixels.shape[:2]}")
            indexed = PIL.Image.fromarray(pixels).quantize(method=PIL.Image.Quantize.MAXCOVERAGE)
            if index == 0:
                stream.writelines(gif.getheader(indexed.copy(), info={"loop": 0})[0])
            hundredths = round(100 * (index + 1) / fps) - round(100 * index / fps)
            parts = gif.getdata(indexed, duration=10 * hundredths, include_color_table=True)
            stream.writelines(parts)
            parts.clear()  # a class holds the list until the collector runs
        stream.write(b";")
    return index + 1


def _write_mp4(file: Path, frames: Iterator[Bytes], fps: float) -> int:
    import fractions

    try:
        import av
    except ImportError as error:
        raise ImportError("MP4 files need shadecast's extra 'video': pip install av") from error

    first = next(frames)
    even = [(0, len(first) % 2), (0, first.shape[1] % 2), (0, 0)]  # colour is stored for 2 x 2 blocks
    with av.open(str(file), "w", options={"movflags": "faststart"}) as container:
        rate = fractions.Fraction(float(fps)).limit_denominator(1001)
        video = container.add_stream("libx264", rate, options={"crf": "18", "preset": "veryfast"})
        codec = video.codec_context
        codec.height, codec.width, _ = np.pad(first, even).shape
        # So that no player guesses: BT.601's matrix, which the conversion uses, and sRGB's colours.
        codec.pix_fmt, codec.colorspace, codec.color_primaries, codec.color_trc = "yuv420p", 6, 1, 13
        for index, pixels in enumerate(itertools.chain([first], frames)):
            picture = av.VideoFrame.from_ndarray(np.pad(pixels, even, "edge"), format="rgb24")
            picture.pts = index
            container.mux(video.encode(picture))
        container.mux(video.encode())
    return index + 1


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4}
