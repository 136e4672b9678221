"""A table and settings in, a verdict on every row out."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Ints
from mdv_dash.backend.blocks import workers
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.detectors.overall import verdict_of
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.explain.cases import cases
from mdv_dash.backend.explain.findings import Group, summarise
from mdv_dash.backend.explain.records import Explanation, Reason
from mdv_dash.backend.explain.row import explain_row
from mdv_dash.backend.explain.sentences import reason
from mdv_dash.backend.explain.typical import typical_of
from mdv_dash.backend.mdv.estimator import MDV, PAPER_CUTOFF
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.space import Space
from mdv_dash.backend.tables import Source, Table, read_table
from mdv_dash.backend.verdict.rule import GROUP, KINDS, ORDINARY, Verdict

_THREADS = ThreadpoolController()
WIDE = 100
ALWAYS_SCORED = ("overall", "mdv", "robust_distance")
JUDGING = ("cutoff", "detector_cutoffs", "estimator")
"""The settings that can change without a new analysis."""


def analyze(
    source: Source | Table, settings: Settings | None = None, *, n_jobs: int | None = None, **changes: Any
) -> "Analysis":
    """Find the unusual rows of a DataFrame, an array or a file. `changes` are fields of `Settings`.

    >>> X = np.random.default_rng(0).normal(10, 1, (200, 3))
    >>> X[7, 1] *= 100
    >>> analyze(pd.DataFrame(X, columns=["Zinc", "Lead", "Iron"])).explain(7).brief
    'Lead × 100'
    """
    settings = _changed(settings or Settings(), changes, [field.name for field in fields(Settings)])
    with workers(n_jobs):
        with progress.stage(0, 0.05, "Reading the table"):
            table = source if isinstance(source, Table) else read_table(source, settings)
        with progress.stage(0.05, 0.07, "Scaling the columns"):
            space = Space(table, settings)
        with progress.stage(0.07, 0.88, "Measuring every scale"):
            Analysis.run(space, "mdv")
        # On narrow tables the threads of BLAS only spin, and take the cores from ours.
        with _THREADS.limit(limits=1 if len(space.columns) < WIDE else None, user_api="blas"):
            with progress.stage(0.88, 0.98, "Judging the rows"):
                Analysis.run(space, "overall")
            with progress.stage(0.98, 1, "Fitting the majority"):
                Analysis.run(space, "robust_distance")
    return Analysis(space)


class Analysis:
    """Scores, verdicts and reasons. Rows are given by position, and nothing changes once it is made."""

    def __init__(self, space: Space) -> None:
        self.space, self.table, self.settings = space, space.table, space.settings
        self.verdict = verdict_of(space)
        self.cutoff = self.detect("overall").cutoff
        flagged = space.mdv.mdv3_ if self.settings.cutoff == "paper" else self.verdict.scores > self.cutoff
        self.is_outlier: Bools = flagged & ~space.empty
        self.population_of: Ints = np.where(self.is_outlier | space.empty, -1, self.verdict.population - 1)

        # A group stands only while the cutoff flags all of it.
        found = self.verdict.group
        standing = np.setdiff1d(found[found >= 0], found[~self.is_outlier & (found >= 0)])
        self.group_of: Ints = np.where(np.isin(found, standing), np.searchsorted(standing, found), -1)
        self.groups = [
            Group(rows, float(self.verdict.gaps[group]), False, space, int(self.verdict.population[rows[0]]))
            for group, rows in zip(standing, _members(self.group_of), strict=True)
        ]
        codes = np.select([~self.is_outlier, self.group_of >= 0], [ORDINARY, GROUP], self.verdict.kinds)
        self.kinds = pd.Categorical.from_codes(codes, KINDS)

    @property
    def notes(self) -> list[str]:
        """Every assumption made, from reading the file onwards."""
        return [*self.table.notes, *self.space.notes, *self.space.mdv.notes_, *self.space.robust().notes]

    @property
    def algorithm(self) -> str:
        return self.space.mdv.algorithm_

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Higher is stranger. `detect` gives the other detectors."""
        return pd.DataFrame({key: self.detect(key).scores for key in ALWAYS_SCORED}, self.table.index)

    @cached_property
    def populations(self) -> list[Group]:
        """The large separate populations, other than the largest. `population_of` indexes this list."""
        found = []
        for population in range(1, self.verdict.population.max() + 1):
            largest, own = typical_of(self.space, 0), typical_of(self.space, population)
            distance = float(np.linalg.norm((own.middle - largest.middle) / largest.spread))
            rows = np.flatnonzero((self.verdict.population == population) & self._calm)
            found.append(Group(rows, distance, True, self.space, 0))
        return found

    @cached_property
    def summary(self) -> str:
        kinds = np.bincount(self.kinds.codes, minlength=len(KINDS))
        populations = np.bincount(self.verdict.population[self._calm]).tolist()
        return summarise(kinds, self.groups, populations, self.settings.cutoff)

    @property
    def _calm(self) -> Bools:
        return (self.verdict.scores <= self.verdict.cutoff) & ~self.space.empty

    @staticmethod
    def run(space: Space, key: str) -> Detection:
        return space.cached(_cache_key(space, key), lambda: DETECTORS[key].run(space))

    def detect(self, key: str) -> Detection:
        """A detector's scores and cutoff, computed on first use. Raises `NotApplicable` with the reason."""
        if key not in DETECTORS:
            raise SettingsError(f"There is no detector {key!r}. Choose from: {', '.join(DETECTORS)}.")
        detection, chosen = self.run(self.space, key), self.settings.cutoff
        if key == "mdv" and chosen == "paper":
            return replace(detection, cutoff=PAPER_CUTOFF)
        by_hand = chosen if key == "overall" else self.settings.detector_cutoffs.get(key)
        return (
            detection if by_hand is None or isinstance(by_hand, str) else replace(detection, cutoff=by_hand)
        )

    def has(self, key: str) -> bool:
        """Whether `detect(key)` would return at once."""
        return self.space.holds(_cache_key(self.space, key))

    def rejudge(self, **changes: Any) -> "Analysis":
        """The same scores under another `cutoff`, `detector_cutoffs` or `estimator`."""
        return Analysis(self.space.under(_changed(self.settings, changes, JUDGING)))

    def explain(self, row: int) -> Explanation:
        """Why the row at this position is unusual, or why it is not."""
        return explain_row(self, int(self._positions([row])[0]))

    def reasons(self, rows: Iterable[int]) -> list[Reason]:
        """The words of `explain` alone, for many rows at once."""
        return [reason(self, case) for case in cases(self, self._positions(rows))]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Plain arrays from which `from_arrays` rebuilds this analysis without a long refit."""
        arrays = {field.name: np.asarray(getattr(self.verdict, field.name)) for field in fields(Verdict)}
        return arrays | {f"mdv_{name}": array for name, array in self.space.mdv.to_arrays().items()}

    @classmethod
    def from_arrays(cls, table: Table, settings: Settings, arrays: Mapping[str, NDArray[Any]]) -> "Analysis":
        space = Space(table, settings)
        stored: dict[str, Any] = {field.name: arrays[field.name] for field in fields(Verdict)}
        stored["cutoff"] = float(stored["cutoff"])
        if len(stored["scores"]) != len(table):
            raise SettingsError("The stored results do not fit this table. Run the analysis again.")
        of_mdv = {name.removeprefix("mdv_"): arrays[name] for name in arrays if name.startswith("mdv_")}
        space.cached("mdv", lambda: MDV.from_arrays(space.points, of_mdv))
        space.cached("verdict", lambda: Verdict(**stored))
        return cls(space)

    def __repr__(self) -> str:
        return f"<Analysis of {self.table.name!r}: {self.summary}>"

    def _repr_html_(self) -> str:
        findings = np.flatnonzero(self.is_outlier & (self.group_of < 0))
        findings = np.r_[findings, np.array([group.rows[0] for group in self.groups], int)]
        rows = findings[np.argsort(-self.verdict.scores[findings], kind="stable")[:10]]
        top = {
            "row": self.table.row_names(rows),
            "score": self.verdict.scores[rows].round(1),
            "finding": self.kinds[rows],
            "reason": [found.text for found in self.reasons(rows)],
        }
        table = pd.DataFrame(top, rows).to_html() if len(rows) else ""
        return f"<p><b>{escape(self.summary)}</b></p>{table}"

    def _positions(self, rows: Iterable[int]) -> Ints:
        positions, count = np.fromiter(map(operator.index, rows), np.intp), len(self.table)
        if (outside := positions[(positions < -count) | (positions >= count)]).size:
            raise IndexError(
                f"Rows are given by position, from 0 to {count - 1:,}; there is no {outside[0]}."
            )
        return positions % count


def _changed(settings: Settings, changes: dict[str, Any], allowed: Iterable[str]) -> Settings:
    if unknown := [name for name in changes if name not in allowed]:
        raise SettingsError(f"{unknown[0]!r} cannot be set here. Choose from: {', '.join(allowed)}.")
    settings = replace(settings, **changes)
    if unknown := [key for key in settings.detector_cutoffs if key not in DETECTORS]:
        raise SettingsError(f"There is no detector {unknown[0]!r}. Choose from: {', '.join(DETECTORS)}.")
    return settings


def _cache_key(space: Space, key: str) -> tuple[str, ...]:
    uses_estimator = key in ("robust_distance", "spatial_multivariate")
    return "detection", key, space.settings.estimator if uses_estimator else ""


def _members(group_of: Ints) -> list[Ints]:
    rows = np.flatnonzero(group_of >= 0)
    rows = rows[np.argsort(group_of[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(group_of[rows])) + 1) if len(rows) else []
