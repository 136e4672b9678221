"""The `mdv-dash` command. Heavy imports wait until a command runs, so that `--help` is instant."""

import argparse
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import IO, TYPE_CHECKING

from mdv_dash.backend import progress
from mdv_dash.backend.atomic import replacing
from mdv_dash.backend.errors import MDVDashError, SettingsError
from mdv_dash.cli_options import FOUND, parser, settings_from

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    run = {"serve": _serve, "fit": _fit, "score": _score, "report": _report}[args.command]
    try:
        with _unwinding():
            return run(args) or 0
    except BrokenPipeError:
        # The reader has all it wants. Without this, Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (MDVDashError, OSError, MemoryError) as error:
        print(f"mdv-dash: {str(error) or 'There is not enough memory for this table.'}", file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        return 130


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
    workspace = Workspace(folder, args.jobs, args.n_jobs, args.scheduler, room, args.baseline)
    base = workspace.against.settings if workspace.against else None
    serve(workspace, tenancy, options, args.file, settings_from(args, base))


def _fit(args: argparse.Namespace) -> None:
    with _loading():
        from mdv_dash.backend.baseline.file import write
        from mdv_dash.backend.baseline.fitted import Fitted
        from mdv_dash.backend.tables import read_table
        from mdv_dash.backend.wording import count

    source, settings = _source(args), settings_from(args)
    with _working(args) as file:
        with progress.stage(0, 0.3, "Reading the table"):
            table = read_table(source, settings)
        with progress.stage(0.3, 1):
            write(fitted := Fitted.fit(table, settings), file)
    kept = (
        f"The baseline is of {count(len(table), 'row')}, and its file holds {len(fitted.history):,} of them."
    )
    _tell(args, [*table.notes, *fitted.model.preparation.notes, kept])


def _score(args: argparse.Namespace) -> int:
    with _loading():
        from mdv_dash.export.table import write_csv, write_excel

    suffix = args.output.suffix.lower() if args.output else ""
    if suffix in (".parquet", ".json", ".tsv", ".xls", ".ods", ".gz"):
        raise SettingsError(f"The output can be CSV or Excel, not {suffix}. End its name in .csv or .xlsx.")
    write = write_excel if suffix == ".xlsx" else write_csv
    return _analyse_and_write(args, lambda analysis, file: write(analysis, file, also=args.also))


def _report(args: argparse.Namespace) -> int:
    with _loading():
        from mdv_dash.export.report import write_report

    return _analyse_and_write(args, write_report)


def _analyse_and_write(args: argparse.Namespace, write: Callable[["Analysis", IO[bytes]], object]) -> int:
    from mdv_dash.backend.analysis import analyze
    from mdv_dash.backend.baseline.batch import changes_of
    from mdv_dash.backend.baseline.file import load
    from mdv_dash.export.summary import summary_lines

    source, settings = _source(args), settings_from(args)
    if args.baseline and args.output and _is_input(args.output, args.baseline):
        raise SettingsError("The output would replace the baseline. Choose another name for -o.")
    with _working(args) as file:
        with progress.stage(0, 0.1, "Loading the baseline"):
            fitted = load(args.baseline) if args.baseline else None
        with progress.stage(0.1, 0.85):
            analysis = (
                fitted.judge(source, settings_from(args, fitted.batch_settings))
                if fitted
                else analyze(source, settings)
            )
        with progress.stage(0.85, 1, "Writing"):
            write(analysis, file)
    if not args.quiet:
        _tell(args, [*summary_lines(analysis), "", *analysis.notes])
    return FOUND if args.fail_on_findings and (analysis.is_outlier.any() or changes_of(analysis)) else 0


def _source(args: argparse.Namespace) -> IO[bytes] | Path:
    if args.file == "-" and sys.stdin.isatty():
        raise SettingsError("Name a file, or pipe a table into the command.")
    if args.output and _is_input(args.output, args.file):
        raise SettingsError("The output would replace the input. Choose another name for -o.")
    return sys.stdin.buffer if args.file == "-" else Path(args.file)


@contextmanager
def _working(args: argparse.Namespace) -> Iterator[IO[bytes]]:
    from mdv_dash.backend.blocks import workers

    with _destination(args.output) as file, workers(args.n_jobs, args.scheduler), _progress_bar(args.quiet):
        yield file
        file.flush()


def _tell(args: argparse.Namespace, lines: Iterable[str]) -> None:
    from mdv_dash.export.summary import terminal_safe

    if not args.quiet:
        print(*map(terminal_safe, lines), sep="\n", file=sys.stderr)


def _is_input(output: Path, file: str | Path) -> bool:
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
