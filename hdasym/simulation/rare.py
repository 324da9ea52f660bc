"""The logarithm of the error with its interval, however small the error is."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
from msgspec import structs
lazy from scipy.special import logsumexp, stdtrit

from hdasym.algorithms.base import Floats
from hdasym.common.splitting import Effort
from hdasym.common.workers import Workers
from hdasym.simulation.error_rates import bounds, measure_all
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.records import Rung
from hdasym.simulation.samplers import OutOfReach
from hdasym.simulation.splitting import PATHS, Estimate, Path, Splitting

# By default, a smaller log10 of the error is only bounded: in general, and for a user's function.
FLOOR, OWN_FLOOR = -50.0, -15.0
LEAST_REPLICATES = 250  # fewer buy no less splitting
_OWN_CODE_COST = 8  # a user's function is slow, so its replicates buy this much less splitting
_MARGIN = 5  # decades past the floor at which a run stops, so that its own error does not matter
_ENOUGH_FAILURES = 50  # counting is then good to 0.13 decades
_FEW_FAILURES = 4  # counting is then no better than brief splitting
_LEAST_SCORED = 0.5  # the share of failures that rounding must leave alone, for an estimate
_LEAST_RUNS, _LEAST_CHAINS, _LEAST_STEPS = 8, 16, 32  # the first pass, on each path
_BRIEF = Effort(runs=8, chains=8, steps=16)
_USUAL_RUNS, _MOST_CHAINS, _MOST_STEPS = 16, 128, 128
_USUAL_NORMALS = 2000  # larger replicates get fewer states, so that the time stays bearable
_MOST_NORMALS = 2**16  # in one replicate
_STORED_NORMALS = 2**25  # in one task
_LN10 = math.log(10)


def measure_rare(
    experiment: Experiment, replicates: int = LEAST_REPLICATES, *, floor: float = FLOOR
) -> Rung:
    """One experiment's row with its log10 fields and `exhibited`, computed in this process.

    `replicates` are counted as usual. If few fail, splitting follows, with work in proportion.
    """
    return measure_all_rare([experiment], replicates, Workers(1), floor=floor)[0]


def measure_briefly(experiment: Experiment, counted: Rung, floor: float) -> Rung:
    """A counted row with few failures, made good to a decade or so if that is quick."""
    few = counted.failures < _FEW_FAILURES and counted.representative
    if not (few and counted.exact and experiment.n_normals <= _USUAL_NORMALS):
        return counted
    task = Splitting(experiment, PATHS[0], 0, _BRIEF, (floor - 1) * _LN10)
    return _pooled(_counted(experiment, counted), task.run(), floor)


def measure_all_rare(
    experiments: Sequence[Experiment], replicates: int, workers: Workers, *, floor: float = FLOOR
) -> list[Rung]:
    """The same for each experiment, with the work shared among the workers."""
    experiments = [_exact_if_affordable(experiment) for experiment in experiments]
    counts = measure_all(experiments, replicates, workers)
    counted = list(map(_counted, experiments, counts, strict=True))

    deepest = (floor - _MARGIN) * _LN10

    def split(plans: Mapping[int, tuple[Path, float]], budget: int) -> dict[int, list[Estimate]]:
        """The runs of each experiment i, given a path and the depth at which to stop."""
        tasks = {i: _tasks(experiments[i], budget, *plan) for i, plan in plans.items()}
        results = iter(workers.map([*chain.from_iterable(tasks.values())], "splitting"))
        return {i: [x for _ in own for x in next(results)] for i, own in tasks.items()}

    # A cheap first pass tries each path, for as long as it can beat the best one so far.
    rare = [i for i, x in enumerate(counted) if not x.obstacle and x.failures < _ENOUGH_FAILURES]
    rows, best, plans = counted.copy(), dict.fromkeys(rare, -math.inf), {}
    for path in PATHS:
        trials = {i: (path, max(deepest, best[i] - _LN10)) for i in rare}
        for i, estimates in split(trials, LEAST_REPLICATES).items():
            if (typical := _typical(estimates)) > best[i]:
                best[i], plans[i] = typical, (path, deepest)
                rows[i] = _pooled(counted[i], estimates, floor)
    if replicates > LEAST_REPLICATES:
        above_floor = {i: plan for i, plan in plans.items() if rows[i].log10_upper != floor}
        for i, estimates in split(above_floor, replicates).items():
            rows[i] = _pooled(counted[i], estimates, floor)
    return rows


def _typical(estimates: Sequence[Estimate]) -> float:
    """The median estimate. Every path is right on average, so the highest median misses least."""
    return float(np.median([-math.inf if x.log_error is None else x.log_error for x in estimates]))


def _exact_if_affordable(experiment: Experiment) -> Experiment:
    """The experiment with an exact sampler, where `auto` chose the approximate one for speed."""
    if experiment.sampler == "auto" and experiment.drawn_by.name == "matched":
        with suppress(OutOfReach):
            exact = replace(experiment, sampler="exact")
            if exact.n_normals <= _MOST_NORMALS:
                return exact
    return experiment


def _counted(experiment: Experiment, row: Rung) -> Rung:
    """The row with the logarithms of its counts, or with the reason that it can have none."""
    if not row.exact:
        obstacle = "the sampler is approximate, and says nothing about tails"
    elif row.failures < _ENOUGH_FAILURES and experiment.sources:
        obstacle = "splitting cannot steer populations given from Python"
    elif row.failures < _ENOUGH_FAILURES and experiment.n_normals > _MOST_NORMALS:
        obstacle = f"a replicate takes over {_MOST_NORMALS} random numbers, too many for splitting"
    else:
        names = ("error", "lower", "upper")
        logs = {f"log10_{name}": math.log10(x) for name in names if (x := getattr(row, name))}
        return structs.replace(row, exhibited=row.failures, **logs)
    return structs.replace(row, exhibited=row.failures * row.exact, obstacle=obstacle)


def _tasks(experiment: Experiment, replicates: int, path: Path, deepest: float) -> list[Splitting]:
    """The runs that `replicates` buy. Work goes first into longer chains, which lose less."""
    if experiment.runs_own_code and replicates <= LEAST_REPLICATES:
        return [Splitting(experiment, path, 0, _BRIEF, deepest)]
    n, cost = experiment.n_normals, _OWN_CODE_COST if experiment.runs_own_code else 1
    work = max(replicates / LEAST_REPLICATES / cost * min(_USUAL_NORMALS / n, 1), 1)
    # The states of one stage, over all runs; and the most that a task can store.
    states, room = int(work * _LEAST_RUNS * _LEAST_CHAINS * _LEAST_STEPS), _STORED_NORMALS // n
    each = min(states // _USUAL_RUNS, room)
    steps = min(max(each // _LEAST_CHAINS, _LEAST_STEPS), _MOST_STEPS)
    chains = min(max(each // steps, _LEAST_CHAINS), _MOST_CHAINS)
    together = min(_LEAST_RUNS, room // (steps * chains))
    # The first pass keeps its own random numbers, as the choice of a path depends on them.
    first = int(replicates > LEAST_REPLICATES) * _LEAST_RUNS
    indices = range(first, first + round(states / (steps * chains * together)))
    effort = Effort(together, chains, steps)
    return [Splitting(experiment, path, i, effort, deepest) for i in indices]


def _pooled(row: Rung, estimates: Sequence[Estimate], floor: float) -> Rung:
    """The counted row, with the runs' estimate in its log10 fields if they found one."""
    row = structs.replace(row, exhibited=row.failures + sum(x.exhibited for x in estimates))
    found = [x for x in estimates if x.log_error is not None]
    if len(found) <= len(estimates) / 2:  # failures are not common at any inflation
        return row
    logs = np.array([x.log_error for x in found], float)
    mean, lower, upper = (min(x / _LN10, 0.0) for x in _mean_with_interval(logs, len(estimates)))
    if row.log10_lower is not None and upper < row.log10_lower - 1:  # counting saw what they lost
        return row
    if mean < floor:
        return row if row.unscored else structs.replace(row, log10_upper=floor)
    top = _counted_bound(row)
    # As in counting, an unscored replicate is a success for the lower end only.
    scored = float(np.average([x.scored for x in found], weights=np.exp(logs - logs.max())))
    return structs.replace(
        row,
        log10_error=min(mean, top) if scored >= _LEAST_SCORED and not row.unscored else None,
        log10_lower=min(lower, top) + math.log10(scored) if scored else row.log10_lower,
        log10_upper=row.log10_upper if row.unscored else min(upper, top),
    )


def _counted_bound(row: Rung) -> float:
    """log10 of a bound from the counts, so cautious that it takes nothing from the 95%."""
    return math.log10(bounds(row.failures, row.replicates, row.unscored, 1e-4)[1])


def _mean_with_interval(logs: Floats, runs: int) -> tuple[float, float, float]:
    """The log of the mean of `runs` estimates, and its 95% interval. Those not in `logs` are 0.

    A run's estimate is a product of many factors, so about log-normal. Cox's interval for a
    log-normal mean allows for the large values that a few runs miss. It is widened to hold the same
    range around the plain mean.
    """
    n, variance = len(logs), float(logs.var(ddof=1))
    mean = float(logsumexp(logs)) - math.log(runs)
    fitted = float(logs.mean()) + variance / 2 + math.log(n / runs)
    spread = variance / n + variance**2 / (2 * (n - 1)) + (1 / n - 1 / runs)
    half = float(stdtrit(n - 1, 0.975)) * math.sqrt(spread)
    return mean, min(mean, fitted) - half, max(mean, fitted) + half
