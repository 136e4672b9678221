"""What differs in the checks' evidence when the other rows have been accepted."""

import numpy as np
from scipy.spatial import KDTree

from mdv_dash.backend.arrays import Bools
from mdv_dash.backend.baseline.nearness import NEIGHBOURS, Nearness
from mdv_dash.backend.checks.check import Check, Evidence
from mdv_dash.backend.checks.extreme import Extreme
from mdv_dash.backend.checks.level import Level
from mdv_dash.backend.checks.relation import Relation
from mdv_dash.backend.checks.remote import Remote
from mdv_dash.backend.prepare.rows import Rows

PRECEDENTS = 3
"""A row that sits with so many accepted rows like it is no finding."""


def amend(evidence: dict[Check, Evidence], rows: Rows, nearness: Nearness | None) -> None:
    """In place. `rows` are the batch's, then the history's."""
    measured, is_near = np.flatnonzero(~rows.empty[: rows.new]), np.zeros(len(rows), bool)
    for found in evidence.values():
        if found.ranking is not None and nearness:
            found.ranking[measured] = nearness.read(rows, measured)
            is_near[measured] = found.ranking[measured] < rows.cutoff
    for check, found in evidence.items():
        if isinstance(check, Level):
            _excuse_new_levels(found, rows)
        elif isinstance(check, Extreme | Relation | Remote):
            _excuse_precedented(found, rows, is_near)
        if isinstance(check, Relation):
            _excuse_unknown_context(check, found, rows)
        if found.groups is not None:
            groups, sizes = np.unique(found.groups[rows.new :], return_counts=True)
            accepted = np.isin(found.groups, groups[(groups >= 0) & (sizes >= PRECEDENTS)])
            found.strength[accepted], found.groups[accepted] = 0, -1


def _excuse_new_levels(found: Evidence, rows: Rows) -> None:
    """The history cannot say which rows should have a level that it never saw."""
    known = np.array([len(category.counts) for category in rows.categories])
    found.strength[rows.levels[np.arange(len(rows)), found.subject] >= known[found.subject]] = 0


def _excuse_unknown_context(check: Relation, found: Evidence, rows: Rows) -> None:
    """Nor what to expect of such a row, or of one without the column, where the level may matter."""
    for place, category in enumerate(rows.categories):
        levels = rows.levels[: rows.new, place]
        unknown = (levels >= len(category.counts)) | (levels < 0).all()
        at = np.flatnonzero(unknown & (found.strength[: rows.new] > rows.cutoff))
        for column in np.unique(found.subject[at]).tolist():
            witness = check.witnesses[column]
            if witness.bend or category.name in witness.named(rows.feature_names, column):
                found.strength[at[found.subject[at] == column]] = 0


def _excuse_precedented(found: Evidence, rows: Rows, is_near: Bools) -> None:
    """New rows whose close neighbours in the history are odd in the same way."""
    flagged = found.strength > rows.cutoff
    at = np.flatnonzero(flagged & is_near)
    if len(at) and np.count_nonzero(flagged[rows.new :]) >= PRECEDENTS:
        neighbours = rows.new + KDTree(rows.points[rows.new :]).query(rows.points[at], NEIGHBOURS)[1]
        alike = flagged[neighbours] & (found.subject[neighbours] == found.subject[at, None])
        found.strength[at[alike.sum(axis=1) >= PRECEDENTS]] = 0
