"""The search for a counterexample to a claim, and the verdict."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import cast

from hdasym.clustering.algorithms import find_algorithm
from hdasym.errors import InputError
from hdasym.execution.workers import Workers
from hdasym.model.reader import at, read
from hdasym.model.scenario import Scenario
from hdasym.results.base import Verdict
from hdasym.results.check import FALSE_ALARM, Case, Check
from hdasym.simulation.clusterers import Clusterer, with_clusterer
from hdasym.theory.derive import claim_formulas
from hdasym.verification import refutation, selection
from hdasym.verification.probes import UNKNOWN, Screened
from hdasym.verification.screening import Screen, Screening
from hdasym.verification.values import Point
from hdasym.verification.witness import PLATEAU, STRICT_READINGS, Hearing, blocks_support

MAX_EFFORT = 1000
_FIRST_LOOK, _SHARD, _SHARDS = 120, 500, 2  # probes; shards grow in number with the effort
_ROUNDS, _CURVES_A_SIDE = 3, 2
_EVENTS = {
    "recovery": "failing exact recovery",
    "concentration": "an entry straying from its κ by Δ_k/20",
    "thresholds": "a distance on the wrong side of its threshold",
    None: "the statement failing",
}


@dataclass
class Search:
    """One check. If `run` is cut short, `result` still gives what was found until then.

    `earlier` points are tried first. `file` is where a counterexample will be saved.
    """

    scenario: Scenario
    name: str
    seed: int = 0
    effort: float = 1.0
    false_alarm: float = FALSE_ALARM
    clusterer: Clusterer | None = None
    earlier: Sequence[Point] = ()
    file: str | None = None
    _screening: Screening = field(default_factory=Screening)
    _cases: list[Case] = field(default_factory=list)
    _curves: list[Case] = field(default_factory=list)
    _refuting: Case | None = None
    _finished: bool = False

    def __post_init__(self) -> None:
        with at(self.scenario.origin):
            if self.scenario.claim is None:
                raise InputError(
                    'claim: there is none. Add [claim] with consistent_iff = "rho < 1", say.'
                )
            if self.clusterer is None:
                find_algorithm(self.scenario.algorithm, len(self.scenario.populations))
            else:
                self.scenario = with_clusterer(self.scenario, self.clusterer)
        require_effort(self.effort)
        self._every_point = _every_point(self.scenario, self.effort)

    def run(self, workers: Workers) -> Check:
        for tasks in self._rounds():
            for screening in workers.map(tasks, "screening", heavy=True):
                self._screening.add(screening)
            if self._try_suspects() or self._screening.out_of_time:
                break
        if self._screening.problem and len(self._screening.skipped) == 1 and not self._found:
            raise InputError(f"{self.scenario.origin}: {self._screening.problem}")
        if not self._refuting and not self._faults:
            self._gather_evidence(workers)
        if self._refuting:
            hearing = self._hearing(self._refuting.parameters)
            self._refuting = refutation.simplified(hearing, self._refuting)
        self._finished = True
        return self.result()

    def run_until_interrupted(self, workers: Workers) -> Check:
        """Ctrl-C ends the search with what it has found."""
        try:
            return self.run(workers)
        except KeyboardInterrupt:
            return self.result()

    @property
    def _found(self) -> list[Screened]:
        return self._screening.found

    @property
    def _faults(self) -> list[Case]:
        return [case for case in self._cases if case.outcome == "fault"]

    def _rounds(self) -> Iterator[list[Screen]]:
        """Most false claims fall to a first short look, before any process is started."""
        if self._every_point is not None:
            yield [Screen(self.scenario, self.seed, 0, tuple(self._every_point))]
            return
        if self.earlier:
            yield [Screen(self.scenario, self.seed, 0, tuple(self.earlier))]
        shards = math.ceil(_SHARDS * self.effort)
        seeds = range(self.seed * (shards + 1), (self.seed + 1) * (shards + 1))
        yield [Screen(self.scenario, seeds[0], _FIRST_LOOK)]
        budget = max(_FIRST_LOOK // 2, round(_SHARD * _SHARDS * self.effort / shards))
        yield [Screen(self.scenario, seed, budget) for seed in seeds[1:]]

    def _hearing(self, parameters: dict[str, str], *, curve: bool = False) -> Hearing:
        hearings = _ROUNDS * selection.most_cases(self.effort) + refutation.MOST_HEARINGS
        tail = self.false_alarm / (hearings * STRICT_READINGS)
        point = {name: Fraction(value) for name, value in parameters.items()}
        return Hearing(self.scenario, point, 2 * self.seed, tail, self.clusterer, curve)

    def _take(self, case: Case) -> bool:
        """Note a case, and say whether it ends the search."""
        self._cases.append(case)
        if case.outcome == "counterexample":
            self._refuting = self._refuting or case
        return case.outcome in ("counterexample", "fault")

    def _unheard(self) -> list[Screened]:
        heard = [case.parameters for case in self._cases]
        return [case for case in self._found if case.parameters not in heard]

    def _try_suspects(self) -> bool:
        suspects = selection.suspects(self._unheard(), self.effort)
        return any(self._take(self._hearing(case.parameters).run()) for case in suspects)

    def _gather_evidence(self, workers: Workers) -> None:
        chosen = selection.evidence(self._unheard(), self.effort, self.seed)
        if self.clusterer is not None:  # its replicates cost a thousand times ours
            chosen = selection.thinned(chosen, self.effort)
        drawn: Counter[bool] = Counter()
        hearings = []
        for case in chosen:
            drawn[case.claimed] += 1
            curve = drawn[case.claimed] <= _CURVES_A_SIDE and self.clusterer is None
            hearings.append(self._hearing(case.parameters, curve=curve))
        done: dict[int, Case] = {}
        try:
            for hearing, case in workers.each(hearings, len(hearings), "simulating", heavy=True):
                done[id(hearing)] = case
        finally:
            for hearing in (hearing for hearing in hearings if id(hearing) in done):
                self._take(done[id(hearing)])
                self._curves += [done[id(hearing)]] * (
                    hearing.curve and bool(done[id(hearing)].rungs)
                )

    def result(self) -> Check:
        verdict, reason = self._verdict()
        scenario, refuting = self.scenario, self._refuting if verdict == "refuted" else None
        assert scenario.claim
        cases = (
            self._cases + [refuting] * (refuting not in self._cases) if refuting else self._cases
        )
        heard = [case.parameters for case in cases]
        skipped = Counter(self._screening.skipped)
        skipped.update(
            "The analysis left it undecided, and it was not simulated."
            for case in self._found
            if case.prediction == "undecided" and case.parameters not in heard
        )
        return Check(
            name=self.name,
            title=scenario.title,
            statement=scenario.statement,
            verdict=verdict,
            reason=reason,
            counterexample=refutation.explained(scenario, refuting, self.file)
            if refuting
            else None,
            expected=cast(Verdict | None, scenario.document.get("expected")),
            about=" ".join(scenario.document.get("about", "").split()),
            scenario=scenario.text,
            formulas=claim_formulas(scenario),
            event=_EVENTS[scenario.claim.form.event],
            screened=len(self._found) + sum(self._screening.skipped.values()),
            skipped=dict(skipped),
            cases=tuple(cases),
            curves=tuple([refuting] * bool(refuting.rungs) if refuting else self._curves),
            caveats=self._caveats([refuting] if refuting else self._confirmed()),
            false_alarm=self.false_alarm,
            seed=self.seed,
            effort=self.effort,
        )

    def _confirmed(self) -> list[Case]:
        return [case for case in self._cases if case.outcome == "confirmed"]

    def _verdict(self) -> tuple[Verdict, str]:
        if self._faults:
            return "undecided", (
                f"The analysis and the simulation disagree {_where(self._faults[0])}. "
                f"{self._faults[0].reason}"
            )
        if self._refuting:
            return "refuted", f"The claim fails {_where(self._refuting)}."
        if not self._finished:
            return "undecided", "The search was interrupted."
        against = [case for case in self._cases if blocks_support(case)]
        if against:
            witness = "simulation" if against[0].prediction == "undecided" else "analysis"
            return "undecided", (
                f"The {witness} speaks against the claim {_where(against[0])}, but the other "
                f"witness cannot confirm it. {against[0].reason}"
            )
        if self._screening.out_of_time:
            return "undecided", "The analysis ran out of time on these expressions."
        if lacking := self._lacking():
            return "undecided", lacking
        return "supported", (
            f"No counterexample among {len(self._found)} cases that the claim speaks of; "
            f"{len(self._confirmed())} were confirmed by a second method."
        )

    def _lacking(self) -> str | None:
        """Why the confirmed cases are too few, if they are."""
        assert self.scenario.claim
        form, confirmed = self.scenario.claim.form, Counter(c.claimed for c in self._confirmed())
        if not self._found:
            unknown = UNKNOWN in self._screening.skipped
            return (
                UNKNOWN
                if unknown
                else "No case was found that meets the claim's assumptions and condition."
            )
        for side in [True] * form.when_true + [False] * (form.when_false and bool(form.event)):
            met = sum(case.claimed == side for case in self._found)
            words = f"where the claim says that the error {'vanishes' if side else 'persists'}"
            if not met and self._every_point is None:
                return f"No case was found {words}. Widen the ranges, or claim one direction only."
            if confirmed[side] < min(met, selection.ENOUGH_A_SIDE):
                reasons = Counter(
                    c.reason for c in self._cases if c.claimed == side and c.outcome == "undecided"
                )
                why = "".join(f" {reason}" for reason, _ in reasons.most_common(1))
                return f"Only {confirmed[side]} cases were confirmed {words}.{why}"
        return None

    @staticmethod
    def _caveats(deciding: list[Case]) -> tuple[str, ...]:
        matched = sum(not case.rungs[-1].exact for case in deciding if case.rungs)
        plateaus = sum(case.reason == PLATEAU for case in deciding)
        caveats = {
            "on the matched sampler alone. It is approximate, and shares its moments with the "
            "analysis.": matched,
            "on a simulated error that has stopped changing, as no rule is known.": plateaus,
        }
        return tuple(
            f"In {count} of {len(deciding)} deciding cases the verdict rests {text}"
            for text, count in caveats.items()
            if count
        )


def require_effort(effort: float) -> None:
    if not 0 < effort <= MAX_EFFORT:
        raise InputError(f"effort: it must be over 0 and at most {MAX_EFFORT}, not {effort}.")


def counterexample_path(folder: Path, name: str) -> Path:
    return folder / f"{name}-counterexample.toml"


def earlier_points(scenario: Scenario, saved: Path) -> list[Point]:
    """The parameters of a counterexample saved before, if they still lie within the ranges."""
    try:
        values = read(saved).document["parameters"]
        point = {name: Fraction(values[name]) for name in scenario.ranges}
    except (ValueError, KeyError, TypeError):
        return []
    return [point] if all(span.holds(point[name]) for name, span in scenario.ranges.items()) else []


def _where(case: Case) -> str:
    values = ", ".join(f"{name} = {value}" for name, value in case.parameters.items())
    return f"at {values}" if values else "in the one case that it describes"


def _every_point(scenario: Scenario, effort: float) -> list[Point] | None:
    """All the points, if there are few enough to look at each."""
    spans = scenario.ranges.values()
    counts = [int(s.high - s.low) + 1 if s.integers or s.low == s.high else math.inf for s in spans]
    if math.prod(counts) > max(_SHARD * effort, 1):
        return None
    values = ([s.low + k for k in range(int(n))] for s, n in zip(spans, counts, strict=True))
    return [dict(zip(scenario.ranges, point, strict=True)) for point in product(*values)]
