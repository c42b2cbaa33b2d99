"""Light that comes from all around."""

import dataclasses
from typing import Any

from . import _checks, _color_argument, _stored


@dataclasses.dataclass(frozen=True)
class Ambient(_stored.Stored):
    """Surroundings of one colour above the horizon and another below it, for `Scene(ambient=)`.

    They light every surface according to the way it faces, and smooth surfaces reflect them.

    Attributes:
        sky, ground: Greys or colours, kept as linear RGB.
        up: Toward the middle of the sky.
    """

    sky: Any
    ground: Any
    up: Any = (0.0, 1.0, 0.0)

    def __post_init__(self) -> None:
        vars(self).update(
            sky=_color_argument.linear("sky", self.sky),
            ground=_color_argument.linear("ground", self.ground),
            up=_checks.direction("up", self.up),
        )


def as_ambient(ambient: Ambient | _color_argument.Color) -> Ambient:
    if isinstance(ambient, Ambient):
        return ambient
    color = _color_argument.linear("ambient", ambient)
    return Ambient(color, color)
