"""What the volume plot and the Mahalanobis plot say about a row, or that they cannot show its reason."""

from typing import TYPE_CHECKING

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
    stands = (
        f"V is above the band{' at every scale' if (z > BAND).all() else ''}, most clearly at k = {peak:,}"
    )
    if space.empty[row]:
        caption = BLANK
    elif analysis.group_of[row] >= 0:
        size = len(analysis.groups[analysis.group_of[row]].rows)
        beyond = f"k = {2 * size:,}, where it first has to reach beyond the group of {size:,}"
        if 2 * size <= k[0]:
            caption = f"V has jumped before the plot begins, at {beyond}."
        elif 2 * size > k[-1]:
            caption = f"The plot ends before V jumps, at {beyond}."
        else:
            caption, jump = f"V jumps at {beyond}.", 2 * size
        caption += f" {stands}." if z.max() > BAND else ""
    elif analysis.is_outlier[row] and space.mdv.is_outlier_[row]:
        caption = f"{stands}: it is much emptier around this row than around its neighbours."
    elif analysis.is_outlier[row] and analysis.settings.cutoff == "paper":
        caption = f"{stands}, which is all that the paper's cutoff asks."
    elif analysis.is_outlier[row]:
        shown = "the Mahalanobis plot" if _far(analysis, row) else "the columns"
        seen = "V stays within the band" if z.max() <= BAND else "Many rows rise as far above the band"
        caption = f"{seen}, so this plot cannot show the reason. See {shown}."
    elif z.max() <= BAND:
        caption = "V never rises above the band: this row has as much company as its neighbours."
    elif space.mdv.is_outlier_[row]:
        caption = f"{stands}: this row lies where the data thin out, which alone does not flag it."
    else:
        share = space.cached("above the band", lambda: float(space.mdv.mdv3_.mean()))
        caption = f"{stands}. It leaves the band for {percent(share)} of the rows, so that alone flags none."
    return ScaleReading(profile, peak, jump, caption)


def distance_caption(analysis: "Analysis", row: int) -> str:
    if analysis.space.empty[row]:
        return BLANK
    robust, far = analysis.detect("robust_distance"), _far(analysis, row)
    where = f"At {number(robust.scores[row])}, it is {'beyond' if far else 'within'} the robust line"
    if analysis.is_outlier[row] and far:
        return f"{where}: it does not fit the shape of the majority."
    if analysis.is_outlier[row]:
        shown = "the volume plot" if analysis.space.mdv.is_outlier_[row] else "the columns"
        return f"{where}; this plot cannot show the reason. See {shown}."
    if not far:
        return f"{where}: it fits the shape of the majority."
    if analysis.population_of[row] >= 0:
        return f"{where}, being in a separate population."
    return f"{where}, like {percent(float(robust.is_outlier.mean()))} of the rows. That alone flags none."


def _far(analysis: "Analysis", row: int) -> bool:
    robust = analysis.detect("robust_distance")
    return bool(robust.scores[row] > robust.cutoff)
