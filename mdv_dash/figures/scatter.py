"""What all scatter plots of rows share: layers by verdict over a density, and axes that may bend."""

from typing import Any

import numpy as np

from mdv_dash.backend.views.cloud import Cloud, Layer
from mdv_dash.backend.views.plane import Axis
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

MOST_TICKS = 6


def draw_cloud(cloud: Cloud, row: int | None, *, small: bool = False, **layout: Any) -> Figure:
    """With `row`, that row is ringed. The dashboard passes none for large plots and rings them in place."""
    plane, box = cloud.plane, cloud.box
    data = [] if cloud.density is None else [_density(cloud)]
    data += [_layer(cloud, layer, small) for layer in cloud.layers]
    if row is not None:
        data.append(ring(*plane.positions([row]).T))
    return theme.figure(
        data,
        xaxis=_axis(plane.x, *box[:2]),
        yaxis=_axis(plane.y, *box[2:]),
        showlegend=not small,
        clickanywhere=True,
        meta={"plane": plane.key},
        **layout,
    )


def draw_with_cutoffs(cloud: Cloud, row: int | None, *, small: bool = False) -> Figure:
    """`draw_cloud` with a line at each cutoff. Labels stand in the margins, where they cover no point."""
    shapes, labels = [], []
    for cutoff in cloud.plane.x.lines:
        at = float(cloud.plane.x.place(cutoff))
        shapes.append(theme.rule("x", at))
        labels.append(theme.label(f"cutoff {theme.short(cutoff)}", at, 1, yref="paper", yanchor="bottom"))
    for cutoff in cloud.plane.y.lines:
        at = float(cloud.plane.y.place(cutoff))
        shapes.append(theme.rule("y", at))
        labels.append(
            theme.label(f"cutoff<br>{theme.short(cutoff)}", 1, at, xref="paper", xanchor="left", align="left")
        )
    legend = theme.LEGEND | {"y": 1.07 if cloud.plane.x.lines else 1}
    return draw_cloud(cloud, row, small=small, shapes=shapes, annotations=labels, legend=legend)


def ring(x: Any, y: Any) -> dict[str, Any]:
    marker = {"symbol": "circle-open", "size": 17, "color": theme.INK, "line": {"width": 2}}
    return points(x, y, "selected row", marker, hoverinfo="skip", showlegend=False, cliponaxis=False)


def points(x: Any, y: Any, name: str, marker: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x.tolist(),
        "y": y.tolist(),
        "name": name,
        "marker": marker,
        **more,
    }


def _layer(cloud: Cloud, layer: Layer, small: bool) -> dict[str, Any]:
    colour, symbol = theme.MARKERS[layer.name]
    quiet = symbol.startswith("circle")
    size = (4 if small or len(layer.rows) > 1000 else 5.5) if quiet else (7 if small else 9)
    x, y = cloud.plane.positions(layer.rows).T
    return points(
        x,
        y,
        f"{layer.name} ({layer.count:,})",
        {"color": theme.faint(colour, 0.7 if quiet else 0.92), "symbol": symbol, "size": size},
        customdata=layer.rows.tolist(),
        text=[theme.literal(name) for name in layer.names],
        hovertemplate=f"%{{text}} · {layer.name}<extra></extra>",
    )


def _density(cloud: Cloud) -> dict[str, Any]:
    assert cloud.density is not None
    left, right, bottom, top = cloud.box
    width, height = (right - left) / len(cloud.density), (top - bottom) / len(cloud.density)
    shade = np.sqrt(cloud.density / cloud.density.max()) * 100
    return {
        "type": "heatmap",
        "z": shade.round().astype(int).tolist(),
        "x0": left + width / 2,
        "dx": width,
        "y0": bottom + height / 2,
        "dy": height,
        "zsmooth": "fast",
        "colorscale": [[0, theme.faint(theme.GREY, 0)], [1, theme.faint("#5f7797", 0.85)]],
        "showscale": False,
        "hoverinfo": "skip",
    }


def _axis(axis: Axis, low: float, high: float) -> dict[str, Any]:
    if axis.bend is None:
        return theme.axis(axis.title, range=[low, high], nticks=MOST_TICKS + 2)
    ticks = _round_values(axis, low, high)
    labels = [f"{tick:,.10g}" if abs(tick) < 1e6 else theme.scientific(tick, 6) for tick in ticks]
    return theme.axis(axis.title, range=[low, high], tickvals=axis.place(ticks).tolist(), ticktext=labels)


def _round_values(axis: Axis, low: float, high: float) -> list[float]:
    """The roundest value in each of a few equal stretches of a bent axis."""
    step = (high - low) / MOST_TICKS
    ticks: list[float] = []
    for start in np.arange(MOST_TICKS) * step + low:
        if ticks:
            start = max(start, float(axis.place(ticks[-1])) + step / 2)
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
