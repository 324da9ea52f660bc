"""The simulated error over two parameters, beside the boundary that the analysis derives."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product

from hdasym.common.errors import InputError, require_whole
from hdasym.common.workers import Task, Workers
from hdasym.model.scenario import Range, Scenario
from hdasym.simulation.error_rates import dimensions, measure, require_replicates
from hdasym.simulation.experiments import Experiment
from hdasym.studies.records import BoundaryPoint, Phase, PhaseCell
from hdasym.theory.prediction import prediction_and_rho, require_algorithm
from hdasym.theory.records import Prediction

MAX_GRID = 201
_HALVINGS = 5  # bisection steps that locate the boundary between two points
_LINES_A_STEP = 3  # a grid square is cut in quarters, so three lines cross it each way
type Point = tuple[Fraction, Fraction]
_BOTH = frozenset({"consistent", "inconsistent"})


@dataclass(frozen=True)
class _Plane:
    """A scenario in which only the parameters x and y vary."""

    scenario: Scenario
    x: str
    y: str

    def case(self, point: Point) -> Scenario:
        return self.scenario.fix(dict(zip((self.x, self.y), point, strict=True)))

    def prediction(self, point: Point) -> Prediction:
        try:
            return prediction_and_rho(self.case(point))[0]
        except InputError:
            return "undecided"


@dataclass(frozen=True)
class _Cell(Task[PhaseCell]):
    """The simulation and the prediction at one grid point."""

    plane: _Plane
    point: Point
    d: int
    replicates: int
    seed: int
    result_type = PhaseCell

    def identity(self) -> str | None:
        return None if self.plane.scenario.own_algorithm else repr(self)

    def experiment(self) -> Experiment:
        return Experiment(self.plane.case(self.point), self.d, self.seed)

    def run(self) -> PhaseCell:
        try:
            rung = measure(self.experiment(), self.replicates)
        except InputError:
            rung = None
        x, y = map(float, self.point)
        return PhaseCell(x, y, self.plane.prediction(self.point), rung)


@dataclass(frozen=True)
class _Crossing(Task[BoundaryPoint | None]):
    """Where the prediction flips between two points, if it does."""

    plane: _Plane
    ends: tuple[Point, Point]
    whole: bool  # the parameter that varies takes whole values only

    def run(self) -> BoundaryPoint | None:
        a, b = self.ends
        first, last = map(self.plane.prediction, self.ends)
        if {first, last} != _BOTH:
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
    """The error at dimension d on a grid over the ranges of the parameters x and y."""
    require_replicates(replicates)
    (d,) = dimensions([d])
    require_whole("grid", grid, 2, MAX_GRID)
    if x == y:
        raise InputError(f"x and y: they must be two different parameters, but both are {x!r}.")
    scenario.require_fixed("a phase diagram", varying=(x, y))
    require_algorithm(scenario)
    for name in (name for name in (x, y) if not scenario.ranges[name].bounded):
        raise InputError(f"parameters.{name}: a phase diagram needs a range with two finite ends.")
    plane, spans = _Plane(scenario, x, y), (scenario.ranges[x], scenario.ranges[y])
    xs, ys = (_steps(span, grid) for span in spans)
    points = list(product(xs, ys))
    tasks = [_Cell(plane, p, d, replicates, seed * len(points) + i) for i, p in enumerate(points)]
    cells = workers.map(tasks, "simulating")
    if not any(cell.rung for cell in cells):
        measure(tasks[len(tasks) // 2].experiment(), 1)  # raises the error that every cell met
    known = {point: cell.prediction for point, cell in zip(points, cells, strict=True)}
    boundary, segments = _trace([*_squares(plane, known, xs, ys)], workers)
    return Phase(scenario.title, scenario.text, x, y, d, tuple(cells), boundary, seed, segments)


def _steps(span: Range, count: int) -> list[Fraction]:
    values = (span.low + (span.high - span.low) * Fraction(k, count - 1) for k in range(count))
    return sorted({Fraction(round(value)) if span.integers else value for value in values})


def _squares(
    plane: _Plane, known: dict[Point, Prediction], xs: list[Fraction], ys: list[Fraction]
) -> Iterator[list[_Crossing]]:
    """The sides of the quarters of every grid square whose corners differ."""
    whole = [plane.scenario.ranges[name].integers for name in (plane.x, plane.y)]
    for square in product(pairwise(xs), pairwise(ys)):
        if {known[point] for point in product(*square)} >= _BOTH:
            across, up = (_steps(Range(*square[i], whole[i]), _LINES_A_STEP) for i in (0, 1))
            for (x0, x1), (y0, y1) in product(pairwise(across), pairwise(up)):
                level = [_Crossing(plane, ((x0, y), (x1, y)), whole[0]) for y in (y0, y1)]
                upright = [_Crossing(plane, ((x, y0), (x, y1)), whole[1]) for x in (x0, x1)]
                yield [level[0], upright[0], level[1], upright[1]]


def _trace(
    squares: list[list[_Crossing]], workers: Workers
) -> tuple[tuple[BoundaryPoint, ...], tuple[tuple[BoundaryPoint, BoundaryPoint], ...]]:
    """Marching squares: the boundary enters a square by one side and leaves by another."""
    sides = {side.ends: side for square in squares for side in square}
    crossings = dict(
        zip(sides, workers.map([*sides.values()], "tracing the boundary"), strict=True)
    )
    segments: list[tuple[BoundaryPoint, BoundaryPoint]] = []
    for square in squares:
        met = [crossing for side in square if (crossing := crossings[side.ends])]
        segments += zip(met[::2], met[1::2], strict=False)
    return tuple(filter(None, crossings.values())), tuple(segments)
