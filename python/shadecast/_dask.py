"""Keeps a scene on Dask's workers while `render_many` runs."""

from distributed import WorkerPlugin

from . import _many
from .scene import Scene


class ScenePlugin(WorkerPlugin):  # type: ignore[misc]
    def __init__(self, key: str, scene: Scene) -> None:
        self.key, self.scene = key, scene

    def setup(self, worker: object) -> None:
        _many._lent[self.key] = self.scene

    def teardown(self, worker: object) -> None:
        _many._lent.pop(self.key, None)
