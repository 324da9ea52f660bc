"""The error over a ladder of dimensions, with exact intervals."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

from hdasym.errors import InputError
from hdasym.execution.workers import Workers
from hdasym.model.expressions import parse
from hdasym.model.finite import MAX_DIMENSION
from hdasym.results.simulation import Needed, Rung
from hdasym.simulation.trials import Counts, Experiment

MAX_REPLICATES = 10**10
MAX_RUNGS = 200
TARGETS = (0.05, 0.01)


def bounds(failures: int, scored: int, unscored: int, tail: float) -> tuple[float, float]:
    """Clopper and Pearson's bounds, each wrong with probability at most `tail`.

    Unscored replicates count as successes for the lower bound and as failures for the upper.
    """
    from scipy.special import betaincinv

    n, most = scored + unscored, failures + unscored
    lower = betaincinv(failures, n - failures + 1, tail) if failures else 0.0
    upper = 1 - betaincinv(n - most, most + 1, tail) if most < n else 1.0
    return float(lower), float(upper)


def as_rung(experiment: Experiment, counts: Counts) -> Rung:
    points = counts.scored * sum(experiment.case.sizes)
    return Rung(
        experiment.d,
        counts.scored,
        counts.failures,
        *bounds(counts.failures, counts.scored, counts.unscored, 0.025),
        counts.misclustered / points if points else 0.0,
        experiment.drawn_by.name,
        counts.unscored,
        counts.wrong_starts,
        counts.ties,
        counts.empty_clusters,
        counts.cycles,
    )


def measure(experiment: Experiment, replicates: int) -> Rung:
    """One rung, in this process."""
    return as_rung(experiment, sum((c.run() for c in experiment.chunks(replicates)), Counts()))


def measure_all(experiments: Sequence[Experiment], replicates: int, workers: Workers) -> list[Rung]:
    if not 1 <= replicates <= MAX_REPLICATES:
        raise InputError(f"replicates: it must be from 1 to {MAX_REPLICATES:,}, not {replicates}.")
    total = sum(-(-replicates // experiment.chunk_size) for experiment in experiments)
    chunks = chain.from_iterable(experiment.chunks(replicates) for experiment in experiments)
    totals = {id(experiment): Counts() for experiment in experiments}
    for chunk, counts in workers.each(chunks, total, "simulating"):
        totals[id(chunk.experiment)] += counts
    return [as_rung(experiment, totals[id(experiment)]) for experiment in experiments]


def dimensions(given: Iterable[int | float | str]) -> list[int]:
    """Dimensions such as 4096, 1e12 or "2**40", each once, in the order given."""
    found = []
    for item in given:
        try:
            value = parse(str(item), {})
        except InputError as error:
            raise InputError(f"dims: {error}") from None
        if not (value.is_Integer and 1 <= value <= MAX_DIMENSION):
            raise InputError(f"dims: a dimension is a whole number from 1 to 2**1000, not {item}.")
        found.append(int(value))
        if len(found) > MAX_RUNGS:
            break
    if not 0 < len(found) <= MAX_RUNGS:
        raise InputError(f"dims: give 1 to {MAX_RUNGS} dimensions, as in 32,4096,2**40.")
    return list(dict.fromkeys(found))


def needed(rungs: Iterable[Rung]) -> tuple[Needed, ...]:
    """For each target, where the error last crosses it."""
    ladder = sorted(rungs, key=lambda rung: rung.d)

    def error(rung: Rung) -> float:  # half a failure is added, so that 0 of 10 is not under 1%
        return (rung.failures + rung.unscored + 0.5) / (rung.replicates + rung.unscored + 1)

    found = []
    for target in TARGETS:
        last = max((i for i, rung in enumerate(ladder) if error(rung) > target), default=-1)
        if last == len(ladder) - 1:
            found.append(Needed(target, None))
            continue
        low, high = ladder[last], ladder[last + 1]
        if last < 0 or (high.failures == 0 and high.d > 4 * low.d):
            found.append(Needed(target, high.d, at_most=True))
            continue
        # The logarithm of a normal tail falls about in proportion to d.
        share = math.log(error(low) / target) / math.log(error(low) / error(high))
        found.append(Needed(target, int(float(f"{low.d + share * (high.d - low.d):.2g}"))))
    return tuple(found)
