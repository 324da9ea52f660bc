"""The `hdasym` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module
from typing import NoReturn
lazy import json

from hdasym.cli.common import Status, say
from hdasym.common.errors import InputError, SuiteFault
from hdasym.version import __version__

# Each is a module of this package with `configure(parser)` and `run(args) -> Status`.
COMMANDS = {
    "verify": "check the whole catalogue and write the reports",
    "reproduce": "redo the papers' figures and tables",
    "check": "search for a counterexample to a conjecture",
    "derive": "formulas, limits, conditions and the prediction",
    "simulate": "error rates against d, with intervals",
    "phase": "the error over two parameters, with the derived boundary",
    "compare": "rank kernels and algorithms for a scenario",
    "new": "write a commented starter file",
    "list": "show the catalogue",
    "count": "the number of clusters in a table",
    "cluster": "cluster the samples of a table",
    "advise": "which kernel and algorithm will work on data like this",
}
_LESS_MEMORY = "Use fewer --jobs, or fewer samples or features."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = _Parser(
        prog="hdasym",
        description="Verify clustering theory in high dimension with few samples.",
        epilog="Exit status: 0 done or supported, 1 refuted or an unexpected verdict, "
        "2 bad input, 3 undecided, 4 the suite found a fault in itself.",
    )
    parser.add_argument("--version", action="version", version=f"hdasym {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = import_module(f"hdasym.cli.{name}")
            module.configure(command)
            command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(run=module.run, argv=list(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal can show ρ
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parser.parse_args(argv)
        return int(args.run(args))
    except InputError as error:
        return _fail(argv, str(error), Status.BAD_INPUT)
    except SuiteFault as error:
        return _fail(argv, f"the suite found a fault in itself: {error}", Status.FAULT)
    except MemoryError:
        return _fail(argv, f"there is not enough memory. {_LESS_MEMORY}", Status.BAD_INPUT)
    except BrokenExecutor:
        cause = "a worker process was ended, as happens when memory runs out."
        return _fail(argv, f"{cause} {_LESS_MEMORY}", Status.BAD_INPUT)
    except KeyboardInterrupt as stop:
        return _fail(
            argv, " ".join(["interrupted.", *getattr(stop, "__notes__", ())]), Status.INTERRUPTED
        )
    except Exception as error:  # Python's own exit status for a crash, 1, would read as "refuted"
        sys.excepthook(type(error), error, error.__traceback__)
        return _fail(argv, f"this is a bug in hdasym: {error!r}", Status.FAULT)


def _fail(argv: Sequence[str], message: str, status: Status) -> int:
    print(f"hdasym: {message}", file=sys.stderr)
    if "--json" in argv:
        say(json.dumps({"error": message}))
    return status
