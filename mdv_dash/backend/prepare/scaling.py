"""Put every column on one scale, so that its units do not matter, and take it back."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats, Ints

NORMAL_RANGE = 3.2897
"""The width of the middle 90% of a normal distribution, in standard deviations."""
OWN_CENTRE, OWN_SPREAD = 5, 30
"""The values a batch needs to have a centre, and a spread, of its own."""
FARTHEST = 1e9
"""Scaled values stop here, so that a cell such as 1e300 cannot overflow a squared distance."""


def centre_and_spread(values: Floats, method: str = "robust") -> tuple[float, float]:
    """Of values without blanks. The robust spread is the standard deviation if they are normal."""
    if method == "none":
        return 0.0, 1.0
    low, centre, high = np.quantile(values, [0.05, 0.5, 0.95])
    offsets = values - centre
    if not offsets.any():
        return float(centre), 0.0
    if method == "standard":
        size = np.abs(offsets).max()
        offsets = np.sort(offsets) / size  # Sorted, so that the sums do not depend on the order of the rows.
        return float(centre + size * offsets.mean()), float(size * offsets.std())
    if high > low:
        return float(centre), float(high - low) / NORMAL_RANGE
    # Nearly always one value: the usual step away from it is all the scale there is.
    return float(centre), float(np.median(np.abs(offsets[offsets != 0])))


@dataclass(frozen=True)
class Scale:
    """One column's way from the user's units to spreads. `batch` picks the centre and the spread."""

    centres: Floats
    spreads: Floats
    log: bool = False
    knee: float = 0.0
    """With values of zero or less, the log gives way to a curve that is straight below this size."""

    @classmethod
    def fit(cls, values: Floats, method: str, log: bool, batches: Ints | None) -> "Scale":
        known = ~np.isnan(values)
        values = values[known]
        knee = float(np.quantile(np.abs(values[values != 0]), 0.05)) if log and values.min() <= 0 else 0.0
        bent = cls(np.zeros(1), np.ones(1), log, knee).forward(values)
        if batches is None:
            centre, spread = centre_and_spread(bent, method)
            return cls(np.array([centre]), np.array([spread or 1.0]), log, knee)

        by_batch, every = pd.Series(bent).groupby(batches[known]), np.arange(batches.max() + 1)
        counts = by_batch.size().reindex(every, fill_value=0).to_numpy()
        centres = np.where(counts >= OWN_CENTRE, by_batch.median().reindex(every), np.median(bent))
        spreads = np.full(len(every), centre_and_spread(bent - centres[batches[known]], method)[1] or 1.0)
        for batch in np.flatnonzero(counts >= OWN_SPREAD):
            spreads[batch] = centre_and_spread(bent[by_batch.indices[batch]], method)[1] or spreads[batch]
        return cls(centres, spreads, log, knee)

    def forward(self, values: Floats, batch: Ints | int = 0) -> Floats:
        with np.errstate(all="ignore"):
            if self.log:
                values = np.arcsinh(values / self.knee) if self.knee else np.log(values)
            return (values - self.centres[batch]) / self.spreads[batch]

    def back(self, scaled: Floats, batch: Ints | int = 0) -> Floats:
        with np.errstate(over="ignore"):
            values = scaled * self.spreads[batch] + self.centres[batch]
            if self.log:
                return self.knee * np.sinh(values) if self.knee else np.exp(values)
        return values


def is_strongly_skewed(values: Floats) -> bool:
    """Whether the upper tail is over four times as long as the lower, and a log could even them."""
    values = values[~np.isnan(values)]
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    return bool(len(values) >= 20 and low >= 0 and middle > low and high - middle > 4 * (middle - low))
