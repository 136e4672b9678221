"""Which character stands between the cells. The sniffer decides; we choose what it is shown."""

import re
from itertools import takewhile

from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.tables.layout import HEAD_ROWS
from mdv_dash.backend.tables.spellings import is_number
from mdv_dash.backend.tables.table import UnclearTable

NAMES = {"\t": "tab", " ": "space"}
_SAMPLE = 20_000


def find_separator(opening: str, setting: str | None) -> str:
    """`opening` is the start of the file, and `setting` the person's choice, if any."""
    if setting is None:
        return _sniffed(_data_sample(opening))
    separator = {name: char for char, name in NAMES.items()}.get(setting, setting.replace("\\t", "\t"))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise SettingsError(f"separator must be one character, 'tab' or 'space', not {setting!r}.")
    return separator


def _sniffed(sample: str) -> str:
    marks = {re.sub(r"[^,;\t| ]", "", line) for line in sample.splitlines()}
    if len(marks) == 1 and len(set(same := marks.pop())) == 1 and same[0] != " ":
        return same[0]
    import clevercsv  # It takes longer to load than a small table takes to analyse.

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|", " "])
    # One column has no separator, and a semicolon is the least likely to turn up in it.
    return (dialect and dialect.delimiter) or ";"


def _data_sample(opening: str) -> str:
    """Rows of data, without titles, quoted prose, decimal commas or idle spaces."""
    unquoted = re.sub(r'"[^"]*"|\0', "x", opening[: 10 * _SAMPLE]).replace("'", "")
    lines = [line.strip(" ") for line in unquoted.splitlines()[:HEAD_ROWS] if line.strip()]
    lower = "\n".join(lines[len(lines) // 2 :][:40])[:_SAMPLE]
    if "," in lower and _commas_are_in_numbers(lower):
        above = list(takewhile(lambda line: not _is_data(line), lines))
        if not above and not re.search(r"[ \t;|]", lower):
            raise UnclearTable(
                f"The first line is {lines[0]!r}, which could be two numbers or one with a comma in it. "
                "Set the separator to ',' for two columns, or to ';' for one.",
                "separator",
            )
        if not above or "," not in above[-1]:
            lower = lower.replace(",", "")
    # Beside a firmer mark in every line, spaces only pad cells, part words or group digits.
    firm = all(re.search(r"[,;|\t]", line) for line in lower.splitlines())
    return re.sub(" +", "" if firm else " ", lower)


def _commas_are_in_numbers(text: str) -> bool:
    words = (word for word in re.split(r"[\s;|]+", text) if "," in word)
    return all(word.count(",") == 1 and not word.endswith(",") and is_number(word) for word in words)


def _is_data(line: str) -> bool:
    return _commas_are_in_numbers(line) and ("," in line or is_number(line))
