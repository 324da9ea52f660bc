"""The page of a cluster count."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hdasym.common.pages.page import ONE_SAMPLE, Section, write_page
from hdasym.common.pages.style import BLUE, GREY, INK, ORANGE, RED, Chart, series
from hdasym.data.records.clusters import Provenance
from hdasym.data.records.count import RotationCount, ValleyCount
from hdasym.hirota.pages.charts import (
    barcode_chart,
    diagram_chart,
    draw_power_law,
    draw_sweep,
    log_scale,
    spectrum_chart,
)
from hdasym.hirota.records.count import CatalanCount, Count

_SPECTRA = frozendict(
    directions="The eigenvalues of the covariance of the rows, each scaled to length 1, and the "
    "shifted, scaled Marchenko-Pastur law fitted to them. Those beyond its edge are signal.",
    walk="The eigenvalues of the normalised kernel, and a Marchenko-Pastur law fitted to all but "
    "the leading ones. In few dimensions the law does not hold, and the count does not use it.",
    kernel="The kernel's eigenvalues at the last β that gives this count, and the "
    "Marchenko-Pastur law of ratio 1, whose moments bound those of the rest.",
)


def write_count(
    folder: Path, result: Count, command: str, source: Provenance | None = None
) -> Path:
    """Write the page of a count by either method, and return its path."""
    sections = [Section("The data", [str(source) if source else None])]
    if isinstance(result, ValleyCount):
        sections += _valley_sections(result)
    if isinstance(result, RotationCount):
        sections += [Section("The choice", [result.rule()]), _view_section(result)]
    if isinstance(result, CatalanCount):
        sections += _catalan_sections(result)
    if result.bulk:
        chart = spectrum_chart(result.bulk, _SPECTRA[result.bulk.matrix])
        sections.append(Section("The spectrum against the law", [chart]))
    return write_page(
        folder,
        "count" if result.method == "valley" else f"count-{result.method}",
        result,
        title="The number of clusters",
        command=command,
        sections=sections,
        notes=result.remarks,
        caution=ONE_SAMPLE,
    )


def _valley_sections(count: ValleyCount) -> list[Section]:
    def lifetimes(figure: Figure) -> None:
        rates, evidence, scores = figure.subplots(1, 3)
        _draw_rates(rates, count)
        _draw_evidence(evidence, count)
        _draw_scores(scores, count)

    caption = (
        "Left: the rates at which a random walk on the rows forgets its start. The gap after the "
        "C-th is the lifetime of count C. Middle: lifetime and valley depth add up to evidence, "
        "which allows a split above one bar and rules out smaller counts above the other. Right: "
        "the scores, which decide among the counts left. A lead of 1 means odds of about 10 to 1."
    )
    chart = Chart("lifetimes", caption, lifetimes, (7.6, 3.3))
    return [Section("The choice", [count.rule(), *count.tables(), chart]), _view_section(count)]


def _view_section(count: ValleyCount | RotationCount) -> Section:
    view = Chart(
        "clusters",
        "The rows in the first two of the coordinates used, with the partition behind the count.",
        lambda figure: _draw_view(figure.subplots(), count),
    )
    return Section("The clusters", [view])


def _catalan_sections(count: CatalanCount) -> list[Section]:
    def sweep(figure: Figure) -> None:
        panels = figure.subplots(1, 2 if count.regression else 1, squeeze=False)[0]
        draw_sweep(panels[0], count)
        if fit := count.regression:
            first = count.transitions[: fit.points]
            draw_power_law(panels[1], [t.beta for t in first], [t.merge_radius for t in first], fit)

    caption = "How many eigenvalues must be removed as β grows."
    if count.regression:
        caption += " Right: the radii at which discs merge, against the β of the same transitions."
    persistence = [barcode_chart(count), diagram_chart(count)] if count.transitions else []
    return [
        Section("The sweep", [Chart("sweep", caption, sweep, (7.6, 3.2)), *count.tables()]),
        Section("Persistence", persistence),
    ]


def _shown(count: ValleyCount) -> int:
    """How many counts the figures need to show."""
    contenders = (c.count for c in count.candidates if (c.evidence or 0) > count.split_bar / 2)
    return min(max(10, *(c + 3 for c in (count.clusters, *contenders))), len(count.rates[0]) - 1)


def _draw_rates(axes: Axes, count: ValleyCount) -> None:
    ranks = np.arange(1, _shown(count) + 2)
    for index, (beta, rates) in enumerate(zip(count.betas, count.rates, strict=True)):
        offset = np.add(rates[: len(ranks)], count.slowest_rate)
        axes.plot(ranks, offset, linewidth=0.8, label=f"β = {beta:g}", **series(index))
    axes.axvspan(count.clusters, count.clusters + 1, color=GREY, alpha=0.18, linewidth=0)
    axes.set(xlabel="mode", ylabel=f"rate + {count.slowest_rate}", title="Lifetimes")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower right")
    log_scale(axes, "y")


def _draw_evidence(axes: Axes, count: ValleyCount) -> None:
    tried = [c for c in count.candidates if 1 < c.count <= _shown(count)]
    counts = [c.count for c in tried]
    totals = [c.evidence or 0 for c in tried]
    axes.bar(counts, totals, color="white", edgecolor=ORANGE, hatch="////", label="lifetime")
    axes.bar(counts, [c.valley or 0 for c in tried], color=BLUE, edgecolor=BLUE, label="valley")
    axes.axhline(count.finer_bar, color=RED, linewidth=1, label="finer bar")
    axes.axhline(count.split_bar, color=INK, linewidth=1, linestyle="--", label="split bar")
    top = 1.4 * max([count.finer_bar, *totals])
    axes.set(xlabel="clusters", ylabel="evidence", title="Evidence", ylim=(0, top))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(ncols=2, loc="upper right", columnspacing=0.6, handlelength=1, fontsize=7)


def _draw_scores(axes: Axes, count: ValleyCount) -> None:
    for c in count.candidates:
        if c.score is not None and c.count <= _shown(count):
            axes.plot(c.count, c.score, "o", color=BLUE if c.count == count.clusters else GREY)
    axes.set(xlabel="clusters", ylabel="score", title="Scores")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_view(axes: Axes, count: ValleyCount | RotationCount) -> None:
    x, y, pieces = np.array(count.view).T
    for piece in np.unique(pieces).astype(int):
        style = series(piece - 1) if piece else {"color": GREY, "marker": "x"}
        axes.plot(x[pieces == piece], y[pieces == piece], linestyle="", markersize=3, **style)
    axes.set(xlabel=count.view_axes[0], ylabel=count.view_axes[1])
    if count.view_axes[1] != "rank":
        axes.set_aspect("equal", adjustable="datalim")
