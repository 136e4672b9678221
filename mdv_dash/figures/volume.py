"""V, μ and σ at each scale: Fig. 1(b–d) of Hu and Sung, "Finding Outliers at Multiple Scales"."""

from typing import Any

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.explain import ScaleReading
from mdv_dash.backend.wording import number
from mdv_dash.figures import theme
from mdv_dash.figures.theme import Figure

LINEAR_DECADES = 2
"""A linear axis is used while V stays within this many powers of ten of the largest μ + 3σ."""


def draw_volume(reading: ScaleReading) -> Figure:
    profile = reading.profile
    k = profile["k"].to_numpy()
    v, mu, sigma = (profile[f"log10_{name}"].to_numpy() for name in ("v", "mu", "sigma"))
    band = np.logaddexp(mu * np.log(10), sigma * np.log(10) + np.log(3)) / np.log(10)
    wide = k[-1] > 100 * k[0]
    linear = not wide and _fits_linear(v, band)

    def height(logs: Floats) -> list[float]:
        return (10**logs if linear else logs).tolist()

    x = k.tolist()
    readings = [f"k = {at:,} · V is {number(z)} σ from μ" for at, z in zip(x, profile["z"], strict=True)]
    skip = {"hoverinfo": "skip"}
    data = [
        theme.line(x, height(mu), "μ, its neighbours", theme.BLUE, legendrank=2, **skip),
        theme.line(x, height(band), "up to μ + 3σ", theme.faint(theme.BLUE, 0.3), 0.5, legendrank=4, **skip)
        | {"fill": "tonexty", "fillcolor": theme.faint(theme.BLUE, 0.14)},
        theme.line(x, height(sigma), "σ, their spread", theme.GREEN, 1.5, "dot", legendrank=3, **skip),
        theme.line(x, height(v), "V, this row", theme.RED, 2.2, legendrank=1, text=readings)
        | {"hovertemplate": "%{text}<extra></extra>", "mode": "lines" if len(x) > 3 else "lines+markers"},
    ]
    along = np.log10(k) if wide else k
    return theme.figure(
        data,
        xaxis=theme.axis(
            "Scale k (number of neighbours)", type="log" if wide else "linear", showspikes=False
        ),
        yaxis=theme.axis("Volume", rangemode="tozero") if linear else _power_axis(np.r_[v, band, sigma]),
        hovermode="x",
        legend={"x": 1.01, "y": 0.5, "yanchor": "middle", "traceorder": "normal"},
        margin={"l": 44, "r": 150, "t": 6, "b": 32},
        annotations=_landmarks(reading, along, np.array(height(v)), height(np.r_[v, band, sigma])),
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


def _landmarks(reading: ScaleReading, along: Floats, v: Floats, heights: list[float]) -> list[dict[str, Any]]:
    k, z = reading.profile["k"].to_numpy(), reading.profile["z"].to_numpy()
    marks = [(reading.peak_k, f"peak: {number(z.max())} σ at k = {reading.peak_k:,}")]
    if reading.jump_k is not None and k[0] < reading.jump_k <= k[-1]:
        marks.append((reading.jump_k, f"jump at k = {reading.jump_k:,}"))
    labels = []
    for order, (scale, text) in enumerate(marks):
        at = min(int(np.searchsorted(k, scale)), len(k) - 1)
        # Labels lean toward the middle of the plot, at two distances, so they neither leave it nor meet.
        rightward = along[at] - along[0] <= 0.6 * np.ptp(along)
        downward = v[at] - min(heights) > 0.6 * np.ptp(heights)
        lean = {"ax": 16 if rightward else -16, "ay": (18 + 18 * order) * (1 if downward else -1)}
        arrow = {"showarrow": True, "arrowhead": 0, "arrowwidth": 1, "arrowcolor": theme.GREY}
        anchor = {"xanchor": "left" if rightward else "right", "font": {"size": 11, "color": theme.INK}}
        labels.append(theme.label(text, float(along[at]), float(v[at]), **lean, **arrow, **anchor))
    return labels
