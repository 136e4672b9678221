"""A fitted model with the rows that it needs beside a batch. The library, command and dashboard share it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.baseline.accepted import amend
from mdv_dash.backend.baseline.batch import BatchAnalysis
from mdv_dash.backend.baseline.changes import NEW_LEVEL, SHIFT, Change, find_changes, left_in
from mdv_dash.backend.baseline.history import History
from mdv_dash.backend.baseline.nearness import Nearness
from mdv_dash.backend.baseline.reading import Batch, read_batch, without_fixed
from mdv_dash.backend.blocks import one_blas_thread
from mdv_dash.backend.checks.check import Check
from mdv_dash.backend.checks.clash import Clash
from mdv_dash.backend.checks.code import Code
from mdv_dash.backend.checks.level import Level
from mdv_dash.backend.checks.relation import Relation
from mdv_dash.backend.checks.remote import Remote
from mdv_dash.backend.checks.spelling import Spelling
from mdv_dash.backend.mdv.fit import PAPER_CUTOFF
from mdv_dash.backend.model import Model
from mdv_dash.backend.prepare.codes import codes_of
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.space import Space
from mdv_dash.backend.tables import Source, Table
from mdv_dash.backend.verdict import NONE, Verdict
from mdv_dash.backend.wording import count

WHOLE = 20_000
"""A history of up to so many rows is kept whole."""
LATEST = 5000
"""Of a longer one: the model's sample, so many of the latest readings, and a row of up to so many levels."""
OVERLAP = 0.05


@dataclass(frozen=True, eq=False)
class Fitted:
    settings: Settings
    history: History
    """The rows that are kept, from early to late."""
    sample: Ints
    """Their positions that the model was fitted to, in its order."""
    model: Model
    count: int
    """How many rows were accepted in all."""
    refitted: bool = False
    """Whether the stored model could not be used, and this one was fitted to the rows that were kept."""

    @classmethod
    def fit(cls, table: Table, settings: Settings) -> Self:
        return cls.of(History.of(table), settings_of(table, settings), len(table), table)

    @classmethod
    def of(cls, history: History, settings: Settings, count: int, table: Table | None = None) -> Self:
        table = history.table() if table is None else table
        logged = tuple(name for name in settings.log if name in table.columns)
        model, rows = Model.fit(table, replace(settings, log=logged))
        if rows.timing:
            model = replace(model, checks=list(_for_later(model.checks, rows, settings)))
        kept = _worth_keeping(rows)
        places = np.zeros(len(rows), np.intp)
        places[kept] = np.arange(len(kept))
        return cls(settings, history.take(kept), places[rows.sample], model, count)

    def extended(self, later: History) -> Self:
        return self.of(self.history.followed_by(later), self.settings, self.count + len(later))

    @property
    def batch_settings(self) -> Settings:
        """What a batch is read and judged under, unless a person says otherwise."""
        return without_fixed(self.settings)

    @property
    def cutoff(self) -> float:
        named = {"calibrated": self.model.preparation.cutoff, "paper": PAPER_CUTOFF}
        chosen = self.settings.cutoff
        return named[chosen] if isinstance(chosen, str) else chosen

    @property
    def notes(self) -> list[str]:
        notes = [f"Judged against a history of {count(self.count, 'row')}."]
        if self.refitted:
            notes.append(
                "Another version of MDV Dash fitted the baseline, so it was fitted again to the "
                f"{count(len(self.history), 'row')} that it holds. Findings may differ."
            )
        return notes

    def judge(self, source: Source, settings: Settings, name: str | None = None) -> BatchAnalysis:
        with progress.stage(0, 0.2, "Reading the table"):
            batch = read_batch(source, self.history, self.settings, settings, name)
        with progress.stage(0.2, 1):
            return self._judge(batch, settings)

    def _judge(self, batch: Batch, settings: Settings) -> BatchAnalysis:
        model = _renamed(self.model, batch.renamed)
        model, rows = _with_new_codes(model, self._beside(batch.table, model), settings)
        changes = find_changes(batch, rows, len(batch.table) / self.count)
        rows = _in_one_series(rows, batch.missing)
        with progress.stage(0, 0.7, "Judging the rows"):
            analysis = self._analysis(batch.table, settings, model, _undone(rows, changes))
        if any(change.kind == SHIFT for change in changes):
            # Taking a shift out must clearly help: related columns may shift together, or only some rows.
            plain = [left_in(change) if change.kind == SHIFT else change for change in changes]
            with progress.stage(0.7, 1, "Judging the rows"):
                other = self._analysis(batch.table, settings, model, _undone(rows, plain))
            if _flagged(other) <= 1.5 * _flagged(analysis):
                analysis, changes = other, plain
        # A new level that is a slip of the hand has its finding among the rows.
        misspelt = analysis.rejudge(cutoff="calibrated").kinds == Spelling.kind
        changes = [c for c in changes if not (c.kind == NEW_LEVEL and misspelt[c.rows].all())]
        return BatchAnalysis(analysis, batch, changes, self.notes)

    @cached_property
    def _rows(self) -> Rows:
        return replace(self.model.preparation.transform(self.history.table()), sample=self.sample, new=0)

    @cached_property
    def _nearness(self) -> Nearness | None:
        remote = next((check for check in self.model.checks if isinstance(check, Remote)), None)
        return Nearness.fit(self._rows, remote) if remote else None

    def _beside(self, table: Table, model: Model) -> Rows:
        """The batch's rows, then the history's, under the names that `model` has."""
        new, old = model.preparation.transform(table), self._rows
        limits = [
            np.zeros(part.written.shape, np.int8) if part.limits is None else part.limits
            for part in (new, old)
        ]
        return replace(
            new,
            written=np.asfortranarray(np.vstack([new.written, old.written])),
            limits=None if new.limits is None and old.limits is None else np.vstack(limits),
            levels=np.asfortranarray(np.vstack([new.levels, old.levels])),
            time=None if new.time is None or old.time is None else np.r_[new.time, old.time],
            sample=old.sample + len(new),
            say_time=new.say_time if table.time else old.say_time,
        )

    def _analysis(self, table: Table, settings: Settings, model: Model, rows: Rows) -> Analysis:
        amend(evidence := model.test(rows), rows, self._nearness)
        return Analysis(table, model, evidence, Space(rows, Verdict.of(rows, evidence), settings))


def settings_of(table: Table, settings: Settings) -> Settings:
    """A later file has other lines, and may be too short to show which way its dates are written."""
    return replace(settings, exclude=(), totals=None, date_order=table.assumed.get("date_order"))


def _for_later(checks: list[Check], rows: Rows, settings: Settings) -> Iterator[Check]:
    """Trees that cut by time learn each spell of the history by heart, which tells nothing of the next."""
    assert rows.timing
    timeless = replace(rows, time=np.full(len(rows), rows.timing.start))
    for check in checks:
        with one_blas_thread(), progress.stage(1, 1):
            again = check.fit(timeless, settings) if isinstance(check, Relation | Level) else check
        if again:
            yield again


def _renamed(model: Model, names: dict[str, str]) -> Model:
    def named(column: Any) -> Any:
        return column and replace(column, name=names.get(column.name, column.name))

    own = model.preparation
    quantities, categories = list(map(named, own.quantities)), list(map(named, own.categories))
    checks = [
        replace(check, key=tuple(names.get(name, name) for name in check.key))
        if isinstance(check, Clash)
        else check
        for check in model.checks
    ]
    return Model(replace(own, quantities=quantities, categories=categories, timing=named(own.timing)), checks)


def _flagged(analysis: Analysis) -> int:
    """Under the calibrated cutoff, whichever is chosen."""
    return int(np.count_nonzero(analysis.space.verdict.check[: len(analysis.table)] != NONE))


def _with_new_codes(model: Model, rows: Rows, settings: Settings) -> tuple[Model, Rows]:
    """A batch may bring a code for a blank, such as -999, that its history never had."""
    quantities = []
    for quantity, values in zip(rows.quantities, rows.values.T, strict=True):
        new, old = values[: rows.new], values[rows.new :]
        codes = codes_of(np.sort(values[~np.isnan(values)]))
        repeated = [code for code in codes if np.count_nonzero(new == code) > 1 and code not in old]
        quantities.append(replace(quantity, codes=[*quantity.codes, *repeated]))
    rows = replace(rows, quantities=quantities)
    checks = [Code.fit(rows, settings), *(check for check in model.checks if not isinstance(check, Code))]
    return replace(model, checks=[check for check in checks if check]), rows


def _in_one_series(rows: Rows, missing: list[str]) -> Rows:
    """Takes the time from rows that would zigzag through a series, so that they are in none."""
    if not (rows.timing and rows.has_series) or rows.time is None:
        return rows
    is_new = np.arange(len(rows)) < rows.new
    if set(rows.key_names) & set(missing):
        return replace(rows, time=np.where(is_new, np.nan, rows.time))
    slots = pd.MultiIndex.from_arrays([rows.time, *rows.levels[:, rows.timing.key or ()].T])
    superseded = ~is_new & slots.isin(slots[is_new])
    # A file that goes over the history's readings again takes their place. A few are a clash.
    if superseded.sum() < max(OVERLAP * rows.new, 3):
        superseded &= np.isin(rows.records, rows.records[is_new])
    return replace(rows, time=np.where(superseded, np.nan, rows.time))


def _undone(rows: Rows, changes: list[Change]) -> Rows:
    written, names = rows.written.copy(order="F"), [quantity.name for quantity in rows.quantities]
    for change in changes:
        if change.undone:
            cells = change.rows, names.index(change.column)
            written[cells] = change.undone.undo(written[cells])
    undone = replace(rows, written=written)
    # Rows that are sent again are one change of the batch, and not each a twin of an accepted row.
    records = undone.records.astype(np.int64) * 2 + (np.arange(len(rows)) < rows.new)
    vars(undone)["records"] = pd.factorize(records)[0]
    return undone


def _worth_keeping(rows: Rows) -> Ints:
    kept = np.arange(len(rows))
    if len(rows) > WHOLE:
        parts = [rows.sample, *(np.unique(levels, return_index=True)[1][:LATEST] for levels in rows.levels.T)]
        if rows.has_series:
            order, ids = rows.series
            before_last = np.searchsorted(ids, ids, "right") - np.arange(len(ids))
            latest = max(LATEST, min(ids[-1] + 1, WHOLE))  # At least one of each series.
            parts.append(order[np.argsort(before_last, kind="stable")[:latest]])
        kept = np.unique(np.concatenate(parts))
    return kept if rows.time is None else kept[np.argsort(rows.time[kept], kind="stable")]
