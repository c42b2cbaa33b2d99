"""The camera that we and the peers share, and how two results are compared."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .harness import Difference

if TYPE_CHECKING:  # a peer that is timed from the start of a process must not pay for importing us
    import shadecast as sc

EPSILON = 0.001
MAX_STEPS = 128
NORMAL_STEP = 1e-4  # of the peers' forward differences, the cheapest normals there are


class Picture(NamedTuple):
    depth: NDArray[np.float32]  # infinite at a miss
    normal: NDArray[np.float32]


@dataclass(frozen=True)
class View:
    """A pinhole camera with +Y up. Peers get their rays from here and not from shadecast."""

    eye: tuple[float, float, float]
    target: tuple[float, float, float] = (0, 0, 0)
    fov: float = 30
    width: int = 1920
    height: int = 1080

    def camera(self) -> sc.Camera:
        import shadecast as sc

        return sc.Camera.look_at(self.eye, self.target, fov=self.fov, width=self.width, height=self.height)

    def axes(self) -> NDArray[np.float64]:
        """Rows: right, down and forward, as in OpenCV."""
        forward = np.subtract(self.target, self.eye) / math.dist(self.target, self.eye)
        right = np.cross(forward, (0, 1, 0))
        right /= np.linalg.norm(right)
        return np.array([right, np.cross(forward, right), forward])

    def intrinsics(self) -> NDArray[np.float64]:
        """With pixel centres at +0.5."""
        focal = self.height / 2 / math.tan(math.radians(self.fov / 2))
        return np.array([[focal, 0, self.width / 2], [0, focal, self.height / 2], [0, 0, 1]])

    def direction_from_pixel(self) -> NDArray[np.float32]:
        """Takes (column + 0.5, row + 0.5, 1) to a direction that advances one unit of depth."""
        return np.asarray(self.axes().T @ np.linalg.inv(self.intrinsics()), dtype=np.float32)


def renderer(scene: sc.Scene, view: View, **options: Any) -> Callable[[], sc.Frame]:
    """Renders again and again into one frame: depth and normals, unless `options` says otherwise."""
    import shadecast as sc

    camera = view.camera()
    options = {"outputs": ("depth", "normal"), "epsilon": EPSILON, "max_steps": MAX_STEPS, **options}
    frame = sc.render(scene, camera, **options)
    return lambda: sc.render(scene, camera, out=frame, **options)


def mask_difference(ours: NDArray[np.bool_], theirs: NDArray[np.bool_], limit: float) -> Difference:
    """The percentage of all hits that only one side has. Nothing hit at all is no agreement."""
    either = np.count_nonzero(ours | theirs)
    return Difference(
        "hits", 100 * np.count_nonzero(ours ^ theirs) / either if either else math.nan, limit, "%"
    )


def degrees_between(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.float64]:
    """Angles between rows of any length; 90 where one of them is zero."""
    sine, cosine = np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1, dtype=np.float64)
    return np.where((sine == 0) & (cosine == 0), 90, np.degrees(np.arctan2(sine, cosine)))


def percentile_difference(
    name: str, errors: NDArray[Any], rank: float, limit: float, unit: str = ""
) -> Difference:
    value = float(np.percentile(errors, rank)) if errors.size else math.nan
    return Difference(f"{name} (p{rank:g})", value, limit, unit)


@dataclass(frozen=True)
class Tolerance:
    """Agreement of two pictures. Depth and normals are compared at a percentile of the hits they share."""

    hits_percent: float
    percentile: float
    depth: float
    degrees: float
    normal_block: int = 1  # normals are averaged over squares of this many pixels a side

    def __call__(self, ours: Any, theirs: Picture) -> list[Difference]:
        our_hits, their_hits = np.isfinite(ours.depth), np.isfinite(theirs.depth)
        both = our_hits & their_hits
        depth_errors = np.abs(ours.depth[both] - theirs.depth[both])
        covered = self._block_sums(both) > self.normal_block**2 / 2
        normals = [self._block_sums(each.normal * both[..., None])[covered] for each in (ours, theirs)]
        normal_name = "normals" if self.normal_block == 1 else f"{self.normal_block}-pixel mean normals"
        return [
            mask_difference(our_hits, their_hits, self.hits_percent),
            percentile_difference("depth", depth_errors, self.percentile, self.depth),
            percentile_difference(normal_name, degrees_between(*normals), self.percentile, self.degrees, "°"),
        ]

    def _block_sums(self, image: NDArray[Any]) -> NDArray[Any]:
        for axis in (0, 1):
            image = np.add.reduceat(image, range(0, image.shape[axis], self.normal_block), axis, np.float32)
        return image
