"""Error against d, drawn the same way on every page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdasym.common.pages.style import BLUE, Chart, dimension_axis, probability_axis
from hdasym.common.records import Table
from hdasym.simulation.records import Rung, rung_table

_PANELS_IN_A_ROW = 3


@dataclass(frozen=True)
class Curve:
    """The errors at one or more dimensions, and how they are drawn."""

    label: str
    rungs: Sequence[Rung]
    horizon: int | None = None
    color: str = BLUE
    marker: str = "o"


def draw_curve(axes: Axes, curve: Curve) -> None:
    """The errors with their intervals, on an axis of log2(d), and the horizon as a dashed line."""
    rungs = sorted(curve.rungs, key=lambda rung: rung.d)
    x = [math.log2(rung.d) for rung in rungs]
    errors = [math.nan if rung.error is None else rung.error for rung in rungs]
    lower, upper = [rung.lower for rung in rungs], [rung.upper for rung in rungs]
    axes.vlines(x, lower, upper, color=curve.color, linewidth=1.1, alpha=0.55)
    axes.plot(x, errors, color=curve.color, marker=curve.marker, label=curve.label)
    if approximate := [index for index, rung in enumerate(rungs) if not rung.exact]:
        axes.plot(x, errors, curve.marker, color=curve.color, mfc="white", markevery=approximate)
    if curve.horizon:
        axes.axvline(math.log2(curve.horizon), color=curve.color, linestyle="--", linewidth=0.9)


def how_to_read(curves: Sequence[Curve]) -> str:
    """The end of a caption, explaining only the marks that these curves have."""
    rungs = [rung for curve in curves for rung in curve.rungs]
    sentences = {
        "Bars are exact 95% intervals.": True,
        "A dashed line is the horizon, the d from which the analysis expects the limit to show.": (
            any(curve.horizon for curve in curves)
        ),
        "Hollow points come from the approximate sampler.": not all(r.exact for r in rungs),
        "A bar without a point had no replicate to score.": not all(r.replicates for r in rungs),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def panels(name: str, caption: str, curves: Sequence[Curve]) -> Chart | None:
    """A panel for each curve, as their dimensions can differ by hundreds of doublings."""
    if not curves:
        return None
    n_rows = math.ceil(len(curves) / _PANELS_IN_A_ROW)
    n_columns = math.ceil(len(curves) / n_rows)

    def draw(figure: Figure) -> None:
        for index, curve in enumerate(curves):
            axes = figure.add_subplot(n_rows, n_columns, index + 1)
            draw_curve(axes, curve)
            dimensions = [rung.d for rung in curve.rungs]
            dimensions += [curve.horizon] if curve.horizon else []
            dimension_axis(axes, dimensions, n_ticks=12 // n_columns + 1)
            probability_axis(axes, "" if index % n_columns else "error")
            axes.set_title(curve.label)

    return Chart(name, f"{caption} {how_to_read(curves)}", draw, (7.6, 0.6 + 2.1 * n_rows))


def ladder_table(
    title: str, columns: tuple[str, ...], curves: Sequence[tuple[tuple[str, ...], Sequence[Rung]]]
) -> Table:
    """Many curves in one table, each row led by the cells that name its curve."""
    rows = tuple((*key, *row) for key, rungs in curves for row in rung_table("", tuple(rungs)).rows)
    return Table(title, (*columns, *rung_table("", ()).columns), rows)
