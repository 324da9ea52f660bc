"""Steering from any point toward one where the claim and the analysis disagree.

A disagreement is a formula over the claim's comparisons and the prediction. A walk picks a part of
it that is false, and moves one parameter until that part has only just become true. It so arrives
on the boundaries, where a wrong threshold shows, and in corners that sampling would never hit.
"""

import random
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import sympy as sp

from hdasym.model.claims import Comparison, Condition, Junction, meaning, truth
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import RELATIONS, Gap
from hdasym.verification.probes import Probe
from hdasym.verification.values import Point, between, simplest, ties

PREDICTED = Comparison(sp.Symbol("the least margin"), ">", sp.S.Zero)
_MOST_MOVES = 8
_PARAMETERS_TRIED = 4
_NEAR_ENOUGH = 2e-4  # relative; fifty times finer than the 1% error that must be caught
_NARROWING_STEPS, _PREDICTION_STEPS, _DESCENT_STEPS = 16, 4, 6
_FAR = 100.0


def disagreements(scenario: Scenario) -> list[Condition]:
    """Each way in which the claim can be wrong."""
    claim = scenario.claim
    assert claim
    denied = Junction("not", (claim.condition,))
    if claim.form.event is None:
        return [Junction("and", (claim.assume, denied))]
    ways = [(claim.condition, Junction("not", (PREDICTED,)))] * claim.form.when_true
    return [
        Junction("and", (claim.assume, *way))
        for way in ways + [(denied, PREDICTED)] * claim.form.when_false
    ]


class Wish(NamedTuple):
    """A comparison, and the truth value that it should have."""

    comparison: Comparison
    wanted: bool

    def gap(self, probe: Probe) -> Gap | None:
        if probe.analysis is None:
            return None
        if self.comparison is not PREDICTED:
            return probe.analysis.gap(self.comparison)
        side = {"consistent": 1, "inconsistent": -1}.get(probe.finding.prediction)
        return Gap(side, probe.finding.room(), None) if side else None

    def granted(self, probe: Probe) -> bool | None:
        gap = self.gap(probe)
        return gap and RELATIONS[self.comparison.relation](gap.sign, 0) == self.wanted

    def distance(self, probe: Probe) -> float:
        gap = self.gap(probe)
        return _FAR if gap is None else gap.distance


class Walk:
    """`probe` looks at a point. `record` is given the points worth a full comparison."""

    def __init__(
        self,
        scenario: Scenario,
        probe: Callable[[Point], Probe],
        record: Callable[[Probe], None],
        rng: random.Random,
    ) -> None:
        self.ranges, self.probe, self.record, self.rng = scenario.ranges, probe, record, rng
        self._chosen: dict[int, Condition] = {}

    def toward(self, goal: Condition, here: Probe) -> float:
        """Walk, and return how far the goal still is."""
        behind = None
        for _ in range(_MOST_MOVES):
            wish = self._blame(goal, True, here)
            if wish is None:
                return 0.0
            # If the last small step broke it, the two boundaries coincide: no way through here.
            if behind is not None and wish.granted(behind):
                break
            moved, behind = self._grant(wish, here)
            if moved is here:
                break
            here = moved
            self.record(here)
        return _FAR if wish is None else wish.distance(here)

    def _blame(self, condition: Condition, wanted: bool, here: Probe) -> Wish | None:
        """A comparison that keeps the condition from having the wanted value."""
        if isinstance(condition, Comparison):
            wish = Wish(condition, wanted)
            return None if wish.granted(here) else wish
        if condition.word == "not":
            return self._blame(condition.parts[0], not wanted, here)
        if (condition.word == "and") == wanted:  # every part is needed: take them in order
            return next(filter(None, (self._blame(p, wanted, here) for p in condition.parts)), None)
        if not condition.parts or truth(condition, lambda c: Wish(c, True).granted(here)) is wanted:
            return None
        # Any part will do. One choice for the whole walk keeps it from dithering between them.
        return self._blame(self._choice(condition), wanted, here)

    def _choice(self, condition: Junction) -> Condition:
        return self._chosen.setdefault(id(condition), self.rng.choice(condition.parts))

    def _grant(self, wish: Wish, here: Probe) -> tuple[Probe, Probe | None]:
        """A point where the wish holds and its neighbour across the boundary, or a nearer one."""
        symbols = wish.comparison.left.free_symbols | wish.comparison.right.free_symbols
        names = [name for name, span in self.ranges.items() if span.low < span.high]
        if wish.comparison is not PREDICTED and not any(map(meaning, symbols)):
            names = [name for name in names if name in map(str, symbols)]
        tried = 0
        for name in self.rng.sample(names, len(names)):
            line = self._scan(wish, here, name)
            start = wish.gap(here)
            across = [
                p for p in line if (gap := wish.gap(p)) and (not start or gap.sign != start.sign)
            ]
            across.sort(key=lambda p: (not wish.granted(p), abs(p.point[name] - here.point[name])))
            if not across and len(line) > 2:
                tried += 1
                nearer = self._descend(wish, here, line, name)
                here, across = (here, [nearer]) if wish.granted(nearer) else (nearer, [])
            if across:
                found, behind = self._narrow(wish, here, across[0], name)
                if wish.granted(found):
                    return found, behind
            if tried == _PARAMETERS_TRIED:
                break
        return here, None

    def _at(self, here: Probe, name: str, value: Fraction) -> Probe:
        return self.probe({**here.point, name: value})

    def _scan(self, wish: Wish, here: Probe, name: str) -> list[Probe]:
        """The ends of a parameter's range and, if it matters to the wish, a few values within."""
        span = self.ranges[name]
        ends = [self._at(here, name, value) for value in (span.low, span.high)]
        if all(wish.gap(end) == wish.gap(here) for end in ends) and self.rng.random() < 0.7:
            return ends
        if any(wish.granted(end) for end in ends) and self.rng.random() < 0.7:
            return ends
        shares = (self.rng.uniform(0.05, 0.45), self.rng.uniform(0.5, 0.9))
        inner = [between(span, span.low, span.high, share, share + 0.05) for share in shares]
        tied = ties(span, {other: x for other, x in here.point.items() if other != name})
        inner += self.rng.sample(tied, min(len(tied), 2))
        return ends + [self._at(here, name, value) for value in inner]

    def _descend(self, wish: Wish, here: Probe, line: list[Probe], name: str) -> Probe:
        """Close in on the point of the line that comes nearest to the wish."""
        known = {probe.point[name]: probe for probe in (here, *line)}
        for _ in range(_DESCENT_STEPS):
            best = min(known.values(), key=wish.distance)
            values, at = sorted(known), best.point[name]
            i = values.index(at)
            if i in (0, len(values) - 1) and len(values) > 4:
                break
            far = max(values[max(i - 1, 0) : i + 2], key=lambda value: abs(value - at))
            value = between(self.ranges[name], at, far, 0.3, 0.5)
            known[value] = probe = self._at(here, name, value)
            if wish.granted(probe):
                return probe
        return min(known.values(), key=wish.distance)

    def _narrow(self, wish: Wish, behind: Probe, ahead: Probe, name: str) -> tuple[Probe, Probe]:
        """Narrow a bracket of the boundary, by secants where they help and by halves where not."""
        start, span, secant = wish.gap(behind), self.ranges[name], True
        if start is None:
            return ahead, behind
        for _ in range(_PREDICTION_STEPS if wish.comparison is PREDICTED else _NARROWING_STEPS):
            a, b = behind.point[name], ahead.point[name]
            gaps = wish.gap(behind), wish.gap(ahead)
            if all(
                gap and gap.relative is not None and gap.relative < _NEAR_ENOUGH for gap in gaps
            ):
                break
            near, far = wish.distance(behind), wish.distance(ahead)
            share = near / (near + far) if secant and 0 < near + far < 2 else 0.5
            share += 0.03 if share < 0.5 else -0.03  # overshoot, so that both ends close in
            width = 0.02 if secant else 0.15
            probe = self._at(behind, name, between(span, a, b, share - width, share + width))
            gap = wish.gap(probe)
            if gap is None or probe is behind or probe is ahead:
                break
            if gap.sign == 0 or wish.comparison is PREDICTED:
                self.record(probe)
            if gap.sign == 0 and wish.granted(probe):
                return probe, behind
            crossed = gap.sign not in (0, start.sign)
            behind, ahead = (behind, probe) if crossed else (probe, ahead)
            secant = abs(ahead.point[name] - behind.point[name]) < abs(b - a) * 0.6
        self.record(behind)
        if not span.integers:  # a boundary at a simple fraction is a tie worth meeting exactly
            tie = self._at(behind, name, simplest(*sorted((behind.point[name], ahead.point[name]))))
            self.record(tie)
            if wish.granted(tie):
                return tie, behind
        return ahead, behind
