"""What a column's name says about it. Patterns are matched against `words_of` the name."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.wording import listed

_THINGS = (
    "sample|specimen|subject|subj|patient|participant|respondent|student|pupil|record|row|case|serial|obs"
    "|observation"
)
_GROUPS = "batch|lot|site|plate|group|class|label|category|cluster|station|operator|machine|region|store"
_KINDS = (
    "school|teacher|child|person|family|household|hh|litter|animal|rat|mouse|cow|pig|chick|tree|plant|plot"
    "|block|rep|replicate|run|experiment|expt|tray|wafer|team|firm|company|clinic|hospital|cent(er|re)|inst"
    "|institution|lab|ward|zone|precinct|district|county|state|country|city|town|village|province|location"
    "|birthplace|sensor|device|channel|shift|sex|gender|race|ethnicity|marital|religion|occupation|industry"
    "|sector|brand|species|variety|colou?r|diet|treatment|treat|trt|arm|condition|cohort|stratum|strata|grade"
    "|status|type|method|season|rater|judge|charge|probe|gruppe|klasse|standort|schule|lote|groupe|grupo"
)
_NUMBERED = (
    f"{_THINGS}|{_GROUPS}|{_KINDS}|order|invoice|account|customer|employee|item|part|ticket|phone|line|flight"
    "|product|user|unit|test|study|id"
)
CODE = re.compile(
    r"(.* )?(id|uid|uuid|identifier|zip|postcode|barcode|sku|isbn|phone|fips|seqn|plz|kennung|c[oó]digo)"
    r"|id .*|(?!.*of )(.* )?\w*code|\w*[dfghnpstw](?<![ia]p)id|.*nummer|.+ nr|\w+(en|s)nr|num[eé]ro|número"
    rf"|(.* )?({_NUMBERED}) ?(id|no|nr|num|number|key|index)|{_THINGS}|{_GROUPS}"
)
"""Whole numbers so named are codes."""
KIND = re.compile(rf"{_KINDS}|.+ (type|status|group|category|class)")
"""Whole numbers so named are codes if they repeat: a charge may also be a price."""
PANDAS_INDEX = re.compile(r"unnamed 0( \d+)?|(index )?level \d|index")
INDEX = re.compile(rf"|{PANDAS_INDEX.pattern}|idx|key|no|nr|number|rownames")
REMARK = re.compile(r"(.* )?(notes?|comments?|remarks?|bemerkung(en)?|kommentar)")


def words_of(heading: str) -> str:
    """ "SampleID" and "sample_id" both become "sample id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading.replace("#", " no "))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def unique_names(headings: list[str]) -> tuple[list[str], list[str]]:
    """Name the unnamed columns and number the repeated ones, leaving the others. Also gives a note."""
    written, names = set(headings), {}
    repeats: Counter[str] = Counter()
    for place, heading in enumerate(headings):
        name = stem = heading or f"Column {place + 1}"
        while name in names or (name != heading and name in written):
            repeats[stem] += 1
            name = f"{stem} ({repeats[stem] + 1})"
        names[name] = heading
    changed = [name for name, heading in names.items() if name != heading]
    note = f"Columns with no name or a repeated one are called {listed(changed)}."
    return list(names), [note] if changed and any(written) else []


def ours_among(names: Iterable[str]) -> set[str]:
    """The columns that an earlier export added."""
    ours: set[str] = set()
    for name in names:
        if re.fullmatch(r"mdv_\w+" if ours else r"mdv_(score|overall|outlier)(_\d+)?", name):
            ours.add(name)
    return ours


def require_columns(wanted: Iterable[str], names: Iterable[str], purpose: str = "") -> None:
    known = dict.fromkeys(names)
    for name in wanted:
        if name not in known:
            close = get_close_matches(name, known, 1) or list(known)[:8]
            raise SettingsError(
                f"There is no column {name!r}{purpose}. Did you mean {' or '.join(map(repr, close))}?"
            )


def names_in(text: str, names: Iterable[str]) -> list[str]:
    """Split "Site, Depth" at its commas, but not at one that is part of a column's name."""
    known, pieces, found = set(names), text.split(","), []
    while pieces:
        joined = (",".join(pieces[:size]).strip() for size in range(len(pieces), 0, -1))
        runs = [run if run in known else run.strip('"') for run in joined]
        found.append(next((run for run in runs if run in known), runs[-1]))
        pieces = pieces[found[-1].count(",") + 1 :]
    return list(filter(None, found))
