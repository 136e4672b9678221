import json

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from mdv_dash import analyze, plot
from mdv_dash.backend.views.focus import Focus
from mdv_dash.examples import EXAMPLES
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS
from tests import planted


def awkward_tables():
    rng = np.random.default_rng(0)
    base = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc"))
    return {
        "one column": base[["a"]],
        "eight rows": base.head(8),
        "mostly copies": pd.concat([base.iloc[[0] * 200], base], ignore_index=True),
        "yes and no": (base > 0).astype(int),
        "blanks": base.mask(rng.random(base.shape) < 0.2).reindex(range(-1, 60)),
        "wide": pd.DataFrame(rng.normal(size=(30, 400))).add_prefix("m"),
        "wild": base.assign(a=np.r_[1e250, base["a"][1:]]),
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", awkward_tables())
def test_every_plot_draws_or_says_why_not(name):
    analysis = analyze(awkward_tables()[name])
    for row in (0, len(analysis.table) - 1):
        for axes in ("best", "separation"):
            for key, entry in PLOTS.items():
                figure = json.loads(to_json_plotly(entry.figure(Focus(analysis, row, axes=axes))))
                assert figure["data"] or figure["layout"]["annotations"][0]["text"], key
                assert None not in figure["layout"]["yaxis"].get("range", []), key


@pytest.mark.parametrize("example", ["columbus", "ionosphere"])
def test_one_call_gives_each_figure_as_a_valid_plotly_object(example):
    analysis = analyze(EXAMPLES[example].load(), EXAMPLES[example].settings)
    drawn = {name for name in PLOTS if plot(analysis, name, row=3).data}
    absent = {"labels", "composition"} if example == "columbus" else {"locations", "moran", "variogram"}
    assert drawn == set(PLOTS) - absent - {"timeline"}
    assert '"showSendToCloud": false' in plot(analysis, "map").to_html(include_plotlyjs=False)


def test_the_distance_plots_ring_the_selected_row():
    analysis = analyze(planted.assays())
    for name in DIAGNOSTICS[1:]:
        *layers, ring = PLOTS[name].figure(Focus(analysis, planted.BROKEN))["data"]
        own = next(layer for layer in layers if layer.get("customdata") == [planted.BROKEN])
        assert (ring["x"], ring["y"]) == (own["x"], own["y"])


def test_one_wild_value_does_not_flatten_the_map():
    figure = PLOTS["map"].figure(Focus(analyze(planted.assays()), axes=("Zinc", "Lead")))
    axis = figure["layout"]["yaxis"]
    assert np.ptp(figure["data"][0]["y"]) > 0.25 * np.ptp(axis["range"])
    assert "far values" in axis["title"]["text"]
    assert axis["tickvals"] == sorted(set(axis["tickvals"]))
