"""The page of one spectral claim: what it says, the verdict, and how its error converges."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from hdasym.common.files import ReportFiles
from hdasym.common.pages.page import (
    REFUTED,
    SEARCHED,
    Block,
    Facts,
    Folded,
    Formulas,
    Section,
    error_budget,
    write_page,
)
from hdasym.common.pages.style import GREY, INK, Chart, series
from hdasym.common.pages.tables import to_csv
from hdasym.common.records import Table, show
from hdasym.hirota.pages.charts import log_scale
from hdasym.hirota.records.claims import LawCase, LawCheck

MOST_CURVES = 5
_CASES = (
    "A case is one choice of the parameters. Some are fixed in advance, and the others are drawn "
    "with a preference for those on which the claim does worst."
)


def write_law(folder: Path, result: LawCheck, command: str) -> Path:
    """Write the claim's page, and the data of its counterexample if that is one data set."""
    claim = {"Claim": result.statement}
    claim |= {"Notation": result.notation} if result.notation else {}
    outcomes = Counter(case.outcome for case in result.cases)
    search = {
        "Values tried": _values_tried(result.cases),
        "Outcomes": ", ".join(f"{kind}: {n}" for kind, n in outcomes.most_common()),
        "Effort": f"{show(result.effort)} times the usual",
        "False alarms": error_budget(result.false_alarm),
        "Expected verdict": result.expected,
    }
    if result.effort == 1:
        del search["Effort"]
    hardest = [] if result.counterexample else result.tables()
    listing = Folded(result.case_table("Every case", result.cases))
    usual = f"{result.name}-counterexample.csv"
    beside: dict[str, str | None] = {usual: None}
    evidence: list[Block] = [*result.tables()] if result.counterexample else []
    if result.counterexample and (points := result.counterexample.case.points):
        name = ReportFiles(folder, result.name).free_name(usual)
        columns = tuple(f"x{i}" for i in range(1, len(points[0]) + 1))
        beside[name] = to_csv(Table("", columns, points))
        evidence.append(
            f"Its points are saved as {name}; hdasym count --method catalan shows their "
            "transitions."
        )
    sections = [
        Section("The claim", [Facts(claim), Formulas(result.formulas)]),
        Section("Background and method", [result.about]),
        Section("The counterexample", evidence),
        _curves(result),
        Section("The cases", [_CASES, Facts(search), *hardest, listing]),
    ]
    return write_page(
        folder,
        result.name,
        result,
        title=result.title,
        command=command,
        sections=sections,
        verdict=result.verdict,
        caution=REFUTED if result.counterexample else SEARCHED,
        beside=beside,
    )


def _values_tried(cases: Sequence[LawCase]) -> str:
    """Each parameter's least and largest value, or its values if they are words."""

    def tried(name: str) -> str:
        values = sorted({case.parameters[name] for case in cases})
        try:
            return f"{name} from {min(values, key=Fraction)} to {max(values, key=Fraction)}"
        except ValueError:
            return f"{name}: {', '.join(values)}"

    return "; ".join(map(tried, cases[0].parameters))


def _curves(result: LawCheck) -> Section:
    first = [result.counterexample.case] if result.counterexample else []
    cases = [*first, *(case for case in result.cases if case not in first)][:MOST_CURVES]
    limit = cases[0].rate is not None
    caption = result.axes.caption + (
        " Medians over replicates, with 95% intervals." if limit else ""
    )
    chart = Chart("curves", caption, lambda figure: _draw(figure.subplots(), result, cases))
    columns = ("case", result.axes.x, result.axes.y, *["low", "high"] * limit)
    rows = tuple(
        (_label(case), point.x, point.y, *[point.low, point.high] * limit)
        for case in cases
        for point in case.curve
    )
    numbers = Folded(Table("The numbers drawn", columns, rows))
    return Section("Convergence" if limit else "Some cases", [chart, numbers])


def _draw(axes: Axes, result: LawCheck, cases: list[LawCase]) -> None:
    look = result.axes
    for index, case in enumerate(cases):
        x, y = [point.x for point in case.curve], [point.y for point in case.curve]
        style = series(index)
        axes.plot(x, y, label=_label(case), markevery=1 + len(x) // 12, **style)
        if case.rate is not None:
            low, high = np.array([(point.low, point.high) for point in case.curve]).T
            axes.fill_between(x, low, high, color=style["color"], alpha=0.13, linewidth=0)
    if look.slope is not None and (curve := cases[0].curve):
        ends = np.array([curve[0].x, curve[-1].x])
        label = f"slope {look.slope:g}".replace("-", "−")
        axes.plot(ends, curve[0].y * (ends / ends[0]) ** look.slope, "--", color=INK, label=label)
    if look.level is not None:
        label = "tolerance" if cases[0].rate is not None else ""
        axes.axhline(look.level, color=GREY, linestyle=":", label=label)
    axes.set(xlabel=look.x, ylabel=look.y)
    axes.figure.legend(loc="outside lower center", ncols=2)
    log_scale(axes, "x" * look.log_x + "y" * look.log_y)


def _label(case: LawCase) -> str:
    return ", ".join(f"{name} = {value}" for name, value in case.parameters.items())
