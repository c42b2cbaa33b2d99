"""The counted loop."""

from collections.abc import Callable
from typing import Any

from .. import _checks, _core
from ._value import INPUTS_A_TRACE, Expr, Value, fresh_inputs, lift, returned, source_of

MAX_STEPS = 1 << 24


def loop(
    count: int,
    body: Callable[[Value, Any], Any],
    state: Any,
    *,
    until: Callable[[Value, Any], Any] | None = None,
) -> Any:
    """`state` after `count` steps of `state = body(step, state)`. The body is traced once.

    Args:
        count: A plain integer. For a count that varies, give the most here and stop with `until`.
        body: Takes the traced step number, from 0, and the state. It may use any traced value from outside.
        state: A number or a vector, or a tuple of them. `body` returns the same sizes.
        until: Takes the same arguments before each step. Where it gives anything but 0, the loop ends.
    """
    if isinstance(count, Value):
        raise TypeError("count must be a plain integer: give the most steps, and stop earlier with until=")
    count = _checks.integer("count", count, 0, MAX_STEPS)
    for name, function in {"body": body, "until": until or body}.items():
        if not callable(function):
            raise TypeError(f"{name} must be a function of the step and the state, got {function!r}")
    several = isinstance(state, tuple)
    start = [lift(part) for part in (state if several else [state])]
    sizes = [len(part._components) for part in start]
    if not 0 < sum(sizes) < INPUTS_A_TRACE:
        raise ValueError(f"state must hold from 1 to {INPUTS_A_TRACE - 1} numbers, got {sum(sizes)}")

    def shaped(components: list[Expr]) -> Any:
        each = iter(components)
        parts = tuple(Value([next(each) for _ in range(size)]) for size in sizes)
        return parts if several else parts[0]

    first = fresh_inputs()
    step, current = Value([Expr.input(first)]), shaped([Expr.input(first + 1 + i) for i in range(sum(sizes))])
    stop = lift(0) if until is None else returned(until, until(step, current))
    if len(stop._components) != 1:
        raise ValueError(f"{source_of(until)} must give one number, got {stop!r}; see sc.math.any and all")
    result = body(step, current)
    if several and isinstance(result, Value) and len(result._components) > 1:
        result = tuple(result)
    parts = [
        returned(body, part)
        for part in (result if several and isinstance(result, tuple | list) else [result])
    ]
    if (found := [len(part._components) for part in parts]) != sizes:
        raise ValueError(
            f"{source_of(body)} must return a state of sizes {sizes}, as it was given, got {found}; "
            "start a vector as sc.math.vec3(0), not as 0"
        )
    following = [each for part in (stop, *parts) for each in part._components]
    return shaped(
        _core.compute.loop(count, following, first, [each for part in start for each in part._components])
    )
