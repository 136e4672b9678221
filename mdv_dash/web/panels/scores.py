"""The Scores tab: score against rank, and a cutoff that can be dragged or typed."""

from typing import Any

from dash import Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.views.focus import refusal
from mdv_dash.backend.views.planes import score_plane
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Page, View, touch
from mdv_dash.web.parts import button, field, graph, how_to_read, typed_number


def tools(analysis: Analysis) -> list[Component]:
    return [
        field("Cutoff", dcc.Input(id="cutoff", type="text", inputMode="numeric", autoComplete="off")),
        button("Reset", "cutoff-reset", "quiet", title="Back to the cutoff that the data give"),
        html.Span(id="flag-count", role="status"),
        how_to_read("scores"),
        dcc.Store("dragged"),
    ]


def body(analysis: Analysis) -> list[Component]:
    return [graph("scores", edits={"shapePosition": True})]


def register(page: Page) -> None:
    large_plot(page, "scores", on="scored")

    @page.callback(Output("cutoff", "value"), Output("flag-count", "children"), on="scored judged")
    def count_flags(view: View) -> tuple[str, str]:
        analysis, key = view.analysis, view.state["scored"]
        if refusal(analysis, key):
            return "", ""
        detection = analysis.detect(key)
        flagged = detection.is_outlier
        if key == "overall" and analysis.settings.cutoff == "paper":
            return _shown(detection), "Not in use: the verdict follows the paper's rule, MDV above 3."
        return (
            _shown(detection),
            f"{flagged.sum():,} of {len(flagged):,} rows above it ({flagged.mean():.1%})",
        )

    @page.callback(
        Input("cutoff", "n_submit"),
        Input("cutoff", "n_blur"),
        Input("cutoff-reset", "n_clicks"),
        Input("dragged", "data"),
        State("cutoff", "value"),
        initial=False,
    )
    def move_cutoff(view: View, _submit: int, _blur: int, _reset: int, dragged: float, typed: str) -> None:
        key, cutoff = view.state["scored"], None
        # Leaving the field can come together with a drag or a reset.
        causes = ctx.triggered_prop_ids.values()
        if "dragged" in causes:
            cutoff = float(f"{score_plane(view.focus).y.read(dragged):.4g}")
        elif "cutoff-reset" not in causes:
            if refusal(view.analysis, key) or typed == _shown(view.analysis.detect(key)):
                return
            cutoff = typed_number(typed, "The cutoff")
        changes: dict[str, Any] = {"cutoff": "calibrated" if cutoff is None else cutoff}
        if key != "overall":
            cutoffs = {**view.analysis.settings.detector_cutoffs, key: cutoff}
            changes = {
                "detector_cutoffs": {name: value for name, value in cutoffs.items() if value is not None}
            }
        view.workspace.change(view.id, **changes)
        set_props("message", {"hidden": True})
        touch("judged")


def _shown(detection: Detection) -> str:
    return f"{detection.cutoff:.4g}"
