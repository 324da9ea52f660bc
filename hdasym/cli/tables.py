"""The options with which every data command reads its table."""

import sys
from argparse import Action, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from hdasym.cli.common import positive
lazy from hdasym.data import reader
lazy from hdasym.data.table import DataTable


def add_table_options(parser: ArgumentParser) -> None:
    """Add the argument DATA and the options that `read_table` needs."""
    parser.add_argument(
        "data",
        type=Path,
        metavar="DATA",
        help="CSV or TSV (gzipped too), .xlsx, .npy, GCT or a GEO series matrix",
    )
    parser.set_defaults(table_options=[*_add_reading(parser), *_add_steps(parser)])


def _add_reading(parser: ArgumentParser) -> list[Action]:
    add = parser.add_argument_group("reading the table").add_argument
    repeatable: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}
    return [
        add("--samples", choices=("rows", "columns"), help="where the samples are"),
        add("--label-column", metavar="NAME", help="the column of class labels; never a feature"),
        add("--labels", type=Path, metavar="FILE", help="take the labels from a second file"),
        add("--name-column", metavar="NAME", help="the column of sample names"),
        add("--ignore", help="leave out a column or row; repeatable", **repeatable),
        add(
            "--keep",
            help="a column of measurements that looks like names or labels; repeatable",
            **repeatable,
        ),
        add("--header", choices=("yes", "no"), help="whether the first row holds titles"),
        add("--separator", metavar="SEP", help="tab, comma, semicolon, space or a character"),
        add("--decimal", choices=("point", "comma"), help="the decimal mark, where it is unclear"),
        add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first visible)"),
    ]


def _add_steps(parser: ArgumentParser) -> list[Action]:
    add = parser.add_argument_group("preparing the values, in this order").add_argument
    return [
        add("--classes", nargs="+", default=[], metavar="LABEL", help="keep only these classes"),
        add(
            "--raw",
            action="store_true",
            help="leave sequencing counts as they are (default: set summary rows aside, correct "
            "for depth, take logs and keep the 500 most variable genes)",
        ),
        add("--zero-is-missing", action="store_true", help="read 0 as not measured"),
        add("--log", action="store_true", help="take logarithms to base 2"),
        add("--floor", type=float, metavar="X", help="take logs of values raised to at least X"),
        add(
            "--missing",
            choices=("refuse", "drop-features", "drop-samples", "mean"),
            default="refuse",
            help="what to do about missing cells (default: refuse)",
        ),
        add("--top", type=positive, metavar="N", help="keep the N most variable features"),
        add(
            "--standardise",
            "--standardize",
            action="store_true",
            help="give each feature mean 0 and variance 1",
        ),
    ]


def read_table(args: Namespace) -> DataTable:
    """Read the table, and say on standard error what was understood."""
    options = {option.dest: getattr(args, option.dest) for option in args.table_options}
    options["header"] = None if args.header is None else args.header == "yes"
    table = reader.read_table(args.data, **options)
    print(table, end="\n\n", file=sys.stderr)
    return table


def table_arguments(args: Namespace) -> list[str]:
    """The words with which another command reads the same table in the same way."""
    words = [str(args.data)]
    for option in args.table_options:
        flag, value = option.option_strings[0], getattr(args, option.dest)
        if value == option.default:
            continue
        if option.nargs == 0:
            words.append(flag)
        elif option.nargs == "+":
            words += [flag, *value]
        else:
            words += [f"{flag}={item}" for item in (value if isinstance(value, list) else [value])]
    return words
