"""`simulate`: the error of one case against d."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hdasym.algorithms.own import Function, as_method
from hdasym.algorithms.registry import CLASSIFIERS, find_algorithm
from hdasym.common.errors import InputError
from hdasym.common.workers import Workers
from hdasym.model.reader import at, from_document
from hdasym.model.scenario import Scenario
from hdasym.simulation.clusterers import Clusterer, with_clusterer
from hdasym.simulation.custom import DataSampler, Source
from hdasym.simulation.error_rates import dimensions, measure_all, require_replicates
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.needed import needed, refined, refined_rare, require_target
from hdasym.simulation.rare import FLOOR, OWN_FLOOR, measure_all_rare
from hdasym.simulation.records import Simulation
from hdasym.simulation.samplers import SAMPLERS

_USUAL_DIMENSIONS = [4**k for k in range(2, 13)]


def simulate(
    case: Scenario,
    workers: Workers,
    *,
    dims: Iterable[int | float | str] | None,
    replicates: int,
    seed: int,
    sampler: str = "auto",
    clusterer: Clusterer | None = None,
    rare: bool = False,
    target: float | None = None,
) -> Simulation:
    """The error of a case at each of `dims`, and the dimension needed for a small one.

    With `rare`, tiny errors are measured by splitting. A `target` error implies that.
    """
    require_target(target)
    case.require_fixed("a simulation")
    require_replicates(replicates)
    if sampler not in SAMPLERS:
        raise InputError(f"sampler: {sampler!r} is unknown. Use one of: {', '.join(SAMPLERS)}.")
    given = None if dims is None else dimensions(dims)
    with at(case.origin):
        if clusterer is None:
            find_algorithm(case.method, len(case.sizes), min(case.sizes))
        else:
            case = with_clusterer(case, clusterer)
        template = Experiment(case, 1, seed, sampler, clusterer=clusterer)
        experiments = [replace(template, d=d) for d in given or _drawable(template)]
        for experiment in experiments:
            experiment.prepare()
    classifies = case.algorithm in CLASSIFIERS
    floor = OWN_FLOOR if template.runs_own_code else FLOOR
    if target is not None:
        target = float(target)
        floor = min(floor, math.log10(target) - 10)
        rows = measure_all_rare(experiments, replicates, workers, floor=floor)
        more = refined_rare(template, rows, replicates, target, workers)
        return Simulation(
            case.title, case.text, tuple(rows), needed(more, [target]), seed, classifies
        )
    measure = partial(measure_all_rare, floor=floor) if rare else measure_all
    rows = measure(experiments, replicates, workers)
    # Someone who gives one dimension does not want a search for the dimension needed.
    more = refined(template, rows, replicates) if len(rows) > 1 and clusterer is None else rows
    return Simulation(case.title, case.text, tuple(rows), needed(more), seed, classifies)


def _drawable(template: Experiment) -> list[int]:
    """The usual dimensions at which the blocks fit and a sampler applies."""
    found = []
    for d in _USUAL_DIMENSIONS:
        with suppress(InputError):
            found += [d] * bool(replace(template, d=d).drawn_by)
    return found or _USUAL_DIMENSIONS[-1:]  # so that the error message says why it fails


def simulate_sources(
    sources: Sequence[Source],
    workers: Workers,
    *,
    kernel: str,
    algorithm: str | Function,
    start: str,
    replicates: int,
    seed: int,
) -> Simulation:
    """The error for populations given from Python, at their own d."""
    require_replicates(replicates)
    if not (isinstance(sources, Sequence) and all(isinstance(x, Source) for x in sources)):
        raise InputError("sources: give a list with one hdasym.Source for each class.")
    tables = [{"n": int(source.n)} for source in sources]
    document = {"kernel": kernel, "start": start, "population": tables}
    case = from_document(document, "populations given from Python")
    case = case.with_algorithm(as_method(algorithm, case.sizes))
    experiment = Experiment(case, DataSampler(sources).d, seed, sources=tuple(sources))
    experiment.prepare()
    rows = measure_all([experiment], replicates, workers)
    return Simulation(
        case.title, "", tuple(rows), needed(rows), seed, case.algorithm in CLASSIFIERS
    )
