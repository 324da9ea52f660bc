"""The pages that set many simulations side by side: phase diagrams and comparisons."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from hdasym.common.pages.page import Facts, Folded, Section, scenario_section, write_page
from hdasym.common.pages.style import GREY, INK, RED, SKY, Chart, dimension_axis, series
from hdasym.common.records import Description, Table, show_dimension
from hdasym.simulation.pages.curves import Curve, curves_table, panels
from hdasym.studies.records import CURVES_SHOWN, MethodComparison, Phase, RankedMethod

_ERROR_LEVELS = (0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 1)
_PREDICTION_MARKERS = {"inconsistent": "x", "undecided": "_"}


def write_phase(
    folder: Path, result: Phase, command: str, described: Description | None = None
) -> Path:
    """Write phase.html."""
    caption = (
        f"Shading is the simulated error at d = {show_dimension(result.d)}. The line and the "
        "marks are what the analysis derives as d → ∞; it predicts consistency in unmarked cells. "
        "The table of every grid point has the intervals."
    )
    chart = Chart("phase", caption, lambda figure: _draw_phase(figure, result), (7.6, 5.4))
    boundary = Table("The derived boundary", (result.x, result.y), result.boundary)
    sections = [
        scenario_section(described, result.scenario),
        Section(f"Error over {result.x} and {result.y}", [chart]),
        Section("The numbers", [*result.tables(), Folded(_grid_table(result)), Folded(boundary)]),
    ]
    title = result.title or "Phase diagram"
    return write_page(folder, "phase", result, title=title, command=command, sections=sections)


def write_comparison(
    folder: Path, result: MethodComparison, command: str, described: Description | None = None
) -> Path:
    """Write comparison.html."""
    curves = [
        Curve(f"{rank}. {_shorten(method.kernel, 24)}\n{method.algorithm}", method.rungs)
        for rank, method in enumerate(result.ranking[:CURVES_SHOWN], 1)
        if method.rungs
    ]
    leaders = panels("error-against-d", "The error of the best few as d grows.", curves)
    named = [((c.kernel, c.algorithm), c.rungs) for c in result.ranking]
    errors = curves_table("Every error", ("kernel", "algorithm"), named)
    sections = [
        scenario_section(described, result.scenario),
        Section("The ranking", [_needed_chart(result.ranking), *result.tables()]),
        Section("Error against d", [leaders, Folded(errors)]),
        Section(
            "Names and notation", [Facts(described.notation if described else {}, typeset=True)]
        ),
    ]
    title = result.title or "Kernels and algorithms compared"
    return write_page(folder, "comparison", result, title=title, command=command, sections=sections)


def _draw_phase(figure: Figure, phase: Phase) -> None:
    axes = figure.add_subplot()
    _shade(figure, axes, phase)
    for prediction, marker in _PREDICTION_MARKERS.items():
        if points := [(c.x, c.y) for c in phase.cells if c.rung and c.prediction == prediction]:
            x, y = zip(*points, strict=True)
            axes.plot(x, y, marker, color=INK, markeredgewidth=0.7, label=f"predicted {prediction}")
    if phase.boundary:
        _draw_boundary(axes, phase)
    handles = axes.get_legend_handles_labels()[0]
    if any(cell.rung is None or cell.rung.error is None for cell in phase.cells):
        # Cells without an error are transparent, so this shows through them.
        hatch = Rectangle((0, 0), 1, 1, fill=False, hatch="///", color=GREY, linewidth=0, zorder=0)
        axes.add_artist(hatch).set_transform(axes.transAxes)
        handles.append(Patch(fill=False, hatch="///", color=GREY, label="not measured"))
    if handles:
        figure.legend(handles=handles, loc="outside upper center", ncols=4)


def _draw_boundary(axes: Axes, phase: Phase) -> None:
    """A line, which a gap lifts between its pieces, and a dot where a point has no neighbour."""
    joined = {spot for segment in phase.segments for spot in segment}
    lone = [(spot,) for spot in phase.boundary if spot not in joined]
    spots = [spot for piece in (*lone, *phase.segments) for spot in (*piece, (math.nan, math.nan))]
    x, y = zip(*spots, strict=True)
    (line,) = axes.plot(x, y, color=RED, lw=2, solid_capstyle="round", label="derived boundary")
    line.set(marker="o" if lone else "", markersize=3, markevery=slice(2 * len(lone)))


def _shade(figure: Figure, axes: Axes, phase: Phase) -> None:
    xs, ys = sorted({cell.x for cell in phase.cells}), sorted({cell.y for cell in phase.cells})
    errors = {(c.x, c.y): c.rung.error for c in phase.cells if c.rung and c.rung.error is not None}
    grid = [[errors.get((x, y), math.nan) for x in xs] for y in ys]
    n_shades = len(_ERROR_LEVELS) - 1
    shades = LinearSegmentedColormap.from_list("error", ["#f7fbfe", SKY, "#2a86bd"], n_shades)
    norm = BoundaryNorm(_ERROR_LEVELS, n_shades, clip=True)
    mesh = axes.pcolormesh(_edges(xs), _edges(ys), grid, cmap=shades, norm=norm)
    mesh.set(edgecolor="face", linewidth=0.6)  # else viewers show seams between the cells
    figure.colorbar(mesh, label=f"error at d = {show_dimension(phase.d)}", format="%g")
    for axis, values in ((axes.xaxis, xs), (axes.yaxis, ys)):
        whole = all(value == round(value) for value in values)
        axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    axes.set(xlabel=_shorten(phase.x, 40), ylabel=_shorten(phase.y, 40))
    axes.grid(visible=False)


def _edges(centres: Sequence[float]) -> list[float]:
    inner = [(left + right) / 2 for left, right in pairwise(centres)]
    if not inner:
        return [centres[0] - 0.5, centres[0] + 0.5]
    return [2 * centres[0] - inner[0], *inner, 2 * centres[-1] - inner[-1]]


def _grid_table(phase: Phase) -> Table:
    measured = ("failures", "replicates", "error", "lower", "upper", "sampler")
    rows = tuple(
        (cell.x, cell.y, cell.prediction, *(getattr(cell.rung, key, None) for key in measured))
        for cell in phase.cells
    )
    return Table("Every grid point", (phase.x, phase.y, "prediction", *measured), rows)


def _needed_chart(ranking: Sequence[RankedMethod]) -> Chart | None:
    reached = [method for method in ranking if any(need.d for need in method.needed)]
    if not reached:
        return None

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        for index, needs in enumerate(zip(*(c.needed for c in reached), strict=True)):
            x = [math.log2(need.d) if need.d else math.nan for need in needs]
            y = [row + 0.24 * (index - (len(reached[0].needed) - 1) / 2) for row in range(len(x))]
            axes.plot(x, y, linestyle="", label=f"{needs[0].level} error", **series(index))
            bounds = [row for row, need in enumerate(needs) if need.at_most]
            axes.plot(x, y, linestyle="", markevery=bounds, mfc="white", **series(index))
        labels = [f"{_shorten(c.kernel, 32)}, {c.algorithm}" for c in reached]
        axes.set_yticks(range(len(reached)), labels)
        dimension_axis(axes, [need.d for c in reached for need in c.needed if need.d])
        axes.set(ylim=(len(reached) - 0.4, -0.6), xlabel="dimension needed")
        figure.legend(loc="outside upper right", ncols=3)

    caption = (
        "The dimension from which the simulated error stays under each level; further left is "
        "better. A hollow point is an upper bound. Those that reach no level are only in the table."
    )
    return Chart("dimension-needed", caption, draw, (7.6, 1.2 + 0.22 * len(reached)))


def _shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
