"""Clean tables of the kinds that people bring. A test plants its own trouble, and so knows the answer."""

import numpy as np
import pandas as pd

from mdv_dash import analyze

CITIES = {"Lyon": "France", "Nantes": "France", "Porto": "Portugal", "Lisbon": "Portugal", "Turin": "Italy"}
USUAL = {"Calcium": (2.3, 0.1), "Sodium": (140, 3), "Glucose": (5.5, 0.5), "Albumin": (42, 3)}


def samples(seed=0, n=400):
    """Independent measurements, but for a radius and its area."""
    rng = np.random.default_rng(seed)
    radius = rng.lognormal(2.5, 0.15, n)
    return pd.DataFrame(
        {
            "radius": radius,
            "area": np.pi * radius**2 * rng.lognormal(0, 0.02, n),
            "pH": rng.normal(7, 0.2, n),
            "lead": rng.lognormal(4, 0.3, n),
            "drift": rng.normal(0, 1, n),
            "site": rng.choice(["North", "South", "Harbour", "Old Town"], n),
        }
    )


def normal(seed=0, n=400, width=3):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, width))).add_prefix("c")


def hourly(seed=0, n=600):
    """A level that follows a slow wave."""
    level = 20 + 5 * np.sin(np.arange(n) / 30) + np.random.default_rng(seed).normal(0, 0.15, n)
    return pd.DataFrame({"Time": pd.date_range("2023-03-01", periods=n, freq="h"), "Level": level.round(3)})


def stations(seed=0, n=200):
    """Three series, each on a wave of its own. Row 3 t + s is day t at station s."""
    day, station = np.divmod(np.arange(3 * n), 3)
    flow = 50 + 4 * station + 12 * np.sin(day / 15 + 2 * station)
    return pd.DataFrame(
        {
            "Date": pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D"),
            "Station": np.array(["Weir", "Bridge", "Mill"])[station],
            "Flow": np.random.default_rng(seed).normal(flow, 0.4).round(3),
        }
    )


def long_format(seed=0, n=80):
    """One column of results for four analytes, `n` rows each."""
    rng = np.random.default_rng(seed)
    results = np.concatenate([rng.normal(*shape, n) for shape in USUAL.values()])
    return pd.DataFrame({"Analyte": np.repeat(list(USUAL), n), "Result": results.round(3)})


def customers(seed=0, n=400):
    """Only categories. The city fixes the country."""
    rng = np.random.default_rng(seed)
    city = pd.Series(np.resize(list(CITIES), n))
    return pd.DataFrame(
        {"City": city, "Country": city.map(CITIES), "Plan": rng.choice(["Basic", "Family", "Premium"], n)}
    )


def animals(seed=0, n=300):
    """Cats, dogs and goats in turn, which their measurements tell apart."""
    rng, kind = np.random.default_rng(seed), np.arange(n) % 3
    sizes = rng.normal(np.array([[10, 25], [20, 50], [30, 75]])[kind], [1, 2.5])
    return pd.DataFrame(sizes, columns=["Mass", "Height"]).assign(
        Species=np.array(["cat", "dog", "goat"])[kind]
    )


def field(seed=0, n=400):
    """Warmer towards the south."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"Longitude": rng.uniform(0, 20, n), "Latitude": rng.uniform(40, 60, n)})
    return table.assign(Heat=rng.normal(70 - table.Latitude, 0.3))


def battery(seed=0, n=500):
    """A charge that often stops at 100."""
    rng = np.random.default_rng(seed)
    charge = np.minimum(rng.normal(92, 14, n), 100)
    return pd.DataFrame({"Charge": charge.round(1), "Load": rng.normal(30, 4, n).round(2)})


def put(table, row, **cells):
    table = table.copy()
    for column, value in cells.items():
        table.loc[row, column] = value
    return table


def only(table, rows, **settings):
    """The analysis of a table in which these rows must be flagged, and at most 1% of the others."""
    result, rows = analyze(table, **settings), list(rows)
    assert result.is_outlier[rows].all(), f"missed {np.setdiff1d(rows, np.flatnonzero(result.is_outlier))}"
    assert np.delete(result.is_outlier, rows).mean() <= 0.01, result.summary
    return result


def finding(result, rows):
    """The one finding that holds all these rows."""
    (place,) = set(result.finding_of[list(rows)].tolist())
    assert place >= 0
    return result.findings[place]
