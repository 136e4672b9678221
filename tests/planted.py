"""A small table with known findings, for the tests above the backend."""

import numpy as np
import pandas as pd

EXTREME, BROKEN, GROUP = 7, 21, range(100, 112)
SLIPPED, CODED = [40, 160, 230], 55
UNUSUAL = {EXTREME, BROKEN, *GROUP}
HOSTILE = "<img src=x onerror=alert(1)></script>%{y}"


def assays(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 4))
    X[:, 1] = X[:, 0] + rng.uniform(-0.15, 0.15, rows)
    X[EXTREME, 2] = 90
    X[BROKEN, :2] = 1, -1
    X[GROUP] = rng.normal([0, 0, -9, 9], 0.1, (len(GROUP), 4))
    table = pd.DataFrame((X + 10).round(4), columns=["Zinc", "Iron", "Lead", "pH"])
    table.insert(0, "Sample", [f"S-{row:04}" for row in range(rows)])
    return table.assign(Site=rng.choice(["north", "south"], rows))


def accepted(rows=300, seed=0):
    """Rows like those of `assays`, none of them unusual. Each seed has ids of its own."""
    table = assays(rows + GROUP.stop, seed).tail(rows).reset_index(drop=True)
    return table.assign(Sample=[f"S-{seed}{row:04}" for row in range(rows)])


def slips():
    """Errors with a cure: Lead in the wrong unit in the rows of `SLIPPED`, and a code for a blank."""
    table = assays()
    table.loc[SLIPPED, "Lead"] = (table.loc[SLIPPED, "Lead"] * 1000).round(1)
    table.loc[CODED, "pH"] = -999
    return table


def hostile():
    """Markup and formulas wherever a person's text can go."""
    table = assays().rename(columns={"Lead": f"Lead {HOSTILE}", "pH": "=p.H"})
    table.loc[EXTREME, "Sample"] = f"<b>bold</b> {HOSTILE}"
    return table


def csv_bytes(table):
    return table.to_csv(index=False).encode()
