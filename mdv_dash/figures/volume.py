"""V, μ and σ at each scale: Fig. 1(b–d) of Hu and Sung, "Finding Outliers at Multiple Scales"."""

from typing import Any

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.explain import ScaleReading
from mdv_dash.backend.mdv.fit import PAPER_CUTOFF
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

LINEAR_DECADES = 2
"""A linear axis is used while V stays within this many powers of ten of the largest μ + 3σ."""

CROWDED = 0.5
"""Two labels nearer than this share of the width are joined into one."""


def draw_volume(reading: ScaleReading) -> Figure:
    profile = reading.profile
    k = profile["k"].to_numpy()
    v, mu, sigma = (profile[f"log10_{name}"].to_numpy() for name in ("v", "mu", "sigma"))
    band, limit = (
        np.logaddexp(mu * np.log(10), (sigma + np.log10(z)) * np.log(10)) / np.log(10)
        for z in (PAPER_CUTOFF, reading.line)
    )
    wide = k[-1] > 100 * k[0]
    linear = not wide and _fits_linear(np.r_[v, band, np.median(limit)], band)
    floor, axis = (-np.inf, _linear(v, band, limit)) if linear else _powers(v, mu, sigma, limit)

    def height(logs: Floats) -> list[float]:
        return (10**logs if linear else np.maximum(logs, floor)).tolist()

    x = k.tolist()
    readings = [
        f"k = {at:,} · V is {_standing(logs, z, reading.line)}"
        for at, logs, z in zip(x, v, profile["z"], strict=True)
    ]
    skip = {"hoverinfo": "skip"}
    data = [
        theme.line(x, height(mu), "μ, its neighbours", theme.BLUE, legendrank=3, **skip),
        theme.line(x, height(band), "up to μ + 3σ", theme.faint(theme.BLUE, 0.3), 0.5, legendrank=4, **skip)
        | {"fill": "tonexty", "fillcolor": theme.faint(theme.BLUE, 0.17)},
        theme.line(x, height(sigma), "σ, their spread", theme.GREEN, 1.5, "dot", legendrank=5, **skip),
        theme.line(
            x, height(limit), "ordinary rows<br>stay under", theme.INK, 1.2, "dash", legendrank=2, **skip
        ),
        theme.line(x, height(v), "V, this row", theme.RED, 2.2, legendrank=1, text=readings)
        | {"hovertemplate": "%{text}<extra></extra>", "mode": "lines" if len(x) > 3 else "lines+markers"},
    ]
    return theme.figure(
        data,
        xaxis=theme.axis(
            "Scale k (number of neighbours)",
            type="log" if wide else "linear",
            minorloglabels="complete",
            showspikes=False,
        ),
        yaxis=axis,
        hovermode="x",
        legend={"x": 1.01, "y": 0.5, "yanchor": "middle", "traceorder": "normal", "maxheight": 150},
        margin={"l": 44, "r": 165, "t": 18, "b": 32},
        **_landmarks(reading, wide),
    )


def _standing(log_volume: float, z: float, line: float) -> str:
    if np.isneginf(log_volume):
        return "0: so many rows are just like it"
    return "above the line" if z > line else "above the band" if z > PAPER_CUTOFF else "not above the band"


def _fits_linear(shown: Floats, band: Floats) -> bool:
    """Volumes of 0, among rows that are all alike, suit a linear axis and say nothing of its range."""
    if not len(usual := band[np.isfinite(band)]):
        return bool(shown.max() < 12)
    return bool(abs(shown.max()) < 12 and shown.max() - np.median(usual) <= LINEAR_DECADES)


def _linear(v: Floats, band: Floats, limit: Floats) -> dict[str, Any]:
    """At a few small scales the line may soar. It then leaves the plot, and does not flatten V."""
    top = max(v.max(), band.max(), np.sort(limit)[int(0.75 * len(limit))])
    return theme.axis("Volume", range=[0, 1.08 * 10**top or 1])


def _powers(*curves: Floats) -> tuple[float, dict[str, Any]]:
    """Logarithms drawn as they are, because volumes may pass the range of a float; and where 0 is drawn."""
    logs = np.concatenate(curves)
    known = logs[np.isfinite(logs)] if np.isfinite(logs).any() else np.zeros(1)
    low, high = int(np.floor(known.min())), int(np.ceil(known.max()))
    step = next(step for step in (1, 2, 5, 10, 20, 50, 10 * (high - low) // 50 + 1) if high - low <= 5 * step)
    powers = list(range(low - low % step, high + 1, step))
    floor = powers[0] - step
    ticks = {floor: "0"} | {power: f"10<sup>{power}</sup>" for power in powers}
    return floor, theme.axis("Volume (log scale)", tickvals=list(ticks), ticktext=list(ticks.values()))


def _landmarks(reading: ScaleReading, wide: bool) -> dict[str, Any]:
    """Lines at the jump and the peak, named above the plot."""
    k = reading.profile["k"].to_numpy()
    marks = [(reading.peak_k, f"score peaks at k = {reading.peak_k:,}")]
    if reading.jump_k is not None and k[0] < reading.jump_k <= k[-1]:
        marks = sorted([*marks, (reading.jump_k, f"jump at k = {reading.jump_k:,}")])
    lines = [theme.rule("x", scale) for scale, _ in marks]
    along = np.log if wide else np.asarray
    places = [float(np.interp(along(scale), along(k[[0, -1]]), [0, 1])) for scale, _ in marks]
    texts = [text for _, text in marks]
    if places[-1] - places[0] < CROWDED:
        places, texts = places[:1], [" · ".join(texts)]
    above = {"xref": "paper", "yref": "paper", "yanchor": "bottom", "font": {"size": 11, "color": theme.INK}}
    labels = [
        theme.label(text, place, 1, xanchor="left" if place < 0.2 else "center", **above)
        for place, text in zip(places, texts, strict=True)
    ]
    return {"shapes": lines, "annotations": labels}
