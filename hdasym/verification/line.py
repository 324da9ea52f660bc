"""Searching along one parameter for the boundary of one comparison."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from hdasym.model.scenario import Range
from hdasym.verification.goals import PREDICTED, Wish
from hdasym.verification.probes import Probe
from hdasym.verification.ties import conflict_at_tie
from hdasym.verification.values import Point, between, simplest, ties

FINE = 20
_PINNING_STEPS, _PINNED = 70, 1e-10  # a share of the range, within which a tie counts as located
_SIMPLE_DENOMINATOR, _SMALL_STEP = 10**4, Fraction(1, 10**4)
_SUSPICIOUS, _VANISHED = 0.01, 1e-4  # how far a distance has fallen on the way to a tie
_DESCENT_STEPS = 6
_ENDS_SUFFICE = 0.7  # how often the inside is skipped when the ends already tell something


@dataclass(frozen=True)
class Line:
    wish: Wish
    name: str
    span: Range
    probe: Callable[[Point], Probe]
    record: Callable[[Probe], None]
    doubt: Callable[[Probe], None]
    near_enough: float

    def at(self, here: Probe, value: Fraction) -> Probe:
        return self.probe({**here.point, self.name: value})

    def value(self, probe: Probe) -> Fraction:
        return probe.point[self.name]

    def scan(self, here: Probe, rng: random.Random) -> list[Probe]:
        """The ends of the range, and perhaps a few values within it."""
        wish, span = self.wish, self.span
        ends = [self.at(here, value) for value in (span.low, span.high)]
        idle = all(wish.gap(end) == wish.gap(here) for end in ends)
        if (idle or any(map(wish.granted, ends))) and rng.random() < _ENDS_SUFFICE:
            return ends
        shares = (rng.uniform(0.05, 0.45), rng.uniform(0.5, 0.9))
        inner = [between(span, span.low, span.high, share, share + 0.05) for share in shares]
        tied = ties(span, {name: x for name, x in here.point.items() if name != self.name})
        inner += rng.sample(tied, min(len(tied), 2))
        return ends + [self.at(here, value) for value in inner]

    def nearest_across(self, here: Probe, seen: list[Probe]) -> Probe | None:
        """The nearest point on the other side of the boundary, or on it."""
        wish, start = self.wish, self.wish.gap(here)
        beyond = (p for p in seen if (gap := wish.gap(p)) and (not start or gap.sign != start.sign))
        return min(
            beyond,
            key=lambda p: (not wish.granted(p), abs(self.value(p) - self.value(here))),
            default=None,
        )

    def descend(self, here: Probe, seen: list[Probe]) -> Probe:
        """Close in on the point that comes nearest to the wish."""
        known = {self.value(probe): probe for probe in (here, *seen)}
        best, far = self._close_in(known, _DESCENT_STEPS), max(seen, key=self.wish.distance)
        inside = self.span.low < self.value(best) < self.span.high
        if inside and not self.wish.granted(best) and conflict_at_tie(best, far, _SUSPICIOUS):
            best = self._close_in(known, _PINNING_STEPS)
            at, reach = self.value(best), (self.span.high - self.span.low) * Fraction(10 * _PINNED)
            near = simplest(at - reach, at + reach)
            self._located(self.at(best, near) if self.span.holds(near) else best, best)
        return best

    def _close_in(self, known: dict[Fraction, Probe], steps: int) -> Probe:
        """Split the wider gap beside the best point so far, again and again."""
        for _ in range(steps):
            values, best = sorted(known), self.value(min(known.values(), key=self.wish.distance))
            i = values.index(best)
            far = max(values[max(i - 1, 0) : i + 2], key=lambda value: abs(value - best))
            if (best in (self.span.low, self.span.high) and len(values) > 4) or self._met(
                far, best
            ):
                break
            probe = self.at(known[best], between(self.span, best, far, 0.3, 0.5))
            if self.wish.granted(probe) or self.value(probe) in known:
                return probe if self.wish.granted(probe) else known[best]
            known[self.value(probe)] = probe
        return min(known.values(), key=self.wish.distance)

    def narrow(self, behind: Probe, ahead: Probe, steps: int) -> tuple[Probe, Probe]:
        """Narrow a bracket of the boundary, by secants where they help and by halves where not.

        It gives the far end, or a tie that grants the wish, and then the near end.
        """
        wish, start, secant, origin = self.wish, self.wish.gap(behind), True, behind
        if start is None:
            return ahead, behind
        for step in range(FINE):
            if (step >= steps and wish.granted(ahead)) or self._tight(behind, ahead):
                break
            width = abs(self.value(ahead) - self.value(behind))
            probe = self._within(behind, ahead, secant)
            gap = wish.gap(probe)
            if gap is None or probe is behind or probe is ahead:
                break
            if gap.sign == 0 or wish.comparison is PREDICTED:
                self.record(probe)
            if gap.sign == 0 and wish.granted(probe):
                return probe, behind
            behind, ahead = (probe, ahead) if gap.sign in (0, start.sign) else (behind, probe)
            secant = abs(self.value(ahead) - self.value(behind)) < width * 0.6
        if steps < FINE and wish.granted(ahead):
            return ahead, behind
        self.record(behind)
        # A boundary at a simple fraction is a tie worth meeting exactly.
        tie = self.at(behind, simplest(*sorted(map(self.value, (behind, ahead)))))
        self.record(tie)
        missed = not self.span.integers and (gap := wish.gap(tie)) and gap.sign
        if missed and any(conflict_at_tie(end, origin, _SUSPICIOUS) for end in (behind, ahead)):
            self._pin_crossing(behind, ahead)
        return (tie if wish.granted(tie) else ahead), behind

    def _pin_crossing(self, behind: Probe, ahead: Probe) -> None:
        """The claim seems wrong just on the boundary: halve the bracket until that is located."""
        side = self.wish.gap(behind)
        while not self._met(self.value(behind), self.value(ahead)):
            a, b = self.value(behind), self.value(ahead)
            probe = self.at(behind, between(self.span, a, b, 0.3, 0.7))
            gap = self.wish.gap(probe)
            if gap is None or side is None or gap.sign == 0:
                self.record(probe)
                return
            behind, ahead = (probe, ahead) if gap.sign == side.sign else (behind, probe)
        exact = self.at(behind, simplest(*sorted(map(self.value, (behind, ahead)))))
        self._located(exact, behind, ahead)

    def _met(self, a: Fraction, b: Fraction) -> bool:
        return abs(a - b) < _PINNED * (self.span.high - self.span.low)

    def _located(self, tie: Probe, *beside: Probe) -> None:
        """A simple fraction speaks for itself. Any other stands for a number that is none.

        What vanishes there is far larger a small step away. What merely is small, is not.
        """
        self.record(tie)
        at, span = self.value(tie), self.span
        if at.denominator > _SIMPLE_DENOMINATOR:
            step = (span.high - span.low) * _SMALL_STEP
            aside = self.at(tie, at + step if at + step <= span.high else at - step)
            if any(conflict_at_tie(probe, aside, _VANISHED) for probe in beside):
                self.doubt(tie)

    def _within(self, behind: Probe, ahead: Probe, secant: bool) -> Probe:
        near, far = self.wish.distance(behind), self.wish.distance(ahead)
        share, reach = 0.5, 0.15
        if secant and 0 < near + far < 2 and max(near, far) < 1:
            near, far = near / (1 - near), far / (1 - far)  # undo the squashing of distances
            share, reach = near / (near + far), 0.01
            share += 0.015 if share < 0.5 else -0.015  # overshoot, so that both ends close in
        a, b = self.value(behind), self.value(ahead)
        return self.at(behind, between(self.span, a, b, share - reach, share + reach))

    def _tight(self, *ends: Probe) -> bool:
        gaps = [self.wish.gap(end) for end in ends]
        sizes = (gap.distance if gap.relative is None else gap.relative for gap in gaps if gap)
        return max(sizes) < self.near_enough
