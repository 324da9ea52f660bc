"""Limits that keep symbols, and hold for all values but a few."""

from collections.abc import Iterable, Mapping

import sympy as sp

from hdasym.model.expressions import Expr, d
from hdasym.theory.errors import Undecided
from hdasym.theory.ranges.field import Parametric
from hdasym.theory.series.algebra import Algebra, X
from hdasym.theory.series.coefficients import NONZERO, Factor, Signs
from hdasym.theory.series.constants import evaluated, to_sympy
from hdasym.theory.series.field import Extended, Infinite, limit_of
from hdasym.theory.series.terms import ONE, Series, deepening
from hdasym.theory.symbolic import leading_term, order_of


class GenericAlgebra(Algebra):
    """Takes every factor not to be zero, and lists those that might be as `provisos`."""

    def __init__(self, parameters: Iterable[Expr]) -> None:
        super().__init__(parameters)
        self.provisos: dict[Factor, None] = {}

    def has_sign(self, factor: Factor, groups: tuple[Signs, ...]) -> Signs:
        if NONZERO not in groups:
            raise Undecided("a sign depends on the parameters")
        self.provisos[factor] = None
        return NONZERO


class _Generic(Parametric):
    """Reads the formulas that `derive` shows, and keeps an absolute value as one."""

    def of(self, expression: Expr, values: Mapping[Expr, Extended] | None = None) -> Extended:
        if not isinstance(expression, leading_term | sp.Abs):
            return super().of(expression, values)
        if not isinstance(x := self.of(expression.args[0], values), Series):
            raise Undecided("a formula divides by zero")
        if isinstance(expression, leading_term):
            return self.order_only(x) if isinstance(expression, order_of) else self.leading(x)
        lead = [(order, evaluated(sp.Abs(X), c)) for order, c in x.terms[:1]]
        return Series(lead, Series(x.terms[1:], x.error).bound)


def generic_limit(formula: Expr) -> tuple[Expr, list[Expr]]:
    """The limit as d → ∞, and the expressions that must not be zero for it to apply."""
    algebra = GenericAlgebra(sorted(formula.free_symbols - {d}, key=str))
    field = _Generic(algebra)

    def attempt() -> Extended:
        x = field.of(formula)
        if isinstance(x, Series):
            return limit_of(x.trimmed() if x.terms and x.terms[0][0] > ONE else x)
        raise Undecided("a formula divides by zero")

    value = deepening(attempt, field.depths)
    limit = value.side * sp.oo if isinstance(value, Infinite) else to_sympy(value.as_constant())
    return limit, [algebra.expression(algebra.value(factor)) for factor in algebra.provisos]
