"""Every public function and method, each with arguments that it accepts, found by trying likely ones."""

import inspect
import itertools
import re
import runpy
import warnings
from pathlib import Path

import numpy as np
import trimesh

import shadecast as sc
from shadecast import sdf
from shadecast.frame import _OUTPUTS
from solids import cube, scene_of, wall

reference = runpy.run_path(str(Path(__file__).parents[1] / "docs/examples/reference.py"))

SMALL = {"width": 6, "height": 4}
CAMERA = sc.Camera.look_at((1, 2, 3), (0, 0, 0), near=0.1, far=50, **SMALL)
SUN = sc.DirectionalLight((1, -2, -1))
IMAGE = np.linspace(0, 1, 24).reshape(4, 6)
POINTS = np.array([(0.1, 0.2, 0.3), (2, 0.5, -1), (-1, 0.7, 0.5)])
TRACED = sc.math.vec3(sc.math.time, 0.5, 0.25)

# What methods are called on, and what a parameter that is annotated with the class gets.
EXAMPLES = {
    "Scene": lambda: scene_of(sdf.sphere(0.5), cube()),
    "Shape": lambda: sdf.box(1) - sdf.sphere(0.6),
    "Shape2D": lambda: sdf.star(),
    "Mesh": cube,
    "Camera": lambda: CAMERA,
    "Frame": lambda: sc.render(scene_of(sdf.sphere(0.5), wall()), CAMERA, _OUTPUTS),
    "AnyLight": lambda: SUN,
    "DirectionalLight": lambda: SUN,
    "Material": sc.Material,
    "Texture": lambda: sc.Texture(IMAGE),
    "Atlas": lambda: sc.Atlas([IMAGE, IMAGE.T]),
    "ShadowMap": lambda: sc.shadow_map(cube(), SUN, 16),
    "Picture": lambda: sc.show(IMAGE),
    "Matrix": lambda: sc.math.Matrix((2, 0, 0), (0, 1, 0), TRACED),
    "Kernel": lambda: sc.kernel(lambda x: x * x),
    "Shader": lambda: sc.Shader(lambda s: s.uv.x),
    "to_unity": lambda: CAMERA.convert("opengl", "unity"),
    "to_unreal": lambda: CAMERA.convert("opengl", "unreal"),
}
ANY_ARRAY = [POINTS[1], 0.5, np.eye(4), POINTS[:, :2], np.ones(4), IMAGE, 2, TRACED, (0.5, 0.2)]
BY_NAME = {
    "path": ["cube.obj", "frame.exr", "new.png", "new.gif"],
    "source": ["opengl", "stored"],
    "target": [(0, 0, 0), "unity", "eye", "reversed"],
    "faces": [[(0, 1, 2)]],
    "vertices": [POINTS],
    "points": [POINTS, POINTS[:, :2]],
    "origins": [POINTS],
    "fn": [lambda x: x.x, lambda x: x, lambda s: s.uv.x],
    "near": [0.1],
    "far": [50],
    "left": [-1],
    "bottom": [-1],
    "id": [0],
    "clip": [np.ones(4)],
    "string": ["A"],
    "shape": [sdf.sphere(), sdf.circle()],
    "shapes": [sdf.sphere()],
    "others": [sdf.box()],
    "cutters": [sdf.box()],
    "other": [sdf.sphere(), sdf.circle()],
}
# Given although they have defaults, which would make the call slow.
CHEAP = {**SMALL, "resolution": 16, "count": 2, "cell": 0.3, "cells": 2}
# Where trying finds nothing.
GIVEN = {
    "Atlas": {"images": [IMAGE, IMAGE.T]},
    "Camera": CAMERA._describe(),
    "Camera.from_opencv": CAMERA.to_opencv(),
    "Camera.from_opengl": CAMERA.to_opengl(),
    "Frame": {"depth": IMAGE},
    "Mesh.convert": {"other": trimesh.Trimesh(POINTS, [(0, 1, 2)])},
    "color.decode": {"srgb": np.uint8([0, 128, 255])},
    "lamp.report": {"light": (0, 3, 0)},
    "math.loop": {"count": 3, "body": lambda i, x: x + i},
    "math.param": {"name": "size"},
    "math.rotate": {"axis": (0, 1, 0)},
    "save_animation": {"frames": [IMAGE, IMAGE]},
    "sdf.grid": {"values": IMAGE.reshape(2, 3, 4) - 0.5},
    "sdf.slab": {"y": (0, 1)},
}
TRACED_ONLY = {"Surface", "LitSurface", "IncidentLight"}
# Public for isinstance and annotations. Users get these from functions, and do not construct them.
MADE_ELSEWHERE = {"Shape", "Shape2D", "ShadowMap", *TRACED_ONLY}


def public_calls():
    """By name, what makes each callable: a method needs a new object, as some change theirs."""
    calls = {}
    for prefix, module in reference["modules"]().items():
        for name, subject in reference["exports"](module).items():
            if (inspect.isfunction(subject) or inspect.isclass(subject)) and name not in MADE_ELSEWHERE:
                calls[f"{prefix}.{name}"] = lambda subject=subject: subject
            for member, value in (
                reference["members"](subject).items()
                if inspect.isclass(subject) and name not in TRACED_ONLY
                else ()
            ):
                if callable(value):
                    owner = (
                        (lambda subject=subject: subject)
                        if inspect.ismethod(value)
                        else EXAMPLES.get(member, EXAMPLES.get(name))
                    )
                    calls[f"{prefix}.{name}.{member}"] = lambda owner=owner, member=member: getattr(
                        owner(), member
                    )
    del calls["sc.Triplanar.__call__"]  # it takes a traced surface, as it does in every render
    return calls


def call(function, arguments):
    """`arguments` holds a value for a variadic parameter too, which is passed twice."""
    positional, named = [], dict(arguments)
    parameters = list(inspect.signature(function).parameters.values())
    by_position = [each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in parameters]
    for index, each in enumerate(parameters):
        if any(by_position[index:]) and each.name in named:
            value = named.pop(each.name)
            positional += value if isinstance(value, Several) else [value]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*positional, **named)


class Several(list):
    """The values of a variadic parameter."""


def good_arguments(name, make):
    """Arguments that the callable accepts. Files that it may load are written to the current folder."""
    cube().save("cube.obj")
    EXAMPLES["Frame"]().save("frame.exr")
    given, choices = GIVEN.get(name.removeprefix("sc."), {}), {}
    for each in inspect.signature(make()).parameters.values():
        if each.name in given or each.kind is each.VAR_KEYWORD:
            continue
        words = re.findall(r"\w+", str(each.annotation))
        typed = [EXAMPLES[kind]() for kind in EXAMPLES if kind in words]
        if "_from_" in each.name:
            typed.append(np.eye(4))
        if {"int", "float"} & set(words[:2]):
            typed += [0.5, 2, 1, 5]
        likely = [*BY_NAME.get(each.name, ()), *typed, *ANY_ARRAY]
        if each.kind is each.VAR_POSITIONAL:
            choices[each.name] = [Several([value] * count) for count in (2, 1, 3) for value in likely]
        elif each.name in CHEAP:
            choices[each.name] = [
                CHEAP[each.name],
                *(likely if each.default is each.empty else [each.default]),
            ]
        elif each.default is each.empty:
            choices[each.name] = likely
    errors = []
    for values in itertools.islice(itertools.product(*choices.values()), 3000):
        arguments = {**dict(zip(choices, values, strict=True)), **given}
        try:
            call(make(), arguments)
        except (TypeError, ValueError, AttributeError, OSError) as error:
            errors.append(error)
        else:
            return arguments
    raise AssertionError(f"no arguments suit {name}: add some to GIVEN. The first try gave {errors[0]!r}")
