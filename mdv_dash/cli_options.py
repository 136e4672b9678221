"""The command line's options for `Settings`."""

import argparse
import csv
from dataclasses import fields, replace

from mdv_dash.backend.settings import OPTIONS, Role, Settings


def settings_from(args: argparse.Namespace, base: Settings | None = None) -> Settings:
    """`base`, with the options that were given."""
    given = {setting.name: getattr(args, setting.name, None) for setting in fields(Settings)}
    given |= {name: dict(given[name] or ()) for name in ("roles", "missing", "ranges")}
    return replace(base or Settings(), **{name: value for name, value in given.items() if value is not None})


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("analysis").add_argument
    add("--columns", action="extend", type=_names, metavar="A,B", help="measure these columns and no others")
    add("--role", dest="roles", action="append", type=_role, metavar="COLUMN=ROLE", help=", ".join(Role))
    add("--log", action="extend", type=_names, metavar="A,B", help="compare these columns on a log scale")
    add(
        "--missing",
        action="append",
        type=_codes,
        metavar="COLUMN=X,Y",
        help="numbers that mean blank; * for all",
    )
    add(
        "--range", dest="ranges", action="append", type=_range, metavar="COLUMN=X..Y", help="the valid values"
    )
    add("--exclude", action="extend", type=_lines, metavar="M,N", help="set aside these lines of the file")
    add("--cutoff", type=_cutoff, help="calibrated (default), paper (MDV above 3), or an overall score")
    for name, option in OPTIONS.items():
        default = getattr(Settings(), name)
        text = option.help + ("" if default is None else f" (default: {default})")
        shape = " | ".join(option.choices) or {int: "N", float: "X"}.get(option.kind, "TEXT")
        add(f"--{name.replace('_', '-')}", type=option.kind, metavar=shape, help=text)
    add = parser.add_argument_group("computing").add_argument
    add("--n-jobs", type=int, metavar="N", help="threads to use (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _names(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])


def _lines(text: str) -> list[int]:
    return [positive(part) for part in _names(text)]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _for_column(text: str, form: str) -> tuple[str, str]:
    column, _, value = text.rpartition("=")
    if not column:
        raise argparse.ArgumentTypeError(f"write it with the column's name first, such as {form}")
    return column, value


def _role(text: str) -> tuple[str, str]:
    return _for_column(text, f"{text}=label")


def _codes(text: str) -> tuple[str, list[float]]:
    column, codes = _for_column(text, "Lead=-999,9999")
    return column, [_number(code) for code in _names(codes)]


def _range(text: str) -> tuple[str, list[float | None]]:
    column, ends = _for_column(text, "pH=0..14")
    return column, [_number(end) if end else None for end in ends.split("..")]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def _cutoff(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text
