"""A case in words. Sentences give evidence in the user's units and claim no cause."""

from typing import TYPE_CHECKING

import numpy as np

from mdv_dash.backend.explain.cases import FAR, Case
from mdv_dash.backend.explain.cells import cells_of, direction, quoted, typical_range
from mdv_dash.backend.explain.records import Cell, Reason
from mdv_dash.backend.explain.typical import ordinary_rows
from mdv_dash.backend.space import Space
from mdv_dash.backend.tables.notes import listed
from mdv_dash.backend.tables.table import as_text
from mdv_dash.backend.verdict.rule import BROKEN, EXTREME
from mdv_dash.backend.wording import number_near

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis

QUOTED = 3
"""The most cells that one reason quotes in full."""


def reason(analysis: "Analysis", case: Case) -> Reason:
    space, row = analysis.space, case.row
    if space.empty[row]:
        return Reason("Every measurement of this row is blank, so it cannot be judged.", "all blank", [])
    named = case.named or [int(case.ranked[0])]
    cells = cells_of(space, row, case.judge.typical, case.expected, named, case.blamed)
    if not case.blamed:
        sentences, brief = _unremarkable(analysis, case, cells[0])
    elif analysis.group_of[row] >= 0:
        group = analysis.groups[analysis.group_of[row]]
        sentences, brief = [f"One of {group.text}"], direction(group.difference.cells[0])
    else:
        sentences, brief = _faults(space, cells, int(analysis.verdict.kinds[row]))
    if case.slip:
        sentences, brief = [*sentences, case.slip.advice], case.slip.brief
    if bool(case.blamed) != analysis.is_outlier[row]:
        sentences.insert(0, _overruled(analysis, row))
    sentences += _context(analysis, row)
    # The partners of an extreme value only say what to expect; they are not part of the fault.
    alone = analysis.group_of[row] >= 0 or analysis.verdict.kinds[row] == EXTREME
    columns = [space.columns[c] for c in (case.blamed if alone and case.blamed else named)]
    return Reason(" ".join(sentences), brief, columns)


def _faults(space: Space, cells: list[Cell], kind: int) -> tuple[list[str], str]:
    blamed, partners = [c for c in cells if c.responsible], [c for c in cells if not c.responsible]
    first, others = blamed[0], blamed[1:]
    lonely = [] if kind in (EXTREME, BROKEN) else ["No ordinary row is close to this one."]
    if len(blamed) > QUOTED:
        most = listed([_aside(space, cell, kind) for cell in blamed[:2]])
        text = f"It is out of line in {len(blamed):,} of {len(space.columns):,} columns, most of all {most}."
        return [text], f"{direction(first)}, {len(others)} more"

    opening = f"{first.column} is {quoted(space, first, first.observed)}"
    expected = f"{_given(space, partners)}, about {quoted(space, first, first.expected)} is expected"
    if _within(first) or kind == BROKEN or (kind != EXTREME and partners and not others):
        sentences, side = [f"{opening}; {expected}."], "higher" if first.deviation > 0 else "lower"
        brief = f"{first.column} {side} than expected"
        if len(partners) == 1:
            brief = f"{direction(first)} for {partners[0].column}"
            if not others and _within(first) and _within(partners[0]):
                sentences.append("Each value is ordinary alone, but not the two together.")
    else:
        sentences, brief = [f"{opening}; it is {typical_range(space, first)}."], direction(first)
        if partners and not others:
            sentences.append(f"{expected[0].upper()}{expected[1:]}.")
    if others:
        sentences.append(f"Also out of line: {listed([_aside(space, cell, kind) for cell in others])}.")
        brief = f"{direction(first)}, {direction(others[0]) if len(others) == 1 else '2 more'}"
    return lonely + sentences, brief


def _given(space: Space, partners: list[Cell]) -> str:
    """What an expected value rests on."""
    if not partners or len(partners) > 5:
        return "given the other columns"
    names = listed([cell.column for cell in partners])
    if len(partners) == 1:
        return f"with {names} at {quoted(space, partners[0], partners[0].observed)}"
    if len(partners) == 2 < len(space.columns) - 1:
        return f"given the other columns (mainly {names})"
    return f"given {names}"


def _aside(space: Space, cell: Cell, kind: int) -> str:
    expected = f"about {quoted(space, cell, cell.expected)} expected"
    usual = expected if kind == BROKEN or _within(cell) else typical_range(space, cell)
    return f"{cell.column} ({quoted(space, cell, cell.observed)}; {usual})"


def _within(cell: Cell) -> bool:
    slack = 1e-9 * (cell.high - cell.low)
    return cell.low - slack <= cell.observed <= cell.high + slack


def _unremarkable(analysis: "Analysis", case: Case, cell: Cell) -> tuple[list[str], str]:
    """Why a row under the calibrated cutoff is not flagged."""
    space, flagged = analysis.space, analysis.is_outlier[case.row]
    value = f"{cell.column}, {quoted(space, cell, cell.observed)} ({typical_range(space, cell)})"
    detail = (
        "All its values are in their typical ranges."
        if _within(cell)
        else f"Its least typical value is {value}."
    )
    if flagged:
        return [detail], "no clear reason" if _within(cell) else direction(cell)
    if case.tangled and case.evidence > analysis.verdict.cutoff - 1:
        return [
            "Not unusual enough to flag, though its values do not fit together as well as most.",
            detail,
        ], "ordinary"
    if _within(cell) or abs(cell.deviation) < FAR:
        return ["Nothing stands out.", detail], "ordinary"
    excuse = "Values that far out are to be expected in a table like this."
    if case.judge.norm.tails.cautious.skew[case.ranked[0]] * cell.deviation > 1:
        excuse = "That column has a long tail, in which such values are to be expected."
    return ["Not unusual enough to flag.", detail, excuse], "ordinary"


def _overruled(analysis: "Analysis", row: int) -> str:
    """For a row on which the chosen cutoff and the calibrated one disagree."""
    flagged = analysis.is_outlier[row]
    if analysis.settings.cutoff == "paper":
        score, cutoff, rule = analysis.space.mdv.scores_[row], 3.0, "Its MDV score"
        whose = "the paper's cutoff"
    else:
        score, cutoff, rule, whose = analysis.verdict.scores[row], analysis.cutoff, "Its score", "your cutoff"
    step = max(abs(score - cutoff), 1e-4)
    return (
        f"{rule}, {number_near(score, 10 * step)}, is {'above' if flagged else 'not above'} {whose} of "
        f"{number_near(cutoff, 10 * step)}; the calibrated cutoff would {'not ' if flagged else ''}flag it."
    )


def _context(analysis: "Analysis", row: int) -> list[str]:
    """Whom the row is compared with, and what it lacks."""
    space, sentences = analysis.space, []
    if (within := analysis.settings.within) and (batch := as_text(space.table.cells[within].iloc[row])):
        sentences.append(f"It is compared with the rows that have {within} “{batch[:40]}”.")
    if analysis.populations:
        size = len(ordinary_rows(space, int(analysis.verdict.population[row])))
        sentences.append(f"It is compared with the population of {size:,} rows that it is nearest to.")
    if missing := [space.columns[c] for c in np.flatnonzero(space.blank[row])]:
        sentences.append(f"Blank, and not counted: {listed(missing)}.")
    return sentences
