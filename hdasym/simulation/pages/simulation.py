"""The page of one scenario's error against d."""

import math
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from hdasym.common.pages.page import Section, scenario_section, write_page
from hdasym.common.pages.style import (
    GREY,
    ORANGE,
    Chart,
    dimension_axis,
    probability_axis,
)
from hdasym.common.records import Description
from hdasym.simulation.pages.curves import Curve, draw_curve, error_axis, how_to_read
from hdasym.simulation.records import Simulation


def write_simulation(
    folder: Path, result: Simulation, command: str, described: Description | None = None
) -> Path:
    """Write simulation.html."""
    sections = [
        scenario_section(described, result.scenario),
        Section("Error against d", [_chart(result), *result.tables()]),
    ]
    title = result.title or "Simulation"
    return write_page(folder, "simulation", result, title=title, command=command, sections=sections)


def _chart(result: Simulation) -> Chart:
    curve = Curve(f"probability of {result.event}", result.rows)
    scored = sorted((rung for rung in result.rows if rung.representative), key=lambda rung: rung.d)

    def draw(figure: Figure) -> None:
        linear, logarithmic = figure.subplots(1, 2)
        draw_curve(linear, curve)
        x, shares = [math.log2(rung.d) for rung in scored], [rung.misclustered for rung in scored]
        linear.plot(x, shares, "s:", color=ORANGE, label="mean mislabelled share", zorder=1.5)
        probability_axis(linear)
        draw_curve(logarithmic, replace(curve, label=""), logarithmic=True)
        targets = [need.error for need in result.needed]
        for target in targets:
            logarithmic.axhline(math.log10(target), color=GREY, linewidth=0.8, linestyle=":")
        error_axis(logarithmic, [curve], targets=targets)
        for axes in (linear, logarithmic):
            dimension_axis(axes, [rung.d for rung in result.rows], n_ticks=8)
        figure.legend(loc="outside upper center", ncols=3)

    caption = f"The error on a linear and on a logarithmic scale. {how_to_read([curve])}"
    return Chart("error-against-d", caption, draw, (7.6, 3.3))
