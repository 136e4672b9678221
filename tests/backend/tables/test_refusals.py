"""What cannot be read is refused quickly, with the cause."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mdv_dash import MDVDashError, Settings, read_table
from mdv_dash.backend import progress
from mdv_dash.backend.errors import Cancelled, TableError
from mdv_dash.backend.tables import limits
from mdv_dash.backend.tables.table import UnclearTable
from tests.backend.tables.samples import NAMES, rows, text, workbook

CSV = text().encode()
LONG = text([NAMES, *rows() * 40]).encode()
EXCEL = workbook(Data=[NAMES, *rows(float)])
FRAME = pd.DataFrame(rows(float), columns=NAMES)


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


CASES = {
    "empty": (b"", "empty"),
    "only blanks": (b" \n\n,,\n", "empty"),
    "empty sheet": (workbook(Data=[]), "empty"),
    "only a header": (b"a,b\n", "no rows"),
    "no records": (b"[]", "no rows"),
    "all text": (b"name,town\nAda,Bath\nBo,Ely\n", "measured numbers is needed.*'name'"),
    "noise": (np.random.default_rng(0).bytes(5000), "neither text nor a table"),
    "PDF": (b"%PDF-1.7\n1 0 obj", "neither text nor a table"),
    "other archive": (zipped("a.txt", "hello"), "cannot be opened as a workbook"),
    "cut CSV": (CSV[:-15], "middle of line 31"),
    "cut long CSV": (LONG[:-15], "middle of line 1201"),
    "cut in a quote": (CSV[: CSV.rindex(b"east")], "Line 30 opens a quote"),
    "cut gzip": (gzip.compress(CSV)[:-20], "gzip file is damaged or cut off"),
    "cut Excel": (EXCEL[:-200], "damaged, cut off"),
    "cut Parquet": (FRAME.to_parquet()[:-200], "Parquet file is damaged or cut off"),
    "cut JSON": (FRAME.to_json(orient="records").encode()[:-20], "JSON is broken or cut off at line 1"),
    "cut UTF-16": (text().encode("utf-16")[:-1], "may be cut off"),
    "JSON with a comment": (b'// today\n[{"a": 1, "b": 2}]', "JSON is broken"),
    "JSON of no table": (b'{"a": 1}', "holds no table"),
    "JSON of bare numbers": (b"[1, 2, 3.5]", "holds no table"),
    "half a letter": (rb'[{"a": 1.5, "b": "\ud800"}]', "bytes that are not text"),
    "deep JSON": (b"[" * 100_000, "nested too deeply"),
    "too many cells in a row": (CSV.replace(b"S-09", b"S,09"), "5 columns.*more cells in line 11"),
    "the same, far down": (LONG + b"a,1,2,3,4,5\n" + LONG[-37:], "more cells in line 1202"),
    "stray quote": (CSV.replace(b"S-09", b'"S-09'), "Line 11 opens a quote"),
    "stray quotes far down": (
        b"a,b\n" + b"1.5,x\n" * 999 + b'2.5,"x\n3.5,x\n4.5,"x\n',
        "Line 1001 opens a quote",
    ),
    "no line ends": (b"1," * 5_000_000, "line may have 4,000,000 characters"),
    "three dimensions": (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
    "missing file": ("no such file.csv", "Cannot read 'no such file.csv'"),
    "folder": (".", "Cannot read"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_message_names_the_cause(case):
    source, message = CASES[case]
    with pytest.raises(TableError, match=message):
        read_table(source)


@pytest.mark.parametrize(
    ("content", "given", "setting"),
    [
        (EXCEL, {"sheet": "June"}, "sheet"),
        (CSV, {"encoding": "ascii"}, "encoding"),
        (CSV, {"encoding": "klingon"}, "encoding"),
        (CSV, {"header": 99}, "header"),
        (b"10,5\n12,25\n11,75\n", {}, "separator"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_the_setting_that_helps(content, given, setting):
    with pytest.raises(UnclearTable) as caught:
        read_table(content, Settings(**given))
    assert caught.value.setting == setting


def test_a_separator_is_one_character():
    with pytest.raises(MDVDashError, match="one character"):
        read_table(CSV, Settings(separator="::"))


def test_the_limits_are_above_what_people_bring():
    limits.check_bytes(2**30)
    limits.check_shape(5_000_000, 50)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES"])
@pytest.mark.parametrize("form", ["CSV", "gzip", "Excel", "Parquet", "JSON"])
def test_every_format_is_held_to_every_limit(limit, form, monkeypatch):
    big = pd.concat([FRAME] * 40, ignore_index=True)
    content = {
        "CSV": lambda: LONG,
        "gzip": lambda: gzip.compress(LONG),
        "Excel": lambda: EXCEL,
        "Parquet": big.to_parquet,
        "JSON": lambda: big.to_json(orient="records").encode(),
    }[form]()
    # The packed forms are smaller than this limit on bytes, and what they hold is larger.
    monkeypatch.setattr(limits, limit, 10_000 if limit == "MAX_BYTES" else 4)
    with pytest.raises(TableError, match=r"may (have|hold)"):
        read_table(content)


def test_a_sheet_with_a_cell_in_the_far_corner_harms_nothing():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(TableError, match="more cells than memory holds"):
        read_table(file.getvalue())


UNDER_A_CAP = """
import gzip, resource, psutil
from mdv_dash import MDVDashError, read_table
from mdv_dash.backend.tables import limits

limits.MAX_BYTES = 400_000_000
read_table(b"a,b\\n" + b"1.5,2.5\\n" * 1000)
cap = psutil.Process().memory_info().vms + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for megabytes in (2100, 350):
    try:
        read_table(gzip.compress((b"1.5," + b"x" * 995 + b"\\n") * 10_000) * (megabytes // 10))
    except MDVDashError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_refusals_are_clear_under_a_memory_cap(monkeypatch):
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own reserves a gigabyte in advance
    result = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True, check=True)
    too_large, no_memory = result.stdout.splitlines()
    assert "after decompression too" in too_large
    assert "not enough free memory" in no_memory


@pytest.mark.parametrize("content", [LONG, EXCEL, FRAME.to_parquet()], ids=["CSV", "Excel", "Parquet"])
def test_reading_can_be_cancelled(content):
    def cancel(fraction, label):
        if fraction > 0:
            raise Cancelled

    with pytest.raises(Cancelled), progress.listening(cancel):
        read_table(content)


def test_an_empty_file_cannot_be_turned():
    with pytest.raises(TableError, match="empty"):
        read_table(b"", Settings(orientation="columns"))
