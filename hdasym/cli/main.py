"""The `hdasym` command."""

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn
lazy import json

from hdasym.cli.common import Status
from hdasym.cli.streams import safe_streams
from hdasym.common.errors import InputError, SuiteFault
from hdasym.version import __version__
lazy from hdasym.common.files import writing_to

# Each is a module of this package with `configure(parser)` and `run(args) -> Status`.
COMMANDS = {
    "verify": "check the whole catalogue and write the reports",
    "reproduce": "redo the papers' figures and tables",
    "check": "prove a conjecture, or find a counterexample",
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
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_LESS_MEMORY = "Use fewer --jobs, or fewer samples or features."


class _StoreOnce(argparse.Action):
    """Stores an option's value. argparse's own action lets a second value replace the first."""

    def __call__(self, parser: Any, args: Any, value: Any, option: str | None = None) -> None:
        given = vars(args).setdefault("given", set())
        if option and self.dest in given:
            raise argparse.ArgumentError(self, "it is given twice, but takes one value")
        if value == "":
            raise argparse.ArgumentError(self, "its value is empty")
        given.add(self.dest)
        setattr(args, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, and return its exit status."""
    if argv is None:  # the process is this command's own
        # The libraries make some millions of lasting objects. Looking through them for garbage,
        # as they load and again at the end, would take a fifth of a short run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    with safe_streams(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _tell(f"warning: {message}")
        return _run_and_catch(sys.argv[1:] if argv is None else argv, owns_process=argv is None)


def _parse(argv: Sequence[str]) -> argparse.Namespace:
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
    return parser.parse_args(argv)


def _run(args: argparse.Namespace) -> int:
    inputs = [Path(x) for name in ("file", "data", "labels") if (x := getattr(args, name, None))]
    with writing_to(getattr(args, "out", None), inputs) as kept:
        status = int(args.run(args))
    if kept:
        paths = sorted(kept, key=lambda path: (len(path.parts), path))
        more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
        _tell(
            f"kept {', '.join(map(str, paths[:3]))}{more}. hdasym replaces or deletes only what it "
            "wrote in this folder and nobody has changed. New versions have .new in their names."
        )
    return status


def _run_and_catch(argv: Sequence[str], *, owns_process: bool) -> int:
    try:
        return _run(argparse.Namespace(**vars(_parse(argv)), owns_process=owns_process))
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


def _tell(message: str) -> None:
    print(f"hdasym: {message}", file=sys.stderr)


def _fail(argv: Sequence[str], message: str, status: Status) -> int:
    _tell(message)
    if "--json" in argv:
        print(json.dumps({"error": message}))
    return status
