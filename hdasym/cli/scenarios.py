"""What the commands on scenario files share: the file, fixed parameters, and the workers."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager

from hdasym.cli.common import REPORTS, add_random
from hdasym.common.errors import InputError
lazy from hdasym.api import load
lazy from hdasym.common.workers import Workers
lazy from hdasym.model.reader import variant
lazy from hdasym.model.scenario import Scenario

_SECONDS_TO_CONNECT = 10

# Processes do the parallel work. This must come before NumPy starts its own threads.
for _library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{_library}_NUM_THREADS", "1")


def add_scenario(parser: ArgumentParser, *, optional: bool = False) -> None:
    """Add the argument FILE and --set."""
    parser.add_argument(
        "file", nargs="?" if optional else None, metavar="FILE", help="a file or a catalogue name"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="fix a parameter (repeatable)",
    )


def add_workers(parser: ArgumentParser) -> None:
    """Add --seed, --jobs and --scheduler."""
    add_random(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")


def add_effort(parser: ArgumentParser) -> None:
    """Add --effort."""
    parser.add_argument(
        "--require-proof",
        action="store_true",
        help="exit with status 3 if supported but not proved",
    )
    parser.add_argument(
        "--effort", type=float, default=1.0, help="search this many times as long (default: 1)"
    )


def read_scenario(args: Namespace) -> Scenario:
    """The scenario in FILE, with the values of --set."""
    return with_settings(load(args.file), args)


def with_settings(scenario: Scenario, args: Namespace) -> Scenario:
    """The scenario with the values of --set."""
    values: dict[str, str] = {}
    for name, equals, value in (setting.partition("=") for setting in args.set):
        if not equals:
            raise InputError("--set: write NAME=VALUE, as in --set r=2.")
        if name.strip() in values:
            raise InputError(f"--set: {name.strip()} is given twice. Keep one value.")
        values[name.strip()] = value
    return variant(scenario, parameters=values) if values else scenario


@contextmanager
def workers_for(args: Namespace) -> Iterator[Workers]:
    """The workers that --jobs or --scheduler ask for."""
    if args.jobs not in (None, 1) and args.scheduler:
        raise InputError("--jobs does not apply with --scheduler, whose cluster sets the workers.")
    with ExitStack() as stack:
        client = stack.enter_context(_connect(args.scheduler)) if args.scheduler else None
        folder = args.out or REPORTS
        yield stack.enter_context(
            Workers(args.jobs, client, keep_in=folder, progress=True, fork=True)
        )


@contextmanager
def _connect(address: str) -> Iterator[object]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            yield client
        except KilledWorker as error:
            raise BrokenExecutor from error
        except CancelledError:
            raise InputError(
                f"--scheduler: the scheduler at {address} stopped, or cancelled the work. Start it "
                "and run the same again."
            ) from None
