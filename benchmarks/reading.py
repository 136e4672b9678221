"""Reading large files, against pandas on the same file: python -m benchmarks.reading"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from mdv_dash import read_table

ROWS, COLUMNS = 1_000_000, 10


def best_seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def as_csv(frame: pd.DataFrame) -> bytes:
    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(pa.table(frame), sink, arrow_csv.WriteOptions(quoting_style="none"))
    return sink.getvalue().to_pybytes()


def main() -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 20, (ROWS, COLUMNS))).add_prefix("c")
    short = frame.round(3)
    mixed = short.mask(rng.random(short.shape) < 0.02).assign(c0=[f"S-{n}" for n in range(ROWS)], c1="north")
    cases = {
        "17 digits": (lambda: as_csv(frame), {}),
        "3 decimals": (lambda: as_csv(short), {}),
        "Whole numbers": (lambda: as_csv(frame.astype(int)), {}),
        "Ids, labels and blanks": (lambda: as_csv(mixed), {}),
        "NA for blanks": (lambda: as_csv(mixed).replace(b",,", b",NA,"), {}),
        "Decimal commas": (
            lambda: as_csv(short).replace(b",", b";").replace(b".", b","),
            {"sep": ";", "decimal": ","},
        ),
    }
    print(f"| CSV of {ROWS:,} × {COLUMNS} | MB | `read_table` | `pandas.read_csv` | Ratio |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, (content, options) in cases.items():
            size = path.write_bytes(content())
            ours = best_seconds(partial(read_table, path))
            theirs = best_seconds(partial(pd.read_csv, path, **options))
            print(f"| {name} | {size / 1e6:.0f} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
