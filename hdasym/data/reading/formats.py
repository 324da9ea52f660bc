"""Formats with a fixed layout: GCT, GEO series matrices, and .npy."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from tokenize import TokenError

import numpy as np

from hdasym.common.errors import InputError
from hdasym.data.reading.layout import Layout
from hdasym.data.reading.numerals import parse_numbers
from hdasym.data.reading.roles import measurements
from hdasym.data.reading.rows import Rows, check_size
from hdasym.data.table import DataTable

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
# The colon of a time or of a web address follows no key.
_CHARACTERISTIC = re.compile(r"(?!\d+:)([^:]+):(?!//)(.*)")


def read_npy(path: Path, samples: str) -> DataTable:
    """A NumPy matrix, whose `samples` are in "rows" or "columns". Nothing is unpickled."""
    try:
        # Mapped, so that the shape is checked before any memory is taken.
        stored = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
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
    """A GCT file. Line 2 counts the genes and samples and, in 1.3, the annotations of each."""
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
    table = _genes_in_rows(rows.part(2), 1 + sample_facts, 1 + gene_facts, decimal, "GCT")
    facts = (rows.cells(3 + row) + [""] * samples for row in range(sample_facts))
    annotations = _distinctly_titled((c[0], c[1 + gene_facts :][:samples]) for c in facts)
    return replace(table, annotations=annotations)


def is_series_matrix(rows: Rows) -> bool:
    return rows.cells(0)[0].startswith(("!Series_", "!Sample_", _BEGIN))


def read_series_matrix(rows: Rows, decimal: str | None) -> DataTable:
    """A GEO series matrix: lines that describe the samples, then a table of probes × samples."""
    heads = rows.column(0, range(len(rows)))
    if _BEGIN not in heads or _END not in heads:
        raise InputError(f"{rows.path} has no line {_END}: it is cut short. Download it again.")
    begin, end = heads.index(_BEGIN), heads.index(_END)
    if end - begin < 3:
        raise InputError(
            f"{rows.path} describes the samples but holds no values, as is usual for sequencing "
            "studies. Use the table among the series' supplementary files."
        )
    table = _genes_in_rows(rows.part(begin + 1, end), 1, 1, decimal, "GEO series matrix")
    annotations = _sample_facts(rows.part(0, begin), len(table.names))
    return replace(table, annotations=annotations)


def _sample_facts(rows: Rows, n_samples: int) -> dict[str, list[str]]:
    """The annotations in the lines `!Sample_…`, each with one value for every sample.

    A characteristic, "key: value", goes by its key, as GEO shifts the later ones up where a sample
    lacks one. Any other cell goes by its line. The key of a second channel ends in `_ch2`.
    """
    fields: dict[tuple[str, str, int], list[str]] = defaultdict(lambda: [""] * n_samples)
    lines, keys = Counter[str](), Counter[tuple[str, str, int]]()
    for row, (head, *cells) in enumerate(rows):
        if not head.startswith("!Sample_"):
            continue
        head = head.removeprefix("!Sample_")
        if any(cells[n_samples:]):
            raise rows.error(row, f"it describes more than the table's {n_samples} samples.")
        lines[head] += 1
        for sample, cell in enumerate(cells):
            if head.startswith("characteristics") and (pair := _CHARACTERISTIC.fullmatch(cell)):
                key = pair[1].strip() + head.removeprefix("characteristics").removesuffix("_ch1")
                keys[head, key, sample] += 1
                fields[head, key, keys[head, key, sample]][sample] = pair[2].strip()
            elif cell:
                fields[head, head, lines[head]][sample] = cell
    return _distinctly_titled((title, values) for (_, title, _), values in fields.items())


def _distinctly_titled(facts: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    """The annotations by title. A repeated title gets the ending .1, .2 and so on, as in R."""
    titled: dict[str, list[str]] = {}
    for title, values in facts:
        choices = (f"{title}.{n}" if n else title for n in count())
        titled[next(choice for choice in choices if choice not in titled)] = values
    return titled


def _genes_in_rows(
    rows: Rows, first_row: int, first_column: int, decimal: str | None, format_name: str
) -> DataTable:
    titles = _filled(rows.cells(0))
    body = list(range(first_row, len(rows)))
    if not body or len(titles) <= first_column:
        raise rows.error(0, "the table has no values. Export it again.")
    grid = parse_numbers(rows, decimal)
    for row in body:
        if rows.width(row) < len(titles) or grid.is_number[row, len(titles) :].any():
            raise rows.error(row, f"it has {rows.width(row)} cells, the header {len(titles)}.")
    layout = Layout(grid, titles, body, [])
    values, mark = measurements(layout, body, range(first_column, len(titles)))
    reading = f"{format_name}, samples in columns" + (mark and f"; {mark}")
    return DataTable(values.T, titles[first_column:], rows.column(0, body), reading=reading)


def _filled(cells: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet leaves at the end."""
    return cells[: max(place for place, cell in enumerate(cells) if cell) + 1]
