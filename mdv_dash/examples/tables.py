"""The examples' tables, one function per key. Rows that a Truth column calls planted come last."""

from importlib.resources import files

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats


def figure1() -> pd.DataFrame:
    """Fig. 1(a) of Hu and Sung: a uniform cluster, a micro-cluster of 15 and one lone point."""
    rng = np.random.default_rng(1)
    cluster = rng.uniform(20, 30, (400, 2))
    cluster[0] = 25, 25
    return _planted(cluster, rng.uniform([35, 28], [35.8, 28.8], (15, 2)), np.array([[15.0, 21.0]]))


def gaussian() -> pd.DataFrame:
    """One draw of the experiment in Table 1 of Hu and Sung."""
    rng = np.random.default_rng(2)
    return _planted(rng.normal(0, 1, (120, 1)), rng.normal(0, 5, (5, 1)), names=["value"])


def ionosphere() -> pd.DataFrame:
    table = _shipped("ionosphere.csv")
    table.columns = [f"pulse {n} {part}" for n in range(1, 18) for part in ("real", "imag")] + ["Class"]
    return _with_rare_class(table, table["Class"] == "bad")


def cancer() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    table = data.data.assign(Diagnosis=data.target_names[data.target])
    return _with_rare_class(table, table["Diagnosis"] == "malignant")


def masking() -> pd.DataFrame:
    """A clump off the main axis tilts the classical ellipse: it hides the clump and exposes others."""
    rng = np.random.default_rng(135)  # a draw that shows both effects
    majority = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 160, method="cholesky")
    return _planted(majority, rng.normal([7, -3], 0.3, (30, 2)))


def clustered() -> pd.DataFrame:
    majority, outliers = _majority_and_cluster()
    return _planted(majority, outliers, names=list("abcde"))


def scattered() -> pd.DataFrame:
    """The outliers of `clustered`, each as far out as before, but in a direction of its own."""
    majority, outliers = _majority_and_cluster()
    directions = np.random.default_rng(5).normal(size=outliers.shape)
    stretch = np.linalg.norm(outliers, axis=1) / np.linalg.norm(directions, axis=1)
    return _planted(majority, directions * stretch[:, None], names=list("abcde"))


def columbus() -> pd.DataFrame:
    table = _shipped("columbus.csv").round(3)
    table.columns = ["X", "Y", "Crime per 1,000 households", "House value ($1,000)", "Income ($1,000)"]
    table.insert(0, "District", [f"District {n}" for n in range(1, len(table) + 1)])
    return table


def lab() -> pd.DataFrame:
    """Invented well-water analyses. Conductivity follows from the ions, as in real water."""
    rng, n = np.random.default_rng(6), 600
    minerals = rng.normal(size=n)
    calcium = 62 * np.exp(0.17 * minerals + rng.normal(0, 0.06, n))
    magnesium = 14 * np.exp(0.14 * minerals + rng.normal(0, 0.12, n))
    sodium, sulfate = 24 * rng.lognormal(0, 0.18, n), 45 * np.exp(0.1 * minerals + rng.normal(0, 0.15, n))
    ph, lead = rng.normal(7.3, 0.18, n), 2.4 * rng.lognormal(0, 0.2, n)
    site = rng.choice(["Northfield", "Riverside", "Hilltop", "Old Mine", "Lakeview"], n)

    acid = np.arange(15) * 38 + 31
    ph[acid], sulfate[acid], site[acid] = rng.normal(4.6, 0.08, 15), rng.normal(150, 4, 15), "Old Mine"
    calcium[acid], magnesium[acid] = rng.normal(66, 2.5, 15), rng.normal(15, 0.6, 15)
    sodium[acid], lead[acid] = rng.normal(24, 1.2, 15), rng.normal(2.6, 0.15, 15)

    conductivity = 4.9 * calcium + 7.8 * magnesium + 4.2 * sodium + 0.6 * sulfate
    table = pd.DataFrame(
        {
            "Sample": [f"S-{number:04}" for number in range(1, n + 1)],
            "Date": (pd.Timestamp("2025-03-03") + pd.to_timedelta(np.arange(n) // 50 * 7, "D")).astype(str),
            "Site": site,
            "Batch": [f"B{row // 50 + 1:02}" for row in range(n)],
            "pH": ph.round(2),
            "Conductivity (µS/cm)": (conductivity * rng.normal(1, 0.015, n)).round(),
            "Calcium (mg/L)": calcium.round(1),
            "Magnesium (mg/L)": magnesium.round(1),
            "Sodium (mg/L)": sodium.round(1),
            "Sulfate (mg/L)": sulfate.round(1),
            "Lead (µg/L)": lead.round(2),
            "Temperature (°C)": rng.normal(11.5, 1.3, n).round(1),
        }
    )
    table.loc[86, "Lead (µg/L)"] = round(10 * table.loc[86, "Lead (µg/L)"], 1)
    table.loc[233, "Temperature (°C)"] = -999
    swapped = ["Calcium (mg/L)", "Magnesium (mg/L)"]
    table.loc[518, swapped] = table.loc[518, swapped[::-1]].tolist()
    # Each value is common, but water with so little calcium cannot conduct so well.
    table.loc[311, ["Conductivity (µS/cm)", *swapped, "Sodium (mg/L)"]] = 630, 52.4, 12.6, 22.9
    for row, column in zip((17, 140, 275, 366, 471, 590), (4, 10, 9, 11, 10, 8), strict=True):
        table.iloc[row, column] = np.nan
    return table


def _shipped(name: str) -> pd.DataFrame:
    with (files(__package__) / "data" / name).open("rb") as file:
        return pd.read_csv(file)


def _planted(ordinary: Floats, *outliers: Floats, names: list[str] | None = None) -> pd.DataFrame:
    table = pd.DataFrame(np.vstack([ordinary, *outliers]).round(4), columns=names or ["x", "y"])
    return table.assign(Truth=np.where(table.index < len(ordinary), "ordinary", "planted"))


def _with_rare_class(table: pd.DataFrame, rare: pd.Series) -> pd.DataFrame:
    """Section 4 of Hu and Sung: the whole majority, and enough of the other class to make up 10%."""
    drawn = np.random.default_rng(0).choice(np.flatnonzero(rare), round((~rare).sum() / 9), replace=False)
    return pd.concat([table[~rare], table.iloc[np.sort(drawn)]], ignore_index=True)


def _majority_and_cluster() -> tuple[Floats, Floats]:
    rng = np.random.default_rng(2)
    return rng.normal(size=(400, 5)), rng.normal([6, 6, 3, 0, 0], 0.7, (30, 5))


def sensors() -> pd.DataFrame:
    """Four weeks of hourly readings at three invented stations, with four faults of instruments."""
    rng, hours = np.random.default_rng(3), np.arange(28 * 24)
    times = pd.date_range("2025-05-01", periods=len(hours), freq="h").strftime("%Y-%m-%d %H:%M")
    day, stations = np.sin(2 * np.pi * (hours - 9) / 24), []

    def weather(size: float) -> Floats:
        smooth = np.convolve(rng.normal(size=len(hours) + 71), np.hanning(72), "valid")
        return size * smooth / smooth.std()

    for name, warmth in (("Harbour", 14.0), ("Airfield", 12.5), ("Summit", 8.0)):
        readings = {
            "Temperature (°C)": warmth
            + hours / 200
            + 4 * day
            + weather(1.2)
            + rng.normal(0, 0.2, len(hours)),
            "Humidity (%)": 66 - 9 * day + weather(4) + rng.normal(0, 1, len(hours)),
            "Pressure (hPa)": 1013 + weather(3) + rng.normal(0, 0.15, len(hours)),
            "Ozone (ppb)": 40 + 9 * day + weather(4) + rng.normal(0, 1.2, len(hours)),
        }
        stations.append(pd.DataFrame({"Time": times, "Station": name} | readings).round(1))
    harbour, airfield, summit = stations
    harbour.loc[231, "Temperature (°C)"] -= 8  # An afternoon as cold as a night.
    harbour.loc[[500, 501, 502], "Ozone (ppb)"] = -999
    airfield.loc[309:326, "Humidity (%)"] = airfield.loc[309, "Humidity (%)"]
    summit.loc[420:, "Pressure (hPa)"] += 6
    return pd.concat(stations, ignore_index=True).round(1)


def survey() -> pd.DataFrame:
    """An invented staff survey, with the faults of answers that are typed in."""
    rng, n = np.random.default_rng(4), 500
    offices = {"Leeds": "UK", "Bristol": "UK", "Lyon": "France", "Porto": "Portugal", "Lisbon": "Portugal"}
    office, mood, age = (
        rng.choice(list(offices), n),
        rng.normal(size=n),
        rng.triangular(20, 36, 65, n).round(),
    )
    table = pd.DataFrame(
        {
            "Respondent": [f"R{number:03}" for number in range(1, n + 1)],
            "Office": office,
            "Country": [offices[name] for name in office],
            "Team": rng.choice(["Sales", "Support", "Engineering", "Finance"], n),
            "Age": age.astype(int),
            "Commute (km)": (9 * rng.lognormal(0, 0.5, n)).round(1),
            "Hours a week": rng.normal(39, 3, n).round(1),
        }
    )
    for question in ("Enjoys the work", "Feels heard", "Fair pay", "Would recommend"):
        table[f"{question} (1-5)"] = (3.3 + 0.8 * mood + rng.normal(0, 0.7, n)).round().clip(1, 5).astype(int)
    table.loc[[41, 163, 270, 388], "Fair pay (1-5)"] = 98
    table.loc[[77, 205, 452], "Fair pay (1-5)"] = 99
    table.loc[120, "Team"] = "Enginering"
    table.loc[310, ["Office", "Country"]] = "Lyon", "Portugal"
    table.iloc[351, 1:] = table.iloc[350, 1:]
    return table


def before_week() -> pd.DataFrame:
    return _deliveries().head(1200)


def week() -> pd.DataFrame:
    """The week after `before_week`, from an export that someone has changed."""
    table = _deliveries().tail(150).reset_index(drop=True)
    table.loc[37, "Distance (km)"] *= 10
    table.loc[3::6, "Depot"] = "Westport"
    table.loc[1::3, "Driver's wait (min)"] = np.nan
    table["Price"] = (100 * table["Price"]).round()
    return table.round(1)


def _deliveries() -> pd.DataFrame:
    rng, n = np.random.default_rng(8), 1350
    weight, distance = 12 * rng.lognormal(0, 0.4, n), 40 * rng.lognormal(0, 0.35, n)
    return pd.DataFrame(
        {
            "Order": [f"D-{number:04}" for number in range(1, n + 1)],
            "Depot": rng.choice(["Northgate", "Eastfield", "Southbank"], n),
            "Weight (kg)": weight.round(1),
            "Distance (km)": distance.round(1),
            "Price": ((4 + 0.5 * weight + 0.3 * distance) * rng.normal(1, 0.02, n)).round(2),
            "Driver's wait (min)": rng.normal(14, 3, n).round(1),
        }
    )
