"""What the studies ask of a scenario before they simulate it."""

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.model.reader import at
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.constants import Undecided
from hdasym.theory.records import Prediction
from hdasym.theory.rules import RULES
lazy from hdasym.algorithms.registry import find_algorithm

_SECONDS = 10.0


def require_algorithm(scenario: Scenario) -> None:
    """Refuse an algorithm that is unknown, or cannot make this many clusters."""
    name, n_classes = scenario.algorithm, len(scenario.populations)
    if name not in RULES or n_classes > 2:  # otherwise the answer is known, without loading Numba
        with at(scenario.origin):
            find_algorithm(name, n_classes)


def predict(case: Scenario) -> tuple[Prediction, float | None]:
    """The prediction and the limit of ρ, as far as the analysis finds them in good time."""
    try:
        with time_limit(_SECONDS), at(case.origin):
            analysis = Analysis(case)
            analysis.validate()
            return analysis.finding().prediction, analysis.rho()
    except Undecided, OutOfTime:
        return "undecided", None
