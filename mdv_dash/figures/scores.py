"""Score against rank, with the cutoff as a line."""

from mdv_dash.backend.views.cloud import Cloud
from mdv_dash.figures import theme
from mdv_dash.figures.scatter import cutoff_rule, draw_cloud
from mdv_dash.figures.theme import Figure


def draw_scores(cloud: Cloud, row: int | None) -> Figure:
    cutoff = cutoff_rule("y", cloud.plane.y)
    cutoff["line"] |= {"color": theme.INK, "width": 2}
    return draw_cloud(cloud, row, shapes=[cutoff])
