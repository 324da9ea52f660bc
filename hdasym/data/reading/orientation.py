"""Whether a plain table has its samples in rows or in columns."""

from collections.abc import Collection

from hdasym.common.errors import InputError
from hdasym.data import titles as words
from hdasym.data.reading.layout import Layout
from hdasym.data.sequencing import are_counts

# A named table this tall is more often genes than samples, so a guess would be unsafe.
_MANY_ROWS = 500


def find_orientation(
    layout: Layout, label: str | None, known_names: Collection[str]
) -> tuple[str, str]:
    """The orientation and the evidence for it. `known_names` are the cells of a label file."""
    grid, titles = layout.grid, layout.header or []
    head = layout.head_column()
    heads = grid.rows.column(head, layout.body)
    corner = titles[head] if titles else ""
    named_rows = 2 * grid.is_text[layout.body, head].sum() > len(heads)
    whole = not (grid.numbers[layout.body, head] % 1 > 0).any()

    def listed(names: list[str]) -> bool:
        return len(set(names)) > 1 and 2 * len(set(names) & set(known_names)) > len(names)

    clues = [
        ("the labels", label and words.find(label, titles) is not None,
         label and words.find(label, heads) is not None),
        ("the label file", named_rows and listed(heads), listed(titles[1:])),
        ("the labels", any(map(words.LABEL_TITLE.fullmatch, titles[1:])), False),
        ("the names", words.mostly(words.SAMPLE_NAME, heads),
         named_rows and words.mostly(words.SAMPLE_NAME, titles[1:])),
        (f"the title {corner!r}",
         words.SAMPLE_TITLE.fullmatch(corner) or words.LABEL_TITLE.fullmatch(corner),
         words.FEATURE_TITLE.fullmatch(corner) and (named_rows or whole)),
        ("the names", words.mostly(words.FEATURE_NAME, titles[1:]),
         words.mostly(words.FEATURE_NAME, heads)),
    ]  # fmt: skip
    for evidence, rows, columns in clues:
        if bool(rows) != bool(columns):
            return "rows" if rows else "columns", f"going by {evidence}"
    width = grid.numbers.shape[1] - 1
    numeric_ids = titles and not corner and heads[1:3] not in (["1", "2"], ["2", "3"])
    tall = len(heads) >= _MANY_ROWS and 4 <= width < len(set(heads))
    if tall and (named_rows or numeric_ids):
        if len(heads) > 10 * width and are_counts(grid.numbers[layout.body, head + 1 :].T):
            return "columns", "going by the counts"
        raise InputError(
            f"{grid.rows.path} has {len(heads):,} named rows ({words.listing(heads[:3])}) and "
            f"{width} columns, and does not say which are the samples. Add --samples columns if "
            "the rows are genes or other features, else --samples rows."
        )
    return "rows", "the default; --samples columns turns it"
