"""Axes of scatter plots. Rows are drawn at plain numbers, so bent scales, dates and levels get ticks here."""

from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.views.plane import Axis
from mdv_dash.figures import theme

MOST_TICKS = 6
MOST_LEVELS = 16
LEVEL_LETTERS = 16

# A unit of numpy's dates, its length in seconds, the steps that read well, and how to write a tick.
CALENDAR = (
    ("s", 1, (1, 5, 15, 30), "%H:%M:%S<br>%d %b %Y"),
    ("m", 60, (1, 5, 15, 30), "%H:%M<br>%d %b %Y"),
    ("h", 3600, (1, 3, 6, 12), "%H:%M<br>%d %b %Y"),
    ("D", 86_400, (1, 2, 7, 14), "%d %b<br>%Y"),
    ("M", 2_629_746, (1, 2, 3, 6), "%b<br>%Y"),
    ("Y", 31_556_952, (1, 2, 5, 10, 20, 50, 100, 500, 2000), "%Y"),
)
FIRST_SECOND, LAST_SECOND = -62e9, 253e9
"""About the years 1 and 9999, between which a date can be written."""


def draw_axis(axis: Axis, low: float, high: float, letters: int) -> dict[str, Any]:
    """`letters` fit on one line of its title."""
    if axis.names:
        ticks = _levels(axis, low, high)
    elif axis.is_date:
        ticks = _dates(max(low, FIRST_SECOND), min(high, LAST_SECOND))
    elif axis.bend is not None:
        values = _round_values(axis, low, high)
        labels = [f"{tick:,.10g}" if abs(tick) < 1e6 else theme.scientific(tick, 6) for tick in values]
        ticks = {"tickvals": axis.place(values).tolist(), "ticktext": labels}
    else:
        ticks = {"nticks": MOST_TICKS + 2}
    return theme.axis(axis.title, letters, range=[low, high], **ticks)


def _levels(axis: Axis, low: float, high: float) -> dict[str, Any]:
    places = [place for place in range(len(axis.names)) if low <= place <= high]
    places = places[:: (len(places) - 1) // MOST_LEVELS + 1 or 1]
    return {"tickvals": places, "ticktext": [theme.literal(axis.names[at], LEVEL_LETTERS) for at in places]}


def _dates(low: float, high: float) -> dict[str, Any]:
    unit, step, form = next(
        (unit, step, form)
        for unit, seconds, steps, form in CALENDAR
        for step in steps
        if high - low <= (MOST_TICKS + 1) * step * seconds
    )
    first, last = np.array([low, high]).astype("int64").astype("M8[s]").astype(f"M8[{unit}]").astype("int64")
    counts = np.arange(first + 1, last + 1)
    counts = counts[(counts + 1970 * (unit == "Y")) % step == 0]
    dates = counts.astype(f"M8[{unit}]").astype("M8[s]")
    labels = [pd.Timestamp(date).strftime(form).partition("<br>") for date in dates]
    # The second line is written only where it changes.
    texts = [
        "".join(label) if not at or label[2] != labels[at - 1][2] else label[0]
        for at, label in enumerate(labels)
    ]
    return {"tickvals": dates.astype("int64").tolist(), "ticktext": texts, "autotickangles": [0, 45]}


def _round_values(axis: Axis, low: float, high: float) -> list[float]:
    """The roundest value in each of a few equal stretches of a bent axis."""
    step = (high - low) / MOST_TICKS
    ticks: list[float] = []
    for start in np.arange(MOST_TICKS) * step + low:
        if ticks:
            start = max(start, float(axis.place(ticks[-1])) + 0.75 * step)
        if high - start < step / 2:
            break
        ticks.append(_roundest(*axis.read([start, min(high, start + 0.9 * step)])))
    return ticks


def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0.0
    if high < 0:
        return -_roundest(-high, -low)
    power = 10.0 ** np.floor(np.log10(high))
    steps = [power * unit / 10**finer for finer in range(12) for unit in (1, 0.5, 0.2)]
    candidates = [power, 5 * power, 2 * power, *(np.ceil(low / step) * step for step in steps)]
    return next((float(value) for value in candidates if low <= value <= high), low)
