"""Formats that say themselves where the samples are: GCT, GEO series matrices, and .npy."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from hdasym.common.errors import InputError
from hdasym.data.reading.layout import Layout
from hdasym.data.reading.numerals import parse_numbers
from hdasym.data.reading.roles import measurements
from hdasym.data.reading.rows import Rows, check_size
from hdasym.data.table import DataTable

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"


def read_npy(path: Path, samples: str) -> DataTable:
    try:
        # Mapped, so that the shape is checked before any memory is taken.
        stored = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as an array of numbers: {error}.") from error
    if stored.ndim != 2 or stored.dtype.kind not in "biuf":
        raise InputError(
            f"{path} must hold real numbers in two dimensions, got {stored.dtype} of shape "
            f"{stored.shape}."
        )
    check_size(path, *stored.shape)
    values = np.array(stored.T if samples == "columns" else stored, dtype=np.float64, order="C")
    return replace(DataTable.of(values), reading=f"NumPy array, samples in {samples}")


def is_gct(rows: Rows) -> bool:
    return rows.cells(0)[0] in ("#1.2", "#1.3")


def read_gct(rows: Rows, decimal: str | None) -> DataTable:
    """Line 2 counts the genes and samples and, in version 1.3, the annotations of each."""
    counts = " ".join(rows.cells(1)).split() if len(rows) > 3 else []
    if len(counts) not in (2, 4) or not all(map(str.isdecimal, counts)):
        raise InputError(f"{rows.path}: a GCT file needs its sizes on line 2, then its table.")
    genes, samples, gene_facts, sample_facts = map(int, [*counts, "1", "0"][:4])
    found = len(rows) - 3 - sample_facts, len(_filled(rows.cells(2))) - 1 - gene_facts
    if found != (genes, samples):
        raise rows.error(
            1,
            f"it promises {genes} genes and {samples} samples, but the table has {found[0]} and "
            f"{found[1]}. The file is cut short, or was edited without correcting this line.",
        )
    table = _genes_in_rows(rows.part(2), 1 + sample_facts, 1 + gene_facts, decimal)
    facts = (rows.cells(3 + row) + [""] * samples for row in range(sample_facts))
    annotations = {cells[0]: cells[1 + gene_facts :][:samples] for cells in facts}
    return replace(table, annotations=annotations, reading="GCT, samples in columns")


def is_series_matrix(rows: Rows) -> bool:
    return rows.cells(0)[0].startswith(("!Series_", "!Sample_", _BEGIN))


def read_series_matrix(rows: Rows, decimal: str | None) -> DataTable:
    heads = rows.column(0, range(len(rows)))
    if _BEGIN not in heads or _END not in heads:
        raise InputError(f"{rows.path} has no line {_END}: it is cut short. Download it again.")
    begin, end = heads.index(_BEGIN), heads.index(_END)
    if end - begin < 3:
        raise InputError(
            f"{rows.path} describes the samples but holds no values, as is usual for sequencing "
            "studies. Use the table among the series' supplementary files."
        )
    table = _genes_in_rows(rows.part(begin + 1, end), 1, 1, decimal)
    annotations = _sample_facts(rows.part(0, begin), len(table.names))
    return replace(table, annotations=annotations, reading="GEO series matrix, samples in columns")


def _sample_facts(rows: Rows, n_samples: int) -> dict[str, list[str]]:
    """Characteristics go by their own keys, as GEO shifts them where a sample lacks one."""
    facts: dict[str, list[str]] = defaultdict(lambda: [""] * n_samples)
    for head, *cells in map(rows.cells, range(len(rows))):
        for sample, cell in enumerate(cells[:n_samples] if head.startswith("!Sample_") else []):
            key, colon, value = cell.partition(":")
            if not (colon and head.startswith("!Sample_characteristics")):
                key, value = head.removeprefix("!Sample_"), cell
            facts[key.strip()][sample] = facts[key.strip()][sample] or value.strip()
    return dict(facts)


def _genes_in_rows(rows: Rows, first_row: int, first_column: int, decimal: str | None) -> DataTable:
    titles = _filled(rows.cells(0))
    body = list(range(first_row, len(rows)))
    if not body or len(titles) <= first_column:
        raise rows.error(0, "the table has no values. Export it again.")
    grid = parse_numbers(rows, decimal)
    for row in body:
        if rows.width(row) < len(titles) or grid.is_number[row, len(titles) :].any():
            raise rows.error(row, f"it has {rows.width(row)} cells, the header {len(titles)}.")
    values = measurements(Layout(grid, titles, body, []), body, range(first_column, len(titles)))
    return DataTable(values.T, titles[first_column:], rows.column(0, body))


def _filled(cells: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet leaves at the end."""
    return cells[: max(place for place, cell in enumerate(cells) if cell) + 1]
