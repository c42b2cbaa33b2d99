"""A solid as shader source. The core writes the formula; this wraps it in functions and whole shaders."""

import itertools
import math
import re
import reprlib
from collections.abc import Iterable
from string import Template

import numpy as np

from .. import _core
from .._parameters import Values
from ..math._value import Expr
from . import _shader_templates as templates
from ._field import Field

_IDENTIFIER = re.compile(r"(?!gl_)[A-Za-z][A-Za-z0-9]{0,63}(_[A-Za-z0-9]{1,64}){0,8}")
_FAR = 1000  # where an unbounded shape is cut off, in units of its visible part
_ANIMATION = np.linspace(0, 60, 48)  # the times over which an animated shape is measured


def source(shape: Field, name: str, hlsl: bool, whole: bool, values: Values) -> str:
    if not isinstance(name, str) or not _IDENTIFIER.fullmatch(name):
        raise ValueError(
            f"name must be ASCII letters, digits and single underscores, got {reprlib.repr(name)}"
        )
    formula, lipschitz = _core.sdf.formula(shape._node, values, whole)
    defaults = _defaults(formula, values)
    identifiers = _identifiers(defaults)
    helpers, body = _core.sdf.shader(formula, hlsl, name, ["p.x", "p.y", "p.z", "tolerance"], identifiers)
    words = {
        "name": name,
        "declared": "".join(f", float {each}" for each in identifiers.values()),
        "passed": "".join(f", {each}" for each in identifiers.values()),
        "defaults": "".join(f", {_literal(each)}" for each in defaults.values()),
    }
    if whole:
        times = [values["time"], *(_ANIMATION if "time" in defaults else [])]
        words |= _marching(shape, [values | {"time": each} for each in times])
        words["settings"] = "".join(
            f"    float {identifiers[each]} = {'iTime' if each == 'time' else _literal(value)};\n"
            for each, value in defaults.items()
        )
        layout = templates.UNITY if hlsl else templates.SHADERTOY
    else:
        layout = templates.FUNCTION + (templates.SHORT_FORM if defaults else "")
        lipschitz = _core.sdf.formula(shape._node, values, True)[1]
        words["advice"] = (
            f"Negative inside. A ray can safely step by the value / {lipschitz:.4g}."
            if math.isfinite(lipschitz)
            else "Negative inside. It is no distance, so a ray must take small steps."
        )
    text = Template(layout).safe_substitute(words)
    if hlsl:
        text = re.sub(r"\bvec(?=[234]\b)", "float", text)
    return Template(text).substitute(helpers=helpers, body=body)


def _defaults(formula: Expr, values: Values) -> Values:
    """The formula's parameters, with the time first and the rest by name."""
    found: Values = {}
    for kind, *rest in _core.expr.describe([formula])[0] if formula.parametric else []:
        if kind == "parameter":
            name, value = rest[0], values.get(*rest)
            if found.setdefault(name, value) != value:
                raise ValueError(f"the parameter {name!r} has two defaults: choose one with params=")
    return dict(sorted(found.items(), key=lambda item: (item[0] != "time", item[0])))


def _identifiers(names: Iterable[str]) -> dict[str, str]:
    """Only ASCII letters and digits of a user's name reach the code, behind a prefix that no keyword has."""
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        stem = "time" if name == "time" else "_".join(["param", *re.findall(r"[A-Za-z0-9]+", name[:48])])
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        chosen[name] = next(each for each in itertools.chain([stem], numbered) if each not in taken)
        taken.add(chosen[name])
    return chosen


def _marching(shape: Field, moments: list[Values]) -> dict[str, str]:
    """The box, the view and the step that serve at all of these moments."""
    slope, boxes, foci = 0.0, [], []
    for values in moments:
        slope = max(slope, _core.sdf.formula(shape._node, values, True)[1])
        field = shape._geometry(values)
        boxes.append(field.bounds())
        foci.append(field.focus())
    focus = _around(foci)
    if not (focus[0] < focus[1]).any():
        focus = np.array([[-1.0] * 3, [1.0] * 3])
    centre, radius = focus.mean(axis=0), float(np.linalg.norm(focus[1] - focus[0])) / 2
    low, high = np.clip(
        _around(boxes) + np.array([[-0.01], [0.01]]) * radius, centre - _FAR * radius, centre + _FAR * radius
    )
    return {
        "low": _vector(low),
        "high": _vector(high),
        "centre": _vector(centre),
        "radius": _literal(radius),
        "stride": f"value / {_literal(slope)}" if math.isfinite(slope) else _literal(radius / 256),
    }


def _around(boxes: list[np.typing.NDArray[np.float64]]) -> np.typing.NDArray[np.float64]:
    return np.array([np.min(boxes, axis=0)[0], np.max(boxes, axis=0)[1]])


def _literal(number: float) -> str:
    return str(np.float32(min(max(number, -1e38), 1e38)))


def _vector(components: Iterable[float]) -> str:
    return f"vec3({', '.join(map(_literal, components))})"
