"""The options with which every data command reads its table."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from hdasym.cli.common import positive

if TYPE_CHECKING:
    from hdasym.data.table import DataTable


def add_table_options(parser: ArgumentParser) -> None:
    """Add the argument DATA and the options that `read_table` needs."""
    parser.add_argument(
        "data",
        type=Path,
        metavar="DATA",
        help="CSV or TSV (gzipped too), .xlsx, .npy, GCT or a GEO series matrix",
    )
    _add_reading(parser)
    _add_steps(parser)


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the table").add_argument
    add("--samples", choices=("rows", "columns"), help="where the samples are")
    add("--label-column", metavar="NAME", help="the column of class labels; never a feature")
    add("--labels", type=Path, metavar="FILE", help="take the labels from a second file")
    add("--name-column", metavar="NAME", help="the column of sample names")
    for option, purpose in (
        ("--ignore", "leave out a column or row"),
        ("--keep", "a column of measurements that looks like names or labels"),
    ):
        add(option, action="append", default=[], metavar="NAME", help=f"{purpose}; repeatable")
    add("--header", choices=("yes", "no"), help="whether the first row holds titles")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where it is unclear")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first)")


def _add_steps(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("preparing the values, in this order").add_argument
    add("--classes", nargs="+", default=[], metavar="LABEL", help="keep only these classes")
    add("--log", action="store_true", help="take logarithms to base 2")
    add("--floor", type=float, metavar="X", help="take logarithms of values raised to at least X")
    add(
        "--missing",
        choices=("refuse", "drop-features", "drop-samples", "mean"),
        default="refuse",
        help="what to do about missing cells (default: refuse)",
    )
    add("--top", type=positive, metavar="N", help="keep the N most variable features")
    add(
        "--standardise",
        "--standardize",
        action="store_true",
        help="give each feature mean 0 and variance 1",
    )


def read_table(args: Namespace) -> DataTable:
    """Read the table, and say on standard error what was understood."""
    from hdasym.data import reader

    table = reader.read_table(
        args.data,
        samples=args.samples,
        label_column=args.label_column,
        labels=args.labels,
        classes=args.classes,
        name_column=args.name_column,
        ignore=args.ignore,
        keep=args.keep,
        header=None if args.header is None else args.header == "yes",
        decimal=args.decimal,
        sheet=args.sheet,
        missing=args.missing,
        log=args.log,
        floor=args.floor,
        top=args.top,
        standardise=args.standardise,
    )
    print(table, end="\n\n", file=sys.stderr)
    return table
