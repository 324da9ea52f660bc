"""What the simulation measured."""

import math

from hdasym.common.records import Cell, Record, Result, Table, convergence_notes, show_dimension

MISCLASSIFICATION = "misclassifying a new point"
_APPROXIMATE = (
    "The matched sampler is approximate: it has the first two moments of the kernel's arguments. "
    "--sampler exact rules it out."
)


class Rung(Record, frozen=True):
    """The error at one dimension.

    `replicates` counts the scored replicates; `unscored` ones changed their answer when the
    rounding was disturbed, or had a kernel entry that is not a number. `lower` and `upper` are
    the exact 95% interval of the failure probability, with unscored replicates counted either way.

    The next five fields are filled only when rare errors are measured. The log10 fields are the
    error and its 95% interval, with None for 0 or unknown; an `obstacle` says why there are none.
    `exhibited` counts the distinct replicates, of an exact sampler, that were seen to fail and
    passed the check for rounding: one shows that the error is positive.

    `predicted` is the analysis's error at this d, where it has one. No replicate enters it.
    """

    d: int
    replicates: int
    failures: int
    lower: float
    upper: float
    misclustered: float
    sampler: str
    unscored: int = 0
    wrong_starts: int = 0
    ties: int = 0
    empty_clusters: int = 0
    cycles: int = 0
    log10_error: float | None = None
    log10_lower: float | None = None
    log10_upper: float | None = None
    exhibited: int | None = None
    obstacle: str | None = None
    predicted: float | None = None

    @property
    def error(self) -> float | None:
        """The share of scored replicates that failed, or None if they are not `representative`."""
        return self.failures / self.replicates if self.representative else None

    @property
    def by_splitting(self) -> bool:
        """Whether the log10 fields say more than the count."""
        return self.log10_upper is not None and not math.isclose(10**self.log10_upper, self.upper)

    @property
    def estimate(self) -> tuple[float | None, float, float]:
        """The error and the ends of its 95% interval: by splitting, or else by counting."""
        if not self.by_splitting:
            return self.error, self.lower, self.upper
        logs = (self.log10_error, self.log10_lower, self.log10_upper)
        error, lower, upper = (None if x is None else 10**x for x in logs)
        return error, lower or 0.0, upper or 0.0

    @property
    def representative(self) -> bool:
        """Whether so few are unscored that the rest are a fair sample: rounding hides failures."""
        return self.replicates > 0 and self.unscored <= self.replicates / 100

    @property
    def exact(self) -> bool:
        """Whether the draws had the Gram matrix's exact distribution."""
        return self.sampler != "matched"


def rung_table(title: str, rungs: tuple[Rung, ...]) -> Table:
    """A table with a row for each dimension."""
    columns = ("d", "failures", "of", "error", "95% interval", "predicted", "mislabelled share")
    rows = tuple(
        (
            show_dimension(rung.d),
            rung.failures,
            rung.replicates,
            *_error_cells(rung),
            None if rung.predicted is None else f"{rung.predicted:.2g}",
            rung.misclustered if rung.representative else None,
            rung.sampler + ", splitting" * rung.by_splitting,
        )
        for rung in rungs
    )
    return Table(title, (*columns, "sampler"), rows)


def _error_cells(rung: Rung) -> tuple[Cell, Cell]:
    """The error and its interval, with no more digits than splitting gives."""
    error, lower, upper = rung.estimate
    if rung.by_splitting:
        return error and f"{error:.2g}", f"{lower:.2g} to {upper:.2g}"
    return error, f"{lower:.3g} to {upper:.3g}"


def rung_notes(rungs: tuple[Rung, ...]) -> list[str]:
    """Everything out of the ordinary that happened at these dimensions."""
    counts = {
        "were not scored, as rounding decided them or the kernel was not a number": "unscored",
        "met a tie, which goes to the first candidate": "ties",
        "emptied a cluster, which stays empty": "empty_clusters",
        "cycled, which counts as a failure": "cycles",
    }
    totals = {what: sum(getattr(rung, field) for rung in rungs) for what, field in counts.items()}
    notes = [f"{total} replicates {what}." for what, total in totals.items() if total]
    if not all(rung.exact for rung in rungs):
        notes.append(_APPROXIMATE)
    for obstacle in dict.fromkeys(rung.obstacle for rung in rungs if rung.obstacle):
        where = ", ".join(show_dimension(rung.d) for rung in rungs if rung.obstacle == obstacle)
        notes.append(f"No tiny error is given at d = {where}: {obstacle}.")
    return notes


class Needed(Record, frozen=True):
    """The dimension from which the simulated error stays under `error`, within the dimensions run.

    `d` is None if the `largest` one is not enough, or had `too_few` replicates. It is interpolated
    between two that were run, or, where `at_most`, is one that was already enough. It is
    `approximate` if the error at one of those came from the matched sampler.
    """

    error: float
    d: int | None
    at_most: bool = False
    too_few: bool = False
    largest: int | None = None
    approximate: bool = False

    @property
    def level(self) -> str:
        """The error as people write it: 5%, or 1e-09."""
        return f"{100 * self.error:g}%" if self.error >= 0.01 else f"{self.error:g}"

    def __str__(self) -> str:
        if self.too_few and self.approximate:
            return "unknown, as only the approximate sampler reaches far enough"
        if self.too_few:
            return "too few replicates to tell"
        if self.d is None:
            return "not reached" + (f" by {show_dimension(self.largest)}" if self.largest else "")
        return f"{'at most' if self.at_most else 'about'} {show_dimension(self.d)}"


class Simulation(Result, frozen=True):
    """The probability of failing exact recovery, against d.

    For a classifier, where `classifies` is true, it is that of misclassifying some new point.
    """

    title: str
    scenario: str
    rows: tuple[Rung, ...]
    needed: tuple[Needed, ...]
    seed: int
    classifies: bool = False
    limit_error: float | None = None  # these two are the analysis's, as in `Derivation`
    decay: str | None = None

    @property
    def event(self) -> str:
        """What the error is the probability of."""
        return MISCLASSIFICATION if self.classifies else "failing exact recovery"

    def headline(self) -> str:
        top = max(self.rows, key=lambda rung: rung.d)
        where = f"At d = {show_dimension(top.d)}"
        if not top.replicates:
            return f"{where} no replicate could be scored."
        if not top.representative:
            return (
                f"{where}, {top.unscored} of {top.replicates + top.unscored} replicates could not "
                f"be scored, so the error may be anywhere from {top.lower:.3g} to {top.upper:.3g}."
            )
        error, interval = _error_cells(top)
        fails = "a new point is misclassified" if self.classifies else "exact recovery fails"
        if top.by_splitting:
            return (
                f"{where} {fails} with probability {error} (95% interval {interval})."
                if error
                else f"{where} {fails} with a probability from {interval}."
            )
        return f"{where} {fails} in {top.failures} of {top.replicates} replicates."

    def tables(self) -> list[Table]:
        needed = tuple((need.level, str(need)) for need in self.needed)
        return [
            rung_table(f"Probability of {self.event}", self.rows),
            Table("Dimension needed", ("error", "d"), needed),
        ]

    def notes(self) -> list[str]:
        hidden = any(need.approximate for need in self.needed) and all(x.exact for x in self.rows)
        added = f"The dimension needed rests on further dimensions. {_APPROXIMATE}"
        return (
            convergence_notes(self.limit_error, self.decay)
            + rung_notes(self.rows)
            + [added] * hidden
        )
