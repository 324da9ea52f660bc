import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hdasym.common.pages.tables import to_csv, to_latex
from hdasym.common.records import Table
from hdasym.verification.pages.cases import case_table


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
        "% Needs no package.",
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
        ("Δ_k κ_1* Δ_Σ", r"$\Delta_{k}$ $\kappa_{1}^*$ $\Delta_{\Sigma}$"),
        (r"Δ_{\x} β_cell", r"$\Delta$\_\{\textbackslash{}x\} $\beta$\_cell"),
    ],
)
def test_latex_keeps_text_as_text(text, escaped):
    assert escaped + r" \\" in to_latex(Table("t", ("a",), ((text,),))).splitlines()


def test_a_long_table_runs_over_pages_and_names_its_packages():
    latex = to_latex(Table("t", ("d",), tuple((d,) for d in range(100))))
    assert latex.startswith("% Needs \\usepackage{array,longtable}.\n")
    assert latex.count(r"\begin{longtable}") == latex.count(r"\endhead") == 1


def test_a_wide_table_is_split_with_no_cell_lost_and_numbers_its_rows():
    rows = tuple(("same", *(f"cell{i}x{j}" for j in range(20))) for i in range(3))
    latex = to_latex(Table("t", tuple("abcdefghijklmnopqrstu"), rows))
    assert sorted(re.findall(r"cell\w+", latex)) == sorted(x for row in rows for x in row[1:])
    assert latex.count("\n3 & ") == latex.count(r"\begin{longtable}") > 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("size", [10, 11, 12])
def test_latex_tables_fit_an_article_page(size, supported, figure1, comparison):
    odd = ("exp((norm2_1+tr_1)/d)*" * 12, 3**200, r"\input{x} 5% & Δ_k $ # " * 9)
    tables = [
        case_table(supported, "Every case", supported.cases),
        *figure1.tables(),
        *comparison.tables(),
    ]
    body = "".join(map(to_latex, [*tables, Table("Odd", ("a", "b", "c"), (odd,))]))
    preamble = rf"\documentclass[{size}pt]{{article}}\usepackage{{array,longtable}}"
    Path("t.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}", "utf-8")
    subprocess.run(["pdflatex", "-interaction=batchmode", "t.tex"], check=True, capture_output=True)
    assert not re.findall("Overfull.*|.*too large.*", Path("t.log").read_text("latin-1"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("copies", [1, 40])
def test_names_in_any_script_compile_and_the_file_says_what_they_need(copies):
    names = ("患者A", "がん", "Ольга", "Dvořák", "Wałęsa", "ϕ🙂", "a\x7fb")
    latex = to_latex(Table("標本", ("名前",), tuple((name,) for name in names * copies)))
    assert latex.startswith("% Needs, for letters beyond")
    assert r"\rareletter{患}{U+60A3}" in latex
    preamble = r"\documentclass{article}\usepackage{array,longtable}\usepackage[T1]{fontenc}"
    Path("t.tex").write_text(
        f"{preamble}\\begin{{document}}\n{latex * 2}\\end{{document}}", "utf-8"
    )
    subprocess.run(["pdflatex", "-interaction=batchmode", "t.tex"], check=True, capture_output=True)
