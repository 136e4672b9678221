"""The three clicks of the Fig. 1 example, read off the curves as they are drawn."""

import numpy as np
import pytest

from mdv_dash import analyze
from mdv_dash.examples import EXAMPLES
from mdv_dash.figures.volume import draw_volume


def drawn(example, row):
    analysis = analyze(EXAMPLES[example].load(), EXAMPLES[example].settings)
    figure = draw_volume(analysis.explain(row).scales)
    curves = (np.array(trace["y"]) for trace in figure["data"])
    return figure["layout"], np.array(figure["data"][0]["x"]), *curves


LONE, MEMBER, ORDINARY = (sight.row for sight in EXAMPLES["figure1"].sights)


def test_the_lone_point_is_far_above_the_band_throughout():
    layout, _, mu, band, sigma, v = drawn("figure1", LONE)
    assert layout["yaxis"]["title"]["text"] == "Volume"
    assert band == pytest.approx(mu + 3 * sigma)
    assert (v > 2 * band).all()


def test_the_micro_cluster_jumps_at_30_and_sigma_falls_until_about_100():
    layout, k, _, _, sigma, v = drawn("figure1", MEMBER)
    assert k[np.argmax(v[1:] / v[:-1]) + 1] == 30
    assert 94 <= k[k >= 30][sigma[k >= 30].argmin()] <= 120
    assert any("jump at k = 30" in label["text"] for label in layout["annotations"])


def test_the_ordinary_point_follows_the_mean():
    _, _, mu, band, _, v = drawn("figure1", ORDINARY)
    assert (v < band).all()
    assert np.median(np.abs(v / mu - 1)) < 0.25


def test_thirty_columns_are_drawn_as_powers_of_ten():
    layout, *_, v = drawn("cancer", EXAMPLES["cancer"].sights[0].row)
    assert "log" in layout["yaxis"]["title"]["text"]
    assert np.isfinite(v).all()
    assert 2 <= len(layout["yaxis"]["tickvals"]) <= 7
