"""Which of the analysed cases go on to the simulation."""

import random
from collections.abc import Sequence
from itertools import zip_longest

from hdasym.verification.cases import Summary

ENOUGH_A_SIDE = 3
# How many are simulated at effort 1. The last three are over both sides of the claim.
_SUSPECTS, _BY_RULE, _BY_PATTERN, _UNDECIDED = 16, 36, 36, 12
_WITH_PROOF = 16  # they then test only the rule, as the proof has covered the ranges
_USUAL_TOTAL = 30  # a case with more points counts as several
_NEAR = 0.02
_SMALL_TOTAL, _TO_PLOT = 8, 0.1  # the points of a case that is drawn, and its nearness


def suspects(cases: Sequence[Summary], effort: float) -> list[Summary]:
    """Cases where the analysis contradicts the claim: the simplest, and those deepest in."""
    conflicts = [case for case in cases if case.conflict]
    simple = sorted(conflicts, key=lambda case: case.complexity)
    deep = sorted(conflicts, key=lambda case: -(case.nearness or 0))
    return _affordable(_in_turn(simple, deep), _count(_SUSPECTS, effort))


def evidence(cases: Sequence[Summary], effort: float, seed: int, *, proved: bool) -> list[Summary]:
    """On each side of the claim, cases near its boundary in turn with cases away from it.

    Cases with no prediction are taken in turn from each reason why they have none.
    """
    chosen, sides = [], {case.claimed for case in cases}
    for side in sorted(sides, reverse=True):
        own = [case for case in cases if case.claimed == side and not case.conflict]
        random.Random(seed).shuffle(own)
        by_rule = [x for x in own if x.prediction != "undecided" and not x.has_limit_pattern]
        for count, group in (
            (_WITH_PROOF if proved else _BY_RULE, by_rule),
            (_BY_PATTERN, [x for x in own if x.has_limit_pattern]),
        ):
            near = [case for case in group if case.nearness is not None and case.nearness < _NEAR]
            away = [case for case in group if case.nearness is None or case.nearness >= _NEAR]
            chosen += _affordable(_in_turn(away, near), _count(count / len(sides), effort))
        kinds: dict[str, list[Summary]] = {}
        for case in (x for x in own if x.prediction == "undecided" and not x.has_limit_pattern):
            kinds.setdefault(case.reason, []).append(case)
        chosen += _affordable(_in_turn(*kinds.values()), _count(_UNDECIDED / len(sides), effort))
    return chosen


def thinned(chosen: list[Summary], effort: float) -> list[Summary]:
    """Only the first few on each side."""
    most = max(round(2 * ENOUGH_A_SIDE * effort), ENOUGH_A_SIDE + 1)
    return [c for side in (True, False) for c in [c for c in chosen if c.claimed == side][:most]]


def to_plot(chosen: Sequence[Summary]) -> list[Summary]:
    """The cases whose whole curve is measured: a small one, fairly near the boundary, of each kind.

    The kinds are the claim's two sides, and on each side the cases that no formula decides.
    """
    ranked = sorted(chosen, key=lambda case: (max(case.total, _SMALL_TOTAL), _ratio(case.nearness)))
    return list({(x.claimed, x.has_limit_pattern): x for x in reversed(ranked)}.values())


def most_cases(effort: float) -> int:
    """A bound on the cases that `suspects` and `evidence` choose together."""
    counts = (_SUSPECTS, *(_BY_RULE, _BY_PATTERN, _UNDECIDED) * 2)
    return sum(_count(count, effort) + ENOUGH_A_SIDE for count in counts)


def _count(usual: float, effort: float) -> int:
    return max(round(usual * effort), 2 * ENOUGH_A_SIDE)


def _ratio(nearness: float | None) -> float:
    return max(nearness / _TO_PLOT, _TO_PLOT / nearness) if nearness else float("inf")


def _in_turn(*orders: Sequence[Summary]) -> list[Summary]:
    merged = (case for cases in zip_longest(*orders) for case in cases if case)
    return list({id(case): case for case in merged}.values())


def _affordable(cases: list[Summary], budget: float) -> list[Summary]:
    """The first cases that fit the budget, and in any event the few smallest."""
    chosen = []
    for case in cases:
        cost = max(1.0, (min(case.total, 10**6) / _USUAL_TOTAL) ** 2)
        if cost <= budget:
            chosen.append(case)
            budget -= cost
    smallest = sorted(cases, key=lambda case: case.total)[:ENOUGH_A_SIDE]
    return chosen if len(chosen) >= ENOUGH_A_SIDE else _in_turn(chosen, smallest)
