"""The verdict on one case, from its three witnesses: the claim, the analysis and the simulation."""

import hashlib
import math
from dataclasses import dataclass

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.common.errors import InputError
from hdasym.common.workers import Task
from hdasym.model.scenario import Scenario
from hdasym.simulation.clusterers import Clusterer
from hdasym.simulation.error_rates import bounds, measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.records import Rung
from hdasym.theory.crosscheck import agrees_numerically
from hdasym.verification.probes import Probe
from hdasym.verification.records import Case, Outcome, Reading
from hdasym.verification.screening import SECONDS_A_STEP
from hdasym.verification.values import Point

SMALL_ERROR = 0.01
# Agreement raises no alarm, so it is read at an ordinary level; anything else at the strict one.
_ORDINARY_TAIL = 1e-3
STRICT_READINGS = 4  # the most that one case takes

_GLANCE = 128
_WELL_PAST = 40.0  # deviations; leaves room for heavy tails
_BEYOND_DOUBT = 3000.0  # by Chebyshev, no law of finite variance errs here 1 time in 100
_LEAST_DIMENSION = 2**28  # where samplers whose cost is free of d apply
_NO_HORIZON = (2**40, 2**120)
_PLATEAU_STEP, _OWN_CLUSTERER_REACH = 2**10, 2**50
_CURVE_RUNGS, _CURVE_OCTAVES, _CURVE_NUMBERS, _CURVE_REPLICATES = 7, 14, 4_000_000, 400

TOO_SLOW = "The horizon is past the largest d that can be simulated."
TOO_SMALL = "The error stays positive but is too small to see."
UNCLEAR = "The simulated error is neither clearly under nor clearly over 1%."
ROUNDING = "Rounding, or a kernel entry that is not a number, left too few replicates to score."
UNSETTLED = "No rule is known, and the simulated error is still changing."
RARE = "No rule is known, and a few replicates still fail."
UNSEEN = "No rule is known, and no failure was seen, but the error may tend to a small number."
PLATEAU = "No rule is known; the simulated error has stopped changing."


@dataclass(frozen=True)
class Hearing(Task[Case]):
    """`tail` is the chance of error allowed to each strict reading. `curve` adds lower rungs."""

    scenario: Scenario
    point: Point
    seed: int
    tail: float
    clusterer: Clusterer | None = None
    curve: bool = False
    result_type = Case

    def run(self) -> Case:
        return self.on(Probe(self.scenario, self.point))

    def on(self, probe: Probe) -> Case:
        return _Court(self, probe).verdict()


def reading_of(rung: Rung, tail: float) -> Reading:
    lower, upper = bounds(rung.failures, rung.replicates, rung.unscored, tail)
    return "vanishes" if upper < SMALL_ERROR else "persists" if lower > SMALL_ERROR else "unclear"


class _Court:
    def __init__(self, hearing: Hearing, probe: Probe) -> None:
        assert probe.screened
        assert probe.analysis
        self.hearing, self.probe, self.screened = hearing, probe, probe.screened
        self.analysis, self.finding = probe.analysis, probe.finding
        self.claims: Reading = "vanishes" if self.screened.claimed else "persists"
        self.reading: Reading = "unclear"
        self.rungs: dict[int, Rung] = {}
        self.horizon: int | None = None
        self._draws = 0

    def verdict(self) -> Case:
        try:
            outcome, reason = self._decide()
            if self.hearing.curve and self.rungs:
                self._fill_ladder()
        except InputError as error:
            outcome, reason = "undecided", f"It cannot be simulated: {str(error).split('. ')[0]}."
        except OutOfTime:
            outcome, reason = "undecided", "The analysis ran out of time."
        return Case(
            self.screened.parameters,
            self.screened.claimed,
            self.finding.prediction,
            self.reading,
            outcome,
            reason,
            self.analysis.rho(),
            self.screened.nearness,
            self.horizon,
            tuple(self.rungs[d] for d in sorted(self.rungs)),
        )

    def _decide(self) -> tuple[Outcome, str]:
        claim, conflict = self.probe.claim, self.screened.conflict
        with time_limit(SECONDS_A_STEP):
            checked = conflict or claim.form.event is None
            if checked and not agrees_numerically(self.analysis, claim.assume, claim.condition):
                return "undecided", "The series and sympy's numerical values disagree."
            if claim.form.event is None:
                return ("counterexample" if conflict else "confirmed"), self.finding.reason
            if self.hearing.curve:
                self.horizon = self.probe.horizon.dimension(resolution=1)
            top = self._top(_WELL_PAST)
        if top is None:
            return "undecided", TOO_SLOW
        if self.finding.prediction != "undecided":
            return self._with_analysis(top)
        if self.finding.settles:
            return self._by_plateau(top)
        self._read(top, _ORDINARY_TAIL)
        self._heed_rare_failures()
        return "undecided", self.finding.reason

    def _with_analysis(self, top: int) -> tuple[Outcome, str]:
        predicted = "vanishes" if self.finding.prediction == "consistent" else "persists"
        conflict, strict = self.screened.conflict, self.hearing.tail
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
        top = max(top * _PLATEAU_STEP, _NO_HORIZON[0])
        if self.hearing.clusterer is not None and top > _OWN_CLUSTERER_REACH:
            return "undecided", TOO_SLOW
        below = self._read(top // _PLATEAU_STEP, _ORDINARY_TAIL)
        agrees = below == self.claims
        self._read(top, _ORDINARY_TAIL if agrees else self.hearing.tail)
        low, high = (
            bounds(rung.failures, rung.replicates, rung.unscored, _ORDINARY_TAIL)
            for rung in self.rungs.values()
        )
        if self._heed_rare_failures():
            return "undecided", RARE
        if self.reading == "unclear":
            return "undecided", UNCLEAR
        if self.reading != below or low[0] > high[1] or high[0] > low[1]:
            return "undecided", UNSETTLED
        if agrees:
            return "confirmed", PLATEAU
        if below == "vanishes" and self.hearing.clusterer is None:
            return "undecided", UNSEEN  # our algorithms are known to have such errors
        self._experiment(top).prepare()  # tries a user's clusterer on data of this scale
        again = self._read(top, self.hearing.tail) == below and not self._heed_rare_failures()
        return ("counterexample", PLATEAU) if again else ("undecided", UNCLEAR)

    def _heed_rare_failures(self) -> bool:
        """Without a rule, an error is not taken to vanish while any replicate fails."""
        rare = self.reading != "persists" and any(rung.failures for rung in self.rungs.values())
        if rare:
            steady = all(rung.failures for rung in self.rungs.values())
            self.reading = "persists" if steady else "unclear"
        return rare

    def _top(self, deviations: float, *, strictly: bool = False) -> int | None:
        """A power of two at which the margins are this many deviations out, or failing that 4."""
        if not self.finding.rulings:
            return next((d for d in _NO_HORIZON if self._can_draw(d)), _NO_HORIZON[0])
        far = self.probe.horizon.dimension(deviations, 4, _LEAST_DIMENSION)
        if far is None and not strictly:
            far = self.probe.horizon.dimension(least=_LEAST_DIMENSION)
        return far and 1 << (far - 1).bit_length()

    def _can_draw(self, d: int) -> bool:
        try:
            return bool(self._experiment(d).drawn_by)
        except InputError:
            return False

    def _experiment(self, d: int) -> Experiment:
        """Each one has draws of its own, fixed by the case and the seed."""
        self._draws += 1
        text = f"{self.hearing.seed} {self.screened.parameters} {self._draws}"
        seed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])
        event = self.probe.claim.form.event or "recovery"
        return Experiment(
            self.analysis.case, d, seed, event=event, clusterer=self.hearing.clusterer
        )

    def _read(self, d: int, tail: float) -> Reading:
        """A glance settles a large error. Otherwise draw enough for a few failures to pass."""
        experiment = self._experiment(d)
        rung = measure(experiment, _GLANCE)
        if reading_of(rung, tail / 2) == "unclear":
            enough = math.ceil((3 - math.log(tail / 2)) * 1.1 / SMALL_ERROR)
            rung = measure(experiment, enough)
        self.rungs[d], self.reading = rung, reading_of(rung, tail / 2)
        return self.reading

    def _fill_ladder(self) -> None:
        """Lower rungs for a figure: most of them before the horizon, where the error changes."""
        top = math.log2(min(self.rungs))
        turn = min(math.log2(self.horizon or _LEAST_DIMENSION) + 2, top)
        start = max(2, turn - _CURVE_OCTAVES)
        exponents = [start + (turn - start) * k / _CURVE_RUNGS for k in range(_CURVE_RUNGS + 1)]
        exponents += [2, (2 + start) / 2, (turn + top) / 2]
        for d in sorted({2 ** round(x) for x in exponents} - {*self.rungs}):
            if self._can_draw(d):
                experiment = self._experiment(d)
                affordable = _CURVE_NUMBERS // experiment.drawn_by.numbers
                if affordable >= 30:
                    self.rungs[d] = measure(experiment, min(affordable, _CURVE_REPLICATES))
