"""How many threads native work may use."""

import contextlib
import math
from pathlib import Path

from . import _checks, _core


def set_threads(n: int | None) -> None:
    """Use at most `n` threads from now on. Results do not depend on it.

    None is the default: one for each core that the process's affinity and its container's CPU quota allow.
    """
    _core.base.set_thread_count(_quota() if n is None else _checks.integer("n", n, 1, 1 << 20))


def get_threads() -> int:
    """The number of threads in use."""
    return _core.base.thread_count()


def _quota(root: Path = Path("/")) -> int:
    """The cores' worth of time that this process's cgroups allow, rounded up, or 0 for no limit."""
    try:
        lines = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return 0
    limits = []
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)  # version 1, or 2
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):  # a container sees its own group as the top one
            folder = root / "sys/fs/cgroup" / controllers / level
            with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                time, period = (int(word) for name in files for word in (folder / name).read_text().split())
                limits.append(math.ceil(time / period))
    return min((limit for limit in limits if limit > 0), default=0)


if _quota():  # TBB follows the affinity by itself
    set_threads(None)
