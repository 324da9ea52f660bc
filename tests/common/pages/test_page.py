import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from msgspec.structs import replace

from hdasym.common.errors import InputError
from hdasym.common.pages.page import Code, Facts, Files, Formulas, Section, write_page
from hdasym.common.pages.style import Chart
from hdasym.common.records import Table
from hdasym.simulation.pages.simulation import write_simulation
from hdasym.studies.pages.figure1 import write_figure1
from hdasym.studies.pages.studies import write_comparison, write_phase
from hdasym.verification.pages.claim import write_check

WRITERS = {
    "refuted": write_check,
    "simulation": write_simulation,
    "phase": write_phase,
    "comparison": write_comparison,
    "figure1": write_figure1,
}


def page(result, *blocks, name="page", **options):
    options = {"title": "Title", "command": "hdasym"} | options
    return write_page(Path("out"), name, result, sections=[Section("Part", blocks)], **options)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", WRITERS)
def test_every_kind_of_page_is_complete_and_repeatable(kind, request, words):
    result = request.getfixturevalue(kind)
    path, again = (WRITERS[kind](Path(out), result, "hdasym it --seed 7") for out in "ab")
    html, text = path.read_text("utf-8"), words(path)
    assert f"{result.title if kind != 'figure1' else 'Aoshima'} {result.headline()}" in text[:300]
    assert "evidence, not proof" in text
    assert f"Seed 7. Made with hdasym {result.versions['hdasym']}" in text
    assert text.endswith("hdasym it --seed 7")
    assert type(result).from_json(path.with_suffix(".json").read_text("utf-8")) == result

    links = [link for link in re.findall(r'(?:href|src)="([^"]*)"', html) if link[0] != "#"]
    assert all((path.parent / link).is_file() for link in links)
    suffixes = [Path(link).suffix for link in links]
    assert suffixes.count(".pdf") == html.count("<svg") > 0
    assert suffixes.count(".csv") == suffixes.count(".tex") == html.count("<table") > 0
    assert contents(path.parent) == contents(again.parent)


def test_users_text_stays_text_in_every_block(simulation, words):
    text = '<script>"a" & b</script>'
    path = page(
        simulation,
        text,
        Code(text, text),
        Facts({text: text}),
        Table(text, (text,), ((text,),)),
        Formulas([rf"\text{{{text}}}"]),
        Chart("chart", text, lambda figure: figure.add_subplot(title=text)),
        title=text,
        command=text,
        notes=[text],
    )
    assert "<script" not in path.read_text("utf-8")
    assert words(path).count(text) == 14


def test_formulas_become_mathml_and_a_broken_one_shows_its_source(simulation):
    html = page(simulation, Formulas([r"\frac{\rho}{2} < 1", r"\left( x < 1"])).read_text("utf-8")
    assert "<mfrac><mrow><mi>&#x003C1;</mi>" in html
    assert r"<code>\left( x &lt; 1</code>" in html


def test_powers_of_two_are_raised(simulation):
    assert "2<sup>22.6</sup>, tr_2^2" in page(simulation, "2^22.6, tr_2^2").read_text("utf-8")


def test_tables_left_out_of_the_sections_still_appear_once(simulation, words):
    text = words(page(simulation, simulation.tables()[0]))
    assert [text.count(table.title) for table in simulation.tables()] == [1, 1]


def test_a_section_with_nothing_to_show_is_left_out(simulation, words):
    assert "Part" not in words(page(simulation, None, "", Table("t", ("a",), ()), Formulas([])))


def test_tables_with_one_title_get_their_own_files(simulation):
    page(simulation, Table("表", ("a",), ((1,),)), Table("表", ("a",), ((2,),)))
    files = Path("out/page-files").glob("table*.csv")
    assert sorted(file.read_text().split() for file in files) == [["a", "1"], ["a", "2"]]


def test_text_files_are_saved_linked_and_dropped_when_stale(simulation):
    page(simulation, Files("Saved:", {"1.smt2": "old", "2.smt2": "old"}))
    html = page(simulation, Files("Saved:", {"1.smt2": "new"})).read_text("utf-8")
    assert [file.read_text() for file in Path("out/page-files").glob("*.smt2")] == ["new"]
    assert 'href="./page-files/1.smt2"' in html


def test_links_survive_an_odd_name(simulation):
    path = page(replace(simulation, needed=()), name="my guess #2.v1")
    links = re.findall(r'href="([^"#]*)"', path.read_text("utf-8"))
    assert [(path.parent / unquote(link)).is_file() for link in links] == [True] * 3


def test_a_name_cannot_leave_the_folder(simulation):
    with pytest.raises(InputError, match="name cannot hold a folder"):
        page(simulation, name="../page")
    assert not list(Path().iterdir())
