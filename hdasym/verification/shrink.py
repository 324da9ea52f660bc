"""Making a counterexample simple enough to print."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations, islice

from hdasym.model.scenario import Range, Scenario
from hdasym.verification.values import Point, complexity, plain_values, simplest

_SINGLE_TRIES, _FOLLOW_COST = 10, 12
_ALREADY_PLAIN = complexity(Fraction(7, 2))


def shrink(
    scenario: Scenario,
    point: Point,
    refutes: Callable[[Point], bool],
    follow: Callable[[Point, str], Point | None],
    budget: int,
) -> Iterator[Point]:
    """Ever simpler points that still refute, until no move helps or `budget` tries are spent.

    A counterexample often sits on a thin boundary, where no parameter can move alone. So after
    simplifying one, `follow(point, name)` may move the parameter `name` back onto the boundary.
    """
    tried: set[tuple[Fraction, ...]] = set()

    def improves(candidate: Point | None) -> bool:
        key = tuple(candidate.values()) if candidate else ()
        if candidate is None or key in tried or _cost(candidate) >= _cost(point):
            return False
        tried.add(key)
        return refutes(candidate)

    def single_moves() -> Iterator[Point]:
        for name in sorted(point, key=lambda name: -complexity(point[name])):
            for value in _simpler(scenario.ranges[name], point[name]):
                yield {**point, name: value}

    def paired_moves() -> Iterator[Point | None]:
        nonlocal budget
        for one, other in combinations(point, 2):
            for value in islice(plain_values(scenario.ranges[one]), 2):
                shifted = point[other] + value - point[one]
                for partner in filter(scenario.ranges[other].holds, (value, shifted)):
                    yield {**point, one: value, other: partner}
        hardest = sorted(point, key=lambda name: -complexity(point[name]))
        for free in (name for name in hardest[:2] if complexity(point[name]) > _ALREADY_PLAIN):
            for name in (name for name in hardest if name != free):
                for value in islice(plain_values(scenario.ranges[name]), 4):
                    if value != point[name] and len(tried) < budget:
                        budget -= _FOLLOW_COST
                        yield follow({**point, name: value}, free)

    while len(tried) < budget:
        better = next(filter(improves, single_moves()), None) or next(
            filter(improves, paired_moves()), None
        )
        if better is None:
            return
        point = better
        yield point


def _cost(point: Point) -> int:
    return sum(map(complexity, point.values()))


def _simpler(span: Range, value: Fraction) -> Iterator[Fraction]:
    """The plainest values, then ever closer approximations of this one."""
    plain = [x for x in plain_values(span) if complexity(x) < complexity(value)]
    yield from plain[:_SINGLE_TRIES]
    reach = abs(value) / 2
    while reach and (near := simplest(value - reach, value + reach)) != value:
        if span.holds(near):
            yield near
        reach /= 2
    if span.holds(value - 1) and value > 0:
        yield value - 1
