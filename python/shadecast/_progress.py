"""Progress bars for long work. They show in a terminal or a notebook, never in a log, and leave nothing."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO, TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN = 0.1


def _screen() -> TextIO | None:
    if os.environ.get("SHADECAST_PROGRESS") == "0":
        return None
    if type(sys.stdout).__module__.startswith("ipykernel."):
        return sys.stdout  # a notebook shows stderr in red
    return sys.stderr if sys.stderr is not None and sys.stderr.isatty() else None


@contextlib.contextmanager
def bar(label: str, total: int | None = None, *, enabled: bool = True) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with how much is done: a count out of `total`, or a share from 0 to 1."""
    import shutil

    screen = _screen() if enabled else None
    start = time.monotonic()
    due, shown = start + _QUIET_SECONDS, 0

    def report(done: float) -> None:
        nonlocal due, shown
        if screen is None or (now := time.monotonic()) < due:
            return
        # Only its formatting: a tqdm object would start a thread and fix multiprocessing's start method.
        from tqdm import tqdm

        layout = "{l_bar}{bar}| " + ("{n_fmt}/{total_fmt} " if total else "") + "[{elapsed}<{remaining}]"
        width = min(shutil.get_terminal_size().columns - 1, 100)
        line = tqdm.format_meter(done, total or 1, now - start, width, label, ascii=True, bar_format=layout)
        print(f"\r{line}", end="", file=screen, flush=True)
        due, shown = now + _SECONDS_BETWEEN, len(line)

    try:
        yield report
    finally:
        if shown:
            print("\r" + " " * shown, end="\r", file=screen, flush=True)


def track(items: Iterable[T], label: str, total: int, *, enabled: bool = True) -> Iterator[T]:
    """`items`, of which there are `total`, with a bar."""
    with bar(label, total, enabled=enabled) as report:
        for done, item in enumerate(items, 1):
            yield item
            report(done)
