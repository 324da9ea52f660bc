"""`hdasym count`: the number of clusters in a table."""

import sys
from argparse import ArgumentParser, Namespace

lazy from threadpoolctl import threadpool_limits

from hdasym.cli.common import Status, add_out, add_random, command_line, emit
from hdasym.cli.tables import add_table_options, read_table
from hdasym.common.errors import InputError
lazy from hdasym.data.counting.count import count_clusters
lazy from hdasym.data.pages.count import write_count


def configure(parser: ArgumentParser) -> None:
    add_table_options(parser)
    parser.add_argument(
        "--method",
        choices=("valley", "catalan"),
        default="valley",
        help="valley (the default) needs no tuning and can answer 1; catalan is Hirota's own",
    )
    add_random(parser)
    add_out(parser, default=None)


def run(args: Namespace) -> Status:
    if args.labels and not args.classes:
        raise InputError("count uses --labels only to choose samples. Add --classes, or drop it.")
    table = read_table(args)
    with threadpool_limits(args.jobs):
        result = count_clusters(table, method=args.method, seed=args.seed)
    page = None
    if args.out:
        page = write_count(args.out, result, command_line(args), table.provenance())
    emit(args, result, page)
    if not (page or args.json):
        print("\nAdd --out DIR to draw the spectrum and the lifetimes.", file=sys.stderr)
    return Status.DONE
