"""`hdasym compare`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, add_out, command_line, emit, positive
from hdasym.cli.scenarios import add_scenario, add_workers, read_scenario, workers_for
lazy from hdasym.studies.compare import compare
lazy from hdasym.studies.pages.studies import write_comparison
lazy from hdasym.theory.description import describe_methods


def configure(parser: ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument(
        "--kernel",
        dest="kernels",
        action="append",
        metavar="EXPR",
        help="repeatable (default: the file's, linear, degrees 2 to 4, and Gaussian)",
    )
    parser.add_argument(
        "--algorithm",
        dest="algorithms",
        action="append",
        metavar="NAME",
        help="repeatable (default: all)",
    )
    parser.add_argument(
        "--tune",
        action="store_true",
        help="choose the bandwidth, offset and degree, or any new name in a --kernel",
    )
    parser.add_argument(
        "--target", type=float, metavar="ERROR", help="rank by the d for this error (default: 0.05)"
    )
    parser.add_argument(
        "--replicates", type=positive, default=1000, help="at each d (default: 1000)"
    )
    add_workers(parser)
    add_out(parser)


def run(args: Namespace) -> Status:
    scenario = read_scenario(args)

    with workers_for(args) as workers:
        names = ("kernels", "algorithms", "replicates", "seed", "tune", "target")
        result = compare(scenario, workers, **{name: getattr(args, name) for name in names})
        methods = [x.kernel for x in result.ranking], [x.algorithm for x in result.ranking]
        described = describe_methods(scenario, *methods)
        page = write_comparison(args.out, result, command_line(args), described)
    emit(args, result, page)
    return Status.DONE
