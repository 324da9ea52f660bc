"""The figures and tables of a check's cases."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdasym.common.pages.style import BLUE, GREY, INK, ORANGE, RED, Chart, probability_axis
from hdasym.common.records import Cell, Table, show, show_dimension
from hdasym.simulation.pages.curves import Curve, panels
from hdasym.theory.records import beside_whole
from hdasym.verification.records import Case, Check

# Legend entry → marker, colour and area, in the order of drawing: the rarest lies on top.
_MARKS = {
    "undecided": ("D", GREY, 14),
    "confirmed: error vanishes": ("o", BLUE, 22),
    "confirmed: error persists": ("s", ORANGE, 20),
    "counterexample": ("X", RED, 70),
    "fault in the suite": ("*", INK, 110),
}
_RHO_TICKS = (0, 0.1, 0.5, 0.9, 0.99, 1, 1.01, 1.1, 2, 10)
# Cases with no finite ρ go in a strip to the right, and those with no error in a strip below.
_STRIP_X, _STRIP_Y = (1.06, 1.36), (-0.2, -0.07)


def error_against_d(check: Check) -> Chart | None:
    curves = [
        case_curve(case, f"Curve {number}, ρ {_rho(case)}\nclaim: {_claim(case)}")
        for number, case in enumerate(check.curves, 1)
        if case.rungs
    ]
    return panels("error-against-d", "The error of a few cases as d grows.", curves)


def case_curve(case: Case, label: str) -> Curve:
    marker, color, _ = _MARKS[_kind(case)]
    return Curve(label, case.rungs, case.horizon, color, marker)


def error_against_rho(check: Check) -> Chart | None:
    cases = every_case(check)
    if not any(case.rungs for case in cases):
        return None

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        _frame(axes, cases)
        for kind in _MARKS:
            _scatter(axes, kind, [case for case in cases if _kind(case) == kind])
        n_columns = 4 if len(axes.get_legend_handles_labels()[1]) <= 4 else 3
        figure.legend(loc="outside upper center", ncols=n_columns, columnspacing=1, handletextpad=0)

    caption = (
        "Each case's error at its largest d, with the exact 95% interval, against the limit of "
        "ρ = |β₁ − β₂| / Δₖ. The ρ axis is stretched around 1."
    )
    return Chart("error-against-rho", caption, draw)


def every_case(check: Check) -> list[Case]:
    """The cases of the search, and the counterexample, which shrinking may have moved off them."""
    found = check.counterexample
    return [*check.cases, *([found.case] if found and found.case not in check.cases else [])]


def case_table(title: str, cases: Sequence[Case]) -> Table:
    names = tuple(dict.fromkeys(name for case in cases for name in case.parameters))
    simulated = any(case.rungs for case in cases)
    evidence = ("claim", "analysis", "largest d", "failures", "of") if simulated else ()
    rows = tuple(
        (
            number,
            *map(case.parameters.get, names),
            beside_whole(case.rho),
            *(_evidence(case) if simulated else ()),
            case.outcome,
            case.reason,
        )
        for number, case in enumerate(cases, 1)
    )
    return Table(title, ("case", *names, "ρ", *evidence, "outcome", "reason"), rows)


def curve_table(cases: Sequence[Case]) -> Table:
    rows = tuple(
        (
            number,
            ", ".join(f"{name} = {value}" for name, value in case.parameters.items()) or None,
            case.prediction,
            _horizon(case),
        )
        for number, case in enumerate(cases, 1)
    )
    return Table("The cases drawn", ("curve", "parameters", "analysis", "horizon"), rows)


def _evidence(case: Case) -> tuple[Cell, ...]:
    said = (_claim(case), case.prediction)
    if not case.rungs:
        return (*said, None, None, None)
    top = case.rungs[-1]
    return (*said, show_dimension(top.d), top.failures, top.replicates)


def _horizon(case: Case) -> str | None:
    return show_dimension(case.horizon) if case.horizon else None


def _claim(case: Case) -> str:
    return "error vanishes" if case.claimed else "error persists"


def _rho(case: Case) -> str:
    return "∞ or unknown" if case.rho is None else f"= {show(beside_whole(case.rho))}"


def _kind(case: Case) -> str:
    kinds = {"confirmed": f"confirmed: {_claim(case)}", "fault": "fault in the suite"}
    return kinds.get(case.outcome, case.outcome)


def _error(case: Case) -> float | None:
    return case.rungs[-1].error if case.rungs else None


def _stretch(rho: float) -> float:
    """Map [0, ∞) onto [−1, 1), with ρ and 1/ρ as mirror images and room near 1."""
    ratio = (rho - 1) / (rho + 1)
    return math.copysign(abs(ratio) ** 0.4, ratio)


def _frame(axes: Axes, cases: Sequence[Case]) -> None:
    probability_axis(axes, "error at the largest d")
    axes.set_xticks([_stretch(rho) for rho in _RHO_TICKS], [f"{rho:g}" for rho in _RHO_TICKS])
    axes.set(xlim=(-1.04, 1.04), xlabel="limit of ρ")
    axes.axvline(0, color=GREY, linewidth=0.9, zorder=0.8)
    if any(case.rho is None for case in cases):
        axes.axvspan(*_STRIP_X, color=GREY, alpha=0.12, linewidth=0)
        axes.set_xticks([sum(_STRIP_X) / 2], ["∞ or\nunknown"], minor=True)
        axes.set_xlim(right=_STRIP_X[1])
    if any(_error(case) is None for case in cases):
        axes.axhspan(*_STRIP_Y, color=GREY, alpha=0.12, linewidth=0)
        axes.set_yticks([sum(_STRIP_Y) / 2], ["not\nmeasured"], minor=True)
        axes.set_ylim(bottom=_STRIP_Y[0])


def _scatter(axes: Axes, kind: str, cases: Sequence[Case]) -> None:
    if not cases:
        return
    marker, color, area = _MARKS[kind]
    # Steps of the golden ratio spread the points across the strip with no random numbers.
    spread = (sum(_STRIP_X) / 2 + 0.2 * ((0.5 + 0.618 * i) % 1 - 0.5) for i in range(len(cases)))
    x = [next(spread) if case.rho is None else _stretch(case.rho) for case in cases]
    y = [sum(_STRIP_Y) / 2 if (error := _error(case)) is None else error for case in cases]
    bars = [
        (place, case.rungs[-1].lower, case.rungs[-1].upper)
        for place, case in zip(x, cases, strict=True)
        if _error(case) is not None
    ]
    if bars:
        places, lower, upper = zip(*bars, strict=True)
        axes.vlines(places, lower, upper, color=color, linewidth=0.8, alpha=0.45, zorder=1)
    label = f"{kind} ({len(cases)})"
    axes.scatter(x, y, area, color, marker=marker, edgecolors="white", linewidths=0.4, label=label)
