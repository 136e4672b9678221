"""The verdict with no row set aside: what “they were masking” is measured against, under any cutoff."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats, Ints

PREFIX = "unmasked_"


@dataclass(frozen=True, eq=False)
class AllRows:
    lines: Ints
    scores: Floats
    calibrated: Ints
    """The lines that this cutoff flags."""
    paper: Ints

    @classmethod
    def of(cls, analysis: Analysis) -> "AllRows":
        lines = analysis.table.lines
        flagged = (lines[analysis.rejudge(cutoff=cutoff).is_outlier] for cutoff in ("calibrated", "paper"))
        return cls(lines, analysis.detect("overall").scores, *flagged)

    def flagged(self, cutoff: str | float) -> Ints:
        return getattr(self, cutoff) if isinstance(cutoff, str) else self.lines[self.scores > cutoff]

    def to_arrays(self) -> dict[str, Any]:
        return {PREFIX + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "AllRows":
        return cls(*(arrays[PREFIX + field.name] for field in fields(cls)))
