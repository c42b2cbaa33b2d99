"""One fused pass over arrays: what kernels and full-screen shaders both come down to."""

import contextlib
import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _parameters
from ._lookups import SIZE, size_parameter
from .math._value import INPUTS_A_TRACE, Expr, Value, fresh_inputs, rebuild

Array = NDArray[Any]
Shape = tuple[int, ...]

_EXACT_IN_FLOAT32 = 1 << 24
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


class Tracing:
    """Hands a traced function its inputs as it asks for them, and remembers what each stands for."""

    def __init__(self) -> None:
        self._first, self._count = fresh_inputs(), 0
        self._streams: dict[str, range] = {}
        self._counters: dict[int | None, range] = {}
        self._tables: dict[str, tuple[int, int]] = {}
        self.axes: set[int | None] = set()  # whose sizes it reads

    def stream(self, name: str, size: int) -> Value:
        """The element of the array `name`."""
        return self._inputs(self._streams, name, size)

    def counter(self, axis: int | None) -> Value:
        """The element's index along an axis, or among all elements."""
        self.axes.add(axis)
        return self._inputs(self._counters, axis, 1)

    def table(self, name: str, axes: int, channels: int) -> int:
        """The number by which a Gather names the array."""
        self._tables[name] = axes, channels
        return list(self._tables).index(name)

    def _inputs(self, known: dict[Any, range], key: object, size: int) -> Value:
        if key not in known:
            if self._count + size > INPUTS_A_TRACE:
                raise ValueError(f"a traced function can take at most {INPUTS_A_TRACE} numbers")
            known[key] = range(self._count, self._count + size)
            self._count += size
        return Value([Expr.input(self._first + each) for each in known[key]])

    def finish(self, results: Sequence[Value]) -> "Pass":
        order = [each for group in (*self._streams.values(), *self._counters.values()) for each in group]
        renumbered = [Expr.input(order.index(each)) for each in range(self._count)]
        roots = [each for result in results for each in result._components]
        return Pass(
            {
                "streams": [(name, len(group)) for name, group in self._streams.items()],
                "counters": list(self._counters),
                "axes": sorted(self.axes, key=str),
                "tables": [(name, *sizes) for name, sizes in self._tables.items()],
                "outputs": [len(result._components) for result in results],
            },
            _core.compute.substitute(roots, renumbered, self._first),
        )


class Pass:
    """A compiled function, with the `layout` of its inputs and outputs as plain data."""

    def __init__(self, layout: Mapping[str, Any], roots: Sequence[Expr]) -> None:
        self.layout, self._roots = dict(layout), roots
        inputs = sum(size for _, size in layout["streams"]) + len(layout["counters"])
        self._native = _core.compute.Kernel(roots, inputs)
        sizes = {*(size for _, size in layout["streams"]), *layout["outputs"]}
        is_plain = sizes == {1} and not (layout["axes"] or layout["tables"])
        self._plain_streams = [name for name, _ in layout["streams"]] if is_plain else None

    def describe(self) -> dict[str, Any]:
        expressions, roots = _core.expr.describe(self._roots)
        return {"layout": self.layout, "expressions": expressions, "roots": roots}

    @classmethod
    def restore(cls, description: Mapping[str, Any]) -> "Pass":
        expressions = rebuild(description["expressions"])
        return cls(description["layout"], [expressions[row] for row in description["roots"]])

    @property
    def tape(self) -> _core.compute.Tape:
        return self._native.tape

    @property
    def array_names(self) -> set[str]:
        return {name for name, *_ in (*self.layout["streams"], *self.layout["tables"])}

    def parameter_names(self) -> list[str]:
        return [name for name in self._native.parameter_names() if not name.startswith(SIZE)]

    def result_shapes(self, shape: Shape) -> list[Shape]:
        return [(*shape, size) if size > 1 else shape for size in self.layout["outputs"]]

    def run_alike(
        self, names: list[str], arrays: tuple[object, ...], time: float, params: _parameters.Params
    ) -> tuple[Array, ...] | None:
        """A short cut for packed arrays of one shape and dtype. For any others it gives None."""
        if names != self._plain_streams:
            return None
        return self._native.run_alike(arrays, _parameters.checked(time, params, self.parameter_names))

    def run(
        self,
        arrays: Mapping[str, Array],
        shape: Shape,
        dtype: type[np.floating[Any]],
        outs: Sequence[Array] | None,
        time: float,
        params: _parameters.Params,
    ) -> Sequence[Array]:
        """`arrays` are float32 or float64. Their leading axes broadcast with `shape` and `outs`."""
        layout = self.layout
        values = _parameters.checked(time, params, self.parameter_names)
        streams = [
            (name, arrays[name], _leading(name, arrays[name], size)) for name, size in layout["streams"]
        ]
        room = [
            ("out", out, out.ndim - (size > 1))
            for out, size in zip(outs or (), layout["outputs"], strict=False)
            if isinstance(out, np.ndarray)
        ]
        shape = _broadcast(shape, streams + room)
        for axis in layout["axes"]:
            if axis is not None and not -len(shape) <= axis < len(shape):
                raise ValueError(f"the kernel uses axis {axis} of index, but runs over the shape {shape}")
            values[size_parameter("", axis)] = math.prod(shape) if axis is None else shape[axis]
        counters = [
            (1, math.prod(shape)) if axis is None else (math.prod(shape[axis:][1:]), shape[axis])
            for axis in layout["counters"]
        ]
        tables = [
            (name, _table(name, arrays[name], axes, size), axes) for name, axes, size in layout["tables"]
        ]
        largest = max((period for _, period in counters), default=0)
        for name, table, axes in tables:
            values.update({size_parameter(name, axis): table.shape[axis] for axis in range(axes)})
            largest = max(largest, *table.shape)

        shapes = self.result_shapes(shape)
        if outs is None:
            outs = [np.empty(each, dtype) for each in shapes]
        else:
            _check_outs(outs, shapes)
            for out in outs:
                streams = [(name, _core.compute.safe_from(out, each), axes) for name, each, axes in streams]
                tables = [
                    (name, each.copy() if np.may_share_memory(out, each) else each, axes)
                    for name, each, axes in tables
                ]
        precise = dtype is np.float64 or largest > _EXACT_IN_FLOAT32
        self._native.run(
            streams, counters, tables, [("out", out, len(shape)) for out in outs], values, precise
        )
        return outs


def real_array(name: str, value: Any) -> Array:
    """`value` as float32 or float64. Booleans count as 0 and 1."""
    if type(value) is np.ndarray and value.dtype in _FLOATS:
        return value
    if isinstance(value, Value):
        raise TypeError(
            f"{name} is a traced value, and a kernel takes arrays; call the plain function instead"
        )
    with contextlib.suppress(ValueError):  # the core names a ragged list
        if (array := np.asarray(value)).dtype == bool:
            return array.astype(np.float32)
        value = array if array.dtype.kind in "fiu" else value
    return _core.compute.real_array(value, name)


def _leading(name: str, array: Array, size: int) -> int:
    if size > 1 and array.shape[-1:] != (size,):
        raise ValueError(f"{name} must have shape (..., {size}), got {array.shape}")
    return array.ndim - (size > 1)


def _broadcast(shape: Shape, streams: Sequence[tuple[str, Array, int]]) -> Shape:
    shapes = {shape, *(array.shape[:leading] for _, array, leading in streams)} - {()}
    if len(shapes) == 1:
        return shapes.pop()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = [f"{name}{array.shape}" for name, array, _ in streams] + [f"shape{shape}"] * bool(shape)
        raise ValueError(f"leading axes do not broadcast: {' '.join(listed)}") from None


def _table(name: str, array: Array, axes: int, channels: int) -> Array:
    if array.ndim < axes or array.shape[axes:] not in ((channels,), () if channels == 1 else None):
        wanted = ("n" if axes == 1 else "height, width") + f", {channels}" * (channels > 1)
        raise ValueError(f"{name} must have shape ({wanted}), got {array.shape}")
    return array


def _check_outs(outs: Sequence[Array], shapes: Sequence[Shape]) -> None:
    if len(outs) != len(shapes):
        raise ValueError(f"out must be {len(shapes)} arrays, one for each result, got {reprlib.repr(outs)}")
    for out, shape in zip(outs, shapes, strict=True):
        if _core.compute.checked_out(out, shape).dtype not in _FLOATS:
            raise TypeError(f"out must be float32 or float64, got {out.dtype}")
