"""The simulated error over two parameters, beside the boundary that the analysis derives."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product

from hdasym.clustering.algorithms import find_algorithm
from hdasym.errors import InputError
from hdasym.execution.deadline import OutOfTime, time_limit
from hdasym.execution.workers import Task, Workers
from hdasym.model.reader import at
from hdasym.model.scenario import Range, Scenario
from hdasym.results.derivation import Prediction
from hdasym.results.studies import Phase, PhaseCell
from hdasym.simulation.ladder import dimensions, measure, require_replicates
from hdasym.simulation.trials import Experiment
from hdasym.theory.analysis import Analysis
from hdasym.theory.constants import Undecided

MAX_GRID = 201
_HALVINGS, _LINES_A_STEP, _SECONDS = 6, 3, 5.0
Place = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class _Plane:
    scenario: Scenario
    x: str
    y: str

    def case(self, place: Place) -> Scenario:
        return self.scenario.fix(dict(zip((self.x, self.y), place, strict=True)))

    def prediction(self, place: Place) -> Prediction:
        try:
            with time_limit(_SECONDS):
                analysis = Analysis(self.case(place))
                analysis.validate()
                return analysis.finding().prediction
        except (InputError, Undecided, OutOfTime):
            return "undecided"


@dataclass(frozen=True)
class _Cell(Task[PhaseCell]):
    plane: _Plane
    place: Place
    d: int
    replicates: int
    seed: int
    result_type = PhaseCell

    def identity(self) -> str:
        return repr(self)

    def experiment(self) -> Experiment:
        return Experiment(self.plane.case(self.place), self.d, self.seed)

    def run(self) -> PhaseCell:
        try:
            rung = measure(self.experiment(), self.replicates)
        except InputError:
            rung = None
        x, y = map(float, self.place)
        return PhaseCell(x, y, self.plane.prediction(self.place), rung)


@dataclass(frozen=True)
class _Crossing(Task[tuple[float, float] | None]):
    """Where the prediction flips between two places, if it does."""

    plane: _Plane
    ends: tuple[Place, Place]
    whole: bool  # the parameter that varies takes whole values only

    def run(self) -> tuple[float, float] | None:
        a, b = self.ends
        first, last = map(self.plane.prediction, self.ends)
        if first == last:
            return None
        for _ in range(0 if self.whole else _HALVINGS):
            middle = ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2)
            a, b = (middle, b) if self.plane.prediction(middle) == first else (a, middle)
        return float(a[0] + b[0]) / 2, float(a[1] + b[1]) / 2


def phase(
    scenario: Scenario,
    x: str,
    y: str,
    workers: Workers,
    *,
    d: int | str,
    replicates: int,
    grid: int,
    seed: int,
) -> Phase:
    require_replicates(replicates)
    (d,) = dimensions([d])
    if not 2 <= grid <= MAX_GRID:
        raise InputError(f"grid: it must be from 2 to {MAX_GRID}, not {grid}.")
    if x == y:
        raise InputError(f"x and y: they must be two different parameters, but both are {x!r}.")
    scenario.require_fixed("a phase diagram", varying=(x, y))
    with at(scenario.origin):
        find_algorithm(scenario.algorithm, len(scenario.populations))
    plane, spans = _Plane(scenario, x, y), (scenario.ranges[x], scenario.ranges[y])
    xs, ys = (_steps(span, grid) for span in spans)
    places = list(product(xs, ys))
    tasks = [_Cell(plane, p, d, replicates, seed * len(places) + i) for i, p in enumerate(places)]
    cells = workers.map(tasks, "simulating")
    if not any(cell.rung for cell in cells):
        measure(tasks[len(tasks) // 2].experiment(), 1)  # for its complaint
    known = {place: cell.prediction for place, cell in zip(places, cells, strict=True)}
    crossings = _crossings(plane, known, xs, ys, spans)
    boundary = tuple(point for point in workers.map(crossings, "tracing the boundary") if point)
    return Phase(scenario.title, scenario.text, x, y, d, tuple(cells), boundary, seed)


def _steps(span: Range, count: int) -> list[Fraction]:
    values = (span.low + (span.high - span.low) * Fraction(k, count - 1) for k in range(count))
    return sorted({Fraction(round(value)) if span.integers else value for value in values})


def _crossings(
    plane: _Plane,
    known: dict[Place, Prediction],
    xs: list[Fraction],
    ys: list[Fraction],
    spans: tuple[Range, Range],
) -> list[_Crossing]:
    """Short lines across every grid square whose corners differ, in both directions."""
    lines: dict[tuple[Place, Place], bool] = {}
    for (x0, x1), (y0, y1) in product(pairwise(xs), pairwise(ys)):
        if {known[place] for place in product((x0, x1), (y0, y1))} >= {
            "consistent",
            "inconsistent",
        }:
            for y in _steps(Range(y0, y1, spans[1].integers), _LINES_A_STEP):
                lines[(x0, y), (x1, y)] = spans[0].integers
            for x in _steps(Range(x0, x1, spans[0].integers), _LINES_A_STEP):
                lines[(x, y0), (x, y1)] = spans[1].integers
    return [_Crossing(plane, ends, whole) for ends, whole in lines.items()]
