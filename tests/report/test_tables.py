import csv
import io

import pytest

from hdasym.report.tables import to_csv, to_latex
from hdasym.results.base import Table


def through_csv(cell):
    rows = list(csv.reader(io.StringIO(to_csv(Table("t", ("a", "b"), ((cell, 1),))), newline="")))
    return rows[1][0]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_csv_guards_text_that_a_spreadsheet_would_run(text):
    assert through_csv(text) == "'" + text


def test_csv_guards_the_header_too():
    assert to_csv(Table("t", ("=A1",), ())) == "'=A1\r\n"


@pytest.mark.parametrize("cell", [-0.1234567890123, -3, "-3", "-1.5e-06", 2**1000, 'a,"b"\nρ'])
def test_csv_keeps_numbers_and_harmless_text_exactly(cell):
    assert through_csv(cell) == str(cell)


def test_latex_of_a_small_table_by_hand():
    table = Table("5% of d", ("d", "ρ"), (("2^40", 0.92812), ("32", None)))
    assert to_latex(table).splitlines() == [
        r"\begin{table}",
        r"\centering",
        r"\caption{5\% of d}",
        r"\begin{tabular}{lr}",
        r"\hline",
        r"d & $\rho$ \\",
        r"\hline",
        r"$2^{40}$ & 0.9281 \\",
        r"32 & -- \\",
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("a_1 & $b #", r"a\_1 \& \$b \#"),
        ("[1]*", "{[}1{]}{*}"),
        ("tr_2^2", r"tr\_2\textasciicircum{}2"),
        ("one\n\ntwo", "one two"),
        ("β₁ < ∞", r"$\beta$$_1$ $<$ $\infty$"),
    ],
)
def test_latex_keeps_text_as_text(text, escaped):
    assert escaped + r" \\" in to_latex(Table("t", ("a",), ((text,),))).splitlines()
