"""The check of one claim: prove or search it by analysis, and then simulate a few cases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import cast

import msgspec

from hdasym.common.errors import InputError, require_whole
from hdasym.common.files import ReportFiles
from hdasym.common.records import Verdict
from hdasym.common.workers import RESUMABLE, Workers
from hdasym.model.reader import at, read
from hdasym.model.scenario import Scenario, number
from hdasym.simulation.clusterers import Clusterer, with_clusterer
from hdasym.theory.derive import general_formulas
from hdasym.theory.description import describe_claim
from hdasym.theory.prediction import require_algorithm
from hdasym.verification import selection, shrinking, wording
from hdasym.verification.cases import AnalysedCase
from hdasym.verification.evidence import Evidence
from hdasym.verification.parts import parts, range_text
from hdasym.verification.records import FALSE_ALARM, Case, Check
from hdasym.verification.search import AnalysePoints, ExaminePart, PartResult
from hdasym.verification.simulated import RARE, STRICT_READINGS, TOO_SMALL, SimulateCase
from hdasym.verification.values import Point, random_points

MAX_EFFORT = 1000
# At effort 1: the points drawn at first and later by Hypothesis, and the most to list in full.
_FIRST_DRAWN, _DRAWN, _EVERY_POINT = 12, 40, 500
_SUSPECT_ROUNDS, _MOST_SPLIT, _UNSEEN_BEFORE_SPLITTING = 6, 3, 6
_OUT_OF_REACH = 14  # a margin that stays this many deviations out errs once in 10^44
_SMALL_CASE = 40  # points


@dataclass
class Checker:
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
        self.seed, self.effort = int(self.seed), float(self.effort)  # NumPy's are not kept as JSON
        with at(self.scenario.origin):
            if self.scenario.claim is None:
                raise InputError(
                    'claim: there is none. Add [claim] with consistent_iff = "rho < 1", say.'
                )
            form = self.scenario.claim.form
            if self.scenario.own_algorithm and form.event != "recovery":
                raise InputError(
                    f"algorithm: claim.{self.scenario.claim.key} speaks of no algorithm, so "
                    f"{self.scenario.algorithm} would be ignored. Leave it out."
                )
            if self.clusterer is not None:
                self.scenario = with_clusterer(self.scenario, self.clusterer)
        if self.clusterer is None:
            require_algorithm(self.scenario)
        self._runs_own_code = self.clusterer is not None or self.scenario.own_algorithm is not None
        self._every_point = _every_point(self.scenario, self.effort)
        self._evidence = Evidence(form, exhaustive=self._every_point is not None)
        self._curves: list[Case] = []
        self._split: list[dict[str, str]] = []

    def run(self, workers: Workers) -> Check:
        evidence, findings = self._evidence, self._evidence.findings
        scenario, sampled = self.scenario, self._every_point is None
        given = self.earlier if self._every_point is None else self._every_point
        # No text can identify a user's function.
        workers.begin(None if self._runs_own_code else repr((scenario, self.seed, self.effort)))
        # Most false claims fail at one of the first few points, before any process is started.
        for first in (given, random_points(scenario.ranges, _FIRST_DRAWN * sampled, self.seed)):
            self._analyse([AnalysePoints(scenario, tuple(first))], workers)
        self._examine_parts(workers)
        count = max(round(_DRAWN * self.effort / len(self._seeds)), _FIRST_DRAWN) * sampled
        # A proof comes with enough cases to simulate, unless a higher effort asks for more.
        seeds = self._seeds[1:] if evidence.has_proof else self._seeds
        self._analyse([AnalysePoints(scenario, (), count, x) for x in seeds], workers)
        if findings.complaint and len(findings.skipped) == 1 and not findings.cases:
            raise InputError(f"{self.scenario.origin}: {findings.complaint}")
        if not evidence.conclusive:
            self._simulate_others(workers)
        self._measure_tiny_errors(workers)
        if case := evidence.counterexample:
            simplest = shrinking.simplified(self._simulation(case.parameters), case)
            evidence.cases = [c for c in evidence.cases if c.parameters != simplest.parameters]
            evidence.cases.append(simplest)
        evidence.finished = True
        return self._result()

    def run_until_interrupted(self, workers: Workers) -> Check:
        """Ctrl-C ends the search with what it has found, and leaves it ready to resume."""
        try:
            return self.run(workers)
        except KeyboardInterrupt:
            result = self._result()
            if workers.keep_progress():
                return msgspec.structs.replace(result, caveats=(*result.caveats, RESUMABLE))
            return result

    @property
    def _seeds(self) -> range:
        """One for each share of the search. A high effort makes more tasks, not longer ones."""
        first = (self.seed + 1) * 2**20
        return range(first, first + math.ceil(self.effort))

    def _analyse(self, tasks: list[AnalysePoints], workers: Workers) -> None:
        if not self._evidence.conclusive:
            for findings in workers.map(tasks, "analysing", heavy=True):
                self._evidence.findings.add(findings)
            self._simulate_suspects(workers)

    def _examine_parts(self, workers: Workers) -> None:
        """Prove or search each part of the ranges. The first goes ahead, in case it refutes."""
        every, (seed, *more) = parts(self.scenario), self._seeds
        share = 1 / len(every) / len(self._seeds)
        tasks = [ExaminePart(self.scenario, x, seed, self.effort, share) for x in every]
        results = self._examine(tasks[:1], workers) + self._examine(tasks[1:], workers)
        if len(results) == len(tasks):
            self._evidence.proof = wording.proof(self.scenario, every, results)
            unproved = [task for task, x in zip(tasks, results, strict=True) if x.queries is None]
            again = [replace(task, seed=x, proves=False) for task in unproved for x in more]
            self._examine(again, workers)

    def _examine(self, tasks: list[ExaminePart], workers: Workers) -> list[PartResult]:
        if self._evidence.conclusive or not tasks:
            return []
        label = "proving and searching"
        if len(tasks) == 1:
            results = [workers.beside(tasks[0], label, self._load_simulation)]
        else:
            results = workers.map(tasks, label, heavy=True)
        for result in results:
            self._evidence.findings.add(result.findings)
        self._simulate_suspects(workers)
        return results

    def _load_simulation(self) -> None:
        """Simulate a small case and forget it. The first one waits for compiled code to load."""
        small = (case for case in self._evidence.findings.cases if case.total <= _SMALL_CASE)
        if case := next(small, None):
            self._simulation(case.parameters).run()

    def _simulation(self, parameters: dict[str, str], *, curve: bool = False) -> SimulateCase:
        """The false-alarm budget is shared over the most cases that a check can simulate."""
        most = (_SUSPECT_ROUNDS + 1) * selection.most_cases(self.effort)
        tail = self.false_alarm / ((most + shrinking.MOST_CONFIRMATIONS) * STRICT_READINGS)
        point = {name: number(value) for name, value in parameters.items()}
        return SimulateCase(self.scenario, point, 2 * self.seed, tail, self.clusterer, curve)

    def _simulate_suspects(self, workers: Workers) -> None:
        for suspect in selection.suspects(self._evidence.not_simulated(), self.effort):
            if not self._evidence.conclusive:
                self._evidence.cases.append(workers.here(self._simulation(suspect.parameters)))
                self._measure_tiny_errors(workers, after=_UNSEEN_BEFORE_SPLITTING)

    def _measure_tiny_errors(self, workers: Workers, *, after: int = 0) -> None:
        """Splitting takes seconds a case, so it waits until `after` errors went unseen."""
        cases = self._evidence.cases
        unseen = [
            x
            for x in cases
            if x.claimed and x.prediction == "inconsistent" and x.reason in (TOO_SMALL, RARE)
        ]
        # One try is kept for the end, when the search may have found a larger error.
        tries = _MOST_SPLIT - len(self._split) - bool(after) if after in (0, len(unseen)) else 0
        untried = [x for x in unseen if x.parameters not in self._split and tries > 0]
        tasks = (self._simulation(case.parameters) for case in untried)
        far = [AnalysedCase(x.scenario, x.point).horizon.nearest_random_margin() for x in tasks]
        ranked = sorted(zip(far, untried, strict=True), key=lambda pair: pair[0])
        for deviations, case in ranked[:tries]:  # the largest errors first
            if deviations < _OUT_OF_REACH and not self._evidence.conclusive:
                self._split.append(case.parameters)
                task = replace(self._simulation(case.parameters), splitting=True)
                cases[cases.index(case)] = workers.here(task)

    def _simulate_others(self, workers: Workers) -> None:
        left, proved = self._evidence.not_simulated(), self._evidence.has_proof
        chosen = selection.evidence(left, self.effort, self.seed, proved=proved)
        drawn = selection.to_plot(chosen)
        chosen.sort(key=lambda case: case not in drawn)  # the longest tasks go first
        if self._runs_own_code:  # its replicates cost far more than ours
            chosen, drawn = selection.thinned(chosen, self.effort), []
        tasks = [self._simulation(case.parameters, curve=case in drawn) for case in chosen]
        done: dict[int, Case] = {}
        try:
            for task, case in workers.each(tasks, len(tasks), "simulating", heavy=True):
                done[id(task)] = case
        finally:  # in a fixed order, and even if interrupted
            ordered = [(task, done[id(task)]) for task in tasks if id(task) in done]
            self._evidence.cases += [case for _, case in ordered]
            self._curves = [case for task, case in ordered if task.curve and case.rungs]

    def _result(self) -> Check:
        scenario, evidence = self.scenario, self._evidence
        verdict, reason = evidence.verdict()
        counterexample, curves, general = None, self._curves, general_formulas(scenario)
        if case := evidence.counterexample:
            counterexample = wording.explained(scenario, general, case, self.file)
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
            formulas=wording.formulas(general),
            event=wording.event(scenario),
            screened=len(evidence.findings.cases)
            + sum(map(len, evidence.findings.skipped.values())),
            skipped=evidence.skipped(),
            cases=tuple(evidence.cases),
            curves=tuple(curves),
            caveats=evidence.caveats(),
            false_alarm=self.false_alarm,
            seed=self.seed,
            effort=self.effort,
            proved=verdict == "supported" and evidence.has_proof,
            proof=None if counterexample else evidence.proof,
            ranges={name: range_text(span) for name, span in scenario.ranges.items()},
            read_in_floats=evidence.findings.read_in_floats,
            description=describe_claim(scenario, general.consistent_when),
            turns_on_rho=wording.turns_on_rho(scenario),
        )


def require_effort(effort: float) -> None:
    if not 0 < effort <= MAX_EFFORT:
        raise InputError(f"effort: it must be over 0 and at most {MAX_EFFORT}, not {effort}.")


def counterexample_path(folder: Path, name: str) -> Path:
    """Where the check of this name saves its counterexample."""
    return folder / ReportFiles(folder, name).free_name(f"{name}-counterexample.toml")


def earlier_points(scenario: Scenario, saved: Path) -> list[Point]:
    """The parameters of a counterexample saved before, if they still lie within the ranges."""
    try:
        values = read(saved).document["parameters"]
        point = {name: number(values[name]) for name in scenario.ranges}
    except ValueError, KeyError, TypeError:
        return []
    within = all(span.holds(point[name]) for name, span in scenario.ranges.items())
    return [point] if within else []


def _every_point(scenario: Scenario, effort: float) -> list[Point] | None:
    """All the points, if there are few enough to look at each."""
    spans = scenario.ranges.values()
    if not all(span.integers or span.low == span.high for span in spans):
        return None
    counts = [int(min(span.high - span.low, _EVERY_POINT * MAX_EFFORT)) + 1 for span in spans]
    if math.prod(counts) > max(_EVERY_POINT * effort, 1):
        return None
    values = ([span.low + k for k in range(n)] for span, n in zip(spans, counts, strict=True))
    return [dict(zip(scenario.ranges, point, strict=True)) for point in product(*values)]
