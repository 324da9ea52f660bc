"""What a check has found so far, and the verdict that this allows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from hdasym.common.records import Verdict
from hdasym.model.claims import ClaimForm
from hdasym.theory.records import TOO_FINE
from hdasym.verification.cases import NOT_JUDGED, UNDEFINED, Summary
from hdasym.verification.records import Case, Proof
from hdasym.verification.search import Findings
from hdasym.verification.selection import ENOUGH_A_SIDE
from hdasym.verification.simulated import PLATEAU

_NOT_SIMULATED = "The analysis left it undecided, and it was not simulated."
_RESOLUTION = 1e-3  # a user's function may go unjudged this near to the claim's boundary
_TRY = "A higher --effort or other ranges may help."
_NO_CASE = (
    "No case was found that meets the claim's assumptions and condition. Do the ranges allow one? "
    "`hdasym new --from standard-family` shows those used by default."
)


@dataclass
class Evidence:
    """`findings` come from the analysis, and `cases` have been simulated too.

    `exhaustive` says that every point of the ranges was analysed.
    """

    form: ClaimForm
    exhaustive: bool
    findings: Findings = field(default_factory=Findings)
    cases: list[Case] = field(default_factory=list)
    proof: Proof | None = None
    finished: bool = False

    def with_outcome(self, outcome: str) -> list[Case]:
        return [case for case in self.cases if case.outcome == outcome]

    @property
    def conclusive(self) -> bool:
        """Whether no further case could change the verdict."""
        return any(case.outcome in ("counterexample", "fault") for case in self.cases)

    @property
    def counterexample(self) -> Case | None:
        """The last one found, which is the simplest. A fault in the suite voids it."""
        found = self.with_outcome("counterexample")
        return found[-1] if found and not self.with_outcome("fault") else None

    @property
    def has_proof(self) -> bool:
        """Whether the solver showed the rule to agree with the claim over the whole ranges."""
        return self.proof is not None and self.proof.complete

    def not_simulated(self) -> list[Summary]:
        simulated = {str(case.parameters) for case in self.cases}
        return [case for case in self.findings.cases if str(case.parameters) not in simulated]

    def skipped(self) -> dict[str, int]:
        """The points that decide nothing and were not simulated, counted by reason."""
        left = (_NOT_SIMULATED for x in self.not_simulated() if x.prediction == "undecided")
        return {reason: len(x) for reason, x in self.findings.skipped.items()} | Counter(left)

    def verdict(self) -> tuple[Verdict, str]:
        """The verdict and its reason. A supported claim is proved if it also `has_proof`."""
        if self.counterexample:
            return "refuted", f"The claim fails {_where(self.counterexample.parameters)}."
        if doubt := self._doubt() or self._gap() or self._shortfall():
            return "undecided", doubt
        analysed, confirmed = len(self.findings.cases), len(self.with_outcome("confirmed"))
        second = "by simulation" if self.form.event else "numerically"
        scope = f" It is {self.proof.scope}." if self.proof and self.proof.scope else ""
        if not self.cases[0].parameters:
            return "supported", f"The claim holds {_where({})}, as confirmed {second}.{scope}"
        if self.has_proof:
            return "supported", (
                f"The claim holds at every point of the ranges, and {_cases(confirmed)} "
                f"confirmed {second}."
            )
        return "supported", (
            f"No counterexample was found. {_cases(analysed)} analysed exactly, and "
            f"{confirmed} of them confirmed {second}.{scope}"
        )

    def _doubt(self) -> str | None:
        """What speaks against the claim, without refuting it."""
        for case in self.with_outcome("fault"):
            return (
                f"The analysis and the simulation disagree {_where(case.parameters)}. {case.reason}"
            )
        for case in self.with_outcome("undecided"):
            by_analysis = case.prediction == ("inconsistent" if case.claimed else "consistent")
            # Seeing no failure is expected where the analysis predicts an error too small to see.
            unexpected = case.claimed or case.prediction == "undecided"
            against = "persists" if case.claimed else "vanishes"
            if by_analysis or (unexpected and case.reading == against):
                one, other = ("analysis", "simulation")[:: 1 if by_analysis else -1]
                return (
                    f"The {one} speaks against the claim {_where(case.parameters)}, but the "
                    f"{other} cannot confirm it. {case.reason}"
                )
        if tie := self.findings.tie:
            values = ", ".join(f"{name} = {value:.8g}" for name, value in tie.items())
            return (
                f"The claim seems to fail exactly at a tie near {values}, which could not be "
                "written exactly. Give the exact value with --set, or rule the tie out with assume."
            )
        return None if self.finished else "The search was interrupted."

    def _gap(self) -> str | None:
        """A case that nothing decides. However rare, it withholds support unless there is a proof.

        With no prediction or limiting pattern, a simulation can only show that an error persists.
        """
        if self.has_proof:
            return None
        for reason in self._skipped_for(NOT_JUDGED):
            place = self.findings.skipped[reason][0]
            where = _where(place) if place else "at all"
            return f"The claim could not be judged {where}. {reason} Narrow the ranges."
        for case in self._too_fine():
            if (case.nearness or 1) > _RESOLUTION:
                return f"The claim could not be judged {_where(case.parameters)}. {TOO_FINE}"
        readings = {str(case.parameters): case.reading for case in self.cases}
        undecided = [
            x
            for x in self.findings.cases
            if x.prediction == "undecided" and not x.has_limit_pattern
        ]
        for case in undecided:
            alike = (x for x in undecided if (x.reason, x.claimed) == (case.reason, case.claimed))
            seen = {readings.get(str(x.parameters)) for x in alike} - {None}
            if case.claimed or seen != {"persists"}:
                return f"The claim could not be judged {_where(case.parameters)}. {case.reason}"
        return None

    def _skipped_for(self, kinds: tuple[str, ...]) -> list[str]:
        """The reasons of these kinds for which cases were skipped. Each begins with its kind."""
        return [x for kind in kinds for x in self.findings.skipped if x.startswith(kind)]

    def _too_fine(self) -> list[Summary]:
        """Cases all but on the boundary of a user's function. A true claim has its own there."""
        return [case for case in self.findings.cases if case.reason == TOO_FINE]

    def _shortfall(self) -> str | None:
        """Why the confirmed cases are too few, if they are."""
        found = self.findings.cases
        if not found:
            return next(iter(self._skipped_for((*NOT_JUDGED, UNDEFINED))), _NO_CASE)
        for side in self._sides():
            met = sum(case.claimed == side for case in found)
            if not (met or self.exhaustive or self.has_proof):
                return (
                    f"No case was found {_on(side)}. Widen the ranges, or claim one direction only."
                )
            confirmed = sum(case.claimed == side for case in self.with_outcome("confirmed"))
            if confirmed < min(met, ENOUGH_A_SIDE):
                reasons = [c.reason for c in self.with_outcome("undecided") if c.claimed == side]
                commonest = "".join(f" {reason}" for reason, _ in Counter(reasons).most_common(1))
                return f"Only {_cases(confirmed)} confirmed {_on(side)}.{commonest} {_TRY}"
        return None

    def _sides(self) -> list[bool]:
        """What the claim says of its event somewhere: that it happens, or that it does not."""
        form = self.form
        return [True] * form.when_true + [False] * (form.when_false and form.event is not None)

    def caveats(self) -> tuple[str, ...]:
        """What the verdict rests on that a reader might not expect."""
        deciding = [self.counterexample] if self.counterexample else self.with_outcome("confirmed")
        rests_on = {
            "the matched sampler alone. It is approximate, and shares its moments with the "
            "analysis.": sum(not case.rungs[-1].exact for case in deciding if case.rungs),
            "a simulated error that has stopped changing, as no formula decides them.": sum(
                case.reason.endswith(PLATEAU) for case in deciding
            ),
        }
        caveats = [
            f"In {count} of {len(deciding)} deciding cases the simulation rests on {what}"
            for what, count in rests_on.items()
            if count
        ]
        if self.verdict()[0] == "supported":
            unruled = [x for x in deciding if x.claimed and x.reason.endswith(PLATEAU)]
            if unruled and not any(rung.by_splitting for x in unruled for rung in x.rungs):
                least = max(x.rungs[-1].upper for x in unruled)
                caveats.append(
                    f"An error that settles under about {least:.1g} could pass for none."
                )
            if close := self._too_fine():
                caveats.append(f"{_cases(len(close))} too near the claim's boundary for floats.")
            met = {case.claimed for case in self.findings.cases}
            caveats += [f"No case was found {_on(x)}." for x in self._sides() if x not in met]
        return tuple(caveats)


def _on(side: bool) -> str:
    return f"where the claim says that the error {'vanishes' if side else 'persists'}"


def _cases(count: int) -> str:
    return f"{count} case was" if count == 1 else f"{count} cases were"


def _where(parameters: Mapping[str, str]) -> str:
    values = ", ".join(f"{name} = {value}" for name, value in parameters.items())
    return f"at {values}" if values else "in the one case that it describes"
