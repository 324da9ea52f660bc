"""The claim and the exact analysis, set side by side in one case."""

from functools import cached_property

import msgspec

from hdasym.common.errors import InputError
from hdasym.model.arithmetic import TooLarge
from hdasym.model.claims import Claim, comparisons
from hdasym.model.scenario import Scenario, number, number_text
from hdasym.theory.analysis import Analysis, as_formula
from hdasym.theory.errors import Undecided
from hdasym.theory.horizon import Horizon
from hdasym.theory.notation import text
from hdasym.theory.prediction import Finding, predict
from hdasym.theory.records import Prediction
from hdasym.verification.values import Point, complexity

# Why the claim says nothing in a case.
NO_POPULATION = "The parameters describe no population."
UNMET = "The assumptions do not hold."
NOT_CLAIMED = "The claim says nothing here."
UNDEFINED = "The claim has a term with no value here, such as 0/0."
# Why it is not known what the claim says.
UNSURE = "It was not established that the variances, blocks and laws are valid for large d."
UNKNOWN = "The truth of the claim's condition or assumptions was not established."
TOO_LARGE = "The numbers are too large for the exact analysis."
OUT_OF_TIME = "The analysis ran out of time on these expressions."
NOT_JUDGED = (UNKNOWN, UNSURE, TOO_LARGE, OUT_OF_TIME)


class Summary(msgspec.Struct, frozen=True):
    """What the analysis found in a case of which the claim says something.

    `claimed` is True if the claim says that the event happens. `total` counts the case's points.
    """

    parameters: dict[str, str]
    claimed: bool
    prediction: Prediction
    reason: str
    has_limit_pattern: bool
    nearness: float | None
    total: int

    @property
    def point(self) -> Point:
        return {name: number(value) for name, value in self.parameters.items()}

    @property
    def conflict(self) -> bool:
        return self.prediction == ("inconsistent" if self.claimed else "consistent")

    @property
    def complexity(self) -> int:
        return sum(map(complexity, self.point.values()))


class AnalysedCase:
    """The scenario at one point. If that has no `analysis`, `problem` is the complaint about it."""

    def __init__(self, scenario: Scenario, point: Point) -> None:
        assert scenario.claim
        self.claim: Claim = scenario.claim
        self.point = point
        self.analysis: Analysis | None = None
        self.problem: Exception | None = None
        try:
            analysis = Analysis(scenario.fix(point))
            analysis.validate()
            self.analysis = analysis
        except (InputError, Undecided) as error:
            self.problem = error

    @cached_property
    def claimed(self) -> bool | str:
        """Whether the claim says that the event happens, or the reason why it says nothing."""
        if (analysis := self.analysis) is None:
            if isinstance(self.problem, Undecided):
                return UNSURE
            return TOO_LARGE if isinstance(self.problem, TooLarge) else NO_POPULATION
        form, truth = self.claim.form, True
        for condition in (self.claim.assume, self.claim.condition):
            if not truth:
                return UNMET
            if (known := analysis.truth(condition)) is None:
                either = (as_formula(condition, x, or_undefined=True) for x in (True, False))
                return UNDEFINED if all(map(analysis.holds, either)) else self._unknown()
            truth = known
        if form.event is None:
            return True
        return truth if (form.when_true if truth else form.when_false) else NOT_CLAIMED

    def _unknown(self) -> str:
        """Unknown assumptions do not matter where the claim would say nothing anyway."""
        assert self.analysis
        form, truth = self.claim.form, self.analysis.truth(self.claim.condition)
        speaks = truth is None or (form.when_true if truth else form.when_false)
        return f"{UNKNOWN}{self._open_comparison()}" if speaks else NOT_CLAIMED

    def _open_comparison(self) -> str:
        """A sentence that names the first comparison whose truth is not known."""
        assert self.analysis
        for x in (*comparisons(self.claim.assume), *comparisons(self.claim.condition)):
            if self.analysis.truth(x) is None:
                cause = f": {self.analysis.obstacle}" if self.analysis.obstacle else ""
                return f" It turns on {text(x.left)} {x.relation} {text(x.right)}{cause}."
        return ""

    @cached_property
    def finding(self) -> Finding:
        assert self.analysis
        if self.claim.form.event:
            return predict(self.analysis, self.claim.form.event)
        if self.analysis.truth(self.claim.condition):
            return Finding("consistent", "The statement holds for all large d.", certain=True)
        return Finding("inconsistent", "The statement is false for all large d.", certain=True)

    @cached_property
    def horizon(self) -> Horizon:
        assert self.analysis
        return Horizon(self.analysis.case, self.finding.margins)

    @cached_property
    def summary(self) -> Summary | None:
        if isinstance(self.claimed, str) or self.analysis is None:
            return None
        gaps = map(self.analysis.nearness, comparisons(self.claim.condition))
        return Summary(
            {name: number_text(value) for name, value in self.point.items()},
            self.claimed,
            self.finding.prediction,
            self.finding.reason,
            self.finding.has_limit_pattern,
            min((gap for gap in gaps if gap is not None), default=None),
            sum(self.analysis.case.sizes),
        )

    @property
    def conflict(self) -> bool:
        return self.summary is not None and self.summary.conflict

    @property
    def is_visible_conflict(self) -> bool:
        """Whether a simulation is sure to show that the claim fails here."""
        return self.conflict and self.finding.certain and self.horizon.within_reach()
