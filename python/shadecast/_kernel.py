"""Compute kernels: a traced function, run over arrays."""

import functools
import inspect
import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _checks, _stored
from ._lookups import MAX_AXES, ImageLookup, Index, TableLookup
from ._parameters import Params
from ._passes import Array, Pass, Tracing, real_array
from .math._value import returned, source_of

Sizes = Mapping[str, int] | None
_OPTIONS = ("out", "shape", "dtype", "time", "params")
_Parameter = inspect.Parameter


class Kernel(_stored.Stored):
    """A function that was traced once, and runs over arrays in one pass on all threads. See `kernel`."""

    def __init__(
        self, fn: Callable[..., Any], *, vectors: Sizes = None, images: Sizes = None, tables: Sizes = None
    ) -> None:
        parameters = _parameters_of(fn)
        tracing = Tracing()
        given: dict[str, object] = {}
        if "index" in parameters and parameters["index"].kind is _Parameter.KEYWORD_ONLY:
            given["index"] = Index(tracing)
        self._names = [name for name in parameters if name not in given]
        self._defaults = {
            name: parameters[name].default
            for name in self._names
            if parameters[name].default is not _Parameter.empty
        }
        kinds: list[tuple[str, Sizes, Callable[[Tracing, str, int], object]]] = [
            ("vectors", vectors, Tracing.stream),
            ("images", images, ImageLookup),
            ("tables", tables, TableLookup),
        ]
        for option, sizes, make in kinds:
            if not isinstance(sizes, Mapping | None):
                raise TypeError(
                    f"{option} must map the names of arguments to sizes, got {reprlib.repr(sizes)}"
                )
            for name, size in (sizes or {}).items():
                _checks.choice(
                    f"a name in {option}", name, [each for each in self._names if each not in given]
                )
                given[name] = make(tracing, name, _checks.integer(f"{option}[{name!r}]", size, 1, 4))
        given.update({name: tracing.stream(name, 1) for name in self._names if name not in given})
        by_name = {
            name: given[name] for name, each in parameters.items() if each.kind is _Parameter.KEYWORD_ONLY
        }
        result = fn(*(given[name] for name in parameters if name not in by_name), **by_name)
        self._several = isinstance(result, tuple) and len(result) > 0
        self._pass = tracing.finish([returned(fn, each) for each in (result if self._several else [result])])
        self.__doc__ = getattr(fn, "__doc__", None)

    def __call__(
        self,
        /,
        *arrays: ArrayLike,
        out: Array | tuple[Array, ...] | None = None,
        shape: int | Sequence[int] = (),
        dtype: DTypeLike | None = None,
        time: float = 0,
        params: Params = None,
        **named: ArrayLike,
    ) -> Any:
        """An array, or a tuple of them if the function returns a tuple. A vector adds a last axis.

        Args:
            out: Float32 or float64 arrays to write into. They may be among the arguments.
            shape: Broadcast with the arguments, for a kernel that works from its index.
            dtype: Of the arithmetic and the results. By default float32 if every array is, else float64.
            time: The value of `sc.math.time`.
            params: Values for `sc.math.param`, by name.
        """
        only_arrays = out is None and dtype is None and type(shape) is tuple and not shape and not named
        if only_arrays and (made := self._pass.run_alike(self._names, arrays, time, params)):
            return made if self._several else made[0]
        given = self._bind(arrays, named)
        converted = {name: real_array(name, value) for name, value in given.items()}
        if dtype is None:
            sizes = {
                converted[name].itemsize
                for name, value in given.items()
                if not isinstance(value, int | float)
            }
            dtype = np.float32 if sizes == {4} else np.float64
        elif np.dtype(dtype) not in (np.float32, np.float64):
            raise TypeError(f"dtype must be float32 or float64, got {np.dtype(dtype)}")
        outs = out if out is None or isinstance(out, tuple) else (out,)
        kind = np.float32 if np.dtype(dtype) == np.float32 else np.float64
        results = self._pass.run(converted, _checked_shape(shape), kind, outs, time, params)
        if out is None:
            results = [each if each.ndim else each[()] for each in results]
        return tuple(results) if self._several else results[0]

    def _bind(self, arrays: Sequence[object], named: Mapping[str, object]) -> dict[str, object]:
        names, rest = self._names, self._names[len(arrays) :]
        given = {**self._defaults, **dict(zip(names, arrays, strict=False)), **named}
        if len(arrays) > len(names) or len(given) < len(names) or any(name not in rest for name in named):
            got = [f"{len(arrays)} by position", *named]
            raise TypeError(f"the kernel takes ({', '.join(names)}), got {', '.join(got)}")
        return given

    def __repr__(self) -> str:
        return f"<Kernel of ({', '.join(self._names)})>"

    def _describe(self) -> dict[str, Any]:
        return {
            "names": self._names,
            "defaults": self._defaults,
            "several": self._several,
            **self._pass.describe(),
        }

    @classmethod
    def _restore(cls, description: dict[str, Any]) -> "Kernel":
        self = cls.__new__(cls)
        self._names, self._defaults, self._several = (
            description[key] for key in ("names", "defaults", "several")
        )
        self._pass = Pass.restore(description)
        return self


@overload
def kernel(
    fn: Callable[..., Any], *, vectors: Sizes = None, images: Sizes = None, tables: Sizes = None
) -> Kernel: ...
@overload
def kernel(
    *, vectors: Sizes = None, images: Sizes = None, tables: Sizes = None
) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    fn: Callable[..., Any] | None = None, *, vectors: Sizes = None, images: Sizes = None, tables: Sizes = None
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Traces `fn` now, into a function of arrays that broadcast. It also works as a decorator.

    `fn` gets one element of each array. If it has a keyword-only argument `index`, that tells which one:
    `index[axis]`, `index.flat` and `index.size(axis)`.

    Args:
        vectors: Arguments whose last axis is a vector, with its size, such as `{"p": 3}`.
        images: Arguments that are passed whole, with their number of channels. `fn` reads
            `image[row, column]`, `image.sample(uv)`, `image.width` and `image.height`.
        tables: The same for one axis: `table[i]`, `table.sample(t)` and `table.size`.
    """
    make = functools.partial(Kernel, vectors=vectors, images=images, tables=tables)
    return make if fn is None else make(fn)


def _parameters_of(fn: Callable[..., Any]) -> Mapping[str, _Parameter]:
    if not callable(fn) or isinstance(fn, np.ufunc | Kernel):
        raise TypeError(f"fn must be a Python function, such as lambda x: np.sin(x), got {reprlib.repr(fn)}")
    parameters = inspect.signature(fn).parameters
    for name, each in parameters.items():
        if each.kind in (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD):
            raise TypeError(f"{source_of(fn)} must name each of its arguments, but takes {each}")
        if name in _OPTIONS and (
            each.default is not _Parameter.empty or each.kind is _Parameter.KEYWORD_ONLY
        ):
            raise ValueError(f"{source_of(fn)} must rename {name!r}, which is an option of every kernel")
    return parameters


def _checked_shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    sizes = shape if isinstance(shape, tuple | list) else [shape]
    if len(sizes) > MAX_AXES:
        raise ValueError(f"shape must have at most {MAX_AXES} axes, got {len(sizes)}")
    return tuple(_checks.integer("shape", each, 0, 1 << 53) for each in sizes)
