"""Noise to displace surfaces with."""

import dataclasses
from typing import Literal

from .. import _checks, _core, _stored
from ..math._value import Expr, Operand, Value, lift
from ._arguments import Dimension, length, number

_LACUNARITY, _GAIN = Expr(2), Expr(0.5)


@dataclasses.dataclass(frozen=True)
class Noise(_stored.Stored):
    """A function of a traced point whose slope is known. `sdf.noise` makes them."""

    amplitude: Value
    frequency: Value
    octaves: int
    seed: int
    kind: str

    def __call__(self, point: Operand) -> Value:
        scaled = (lift(point) * self.frequency)._components
        unit = _core.expr.noise(self.kind, scaled, self.seed, self.octaves, _LACUNARITY, _GAIN)
        return Value([unit]) * self.amplitude

    def _slope(self, axes: int) -> Expr:
        unit = _core.expr.noise_slope(self.kind, axes, self.octaves, _LACUNARITY, _GAIN)
        return abs(Value([unit]) * self.amplitude * self.frequency)._components[0]


def noise(
    amplitude: Dimension = 0.1,
    frequency: Dimension = 4,
    octaves: int = 1,
    *,
    seed: int = 0,
    kind: Literal["gradient", "value"] = "gradient",
) -> Noise:
    """Random bumps for `shape.displace`, never higher or deeper than `amplitude`.

    There are `frequency` lattice cells to the unit. Each further octave is twice as fine and half as strong.
    """
    return Noise(
        Value(number("amplitude", amplitude)),
        Value(length("frequency", frequency)),
        _checks.integer("octaves", octaves, 1, 16),
        _checks.integer("seed", seed, 0, 2**32 - 1),
        _checks.choice("kind", kind, ("gradient", "value")),
    )
