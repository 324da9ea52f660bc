"""Which cells are numbers, however the file spells them."""

import math
import re
from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hdasym.data.reading.rows import JOINER, Rows

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "?"})

_SPACES = " \u00a0\u202f'’"


def _whole_cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^{JOINER}]) *[-+−]?(?:{pattern}) *(?![^{JOINER}])")


def _grouped(marks: str) -> str:
    return rf"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"


# 1,234 and 1.234 can be read either way. Any other number with a mark shows the file's habit.
_EITHER = r"[1-9]\d{0,2}[.,]\d{3}(?![\d.,eE])"
_SHOWS = {
    mark: _whole_cell(
        rf"(?!{_EITHER})(?:(?:\d*|{_grouped(group + _SPACES)})[{mark}]\d+(?:[eE][-+]?\d+)?"
        rf"|{_grouped(group)})"
    )
    for mark, group in (".,", ",.")
}
_UNCLEAR = {mark: _whole_cell(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}") for mark in ".,"}
_GROUPED = re.compile(rf"[-+]?{_grouped(',' + _SPACES)}(?:\.\d*)?")
_TYPESET = str.maketrans("−－．", "--.")
_SWAP = str.maketrans(".,", ",.")


@dataclass(frozen=True)
class Grid:
    """Rows with their numbers. A cell is a number, text, or neither and so missing."""

    rows: Rows
    numbers: NDArray[np.float64]
    is_number: NDArray[np.bool_]
    is_text: NDArray[np.bool_]
    decimal: str


def parse_numbers(rows: Rows, decimal: str | None) -> Grid:
    decimal = decimal or _decimal_mark(rows)
    shape = len(rows), max(map(rows.width, range(len(rows))))
    numbers, is_text = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    for row, joined in enumerate(rows.joined):
        # float() would read the name 2013_01 as a number.
        joined = joined.replace("_", "#")
        values, words = _parse_row(joined.translate(_SWAP) if decimal == "," else joined)
        numbers[row, : len(values)] = values
        is_text[row, words] = True
    is_text |= np.isinf(numbers)
    return Grid(rows, numbers, np.isfinite(numbers), is_text, decimal)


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


def _decimal_mark(rows: Rows) -> str:
    """The mark that most numbers show. The other habit's cells then fail as text, by name."""
    semicolons = rows.format.endswith("semicolons")
    if not semicolons and not any("," in text for text in rows.joined):
        return "."
    # The starts of a few rows nearly always settle it, and spare a search of the whole file.
    starts = [text[:2000].rpartition(JOINER)[0] for text in rows.joined[:: len(rows) // 100 + 1]]
    for texts in (starts, rows.joined):
        points, commas = (sum(len(_SHOWS[m].findall(text)) for text in texts) for m in ".,")
        if abs(points - commas) > (100 if texts is starts else 0):
            return "." if points > commas else ","
    for mark in ",." if semicolons else ",":
        for row, text in enumerate(rows.joined):
            if unclear := _UNCLEAR[mark].search(text):
                raise rows.error(
                    row,
                    f"{unclear.group().strip()} may be a decimal or a number in thousands. "
                    "Give the decimal mark: --decimal point or --decimal comma.",
                )
    return "."
