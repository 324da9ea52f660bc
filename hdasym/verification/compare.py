"""Kernels and algorithms for one scenario, ranked by prediction and by the dimension needed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from hdasym.clustering.algorithms import ALGORITHMS, find_algorithm
from hdasym.execution.deadline import OutOfTime, time_limit
from hdasym.execution.workers import Task, Workers
from hdasym.model.reader import at, variant
from hdasym.model.scenario import Scenario
from hdasym.results.derivation import Prediction
from hdasym.results.studies import Comparison, Contender
from hdasym.simulation.ladder import require_replicates
from hdasym.simulation.needed import needed, refined
from hdasym.simulation.trials import Experiment
from hdasym.theory.analysis import Analysis
from hdasym.theory.constants import Undecided

KERNELS = ("linear", "polynomial(2)", "polynomial(3)", "polynomial(4)", "gaussian(1/d)")
_SECONDS = 10.0
_PREDICTIONS = ("consistent", "undecided", "inconsistent")


@dataclass(frozen=True)
class _Trial(Task[Contender]):
    case: Scenario
    replicates: int
    seed: int
    result_type = Contender

    def identity(self) -> str:
        return repr(self)

    def run(self) -> Contender:
        prediction: Prediction = "undecided"
        rho = None
        try:
            with time_limit(_SECONDS), at(self.case.origin):
                analysis = Analysis(self.case)
                analysis.validate()
                prediction, rho = analysis.finding().prediction, analysis.rho()
        except (Undecided, OutOfTime):
            pass
        # One seed for all: every contender meets the same data, which sharpens the ranking.
        rungs = refined(Experiment(self.case, 1, self.seed), [], self.replicates, thorough=True)
        return Contender(
            self.case.kernel.text, self.case.algorithm, prediction, rho, needed(rungs), tuple(rungs)
        )


def compare(
    scenario: Scenario,
    workers: Workers,
    *,
    kernels: Sequence[str] | None,
    algorithms: Sequence[str] | None,
    replicates: int,
    seed: int,
) -> Comparison:
    require_replicates(replicates)
    scenario.require_fixed("a comparison")
    k = len(scenario.populations)
    algorithms = algorithms or [n for n, a in ALGORITHMS.items() if (a.most_clusters or k) >= k]
    pairs = product(kernels or (*KERNELS, scenario.kernel.text), algorithms)
    cases = [variant(scenario, kernel=kernel, algorithm=algorithm) for kernel, algorithm in pairs]
    with at(scenario.origin):
        for case in (scenario, *cases):
            find_algorithm(case.algorithm, k)
    distinct = {(case.kernel.expression, case.algorithm): case for case in reversed(cases)}
    trials = [_Trial(case, replicates, seed) for case in reversed(distinct.values())]
    ranking = sorted(workers.map(trials, "comparing"), key=_rank)
    return Comparison(scenario.title, scenario.text, tuple(ranking), seed)


def _rank(contender: Contender) -> tuple[float, ...]:
    last_error = contender.rungs[-1].upper if contender.rungs else 1.0
    dimensions = (need.d or math.inf for need in contender.needed)
    return (_PREDICTIONS.index(contender.prediction), *dimensions, last_error)
