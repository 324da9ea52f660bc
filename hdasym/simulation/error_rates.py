"""The simulated error at given dimensions, with exact intervals."""

from collections.abc import Iterable, Sequence
from itertools import chain

from hdasym.common.errors import InputError, require_whole
from hdasym.common.quantiles import beta_quantile
from hdasym.common.workers import Workers
from hdasym.model.documents import at
from hdasym.model.expressions import parse, timed_reading
from hdasym.model.finite import MAX_DIMENSION
from hdasym.simulation.experiments import Counts, Experiment
from hdasym.simulation.records import Rung

MAX_REPLICATES = 10**10
MAX_DIMENSIONS = 200


def bounds(failures: int, scored: int, unscored: int, tail: float) -> tuple[float, float]:
    """Clopper and Pearson's bounds, each wrong with probability at most `tail`.

    Unscored replicates count as successes for the lower bound and as failures for the upper.
    """
    n, most = scored + unscored, failures + unscored
    lower = beta_quantile(failures, n - failures + 1, tail) if failures else 0.0
    upper = beta_quantile(most + 1, n - most, tail, upper=True) if most < n else 1.0
    return lower, upper


def _as_rung(experiment: Experiment, counts: Counts) -> Rung:
    points = counts.scored * experiment.algorithm.n_labelled(experiment.case.sizes)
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
    """The error of one experiment, simulated in this process."""
    return _as_rung(experiment, sum((c.run() for c in experiment.chunks(replicates)), Counts()))


def measure_all(experiments: Sequence[Experiment], replicates: int, workers: Workers) -> list[Rung]:
    """The error of each experiment, with the chunks of all of them shared among the workers."""
    require_replicates(replicates)
    total = sum(-(-replicates // experiment.chunk_size) for experiment in experiments)
    chunks = chain.from_iterable(experiment.chunks(replicates) for experiment in experiments)
    totals = {id(experiment): Counts() for experiment in experiments}
    for chunk, counts in workers.each(chunks, total, "simulating"):
        totals[id(chunk.experiment)] += counts
    return [_as_rung(experiment, totals[id(experiment)]) for experiment in experiments]


def require_replicates(replicates: int) -> None:
    require_whole("replicates", replicates, 1, MAX_REPLICATES)


def dimensions(given: Iterable[int | float | str] | int | float) -> list[int]:
    """Dimensions such as 4096, 1e12 or "2**40", each once, in the order given.

    One number, or text with commas, will do as well.
    """
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [item for item in str(given).split(",") if item.strip()]
    found = []
    for item in given:
        with at("dims"), timed_reading():
            value = parse(str(item), {})
        if not (value.is_Integer and 1 <= value <= MAX_DIMENSION):
            raise InputError(f"dims: a dimension is a whole number from 1 to 2**1000, not {item}.")
        found.append(int(value))
        if len(found) > MAX_DIMENSIONS:
            break
    if not 0 < len(found) <= MAX_DIMENSIONS:
        raise InputError(f"dims: give 1 to {MAX_DIMENSIONS} dimensions, as in 32,4096,2**40.")
    return list(dict.fromkeys(found))
