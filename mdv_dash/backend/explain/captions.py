"""What the volume plot and the Mahalanobis plot say about a row, or that they cannot show its reason."""

from typing import TYPE_CHECKING

import numpy as np

from mdv_dash.backend.explain.records import ScaleReading
from mdv_dash.backend.wording import number, percent

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis

BAND = 3.0
BLANK = "This row has no measurements, so the plot says nothing about it."


def read_scales(analysis: "Analysis", row: int) -> ScaleReading:
    space = analysis.space
    profile = space.mdv.profile(row)
    k, z = profile["k"].to_numpy(), profile["z"].to_numpy()
    peak, jump = int(k[z.argmax()]), None
    above = "above the band at every scale" if (z > BAND).all() else "above the band"
    stands = f"V is {above}, most clearly at k = {peak:,}"
    if space.empty[row]:
        caption = BLANK
    elif analysis.group_of[row] >= 0:
        size = len(analysis.groups[analysis.group_of[row]].rows)
        if 2 * size <= k[0]:
            caption = f"The group of {size} is so small that V has jumped before the first scale, at k = {2 * size}."
        elif 2 * size > k[-1]:
            caption = (
                f"The scales end before k = {2 * size:,}, where V would reach beyond the group of {size:,}."
            )
        else:
            jump = 2 * size
            caption = (
                f"V jumps at k = {jump:,}, where its k/2 neighbours first reach beyond the group of {size:,}."
            )
        caption += f" {stands}." if z.max() > BAND else ""
    elif analysis.is_outlier[row] and (space.mdv.is_outlier_[row] or analysis.settings.cutoff == "paper"):
        caption = f"{stands}: it is much emptier around this row than around its neighbours."
    elif analysis.is_outlier[row]:
        shown = "the Mahalanobis plot" if _far(analysis, row) else "the columns"
        seen = (
            "V stays within the band" if z.max() <= BAND else "V leaves the band no more than for many rows"
        )
        caption = f"{seen}, so this plot cannot show the reason. See {shown}."
    elif z.max() <= BAND:
        caption = "V stays within the band at every scale: this row has as much company as its neighbours."
    elif space.mdv.is_outlier_[row]:
        caption = f"{stands}: this row lies where the data thin out, which alone does not flag it."
    else:
        share = space.cached("above the band", lambda: float(space.mdv.mdv3_.mean()))
        caption = (
            f"{stands}. That holds for {percent(share)} of the rows, mostly near an edge, and flags none."
        )
    return ScaleReading(profile, peak, jump, caption)


def distance_caption(analysis: "Analysis", row: int) -> str:
    if analysis.space.empty[row]:
        return BLANK
    robust = analysis.detect("robust_distance")
    far = _far(analysis, row)
    distance = (
        f"Its robust distance, {number(robust.scores[row])}, is {'beyond' if far else 'within'} the line"
    )
    if analysis.is_outlier[row]:
        if far:
            return f"{distance} at {number(robust.cutoff)}: it does not fit the shape of the majority."
        shown = "the volume plot" if analysis.space.mdv.is_outlier_[row] else "the columns"
        return f"{distance}, so this plot cannot show the reason. See {shown}."
    if not far:
        return f"{distance} at {number(robust.cutoff)}: it fits the shape of the majority."
    if analysis.population_of[row] >= 0:
        return f"{distance}, because it belongs to a separate population."
    return f"{distance}, as for {percent(float(np.mean(robust.is_outlier)))} of the rows. That alone does not flag it."


def _far(analysis: "Analysis", row: int) -> bool:
    robust = analysis.detect("robust_distance")
    return bool(robust.scores[row] > robust.cutoff)
