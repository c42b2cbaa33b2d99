"""Times shadecast beside its peers, checks that the results agree, and lays out the table.

A benchmark is a function named `bench_*` in any module of this folder whose name has no leading underscore:

    def bench_sum(settings: Settings) -> list[Row]:
        return compare("Sum of 1M values", ours, Peer("NumPy", theirs, close(1e-6), target=2))
"""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

ROUNDS = 7
SHORTEST_SAMPLE = 0.05  # seconds; quicker calls are repeated within a sample
WARM_UP = 1.0  # seconds, for those who compile only what runs for long
SETTLE = 0.02  # seconds for the previous contender's idle workers to stop spinning


class Skipped(Exception):
    """A benchmark cannot run here, for the reason given."""


@dataclass(frozen=True)
class Settings:
    data: Path
    threads: int

    def file(self, name: str) -> Path:
        """A file of the data folder. Without it, the benchmark is reported as skipped."""
        if not (self.data / name).is_file():
            raise Skipped(f"needs {name} in the --data folder")
        return self.data / name


@dataclass(frozen=True)
class Difference:
    """One measure of how far two results are apart, and the most that counts as agreement."""

    name: str
    value: float
    limit: float
    unit: str = ""

    @property
    def acceptable(self) -> bool:
        return self.value <= self.limit  # false for NaN

    def __str__(self) -> str:
        relation = "≤" if self.acceptable else "**EXCEEDS**"
        return f"{self.name} {self.value:.2g}{self.unit} {relation} {self.limit:g}{self.unit}"


Agreement = Callable[[Any, Any], Sequence[Difference]]


@dataclass(frozen=True)
class Peer:
    """A rival. `agreement` gets our result and its result; `target` is the speed-up that we aim for."""

    name: str
    run: Callable[[], object]
    agreement: Agreement
    target: float | None = None


@dataclass(frozen=True)
class Row:
    name: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    differences: Sequence[Difference] = ()

    @property
    def agrees(self) -> bool:
        return all(difference.acceptable for difference in self.differences)

    def __str__(self) -> str:
        met = "" if self.met is None else "yes" if self.met and self.agrees else "**no**"
        agreement = "; ".join(map(str, self.differences))
        return _table_line([self.name, self.ours, self.peer, self.ratio, self.target, met, agreement])


def _table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


_COLUMNS = ("Benchmark", "shadecast", "Peer", "Speed-up", "Target", "Met", "Difference in results")
TABLE_HEAD = _table_line(_COLUMNS) + "\n" + _table_line("---" for _ in _COLUMNS)


def close(limit: float) -> Agreement:
    """Agreement of two arrays: the same shape, and no element further apart than `limit`."""

    def agreement(ours: ArrayLike, theirs: ArrayLike) -> list[Difference]:
        a, b = np.asarray(ours, dtype=np.float64), np.asarray(theirs, dtype=np.float64)
        if a.shape != b.shape:
            raise ValueError(f"our result has shape {a.shape}, the peer's {b.shape}")
        unequal = a != b  # equal infinities agree
        return [Difference("largest", float(np.abs(a[unequal] - b[unequal]).max(initial=0)), limit)]

    return agreement


def compare(name: str, ours: Callable[[], object], *peers: Peer) -> list[Row]:
    """One row for each peer, or a single row with our time if there is none."""
    # These first calls also warm up caches and compilers.
    our_result = ours()
    differences = [peer.agreement(our_result, peer.run()) for peer in peers]
    del our_result
    our_time, *peer_times = _median_seconds([ours, *(peer.run for peer in peers)])
    return [
        Row(
            name,
            ours=duration(our_time),
            peer=f"{peer.name} {duration(seconds)}",
            ratio=f"{seconds / our_time:.2f}x",
            target="" if peer.target is None else f"{peer.target:g}x",
            met=None if peer.target is None else seconds / our_time >= peer.target,
            differences=found,
        )
        for peer, seconds, found in zip(peers, peer_times, differences, strict=True)
    ] or [Row(name, duration(our_time))]


def cost_ratio(
    name: str,
    run: Callable[[], object],
    base_name: str,
    base: Callable[[], object],
    most: float | None,
    weight: float = 1,
) -> Row:
    """How many times as long one job of ours takes as another, after multiplying by `weight`."""
    seconds, base_seconds = _median_seconds([run, base])
    ratio = weight * seconds / base_seconds
    target, met = ("", None) if most is None else (f"at most {most:g}x", ratio <= most)
    return Row(
        name, duration(seconds), f"{base_name} {duration(base_seconds)}", f"costs {ratio:.2f}x", target, met
    )


def time_limit(name: str, run: Callable[[], object], most: float) -> Row:
    """How many seconds one job takes, against a limit."""
    (seconds,) = _median_seconds([run])
    return Row(name, duration(seconds), target=f"at most {duration(most)}", met=seconds <= most)


def extra_time(
    name: str, run: Callable[[], object], base_name: str, base: Callable[[], object], most: float
) -> Row:
    """How many seconds longer one job takes than another."""
    seconds, base_seconds = _median_seconds([run, base])
    extra, peer = seconds - base_seconds, f"{base_name} {duration(base_seconds)}"
    return Row(
        name,
        duration(seconds),
        peer,
        f"{duration(extra)} more",
        f"at most {duration(most)}",
        extra <= most,
    )


def _median_seconds(contenders: Sequence[Callable[[], object]]) -> list[float]:
    """Contenders take turns, so that a change in the machine's load falls on all of them alike."""
    for run in contenders:
        _sample(run, WARM_UP)
    rounds = [[_sample(run) for run in contenders] for _ in range(ROUNDS)]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def _sample(run: Callable[[], object], shortest: float = SHORTEST_SAMPLE) -> float:
    time.sleep(SETTLE)
    calls, elapsed, start = 0, 0.0, time.perf_counter()
    while elapsed < shortest:
        run()
        calls += 1
        elapsed = time.perf_counter() - start
    return elapsed / calls


def duration(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
