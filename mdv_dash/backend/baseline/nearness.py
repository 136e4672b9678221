"""Ranks new rows. Accepted history has no outliers to hide among, so a few neighbours tell the most."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.blocks import one_blas_thread, run_blocks, spans
from mdv_dash.backend.checks.remote import Remote, mean_distances
from mdv_dash.backend.prepare.rows import Rows

NEIGHBOURS = 5
REFERENCES = 5000
MEASURED = 1000
"""So many of the references show what distance is usual."""


@dataclass(frozen=True, eq=False)
class Nearness:
    """A row must be near its history in two spaces: allowing for how columns move together, and not."""

    remote: Remote
    centres: Floats
    spreads: Floats
    references: tuple[Floats, ...] = ()
    usual: tuple[float, ...] = ()
    """In each space, the mean distance of a reference from its neighbours."""
    middle: float = 0.0
    unit: float = 1.0

    @classmethod
    def fit(cls, rows: Rows, remote: Remote) -> Self:
        at = evenly(rows.sample[~rows.empty[rows.sample]], REFERENCES)
        values = _values(rows, at)
        spreads = values.std(axis=0)
        fitted = cls(remote, values.mean(axis=0), np.where(spreads > 0, spreads, 1))
        references = fitted._points(rows, at)
        distances = np.array([_distances(evenly(own, MEASURED), own, True) for own in references])
        usual = distances.mean(axis=1) + 1e-6
        farthest = (distances / usual[:, None]).max(axis=0)
        return replace(
            fitted,
            references=references,
            usual=tuple(usual),
            middle=float(np.median(farthest)),
            unit=max(float(farthest.std()), 0.1),
        )

    def read(self, rows: Rows, at: Ints) -> Floats:
        """In standard deviations above what is usual."""
        spaces = zip(self._points(rows, at), self.references, self.usual, strict=True)
        distances = [_distances(points, references, False) / usual for points, references, usual in spaces]
        return (np.max(distances, axis=0) - self.middle) / self.unit

    def _points(self, rows: Rows, at: Ints) -> tuple[Floats, Floats]:
        plain = (_values(rows, at) - self.centres) / self.spreads
        return self.remote.white(rows, at), plain.clip(-1e4, 1e4)


def _values(rows: Rows, at: Ints) -> Floats:
    """The measurements in the user's units, with blanks filled."""
    filled = zip(rows.quantities, rows.points[at].T, strict=False)
    return np.column_stack([quantity.curve.back(column) for quantity, column in filled]).clip(-1e150, 1e150)


def _distances(points: Floats, references: Floats, own: bool) -> Floats:
    count = min(NEIGHBOURS, len(references) - 1)
    blocks = [points[slice(*span)] for span in spans(len(points), 500_000 // len(references))]
    tasks = [(block, references, np.full(len(block), own), count) for block in blocks]
    with one_blas_thread():
        return np.concatenate([[], *run_blocks(mean_distances, tasks)])
