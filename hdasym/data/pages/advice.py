"""The page of advice from a labelled pilot, and its fitted scenario."""

from pathlib import Path

from matplotlib.figure import Figure

from hdasym.common.pages.page import Code, Folded, Section, write_page
from hdasym.common.pages.style import GREY, Chart, series
from hdasym.data.pages.clusters import source_section
from hdasym.data.records.advice import Advice, forecast_table

SCENARIO = "fitted.toml"


def write_advice(folder: Path, result: Advice, command: str) -> Path:
    """Write advice.html, with fitted.toml beside it."""
    best, theory, classes, rho = result.tables()
    everything = forecast_table("Every method", list(enumerate(result.runnable, 1)))
    starts = (
        "The theory starts k-means from one sample of each class, which takes the labels. "
        "hdasym cluster cannot do that, so do not expect these errors from it."
    )
    margin = (
        "The error by margin is a second opinion on lloyd, from the normal approximation to its "
        f"first assignment. In a kernel, median is the median squared distance, {result.median:g}."
    )
    sections = [
        Section("Predicted error", [_chart(result), best, Folded(everything), starts, theory]),
        Section("Estimates", [classes, rho, margin, Folded(result.kappa_table())]),
        Section("The fitted scenario", [Code(result.scenario or "", SCENARIO)]),
        source_section(result.source),
    ]
    title = f"Advice from {result.source.file}"
    return write_page(
        folder,
        "advice",
        result,
        title=title,
        command=command,
        sections=sections,
        beside={SCENARIO: result.scenario},
    )


def _chart(result: Advice) -> Chart:
    methods = result.runnable
    algorithms = list(dict.fromkeys(row.algorithm for row in methods))
    kernels = list(result.margin_errors)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for index, kernel in enumerate(kernels):
            rows = [row for row in methods if row.kernel == kernel]
            shift = 0.7 * ((index + 0.5) / len(kernels) - 0.5)
            x = [algorithms.index(row.algorithm) + shift for row in rows]
            ends = [row.lower for row in rows], [row.upper for row in rows]
            axes.vlines(x, *ends, color=series(index)["color"], linewidth=1)
            errors = [row.predicted_error for row in rows]
            axes.plot(x, errors, ls="", label=kernel[:30], **series(index))
        axes.axhline(result.chance, color=GREY, ls="--", linewidth=1, label="guessing")
        axes.axhline(result.chance / 2, color=GREY, ls=":", linewidth=1, label="half of that")
        axes.set_xticks(range(len(algorithms)), algorithms)
        axes.set(xlabel="algorithm", ylabel="predicted misclustered share", ylim=(-0.015, None))
        axes.grid(False, axis="x")
        figure.legend(loc="outside upper center", ncols=4)

    caption = "The error of hdasym cluster on a new sample like the pilot, with 95% intervals."
    return Chart("predicted-error", caption, draw, (7.6, 3.8))
