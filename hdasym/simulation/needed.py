"""The dimension needed for a given error."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real

from hdasym.common.errors import InputError
from hdasym.common.workers import Workers
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.rare import LEAST_REPLICATES, measure_all_rare
from hdasym.simulation.records import Needed, Rung

TARGETS = (0.05, 0.01)
_HIGH = (2**12, 2**24, 2**60, 2**240, 2**1000)  # tried in turn while the error is too high
_STEPS_AWAY = (1.1, 1.4, 2, 4)
_MOST_REPLICATES = 2000
_LEAST_TARGET = 1e-80  # the search looks as far as its square, which the latent normals must reach
_AFFORDABLE = 25_000_000  # numbers for one extra dimension: about a third of a second


def require_target(target: float | None) -> None:
    if target is not None and not (isinstance(target, Real) and _LEAST_TARGET <= target < 1):
        raise InputError(
            f"target: give an error from {_LEAST_TARGET:g} to under 1, as in 1e-9, not {target!r}."
        )


def _error(rung: Rung) -> float:
    """The error, with half a failure added to a plain count so that 0 of 10 is not under 1%."""
    counted = (rung.failures + rung.unscored + 0.5) / (rung.replicates + rung.unscored + 1)
    if rung.log10_error is not None:
        return float(10**rung.log10_error)
    return counted if rung.log10_upper is None else min(counted, float(10**rung.log10_upper))


def _tells(rung: Rung, target: float) -> bool:
    """Whether a row can show on which side of the target its error is."""
    split = rung.log10_error is not None or 10 ** (rung.log10_upper or 0) <= target
    return split or rung.lower > target or rung.replicates >= 3 / target


def _last_above(rows: Sequence[Rung], target: float) -> int:
    return max((i for i, rung in enumerate(rows) if _error(rung) > target), default=-1)


def refined(
    template: Experiment, rungs: Iterable[Rung], replicates: int, *, thorough: bool = False
) -> list[Rung]:
    """The rows, with more dimensions added until each target is crossed within a doubling of d.

    Unless `thorough`, one is added only if it is cheap.
    """
    replicates = min(replicates, _MOST_REPLICATES)

    def row_at(d: int) -> Rung | None:
        experiment = replace(template, d=d)
        if experiment.drawn_by.numbers * replicates > _AFFORDABLE * (20 if thorough else 1):
            return None
        return measure(experiment, replicates)

    return _bracketed(list(rungs), TARGETS, row_at)


def refined_rare(
    template: Experiment, rungs: Iterable[Rung], replicates: int, target: float, workers: Workers
) -> list[Rung]:
    """The rows, with one added on each side of where the error crosses a tiny `target`."""

    def row_at(d: int, replicates: int = LEAST_REPLICATES) -> Rung | None:
        experiments, floor = [replace(template, d=d)], 2 * math.log10(target) - 2
        [rung] = measure_all_rare(experiments, replicates, workers, floor=floor)
        return rung if _tells(rung, target) else None

    given = list(rungs)
    rough = _bracketed([rung for rung in given if _tells(rung, target)], [target], row_at)
    need = _crossing(rough, target)
    if need.d is None or need.at_most:
        return [*given, *(rung for rung in rough if rung not in given)]
    # The rough rows only locate the crossing. Step away from it until full ones enclose it.
    for side in (-1, 1):
        for step in _STEPS_AWAY:
            d = max(round(need.d * step**side), 1)
            if not _add(given, d, partial(row_at, replicates=replicates)):
                break
            if (_error(next(x for x in given if x.d == d)) > target) == (side < 0):
                break
    return given


def _add(rows: list[Rung], d: int, row_at: Callable[[int], Rung | None]) -> bool:
    """See that the rows have one at d, in order of d. False if that cannot be had."""
    if all(rung.d != d for rung in rows):
        try:
            rung = row_at(d)
        except InputError:
            return False
        if rung is None or not rung.representative:
            return False
        rows.append(rung)
    rows.sort(key=lambda rung: rung.d)
    return True


def _bracketed(
    rows: list[Rung], targets: Sequence[float], row_at: Callable[[int], Rung | None]
) -> list[Rung]:
    rows.sort(key=lambda rung: rung.d)
    for d in _HIGH:
        if not rows or (d > rows[-1].d and _error(rows[-1]) > targets[-1]):
            _add(rows, d, row_at)
    for target in targets:
        while (i := _last_above(rows, target)) < len(rows) - 1:
            low, high = rows[i].d if i >= 0 else 1, rows[i + 1].d
            if high <= 2 * low or not _add(rows, max(math.isqrt(low * high), low + 1), row_at):
                break
    return rows


def needed(rungs: Iterable[Rung], targets: Iterable[float] = TARGETS) -> tuple[Needed, ...]:
    """For each target, where the error crosses it for the last time."""
    rows = sorted((rung for rung in rungs if rung.representative), key=lambda rung: rung.d)
    return tuple(_crossing(rows, target) for target in targets)


def _crossing(rows: Sequence[Rung], target: float) -> Needed:
    if not rows:
        return Needed(target, None)
    top, rows = rows[-1], [rung for rung in rows if _tells(rung, target)]
    i = _last_above(rows, target)
    if i == len(rows) - 1 and not _tells(top, target):
        return Needed(target, None, too_few=True, approximate=bool(top.obstacle) and not top.exact)
    if i == len(rows) - 1:
        return Needed(target, None, largest=top.d, approximate=not top.exact)
    low, high = rows[i], rows[i + 1]
    if i < 0 or high.d > 4 * low.d:
        return Needed(target, high.d, at_most=True, approximate=not high.exact)
    # The logarithm of a normal tail falls about in proportion to d.
    share = math.log(_error(low) / target) / math.log(_error(low) / _error(high))
    digits = 2 if target in TARGETS else 3
    d = math.ceil(float(f"{low.d + share * (high.d - low.d):.{digits}g}"))
    return Needed(target, d, approximate=not (low.exact and high.exact))
