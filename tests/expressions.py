"""What the evaluator tests share: formulas that run both traced and in NumPy, and the evaluators.

A formula is `formula(f, a, b, c)`, where `f` has one function for each basic operation.
"""

import functools
import types

import numpy as np

import shadecast as sc
from shadecast import _core, sdf
from shadecast import math as m
from shadecast.math._value import operate, trace

BATCH = 256


def _smooth_min(a, b, k):
    return np.minimum(a, b) - np.fmax(k - np.abs(a - b), 0) ** 2 / (4 * k)


UNARY = {
    "neg": np.negative,
    "abs": np.abs,
    "square": np.square,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "round": np.rint,
    "sin": np.sin,
    "cos": np.cos,
    "asin": np.arcsin,
    "acos": np.arccos,
    "exp": np.exp,
    "log": np.log,
    "isnan": lambda a: 1.0 * np.isnan(a),
}
BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "mod": np.mod,
    "pow": np.power,
    "atan2": np.arctan2,
    "length2": lambda a, b: np.sqrt(a * a + b * b),
    "less": lambda a, b: 1.0 * (a < b),
    "less_equal": lambda a, b: 1.0 * (a <= b),
    "equal": lambda a, b: 1.0 * (a == b),
}
TERNARY = {
    "select": lambda a, b, c: np.where(a != 0, b, c),
    "length3": lambda a, b, c: np.sqrt(a * a + b * b + c * c),
    "smooth_min": _smooth_min,
    "smooth_max": lambda a, b, k: -_smooth_min(-a, -b, k),
}
ARITY = {name: arity for arity, table in enumerate([UNARY, BINARY, TERNARY], 1) for name in table}
NUMPY = types.SimpleNamespace(**UNARY, **BINARY, **TERNARY)
TRACED = types.SimpleNamespace(**{name: functools.partial(operate, name) for name in ARITY})


def basic(name):
    return lambda f, *operands: getattr(f, name)(*operands[: ARITY[name]])


BASIC = {name: basic(name) for name in ARITY}

# Patterns that a tape merges into fewer instructions, and near misses that it must not.
FUSED = {
    "multiply_add": lambda f, a, b, c: a * b + c,
    "add_multiply": lambda f, a, b, c: c + a * b,
    "two_products": lambda f, a, b, c: a * b + b * c,
    "shared_product": lambda f, a, b, c: f.max(a * b + c, a * b),
    "min3": lambda f, a, b, c: f.min(f.min(a, b), c),
    "max3": lambda f, a, b, c: f.max(a, f.max(b, c)),
    "min_max": lambda f, a, b, c: f.max(f.min(a, b), c),
    "max_min": lambda f, a, b, c: f.min(a, f.max(b, c)),
    "median": lambda f, a, b, c: f.max(f.min(a, b), f.min(f.max(a, b), c)),
    "distributed": lambda f, a, b, c: f.min(f.max(a, c), f.max(b, c)),
    "absorbed": lambda f, a, b, c: f.min(a, f.max(a, f.min(b, c))),
    "four_leaves": lambda f, a, b, c: f.min(f.max(a, b), f.max(c, 0.5)),
    "clamp": lambda f, a, b, c: f.min(f.max(a, -0.5), 1.5),
    "shift_scale_fold": lambda f, a, b, c: f.abs((f.min(a, b) - 0.25) * 2),
    "scale_shift": lambda f, a, b, c: f.max(a, b) * 3 + 0.5,
    "fold_shift": lambda f, a, b, c: f.abs(f.max(a, b)) - 0.5,
    "two_shifts": lambda f, a, b, c: f.max(a, b) + 0.5 + 0.25,
    "two_scales": lambda f, a, b, c: f.max(a, b) * 3 * -0.5,
    "taken_from": lambda f, a, b, c: 1.5 - f.min(a, b),
    "taken_from_scaled": lambda f, a, b, c: (1.5 - f.min(a, b)) * 3,
    "taken_from_shifted": lambda f, a, b, c: 1.5 - (a + 0.25),
    "negated_scale": lambda f, a, b, c: -(f.min(a, b) * 3),
    "negated_fold": lambda f, a, b, c: -f.abs(a + 0.5),
    "minus_negated": lambda f, a, b, c: a - -b + -c,
    "halved": lambda f, a, b, c: a / 2 + b / -3,
    "whole_powers": lambda f, a, b, c: f.pow(a, 5.0) + f.pow(b, -2.0),
    "input_alone": lambda f, a, b, c: b,
}


def random_formula(seed, operations, size):
    """A graph whose nodes are shared at random. It gives a sum, so that little of it is dead."""

    def formula(f, *inputs):
        rng = np.random.default_rng(seed)
        nodes = list(inputs)
        for _ in range(size):
            name = rng.choice(operations)
            operands = [nodes[-min(len(nodes), rng.geometric(0.25))] for _ in range(ARITY[name])]
            if len(operands) > 1 and rng.random() < 0.3:
                operands[rng.integers(len(operands))] = rng.choice([-2, -0.75, 0.5, 1.25, 3])
            if name.startswith("smooth"):
                operands[2] = rng.choice([0.25, 1.0])
            nodes.append(getattr(f, name)(*operands))
        return nodes[-1] + nodes[-2] + nodes[len(nodes) // 2]

    return formula


def reference(formula, points):
    """NumPy's result at points (n, 3), in float64."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(formula(NUMPY, *np.asarray(points, np.float64).T), len(points))


def _run(arithmetic, formula, columns, params):
    """`columns` lists the parts of a register, each (n, 3). So does the result, each (n,)."""
    (expression,) = trace(lambda p: formula(TRACED, *p))._components
    count = len(columns[0])
    padded = np.pad(np.array(columns, np.float32), [(0, 0), (0, -count % BATCH), (0, 0)])
    inputs = padded.reshape(len(columns), -1, BATCH, 3).transpose(1, 3, 0, 2)
    results = arithmetic(expression, params or {}, np.ascontiguousarray(inputs))
    return results.transpose(1, 0, 2).reshape(len(columns), -1)[:, :count]


def interpreted(formula, points, params=None):
    return _run(_core.expr.run_values, formula, [points], params)[0]


def differentiated(formula, points, params=None):
    """The values (n,) and the gradients (n, 3)."""
    seeds = [np.broadcast_to(axis, np.shape(points)) for axis in np.eye(3)]
    value, *slopes = _run(_core.expr.run_duals, formula, [points, *seeds], params)
    return value, np.stack(slopes, axis=1)


def enclosed(formula, low, high, params=None):
    """Over boxes (n, 3): the least and greatest value, and 0, 1 or 2 for never, sometimes or always NaN."""
    return _run(_core.expr.run_intervals, formula, [low, high, np.zeros_like(low)], params)


def sampled(formula, points, params=None):
    """Through `shape(points)`. That places points by a matrix, so the special ones travel as codes."""
    codes = {7001: np.inf, 7002: -np.inf, 7003: np.nan, 7004: -0.0}
    coded = np.nan_to_num(np.asarray(points, np.float32), posinf=7001, neginf=7002, nan=7003)
    coded[(coded == 0) & np.signbit(coded)] = 7004

    def field(p):
        for code in set(codes) & set(coded[(coded > 7000) & (coded < 7005)].tolist()):
            p = m.where(p == code, codes[code], p)
        return formula(TRACED, *p)

    return sdf.custom(field)(coded, params=params)


# Each gives the values of a formula at points.
EVALUATORS = {
    "interpreted": interpreted,
    "differentiated": lambda *arguments: differentiated(*arguments)[0],
    "sampled": sampled,
}


def evaluate_on_device(formula, points, device, params=None):
    """The values (n,) from a full-screen shader that reads the points (n, 3) as a frame's normals."""
    frame = sc.Frame(normal=np.asarray(points, np.float32).reshape(-1, 1, 3))
    image = sc.shade(lambda s: formula(TRACED, *s.frame.normal), frame=frame, params=params, device=device)
    return np.asarray(image).reshape(-1)
