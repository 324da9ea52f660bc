"""`hdasym derive`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, emit, say
from hdasym.cli.scenarios import add_scenario, read_scenario
lazy from hdasym.api import derive


def configure(parser: ArgumentParser) -> None:
    add_scenario(parser, optional=True)
    parser.add_argument("--kernel", metavar="EXPR", help="derive for abstract populations instead")
    parser.add_argument("--latex", action="store_true", help="print LaTeX")


def run(args: Namespace) -> Status:

    result = derive(read_scenario(args) if args.file else None, kernel=args.kernel)
    if args.latex and not args.json:
        say(result.to_latex())
    else:
        emit(args, result)
    return Status.DONE
