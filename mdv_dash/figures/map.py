"""The map: the rows on two columns or a projection."""

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.views.cloud import Cloud
from mdv_dash.figures import theme
from mdv_dash.figures.scatter import draw_cloud
from mdv_dash.figures.theme import Figure


def draw_map(cloud: Cloud, row: int | None, ellipses: dict[str, Floats]) -> Figure:
    figure = draw_cloud(cloud, row)
    for (title, outline), dash in zip(ellipses.items(), ("dot", "solid"), strict=False):
        x, y = cloud.plane.x.place(outline[:, 0]), cloud.plane.y.place(outline[:, 1])
        figure["data"].append(
            theme.line(x.tolist(), y.tolist(), title, theme.GREY, 1.2, dash, hoverinfo="skip")
        )
    return figure
