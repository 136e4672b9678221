"""Any row in words. A sentence gives evidence in the user's units, and claims no cause."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Check, Reason, typical_cells
from mdv_dash.backend.checks.tail import stand_apart
from mdv_dash.backend.explain.difference import shared_labels
from mdv_dash.backend.explain.slips import with_slip
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.verdict import NONE
from mdv_dash.backend.wording import count, listed, number_near

FAR = 2.5
"""A cell this many spreads out is worth a mention."""


def reasons(judged: Judgement, at: Ints) -> list[Reason]:
    found = evidenced(judged, np.unique(at[judged.verdict.check[at] != NONE]))
    return [_in_context(judged, row, found.get(row) or _unremarkable(judged, row)) for row in at.tolist()]


def evidenced(judged: Judgement, at: Ints) -> dict[int, Reason]:
    """The words of the check that flags each of these rows, with any slip that would explain it."""
    found: dict[int, Reason] = {}
    for place, (check, evidence) in enumerate(judged.evidence.items()):
        if len(own := at[judged.verdict.check[at] == place]):
            found |= zip(own.tolist(), check.reasons(judged.rows, own, evidence), strict=True)
        progress.checkpoint()
    return found | _slips(judged, found)


def _slips(judged: Judgement, found: dict[int, Reason]) -> dict[int, Reason]:
    """A cell that stands apart from all milder misses is a probable error, and may be a known slip."""
    quantities = {quantity.name: quantity for quantity in judged.rows.quantities}
    places = {name: place for place, name in enumerate(quantities)}
    cells = {
        row: list(reason.cells) for row, reason in found.items() if reason.cells and not reason.correction
    }
    blamed, apart = defaultdict(list), set()
    for row, own in cells.items():
        for place, cell in enumerate(own):
            blamed[places[cell.column]].append((row, place))
    for check, evidence in judged.evidence.items():
        for column, pairs in blamed.items() if evidence.cells is not None else ():
            # One wrong cell spoils what the rest of its row says of another.
            missed = [
                (row, place)
                for row, place in pairs
                if (check.judges_alone or len(cells[row]) == 1) and row in _gross(judged, check, column)
            ]
            expected = check.cells(judged.rows, column, np.array(missed)[:, 0]) if missed else []
            for (row, place), cell in zip(missed, expected, strict=True):
                apart.add(row)
                if cell.high - cell.low < cells[row][place].high - cells[row][place].low:
                    cells[row][place] = cell
    gross = {row: replace(found[row], is_error=judged.group_of[row] < 0) for row in apart}
    return {row: with_slip(reason, cells[row], quantities) for row, reason in gross.items()}


@remembered
def _gross(judged: Judgement, check: Check, column: int) -> set[int]:
    cells = judged.evidence[check].cells
    assert cells is not None
    return set(
        np.flatnonzero(
            stand_apart(cells[:, column]) & (np.abs(cells[:, column]) > judged.rows.cutoff + 1.5)
        ).tolist()
    )


def _unremarkable(judged: Judgement, row: int) -> Reason:
    """Why no check flags a row."""
    rows = judged.rows
    if not rows.width:
        return Reason(
            "Nothing stands out. Its categories go together as they do in other rows.", "ordinary", []
        )
    if rows.empty[row]:
        return Reason("Every measurement of this row is blank, so it cannot be judged.", "all blank", [])
    column = int(np.nanargmax(np.abs(rows.z[row])))
    (cell,) = typical_cells(rows, row, [column])
    if cell.low <= cell.observed <= cell.high:
        text, brief = "Nothing stands out. All its values are in their typical ranges.", "no clear reason"
    else:
        usual = rows.quantities[column].say_range(cell.low, cell.high)
        text = f"Its least typical value is {cell.column}, {rows.say(row, column)} ({usual})."
        brief = f"{cell.column} {'high' if cell.deviation > 0 else 'low'}"
        text = (
            f"Nothing stands out. {text}"
            if abs(cell.deviation) < FAR
            else f"Not unusual enough to flag. {text} {_excuse(judged, row, column)}"
        )
    if judged.is_outlier[row]:
        return Reason(
            text.partition(". ")[2],
            brief,
            [cell.column],
            f"a score above {judged.chosen}, and no other evidence",
        )
    return Reason(text, "ordinary", [cell.column])


def _excuse(judged: Judgement, row: int, column: int) -> str:
    for check, evidence in judged.evidence.items():
        if check.vouches and evidence.cells is not None and abs(evidence.cells[row, column]) < FAR:
            return f"That is usual for {check.vouches}."
    z = judged.rows.z[:, column] * np.sign(judged.rows.z[row, column])
    further = int(np.count_nonzero(z > z[row]))
    rank = (
        f"Only {count(further, 'row')} of {len(z):,} {'goes' if further == 1 else 'go'} further"
        if further
        else f"No row of {len(z):,} goes further"
    )
    return f"{rank}, but milder values lead up to it, so it may just be the end of the column's tail."


def _in_context(judged: Judgement, row: int, reason: Reason) -> Reason:
    """With what the chosen cutoff makes of it, what its group shares, and what it lacks."""
    sentences, flagged, rows = [reason.text], judged.is_outlier[row], judged.rows
    if flagged != (judged.verdict.check[row] != NONE):
        score, cutoff = judged.ruling.scores[row], judged.ruling.cutoff
        step = 10 * max(abs(score - cutoff), 1e-4)
        sentences.insert(
            0,
            f"Its score, {number_near(score, step)}, is {'above' if flagged else 'not above'} {judged.chosen} of "
            f"{number_near(cutoff, step)}; the calibrated cutoff would {'not ' if flagged else ''}flag it.",
        )
    if judged.group_of[row] >= 0:
        sentences.append(_shared(judged, int(judged.group_of[row])))
    if not rows.empty[row] and (blank := missing(judged, row)):
        sentences.append(f"Blank, and not counted: {listed(blank)}.")
    return replace(reason, text=" ".join(filter(None, sentences)))


@remembered
def _shared(judged: Judgement, group: int) -> str:
    return shared_labels(judged.table, np.flatnonzero(judged.group_of == group))


def missing(judged: Judgement, row: int) -> list[str]:
    rows = judged.rows
    return [
        rows.quantities[column].name for column in np.flatnonzero(np.isnan(rows.written[row, : rows.width]))
    ]
