"""The proof that a claim agrees with the rule at every point of some ranges.

The *main query* asks for a point that no known cell shows to agree. If there is none, the claim is
proved. If there is one, the analysis works out the cells that it lies in, and the query is asked
again. To stay easy, that query treats the moments, the κs and every factor of high degree as
unknowns. So a solution that still does not agree may not be a real point, and a *side query* asks
whether its signs can really occur together. If they cannot, the main query is told so. If they
can, the point is a candidate for a counterexample.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from hdasym.model.numbers import precision_for
from hdasym.model.scenario import Scenario
from hdasym.theory.ranges.cells import Cells, Literal
from hdasym.theory.ranges.points import Points, PrecisePoint
from hdasym.theory.series.coefficients import Coefficient, Factor, Variable
from hdasym.theory.series.field import KAPPAS, MOMENTS
from hdasym.theory.signs import any_of
from hdasym.verification.agreement import Agreement
from hdasym.verification.proof.lemmas import Lemmas
from hdasym.verification.proof.smtlib import Query, call, degree, every, numeral, symbol
from hdasym.verification.proof.solver import Answer, Model, Value, solve
from hdasym.verification.values import Point, simplest_near

# Which abbreviations are left as unknowns, from the easiest query to the exact one.
_FORGOTTEN = (frozenset({MOMENTS, KAPPAS}), frozenset({MOMENTS}), frozenset[int]())
_WORK = 3_000_000  # z3's units for one side query: about half a second
_MOST_QUERIES, _MOST_ENCLOSURES, _MOST_OPEN, _MOST_UNANSWERED = 600, 25, 3, 3
_WORK_A_QUERY = 2_000
_HIGHEST_DEGREE = 12  # past this z3 may not return, whatever its limits
_ARB_ROUNDING, _ENCLOSING_SHARE = 1e-13, 75
_MOST_PINNED, _MOST_PINNED_A_POINT = 160, 40  # queries that make a point exact

TOO_HARD = "The solver did not settle it within its budget."
DISAGREES = "At some points the rule is silent, or does not agree with the claim."


class Attempt(NamedTuple):
    """If the claim was proved, `queries` are SMT-LIB texts with no solution, the main one last.

    Otherwise `reason` says why not, and `candidates` are points that do not agree.
    """

    queries: tuple[str, ...] = ()
    reason: str = ""
    candidates: tuple[Model, ...] = ()


class Prover:
    """The solver, set to work on the cells of one scenario."""

    def __init__(self, scenario: Scenario, cells: Cells, agreement: Agreement, effort: float):
        self.scenario, self.cells, self.agreement = scenario, cells, agreement
        self._settled = any_of([agreement.outside, agreement.impossible, agreement.agrees])
        self._work, self._left = round(_WORK * max(effort, 1)), _MOST_QUERIES * max(effort, 1)
        self._unanswered, self._pinned_left = 0, _MOST_PINNED * max(effort, 1)
        self._answers: dict[str, Answer] = {}
        self._last_attempt = 0
        self.near_ties: list[Model] = []  # conflicts on boundaries that are not algebraic
        self._sides: list[str] = []
        self._candidates: list[Model] = []

    def prove(self) -> Attempt:
        """A main query of degree 2 needs few side queries. A linear one is sure to be answered."""
        for highest in (2, 1):
            self._sides.clear()
            attempt = self._prove_by(
                Query(self.scenario, self.cells, _FORGOTTEN[0], highest=highest)
            )
            if attempt.queries or attempt.candidates or self._unanswered >= _MOST_UNANSWERED:
                break
        return attempt

    def _prove_by(self, main: Query) -> Attempt:
        lemmas, open_cells, last = Lemmas(main), 0, None
        with precision_for(1):
            while open_cells < _MOST_OPEN:
                goal = call("not", main.formula(self._settled))
                lemmas.define()
                if (text := main.text(goal)) == last:
                    break  # rounding has misread the solution, which would only come again
                model, refuted, *_ = self._solve(last := text, main=True)
                if refuted and not open_cells:
                    return Attempt((*self._sides, text))
                if model is None:
                    break
                point = _point(main, model)
                if self.cells.holds(self._settled, point)[0]:
                    continue
                literals = self._literals(point)
                if lemmas.correct(point, literals):
                    continue
                known = len(self._candidates)
                if impossible := self._impossible_part(literals, main):
                    main.require(
                        call("not", main.literals(impossible)), f"side query {len(self._sides)}"
                    )
                    continue
                if any(map(self._conflicts, self._candidates[known:])):
                    break
                # There is no proof now, but another cell may yet hold a counterexample.
                main.require(call("not", main.literals(literals)))
                open_cells += 1
        return Attempt((), DISAGREES if self._candidates else TOO_HARD, tuple(self._candidates))

    def _solve(self, text: str, *, main: bool = False) -> Answer:
        if text not in self._answers:
            self._left -= 1
            if self._left < 0 or self._unanswered >= _MOST_UNANSWERED:
                return Answer(None)
            if main:  # it grows by little each time, so the method that last served is tried first
                answer = solve(text, self._work // 6, conjunction=False, first=self._last_attempt)
                self._last_attempt = answer.attempt
            else:
                answer = solve(text, self._work)
            self._unanswered += answer.model is None and not answer.refuted
            self._answers[text] = answer
        return self._answers[text]

    def _literals(self, point: Points) -> list[Literal]:
        cells = self.cells.cells_at(point).values()
        return list(dict.fromkeys(literal for cell in cells for literal in cell.literals))

    def _conflicts(self, candidate: Model) -> bool:
        return bool(self.cells.holds(self.agreement.conflicts, as_point(candidate))[0])

    def _impossible_part(self, literals: list[Literal], main: Query) -> list[Literal] | None:
        """Some of the literals that no point of the ranges meets together, if that is shown.

        The fewer the variables, the easier the query. So each hidden factor is first tried with
        only the literals on its own variables.
        """
        hidden = sorted(
            (x for x, _ in literals if x in main.hidden), key=lambda x: len(x.variables)
        )
        groups = dict.fromkeys(tuple(x for x in literals if _bears_on(x[0], f)) for f in hidden)
        tries = [(list(group), _FORGOTTEN[0]) for group in groups]
        for some, forgotten in (*tries, *((literals, x) for x in _FORGOTTEN)):
            if (core := self._side_query(some, forgotten)) is not None:
                return core
            if self._candidates and self._conflicts(self._candidates[-1]):
                break
        return None

    def _side_query(
        self, literals: list[Literal], forgotten: frozenset[int]
    ) -> list[Literal] | None:
        """Literals among these that cannot hold together. An exact solution is a candidate."""
        query = Query(self.scenario, self.cells, forgotten)
        lemmas, facts = Lemmas(query), [query.literals([x]) for x in literals]
        for _ in range(_MOST_ENCLOSURES):
            lemmas.define()
            if query.highest_degree > _HIGHEST_DEGREE:
                return None
            answer = self._solve(query.text(*facts, named=True))
            if answer.model is None:
                if not answer.refuted:
                    return None
                self._sides.append(query.text(*(facts[i] for i in answer.core)))
                return [literals[i] for i in answer.core] or literals
            self._left -= answer.work // _WORK_A_QUERY  # a costly solution counts as several
            point = _point(query, answer.model)
            if lemmas.correct(point, literals):
                continue
            if forgotten:
                return None
            candidate = {name: _value(answer.model, name) for name in self.scenario.ranges}
            if not self.cells.holds(self._settled, as_point(candidate))[0]:
                self._candidates.append(candidate)
                return None
            if self._is_nearly_real(point, query, candidate):
                if self.cells.holds(self.agreement.conflicts, point)[0]:
                    self.near_ties.append(candidate)
                return None
            # Each bound makes the next query harder, and z3's time grows faster than its count.
            if answer.work > self._work // _ENCLOSING_SHARE or not lemmas.enclose(point):
                return None
        return None

    def _is_nearly_real(self, solution: PrecisePoint, query: Query, parameters: Model) -> bool:
        """Whether the unknowns are so near their true values that Arb's bounds cannot part them."""
        true = as_point(parameters)
        pairs = ((solution.variable(x)[0], true.variable(x)[0]) for x in query.variables)
        return all(abs(a - b) <= _ARB_ROUNDING * (1 + abs(b)) for a, b in pairs)

    def exact_points(self, point: Points, near: dict[str, Fraction]) -> Iterator[Point]:
        """Exact points in the same cells as this one, which is `near` these parameters.

        Where some factors are zero, no rounding would stay in the cells. So most parameters are
        rounded, and the solver finds the others: one of them if that will do, else two or three.
        """
        query = Query(self.scenario, self.cells, _FORGOTTEN[-1])
        query.require(query.literals(literals := self._literals(point)))
        lemmas, last = Lemmas(query), max(self._pinned_left - _MOST_PINNED_A_POINT, 0)
        for pins in self._pins(near):
            names = (x for x in list(query.variables) if x.name in pins)
            pinned = every(call("=", symbol(x), numeral(pins[x.name])) for x in names)
            while self._pinned_left > last and query.highest_degree <= 2 * _HIGHEST_DEGREE:
                lemmas.define()
                model, refuted, *_ = solve(query.text(pinned), self._work // 50)
                self._pinned_left -= 1 if model or refuted else _MOST_PINNED_A_POINT // 2
                if model is None:
                    break
                with precision_for(1):
                    if lemmas.correct(_point(query, model), literals):
                        continue
                exact = {name: _value(model, name).exact() for name in near}
                if None not in exact.values():
                    yield exact
                break

    def _pins(self, near: dict[str, Fraction]) -> Iterator[dict[str, Fraction]]:
        """Simple values for all the parameters but a few."""
        ranges = self.scenario.ranges
        reals = [name for name in near if not ranges[name].integers]
        for count in range(1, min(len(reals), 3) + 1):
            for reach in (Fraction(1, 4), Fraction(1, 1000))[: 1 + (count < len(reals))]:
                simple = {name: simplest_near(ranges[name], x, reach) for name, x in near.items()}
                for free in combinations(reals, count):
                    yield {name: value for name, value in simple.items() if name not in free}


def _bears_on(other: Factor, factor: Factor) -> bool:
    """Whether `other` is in a factor's own variables, or is linear in those inside them."""
    linear = degree(other, of_integers=True) == 1
    return set(other.variables) <= (_reach(factor) if linear else set(factor.variables))


def _reach(factor: Factor) -> frozenset[Variable]:
    """A factor's variables, and those inside its roots and other functions."""
    arguments = (y for x in factor.variables if not x.level for y in x.arguments)
    inner = (
        f for y in arguments if isinstance(y, Coefficient) for f, _ in y.algebra.factored(y)[1]
    )
    return frozenset(factor.variables).union(*map(_reach, inner))


def as_point(parameters: Model) -> PrecisePoint:
    """The real point with these parameters. Work under `precision_for(1)`."""
    return PrecisePoint({name: value.real() for name, value in parameters.items()})


def _value(model: Model, name: str) -> Value:
    return model.get(name, Value(Fraction(0)))  # z3 leaves out a variable that may be anything


def _point(query: Query, model: Model) -> PrecisePoint:
    """A solution, in which the query's unknowns need not have their true values."""
    values = {x.name: _value(model, x.name).real() for x in query.variables}
    return PrecisePoint(values, {factor: values[x.name] for factor, x in query.hidden.items()})
