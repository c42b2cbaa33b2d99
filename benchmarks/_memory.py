"""How much memory a piece of work takes at its peak."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

from .harness import Skipped

T = TypeVar("T")


def peak_of(prepare: Callable[[], Callable[[], T]]) -> tuple[T, int]:
    """Calls `prepare` in a fresh process, and then what it returns: that call's result and its peak bytes."""
    if sys.platform != "linux":
        raise Skipped("needs Linux's /proc")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
        return fresh_process.submit(_measure, prepare).result()


def _measure(prepare: Callable[[], Callable[[], T]]) -> tuple[T, int]:
    def status(name: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().partition(name)[2].split()[0])

    work = prepare()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = status("VmRSS:")
    return work(), status("VmHWM:") - before
