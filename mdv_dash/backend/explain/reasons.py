"""Any row in words. A sentence gives evidence in the user's units, and claims no cause."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Cell, Reason, typical_cells
from mdv_dash.backend.checks.tail import stand_apart
from mdv_dash.backend.explain.difference import shared_labels
from mdv_dash.backend.explain.slips import with_slip
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.verdict import NONE, Verdict
from mdv_dash.backend.wording import count, listed, number_near

FAR = 2.5
"""A cell this many spreads out is worth a mention."""


def reasons(judged: Judgement, at: Ints) -> list[Reason]:
    found = evidenced(judged.verdict) if (judged.verdict.check[at] != NONE).any() else {}
    return [_in_context(judged, row, found.get(row) or _unremarkable(judged, row)) for row in at.tolist()]


@remembered
def evidenced(verdict: Verdict) -> dict[int, Reason]:
    """For each flagged row of the table, the words of its check, with any slip that would explain it."""
    found: dict[int, Reason] = {}
    for place, (check, evidence) in enumerate(verdict.evidence.items()):
        if len(own := np.flatnonzero(verdict.check[: verdict.rows.new or None] == place)):
            found |= zip(own.tolist(), check.reasons(verdict.rows, own, evidence), strict=True)
        progress.checkpoint()
    gross = _gross(verdict, found)
    found |= {row: replace(found[row], is_error=verdict.group[row] < 0) for row in gross}
    quantities = {quantity.name: quantity for quantity in verdict.rows.quantities}
    slips = {row: with_slip(found[row], cells, quantities) for row, cells in gross.items()}
    # Among many wild values of one column, a few will fit some slip by chance.
    lone = [row for row in gross if verdict.group[row] < 0]
    wild = Counter((gross[row][0].column, bool(slips[row].correction)) for row in lone)
    return found | {
        row: slips[row]
        for row, (cell, *_) in gross.items()
        if wild[cell.column, False] <= 3 + wild[cell.column, True]
    }


def _gross(verdict: Verdict, found: dict[int, Reason]) -> dict[int, list[Cell]]:
    """The rows with a cell that stands apart from milder misses: their cells, against the sharpest guess."""
    places = {quantity.name: place for place, quantity in enumerate(verdict.rows.quantities)}
    cells = {row: list(reason.cells) for row, reason in found.items() if not reason.correction}
    blamed, gross = defaultdict(list), {}
    for row, own in cells.items():
        for place, cell in enumerate(own):
            blamed[places[cell.column]].append((row, place))
    for check, evidence in verdict.evidence.items():
        if evidence.cells is None:
            continue
        for column, pairs in blamed.items():
            deviates = evidence.cells[:, column]
            apart = stand_apart(deviates) & (np.abs(deviates) > verdict.rows.cutoff + 1.5)
            # One wrong cell spoils what the rest of its row says of another.
            missed = [
                (row, place)
                for row, place in pairs
                if apart[row] and (check.judges_alone or len(cells[row]) == 1)
            ]
            expected = check.cells(verdict.rows, column, np.array(missed)[:, 0]) if missed else []
            for (row, place), cell in zip(missed, expected, strict=True):
                gross[row] = cells[row]
                cells[row][place] = min(cells[row][place], cell, key=lambda cell: cell.high - cell.low)
    return gross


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
        brief = f"{cell.column} {cell.side}"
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
            f"Its score, {number_near(score, step)}, is {'above' if flagged else 'not above'} "
            f"{judged.chosen} of {number_near(cutoff, step)}; the calibrated cutoff would "
            f"{'not ' if flagged else ''}flag it.",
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
