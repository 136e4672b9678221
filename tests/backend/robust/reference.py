"""The tables and R's values in tests/data/reference."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[2] / "data" / "reference"
TABLES = ["hbk", "starsCYG", "wood", "bushfire", "milk"]


def frame(name):
    return pd.read_csv(FOLDER / f"{name}.csv")


def table(name):
    return frame(name).to_numpy(float)


def expected(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def assert_close(actual, desired, tolerance):
    """Within `tolerance` of the largest entry."""
    np.testing.assert_allclose(actual, desired, rtol=0, atol=tolerance * np.abs(desired).max())


def flagged(mask):
    return np.flatnonzero(mask).tolist()
