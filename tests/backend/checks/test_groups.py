import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from benchmarks.accuracy import figure1
from mdv_dash import analyze


@pytest.mark.parametrize(("size", "width"), [(3, 2), (15, 1), (40, 8), (90, 3)])
def test_a_group_is_one_finding_with_its_size_and_its_gap(size, width):
    rng = np.random.default_rng(size)
    X = np.r_[rng.normal(12 / width**0.5, 0.25, (size, width)), rng.normal(size=(600, width))]
    result = analyze(X)
    (group,) = result.groups
    assert group.rows.tolist() == list(range(size))
    assert_allclose(group.distance, cdist(X[:size], X[size:]).min(), rtol=0.15)
    assert f"a group of {size}" in result.summary
    assert not result.populations


def test_groups_of_every_size_are_read_in_a_large_table():
    X = np.random.default_rng(0).normal(size=(25_000, 3))
    for rows, centre in (
        (slice(600), [12, 0, 0]),
        (slice(600, 660), [0, 10, 0]),
        (slice(660, 665), [0, 0, 9]),
    ):
        X[rows] = X[rows] * 0.3 + centre
    X[665] = -8
    result = analyze(X)
    assert [len(group.rows) for group in result.groups] == [600, 60, 5]
    assert result.kinds[665] == "extreme value"


def test_members_with_a_blank_stay_in_their_group():
    rng = np.random.default_rng(1)
    X = np.r_[rng.normal(6, 0.25, (20, 4)), rng.normal(size=(500, 4))]
    X[[0, 1, 2], [0, 1, 2]] = np.nan
    assert analyze(X).explain(0).group_size == 20


def test_scattered_outliers_are_no_group():
    rng = np.random.default_rng(2)
    assert not analyze(np.r_[rng.normal(0, 8, (25, 6)), rng.normal(size=(400, 6))]).groups


def test_a_separate_quarter_is_a_population_with_outliers_of_its_own():
    rng = np.random.default_rng(3)
    X = np.r_[rng.normal(10, 0.2, (150, 3)), rng.normal(size=(450, 3))]
    X[0, 0] = 11.6  # Far for its own population, though not by the other's measure.
    result = analyze(X)
    (population,) = result.populations
    assert set(range(1, 150)) >= set(population.rows) and len(population.rows) >= 147
    assert result.is_outlier[0] and result.is_outlier.sum() <= 3
    assert 9.5 < result.explain(0).cells[0].expected < 10.5
    assert "2 separate populations" in result.summary


def test_a_yes_no_column_makes_no_population():
    rng = np.random.default_rng(4)
    assert not analyze(np.c_[rng.normal(size=(500, 2)), rng.random(500) < 0.3]).populations


def test_the_papers_figure_gives_its_micro_cluster_and_its_lone_point_and_no_more():
    rng = np.random.default_rng(5)
    for _ in range(20):
        assert analyze(figure1(rng)[0]).summary.startswith("16 unusual rows: a group of 15, 1 ")
