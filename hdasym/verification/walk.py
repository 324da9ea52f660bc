"""Steering from any point toward one where the claim and the analysis disagree.

A disagreement is a formula over the claim's comparisons and the prediction. A walk picks a part of
it that is false, and moves one parameter until that part has only just become true. It so arrives
on the boundaries, where a wrong threshold shows, and in corners that sampling would never hit.
"""

import random
from collections.abc import Callable

from hdasym.model.claims import Comparison, Condition, comparisons, meaning, truth
from hdasym.model.scenario import Scenario
from hdasym.verification.goals import PREDICTED, Wish
from hdasym.verification.line import FINE, Line
from hdasym.verification.probes import Probe
from hdasym.verification.values import Point

_MOST_MOVES = 8
_NEAR_ENOUGH = (5e-4, 5e-4, 5e-4, 5e-7)  # relative to the boundary; each walk picks one
_MOST_DESCENTS = 3
_CHANGE_SIDES = 0.7
_PREDICTION_STEPS = 2  # the claim's own comparisons are cheaper to follow the rest of the way
_TO_THE_EDGE = 0.25  # how often an assumption is met only just, rather than anyhow
_KEEP_ASSUMPTIONS = 0.85  # the other moves may leave them, to come back somewhere else


class Walk:
    """`probe` looks at a point. `record` is given the points worth a full comparison, and `doubt`
    those beside an irrational tie at which the claim would be wrong.
    """

    def __init__(
        self,
        scenario: Scenario,
        probe: Callable[[Point], Probe],
        record: Callable[[Probe], None],
        rng: random.Random,
        doubt: Callable[[Probe], None] = lambda _: None,
    ) -> None:
        assert scenario.claim
        self.ranges, self.probe, self.record, self.rng = scenario.ranges, probe, record, rng
        self._assumptions = {*comparisons(scenario.claim.assume)}
        self._assumptions -= {*comparisons(scenario.claim.condition)}
        self.doubt, self._near_enough = doubt, rng.choice(_NEAR_ENOUGH)
        self._chosen: dict[int, Condition] = {}

    def toward(self, goal: Condition, here: Probe) -> Probe:
        """The point at which the goal is met, or the walk gives up."""
        behind = None
        for _ in range(_MOST_MOVES):
            wish = self._blame(goal, True, here)
            if wish is None:
                break
            if behind is not None and wish.granted(behind):
                # One step crossed both boundaries. If they differ, the goal lies between them.
                if wish.comparison is not PREDICTED:
                    name = next(n for n, value in here.point.items() if value != behind.point[n])
                    self.record(self._line(wish, name).narrow(here, behind, FINE)[0])
                break
            moved, behind = self._grant(wish, here)
            if moved is here:
                break
            here = moved
            self.record(here)
        return here

    def turn(self, sides: tuple[Comparison, ...], here: Probe) -> Probe:
        """Go to another side of a corner, the rarer one as a rule, and try to stay there."""
        others = [side for side in sides if not Wish(side, True).granted(here)]
        side = self.rng.choice(others if others and self.rng.random() < _CHANGE_SIDES else sides)
        if side.relation == "<":
            self._assumptions.add(side)
        return self.toward(side, here)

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
        part = self._chosen.setdefault(id(condition), self.rng.choice(condition.parts))
        return self._blame(part, wanted, here)

    def _grant(self, wish: Wish, here: Probe) -> tuple[Probe, Probe | None]:
        """A point where the wish holds and its neighbour across the boundary, or a nearer one."""
        descents, steps = 0, self._steps(wish)
        # A move is not spent on leaving a plain bound on the parameters. Any other assumption may
        # fail at the far end of a line and still hold on the boundary.
        bounds = [
            Wish(c, True) for c in self._assumptions - {wish.comparison} if not _names_quantity(c)
        ]
        kept = bounds if self.rng.random() < _KEEP_ASSUMPTIONS and here.assumed else []
        for name in self._movers(wish):
            line = self._line(wish, name)
            seen = line.scan(here, self.rng)
            seen = [p for p in seen if all(w.granted(p) == w.granted(here) for w in kept)]
            across = line.nearest_across(here, seen)
            if across is None and len(seen) > 2:
                descents += 1
                nearer = line.descend(here, seen)
                here, across = (here, nearer) if wish.granted(nearer) else (nearer, None)
            if across is not None:
                found, behind = line.narrow(here, across, steps)
                if wish.granted(found):
                    return found, behind if steps == FINE or wish.comparison is PREDICTED else None
            if descents == _MOST_DESCENTS:
                break
        return here, None

    def _steps(self, wish: Wish) -> int:
        if wish.comparison is PREDICTED:
            return _PREDICTION_STEPS
        if wish.comparison in self._assumptions and self.rng.random() > _TO_THE_EDGE:
            return self.rng.randrange(2)
        return FINE

    def _movers(self, wish: Wish) -> list[str]:
        """The parameters that may matter to the wish, in random order."""
        symbols = wish.comparison.left.free_symbols | wish.comparison.right.free_symbols
        names = [name for name, span in self.ranges.items() if span.low < span.high]
        if wish.comparison is not PREDICTED and not _names_quantity(wish.comparison):
            names = [name for name in names if name in map(str, symbols)]
        # A step from one whole number to the next seldom lands near a boundary.
        return sorted(names, key=lambda name: self.rng.random() + self.ranges[name].integers / 2)

    def _line(self, wish: Wish, name: str) -> Line:
        return Line(
            wish, name, self.ranges[name], self.probe, self.record, self.doubt, self._near_enough
        )


def _names_quantity(comparison: Comparison) -> bool:
    return any(map(meaning, comparison.left.free_symbols | comparison.right.free_symbols))
