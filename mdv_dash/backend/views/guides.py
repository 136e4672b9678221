"""What is drawn behind the rows of a plane: the band of values that pass, and the line through a series."""

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.views.plane import Band, Box, Plane

MOST_JOINED = 1_500
STRIP = 0.42
"""Half the width of a category's band."""
STEPS, STEPS_IN_TIME = 24, 400


def band_outlines(plane: Plane, box: Box) -> list[Floats]:
    """Stretches of the band as drawn, each with the rows x, least, expected and greatest."""
    if plane.band is None:
        return []
    places = _between(plane, box)
    if not 0 < len(places) <= Band.MOST:
        return []
    found = np.r_[plane.x.drawn[None, places], plane.y.place(plane.band.limits(places))]
    found = found[:, np.isfinite(found).all(axis=0)]
    if not found.size:
        return []
    if plane.x.names:
        strips = np.rint(found[0])
        middles = {strip: np.median(found[1:, strips == strip], axis=1) for strip in np.unique(strips)}
        return [np.c_[np.r_[strip - STRIP, own], np.r_[strip + STRIP, own]] for strip, own in middles.items()]
    return [_smoothed(found) if plane.threads is None else _envelope(found)]


def threads(plane: Plane, box: Box) -> Floats:
    """(n, 2): the readings of each series from early to late, with NaN between series; none if too many."""
    if plane.threads is None or len(places := _between(plane, box)) > MOST_JOINED:
        return np.empty((0, 2))
    places = places[np.argsort(plane.threads[places], kind="stable")]
    breaks = np.flatnonzero(np.diff(plane.threads[places])) + 1
    return np.insert(np.c_[plane.x.drawn[places], plane.y.drawn[places]], breaks, np.nan, axis=0)


def _between(plane: Plane, box: Box) -> Ints:
    """The places in the box's width, from left to right."""
    places = plane.within((*box[:2], -np.inf, np.inf))
    return places[np.argsort(plane.x.drawn[places], kind="stable")]


def _smoothed(found: Floats) -> Floats:
    """Each row has limits of its own, which follow x only roughly. Steps are even, so the ends show too."""
    steps = np.searchsorted(found[0], np.linspace(found[0, 0], found[0, -1], STEPS + 1)[1:-1])
    parts = [np.median(part, axis=1) for part in np.split(found, np.unique(steps), axis=1) if part.size]
    return np.column_stack([found[:, 0], *parts, found[:, -1]])


def _envelope(found: Floats) -> Floats:
    """Exact for a short series. In a long one, the widest of each few readings."""
    starts = np.arange(0, found.shape[1], found.shape[1] // STEPS_IN_TIME + 1)
    x, _, expected, _ = np.add.reduceat(found, starts, axis=1) / np.diff(starts, append=found.shape[1])
    return np.array(
        [x, np.minimum.reduceat(found[1], starts), expected, np.maximum.reduceat(found[3], starts)]
    )
