"""The Scores tab: score against rank, and a cutoff that can be dragged or typed."""

from dataclasses import replace

from dash import Input, Output, ctx, dcc, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.views.focus import refusal
from mdv_dash.backend.views.planes import score_plane
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Key, Page, View, catch_up
from mdv_dash.web.parts import button, graph, how_to_read, lasting_field, typed_number


def tools(analysis: Analysis) -> list[Component]:
    return [
        lasting_field("cutoff", "Cutoff", inputMode="decimal"),
        button("Reset", "cutoff-reset", "quiet", title="Back to the cutoff that the data give"),
        html.Span(id="flag-count", role="status"),
        how_to_read("scores"),
        dcc.Store("dragged"),
        dcc.Store("cutoff-typed"),
    ]


def body(analysis: Analysis) -> list[Component]:
    return [graph("scores", edits={"shapePosition": True})]


def register(page: Page) -> None:
    large_plot(page, "scores", on=[Key.SCORED])

    @page.callback(
        Output("cutoff-slot", "data-text"), Output("flag-count", "children"), on=[Key.SCORED, Key.JUDGED]
    )
    def count_flags(view: View) -> tuple[str, str]:
        analysis, key = view.analysis, view[Key.SCORED]
        if refusal(analysis, key):
            return "", ""
        detection = analysis.detect(key)
        flagged = detection.is_outlier
        if key == "overall" != analysis.judged_by:
            return _shown(detection), "Not in use: the verdict follows the paper's rule, MDV above 3."
        return (
            _shown(detection),
            f"{flagged.sum():,} of {len(flagged):,} rows above it ({flagged.mean():.1%})",
        )

    @page.callback(
        Input("cutoff-typed", "data"),
        Input("cutoff-reset", "n_clicks"),
        Input("dragged", "data"),
        initial=False,
    )
    def move_cutoff(view: View, typed: dict[str, str], _reset: int, dragged: float) -> None:
        key, cutoff = view[Key.SCORED], None
        # Leaving the field can come together with a drag or a reset.
        causes = ctx.triggered_prop_ids.values()
        if "dragged" in causes:
            cutoff = float(f"{score_plane(view.focus).y.read(dragged):.4g}")
        elif "cutoff-reset" not in causes:
            if refusal(view.analysis, key):
                return
            cutoff = typed_number(typed["text"], "The cutoff must be a number, such as 4.5")
        view.workspace.revise(view.id, lambda now: _with_cutoff(now, key, cutoff))
        set_props("message", {"hidden": True})
        catch_up()


def _with_cutoff(settings: Settings, key: str, cutoff: float | None) -> Settings:
    if key == "overall":
        return replace(settings, cutoff="calibrated" if cutoff is None else cutoff)
    cutoffs = {**settings.detector_cutoffs, key: cutoff}
    return replace(settings, detector_cutoffs={name: at for name, at in cutoffs.items() if at is not None})


def _shown(detection: Detection) -> str:
    return f"{detection.cutoff:.4g}"
