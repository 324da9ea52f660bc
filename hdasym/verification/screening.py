"""The first stage of a check: Hypothesis draws points, and the analysis alone looks at them."""

import random
import time
from collections import Counter
from dataclasses import dataclass

import msgspec
from hypothesis import strategies as st

from hdasym.execution.deadline import OutOfTime, time_limit
from hdasym.execution.workers import Task
from hdasym.model.scenario import Scenario
from hdasym.verification.driver import Enough, explore
from hdasym.verification.probes import NO_POPULATION, Probe, Screened
from hdasym.verification.values import Point, points
from hdasym.verification.walk import Walk, disagreements

SECONDS_A_STEP = 6.0
_SECONDS_A_PROBE = 0.03  # some ten times the usual cost
_ENOUGH_CONFLICTS = 4
_WALK_EVERY = 2


class Screening(msgspec.Struct):
    """`skipped` counts by reason the points that say nothing. `problem` is one invalid point's."""

    found: list[Screened] = []
    skipped: dict[str, int] = {}
    problem: str | None = None
    out_of_time: bool = False

    def add(self, other: "Screening") -> None:
        known = {tuple(case.parameters.items()) for case in self.found}
        self.found += [case for case in other.found if tuple(case.parameters.items()) not in known]
        self.skipped = dict(Counter(self.skipped) + Counter(other.skipped))
        self.problem = self.problem or other.problem
        self.out_of_time |= other.out_of_time


@dataclass(frozen=True)
class Screen(Task[Screening]):
    """Look at the points `given`, and then at about `budget` more."""

    scenario: Scenario
    seed: int
    budget: int
    given: tuple[Point, ...] = ()
    result_type = Screening

    def run(self) -> Screening:
        search = _Search(self.scenario, self.budget)
        try:
            for point in self.given:
                search.visit((point, 1, 0))
            if self.budget:
                ways = st.integers(0, _WALK_EVERY * len(search.goals) - 1)
                examples = st.tuples(points(self.scenario.ranges), ways, st.integers(0, 99))
                explore(examples, search.visit, examples=self.budget // 2, seed=self.seed)
        except Enough:
            pass
        return search.result


class _Search:
    def __init__(self, scenario: Scenario, budget: int) -> None:
        self.scenario, self.budget, self.goals = scenario, budget, disagreements(scenario)
        self.result = Screening()
        self._probes: dict[tuple[object, ...], Probe] = {}
        self._recorded: set[int] = set()
        self._conflicts = 0
        self._deadline = time.thread_time() + SECONDS_A_STEP + _SECONDS_A_PROBE * budget

    def visit(self, example: tuple[Point, int, int]) -> float:
        point, way, salt = example
        distance = 0.0
        try:
            with time_limit(SECONDS_A_STEP):
                here = self._probe(point)
                self._record(here)
                turn, goal = divmod(way, len(self.goals))
                if turn == 0 and self.budget:
                    rng = random.Random(f"{point} {salt}")
                    walk = Walk(self.scenario, self._probe, self._record, rng)
                    distance = walk.toward(self.goals[goal], here)
        except OutOfTime:
            self.result.out_of_time = True
        self.result.out_of_time |= time.thread_time() > self._deadline
        spent = self.budget and len(self._probes) >= self.budget
        if self.result.out_of_time or spent or self._conflicts >= _ENOUGH_CONFLICTS:
            raise Enough
        return -distance

    def _probe(self, point: Point) -> Probe:
        key = tuple(point.values())
        if key not in self._probes:
            self._probes[key] = Probe(self.scenario, point)
        return self._probes[key]

    def _record(self, probe: Probe) -> None:
        if id(probe) in self._recorded:
            return
        self._recorded.add(id(probe))
        if probe.screened:
            self.result.found.append(probe.screened)
            # A conflict that no simulation is sure to show is no reason to stop looking.
            if probe.conflict and probe.finding.certain:
                self._conflicts += not probe.finding.rulings or probe.horizon.within_reach()
            return
        reason = str(probe.claimed)
        if reason.startswith(NO_POPULATION):
            self.result.problem, reason = (
                reason.removeprefix(f"{NO_POPULATION}: "),
                f"{NO_POPULATION}.",
            )
        self.result.skipped[reason] = self.result.skipped.get(reason, 0) + 1
