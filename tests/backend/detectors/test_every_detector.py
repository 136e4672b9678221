"""What every detector in the registry owes its callers."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mdv_dash import analyze
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import NotApplicable

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("key", DETECTORS)]


def located(X):
    """`X` as measurements, at random places."""
    table = pd.DataFrame(X).add_prefix("c")
    table[["east", "north"]] = np.random.default_rng(1).random((len(X), 2))
    return table


def run(table):
    roles = dict.fromkeys(table.filter(like="c"), "measurement") | {"east": "x", "north": "y"}
    return analyze(table, roles=roles)


def planted():
    rng = np.random.default_rng(0)
    base = rng.normal(size=(300, 4))
    tables = {
        "plain": base,
        "one column": base[:, :1],
        "25 rows": base[:24],
        "wide": rng.normal(size=(60, 200)),
        "copies": np.r_[base[[0] * 80], base],
        "rounded": base.round(),
        "constant and total": np.c_[base, np.ones(300), base.sum(axis=1)],
        "blanks": np.where(rng.random((300, 4)) < 0.05, np.nan, base),
    }
    return {name: located(np.r_[X, np.full((1, X.shape[1]), 12.0)]) for name, X in tables.items()}


PLANTED = planted()


@cache
def analysis(name, variant=""):
    table = PLANTED[name]
    if variant == "reversed":
        table = table[::-1].reset_index(drop=True)
    if variant == "other units":
        table = table.assign(c0=table["c0"] * 1e6 + 5, c1=table["c1"] * 1e-3)
    return run(table)


@cache
def clean(kind, d):
    return run(located(getattr(np.random.default_rng(d), kind)(size=(600, d))))


@cache
def hostile(name):
    rng = np.random.default_rng(2)
    wild = rng.normal(size=(50, 3))
    wild[0, 0] = 1e300
    tables = {
        "8 rows": rng.normal(size=(8, 2)),
        "two values": (np.arange(40)[:, None] < 10) * 1.0,
        "one row differs": (np.arange(40)[:, None] < 1) * np.ones(3),
        "wild cell": wild,
    }
    return run(located(tables[name]))


@cache
def unlocated():
    return analyze(np.random.default_rng(0).normal(size=(50, 3)))


@pytest.mark.parametrize("name", PLANTED)
def test_the_planted_row_comes_first_and_is_flagged(key, name):
    detection = analysis(name).detect(key)
    assert detection.scores.shape == (len(PLANTED[name]),)
    assert np.isfinite(detection.scores).all()
    assert detection.scores[-1] == detection.scores.max()
    assert detection.is_outlier[-1]
    assert detection.note


@pytest.mark.parametrize("name", ["8 rows", "two values", "one row differs", "wild cell"])
def test_scores_stay_finite_on_degenerate_tables(key, name):
    detection = hostile(name).detect(key)
    assert np.isfinite(detection.scores).all()
    assert np.isfinite(detection.cutoff)
    assert not detection.is_outlier.all()


@pytest.mark.parametrize("name", ["plain", "rounded", "copies"])
def test_row_order_does_not_matter(key, name):
    one, other = analysis(name).detect(key), analysis(name, "reversed").detect(key)
    assert_allclose(other.scores[::-1], one.scores, rtol=1e-6, atol=1e-6)
    assert other.cutoff == pytest.approx(one.cutoff)


def test_units_do_not_matter(key):
    one, other = analysis("plain").detect(key), analysis("plain", "other units").detect(key)
    assert_allclose(other.scores, one.scores, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("kind", ["normal", "uniform"])
@pytest.mark.parametrize("d", [2, 10])
def test_clean_data_is_hardly_flagged(key, kind, d):
    # Tests with a published level (2.5% or 5%) are held to that instead.
    allowed = 0.08 if DETECTORS[key].spatial else 0.04 if key in ("robust_distance", "mdv") else 0.01
    assert clean(kind, d).detect(key).is_outlier.mean() <= allowed


def test_only_spatial_detectors_need_coordinates(key):
    if DETECTORS[key].spatial:
        with pytest.raises(NotApplicable, match="latitude and longitude"):
            unlocated().detect(key)
    else:
        assert len(unlocated().detect(key).scores) == 50
