"""The page, the picture and the label file of a clustered table."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hdasym.common.pages.page import ONE_SAMPLE, Facts, Folded, Section, write_page
from hdasym.common.pages.style import GREY, Chart, series
from hdasym.common.pages.tables import to_csv
from hdasym.data.records.clusters import Clustering, Provenance

LABELS = "cluster-labels.csv"

_MOST_NAMED = 16
_MOST_IN_LEGEND = 12


def write_clustering(folder: Path, result: Clustering, command: str) -> Path:
    """Write cluster.html, with cluster-labels.csv and cluster.png beside it."""
    chart, labels = _chart(result), result.label_table()
    sections = [
        Section("The clusters", [chart, *result.tables(), Folded(labels)]),
        source_section(result.source),
    ]
    title = f"Clusters in {result.source.file}"
    return write_page(
        folder,
        "cluster",
        result,
        title=title,
        command=command,
        sections=sections,
        caution=ONE_SAMPLE,
        beside={LABELS: to_csv(labels), "cluster.png": chart.render("png")[0]},
    )


def source_section(source: Provenance) -> Section:
    """The section that says what was read and what was done to it."""
    facts = {
        "Read": source.shape(),
        "Done to the values": " ".join(source.steps) or "Nothing.",
        "Noticed": " ".join(source.notes) or "Nothing.",
    }
    return Section("The data", [Facts(facts)])


def _chart(result: Clustering) -> Chart:
    panels = {"Clusters found": [f"cluster {n}" if n else "outlier" for n in result.labels]}
    if result.known and result.agreement:
        panels["Known classes"] = [label or "no label" for label in result.known]

    lengths = (math.ceil(len(set(groups)) / _key_columns(groups)) for groups in panels.values())
    key = 0.19 * min(max(lengths), _MOST_IN_LEGEND) + 0.1  # inches

    def draw(figure: Figure) -> None:
        grid = figure.subplots(
            2, len(panels), squeeze=False, sharex="row", sharey="row", height_ratios=(3.2, key)
        )
        for (axes, below), (title, groups) in zip(grid.T, panels.items(), strict=True):
            lines = _scatter(axes, result, groups)
            axes.set_title(title)
            axes.set_xlabel(f"component 1 ({result.variance_shares[0]:.0%} of the variance)")
            below.set_axis_off()
            if len(lines) <= _MOST_IN_LEGEND:
                ncols = _key_columns(groups)
                below.legend(lines.values(), lines, loc="upper left", ncols=ncols, borderaxespad=0)
        grid[0, 0].set_ylabel(f"component 2 ({result.variance_shares[1]:.0%})")

    caption = "The samples on their first two principal components in kernel space. " + (
        "The clusters are the two sides of zero on the first."
        if result.algorithm == "kernel_pca"
        else "The clustering used all the components, so clusters may overlap here."
    )
    return Chart("clusters", caption, draw, (7.6, 3.9 + key))


def _key_columns(groups: list[str]) -> int:
    """The number of columns in the legend."""
    return 2 if max(map(len, groups)) <= 12 else 1


def _scatter(axes: Axes, result: Clustering, groups: list[str]) -> dict[str, Line2D]:
    """Draw each group, and return its markers by the name that they get in the key."""
    points: dict[str, list[tuple[float, ...]]] = {}
    for group, point in zip(groups, result.coordinates, strict=True):
        points.setdefault(group, []).append(point)
    lines = {}
    for index, (group, own) in enumerate(points.items()):
        look = {"ls": "", "alpha": 0.85, "rasterized": result.samples > 2000, **series(index)}
        name = group if len(group) <= 36 else f"{group[:20]}…{group[-15:]}"
        lines[f"{name} ({len(own)})"] = axes.plot(*zip(*own, strict=True), **look)[0]
    if result.samples <= _MOST_NAMED:
        _name_points(axes, result)
    return lines


def _name_points(axes: Axes, result: Clustering) -> None:
    """Name each sample whose name would not lie on an earlier one."""
    axes.margins(0.2)
    width, height = (max(axis) - min(axis) for axis in zip(*result.coordinates, strict=True))
    placed: list[tuple[float, float]] = []
    for name, (x, y) in zip(result.names, result.coordinates, strict=True):
        if all(abs(x - u) > width / 4 or abs(y - v) > height / 20 for u, v in placed):
            axes.annotate(
                name[:16], (x, y), (5, -2), textcoords="offset points", color=GREY, size=7
            )
            placed.append((x, y))
