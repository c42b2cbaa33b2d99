"""Device lookup, memory, compilation and launches. The CUDA cases are skipped without a GPU."""

import contextlib
import ctypes
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from device_kernels import (
    CANCELLED,
    FILL_IR,
    FILL_IR_WITH_POINTER,
    allocate_blocks,
    assert_filled,
    compile_timed_fill,
    launch_fill,
)
from ptxas import assemble_ptx
from shadecast._compute import jit
from shadecast._compute.device_array import DeviceArray
from shadecast._compute.devices import get_device, list_devices

SQUARE_IR = "define i32 @square(i32 %x) {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}"


@pytest.fixture
def cuda_driver():
    pytest.importorskip("cuda.bindings")
    from shadecast._compute import cuda_driver

    return cuda_driver


def run_python(source, **environment):
    prelude = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
    prelude += "from shadecast._compute.devices import get_device, list_devices\n"
    command = [sys.executable, "-c", prelude + source]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=100)


@contextlib.contextmanager
def expect_interrupt(delay_seconds):
    timer = threading.Timer(delay_seconds, os.kill, (os.getpid(), signal.SIGINT))
    start_time = time.perf_counter()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
    assert time.perf_counter() - start_time < delay_seconds + 0.3


def test_devices_are_cached_and_pickle_by_name(device):
    assert get_device("cpu") is None
    assert device.name in list_devices()
    assert get_device(device.name) is device
    assert pickle.loads(pickle.dumps(device)) is device


@pytest.mark.parametrize("name", ["gpu", "", "CUDA", "cuda:", "cuda:-1", "cuda:01", "cuda:0\n", "emulator:0"])
def test_unknown_device_name_raises(name):
    with pytest.raises(ValueError, match=f"device must be .* got {re.escape(repr(name))}"):
        get_device(name)


@pytest.mark.parametrize("name", [None, 0, b"cuda", ["cuda"]])
def test_device_name_of_wrong_type_raises(name):
    with pytest.raises(TypeError, match="device must be"):
        get_device(name)


def test_cpu_and_emulator_lookup_import_neither_cuda_nor_llvmlite():
    source = (
        "get_device('cpu'), get_device('emulator'); print({'cuda.bindings', 'llvmlite'} & {*sys.modules})"
    )
    assert run_python(source).stdout == "set()\n"


def test_missing_extra_is_named():
    result = run_python("sys.modules['cuda.bindings'] = None; print(list_devices()); get_device('cuda')")
    assert result.stdout == "['cpu', 'emulator']\n"
    assert "ImportError: device='cuda' needs the extra 'cuda': pip install 'shadecast[cuda]'" in result.stderr


def test_missing_driver_or_gpu_is_named(cuda_driver):
    result = run_python("print(list_devices()); get_device('cuda')", CUDA_VISIBLE_DEVICES="")
    assert result.stdout == "['cpu', 'emulator']\n"
    assert re.search(
        "RuntimeError: .*found no NVIDIA (driver for a 'cuda' device: install|GPU)", result.stderr
    )


@pytest.mark.parametrize(
    ("status", "version", "message"),
    [
        ("CUDA_ERROR_NOT_INITIALIZED", 13000, "spawn"),
        ("CUDA_ERROR_NO_DEVICE", 13000, "no NVIDIA GPU"),
        ("CUDA_ERROR_STUB_LIBRARY", 13000, "STUB_LIBRARY: install NVIDIA driver"),
        ("CUDA_SUCCESS", 11080, "supports CUDA 11.8: install NVIDIA driver"),
        ("CUDA_SUCCESS", 12040, r"supports CUDA 12.4: .* 'cuda-bindings==12\.\*'"),
    ],
)
def test_unusable_driver_is_explained(cuda_driver, monkeypatch, status, version, message):
    driver = cuda_driver.driver
    monkeypatch.setattr(cuda_driver, "_is_initialized", False)
    monkeypatch.setattr(driver, "CUDA_VERSION", 13000)
    monkeypatch.setattr(driver, "cuInit", lambda flags: (getattr(driver.CUresult, status),))
    monkeypatch.setattr(driver, "cuDriverGetVersion", lambda: (0, version))
    with pytest.raises(RuntimeError, match=message):
        get_device("cuda:99")
    assert list_devices() == ["cpu", "emulator"]


def test_gpu_index_out_of_range_raises(gpu):
    with pytest.raises(ValueError, match="got 'cuda:99'"):
        get_device("cuda:99")


@pytest.mark.parametrize("optimization", [0, 2])
def test_host_code_runs(optimization):
    _owner, (address,) = jit.compile_for_host(SQUARE_IR, ["square"], optimization)
    assert ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int32)(address)(-7) == 49


def test_interrupt_during_a_finalizer_of_the_compiler_is_raised(monkeypatch):
    class InterruptedFinalizer:
        def __del__(self):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)

    monkeypatch.setattr(jit, "_optimize_module", lambda *_: InterruptedFinalizer())
    with pytest.raises(KeyboardInterrupt):
        jit.compile_for_host(SQUARE_IR, ["square"], 1)


def test_unused_machine_code_is_freed_by_the_next_compilation():
    owner, _ = jit.compile_for_host(SQUARE_IR, ["square"], 0)
    engine, context = jit._open_engines[weakref.ref(owner)]
    jit.compile_for_host(SQUARE_IR, ["square"], 0)
    del owner
    assert not engine.closed
    jit.compile_for_host(SQUARE_IR, ["square"], 0)
    assert (engine.closed, context.closed) == (True, True)


def test_invalid_ir_raises():
    with pytest.raises(RuntimeError, match="no function named 'cube'"):
        jit.compile_for_host(SQUARE_IR, ["cube"], 0)
    with pytest.raises(RuntimeError, match="own value"):
        jit.compile_for_host(SQUARE_IR.replace("%x, %x", "%x, %y"), ["square"], 0)
    with pytest.raises(RuntimeError, match="parsing error"):
        jit.emit_ptx("define", "sm_90")


@pytest.mark.parametrize(
    ("architecture", "target"),
    [("sm_75", "sm_75"), ("sm_87", "sm_86"), ("sm_90", "sm_90"), ("sm_120", "sm_90")],
)
def test_ptx_is_optimized_and_assembles(architecture, target):
    ptx = jit.emit_ptx(FILL_IR, architecture)
    assert f".version 7.8\n.target {target}\n" in ptx
    assert "ld.const" in ptx
    assert "call" not in ptx
    assert ".local" not in ptx
    assert "0 bytes spill stores" in assemble_ptx(ptx, architecture)


def test_ptxas_rejects_invalid_ptx():
    with pytest.raises(RuntimeError, match="ptxas failed"):
        assemble_ptx(jit.emit_ptx(FILL_IR, "sm_90").replace("ld.const", "ld.unknown"), "sm_90")


@pytest.mark.parametrize("size", [0, 1, 1000, (9 << 20) + 3])
def test_upload_is_an_aligned_copy(device, rng, size):
    expected = rng.integers(0, 256, size, np.uint8)
    source = expected.copy()
    buffer = device.upload(source.data)
    source[:] = 0
    assert buffer.address % 256 == 0
    np.testing.assert_array_equal(DeviceArray(buffer, (size,), expected.dtype), expected)


def test_write_changes_only_its_range(device):
    array = device.asarray(np.zeros(5, np.int32))
    device.write(array.buffer, 8, np.array([7, 0, 8], np.int32)[::2].data)
    assert np.asarray(array).tolist() == [0, 0, 7, 8, 0]
    for offset in (-1, 17):
        with pytest.raises(ValueError, match=f"4 bytes at offset {offset} exceed"):
            device.write(array.buffer, offset, b"1234")


def test_invalid_shape_or_dtype_raises(device):
    with pytest.raises(ValueError, match="negative"):
        device.empty((-2, -3), np.float32)
    with pytest.raises(TypeError, match="got complex64"):
        device.empty((2,), np.complex64)
    with pytest.raises(TypeError, match="got object"):
        device.asarray([None])


@pytest.mark.parametrize("length", [1 << 58, 1 << 70])
def test_impossible_allocation_raises_memory_error(device, length):
    with pytest.raises(MemoryError):
        device.empty((length,), np.float32)


def test_array_of_another_device_raises(device):
    array = type(get_device("emulator"))().empty((128,), np.int32)
    with pytest.raises(ValueError, match="must be on device"):
        device.asarray(array)
    with pytest.raises(ValueError, match="must be on device"):
        device.write(array.buffer, 0, b"1")
    with pytest.raises(ValueError, match="must be on device"):
        launch_fill(device, None, array, 0)


def test_read_only_output_raises(device):
    output = allocate_blocks(device, 1)
    output.is_read_only = True
    with pytest.raises(ValueError, match="read-only"):
        launch_fill(device, None, output, 0)


@pytest.mark.parametrize("ir", [FILL_IR, FILL_IR_WITH_POINTER], ids=["constant", "pointer"])
def test_each_launch_sees_its_own_arguments(gpu, ir):
    kernel = gpu.compile(ir)
    outputs = [allocate_blocks(gpu, 20_001) for _ in range(20)]  # the first launch takes several ranges
    for value, output in enumerate(outputs):
        launch_fill(gpu, kernel, output, value)
    del kernel
    gpu.compile(ir)  # unloads the dropped module
    for value, output in enumerate(outputs):
        assert_filled(output, value)


def test_short_launch_is_asynchronous_and_long_launch_is_not(gpu):
    kernel, output = gpu.compile(FILL_IR), allocate_blocks(gpu, 1)
    durations = []
    for delay_seconds in (0.02, 0.02, 0.2):
        gpu.synchronize()
        start_time = time.perf_counter()
        launch_fill(gpu, kernel, output, 0, delay_seconds, cost=delay_seconds)
        durations.append(time.perf_counter() - start_time)
    assert durations[0] > 0.019
    assert durations[1] < 0.01
    assert durations[2] > 0.19


def test_time_estimate_follows_asynchronous_launches(gpu):
    kernel, output = compile_timed_fill(gpu), allocate_blocks(gpu, 1)
    for _ in range(20):
        launch_fill(gpu, kernel, output, 0, 0.005)
        gpu.synchronize()
    assert 0.004 < kernel.seconds_per_unit < 0.05


def test_queue_length_is_bounded(gpu):
    kernel, output = gpu.compile(FILL_IR), allocate_blocks(gpu, 1)
    for _ in range(100):
        launch_fill(gpu, kernel, output, 0, 0.01)
    start_time = time.perf_counter()
    gpu.synchronize()
    assert time.perf_counter() - start_time < 0.4


def test_interrupt_cancels_the_running_launch_and_resets_the_flag(gpu):
    kernel, output = gpu.compile(FILL_IR), allocate_blocks(gpu, 8)
    with expect_interrupt(0.1):
        launch_fill(gpu, kernel, output, 0, 5.0)
    assert (np.asarray(output) == CANCELLED).all()
    launch_fill(gpu, kernel, output, 3)
    assert_filled(output, 3)


def test_interrupt_does_not_cancel_earlier_launches(gpu):
    kernel, earlier, later = compile_timed_fill(gpu), allocate_blocks(gpu, 1), allocate_blocks(gpu, 1)
    launch_fill(gpu, kernel, earlier, 5, 1.0)
    with expect_interrupt(0.1):
        launch_fill(gpu, kernel, later, 0, 5.0, cost=1e9)
    with expect_interrupt(0.1):
        gpu.synchronize()
    assert_filled(earlier, 5)


def test_threads_share_a_kernel(gpu):
    kernel = gpu.compile(FILL_IR)

    def fill_repeatedly(first_value):
        for value in range(first_value, first_value + 100):
            output = allocate_blocks(gpu, 4)
            launch_fill(gpu, kernel, output, value)
            assert_filled(output, value)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(fill_repeatedly, range(0, 8000, 1000)))


def test_dropped_memory_is_freed_on_any_thread(gpu):
    gpu.release_unused_memory()
    baseline = gpu.get_used_bytes()
    owners = [gpu.empty((300 << 20,), np.uint8), gpu.upload(bytes(1 << 20))]
    assert gpu.get_used_bytes() >= baseline + (301 << 20)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(owners.clear).result()
    gpu.synchronize()
    assert gpu.get_used_bytes() <= baseline


def test_device_works_after_running_out_of_memory(gpu, cuda_driver):
    kernel, output = compile_timed_fill(gpu), allocate_blocks(gpu, 1)
    capacity = cuda_driver.check_result(cuda_driver.driver.cuDeviceTotalMem(0))
    with pytest.raises(MemoryError, match="cuda:0"):
        gpu.empty((capacity - (1 << 20),), np.uint8)
    launch_fill(gpu, kernel, output, 9)
    assert_filled(output, 9)
    assert_filled(gpu.asarray(np.arange(1000, dtype=np.int32)), 0)


def test_foreign_context_stays_current(gpu, cuda_driver):
    driver, check_result = cuda_driver.driver, cuda_driver.check_result
    parameters = (None, 0, 0) if driver.CUDA_VERSION >= 13000 else (0, 0)
    context = check_result(driver.cuCtxCreate(*parameters))
    try:
        output = allocate_blocks(gpu, 3)
        launch_fill(gpu, gpu.compile(FILL_IR), output, 2)
        assert_filled(output, 2)
        assert int(check_result(driver.cuCtxGetCurrent())) == int(context)
    finally:
        check_result(driver.cuCtxDestroy(context))


def test_forked_child_names_spawn_and_both_processes_exit_cleanly(gpu):
    result = run_python("""
import os, warnings
from device_kernels import *
warnings.simplefilter("ignore", DeprecationWarning)
gpu = get_device("cuda")
kernel, output, buffer = compile_timed_fill(gpu), allocate_blocks(gpu, 1), gpu.upload(b"1")
if os.fork() == 0:
    del buffer
    for call in (lambda: get_device("cuda"), lambda: launch_fill(gpu, kernel, output, 0), output.__array__):
        try:
            call()
        except RuntimeError as error:
            print("spawn" in str(error), end=" ")
    print(list_devices(), flush=True)
    os._exit(0)
assert os.wait()[1] == 0
launch_fill(gpu, kernel, output, 4)
assert_filled(output, 4)
capsule = output.__dlpack__()
launch_fill(gpu, kernel, output, 4, 0.1)
""")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "True True True ['cpu', 'emulator']\n"
