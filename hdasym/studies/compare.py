"""Kernels and algorithms for one scenario, ranked by prediction and by the dimension needed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from msgspec.structs import replace

from hdasym.algorithms.own import Function, as_method
from hdasym.algorithms.registry import ALGORITHMS, CLASSIFIERS
from hdasym.algorithms.replicates import Algorithm
from hdasym.common.errors import InputError
from hdasym.common.workers import Task, Workers
from hdasym.model.reader import variant
from hdasym.model.scenario import Scenario, number_text
from hdasym.simulation.error_rates import require_replicates
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.needed import needed, refined, refined_rare, require_target
from hdasym.studies.convergence import with_predictions
from hdasym.studies.records import CURVES_SHOWN, MethodComparison, RankedMethod
from hdasym.studies.tuning import (
    FAMILIES,
    kernel_text,
    require_fixed_populations,
    tuned,
    with_free_names,
)
from hdasym.theory.prediction import prediction_and_rho, require_algorithm

KERNELS = ("linear", "polynomial(2)", "polynomial(3)", "polynomial(4)", "gaussian(1/d)")
_PREDICTIONS = ("consistent", "undecided", "inconsistent")


@dataclass(frozen=True)
class _MethodTask(Task[RankedMethod]):
    """The prediction and the dimension needed, for one kernel and algorithm.

    Any parameters of the kernel that have a range are chosen first.
    """

    family: Scenario
    replicates: int
    seed: int
    target: float | None
    result_type = RankedMethod

    def identity(self) -> str | None:
        return None if self.family.own_algorithm else repr(self)

    def run(self) -> RankedMethod:
        # The choice has draws of its own, so that its luck does not enter the ranking.
        case = tuned(self.family, self.seed + 1) if self.family.ranges else self.family
        prediction, rho = prediction_and_rho(case)
        # One seed for all: every method meets the same data, which sharpens the ranking.
        template = Experiment(case, 1, self.seed)
        rungs = refined(template, [], self.replicates, thorough=True)
        needs = needed(rungs)
        if self.target and prediction != "inconsistent":
            rungs = refined_rare(template, rungs, self.replicates, self.target, Workers(1))
        if self.target:
            needs = (*needed(rungs, [self.target]), *needs)
        chosen = {name: number_text(case.values[name]) for name in self.family.ranges}
        kernel = kernel_text(self.family, case)
        return RankedMethod(kernel, case.algorithm, prediction, rho, needs, tuple(rungs), chosen)


def compare(
    scenario: Scenario,
    workers: Workers,
    *,
    kernels: Sequence[str] | None,
    algorithms: Sequence[str | Function] | None,
    also: Sequence[str | Algorithm] = (),
    replicates: int,
    seed: int,
    tune: bool = False,
    target: float | None = None,
) -> MethodComparison:
    """Rank every pair of a kernel and an algorithm. None stands for the usual choice.

    The algorithms in `also` are added to that choice. With `tune`, a name in a kernel that means
    nothing yet is a parameter to choose. The ranking is by the d needed for `target`, or for 5%.
    """
    for name, chosen in (("kernels", kernels), ("algorithms", algorithms)):
        if chosen is not None and (isinstance(chosen, str) or callable(chosen) or len(chosen) == 0):
            raise InputError(f"{name}: give a list of one or more, not {chosen!r}.")
    require_replicates(replicates)
    require_target(target)
    require_fixed_populations(scenario)
    texts = kernels or (*(FAMILIES if tune else KERNELS), scenario.kernel.text)
    families = [
        with_free_names(scenario, x) if tune else variant(scenario, kernel=x) for x in texts
    ]
    if tune and not any(family.ranges for family in families):
        raise InputError("tune: no kernel has a parameter to choose. Write gaussian(b/d), say.")
    methods = [as_method(x, scenario.sizes) for x in algorithms or _rivals(scenario)]
    cases = [family.with_algorithm(x) for family, x in product(families, [*methods, *also])]
    for case in (scenario, *cases):
        require_algorithm(case)
    distinct = {(case.kernel.expression, case.method): case for case in reversed(cases)}
    tasks = [_MethodTask(case, replicates, seed, target) for case in reversed(distinct.values())]
    found = zip(workers.map(tasks, "comparing"), tasks, strict=True)
    ranking: list[RankedMethod] = []
    for method, task in sorted(found, key=lambda pair: _rank(pair[0])):
        if len(ranking) < CURVES_SHOWN:
            rungs = with_predictions(task.family.fix(method.chosen), method.rungs, workers)
            method = replace(method, rungs=rungs)
        ranking.append(method)
    return MethodComparison(scenario.title, scenario.text, tuple(ranking), seed)


def _rivals(scenario: Scenario) -> list[str]:
    """The algorithms that do the same job as the scenario's, and take its classes."""
    kind, sizes = (
        CLASSIFIERS if scenario.algorithm in CLASSIFIERS else ALGORITHMS,
        scenario.sizes,
    )
    return [name for name, x in kind.items() if x.takes(len(sizes)) and x.least_size <= min(sizes)]


def _rank(method: RankedMethod) -> tuple[float, ...]:
    last_error = method.rungs[-1].upper if method.rungs else 1.0
    dimensions = (need.d or math.inf for need in method.needed)
    return (_PREDICTIONS.index(method.prediction), *dimensions, last_error)
