"""The work on a claim that needs no simulation: the proof, and the search for cases."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from math import ceil

import msgspec
import numpy as np
from numpy.random import Generator

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.common.errors import InputError
from hdasym.common.examples import Enough, explore
from hdasym.common.workers import Task
from hdasym.model.arithmetic import TooLarge
from hdasym.model.claims import comparisons
from hdasym.model.numbers import precision_for
from hdasym.model.scenario import Scenario, number_text
from hdasym.theory.analysis import comparing
from hdasym.theory.errors import Undecided
from hdasym.theory.prediction import MOST_SECONDS, NO_RULE
from hdasym.theory.ranges.cells import Cells
from hdasym.theory.ranges.points import Array
from hdasym.theory.rules import RULES
from hdasym.theory.series.coefficients import Factor
from hdasym.theory.symbolic import require_closed_forms
from hdasym.verification.agreement import Agreement
from hdasym.verification.cases import (
    NO_POPULATION,
    NOT_JUDGED,
    OUT_OF_TIME,
    TOO_LARGE,
    AnalysedCase,
    Summary,
)
from hdasym.verification.parts import Part, narrowed, range_text
from hdasym.verification.proof.prover import DISAGREES, Attempt, Prover, as_point
from hdasym.verification.proof.solver import Model
from hdasym.verification.screening import Screen, Status
from hdasym.verification.values import Point, between, points, simplest_near

_ENOUGH_CONFLICTS = 4
# At effort 1, over all the parts: points read in floats, and points analysed exactly.
_SCREENED_FIRST, _SCREENED, _SUSPECTS, _EXAMPLES = 2**14, 2**20, 60, 24
_FACTORS_FIRST, _FACTORS = 6, 60
# Without floats: the points drawn, the lines followed across the claim's boundary, and their steps.
_WITHOUT_FLOATS, _CROSSINGS, _HALVINGS = 60, 4, 13
_MOST_TIES = 6  # boundary points that the solver makes exact, of each status


class Findings(msgspec.Struct):
    """What the analysis found at some points.

    `skipped` lists by reason the points that gave no
    case. `complaint` is about one point with no populations. `tie` is near a point at which the
    claim seems to fail, but which could not be written exactly.
    """

    cases: list[Summary] = []
    skipped: dict[str, list[dict[str, str]]] = {}
    complaint: str | None = None
    tie: dict[str, float] | None = None
    read_in_floats: int = 0

    def add(self, other: Findings) -> None:
        known = {tuple(case.parameters.items()) for case in self.cases}
        self.cases += [case for case in other.cases if tuple(case.parameters.items()) not in known]
        for reason, places in other.skipped.items():
            own = self.skipped.setdefault(reason, [])
            own += [place for place in places if place not in own]
        self.complaint, self.tie = self.complaint or other.complaint, self.tie or other.tie
        self.read_in_floats += other.read_in_floats


class _Analyser:
    """Gathers the findings at exact points. It raises `Enough` once more would be of no use."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.findings = scenario, Findings()
        self._seen: dict[tuple[object, ...], bool] = {}
        self._claimed: dict[bool | str, list[Point]] = {}
        self._conflicts = 0.0

    def analyse(self, point: Point) -> bool:
        """Analyse a point. True if it conflicts with the claim, is uncertain or is not judged."""
        key = tuple(point[name] for name in self.scenario.ranges)
        if key not in self._seen:
            point = dict(zip(self.scenario.ranges, key, strict=True))
            try:
                with time_limit(MOST_SECONDS):
                    self._seen[key] = self._record(AnalysedCase(self.scenario, point))
            except OutOfTime:
                self._skip(OUT_OF_TIME, point)
                raise Enough from None
        self.stop_at(_ENOUGH_CONFLICTS)
        return self._seen[key]

    def stop_at(self, conflicts: int) -> None:
        """Raise `Enough` if this many have been found."""
        if self._conflicts >= conflicts:
            raise Enough

    def cross_boundaries(self, count: int, rng: Generator) -> None:
        """Bisect between points of which the claim says different things.

        If the true boundary lies elsewhere on such a line, some midpoint falls between the two.
        """
        for _ in range(count):
            speaking = [said for said in self._claimed if isinstance(said, bool)]
            kinds = [(one, other) for one in speaking for other in self._claimed if other != one]
            if not kinds:
                return
            inside, outside = kinds[rng.integers(len(kinds))]
            ends = [
                own[rng.integers(len(own))]
                for own in map(self._claimed.get, (inside, outside))
                if own
            ]
            for _ in range(_HALVINGS):
                self.analyse(middle := between(self.scenario.ranges, *ends))
                ends[middle not in self._claimed[inside]] = middle

    def _record(self, case: AnalysedCase) -> bool:
        self._claimed.setdefault(case.claimed, []).append(case.point)
        if case.summary:
            self.findings.cases.append(case.summary)
            # A conflict that a simulation may not show is less of a reason to stop.
            self._conflicts += 1 if case.is_visible_conflict else case.conflict / 8
            return case.conflict or not case.finding.certain
        if case.claimed == NO_POPULATION:
            self.findings.complaint = str(case.problem)
        self._skip(str(case.claimed), case.point)
        return str(case.claimed).startswith(NOT_JUDGED)

    def _skip(self, reason: str, point: Point) -> None:
        place = {name: number_text(value) for name, value in point.items()}
        self.findings.skipped.setdefault(reason, []).append(place)


@dataclass(frozen=True)
class AnalysePoints(Task[Findings]):
    """Analyse the points `given`, and then `count` more that Hypothesis draws.

    Between them, `crossings` lines are then followed to the claim's boundary.
    """

    scenario: Scenario
    given: tuple[Point, ...] = ()
    count: int = 0
    seed: int = 0
    crossings: int = 0
    result_type = Findings

    def identity(self) -> str:
        return repr(self)

    def run(self) -> Findings:
        analyser = _Analyser(self.scenario)

        def visit(point: Point) -> None:
            analyser.analyse(point)

        with suppress(Enough):
            for point in self.given:
                visit(point)
            if self.count:
                drawn = points(self.scenario.ranges, scatter=True)
                explore(drawn, visit, examples=self.count, seed=self.seed)
            analyser.cross_boundaries(self.crossings, np.random.default_rng(self.seed))
        return analyser.findings


class PartResult(msgspec.Struct):
    """`queries` are the proof of one part, if it has one, and otherwise `reason` says why not."""

    findings: Findings
    queries: tuple[str, ...] | None = None
    reason: str = DISAGREES


@dataclass(frozen=True)
class ExaminePart(Task[PartResult]):
    """Try to prove the claim over one part of its ranges, and search that part.

    `share` is this task's share of the effort. Unless it `proves`, it only searches.
    """

    scenario: Scenario
    part: Part
    seed: int
    effort: float
    share: float
    proves: bool = True
    result_type = PartResult

    def identity(self) -> str:
        return repr(self)

    @property
    def _place(self) -> dict[str, str]:
        return {name: range_text(span) for name, span in self.part.items()}

    def run(self) -> PartResult:
        result = PartResult((analyser := _Analyser(self.scenario)).findings)
        try:
            scenario = narrowed(self.scenario, self.part)
        except TooLarge:
            analyser.findings.skipped[TOO_LARGE] = [self._place]
            return result
        except InputError:  # the values that this part fixes describe no population
            return PartResult(analyser.findings, queries=())
        try:
            with time_limit(MOST_SECONDS * 10 * max(self.effort, 1)), suppress(Enough):
                _PartSearch(self, scenario, analyser, result).run()
        except OutOfTime:
            analyser.findings.skipped[OUT_OF_TIME] = [self._place]
        except Undecided as error:  # with no float reader, only exact points can be searched
            result.reason, whole = f"The analysis stops because {error}.", self.scenario
            part = replace(whole, ranges={**whole.ranges, **self.part})
            count, lines = (
                ceil(x * self.effort * self.share) for x in (_WITHOUT_FLOATS, _CROSSINGS)
            )
            result.findings.add(AnalysePoints(part, (), count, self.seed, lines).run())
        return result


class _PartSearch:
    def __init__(
        self, task: ExaminePart, scenario: Scenario, analyser: _Analyser, result: PartResult
    ) -> None:
        self.task, self.analyser, self.result = task, analyser, result
        self.scenario = scenario
        assert scenario.claim
        if scenario.ranges:
            require_closed_forms(scenario)
        self.claim, self.cells = scenario.claim, Cells(scenario)
        agreement = Agreement(self.claim, self.cells.analysis)
        self._descended: list[Factor] = []
        self.prover = Prover(scenario, self.cells, agreement, task.effort)
        self.screen = Screen(scenario, self.cells, agreement, np.random.default_rng(task.seed))

    def run(self) -> None:
        """A brief search goes first. It ends the work if the claim is plainly false."""
        if self.scenario.ranges:
            self._search(_SCREENED_FIRST, _FACTORS_FIRST)
            self._try_suspects(Status.CONFLICT, ties=0)
            self.analyser.stop_at(1)
        unruled = self.scenario.algorithm not in RULES and self.claim.form.event == "recovery"
        proves = self.task.proves and not unruled
        attempt = self.prover.prove() if proves else Attempt((), NO_RULE)
        self.result.queries, self.result.reason = attempt.queries or None, attempt.reason
        if not self.scenario.ranges:
            self._analyse({})
            return
        for candidate in attempt.candidates:
            self._try_candidate(candidate)
        for near in self.prover.near_ties:
            self._note_tie({name: value.approximate for name, value in near.items()})
        if not attempt.queries:
            self._search(_SCREENED, _FACTORS)
            self._search(0, _FACTORS)  # the boundaries led to new cells, which have boundaries too
            self._try_suspects(Status.CONFLICT, ties=_MOST_TIES)
            self._try_suspects(Status.SILENT, ties=_MOST_TIES)
        for point in self.screen.examples(self._budget(_EXAMPLES, 4)):
            self._analyse(point)

    def _analyse(self, point: Point) -> bool:
        return self.analyser.analyse({**self.scenario.values, **point})

    def _budget(self, usual: int, least: int) -> int:
        return max(round(usual * self.task.effort * self.task.share), least)

    def _search(self, count: int, most_factors: int) -> None:
        """Read random points, and then the zeros of some more factors, the claim's own first."""
        compared = map(comparing, comparisons(self.claim.condition))
        self.screen.sample(count and self._budget(count, 2**11))
        factors = dict.fromkeys(self.cells.factors(compared) + self.cells.factors(self.cells.known))
        new = [factor for factor in factors if factor not in self._descended][:most_factors]
        pieces = dict.fromkeys(x for factor in new for x in self.cells.pieces(factor))
        new += [x for x in pieces if 0 in x.signs and x not in (*new, *self._descended)]
        self._descended += new
        self.screen.descend(new)
        self.analyser.findings.read_in_floats = self.screen.count

    def _try_suspects(self, status: Status, ties: int) -> None:
        """Analyse points of this status. Some that no fraction reproduces are treated as ties."""
        suspects = self.screen.suspects(status, self._budget(_SUSPECTS, 6))
        missed = [column for column, point in suspects if not (point and self._analyse(point))]
        for column in missed[:ties]:
            self._try_tie(column, status)

    def _try_candidate(self, candidate: Model) -> None:
        """Analyse simple points beside the solver's, and then its own."""
        ranges, near = self.scenario.ranges, {name: x.approximate for name, x in candidate.items()}
        for digits in (0.5, 1, 2, 4, 7, 10, 13):
            reach = Fraction(10**-digits)
            if self._analyse({x: simplest_near(ranges[x], near[x], reach) for x in near}):
                return
        with precision_for(1):
            point = as_point(candidate)
            found = list(islice(self.prover.exact_points(point, near), 3))
            conflict = self.cells.holds(self.prover.agreement.conflicts, point)[0]
        own = {name: value.exact() for name, value in candidate.items()}
        found += [own] * (None not in own.values())
        if not [x for x in found if self._analyse(x)] and conflict:
            self._note_tie(near)

    def _try_tie(self, column: Array, status: Status) -> None:
        """A point that reads as a tie in floats may be one, or may only be a victim of rounding."""
        near = dict(zip(self.scenario.ranges, map(Fraction, column.tolist()), strict=True))
        found = islice(self.prover.exact_points(self.screen.points(column[:, None]), near), 3)
        if not [x for x in found if self._analyse(x)] and self.screen.is_true_tie(column, status):
            self._note_tie(near)

    def _note_tie(self, near: dict[str, Fraction]) -> None:
        findings, point = self.analyser.findings, {**self.scenario.values, **near}
        findings.tie = findings.tie or {x: float(point[x]) for x in self.task.scenario.ranges}
