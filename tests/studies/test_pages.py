from itertools import pairwise
from pathlib import Path

import pytest
from msgspec.structs import replace

from hdasym.common.pages.style import Chart
from hdasym.simulation.pages.simulation import write_simulation
from hdasym.simulation.records import Rung
from hdasym.studies.pages.figure1 import write_figure1
from hdasym.studies.pages.studies import write_comparison, write_phase

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def charts(monkeypatch):
    """The charts that a page asks for, caught before they are exported."""
    caught = {}

    def render(chart, *formats):
        caught[chart.name] = chart
        return [b"<svg></svg>" for _ in formats]

    monkeypatch.setattr(Chart, "render", render)
    return caught


@pytest.mark.parametrize(
    ("rung", "phrase"),
    [
        (Rung(2**1000, 50, 0, 0, 0.07, 0, "block"), "is an upper bound"),
        (Rung(100, 0, 0, 0, 1, 0, "block", unscored=50), "no replicate to score"),
    ],
)
def test_a_simulation_of_one_rung_without_a_failure(simulation, rung, phrase, words):
    assert phrase in words(write_simulation(Path(), replace(simulation, rows=(rung,)), ""))


def test_phase_cells_are_shaded_in_their_place_whatever_their_order(phase, charts, drawn):
    write_phase(Path(), replace(phase, cells=phase.cells[::-1]), "")
    axes, _ = drawn(charts["phase"])
    shades = axes.collections[0].get_array()
    for cell in phase.cells:
        assert shades.tolist()[round(cell.y * 2)][round(cell.x * 5) - 1] == (
            cell.rung and cell.rung.error
        )


def test_the_boundary_is_a_line_with_a_dot_for_a_lone_point(phase, charts, drawn):
    write_phase(Path(), phase, "")
    line = drawn(charts["phase"])[0].lines[-1]
    points = [tuple(point) for point in line.get_xydata()]
    joined = [pair for pair in pairwise(points) if set(pair) <= set(phase.boundary)]
    assert joined == list(phase.segments)
    assert points[line.get_markevery()][::2] == [phase.boundary[0]]


def test_a_comparison_tells_a_rho_near_one_from_one(comparison):
    ranking = [replace(comparison.ranking[0], rho=x) for x in (0.999996, 1.0, 4.00002, 0.92847)]
    rows = replace(comparison, ranking=ranking).tables()[0].cells()
    assert [row[3] for row in rows] == ["0.999996", "1", "4.00002", "0.9285"]


def test_a_phase_diagram_of_one_impossible_point(phase, words):
    path = write_phase(Path(), replace(phase, cells=phase.cells[:1], boundary=()), "")
    assert "not measured" in words(path)


def test_a_comparison_draws_the_dimension_needed_where_there_is_one(comparison, charts, drawn):
    write_comparison(Path(), replace(comparison, ranking=comparison.ranking[2:]), "")
    assert "dimension-needed" not in charts
    write_comparison(Path(), comparison, "")
    [axes] = drawn(charts["dimension-needed"])
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert names == ["polynomial(4), ward", "polynomial(2), lloyd"]
    assert 2 ** axes.lines[0].get_xdata() == pytest.approx([32, 40_000])


def test_figure_1_has_four_curves_in_each_of_six_panels(figure1, charts, drawn):
    write_figure1(Path(), figure1, "")
    assert Path("summary/figure1.png").is_file()
    panels = drawn(charts["figure1"])
    curves = [axes.get_legend_handles_labels()[0] for axes in panels]
    assert [[line.get_xdata()[-1] for line in lines] for lines in curves] == [
        [12] * 4,
        [20] * 4,
    ] * 3
    cells = [cell for cell in figure1.figure1 if (cell.setting, cell.degree) == ("b", 2)]
    assert list(curves[2][1].get_ydata()) == [cell.failures / 2000 for cell in cells]
