"""Fields of thousands of parts."""

import dataclasses
import functools
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shadecast as sc
from shadecast import _core, sdf

from . import _formulas, _llvmpipe, _shapes
from ._pictures import EPSILON, Tolerance, View, renderer
from .harness import Peer, Row, Settings, close, compare, cost_ratio

BLEND = 0.026
# The peer stops up to epsilon short of these small spheres, and draws a rim that wide around each. That is
# 6% of a lone atom's disc, and turns the normals at its edge by 14°.
TOLERANCE = Tolerance(hits_percent=3, percentile=90, depth=5 * EPSILON, degrees=10)

# llvmpipe ends a shader's loops after 65,535 iterations in all, so each takes 13 of the 1,001 atoms.
MOLECULE_GLSL = f"""
uniform vec4 atoms[1001];
float add(float a, vec3 p, vec4 atom) {{
  float b = length(p - atom.xyz) - atom.w, overlap = max({BLEND} - abs(a - b), 0.0);
  return min(a, b) - overlap * overlap * {0.25 / BLEND};
}}
float field(vec3 p) {{
  float d = 1e9;
  for (int i = 0; i < 1001; i += 13) {{ {" ".join(f"d = add(d, p, atoms[i + {j}]);" for j in range(13))} }}
  return d;
}}
"""


def _blended(atoms: NDArray[np.float64], blend: float = BLEND) -> sdf.Shape:
    return sdf.union(*(sdf.sphere(radius).translate(centre) for *centre, radius in atoms), smooth=blend)


def _view_of(shape: sdf.Shape) -> View:
    low, high = shape.bounds
    centre = (low + high) / 2
    return View(tuple(centre + np.array([0.8, 0.9, 1.75]) * (high - low).max()), tuple(centre))


def _covered(draw: Callable[[], sc.Frame]) -> int:
    return int(np.isfinite(draw().depth).sum())


def bench_molecule(settings: Settings) -> list[Row]:
    atoms = np.loadtxt(settings.file("molecule.csv"), delimiter=",", skiprows=1)
    shape = _blended(atoms)
    scene, view = _shapes.scene_of(shape), _view_of(shape)
    small = dataclasses.replace(view, width=480, height=270)
    peer = _llvmpipe.marcher(MOLECULE_GLSL, shape.bounds, small, atoms=atoms.astype(np.float32).tobytes())
    rows = compare("molecule.csv, 480 x 270", renderer(scene, small), Peer(*peer, TOLERANCE, target=100))

    draw = renderer(scene, view)
    simple = renderer(_shapes.scene_of(_shapes.bitten_sphere()), _formulas.BITTEN.view)
    name = "molecule.csv, 1080p, per covered pixel"
    rows.append(cost_ratio(name, draw, "sphere minus sphere", simple, 10, _covered(simple) / _covered(draw)))

    frame, camera = draw(), view.camera()

    def first_frame() -> None:
        moved = _shapes.scene_of(shape.translate((0, 0, 0)))  # a new shape keeps no tape and no cells
        sc.render(moved, camera, out=frame, outputs=("depth", "normal"), epsilon=EPSILON, max_steps=128)

    return [*rows, cost_ratio("molecule.csv, 1080p, first frame", first_frame, "later frames", draw, 3)]


def bench_parts(_: Settings) -> list[Row]:
    def cloud(count: int) -> Callable[[], sc.Frame]:
        radius = 0.9 / count**0.5  # so that every cloud covers the same share of the picture
        centres = np.random.default_rng(0).uniform(-1, 1, (count, 3))
        shape = _blended(np.column_stack([centres, np.full(count, radius)]), radius / 2)
        return renderer(_shapes.scene_of(shape), View((1.2, 1.4, 4.4)))

    few, many, most = cloud(1000), cloud(10_000), cloud(100_000)
    return [
        cost_ratio(
            f"{name} spheres, 1080p, per covered pixel",
            draw,
            "1,000",
            few,
            limit,
            _covered(few) / _covered(draw),
        )
        for name, draw, limit in (("10,000", many, 3), ("100,000", most, None))
    ]


def _program(path: Path, xp: Any) -> Callable[..., Any]:
    """A Fidget .vm file as a function of x, y and z. It frees each value after its last use."""
    operations = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}
    operations |= {"neg": xp.negative, "abs": xp.abs, "square": xp.square, "sqrt": xp.sqrt}
    operations |= {"min": xp.minimum, "max": xp.maximum}
    lines = [line.split() for line in path.read_text().splitlines() if line and line[0] != "#"]
    last_use = {operand: row for row, (_, _, *operands) in enumerate(lines) for operand in operands}

    def run(*point: Any) -> Any:
        values: dict[str, Any] = {}
        for row, (name, opcode, *operands) in enumerate(lines):
            if opcode == "const":
                values[name] = float(operands[0])
            elif opcode.startswith("var-"):
                values[name] = point["xyz".index(opcode[-1])]
            else:
                values[name] = operations[opcode](*(values[operand] for operand in operands))
                for operand in {each for each in operands if last_use[each] == row}:
                    del values[operand]
        return values[lines[-1][0]]

    return run


def bench_prospero(settings: Settings) -> list[Row]:
    program = _program(settings.file("prospero.vm"), np)
    shape = sdf.custom(lambda p: program(*p))
    x, y = np.meshgrid(*[np.linspace(-1, 1, 1024, dtype=np.float32)] * 2)
    points = np.dstack([x, y, np.zeros_like(x)])
    numpy = Peer("NumPy", functools.partial(program, x, y), close(1e-5), target=500)
    return [
        *compare("prospero.vm on a 1024² grid", lambda: shape(points), numpy),
        *compare(
            "prospero.vm on a 1024² grid, compiling and pruning anew",
            lambda: shape.translate((0, 0, 0))(points),
        ),
    ]


def bench_colonnade(settings: Settings) -> list[Row]:
    program = _program(settings.file("colonnade.vm"), np)
    view = View((2, 1.5, 4), width=480, height=270)

    def draw() -> Callable[[], Any]:
        shape = sdf.custom(lambda p: program(*p), bounds=((-1, -1, -1), (1, 1, 1))).rotate(-90, (1, 0, 0))
        return renderer(_shapes.scene_of(shape), view, max_steps=None)

    pruned = draw()
    _core.expr.set_pruning(False)
    whole = draw()
    _core.expr.set_pruning(True)
    return compare("colonnade.vm, 480 x 270", pruned, Peer("without pruning", whole, TOLERANCE))
