"""Lamps: shells around a point light whose shadow on the floor is a grid, or any other pattern.

The light sits at the top of a sphere, and each point of the floor is tied to the point of the sphere on the
same ray from the light. The floor is y = 0 unless `plane=(normal, offset)` gives another, as in `sdf.plane`.
"""

from ._patterns import from_pattern
from ._printing import PrintReport, report
from ._projection import project, shadow, to_plane, to_sphere
from ._shells import grid

__all__ = ["PrintReport", "from_pattern", "grid", "project", "report", "shadow", "to_plane", "to_sphere"]
