"""The two distance plots: classical against robust, and to the majority against to the others."""


from mdv_dash.backend.views.cloud import Cloud
from mdv_dash.figures import theme
from mdv_dash.figures.scatter import both_cutoffs, draw_cloud
from mdv_dash.figures.theme import Figure


def draw_mahalanobis(cloud: Cloud, row: int | None, masked: int, swamped: int) -> Figure:
    corners = [
        theme.label(
            f"masked: {count:,}" if y else f"swamped: {count:,}", 1 - y, y, xref="paper", yref="paper"
        )
        for count, y in ((masked, 1), (swamped, 0))
        if count
    ]
    figure = draw_cloud(cloud, row, small=True, shapes=both_cutoffs(cloud), annotations=corners)
    ends = list(cloud.box[:2])
    diagonal = theme.line(ends, ends, "equal", theme.faint(theme.GREY, 0.5), 1, hoverinfo="skip")
    figure["data"].insert(0, diagonal)
    return figure


def draw_versus(cloud: Cloud, row: int | None) -> Figure:
    return draw_cloud(cloud, row, small=True, shapes=both_cutoffs(cloud))
