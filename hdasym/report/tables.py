"""Tables for spreadsheets and papers. Text stays text in both."""

import csv
import io
import re

from hdasym.results.base import Cell, Table

_STARTS_A_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?")
POWER_OF_TWO = re.compile(r"(?<![\w.])2\^(\d+(?:\.\d+)?)")

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_MATH = {
    **dict(
        zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", (f"\\{n}" for n in _GREEK.split()), strict=True)
    ),
    **{"∞": r"\infty", "→": r"\to", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx"},
    **{"‖": r"\|", "√": r"\surd", "·": r"\cdot", "×": r"\times", "±": r"\pm", "−": "-"},
    **{digit: f"_{value}" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{digit: f"^{value}" for value, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{"ᵀ": r"^\top", "<": "<", ">": ">", "|": "|"},
}
_LATEX = str.maketrans(
    {character: f"${math}$" for character, math in _MATH.items()}
    | {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # else \\ takes them as its options
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "–": "--"}
)


def to_csv(table: Table) -> str:
    """Numbers in full precision. An apostrophe guards text that a spreadsheet would run."""
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_inert, row) for row in (table.columns, *table.rows))
    return stream.getvalue()


def to_latex(table: Table) -> str:
    """A table environment that needs no package."""
    head, *body = (
        " & ".join(map(_escape, row)) + r" \\" for row in (table.columns, *table.cells())
    )
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(table.title)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\hline", head, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold only numbers, and so align to the right."""
    return [
        not any(isinstance(row[index], str) for row in table.rows)
        for index in range(len(table.columns))
    ]


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and _STARTS_A_FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _escape(text: str) -> str:
    parts = POWER_OF_TWO.split(" ".join(text.split()))  # the exponents land at the odd places
    return "".join(
        f"$2^{{{part}}}$" if index % 2 else part.translate(_LATEX)
        for index, part in enumerate(parts)
    )
