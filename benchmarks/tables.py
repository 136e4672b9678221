"""Generated tables whose right verdict is known. The planted rows come last."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mdv_dash.backend.arrays import Bools, Floats

Labelled = tuple[Floats, Bools]


def _mixed(rng: Generator, n: int, width: int = 6) -> Floats:
    return rng.normal(size=(n, width)) @ rng.normal(size=(width, width))


def _parabola(rng: Generator, n: int) -> Floats:
    x = rng.normal(size=n)
    return np.c_[x, x**2 + rng.normal(0, 0.1, n)]


def _ring(rng: Generator, n: int) -> Floats:
    angle = rng.uniform(0, 2 * np.pi, n)
    return rng.normal(np.c_[np.cos(angle), np.sin(angle)], 0.05)


def _power_law(rng: Generator, n: int) -> Floats:
    return rng.lognormal(0, 0.4, (n, 1)) ** [1, 2] * rng.lognormal(0, 0.03, (n, 2))


def _with_total(rng: Generator, n: int) -> Floats:
    parts = rng.lognormal(3, 0.8, (n, 3)).round(2)
    return np.c_[parts, parts.sum(axis=1)]


def _populations(rng: Generator, n: int) -> Floats:
    which = rng.choice(3, n, p=[0.5, 0.25, 0.25])
    return rng.normal(
        np.array([[0, 0, 0], [12, 0, 0], [0, 12, 12]])[which], np.array([[0.3], [1], [1.5]])[which]
    )


def _pair(rng: Generator, n: int) -> Floats:
    X = rng.normal(size=(n, 10))
    X[:, 1] = rng.normal(X[:, 0], 0.1)
    return X


CLEAN: dict[str, Callable[[Generator, int], Floats]] = {
    "normal, 1 column": lambda rng, n: rng.normal(size=(n, 1)),
    "normal, 6 correlated": _mixed,
    "normal, 40 columns": lambda rng, n: rng.normal(size=(n, 40)),
    "uniform": lambda rng, n: rng.random((n, 3)),
    "log-normal": lambda rng, n: rng.lognormal(0, [0.3, 0.6, 1, 2], (n, 4)),
    "counts": lambda rng, n: rng.poisson([0.3, 1, 3, 10], (n, 4)).astype(float),
    "mostly zero": lambda rng, n: rng.exponential(size=(n, 3)) * (rng.random((n, 3)) < [0.2, 0.4, 1]),
    "ratings and yes/no": lambda rng, n: (
        np.c_[rng.binomial(4, 0.5, (n, 3)), rng.random((n, 2)) < [0.05, 0.4]] * 1.0
    ),
    "three populations": _populations,
    "parabola": _parabola,
    "ring": _ring,
    "power law": _power_law,
    "skewed parts and total": _with_total,
    "15% blanks": lambda rng, n: np.where(rng.random((n, 6)) < 0.15, np.nan, _mixed(rng, n)),
}


def ending_in(X: Floats, *planted: Floats | list[float]) -> Labelled:
    """`X` with its last rows replaced."""
    rows = np.vstack(planted)
    return np.r_[X[: -len(rows)], rows], np.arange(len(X)) >= len(X) - len(rows)


def _scattered(rng: Generator, n: int) -> Labelled:
    directions = rng.normal(size=(n // 10, 4))
    lengths = rng.uniform(6, 10, (n // 10, 1)) / np.linalg.norm(directions, axis=1, keepdims=True)
    return ending_in(rng.normal(size=(n, 4)), directions * lengths)


PLANTED: dict[str, Callable[[Generator, int], Labelled]] = {
    "one cell of 30 at 7 SD": lambda rng, n: ending_in(
        rng.normal(size=(n, 30)), np.r_[7, rng.normal(size=29)]
    ),
    "× 100 in a log-normal column": lambda rng, n: ending_in(rng.lognormal(0, 0.6, (n, 4)), [100, 1, 1, 1]),
    "6 SD beside × 1,000 and -999": lambda rng, n: ending_in(
        rng.normal(10, 1, (n, 3)), [10_000, 10, 10], [10, -999, 10], [16, 10, 10], [10, 4, 10]
    ),
    "a broken pair among 10 columns": lambda rng, n: ending_in(
        _pair(rng, n), np.r_[0.7, -0.7, rng.normal(size=8)]
    ),
    "a broken power law": lambda rng, n: ending_in(_power_law(rng, n), [1.4, 0.9]),
    "a total off by 3%": lambda rng, n: ending_in(_with_total(rng, n), [20, 20, 20, 62]),
    "off a parabola": lambda rng, n: ending_in(_parabola(rng, n), [0, 3]),
    "inside a ring": lambda rng, n: ending_in(_ring(rng, n), [0, 0]),
    "beside the densest of three populations": lambda rng, n: ending_in(_populations(rng, n), [0, 2.2, 0]),
    "a tenth, scattered": _scattered,
    "a tenth, in one group": lambda rng, n: ending_in(
        rng.normal(size=(n, 3)), rng.normal([9, 0, 0], 0.7, (n // 10, 3))
    ),
}
