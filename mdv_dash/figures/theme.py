"""One look for every figure. Figures are plain dicts: building Plotly's objects would cost a click 50 ms."""

import html
import textwrap
from typing import Any

from mdv_dash.backend.checks.registry import KINDS
from mdv_dash.backend.views.cloud import FLAGGED, HISTORY, NOT_FLAGGED, OTHERWISE, POPULATION
from mdv_dash.backend.wording import number

Figure = dict[str, Any]

# Figures are drawn light, so that saved images print well; assets/theme.css turns ink and paper for the dark.
INK, MUTED, GRID, PAPER = "#1b2430", "#566274", "#e8ecf1", "#ffffff"

# After Okabe and Ito's colour-blind-safe palette, in tones that show on both backgrounds.
GREY, BLUE, ORANGE, RED, GREEN, PINK, SKY = (
    "#8b9bb0", "#2f7fd1", "#dd9a0b", "#e0601a", "#12a07a", "#c868a8", "#56b4e9",
)  # fmt: skip
SERIES = (BLUE, RED, GREEN, ORANGE, PINK, SKY, GREY, INK)

VIOLET, PALE, NEW = "#8468dd", "#9ba1a9", "#3d8fb8"

# The colour tells the family of a reason, and the shape alone tells the kind.
MARKERS = {
    HISTORY: (PALE, "circle"),
    "ordinary": (GREY, "circle"),
    NOT_FLAGGED: (GREY, "circle"),
    POPULATION: (GREEN, "circle-open"),
    OTHERWISE: (ORANGE, "circle-open"),
    FLAGGED: (RED, "diamond"),
    # One value.
    "extreme value": (RED, "triangle-up"),
    "broken rule": (RED, "triangle-down"),
    "missing-value code": (RED, "x"),
    # A value in its context.
    "broken relation": (PINK, "diamond"),
    "odd in its group": (PINK, "diamond-wide"),
    "odd in its place": (PINK, "pentagon"),
    # A value in time.
    "spike": (VIOLET, "diamond-tall"),
    "step": (VIOLET, "triangle-right"),
    "stuck reading": (VIOLET, "triangle-left"),
    # A category.
    "wrong category": (GREEN, "star"),
    "misspelt level": (GREEN, "bowtie"),
    "odd combination": (GREEN, "star-square"),
    # The row as a whole.
    "isolated": (ORANGE, "square"),
    "entered twice": (ORANGE, "hourglass"),
    "small group": (BLUE, "cross"),
}
MARKERS |= {kind: (RED, "hexagram") for kind in KINDS if kind not in MARKERS}

FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"

MARGIN = {"l": 44, "r": 36, "t": 15, "b": 32}
LEGEND = {
    "orientation": "h",
    "x": 0,
    "y": 1,
    "yanchor": "bottom",
    "traceorder": "normal",
    "font": {"size": 10},
}

CONFIG = {
    "showSendToCloud": False,  # That button uploads the data.
    "displaylogo": False,
    "doubleClick": False,  # Two quick clicks on different rows would reset the zoom.
    "showTips": False,
    "modeBarButtons": [["autoScale2d", "toImage"]],
    "toImageButtonOptions": {"filename": "mdv-dash", "scale": 2},
}


def kind_colours() -> str:
    """CSS that gives an element with `data-kind` its marker's colour, as `--kind`."""
    return "".join(f'[data-kind="{kind}"]{{--kind:{colour}}}' for kind, (colour, _) in MARKERS.items())


def literal(text: str, width: int = 60) -> str:
    """Users' text, cut to `width`, made inert: Plotly would render tags and expand %{...}."""
    text = text if len(text) <= width else text[: width - 1] + "…"
    return html.escape(text, quote=False).replace("%", "&#37;")


def short(value: float) -> str:
    """A number in at most six characters or so."""
    return number(value) if abs(value) < 1e4 else scientific(value, 2)


def scientific(value: float, digits: int) -> str:
    return f"{value:.{digits}g}".replace("e+0", "e").replace("e+", "e")


def faint(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def axis(title: str = "", letters: int = 60, /, **more: Any) -> dict[str, Any]:
    """A title of more than so many `letters` takes a second line."""
    lines = textwrap.wrap(title, letters)
    lines[1:] = [" ".join(lines[1:])] if lines[1:] else []
    return {
        "title": {
            "text": "<br>".join(literal(line, letters) for line in lines),
            "standoff": 5,
            "font": {"size": 11},
        },
        "gridcolor": GRID,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 3,
        "automargin": True,
        "exponentformat": "SI",
        "tickfont": {"size": 10},
        **more,
    }


def label(text: str, x: float, y: float, **more: Any) -> dict[str, Any]:
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": {"size": 10}, **more}


def rule(along: str, at: float) -> dict[str, Any]:
    """A dashed line across the plot, at a position on the axis `along` ("x" or "y")."""
    across = "y" if along == "x" else "x"
    ends = {f"{along}0": at, f"{along}1": at, f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
    return {"type": "line", "line": {"color": GREY, "width": 1, "dash": "4px,3px"}, **ends}


def line(
    x: Any, y: Any, name: str, colour: str, width: float = 1.5, dash: str = "solid", /, **more: Any
) -> Figure:
    style = {"color": colour, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": style, **more}


def figure(data: list[dict[str, Any]], **layout: Any) -> Figure:
    base = {
        "font": {"family": FONT, "size": 11, "color": MUTED},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "margin": MARGIN,
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": INK,
            "bordercolor": INK,
            "font": {"color": PAPER, "family": FONT, "size": 12},
        },
        "legend": LEGEND,
        "modebar": {
            "orientation": "v",
            "bgcolor": "rgba(0,0,0,0)",
            "color": GREY,
            "activecolor": BLUE,
            "uirevision": 1,
        },
    }
    return {"data": data, "layout": base | layout}


def explanation_in_place(reason: str) -> Figure:
    """What a plot shows when it does not apply."""
    text = "<br>".join(literal(part) for part in textwrap.wrap(reason, 46))
    note = label(text, 0.5, 0.5, xref="paper", yref="paper", font={"size": 12})
    hidden = {"visible": False, "fixedrange": True}
    return figure([], annotations=[note], xaxis=hidden, yaxis=hidden, margin=dict.fromkeys("lrtb", 4))
