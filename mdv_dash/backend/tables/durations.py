"""Read 1:56:40 and its kin, as stopwatches, spreadsheets and pandas write them."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.tables.cells import captured, matches

_SECONDS = r"[0-5]\d(?:[.,]\d+)?"
_FORMS = [
    rf"(?i)^(?P<sign>-)?{form}$"
    for form in (
        rf"(?:(?P<d>\d+) days?,? \+?)?(?P<h>\d+):(?P<m>[0-5]\d):(?P<s>{_SECONDS})(?: ?(?P<half>[ap])m)?",
        r"(?P<h>\d\d?):(?P<m>[0-5]\d) ?(?P<half>[ap])m",
        r"(?P<d>\d+) days",
        r"P(?:(?P<d>\d+)D)?T(?:(?P<h>\d+)H)?(?:(?P<m>\d+)M)?(?:(?P<s>\d+(?:\.\d+)?)S)?",
        r"(?P<h>\d+) ?h ?(?P<m>\d\d?) ?m(?:in)?(?: ?(?P<s>\d\d?) ?s)?",
        r"(?P<m>\d+) ?m(?:in)? ?(?P<s>\d\d?(?:\.\d+)?) ?s",
        rf"(?P<m>\d+):(?P<s>{_SECONDS})",
    )
]
DURATION = re.compile("(?i)" + "|".join(re.sub(r"\?P<\w+>", "?:", form[4:]) for form in _FORMS))


class Durations(NamedTuple):
    values: Floats
    """NaN where blank or something else."""
    form: str
    """ "seconds", "clock" for seconds since midnight, or "sixtieths" where 7:30 is 7.5 hours or minutes."""


def read_durations(text: pa.Array) -> Durations:
    seconds, clock = np.full(len(text), np.nan), False
    for form in _FORMS:
        if not (fits := matches(text, form)).any():
            continue
        found = pc.extract_regex(text.filter(fits), form)
        days, hours, minutes, rest = (captured(found, group, 0) for group in "dhms")
        if "half" in found.type.names and (half := matches(found.field("half"), ".")).any():
            hours = np.where(half, hours % 12 + 12 * matches(found.field("half"), "[pP]"), hours)
            clock |= half.mean() > 0.5
        sign, time = 1 - 2 * matches(found.field("sign"), "-"), hours * 3600 + minutes * 60 + rest
        # pandas and Python write minus one hour as "-1 days +23:00:00".
        seconds[fits] = np.where(days > 0, sign * days * 86_400 + time, sign * time)
    if matches(text, r"^-?\d+:\d\d$").sum() == np.isfinite(seconds).sum():
        return Durations(seconds / 60, "sixtieths")
    return Durations(seconds, "clock" if clock else "seconds")
