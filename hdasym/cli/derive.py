"""`hdasym derive`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, emit
from hdasym.cli.scenarios import add_scenario, read_scenario
from hdasym.common.errors import InputError
lazy from hdasym.api import derive


def configure(parser: ArgumentParser) -> None:
    add_scenario(parser, optional=True)
    parser.add_argument("--kernel", metavar="EXPR", help="derive for abstract populations instead")
    parser.add_argument("--algorithm", metavar="NAME", help="(default: the file's, or lloyd)")
    parser.add_argument("--latex", action="store_true", help="print a theorem in LaTeX")


def run(args: Namespace) -> Status:
    if args.latex and args.json:
        raise InputError("--latex does not apply with --json, whose key `latex` has the formulas.")
    if args.set and not args.file:
        raise InputError("--set needs a FILE. With --kernel, write the value into the kernel.")
    scenario = read_scenario(args) if args.file else None
    result = derive(scenario, kernel=args.kernel, algorithm=args.algorithm)
    if args.latex:
        print(result.to_latex())
    else:
        emit(args, result)
    return Status.DONE
