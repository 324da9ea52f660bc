"""Figures of spectra and lifetimes, shared by the count's page and the reproduction's."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from hdasym.common.pages.style import BLUE, GREY, INK, RED, Chart, power, series
from hdasym.hirota.records.count import Bulk, CatalanCount, PowerLaw

MOST_BARS = 12
SPECTRAL, GEOMETRIC = "Spectral: r = β^(−1/2)", "Geometric: growing discs"


def log_scale(axes: Axes, which: str) -> None:
    """Make the axes named in `which` logarithmic, with plain labels. Call it after plotting."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = axis.get_view_interval()
        steps = (1, 2, 3, 5, 7) if high < 10 * low else (1, 3) if high < 300 * low else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=8))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _log_label(value)))
        axis.set_minor_formatter(NullFormatter())


def spectrum_chart(bulk: Bulk, caption: str) -> Chart:
    """Every eigenvalue by rank, and the histogram of all but the leading ones under the law."""

    def draw(figure: Figure) -> None:
        ranked, counted = figure.subplots(1, 2)
        _draw_ranked(ranked, bulk)
        _draw_histogram(counted, bulk)

    return Chart("spectrum", caption, draw, (7.6, 3.2))


def barcode_chart(count: CatalanCount, name: str = "barcode") -> Chart:
    """The persistence barcodes of the spectral and the geometric radii."""
    steps = count.transitions[:MOST_BARS]
    ends = {SPECTRAL: [t.radius for t in steps], GEOMETRIC: [t.merge_radius for t in steps]}

    def draw(figure: Figure) -> None:
        for axes, (title, radii) in zip(
            figure.subplots(1, 2, sharey=True), ends.items(), strict=True
        ):
            left, right = min(r for r in radii if r > 0) / 2, 2 * max(radii)
            rows = range(1, len(radii) + 2)
            axes.hlines(
                rows, left, [right, *radii], color=[GREY, *[BLUE] * len(radii)], linewidth=5
            )
            axes.plot(right, 1, ">", color=GREY, markersize=9, clip_on=False)
            axes.set(
                title=title, xlabel="radius r", xlim=(left, right), ylim=(len(radii) + 1.6, 0.4)
            )
            axes.set_yticks(rows)
            log_scale(axes, "x")
        figure.axes[0].set_ylabel("piece")

    caption = (
        "Persistence barcodes. Each bar is a piece, and ends where it merges into another, so the "
        "number of bars above a radius is the count there. The first piece never ends."
    )
    return Chart(name, caption, draw, (7.6, 3.0))


def diagram_chart(count: CatalanCount) -> Chart:
    """The persistence diagrams of the spectral and the geometric radii."""

    def draw(figure: Figure) -> None:
        kinds = {SPECTRAL: count.lives, GEOMETRIC: count.geometric_lives}
        for axes, (title, lives) in zip(figure.subplots(1, 2), kinds.items(), strict=True):
            births, deaths = [life.birth for life in lives], [life.death for life in lives]
            span = [min(births, default=1) / 1.3, max(deaths, default=1) * 1.3]
            axes.plot(span, span, color=GREY, linewidth=0.8)
            axes.plot(births, deaths, linestyle="", **series(0))
            for life in lives[:3]:
                place = (life.birth, life.death)
                axes.annotate(
                    str(life.count), place, (-4, 4), textcoords="offset points", ha="right"
                )
            axes.set(title=title, xlabel="the count begins at r", ylabel="it ends at r")
            log_scale(axes, "xy")

    caption = (
        "Persistence diagrams of the counts. Height above the diagonal is lifetime; the three "
        "longest-lived counts are labelled."
    )
    return Chart("diagram", caption, draw, (7.6, 3.4))


def draw_power_law(
    axes: Axes, betas: Sequence[float], radii: Sequence[float], fit: PowerLaw
) -> None:
    """Radii against β, their fitted line, and a line of slope −1/2 through the same centre."""
    ends = np.array([min(betas), max(betas)])
    centre = float(np.mean(np.log(betas)))
    label = f"slope {fit.slope:.2f} ± {fit.error:.2f}".replace("-", "−")
    axes.plot(ends, np.exp(fit.intercept) * ends**fit.slope, color=BLUE, label=label)
    proposed = np.exp(fit.intercept + (fit.slope + 0.5) * centre) * ends**-0.5
    axes.plot(ends, proposed, "--", color=GREY, label="slope −1/2")
    axes.plot(betas, radii, linestyle="", **series(0))
    axes.set(xlabel="β", ylabel="merge radius r")
    axes.legend()
    log_scale(axes, "xy")


def draw_sweep(axes: Axes, count: CatalanCount) -> None:
    """Draw C(β) against β."""
    axes.step(*zip(*count.path, strict=True), where="mid", color=BLUE)
    axes.axhline(count.clusters, color=RED, linestyle="--", linewidth=1, label="the answer")
    axes.set(xlabel="β", ylabel="removed, C(β)")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    log_scale(axes, "x")


def _draw_ranked(axes: Axes, bulk: Bulk) -> None:
    values, cut = bulk.eigenvalues, bulk.leading
    ranks = np.arange(1, len(values) + 1)
    if cut:
        axes.plot(ranks[:cut], values[:cut], linestyle="", label="leading", **series(1))
    axes.plot(ranks[cut:], values[cut:], "o", color=BLUE, markersize=2.5, label="the rest")
    expected = cut + 0.5 + (1 - np.array(bulk.cdf)) * (len(values) - cut)
    axes.plot(expected, bulk.grid, color=INK, linewidth=1, label="the law")
    axes.set(
        xlabel="rank", ylabel="eigenvalue", title="The spectrum", xlim=(0.8, 1.2 * len(values))
    )
    axes.legend()
    log_scale(axes, "x")


def _draw_histogram(axes: Axes, bulk: Bulk) -> None:
    rest = bulk.eigenvalues[bulk.leading :]
    span = min(rest[-1], bulk.grid[0]), max(rest[0], bulk.grid[-1])
    bins = min(40, max(6, round(2 * len(rest) ** 0.5)))
    heights, *_ = axes.hist(
        rest, bins, range=span, density=True, color=BLUE, alpha=0.45, label="the rest"
    )
    axes.plot(bulk.grid, bulk.density, color=INK, label="the law")
    top = max(np.max(heights), np.quantile(bulk.density, 0.75))  # the density may have a pole
    if bulk.ratio > 1:
        label = f"its atom, of mass {bulk.cdf[0]:.2f}"
        axes.axvline(bulk.shift, color=INK, linestyle=":", label=label)
    title = f"Kolmogorov distance {bulk.distance:.2f}"
    axes.set(xlabel="eigenvalue", ylabel="density", title=title, ylim=(0, 1.25 * top))
    axes.legend()


def _log_label(value: float) -> str:
    if 1e-3 <= value < 1e5:
        return f"{value:g}"
    exponent = math.floor(math.log10(value) + 1e-9)
    factor = round(value / 10**exponent)
    return power(10, exponent) if factor == 1 else f"{factor}·{power(10, exponent)}"
