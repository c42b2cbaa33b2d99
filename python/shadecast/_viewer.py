"""The kernel's half of the viewer. The page asks for one picture at a time, so requests never pile up."""

import dataclasses
import math
import time
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from ._display import Picture, output_pixels
from ._orbit import Rig
from ._rendering.render import render
from .camera import Camera
from .scene import Scene

_SECONDS_WHILE_MOVING = 0.03


class Viewer(anywidget.AnyWidget):  # type: ignore[misc]
    """What `view` returns."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _setup = traitlets.Dict().tag(sync=True)
    _request = traitlets.Dict().tag(sync=True)
    _reply = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        scene: Scene,
        rig: Rig,
        ranges: dict[str, list[float]],
        values: dict[str, float],
        output: str,
        options: dict[str, Any],
    ) -> None:
        self._scene, self._rig, self._output, self._options = scene, rig, output, options
        self._shrink = 2.0
        size = rig.camera.width, rig.camera.height
        super().__init__(
            _setup={"size": size, "ranges": list(ranges.items()), "elevation": rig.elevation},
            _request={"right": 0, "up": 0, "zoom": 1, "values": list(values.values()), "moving": False},
        )
        self._names = list(values)
        self.refresh()
        self.observe(self._answer, "_request")

    @property
    def camera(self) -> Camera:
        """The camera as it is now, at full size."""
        return self._rig.moved(self._request["right"], self._request["up"], self._request["zoom"])

    @property
    def time(self) -> float:
        """The time slider's value."""
        return self._values().get("time", 0.0)

    @property
    def params(self) -> dict[str, float]:
        """The other sliders' values."""
        return {name: value for name, value in self._values().items() if name != "time"}

    def refresh(self) -> None:
        """Renders again, as is needed after editing the scene."""
        camera, options, moving = self.camera, self._options, self._request["moving"]
        if moving:
            camera, options = _shrunk(camera, self._shrink), {**options, "samples": 1}
        start = time.perf_counter()
        frame = render(self._scene, camera, self._output, time=self.time, params=self.params, **options)
        png = Picture(output_pixels(frame, self._output)[0])._repr_png_()
        if moving:
            lateness = (time.perf_counter() - start) / _SECONDS_WHILE_MOVING
            self._shrink = min(max(self._shrink * math.sqrt(lateness), 1.5), 12)
        self._reply = {"to": self._request.get("id"), "png": png}

    def _values(self) -> dict[str, float]:
        return dict(zip(self._names, map(float, self._request["values"]), strict=True))

    def _answer(self, change: object) -> None:
        try:
            self.refresh()
        except (Exception, KeyboardInterrupt) as error:  # the page must hear back, or it would wait for ever
            self._reply = {"to": self._request.get("id"), "error": f"{type(error).__name__}: {error}"}


def _shrunk(camera: Camera, factor: float) -> Camera:
    width, height = math.ceil(camera.width / factor), math.ceil(camera.height / factor)
    across, down = width / camera.width, height / camera.height
    return dataclasses.replace(
        camera,
        width=width,
        height=height,
        focal=(camera.focal[0] * across, camera.focal[1] * down),
        center=(camera.center[0] * across, camera.center[1] * down),
        skew=camera.skew * across,
    )
