"""A text file or a workbook as rows of text cells."""

import csv
import gzip
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode
from typing import Any

lazy from openpyxl import load_workbook

from hdasym.common.errors import InputError

MAX_BYTES = 2**30
MAX_CELLS = 100_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000_000

# Joins the cells of a row: one string takes a tenth of the memory of a string per cell.
JOINER = "\x1f"
# Precedes a number that a workbook stores as a number, whose point is a decimal point whatever the
# text cells use. It is a form feed, which XML text cannot hold and `strip` and `float` skip.
TYPED = "\f"
WORKBOOKS = (".xlsx", ".xlsm")

_SEPARATORS = frozendict({"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"})
_NUMERAL = re.compile(r"\s*[-+−]?[\d.,]+([eE][-+]?\d+)?\s*")
_GCT_OR_GEO = re.compile(r"#1\.[23]\s*$|!(Series|Sample)_\w*\t")
_BINARY = {".xls", ".ods", ".rds", ".rda", ".rdata", ".mat", ".h5", ".h5ad", ".npz", ".parquet"}


@dataclass(frozen=True)
class Rows:
    """The rows of a file that are not blank, with their line numbers.

    `joined[i]` holds the cells of row i, separated by JOINER. `format` says how the file was read.
    """

    path: Path
    format: str
    joined: list[str]
    lines: list[int]

    def __len__(self) -> int:
        return len(self.joined)

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.cells, range(len(self)))

    def cells(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.joined[row].split(JOINER)]

    def column(self, column: int, rows: Iterable[int]) -> list[str]:
        return self.columns([column], rows)[column]

    def columns(self, columns: Sequence[int], rows: Iterable[int]) -> dict[int, list[str]]:
        """Several columns, splitting each row once."""
        found: dict[int, list[str]] = {j: [] for j in columns}
        last = max(columns, default=0)
        for row in rows:
            cells = self.joined[row].split(JOINER, last + 1)
            for j in columns:
                found[j].append(cells[j].strip() if j < len(cells) else "")
        return found

    def width(self, row: int) -> int:
        """The number of cells in a row."""
        return self.joined[row].count(JOINER) + 1

    def part(self, start: int, stop: int | None = None) -> Rows:
        """The rows from `start` up to `stop`."""
        return Rows(self.path, self.format, self.joined[start:stop], self.lines[start:stop])

    def error(self, row: int, message: str) -> InputError:
        """An error that names the file and the row's line."""
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")


def read_rows(path: Path, sheet: str | None = None, separator: str | None = None) -> Rows:
    """The rows of a text file, or of one sheet of a workbook."""
    suffix = path.suffix.lower()
    if suffix in _BINARY:
        raise InputError(f"{path}: cannot read {suffix} files. Save it as CSV, .xlsx or .npy.")
    try:
        return _workbook(path, sheet) if suffix in WORKBOOKS else _delimited(path, separator)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'; if it is compressed or a "
            "workbook, end its name in .gz or .xlsx."
        ) from error
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or misnamed ({error})"
        raise InputError(f"cannot read {path}: {reason}.") from error


def check_size(path: Path, rows: int, columns: int) -> None:
    """Refuse a table that is too large to read."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} is past the limit of {MAX_CELLS:,} cells, {MAX_ROWS:,} rows or "
            f"{MAX_COLUMNS:,} columns. Keep fewer features or samples."
        )


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} is past the limit of {MAX_BYTES:,} bytes, uncompressed. "
            "Keep fewer features, or save it as .npy."
        )


def _delimited(path: Path, separator: str | None) -> Rows:
    separator = next((s for s, name in _SEPARATORS.items() if separator == name), separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"separator must be 'tab', 'space' or one character, got {separator!r}.")
    _check_bytes(path, path.stat().st_size)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    lines: list[str] = []
    size = 0
    with opener(path, "rt", encoding="utf-8-sig") as stream:
        while line := stream.readline(MAX_BYTES + 1 - size):
            lines.append(line)
            size += len(line)
            _check_bytes(path, size)
            check_size(path, len(lines), 1)
    genomic = bool(lines) and _GCT_OR_GEO.match(lines[0]) is not None
    separator = separator or ("\t" if genomic else _separator(lines))
    # Split into cells, a line takes up to twenty times its size.
    check_size(path, 1, max(lines, key=len, default="").count(separator))
    name = f"text with {_SEPARATORS[separator]}s" if separator in _SEPARATORS else "text"
    # GCT and GEO do not escape a quote within a cell, and csv refuses a long list in one.
    if separator == "\t" and (genomic or not any('"' in line for line in lines)):
        return _collect(path, name, enumerate(map(_split_at_tabs, lines), 1))
    return _collect(path, name, _split(path, lines, separator))


def _split_at_tabs(line: str) -> list[str]:
    cells = line.rstrip("\n").split("\t")
    return [c[1:-1] if c[:1] == c[-1:] == '"' else c for c in cells] if '"' in line else cells


def _split(path: Path, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = _reader(lines, separator)
    line = 1
    try:
        for cells in reader:
            # A quote left open takes the rest of the file into one cell.
            if reader.line_num > line and any(c.count(separator) > 1 for c in cells if "\n" in c):
                raise csv.Error("a cell runs over several rows")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Look for an unclosed quote.") from error


def _reader(lines: Iterable[str], separator: str) -> csv.Reader:  # type: ignore[name-defined]
    padded = map(str.strip, lines) if separator == " " else lines
    return csv.reader(padded, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """Of the separators that split most lines: tabs, or one that fits a header, or leaves numbers.

    csv.Sniffer counts characters only, so it is misled by decimal commas and by lists in cells.
    """
    filled = [line.strip() for line in lines if line.strip() and not line.startswith(("!", "#"))]
    # The start of a long line shows as much as all of it.
    sample = [line[:2000] for line in filled[:10] + filled[10 :: len(filled) // 20 + 1]]
    merits = {JOINER: (False, False, -1.0)}
    for separator in _SEPARATORS:
        rows = [next(_reader([line], separator)) for line in sample]
        if 2 * sum(len(row) > 1 for row in rows) > len(rows):
            numbers = [sum(bool(_NUMERAL.fullmatch(cell)) for cell in row) for row in rows]
            titles = max(len(row) * (n == 0) for row, n in zip(rows, numbers, strict=True))
            headed = titles >= max(mode(map(len, reversed(rows))) - 1, 2)  # R's is one short.
            # Names often hold spaces, so a space must do clearly better to be the separator.
            share = sum(numbers) / sum(map(len, rows)) - 0.3 * (separator == " ")
            merits[separator] = separator == "\t", headed and share > 0, share
    return max(merits, key=merits.__getitem__)


def _workbook(path: Path, sheet: str | None) -> Rows:
    with zipfile.ZipFile(path) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
    try:
        with closing(load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book:
            pages = sorted(book.worksheets, key=lambda page: page.sheet_state != "visible")
            names = [page.title for page in pages]
            if sheet is not None and sheet not in names:
                raise InputError(f"{path} has no sheet {sheet!r}. It has {', '.join(names)}.")
            name = sheet or names[0]
            more = f"; --sheet chooses among {len(names) - 1} more" if names[1:] else ""
            rows = _collect(path, f"sheet {name!r}{more}", _sheet_rows(path, book[name]))
    except InputError:
        raise
    except (LookupError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"cannot read {path}: it is not a sound workbook ({error}).") from error
    gaps = max(text.count(JOINER) for text in rows.joined)
    return replace(rows, joined=[t + JOINER * (gaps - t.count(JOINER)) for t in rows.joined])


def _sheet_rows(path: Path, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row. Sizes are checked on the way, as a small file can unpack vastly."""
    sheet.reset_dimensions()  # The size that a sheet declares can be wrong either way.
    size = visited = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = list(map(_cell_text, values))
        size, visited = size + sum(map(len, cells)), visited + len(cells)
        _check_bytes(path, size)
        check_size(path, line, visited // line)
        while cells and not cells[-1]:
            cells.pop()
        yield line, cells


def _cell_text(value: object) -> str:
    if type(value) in (int, float):
        return TYPED + str(value).removesuffix(".0")  # Some programs store the name 7 as 7.0.
    return "" if value is None else str(value)


def _collect(path: Path, name: str, numbered: Iterable[tuple[int, list[str]]]) -> Rows:
    joined, lines, widest = [], [], 0
    for line, cells in numbered:
        if any(map(str.strip, cells)):
            joined.append(unicodedata.normalize("NFC", JOINER.join(cells)))
            lines.append(line)
            widest = max(widest, len(cells))
            check_size(path, len(joined), widest)
    if not joined:
        raise InputError(f"{path} is empty ({name}). Export the table again.")
    return Rows(path, name, joined, lines)
