"""Detectors side by side: against each other, and against known labels."""

from typing import Any

import numpy as np

from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.views.compare import Agreement, Composition, LabelCurves
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

DASHES = ("solid", "solid", "dash", "dot", "dashdot", "longdash")


def draw_agreement(agreement: Agreement) -> Figure:
    titles = [DETECTORS[key].title for key in agreement.keys]
    shares = {
        "type": "heatmap",
        "z": np.where(agreement.counts + agreement.counts[:, None], agreement.overlap, np.nan).tolist(),
        "x": titles,
        "y": [f"{title} ({count:,}) " for title, count in zip(titles, agreement.counts, strict=True)],
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "colorscale": [[0, theme.faint(theme.BLUE, 0.04)], [1, theme.faint(theme.BLUE, 0.6)]],
        "showscale": False,
        "texttemplate": "%{z:.0%}",
        "textfont": {"color": theme.INK, "size": 10},
        "hovertemplate": "%{y}and %{x} share %{z:.0%} of the rows that either flags<extra></extra>",
    }
    fixed = {"fixedrange": True, "showgrid": False}
    return theme.figure(
        [shares],
        xaxis=theme.axis(tickangle=-35, dtick=1, **fixed),
        yaxis=theme.axis(autorange="reversed", dtick=1, **fixed),
    )


def draw_label_curves(curves: LabelCurves) -> Figure:
    """Fig. 2(a, b) of the paper: recall and precision as more rows are flagged."""
    data = [
        theme.line(
            curves.shares.tolist(),
            values[key].tolist(),
            DETECTORS[key].title,
            theme.SERIES[order % len(theme.SERIES)],
            1.5,
            DASHES[order % len(DASHES)],
            xaxis=f"x{panel}",
            yaxis=f"y{panel}",
            legendgroup=key,
            showlegend=not panel,
            hovertemplate="%{fullData.name}: %{y:.0%} with %{x:.0%} flagged<extra></extra>",
        )
        for panel, values in (("", curves.recall), ("2", curves.precision))
        for order, key in enumerate(values)
    ]
    return theme.figure(
        data,
        xaxis=_percent("Share of rows flagged", domain=[0, 0.44]),
        yaxis=_percent("Recall", range=[0, 1.03]),
        xaxis2=_percent("Share of rows flagged", domain=[0.56, 1], anchor="y2"),
        yaxis2=_percent("Precision", range=[0, 1.03], anchor="x2"),
    )


def draw_composition(composition: Composition) -> Figure:
    """Fig. 2(c) of the paper: what each of two detectors' flagged rows consist of."""
    keys = list(composition.alone)
    groups = np.repeat([f"{share:.0%} flagged" for share in composition.shares], len(keys)).tolist()
    methods = [DETECTORS[key].title for key in keys] * len(composition.shares)
    parts = (
        ("known outliers, found by both", theme.BLUE, dict.fromkeys(keys, composition.shared)),
        ("found by this one alone", theme.ORANGE, composition.alone),
        ("false alarms", theme.faint(theme.GREY, 0.5), composition.false),
    )
    data = [
        {
            "type": "bar",
            "x": [groups, methods],
            "y": np.column_stack([heights[key] for key in keys]).ravel().tolist(),
            "name": name,
            "marker": {"color": colour},
            "hovertemplate": f"{name}: %{{y:.0%}}<extra></extra>",
        }
        for name, colour, heights in parts
    ]
    return theme.figure(
        data,
        barmode="stack",
        xaxis=theme.axis(dividercolor=theme.GREY),
        yaxis=_percent("Of the flagged rows", range=[0, 1]),
    )


def _percent(title: str, **more: Any) -> dict[str, Any]:
    return theme.axis(title, tickformat=".0%", **more)
