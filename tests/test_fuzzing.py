"""Every public call, given odd shapes, dtypes and values, answers or raises. It never crashes or hangs.

`--fuzz=N` tries N cases on each. After a crash, calls.txt in the test's folder ends with its cause.
"""

import collections.abc
import contextlib
import faulthandler
import inspect
import itertools
import pickle
import reprlib
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import shadecast as sc
from memory_cap import memory_cap
from public_calls import CAMERA, EXAMPLES, POINTS, TRACED, Several, call, good_arguments, public_calls
from shadecast import sdf
from solids import cube, scene_of, wall

CALLS = public_calls()
FLOATS = [0.0, -0.0, -1.0, 0.3, 5e-324, 1e-40, 1e-20, 1e20, -3e38, 1e300, np.inf, -np.inf, np.nan]
INTEGERS = [0, 1, -1, 3, 17, 1 << 31, -(1 << 31), (1 << 32) + 1, 1 << 63, 10**400]
OTHERS = [
    None,
    True,
    "",
    "odd\0",
    "\ud800",
    b"x",
    1j,
    [],
    [[]],
    [1, [2]],
    {},
    {"time": 1},
    object(),
    TRACED,
    len,
]
DTYPES = ["f2", "f4", "f8", ">f8", "g", "i1", "i8", "u1", "u8", "?", "c8", "O", "U2"]
LAYOUTS = [np.asarray, np.asfortranarray, np.flip, np.transpose, lambda a: np.broadcast_to(a, (2, *a.shape))]


@st.composite
def odd_arrays(draw, like):
    """Often of the shape and values of `like`, so as to get past the checks at the door."""
    shape = draw(st.just(like.shape) | arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    with np.errstate(all="ignore"):
        values = np.resize(like.astype(float), shape) * draw(st.just(1) | st.sampled_from(FLOATS))
        if values.size and draw(st.booleans()):
            values = np.array(values)
            values.flat[draw(st.integers(0, values.size - 1))] = draw(st.sampled_from(FLOATS))
        typed = np.asarray(values).astype(draw(st.just(like.dtype) | st.sampled_from(DTYPES)))
    return draw(st.sampled_from(LAYOUTS))(typed)


def odd_values(usual):
    if isinstance(usual, Several):
        return st.lists(st.just(usual[0]) | odd_values(usual[0]), max_size=3).map(Several)
    numbers = st.sampled_from(FLOATS) | st.sampled_from(INTEGERS)
    like = POINTS
    with contextlib.suppress(ValueError, TypeError):  # it need not be an array
        like = np.asarray(usual) if np.asarray(usual).dtype.kind in "fiu" else like
    objects = st.sampled_from(list(EXAMPLES.values())).map(lambda make: make())
    fitting = numbers if like.ndim == 0 or usual is None else odd_arrays(like)
    kinds = [fitting] * 4 + [numbers, odd_arrays(like), st.sampled_from(OTHERS), objects]
    return st.sampled_from(kinds).flatmap(lambda kind: kind)


def use(result):
    """Much is only checked or computed when it is used, so this takes a result on to the native code."""
    scene = scene_of(sdf.sphere(0.5), wall())
    if isinstance(result, sdf.Shape2D):
        result(POINTS[:, :2])
        result = result.extrude(1)
    if isinstance(result, sdf.Shape):
        result.normal(POINTS)
    if isinstance(result, sdf.Shape | sc.Mesh):
        scene.add(result)
    elif isinstance(result, sc.Material | sc.Volume):
        scene.add(cube(), result)
    elif isinstance(result, sc.Texture | sc.Triplanar | sc.math.Value):
        scene.add(wall(0.1), sc.Material(result))
    elif isinstance(result, sc.DirectionalLight | sc.PointLight | sc.SpotLight):
        scene.add_light(result)
    elif isinstance(result, sc.Scene):
        scene = result
    elif isinstance(result, sc.Camera):
        return sc.render(scene, result)
    elif isinstance(result, sc.AmbientOcclusion):
        return sc.render(scene, CAMERA, ambient_occlusion=result)
    elif isinstance(result, collections.abc.Iterator):
        return list(itertools.islice(result, 3))
    else:
        return [getattr(result, name) for name in ("position", "normal", "uv") if hasattr(type(result), name)]
    sc.render(pickle.loads(pickle.dumps(scene)), CAMERA, max_steps=1000)
    return scene.closest_point(POINTS).position


@contextlib.contextmanager
def bounded():
    """Ends the run if the block hangs, and lets it set aside no more than 2 GB."""
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)
    try:
        with memory_cap(2 << 30), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        sc.set_threads(None)


@pytest.mark.parametrize("name", CALLS)
def test_odd_arguments(name, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    if name == "sc.view":
        pytest.importorskip("anywidget")
    make = CALLS[name]
    good = good_arguments(name, make)
    parameters = inspect.signature(make()).parameters.values()
    usual = {each.name: each.default for each in parameters if each.kind is not each.VAR_KEYWORD} | good
    change = st.sampled_from(list(usual) or ["unknown"]).flatmap(
        lambda key: st.tuples(st.just(key), odd_values(usual.get(key)))
    )

    @settings(
        max_examples=request.config.getoption("--fuzz") if usual else 1,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.lists(change, min_size=1, max_size=2).map(dict))
    def check(changes):
        print({key: reprlib.repr(value) for key, value in changes.items()}, file=log, flush=True)
        try:
            function = make()
            result = call(function, good | changes)
            use(getattr(function, "__self__", None) if result is None else result)
        except (SystemError, RecursionError, UnboundLocalError):  # faults of ours, and not the caller's
            raise
        except Exception as error:
            print("   ", type(error).__name__, ascii(str(error))[:200], file=log)

    with Path("calls.txt").open("w", errors="replace") as log, bounded():
        check()
