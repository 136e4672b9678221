"""Ranks new rows. Accepted history has no outliers to hide among, so a few neighbours tell the most."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.checks.remote import Remote, mean_distances
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.prepare.spread import evenly

NEIGHBOURS = 5
REFERENCES = 5000
MEASURED = 1000
"""So many of the references show what distance is usual."""


@dataclass(frozen=True, eq=False)
class Nearness:
    remote: Remote
    references: Floats
    middle: float
    tail: Tail

    @classmethod
    def fit(cls, rows: Rows, remote: Remote) -> Self:
        references = remote.white(rows, evenly(rows.sample[~rows.empty[rows.sample]], REFERENCES))
        usual = _distances(evenly(references, MEASURED), references, True)
        middle = float(np.median(usual))
        return cls(remote, references, middle, Tail.fit(usual - middle))

    def read(self, rows: Rows, at: Ints) -> Floats:
        """In standard deviations above what is usual."""
        return self.tail.read(_distances(self.remote.white(rows, at), self.references, False) - self.middle)


def _distances(points: Floats, references: Floats, own: bool) -> Floats:
    count = min(NEIGHBOURS, len(references) - 1)
    blocks = [points[slice(*span)] for span in spans(len(points), 500_000 // len(references))]
    tasks = [(block, references, np.full(len(block), own), count) for block in blocks]
    return np.sqrt(np.concatenate([[], *run_blocks(mean_distances, tasks)]))
