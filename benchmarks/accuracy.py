"""How often the verdict and the reasons are right.

python -m benchmarks.accuracy [FOLDER]

FOLDER may hold labelled tables as .npz files with arrays X and y, such as those of ADBench.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn import datasets
from sklearn.ensemble import IsolationForest
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import scale

from benchmarks.paper import gaussian, rare_class
from benchmarks.tables import CLEAN, PLANTED, Labelled, ending_in
from benchmarks.timing import print_table
from mdv_dash import analyze
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats

Row = list[object]
REPEATS = {30: 20, 100: 20, 600: 10, 10_000: 2}


def analysed(X: Floats) -> Analysis:
    return analyze(pd.DataFrame(X).add_prefix("c"), totals="data")


def false_alarms(rng: Generator) -> Iterator[Row]:
    shares: dict[int, list[float]] = {n: [] for n in REPEATS}
    for name, make in CLEAN.items():
        for n, repeats in REPEATS.items():
            shares[n] += [analysed(make(rng, n)).is_outlier.mean() for _ in range(repeats)]
        yield [name, *(f"{np.mean(shares[n][-repeats:]):.2%}" for n, repeats in REPEATS.items())]
    yield ["**Mean**", *(f"{np.mean(values):.2%}" for values in shares.values())]
    yield ["Worst single table", *(f"{max(values):.2%}" for values in shares.values())]
    yield [
        "Tables with nothing flagged",
        *(f"{np.equal(values, 0).mean():.0%}" for values in shares.values()),
    ]


def planted(rng: Generator) -> Iterator[Row]:
    for name, make in PLANTED.items():
        found: dict[int, list[float]] = {100: [], 600: []}
        mended = []
        for n in [*found] * 10:
            X, truth = make(rng, n)
            result = analysed(X)
            found[n].append(result.is_outlier[truth].mean())
            if n == 600 and result.is_outlier[-1]:
                for cell in result.explain(-1).cells:
                    X[-1, int(cell.column[1:])] = cell.expected if cell.responsible else cell.observed
                mended.append(not analysed(X).is_outlier[-1])
        yield [
            name,
            *(f"{np.mean(shares):.0%}" for shares in found.values()),
            f"{sum(mended)} of {len(mended)}",
        ]


def reasons(rng: Generator, repeats: int = 100) -> Iterator[Row]:
    def group() -> bool:
        size, direction = rng.integers(3, 60), rng.normal(size=rng.integers(1, 12))
        members = rng.normal(10 * direction / np.linalg.norm(direction), 0.3, (size, len(direction)))
        return analysed(np.r_[rng.normal(size=(500, len(direction))), members]).explain(-1).group_size == size

    def extreme() -> bool:
        X, column = rng.normal(size=(400, 10)), rng.integers(10)
        X[-1, column] = rng.choice([-7, 7])
        why = analysed(X * 10 ** rng.uniform(-4, 6, 10)).explain(-1)
        return why.kind == "extreme value" and why.columns[0] == f"c{column}"

    def pair() -> bool:
        why = analysed(PLANTED["a broken pair among 10 columns"](rng, 400)[0]).explain(-1)
        return why.kind == "broken relation" and set(why.columns[:2]) == {"c0", "c1"}

    trials = {"Size of a group, exactly": group, "The extreme column": extreme, "The broken pair": pair}
    for name, trial in trials.items():
        yield [name, f"{sum(trial() for _ in range(repeats))} of {repeats}"]


def figure1(rng: Generator) -> Labelled:
    return ending_in(rng.uniform(0, 10, (416, 2)), rng.uniform([15, 8], [15.8, 8.8], (15, 2)), [15, 1])


def paper(rng: Generator) -> Iterator[Row]:
    radar = pd.read_csv(str(files("mdv_dash.examples") / "data/ionosphere.csv"))
    X, y = datasets.load_breast_cancer(return_X_y=True)
    experiments: dict[str, tuple[Callable[[Generator], Labelled], int, str]] = {
        "Fig. 1": (figure1, 30, "0.74"),
        "Table 1": (gaussian, 300, "0.59"),
        "Ionosphere": (
            rare_class(radar.iloc[:, :-1].to_numpy(float), radar["Class"].eq("bad").to_numpy()),
            30,
            "0.66",
        ),
        "Breast cancer": (rare_class(X, y == 0), 30, "0.37"),
    }
    for name, (draw, repeats, printed) in experiments.items():
        figures = [
            precision_recall_fscore_support(truth, analysed(X).is_outlier, average="binary", zero_division=0)[
                :3
            ]
            for X, truth in (draw(rng) for _ in range(repeats))
        ]
        yield [name, repeats, *(f"{value:.2f}" for value in np.mean(figures, axis=0)), printed]


def rare_classes(rng: Generator) -> Iterator[Labelled]:
    """Each class of scikit-learn's small data sets in turn, cut to ten rows."""
    for load in (datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer, datasets.load_digits):
        X, y = load(return_X_y=True)
        for label in np.unique(y):
            rows = np.r_[
                np.flatnonzero(y != label), rng.choice(np.flatnonzero(y == label), 10, replace=False)
            ]
            yield X[rows], y[rows] == label


def in_folder(folder: Path, rng: Generator) -> Iterator[Labelled]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            rows = rng.permutation(len(file["y"]))[:2000]
            yield file["X"][rows].astype(float), file["y"][rows].astype(bool)


def ranking(name: str, tables: Iterator[Labelled]) -> Row:
    areas = []
    for X, truth in tables:
        Z = scale(X)
        with warnings.catch_warnings(action="ignore"):  # LOF complains of repeated rows.
            peers = [
                -LocalOutlierFactor().fit(Z).negative_outlier_factor_,
                NearestNeighbors(n_neighbors=5).fit(Z).kneighbors()[0][:, -1],
                -IsolationForest(random_state=0).fit(Z).score_samples(Z),
            ]
        ours = analysed(X).scores
        areas.append([roc_auc_score(truth, scores) for scores in (ours["overall"], ours["mdv"], *peers)])
    return [name, len(areas), *(f"{area:.3f}" for area in np.mean(areas, axis=0))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder, rng = parser.parse_args().folder, np.random.default_rng(2024)
    print_table(["Clean table", *(f"{n:,} rows" for n in REPEATS)], false_alarms(rng))
    print_table(
        ["Planted", "Found in 100 rows", "Found in 600 rows", "Ordinary once corrected"], planted(rng)
    )
    print_table(["What the reason must name", "Right"], reasons(rng))
    print_table(["Experiment", "Draws", "Precision", "Recall", "F1", "The paper's F1"], paper(rng))
    rows = [ranking("scikit-learn's, one class made rare", rare_classes(rng))]
    rows += [ranking("In the folder", in_folder(folder, rng))] if folder else []
    print_table(["Labelled tables", "Count", "Overall", "MDV", "LOF", "kNN", "Isolation Forest"], rows)


if __name__ == "__main__":
    main()
