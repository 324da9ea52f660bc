"""The first stage of a check: Hypothesis draws points, and the analysis alone looks at them."""

import random
import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import msgspec
from hypothesis import strategies as st

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.common.examples import Enough, explore
from hdasym.common.workers import Task
from hdasym.model.scenario import Scenario
from hdasym.verification.coincidences import Coincidence, coincidences, meet
from hdasym.verification.goals import corners, disagreements
from hdasym.verification.probes import NO_POPULATION, UNMET, Probe, Screened
from hdasym.verification.values import Point, points
from hdasym.verification.walk import Walk

SECONDS_A_STEP = 6.0
_SECONDS_A_PROBE = 0.025  # some ten times the usual cost
_ENOUGH_CONFLICTS = 4
_GRAFTING_SHARE, _CORNER_SHARE = 0.7, 0.6  # of the walks
_CORNERS_AT_ONCE = 3
_WALKING_SHARE = 0.8  # of the probes; the rest are points just as Hypothesis drew them


class Screening(msgspec.Struct):
    """`skipped` counts by reason the points that say nothing. `problem` is one invalid point's."""

    found: list[Screened] = []
    skipped: dict[str, int] = {}
    problem: str | None = None
    out_of_time: bool = False
    doubt: dict[str, float] | None = None  # an irrational tie at which the claim would be wrong

    def add(self, other: Screening) -> None:
        known = {tuple(case.parameters.items()) for case in self.found}
        self.found += [case for case in other.found if tuple(case.parameters.items()) not in known]
        self.skipped = dict(Counter(self.skipped) + Counter(other.skipped))
        self.problem = self.problem or other.problem
        self.doubt = self.doubt or other.doubt
        self.out_of_time |= other.out_of_time


@dataclass(frozen=True)
class Screen(Task[Screening]):
    """Look at the points `given`, and then at about `budget` more, on coincidences if `thin`."""

    scenario: Scenario
    seed: int
    budget: int
    given: tuple[Point, ...] = ()
    thin: bool = False
    result_type = Screening

    def run(self) -> Screening:
        search = (_ThinSearch if self.thin else _Search)(
            self.scenario, self.budget, len(self.given)
        )
        try:
            for point in self.given:
                search.visit((point, 0))
            if self.budget:
                examples = st.tuples(points(self.scenario.ranges, scatter=True), st.integers(0, 99))
                most = self.budget if self.thin else self.budget // 2
                explore(examples, search.visit, examples=most, seed=self.seed)
        except Enough:
            pass
        return search.result


class _Search:
    def __init__(self, scenario: Scenario, budget: int, given: int) -> None:
        self.scenario, self.budget = scenario, budget
        self.goals, self.corners = disagreements(scenario), corners(scenario)
        self.result = Screening()
        self._probes: dict[tuple[object, ...], Probe] = {}
        self._recorded: set[int] = set()
        self._conflicts = self._walked = 0
        self._deadline = time.thread_time() + SECONDS_A_STEP + _SECONDS_A_PROBE * (budget + given)

    def visit(self, example: tuple[Point, int]) -> None:
        try:
            with time_limit(SECONDS_A_STEP):
                self._start(example[0], random.Random(str(example)))
        except OutOfTime:
            self.result.out_of_time = True
        self.result.out_of_time |= time.thread_time() > self._deadline
        spent = self.budget and len(self._probes) >= self.budget
        if self.result.out_of_time or spent or self._conflicts >= _ENOUGH_CONFLICTS:
            raise Enough

    def _start(self, point: Point, rng: random.Random) -> None:
        """Look at a point, and perhaps walk from it."""
        self._record(here := self._probe(point))
        if self.budget and self._walked <= _WALKING_SHARE * len(self._probes):
            self._walk(here, rng)

    def _walk(self, here: Probe, rng: random.Random) -> None:
        walk = Walk(self.scenario, self._probe, self._record, rng, self._doubt)
        before = len(self._probes)
        if here.claimed == UNMET and self.result.found and rng.random() < _GRAFTING_SHARE:
            # Narrow assumptions are hard to meet afresh: take a point that met them, and vary it.
            grafts = {name: value for name, value in here.point.items() if rng.random() < 0.5}
            here = self._probe(rng.choice(self.result.found).point | grafts)
        if self.corners and rng.random() < _CORNER_SHARE:
            for sides in rng.sample(self.corners, min(len(self.corners), _CORNERS_AT_ONCE)):
                here = walk.turn(sides, here)
        walk.toward(rng.choice(self.goals), here)
        self._walked += len(self._probes) - before

    def _doubt(self, probe: Probe) -> None:
        self.result.doubt = {name: float(value) for name, value in probe.point.items()}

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


class _ThinSearch(_Search):
    """Each point is moved onto a coincidence. There, fresh points find more than walks do."""

    @cached_property
    def _coincidences(self) -> list[Coincidence]:
        return coincidences(self.scenario)

    def _start(self, point: Point, rng: random.Random) -> None:
        if not self._coincidences:
            raise Enough
        moved = meet(rng.choice(self._coincidences), point, self.scenario.ranges, rng)
        if moved != point:
            self._record(self._probe(moved))
