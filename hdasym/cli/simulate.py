"""`hdasym simulate`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, add_out, command_line, emit, positive
from hdasym.cli.scenarios import add_scenario, add_workers, read_scenario, workers_for
lazy from hdasym.simulation.pages.simulation import write_simulation
lazy from hdasym.simulation.run import simulate
lazy from hdasym.studies.convergence import beside_analysis
lazy from hdasym.theory.description import describe


def configure(parser: ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("--dims", help="such as 32,4096,2**40 (default: 16, 64, ..., 2**24)")
    parser.add_argument("--replicates", type=positive, default=2000, help="(default: 2000)")
    parser.add_argument(
        "--sampler",
        default="auto",
        help="auto (default); exact, which rules out the approximate one; or one of block, "
        "patterns, direct and matched",
    )
    parser.add_argument("--rare", action="store_true", help="measure tiny errors by splitting")
    parser.add_argument(
        "--target", type=float, metavar="ERROR", help="find the d for this error; implies --rare"
    )
    add_workers(parser)
    add_out(parser, default=None)


def run(args: Namespace) -> Status:
    case = read_scenario(args)

    dims = None if args.dims is None else [d for d in args.dims.split(",") if d.strip()]
    with workers_for(args) as workers:
        options = {"replicates": args.replicates, "seed": args.seed, "sampler": args.sampler}
        options |= {"rare": args.rare, "target": args.target}
        measured = simulate(case, workers, dims=dims, **options)
        result, page = beside_analysis(case, measured, workers), None
        if args.out:
            page = write_simulation(args.out, result, command_line(args), describe(case))
    emit(args, result, page)
    return Status.DONE
