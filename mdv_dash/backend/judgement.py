"""A model's verdict on some rows under one cutoff: all that reasons, views and findings are made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Ints
from mdv_dash.backend.checks.check import Check, Evidence
from mdv_dash.backend.checks.registry import GROUP, ISOLATED, KINDS, ORDINARY
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.tables import Table
from mdv_dash.backend.verdict import NONE, Verdict


@dataclass(frozen=True, eq=False)
class Judgement:
    table: Table
    rows: Rows
    """Those of the table and, if they are new to the model, then those that it was fitted to."""
    evidence: dict[Check, Evidence]
    verdict: Verdict
    ruling: Detection
    """The scores and the cutoff that flag the table's rows."""
    chosen: str
    """Whose cutoff that is, if not the calibrated one: "your cutoff" or "the paper's cutoff"."""

    @cached_property
    def is_outlier(self) -> Bools:
        judged = (self.verdict.check != NONE) | ~self.rows.empty
        return self.ruling.is_outlier & judged[: len(self.table)]

    @cached_property
    def group_of(self) -> Ints:
        """Each row's small group, from the largest; or -1. A group stands only while all of it is flagged."""
        found = self.verdict.group[: len(self.table)]
        standing = np.setdiff1d(found[found >= 0], found[~self.is_outlier & (found >= 0)])
        return np.where(np.isin(found, standing), np.searchsorted(standing, found), -1)

    @cached_property
    def kinds(self) -> pd.Categorical:
        names = [*(check.kind for check in self.evidence), ISOLATED]
        own = np.array([KINDS.index(name) for name in names])[self.verdict.check[: len(self.table)]]
        cases = [~self.is_outlier, self.group_of >= 0]
        return pd.Categorical.from_codes(
            np.select(cases, [KINDS.index(ORDINARY), KINDS.index(GROUP)], own), KINDS
        )

    def check_of(self, row: int) -> tuple[Check, int] | None:
        """The check that flags a row under the calibrated cutoff, and what it is about."""
        if self.verdict.check[row] == NONE:
            return None
        check, evidence = list(self.evidence.items())[self.verdict.check[row]]
        return check, int(evidence.subject[row])

    def members(self, row: int) -> Ints:
        """The rows of its small group; none if it has no group."""
        group = self.group_of[row]
        return np.flatnonzero(self.group_of == group) if group >= 0 else np.empty(0, np.intp)
