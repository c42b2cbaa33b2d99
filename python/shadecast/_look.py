"""All that decides a frame's colours, as the renderer takes it."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from . import _checks, _core, _finish, _uniforms, color
from ._parameters import Values
from .ambient import Ambient
from .camera import Camera
from .lights import AnyLight

Workflow = Literal["linear", "gamma"]

MAX_EXPOSURE = 64


class Grading(NamedTuple):
    gamma: bool
    exposure: float
    tone_map: _finish.ToneMap | None

    @classmethod
    def checked(cls, workflow: Workflow, exposure: float, tone_map: _finish.ToneMap | None) -> "Grading":
        if abs(stops := _checks.number("exposure", exposure)) > MAX_EXPOSURE:
            raise ValueError(f"exposure is in stops, and must be within {MAX_EXPOSURE} of 0, got {stops:g}")
        gamma = _checks.choice("workflow", workflow, ("linear", "gamma")) == "gamma"
        return cls(gamma, stops, _checks.choice("tone_map", tone_map, (None, *_finish.TONE_MAPS)))

    def finish(self) -> _core.render.Finish | None:
        return _finish.native(self.gamma, self.tone_map) if any(self) else None

    def working(self, linear: Sequence[float]) -> tuple[float, ...]:
        """A colour, with or without alpha, in the space that lighting works in."""
        return tuple(color.to_srgb(linear, alpha=len(linear) == 4).tolist() if self.gamma else linear)

    def light(self, light: AnyLight) -> AnyLight:
        return dataclasses.replace(light, color=self.working(light.color)) if self.gamma else light


def frame_values(
    values: Values, camera: Camera, samples: int, ambient: Ambient, direct_occlusion: float, grading: Grading
) -> Values:
    """The user's parameters, and the renderer's own."""
    result = dict(values)
    spacing = 1 / math.sqrt(samples)
    origin, direction = (camera._ray_coefficients.reshape(2, 3, 3)[:, 1:] * [[spacing], [-spacing]]).tolist()
    for uniform, numbers in (
        *zip(_uniforms.ORIGIN_STEPS, origin, strict=True),
        *zip(_uniforms.DIRECTION_STEPS, direction, strict=True),
        (_uniforms.SCREEN_STEPS, (spacing / camera.width, spacing / camera.height)),
        (_uniforms.FROM_CAMERA, [1]),
        (_uniforms.SKY, grading.working(ambient.sky)),
        (_uniforms.GROUND, grading.working(ambient.ground)),
        (_uniforms.UP, ambient.up),
        (_uniforms.DIRECT_OCCLUSION, [direct_occlusion]),
        (_uniforms.EXPOSURE, [2**grading.exposure]),
    ):
        uniform.set(result, numbers)
    return result
