"""Names for the coefficients of moments and κs, so that a proof can forget what they stand for."""

import math

from gmpy2 import mpq

from hdasym.theory.series.algebra import Algebra, X
from hdasym.theory.series.coefficients import Coefficient, Constant, Monomial, Variable


class Abbreviations:
    """The names of one level. A value that is linear in earlier names is written in those.

    That keeps identities such as Δ = ‖μ_1‖² + ‖μ_2‖² − 2 μ_1·μ_2 when the definitions are left out.
    """

    def __init__(self, algebra: Algebra, level: int) -> None:
        self._algebra, self._level = algebra, level
        # Rows in echelon form: a monomial, a polynomial that has it once, and that in the names.
        self._rows: list[tuple[Monomial, Constant, Constant]] = []

    def of(self, value: Constant, *, single: bool) -> Constant:
        """The value as a linear form in names and other variables, with one name if `single`.

        A kernel's powers of a single name stay short.
        """
        if not isinstance(value, Coefficient):
            return value
        if not value.fraction()[1].is_one():
            return self._name(value)
        rest, known = value, mpq(0)
        for monomial, polynomial, named in self._rows:
            if weight := self._terms(rest).get(monomial):
                rest, known = rest - polynomial * weight, known + named * weight
        terms = self._terms(rest)
        pivot = next((m for m in terms if sum(power for _, power in m) > 1), None)
        if pivot is None:
            several = single and len(self._terms(known + rest)) > 1 and known != 0
            return self._name(value) if several else known + rest
        name = self._name(value)
        self._rows.append((pivot, rest / terms[pivot], (name - known) / terms[pivot]))
        return name

    def _name(self, value: Coefficient) -> Coefficient:
        signs = self._algebra.possible_signs(value)
        return self._algebra.variable(X, value, signs=signs, level=self._level)

    def _terms(self, polynomial: Constant) -> dict[Monomial, Constant]:
        if not isinstance(polynomial, Coefficient):
            return {}
        return {m: c for c, m in self._algebra.factor(polynomial.fraction()[0]).terms}


def written_out(algebra: Algebra, x: Constant, level: int) -> Constant:
    """x with this level's abbreviations replaced, if they have a value everywhere."""

    def replaced(variable: Variable) -> Constant:
        if variable.level == level:
            value = variable.arguments[0]
            if 0 not in algebra.factor(value.fraction()[1]).signs:
                return value
        return algebra.value(variable)

    top, bottom = (
        sum(
            (math.prod((replaced(v) ** p for v, p in m), start=c) for c, m in part.terms),
            mpq(0),
        )
        for part in map(algebra.factor, algebra.fraction(x))
    )
    return top / bottom
