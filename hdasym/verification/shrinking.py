"""From a case that refutes a claim to the simplest one nearby that still does."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import batched

lazy from hypothesis import strategies as st

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.common.examples import Enough, shrink
from hdasym.model.scenario import Number, Range, Scenario
from hdasym.theory.prediction import MOST_SECONDS
from hdasym.verification.cases import AnalysedCase
from hdasym.verification.records import Case
from hdasym.verification.simulated import SimulateCase
from hdasym.verification.values import Point, complexity, plain_values, simplest_near

MOST_CONFIRMATIONS = 6
_TRIES_BY_ANALYSIS, _TRIES_BY_SIMULATION = 400, 25
_PLAIN_VALUES, _AT_A_TIME = 8, 7


def simplified(task: SimulateCase, case: Case) -> Case:
    """The simplest nearby counterexample, confirmed on fresh draws and with its whole curve."""
    if any(rung.exhibited for rung in case.rungs):
        return case  # each try would need splitting again
    certain = AnalysedCase(task.scenario, task.point).finding.certain

    def refutes(point: Point) -> bool:
        analysed = AnalysedCase(task.scenario, point)
        if analysed.summary is None or (case.prediction != "undecided" and not analysed.conflict):
            return False
        if certain or analysed.finding.certain:
            return analysed.is_visible_conflict
        return replace(task, point=point, tail=1e-3).on(analysed).outcome == "counterexample"

    shrinker = _Shrinker(task.scenario, task.point, refutes)
    with suppress(OutOfTime, Enough), time_limit(MOST_SECONDS * 10):
        shrinker.run(_TRIES_BY_ANALYSIS if certain else _TRIES_BY_SIMULATION)
    # The analysis may have led to an error too small to see. Then go back, by ever longer steps.
    found = shrinker.found
    steps = {len(found) - 2**k for k in range(MOST_CONFIRMATIONS - 1)} | {0}
    for step in sorted((step for step in steps if step >= 0), reverse=True):
        fresh = replace(task, point=found[step], seed=task.seed + 1, curve=True).run()
        if fresh.outcome == "counterexample":
            return fresh
    return case


class _Shrinker:
    """`found` holds ever simpler points that refute."""

    def __init__(self, scenario: Scenario, point: Point, refutes: Callable[[Point], bool]) -> None:
        self.ranges, self.found, self._refutes = scenario.ranges, [point], refutes
        self._tried = {tuple(point.values()): True}

    def run(self, tries: int) -> None:
        """Hypothesis's result depends on its path, so a last pass tries each simpler value."""
        self._tries = tries
        for names in batched(self.ranges, _AT_A_TIME, strict=False):
            start = self.found[-1]
            choices = st.fixed_dictionaries({x: self._values(x, start[x]) for x in names})
            shrink(choices.map(start.__or__), self._still_refutes, start)
        before = 0
        while before < (before := len(self.found)):
            for name, span in self.ranges.items():
                point = self.found[-1]
                any(self._still_refutes(point | {name: x}) for x in _simpler(span, point[name]))

    def _values(self, name: str, value: Number) -> st.SearchStrategy[Number]:
        """Most draws give the value itself, and shrinking leads to the simpler ones."""
        ladder = [*_simpler(self.ranges[name], value), value]
        return st.integers(0, 99).map(lambda i: ladder[min(i, len(ladder) - 1)])

    def _still_refutes(self, point: Point) -> bool:
        if (key := tuple(point.values())) not in self._tried:
            if len(self._tried) > self._tries:
                raise Enough
            self._tried[key] = self._refutes(point)
        if self._tried[key] and _cost(point) < _cost(self.found[-1]):
            self.found.append(point)
        return self._tried[key]


def _cost(point: Point) -> int:
    return sum(map(complexity, point.values()))


def _simpler(span: Range, value: Number) -> list[Fraction]:
    """The plainest values, and ever closer approximations of this one."""
    near = value if isinstance(value, Fraction) else Fraction(float(value))
    shares = (Fraction(1, 2**k) for k in (1, 2, 4, 6, 10, 20))
    values = {*plain_values(span)[:_PLAIN_VALUES], *(simplest_near(span, near, x) for x in shares)}
    values |= {near - 1} if span.integers and span.holds(near - 1) else set()
    return sorted((x for x in values if complexity(x) < complexity(value)), key=complexity)
