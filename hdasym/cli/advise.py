"""`hdasym advise`: which kernel and algorithm will work on data like a labelled pilot."""

import shlex
import sys
from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, add_out, add_random, command_line, emit, saved_path
from hdasym.cli.tables import add_table_options, read_table, table_arguments
lazy from hdasym.data.advice import advise
lazy from hdasym.data.pages.advice import SCENARIO, write_advice


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--kernel",
        action="append",
        help="a kernel to compare with the linear one; repeatable (default: "
        "gaussian(1/median), cosine, polynomial(2) and polynomial(3))",
    )
    add_random(parser)
    add_out(parser)
    add_table_options(parser)


def run(args: Namespace) -> Status:
    table = read_table(args)

    result = advise(table, kernels=args.kernel, seed=args.seed, jobs=args.jobs)

    emit(args, result, write_advice(args.out, result, command_line(args)))
    if best := result.recommended():
        method = f"--kernel={best.kernel}", f"--algorithm={best.algorithm}"
        words = [*table_arguments(args), f"--clusters={len(result.classes)}", *method]
        print(f"Best method: hdasym cluster {shlex.join(words)}", file=sys.stderr)
    if result.scenario:
        scenario = shlex.quote(str(saved_path(args, "advice", SCENARIO)))
        command = f"hdasym simulate {scenario} --dims {result.features}"
        print(f"Fitted scenario: {command}", file=sys.stderr)
    return Status.DONE
