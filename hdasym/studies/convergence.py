"""A simulation's rows beside the analysis's prediction. Neither is computed from the other."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from msgspec.structs import replace

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.common.errors import InputError
from hdasym.common.workers import Task, Workers
from hdasym.model.scenario import Scenario
from hdasym.simulation.records import Rung, Simulation
from hdasym.theory.analysis import Analysis
from hdasym.theory.decay import decay
from hdasym.theory.errors import Undecided
from hdasym.theory.predicted import PredictedError
from hdasym.theory.prediction import MOST_SECONDS, predict

_BELOW = 10  # decades


@lru_cache(maxsize=4)
def _analysed(case: Scenario) -> PredictedError | None:
    with suppress(InputError, Undecided, OutOfTime), time_limit(MOST_SECONDS):
        analysis = Analysis(case)
        analysis.validate()
        return PredictedError(analysis, predict(analysis))
    return None


@dataclass(frozen=True)
class Predict(Task[float | None]):
    """The task of predicting a case's error at one d, down to 10^`floor` if that is given."""

    case: Scenario
    d: int
    floor: float | None = None

    def run(self) -> float | None:
        error = _analysed(self.case)
        return error.at(self.d, floor=self.floor) if error else None


def with_predictions(case: Scenario, rungs: Sequence[Rung], workers: Workers) -> tuple[Rung, ...]:
    """The rows with `predicted` filled in. It is followed into the tail where they are."""
    tasks = [Predict(case, rung.d, _floor(rung)) for rung in rungs]
    errors = workers.map(tasks, "predicting")
    return tuple(replace(rung, predicted=x) for rung, x in zip(rungs, errors, strict=True))


def _floor(rung: Rung) -> float | None:
    """Well below a tiny error that was measured. The floor only limits the work."""
    return rung.log10_error - _BELOW if rung.by_splitting and rung.log10_error else None


def beside_analysis(case: Scenario, result: Simulation, workers: Workers) -> Simulation:
    """The simulation of a case, with what the analysis predicts for it."""
    if (error := _analysed(case)) is None:
        return result
    rows, order = with_predictions(case, result.rows, workers), decay(error.analysis, error.finding)
    return replace(result, rows=rows, limit_error=error.limit, decay=order)
