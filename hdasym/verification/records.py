"""The verdict on a claim, with its evidence."""

from collections import Counter
from typing import Literal

from hdasym.common.records import Record, Result, Table, Verdict, show_dimension
from hdasym.simulation.records import Rung, rung_notes, rung_table
from hdasym.theory.records import Derivation, Prediction

FALSE_ALARM = 1e-6  # the most that chance may refute a true claim, over one whole run

Reading = Literal["vanishes", "persists", "unclear"]
Outcome = Literal["confirmed", "counterexample", "undecided", "fault"]
Origin = Literal["paper", "reading", "variant"]

STANDINGS: dict[Origin | None, str] = {
    "paper": "The paper's own statement",
    "reading": "A reading of the paper",
    "variant": "A false variant added by hdasym",
    None: "Known to be false",
}


class Case(Record, frozen=True):
    """One set of parameters and what the three witnesses said of it.

    `claimed` is True where the claim says that the error vanishes (for `holds`, always) and False
    where it says that it does not. `rho` is the limit of ρ, None if infinite or unknown. `nearness`
    is the relative distance to the closest boundary of the claim's comparisons. `rungs` ascend;
    the last one was read. A `holds` claim has no rungs. Only cases with a curve have a `horizon`.
    """

    parameters: dict[str, str]
    claimed: bool
    prediction: Prediction
    reading: Reading
    outcome: Outcome
    reason: str
    rho: float | None = None
    nearness: float | None = None
    horizon: int | None = None
    rungs: tuple[Rung, ...] = ()


class Counterexample(Record, frozen=True):
    """A case that refutes the claim. `scenario` is the text of the file that replays it.

    `populations` describes its classes. Where `instead` holds formulas, `rule` is its words alone
    and `equations` are those formulas in LaTeX.
    """

    parameters: dict[str, str]
    file: str | None
    scenario: str
    claimed: str
    found: str
    instead: str | None
    derivation: Derivation
    case: Case
    populations: Table | None = None
    rule: str | None = None
    equations: tuple[str, ...] = ()


class Check(Result, frozen=True):
    """The search for a counterexample to one claim.

    `screened` cases went to the analysis; `skipped` counts by reason those that said nothing.
    `cases` went on to the simulation. `curves` are a few of them over a whole ladder of d, with
    `event` naming what their error counts. `formulas` are whole equations in LaTeX.
    """

    name: str
    title: str
    statement: str
    verdict: Verdict
    reason: str
    counterexample: Counterexample | None
    expected: Verdict | None
    about: str
    scenario: str
    formulas: tuple[str, ...]
    event: str
    screened: int
    skipped: dict[str, int]
    cases: tuple[Case, ...]
    curves: tuple[Case, ...]
    caveats: tuple[str, ...]
    false_alarm: float
    seed: int
    effort: float

    @property
    def faults(self) -> tuple[Case, ...]:
        return tuple(case for case in self.cases if case.outcome == "fault")

    def headline(self) -> str:
        return f"{self.verdict.capitalize()}. {self.reason}"

    def tables(self) -> list[Table]:
        if self.counterexample:
            return _counterexample_tables(self.counterexample)
        return [table for table in (self.strength(), self.left_open()) if table.rows]

    def strength(self) -> Table:
        """Confirmed cases on each side of the claim, and how near its boundary they came."""
        rows = []
        for side, words in ((True, "the error vanishes"), (False, "the error persists")):
            cases = [c for c in self.cases if c.claimed == side and c.outcome == "confirmed"]
            gaps = [case.nearness for case in cases if case.nearness is not None]
            top = max((rung.d for case in cases for rung in case.rungs), default=None)
            if cases:
                where = show_dimension(top) if top else None
                rows.append(
                    (words if top else "it holds", len(cases), min(gaps, default=None), where)
                )
        columns = ("the claim says", "cases", "nearest to a boundary", "largest d")
        return Table("Confirmed", columns, tuple(rows))

    def left_open(self) -> Table:
        reasons = Counter(case.reason for case in self.cases if case.outcome == "undecided")
        rows = (reasons + Counter(self.skipped)).most_common()
        return Table(
            "Cases that decide nothing", ("cases", "reason"), tuple((n, r) for r, n in rows)
        )

    def notes(self) -> list[str]:
        found = self.counterexample
        if found is None:
            return list(self.caveats)
        notes = [f"The claim: {found.claimed}", f"In fact: {found.found}"]
        if found.instead:
            notes.append(f"The analysis derives instead: {found.instead}")
        if found.file:
            notes.append(f"Replay it with: hdasym check {found.file}")
        return [*notes, *rung_notes(found.case.rungs), *self.caveats]


def _counterexample_tables(found: Counterexample) -> list[Table]:
    values = Table("Counterexample", tuple(found.parameters), (tuple(found.parameters.values()),))
    tables = [values] if found.parameters else []
    if found.case.rungs:
        tables.append(rung_table("Its error", found.case.rungs))
    return tables


class Entry(Record, frozen=True):
    """One line of the catalogue. `verdict` is None before the claim has been checked.

    `origin` says whose statement a false claim is.
    """

    name: str
    title: str
    topic: str
    expected: Verdict
    verdict: Verdict | None = None
    reason: str = ""
    fault: bool = False
    origin: Origin | None = None

    @property
    def standing(self) -> str:
        return STANDINGS[self.origin]


class Catalogue(Result, frozen=True):
    """The built-in claims."""

    claims: tuple[Entry, ...]

    def headline(self) -> str:
        false = sum(entry.expected == "refuted" for entry in self.claims)
        return f"The catalogue holds {len(self.claims)} claims, {false} of them false."

    def tables(self) -> list[Table]:
        rows = tuple((entry.name, entry.expected, entry.title) for entry in self.claims)
        return [Table("Claims", ("name", "expected", "title"), rows)]


class Verification(Result, frozen=True):
    """The verdicts on the catalogue. `false_alarm` bounds the whole run's Monte Carlo error."""

    claims: tuple[Entry, ...]
    false_alarm: float
    seed: int
    effort: float

    @property
    def surprises(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.claims if entry.verdict != entry.expected)

    def headline(self) -> str:
        if self.surprises:
            names = ", ".join(entry.name for entry in self.surprises)
            return f"These claims did not get their expected verdict: {names}."
        counts = Counter(entry.verdict for entry in self.claims)
        return (
            f"All {len(self.claims)} claims got their expected verdict: "
            f"{counts['supported']} supported and {counts['refuted']} refuted."
        )

    def tables(self) -> list[Table]:
        rows = tuple((e.name, e.verdict, e.expected, e.title) for e in self.claims)
        return [Table("Verdicts", ("name", "verdict", "expected", "title"), rows)]
