"""How a traced value changes from one pixel to the next."""

from .. import _core
from ._value import Operand, Value, lift

resolve = _core.texture.resolve_derivatives
_ACROSS, _UP = _core.texture.ScreenDerivative(0), _core.texture.ScreenDerivative(1)


def _marked(marker: _core.expr.Function, value: Operand) -> Value:
    return Value(
        [marker([each])[0] if each.varying else _core.expr.Expr(0) for each in lift(value)._components]
    )


def ddx(value: Operand) -> Value:
    """The change in `value` per pixel to the right; 0 outside a material or a full-screen shader.

    It is the exact derivative, so `floor`, `fract` and the edges of objects leave no seam.
    """
    return _marked(_ACROSS, value)


def ddy(value: Operand) -> Value:
    """The change in `value` per pixel upward; see `ddx`."""
    return _marked(_UP, value)


def fwidth(value: Operand) -> Value:
    """abs(ddx(value)) + abs(ddy(value)): how much of `value` one pixel covers."""
    return abs(ddx(value)) + abs(ddy(value))
