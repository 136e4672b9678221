"""What the volume plot says of a row in a view."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.explain.view import MEASURED, View, digest, higher_than
from mdv_dash.backend.mdv.fit import PAPER_CUTOFF, MDVFit
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.space import Space

STAY_UNDER = 0.98
"""The share of ordinary rows that stay under the line at every scale."""
KEPT_FITS = 8
SMALLEST_SCALE = 4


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


def read_scales(space: Space, view: View, row: int, group_size: int) -> ScaleReading:
    """`group_size` counts the members of the row's group that are in the view."""
    points, place = view.points.to_numpy(), view.points.index.get_loc(row)
    profile = _fits(space)(points).profile(place)
    sampled, ordinary = view.sampled[view.measured], view.ordinary[view.measured]
    scores = _fits(space)(points[sampled]).scores()
    compared = (ordinary & (view.points.index != row))[sampled]
    others, score = scores[compared] if compared.any() else scores, float(profile["z"].max())
    line = max(float(np.quantile(others, STAY_UNDER, method="higher")), PAPER_CUTOFF)
    peak, jump = int(profile["k"][profile["z"].idxmax()]), 2 * group_size
    if SMALLEST_SCALE < jump <= profile["k"].iloc[0]:
        profile = pd.concat([_lead_in(points, place, profile, space.settings), profile], ignore_index=True)
    shows_jump = profile["k"].iloc[0] < jump <= profile["k"].iloc[-1]
    if score > line:
        is_sample = view.is_sample or len(view.rows) > MEASURED
        share = higher_than(score, others, is_sample)
        caption = f"V passes the line, most clearly at k = {peak:,}: higher than {share} ordinary rows here."
        if ordinary[place]:
            caption += " The rows thin out around it, which alone flags no row."
    else:
        caption = f"V stays under the line: {_why_under(view, ordinary[place], score, group_size)}."
    if shows_jump:
        caption = (
            f"V jumps at k = {jump:,}, on reaching beyond its group's {group_size:,} rows here. {caption}"
        )
    elif group_size > 1:
        caption += f" Its group's jump, at k = {jump:,}, lies outside the plot."
    share_lower = float(np.mean(others < score))
    return ScaleReading(profile, peak, jump if shows_jump else None, line, share_lower, caption)


def _lead_in(points: Floats, place: int, profile: pd.DataFrame, chosen: Settings) -> pd.DataFrame:
    """The scales below the first, where a tiny group's jump is. They are drawn, and count for no score."""
    below = Settings(k_min=SMALLEST_SCALE, k_max=int(profile["k"].iloc[0]) - 2, trim=chosen.trim)
    return MDVFit(points, below).profile(place)


def _why_under(view: View, is_ordinary: bool, score: float, group_size: int) -> str:
    if is_ordinary and score > PAPER_CUTOFF:
        return "it rises above the band, as many rows do"
    if is_ordinary:
        return "this row has as much company as its neighbours"
    if view.alike is None:
        return "its reason does not show in all columns taken together"
    if group_size > 1:
        return "so large a group raises its own μ"
    return "some ordinary rows have as much room. The map shows the reason"


@remembered
def _fits(space: Space) -> Callable[[Floats], MDVFit]:
    """MDV under the analysis's scales. Rows that share a view share its fit."""
    chosen = space.settings

    @cached(LRUCache(KEPT_FITS), key=digest, lock=Lock())
    def fit(points: Floats) -> MDVFit:
        k_max = chosen.k_max if chosen.k_max is not None and chosen.k_max < len(points) else None
        return MDVFit(
            points, Settings(k_min=chosen.k_min, k_max=k_max, k_step=chosen.k_step, trim=chosen.trim)
        )

    return fit
