"""The quantities as sympy formulas."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import sympy as sp

from hdasym.model.claims import limit, meaning
from hdasym.model.expressions import Expr, d, symbol
from hdasym.model.fields import Field, Value, Vector
from hdasym.model.moments import Moments
from hdasym.model.scenario import Scenario
from hdasym.theory.geometry import Geometry

_LARGEST_TO_EXPAND = 400  # operations; past this, multiplying out takes longer than it is worth


class leading_term(sp.Function):  # type: ignore[misc]
    """A quantity that is its argument times 1 + o(1)."""

    is_real = True


class order_of(leading_term):
    """A quantity that is at most its argument, up to a constant."""


class Symbolic(Field):
    """Formulas. Block sizes that grow are shown before rounding."""

    def of(self, expression: Expr, values: Mapping[Expr, Value] | None = None) -> Expr:
        return expression.xreplace(values) if values else expression

    def size(self, expression: Expr) -> Expr:
        return sp.ceiling(expression) if expression.is_number else expression

    def sign(self, expression: Expr) -> int:
        """Positive unless shown otherwise: `derive` says where that is assumed."""
        if expression.has(d):
            raise NotImplementedError("a formula for degrees of freedom that depend on d")
        return -1 if expression.is_nonpositive else 1

    def is_zero(self, expression: Expr) -> bool:
        return bool(expression == 0)

    def leading(self, value: Expr) -> Expr:
        return leading_term(value.replace(leading_term, sp.Id)) if value != 0 else value

    def order_only(self, value: Expr) -> Expr:
        return order_of(value.replace(leading_term, sp.Id))


class AbstractMoments(Moments):
    """Any two populations, described by symbols."""

    @staticmethod
    @cache
    def named(name: str, signed: bool = False) -> Expr:
        return sp.Symbol(name, real=True) if signed else sp.Symbol(name, positive=True)

    def dot(self, a: int, b: int) -> Expr:
        if a == b:
            return self.named(f"norm2_{a + 1}")
        return self.named("dot" if max(a, b) == 1 else f"dot_{a + 1}_{b + 1}", True)

    def delta(self, a: int, b: int) -> Expr:
        return self.dot(a, a) + self.dot(b, b) - 2 * self.dot(a, b)

    def trace(self, a: int) -> Expr:
        return self.named(f"tr_{a + 1}")

    def trace_product(self, a: int, b: int) -> Expr:
        return self.named(f"tr2_{a + 1}")

    def norm_variance(self, a: int) -> Expr:
        return self.named(f"L_{a + 1}")

    def quadratic(self, a: int, vector: Vector) -> Expr:
        return self.named(f"mu_Sigma_mu_{a + 1}")


class Formulas:
    """Formulas for a scenario. Its parameters' symbols know what their ranges imply."""

    def __init__(self, scenario: Scenario, *, abstract: bool = False) -> None:
        self.symbols = {symbol(name): sp.Rational(v) for name, v in scenario.values.items()}
        for name, (low, high, integers) in scenario.ranges.items():
            known = {"positive": low > 0, "nonnegative": low >= 0, "negative": high < 0}
            facts = {fact: True for fact, holds in {**known, "integer": integers}.items() if holds}
            self.symbols[symbol(name)] = sp.Symbol(name, real=True, **facts)

        def change(expression: Expr) -> Expr:
            return expression.xreplace(self.symbols)

        self.kernel = replace(scenario.kernel, expression=change(scenario.kernel.expression))
        informed = replace(
            scenario,
            blocks=tuple(map(change, scenario.blocks)),
            populations=tuple(population.map(change) for population in scenario.populations),
        )
        moments = (AbstractMoments if abstract else Moments)(informed, Symbolic())
        self.geometry = Geometry(moments, self.kernel)

    def of(self, expression: Expr) -> Expr:
        """An expression in the quantities, written out."""
        named = {name: meaning(name) for name in expression.free_symbols}
        values = {name: self.geometry.quantity(*known) for name, known in named.items() if known}
        return expression.xreplace({**self.symbols, **values})


def is_identically_zero(case: Scenario, expression: Expr) -> bool:
    """Whether multiplying out shows it. False only means that it did not."""
    formulas = Formulas(case)
    rough = [name for name in expression.free_symbols if formulas.of(name).has(leading_term)]
    if case.blocks and len({known[1] for known in map(meaning, rough) if known}) > 1:
        return False  # two classes may share a leading term and differ where blocks meet
    formula = formulas.of(expression)
    if formula != 0 and (formula.has(limit) or sp.count_ops(formula) > _LARGEST_TO_EXPAND):
        return False
    return bool(formula == 0 or sp.expand(formula.as_numer_denom()[0]) == 0)
