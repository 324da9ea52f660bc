"""Error against d, drawn the same way on every page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from hdasym.common.pages.style import BLUE, Chart, dimension_axis, power, probability_axis
from hdasym.common.records import Table
from hdasym.simulation.records import Rung, rung_table

_PANELS_IN_A_ROW = 3
_LARGE = 0.05  # errors that are all above this get a linear scale


@dataclass(frozen=True)
class Curve:
    """The errors at one or more dimensions, and how they are drawn."""

    label: str
    rungs: Sequence[Rung]
    horizon: int | None = None
    color: str = BLUE
    marker: str = "o"

    def shown(self, *, logarithmic: bool) -> list[Rung]:
        """The rows in order. A count of no failures adds nothing beyond an error from splitting."""
        rungs = sorted(self.rungs, key=lambda rung: rung.d)
        tiny = [x.d for x in rungs if x.by_splitting and logarithmic]
        return [x for x in rungs if not tiny or x.failures or x.by_splitting or x.d < tiny[0]]


def draw_curve(axes: Axes, curve: Curve, *, logarithmic: bool = False) -> None:
    """The measured errors as points with intervals, and the predicted ones as a line.

    The x axis holds log2(d). If `logarithmic`, the y axis holds log10 of the error.
    """
    rungs, color = curve.shown(logarithmic=logarithmic), curve.color
    x = np.array([math.log2(rung.d) for rung in rungs])
    errors, lower, upper, predicted = _columns(rungs, logarithmic=logarithmic)
    if logarithmic:  # an interval that reaches 0 has no lower end to draw
        lower = np.where(np.isnan(errors), upper, np.fmax(lower, -999))
    axes.vlines(x, lower, upper, color=color, linewidth=1.1, alpha=0.55)
    axes.plot(x, errors, ":", color=color, marker=curve.marker, linewidth=0.7, label=curve.label)
    axes.plot(x, predicted, color=color, linewidth=1.6, alpha=0.6, zorder=1.8)
    if approximate := [index for index, rung in enumerate(rungs) if not rung.exact]:
        axes.plot(x, errors, curve.marker, color=color, mfc="white", markevery=approximate)
    if logarithmic:
        axes.plot(x[np.isnan(errors)], upper[np.isnan(errors)], "1", color=color, markersize=7)
    if curve.horizon:
        axes.axvline(math.log2(curve.horizon), color=color, linestyle="--", linewidth=0.9)


def _columns(rungs: Sequence[Rung], *, logarithmic: bool) -> list[np.ndarray]:
    """The errors, the ends of their intervals and the predictions, with NaN for what is missing."""
    rows = [(*rung.estimate, rung.predicted) for rung in rungs]
    table = np.array(rows, float).reshape(-1, 4)
    if logarithmic:
        table = np.log10(np.where(table > 0, table, np.nan))
    return list(table.T)


def error_axis(axes: Axes, curves: Sequence[Curve], *, targets: Sequence[float] = ()) -> None:
    """Span and label the y axis of logarithmic curves."""
    rungs = [rung for curve in curves for rung in curve.shown(logarithmic=True)]
    errors, _, upper, predicted = _columns(rungs, logarithmic=True)
    least = np.nanmin([*errors, *upper, *predicted, *np.log10(targets), -1]) * 1.08 - 0.2
    step = next(s for s in (1, 2, 5, 10, 20, 50) if -least <= 7 * s)
    ticks = range(0, math.ceil(least) - 1, -step)
    axes.set_yticks(ticks, [power(10, tick) if tick else "1" for tick in ticks])
    axes.set_ylim(least, -0.05 * least)


def how_to_read(curves: Sequence[Curve], *, logarithmic: bool = True) -> str:
    """The end of a caption, explaining only the marks that these curves have."""
    rungs = [rung for curve in curves for rung in curve.shown(logarithmic=logarithmic)]
    split = any(rung.by_splitting for rung in rungs)
    sentences = {
        "Points are simulated, with 95% intervals.": True,
        "Those too small to count come from splitting.": split,
        "The solid line is the analysis's prediction.": any(rung.predicted for rung in rungs),
        "The dashed line is the horizon, the d from which the limit should show.": (
            any(curve.horizon for curve in curves)
        ),
        "Hollow points come from the approximate sampler.": not all(r.exact for r in rungs),
        "A Y is an upper bound.": (logarithmic and not all(rung.estimate[0] for rung in rungs)),
        "A bar without a point had no replicate to score.": not all(r.replicates for r in rungs),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def panels(name: str, caption: str, curves: Sequence[Curve]) -> Chart | None:
    """A panel for each curve, as their ranges of d can lie far apart."""
    if not curves:
        return None
    n_rows = math.ceil(len(curves) / _PANELS_IN_A_ROW)
    n_columns = math.ceil(len(curves) / n_rows)

    def draw(figure: Figure) -> None:
        for index, curve in enumerate(curves):
            axes = figure.add_subplot(n_rows, n_columns, index + 1)
            small = any(
                x is not None and x < _LARGE for x, _, _ in (r.estimate for r in curve.rungs)
            )
            draw_curve(axes, curve, logarithmic=small)
            dimensions = [rung.d for rung in curve.shown(logarithmic=True)]
            dimensions += [curve.horizon] if curve.horizon else []
            dimension_axis(axes, dimensions, n_ticks=12 // n_columns + 2)
            error_axis(axes, [curve]) if small else probability_axis(axes)
            axes.set(title=curve.label, ylabel="" if index % n_columns else "error")

    return Chart(name, f"{caption} {how_to_read(curves)}", draw, (7.6, 0.6 + 2.4 * n_rows))


def curves_table(
    title: str, columns: tuple[str, ...], curves: Sequence[tuple[tuple[str, ...], Sequence[Rung]]]
) -> Table:
    """Many curves in one table, each row led by the cells that name its curve."""
    rows = tuple((*key, *row) for key, rungs in curves for row in rung_table("", tuple(rungs)).rows)
    return Table(title, (*columns, *rung_table("", ()).columns), rows)
