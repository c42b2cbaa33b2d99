"""The numbers of a frame that the renderer's own graphs read. As parameters, they never recompile."""

from collections.abc import Iterable

from .math._value import Expr, Value


class Uniform:
    """Its parameters' names start with a null character, which keeps them apart from users' own."""

    def __init__(self, name: str, size: int = 1) -> None:
        self._names = [f"\0{name}{index}" for index in range(size)]
        self.value = Value([Expr.parameter(each, 0) for each in self._names])

    def set(self, values: dict[str, float], numbers: Iterable[float]) -> None:
        values.update(zip(self._names, numbers, strict=True))


SKY, GROUND, UP = Uniform("sky", 3), Uniform("ground", 3), Uniform("up", 3)
DIRECT_OCCLUSION = Uniform("direct_occlusion")
EXPOSURE = Uniform("exposure")

# These stay 0 for shadow rays. The steps are those from one sample to the next, across and then up.
FROM_CAMERA = Uniform("from_camera")
SCREEN_STEPS = Uniform("screen_step", 2)
ORIGIN_STEPS = Uniform("origin_across", 3), Uniform("origin_up", 3)
DIRECTION_STEPS = Uniform("direction_across", 3), Uniform("direction_up", 3)
