"""Score against rank, with the cutoff as a line."""

from dataclasses import replace

from mdv_dash.backend.views.cloud import Cloud
from mdv_dash.figures import theme
from mdv_dash.figures.scatter import draw_with_cutoffs
from mdv_dash.figures.theme import Figure


def draw_scores(cloud: Cloud, row: int | None) -> Figure:
    figure = draw_with_cutoffs(replace(cloud, density=None), row)
    figure["layout"]["shapes"][0]["line"] |= {"color": theme.INK, "width": 2}
    return figure
