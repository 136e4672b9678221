"""The selected row: its reason and its three plots, all from one request."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, ctx, dcc, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.views.focus import Focus
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS, view_in_words
from mdv_dash.figures.theme import Figure, explanation_in_place, short
from mdv_dash.web.linked import zoom_of
from mdv_dash.web.page import Key, Page, View, catch_up, notify
from mdv_dash.web.panels import review
from mdv_dash.web.parts import CHOSEN, attributes, button, choice, field, graph_id, plot_section
from mdv_dash.workspace.jobs import message_for

SWITCH = "Draw the map and these plots on all columns, not in the view of the reason"


def layout(analysis: Analysis) -> list[Component]:
    about = html.P([html.Span(id="row-record"), html.Span(id="row-score")], "row-about")
    heading = [
        html.Div([html.H2(id="row-title"), about], className="titles"),
        button("‹", kind="step push", data_step=-1, aria_label="Previous row", title="Previous row (←)"),
        button("›", kind="step", data_step=1, aria_label="Next row", title="Next row (→)"),
    ]
    sentence = html.P(id="row-reason", **attributes(aria_live="polite"))
    switch = button("All columns", "all-columns", "chip push", aria_pressed="false", title=SWITCH)
    tools: dict[str, list[Component]] = {
        "volume": [
            button(
                "Play", "play", "quiet push", data_play="", title="Grow this row's neighbourhood on the map"
            ),
            field("Scale", dcc.Input(0, "range", id="scale", min=0, max=1, step=0.005), quiet=True),
        ],
        "mahalanobis": [choice("estimator", "Estimate", ESTIMATORS, analysis.settings.estimator, quiet=True)],
        "versus": [],
    }
    plots = [
        plot_section(name, *tools[name], caption=html.P(id=f"{name}-caption", className="caption"))
        for name in DIAGNOSTICS
    ]
    return [
        html.Section(
            [html.Div(heading, className="bar"), sentence, review.layout()], "reason", className="card"
        ),
        html.Div(
            [html.Div([html.P(id="view-title"), switch], className="bar"), *plots],
            "diagnostics",
            className="card",
        ),
    ]


def register(page: Page) -> None:
    @page.callback(
        Output("row-title", "children"),
        Output("row-title", "data-kind"),
        Output("row-title", "data-subject"),
        Output("row-reason", "children"),
        Output("row-record", "children"),
        Output("view-title", "children"),
        Output("view-title", "data-plots"),
        *(Output(graph_id(name), "figure") for name in DIAGNOSTICS),
        *(Output(f"{name}-caption", "children") for name in DIAGNOSTICS),
        Output(Key.SHOWN.value, "data"),
        *(zoom_of(name) for name in DIAGNOSTICS[1:]),
        on=[Key.ROW, Key.JUDGED, Key.ALL_COLUMNS],
    )
    def show_row(view: View, *zooms: Any) -> list[Any]:
        focus = replace(view.focus, score_by="overall")
        drawn = [_drawn(name, focus, zoom) for name, zoom in zip(DIAGNOSTICS, (None, *zooms), strict=True)]
        figures, captions = zip(*drawn, strict=True)
        rows = focus.analysis.space.rows
        plots = "some" if rows.width and not rows.empty[focus.row] else "none"
        return [*_told(focus), plots, *figures, *captions, focus.row]

    @page.callback(Output("row-score", "children"), on=[Key.SHOWN, Key.SCORED], initial=False)
    def show_score(view: View) -> str:
        key, row = view.ranked_by, view.focus.row
        key = view.analysis.judged_by if key == "overall" else key
        detection = view.analysis.detect(key)
        title, flagged = DETECTORS[key].title, detection.is_outlier[row]
        figures = f"{short(detection.scores[row])}, cutoff {short(detection.cutoff)}"
        if flagged == view.analysis.is_outlier[row]:
            return f"{title} score {figures}"
        return f"overall, but {'' if flagged else 'not '}flagged by {title} (score {figures})"

    estimate = ("estimator", CHOSEN)

    @page.callback(Output(*estimate), Input(*estimate), on=[Key.JUDGED], initial=False)
    def keep_estimate(view: View, chosen: str) -> Any:
        """The list shows the estimate in force, also after a refusal or a colleague's choice."""
        if "estimator" in ctx.triggered_prop_ids.values():
            try:
                view.workspace.change(view.id, estimator=chosen)
                catch_up()
                return no_update
            except MDVDashError as error:
                notify(str(error))
        return view.analysis.settings.estimator

    page.in_browser("share => mdv.slideTo(Number(share))", Input("scale", "value"), initial=False)
    page.in_browser(
        "clicks => [clicks % 2 === 1, String(clicks % 2 === 1)]",
        Output(Key.ALL_COLUMNS.value, "data"),
        Output("all-columns", "aria-pressed"),
        Input("all-columns", "n_clicks"),
        initial=False,
    )


def _told(focus: Focus) -> tuple[str, ...]:
    """The heading, its kind, what marks go to, the sentence, the record and the view.

    The row arrives even if its reason fails.
    """
    analysis, row = focus.analysis, focus.row
    try:
        why, seen = focus.why, view_in_words(focus)
    except Exception as error:
        name, kind = analysis.table.row_names([row])[0], analysis.kinds[row]
        return f"{name} · {kind}", kind, review.subject(analysis, row, ()), message_for(error), "", ""
    subject = review.subject(analysis, row, list(why.members))
    return f"{why.name} · {why.kind}", why.kind, subject, why.text, why.record, seen


def _drawn(name: str, focus: Focus, zoom: Any) -> tuple[Figure, str]:
    """A plot that fails says so in its own place, and does not keep the last row on screen."""
    try:
        return PLOTS[name].figure(focus, zoom), PLOTS[name].caption(focus)
    except Exception as error:
        return explanation_in_place(message_for(error)), ""
