"""What every result shares: a JSON form, a plain verdict, and tables that print anywhere."""

import html
import json
import math
import platform
from functools import cache
from typing import Any, Literal, Self
lazy from importlib.metadata import version

import msgspec

from hdasym.version import __version__

Verdict = Literal["supported", "refuted", "undecided"]
Cell = str | int | float | None

FORMAT = 1
# A result records their versions, since a new release of any may change its numbers.
LIBRARIES = ("numpy", "numba", "scipy", "sympy", "mpmath", "hypothesis")


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"hdasym": __version__, "python": platform.python_version(), **libraries}


def _plain_number(value: Any) -> Any:
    """A NumPy number, as a seed or a count may be, as one of Python's."""
    return value.item()


class Record(msgspec.Struct, frozen=True):
    """An immutable value with a JSON form. Floats in a record are finite."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain dicts, sequences, numbers and text."""
        fields: dict[str, Any] = msgspec.to_builtins(self, enc_hook=_plain_number)
        return fields

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The record that `to_json` wrote, in this release or an earlier one."""
        fields = json.loads(text)
        return msgspec.convert(cls.upgrade(fields) if isinstance(fields, dict) else fields, cls)

    @staticmethod
    def upgrade(fields: dict[str, Any]) -> dict[str, Any]:
        """The fields of a stored record, with whatever an earlier release left out filled in."""
        return fields


class Table(Record, frozen=True):
    """Rows for the terminal, a notebook, a page, CSV and LaTeX alike."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]

    def cells(self) -> list[list[str]]:
        """The rows as people read them."""
        return [[show(cell) for cell in row] for row in self.rows]

    def __str__(self) -> str:
        lines = [list(self.columns), *self.cells()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = ("  ".join(map(str.ljust, line, widths, strict=False)).rstrip() for line in lines)
        return "\n  ".join([self.title, *padded])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        body = row("th", list(self.columns)) + "".join(row("td", line) for line in self.cells())
        return f"<table><caption>{html.escape(self.title)}</caption>{body}</table>"


class Description(Record, frozen=True):
    """A scenario for a reader, as label → text. LaTeX stands between dollar signs.

    `rule` is the condition under which the algorithm succeeds, by the analysis.
    """

    setting: dict[str, str]
    claim: dict[str, str] = msgspec.field(default_factory=dict)
    notation: dict[str, str] = msgspec.field(default_factory=dict)
    rule: str = ""


class Result(Record, frozen=True, kw_only=True):
    """The answer to one command. It prints as its headline, its tables and its notes."""

    format: int = FORMAT
    versions: dict[str, str] = msgspec.field(default_factory=lambda: dict(_versions()))

    def headline(self) -> str:
        """The answer in a plain sentence."""
        raise NotImplementedError

    def tables(self) -> list[Table]:
        """The tables that follow the headline."""
        return []

    def notes(self) -> list[str]:
        """What the reader should know before relying on the answer."""
        return []

    def __repr__(self) -> str:
        return "\n\n".join([self.headline(), *map(str, self.tables()), *self.notes()])

    def _repr_html_(self) -> str:
        tables = "".join(table._repr_html_() for table in self.tables())
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes())
        return f"<p><strong>{html.escape(self.headline())}</strong></p>{tables}{notes}"


def show(cell: Cell) -> str:
    """A cell as text, with four significant digits for a float."""
    if cell is None:
        return "–"
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def convergence_notes(limit: float | None, decay: str | None) -> list[str]:
    """What the analysis says of the error as d grows, beyond whether it tends to 0 or to 1."""
    if decay:
        return [f"The error falls at least as fast as {decay}, for some c > 0."]
    if not limit or limit == 1:
        return []
    return [
        f"The error tends to about {limit:.2g}."
        if limit > 1e-3
        else f"The error tends to a positive number of the order of {limit:.0e}."
    ]


def show_dimension(d: int) -> str:
    """Small dimensions in full, large ones as powers of two or of ten."""
    if d < 100_000:
        return str(d)
    if str(d).rstrip("0") == "1":
        return f"1e{len(str(d)) - 1}"
    return f"2^{d.bit_length() - 1}" if d.bit_count() == 1 else f"2^{math.log2(d):.1f}"
