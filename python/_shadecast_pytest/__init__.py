"""shadecast's pytest plugin. It lives outside the package so that loading it imports nothing but pytest."""

import re
import zlib
from pathlib import Path
from typing import Any

import pytest

_UPDATE = "--update-render-snapshots"


def pytest_addoption(parser: Any) -> None:
    parser.getgroup("shadecast").addoption(
        _UPDATE,
        action="store_true",
        help="write render_snapshot's references where they are missing or differ",
    )


def _file_name(text: str) -> str:
    """Safe on any file system, and still different for names that differ only in case or punctuation."""
    plain = re.sub(r"\[([a-z0-9_-]+)\]$", r".\1", text)
    safe = re.sub(r"[^a-z0-9_.-]+", "_", plain.lower())[:100]
    return safe if safe == plain else f"{safe}.{zlib.crc32(text.encode(errors='replace')):08x}"


class Snapshots:
    """One test's references. No two tests share a file, so they can run in parallel."""

    def __init__(self, stem: Path, failures: Path, update: bool) -> None:
        self._stem, self._failures, self._update = stem, failures, update
        self._used: set[str] = set()

    def __call__(self, picture: Any, name: str = "", **tolerances: float) -> None:
        """Compares as `sc.testing.assert_image_close` does. `name` tells a test's several pictures apart."""
        __tracebackhide__ = True
        from shadecast import image, testing

        if name in self._used:
            raise ValueError(f"this test already has a snapshot with the name {name!r}; give each its own")
        self._used.add(name)
        reference = Path(f"{self._stem}+{_file_name(name)}.png" if name else f"{self._stem}.png")
        folder = self._failures / reference.stem
        pixels = testing._pixels("picture", picture)
        try:
            if not reference.exists():
                folder.mkdir()
                image.save(folder / "actual.png", pixels)
                raise AssertionError(f"there is no reference yet\n  actual: {folder / 'actual.png'}")
            testing.assert_image_close(pixels, reference, folder=folder, **tolerances)
        except AssertionError as error:
            if not self._update:
                raise AssertionError(f"{reference}: {error}\nIf it is right, run pytest {_UPDATE}") from None
            reference.parent.mkdir(parents=True, exist_ok=True)
            image.save(reference, pixels)


@pytest.fixture  # type: ignore[untyped-decorator]
def render_snapshot(request: Any, tmp_path_factory: Any) -> Snapshots:
    """Call it with a frame or an image to compare that with snapshots/MODULE/TEST.png beside the test."""
    test = ".".join(
        node.name for node in request.node.listchain() if isinstance(node, pytest.Class | pytest.Item)
    )
    stem = request.path.parent / "snapshots" / request.path.stem / _file_name(test)
    return Snapshots(stem, tmp_path_factory.mktemp("snapshots"), request.config.getoption(_UPDATE))
