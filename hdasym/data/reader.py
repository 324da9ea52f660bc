"""The one reader behind every data command."""

import re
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
from hdasym.data.reading.rows import Rows, read_rows
from hdasym.data.table import DataTable

_MARKS = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}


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
    decimal: str | None = None,
    sheet: str | None = None,
    missing: str = "refuse",
    log: bool = False,
    floor: float | None = None,
    top: int | None = None,
    standardise: bool = False,
) -> DataTable:
    """Read CSV or TSV (gzipped too), .xlsx, .npy, GCT or a GEO series matrix.

    The arguments are the options of the data commands. The steps run in the order `classes`,
    `log`, `missing`, `top`, `standardise`. Print the result to see what was understood.
    """
    if samples not in (None, "rows", "columns"):
        raise InputError(f"samples must be 'rows' or 'columns', got {samples!r}.")
    if decimal not in _MARKS:
        raise InputError(f"decimal must be 'point' or 'comma', got {decimal!r}.")
    path = Path(path)
    label_rows = None if labels is None else read_rows(Path(labels))
    roles = Roles(None if label_rows else label_column, name_column, _many(ignore), _many(keep))
    if path.suffix.lower() == ".npy":
        table = formats.read_npy(path, samples or "rows")
    else:
        rows = read_rows(path, sheet)
        _check_titles(rows, [*roles.ignore, *roles.keep])
        table = _from_rows(rows, samples, roles, label_rows, header, _MARKS[decimal])
    table = _with_roles(replace(table, file=path.name), roles)
    if label_rows:
        table = label_from_file(table, label_rows, label_column)
    elif label_column is not None:
        table = label_from_column(table, label_column)
    table = prepare.keep_classes(table, _many(classes)) if classes else table
    return _prepared(table, missing, log or floor is not None, floor, top, standardise)


def _many(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _from_rows(
    rows: Rows,
    samples: str | None,
    roles: Roles,
    label_rows: Rows | None,
    header: bool | None,
    decimal: str | None,
) -> DataTable:
    if formats.is_gct(rows) or formats.is_series_matrix(rows):
        if samples == "rows":
            raise InputError(f"{rows.path}: this format has samples in columns. Drop --samples.")
        read = formats.read_gct if formats.is_gct(rows) else formats.read_series_matrix
        return read(rows, decimal)
    layout = find_layout(parse_numbers(rows, decimal), header, roles.titles())
    evidence = "as asked"
    if samples is None:
        listed = range(len(label_rows)) if label_rows else ()
        known = {cell for row in listed if label_rows for cell in label_rows.cells(row)}
        samples, evidence = find_orientation(layout, roles.label, known)
    table = (samples_in_rows if samples == "rows" else samples_in_columns)(layout, roles)
    facts = [rows.format, f"samples in {samples}, {evidence}"]
    facts += ["decimal commas"] if layout.grid.decimal == "," else []
    facts += ["no header"] if layout.header is None else []
    return replace(table, reading="; ".join(facts))


def _with_roles(table: DataTable, roles: Roles) -> DataTable:
    """Name the samples as asked, and leave out the ignored samples and features."""
    if roles.name:
        table = replace(table, names=annotation(table, roles.name, "the names"), named=True)
    for title in roles.ignore:
        if table.named and title in table.names:
            table = table.with_samples(np.array(table.names) != title)
        elif title in table.features:
            table = table.with_features(np.array(table.features) != title)
    return table.after(f"Left out {words.listing(roles.ignore)}.") if roles.ignore else table


def _check_titles(rows: Rows, titles: Sequence[str]) -> None:
    """A misspelt title must not leave its column among the features."""
    for title in titles:
        wanted = title.strip().casefold()
        near = (row for row, text in enumerate(rows.joined) if wanted in text.casefold())
        found = any(wanted in map(str.casefold, rows.cells(row)) for row in near)
        if not found and not re.fullmatch(r"column \d+", title):
            raise InputError(f"{rows.path} has no column or row {title!r}. Check the spelling.")


def _prepared(
    table: DataTable, missing: str, log: bool, floor: float | None, top: int | None, scale: bool
) -> DataTable:
    if len(table.names) < 2:
        raise InputError(f"{table.file} has one sample ({table.reading}). Check --samples.")
    table = prepare.take_logs(table, floor) if log else table
    table = prepare.handle_missing(table, missing)
    table = table.noting(
        *prepare.notes_on_repeats(table), *([] if log else prepare.log_hint(table))
    )
    table = table if top is None else prepare.keep_most_variable(table, top)
    table = prepare.standardise_features(table) if scale else table
    return replace(table, values=np.ascontiguousarray(table.values))
