"""The page that reproduces Hirota's tables."""

from pathlib import Path

from matplotlib.figure import Figure

from hdasym.common.pages.page import Facts, Folded, Section, write_page
from hdasym.common.pages.style import BLUE, Chart
from hdasym.common.records import Table
from hdasym.hirota.pages.charts import barcode_chart, draw_power_law, draw_sweep
from hdasym.hirota.records.tables import HirotaTables


def write_hirota(folder: Path, result: HirotaTables, command: str) -> Path:
    """Write hirota.html, and return its path."""
    printed, reruns, triangle = result.tables()
    designs = Facts({rerun.name.capitalize(): rerun.description for rerun in result.reruns})
    barcode = barcode_chart(result.reruns[0].example, "triangle-barcode")
    sections = [
        Section("The printed tables", [printed, _slopes(result), Folded(_values(result))]),
        Section("The experiments", [designs, reruns, _samples(result)]),
        Section("The noisy triangle", [triangle, barcode]),
    ]
    return write_page(
        folder, "hirota", result, title="Hirota's tables", command=command, sections=sections
    )


def _values(result: HirotaTables) -> Table:
    rows = tuple(
        (table.number, f"{count + 1} → {count}", beta, radius)
        for table in result.printed
        for count, beta, radius in zip(table.counts, table.betas, table.radii, strict=True)
    )
    return Table("The values as printed", ("table", "clusters", "β", "r"), rows)


def _slopes(result: HirotaTables) -> Chart:
    tables = [table for table in result.printed if table.stated_slope is not None]

    def draw(figure: Figure) -> None:
        for axes, table in zip(figure.subplots(1, len(tables)), tables, strict=True):
            draw_power_law(axes, table.betas, table.radii, table.fit)
            axes.set_title(f"Table {table.number}: the paper states {table.stated()}")

    caption = "The printed radii against the printed β. Slopes come with their standard errors."
    return Chart("slopes", caption, draw, (7.6, 3.1))


def _samples(result: HirotaTables) -> Chart:
    def draw(figure: Figure) -> None:
        rows = figure.subplots(len(result.reruns), 2, width_ratios=(2, 3))
        for (scatter, sweep), rerun in zip(rows, result.reruns, strict=True):
            scatter.plot(*zip(*rerun.points, strict=True), ".", color=BLUE, markersize=3)
            scatter.set(title=rerun.name.capitalize(), xlabel="x", ylabel="y")
            scatter.set_aspect("equal", adjustable="datalim")
            draw_sweep(sweep, rerun.example)

    caption = "The first sample of each kind, and Hirota's sweep over β on it."
    return Chart("samples", caption, draw, (7.6, 2.1 * len(result.reruns)))
