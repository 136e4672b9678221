"""Reading large files, against pandas on the same file: python -m benchmarks.reading"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from benchmarks.timing import best_seconds, print_table
from mdv_dash import read_table

ROWS, COLUMNS = 1_000_000, 10


def as_csv(frame: pd.DataFrame) -> bytes:
    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(pa.table(frame), sink, arrow_csv.WriteOptions(quoting_style="none"))
    return sink.getvalue().to_pybytes()


def measure(content: bytes, options: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        path.write_bytes(content)
        ours = best_seconds(lambda: read_table(path))
        theirs = best_seconds(lambda: pd.read_csv(path, **options))
    return [f"{len(content) / 1e6:.0f}", f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.1f}"]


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
    header = [f"CSV of {ROWS:,} × {COLUMNS}", "MB", "`read_table`", "`pandas.read_csv`", "Ratio"]
    print_table(header, ([name, *measure(content(), options)] for name, (content, options) in cases.items()))


if __name__ == "__main__":
    main()
