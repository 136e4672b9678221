"""Flagged rows in, causes out: a short list that a person can read to the end."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Reason
from mdv_dash.backend.explain.difference import shared_labels
from mdv_dash.backend.explain.reasons import evidenced
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.verdict import NONE
from mdv_dash.backend.wording import count, listed

ERROR, RARE, REMARK = "probable error", "rare", "remark"
SHORT = 10
"""A longer list is shortened by joining what is least urgent. Errors with a known cause stay apart."""
REMARKS = 2
CLEAREST = 3
"""So many of the worst rows are never joined to far milder ones."""


class Detail(IntEnum):
    """What keeps rows in findings of their own. Less of it makes a shorter list."""

    ROW, EPISODE, CAUSE, COLUMN = 3, 2, 1, 0


@dataclass(frozen=True, eq=False)
class Finding:
    """Rows that share a cause."""

    rows: Ints = field(repr=False)
    """Their positions, the clearest first."""
    text: str
    brief: str
    sort: str
    """"probable error"; "rare", which may well be true; or "remark", whose rows are not flagged for it."""
    kind: str
    columns: list[str]


def find(judged: Judgement) -> list[Finding]:
    """Probable errors, then rare rows, each by their highest score; then remarks."""
    flagged = np.flatnonzero(judged.is_outlier)
    flagged = flagged[np.argsort(-judged.verdict.scores[flagged], kind="stable")]
    explained = judged.verdict.check[flagged] != NONE
    reasons, last = evidenced(judged.verdict), _remarks(judged)
    if len(rows := flagged[~explained]):
        text = f"{_have(rows)} a score above {judged.chosen}, and no other evidence."
        last.insert(0, Finding(rows, text, f"above {judged.chosen}", RARE, judged.kinds[rows[0]], []))
    room = SHORT - len(last)
    found: list[Finding] = []
    for is_error in (True, False):
        own = [row for row in flagged[explained].tolist() if reasons[row].is_error == is_error]
        for detail in Detail:
            if len(causes := _by_cause(judged, own, reasons, detail)) + len(found) <= room - is_error:
                break
        found += [_finding(judged, np.array(rows), reasons) for rows in causes]
    if len(spare := [f for f in found[room - 1 :] if len(found) > room and f.sort != ERROR]) > 1:
        rows, columns = np.concatenate([f.rows for f in spare]), _first_columns(spare)
        text = f"{len(rows):,} more rows are rare, each in a way of its own, in {listed(columns)}."
        found[-len(spare) :] = [Finding(rows, text, "other rare rows", RARE, spare[0].kind, columns)]
    return found + last


def _by_cause(
    judged: Judgement, own: list[int], reasons: dict[int, Reason], detail: Detail
) -> list[list[int]]:
    """`own` and each list are in descending order of score."""
    episodes, causes = _episodes(judged) if detail >= Detail.EPISODE else {}, defaultdict(list)
    for row in own:
        reason = reasons[row]
        cause: Hashable = reason.cause
        if reason.correction:
            pass  # The same cure is the same cause.
        elif judged.group_of[row] >= 0:
            cause = "group", judged.group_of[row]
        elif row in episodes:
            cause = "episode", episodes[row]
        elif _is_miss(judged, row):
            cause = "miss", reason.columns[0] if detail == Detail.COLUMN else reason.cause
        causes[cause].append(row)
    found, scores = [], judged.verdict.scores
    for cause, rows in causes.items():
        # Misses in one column may be unrelated, so just two stay apart, as does a far worse one.
        if isinstance(cause, tuple) and cause[0] == "miss":
            while len(rows) > 1 and (
                (detail == Detail.ROW and len(rows) == 2)
                or (rows[0] in own[:CLEAREST] and scores[rows[0]] > 1.3 * scores[rows[1]])
            ):
                found.append([rows.pop(0)])
        found.append(rows)
    return sorted(found, key=lambda rows: -scores[rows[0]])


def _is_miss(judged: Judgement, row: int) -> bool:
    return list(judged.evidence.values())[judged.verdict.check[row]].cells is not None


def _first_columns(found: Iterable[Finding | Reason]) -> list[str]:
    return list(dict.fromkeys(name for item in found for name in item.columns[:1]))


@remembered
def _episodes(judged: Judgement) -> dict[int, int]:
    """The flagged rows that follow each other in a series, each with the number of its run."""
    if not judged.rows.has_series:
        return {}
    order, ids = judged.rows.series
    places = np.flatnonzero(
        np.r_[judged.is_outlier, np.zeros(len(judged.rows) - len(judged.table), bool)][order]
    )
    runs = np.cumsum(np.r_[True, (np.diff(places) > 1) | (np.diff(ids[places]) != 0)][: len(places)])
    long = np.bincount(runs)[runs] > 1
    return dict(zip(order[places[long]].tolist(), runs[long].tolist(), strict=True))


def _finding(judged: Judgement, rows: Ints, reasons: dict[int, Reason]) -> Finding:
    first, own = reasons[rows[0]], [reasons[row] for row in rows]
    sort, kind, columns = ERROR if first.is_error else RARE, judged.kinds[rows[0]], _first_columns(own)
    name = judged.table.row_names(rows[:1])[0]
    if len(rows) == 1:
        return Finding(rows, f"{name}: {first.text}", first.brief, sort, kind, first.columns)
    ((cause, sharing),) = Counter(reason.cause for reason in own).most_common(1)
    alike, who = sharing == len(rows), _have(rows)
    if sharing < 0.75 * len(rows):
        cause = f"unusual values of {listed(columns)}"
    elif not alike:
        who = f"Of {len(rows):,} rows, {sharing:,} have"
    cause = cause.replace(" for its ", " for their ")
    sentences = [f"{who} {cause}{_when(judged, rows)}.", shared_labels(judged.table, rows, columns)]
    telling = [
        part for part in re.split(r"\. (?![^“]*”)", first.text) if first.columns and first.columns[0] in part
    ]
    if judged.group_of[rows[0]] < 0 and telling:
        clause = re.sub("^(It|Another) ", lambda opening: opening[0].lower(), telling[0]).removesuffix(".")
        sentences.append(f"The clearest is {name}: {clause}.")
    elif judged.group_of[rows[0]] < 0:
        sentences.append(f"The first is {name}.")
    columns = first.columns if alike and len(columns) == 1 else columns
    return Finding(rows, " ".join(filter(None, sentences)), cause, sort, kind, columns)


def _have(rows: Ints) -> str:
    return f"{count(len(rows), 'row')} {'has' if len(rows) == 1 else 'have'}"


def _when(judged: Judgement, rows: Ints) -> str:
    """The stretch of time that the rows keep to, if chance would scatter them more widely."""
    time = judged.rows.time
    if time is None or np.isnan(time[rows]).any():
        return ""
    first, last = time[rows].min(), time[rows].max()
    share = np.mean((time[: len(judged.table)] >= first) & (time[: len(judged.table)] <= last))
    if share > 0.5 or len(rows) * share ** (len(rows) - 1) > 0.02:
        return ""
    say = judged.rows.say_time
    return f", all at {say(first)}" if first == last else f", from {say(first)} to {say(last)}"


def _remarks(judged: Judgement) -> list[Finding]:
    remarks = [
        remark
        for check, evidence in judged.evidence.items()
        for remark in check.remarks(judged.rows, evidence)
    ]
    own = [(remark, rows) for remark in remarks if len(rows := remark.rows[remark.rows < len(judged.table)])]
    found = [Finding(rows, remark.text, remark.brief, REMARK, REMARK, remark.columns) for remark, rows in own]
    if len(found) > REMARKS:
        rest = found[REMARKS - 1 :]
        text = " ".join(finding.text for finding in rest[:3]) + (
            f" There are {len(rest) - 3:,} more like these." if rest[3:] else ""
        )
        columns = list(dict.fromkeys(name for finding in rest for name in finding.columns))
        rows = np.unique(np.concatenate([finding.rows for finding in rest]))
        found[REMARKS - 1 :] = [Finding(rows, text, f"{len(rest):,} more remarks", REMARK, REMARK, columns)]
    return found
