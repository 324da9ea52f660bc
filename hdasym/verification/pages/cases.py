"""The figures and tables of a check's cases."""

import math
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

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
_PREDICTIONS = {
    "consistent": "error vanishes",
    "inconsistent": "error persists",
    "undecided": "undecided",
}
# Cases with no place on the axis go in a strip to the right, and those with no error in one below.
_STRIP_X, _STRIP_Y = (1.06, 1.36), (-0.2, -0.07)
_FEWEST_PLACES = 4  # with fewer, the distance from a boundary shows nothing


class _Scale(NamedTuple):
    """A horizontal axis from −1 to 1, with the claim's boundary at 0."""

    name: str
    place: Callable[[Case], float | None]
    ticks: dict[float, str]
    label: str
    elsewhere: str  # names the cases that have no place
    caption: str


def _widened(x: float) -> float:
    """A number from −1 to 1, with more room near 0."""
    return math.copysign(min(abs(x), 1) ** 0.4, x)


def _place_of_rho(rho: float | None) -> float | None:
    """ρ and 1/ρ are mirror images."""
    return None if rho is None else _widened((rho - 1) / (rho + 1))


def _place_by_nearness(case: Case) -> float | None:
    return None if case.nearness is None else _widened(case.nearness * (-1) ** case.claimed)


_BY_RHO = _Scale(
    "error-against-rho",
    lambda case: _place_of_rho(case.rho),
    {_place_of_rho(x) or 0: f"{x:g}" for x in (0, 0.1, 0.5, 0.9, 0.99, 1, 1.01, 1.1, 2, 10)},
    "limit of ρ",
    "∞ or\nunknown",
    "the limit of ρ = |β₁ − β₂| / Δₖ. The ρ axis is stretched around 1.",
)
_BY_NEARNESS = _Scale(
    "error-against-boundary",
    _place_by_nearness,
    {_widened(x * side): f"{x:.0%}" for x in (0, 0.01, 0.1, 0.5, 1) for side in (-1, 1)},
    "distance from the claim's boundary",
    "not\ndefined",
    "its distance from the claim's boundary: the relative difference between the two sides of "
    "its closest comparison. The claim says that the error vanishes on the left, and that it "
    "persists on the right. The axis is stretched around 0.",
)


def error_against_d(check: Check) -> Chart | None:
    curves = [
        case_curve(case, f"Curve {number}{_rho(case) * check.turns_on_rho}\nclaim: {_claim(case)}")
        for number, case in enumerate(check.curves, 1)
        if case.rungs
    ]
    return panels("error-against-d", "The error of a few cases as d grows.", curves)


def case_curve(case: Case, label: str) -> Curve:
    marker, color, _ = _MARKS[_kind(case)]
    return Curve(label, case.rungs, case.horizon, color, marker)


def error_against_claim(check: Check) -> Chart | None:
    """Each case's error against ρ if the claim turns on it, else against the claim's boundary."""
    cases = every_case(check)
    scale = _BY_RHO if check.turns_on_rho else _BY_NEARNESS
    places = {scale.place(case) for case in cases if case.rungs}
    if not places or (scale is _BY_NEARNESS and len(places - {None, 1, -1}) < _FEWEST_PLACES):
        return None

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        _frame(axes, scale, cases)
        for kind in _MARKS:
            _scatter(axes, scale, kind, [case for case in cases if _kind(case) == kind])
        n_columns = 4 if len(axes.get_legend_handles_labels()[1]) <= 4 else 3
        figure.legend(loc="outside upper center", ncols=n_columns, columnspacing=1, handletextpad=0)

    caption = "Each case's error at its largest d, with the exact 95% interval, against "
    return Chart(scale.name, caption + scale.caption, draw, (7.6, 3.0))


def every_case(check: Check) -> list[Case]:
    """The cases of the search, and the counterexample, which shrinking may have moved off them."""
    found = check.counterexample
    return [*check.cases, *([found.case] if found and found.case not in check.cases else [])]


def case_table(check: Check, title: str, cases: Sequence[Case]) -> Table:
    names = tuple(dict.fromkeys(name for case in cases for name in case.parameters))
    simulated = any(case.rungs for case in cases)
    evidence = ("claim", "analysis", "largest d", "failures", "of") if simulated else ()
    rows = tuple(
        (
            number,
            *map(case.parameters.get, names),
            beside_whole(case.rho) if check.turns_on_rho else case.nearness,
            *(_evidence(case) if simulated else ()),
            case.outcome,
            case.reason,
        )
        for number, case in enumerate(cases, 1)
    )
    place = "ρ" if check.turns_on_rho else "distance from the boundary"
    return Table(title, ("case", *names, place, *evidence, "outcome", "reason"), rows)


def curve_table(cases: Sequence[Case]) -> Table:
    rows = tuple(
        (
            number,
            ", ".join(f"{name} = {_short(value)}" for name, value in case.parameters.items())
            or None,
            _PREDICTIONS[case.prediction],
            _horizon(case),
        )
        for number, case in enumerate(cases, 1)
    )
    return Table("The cases drawn", ("curve", "parameters", "analysis", "horizon"), rows)


def _short(value: str) -> str:
    """A long fraction as a decimal. The table of every case has it exactly."""
    return f"{float(Fraction(value)):.6g}" if re.fullmatch(r"-?\d{1,99}/\d{4,}", value) else value


def _evidence(case: Case) -> tuple[Cell, ...]:
    said = (_claim(case), _PREDICTIONS[case.prediction])
    if not case.rungs:
        return (*said, None, None, None)
    top = case.rungs[-1]
    return (*said, show_dimension(top.d), top.failures, top.replicates)


def _horizon(case: Case) -> str | None:
    return show_dimension(case.horizon) if case.horizon else None


def _claim(case: Case) -> str:
    return "error vanishes" if case.claimed else "error persists"


def _rho(case: Case) -> str:
    return ", ρ ∞ or unknown" if case.rho is None else f", ρ = {show(beside_whole(case.rho))}"


def _kind(case: Case) -> str:
    kinds = {"confirmed": f"confirmed: {_claim(case)}", "fault": "fault in the suite"}
    return kinds.get(case.outcome, case.outcome)


def _error(case: Case) -> float | None:
    return case.rungs[-1].error if case.rungs else None


def _frame(axes: Axes, scale: _Scale, cases: Sequence[Case]) -> None:
    probability_axis(axes, "error at the largest d")
    axes.set_xticks(list(scale.ticks), list(scale.ticks.values()))
    axes.set(xlim=(-1.04, 1.04), xlabel=scale.label)
    axes.axvline(0, color=GREY, linewidth=0.9, zorder=0.8)
    if any(scale.place(case) is None for case in cases):
        axes.axvspan(*_STRIP_X, color=GREY, alpha=0.12, linewidth=0)
        axes.set_xticks([sum(_STRIP_X) / 2], [scale.elsewhere], minor=True)
        axes.set_xlim(right=_STRIP_X[1])
    if any(_error(case) is None for case in cases):
        axes.axhspan(*_STRIP_Y, color=GREY, alpha=0.12, linewidth=0)
        axes.set_yticks([sum(_STRIP_Y) / 2], ["not\nmeasured"], minor=True)
        axes.set_ylim(bottom=_STRIP_Y[0])


def _scatter(axes: Axes, scale: _Scale, kind: str, cases: Sequence[Case]) -> None:
    if not cases:
        return
    marker, color, area = _MARKS[kind]
    # Steps of the golden ratio spread the points across the strip with no random numbers.
    spread = (sum(_STRIP_X) / 2 + 0.2 * ((0.5 + 0.618 * i) % 1 - 0.5) for i in range(len(cases)))
    x = [next(spread) if place is None else place for place in map(scale.place, cases)]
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
