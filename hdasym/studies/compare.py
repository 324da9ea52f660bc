"""Kernels and algorithms for one scenario, ranked by prediction and by the dimension needed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from hdasym.algorithms.own import Function, as_method
from hdasym.algorithms.registry import ALGORITHMS, CLASSIFIERS
from hdasym.algorithms.replicates import Algorithm
from hdasym.common.errors import InputError
from hdasym.common.workers import Task, Workers
from hdasym.model.reader import variant
from hdasym.model.scenario import Scenario
from hdasym.simulation.error_rates import require_replicates
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.needed import needed, refined
from hdasym.studies.records import MethodComparison, RankedMethod
from hdasym.theory.prediction import prediction_and_rho, require_algorithm

KERNELS = ("linear", "polynomial(2)", "polynomial(3)", "polynomial(4)", "gaussian(1/d)")
_PREDICTIONS = ("consistent", "undecided", "inconsistent")


@dataclass(frozen=True)
class _MethodTask(Task[RankedMethod]):
    """The prediction and the dimension needed, for one kernel and algorithm."""

    case: Scenario
    replicates: int
    seed: int
    result_type = RankedMethod

    def identity(self) -> str | None:
        return None if self.case.own_algorithm else repr(self)

    def run(self) -> RankedMethod:
        prediction, rho = prediction_and_rho(self.case)
        # One seed for all: every method meets the same data, which sharpens the ranking.
        rungs = refined(Experiment(self.case, 1, self.seed), [], self.replicates, thorough=True)
        return RankedMethod(
            self.case.kernel.text, self.case.algorithm, prediction, rho, needed(rungs), tuple(rungs)
        )


def compare(
    scenario: Scenario,
    workers: Workers,
    *,
    kernels: Sequence[str] | None,
    algorithms: Sequence[str | Function] | None,
    also: Sequence[str | Algorithm] = (),
    replicates: int,
    seed: int,
) -> MethodComparison:
    """Rank every pair of a kernel and an algorithm. None stands for the usual choice.

    The algorithms in `also` are added to that choice.
    """
    for name, chosen in (("kernels", kernels), ("algorithms", algorithms)):
        if chosen is not None and (isinstance(chosen, str) or callable(chosen) or len(chosen) == 0):
            raise InputError(f"{name}: give a list of one or more, not {chosen!r}.")
    require_replicates(replicates)
    scenario.require_fixed("a comparison")
    methods = [as_method(x, scenario.sizes) for x in algorithms or _rivals(scenario)]
    pairs = product(kernels or (*KERNELS, scenario.kernel.text), [*methods, *also])
    cases = [variant(scenario, kernel=kernel).with_algorithm(method) for kernel, method in pairs]
    for case in (scenario, *cases):
        require_algorithm(case)
    distinct = {(case.kernel.expression, case.method): case for case in reversed(cases)}
    tasks = [_MethodTask(case, replicates, seed) for case in reversed(distinct.values())]
    ranking = sorted(workers.map(tasks, "comparing"), key=_rank)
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
