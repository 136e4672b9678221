"""Every export gives the same values again: to our own reader, and to LibreOffice."""

import csv
import datetime
import io
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mdv_dash import Settings, analyze, read_table
from mdv_dash.export.table import write_csv, write_excel
from tests.backend.tables.samples import text

N = 50
rng = np.random.default_rng(0)
SIZE, MASS = rng.normal(12, 1, N).round(3), rng.integers(1200, 1800, N)
SITES = ["Köln", "=1+1", "+", "Bay; east", "Ash, upper"] * 10


def german(separator):
    rows = [
        [f"{n:04}", f"{size:.3f}".replace(".", ","), f"{mass:,}".replace(",", "."), f"{n % 7},5", site]
        for n, (size, mass, site) in enumerate(zip(SIZE, MASS, SITES, strict=True))
    ]
    rows[3][3], rows[4][3], rows[5][3] = "<0,5", "k.A.", "-999"
    head = [["Title"], ["Probe", "Größe", "Masse", "Anteil", "Ort"], ["", "mm", "kg", "%", ""]]
    return text([*head, *rows, [], ["Checked"]], separator).encode("cp1252")


def formatted():
    book = openpyxl.Workbook()
    book.active.append([None, "card", "code", "share", "price", "took", "day", "ok"])
    for n in range(N):
        took, day = (
            datetime.timedelta(hours=26, minutes=n * n),
            datetime.date(2025, 1, 1) + datetime.timedelta(n),
        )
        book.active.append(
            [None, 4000123412341230 + 10 * n, 42 + n, SIZE[n] / 100, MASS[n] / 10, took, day, n % 2 > 0]
        )
        price = '"$"0.00' if n else '0.00" €"'
        for column, code in zip("CDEFG", ("00000", "0.0%", price, "[hh]:mm:ss", "dd.mm.yyyy"), strict=True):
            book.active[f"{column}{n + 2}"].number_format = code
    book.save(file := io.BytesIO())
    return file.getvalue()


SOURCES = {
    "semicolons": german(";"),
    "tabs": german("\t"),
    "workbook": formatted(),
    "frame": pd.DataFrame(
        {
            "id": np.r_[np.nan, 4000123412341230 + np.arange(1.0, N)],
            "when": pd.date_range("2025-01-01", periods=N, freq="90min"),
            "took": pd.to_timedelta((SIZE - 10.5) * 1000, unit="s").round("ms"),
            "mass": pd.Categorical(MASS / 7),
            "price": [f"${mass:,}.50" for mass in MASS],
        }
    ),
}
SETTINGS = Settings(missing={"*": [-999]})
WRITERS = {
    "plain": write_csv,
    "as it came": lambda analysis, file: write_csv(analysis, file, as_it_came=True),
    "Excel": write_excel,
}


@pytest.fixture(scope="module")
def analyses():
    return {name: analyze(source, SETTINGS) for name, source in SOURCES.items()}


def written(analysis, form):
    WRITERS[form](analysis, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("source", SOURCES)
def test_our_reader_finds_the_same_table(analyses, source, form):
    table, again = analyses[source].table, read_table(written(analyses[source], form), SETTINGS)
    assert again.row_names(range(len(again))) == table.row_names(range(N))
    for name, column in table.columns.items():
        assert again.columns[name].role == column.role
        if column.role == "measurement":
            assert_allclose(again.numbers(name), table.numbers(name), rtol=1e-12)
            assert np.array_equal(again.limits(name), table.limits(name))
        elif column.role == "time":
            assert_allclose(again.time.values, table.time.values, rtol=0, atol=1e-3)
        else:
            assert again.levels(name).equals(table.levels(name))
    if form != "plain":
        assert again.written_units[: len(table.columns)] == table.written_units


def test_plain_csv_is_numbers_to_pandas(analyses):
    content = written(analyses["semicolons"], "plain")
    back = pd.read_csv(io.BytesIO(content))[:N]
    assert content.startswith("Probe,Größe,".encode())
    assert (back["Größe"].tolist(), back["Masse"].tolist()) == (SIZE.tolist(), MASS.tolist())
    assert back["Anteil"][3:6].fillna("").tolist() == ["<0.5", "", "-999"]
    assert b"\n4000123412341230,00042," in written(analyses["workbook"], "plain")
    assert b",26:00:00,2025-01-01,False," in written(analyses["workbook"], "plain")
    assert b"\n4000123412341231," in written(analyses["frame"], "plain")


def test_excel_is_told_the_encoding(analyses):
    assert written(analyses["semicolons"], "as it came").startswith("Probe;Größe;".encode("utf-8-sig"))
    assert written(analyses["tabs"], "as it came").startswith("\ufeffProbe\tGröße\t".encode("utf-16-le"))


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    """Opens files in LibreOffice Calc, and saves them in another format. `make test` installs it."""
    folder = tmp_path_factory.mktemp("office")

    def convert(files, form, *options):
        for name, content in files.items():
            (folder / name).write_bytes(content)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [
            "soffice",
            profile,
            "--headless",
            *options,
            "--convert-to",
            form,
            "--outdir",
            "out",
            *files,
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)
        return folder / "out"

    return convert


def test_libreoffice_shows_the_workbook_as_it_came(analyses, libreoffice):
    files = {f"{name}.xlsx": written(analyses[name], "Excel") for name in ("workbook", "semicolons")}
    saved = libreoffice(files, "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true")
    shown, measured = (
        list(csv.reader((saved / f"{name}.csv").read_text("utf-8").splitlines()))
        for name in ("workbook", "semicolons")
    )
    first = [
        "4000123412341230",
        "00042",
        f"{SIZE[0]:.1f}%",
        f"{MASS[0] / 10:.2f} €",
        "26:00:00",
        "01.01.2025",
    ]
    assert shown[1][:7] == [*first, "FALSE"]
    assert shown[2][3] == f"${MASS[1] / 10:.2f}"
    assert measured[1][:4] == ["", "mm", "kg", "%"]
    assert [row[:3] + row[4:5] for row in measured[2 : N + 2]] == [
        [f"{n:04}", f"{SIZE[n]:g}", str(MASS[n]), SITES[n]] for n in range(N)
    ]


@pytest.mark.parametrize("form", ["ods", "xls"])
def test_an_export_saved_again_by_libreoffice_is_read(analyses, libreoffice, form):
    table = analyses["workbook"].table
    again = read_table(libreoffice({"t.xlsx": written(analyses["workbook"], "Excel")}, form) / f"t.{form}")
    assert again.named("measurement") == ["share", "price", "took"]
    for name in again.named("measurement"):
        assert_allclose(again.numbers(name), table.numbers(name), rtol=1e-12)


def test_libreoffice_in_german_finds_numbers_in_the_csv(analyses, libreoffice):
    analysis = analyses["semicolons"]
    saved = libreoffice({"t.csv": written(analysis, "as it came")}, "xlsx", "--infilter=CSV:59,34,76,1,,1031")
    names, units, *rows = openpyxl.load_workbook(saved / "t.xlsx").active.rows
    assert [names[0].value, names[1].value, units[1].value] == ["Probe", "Größe", "mm"]
    assert [(row[1].value, row[2].value) for row in rows[:N]] == list(zip(SIZE, MASS, strict=True))
    assert_allclose([row[6].value for row in rows[:N]], analysis.scores["overall"], rtol=1e-12)
    assert not any(cell.data_type == "f" for row in rows for cell in row)
