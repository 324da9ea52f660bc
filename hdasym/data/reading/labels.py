"""Class labels, from a column of the table or from a second file."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hdasym.common.errors import InputError
from hdasym.data import titles as words
from hdasym.data.reading.rows import Rows
from hdasym.data.table import DataTable

# Fewer spellings than for a missing number, as "none" may name a control group.
_NO_LABEL = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan"})


def annotation(table: DataTable, title: str, purpose: str) -> Sequence[str]:
    """The annotation with this title. `purpose` completes the message if there is none."""
    titles = list(table.annotations)
    place = words.find(title, titles)
    if place is None:
        varied = [name for name in titles if len(set(table.annotations[name])) > 1]
        raise InputError(
            f"{table.file} has no column {title!r} for {purpose}. "
            f"It has {words.listing([*varied, *table.features], len(varied) + 3)}."
        )
    return table.annotations[titles[place]]


def label_from_column(table: DataTable, title: str) -> DataTable:
    table = replace(table, label_title=title)
    return _labelled(table, annotation(table, title, "the labels"), repr(title))


def label_from_file(table: DataTable, rows: Rows, title: str | None) -> DataTable:
    """Label the samples from a second file, by name if both have names and else in order."""
    if rows.path.suffix.lower() == ".cls":
        if title is not None:
            raise InputError(f"{rows.path} has no columns to choose. Leave out --label-column.")
        return _from_class_file(table, rows)
    titles, columns = _columns(rows, table, title)
    key = _key_column(table, rows, columns)
    choices = {j: titles[j] for j in range(len(columns)) if j != key and any(columns[j])}
    if key is None and title is None and len(choices) > 1:  # Labels repeat; names do not.
        choices = {j: t for j, t in choices.items() if len(set(columns[j])) < len(columns[j])}
    chosen = _label_column(rows, choices, title)
    cells, table = columns[chosen], replace(table, label_title=titles[chosen])
    if key is None:
        return _in_order(table, cells, rows)
    by_name: dict[str, str] = {}
    for name, label in zip(columns[key], cells, strict=True):
        if by_name.setdefault(name, label) != label and name in table.names:
            raise InputError(f"{rows.path} gives sample {name!r} two labels. Keep one.")
    return _labelled(table, [by_name[n] for n in table.names], f"{rows.path.name}, joined by name")


def _without_titles(lines: list[list[str]], title: str | None) -> list[list[str]]:
    """A label file from its header on."""
    if title is not None:
        for start, cells in enumerate(lines[:20]):
            if words.find(title, cells) is not None:
                return lines[start:]
    while len(lines) > 2 and sum(map(bool, lines[0])) == 1 and lines[0][0] and any(lines[-1][1:]):
        lines = lines[1:]
    return lines


def _columns(rows: Rows, table: DataTable, title: str | None) -> tuple[list[str], list[list[str]]]:
    """The titles and the columns of a label file, which may lack a header."""
    lines = list(rows)
    lines = [[cell] for cell in lines[0]] if len(lines) == 1 else _without_titles(lines, title)
    width = max(map(len, lines))
    if len(lines[0]) == width - 1 and len(lines[-1]) == width:
        lines[0] = ["", *lines[0]]
    lines = [cells + [""] * (width - len(cells)) for cells in lines]
    first, names = lines[0], set(table.names if table.named else ())
    if title is not None and words.find(title, first) is not None:
        headed = True
    elif width > 1 and any(names.intersection(cells) for cells in lines):
        headed = names.isdisjoint(first)
    else:
        known = any(map(words.LABEL_TITLE.fullmatch, first)) and first not in lines[1:]
        headed = known or (len(lines) == len(table.names) + 1 and first not in lines[1:])
    titles = first if headed else [f"column {j + 1}" for j in range(width)]
    return titles, [[cells[j] for cells in lines[headed:]] for j in range(width)]


def _key_column(table: DataTable, rows: Rows, columns: list[list[str]]) -> int | None:
    """The column with the samples' names, or None where only the order can join the files."""
    naming = [j for j, cells in enumerate(columns) if len(set(cells)) == len(cells)]
    if len(columns) == 1 or not table.named:
        return None
    names = set(table.names)
    key = max(range(len(columns)), key=lambda j: len(names.intersection(columns[j])))
    listed = set(columns[key])
    absent = [name for name in table.names if name not in listed]
    if absent and (naming or len(absent) < len(names)):
        theirs = columns[key if len(absent) < len(names) else naming[0]]
        raise InputError(
            f"{rows.path} has no label for {words.listing(absent)}; its names are "
            f"{words.listing(theirs, 3)}. Spell the names alike in both files."
        )
    if not absent and len(names) < len(table.names):
        twice = [name for name, count in Counter(table.names).items() if count > 1]
        raise InputError(
            f"cannot join labels by name: {words.listing(twice)} name several samples."
        )
    return None if absent else key


def _label_column(rows: Rows, choices: Mapping[int, str], title: str | None) -> int:
    if title is not None:
        place = words.find(title, list(choices.values()))
        likely = [] if place is None else [list(choices)[place]]
    else:
        likely = [j for j, name in choices.items() if words.LABEL_TITLE.fullmatch(name)]
        likely = list(choices) if len(choices) == 1 else likely
    if len(likely) != 1:
        raise InputError(
            f"{rows.path}: say which column holds the labels with --label-column. "
            f"It has {words.listing(list(choices.values()), 20) or 'only names'}."
        )
    return likely[0]


def _from_class_file(table: DataTable, rows: Rows) -> DataTable:
    """Labels from a CLS file: counts, the class names after a #, then each sample's class.

    GenePattern takes the number i for the i-th name, from 0, and so does this. GSEA gives the
    names to whatever stands on line 3 in order of appearance.
    """
    lines = [" ".join(cells).split() for cells in rows]
    if len(lines) < 3 or not lines[0][0].isdecimal() or not lines[1][0].startswith("#"):
        raise InputError(f"{rows.path}: a .cls file has counts, '# names' and labels on 3 lines.")
    classes = " ".join(lines[1]).removeprefix("#").split()
    cells = [cell for line in lines[2:] for cell in line]
    codes = list(dict.fromkeys(cell for cell in cells if cell not in _NO_LABEL))
    if len(codes) > len(classes):
        raise rows.error(
            1, f"it names {len(classes)} classes, but the labels are {words.listing(codes)}."
        )
    if set(codes) <= set(classes):
        return _in_order(table, cells, rows)
    by_number = {str(number): name for number, name in enumerate(classes)}
    ours = by_number if set(codes) <= set(by_number) else {}
    table = _in_order(table, [ours.get(cell, cell) for cell in cells], rows)
    for code, name in zip(codes, classes, strict=False):
        if ours.get(code) != name:
            reading = f"is {ours[code]!r}, as in GenePattern" if ours else "is kept as it stands"
            return table.noting(
                f"In {rows.path.name}, {code} {reading}. GSEA, which goes by first appearance, "
                f"would read it as {name!r}. Write the names on line 3 to leave no doubt."
            )
    return table


def _in_order(table: DataTable, cells: Sequence[str], rows: Rows) -> DataTable:
    if len(cells) != len(table.names):
        raise InputError(
            f"{rows.path} has {words.counted(len(cells), 'label')} for {len(table.names):,} "
            "samples. Give one for each, or check --samples."
        )
    return _labelled(table, cells, f"{rows.path.name}, in the samples' order")


def _labelled(table: DataTable, cells: Sequence[str], origin: str) -> DataTable:
    labels = [None if cell in _NO_LABEL else cell for cell in cells]
    sizes = Counter("no label" if label is None else label for label in labels)
    classes = ", ".join(f"{size} × {label[:60]!r}" for label, size in list(sizes.items())[:8])
    notes = [f"Labels from {origin}: {classes}{', …' if len(sizes) > 8 else '.'}"]
    plain = {unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in sizes}
    if len(plain) < len(sizes):
        notes.append(
            "Some labels differ only in letter case, letter width or a full stop, and count as "
            "different classes."
        )
    return replace(table, labels=labels).noting(*notes)
