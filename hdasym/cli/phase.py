"""`hdasym phase`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, add_out, command_line, emit, positive
from hdasym.cli.scenarios import add_scenario, add_workers, read_scenario, workers_for
lazy from hdasym.studies.pages.studies import write_phase
lazy from hdasym.studies.phase import phase
lazy from hdasym.theory.description import describe


def configure(parser: ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("--x", required=True, metavar="P", help="the parameter across")
    parser.add_argument("--y", required=True, metavar="Q", help="the parameter upward")
    parser.add_argument("--d", "--dim", "--dims", default="2**14", help="(default: 2**14)")
    parser.add_argument(
        "--replicates", type=positive, default=200, help="at each point (default: 200)"
    )
    parser.add_argument(
        "--grid", type=positive, default=25, help="points on each axis (default: 25)"
    )
    add_workers(parser)
    add_out(parser)


def run(args: Namespace) -> Status:
    scenario = read_scenario(args)

    with workers_for(args) as workers:
        options = {name: getattr(args, name) for name in ("d", "replicates", "grid", "seed")}
        result = phase(scenario, args.x, args.y, workers, **options)
        page = write_phase(args.out, result, command_line(args), describe(scenario))
    emit(args, result, page)
    return Status.DONE
