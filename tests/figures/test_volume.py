"""The three clicks of the Fig. 1 example, read off the curves as they are drawn."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from mdv_dash import analyze
from mdv_dash.examples import EXAMPLES
from mdv_dash.figures.volume import draw_volume


@cache
def example(key):
    return analyze(EXAMPLES[key].load(), EXAMPLES[key].settings)


def drawn(analysis, row, all_columns=False):
    figure = draw_volume(analysis.explain(row).scales_in(all_columns))
    mu, band, sigma, line, v = (np.array(trace["y"]) for trace in figure["data"])
    k, layout = np.array(figure["data"][0]["x"]), figure["layout"]
    return SimpleNamespace(layout=layout, k=k, mu=mu, band=band, sigma=sigma, line=line, v=v)


LONE, MEMBER, ORDINARY = (sight.row for sight in EXAMPLES["figure1"].sights)


@pytest.mark.parametrize("all_columns", [False, True])
def test_the_lone_point_is_far_above_the_band_throughout(all_columns):
    plot = drawn(example("figure1"), LONE, all_columns)
    assert plot.layout["yaxis"]["title"]["text"] == "Volume"
    assert plot.band == pytest.approx(plot.mu + 3 * plot.sigma)
    assert (plot.v > 2 * plot.band).all()
    assert (plot.v > plot.line).any() and (plot.line >= plot.band).all()


def test_the_micro_cluster_jumps_at_30_and_sigma_falls_until_about_100():
    plot = drawn(example("figure1"), MEMBER)
    k, v = plot.k, plot.v
    assert k[np.argmax(v[1:] / v[:-1]) + 1] == 30
    assert 94 <= k[k >= 30][plot.sigma[k >= 30].argmin()] <= 120
    assert any("jump at k = 30" in label["text"] for label in plot.layout["annotations"])


def test_the_ordinary_point_follows_the_mean():
    plot = drawn(example("figure1"), ORDINARY)
    assert (plot.v < plot.band).all()
    assert np.median(np.abs(plot.v / plot.mu - 1)) < 0.25


def test_many_ordinary_rows_pass_the_band_and_few_the_line():
    analysis = analyze(np.random.default_rng(0).normal(size=(200, 3)))
    plots = [drawn(analysis, row) for row in np.flatnonzero(~analysis.is_outlier)]
    assert np.mean([(plot.v > plot.band).any() for plot in plots]) > 0.15
    assert np.mean([(plot.v > plot.line).any() for plot in plots]) <= 0.025


def test_thirty_columns_are_drawn_as_powers_of_ten():
    plot = drawn(example("cancer"), EXAMPLES["cancer"].sights[0].row, all_columns=True)
    assert "log" in plot.layout["yaxis"]["title"]["text"]
    assert np.isfinite(plot.v).all()
    assert 2 <= len(plot.layout["yaxis"]["tickvals"]) <= 7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("zero", [["v"], ["sigma"], ["v", "mu", "sigma"]])
@pytest.mark.parametrize("scales", [slice(10), slice(None)], ids=["at first", "throughout"])
@pytest.mark.parametrize("key", ["figure1", "cancer"])
def test_a_volume_of_zero_is_drawn(key, scales, zero):
    reading = example(key).explain(EXAMPLES[key].sights[0].row).scales_in(True)
    profile = reading.profile.copy()
    profile.loc[profile.index[scales], [f"log10_{name}" for name in zero]] = -np.inf
    figure = draw_volume(replace(reading, profile=profile))
    assert np.isfinite([trace["y"] for trace in figure["data"]]).all()
    assert ("V is 0" in figure["data"][-1]["text"][0]) == ("v" in zero)
