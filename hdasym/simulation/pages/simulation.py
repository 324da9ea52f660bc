"""The page of one scenario's error against d."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hdasym.common.pages.page import Section, scenario_section, write_page
from hdasym.common.pages.style import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    dimension_axis,
    power,
    probability_axis,
)
from hdasym.common.records import Description
from hdasym.simulation.pages.curves import Curve, draw_curve, how_to_read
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
        (_draw_tiny_errors if result.rare else _draw_small_errors)(logarithmic, result)
        for axes in (linear, logarithmic):
            dimension_axis(axes, [rung.d for rung in result.rows], n_ticks=8)
        figure.legend(loc="outside upper center", ncols=3)

    caption = f"The error on a linear and on a logarithmic scale. {how_to_read([curve])}"
    if result.rare:
        caption += " Errors too small to count come from splitting, with approximate intervals."
    return Chart("error-against-d", caption, draw, (7.6, 3.3))


def _draw_small_errors(axes: Axes, result: Simulation) -> None:
    """The curve on a log scale, where a dimension with no failure can show only its upper bound."""
    n_decades = max(2, *(math.ceil(math.log10(rung.replicates or 1)) for rung in result.rows))
    ticks = sorted({10.0**-k for k in range(n_decades + 1)} | {n.error for n in result.needed})
    axes.set_yscale("log", nonpositive="mask")
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(ylim=(0.7 * ticks[0], 1.3), ylabel="error (log scale)")
    axes.minorticks_off()
    draw_curve(axes, Curve("", result.rows))
    if clean := [rung for rung in result.rows if rung.error == 0]:
        x, bounds = [math.log2(rung.d) for rung in clean], [rung.upper for rung in clean]
        axes.plot(x, bounds, "1", color=BLUE, markersize=8, label="no failure: upper bound")
    for need in result.needed:
        axes.axhline(need.error, color=GREY, linewidth=0.8, linestyle=":")


def _draw_tiny_errors(axes: Axes, result: Simulation) -> None:
    """The log10 fields, on an axis that holds the logarithm."""
    rows = sorted((x for x in result.rows if x.log10_upper is not None), key=lambda rung: rung.d)
    x = np.array([math.log2(rung.d) for rung in rows])
    logs = [(rung.log10_error, rung.log10_lower, rung.log10_upper) for rung in rows]
    errors, lower, upper = np.array(logs, float).reshape(-1, 3).T  # None becomes NaN
    targets = [math.log10(need.error) for need in result.needed]
    least = np.nanmin([*lower, *upper, *targets])
    axes.vlines(x, np.fmax(lower, 2 * least), upper, color=BLUE, linewidth=1.1, alpha=0.55)
    axes.plot(x, errors, "o-", color=BLUE)
    if (bounded := np.isnan(errors)).any():
        axes.plot(x[bounded], upper[bounded], "v", color=BLUE, mfc="white", label="upper bound")
    for target in targets:
        axes.axhline(target, color=GREY, linewidth=0.8, linestyle=":")
    ticks = MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]).tick_values(least, 0)
    axes.set_yticks(ticks, [power(10, int(tick)) if tick else "1" for tick in ticks])
    axes.set(ylim=(1.07 * least, -0.04 * least), ylabel="error (log scale)")
