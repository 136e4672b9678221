"""What every detector returns."""

from dataclasses import dataclass

from mdv_dash.backend.arrays import Bools, Floats


@dataclass(frozen=True)
class Detection:
    """One finite score per row, higher meaning stranger, and the cutoff that the method chose."""

    scores: Floats
    cutoff: float
    note: str = ""
    """The parameters it ran with, or a caveat, as a sentence for the screen."""

    @property
    def is_outlier(self) -> Bools:
        return self.scores > self.cutoff
