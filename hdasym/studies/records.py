"""Results that set many simulations side by side."""

import msgspec

from hdasym.common.records import Record, Result, Table, show_dimension
from hdasym.simulation.records import Needed, Rung, rung_notes
from hdasym.theory.records import Prediction, beside_whole

CURVES_SHOWN = 6  # the best methods, whose curves are predicted and drawn

type BoundaryPoint = tuple[float, float]


class PhaseCell(Record, frozen=True):
    """One grid point. `rung` is None where the parameters describe no population."""

    x: float
    y: float
    prediction: Prediction
    rung: Rung | None


class Phase(Result, frozen=True):
    """The error over two parameters at one d.

    `boundary` has points where the prediction flips, and `segments` join those that are neighbours.
    """

    title: str
    scenario: str
    x: str
    y: str
    d: int
    cells: tuple[PhaseCell, ...]
    boundary: tuple[BoundaryPoint, ...]
    seed: int
    segments: tuple[tuple[BoundaryPoint, BoundaryPoint], ...] = ()

    def headline(self) -> str:
        return (
            f"At d = {show_dimension(self.d)} the error is under 5% at "
            f"{sum(self._low(cell) for cell in self.cells)} of {len(self.cells)} grid points; "
            f"the analysis predicts consistency at {len(self._where('consistent'))}."
        )

    def tables(self) -> list[Table]:
        groups = {p: self._where(p) for p in ("consistent", "inconsistent", "undecided")}
        rows = tuple((p, len(g), sum(map(self._low, g))) for p, g in groups.items() if g)
        return [Table("Grid points", ("prediction", "points", "error under 5%"), rows)]

    def notes(self) -> list[str]:
        return rung_notes(tuple(cell.rung for cell in self.cells if cell.rung))

    def _where(self, prediction: str) -> list[PhaseCell]:
        return [cell for cell in self.cells if cell.prediction == prediction]

    @staticmethod
    def _low(cell: PhaseCell) -> bool:
        return cell.rung is not None and cell.rung.error is not None and cell.rung.error < 0.05


class RankedMethod(Record, frozen=True):
    """One kernel and algorithm, with its simulated errors and the dimensions that it needs."""

    kernel: str
    algorithm: str
    prediction: Prediction
    rho: float | None
    needed: tuple[Needed, ...]
    rungs: tuple[Rung, ...]
    chosen: dict[str, str] = msgspec.field(default_factory=dict)  # the kernel's tuned parameters


class MethodComparison(Result, frozen=True):
    """Kernels and algorithms for one scenario, best first."""

    title: str
    scenario: str
    ranking: tuple[RankedMethod, ...]
    seed: int

    def headline(self) -> str:
        best = self.ranking[0]
        if best.prediction != "consistent":
            return "No kernel and algorithm tried is predicted to be consistent."
        return (
            f"Best: {best.kernel} with {best.algorithm}. "
            f"Dimension needed for {best.needed[0].level} error: {best.needed[0]}."
        )

    def tables(self) -> list[Table]:
        levels = tuple(f"d for {need.level} error" for need in self.ranking[0].needed)
        rows = tuple(
            (c.kernel, c.algorithm, c.prediction, beside_whole(c.rho), *map(str, c.needed))
            for c in self.ranking
        )
        return [Table("Ranking", ("kernel", "algorithm", "prediction", "ρ", *levels), rows)]

    def notes(self) -> list[str]:
        return rung_notes(tuple(rung for c in self.ranking for rung in c.rungs))


class FigureCell(Record, frozen=True):
    """One point of Egashira, Yata and Aoshima's Figure 1. Degree 1 is k-means."""

    setting: str
    degree: int
    d: int
    replicates: int
    failures: int
    lower: float
    upper: float
    sampler: str
    predicted: float | None = None


class FigureCurve(Record, frozen=True):
    """What the analysis says of one curve of Figure 1."""

    setting: str
    degree: int
    rho: float | None
    prediction: Prediction
    horizon: int | None


class Figure1(Result, frozen=True):
    """Figure 1 by exact sampling, and the same curves `continued` to larger d."""

    figure1: tuple[FigureCell, ...]
    continued: tuple[FigureCell, ...]
    curves: tuple[FigureCurve, ...]
    seed: int

    def headline(self) -> str:
        top = max(cell.d for cell in self.continued)
        agree = sum(
            (self._error(self.continued, curve) < 0.01) == (curve.prediction == "consistent")
            for curve in self.curves
        )
        return (
            f"{agree} of the {len(self.curves)} curves do what the theorems say: at d = "
            f"{show_dimension(top)} the error is under 1% where (5) holds, and over 1% "
            "where it fails."
        )

    def tables(self) -> list[Table]:
        parts = (self.figure1, self.continued)
        tops = (f"error at d = {show_dimension(max(c.d for c in cells))}" for cells in parts)
        rows = tuple(
            (c.setting, c.degree, c.rho, c.prediction, *(self._error(cells, c) for cells in parts))
            for c in self.curves
        )
        return [Table("Curves", ("setting", "degree", "ρ", "prediction", *tops), rows)]

    @staticmethod
    def _error(cells: tuple[FigureCell, ...], curve: FigureCurve) -> float:
        own = (c for c in cells if (c.setting, c.degree) == (curve.setting, curve.degree))
        top = max(own, key=lambda cell: cell.d)
        return top.failures / top.replicates
