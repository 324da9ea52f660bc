"""Reading a table of measurements from a file, for `count`, `cluster` and `advise`."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from hdasym.common.errors import InputError
from hdasym.data import prepare
from hdasym.data import titles as words
from hdasym.data.reading import formats
from hdasym.data.reading.labels import annotation, label_from_column, label_from_file
from hdasym.data.reading.layout import find_layout
from hdasym.data.reading.numerals import parse_numbers
from hdasym.data.reading.orientation import find_orientation
from hdasym.data.reading.roles import Roles, samples_in_columns, samples_in_rows
from hdasym.data.reading.rows import WORKBOOKS, Rows, read_rows
from hdasym.data.table import DataTable

_MARKS = frozendict({None: None, "point": ".", "comma": ",", ".": ".", ",": ","})


def read_table(
    path: str | PathLike[str],
    *,
    samples: str | None = None,
    label_column: str | None = None,
    labels: str | PathLike[str] | None = None,
    classes: Sequence[str] = (),
    name_column: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    raw: bool = False,
    zero_is_missing: bool = False,
    missing: str = "refuse",
    log: bool = False,
    floor: float | None = None,
    top: int | None = None,
    standardise: bool = False,
) -> DataTable:
    """Read CSV or TSV (gzipped too), .xlsx, .npy, GCT or a GEO series matrix.

    The arguments are the options of the data commands. Sequencing counts are prepared, unless
    `raw`. Print the result to see what was understood and done.
    """
    if samples not in (None, "rows", "columns"):
        raise InputError(f"samples must be 'rows' or 'columns', got {samples!r}.")
    if decimal not in _MARKS:
        raise InputError(f"decimal must be 'point' or 'comma', got {decimal!r}.")
    if header not in (None, True, False):
        raise InputError(f"header must be True or False, got {header!r}.")
    path = Path(path)
    if path.suffix.lower() in (*WORKBOOKS, ".npy"):
        _refuse_options(path, "is not text", separator=separator)
    if path.suffix.lower() not in WORKBOOKS:
        _refuse_options(path, "is not a workbook", sheet=sheet)
    label_rows = None if labels is None else read_rows(Path(labels))
    roles = Roles(None if label_rows else label_column, name_column, _many(ignore), _many(keep))
    if path.suffix.lower() == ".npy":
        _refuse_options(path, "holds only numbers", header=header, decimal=decimal, keep=roles.keep)
        table = _with_roles(formats.read_npy(path, samples or "rows"), path, roles)
    else:
        rows = read_rows(path, sheet, separator)
        table = _from_rows(rows, samples, roles, label_rows, header, _MARKS[decimal])
    if label_rows:
        table = label_from_file(table, label_rows, label_column)
    elif label_column is not None:
        table = label_from_column(table, label_column)
    table = prepare.keep_classes(table, _many(classes)) if classes else table
    if len(table.names) < 2:
        raise InputError(f"{table.file} has one sample ({table.reading}). Check --samples.")
    return prepare.prepared(
        table, raw=raw, zero_is_missing=zero_is_missing, log=log, floor=floor, missing=missing,
        top=top, standardise=standardise,
    )  # fmt: skip


def _many(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))


def _refuse_options(path: Path, reason: str, **options: object) -> None:
    """Refuse any of these options that was given, as it would have no effect on this file."""
    for name, value in options.items():
        if value not in (None, ()):
            raise InputError(f"{path} {reason}, so --{name} does not apply. Leave it out.")


def _from_rows(
    rows: Rows,
    samples: str | None,
    roles: Roles,
    label_rows: Rows | None,
    header: bool | None,
    decimal: str | None,
) -> DataTable:
    if formats.is_gct(rows) or formats.is_series_matrix(rows):
        unused = {"samples": "rows" if samples == "rows" else None, "header": header}
        _refuse_options(
            rows.path, "has a fixed layout with samples in columns", **unused, keep=roles.keep
        )
        read = formats.read_gct if formats.is_gct(rows) else formats.read_series_matrix
        return _with_roles(read(rows, decimal), rows.path, roles)
    layout = find_layout(parse_numbers(rows, decimal), header, roles.titles())
    evidence = "as asked"
    if samples is None:
        known = {cell for cells in label_rows or () for cell in cells}
        samples, evidence = find_orientation(layout, roles.label, known)
    titles = list(layout.names)
    if samples == "columns":
        titles += rows.column(layout.head_column(), layout.body)
    for title in roles.keep:
        if not words.matches(title, titles).any():
            raise _no_such_title(rows.path, title)
    table = (samples_in_rows if samples == "rows" else samples_in_columns)(layout, roles)
    facts = [rows.format, f"samples in {samples}, {evidence}", table.reading]
    facts += ["no header"] if layout.header is None else []
    return _with_roles(
        replace(table, reading="; ".join(filter(None, facts))), rows.path, roles, titles
    )


def _with_roles(
    table: DataTable, path: Path, roles: Roles, titles: Sequence[str] = ()
) -> DataTable:
    """Name the samples as asked, and leave out the ignored samples and features.

    `titles` are those of a plain table, where an ignored column is already set aside.
    """
    table = replace(table, file=path.name)
    if roles.name:
        table = replace(table, names=annotation(table, roles.name, "the names"), named=True)
    if not roles.ignore:
        return table
    samples, features = np.zeros(len(table.names), bool), np.zeros(len(table.features), bool)
    names = [*(table.names if table.named else [""] * len(samples)), *table.features, *titles]
    for title in roles.ignore:
        found = words.matches(title, names)
        if not found.any():
            raise _no_such_title(path, title)
        if found[: len(samples)].any():
            samples |= found[: len(samples)]
        else:
            features |= found[len(samples) :][: len(features)]
    if features.all():
        raise InputError(f"{path} has no measurements left. Ignore fewer of them.")
    table = table.with_samples(~samples).with_features(~features)
    return table.after(f"Left out {words.listing(roles.ignore)}.")


def _no_such_title(path: Path, title: str) -> InputError:
    return InputError(f"{path} has no column or row {title!r}. Check the spelling.")
