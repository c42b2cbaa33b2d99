"""Runs the benchmarks and prints a Markdown table. Fails if any result disagrees with a peer's."""

import argparse
import importlib
import importlib.metadata
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
MODULES = sorted(path.stem for path in FOLDER.glob("[!_]*.py") if path.stem != "harness")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "LP_NUM_THREADS")
LIBRARIES = (
    "shadecast",
    "numpy",
    "scipy",
    "PyGLM",
    "llvmlite",
    "numba",
    "taichi",
    "drjit",
    "mitsuba",
    "pyrender",
    "moderngl",
    "embreex",
    "libigl",
    "point-cloud-utils",
    "open3d",
    "open3d-cpu",
    "sdfcad",
)


def parse_arguments() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"any of {', '.join(MODULES)}, or MODULE.NAME for its bench_NAME alone"
    )
    parser.add_argument(
        "--data", type=Path, default=FOLDER.parent.parent / "shared/data", help="folder holding koala.obj"
    )
    parser.add_argument("--threads", type=int, default=cores, help="for us and every peer (default: all)")
    parser.add_argument(
        "--simd", help="our instruction set, such as avx2 (default: the widest); peers keep theirs"
    )
    arguments = parser.parse_args()
    if not 1 <= arguments.threads <= cores:
        parser.error(f"--threads must be from 1 to {cores}, got {arguments.threads}")
    for name in arguments.names:
        if name.partition(".")[0] not in MODULES:
            parser.error(f"no benchmark named {name}; there are {', '.join(MODULES)}")
    return arguments


def limit_threads(threads: int) -> None:
    """Must run before NumPy or any peer is imported, as they size their pools on loading."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
    if sys.platform == "linux":  # also holds the libraries that have no such variable
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    import shadecast

    shadecast.set_threads(threads)


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def versions() -> Iterator[str]:
    yield f"Python {platform.python_version()}"
    for name in LIBRARIES:
        for installed in list(importlib.metadata.distributions(name=name))[:1]:
            yield f"{name} {installed.version}"


def main() -> None:
    arguments = parse_arguments()
    limit_threads(arguments.threads)
    from shadecast import _core

    from .harness import ROUNDS, TABLE_HEAD, Row, Settings, Skipped

    simd_targets = _core.base.simd_targets()
    simd = next(iter(simd_targets)) if arguments.simd is None else arguments.simd.upper()
    if simd not in simd_targets:
        sys.exit(f"--simd must be one of {', '.join(simd_targets).lower()}, got {arguments.simd}")
    if arguments.simd is not None:
        _core.base.force_simd_target(simd_targets[simd])
    print(f"{processor()}, {simd}, {platform.system()}; threads: {arguments.threads}.")
    print(f"{', '.join(versions())}.\nMedians of {ROUNDS} interleaved rounds after a warm-up.\n")
    print(TABLE_HEAD, flush=True)
    disagreeing = []
    for name in arguments.names or MODULES:
        module, _, only = name.partition(".")
        members = vars(importlib.import_module(f"{__package__}.{module}"))
        known = [key.removeprefix("bench_") for key in members if key.startswith("bench_")]
        if only and only not in known:
            sys.exit(f"{module} has no benchmark named {only}; it has {', '.join(known)}")
        for each in [only] if only else known:
            try:
                rows = members[f"bench_{each}"](Settings(arguments.data, arguments.threads))
            except Skipped as reason:
                rows = [Row(f"{module}.{each}", f"skipped: {reason}")]
            print(*rows, sep="\n", flush=True)
            disagreeing += [row.name for row in rows if not row.agrees]
    if disagreeing:
        sys.exit(f"Results disagree with a peer's in: {'; '.join(disagreeing)}")


if __name__ == "__main__":
    main()
