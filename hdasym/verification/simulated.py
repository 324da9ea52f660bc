"""The outcome of one case, from what the claim, the analysis and the simulation each say of it."""

import hashlib
import math
from contextlib import suppress
from dataclasses import dataclass

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.common.errors import InputError
from hdasym.common.records import show_dimension
from hdasym.common.workers import Task, Workers
from hdasym.model.scenario import MAX_POINTS, Scenario
from hdasym.simulation.clusterers import Clusterer
from hdasym.simulation.error_rates import bounds, measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.records import Rung
from hdasym.studies.convergence import with_predictions
from hdasym.theory.crosscheck import agrees_numerically
from hdasym.theory.prediction import MOST_SECONDS
from hdasym.verification import rates
from hdasym.verification.cases import OUT_OF_TIME, AnalysedCase
from hdasym.verification.records import Case, Outcome, Reading
from hdasym.verification.values import Point

SMALL_ERROR = 0.01
# Agreement raises no alarm, so it is read at an ordinary level; anything else at the strict one.
_ORDINARY_TAIL = 1e-3
STRICT_READINGS = 4  # the most that one case takes

_FIRST_REPLICATES = 128
_WELL_PAST = 40.0  # a margin's standard deviations; leaves room for heavy tails
_BEYOND_DOUBT = 3000.0  # by Chebyshev, each margin then errs with probability under 1/3000²
_LEAST_REFUTING, _LEAST_DOUBTING = -30.0, -10.0  # log10 of a level error: predicted, and not
_LEAST_DIMENSION = 2**28  # where samplers whose cost is free of d apply
_NO_HORIZON = (2**40, 2**120)
_OWN_CLUSTERER_REACH = 2**50
_OWN_DEVIATIONS = 2**12  # leaves 128 at the lower of the two dimensions

TOO_SLOW = "The horizon is past the largest d that can be simulated."
TOO_SMALL = "The error stays positive but is too small to see."
UNCLEAR = "The simulated error is neither clearly under nor clearly over 1%."
ROUNDING = "Rounding, or a kernel entry that is not a number, left too few replicates to score."
UNSETTLED = "No formula decides it, and the simulated error is still changing."
RARE = "No formula decides it, and a few replicates still fail."
UNEXPECTED = "No formula decides it, and the limiting matrix and the simulation differ."
TOO_MANY = f"It is too large to simulate, with over {MAX_POINTS} points."
PLATEAU = "The simulated error has stopped changing."


@dataclass(frozen=True)
class SimulateCase(Task[Case]):
    """The task of simulating the scenario at one point, past its horizon.

    `tail` is the chance of error allowed to each strict reading. `curve` adds smaller dimensions,
    and follows an error that vanishes below what counting can see.
    With `splitting`, an error that is predicted but too small to count is measured by that method.
    """

    scenario: Scenario
    point: Point
    seed: int
    tail: float
    clusterer: Clusterer | None = None
    curve: bool = False
    splitting: bool = False
    result_type = Case

    def identity(self) -> str:
        return repr(self)

    def run(self) -> Case:
        return self.on(AnalysedCase(self.scenario, self.point))

    def on(self, analysed: AnalysedCase) -> Case:
        return _Simulation(self, analysed).verdict()


def reading_of(rung: Rung, tail: float) -> Reading:
    """Whether the exact bounds put the error under 1%, over it, or neither."""
    lower, upper = bounds(rung.failures, rung.replicates, rung.unscored, tail)
    return "vanishes" if upper < SMALL_ERROR else "persists" if lower > SMALL_ERROR else "unclear"


class _Simulation:
    def __init__(self, task: SimulateCase, analysed: AnalysedCase) -> None:
        assert analysed.summary
        assert analysed.analysis
        self.task, self.analysed, self.summary = task, analysed, analysed.summary
        self.analysis, self.finding = analysed.analysis, analysed.finding
        self.claims: Reading = "vanishes" if self.summary.claimed else "persists"
        self.reading: Reading = "unclear"
        self.rungs: dict[int, Rung] = {}
        self.horizon: int | None = None
        self._draws = 0

    def verdict(self) -> Case:
        try:
            outcome, reason = self._decide()
            too_small = self.summary.conflict and reason in (TOO_SMALL, RARE)
            if self.task.splitting and too_small and (level := self._level_error(_LEAST_REFUTING)):
                outcome, reason = "counterexample", f"{self.finding.reason} {level}"
            if self.task.curve and self.rungs:
                vanishes = outcome == "confirmed" and self.summary.claimed
                if not self._add_curve(vanishes=vanishes) and (
                    level := self._level_error(_LEAST_DOUBTING)
                ):
                    outcome, reason = "undecided", f"The error stops falling. {level}"
        except InputError as error:
            outcome, reason = "undecided", f"It cannot be simulated: {str(error).split('. ')[0]}."
        except OutOfTime:
            outcome, reason = "undecided", OUT_OF_TIME
        return Case(
            self.summary.parameters,
            self.summary.claimed,
            self.finding.prediction,
            self.reading,
            outcome,
            reason,
            self.analysis.rho(),
            self.summary.nearness,
            self.horizon,
            tuple(self.rungs[d] for d in sorted(self.rungs)),
        )

    def _decide(self) -> tuple[Outcome, str]:
        claim, conflict = self.analysed.claim, self.summary.conflict
        with time_limit(MOST_SECONDS):
            checked = conflict or claim.form.event is None
            if checked and not agrees_numerically(self.analysis, claim.assume, claim.condition):
                return "undecided", "The series and sympy's numerical values disagree."
            if claim.form.event is None:
                return ("counterexample" if conflict else "confirmed"), self.finding.reason
            if self.summary.total > MAX_POINTS:
                return "undecided", TOO_MANY
            if self.task.curve:
                self.horizon = self.analysed.horizon.dimension(resolution=1)
            top = self._top(_WELL_PAST)
        if top is None:
            return "undecided", TOO_SLOW
        if self.finding.has_limit_pattern:
            return self._by_plateau(top)
        if self.finding.prediction != "undecided":
            return self._by_rule(top)
        self._read(top, _ORDINARY_TAIL)
        self._revise_for_rare_failures()
        return "undecided", self.finding.reason

    def _by_rule(self, top: int) -> tuple[Outcome, str]:
        """A counterexample needs two strict readings. A fault needs margins beyond all doubt."""
        predicted = "vanishes" if self.finding.prediction == "consistent" else "persists"
        conflict, strict = self.summary.conflict, self.task.tail
        self._read(top, strict if conflict else _ORDINARY_TAIL)
        if self.reading != predicted and self.finding.certain:
            far = self._top(_BEYOND_DOUBT, strictly=True)
            if far and self._read(max(far, top), strict) not in (predicted, "unclear"):
                return "fault", f"The analysis says: {self.finding.reason} The simulation does not."
            top = max(self.rungs)
        if self.reading == predicted and not conflict:
            return "confirmed", self.finding.reason
        if self.reading == predicted and self._read(top, strict) == predicted:
            return "counterexample", self.finding.reason
        if not self.rungs[top].representative:
            return "undecided", ROUNDING
        if self.finding.certain:
            return "undecided", UNCLEAR if self.reading == "unclear" else TOO_SLOW
        return "undecided", TOO_SMALL

    def _by_plateau(self, top: int) -> tuple[Outcome, str]:
        """With no formula, trust the error if it is the same at two dimensions far apart."""
        top = max(top * rates.FAR_APART, _NO_HORIZON[0])
        if self.analysis.case.own_algorithm and (near := self.summary.nearness):
            # Its margins are not known. If the claim is true, one of them is this near to zero.
            top = max(top, 1 << math.ceil(2 * math.log2(_OWN_DEVIATIONS / max(near, 1e-12))))
        if self.task.clusterer is not None and top > _OWN_CLUSTERER_REACH:
            return "undecided", TOO_SLOW
        below = self._read(top // rates.FAR_APART, _ORDINARY_TAIL)
        agrees = below == self.claims
        self._read(top, _ORDINARY_TAIL if agrees else self.task.tail)
        low, high = (
            bounds(rung.failures, rung.replicates, rung.unscored, _ORDINARY_TAIL)
            for rung in self.rungs.values()
        )
        if self._revise_for_rare_failures():
            return "undecided", RARE
        if self.reading == "unclear":
            return "undecided", UNCLEAR
        if self.reading != below or low[0] > high[1] or high[0] > low[1]:
            return "undecided", UNSETTLED
        if self.finding.prediction == ("inconsistent" if below == "vanishes" else "consistent"):
            return "undecided", TOO_SMALL if below == "vanishes" else UNEXPECTED
        reason = f"{self.finding.reason} {PLATEAU}"
        if agrees:
            return "confirmed", reason
        self._experiment(top).prepare()  # tries a user's clusterer on data of this scale
        again = self._read(top, self.task.tail) == below and not self._revise_for_rare_failures()
        return ("counterexample", reason) if again else ("undecided", UNCLEAR)

    def _level_error(self, floor: float) -> str | None:
        """A sentence on a tiny error, if it is over 10^`floor` and has stopped falling.

        Rounding can hide a near-tie at the usual dimensions. Smaller ones are then tried, if they
        too are well past the horizon.
        """
        usual = min(d for d in self.rungs if d >= _LEAST_DIMENSION)
        least = self.analysed.horizon.dimension(_WELL_PAST, 4, least=4) or usual
        rows = rates.level_error(self._drawable, usual, floor)
        if rows is None and least < usual:
            rows = rates.level_error(self._drawable, least, floor)
        if not rows:
            return None
        self.rungs, self.reading = {rung.d: rung for rung in rows}, "persists"
        one, other = (f"{x.estimate[0]:.0e} at d = {show_dimension(x.d)}" for x in rows)
        return f"Splitting measures it as {one}, and as {other}."

    def _add_curve(self, *, vanishes: bool) -> bool:
        """Add smaller dimensions. False if an error that `vanishes` was not seen to fall."""
        case = self.analysis.case
        rows = rates.curve(
            self._drawable, self.analysed.horizon, min(self.rungs), vanishes=vanishes
        )
        # Under heavy tails it is a power of d, which may fall too slowly to tell from a level one.
        expected = vanishes and not any(p.noise.tail_index for p in case.populations)
        has_fallen = not (expected and rows) or rates.has_fallen(rows[-1])
        rows += self.rungs.values()
        if self.analysed.claim.form.event == "recovery":
            rows = list(with_predictions(case, rows, Workers(1)))
        self.rungs = {rung.d: rung for rung in rows}
        return has_fallen

    def _revise_for_rare_failures(self) -> bool:
        """Without a rule, an error is not taken to vanish while any replicate fails."""
        rare = self.reading != "persists" and any(rung.failures for rung in self.rungs.values())
        if rare:
            steady = all(rung.failures for rung in self.rungs.values())
            self.reading = "persists" if steady else "unclear"
        return rare

    def _top(self, deviations: float, *, strictly: bool = False) -> int | None:
        """A power of two at which the margins are this many deviations out.

        If there is none, and unless `strictly`, the horizon itself will do.
        """
        if not self.finding.margins:
            return next((d for d in _NO_HORIZON if self._drawable(d)), _NO_HORIZON[0])
        horizon, routine = self.analysed.horizon, self.finding.certain and not self.summary.conflict
        if (
            routine
            and horizon.shows(math.log2(_LEAST_DIMENSION), deviations)
            and horizon.within_reach()
        ):
            return _LEAST_DIMENSION  # the signs there are the final ones, whatever lies between
        far = horizon.dimension(deviations, 4, _LEAST_DIMENSION)
        if far is None and not strictly:
            far = horizon.dimension(least=_LEAST_DIMENSION)
        return far and 1 << (far - 1).bit_length()

    def _drawable(self, d: int) -> Experiment | None:
        """The experiment at d, if a sampler reaches it."""
        with suppress(InputError):
            if (experiment := self._experiment(d)).drawn_by:
                return experiment
        return None

    def _experiment(self, d: int) -> Experiment:
        """Each one has draws of its own, fixed by the case and the seed."""
        self._draws += 1
        text = f"{self.task.seed} {self.summary.parameters} {self._draws}"
        seed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])
        event = self.analysed.claim.form.event or "recovery"
        return Experiment(self.analysis.case, d, seed, event=event, clusterer=self.task.clusterer)

    def _read(self, d: int, tail: float) -> Reading:
        """A few replicates show a large error. Otherwise draw enough to allow a few failures."""
        experiment = self._experiment(d)
        rung = measure(experiment, _FIRST_REPLICATES)
        if reading_of(rung, tail / 2) == "unclear":
            enough = math.ceil((3 - math.log(tail / 2)) * 1.1 / SMALL_ERROR)
            rung = measure(experiment, enough)
        self.rungs[d], self.reading = rung, reading_of(rung, tail / 2)
        return self.reading
