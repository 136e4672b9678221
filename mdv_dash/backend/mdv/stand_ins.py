"""Rows that lie close together, for the scale, have nearly the same z. One of them stands in for all.

Moving a row by δ moves its radius r by at most δ, and so its volume by a share d·δ / r. In more than four
columns or so, few rows are close enough for that to be small.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints

# The share by which a volume may be off where z is 1 or less. A higher z gets more care.
VOLUME_ERROR = 0.25
# Earlier stand-ins that a row is compared with. In the tree order, these are the near ones.
LOOK_BACK = 8


class Asked(NamedTuple):
    """The points that a level asks about, and where among them each point of the level before is found."""

    points: Ints
    places: Ints | None = None  # None if they are the same points.

    def of(self, earlier: Any) -> Any:
        return earlier if self.places is None else self.places[earlier]

    def fewer(self, points: Floats, radii: Floats, z: Floats) -> Self:
        """For the next level. `radii` and `z` are those of these `points` at this level's last scale."""
        followed = _leaders(points, VOLUME_ERROR * radii / (points.shape[1] * np.maximum(z, 1)))
        leads = followed == np.arange(len(points))
        if leads.mean() > 0.9:
            return self._replace(places=None)
        return self._replace(
            points=self.points[leads], places=(np.cumsum(leads, dtype=np.int32) - 1)[followed]
        )


@njit(nogil=True, cache=True)
def _leaders(points: Floats, reach: Floats) -> Ints:
    """Each point follows the nearest recent leader within the reach of both, or else leads."""
    n, d = points.shape
    followed, leaders, count = np.empty(n, np.int32), np.empty(n, np.int32), 0
    for point in range(n):
        followed[point], least = point, reach[point] ** 2
        for leader in leaders[max(count - LOOK_BACK, 0) : count]:
            squared = 0.0
            for c in range(d):
                squared += (points[point, c] - points[leader, c]) ** 2
                if c >= 3 and squared >= least:
                    break
            if squared < min(least, reach[leader] ** 2):
                followed[point], least = leader, squared
        if followed[point] == point:
            leaders[count] = point
            count += 1
    return followed
