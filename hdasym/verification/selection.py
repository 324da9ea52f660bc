"""Which of the screened cases go on to the simulation."""

import random
from collections.abc import Sequence
from itertools import zip_longest

from hdasym.verification.probes import Screened

ENOUGH_A_SIDE = 3
_SUSPECTS, _PREDICTED, _WITHOUT_RULE, _UNDECIDED = 16, 36, 48, 12  # the last three: over both sides
_USUAL_POINTS = 60  # a case with more counts as several
_NEAR = 0.02
_TO_DRAW = (0.5, 0.1, 0.01)  # nearnesses whose curves show how convergence slows at the boundary


def suspects(found: Sequence[Screened], effort: float) -> list[Screened]:
    """Cases where the analysis contradicts the claim: those deepest in, and the simplest."""
    conflicts = [case for case in found if case.conflict]
    simple = sorted(conflicts, key=lambda case: case.complexity)
    deep = sorted(conflicts, key=lambda case: -(case.nearness or 0))
    return _affordable(_in_turn(deep, simple), _count(_SUSPECTS, effort))


def evidence(found: Sequence[Screened], effort: float, seed: int) -> list[Screened]:
    """On each side of the claim, cases near its boundary in turn with cases away from it."""
    chosen, sides = [], {case.claimed for case in found}
    for side in sorted(sides, reverse=True):
        own = [case for case in found if case.claimed == side and not case.conflict]
        random.Random(seed).shuffle(own)
        groups = {
            _PREDICTED: [case for case in own if case.prediction != "undecided"],
            _WITHOUT_RULE: [case for case in own if case.settles],
            _UNDECIDED: [c for c in own if c.prediction == "undecided" and not c.settles],
        }
        for count, cases in groups.items():
            near = [case for case in cases if case.nearness is not None and case.nearness < _NEAR]
            away = [case for case in cases if case.nearness is None or case.nearness >= _NEAR]
            chosen += _affordable(_in_turn(away, near), _count(count / len(sides), effort))
    return chosen


def thinned(chosen: list[Screened], effort: float) -> list[Screened]:
    """Only the first few on each side."""
    most = _count(2 * ENOUGH_A_SIDE, effort)
    return [c for side in (True, False) for c in [c for c in chosen if c.claimed == side][:most]]


def to_draw(chosen: Sequence[Screened]) -> list[Screened]:
    """A few on each side, at different distances from the boundary, for the report's curves."""
    sides = {case.claimed for case in chosen}
    drawn: list[Screened] = []
    for side in sides:
        own = [case for case in chosen if case.claimed == side]
        for target in _TO_DRAW[: 3 if len(sides) == 1 else 2][: len(own)]:
            own.sort(key=lambda case: _ratio(case.nearness, target))
            drawn.append(own.pop(0))
    return drawn


def most_cases(effort: float) -> int:
    """A bound on the cases that `suspects` and `evidence` choose together."""
    counts = (_SUSPECTS, *(_PREDICTED, _WITHOUT_RULE, _UNDECIDED) * 2)
    return sum(_count(count, effort) for count in counts)


def _count(usual: float, effort: float) -> int:
    return max(round(usual * effort), 2 * ENOUGH_A_SIDE)


def _ratio(nearness: float | None, target: float) -> float:
    return max(nearness / target, target / nearness) if nearness else float("inf")


def _in_turn(*orders: Sequence[Screened]) -> list[Screened]:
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
    return chosen if len(chosen) >= ENOUGH_A_SIDE else _in_turn(chosen, smallest)
