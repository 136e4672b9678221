"""Flagged rows in, causes out: a short list that a person can read to the end."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Reason
from mdv_dash.backend.explain.difference import shared_labels
from mdv_dash.backend.explain.reasons import evidenced
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.verdict import NONE
from mdv_dash.backend.wording import count, listed

ERROR, RARE, REMARK = "probable error", "rare", "remark"
SHORT = 10
"""A longer list is shortened by joining what is least urgent. Errors with a known cause stay apart."""
REMARKS = 2
CLEAREST = 3
"""So many of the worst errors are never joined to make the list short."""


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
    unexplained = judged.verdict.check[flagged] == NONE
    reasons, episodes = evidenced(judged.verdict), _episodes(judged)
    remarks = _remarks(judged)
    if unexplained.any():
        text = f"{_have(flagged[unexplained])} a score above {judged.chosen}, and no other evidence."
        remarks.insert(
            0,
            Finding(
                flagged[unexplained],
                text,
                f"above {judged.chosen}",
                RARE,
                judged.kinds[flagged[unexplained][0]],
                [],
            ),
        )
    room, found = SHORT - len(remarks), []
    for is_error in (True, False):
        own = [row for row in flagged[~unexplained].tolist() if reasons[row].is_error == is_error]
        for detail in (3, 2, 1, 0):
            causes: dict[Hashable, list[int]] = defaultdict(list)
            for place, row in enumerate(own):
                causes[
                    _cause(
                        judged,
                        row,
                        reasons[row],
                        episodes.get(row),
                        3 if is_error and place < CLEAREST else detail,
                    )
                ].append(row)
            if len(causes) + len(found) <= room - is_error:
                break
        found += [_finding(judged, np.array(rows), reasons) for rows in causes.values()]
    spare = [f for f in found[room - 1 :] if len(found) > room and f.sort != ERROR]
    if len(spare) > 1:
        rows, columns = (
            np.concatenate([f.rows for f in spare]),
            list(dict.fromkeys(name for f in spare for name in f.columns[:1])),
        )
        text = f"{len(rows):,} more rows are rare, each in a way of its own, in {listed(columns)}."
        found[-len(spare) :] = [Finding(rows, text, "other rare rows", RARE, spare[0].kind, columns)]
    return found + remarks


def _cause(judged: Judgement, row: int, reason: Reason, episode: int | None, detail: int) -> Hashable:
    """Equal for rows of one finding. With less `detail`, more rows share one."""
    if reason.correction and reason.cells:
        return reason.cause
    if judged.group_of[row] >= 0:
        return "group", judged.group_of[row]
    if episode is not None and detail > 1 and not reason.correction:
        return "episode", episode
    # Misses of one column share a cause only as far as is known; a rule or a spelling is a cause.
    if judged.evidence[judged.check_of(row)[0]].cells is None or detail in (1, 2):
        return reason.cause
    return row if detail == 3 else reason.columns[0]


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
    sort, kind = (
        ERROR if 2 * sum(reason.is_error for reason in own) >= len(own) else RARE,
        judged.kinds[rows[0]],
    )
    columns = list(dict.fromkeys(name for reason in own for name in reason.columns[:1]))
    name = judged.table.row_names(rows[:1])[0]
    if len(rows) == 1:
        return Finding(rows, f"{name}: {first.text}", first.brief, sort, kind, first.columns)
    ((cause, sharing),) = Counter(reason.cause for reason in own).most_common(1)
    alike, who = sharing == len(rows), _have(rows)
    if sharing < 0.75 * len(rows):
        cause = f"unusual values of {listed(columns)}"
    elif not alike:
        who = f"{sharing:,} of these {who}"
    sentences = [f"{who} {cause}{_when(judged, rows)}.", shared_labels(judged.table, rows, columns)]
    telling = [part for part in first.text.split(". ") if first.columns and first.columns[0] in part]
    if judged.group_of[rows[0]] < 0 and telling:
        sentences.append(f"The clearest is {name}: {telling[0].removesuffix('.')}.")
    return Finding(
        rows,
        " ".join(filter(None, sentences)),
        cause,
        sort,
        kind,
        first.columns if alike and len(columns) == 1 else columns,
    )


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
        found[REMARKS - 1 :] = [
            Finding(
                np.unique(np.concatenate([f.rows for f in rest])),
                text,
                f"{len(rest):,} more remarks",
                REMARK,
                REMARK,
                columns,
            )
        ]
    return found
