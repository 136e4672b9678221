"""The spatial plots: where the rows lie, the Moran scatterplot and the variogram cloud."""

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.tables import Table
from mdv_dash.backend.views.cloud import HISTORY, Cloud
from mdv_dash.backend.views.spatial import Variogram
from mdv_dash.figures import theme
from mdv_dash.figures.scatter import draw_cloud, points
from mdv_dash.figures.theme import Figure


def draw_locations(cloud: Cloud, row: int | None, spherical: bool) -> Figure:
    figure = draw_cloud(cloud, row)
    # A degree of longitude shrinks toward the poles.
    stretch = 1 / max(np.cos(np.radians(np.mean(cloud.box[2:]))), 0.1) if spherical else 1
    figure["layout"]["yaxis"] |= {"scaleanchor": "x", "scaleratio": stretch}
    return figure


def draw_moran(cloud: Cloud, row: int | None, slope: float) -> Figure:
    figure = draw_cloud(cloud, row, small=True, shapes=[theme.rule(along, 0) for along in "xy"])
    ends = list(cloud.box[:2])
    figure["data"].insert(
        0, theme.line(ends, [slope * x for x in ends], "slope", theme.BLUE, hoverinfo="skip")
    )
    figure["layout"]["annotations"] = [
        theme.label(f"Moran's I = {slope:.2f}", 0, 1, xref="paper", yref="paper", yanchor="bottom")
    ]
    return figure


def draw_variogram(pairs: Variogram, table: Table, row: int, spherical: bool) -> Figure:
    own = (pairs.first == row) | (pairs.second == row)
    # A click on one of the row's own pairs moves to its partner.
    target = np.where((pairs.first == row) & (pairs.second < len(table)), pairs.second, pairs.first)

    def named(rows: Ints) -> list[str]:
        names = table.row_names(np.minimum(rows, len(table) - 1))
        return [name if one < len(table) else HISTORY for name, one in zip(names, rows, strict=True)]

    def layer(chosen: Ints, name: str, colour: str, symbol: str, size: int) -> Figure:
        names = zip(named(pairs.first[chosen]), named(pairs.second[chosen]), strict=True)
        return points(
            pairs.distance[chosen],
            pairs.semivariance[chosen],
            name,
            {"color": colour, "symbol": symbol, "size": size},
            customdata=[one if one < len(table) else None for one in target[chosen].tolist()],
            text=[theme.literal(f"{first} and {second}") for first, second in names],
            hoverinfo="text",
        )

    return theme.figure(
        [
            layer(np.flatnonzero(~own), "pairs", theme.faint(theme.GREY, 0.45), "circle", 3),
            layer(np.flatnonzero(own), "with this row", theme.RED, "diamond", 6),
        ],
        xaxis=theme.axis("Distance apart (km)" if spherical else "Distance apart"),
        yaxis=theme.axis("Half squared difference", 14),
        showlegend=False,
    )
