"""A second process that writes the report, and loads matplotlib while the first one works."""

import multiprocessing
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

lazy from hdasym.common.files import kept_files
lazy from hdasym.common.pages.page import load_libraries

type Write = Callable[[Callable[[], Path]], Path]


@contextmanager
def report_writer(args: Namespace) -> Iterator[Write]:
    """A function that runs a page's writer, which must be picklable, and gives the page's path.

    Enter it before anything else is imported, as the second core has nothing to do then.
    """
    if args.jobs == 1 or not args.owns_process or sys.platform != "linux":
        yield lambda write: write()
        return
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, ours))
    process.start()
    theirs.close()

    def elsewhere(write: Callable[[], Path]) -> Path:
        try:
            ours.send(write)
            page, kept = ours.recv()
        except EOFError, OSError:  # whatever went wrong there is reported from here
            return write()
        kept_files().update(kept)
        return Path(page)

    try:
        yield elsewhere
    finally:
        process.kill()
        process.join()


def _serve(connection: Connection, other_end: Connection) -> None:
    other_end.close()  # so that the wait below ends if the command is killed
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception):
        load_libraries()
        connection.send((connection.recv()(), kept_files()))
