"""Column by column: how far each value lies from what is expected."""

from collections.abc import Sequence

import numpy as np

from mdv_dash.backend.explain import Cell
from mdv_dash.backend.wording import number
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

SHOWN = 5
USUAL_SPREADS = 2


def draw_columns(cells: Sequence[Cell]) -> Figure:
    cells = [cell for cell in cells if np.isfinite(cell.observed)][:SHOWN]
    lengths = np.arcsinh(np.clip([cell.deviation for cell in cells], -1e3, 1e3) / USUAL_SPREADS)
    usual, reach = float(np.arcsinh(1)), 1.05 * float(np.abs(lengths).max(initial=1.6))
    places = list(range(len(cells)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": lengths.tolist(),
        "y": places,
        "width": 0.55,
        "marker": {"color": [theme.RED if cell.responsible else theme.GREY for cell in cells]},
        "hovertext": [
            f"{theme.literal(cell.column)}: {number(cell.deviation)} spreads from expected<br>"
            f"typically {number(cell.low)} to {number(cell.high)}"
            for cell in cells
        ],
        "hoverinfo": "text",
    }
    values = [
        theme.label(
            f"<b>{number(cell.observed)}</b>, expected {number(cell.expected)}",
            1,
            place,
            xref="paper",
            xanchor="left",
        )
        for place, cell in enumerate(cells)
    ]
    band = {"type": "rect", "x0": -usual, "x1": usual, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    fixed = {"fixedrange": True, "showgrid": False}
    return theme.figure(
        [bars],
        xaxis=theme.axis(
            range=[-reach, reach],
            tickvals=[-0.8 * reach, 0, 0.8 * reach],
            ticktext=["low", "expected", "high"],
            **fixed,
        ),
        yaxis=theme.axis(
            range=[max(len(cells), 3) - 0.5, -0.5],
            tickvals=places,
            ticktext=[theme.literal(cell.column, 18) + " " for cell in cells],
            **fixed,
        ),
        shapes=[band | {"fillcolor": theme.faint(theme.GREY, 0.16), "line": {"width": 0}}],
        annotations=values,
        margin={"l": 40, "r": 150, "t": 2, "b": 18},
        showlegend=False,
    )
