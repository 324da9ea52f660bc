"""`hdasym list`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, emit


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "setting-a, setting-b, setting-c and standard-family are names too."


def run(args: Namespace) -> Status:
    from hdasym.catalog.verify import entries
    from hdasym.results.check import Catalogue

    emit(args, Catalogue(tuple(entries())))
    return Status.DONE
