"""Tables for spreadsheets and papers. Text stays text in both."""

import csv
import io
import re
import unicodedata

from hdasym.common.pages import layout
from hdasym.common.records import Cell, Table

_STARTS_A_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?")
POWER_OF_TWO = re.compile(r"(?<![\w.])2\^(\d+(?:\.\d+)?)")
# The papers' symbols, as in Δ_k and κ_1*. Any other underscore may be part of a user's name.
SUBSCRIPTED = re.compile(r"(?<!\w)([βκμΔΣ])_(\d+|[ikΣ])\b(\*(?![\w*(]))?")
_TYPESET = re.compile(f"{POWER_OF_TWO.pattern}|{SUBSCRIPTED.pattern}")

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
# Characters that LaTeX may lack. Every engine has ASCII and most letters of Western Europe.
_RARE = re.compile(r"[^ -~À-ÏÑ-Ýß-ïñ-ýÿ‘’“”—…]")
_NO_PACKAGE = "% Needs no package."
_FOR_RARE = (
    r"% Needs, for letters beyond Western Europe's, LuaLaTeX and a font that has them:",
    r"% for Japanese, \usepackage{luatexja}. With pdfLaTeX, add \usepackage[T1]{fontenc};",
    r"% it prints the code of any letter that it still lacks.",
    r"\DeclareRobustCommand{\rareletter}[2]{\ifdefined\pdftexversion",
    r"  \ifcsname u8:\detokenize{#1}\endcsname#1\else{\tiny[#2]}\fi\else#1\fi}",
)


def to_csv(table: Table) -> str:
    """Numbers in full precision. An apostrophe guards text that a spreadsheet would run."""
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_as_text, row) for row in (table.columns, *table.rows))
    return stream.getvalue()


def to_latex(table: Table) -> str:
    """A table that fits a page of the article class. Its first lines say what it needs."""
    rows = [list(table.columns), *table.cells()]
    numeric, title = numeric_columns(table), _escape(table.title)
    lines = (
        _floating(title, rows, numeric) if layout.is_small(rows) else _long(title, rows, numeric)
    )
    if any(r"\rareletter{" in line for line in lines):
        lines = [*_FOR_RARE, *(line for line in lines if line != _NO_PACKAGE)]
    return "\n".join(lines) + "\n"


def _floating(title: str, rows: list[list[str]], numeric: list[bool]) -> list[str]:
    head, *body = map(_line, rows)
    return [
        _NO_PACKAGE,
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{title}}}",
        rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in numeric)}}}",
        *(r"\hline", head, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]


def _long(title: str, rows: list[list[str]], numeric: list[bool]) -> list[str]:
    """Rows run over pages and cells wrap. Columns that still do not fit go in a further part."""
    parts = layout.parts(rows)
    if len(parts) > 1 and len({row[0] for row in rows}) < len(rows):  # no column names the rows
        rows = [[str(number or "row"), *row] for number, row in enumerate(rows)]
        parts, numeric = layout.parts(rows), [True, *numeric]
    lines = [r"% Needs \usepackage{array,longtable}.", r"\begingroup\footnotesize"]
    lines.append(rf"\setlength{{\tabcolsep}}{{{layout.GAP / 2}em}}")
    for number, widths in enumerate(parts):
        head, *body = (_line([row[index] for index in widths]) for row in rows)
        columns = "".join(
            rf">{{\ragged{'left' if numeric[index] else 'right'}\arraybackslash}}p{{{em:.2f}em}}"
            for index, em in widths.items()
        )
        caption = rf"\caption[]{{{title} (continued)}}" if number else rf"\caption{{{title}}}"
        lines += [
            r"\addtocounter{table}{-1}" * bool(number) + rf"\begin{{longtable}}{{{columns}}}",
            rf"{caption} \\ \hline {head} \hline \endfirsthead",
            rf"\hline {head} \hline \endhead",
            r"\hline \endfoot",
            *body,
            r"\end{longtable}",
        ]
    return [*lines, r"\endgroup"]


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold only numbers, and so align to the right."""
    return [
        not any(isinstance(row[index], str) for row in table.rows)
        for index in range(len(table.columns))
    ]


def _as_text(cell: Cell) -> Cell:
    if isinstance(cell, str) and _STARTS_A_FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _line(cells: list[str]) -> str:
    return " & ".join(map(_escape, cells)) + r" \\"


def _escape(text: str) -> str:
    words = map(layout.pieces, unicodedata.normalize("NFC", text).split())
    return _RARE.sub(_rare, " ".join(r"\allowbreak{}".join(map(_typeset, w)) for w in words))


def _rare(found: re.Match[str]) -> str:
    code = f"U+{ord(found[0]):04X}"
    return rf"\rareletter{{{found[0]}}}{{{code}}}" if found[0].isprintable() else code


def _typeset(text: str) -> str:
    if not (found := _TYPESET.search(text)):
        return text.translate(_LATEX)
    power, letter, index, star = found.groups()
    math = f"2^{{{power}}}" if power else f"{_MATH[letter]}_{{{_MATH.get(index, index)}}}"
    before, after = text[: found.start()].translate(_LATEX), _typeset(text[found.end() :])
    return f"{before}${math}{'^*' if star else ''}${after}"
