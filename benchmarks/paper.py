"""Fig. 1, Table 1, Table 2 and Fig. 2 of Hu and Sung, "Finding Outliers at Multiple Scales".

python -m benchmarks.paper [FOLDER] prints the tables and writes the figures to FOLDER (build/paper).
LOF has the paper's k = 10. The paper mentions no scaling, so there is none unless a row says so.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from plotly.io import to_html
from sklearn.datasets import load_breast_cancer

from benchmarks.timing import print_table
from mdv_dash import MDV, analyze
from mdv_dash.backend.arrays import Bools, Floats
from mdv_dash.backend.detectors.lof import local_outlier_factor
from mdv_dash.backend.views import compare
from mdv_dash.backend.views.focus import Focus
from mdv_dash.examples import EXAMPLES
from mdv_dash.figures import theme
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.compare import draw_composition, draw_label_curves
from mdv_dash.figures.theme import Figure
from mdv_dash.figures.volume import draw_volume

Labelled = tuple[Floats, Bools]
METHODS = {"mdv": "MDV", "lof": "LOF"}
SPREAD = "Largest SD between draws"

# The paper's values: precision, then recall, in the top 5 to 8 rows or the top 10% to 50%.
RANKED = {
    ("Gaussian", "mdv"): ([0.55, 0.50, 0.43, 0.39], [0.55, 0.60, 0.60, 0.62]),
    ("Gaussian", "lof"): ([0.56, 0.48, 0.43, 0.38], [0.56, 0.58, 0.60, 0.61]),
    ("Ionosphere", "mdv"): ([0.67, 0.44, 0.32, 0.25, 0.20], [0.64, 0.88, 0.96, 1, 1]),
    ("Ionosphere", "lof"): ([0.63, 0.44, 0.31, 0.25, 0.20], [0.60, 0.88, 0.92, 1, 1]),
    ("Cancer", "mdv"): ([0.41, 0.34, 0.29, 0.23, 0.18], [0.41, 0.69, 0.87, 0.92, 0.92]),
    ("Cancer", "lof"): ([0.41, 0.29, 0.23, 0.18, 0.16], [0.41, 0.59, 0.69, 0.74, 0.79]),
}
# Share flagged, precision and recall of MDV3. Fig. 1's share is not given.
CRISP = {
    "Fig. 1": (np.nan, 0.59, 1),
    "Gaussian": (5.08 / 125, 0.59, 0.60),
    "Ionosphere": (0.14, 0.54, 0.84),
    "Cancer": (0.07, 0.46, 0.31),
}


class Trial(NamedTuple):
    truth: Bools
    scores: dict[str, Floats]
    flags: dict[str, Bools]


def trial(X: Floats, truth: Bools) -> Trial:
    model = MDV().fit(X)
    flags = {"MDV3": model.mdv3_, "MDV3 with trim 0": MDV(trim=0).fit(X).mdv3_}
    return Trial(truth, {"mdv": model.scores_, "lof": local_outlier_factor(X, 10)}, flags)


def gaussian(rng: np.random.Generator) -> Labelled:
    return np.r_[rng.normal(0, 1, (120, 1)), rng.normal(0, 5, (5, 1))], np.arange(125) >= 120


def rare_class(X: Floats, rare: Bools) -> Callable[[np.random.Generator], Labelled]:
    """The whole majority, and enough of the other class to make up 10%."""

    def draw(rng: np.random.Generator) -> Labelled:
        rows = np.r_[
            np.flatnonzero(~rare), rng.choice(np.flatnonzero(rare), (~rare).sum() // 9, replace=False)
        ]
        return X[rows], rare[rows]

    return draw


def experiments(repeats: int) -> dict[str, list[Trial]]:
    rng, points = np.random.default_rng(0), EXAMPLES["figure1"].load()
    with (files("mdv_dash.examples") / "data" / "ionosphere.csv").open("rb") as file:
        radar = pd.read_csv(file)
    cells, benign = load_breast_cancer(return_X_y=True)
    draws = {
        "Gaussian": gaussian,
        "Ionosphere": rare_class(radar.iloc[:, :34].to_numpy(float), radar.iloc[:, 34].to_numpy() == "bad"),
        "Cancer": rare_class(cells, benign == 0),
        "Cancer, standardised": rare_class(cells / cells.std(axis=0), benign == 0),
    }
    first = {"Fig. 1": [trial(points[["x", "y"]].to_numpy(), np.arange(len(points)) >= 400)]}
    return first | {name: [trial(*draw(rng)) for _ in range(repeats)] for name, draw in draws.items()}


def averaged(parts: Sequence[dict[str, Floats]]) -> dict[str, Floats]:
    return {key: np.mean([part[key] for part in parts], axis=0) for key in METHODS}


def mean_curves(trials: list[Trial]) -> compare.LabelCurves:
    each = [compare.curves(one.scores, one.truth, compare.CURVE_SHARES, "outlier") for one in trials]
    precision, recall = averaged([one.precision for one in each]), averaged([one.recall for one in each])
    return replace(each[0], precision=precision, recall=recall)


def mean_bars(trials: list[Trial]) -> compare.Composition:
    each = [compare.bars(one.scores, one.truth, compare.BAR_SHARES) for one in trials]
    alone, false = averaged([one.alone for one in each]), averaged([one.false for one in each])
    return replace(each[0], shared=np.mean([one.shared for one in each], axis=0), alone=alone, false=false)


def beside(ours: Iterable[float], paper: Iterable[float]) -> list[str]:
    return [f"{a:.2f}" if np.isnan(b) else f"{a:.2f} ({b:.2f})" for a, b in zip(ours, paper, strict=True)]


def ranked_rows(name: str, trials: list[Trial], shares: Floats) -> Iterator[list[str]]:
    each = [compare.curves(one.scores, one.truth, shares, "outlier") for one in trials]
    for place, measure in enumerate(("precision", "recall")):
        for key, title in METHODS.items():
            values = np.array([getattr(one, measure)[key] for one in each])
            paper = RANKED[name.split(",")[0], key][place]
            yield [
                name,
                measure,
                title,
                *beside(values.mean(axis=0), paper),
                f"{values.std(axis=0).max():.2f}",
            ]


def crisp_rows(name: str, trials: list[Trial]) -> Iterator[list[str]]:
    for rule in trials[0].flags:
        measures = []
        for truth, _, flags in trials:
            hits, count = (flags[rule] & truth).sum(), flags[rule].sum()
            measures.append([count / len(truth), hits / max(count, 1), hits / truth.sum()])
        yield [
            name,
            rule,
            *beside(np.mean(measures, axis=0), CRISP[name] if rule == "MDV3" else [np.nan] * 3),
        ]


def figure1() -> dict[str, Figure]:
    example = EXAMPLES["figure1"]
    focus = Focus(analyze(example.load(), example.settings, scaling="none"), axes=("x", "y"))
    figures = {"(a) The data": PLOTS["map"].figure(focus, ringed=False)}
    for letter, (label, row, _) in zip("bcd", example.sights, strict=True):
        figures[f"({letter}) {label}"] = draw_volume(focus.analysis.explain(row).scales)
    return figures


def figure2(trials: dict[str, list[Trial]]) -> dict[str, Figure]:
    figures = {}
    for name, curves, bars in (("Ionosphere", "a, b", "c"), ("Cancer", "d, e", "f")):
        figures[f"({curves}) {name}"] = draw_label_curves(mean_curves(trials[name]))
        figures[f"({bars}) {name}"] = draw_composition(mean_bars(trials[name]))
    return figures


def write_page(path: Path, title: str, figures: dict[str, Figure]) -> None:
    """One file that opens offline: the first figure brings Plotly with it."""
    page = f'<!doctype html><meta charset="utf-8"><title>{title}</title><h1>{title}</h1>'
    page += (
        '<body style="font-family: sans-serif"><div style="display: grid; grid: auto / 1fr 1fr; gap: 16px">'
    )
    for place, (caption, figure) in enumerate(figures.items()):
        drawing = to_html(
            figure,
            theme.CONFIG,
            include_plotlyjs=not place,
            full_html=False,
            default_height=340,
            validate=False,
        )
        page += f"<div><h3>{caption}</h3>{drawing}</div>"
    path.write_text(page + "</div>", encoding="utf-8")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/paper"))
    parser.add_argument("--repeats", type=int, default=100, help="draws of each experiment")
    options = parser.parse_args(arguments)
    trials = experiments(options.repeats)

    print(f"Means of {options.repeats} draws, with the paper's values in brackets.\n\nTable 1\n")
    header, tops = ["Data", "Measure", "Method"], np.arange(5, 9)
    print_table(
        header + [f"Top {top}" for top in tops] + [SPREAD],
        ranked_rows("Gaussian", trials["Gaussian"], tops / 125),
    )
    print("Table 2\n")
    print_table(
        header + [f"Top {share:.0%}" for share in compare.BAR_SHARES] + [SPREAD],
        (row for name in list(trials)[2:] for row in ranked_rows(name, trials[name], compare.BAR_SHARES)),
    )
    print("Crisp sets\n")
    print_table(
        ["Data", "Rule", "Share flagged", "Precision", "Recall"],
        (row for name in CRISP for row in crisp_rows(name, trials[name])),
    )
    options.folder.mkdir(parents=True, exist_ok=True)
    write_page(options.folder / "figure1.html", "Figure 1", figure1())
    write_page(options.folder / "figure2.html", "Figure 2", figure2(trials))
    print(f"Wrote figure1.html and figure2.html to {options.folder}")


if __name__ == "__main__":
    main()
