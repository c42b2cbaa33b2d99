"""Procedural patterns, for traced values and for arrays alike.

Given a traced value, each gives a traced value. Given arrays, it runs the same formula over them: `p` is then
(..., 1 to 3), and `size`, `width`, `blur` and `origin` are numbers or have its last axis too. Leading axes
broadcast.

`blur` is the width of a box filter, in the units of `p`. By default it is one pixel in a material or a
full-screen shader, so that the pattern does not alias, and 0 elsewhere.
"""

import functools
from collections.abc import Callable
from typing import Any

from . import _checks, _core
from . import math as m
from ._passes import Array, Pass, Tracing, real_array
from .math._value import Value, lift

__all__ = ["cells", "checker", "fbm", "gradient_noise", "grid", "scan", "stripes", "value_noise"]

MAX_OCTAVES = 16
_OPTIONAL = ("blur", "width", "time", "origin")
_PER_AXIS = ("p", "size", "width", "blur", "origin")
_POSITIVE = ("size", "tiles", "every", "lacunarity")
_NOT_NEGATIVE = ("blur", "width", "share")


def stripes(x: Any, size: Any = 1, *, share: Any = 0.5, blur: Any = None) -> Any:
    """0 for `x` from 0 to `size`, then 1 up to twice `size`, and so on both ways. `x` has no vector axis.

    Args:
        share: How much of each pair of stripes is 1.
    """
    return _evaluate(_stripes, (), x=x, size=size, share=share, blur=blur)


def checker(p: Any, size: Any = 1, *, blur: Any = None) -> Any:
    """The XOR of `stripes` along each axis: 0 in the cell from the origin to `size`, and 1 beside it."""
    return _evaluate(_checker, (), p=p, size=size, blur=blur)


def grid(p: Any, size: Any = 1, width: Any = None, *, blur: Any = None) -> Any:
    """1 on lines centred on the multiples of `size` along each axis. `width` is by default size / 20."""
    return _evaluate(_grid, (), p=p, size=size, width=width, blur=blur)


def cells(p: Any, size: Any = 1, *, center: bool = False) -> Any:
    """The lowest corner, or the centre, of the voxel that holds `p`."""
    return _evaluate(_cells, (bool(center),), p=p, size=size)


def scan(
    p: Any, time: Any = None, *, tiles: Any = 10, speed: Any = 1, origin: Any = None, every: Any = 1
) -> Any:
    """The TiledWall pulse: rings 1 unit deep spread over tiles, 1 at their leading edge and 0 at the other.

    Args:
        time: By default `sc.math.time`, which is 0 for arrays.
        tiles: Tiles per unit of length. A tile lights up as a whole, by the distance of its lowest corner.
        speed: Units of length per unit of time.
        origin: Where the rings start; by default 0.
        every: One ring in so many is shown.
    """
    return _evaluate(_scan, (), p=p, time=time, tiles=tiles, speed=speed, origin=origin, every=every)


def value_noise(p: Any, *, seed: int = 0) -> Any:
    """Random values from -1 to 1 at whole coordinates, blended smoothly in between."""
    return fbm(p, 1, kind="value", seed=seed)


def gradient_noise(p: Any, *, seed: int = 0) -> Any:
    """Perlin's noise, within -1 to 1: 0 at whole coordinates, with a random slope at each."""
    return fbm(p, 1, kind="gradient", seed=seed)


def fbm(
    p: Any, octaves: int = 5, *, lacunarity: Any = 2, gain: Any = 0.5, kind: str = "gradient", seed: int = 0
) -> Any:
    """A weighted mean of layers of noise, within -1 to 1.

    Args:
        lacunarity: How many times finer each layer is than the one before.
        gain: How many times its weight is.
        kind: "gradient" or "value".
    """
    fixed = (
        _checks.choice("kind", kind, ("gradient", "value")),
        _checks.integer("seed", seed, 0, (1 << 32) - 1),
        _checks.integer("octaves", octaves, 1, MAX_OCTAVES),
    )
    return _evaluate(_noise, fixed, p=p, lacunarity=lacunarity, gain=gain)


def _settled(p: Value) -> Value:
    """`p` moved by a small part of a pixel, so that a floor or wall on a cell's border does not flicker."""
    return p + m.max(m.fwidth(p)) / 256


def _pulses(turns: Value, share: Value, blur: Value) -> Value:
    """The mean over `blur` of a wave that is 1 for the last `share` of each turn."""
    phase, start = m.fract(turns), 1 - m.clamp(share)
    low, high = phase - blur / 2, phase + blur / 2
    # Summed so that a filter within one stripe gives exactly 0 or 1, however narrow it is.
    covered = (m.floor(high) - m.floor(low)) * (1 - start) + (
        m.max(m.fract(high), start) - m.max(m.fract(low), start)
    )
    return m.where(high > low, m.clamp(covered / (high - low)), phase >= start)


def _filtered(p: Value, period: Value, share: Value, blur: Value | None, shift: Value | float = 0) -> Value:
    p, blur = (_settled(p), m.fwidth(p)) if blur is None else (p, blur)
    return _pulses((p + shift) / period, share, blur / period)


def _stripes(x: Value, size: Value, share: Value, blur: Value | None = None) -> Value:
    return _filtered(x, 2 * size, share, blur)


def _each(v: Value) -> list[Value]:
    return [Value([each]) for each in v._components]


def _checker(p: Value, size: Value, blur: Value | None = None) -> Value:
    # Of the ways to write XOR, only this one is also right for stripes that are partly 1.
    return functools.reduce(lambda a, b: a + b - 2 * a * b, _each(_stripes(p, size, lift(0.5), blur)))


def _grid(p: Value, size: Value, width: Value | None = None, blur: Value | None = None) -> Value:
    width = size / 20 if width is None else width
    return functools.reduce(
        lambda a, b: a + b - a * b, _each(_filtered(p, size, width / size, blur, -width / 2))
    )


def _cells(center: bool, p: Value, size: Value) -> Value:
    return (m.floor(_settled(p) / size) + 0.5 * center) * size


def _scan(
    p: Value, tiles: Value, speed: Value, every: Value, time: Value = m.time, origin: Value | float = 0
) -> Value:
    phase = speed * time - m.distance(m.floor(_settled(p) * tiles) / tiles, origin)
    return m.where(m.mod(m.floor(phase), every) < 1, m.fract(-phase), 0)


def _noise(kind: str, seed: int, octaves: int, p: Value, lacunarity: Value, gain: Value) -> Value:
    for name, value in {"lacunarity": lacunarity, "gain": gain}.items():
        if len(value._components) != 1:
            raise ValueError(f"{name} must be one number, got {value!r}")
    return Value(
        [_core.expr.noise(kind, p._components, seed, octaves, *lacunarity._components, *gain._components)]
    )


def _is_traced(value: object) -> bool:
    return isinstance(value, Value) or (
        isinstance(value, tuple | list) and len(value) <= 4 and any(map(_is_traced, value))
    )


def _check_range(name: str, value: object) -> None:
    if name not in ("p", "x") and not _is_traced(value):
        numbers = real_array(name, value)
        for each in (numbers.min(), numbers.max()) if numbers.size else ():
            if name in _POSITIVE or name in _NOT_NEGATIVE:
                _checks.positive(name, each, or_zero=name in _NOT_NEGATIVE)
            _checks.number(name, each)


def _evaluate(formula: Callable[..., Value], fixed: tuple[object, ...], **arguments: Any) -> Any:
    """`formula(*fixed, **arguments)`, without the optional ones that are None."""
    given = {name: value for name, value in arguments.items() if value is not None or name not in _OPTIONAL}
    for name, value in given.items():
        _check_range(name, value)
    if not any(map(_is_traced, given.values())):
        return _on_arrays(formula, fixed, {name: real_array(name, value) for name, value in given.items()})
    if len(lift(given.get("p", 0))._components) > 3:
        raise ValueError("p must have 1 to 3 components, got 4")
    return formula(*fixed, **{name: lift(value) for name, value in given.items()})


def _on_arrays(formula: Callable[..., Value], fixed: tuple[object, ...], arrays: dict[str, Array]) -> Any:
    position = arrays["p" if "p" in arrays else "x"]
    if "p" in arrays and position.shape[-1:] not in ((1,), (2,), (3,)):
        raise ValueError(f"p must have shape (..., 1 to 3), got {position.shape}")
    sizes, numbers = {}, {}
    for name, array in list(arrays.items()):
        per_axis = "p" in arrays and name in _PER_AXIS
        if array.ndim == 0 and name not in ("x", "time"):
            sizes[name], numbers[name] = 0, float(array)
        elif per_axis and array.shape[-1] == 1:
            sizes[name], arrays[name] = 1, array[..., 0]
        elif per_axis and array.shape[-1] != position.shape[-1]:
            raise ValueError(f"{name} must have shape (..., {position.shape[-1]}) like p, got {array.shape}")
        else:
            sizes[name] = position.shape[-1] if per_axis else 1
    compiled = _compiled(formula, fixed, tuple(sizes.items()))
    params = {name: numbers[name] for name in compiled.parameter_names() if name in numbers}
    (result,) = compiled.run(arrays, (), position.dtype.type, None, 0, params)
    return result[..., None] if formula is _cells and position.shape[-1] == 1 else result[()]


@functools.lru_cache(maxsize=64)
def _compiled(
    formula: Callable[..., Value], fixed: tuple[object, ...], sizes: tuple[tuple[str, int], ...]
) -> Pass:
    """An argument of size 0 is a parameter, so that what follows from it is worked out once a call."""
    tracing = Tracing()
    inputs = {name: tracing.stream(name, size) if size else m.param(name, 0) for name, size in sizes}
    return tracing.finish([formula(*fixed, **inputs)])
