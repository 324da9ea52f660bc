"""The dimension needed for a given error."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hdasym.errors import InputError
from hdasym.results.simulation import Needed, Rung
from hdasym.simulation.ladder import measure
from hdasym.simulation.trials import Experiment

TARGETS = (0.05, 0.01)
_HIGH = (2**12, 2**24, 2**60, 2**240, 2**1000)
_MOST_REPLICATES = 2000
_AFFORDABLE = 25_000_000  # numbers for one extra rung: about a third of a second


def _error(rung: Rung) -> float:
    """Half a failure is added, so that 0 of 10 is not under 1%."""
    return (rung.failures + rung.unscored + 0.5) / (rung.replicates + rung.unscored + 1)


def _last_above(ladder: Sequence[Rung], target: float) -> int:
    return max((i for i, rung in enumerate(ladder) if _error(rung) > target), default=-1)


def refined(
    template: Experiment, rungs: Iterable[Rung], replicates: int, *, thorough: bool = False
) -> list[Rung]:
    """The ladder, with rungs added until each target is crossed within a doubling of d.

    Unless `thorough`, a rung is added only if it is cheap.
    """
    ladder, replicates = sorted(rungs, key=lambda rung: rung.d), min(replicates, _MOST_REPLICATES)

    def add(d: int) -> bool:
        experiment = replace(template, d=d)
        try:
            if experiment.drawn_by.numbers * replicates > _AFFORDABLE * (20 if thorough else 1):
                return False
            rung = measure(experiment, replicates)
        except InputError:
            return False
        if rung.unscored > rung.replicates / 100:
            return False
        ladder.append(rung)
        ladder.sort(key=lambda rung: rung.d)
        return True

    for d in _HIGH:
        if not ladder or (d > ladder[-1].d and _error(ladder[-1]) > TARGETS[-1]):
            add(d)
    for target in TARGETS:
        while (i := _last_above(ladder, target)) < len(ladder) - 1:
            low, high = ladder[i].d if i >= 0 else 1, ladder[i + 1].d
            if high <= 2 * low or not add(max(math.isqrt(low * high), low + 1)):
                break
    return ladder


def needed(rungs: Iterable[Rung]) -> tuple[Needed, ...]:
    """For each target, where the error crosses it for the last time."""
    ladder, found = sorted(rungs, key=lambda rung: rung.d), []
    for target in TARGETS:
        i = _last_above(ladder, target)
        top = ladder[-1] if ladder else None
        if top and top.replicates < 3 / target and top.lower <= target:  # even 0 would not show it
            found.append(Needed(target, None, too_few=True))
        elif i == len(ladder) - 1:
            found.append(Needed(target, None))
        elif i < 0 or ladder[i + 1].d > 4 * ladder[i].d:
            found.append(Needed(target, ladder[i + 1].d, at_most=True))
        else:  # the logarithm of a normal tail falls about in proportion to d
            low, high = ladder[i : i + 2]
            share = math.log(_error(low) / target) / math.log(_error(low) / _error(high))
            found.append(
                Needed(target, math.ceil(float(f"{low.d + share * (high.d - low.d):.2g}")))
            )
    return tuple(found)
