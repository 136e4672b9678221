"""What is drawn behind the rows of a plane: the band of values that pass, and the line through a series."""

import numpy as np
from scipy.ndimage import median_filter

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.views.plane import Band, Box, Plane

MOST_JOINED = 1_500
STRIP = 0.42
"""Half the width of a category's band."""
READINGS = 41
"""The width of the band along a series is the median of so many."""
STEPS, WIDTHS, STEPS_IN_TIME = 24, 8, 400


def band_outlines(plane: Plane, box: Box) -> list[Floats]:
    """Stretches of the band as drawn, each with the rows x, least, expected and greatest."""
    if plane.band is None or not 0 < len(places := _between(plane, box)) <= Band.MOST:
        return []
    found = np.r_[plane.x.drawn[None, places], plane.y.place(plane.band.limits(places))]
    known = np.isfinite(found).all(axis=0)
    found, places = found[:, known], places[known]
    if not found.size:
        return []
    if plane.x.names:
        strips = np.rint(found[0])
        middles = {strip: np.median(found[1:, strips == strip], axis=1) for strip in np.unique(strips)}
        return [np.c_[np.r_[strip - STRIP, own], np.r_[strip + STRIP, own]] for strip, own in middles.items()]
    if not plane.band.flags:
        return [_envelope(found)]
    outline = _steadied(found) if plane.is_series else _smoothed(found)
    return [outline if _is_faithful(outline, found, plane.y.drawn[places]) else outline[[0, 2, 2, 2]]]


def thread(plane: Plane, box: Box) -> Floats:
    """(n, 2): the readings of a series from early to late; none if they are too many to join."""
    if not plane.is_series or len(places := _between(plane, box)) > MOST_JOINED:
        return np.empty((0, 2))
    return np.c_[plane.x.drawn[places], plane.y.drawn[places]]


def _between(plane: Plane, box: Box) -> Ints:
    """The places in the box's width, from left to right."""
    places = plane.within((*box[:2], -np.inf, np.inf))
    return places[np.argsort(plane.x.drawn[places], kind="stable")]


def _smoothed(found: Floats) -> Floats:
    """Each row has limits of its own, which follow x only roughly. Steps are even, so the ends show too."""
    steps = np.searchsorted(found[0], np.linspace(found[0, 0], found[0, -1], STEPS + 1)[1:-1])
    parts = [np.median(part, axis=1) for part in np.split(found, np.unique(steps), axis=1) if part.size]
    x, _, expected, _ = np.column_stack([found[:, 0], *parts, found[:, -1]])
    # The width comes from equally many rows everywhere, or a few at the edge would make it jagged.
    shares = np.array_split(np.r_[found[:1], found[1:] - found[2]], min(WIDTHS, found.shape[1]), axis=1)
    at, *reaches = np.column_stack([np.median(share, axis=1) for share in shares])
    return np.array([x, *(expected + np.interp(x, at, reach) for reach in reaches)])


def _steadied(found: Floats) -> Floats:
    """Along a series the expected value stays exact, and only the width is smoothed."""
    reaches = median_filter(found[1:] - found[2], size=(1, READINGS), mode="mirror")
    return np.r_[found[:1], found[2] + reaches]


def _is_faithful(outline: Floats, found: Floats, y: Floats) -> bool:
    """Whether one band puts the rows on the side that their own limits do. If not, it would mislead."""
    low, high = (np.interp(found[0], outline[0], edge) for edge in outline[[1, 3]])
    seems_out, is_out = (y < low) | (y > high), (y < found[1]) | (y > found[3])
    return bool(np.count_nonzero(seems_out != is_out) <= np.count_nonzero(is_out) // 4)


def _envelope(found: Floats) -> Floats:
    """Exact for a short series. In a long one, the widest of each few readings."""
    starts = np.arange(0, found.shape[1], found.shape[1] // STEPS_IN_TIME + 1)
    x, _, expected, _ = np.add.reduceat(found, starts, axis=1) / np.diff(starts, append=found.shape[1])
    return np.array(
        [x, np.minimum.reduceat(found[1], starts), expected, np.maximum.reduceat(found[3], starts)]
    )
