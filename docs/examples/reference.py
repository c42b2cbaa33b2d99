"""Writes docs/api/ from the docstrings: one page for each public module."""

import functools
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import shadecast as sc

FOLDER = Path(__file__).parents[1] / "api"


def modules() -> dict[str, ModuleType]:
    inner = {f"sc.{name}": getattr(sc, name) for name in sc.__all__}
    return {"sc": sc, **{name: each for name, each in inner.items() if inspect.ismodule(each)}}


def exports(module: ModuleType) -> dict[str, Any]:
    found = {name: getattr(module, name) for name in sorted(module.__all__, key=str.swapcase)}
    return {name: each for name, each in found.items() if not inspect.ismodule(each)}


def members(cls: type) -> dict[str, Any]:
    """The public methods and properties that shadecast gives a class, in the order of their definition."""
    return {
        name: getattr(cls, name)
        for base in reversed(cls.__mro__)
        if base.__module__.startswith("shadecast.")
        for name, member in vars(base).items()
        if (name == "__call__" or not name.startswith("_"))
        and (
            inspect.isfunction(member)
            or isinstance(member, classmethod | property | functools.cached_property)
        )
    }


class _Text(str):
    __repr__ = str.__str__


def signature(subject: Any) -> str:
    """Without annotations, which are long and print differently in each version of Python."""
    if not callable(subject):
        return ""
    plain = [
        each.replace(
            annotation=each.empty,
            default=_Text("...")
            if "<" in repr(each.default) and each.default is not each.empty
            else each.default,
        )
        for each in inspect.signature(subject).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(plain))


def prose(subject: Any) -> str:
    """A docstring as Markdown: its Args and Attributes become lists."""
    text = inspect.cleandoc(subject.__doc__ or "")
    if inspect.isclass(subject) and text.startswith(f"{subject.__name__}("):  # made up by dataclass
        return ""
    text = re.sub(r"(?m)^Args:\n", "", text).replace("Attributes:\n", "Attributes:\n\n")
    text = re.sub(r"(?m)^    (\w+(?:, \w+)*):", lambda found: f"- `{found[1].replace(', ', '`, `')}`:", text)
    return re.sub(r"(?m)^ {8}", "  ", text)


def entries(prefix: str, module: ModuleType) -> Iterator[str]:
    yield f"# {prefix}\n\n{prose(module)}"
    first_names: dict[int, str] = {}
    for name, subject in exports(module).items():
        if (first := first_names.setdefault(id(subject), name)) != name:
            yield f"## {name}\n\nThe same as `{first}`."
        elif not (inspect.isfunction(subject) or inspect.isclass(subject)):
            yield f"## {name}\n\n`{subject!r}`"
        else:
            yield f"## {name}\n\n`{prefix}.{name}{signature(subject)}`\n\n{prose(subject)}"
            for member, value in members(subject).items() if inspect.isclass(subject) else ():
                yield f"### {name}.{member}\n\n`{member}{signature(value)}`\n\n{prose(value)}"


def pages() -> dict[str, str]:
    texts = {
        f"{name}.md": "\n\n".join(map(str.strip, entries(name, each))) + "\n"
        for name, each in modules().items()
    }
    rows = [
        f"| [`{name}`]({name}.md) | {prose(each).splitlines()[0]} |\n" for name, each in modules().items()
    ]
    intro = "These pages are written from the docstrings by `./dev format`. `sc` is `import shadecast as sc`."
    return {
        "README.md": f"# API reference\n\n{intro}\n\n| Module | Holds |\n|---|---|\n{''.join(rows)}",
        **texts,
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages().items():
        (FOLDER / file).write_text(text, encoding="utf-8")
