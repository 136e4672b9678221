"""Column by column: how far each value lies from what is expected."""

from collections.abc import Mapping, Sequence

import numpy as np

from mdv_dash.backend.explain import Cell
from mdv_dash.backend.prepare.columns import Quantity
from mdv_dash.backend.wording import number, quoted
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

SHOWN, LETTERS = 5, 26
USUAL_SPREADS = 2


def draw_columns(
    cells: Sequence[Cell],
    quantities: Sequence[Quantity],
    levels: Mapping[str, str] | None = None,
    against: str = "",
) -> Figure:
    """`levels` are the categories that the reason rests on. They come first, and have no bar.

    `against` is the word before each value compared with, if not "expected" or "usually".
    """
    words = list((levels or {}).items())[:2]
    cells = [cell for cell in cells if np.isfinite(cell.observed)][: SHOWN - len(words)]
    if not cells and not words:
        return theme.explanation_in_place("This row has no measurement to compare.")
    named = {quantity.name: quantity for quantity in quantities}
    lengths = np.arcsinh(np.clip([cell.deviation for cell in cells], -1e3, 1e3) / USUAL_SPREADS)
    usual, reach = float(np.arcsinh(1)), 1.05 * float(np.abs(lengths).max(initial=1.6))
    names = [*(name for name, _ in words), *(cell.column for cell in cells)]
    texts = [f"<b>{theme.literal(quoted(level), 24)}</b>" for _, level in words]
    texts += [_said(cell, named[cell.column], against) for cell in cells]
    places = list(range(len(names)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": lengths.tolist(),
        "y": places[len(words) :],
        "width": 0.55,
        "marker": {"color": [theme.RED if cell.responsible else theme.GREY for cell in cells]},
        "hovertext": [
            f"{theme.literal(cell.column)}: {number(cell.deviation)} spreads from expected<br>"
            f"typically {number(cell.low)} to {number(cell.high)}"
            for cell in cells
        ],
        "hoverinfo": "text",
    }
    values = [theme.label(text, 1, place, xref="paper", xanchor="left") for place, text in enumerate(texts)]
    band = {"type": "rect", "x0": -usual, "x1": usual, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    fixed = {"fixedrange": True, "showgrid": False}
    return theme.figure(
        [bars],
        xaxis=theme.axis(
            range=[-reach, reach],
            tickvals=[-0.7 * reach, 0.7 * reach],
            ticktext=["low", "high"],
            tickangle=0,
            visible=bool(cells),
            **fixed,
        ),
        yaxis=theme.axis(
            range=[max(len(names), 3) - 0.5, -0.5],
            tickvals=places,
            ticktext=[theme.literal(name, LETTERS) + " " for name in names],
            **fixed,
        ),
        shapes=[band | {"fillcolor": theme.faint(theme.GREY, 0.16), "line": {"width": 0}}] if cells else [],
        annotations=values,
        margin={
            "l": 40,
            "r": min(10 + 6 * max(len(text) - len("<b></b>") for text in texts), 200),
            "t": 2,
            "b": 18,
        },
        showlegend=False,
    )


def _said(cell: Cell, quantity: Quantity, against: str) -> str:
    """With the digits that the sentence has."""
    observed = quantity.say(cell.observed, cell.expected, unit=False)
    expected = quantity.say(cell.expected, cell.observed, unit=False)
    return f"<b>{observed}</b>, {against or ('expected' if cell.responsible else 'usually')} {expected}"
