"""The claim and the analysis, set side by side at one point of the parameter space."""

from fractions import Fraction
from functools import cached_property

import msgspec

from hdasym.common.errors import InputError
from hdasym.model.claims import Claim, comparisons
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.constants import Undecided
from hdasym.theory.findings import Finding
from hdasym.theory.horizon import Horizon
from hdasym.theory.records import Prediction
from hdasym.verification.values import Point, complexity

NO_POPULATION = "The parameters describe no population"
UNMET = "The assumptions do not hold."
SILENT = "The claim says nothing here."
UNDEFINED = "The claim has a term with no value here, such as 0/0."
UNSURE = "It was not established that the variances, blocks and laws are valid for large d."
UNKNOWN = "The truth of the claim's condition or assumptions was not established."


class Screened(msgspec.Struct, frozen=True):
    """What the analysis made of a point at which the claim says something."""

    parameters: dict[str, str]
    claimed: bool
    prediction: Prediction
    settles: bool
    nearness: float | None
    points: int

    @property
    def point(self) -> Point:
        return {name: Fraction(value) for name, value in self.parameters.items()}

    @property
    def conflict(self) -> bool:
        return self.prediction == ("inconsistent" if self.claimed else "consistent")

    @property
    def complexity(self) -> int:
        return sum(map(complexity, self.point.values()))


class Probe:
    """Everything is worked out when first asked for: a walk often needs one comparison only."""

    def __init__(self, scenario: Scenario, point: Point) -> None:
        assert scenario.claim
        self.claim: Claim = scenario.claim
        self.point = point
        self.analysis: Analysis | None = None
        self.problem = UNSURE
        try:
            analysis = Analysis(scenario.fix(point))
            analysis.validate()
            self.analysis = analysis
        except InputError as error:
            self.problem = f"{NO_POPULATION}: {error}"
        except Undecided:
            pass

    @cached_property
    def assumed(self) -> bool | None:
        return self.analysis.truth(self.claim.assume) if self.analysis else None

    @cached_property
    def claimed(self) -> bool | str:
        """Whether the claim says that the event happens, or the reason why it says nothing."""
        if self.analysis is None:
            return self.problem
        if self.assumed is False:
            return UNMET
        condition, form = self.analysis.truth(self.claim.condition), self.claim.form
        if condition is None or self.assumed is None:
            return UNDEFINED if self.analysis.undefined else UNKNOWN
        if form.event is None:
            return True
        return condition if (form.when_true if condition else form.when_false) else SILENT

    @cached_property
    def finding(self) -> Finding:
        assert self.analysis
        if self.claim.form.event:
            return self.analysis.finding(self.claim.form.event)
        if self.analysis.truth(self.claim.condition):
            return Finding("consistent", "The statement holds for all large d.", certain=True)
        return Finding("inconsistent", "The statement is false for all large d.", certain=True)

    @cached_property
    def room(self) -> float:
        return self.finding.room()

    @cached_property
    def horizon(self) -> Horizon:
        return Horizon(self.finding)

    @cached_property
    def screened(self) -> Screened | None:
        if isinstance(self.claimed, str) or self.analysis is None:
            return None
        gaps = map(self.analysis.gap, comparisons(self.claim.condition))
        return Screened(
            {name: str(value) for name, value in self.point.items()},
            self.claimed,
            self.finding.prediction,
            self.finding.settles,
            min((gap.relative for gap in gaps if gap and gap.relative is not None), default=None),
            sum(self.analysis.case.sizes),
        )

    @property
    def conflict(self) -> bool:
        return self.screened is not None and self.screened.conflict
