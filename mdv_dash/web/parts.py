"""Small pieces of layout that several panels use."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from mdv_dash.backend.errors import SettingsError
from mdv_dash.figures import theme
from mdv_dash.figures.catalog import PLOTS

Options = Mapping[str, str] | Iterable[str]

CHOSEN = "data-value"
GRID_THEME = {"function": "themeQuartz.withParams(gridColours())"}


def graph_id(name: str) -> str:
    return {"map": "map", "volume": "scale-plot", "versus": "dvd-plot"}.get(name, f"{name}-plot")


def graph(name: str, figure: theme.Figure | None = None, id: str | None = None, **config: Any) -> dcc.Graph:
    return dcc.Graph(
        id or graph_id(name),
        figure=figure or theme.explanation_in_place(""),
        config=theme.CONFIG | config,  # type: ignore[arg-type]
        responsive=True,
        className="graph",
    )


def how_to_read(name: str) -> html.Details:
    plot = PLOTS[name]
    summary = html.Summary(
        "?", title="How to read this", **attributes(aria_label=f"How to read: {plot.title}")
    )
    return html.Details([summary, html.P(plot.how_to_read)], className="help popup")


def enlarger(title: str) -> html.Button:
    """Lets the plot or the card that it stands in fill the window; see `assets/plots.js`."""
    return button("", kind="enlarge quiet", title="Enlarge, or put back", aria_label=f"Enlarge: {title}")


def plot_section(
    name: str, *tools: Component, figure: theme.Figure | None = None, caption: Any = None
) -> Component:
    title = PLOTS[name].title
    heading = html.Div([html.H3(title), how_to_read(name), *tools, enlarger(title)], className="bar")
    return html.Section([heading, graph(name, figure), caption], className=f"plot plot-{name}")


def choice(
    id: Any, title: str, options: Options, value: str | None, *, quiet: bool = False, unset: str = ""
) -> html.Label:
    """The browser's own list, with its choice in the `CHOSEN` property. Dash's fails screen readers.

    `unset` is shown while none of the options is in force.
    """
    titles = options if isinstance(options, Mapping) else {name: name for name in options}
    listed = [html.Option(text, value=key) for key, text in titles.items()]
    if unset:
        listed.append(html.Option(unset, value="", hidden=True, disabled=True))
    return field(title, html.Select(listed, id, **attributes(data_value=value or "")), quiet=quiet)


def field(title: str, control: Component, *, quiet: bool = False) -> html.Label:
    """A labelled control. With `quiet`, only screen readers get the label."""
    return html.Label([html.Span(title, className="unseen" if quiet else None), control], className="field")


def lasting_field(id: str, title: str, *, quiet: bool = False, **properties: Any) -> html.Label:
    """A text field that keeps its text and focus when the page is redrawn; see `assets/fields.js`."""
    slot = html.Span(id=f"{id}-slot", **attributes(data_field=json.dumps({"id": id} | properties)))
    return field(title, slot, quiet=quiet)


def button(text: Any, id: Any = None, kind: str = "", **more: Any) -> html.Button:
    return html.Button(text, className=kind, **attributes(**more) | ({} if id is None else {"id": id}))


def table(heads: Sequence[Any], rows: Iterable[Sequence[Any]]) -> html.Table:
    body = [html.Tr([html.Td(cell) for cell in row]) for row in rows]
    return html.Table([html.Thead(html.Tr([html.Th(head) for head in heads])), html.Tbody(body)])


def attributes(**named: Any) -> dict[str, Any]:
    """Keyword arguments with `data_x` and `aria_x` spelt as HTML spells them."""
    return {
        key.replace("_", "-") if key[:5] in ("data_", "aria_") else key: value for key, value in named.items()
    }


def typed_number(text: str | None, need: str) -> int | float | None:
    """What a person typed into a number field; `None` if nothing. `need` says what is allowed."""
    if not (text := str(text or "").strip()):
        return None
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text):
        raise SettingsError(f"{need}; not {text!r}.")
    return int(text) if text.isdecimal() else float(text)
