"""Regenerate the small pictures on the start page: python -m docs.example_pictures"""

from pathlib import Path

import numpy as np
import pandas as pd

from mdv_dash import analyze
from mdv_dash.examples import EXAMPLES, Example
from mdv_dash.figures.theme import GREY, RED

FOLDER = Path(__file__).parents[1] / "assets" / "examples"
WIDTH, HEIGHT, MARGIN = 250, 100, 10

AXES = {
    "lab": ("pH", "Conductivity (µS/cm)"),
    "week": ("Weight (kg)", "Price"),
    "figure1": ("x", "y"),
    "cancer": ("mean radius", "mean concavity"),
    "ionosphere": ("pulse 3 real", "pulse 4 real"),
    "masking": ("x", "y"),
    "clustered": ("a", "b"),
    "scattered": ("a", "b"),
    "columbus": ("X", "Y"),
}


def picture(example: Example) -> str:
    """Two of its columns, with the flagged rows, or the batch, in colour."""
    table = example.load()
    if (history := example.history()) is not None:
        table = pd.concat([history.tail(400), table.drop(example.sights[0].row)])
        x, y = AXES[example.key]
        return scatter(table[x], np.log(table[y]), table.reset_index().index >= 400)
    flagged = analyze(table, example.settings).is_outlier
    match example.key:
        case "sensors":
            hours = slice(160, 300)
            return series(table["Temperature (°C)"][hours], flagged[hours])
        case "survey":
            first = example.sights[0].row - 2
            return form(table[first : first + 5], flagged[first : first + 5])
        case "gaussian":
            bins = (table["value"] * 6).round()
            return scatter(bins, bins.groupby(bins).cumcount(), flagged)
    return scatter(*(table[name] for name in AXES[example.key]), flagged)


def scatter(x: pd.Series, y: pd.Series, flagged: np.ndarray) -> str:
    points, size = pixels(x, y), 3 if len(x) > 200 else 5
    return dots(points[~flagged], GREY, size) + dots(points[flagged], RED, size + 1.5)


def series(values: pd.Series, flagged: np.ndarray) -> str:
    points = pixels(values.index.to_series(), values)
    line = "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
    return f'<path d="M{line}" stroke="{GREY}" stroke-width="1.5"/>' + dots(points[flagged], RED, 7)


def form(table: pd.DataFrame, flagged: np.ndarray) -> str:
    cells = [
        f'<text x="{x}" y="{21 + 17 * line}" fill="{RED if flagged[line] and name == "Team" else GREY}">'
        f"{value}</text>"
        for x, name in ((14, "Respondent"), (62, "Office"), (120, "Team"), (218, "Age"))
        for line, value in enumerate(table[name])
    ]
    return f'<g font-family="sans-serif" font-size="12">{"".join(cells)}</g>'


def pixels(x: pd.Series, y: pd.Series) -> np.ndarray:
    points = np.c_[x, -y].astype(float)
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    return MARGIN + (points - low) / (high - low) * [WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN]


def dots(points: np.ndarray, colour: str, size: float) -> str:
    path = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in points if np.isfinite(x + y))
    return f'<path d="{path}" stroke="{colour}" stroke-width="{size}"/>'


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    for key, example in EXAMPLES.items():
        svg = f'<svg {frame} fill="none" stroke-linecap="round">{picture(example)}</svg>\n'
        (FOLDER / f"{key}.svg").write_text(svg, encoding="utf-8")
