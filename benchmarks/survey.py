"""Every public function and method on a tiny input, and those that take a size on two larger ones.

The arguments are those that the fuzz tests find. Arrays of points become 100,000 and 1M rows, and images and
frames 0.3M and 3M pixels. The yardstick is copying the arrays that go in and come out.
"""

import contextlib
import functools
import math
import os
import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import shadecast as sc

from .harness import Row, Settings, duration

Arguments = dict[str, Any]
ROWS, SIDE = 100_000, 560
MOST_GROWTH = 25  # for ten times the input, which may no longer fit in the caches
_SHOWN_IF_SLOWER = 1e-3  # seconds for a tiny input
_TESTS = Path(__file__).parents[1] / "tests"
# Their arrays are no rows of a batch, or their counts are of frames.
_NOT_ENLARGED = {
    "sc.orbit",
    "sc.turntable",
    "sc.sdf.polygon",
    "sc.sdf.sweep",
    "sc.Mesh",
    "sc.Atlas",
    "sc.math.Value",
}


def bench_everything(_settings: Settings) -> list[Row]:
    sys.path.append(str(_TESTS))
    public = runpy.run_path(str(_TESTS / "public_calls.py"))
    rows, tiny = [], []
    with _in_scratch_folder():
        for name, make in public["public_calls"]().items():
            arguments = public["good_arguments"](name, make)

            def measure(given: Arguments, make: Callable[[], Any] = make) -> tuple[float, float]:
                return _seconds(make, lambda function: public["call"](function, given), given)

            small = measure(arguments)[0]
            tiny.append(small)
            for enlarge in () if name in _NOT_ENLARGED else _enlargements(arguments):
                try:
                    (typical, _), (large, copying) = (measure(arguments | enlarge(each)) for each in (1, 10))
                except (TypeError, ValueError, AssertionError):
                    continue
                if large < 2 * typical:  # it only keeps the array, or the size is a camera's
                    continue
                times = " / ".join(map(duration, (small, typical, large)))
                growth, yardstick = (
                    f"grows {large / typical:.1f}x",
                    f"copying {duration(copying)}" * (copying > 1e-5),
                )
                rows.append(
                    Row(name, times, yardstick, growth, f"{MOST_GROWTH}x", large <= MOST_GROWTH * typical)
                )
                break
            else:
                rows += [Row(name, duration(small))] * (small > _SHOWN_IF_SLOWER)
    return [
        *rows,
        Row(f"Median of {len(tiny)} public calls on a tiny input", duration(float(np.median(tiny)))),
    ]


@contextlib.contextmanager
def _in_scratch_folder() -> Iterator[None]:
    home = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(home)


def _enlargements(arguments: Arguments) -> Iterator[Callable[[int], Arguments]]:
    """Ways to make a call bigger, of which the first that it accepts is timed."""

    def side(times: int) -> int:
        return round(SIDE * math.sqrt(times))

    def jitter(value: Any, shape: tuple[int, ...]) -> Any:
        varied = np.resize(value, shape) * np.random.default_rng(0).uniform(0.9, 1, shape)
        return varied.astype(np.float32 if np.asarray(value).dtype.kind == "f" else np.asarray(value).dtype)

    if {"width", "height"} <= arguments.keys() and isinstance(arguments["width"], int):
        yield lambda times: {"width": side(times), "height": side(times)}
    if "resolution" in arguments:
        yield lambda times: {"resolution": side(times)}
    if "cell" in arguments:
        yield lambda times: {"cell": 4 / side(times)}
    if arguments.keys() == {"count"}:
        yield lambda times: {"count": ROWS * times}

    def as_rows(key: str, times: int) -> Arguments:
        value = arguments[key]
        if value.shape == (4, 4):
            return {key: np.resize(value, (ROWS * times, 4, 4))}
        return {key: jitter(value, (ROWS * times, value.shape[-1]))}

    def as_image(key: str, times: int) -> Arguments:
        return {key: jitter(arguments[key], (side(times), side(times)))}

    arrays = [key for key, value in arguments.items() if isinstance(value, np.ndarray)]
    for key in sorted(arrays, key=lambda key: arguments[key].shape == (4, 4)):  # a stack of matrices is rarer
        for enlarge in (as_image, as_rows) if key in ("pixels", "heights", "image") else (as_rows, as_image):
            yield functools.partial(enlarge, key)


def _seconds(make: Callable[[], Any], call: Callable[[Any], Any], given: Arguments) -> tuple[float, float]:
    """The least of a few calls, each on a new object, and that of copying their arrays."""
    samples: list[float] = []
    while len(samples) < 4 or (len(samples) < 7 and sum(samples) < 0.1):
        function, start = make(), time.perf_counter()
        result = call(function)
        samples.append(time.perf_counter() - start)
    made = (
        vars(result).values()
        if isinstance(result, sc.Frame)
        else result
        if isinstance(result, tuple)
        else [result]
    )
    arrays = [each for each in (*given.values(), *made) if isinstance(each, np.ndarray)]
    start = time.perf_counter()
    for each in arrays:
        each.copy()
    return min(samples), (time.perf_counter() - start) / 2
