"""DeviceArray, and its exchange with NumPy, PyTorch, JAX and CuPy."""

import gc
import pickle
import weakref

import numpy as np
import pytest

from device_kernels import allocate_blocks, assert_filled, compile_timed_fill, launch_fill
from shadecast._compute.devices import get_device

DTYPES = [np.bool_, np.uint8, np.int32, np.float32, np.float64]
SLEEP_CYCLES = 200_000_000  # about 0.1 s

ignore_consumer_warnings = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


def make_values(dtype):
    return (np.arange(24).reshape(2, 3, 4) % 5).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("index", [np.s_[:], np.s_[:, ::-1, ::2], np.s_[:, :0], np.s_[1, 1, 1, ...]])
def test_host_round_trip(device, dtype, index):
    expected = make_values(dtype)[index]
    array = device.asarray(expected)
    assert device.asarray(array) is array
    for name in ("shape", "dtype", "ndim", "size", "nbytes"):
        assert getattr(array, name) == getattr(expected, name)
    for copy in (np.asarray(array), pickle.loads(pickle.dumps(array))):
        assert type(copy) is np.ndarray
        np.testing.assert_array_equal(copy, expected, strict=True)


def test_byte_order_is_converted(device):
    np.testing.assert_array_equal(device.asarray(make_values(">f4")), make_values(np.float32), strict=True)


def test_host_copy_is_independent(device):
    array = device.asarray([1.0, 2.0])
    np.asarray(array)[0] = 5
    np.testing.assert_array_equal(np.asarray(array, np.int32), np.array([1, 2], np.int32), strict=True)
    with pytest.raises(ValueError, match="copy=False"):
        array.__array__(copy=False)


def test_repr_names_the_device(device):
    expected = f"DeviceArray(shape=(2, 3), dtype=float32, device='{device.name}')"
    assert repr(device.empty((2, 3), np.float32)) == expected


def test_index_gives_a_view(device):
    expected = make_values(np.float32)
    array = device.asarray(expected)
    array.is_read_only = True
    assert len(array) == 2
    assert array[1][2].address == array.address + 20 * 4
    assert array[0].is_read_only
    np.testing.assert_array_equal(array[-1][np.int64(1)], expected[-1, 1])
    np.testing.assert_array_equal([np.asarray(view) for view in array], expected)
    for index in (2, -3):
        with pytest.raises(IndexError, match=f"index {index}"):
            array[index]
    for index in (slice(1), (0, 0), 1.0, True):
        with pytest.raises(TypeError, match="must be an integer"):
            array[index]
    with pytest.raises(TypeError, match="0-dimensional"):
        len(array[0][0][0])


def test_comparison_and_truth_use_the_elements(device):
    array = device.asarray(np.array([0, 3], np.int32))
    assert (array == 3).tolist() == [False, True]
    assert (array != 3).tolist() == [True, False]
    assert [bool(element) for element in array] == [False, True]


def test_in_place_operator_raises_and_names_the_conversion(device):
    array = device.asarray(np.arange(3.0))
    with pytest.raises(TypeError, match=r"np\.asarray"):
        array += 1
    assert np.add.reduce(array, where=array > 1) == 2


@pytest.mark.parametrize("dtype", DTYPES)
def test_emulator_dlpack_shares_memory_and_keeps_it_alive(dtype):
    array = get_device("emulator").asarray(make_values(dtype))[1]
    assert not hasattr(array, "__cuda_array_interface__")
    view = np.from_dlpack(array)
    assert view.ctypes.data == array.address
    buffer = weakref.ref(array.buffer)
    del array
    gc.collect()
    assert buffer() is not None
    np.testing.assert_array_equal(view, make_values(dtype)[1], strict=True)
    del view
    assert buffer() is None


def test_dlpack_carries_the_read_only_flag_and_copies_on_request():
    array = get_device("emulator").asarray([1.0])
    assert np.from_dlpack(array, copy=True).ctypes.data != array.address
    array.is_read_only = True
    assert not np.from_dlpack(array).flags.writeable
    assert '"dltensor"' in repr(array.__dlpack__())


@pytest.mark.parametrize("max_version", [None, (1, 0)])
def test_dlpack_capsule_has_the_device_of_the_array(max_version):
    class Producer:
        def __dlpack__(self, **options):
            return device.asarray([1.0]).__dlpack__(max_version=max_version)

    device = type(get_device("emulator"))()
    device.dlpack_device = (3, 5)  # page-locked host memory, which NumPy accepts and reports
    assert np.from_dlpack(Producer()).__dlpack_device__() == (3, 5)


def test_dlpack_to_another_device(device):
    array = device.asarray([1.0, 2.0])
    assert np.from_dlpack(array, device="cpu").tolist() == [1.0, 2.0]
    with pytest.raises(BufferError, match="dl_device"):
        array.__dlpack__(dl_device=(2, 99))
    with pytest.raises(ValueError, match="stream must be"):
        array.__dlpack__(stream=-2)


@ignore_consumer_warnings
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("is_read_only", [False, True])
def test_torch_shares_memory(gpu, torch, dtype, is_read_only):
    array = gpu.asarray(make_values(dtype))[1]
    array.is_read_only = is_read_only
    tensor = torch.from_dlpack(array)
    assert (tensor.data_ptr(), str(tensor.device)) == (array.address, "cuda:0")
    np.testing.assert_array_equal(tensor.cpu().numpy(), make_values(dtype)[1], strict=True)


@ignore_consumer_warnings
@pytest.mark.parametrize("convert", ["from_dlpack", "asarray"])
def test_cupy_stream_waits_for_the_launch(gpu, convert):
    cupy = pytest.importorskip("cupy")
    kernel, output = compile_timed_fill(gpu), gpu.asarray(np.zeros(128, np.int32))
    with cupy.cuda.Stream(non_blocking=True):
        cupy.zeros(128, np.int32).get()  # initializes CuPy, which takes longer than the launch
        launch_fill(gpu, kernel, output, 7, 0.1)
        view = getattr(cupy, convert)(output)
        assert view.data.ptr == output.address
        assert_filled(view.get(), 7)


@ignore_consumer_warnings
def test_jax_waits_for_the_launch(gpu, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax_numpy = pytest.importorskip("jax.numpy")
    kernel, output = compile_timed_fill(gpu), gpu.asarray(np.zeros(128, np.int32))
    (jax_numpy.from_dlpack(output) + 1).block_until_ready()
    launch_fill(gpu, kernel, output, 7, 0.1)
    view = jax_numpy.from_dlpack(output)
    assert_filled(view + 1, 8)
    assert view.unsafe_buffer_pointer() == output.address


@ignore_consumer_warnings
def test_torch_stream_waits_for_the_launch(gpu, torch):
    kernel, output = compile_timed_fill(gpu), gpu.asarray(np.zeros(128, np.int32))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.from_dlpack(output).cpu()
        launch_fill(gpu, kernel, output, 7, 0.1)
        assert_filled(torch.from_dlpack(output).cpu().numpy(), 7)


@ignore_consumer_warnings
@pytest.mark.parametrize("has_context_events", [True, False])
@pytest.mark.parametrize("action", ["overwrite", "reuse", "free"])
def test_memory_is_not_written_while_a_consumer_reads_it(gpu, torch, monkeypatch, action, has_context_events):
    if not has_context_events:
        monkeypatch.setattr(gpu._context, "_has_context_events", False)
    kernel = compile_timed_fill(gpu)
    gpu.release_unused_memory()

    def allocate():
        return gpu.asarray(np.zeros(128, np.int32)) if action == "free" else allocate_blocks(gpu, 1)

    output = allocate()
    address = output.address
    launch_fill(gpu, kernel, output, 1)
    with torch.cuda.stream(torch.cuda.Stream()):
        copy = torch.zeros(128, dtype=torch.int32, device="cuda")
        tensor = torch.from_dlpack(output)
        torch.cuda._sleep(SLEEP_CYCLES)
        copy.copy_(tensor)
    if action != "overwrite":
        del tensor, output
        output = allocate()
    assert output.address == address
    launch_fill(gpu, kernel, output, 1000)
    torch.cuda.synchronize()
    assert_filled(copy.cpu().numpy(), 1)
    assert_filled(output, 1000)
