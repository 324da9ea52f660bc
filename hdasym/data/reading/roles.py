"""What each row and column of a plain table is: names, annotations or measurements."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hdasym.common.errors import InputError
from hdasym.data import titles as words
from hdasym.data.reading.layout import Layout
from hdasym.data.reading.numerals import with_mark_of
from hdasym.data.table import DataTable, numbered

# A shorter column may count up by one and still hold measurements.
_SHORTEST_NUMBERING = 5
# A number with something attached, such as $5, <0.1, 12% or 1.5 mg.
_QUANTITY = re.compile(r"[$€£<>]\s?[-\d.,]+|[-+]?[\d.,]+\s?[%$€£]|\(\d[\d.,]*\)|[-+]?\d+[.,]\d+.*")
_LIST = re.compile(r"[-\d.]+([;|] ?[-\d.]+)+;?|\d+(, ?\d+){2,},?")
# MaxQuant writes several columns for each sample. The first of these kinds is its measurement.
_MAXQUANT = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ")


@dataclass(frozen=True)
class Roles:
    """The titles to which the user gave a role."""

    label: str | None = None
    name: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        others = [title.casefold() for title in (self.label, self.name, *self.ignore) if title]
        if both := [title for title in self.keep if title.casefold() in others]:
            raise InputError(
                f"--keep makes {words.listing(both)} a measurement, so it cannot also be ignored "
                "or hold the names or the labels. Drop one of the options."
            )

    def titles(self) -> list[str]:
        """All those titles."""
        return [title for title in (self.label, self.name, *self.ignore, *self.keep) if title]


def samples_in_rows(layout: Layout, roles: Roles) -> DataTable:
    """The table of a layout with one sample in each row."""
    grid, body, notes = layout.grid, layout.body, []
    if body[0] in _text_rows(layout):  # A second header, such as one of units.
        notes.append(f"Line {grid.rows.lines[body[0]]} holds no numbers and is no sample.")
        body = body[1:]
    aside, measured = _sort_columns(layout, body, roles, genes=False)
    columns = grid.rows.columns(list(aside), body)
    naming = _naming_column(layout, columns, aside, roles)
    names = numbered(len(body))
    if naming is not None:
        names = [name or number for name, number in zip(columns[naming], names, strict=True)]
    values, reading = measurements(layout, body, measured)
    return DataTable(
        values,
        names,
        [layout.names[j] for j in measured],
        annotations={layout.names[j]: cells for j, cells in columns.items()},
        named=naming is not None,
        reading=reading,
        notes=(*layout.notes, *notes, *_report(layout, aside, naming, "Sample")),
    )


def samples_in_columns(layout: Layout, roles: Roles) -> DataTable:
    """The table of a layout with one sample in each column."""
    grid, head = layout.grid, layout.head_column()
    described = _rows_aside(layout, grid.rows.column(head, layout.body), roles)
    body = [row for row in layout.body if row not in described]
    aside, measured = _sort_columns(layout, body, roles, genes=True)
    naming = next((j for j, reason in aside.items() if reason != "ignored"), None)
    annotations = {}
    for row in sorted(described):
        cells = grid.rows.cells(row) + [""] * len(layout.names)
        annotations[cells[head] or f"line {grid.rows.lines[row]}"] = [cells[j] for j in measured]
    others = [title for title in annotations if words.find(title, roles.titles()) is None]
    notes = [f"Rows that are not features: {words.listing(others)}."] if others else []
    values, reading = measurements(layout, body, measured)
    return DataTable(
        values.T,
        [layout.names[j] for j in measured] if layout.header else numbered(len(measured)),
        numbered(len(body)) if naming is None else grid.rows.column(naming, body),
        annotations=annotations,
        named=layout.header is not None,
        reading=reading,
        notes=(*layout.notes, *notes, *_report(layout, aside, naming, "Feature")),
    )


def measurements(
    layout: Layout, body: Sequence[int], columns: Sequence[int]
) -> tuple[NDArray[np.float64], str]:
    """The block of numbers, in which any text is a mistake, and "decimal commas" if it has them."""
    grid, block = with_mark_of(layout.grid, body, columns), np.ix_(body, columns)
    wrong = grid.is_text[block]
    if wrong.any():
        i, j = divmod(int(wrong.argmax()), len(columns))
        cell, title = grid.rows.cells(body[i])[columns[j]], layout.names[columns[j]]
        more = f" ({wrong.sum():,} cells are not)" if wrong.sum() > 1 else ""
        mark = "comma" if grid.decimal == "," else "point"
        raise grid.rows.error(
            body[i],
            f"{cell[:60]!r} in column {title!r} is not a finite number with a decimal {mark}{more}."
            " Correct it, write NA if it is missing, or leave the column out with --ignore.",
        )
    return grid.numbers[block], "decimal commas" if grid.decimal == "," else ""


def _text_rows(layout: Layout) -> set[int]:
    """The rows with no number, and with text in most of the columns of numbers."""
    grid = layout.grid
    numeric = grid.is_number[layout.body].any(axis=0)
    wordy = 2 * grid.is_text[:, numeric].sum(axis=1) > numeric.sum()
    return set(np.flatnonzero(wordy & ~grid.is_number.any(axis=1)).tolist()) & set(layout.body)


def _rows_aside(layout: Layout, heads: list[str], roles: Roles) -> set[int]:
    """With samples in columns, the rows that describe samples."""
    given = {words.find(title, heads) for title in roles.titles() if title not in roles.keep}
    return _text_rows(layout) | {
        row
        for place, (row, head) in enumerate(zip(layout.body, heads, strict=True))
        if place in given or (words.LABEL_TITLE.fullmatch(head) and head not in roles.keep)
    }


def _sort_columns(
    layout: Layout, body: list[int], roles: Roles, *, genes: bool
) -> tuple[dict[int, str], list[int]]:
    """The columns set aside, each with the reason, and the measured ones. Rows may be `genes`."""
    grid, titles = layout.grid, layout.header or [""] * len(layout.names)
    values = grid.numbers[body]
    numbers, texts = grid.is_number[body].sum(axis=0), grid.is_text[body].sum(axis=0)
    whole = (numbers > 0) & ~(values != np.rint(values)).any(axis=0, where=grid.is_number[body])
    aside, first_measured = {}, np.argmax(numbers >= np.maximum(texts, 1))
    some = body[:: len(body) // 200 + 1]
    for j, column in grid.rows.columns(np.flatnonzero(texts).tolist(), some).items():
        cells = list(compress(column, grid.is_text[some, j]))
        # Text among numbers, or numbers with units, stay measurements, to be refused by name.
        spoilt = (numbers[j] or words.mostly(_QUANTITY, cells)) and j >= first_measured
        if (texts[j] > numbers[j] and not spoilt) or (texts[j] > 1 and words.mostly(_LIST, cells)):
            aside[j] = "text"
    # Samples may be numbered 1.1, 1.2 and so on, but a column of "protein" is a measurement.
    first = [0] if words.SAMPLE_TITLE.fullmatch(titles[0]) or "id" in titles[0].lower() else []
    for j in {*first, *np.flatnonzero(whole | (texts > 0)).tolist()} - aside.keys():
        untitled = j == 0 and layout.header and not titles[0] and whole[0]
        if untitled or words.NAME_TITLE.fullmatch(titles[j]):
            aside[j] = "names"
        elif words.LABEL_TITLE.fullmatch(titles[j]) and not genes:
            aside[j] = "by its title"
    if len(body) >= _SHORTEST_NUMBERING and np.count_nonzero(numbers) > 1:
        counting = np.flatnonzero(whole & (values[1] - values[0] == 1))
        counting = counting[(np.diff(values[:, counting], axis=0) == 1).all(axis=0)]
        aside |= dict.fromkeys(counting.tolist(), "row numbers")
    if genes:
        aside = dict.fromkeys(_gene_facts(titles), "by its title") | aside
    for title in roles.titles():
        if (place := words.find(title, layout.names)) is not None and title in roles.keep:
            aside.pop(place, None)
        elif place is not None:
            aside[place] = "names" if title == roles.name else "ignored"
    measured = [j for j, t in enumerate(titles) if j not in aside and (t or numbers[j] or texts[j])]
    if not measured or not body:
        raise InputError(
            f"{grid.rows.path} has no measurements beside its names and labels. "
            "If a column was mistaken for those, name it with --keep."
        )
    return dict(sorted(aside.items())), measured


def _gene_facts(titles: list[str]) -> list[int]:
    """The columns whose titles say that they describe the genes or proteins, and are no samples."""
    for kind in _MAXQUANT if {"Protein IDs", "Majority protein IDs"} & set(titles) else ():
        if any(title.startswith(kind) for title in titles):
            return [j for j, title in enumerate(titles) if not title.startswith(kind)]
    return [j for j, title in enumerate(titles) if words.GENE_FACT_TITLE.fullmatch(title)]


def _naming_column(
    layout: Layout, columns: dict[int, list[str]], aside: dict[int, str], roles: Roles
) -> int | None:
    """The column that names the samples best."""
    titles = layout.names
    if roles.name:
        return words.find(roles.name, titles)
    distinct = {j for j, cells in columns.items() if len(set(cells)) == len(cells) and all(cells)}
    ranks = {
        j: (reason == "row numbers", not words.NAME_TITLE.fullmatch(titles[j]), j)
        for j, reason in aside.items()
        if reason != "ignored"
        and (j in distinct or (words.NAME_TITLE.fullmatch(titles[j]) and any(columns[j])))
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _report(layout: Layout, aside: dict[int, str], naming: int | None, named: str) -> list[str]:
    notes = [] if naming is None else [f"{named} names are in {layout.names[naming]!r}."]
    for reason in dict.fromkeys(aside.values()):
        left = [layout.names[j] for j in aside if aside[j] == reason and j != naming]
        if left and reason != "ignored":
            undo = "" if reason == "text" else " --keep NAME makes one a measurement."
            notes.append(f"Not measurements ({reason}): {words.listing(left)}.{undo}")
    return notes
