"""V, μ and σ at each scale: Fig. 1(b–d) of Hu and Sung, "Finding Outliers at Multiple Scales"."""

from typing import Any

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.explain import ScaleReading
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

LINEAR_DECADES = 2
"""A linear axis is used while V stays within this many powers of ten of the largest μ + 3σ."""

CROWDED = 0.42
"""Two labels nearer than this share of the width are joined into one."""


def draw_volume(reading: ScaleReading) -> Figure:
    profile = reading.profile
    k = profile["k"].to_numpy()
    v, mu, sigma = (profile[f"log10_{name}"].to_numpy() for name in ("v", "mu", "sigma"))
    floor = min(logs[np.isfinite(logs)].min(initial=0) for logs in (v, mu, sigma)) - 1
    v, mu, sigma = (np.maximum(logs, floor) for logs in (v, mu, sigma))
    band = np.logaddexp(mu * np.log(10), sigma * np.log(10) + np.log(3)) / np.log(10)
    wide = k[-1] > 100 * k[0]
    linear = not wide and _fits_linear(v, band)

    def height(logs: Floats) -> list[float]:
        return (10**logs if linear else logs).tolist()

    x = k.tolist()
    readings = [f"k = {at:,} · V is {theme.short(z)} σ from μ" for at, z in zip(x, profile["z"], strict=True)]
    skip = {"hoverinfo": "skip"}
    data = [
        theme.line(x, height(mu), "μ, its neighbours", theme.BLUE, legendrank=2, **skip),
        theme.line(x, height(band), "up to μ + 3σ", theme.faint(theme.BLUE, 0.3), 0.5, legendrank=4, **skip)
        | {"fill": "tonexty", "fillcolor": theme.faint(theme.BLUE, 0.14)},
        theme.line(x, height(sigma), "σ, their spread", theme.GREEN, 1.5, "dot", legendrank=3, **skip),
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
        yaxis=theme.axis("Volume", rangemode="tozero") if linear else _power_axis(np.r_[v, band, sigma]),
        hovermode="x",
        legend={"x": 1.01, "y": 0.5, "yanchor": "middle", "traceorder": "normal", "maxheight": 120},
        margin={"l": 44, "r": 165, "t": 18, "b": 32},
        **_landmarks(reading, wide),
    )


def _fits_linear(v: Floats, band: Floats) -> bool:
    top = max(v.max(), band.max())
    return bool(abs(top) < 12 and top - np.median(band) <= LINEAR_DECADES)


def _power_axis(logs: Floats) -> dict[str, Any]:
    """Logarithms drawn as they are, because the volumes themselves may pass the range of a float."""
    low, high = int(np.floor(logs.min())), int(np.ceil(logs.max()))
    step = next(step for step in (1, 2, 5, 10, 20, 50, 10 * (high - low) // 50 + 1) if high - low <= 5 * step)
    powers = list(range(low - low % step, high + 1, step))
    return theme.axis("Volume (log scale)", tickvals=powers, ticktext=[f"10<sup>{p}</sup>" for p in powers])


def _landmarks(reading: ScaleReading, wide: bool) -> dict[str, Any]:
    """Lines at the jump and the peak, named above the plot."""
    k, z = reading.profile["k"].to_numpy(), reading.profile["z"].to_numpy()
    marks = [(reading.peak_k, f"peak: {theme.short(z.max())} σ at k = {reading.peak_k:,}")]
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
        theme.label(text, place, 1, xanchor="left" if place < 0.15 else "center", **above)
        for place, text in zip(places, texts, strict=True)
    ]
    return {"shapes": lines, "annotations": labels}
