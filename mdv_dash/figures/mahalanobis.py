"""Classical against robust distance, with the corners where they disagree."""

from mdv_dash.backend.views.cloud import Cloud
from mdv_dash.figures import theme
from mdv_dash.figures.scatter import draw_with_cutoffs
from mdv_dash.figures.theme import Figure


def draw_mahalanobis(cloud: Cloud, row: int | None, masked: int, swamped: int) -> Figure:
    figure = draw_with_cutoffs(cloud, row, small=True)
    layout, (left, right, bottom, top) = figure["layout"], cloud.box
    crossing = {"x0": layout["shapes"][0]["x0"], "y0": layout["shapes"][1]["y0"]}
    shade = {
        "type": "rect",
        "layer": "below",
        "line": {"width": 0},
        "fillcolor": theme.faint(theme.ORANGE, 0.1),
    }
    for name, count, x, y, anchors in (
        ("<br>masked", masked, left, top, {"xanchor": "left", "yanchor": "top"}),
        (" swamped", swamped, right, bottom, {"xanchor": "right", "yanchor": "bottom"}),
    ):
        if count:
            layout["shapes"].append(shade | crossing | {"x1": x, "y1": y})
            layout["annotations"].append(
                theme.label(f"{count:,}{name}", x, y, align=anchors["xanchor"], **anchors)
            )
    ends = [left, right]
    figure["data"].insert(
        0, theme.line(ends, ends, "equal", theme.faint(theme.GREY, 0.5), 1, hoverinfo="skip")
    )
    return figure
