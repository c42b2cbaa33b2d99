import signal
from pathlib import Path

import numpy as np
import pytest

from device_kernels import get_device_or_skip
from device_runs import DEVICES, run_calls_on
from shadecast import _core

SIMD_TARGETS = list(_core.base.simd_targets().items())  # widest first


def pytest_configure():
    # A shell's background job ignores SIGINT, and the tests of Ctrl-C would then never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="folder of outside files for the corpus tests")
    parser.addoption("--fuzz", type=int, default=12, help="how many odd cases each public call gets")


@pytest.fixture
def data(request):
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs --data=FOLDER")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture(params=SIMD_TARGETS, ids=lambda target: target[0])
def simd_target(request):
    """Runs the test once on each SIMD target that this processor has."""
    _core.base.force_simd_target(request.param[1])
    yield request.param[0]
    _core.base.force_simd_target(0)


@pytest.fixture
def is_widest_target(simd_target):
    """Targets of one width share their JIT kernels, so a test can expect a compilation only on the first."""
    return simd_target == SIMD_TARGETS[0][0]


@pytest.fixture(params=["emulator", "cuda"])
def device(request):
    return get_device_or_skip(request.param)


@pytest.fixture
def gpu():
    return get_device_or_skip("cuda")


@pytest.fixture(params=DEVICES)
def every_device(request, monkeypatch):
    """Runs the test once on each device that this machine has. `-k cuda` selects the runs on a GPU."""
    if request.param != "cpu":
        get_device_or_skip(request.param)
        run_calls_on(request.param, monkeypatch)
    return request.param


def pytest_collection_modifyitems(items):
    """Drops the runs on other devices that would repeat one: those that vary only the CPU's SIMD target."""
    first_target = SIMD_TARGETS[0]

    def is_needed(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if parameters.get("every_device", "cpu") == "cpu":
            return True
        return parameters.get("simd_target", first_target) == first_target and not item.get_closest_marker(
            "cpu_only"
        )

    items[:] = filter(is_needed, items)
