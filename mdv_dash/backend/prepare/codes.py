"""Numbers that stand for "no answer", such as -999. They hide each other unless they are set aside first."""

import re

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.prepare.spread import quantiles

_CODE = re.compile(r"-1|-?(9+[0-9]?|[6-8]9{2,}|8{2,}|7{2,}|32767|32768)(\.9+)?")


def looks_like_code(value: float) -> bool:
    text = f"{value:.10g}"
    return bool(_CODE.fullmatch(text)) and (value < 0 or text[-1] in "789")


def codes_of(ordered: Floats) -> list[float]:
    """Values at either end of a sorted column that look like codes, with a gap between them and the rest."""
    levels = np.unique(ordered)
    ends = np.unique(np.r_[levels[:8], levels[-8:]]).tolist()
    suspects = [value for value in ends if looks_like_code(value) and not 0 < value < np.median(ordered)]
    rest = ordered[~np.isin(ordered, suspects)]
    if not suspects or len(rest) < 5:
        return []
    low, high = quantiles(rest, [0.02, 0.98])
    width = high - low
    # A code is all alone out there: in a long tail, 999 has company.
    return [
        code
        for code in suspects
        if max(low - code, code - high)
        > (0 if code < 0 <= rest[0] and (rest[0] >= 1 or width > 20 * -code) else max(0.6 * width, 1))
        and np.count_nonzero(np.abs(rest - code) < 0.3 * abs(code)) <= np.count_nonzero(ordered == code) / 5
    ]
