"""Then and now: one change of a batch, against its history."""

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.baseline.changes import Change
from mdv_dash.backend.wording import number
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

BINS = 48
SIDES = ("History", theme.GREY), ("This batch", theme.RED)


def draw_change(change: Change) -> Figure:
    if isinstance(change.then, dict) and isinstance(change.now, dict):
        return _shares(change.column, change.then, change.now)
    return _histograms(change.column, np.asarray(change.then), np.asarray(change.now))


def _shares(column: str, then: dict[str, float], now: dict[str, float]) -> Figure:
    places = list(range(len(then)))
    bars = [
        _bars(
            side,
            places,
            list(shares.values()),
            texttemplate="%{y:.0%}",
            textposition="outside",
            cliponaxis=False,
        )
        for side, shares in zip(SIDES, (then, now), strict=True)
    ]
    names = [theme.literal(name, 16) for name in then]
    return _figure(bars, theme.axis(column, tickvals=places, ticktext=names, showgrid=False), barmode="group")


def _histograms(column: str, then: Floats, now: Floats) -> Figure:
    ends = np.array([np.quantile(values, [0.01, 0.99]) for values in (then, now)])
    low, high = ends.min(), ends.max()
    # On a straight axis, the smaller of two units would be a single bar.
    logged = low > 0 and high > 20 * low
    edges = (np.geomspace if logged else np.linspace)(low, high, BINS + 1)
    lines = []
    for (name, colour), values in zip(SIDES, (then, now), strict=True):
        shares = np.histogram(values.clip(low, high), edges)[0] / len(values)
        x, y = np.repeat(edges, 2).tolist(), [0, *np.repeat(shares, 2).tolist(), 0]
        lines.append(
            theme.line(
                x, y, name, colour, fill="tozeroy", fillcolor=theme.faint(colour, 0.35), hoverinfo="skip"
            )
        )
    return _figure(lines, theme.axis(column, **_log_axis(low, high) if logged else {}))


def _log_axis(low: float, high: float) -> Figure:
    """Plotly's own ticks would call 20 and 2,000 both "2"."""
    powers = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    marks = np.outer(10**powers, [1, 2, 5] if len(powers) < 6 else [1]).ravel().tolist()
    return {"type": "log", "tickvals": marks, "ticktext": list(map(number, marks))}


def _bars(side: tuple[str, str], x: list[int], y: list[float], **more: object) -> Figure:
    return {
        "type": "bar",
        "name": side[0],
        "x": x,
        "y": y,
        "marker": {"color": side[1]},
        "hoverinfo": "skip",
        **more,
    }


def _figure(data: list[Figure], xaxis: Figure, **more: object) -> Figure:
    yaxis = theme.axis("Share of rows", tickformat=".0%", rangemode="tozero", fixedrange=True)
    legend = theme.LEGEND | {"y": 1.08}
    return theme.figure(
        data, xaxis=xaxis | {"fixedrange": True}, yaxis=yaxis, legend=legend, showlegend=True, **more
    )
