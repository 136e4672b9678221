"""What a person is looking at: an analysis, one row of it, and the choices above the plots."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Lock
from typing import TypeVar

from cachetools import LRUCache, cached

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.explain import Explanation
from mdv_dash.backend.explain.view import View
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.space import Space

T = TypeVar("T")
Axes = str | tuple[str, ...]

RECENT_VIEWS = 48
QUICK_WORK = 1e9


@dataclass(frozen=True)
class Focus:
    analysis: Analysis
    row: int = 0
    score_by: str = "overall"
    axes: Axes = "components"
    """Two column names, "components", "separation", or "best" for the view of the row's reason."""
    against: str = "mdv"
    """The detector that `score_by` is compared with."""
    column: str | None = None
    """The measurement in the Moran scatterplot and the variogram cloud."""
    finding: int | None = None
    """The selected finding's place in `analysis.findings`. Its rows are lit in every scatter plot."""
    all_columns: bool = False
    """Draw the map and the three plots on all columns, not in the view of the row's reason."""
    series: str | None = None
    """The measurement in the timeline. By default, that of the row's reason."""

    @property
    def detectors(self) -> list[str]:
        """The detectors that can be compared without a wait."""
        return [key for key in DETECTORS if is_quick(self.analysis, key) and not refusal(self.analysis, key)]

    @property
    def why(self) -> Explanation:
        return recent(self.analysis, ("why", self.row), lambda: self.analysis.explain(self.row))

    @property
    def view(self) -> View:
        """That of the volume plot and the two distance plots."""
        rows = self.analysis.space.rows
        if not rows.width:
            raise NotApplicable(
                "Categories have no volumes or distances. The map shows how they go together."
            )
        if rows.empty[self.row]:
            raise NotApplicable("This row has no measurement, so it has no volume or distance.")
        return self.why.plot_view(self.all_columns)


def is_quick(analysis: Analysis, key: str) -> bool:
    """Whether a detector can be asked for inside a click. Otherwise it runs as a job, with progress."""
    rows, columns = analysis.space.points.shape
    small = rows * rows * (columns + 20) <= QUICK_WORK
    return small or analysis.has(key) or key in _refusals(analysis.space)


def refusal(analysis: Analysis, key: str) -> str:
    """Run a detector, and say why it does not apply if it does not."""
    if key not in (refusals := _refusals(analysis.space)):
        try:
            analysis.detect(key)
        except NotApplicable as reason:
            refusals[key] = str(reason)
    return refusals.get(key, "")


@remembered
def _refusals(space: Space) -> dict[str, str]:
    return {}


def recent(analysis: Analysis, key: Hashable, make: Callable[[], T]) -> T:
    """Remember the last few views of an analysis. They are as long as the table, so not all of them."""
    settings = analysis.settings
    judgement = (settings.cutoff, tuple(settings.detector_cutoffs.items()), settings.estimator)
    return _recent(analysis.space)((key, judgement), make)


@remembered
def _recent(space: Space) -> Callable[[Hashable, Callable[[], T]], T]:
    return cached(LRUCache(RECENT_VIEWS), key=lambda key, make: key, lock=Lock())(lambda key, make: make())
