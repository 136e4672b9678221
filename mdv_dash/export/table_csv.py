"""CSV in which no text can run as a formula, while negative numbers stay numbers."""

import re
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Bools, Floats
from mdv_dash.backend.tables import Table
from mdv_dash.backend.tables.cells import matches, number_text
from mdv_dash.backend.tables.separator import find_separator
from mdv_dash.backend.tables.spellings import ANY_MARK, FORMULA, MISSING, SIGN, UNIT
from mdv_dash.export.table_columns import Sheet, Written, as_bytes, joined, spelled

_HARMLESS = (
    rf"^ *(?:[-+] ?(?:{SIGN})?(?:{ANY_MARK}|(?i:inf|infinity|nan))[ \x{{a0}}]?(?:{SIGN}|{UNIT})?|[-+]+"
    r"|-\d+(?::\d\d)+(?:[.,]\d+)?) *$"
)
_PLAIN = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$"


class Dialect(NamedTuple):
    """The default is for programs."""

    separator: str = ","
    decimal: str = "."
    respell: bool = True
    """Whether "1.234,5 €" becomes 1234.5."""
    units: bool = False
    encoding: str = "utf-8"
    mark: str = ""
    """The byte order mark, without which Excel does not know the encoding."""
    end: str = "\n"


PLAIN = Dialect()


def dialect_of(table: Table) -> Dialect:
    """As the table came, and so that Excel opens it on a double click."""
    if "separator" not in table.assumed:
        return Dialect(units=True, mark="\ufeff", end="\r\n")
    separator = find_separator("", table.assumed["separator"]).replace(" ", "\t")
    if len(table.columns) == 1:  # It had none.
        separator = ";" if table.decimal == "," else ","
    # Excel parts the cells at tabs only in UTF-16.
    encoding = "utf-16-le" if separator == "\t" else "utf-8"
    return Dialect(separator, table.decimal, False, True, encoding, "\ufeff", "\r\n")


def rows_as_csv(sheet: Sheet, file: IO[bytes], dialect: Dialect = PLAIN) -> None:
    file.write(dialect.mark.encode(dialect.encoding) + _lines(sheet.head(dialect.units), dialect))
    sheet.write(file, lambda columns, _: _lines(columns, dialect))


def _lines(columns: list[Written], dialect: Dialect) -> bytes:
    # Joined here because Arrow's writer quotes every text cell, and the numbers of a file are text.
    fields = [_fields(column, dialect) for column in columns]
    lines = pc.binary_join_element_wise(*fields, dialect.separator, null_handling="replace")
    content = as_bytes(joined(lines, dialect.end))
    return content if dialect.encoding == "utf-8" else content.decode().encode(dialect.encoding)


def _fields(column: Written, dialect: Dialect) -> pa.Array:
    text, real = spelled(column.cells)
    if real.all() and dialect.decimal == "." and dialect.separator in ",;\t|":
        return text
    if dialect.decimal != "." and real.any():
        text = pc.if_else(real, pc.replace_substring(text, ".", dialect.decimal), text)
    if dialect.respell and column.numbers is not None and not column.duration:
        text = _respelled(text, real, column.numbers, column)
    if (risky := matches(text, f"^(?:{FORMULA})")).any():
        text = pc.if_else(risky & ~matches(text, _HARMLESS), joined("'", text), text)
    if (special := matches(text, f'["\r\n{re.escape(dialect.separator)}]')).any():
        text = pc.if_else(special, joined('"', pc.replace_substring(text, '"', '""'), '"'), text)
    return text


def _respelled(text: pa.Array, real: Bools, numbers: Floats, column: Written) -> pa.Array:
    """Numbers as every program reads them, and nothing for a blank. "<0,5" becomes "<0.5"."""
    plain = matches(text, _PLAIN)
    same = real | (pc.if_else(plain, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False) == numbers)
    if same.all():
        return text
    trimmed = pc.utf8_trim_whitespace(text)
    # Without its sign, nobody could tell which currency a cell is in.
    as_written = " or " in column.unit or (column.codes and not column.unit)
    shape = r"^[-+]?[\d.,]+$" if as_written else r"^[^:]*\pN[^:]*$"
    number = joined(
        pc.replace_substring_regex(trimmed, r"(?s)^([<>]=?|[≤≥])?.*", r"\1", max_replacements=1),
        number_text(pa.array(numbers)),
    )
    text = pc.if_else(~same & np.isfinite(numbers) & matches(trimmed, shape), number, text)
    return pc.if_else(pc.is_in(pc.utf8_lower(trimmed), pa.array(MISSING)), None, text)
