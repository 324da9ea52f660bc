"""`hdasym reproduce`."""

import json
import sys
from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, add_out, command_line, positive
from hdasym.cli.scenarios import add_workers, workers_for
lazy from hdasym.catalog.figure1 import figure1
lazy from hdasym.data.counting.count import count_clusters
lazy from hdasym.hirota.pages.tables import write_hirota
lazy from hdasym.hirota.reproduce import reproduce_hirota
lazy from hdasym.studies.pages.figure1 import write_figure1


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--replicates", type=positive, default=2000, help="for Figure 1 (default: the paper's 2000)"
    )
    add_workers(parser)
    add_out(parser)


def run(args: Namespace) -> Status:
    command = command_line(args)
    with workers_for(args) as workers:
        figure = figure1(workers, seed=args.seed, replicates=args.replicates)
        tables = reproduce_hirota(count_clusters, seed=args.seed)
        pages = write_figure1(args.out, figure, command), write_hirota(args.out, tables, command)
    if args.json:
        print(json.dumps(figure.to_dict() | {"hirota": tables.to_dict()}, indent=1))
    else:
        print(f"{figure}\n\n{tables}")
    print(f"\nReports: {pages[0]} and {pages[1]}", file=sys.stderr)
    return Status.DONE
