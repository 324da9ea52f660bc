"""A count of clusters, and the evidence that Hirota's method gives for it."""

from typing import Literal

from hdasym.common.records import Record, Result, Table

# How many of the best counts a result names.
SHOWN = 5

type Matrix = Literal["directions", "walk", "kernel"]


class Bulk(Record, frozen=True):
    """A descending spectrum, and the law of shift + scale · Marchenko-Pastur(ratio) beside it.

    `matrix` is "directions" for the covariance of the rows scaled to length 1, "walk" for the
    default count's kernel and "kernel" for Hirota's. `distance` is Kolmogorov's, between the law
    and all but the `leading` eigenvalues. The law's `density` and `cdf` are given on `grid`.
    """

    matrix: Matrix
    eigenvalues: tuple[float, ...]
    leading: int
    ratio: float
    scale: float
    shift: float
    distance: float
    grid: tuple[float, ...]
    density: tuple[float, ...]
    cdf: tuple[float, ...]


class Count(Result, frozen=True, kw_only=True):
    """The number of clusters by either method. `used` of the `samples` rows were examined.

    `steps` records what was done to the values beforehand.
    """

    clusters: int
    method: str
    runners_up: tuple[int, ...]
    clear: bool
    samples: int
    features: int
    used: int
    seed: int
    bulk: Bulk | None
    remarks: tuple[str, ...]
    steps: tuple[str, ...] = ()

    def headline(self) -> str:
        found = "1 cluster" if self.clusters == 1 else f"{self.clusters} clusters"
        if not self.runners_up:
            return f"{found}."
        if self.clear:
            return f"{found}, a clear choice. The runner-up is {self.runners_up[0]}."
        return f"{found}, but it is a close choice: {self.runners_up[0]} is nearly as good."

    def notes(self) -> list[str]:
        return [*filter(None, [" ".join(self.steps)]), *self.remarks]


class Transition(Record, frozen=True):
    """The step from count + 1 clusters to count: its β, r = β^(−1/2), and where discs merge."""

    count: int
    beta: float
    radius: float
    merge_radius: float


class CountInterval(Record, frozen=True):
    """A count holds from radius `birth` to radius `death`; `lifetime` is the log of their ratio."""

    count: int
    birth: float
    death: float
    lifetime: float


class PowerLaw(Record, frozen=True):
    """log r = slope · log β + intercept, by least squares, with the slope's standard `error`."""

    slope: float
    intercept: float
    error: float
    points: int


class CatalanCount(Count, frozen=True, kw_only=True):
    """Hirota's count. `lives` and `geometric_lives` are ranked; `path` holds each (β, C(β))."""

    transitions: tuple[Transition, ...]
    lives: tuple[CountInterval, ...]
    geometric_lives: tuple[CountInterval, ...]
    regression: PowerLaw | None
    path: tuple[tuple[float, int], ...]

    def tables(self) -> list[Table]:
        ranked = tuple((x.count, x.birth, x.death, x.lifetime) for x in self.lives[:SHOWN])
        steps = tuple(
            (f"{t.count + 1} → {t.count}", t.beta, t.radius, t.merge_radius)
            for t in self.transitions[: max(2 * SHOWN, self.clusters)]
        )
        tables = (
            Table("The longest-lived counts", ("clusters", "from r", "to r", "lifetime"), ranked),
            Table("Transitions", ("clusters", "β", "r = β^(−1/2)", "merge radius"), steps),
        )
        return [table for table in tables if table.rows]

    def notes(self) -> list[str]:
        fit = self.regression
        if fit is None:
            return super().notes()
        slope = (
            f"Over the first {fit.points} transitions, log merge radius against log β has slope "
            f"{fit.slope:.3f} (standard error {fit.error:.3f}). Hirota proposes −1/2."
        ).replace(" -", " −")
        return [slope, *super().notes()]
