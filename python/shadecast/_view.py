"""The entry to the notebook viewer, which keeps anywidget out of `import shadecast`."""

import reprlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _checks, _stored
from ._orbit import Rig
from ._parameters import Params
from .camera import Camera
from .frame import checked_outputs
from .scene import Geometry, Scene, as_scene

if TYPE_CHECKING:
    from ._viewer import Viewer


def view(
    scene: Scene | Geometry,
    camera: Camera | None = None,
    *,
    time: float = 0,
    params: Params = None,
    sliders: Mapping[str, tuple[float, float]] | None = None,
    output: str = "color",
    up: ArrayLike = (0, 1, 0),
    width: int | None = None,
    height: int | None = None,
    **options: Any,
) -> "Viewer":
    """A notebook widget: drag to orbit, scroll to zoom. It needs the extra `view`.

    Time and each parameter of the scene get a slider. Afterwards `sc.render(scene, viewer.camera,
    time=viewer.time, params=viewer.params)` renders what it shows.

    Args:
        time, params: Where the sliders start.
        sliders: Ranges by name. By default time runs from 0 to 10, and a parameter from 0 to twice its value.
        output: Which of a frame's outputs to show.
        up: The axis to orbit around.
        width, height: The image size when there is no camera; by default 480 x 360.
        options: `render`'s other arguments.
    """
    try:
        from ._viewer import Viewer
    except ImportError as error:
        raise ImportError("sc.view needs shadecast's extra 'view': pip install anywidget") from error

    scene = as_scene(scene)
    values = _defaults(scene)
    rig = Rig.around(scene, camera, up, width, height, time, params)
    start = {"time": time, **(params or {})}
    values.update({name: float(value) for name, value in start.items() if name in values})
    ranges = {name: sorted((0.0, 2 * value)) if value else [-1.0, 1.0] for name, value in values.items()}
    if "time" in values:
        ranges["time"] = [min(0, values["time"]), max(10, values["time"])]
    if not isinstance(sliders, Mapping | None):
        raise TypeError(f"sliders must map names to ranges, got {reprlib.repr(sliders)}")
    for name, ends in (sliders or {}).items():
        if name not in values:
            raise ValueError(f"sliders names {name!r}, but the scene depends only on {sorted(values)}")
        low, high = ranges[name] = _checks.finite_array(f"sliders[{name!r}]", ends, (2,)).tolist()
        if low >= high:
            raise ValueError(f"sliders[{name!r}] must be a low end and then a higher one, got {ends}")
        values[name] = min(max(values[name], low), high)
    return Viewer(scene, rig, ranges, values, checked_outputs(output)[0], {"samples": 4, **options})


def _defaults(scene: Scene) -> dict[str, float]:
    """Time and the parameters that anything in the scene depends on."""
    found: dict[str, float] = {}
    pending: list[object] = [scene]
    seen: dict[int, object] = {}  # which keeps them alive, so that no id comes twice
    while pending:
        item = pending.pop()
        if isinstance(item, _stored.Stored) and id(item) not in seen:
            seen[id(item)] = item
            description = item._describe()
            found.update(row[1:] for row in description.get("expressions", ()) if row[0] == "parameter")
            pending += [value for name, value in description.items() if name != "expressions"]
        elif isinstance(item, dict | list | tuple):
            pending += item.values() if isinstance(item, dict) else item
    return dict(sorted(found.items()))
