"""The answer to a question over the whole parameter space, one cell at a time.

The analysis is run with symbolic coefficients. Whenever it needs the sign of a factor, it takes the
sign at one chosen point and notes it down. Its answer then holds wherever those factors have those
signs. That set is a *cell*. A cell is worked out when a point first falls in it, and serves both to
read many points in floating point and as input to a solver.
"""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from hdasym.model.expressions import Expr
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.ranges.abbreviations import Abbreviations, written_out
from hdasym.theory.ranges.field import Parametric
from hdasym.theory.ranges.points import Array, Points
from hdasym.theory.series.algebra import Algebra
from hdasym.theory.series.coefficients import Factor, Signs
from hdasym.theory.series.field import KAPPAS, MOMENTS
from hdasym.theory.series.terms import Series
from hdasym.theory.signs import Deferred, Formula, HasSign, Question, Sign
from hdasym.theory.symbolic import with_known_signs

type Literal = tuple[Factor, Signs]  # the factor has one of these signs

_MOST_CELLS = 3000
_FEW = 0.25  # under this share of the points, it pays to go on with a copy of just those


class Cell(NamedTuple):
    """Wherever all the `literals` hold, the answer is `sign`."""

    literals: tuple[Literal, ...]
    sign: Sign


class _PointAlgebra(Algebra):
    """Gives the signs at one `row` of `points`, and lists them in `noted`."""

    points: Points
    row = 0

    def __init__(self, parameters: Iterable[Expr]) -> None:
        super().__init__(parameters)
        self.noted: list[Literal] = []

    def has_sign(self, factor: Factor, groups: tuple[Signs, ...]) -> Signs:
        if not hasattr(self, "points"):
            raise Undecided("a sample size is too involved a formula")
        sign = int(self.points.signs(factor)[self.row])
        group = next((group for group in groups if sign in group), frozenset({sign}))
        self.noted.append((factor, group))
        if group not in groups:
            raise Undecided("a value is out of the range of floating point")
        return group

    def agrees(self, literals: Iterable[Literal]) -> bool:
        return all(self.points.signs(factor)[self.row] in signs for factor, signs in literals)


class _CellField(Parametric):
    algebra: _PointAlgebra

    def __init__(self, algebra: _PointAlgebra) -> None:
        super().__init__(algebra)
        self._names = {level: Abbreviations(algebra, level) for level in (MOMENTS, KAPPAS)}

    def abbreviated(self, value: Series, level: int, *, single: bool = False) -> Series:
        terms = ((order, self._names[level].of(c, single=single)) for order, c in value.terms)
        return Series(terms, value.error)

    def remember[T](self, memory: dict[Any, Any], key: Hashable, compute: Callable[[], T]) -> T:
        """A value is kept with the signs that it rests on, and reused only where they hold."""
        noted, known = self.algebra.noted, memory.setdefault((key,), [])
        for literals, kept in known:
            if self.algebra.agrees(literals):
                noted += literals
                return kept  # type: ignore[no-any-return]
        first = len(noted)
        value = compute()
        if literals := tuple(dict.fromkeys(noted[first:])):
            known.append((literals, value))
        else:
            memory[key] = value
        return value


class Cells:
    """The cells found so far for each question about a scenario.

    `opened` has the deferred formulas that some point has needed.
    """

    def __init__(self, scenario: Scenario) -> None:
        # Only the algebra gets symbols of known sign. In an expression they would let sympy write
        # √(ab) as √a·√b, which has no value at a = 0 and b < 0.
        symbols = with_known_signs(scenario)[1]
        self.algebra = _PointAlgebra(x for x in symbols.values() if x.is_Symbol)
        self.analysis = Analysis(scenario, _CellField(self.algebra))
        self.known: dict[Question, list[Cell]] = {}
        self.opened: set[Deferred] = set()
        self.count = 0

    def holds(self, formula: Formula, points: Points, asked: Array | None = None) -> Array:
        """Whether the formula is true at each point. It counts as false at any not `asked`."""
        with np.errstate(all="ignore"):
            every = np.ones(points.count, bool)
            return self._holds(formula, points, every if asked is None else asked)

    def _holds(self, formula: Formula, points: Points, asked: Array) -> Array:
        result = np.zeros(points.count, bool)
        if not (count := np.count_nonzero(asked)):
            return result
        if count < _FEW * points.count:
            rows = np.flatnonzero(asked)
            result[rows] = self._holds(formula, points.subset(rows), np.ones(count, bool))
        elif isinstance(formula, Deferred):
            self.opened.add(formula)
            result = self._holds(formula.formula, points, asked)
        elif isinstance(formula, HasSign):
            result = self._has_sign(formula, points, asked)
        elif formula.every:
            result = asked
            for part in formula.parts:
                result = self._holds(part, points, result)
        else:
            for part in formula.parts:
                result |= self._holds(part, points, asked & ~result)
        return result

    def _has_sign(self, statement: HasSign, points: Points, asked: Array, first: int = 0) -> Array:
        """Try the question's cells from the `first` on, and add one for any point left over."""
        cells = self.known.setdefault(statement.question, [])
        result, left = np.zeros(points.count, bool), asked
        for index in range(first, _MOST_CELLS):
            if not (count := np.count_nonzero(left)):
                break
            if count < _FEW * points.count:
                rows = np.flatnonzero(left)
                every = np.ones(count, bool)
                result[rows] = self._has_sign(statement, points.subset(rows), every, index)
                break
            if index == len(cells):
                if self.count >= _MOST_CELLS:
                    break
                cells.append(self._cell(statement.question, points, int(left.argmax())))
            inside = within(cells[index].literals, points, left)
            left = left & ~inside
            if cells[index].sign in statement.signs:
                result |= inside
        return result

    def _cell(self, question: Question, points: Points, row: int) -> Cell:
        algebra = self.algebra
        algebra.points, algebra.row, algebra.noted = points.subset(np.array([row])), 0, []
        sign = self.analysis.answer(question)
        narrowest: dict[Factor, Signs] = {}
        for factor, signs in algebra.noted:
            narrowest[factor] = narrowest.get(factor, signs) & signs
        self.count += 1
        return Cell(tuple(narrowest.items()), sign)

    def factors(self, questions: Iterable[Question]) -> list[Factor]:
        """Every factor whose sign bounds a known cell of these questions."""
        cells = (cell for q in questions for cell in self.known.get(q, ()))
        return list(dict.fromkeys(factor for cell in cells for factor, _ in cell.literals))

    def pieces(self, factor: Factor) -> list[Factor]:
        """The factors of a factor with its abbreviations written out. Their zeros are simpler."""
        value = self.algebra.value(factor)
        with suppress(Undecided):
            for level in (KAPPAS, MOMENTS):
                value = written_out(self.algebra, value, level)
        powers = self.algebra.factored(value)[1]
        return [piece for piece, _ in powers] if sum(abs(p) for _, p in powers) > 1 else []

    def cells_at(self, point: Points) -> dict[Question, Cell]:
        """The known cell of each question that one point lies in."""
        asked = np.ones(1, bool)
        with np.errstate(all="ignore"):
            return {
                question: cell
                for question, cells in self.known.items()
                for cell in cells
                if within(cell.literals, point, asked)[0]
            }


def within(literals: Iterable[Literal], points: Points, asked: Array) -> Array:
    """Which of the points `asked` meet all the literals."""
    for factor, signs in literals:
        if not asked.any():
            break
        at = points.signs(factor)
        asked = asked & (at == min(signs) if len(signs) == 1 else abs(at) == 1)
    return asked
