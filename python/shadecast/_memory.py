"""How much memory a job may count on."""

import contextlib
import functools
import os
from pathlib import Path


@functools.cache
def total() -> int:
    """In bytes: the machine's, or the container's if that is less."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with contextlib.suppress(OSError, ValueError):  # there is no such file, or it says "max"
        return min(physical, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return physical
