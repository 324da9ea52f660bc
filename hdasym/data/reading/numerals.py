"""Which cells are numbers, however the file spells them."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hdasym.common.errors import InputError
from hdasym.data.reading.rows import JOINER, TYPED, Rows

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "?"})

_SPACES = " \u00a0\u202f'’"


def _whole_cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^{JOINER}]) *[-+−]?(?:{pattern}) *(?![^{JOINER}])")


def _grouped(marks: str) -> str:
    return rf"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"


# 1,234 and 1.234 can be read either way. Any other number with a mark shows which is decimal.
_EITHER = r"[1-9]\d{0,2}[.,]\d{3}(?![\d.,eE])"
_SHOWS = {
    mark: _whole_cell(
        rf"(?!{_EITHER})(?:(?:\d*|{_grouped(group + _SPACES)})[{mark}]\d+(?:[eE][-+]?\d+)?"
        rf"|{_grouped(group)})"
    )
    for mark, group in (".,", ",.")
}
_UNCLEAR = {mark: _whole_cell(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}") for mark in ".,"}
# 1,234,567 and 1,234.5 leave no doubt that a mark separates thousands.
_SURELY_GROUPED = _whole_cell(r"[1-9]\d{0,2}[.,]\d{3}[.,][\d.,]+")
_SMALL_WHOLE = _whole_cell(r"[1-9]\d{0,2}")
# A lead of this many cells for one mark settles it, and spares a search of the whole file.
_ENOUGH = 100
_GROUPED = re.compile(rf"[-+]?{_grouped(',' + _SPACES)}(?:\.\d*)?")
_TYPESET = str.maketrans("−－．", "--.")
_SWAP = str.maketrans(".,", ",.")


@dataclass(frozen=True)
class Grid:
    """Rows with their numbers. A cell is a number, text, or neither and so missing.

    `decimal` is the mark with which the cells were read. Unless the user `stated` it, it is a first
    guess that serves to find the table; `with_mark_of` then decides.
    """

    rows: Rows
    numbers: NDArray[np.float64]
    is_number: NDArray[np.bool_]
    is_text: NDArray[np.bool_]
    decimal: str
    stated: bool


def parse_numbers(rows: Rows, decimal: str | None) -> Grid:
    """Read every cell with the given decimal mark, or else with the one that seems commonest."""
    mark = decimal or _guess_mark(rows)
    shape = len(rows), max(map(rows.width, range(len(rows))))
    numbers, is_text = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    for row, joined in enumerate(rows.joined):
        # float() would read the name 2013_01 as a number.
        joined = joined.replace("_", "#")
        values, words = _parse_row(_with_points(joined) if mark == "," else joined)
        numbers[row, : len(values)] = values
        is_text[row, words] = True
    is_text |= np.isinf(numbers)
    return Grid(rows, numbers, np.isfinite(numbers), is_text, mark, decimal is not None)


def with_mark_of(grid: Grid, body: Sequence[int], columns: Sequence[int]) -> Grid:
    """The grid, read with the decimal mark that the measurements in these rows and columns show."""
    rows = grid.rows
    if not grid.stated:
        mark = _decimal_mark(rows, body, columns)
        return grid if mark == grid.decimal else parse_numbers(rows, mark)
    if TYPED in rows.joined[body[0]] and not any(
        pattern.search(text)
        for _, text in _marked_cells(rows, body, columns)
        for pattern in (*_SHOWS.values(), *_UNCLEAR.values())
    ):
        raise InputError(f"{rows.path} stores its numbers as numbers. Leave out --decimal.")
    return grid


def _with_points(joined: str) -> str:
    """A row of text with decimal commas, respelled with decimal points."""
    if TYPED not in joined:
        return joined.translate(_SWAP)
    cells = joined.split(JOINER)
    return JOINER.join(cell if cell.startswith(TYPED) else cell.translate(_SWAP) for cell in cells)


def _parse_row(joined: str) -> tuple[array[float], list[int]]:
    """The row's values, and the places of its text."""
    cells = joined.split(JOINER)
    values, words = array("d"), []
    remaining = map(float, cells)
    while len(values) < len(cells):
        try:
            values.extend(remaining)  # Keeps what it read before the cell that stops it.
        except ValueError:
            value = _respelled(cells[len(values)].strip())
            if value is None:
                words.append(len(values))
            values.append(math.nan if value is None else value)
    return values, words


def _respelled(cell: str) -> float | None:
    """A number as typeset or grouped in thousands, NaN for a missing one, None for text."""
    if cell.lower() in MISSING:
        return math.nan
    cell = cell.translate(_TYPESET)
    if _GROUPED.fullmatch(cell):
        cell = re.sub(f"[,{_SPACES}]", "", cell)
    try:
        return float(cell)
    except ValueError:
        return None


def _guess_mark(rows: Rows) -> str:
    """The mark that the starts of some hundred rows show most often, titles and names included."""
    starts = JOINER.join(text[:2000] for text in rows.joined[:: len(rows) // 100 + 1])
    return max(".,", key=lambda mark: len(_SHOWS[mark].findall(starts)))


def _marked_cells(
    rows: Rows, body: Sequence[int], columns: Sequence[int]
) -> Iterator[tuple[int, str]]:
    """Each row of `body` that has a point or a comma in `columns`, and those cells, joined."""
    wanted = np.isin(np.arange(max(columns) + 1), columns).tolist()
    for row in body:
        if "." in rows.joined[row] or "," in rows.joined[row]:
            text = JOINER.join(compress(rows.joined[row].split(JOINER), wanted))
            if "." in text or "," in text:
                yield row, text


def _decimal_mark(rows: Rows, body: Sequence[int], columns: Sequence[int]) -> str:
    """The mark that most measurements show. Cells with the other are then refused as text."""
    if rows.format.endswith("commas") and not any("," in text for text in rows.joined):
        return "."
    shown, unclear, grouped = Counter[str](), Counter[str](), False
    first: dict[str, tuple[int, str]] = {}
    for row, text in _marked_cells(rows, body, columns):
        grouped = grouped or _SURELY_GROUPED.search(text) is not None
        for mark in ".,":
            shown[mark] += len(_SHOWS[mark].findall(text))
            if cells := _UNCLEAR[mark].findall(text):
                unclear[mark] += len(cells)
                first.setdefault(mark, (row, cells[0].strip()))
        if abs(shown["."] - shown[","]) > _ENOUGH:
            return max(".,", key=shown.__getitem__)
    mark, other = ".," if shown["."] >= shown[","] else ",."
    # One stray 1,2 must not turn a table of numbers such as 1.125 into thousands.
    if unclear[other] > shown[mark] - shown[other] and not grouped:
        doubtful = other
    elif unclear["."] and not shown.total() and _points_may_group(rows, body, columns):
        doubtful = "."
    else:
        return mark
    row, cell = first[doubtful]
    raise rows.error(
        row,
        f"{cell} may be a decimal or a number in thousands. "
        "Give the decimal mark: --decimal point or --decimal comma.",
    )


def _points_may_group(rows: Rows, body: Sequence[int], columns: Sequence[int]) -> bool:
    """Whether 1.200 may be a count: in a file with semicolons, or in a column that also has 15."""
    if rows.format.endswith(("commas", "semicolons")):
        return rows.format.endswith("semicolons")
    texts = map(JOINER.join, rows.columns(columns[:100], body).values())
    return any(_UNCLEAR["."].search(text) and _SMALL_WHOLE.search(text) for text in texts)
