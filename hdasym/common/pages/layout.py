"""Fitting a table's columns to a page of LaTeX's article class. Widths are in em."""

import re
from collections.abc import Sequence

type Rows = Sequence[Sequence[str]]

GAP = 0.7  # between the columns of a long table; LaTeX's own is 1.2
_LINE, _SMALL_PRINT_LINE = 32.5, 38.8  # a line's width: the least over 10, 11 and 12 pt
_MOST_FLOATING_ROWS = 30
# A column may shrink to this share of its widest cell, or to this width if that is less.
_WRAPPED_SHARE, _NARROWEST_PROSE = 0.55, 13
_LONGEST_WORD = 20  # characters
# Upper bounds on the widths of characters in Computer Modern. Any other counts as 0.84.
_WIDTHS = {
    **dict.fromkeys("fijlrst.,:;()[]!'- ", 0.4),
    **dict.fromkeys("0123456789acegoz/*–", 0.5),
    **dict.fromkeys("bdhknpquvxy_", 0.56),
    **dict.fromkeys("MW∞→", 1.03),
}


def is_small(rows: Rows) -> bool:
    """Whether the table fits as it is."""
    width = sum(max(map(_width, column)) + 1.2 for column in zip(*rows, strict=True))
    return len(rows) <= _MOST_FLOATING_ROWS and width <= _LINE


def parts(rows: Rows) -> list[dict[int, float]]:
    """Groups of columns that fit side by side, as index → width. Each starts with column 0."""
    columns = list(zip(*rows, strict=True))
    least = list(map(_least, columns))
    groups = [{0: least[0]}]
    for index, width in enumerate(least[1:], 1):
        if len(groups[-1]) > 1 and _spare(groups[-1]) < width + GAP:
            groups.append({0: least[0]})
        groups[-1][index] = width
    wanted = [max(map(_width, column)) - x for column, x in zip(columns, least, strict=True)]
    # The spare room goes first to the columns that need least to stop wrapping.
    for group in groups:
        for index in sorted(group, key=wanted.__getitem__):
            group[index] += min(wanted[index], _spare(group))
    return groups


def pieces(word: str) -> list[str]:
    """A word cut where a line may end: only a long word, and after a sign if there is one."""
    if len(word) <= _LONGEST_WORD:
        return [word]
    return re.findall(r"[\w.^]{1,16}[^\w.^]{0,3}|[^\w.^]{1,3}", word)


def _least(column: Sequence[str]) -> float:
    unbroken = (_width(piece) for cell in column for word in cell.split() for piece in pieces(word))
    return max([min(_WRAPPED_SHARE * max(map(_width, column)), _NARROWEST_PROSE), *unbroken])


def _spare(group: dict[int, float]) -> float:
    return _SMALL_PRINT_LINE - sum(width + GAP for width in group.values())


def _width(text: str) -> float:
    return sum(_WIDTHS.get(character, 0.84) for character in text)
