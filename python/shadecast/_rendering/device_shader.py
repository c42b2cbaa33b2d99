"""Full-screen shaders on a device."""

from collections.abc import Mapping

import numpy as np

from .. import _core, _parameters
from .._compute.device_array import DeviceArray
from .._compute.devices import Device
from .._compute.launch import Launch, check_output, get_table_memory
from .._lookups import size_parameter
from .._passes import Array, Pass, Tracing, real_array


def run_on_device(
    shader: Pass,
    device: Device,
    images: Mapping[str, Array | DeviceArray],
    size: tuple[int, int],
    out: object,
    time: float,
    params: _parameters.Params,
) -> DeviceArray:
    """For a pass over the rows and columns of `images`, with one result. `size` is (width, height)."""
    layout, shape = shader.layout, size[::-1]
    values = _parameters.checked(time, params, shader.parameter_names)
    (result_shape,) = shader.result_shapes(shape)
    if out is None:
        out = device.empty(result_shape, np.float32)
    result = check_output("out", out, device, result_shape, np.float32)
    arrays = {name: _upload_image(device, name, image) for name, image in images.items()}
    for name, *_, channel_count in (*layout["streams"], *layout["tables"]):
        expected = (*shape, channel_count) if channel_count > 1 else shape
        if arrays[name].shape != expected:
            raise ValueError(f"frame.{name} must have shape {expected}, got {arrays[name].shape}")
    table_names = [name for name, *_ in layout["tables"]]
    for name in table_names:
        if arrays[name].buffer is result.buffer:  # other threads would read what this launch overwrites
            arrays[name] = _copy_image(device, arrays[name])
    values.update({size_parameter(name, axis): shape[axis] for name in ("", *table_names) for axis in (0, 1)})
    descriptions = {name: (each.address, each.dtype.name, each.shape) for name, each in arrays.items()}
    job = _core.cuda.prepare_shader(
        shader.tape,
        values,
        [descriptions[name] for name, _ in layout["streams"]],
        layout["counters"],
        [descriptions[name] for name in table_names],
        *size,
        get_table_memory(device),
    )
    Launch(device, job).run([result])
    return result


def _upload_image(device: Device, name: str, image: Array | DeviceArray) -> DeviceArray:
    if isinstance(image, DeviceArray) and image.dtype != np.uint8:
        return device.asarray(image)
    return device.asarray(real_array(name, image))


def _copy_image(device: Device, image: DeviceArray) -> DeviceArray:
    tracing = Tracing()
    copy = tracing.finish([tracing.stream("image", image.shape[2] if image.ndim > 2 else 1)])
    return run_on_device(copy, device, {"image": image}, (image.shape[1], image.shape[0]), None, 0, None)
