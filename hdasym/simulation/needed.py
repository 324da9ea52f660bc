"""The dimension needed for a given error."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hdasym.common.errors import InputError
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.records import Needed, Rung

TARGETS = (0.05, 0.01)
_HIGH = (2**12, 2**24, 2**60, 2**240, 2**1000)  # tried in turn while the error is over 1%
_MOST_REPLICATES = 2000
_AFFORDABLE = 25_000_000  # numbers for one extra dimension: about a third of a second


def _error(rung: Rung) -> float:
    """The error with half a failure added, so that 0 of 10 is not under 1%."""
    return (rung.failures + rung.unscored + 0.5) / (rung.replicates + rung.unscored + 1)


def _last_above(rows: Sequence[Rung], target: float) -> int:
    return max((i for i, rung in enumerate(rows) if _error(rung) > target), default=-1)


def refined(
    template: Experiment, rungs: Iterable[Rung], replicates: int, *, thorough: bool = False
) -> list[Rung]:
    """The rows, with more dimensions added until each target is crossed within a doubling of d.

    Unless `thorough`, one is added only if it is cheap.
    """
    rows, replicates = sorted(rungs, key=lambda rung: rung.d), min(replicates, _MOST_REPLICATES)

    def add(d: int) -> bool:
        experiment = replace(template, d=d)
        try:
            if experiment.drawn_by.numbers * replicates > _AFFORDABLE * (20 if thorough else 1):
                return False
            rung = measure(experiment, replicates)
        except InputError:
            return False
        if not rung.representative:
            return False
        rows.append(rung)
        rows.sort(key=lambda rung: rung.d)
        return True

    for d in _HIGH:
        if not rows or (d > rows[-1].d and _error(rows[-1]) > TARGETS[-1]):
            add(d)
    for target in TARGETS:
        while (i := _last_above(rows, target)) < len(rows) - 1:
            low, high = rows[i].d if i >= 0 else 1, rows[i + 1].d
            if high <= 2 * low or not add(max(math.isqrt(low * high), low + 1)):
                break
    return rows


def needed(rungs: Iterable[Rung]) -> tuple[Needed, ...]:
    """For each target, where the error crosses it for the last time."""
    rows = sorted((rung for rung in rungs if rung.representative), key=lambda rung: rung.d)
    return tuple(_crossing(rows, target) for target in TARGETS)


def _crossing(rows: Sequence[Rung], target: float) -> Needed:
    if not rows:
        return Needed(target, None)
    i, top = _last_above(rows, target), rows[-1]
    if top.replicates < 3 / target and top.lower <= target:  # even 0 failures would not show it
        return Needed(target, None, too_few=True)
    if i == len(rows) - 1:
        return Needed(target, None, largest=top.d, approximate=not top.exact)
    low, high = rows[i], rows[i + 1]
    if i < 0 or high.d > 4 * low.d:
        return Needed(target, high.d, at_most=True, approximate=not high.exact)
    # The logarithm of a normal tail falls about in proportion to d.
    share = math.log(_error(low) / target) / math.log(_error(low) / _error(high))
    d = math.ceil(float(f"{low.d + share * (high.d - low.d):.2g}"))
    return Needed(target, d, approximate=not (low.exact and high.exact))
