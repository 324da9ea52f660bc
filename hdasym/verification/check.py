"""The search for a counterexample: screen many cases by analysis, then simulate a few."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, product
from pathlib import Path
from typing import cast

from hdasym.common.errors import InputError, require_whole
from hdasym.common.files import ReportFiles
from hdasym.common.records import Verdict
from hdasym.common.workers import Workers
from hdasym.model.reader import at, read
from hdasym.model.scenario import Scenario
from hdasym.simulation.clusterers import Clusterer, with_clusterer
from hdasym.theory.derive import claim_formulas
from hdasym.theory.prediction import require_algorithm
from hdasym.verification import refutation, selection, wording
from hdasym.verification.evidence import Evidence
from hdasym.verification.records import FALSE_ALARM, Case, Check
from hdasym.verification.screening import Screen
from hdasym.verification.values import Point
from hdasym.verification.witness import STRICT_READINGS, Hearing

MAX_EFFORT = 1000
_FIRST_LOOK, _SHARD, _SHARDS = 120, 500, 2  # probes; shards grow in number with the effort
_THIN_SHARE = 0.25  # more probes, for coincidences; as many again where nothing is simulated
_FULL_ROUNDS, _AMPLE = 3, 90  # the most rounds, and the cases that make another needless
_EVENTS = {
    "recovery": "failing exact recovery",
    "concentration": "an entry straying from its κ by Δ_k/20",
    "thresholds": "a distance on the wrong side of its threshold",
    None: "the statement failing",
}


@dataclass
class Search:
    """One check. `earlier` points are tried first. `file` is where a counterexample will go."""

    scenario: Scenario
    name: str
    seed: int = 0
    effort: float = 1.0
    false_alarm: float = FALSE_ALARM
    clusterer: Clusterer | None = None
    earlier: Sequence[Point] = ()
    file: str | None = None

    def __post_init__(self) -> None:
        require_effort(self.effort)
        require_whole("seed", self.seed, 0)
        self.seed = int(self.seed)  # Hypothesis takes no NumPy integer
        with at(self.scenario.origin):
            if self.scenario.claim is None:
                raise InputError(
                    'claim: there is none. Add [claim] with consistent_iff = "rho < 1", say.'
                )
            form = self.scenario.claim.form
            if self.clusterer is not None:
                self.scenario = with_clusterer(self.scenario, self.clusterer)
        if self.clusterer is None:
            require_algorithm(self.scenario)
        self._every_point = _every_point(self.scenario, self.effort)
        self._evidence = Evidence(form, exhaustive=self._every_point is not None)
        self._curves: list[Case] = []

    def run(self, workers: Workers) -> Check:
        evidence, screening = self._evidence, self._evidence.screening
        for tasks in self._rounds():
            for found in workers.map(tasks, "screening", heavy=True):
                screening.add(found)
            self._hear_suspects()
            if evidence.conclusive or screening.out_of_time:
                break
        if screening.problem and len(screening.skipped) == 1 and not screening.found:
            raise InputError(f"{self.scenario.origin}: {screening.problem}")
        if not evidence.conclusive:
            self._hear_others(workers)
        if case := evidence.counterexample:
            simplest = refutation.simplified(self._hearing(case.parameters), case)
            evidence.cases = [c for c in evidence.cases if c.parameters != simplest.parameters]
            evidence.cases.append(simplest)
        evidence.finished = True
        return self._result()

    def run_until_interrupted(self, workers: Workers) -> Check:
        """Ctrl-C ends the search with what it has found."""
        try:
            return self.run(workers)
        except KeyboardInterrupt:
            return self._result()

    def _rounds(self) -> Iterator[list[Screen]]:
        if self._every_point is not None:
            yield [Screen(self.scenario, self.seed, 0, tuple(self._every_point))]
            return
        if self.earlier:
            yield [Screen(self.scenario, self.seed, 0, tuple(self.earlier))]
        # Most false claims fall to a first short look, before any process is started.
        seeds = count(self.seed * 2**20)
        yield [Screen(self.scenario, next(seeds), _FIRST_LOOK)]
        shards, screening = math.ceil(_SHARDS * self.effort), self._evidence.screening
        budget = max(_FIRST_LOOK // 2, round(_SHARD * _SHARDS * self.effort / shards))
        thin = round(budget * _THIN_SHARE) if self._evidence.form.event else budget
        for _ in range(_FULL_ROUNDS):
            wide = [Screen(self.scenario, next(seeds), budget) for _ in range(shards)]
            yield wide
            yield [replace(x, budget=thin, thin=True) for x in wide]
            # Narrow assumptions use up the probes on getting there, and so earn another round.
            if len(screening.found) >= min(_AMPLE * self.effort, sum(screening.skipped.values())):
                return

    def _hearing(self, parameters: dict[str, str], *, curve: bool = False) -> Hearing:
        """The false-alarm budget is shared over the most hearings that a search can hold."""
        hearings = (_FULL_ROUNDS + 2) * selection.most_cases(self.effort) + refutation.MOST_HEARINGS
        tail = self.false_alarm / (hearings * STRICT_READINGS)
        point = {name: Fraction(value) for name, value in parameters.items()}
        return Hearing(self.scenario, point, 2 * self.seed, tail, self.clusterer, curve)

    def _hear_suspects(self) -> None:
        for suspect in selection.suspects(self._evidence.unheard(), self.effort):
            if not self._evidence.conclusive:
                self._evidence.cases.append(self._hearing(suspect.parameters).run())

    def _hear_others(self, workers: Workers) -> None:
        chosen = selection.evidence(self._evidence.unheard(), self.effort, self.seed)
        drawn = selection.to_draw(chosen)
        if self.clusterer is not None:  # its replicates cost a thousand times ours
            chosen, drawn = selection.thinned(chosen, self.effort), []
        hearings = [self._hearing(case.parameters, curve=case in drawn) for case in chosen]
        done: dict[int, Case] = {}
        try:
            for hearing, heard in workers.each(hearings, len(hearings), "simulating", heavy=True):
                done[id(hearing)] = heard
        finally:  # in a fixed order, and even if interrupted
            ordered = [(hearing, done[id(hearing)]) for hearing in hearings if id(hearing) in done]
            self._evidence.cases += [heard for _, heard in ordered]
            self._curves = [heard for hearing, heard in ordered if hearing.curve and heard.rungs]

    def _result(self) -> Check:
        scenario, evidence = self.scenario, self._evidence
        verdict, reason = evidence.verdict()
        counterexample, curves = None, self._curves
        if case := evidence.counterexample:
            counterexample = wording.explained(scenario, case, self.file)
            curves = [case] if case.rungs else []
        return Check(
            name=self.name,
            title=scenario.title,
            statement=wording.statement(scenario),
            verdict=verdict,
            reason=reason,
            counterexample=counterexample,
            expected=cast(Verdict | None, scenario.document.get("expected")),
            about=" ".join(scenario.document.get("about", "").split()),
            scenario=scenario.text,
            formulas=claim_formulas(scenario),
            event=_EVENTS[evidence.form.event],
            screened=len(evidence.screening.found) + sum(evidence.screening.skipped.values()),
            skipped=evidence.skipped(),
            cases=tuple(evidence.cases),
            curves=tuple(curves),
            caveats=evidence.caveats(),
            false_alarm=self.false_alarm,
            seed=self.seed,
            effort=self.effort,
        )


def require_effort(effort: float) -> None:
    if not 0 < effort <= MAX_EFFORT:
        raise InputError(f"effort: it must be over 0 and at most {MAX_EFFORT}, not {effort}.")


def counterexample_path(folder: Path, name: str) -> Path:
    return folder / ReportFiles(folder, name).free_name(f"{name}-counterexample.toml")


def earlier_points(scenario: Scenario, saved: Path) -> list[Point]:
    """The parameters of a counterexample saved before, if they still lie within the ranges."""
    try:
        values = read(saved).document["parameters"]
        point = {name: Fraction(values[name]) for name in scenario.ranges}
    except ValueError, KeyError, TypeError:
        return []
    within = all(span.holds(point[name]) for name, span in scenario.ranges.items())
    return [point] if within else []


def _every_point(scenario: Scenario, effort: float) -> list[Point] | None:
    """All the points, if there are few enough to look at each."""
    spans = scenario.ranges.values()
    if not all(span.integers or span.low == span.high for span in spans):
        return None
    counts = [int(span.high - span.low) + 1 for span in spans]
    if math.prod(counts) > max(_SHARD * effort, 1):
        return None
    values = ([span.low + k for k in range(n)] for span, n in zip(spans, counts, strict=True))
    return [dict(zip(scenario.ranges, point, strict=True)) for point in product(*values)]
