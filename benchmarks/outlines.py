"""Distances to polygons, against Shapely's indexed search."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shapely

from shadecast import sdf

from .harness import Peer, Row, Settings, close, compare


def _coast(corners: int) -> Any:
    """A closed curve with detail at every scale."""
    waves = np.arange(1, corners // 2 + 1)
    spectrum = np.exp(2j * np.pi * np.random.default_rng(0).uniform(size=len(waves))) / waves**1.4
    radii = np.exp(0.1 * corners * np.fft.irfft([0, *spectrum], corners))
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]


def _with_shapely(ring: Any, points: Any) -> Callable[[], Any]:
    region, queries = shapely.Polygon(ring), shapely.points(points)
    tree = shapely.STRtree(shapely.linestrings(np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)))
    shapely.prepare(region)

    def signed_distance() -> Any:
        _, distance = tree.query_nearest(queries, return_distance=True, all_matches=False)
        return np.where(shapely.contains_xy(region, points), -distance, distance)

    return signed_distance


def bench_outlines(_: Settings) -> list[Row]:
    rows, points = [], np.random.default_rng(1).uniform(-1.5, 1.5, (10_000, 2))
    for corners in (10, 1000, 100_000):
        ring = _coast(corners)
        shape = sdf.polygon(ring)
        peer = Peer("Shapely", _with_shapely(ring, points), close(2e-6), target=2)
        rows += compare(f"Polygon of {corners:,} corners at 10,000 points", partial(shape, points), peer)
    return rows
