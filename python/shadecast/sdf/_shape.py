"""The classes of solids and of flat shapes, with the operators that only one of them has."""

import reprlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._parameters import Params
from .._shown import Shown
from ..math._value import Expr, Operand
from ..mesh import Mesh
from . import _arguments, _export
from ._arguments import Dimension
from ._operators import Operators


class Shape(Operators, Shown):
    """An immutable solid, given by a field that is negative inside it. The functions of `sdf` make them.

    `a | b`, `a & b`, `a - b` and `a ^ b` are the union, the intersection, the difference and the exclusive
    or. Any dimension may be a traced value that depends on `sc.math.time` and `sc.math.param`.
    """

    _AXES = 3

    def rotate(self, degrees: Dimension, axis: Operand = (0, 1, 0)) -> "Shape":
        """Turned about `axis` through the origin: anticlockwise, seen from the axis's tip."""
        return self._apply(
            "rotate", _arguments.number("degrees", degrees) + _arguments.direction("axis", axis)
        )

    def twist(self, degrees_per_unit: Dimension) -> "Shape":
        """With each level turned about the y axis, anticlockwise from above, in proportion to its y."""
        return self._apply("twist", _arguments.number("degrees_per_unit", degrees_per_unit))

    def slice(self, z: Dimension = 0) -> "Shape2D":
        """The cross-section in the plane at this z. Rotate the solid first for any other plane."""
        return Shape2D("slice", _arguments.number("z", z), [self])

    def to_mesh(
        self,
        cell: float | None = None,
        bounds: ArrayLike | None = None,
        *,
        time: float = 0,
        params: Params = None,
    ) -> Mesh:
        """The surface as a closed, manifold mesh that is wound outward and keeps sharp edges.

        Args:
            cell: The spacing of the samples; by default 1/200 of the longest side. Thinner walls may be lost.
            bounds: The lower and upper corner (2, 3) of a box to cut the shape to. An endless one needs it.
        """
        from ._meshing import to_mesh

        return to_mesh(self, cell, bounds, time, params)

    def to_glsl(
        self, name: str = "sdf", *, shadertoy: bool = False, time: float = 0, params: Params = None
    ) -> str:
        """GLSL (3.30 or ES 3.00) that defines `float name(vec3 p)`, with the values of `shape(p)`.

        If the shape follows the time or parameters, an overload takes them after `p`, and `time` and `params`
        are what the short form passes. With `shadertoy` the result is a whole shader that draws the shape.
        """
        return _export.source(self, name, False, shadertoy, self._values(time, params))

    def to_hlsl(
        self, name: str = "sdf", *, unity: bool = False, time: float = 0, params: Params = None
    ) -> str:
        """As `to_glsl`, in HLSL. With `unity` it is a file for Shader Graph's Custom Function node."""
        return _export.source(self, name, True, unity, self._values(time, params))


class Shape2D(Operators, Shown):
    """An immutable region of the xy plane. It has the booleans and operators of a solid, with 2D vectors.

    To render one, make it a solid with `extrude`, `revolve` or `loft`.
    """

    _AXES = 2
    _rings: Sequence[NDArray[np.float64]] = ()  # a polygon's

    def rotate(self, degrees: Dimension) -> "Shape2D":
        """Turned anticlockwise about the origin."""
        return self._apply(
            "rotate", _arguments.number("degrees", degrees) + _arguments.vector("axis", (0, 0, 1))
        )

    def extrude(self, height: Dimension = 1) -> Shape:
        """A solid with this cross-section from z = -height / 2 to height / 2."""
        return Shape("extrude", _arguments.length("height", height), [self])

    def revolve(self, offset: Dimension = 0) -> Shape:
        """The solid that it sweeps about the y axis, after it is moved `offset` along x."""
        from ._outlines import with_reflection

        (shift,) = _arguments.number("offset", offset)
        # An edge on the axis must vanish, or distances inside the solid would be measured to it.
        if (
            self._rings
            and not shift.parametric
            and self.bounds[0, 0] + shift.evaluate({}) < 1e-6 * np.ptp(self.bounds[:, 0])
        ):
            return Shape("revolve", [], [with_reflection(self._rings, shift.evaluate({}))])
        return Shape("revolve", [], [self._apply("translate", [shift, Expr(0), Expr(0)])])

    def loft(self, other: "Shape2D", height: Dimension = 1) -> Shape:
        """A solid whose cross-section morphs from this one at z = -height / 2 to `other` at height / 2."""
        if not isinstance(other, Shape2D):
            raise TypeError(f"other must be a 2D shape, got {reprlib.repr(other)}")
        return Shape("loft", _arguments.length("height", height), [self, other])

    def _in_space(self, points: ArrayLike) -> ArrayLike:
        given = np.asarray(points)
        if given.shape[-1:] != (2,):
            raise ValueError(f"points must have shape (..., 2) for a 2D shape, got {given.shape}")
        padded = np.zeros((*given.shape[:-1], 3), given.dtype)
        padded[..., 0], padded[..., 1] = given[..., 0], given[..., 1]
        return padded
