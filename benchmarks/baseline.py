"""Judging a batch against a saved baseline: python -m benchmarks.baseline [ROWS]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import best_seconds, print_table
from mdv_dash import Baseline

BATCH, STATIONS = 1000, 20


def plain(rows: int) -> pd.DataFrame:
    """Ten measurements that move with three hidden factors."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, 10)) + rng.normal(50, 0.3, (rows, 10))
    return pd.DataFrame(values.round(3)).add_prefix("c")


def log(rows: int) -> pd.DataFrame:
    """The same, as hourly readings of some stations, with a daily cycle."""
    hours, station = np.divmod(np.arange(rows), STATIONS)
    table = plain(rows).add(3 * np.sin(2 * np.pi * hours / 24), axis=0).round(3)
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h")
    return table.assign(Time=times, Station=np.array([f"station {n}" for n in range(STATIONS)])[station])


def measure(table: pd.DataFrame) -> list[str]:
    history, batch = table[:-BATCH], table[-BATCH:].copy()
    batch.iloc[::100, 0] *= 10
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "baseline")
        fitting = best_seconds(lambda: Baseline().fit(history).save(path), 1)
        loading, size = best_seconds(lambda: Baseline.load(path)), path.stat().st_size
        fresh = [Baseline.load(path) for _ in range(3)]
        first = best_seconds(lambda: fresh.pop().judge(batch).findings)
        loaded = Baseline.load(path)
    later = best_seconds(lambda: loaded.judge(batch).findings)
    flags = loaded.judge(batch).is_outlier
    seconds = [f"{own:.2f} s" for own in (fitting, loading, first, later)]
    return [*seconds, f"{size / 1e6:.1f} MB", f"{flags[::100].sum()}", f"{flags.sum() - flags[::100].sum()}"]


def main(rows: int = 1_000_000) -> None:
    Baseline().fit(log(500)).judge(log(50))  # Loads the kernels.
    header = [f"History of {rows:,} × 10", "Fit and save", "Load", f"Judge {BATCH:,} rows", "The next batch"]
    header += ["File", "Of 10 slips, found", "Other rows flagged"]
    cases = {"Measurements": plain, f"A log of {STATIONS} stations": log}
    print_table(header, ([name, *measure(make(rows + BATCH))] for name, make in cases.items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
