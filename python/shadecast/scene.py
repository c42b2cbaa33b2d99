"""Scenes: meshes and fields placed in one world, and rays cast into it."""

import reprlib
import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _color_argument, _core, _palette, _parameters, _stored
from ._color_argument import Color
from ._compute.devices import Device
from ._compute.launch import get_table_memory
from ._parameters import Params
from ._queries import DEFAULT_MAX_STEPS as DEFAULT_MAX_STEPS
from ._queries import Queries
from ._queries import marching as marching
from ._shown import Shown
from .ambient import Ambient, as_ambient
from .lights import ALL_LAYERS, AnyLight, checked_light
from .material import Material, Volume
from .mesh import Mesh
from .sdf import Shape

Geometry = Shape | Mesh

_IDENTITY = tuple(np.eye(4).ravel().tolist())


class _Entry(NamedTuple):
    geometry: Geometry
    material: Material | Volume | None
    transform: tuple[float, ...]  # row by row
    layers: int
    cast_shadows: bool


_Placed = tuple[_Entry, _core.mesh.Geometry, _core.scene.Object]


class _Snapshot(NamedTuple):
    """A scene at one moment. Queries work on one of these, so editing the scene meanwhile is safe."""

    native: _core.scene.Scene
    palette: _palette.Palette
    device_scenes: dict[object, _core.cuda.DeviceScene]

    def get_device_scene(self, device: Device, with_materials: bool, gamma: bool) -> _core.cuda.DeviceScene:
        """Uploads whatever `device` does not hold yet."""
        palette = self.palette.get_native(gamma) if with_materials else None
        memory = get_table_memory(device)
        if (device, palette) not in self.device_scenes:
            self.device_scenes[device, palette] = _core.cuda.DeviceScene(self.native, palette, memory)
        return self.device_scenes[device, palette]


class Scene(Queries, _stored.Stored, Shown):
    """Meshes, fields and lights. The nearer surface wins on every ray, whichever kind it is.

    Args:
        ambient: Light that reaches every surface: a grey, a colour or an `Ambient`; 0.1 by default. A scene
            with neither lights nor `ambient` is lit from over the camera's shoulder.
        background: The colour, or colour and alpha, of pixels that see nothing. By default it is transparent.
    """

    def __init__(
        self, *, ambient: Ambient | Color | None = None, background: Color = (0.0, 0.0, 0.0, 0.0)
    ) -> None:
        self._ambient = None if ambient is None else as_ambient(ambient)
        self._background = _color_argument.linear("background", background, alpha=True)
        self._entries: dict[int, _Entry] = {}
        self._lights: list[AnyLight] = []
        self._next_id = 0
        self._lock = threading.Lock()
        self._placed: dict[int, _Placed] = {}  # what snapshots can reuse
        self._edits = 0
        self._latest: tuple[int, object, _Snapshot] | None = None  # after so many edits, for these values
        self._moved: set[int] = set()  # since then; any other edit forgets the snapshot
        self._animated = False
        self._frame_plan: object = None  # of the last render

    def add(
        self,
        geometry: Geometry,
        material: Material | Volume | None = None,
        transform: ArrayLike | None = None,
        layers: int = 1,
        cast_shadows: bool = True,
    ) -> int:
        """Places a shape or a mesh, and returns its id. Ids count from 0 and are never reused.

        Args:
            material: By default a mesh's own materials or vertex colours, and otherwise a light grey.
            transform: world_from_object, an invertible affine matrix (4, 4); see `transforms.trs`.
            layers: A 32-bit mask that picks which lights and queries it takes part in.
        """
        if not isinstance(geometry, Shape | Mesh):
            raise TypeError(f"geometry must be a shape from sc.sdf or an sc.Mesh, got {_described(geometry)}")
        _palette.check(geometry, material)
        entry = _Entry(
            geometry,
            material,
            _IDENTITY if transform is None else _affine("transform", transform),
            _checks.integer("layers", layers, 0, ALL_LAYERS),
            bool(_checks.choice("cast_shadows", cast_shadows, (True, False, np.True_, np.False_))),
        )
        with self._lock:
            object_id = self._next_id
            self._next_id += 1
            self._put(object_id, entry)
        return object_id

    def add_light(self, light: AnyLight) -> None:
        self._lights.append(checked_light(light))

    def set_transform(self, id: int, matrix: ArrayLike) -> None:
        """Moves an object: `matrix` replaces its `transform`."""
        transform = _affine("matrix", matrix)
        with self._lock:
            self._entries[int(id)] = self._entry(id)._replace(transform=transform)
            self._edits += 1
            self._moved.add(int(id))

    def remove(self, id: int) -> None:
        """Takes an object out. The others keep their ids."""
        with self._lock:
            self._entry(id)
            del self._entries[id]
            self._placed.pop(id, None)
            self._forget_snapshot()

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The lower and upper corner (2, 3) of a box around all that is bounded, at time 0.

        If there is nothing, the lower one lies above the upper one.
        """
        return self._bounds(None)

    def _bounds(self, params: Params) -> NDArray[np.float64]:
        return self._snapshot(0, params).native.focus()

    def __repr__(self) -> str:
        return f"<Scene: {len(self._entries):,} objects, {len(self._lights):,} lights>"

    def _entry(self, id: int) -> _Entry:
        if _checks.integer("id", id, -(1 << 63), 1 << 63) not in self._entries:
            raise ValueError(f"id {id} is not in the scene")
        return self._entries[id]

    def _put(self, id: int, entry: _Entry) -> None:
        self._entries[int(id)] = entry
        self._animated |= isinstance(entry.geometry, Shape) and entry.geometry._node.parametric
        self._forget_snapshot()

    def _forget_snapshot(self) -> None:
        self._edits += 1
        self._latest = self._frame_plan = None

    def _parameter_names(self) -> set[str]:
        outfits = {entry[:2] for entry in list(self._entries.values())}
        return {name for outfit in outfits for name in _palette.parameter_names(*outfit)}

    def _native(self, time: float, params: Params) -> _core.scene.Scene:
        latest = self._latest
        if latest and latest[0] == self._edits and not latest[1] and params is None and type(time) is int:
            return latest[2].native  # checking the arguments would take as long as a ray does
        return self._snapshot(time, params).native

    def _snapshot(self, time: float, params: Params) -> _Snapshot:
        values = _parameters.checked(time, params, self._parameter_names)
        with self._lock:
            edits, key = self._edits, self._animated and values
            earlier = self._latest[2] if self._latest and self._latest[1] == key else None
            if earlier and not self._moved:
                return earlier
            entries = {id: self._entries[id] for id in sorted(self._moved if earlier else self._entries)}
        placed = {id: self._place(id, entry, values) for id, entry in entries.items()}
        objects = [each[2] for each in placed.values()]
        if earlier:
            snapshot = earlier._replace(native=earlier.native.moved(objects), device_scenes={})
        else:
            snapshot = _Snapshot(
                _core.scene.Scene(objects), _palette.Palette([each[:2] for each in entries.values()]), {}
            )
        with self._lock:
            if edits == self._edits:
                self._latest, self._moved = (edits, key, snapshot), set()
                self._placed.update(placed)
        return snapshot

    def _place(self, id: int, entry: _Entry, values: _parameters.Values) -> _Placed:
        geometry, known = entry.geometry._geometry(values), self._placed.get(id)
        if known and known[0] is entry and known[1] is geometry:
            return known
        return (
            entry,
            geometry,
            _core.scene.Object(geometry, entry.transform, id, entry.layers, entry.cast_shadows),
        )

    def _describe(self) -> dict[str, Any]:
        with self._lock:
            return {
                "ambient": self._ambient,
                "background": self._background,
                "objects": {id: entry._asdict() for id, entry in self._entries.items()},
                "next_id": self._next_id,
                "lights": list(self._lights),
            }

    @classmethod
    def _restore(cls, description: dict[str, Any]) -> "Scene":
        scene = cls(ambient=description["ambient"], background=description["background"])
        for id, entry in description["objects"].items():
            scene._put(id, _Entry(**entry))
        scene._next_id, scene._lights = description["next_id"], description["lights"]
        return scene


def as_scene(scene: Scene | Geometry, name: str = "scene") -> Scene:
    if isinstance(scene, Scene):
        return scene
    if not isinstance(scene, Shape | Mesh):
        raise TypeError(f"{name} must be a Scene, a shape from sc.sdf or a Mesh, got {_described(scene)}")
    result = Scene()
    result.add(scene)
    return result


def _described(wrong: object) -> str:
    advice = {
        "trimesh": "; sc.Mesh.convert takes that",
        "open3d": "; sc.Mesh.convert takes that",
        "pathlib": "; sc.Mesh.load reads a file",
    }.get("pathlib" if isinstance(wrong, str) else type(wrong).__module__.partition(".")[0], "")
    return reprlib.repr(wrong) + advice


def _affine(name: str, value: ArrayLike) -> tuple[float, ...]:
    matrix = _checks.finite_array(name, value, (4, 4))
    if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-9:
        raise ValueError(
            f"{name} must be affine, with the translation in its last column "
            f"and (0, 0, 0, 1) as its last row, got the row {matrix[3].tolist()}"
        )
    stretches = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    if not (stretches[2] > 1e-12 * stretches[0] and 1e-30 < stretches[0] < 1e30):
        raise ValueError(f"{name} is singular: it scales its axes by {stretches.tolist()}")
    return tuple(matrix.ravel().tolist())
