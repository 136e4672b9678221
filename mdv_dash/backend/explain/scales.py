"""What the volume plot says of a row in a view."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mdv_dash.backend.explain.view import View
from mdv_dash.backend.mdv.fit import PAPER_CUTOFF, MDVFit
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.settings import Settings

STAY_UNDER = 0.98
"""The share of ordinary rows that stay under the line at every scale."""


@dataclass(frozen=True)
class ScaleReading:
    """The volume plot's numbers and what they say."""

    profile: pd.DataFrame = field(repr=False)
    peak_k: int
    jump_k: int | None
    line: float
    """The z that ordinary rows stay under in this view. The paper's band ends at 3."""
    higher_than: float
    """The share of the view's other ordinary rows whose MDV score is lower."""
    caption: str


@remembered
def _fit(view: View, settings: tuple[int, int | None, int, float]) -> MDVFit:
    k_min, k_max, k_step, trim = settings
    k_max = k_max if k_max is not None and k_max < len(view.points) else None
    return MDVFit(
        view.points.to_numpy(), replace(Settings(), k_min=k_min, k_max=k_max, k_step=k_step, trim=trim)
    )


def read_scales(view: View, row: int, group_size: int, settings: Settings) -> ScaleReading:
    """`group_size` counts the members of the row's group that are in the view."""
    fit = _fit(view, (settings.k_min, settings.k_max, settings.k_step, settings.trim))
    place, scores = view.points.index.get_loc(row), fit.scores()
    profile, ordinary = fit.profile(place), view.ordinary[view.measured].copy()
    flagged, ordinary[place] = not ordinary[place], False
    others = scores[ordinary] if ordinary.any() else np.delete(scores, place)
    line, higher = (
        max(float(np.quantile(others, STAY_UNDER, method="higher")), PAPER_CUTOFF),
        float(np.mean(others < scores[place])),
    )
    k = profile["k"].to_numpy()
    peak, jump = int(k[profile["z"].argmax()]), 2 * group_size if k[0] < 2 * group_size <= k[-1] else None
    share = f"{np.floor(1000 * higher) / 10:g}% of" if higher < 1 else "all"
    compared = f"higher than {share} the {len(others):,} ordinary rows in this view"
    if scores[place] > line:
        caption = f"V passes the line, most clearly at k = {peak:,}: {compared}."
        caption += "" if flagged else " It lies where the rows thin out, which alone does not flag it."
    elif flagged:
        caption = f"V stays under the line; its peak is {compared}."
    else:
        caption = f"V stays under the line: {'it rises above the band, as many rows do' if scores[place] > PAPER_CUTOFF else 'this row has as much company as its neighbours'}."
    if group_size > 1:
        beyond = f"k = {2 * group_size:,}, where it first has to reach beyond the {group_size:,} rows of its group in this view"
        when = (
            "jumps"
            if jump
            else "has jumped before the plot begins,"
            if 2 * group_size <= k[0]
            else "jumps after the plot ends,"
        )
        caption = f"V {when} at {beyond}. {caption}"
    return ScaleReading(profile, peak, jump, line, higher, caption)
