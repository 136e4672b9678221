"""The dashboard's plots as Plotly objects, for notebooks and scripts."""

from typing import Any

import plotly.graph_objects as go
import plotly.io as pio

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.views.focus import Focus
from mdv_dash.backend.views.ranking import order
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.theme import CONFIG


class PrivateFigure(go.Figure):
    """A figure whose toolbar never offers to upload it."""

    def show(self, *args: Any, **kwargs: Any) -> None:
        pio.show(self, *args, **{"config": CONFIG} | kwargs)

    def to_html(self, *args: Any, **kwargs: Any) -> str:
        return pio.to_html(self, *args, **{"config": CONFIG} | kwargs)

    def write_html(self, *args: Any, **kwargs: Any) -> None:
        pio.write_html(self, *args, **{"config": CONFIG} | kwargs)

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        return super()._repr_mimebundle_(*args, **{"config": CONFIG} | kwargs)

    def _ipython_display_(self) -> None:
        self.show()


def plot(analysis: Analysis, name: str, row: int | None = None, **choices: Any) -> go.Figure:
    """One of the dashboard's plots, with `row` selected (the top row by default).

    `choices` are `score_by`, `axes`, `all_columns`, `against`, `column` and `series`, as in the dashboard.

    >>> plot(analyze("assays.csv"), "volume", row=12).show()
    """
    if name not in PLOTS:
        raise SettingsError(f"There is no plot {name!r}. Choose from: {', '.join(PLOTS)}.")
    row = int(order(analysis, "overall")[0]) if row is None else range(len(analysis.table))[row]
    choices.setdefault("axes", "best")
    figure = PrivateFigure(PLOTS[name].figure(Focus(analysis, row, **choices)))
    if figure.layout.legend.yref == "container":
        figure.update_layout(legend_y=0.92)  # Below the title.
    return figure.update_layout(template="none", title=PLOTS[name].title, margin_t=70)
