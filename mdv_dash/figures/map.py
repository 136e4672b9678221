"""The map: the rows on two columns or a projection."""

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.views.cloud import Cloud
from mdv_dash.figures import theme
from mdv_dash.figures.scatter import draw_cloud
from mdv_dash.figures.theme import Figure


def draw_map(cloud: Cloud, row: int | None, ellipses: dict[str, Floats]) -> Figure:
    figure = draw_cloud(cloud, row)
    labels = figure["layout"]["annotations"] = []
    for (title, outline), dash, end in zip(
        ellipses.items(), ("dot", "solid"), (np.argmax, np.argmin), strict=False
    ):
        x, y = cloud.plane.x.place(outline[:, 0]), cloud.plane.y.place(outline[:, 1])
        quiet = {"hoverinfo": "skip", "showlegend": False}
        figure["data"].append(theme.line(x.tolist(), y.tolist(), title, theme.GREY, 1.2, dash, **quiet))
        # One is named at its highest point in view and the other at its lowest, so the names never meet.
        left, right, bottom, top = cloud.box
        inner = (np.abs(x - (left + right) / 2) < 0.42 * (right - left)) & (
            np.abs(y - (bottom + top) / 2) < 0.4 * (top - bottom)
        )
        if inner.any():
            at = end(y[inner])
            labels.append(
                theme.label(
                    title,
                    float(x[inner][at]),
                    float(y[inner][at]),
                    yanchor="bottom" if end is np.argmax else "top",
                )
            )
    return figure
