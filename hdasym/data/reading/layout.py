"""Where the table lies among a file's rows, apart from titles and footnotes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hdasym.common.errors import InputError
from hdasym.data import titles as words
from hdasym.data.reading.numerals import Grid


@dataclass(frozen=True)
class Layout:
    """The place of a table in a grid of cells.

    `header` has one title for each column, or is None. `body` lists the rows below it, and `notes`
    say what was passed over.
    """

    grid: Grid
    header: list[str] | None
    body: list[int]
    notes: list[str]

    def head_column(self) -> int:
        """The column that names the rows, if any does: the first of text, or of a gene's id."""
        texts = 2 * self.grid.is_text[self.body].sum(axis=0) > len(self.body)
        return 0 if words.NAME_TITLE.fullmatch(self.names[0]) else int(texts.argmax())

    @cached_property
    def names(self) -> list[str]:
        """Each column's title, or "column 1" and so on where it has none."""
        titles = self.header or [""] * self.grid.numbers.shape[1]
        return [title or f"column {j + 1}" for j, title in enumerate(titles)]


def find_layout(grid: Grid, header: bool | None, named: list[str]) -> Layout:
    """Find the header and the body.

    `header` overrules the guess whether there is one. `named` are titles that the user gave.
    """
    rows = grid.rows
    first, numeric = _first_numbers(grid)
    top = _text_header(grid, first, numeric) if header is not False else None
    if top is None and (header or (header is None and _numeric_header(grid, first, named))):
        top = first
    start = first if top is None else top + 1
    # Without a header, the table may open with a sample that has many gaps.
    while top is None and start and grid.is_number[start - 1, numeric].any():
        start -= 1
    stop = _end(grid, start)
    body = list(range(start, stop))
    if not grid.is_number[start:stop].any():
        raise InputError(f"{rows.path} has a header and no rows of numbers. Export it again.")
    skipped = [*range(start if top is None else top), *range(stop, len(rows))]
    outside = [f"line {rows.lines[row]}: {next(filter(None, rows.cells(row)))}" for row in skipped]
    notes = [f"Not part of the table: {words.listing(outside, 3)}."] if outside else []
    if top == first:
        notes.append(f"Line {rows.lines[top]} is read as the header; if not, add --header no.")
    width = _check_widths(grid, body)
    return Layout(grid, None if top is None else _titles(grid, top, body, width), body, notes)


def _first_numbers(grid: Grid) -> tuple[int, NDArray[np.bool_]]:
    """The first row that is mainly numbers, and the columns that are."""
    counts = grid.is_number.sum(axis=1)
    if not counts.any():
        raise InputError(
            f"{grid.rows.path} holds no numbers (read as {grid.rows.format}); its last row "
            f"is {words.listing(grid.rows.cells(-1))}. Give a table of plain numbers."
        )
    full = 2 * counts > np.quantile(counts[counts > 0], 0.75, method="higher")
    numbers, texts = grid.is_number[full].sum(axis=0), grid.is_text[full].sum(axis=0)
    numeric = numbers >= np.maximum(texts, 1)
    return int(np.argmax(full & (counts > grid.is_text[:, numeric].sum(axis=1)))), numeric


def _text_header(grid: Grid, first: int, numeric: NDArray[np.bool_]) -> int | None:
    """Of the rows above the numbers, the one that names most columns."""
    candidates = [row for row in range(first) if 2 * grid.is_text[row].sum() >= numeric.sum()]
    if grid.numbers.shape[1] == 1:
        return max(candidates, default=None)
    named = {row: len(set(grid.rows.cells(row)) - {""}) for row in candidates}
    best = max(named, key=named.__getitem__, default=None)
    # A lone cell in the corner is a title, unless R's short header names a single column.
    return best if best is not None and (named[best] > 1 or numeric.sum() == 1) else None


def _numeric_header(grid: Grid, row: int, named: list[str]) -> bool:
    """Whether a first row of numbers holds names: probe ids, wavelengths, 0, 1, 2 and so on."""
    cells, below = grid.rows.cells(row), grid.numbers[row + 1 :]
    if not len(below):
        return False
    if not cells[0] or grid.rows.width(row) + 1 == grid.rows.width(row + 1):
        return _can_be_names(grid, list(range(row + 1, len(grid.rows))))
    for column in np.flatnonzero(grid.is_text[row]).tolist():
        title = cells[column]
        known = words.names_or_labels(title)
        if known or words.find(title, named) is not None:
            return title not in grid.rows.column(column, range(row + 1, len(grid.rows)))
    values, below = grid.numbers[row, grid.is_number[row]], below[:, grid.is_number[row]]
    steps = np.diff(values)
    if len(values) > 1 and values[0] in (0, 1) and (steps == 1).all():
        return len(values) > 4 or bool((below % 1 > 0).mean() > 0.5)
    # Ten measurements fall in order by chance once in 3.6 million.
    return len(values) >= 10 and bool((steps > 0).all() and (np.diff(below) < 0).mean() > 0.1)


def _end(grid: Grid, start: int) -> int:
    """Where the body stops: before footnotes of one cell, and before a row of totals."""
    rows, stop = grid.rows, len(grid.rows)
    while stop > start + 1:
        filled = [cell for cell in rows.cells(stop - 1) if cell]
        # One word alone may be a name whose numbers were cut off; that is reported later.
        prose = " " in filled[0] or not filled[0][0].isalnum()
        footnote = len(filled) == 1 and prose and grid.is_text[stop - 1].any()
        if not (footnote or words.SUMMARY_TITLE.fullmatch(filled[0])):
            break
        stop -= 1
    return stop


def _can_be_names(grid: Grid, body: list[int]) -> bool:
    """Whether the first column is distinct text or whole numbers, as row names are."""
    names = grid.rows.column(0, body)
    return len(set(names)) == len(names) and not (grid.numbers[body, 0] % 1 > 0).any()


def _check_widths(grid: Grid, body: list[int]) -> int:
    """The number of columns in use. A row that lacks numbers or has extra ones is refused."""
    rows = grid.rows
    usual = Counter(map(rows.width, body)).most_common(1)[0][0]
    filled = grid.is_number[body] | grid.is_text[body]
    needed = np.flatnonzero(grid.is_number[body, :usual].any(axis=0)).max(initial=0) + 1
    for row in body:
        if rows.width(row) < needed or grid.is_number[row, usual:].any():
            raise rows.error(
                row,
                f"it has {words.counted(rows.width(row), 'cell')} where other rows have {usual}"
                f" (read as {rows.format}). The row is cut short, or a cell holds a separator "
                "and needs quotes, or --separator must name another.",
            )
    return int(np.flatnonzero(filled.any(axis=0)).max()) + 1


def _titles(grid: Grid, top: int, body: list[int], used: int) -> list[str]:
    rows = grid.rows
    titles, widest = rows.cells(top), max(map(rows.width, body))
    if len(titles) == used - 1:
        if not _can_be_names(grid, body):
            raise rows.error(
                top,
                f"the header names {len(titles)} columns and the rows have {used}, yet the first "
                "column does not hold distinct names. Add the missing title; if commas are both "
                "decimal marks and separators, save the table with tabs or semicolons.",
            )
        titles = ["", *titles]  # R leaves out the title of its row names.
    elif len(titles) < used or any(titles[widest:]):
        raise rows.error(
            top,
            f"the header has {len(titles)} cells and the rows have {widest} (read as "
            f"{rows.format}). Give each column one title, and quote any that holds a separator.",
        )
    return titles + [""] * (grid.numbers.shape[1] - len(titles))
