"""Texturing without texture coordinates."""

import dataclasses
import reprlib
from collections.abc import Iterator
from typing import Literal

from . import _checks, _stored
from . import math as m
from .math._value import Value
from .surface import Surface
from .texture import Texture


@dataclasses.dataclass(frozen=True)
class Triplanar(_stored.Stored):
    """A texture projected along x, y and z, and blended by the way the surface faces. It suits fields.

    Give it to a material wherever a texture fits, a normal map included, or call it with a `Surface`.

    Attributes:
        size: The side of one copy of the image.
        sharpness: Each projection weighs |normal along its axis| to this power.
        space: "object" moves the texture with the object; in "world" neighbouring objects line up.
    """

    texture: Texture
    size: float = 1.0
    sharpness: float = 4.0
    space: Literal["object", "world"] = "object"

    def __post_init__(self) -> None:
        if not isinstance(self.texture, Texture):
            raise TypeError(f"texture must be an sc.Texture, got {reprlib.repr(self.texture)}")
        vars(self).update(
            size=_checks.positive("size", self.size), sharpness=_checks.positive("sharpness", self.sharpness)
        )
        _checks.choice("space", self.space, ("object", "world"))

    def __call__(self, s: Surface) -> Value:
        (x, a), (y, b), (z, c) = ((sample, weight) for sample, weight, _, _ in self._projections(s))
        blend = x * a + y * b + z * c
        # The weights sum to 1 only to within rounding, which must not make a surface translucent.
        opaque = not self.texture._data and self.texture._opaque and len(blend._components) == 4
        return m.vec4(blend.rgb, 1) if opaque else blend

    def _projections(self, s: Surface) -> Iterator[tuple[Value, Value, Value, Value]]:
        """For each axis: the sample, its weight, and the image's right and up. No side is mirrored."""
        point, normal = (
            (s.object_position, s.object_normal) if self.space == "object" else (s.position, s.normal)
        )
        weights = (abs(normal) / m.max(abs(normal))) ** self.sharpness
        weights = weights * (1 / m.dot(weights, (1, 1, 1)))
        x, y, z = m.where(normal < 0, -1, 1)
        rights = m.vec3(0, 0, -x), m.vec3(1, 0, 0), m.vec3(z, 0, 0)
        ups = m.vec3(0, 1, 0), m.vec3(0, 0, -y), m.vec3(0, 1, 0)
        for weight, right, up in zip(weights, rights, ups, strict=True):
            uv = m.vec2(m.dot(point, right), m.dot(point, up)) * (1 / self.size)
            yield self.texture(uv), weight, right, up

    def _normal(self, s: Surface, strength: float) -> Value:
        """Adds up the slopes that the three normal maps describe."""
        slope = m.vec3(0)
        for sample, weight, right, up in self._projections(s):
            x, y, z = unpacked_normal(sample, strength)
            slope += (right * x + up * y) * (weight / m.max(z, 0.01))
        normal = s.object_normal if self.space == "object" else s.normal
        bent = normal * (1 - m.dot(normal, slope)) + slope
        return s.normal_to_world(bent) if self.space == "object" else bent


def unpacked_normal(sample: Value, strength: float) -> Value:
    """A normal map's texel in tangent space. Blue is rebuilt from red and green, before they are scaled."""
    flat = sample.xy * 2 - 1
    return m.vec3(flat * strength, m.sqrt(1 - m.clamp(m.dot(flat, flat))))
