"""The commands and their options."""

import argparse
import csv
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mdv_dash import __version__
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.settings import OPTIONS, Role, Settings

FOUND = 3
EXIT_CODES = (
    "exit codes: 0 done, with or without outliers; 1 the file cannot be analysed or written; 2 bad options; "
    f"{FOUND} something was found, with --fail-on-findings"
)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("mdv-dash", description="Find the unusual rows of a table and see why.")
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> Any:
        sub = commands.add_parser(
            name, help=text, description=f"{text[0].upper()}{text[1:]}.", epilog=EXIT_CODES
        )
        sub.usage = "%(prog)s [FILE] [options]"
        _add_settings(sub)
        return sub.add_argument

    add = command("serve", "run the dashboard")
    add("file", nargs="?", type=Path, metavar="FILE", help="a table to open at once")
    add(
        "--host",
        default="127.0.0.1",
        help="any address but loopback needs an access token (default: %(default)s)",
    )
    add("--port", type=int, default=8050, help="default: %(default)s")
    add("--data-dir", type=Path, metavar="DIR", help="where analyses are kept (default: your data folder)")
    add("--no-browser", action="store_true", help="do not open a browser")
    add(
        "--jobs",
        type=_positive,
        default=2,
        metavar="N",
        help="analyses that run at once (default: %(default)s)",
    )
    add(
        "--quota",
        metavar="GB",
        help="the most that analyses may take; 0 for no limit (default: 50 if shared)",
    )
    add("--url-prefix", default="", metavar="PATH", help="the path under which a reverse proxy shows it")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a reverse proxy's host name")
    add("--no-token", action="store_true", help="ask for no token, because a proxy checks who may come in")

    add("--baseline", type=Path, metavar="BASELINE", help="judge FILE and every dropped file against it")

    add = command("fit", "learn a baseline from accepted rows, to judge later files against")
    add("file", nargs="?", default="-", metavar="FILE", help="the accepted rows (default: standard input)")
    add("-o", "--output", type=Path, required=True, metavar="BASELINE", help="the file to write")
    add("-q", "--quiet", action="store_true", help="print no progress or assumptions")

    for name, text, output in (
        ("score", "add scores, verdicts and reasons to a table", "CSV, or Excel if it ends in .xlsx"),
        ("report", "write a self-contained HTML report", "the HTML file"),
    ):
        add = command(name, text)
        add("file", nargs="?", default="-", metavar="FILE", help="the table (default: standard input)")
        add("-o", "--output", type=Path, metavar="OUT", help=f"{output} (default: standard output)")
        add("-q", "--quiet", action="store_true", help="print no progress, assumptions or summary")
        add("--baseline", type=Path, metavar="BASELINE", help="judge the rows against this file from `fit`")
        add(
            "--fail-on-findings",
            action="store_true",
            help=f"exit with {FOUND} if a row is flagged or the batch has changed",
        )
        if name == "score":
            keys = ", ".join(DETECTORS)
            add(
                "--also",
                action="append",
                default=[],
                choices=DETECTORS,
                metavar="KEY",
                help=f"add a score: {keys}",
            )
    return top


def settings_from(args: argparse.Namespace, base: Settings | None = None) -> Settings:
    """`base`, with the options that were given."""
    given = {setting.name: getattr(args, setting.name, None) for setting in fields(Settings)}
    given |= {name: dict(given[name] or ()) for name in ("roles", "missing", "ranges")}
    return replace(base or Settings(), **{name: value for name, value in given.items() if value is not None})


def _add_settings(parser: argparse.ArgumentParser) -> None:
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
    return [_positive(part) for part in _names(text)]


def _positive(text: str) -> int:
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
