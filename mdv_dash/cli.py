"""The `mdv-dash` command. Heavy imports wait until a command runs, so that `--help` is instant."""

import argparse
import csv
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from mdv_dash import __version__
from mdv_dash.backend import progress
from mdv_dash.backend.atomic import replacing
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import MDVDashError, SettingsError
from mdv_dash.backend.settings import OPTIONS, Role, Settings

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis

EXIT_CODES = (
    "exit codes: 0 done, with or without outliers; 1 the file cannot be analysed or written; 2 bad options"
)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        with _unwinding():
            args.run(args)
    except BrokenPipeError:
        # The reader has all it wants. Without this, Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (MDVDashError, OSError, MemoryError) as error:
        print(f"mdv-dash: {str(error) or 'There is not enough memory for this table.'}", file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


@contextmanager
def _unwinding() -> Iterator[None]:
    """Let a request to stop clean up as Ctrl-C does, so that no half-written file is left."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    known = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]  # Not so under nohup.
    earlier = {number: signal.signal(number, lambda number, _: sys.exit(128 + number)) for number in heeded}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def _loading() -> Iterator[None]:
    """Keep the garbage collector off what imports create: it would rescan it all, now and during clicks."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _serve(args: argparse.Namespace) -> None:
    with _loading():
        from mdv_dash.web.server import Serving, data_folder, quota, serve
        from mdv_dash.workspace.tenancy import Tenancy
        from mdv_dash.workspace.workspace import Workspace

    options = Serving(**{option.name: getattr(args, option.name) for option in fields(Serving)})
    folder, room = args.data_dir or data_folder(), quota(args.quota, options.shared)
    tenancy = Tenancy(folder)
    workspace = Workspace(folder, args.jobs, args.n_jobs, args.scheduler, room)
    serve(workspace, tenancy, options, args.file, _settings(args))


def _score(args: argparse.Namespace) -> None:
    with _loading():
        from mdv_dash.export.table import write_csv, write_excel

    suffix = args.output.suffix.lower() if args.output else ""
    if suffix in (".parquet", ".json", ".tsv", ".xls", ".ods", ".gz"):
        raise SettingsError(f"The output can be CSV or Excel, not {suffix}. End its name in .csv or .xlsx.")
    write = write_excel if suffix == ".xlsx" else write_csv
    _analyse_and_write(args, lambda analysis, file: write(analysis, file, also=args.also))


def _report(args: argparse.Namespace) -> None:
    with _loading():
        from mdv_dash.export.report import write_report

    _analyse_and_write(args, write_report)


def _analyse_and_write(args: argparse.Namespace, write: Callable[["Analysis", IO[bytes]], object]) -> None:
    from mdv_dash.backend.analysis import analyze
    from mdv_dash.backend.blocks import workers

    source = sys.stdin.buffer if args.file == "-" else Path(args.file)
    if args.file == "-" and sys.stdin.isatty():
        raise SettingsError("Name a file, or pipe a table into the command.")
    if args.output and _is_input(args.output, args.file):
        raise SettingsError("The output would replace the input. Choose another name for -o.")
    settings = _settings(args)
    with _destination(args.output) as file, workers(args.n_jobs, args.scheduler), _progress_bar(args.quiet):
        with progress.stage(0, 0.85):
            analysis = analyze(source, settings)
        with progress.stage(0.85, 1, "Writing"):
            write(analysis, file)
        file.flush()
    if not args.quiet:
        print(*analysis.notes, analysis.summary, sep="\n", file=sys.stderr)


def _is_input(output: Path, file: str) -> bool:
    with suppress(OSError):
        source = os.fstat(sys.stdin.fileno()) if file == "-" else os.stat(file)
        return output.is_file() and os.path.samestat(source, output.stat())
    return False


@contextmanager
def _destination(path: Path | None) -> Iterator[IO[bytes]]:
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
    elif not path.parent.is_dir():
        raise MDVDashError(
            f"There is no folder {path.parent} to write to. Create it, or choose another name for -o."
        )
    else:
        # A device or a pipe must be written to, not replaced.
        with path.open("wb") if path.exists() and not path.is_file() else replacing(path.resolve()) as file:
            yield file


@contextmanager
def _progress_bar(quiet: bool) -> Iterator[None]:
    from tqdm import tqdm

    layout = "{desc:<32} {percentage:3.0f}% {bar} {elapsed}"
    with tqdm(total=1, bar_format=layout, disable=quiet or None, leave=False, delay=0.3, miniters=0) as bar:

        def show(fraction: float, label: str) -> None:
            bar.set_description_str(label, refresh=False)
            bar.update(max(0, min(fraction, 1) - bar.n))

        with progress.listening(show):
            yield


def _settings(args: argparse.Namespace) -> Settings:
    given = {setting.name: getattr(args, setting.name, None) for setting in fields(Settings)}
    given |= {name: dict(given[name] or ()) for name in ("roles", "missing", "ranges")}
    return Settings(**{name: value for name, value in given.items() if value is not None})


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("mdv-dash", description="Find the unusual rows of a table and see why.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[..., None], text: str) -> Any:
        sub = commands.add_parser(
            name, help=text, description=f"{text[0].upper()}{text[1:]}.", epilog=EXIT_CODES
        )
        sub.usage = "%(prog)s [FILE] [options]"
        sub.set_defaults(run=run)
        _add_settings(sub)
        return sub.add_argument

    add = command("serve", _serve, "run the dashboard")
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

    for name, run, text, output in (
        ("score", _score, "add scores, verdicts and reasons to a table", "CSV, or Excel if it ends in .xlsx"),
        ("report", _report, "write a self-contained HTML report", "the HTML file"),
    ):
        add = command(name, run, text)
        add("file", nargs="?", default="-", metavar="FILE", help="the table (default: standard input)")
        add("-o", "--output", type=Path, metavar="OUT", help=f"{output} (default: standard output)")
        add("-q", "--quiet", action="store_true", help="print no progress, assumptions or summary")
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
    return parser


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
