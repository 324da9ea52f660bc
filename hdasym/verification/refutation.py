"""From a case that refutes a claim to the simplest one nearby that still does."""

import random
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.verification.goals import disagreements
from hdasym.verification.probes import Probe
from hdasym.verification.records import Case
from hdasym.verification.screening import SECONDS_A_STEP
from hdasym.verification.shrink import shrink
from hdasym.verification.values import Point
from hdasym.verification.walk import Walk
from hdasym.verification.witness import Hearing

_TRIES_BY_ANALYSIS, _TRIES_BY_SIMULATION = 400, 25
MOST_HEARINGS = 6


def simplified(hearing: Hearing, case: Case) -> Case:
    """The simplest nearby counterexample, confirmed on fresh draws and with its whole curve."""
    trail = [hearing.point]
    try:
        with time_limit(2 * SECONDS_A_STEP):
            trail.extend(_simpler_points(hearing, case))
    except OutOfTime:
        pass
    # The analysis may have led to an error too small to see: then back off along the trail.
    steps = sorted({len(trail) - 2**k for k in range(MOST_HEARINGS - 1)} | {0}, reverse=True)
    for step in (step for step in steps if step >= 0):
        fresh = replace(hearing, point=trail[step], seed=hearing.seed + 1, curve=True).run()
        if fresh.outcome == "counterexample":
            return fresh
    return case


def _simpler_points(hearing: Hearing, case: Case) -> Iterator[Point]:
    scenario, by_analysis = hearing.scenario, case.prediction != "undecided"
    certain = Probe(scenario, hearing.point).finding.certain

    def refutes(point: Point) -> bool:
        probe = Probe(scenario, point)
        if not probe.screened:
            return False
        if by_analysis and (not probe.conflict or probe.finding.certain < certain):
            return False
        if by_analysis and probe.finding.certain:
            return not probe.finding.rulings or probe.horizon.within_reach()
        return replace(hearing, tail=1e-3).on(probe).outcome == "counterexample"

    def follow(point: Point, name: str) -> Point | None:
        free = replace(scenario, ranges={name: scenario.ranges[name]})
        probes: dict[Fraction, Probe] = {}

        def probe(at: Point) -> Probe:
            return probes.get(at[name]) or probes.setdefault(at[name], Probe(scenario, at))

        goals = disagreements(scenario)
        goal = goals[0] if case.claimed else goals[-1]
        Walk(free, probe, lambda _: None, random.Random(0)).toward(goal, probe(point))
        conflicts = (x for x, seen in probes.items() if seen.conflict)
        best = min(conflicts, key=lambda x: x.denominator, default=None)
        return None if best is None else {**point, name: best}

    budget = _TRIES_BY_ANALYSIS if by_analysis else _TRIES_BY_SIMULATION
    return shrink(
        scenario, hearing.point, refutes, follow if by_analysis else lambda *_: None, budget
    )
