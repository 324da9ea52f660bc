"""`hdasym cluster`: cluster the samples of a table."""

import sys
from argparse import ArgumentParser, Namespace

lazy from threadpoolctl import threadpool_limits

from hdasym.cli.common import Status, add_out, add_random, command_line, emit, positive, saved_path
from hdasym.cli.tables import add_table_options, read_table
lazy from hdasym.data.clusters import cluster
lazy from hdasym.data.pages.clusters import LABELS, write_clustering


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", "--clusters", type=positive, metavar="K", help="how many (default: count them)")
    add(
        "--kernel",
        default="linear",
        help="as in a scenario file; `median` is the median squared distance, as in "
        "'gaussian(1/median)' (default: linear)",
    )
    add(
        "--algorithm",
        default="hartigan",
        help="hartigan (the default), lloyd, ward, average, complete, single, madd or kernel_pca",
    )
    add("--starts", type=positive, metavar="N", help="restarts (default: until the best recurs)")
    add_random(parser)
    add_out(parser)
    add_table_options(parser)


def run(args: Namespace) -> Status:
    table = read_table(args)

    with threadpool_limits(args.jobs):
        result = cluster(
            table,
            args.clusters,
            kernel=args.kernel,
            algorithm=args.algorithm,
            starts=args.starts,
            seed=args.seed,
        )

    emit(args, result, write_clustering(args.out, result, command_line(args)))
    print(f"Labels: {saved_path(args, 'cluster', LABELS)}", file=sys.stderr)
    return Status.DONE
