"""The verdict on a statement about spectra, with its evidence."""

from typing import Literal

from hdasym.common.records import Record, Result, Table, Verdict

type Outcome = Literal["confirmed", "counterexample", "undecided"]


class CurvePoint(Record, frozen=True):
    """One point of a curve. For a median of replicates, `low` and `high` bound it at 95%."""

    x: float
    y: float
    low: float | None = None
    high: float | None = None


class LawCase(Record, frozen=True):
    """One set of parameters. `value` is what the claim measures, and `finding` says it in words.

    `rate` is the slope of log y against log x along the `curve`, for a claim about a limit.
    `points` are the data, where a case is one data set.
    """

    parameters: dict[str, str]
    outcome: Outcome
    value: float
    finding: str
    curve: tuple[CurvePoint, ...]
    rate: float | None = None
    points: tuple[tuple[float, ...], ...] = ()


class CurveAxes(Record, frozen=True):
    """What a claim's curves show. `slope` is the one that theory or the claim expects of them."""

    x: str
    y: str
    caption: str
    log_x: bool = True
    log_y: bool = True
    slope: float | None = None
    level: float | None = None


class LawCounterexample(Record, frozen=True):
    """The simplest case found against the claim."""

    parameters: dict[str, str]
    file: str | None
    case: LawCase


class LawCheck(Result, frozen=True):
    """The search for a counterexample to one spectral claim. `formulas` are equations in LaTeX."""

    name: str
    title: str
    statement: str
    verdict: Verdict
    reason: str
    expected: Verdict
    counterexample: LawCounterexample | None
    about: str
    formulas: tuple[str, ...]
    measure: str
    axes: CurveAxes
    cases: tuple[LawCase, ...]
    caveats: tuple[str, ...]
    false_alarm: float
    seed: int
    effort: float
    notation: str = ""

    def headline(self) -> str:
        return f"{self.verdict.capitalize()}. {self.reason}"

    def tables(self) -> list[Table]:
        if self.counterexample:
            return [self.case_table("Counterexample", (self.counterexample.case,))]
        worst = sorted(self.cases, key=lambda case: (case.outcome == "confirmed", -abs(case.value)))
        return [self.case_table("The hardest cases", tuple(worst[:5]))]

    def case_table(self, title: str, cases: tuple[LawCase, ...]) -> Table:
        """A table of these cases, with their parameters and outcomes."""
        rates = any(case.rate is not None for case in cases)
        columns = (*cases[0].parameters, self.measure, *["rate"] * rates, "outcome")
        rows = tuple(
            (*case.parameters.values(), case.value, *[case.rate] * rates, case.outcome)
            for case in cases
        )
        return Table(title, columns, rows)

    def notes(self) -> list[str]:
        return list(self.caveats)
