"""What a labelled pilot says about clustering data like it."""

from typing import Literal

from hdasym.common.records import Cell, Record, Result, Table
from hdasym.data.records.clusters import Provenance
from hdasym.data.records.upgrades import add_runnable

type Outlook = Literal["works", "fails", "cannot tell"]

_SHOWN = 10
_K_MEANS = ("lloyd", "hartigan")


class ClassFit(Record, frozen=True):
    """One class's unbiased tr Σ and tr Σ², and its effective dimension (tr Σ)²/tr Σ².

    The effective dimension is None for a class without spread.
    """

    name: str
    n: int
    tr: float
    tr2: float
    effective_dimension: float | None


class Separation(Record, frozen=True):
    """How far apart two classes are under one kernel. For the linear kernel `Delta_k` is Δ.

    Each κ is the unbiased estimate of the kernel's mean. For ρ and its 95% interval, None is ∞.
    """

    kernel: str
    classes: tuple[str, str]
    kappa_1: float
    kappa_2: float
    kappa_3: float
    kappa_star_1: float
    kappa_star_2: float
    Delta_k: float
    rho: float | None
    rho_lower: float
    rho_upper: float | None

    def reading(self) -> str:
        """Where the interval for ρ lies against 1, in words."""
        if self.rho_upper is not None and self.rho_upper < 1:
            return "below 1: needed, not enough"
        return "above 1" if self.rho_lower > 1 else "cannot tell"


class Forecast(Record, frozen=True):
    """The error predicted for one method on a new sample with the pilot's class sizes.

    `predicted_error` is the expected misclustered share, between `lower` and `upper` with about 95%
    confidence. The `outlook` says on which side of half the error of guessing that interval lies.
    `worse_than_best` is false where the pilot cannot tell this method from the first.
    """

    kernel: str
    algorithm: str
    predicted_error: float
    lower: float
    upper: float
    exact_recovery: float
    outlook: Outlook
    worse_than_best: bool

    def __str__(self) -> str:
        return f"{self.algorithm} with kernel {self.kernel}"

    def error_text(self) -> str:
        return f"{self.predicted_error:.0%} ({self.lower:.0%} to {self.upper:.0%})"


class Advice(Result, frozen=True):
    """Estimates from a labelled pilot, and the error predicted for each method.

    `runnable` ranks the methods as `hdasym cluster` runs them, those that work first. The headline
    and the recommendation rest on it alone. `restarted` ranks only its k-means rows. `advice`
    starts k-means from one sample per class, as the theory does, which takes the labels.

    `chance` is the error of guessing. `margin_errors` is Σ (n_i − 1) Φ(−z_i)/N for each kernel.
    `scenario` is the text of a fitted scenario file.
    """

    source: Provenance
    samples: int
    features: int
    classes: tuple[ClassFit, ...]
    separations: tuple[Separation, ...]
    advice: tuple[Forecast, ...]
    restarted: tuple[Forecast, ...]
    margin_errors: dict[str, float]
    chance: float
    median: float
    subsamples: int
    subsample_size: int
    labels_are_k_means: bool
    skipped: tuple[str, ...]
    scenario: str | None
    seed: int
    runnable: tuple[Forecast, ...]

    upgrade = staticmethod(add_runnable)

    def recommended(self) -> Forecast | None:
        """The method to give to `cluster`, unless even the best fails."""
        best = self.runnable[0]
        return None if best.outlook == "fails" else best

    def headline(self) -> str:
        best, *others = self.runnable
        opening = {
            "works": "Clustering should work on data like these.",
            "fails": "No method tried is likely to recover these classes.",
            "cannot tell": "This pilot cannot tell whether clustering will work.",
        }
        rivals = sum(not row.worse_than_best for row in others)
        return (
            f"{opening[best.outlook]} The best, {best}, is predicted "
            f"to misplace {best.error_text()} of a new sample, against {self.chance:.0%} for "
            "guessing"
            + (f"; the pilot cannot tell it from {rivals} of the others." if rivals else ".")
        )

    def tables(self) -> list[Table]:
        shown = [
            (rank, row)
            for rank, row in enumerate(self.runnable, 1)
            if rank <= _SHOWN or row.kernel == "linear"
        ]
        return [
            forecast_table("As hdasym cluster runs them: the best, and all linear ones", shown),
            self._theory_table(),
            self._class_table(),
            self._rho_table(),
        ]

    def _theory_table(self) -> Table:
        rows = tuple(
            (row.kernel, row.algorithm, row.error_text(), _chance(row.exact_recovery))
            for row in self.advice
            if row.algorithm in _K_MEANS
        )
        title = "Theory only: k-means started, using the labels, from one sample of each class"
        return Table(title, ("kernel", "algorithm", "error (95% interval)", "exact"), rows)

    def _class_table(self) -> Table:
        columns = ("class", "n", "tr Σ", "tr Σ²", "effective dimension")
        rows = tuple((c.name, c.n, c.tr, c.tr2, c.effective_dimension) for c in self.classes)
        return Table(f"The classes, in d = {self.features:,} features", columns, rows)

    def _rho_table(self) -> Table:
        """For each kernel, the pair of classes with the largest ρ."""
        rows: list[tuple[Cell, ...]] = []
        for kernel, margin in self.margin_errors.items():
            pairs = (pair for pair in self.separations if pair.kernel == kernel)
            pair = max(pairs, key=lambda pair: (pair.rho is None, pair.rho or 0))
            interval = f"{_ratio(pair.rho)} ({_ratio(pair.rho_lower)} to {_ratio(pair.rho_upper)})"
            names = [" / ".join(pair.classes)] if len(self.classes) > 2 else []
            rows.append((kernel, *names, pair.Delta_k, interval, pair.reading(), round(margin, 3)))
        hardest = ["hardest pair"] if len(self.classes) > 2 else []
        columns = ("kernel", *hardest, "Δ_k", "ρ (95% interval)", "ρ is", "error by margin")
        return Table("Separation (for the linear kernel Δ_k is Δ)", columns, tuple(rows))

    def kappa_table(self) -> Table:
        """The κs, Δ_k and ρ for every kernel and pair of classes."""
        columns = ("kernel", "class 1", "class 2", "κ_1", "κ_2", "κ_3", "κ_1*", "κ_2*", "Δ_k", "ρ")
        rows = tuple(
            (
                *(p.kernel, *p.classes, p.kappa_1, p.kappa_2, p.kappa_3),
                *(p.kappa_star_1, p.kappa_star_2, p.Delta_k, "∞" if p.rho is None else p.rho),
            )
            for p in self.separations
        )
        return Table("Kernel means for every pair of classes", columns, rows)

    def notes(self) -> list[str]:
        origin = (
            "The labels are exactly what k-means finds in these data. If that is where they came "
            "from, every figure here is meaningless: pure noise then looks separable."
            if self.labels_are_k_means
            else "All this holds only if the labels were not found by clustering these data."
        )
        return [
            *filter(None, [" ".join(self.source.steps)]),
            *self._few_note(),
            *self._linear_note(),
            "The starts in the second table are chosen with the labels. hdasym cluster has none "
            "and restarts at random, so its error can be far higher or lower: go by the first.",
            origin,
            "ρ < 1 is no promise. The theory's limit needs a large effective dimension, not just "
            "a large d; go by the predicted error.",
            f"Predictions come from clustering the pilot and {self.subsamples} subsamples of "
            f"{self.subsample_size}. A method works if its whole interval is under half the error "
            "of guessing, and fails if it is over. The chance of exact recovery is rough, and "
            "cannot allow for outliers of a kind that the pilot lacks.",
            *self.skipped,
        ]

    def _few_note(self) -> list[str]:
        """A note if some class is too small for the estimates to be distribution-free."""
        if min(fit.n for fit in self.classes) > 3:
            return []
        return [
            "With three samples in a class, the intervals are wide and rough, and tr Σ² assumes a "
            "normal law. About ten in each class are needed to tell much."
        ]

    def _linear_note(self) -> list[str]:
        """A note if the linear kernel works and is not clearly worse than the best.

        Not being worse is too little by itself, as a wide interval is enough for that.
        """
        methods = self.runnable
        plain = next(row for row in methods if row.kernel == "linear")
        if plain is methods[0] or plain.worse_than_best or plain.outlook != "works":
            return []
        return [
            f"The linear kernel works too, with {plain.algorithm}: {plain.error_text()}. No "
            "kernel clearly beats it."
        ]


def forecast_table(title: str, ranked: list[tuple[int, Forecast]]) -> Table:
    """A table of forecasts, each given with its rank."""
    columns = (
        "rank",
        "kernel",
        "algorithm",
        "error (95% interval)",
        "exact",
        "outlook",
        "than best",
    )
    rows = tuple(
        (
            *(rank, row.kernel, row.algorithm, row.error_text(), _chance(row.exact_recovery)),
            row.outlook,
            "" if rank == 1 else "worse" if row.worse_than_best else "cannot tell",
        )
        for rank, row in ranked
    )
    return Table(title, columns, rows)


def _ratio(value: float | None) -> str:
    return "∞" if value is None else f"{value:.3g}"


def _chance(value: float) -> str:
    """A chance of exact recovery in words. No pilot can show that it is 0 or 1."""
    return "over 90%" if value > 0.9 else "under 5%" if value < 0.05 else f"{value:.0%}"
