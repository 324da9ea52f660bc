"""The page, the picture and the label file of a clustered table."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdasym.files import write_files
from hdasym.report.page import Facts, Folded, Section, write_page
from hdasym.report.style import GREY, Chart, series
from hdasym.report.tables import to_csv
from hdasym.results.data import Clustering, Source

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
    files: dict[str, str | bytes] = {LABELS: to_csv(labels), "cluster.png": chart.render("png")[0]}
    write_files({folder / name: content for name, content in files.items()})
    return write_page(folder, "cluster", result, title=title, command=command, sections=sections)


def source_section(source: Source) -> Section:
    facts = {
        "Read": source.shape(),
        "Done to the values": " ".join(source.steps) or "Nothing.",
        "Noticed": " ".join(source.notes) or "Nothing.",
    }
    return Section("The data", [Facts(facts)])


def _chart(result: Clustering) -> Chart:
    panels = {"Clusters found": [f"cluster {label}" for label in result.labels]}
    if result.known and result.agreement:
        panels["Known classes"] = [label or "no label" for label in result.known]

    def draw(figure: Figure) -> None:
        grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)
        for axes, (title, groups) in zip(grid[0], panels.items(), strict=True):
            _scatter(axes, result, groups)
            axes.set_title(title)
            axes.set_xlabel(f"component 1 ({result.variance_shares[0]:.0%} of the variance)")
        grid[0, 0].set_ylabel(f"component 2 ({result.variance_shares[1]:.0%})")

    caption = (
        "The samples on their first two principal components in kernel space. The clustering used "
        "all the components, so clusters may overlap here."
    )
    return Chart("clusters", caption, draw, (7.6, 4.2))


def _scatter(axes: Axes, result: Clustering, groups: list[str]) -> None:
    points: dict[str, list[tuple[float, ...]]] = {}
    for group, point in zip(groups, result.coordinates, strict=True):
        points.setdefault(group, []).append(point)
    dense = result.samples > 2000
    lines = [
        axes.plot(*zip(*own, strict=True), ls="", alpha=0.85, rasterized=dense, **series(index))[0]
        for index, own in enumerate(points.values())
    ]
    if len(points) <= _MOST_IN_LEGEND:
        names = [f"{group[:30]} ({len(own)})" for group, own in points.items()]
        columns = 2 if max(map(len, names)) > 16 else 3
        axes.legend(lines, names, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=columns)
    if result.samples <= _MOST_NAMED:
        axes.margins(0.15)
        for name, (x, y) in zip(result.names, result.coordinates, strict=True):
            axes.annotate(
                name[:16], (x, y), (4, 3), textcoords="offset points", color=GREY, fontsize=7
            )
