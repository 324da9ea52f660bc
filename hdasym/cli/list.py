"""`hdasym list`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, emit
lazy from hdasym.catalog.verify import entries
lazy from hdasym.verification.records import Catalogue


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "setting-a, setting-b, setting-c and standard-family are names too."


def run(args: Namespace) -> Status:
    emit(args, Catalogue(tuple(entries())))
    return Status.DONE
