"""What a search has found so far, and the verdict that this allows."""

from collections import Counter
from dataclasses import dataclass, field

from hdasym.common.records import Verdict
from hdasym.model.claims import Form
from hdasym.verification.probes import UNDEFINED, UNKNOWN, UNSURE, Screened
from hdasym.verification.records import Case
from hdasym.verification.screening import Screening
from hdasym.verification.selection import ENOUGH_A_SIDE
from hdasym.verification.witness import PLATEAU

_NOT_SIMULATED = "The analysis left it undecided, and it was not simulated."
_STRAYS = 0.02  # a few cases beyond the analysis are exact ties; more are a part of the ranges
_TRY = "A higher --effort or other ranges may help."
_NO_CASE = (
    "No case was found that meets the claim's assumptions and condition. Do the ranges allow one? "
    "`hdasym new --from standard-family` shows those used by default."
)


@dataclass
class Evidence:
    """`exhaustive` says that every point of the parameter space was screened."""

    form: Form
    exhaustive: bool
    screening: Screening = field(default_factory=Screening)
    cases: list[Case] = field(default_factory=list)
    finished: bool = False

    def with_outcome(self, outcome: str) -> list[Case]:
        return [case for case in self.cases if case.outcome == outcome]

    @property
    def conclusive(self) -> bool:
        return any(case.outcome in ("counterexample", "fault") for case in self.cases)

    @property
    def counterexample(self) -> Case | None:
        """The last one found, which is the simplest. A fault in the suite voids it."""
        found = self.with_outcome("counterexample")
        return found[-1] if found and not self.with_outcome("fault") else None

    def unheard(self) -> list[Screened]:
        heard = {str(case.parameters) for case in self.cases}
        return [case for case in self.screening.found if str(case.parameters) not in heard]

    def skipped(self) -> dict[str, int]:
        undecided = (_NOT_SIMULATED for case in self.unheard() if case.prediction == "undecided")
        return dict(Counter(self.screening.skipped) + Counter(undecided))

    def verdict(self) -> tuple[Verdict, str]:
        if self.counterexample:
            return "refuted", f"The claim fails {_where(self.counterexample)}."
        if doubt := self._doubt() or self._shortfall():
            return "undecided", doubt
        found, confirmed = len(self.screening.found), len(self.with_outcome("confirmed"))
        second = "by simulation" if self.form.event else "numerically"
        if found == 1:
            return "supported", f"The claim holds {_where(self.cases[0])}, as confirmed {second}."
        return "supported", (
            f"No counterexample among {found} cases that the claim speaks of; "
            f"{confirmed} of them were confirmed {second}."
        )

    def _doubt(self) -> str | None:
        for case in self.with_outcome("fault"):
            return f"The analysis and the simulation disagree {_where(case)}. {case.reason}"
        for case in self.with_outcome("undecided"):
            against = ("inconsistent", "persists") if case.claimed else ("consistent", "vanishes")
            unopposed = case.prediction == "undecided" and case.reading in against
            if case.prediction in against or unopposed:
                return (
                    f"The {'simulation' if unopposed else 'analysis'} speaks against the claim "
                    f"{_where(case)}, but the other witness cannot confirm it. {case.reason}"
                )
        if tie := self.screening.doubt:
            values = ", ".join(f"{name} = {value:.8g}" for name, value in tie.items())
            return (
                f"The claim seems to fail exactly at a tie near {values}, which no simple fraction "
                "meets. Give the exact value with --set, or rule the tie out with assume."
            )
        if not self.finished:
            return "The search was interrupted."
        if self.screening.out_of_time:
            return "The analysis ran out of time on these expressions."
        return None

    def _shortfall(self) -> str | None:
        """Why the confirmed cases are too few, if they are."""
        found, skipped, form = self.screening.found, self.screening.skipped, self.form
        if not found:
            return next((r for r in (UNKNOWN, UNSURE, UNDEFINED) if r in skipped), _NO_CASE)
        sides = {True: form.when_true, False: form.when_false and form.event is not None}
        for side in (side for side, spoken_of in sides.items() if spoken_of):
            where = f"where the claim says that the error {'vanishes' if side else 'persists'}"
            met = sum(case.claimed == side for case in found)
            if not met and not self.exhaustive:
                return f"No case was found {where}. Widen the ranges, or claim one direction only."
            confirmed = sum(case.claimed == side for case in self.with_outcome("confirmed"))
            if confirmed < min(met, ENOUGH_A_SIDE):
                reasons = [c.reason for c in self.with_outcome("undecided") if c.claimed == side]
                commonest = "".join(f" {reason}" for reason, _ in Counter(reasons).most_common(1))
                return f"Only {confirmed} cases were confirmed {where}.{commonest} {_TRY}"
        for reason, share in ((UNKNOWN, _STRAYS), (UNSURE, _STRAYS), (UNDEFINED, 1)):
            if skipped.get(reason, 0) > share * len(found):
                return f"{skipped[reason]} cases could not be judged. {reason} Narrow the ranges."
        return None

    def caveats(self) -> tuple[str, ...]:
        deciding = [self.counterexample] if self.counterexample else self.with_outcome("confirmed")
        rests_on = {
            "the matched sampler alone. It is approximate, and shares its moments with the "
            "analysis.": sum(not case.rungs[-1].exact for case in deciding if case.rungs),
            "a simulated error that has stopped changing, as no rule is known.": sum(
                case.reason == PLATEAU for case in deciding
            ),
        }
        caveats = [
            f"In {count} of {len(deciding)} deciding cases the verdict rests on {what}"
            for what, count in rests_on.items()
            if count
        ]
        found = self.screening.found
        beyond = sum(case.prediction == "undecided" and not case.settles for case in found)
        if beyond and self.verdict()[0] == "supported":
            caveats.append(f"The analysis cannot decide {beyond} of the {len(found)} cases.")
        return tuple(caveats)


def _where(case: Case) -> str:
    values = ", ".join(f"{name} = {value}" for name, value in case.parameters.items())
    return f"at {values}" if values else "in the one case that it describes"
