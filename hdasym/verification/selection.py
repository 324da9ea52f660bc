"""Which of the screened cases go on to the simulation."""

import random
from collections.abc import Sequence
from itertools import zip_longest

from hdasym.verification.probes import Screened

ENOUGH_A_SIDE = 3
_A_SIDE, _WITHOUT_RULE, _UNDECIDED = 16, 30, 6
_USUAL_POINTS = 60  # a case with more counts as several


def suspects(found: Sequence[Screened], effort: float) -> list[Screened]:
    """Cases where the analysis contradicts the claim: the simplest, and those deepest in."""
    conflicts = [case for case in found if case.conflict]
    simple = sorted(conflicts, key=lambda case: case.complexity)
    deep = sorted(conflicts, key=lambda case: -(case.nearness or 0))
    return _affordable(_alternating(deep, simple), max(4, round(_A_SIDE * effort)))


def evidence(found: Sequence[Screened], effort: float, seed: int) -> list[Screened]:
    """On each side of the claim, cases near its boundary in turn with cases from anywhere."""
    chosen = []
    for side in (True, False):
        own = [case for case in found if case.claimed == side and not case.conflict]
        random.Random(seed).shuffle(own)
        groups = (
            (_A_SIDE, [case for case in own if case.prediction != "undecided"]),
            (_WITHOUT_RULE, [case for case in own if case.settles]),
            (_UNDECIDED, [c for c in own if c.prediction == "undecided" and not c.settles]),
        )
        for count, cases in groups:
            near = sorted(cases, key=lambda case: 1.0 if case.nearness is None else case.nearness)
            # Every few, so that exact ties, which come first, do not crowd out the rest.
            near = near[:: max(1, len(near) // (2 * count))]
            chosen += _affordable(_alternating(cases, near), max(count * effort, 2 * ENOUGH_A_SIDE))
    return chosen


def most_cases(effort: float) -> int:
    """A bound on the cases that one call of each function above chooses."""
    counts = (_A_SIDE, _A_SIDE, _A_SIDE, _WITHOUT_RULE, _WITHOUT_RULE, _UNDECIDED, _UNDECIDED)
    return sum(round(max(count * effort, 2 * ENOUGH_A_SIDE)) + 1 for count in counts)


def _alternating(*orders: Sequence[Screened]) -> list[Screened]:
    merged = (case for cases in zip_longest(*orders) for case in cases if case)
    return list({id(case): case for case in merged}.values())


def _affordable(cases: list[Screened], budget: float) -> list[Screened]:
    """The first cases that fit the budget, and in any event the few smallest."""
    chosen = []
    for case in cases:
        cost = max(1.0, (case.points / _USUAL_POINTS) ** 2)
        if cost <= budget:
            chosen.append(case)
            budget -= cost
    smallest = sorted(cases, key=lambda case: case.points)[:ENOUGH_A_SIDE]
    return chosen if len(chosen) >= ENOUGH_A_SIDE else _alternating(chosen, smallest)


def thinned(chosen: list[Screened], effort: float) -> list[Screened]:
    """Only the first few on each side."""
    most = max(round(2 * ENOUGH_A_SIDE * effort), ENOUGH_A_SIDE)
    return [c for side in (True, False) for c in [c for c in chosen if c.claimed == side][:most]]
