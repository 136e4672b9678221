"""MDV and the verdict against their peers: python -m benchmarks.mdv_speed [PART ...]

The parts are small, exact, fidelity, shapes, growth and analyze, and on request shortcuts and million.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from benchmarks.timing import best_seconds, print_table
from mdv_dash import MDV, analyze
from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.mdv import levels
from mdv_dash.backend.mdv.fit import MDVFit

Rows = Iterator[list[object]]
rng = np.random.default_rng(0)


def gaussian(n: int, d: int) -> Floats:
    return rng.normal(size=(n, d))


def clustered(n: int, d: int) -> Floats:
    cluster = rng.integers(50, size=n)
    return gaussian(n, d) * rng.lognormal(0, 0.5, (50, 1))[cluster] + 10 * gaussian(50, d)[cluster]


def repeated(n: int, d: int) -> Floats:
    """Nine rows in ten repeat another."""
    return np.tile(gaussian(n // 10, d), (10, 1))


def grouped(n: int, d: int) -> Floats:
    """Tight groups of about 100 rows."""
    return gaussian(n // 100, d)[rng.integers(n // 100, size=n)] + gaussian(n, d) / 5


def skewed(n: int, d: int) -> Floats:
    return np.exp(gaussian(n, d) @ gaussian(d, d) / np.sqrt(d))


def uniform(n: int, d: int) -> Floats:
    return rng.random((n, d))


def numpy_scores(X: Floats) -> Floats:
    """The definition, vectorised over rows."""
    distances = cdist(X, X)
    nearest_first, radii = np.argsort(distances), np.sort(distances)
    best = np.full(len(X), -np.inf)
    for k in range(20, len(X) // 2 + 1, 2):
        v, cut = radii[:, k // 2] ** X.shape[1], 15 * (k + 1) // 100
        kept = np.sort(v[nearest_first[:, : k + 1]])[:, cut : k + 1 - cut]
        best = np.maximum(best, (v - kept.mean(axis=1)) / kept.std(axis=1, ddof=1))
    return best


def small() -> Rows:
    for n in (100, 600, 1000):
        X = gaussian(n, 2).round(1)
        jobs = (lambda X=X: MDV().fit(X).profile(0), lambda X=X: MDVFit(X).profile(0))
        yield [f"{n:,} × 2, rounded", *(f"{1000 * best_seconds(job, 9):.1f} ms" for job in jobs)]


def exact() -> Rows:
    for n, d in ((569, 30), (2000, 10)):
        X = gaussian(n, d)
        ours = best_seconds(partial(MDV(algorithm="exact").fit, X))
        plain = best_seconds(partial(numpy_scores, X), 1)
        yield [f"{n:,} × {d}", f"{ours:.2f} s", f"{plain:.2f} s", f"{plain / ours:.0f}"]


def fidelity(n: int = 6000) -> Rows:
    for make, d in ((gaussian, 2), (uniform, 2), (uniform, 5), (gaussian, 10), (clustered, 10), (skewed, 10)):
        X = make(n, d)
        row: list[object] = [f"{make.__name__}, {n:,} × {d}"]
        truth = MDV(algorithm="exact").fit(X).scores_
        # Exact is out of reach at the sizes that use the lesser efforts, so each is forced here.
        for effort in levels.EFFORTS.values():
            with patch.object(levels, "effort_for", return_value=effort):
                scores = MDV(algorithm="fast").fit(X).scores_
            row.append(agreement(scores, truth))
        yield row


def agreement(scores: Floats, truth: Floats) -> str:
    tops = (np.argsort(-each)[: len(truth) // 20] for each in (scores, truth))
    return f"{spearmanr(scores, truth)[0]:.3f}, {np.isin(*tops).mean():.0%}"


def shortcuts(n: int = 100_000) -> Rows:
    """Exact is out of reach, so the same scales without the shortcuts stand for it."""
    for make, d in ((gaussian, 2), (uniform, 2), (uniform, 10), (gaussian, 25), (uniform, 25), (grouped, 25)):
        X = make(n, d)
        with patch.object(levels, "effort_for", return_value=levels.effort_for(n)._replace(shortcuts=False)):
            truth = MDV().fit(X).scores_
        yield [f"{make.__name__}, {n:,} × {d}", agreement(MDV().fit(X).scores_, truth)]


def growth() -> Rows:
    X = gaussian(300_000, 25)
    few, many = best_seconds(partial(MDV().fit, X[:30_000])), best_seconds(partial(MDV().fit, X), 1)
    yield ["gaussian, 25 columns", f"{few:.1f} s", f"{many:.1f} s", f"{many / few:.1f}"]


def against_lof(*cases: tuple) -> Rows:
    """Each case names the LOF search that is the faster for its shape."""
    for make, n, d, search in cases:
        X = make(n, d)
        repeats = 5 if X.size <= 200_000 else 1
        ours = best_seconds(partial(MDV().fit, X), repeats)
        lof = best_seconds(partial(LocalOutlierFactor(algorithm=search, n_jobs=-1).fit, X), repeats)
        yield [
            f"{make.__name__}, {n:,} × {d}",
            f"{ours:.2f} s",
            f"{lof:.2f} s ({search})",
            f"{ours / lof:.2f}",
        ]


def _whole_analysis(make: Callable[[int, int], Floats], n: int, d: int) -> list[object]:
    analyze(skewed(5000, 3))
    X = make(n, d)
    whole = best_seconds(lambda: analyze(X).findings, 1)
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9  # Linux only
    forest = best_seconds(lambda: IsolationForest(n_jobs=-1).fit(X).score_samples(X), 1)
    return [
        f"{make.__name__}, {n:,} × {d}",
        f"{whole:.2f} s",
        f"{forest:.2f} s",
        f"{whole / forest:.2f}",
        f"{peak:.1f} GB",
    ]


def whole_analysis(*cases: tuple) -> Rows:
    """Each in a new process, so that the peak of memory is its own."""
    for case in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            yield process.submit(_whole_analysis, *case).result()


ANALYZE_HEADER = ["Table", "Findings", "Isolation Forest", "Ratio", "Peak memory"]
LOF_HEADER = ["Table", "MDV, all scales", "LOF, k = 20", "Ratio"]
PARTS = {
    "small": (["Table", "`MDV().fit` and a profile", "A profile alone, by `MDVFit`"], small()),
    "exact": (["Table", "Exact MDV", "NumPy", "Times faster"], exact()),
    "fidelity": (
        ["Spearman, top 5% shared", "As for 10,000 rows", "As for 30,000", "As for more"],
        fidelity(),
    ),
    "shapes": (
        LOF_HEADER,
        against_lof(
            (gaussian, 100_000, 10, "brute"),
            (gaussian, 100_000, 2, "kd_tree"),
            (gaussian, 100_000, 50, "brute"),
            (gaussian, 20_000, 500, "brute"),
            (clustered, 100_000, 10, "kd_tree"),
            (repeated, 100_000, 10, "brute"),
        ),
    ),
    "growth": (["Table", "30,000 rows", "300,000 rows", "Ratio"], growth()),
    "analyze": (
        ANALYZE_HEADER,
        whole_analysis(
            (skewed, 2_000, 10),
            (skewed, 100_000, 10),
            (clustered, 100_000, 10),
            (gaussian, 1_000_000, 10),
            (skewed, 1_000_000, 10),
            (gaussian, 20_000, 500),
            (gaussian, 200, 19_000),
        ),
    ),
    "shortcuts": (["Table", "Spearman, top 5% shared"], shortcuts()),
    "million": (
        LOF_HEADER,
        against_lof((gaussian, 1_000_000, 2, "kd_tree"), (gaussian, 1_000_000, 5, "kd_tree")),
    ),
}

if __name__ == "__main__":
    for algorithm in ("exact", "fast"):  # Compile first.
        MDV(algorithm=algorithm).fit(gaussian(1000, 3))
    MDV().fit(gaussian(31_000, 20))
    for part in sys.argv[1:] or list(PARTS)[:-2]:
        rng = np.random.default_rng(0)  # A part draws the same tables whatever ran before it.
        print_table(*PARTS[part])
