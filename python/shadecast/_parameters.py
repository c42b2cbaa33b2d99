"""The time and parameter values of one call, and results remembered for them."""

import reprlib
from collections.abc import Callable, Collection, Mapping
from typing import Generic, TypeVar

from . import _checks

Params = Mapping[str, float] | None
Values = dict[str, float]
T = TypeVar("T")


def checked(time: float, params: Params, known: Callable[[], Collection[str]]) -> Values:
    values = {"time": _checks.number("time", time)}
    if params is None:
        return values
    if not isinstance(params, Mapping):
        raise TypeError(f"params must map names to numbers, got {reprlib.repr(params)}")
    names = set(known()) - {"time"} if params else set()
    for name, value in params.items():
        if name not in names:
            raise ValueError(f"params names {name!r}, but the parameters here are {sorted(names)}")
        values[name] = _checks.number(f"params[{name!r}]", value)
    return values


class Latest(Generic[T]):
    """The result for the most recent key. Threads that race each get the result for their own key."""

    def __init__(self) -> None:
        self._entry: tuple[object, T] | None = None

    def get(self, key: object, make: Callable[[T | None], T]) -> T:
        """`make` is called, with the previous result, if `key` differs from last time."""
        entry = self._entry
        if entry is None or entry[0] != key:
            entry = self._entry = key, make(entry[1] if entry else None)
        return entry[1]
