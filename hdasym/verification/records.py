"""The verdict on a claim, with its evidence."""

from collections import Counter
from typing import Literal

import msgspec

from hdasym.common.records import Description, Record, Result, Table, Verdict, show_dimension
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
    """One set of parameters and what the claim, the analysis and the simulation said of it.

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

    `typeset` describes it as a `Description` would. Only earlier releases filled in `populations`,
    `rule` and `equations`.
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
    typeset: dict[str, str] = msgspec.field(default_factory=dict)

    def tables(self) -> list[Table]:
        """Its parameters, and its error against d. Either may have no rows."""
        values = (tuple(self.parameters.values()),) if self.parameters else ()
        errors = rung_table("Its error", self.case.rungs)
        return [Table("Counterexample", tuple(self.parameters), values), errors]


class ProofPart(Record, frozen=True):
    """One part of the ranges, such as "r = 2". `where` is empty if it is the only one.

    If it is proved, `queries` are SMT-LIB texts with no solution, the main one last. A part with
    no populations needs none. If it is not proved they are None, and `reason` says why.
    """

    where: str
    queries: tuple[str, ...] | None
    reason: str


class Proof(Record, frozen=True):
    """The attempt to prove a claim. `scope` says which parts were proved, if only some were."""

    parts: tuple[ProofPart, ...]
    scope: str
    rests_on: tuple[str, ...]

    @property
    def complete(self) -> bool:
        return all(part.queries is not None for part in self.parts)

    def table(self) -> Table:
        rows = tuple(
            (x.where or "all", "proved" if x.queries is not None else f"searched. {x.reason}")
            for x in self.parts
        )
        return Table("Parts of the ranges", ("part", "result"), rows)


class Check(Result, frozen=True):
    """The verdict on one claim. A supported one is `proved` if it was shown for all its `ranges`.

    The rule was read in floating point at `read_in_floats` points.
    `screened` cases went to the exact analysis; `skipped` counts by reason those that said nothing.
    `cases` went on to the simulation. `curves` are a few of them over a whole ladder of d, with
    `event` naming what their error counts. `formulas` are whole equations in LaTeX.
    The claim `turns_on_rho` if it says that the ρ of two classes decides.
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
    proved: bool = False
    proof: Proof | None = None
    ranges: dict[str, str] = msgspec.field(default_factory=dict)
    read_in_floats: int = 0
    description: Description | None = None
    turns_on_rho: bool = True

    @property
    def faults(self) -> tuple[Case, ...]:
        return tuple(case for case in self.cases if case.outcome == "fault")

    def headline(self) -> str:
        return f"{'Proved' if self.proved else self.verdict.capitalize()}. {self.reason}"

    def tables(self) -> list[Table]:
        if self.counterexample:
            tables = self.counterexample.tables()
        elif self.proved:
            tables = [self.strength()]
        else:
            tables = [
                *([self.proof.table()] if self.proof else []),
                self.strength(),
                self.left_open(),
            ]
        return [table for table in (self.range_table(), *tables) if table.rows]

    def range_table(self) -> Table:
        """The parameters' ranges, with equal ones in one row."""
        names: dict[str, list[str]] = {}
        for name, span in self.ranges.items():
            names.setdefault(span, []).append(name)
        rows = tuple((", ".join(alike), span) for span, alike in names.items())
        return Table("Ranges", ("parameters", "range"), rows)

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
        columns = (
            "the claim says",
            "cases",
            "least relative distance from its boundary",
            "largest d",
        )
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
            rests_on = self.proof.rests_on if self.proof and self.proved else ()
            basis = "\n- ".join(["The proof rests on:", *rests_on])
            return [basis] * bool(rests_on) + list(self.caveats)
        notes = [f"The claim: {found.claimed}", f"In fact: {found.found}"]
        if found.instead:
            notes.append(f"The analysis derives instead: {found.instead}")
        if found.file:
            notes.append(f"Replay it with: hdasym check {found.file}")
        return [*notes, *rung_notes(found.case.rungs), *self.caveats]


class Entry(Record, frozen=True):
    """One line of the catalogue. `verdict` is None before the claim has been checked.

    `origin` says whose statement it is. A true claim that neither paper makes has none.
    """

    name: str
    title: str
    topic: str
    expected: Verdict
    verdict: Verdict | None = None
    reason: str = ""
    fault: bool = False
    origin: Origin | None = None
    proved: bool = False

    @property
    def word(self) -> str | None:
        """The verdict in a word: proved, supported, refuted or undecided."""
        return "proved" if self.proved else self.verdict

    @property
    def standing(self) -> str:
        return STANDINGS[self.origin] if self.origin or self.expected == "refuted" else ""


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
        counts = Counter(entry.word for entry in self.claims)
        return (
            f"All {len(self.claims)} claims got their expected verdict: "
            f"{counts['proved']} proved, {counts['supported']} supported "
            f"and {counts['refuted']} refuted."
        )

    def tables(self) -> list[Table]:
        rows = tuple((e.name, e.word, e.expected, e.title) for e in self.claims)
        return [Table("Verdicts", ("name", "verdict", "expected", "title"), rows)]
