"""Pickles that hold a plain, versioned description instead of internals.

Pickles name `restore` by its module and name, and each class by its name, so none of these may move.
"""

import dataclasses
import inspect
import sys
from typing import Any

FORMAT_VERSION = 1
_classes: dict[str, type["Stored"]] = {}


class Stored:
    """Pickles as the keyword arguments that rebuild it: a dataclass's fields, unless a subclass overrides."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("shadecast."):
            _classes[cls.__name__] = cls

    def _describe(self) -> dict[str, Any]:
        assert dataclasses.is_dataclass(self)
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.init}

    @classmethod
    def _restore(cls, description: dict[str, Any]) -> "Stored":
        return cls(**description)

    def __reduce__(self) -> tuple[Any, ...]:
        kind = next(cls.__name__ for cls in type(self).__mro__ if cls in _classes.values())
        return restore, (FORMAT_VERSION, kind, self._describe())


def restore(version: int, kind: str, description: dict[str, Any]) -> Stored:
    if kind not in _classes:  # its module may not have been imported yet
        inspect.getmembers(sys.modules["shadecast"])
    if version > FORMAT_VERSION or kind not in _classes:
        raise ValueError(f"this {kind} was saved by a newer shadecast (format {version}); upgrade to open it")
    return _classes[kind]._restore(description)
