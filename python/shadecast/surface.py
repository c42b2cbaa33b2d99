"""What a material's functions are given: a point on a surface, and a light that falls on it."""

import functools
from collections.abc import Mapping

from . import _core
from . import math as m
from .math._derivatives import ddx, ddy
from .math._value import Expr, Operand, Value

INPUTS = _core.material.INPUTS


def numbered(first: int, size: int) -> list[Expr]:
    return [Expr.input(_core.material.FIRST_INPUT + first + index) for index in range(size)]


def raw(name: str) -> Value:
    """One of the renderer's inputs, as cpp/render/inputs.h lists them."""
    return Value(numbered(*INPUTS[name]))


def object_from_world() -> list[Value]:
    """The rows of the matrix's linear part."""
    return [Value(numbered(INPUTS["object_from_world"][0] + 3 * row, 3)) for row in range(3)]


def substituted(value: Value, changes: Mapping[int, Value], slots: int = 0) -> Value:
    """`value`, with the inputs from each key on replaced by the components of its value."""
    inputs = numbered(0, _core.material.FIRST_SLOT + slots)
    for first, new in changes.items():
        inputs[first : first + len(new._components)] = new._components
    return Value([each.substitute(inputs, _core.material.FIRST_INPUT) for each in value._components])


class Surface:
    """The point that is being shaded. Attributes are traced values, in world space unless named otherwise.

    Attributes:
        position, object_position: Where it is.
        normal: Of unit length, smooth across a mesh, and on the side that is seen.
        face_normal: The same, but of the triangle itself.
        uv: A mesh's texture coordinates.
        vertex_color: Linear RGBA; white where there is none.
        screen_uv: From (0, 0) at the bottom left of the image to (1, 1).
        depth: Along the camera's axis.
        front: 1 on the outside of a surface, 0 on the inside.
        object_id: What `Scene.add` returned.
        time: The same as `sc.math.time`.
    """

    def __init__(self) -> None:
        self.position, self.object_position = raw("position"), raw("object_position")
        self.normal, self.face_normal = raw("normal"), raw("face_normal")
        self.uv, self.vertex_color = raw("uv"), raw("vertex_color")
        self.screen_uv, self.depth = raw("screen_uv"), raw("depth")
        self.front, self.object_id, self.time = raw("front"), raw("object_id"), m.time

    @functools.cached_property
    def view_direction(self) -> Value:
        """Toward the camera, of unit length."""
        return -m.normalize(raw("direction"))

    @functools.cached_property
    def object_normal(self) -> Value:
        """`normal` in the object's own space."""
        x, y, z = object_from_world()
        cofactors = m.cross(y, z), m.cross(z, x), m.cross(x, y)
        return m.normalize([m.dot(row, self.normal) for row in cofactors]) * _side(m.dot(x, cofactors[0]))

    @functools.cached_property
    def tangent(self) -> Value:
        """The way that u grows, at right angles to `normal`. Without texture coordinates it is level."""
        along_u = m.cross(raw("v_gradient"), self.face_normal) * _side(self._handedness)
        level = m.where(abs(self.normal.y) < 0.9999, m.cross((0, 1, 0), self.normal), (1, 0, 0))
        chosen = m.where(self._handedness == 0, level, along_u)
        return m.normalize(chosen - self.normal * m.dot(self.normal, chosen))

    @functools.cached_property
    def bitangent(self) -> Value:
        """At right angles to `normal` and `tangent`, on the side where v grows."""
        return m.cross(self.normal, self.tangent) * _side(self._handedness)

    @functools.cached_property
    def footprint(self) -> Value:
        """The longer side of a pixel, as it falls on the surface, in world units."""
        return m.max(m.length(ddx(self.position)), m.length(ddy(self.position)))

    def tangent_to_world(self, vector: Operand) -> Value:
        """The unit vector along x * tangent + y * bitangent + z * normal."""
        x, y, z = m.vec3(vector)
        return m.normalize(self.tangent * x + self.bitangent * y + self.normal * z)

    def normal_to_world(self, normal: Operand) -> Value:
        """A normal of the object's own space, as a unit normal in the world."""
        (x, y, z), rows = m.vec3(normal), object_from_world()
        return m.normalize(rows[0] * x + rows[1] * y + rows[2] * z)

    @functools.cached_property
    def _handedness(self) -> Value:
        return m.dot(m.cross(raw("u_gradient"), raw("v_gradient")), self.face_normal)


class LitSurface(Surface):
    """The surface as a `lighting` function gets it, with what the material's inputs came to.

    Attributes:
        color: Linear RGB.
        normal: With any normal map applied.
        metallic, smoothness: From 0 to 1.
    """

    def __init__(self, color: Value, normal: Value, metallic: Value, smoothness: Value) -> None:
        super().__init__()
        self.color, self.normal, self.metallic, self.smoothness = color, normal, metallic, smoothness


class IncidentLight:
    """One light, as a `lighting` function gets it. Every attribute is a traced value.

    Attributes:
        direction: Toward the light, of unit length.
        color: Times its intensity, and dimmed by distance and by a spot light's cone.
        shadow: From 0 in full shadow to 1. A side that faces away from a light with shadows is in shadow.
    """

    def __init__(self) -> None:
        self.direction, self.color, self.shadow = (
            raw("light_direction"),
            raw("light_color"),
            raw("light_shadow"),
        )


def _side(value: Value) -> Value:
    return m.where(value < 0, -1, 1)
