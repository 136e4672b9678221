"""A table and settings in, a verdict on every row out."""

import operator
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import workers
from mdv_dash.backend.checks.check import Check, Evidence, Reason
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.explain.explanation import Explanation
from mdv_dash.backend.explain.reasons import reasons
from mdv_dash.backend.findings import Finding, find
from mdv_dash.backend.groups import Group, populations
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.mdv.fit import PAPER_CUTOFF, plan
from mdv_dash.backend.memo import is_remembered, remembered
from mdv_dash.backend.model import Model
from mdv_dash.backend.plain import Arrays
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.rerank import rerank
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.space import Space
from mdv_dash.backend.summary import notes, summarise
from mdv_dash.backend.tables import Source, Table, read_table
from mdv_dash.backend.verdict import NONE, Verdict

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
    settings = changed(settings or Settings(), changes, [field.name for field in fields(Settings)])
    with workers(n_jobs):
        with progress.stage(0, 0.1, "Reading the table"):
            table = source if isinstance(source, Table) else read_table(source, settings)
        with progress.stage(0.1, 0.6):
            model, rows = Model.fit(table, settings)
        with progress.stage(0.6, 1, "Judging the rows"):
            return Analysis.of(table, settings, model, rows)


class Analysis:
    """Scores, verdicts and reasons. Rows are given by position, and nothing changes once it is made."""

    def __init__(self, table: Table, model: Model, evidence: dict[Check, Evidence], space: Space) -> None:
        self.table, self.model, self.space, self.settings = table, model, space, space.settings
        self._plan = plan(self.settings, len(space), len(space.columns))
        self.cutoff = self.detect("overall").cutoff
        paper = self.settings.cutoff == "paper"
        self.judged_by = "mdv" if paper else "overall"
        """The detector whose scores and cutoff flag the rows."""
        chosen = (
            "the paper's cutoff" if paper else "" if self.settings.cutoff == "calibrated" else "your cutoff"
        )
        self.judgement = Judgement(
            table, space.rows, evidence, space.verdict, self.detect(self.judged_by), chosen
        )
        self.is_outlier, self.kinds = self.judgement.is_outlier, self.judgement.kinds
        self.group_of = self.judgement.group_of

    @classmethod
    def of(cls, table: Table, settings: Settings, model: Model, rows: Rows) -> "Analysis":
        """Judge the table's `rows`. If they are new to the model, they are followed by its own."""
        evidence = model.test(rows)
        return cls(table, model, evidence, Space(rows, Verdict.of(rows, evidence), settings))

    @property
    def notes(self) -> list[str]:
        """Every assumption made, from reading the file onwards."""
        return [*self.table.notes, *self.model.preparation.notes, *notes(self.judgement), *self._plan.notes]

    @property
    def algorithm(self) -> str:
        return self._plan.algorithm

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Higher is stranger. MDV scores every row on first use; `detect` gives one detector alone."""
        return pd.DataFrame({key: self.detect(key).scores for key in ALWAYS_SCORED}, self.table.index)

    @cached_property
    def findings(self) -> list[Finding]:
        """The causes, the most important first. Every flagged row is in exactly one, besides any remark."""
        return find(self.judgement)

    @cached_property
    def finding_of(self) -> Ints:
        """Each flagged row's place in `findings`; -1 for the others."""
        places = np.full(len(self.table), -1, np.int32)
        for place, finding in reversed(list(enumerate(self.findings))):
            places[finding.rows] = place
        return np.where(self.is_outlier, places, -1)

    @cached_property
    def groups(self) -> list[Group]:
        """The small groups, the largest first. `group_of` indexes this list."""
        return [
            Group(np.flatnonzero(self.group_of == group), False, self.judgement)
            for group in range(self.group_of.max() + 1)
        ]

    @cached_property
    def populations(self) -> list[Group]:
        """The large separate populations, other than the largest. `population_of` indexes this list."""
        return [
            Group(np.flatnonzero(self.population_of == one), True, self.judgement)
            for one in range(self.population_of.max() + 1)
        ]

    @cached_property
    def population_of(self) -> Ints:
        own = np.where(self._calm, _populations(self.space)[: len(self.table)], 0)
        return np.searchsorted(np.union1d(own, [0]), own) - 1

    @cached_property
    def summary(self) -> str:
        return summarise(
            self.judgement,
            [size for size in np.bincount(self.population_of[self._calm] + 1).tolist() if size],
        )

    @property
    def _calm(self) -> NDArray[np.bool_]:
        return ~self.is_outlier & ~self.space.rows.empty[: len(self.table)]

    def detect(self, key: str) -> Detection:
        """A detector's scores and cutoff, computed on first use. Raises `NotApplicable` with the reason."""
        if key not in DETECTORS:
            raise SettingsError(f"There is no detector {key!r}. Choose from: {', '.join(DETECTORS)}.")
        detection, chosen = _run(self.space, *self._variant(key)), self.settings.cutoff
        by_hand = chosen if key == "overall" else self.settings.detector_cutoffs.get(key)
        by_hand = PAPER_CUTOFF if (key, chosen) == ("mdv", "paper") else by_hand
        cutoff = detection.cutoff if by_hand is None or isinstance(by_hand, str) else by_hand
        return replace(detection, scores=detection.scores[: len(self.table)], cutoff=cutoff)

    def has(self, key: str) -> bool:
        """Whether `detect(key)` would return at once."""
        return is_remembered(_run, self.space, *self._variant(key))

    def _variant(self, key: str) -> tuple[str, str]:
        return key, self.settings.estimator if key in ("robust_distance", "spatial_multivariate") else ""

    def rejudge(self, **changes: Any) -> "Analysis":
        """The same scores under another `cutoff`, `detector_cutoffs` or `estimator`."""
        space = self.space.under(changed(self.settings, changes, JUDGING))
        return Analysis(self.table, self.model, self.judgement.evidence, space)

    def explain(self, row: int | None = None, *, label: Hashable = None) -> Explanation:
        """Why a row is unusual, or why it is not. Give its position, or its `label` in the index."""
        if (row is None) == (label is None):
            raise SettingsError("Name one row: by its position, or by label=… for a label of the index.")
        if row is None:
            if len(found := self.table.index.get_indexer_for([label])) != 1 or found[0] < 0:
                raise KeyError(f"The label {label!r} must name one row, and it names {np.sum(found >= 0):,}.")
            row = found[0]
        row = int(self._positions([row])[0])
        members = self.judgement.members(row)
        if (population := self.population_of[row]) >= 0:
            members = self.populations[population].rows
        return Explanation(self.judgement, self.space, row, members)

    def reasons(self, rows: Iterable[int]) -> list[Reason]:
        """The words of `explain` alone, for many rows at once."""
        return reasons(self.judgement, self._positions(rows))

    def rerank(self, confirmed: Iterable[int] = (), dismissed: Iterable[int] = ()) -> Floats:
        """A score for each row, taught by a reviewer's marks. Higher comes first. It changes no verdict."""
        return rerank(self.space, self._positions(confirmed), self._positions(dismissed))[: len(self.table)]

    def to_arrays(self) -> Arrays:
        """Plain arrays from which `from_arrays` rebuilds this analysis without a new fit."""
        verdict = {"scores": self.space.verdict.scores, "sample": self.space.rows.sample}
        return self.model.to_arrays() | verdict

    @classmethod
    def from_arrays(cls, table: Table, settings: Settings, arrays: Mapping[str, NDArray[Any]]) -> "Analysis":
        """Raises `ValueError` unless the stored model gives the stored verdict on this table."""
        model = Model.from_arrays(arrays)
        if len(arrays["scores"]) == len(table):
            rows = replace(model.preparation.transform(table), sample=arrays["sample"], new=0)
            analysis = cls.of(table, settings, model, rows)
            if np.allclose(analysis.space.verdict.scores, arrays["scores"], rtol=1e-4, atol=1e-4):
                return analysis
        raise SettingsError("The stored results do not fit this table. Run the analysis again.")

    def __repr__(self) -> str:
        return f"<Analysis of {self.table.name!r}: {self.summary}>"

    def _repr_html_(self) -> str:
        items = "".join(
            f"<li><i>{finding.sort}</i>: {escape(finding.text)}</li>" for finding in self.findings
        )
        return f"<p><b>{escape(self.summary)}</b></p><ol>{items}</ol>"

    def _positions(self, rows: Iterable[int]) -> Ints:
        positions, count = np.fromiter(map(operator.index, rows), np.intp), len(self.table)
        if (outside := positions[(positions < -count) | (positions >= count)]).size:
            raise IndexError(
                f"Rows are given by position, from 0 to {count - 1:,}; there is no {outside[0]}."
            )
        return positions % count


def changed(settings: Settings, changes: dict[str, Any], allowed: Iterable[str]) -> Settings:
    if unknown := [name for name in changes if name not in allowed]:
        raise SettingsError(f"{unknown[0]!r} cannot be set here. Choose from: {', '.join(allowed)}.")
    settings = replace(settings, **changes)
    if unknown := [key for key in settings.detector_cutoffs if key not in DETECTORS]:
        raise SettingsError(f"There is no detector {unknown[0]!r}. Choose from: {', '.join(DETECTORS)}.")
    return settings


@remembered
def _run(space: Space, key: str, estimator: str) -> Detection:
    return DETECTORS[key].run(space)


@remembered
def _populations(space: Space) -> Ints:
    sample = space.rows.sample
    return populations(space.rows, sample[(space.verdict.check[sample] == NONE) & ~space.rows.empty[sample]])
