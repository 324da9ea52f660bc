"""Egashira, Yata and Aoshima's Figure 1, and its continuation."""

import math
from collections.abc import Sequence
from pathlib import Path

import msgspec
from matplotlib.figure import Figure

from hdasym.common.pages.page import Facts, Folded, Section, write_page
from hdasym.common.pages.style import Chart, dimension_axis, probability_axis, series
from hdasym.common.records import Table
from hdasym.simulation.pages.curves import Curve, draw_curve, error_axis, how_to_read
from hdasym.simulation.records import Rung, rung_notes
from hdasym.studies.records import Figure1, FigureCell, FigureCurve

FIGURE1_IMAGE = "summary/figure1.png"

_SETTINGS = {
    "Setting (a)": "μ₁ = 1, μ₂ = 7/2 in every coordinate; Σ₁ = 11Φ, Σ₂ = Φ",
    "Setting (b)": "μ₁ = 0, μ₂ = 1 in every coordinate; Σ₁ = (5/3)Φ, Σ₂ = Φ",
    "Setting (c)": "μ₁ = 11/10, μ₂ = −1 in every coordinate; Σ₁ = Σ₂ = Φ",
    "Kernels": "Polynomial, of degree r. Degree 1 is k-means; the paper calls degrees 2, 3 and 4 "
    "Polynomial 1, 2 and 3. Each class has ten points.",
}


def write_figure1(folder: Path, result: Figure1, command: str) -> Path:
    """Write figure1.html, and the image that the summary shows."""
    chart = _chart(result)
    cells = [_table("Cells of Figure 1", result.figure1), _table("Continued", result.continued)]
    sections = [
        Section("Error against d", [chart, Facts(_SETTINGS)]),
        Section("The numbers", [*result.tables(), *map(Folded, cells)]),
    ]
    notes = [*result.notes(), *rung_notes(tuple(map(_rung, result.continued)))]
    title = "Figure 1 of Egashira, Yata and Aoshima"
    return write_page(
        folder,
        "figure1",
        result,
        title=title,
        command=command,
        sections=sections,
        notes=notes,
        beside={FIGURE1_IMAGE: chart.render("png")[0]},
    )


def _chart(result: Figure1) -> Chart:
    settings = list(dict.fromkeys(curve.setting for curve in result.curves))
    parts = {
        "paper's range": result.figure1,
        "continued, on a log scale": (*result.continued, *result.figure1),
    }

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(settings), len(parts), squeeze=False)
        for setting, row in zip(settings, grid, strict=True):
            for axes, (part, cells) in zip(row, parts.items(), strict=True):
                curves = [_curve(x, cells) for x in result.curves if x.setting == setting]
                for curve in curves:
                    draw_curve(axes, curve, logarithmic=axes is row[-1])
                dimension_axis(axes, [cell.d for cell in cells])
                probability_axis(axes) if axes is row[0] else error_axis(axes, curves)
                axes.set_title(f"({setting}) {part}")
            row[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=0.8)

    reading = how_to_read([_curve(curve, result.continued) for curve in result.curves])
    caption = (
        "The probability of failing exact recovery, over the paper's range of d and beyond it. "
        f"The key gives each curve's limit of ρ and what the theorems predict. {reading}"
    )
    return Chart("figure1", caption, draw, (8.6, 2.45 * len(settings)))


def _curve(curve: FigureCurve, cells: Sequence[FigureCell]) -> Curve:
    own = (cell for cell in cells if (cell.setting, cell.degree) == (curve.setting, curve.degree))
    rungs = {cell.d: _rung(cell) for cell in own}  # of two cells at one d, the later counts
    kernel = "k-means" if curve.degree == 1 else f"r = {curve.degree}"
    rho = "ρ ∞ or unknown" if curve.rho is None else f"ρ = {curve.rho:.3g}"
    label = f"{kernel}, {rho}\n{curve.prediction}"
    return Curve(label, list(rungs.values()), **series(curve.degree - 1))


def _rung(cell: FigureCell) -> Rung:
    counts = (cell.replicates, cell.failures, cell.lower, cell.upper)
    return Rung(cell.d, *counts, math.nan, cell.sampler, predicted=cell.predicted)


def _table(title: str, cells: Sequence[FigureCell]) -> Table:
    return Table(title, FigureCell.__struct_fields__, tuple(map(msgspec.structs.astuple, cells)))
