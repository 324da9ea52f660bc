"""Options and printing that the commands share."""

import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from enum import IntEnum
from pathlib import Path

lazy from hdasym.common.files import ReportFiles
lazy from hdasym.common.records import Result

REPORTS = Path("reports")
_MOST_JOBS = 4096


class Status(IntEnum):
    """The exit statuses."""

    DONE = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    FAULT = 4
    INTERRUPTED = 130


def natural(text: str) -> int:
    """An argument that is a whole number, 0 or more."""
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number, 0 or more, got {text!r}")
    return int(text)


def positive(text: str) -> int:
    """An argument that is a whole number, 1 or more."""
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"expected a whole number, 1 or more, got {text!r}")
    return int(text)


def _jobs(text: str) -> int:
    return min(positive(text), _MOST_JOBS)


def add_random(parser: ArgumentParser) -> None:
    """Add --seed and --jobs."""
    parser.add_argument("--seed", type=natural, default=0, help="random seed (default: 0)")
    parser.add_argument("--jobs", type=_jobs, help="cores to use (default: all)")


def add_out(parser: ArgumentParser, default: Path | None = REPORTS) -> None:
    """Add --out. With no `default`, the command writes a report only on request."""
    where = f"default: {default}" if default else "default: write no report"
    parser.add_argument(
        "--out", type=Path, default=default, metavar="DIR", help=f"folder for the report ({where})"
    )


def command_line(args: Namespace) -> str:
    """The command that was run, for the foot of a report."""
    return shlex.join(["hdasym", *args.argv])


def saved_path(args: Namespace, report: str, name: str) -> Path:
    """Where a file of a report that was just written is."""
    return Path(args.out, ReportFiles(args.out, report).saved_as(name))


def emit(args: Namespace, result: Result, page: Path | None = None) -> None:
    """Print the result on standard output, and where its page is on standard error."""
    print(result.to_json() if args.json else str(result))
    if page:
        print(f"\nReport: {page}", file=sys.stderr)
