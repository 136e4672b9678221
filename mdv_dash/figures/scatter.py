"""What all scatter plots of rows share: layers by verdict over a density, and axes that may bend."""

from typing import Any

import numpy as np

from mdv_dash.backend.views import guides
from mdv_dash.backend.views.cloud import HISTORY, OTHERWISE, Cloud, Layer
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure
from mdv_dash.figures.ticks import draw_axis

TOP_LEFT = theme.LEGEND | {"xref": "container", "yref": "container", "yanchor": "top"}
UNDER_LEGEND = theme.MARGIN | {"t": 3}
QUIET = {"hoverinfo": "skip", "showlegend": False}


def draw_cloud(cloud: Cloud, row: int | None, *, small: bool = False, **layout: Any) -> Figure:
    """With `row`, that row is ringed. The dashboard passes none for large plots and rings them in place."""
    plane, box = cloud.plane, cloud.box
    data = [] if cloud.density is None else [_density(cloud)]
    data += _guides(cloud)
    data += [_layer(cloud, layer, small) for layer in cloud.layers]
    if row is not None:
        if whisker := plane.whisker(row):
            data.append(theme.line(whisker[:1] * 3, whisker[1:], "its own band", theme.BLUE, 2, **QUIET))
        data.append(ring(*plane.positions([row]).T))
    return theme.figure(
        data,
        xaxis=draw_axis(plane.x, box[0], box[1], 40 if small else 70),
        yaxis=draw_axis(plane.y, box[2], box[3], 18 if small else 28),
        showlegend=not small,
        clickanywhere=True,
        meta={"plane": plane.key},
        legend=TOP_LEFT,
        **{"margin": theme.MARGIN if small else UNDER_LEGEND} | layout,
    )


def draw_with_cutoffs(cloud: Cloud, row: int | None, *, small: bool = False) -> Figure:
    """`draw_cloud` with a line at each cutoff. Labels stand in the margins, where they cover no point."""
    shapes, labels = [], []
    for cutoff in cloud.plane.x.lines:
        at = float(cloud.plane.x.place(cutoff))
        shapes.append(theme.rule("x", at))
        labels.append(theme.label(f"cutoff {theme.short(cutoff)}", at, 1, yref="paper", yanchor="bottom"))
    for cutoff in cloud.plane.y.lines:
        at, (bottom, top) = float(cloud.plane.y.place(cutoff)), cloud.box[2:]
        shapes.append(theme.rule("y", at))
        beside = {"xref": "paper", "xanchor": "left", "align": "left"}
        height = (at - bottom) / (top - bottom)  # It keeps clear of the last tick and of the other label.
        anchor = "bottom" if height < 0.2 else "top" if height > 0.8 else "middle"
        labels.append(theme.label(f"cutoff<br>{theme.short(cutoff)}", 1, at, yanchor=anchor, **beside))
    margin = theme.MARGIN if cloud.plane.x.lines else UNDER_LEGEND
    return draw_cloud(cloud, row, small=small, shapes=shapes, annotations=labels, margin=margin)


def ring(x: Any, y: Any) -> dict[str, Any]:
    marker = {"symbol": "circle-open", "size": 17, "color": theme.INK, "line": {"width": 2}}
    return points(x, y, "selected row", marker, cliponaxis=False, **QUIET)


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


def _guides(cloud: Cloud) -> list[dict[str, Any]]:
    data, plane = [], cloud.plane
    for number, (x, low, expected, high) in enumerate(guides.band_outlines(plane, cloud.box)):
        assert plane.band is not None
        named = {"hoverinfo": "skip", "showlegend": not number, "legendrank": 2000, "legendgroup": "band"}
        if (low == high).all():
            data.append(theme.line(x.tolist(), low.tolist(), plane.band.middle, theme.BLUE, 1.2, **named))
            continue
        around = np.r_[x, x[::-1]].tolist(), np.r_[low, high[::-1]].tolist()
        fill = {"fill": "toself", "fillcolor": theme.faint(theme.BLUE, 0.17)}
        data += [
            theme.line(*around, plane.band.name, theme.BLUE, 0, **named, **fill),
            theme.line(x.tolist(), expected.tolist(), "expected", theme.faint(theme.BLUE, 0.5), 1, **QUIET),
        ]
    if len(joined := guides.thread(plane, cloud.box)):
        x, y = joined.T
        data.append(theme.line(x.tolist(), y.tolist(), "series", theme.faint(theme.GREY, 0.55), 1, **QUIET))
    return data


def _layer(cloud: Cloud, layer: Layer, small: bool) -> dict[str, Any]:
    colour, symbol = theme.MARKERS[layer.name]
    if colour == theme.GREY and cloud.layers[0].name == HISTORY:
        colour = theme.NEW  # Grey is the history's.
    quiet = symbol.startswith("circle")
    size = (4 if small or len(layer.rows) > 1000 else 5.5) if quiet else (7 if small else 9)
    opacity = 0.7 if quiet else 0.92
    if layer.name == OTHERWISE:  # In their hundreds they would paint over the ordinary rows.
        opacity = float(np.clip(30 / layer.count, 0.15, opacity))
    x, y = cloud.plane.positions(layer.rows).T
    # The view of a reason holds only some rows, and its counts would contradict the summary's.
    name = f"{layer.name} ({layer.count:,})" if cloud.plane.alike is None else layer.name
    if layer.name == HISTORY:
        return points(x, y, name, {"color": theme.faint(colour, 0.6), "size": 4}, hoverinfo="skip")
    return points(
        x,
        y,
        name,
        {"color": theme.faint(colour, opacity), "symbol": symbol, "size": size},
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
