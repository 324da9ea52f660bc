"""The quantities as sympy formulas, and their limits where symbols remain."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import sympy as sp

from hdasym.model.claims import limit, meaning
from hdasym.model.expressions import Expr, d, symbol
from hdasym.model.moments import Field, Moments, Value, Vector
from hdasym.model.scenario import Scenario
from hdasym.theory.constants import Undecided
from hdasym.theory.geometry import Geometry

_LARGEST_TO_EXPAND = 400  # operations; past this, multiplying out takes longer than it is worth


class leading_term(sp.Function):  # type: ignore[misc]
    """A quantity that is its argument times 1 + o(1)."""

    is_real = True


class order_of(leading_term):
    """A quantity that is its argument up to a positive constant."""


class Symbolic(Field):
    """Formulas. Block sizes that grow are shown before rounding."""

    def of(self, expression: Expr, values: Mapping[Expr, Value] | None = None) -> Expr:
        return expression.xreplace(values) if values else expression

    def size(self, expression: Expr) -> Expr:
        return sp.ceiling(expression) if expression.is_number else expression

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
        return self.named(f"norm2_{a + 1}") if a == b else self.named("dot", True)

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
    formula = Formulas(case).of(expression)
    if formula != 0 and (formula.has(limit) or sp.count_ops(formula) > _LARGEST_TO_EXPAND):
        return False
    return bool(formula == 0 or sp.expand(formula.as_numer_denom()[0]) == 0)


class GenericLimit:
    """Limits that keep symbols. They hold where no expression in `provisos` is zero.

    Only leading terms are followed, which a symbolic degree allows and a full series does not.
    """

    def __init__(self) -> None:
        self.provisos: list[Expr] = []

    def of(self, expression: Expr) -> Expr:
        c, exponent = self._lead(expression)
        if exponent == 0 or exponent.is_negative or c == 0:
            return c if exponent == 0 else sp.S.Zero
        if exponent.is_positive:
            self._require(c)
            return sp.oo * (1 if c.is_nonnegative else sp.sign(c))
        raise Undecided("the order of growth depends on the parameters")

    def _require(self, c: Expr) -> None:
        """Note the factors of c that might be zero."""
        for factor in sp.Mul.make_args(sp.factor_terms(c)):
            base = factor.as_base_exp()[0]
            base = base.args[0] if isinstance(base, sp.Abs) else base
            if not base.is_nonzero and base not in self.provisos and -base not in self.provisos:
                self.provisos.append(base)

    def _lead(self, x: Expr) -> tuple[Expr, Expr]:
        """(c, p) with x = (c + o(1)) · d^p."""
        if not x.has(d):
            return x, sp.S.Zero
        if x == d:
            return sp.S.One, sp.S.One
        if isinstance(x, order_of):
            raise Undecided("only the order of a moment is known")
        if x.is_Pow and x.exp.has(d):
            return self._lead(sp.exp(x.exp * sp.log(x.base), evaluate=False))
        parts = [self._lead(part) for part in x.args]
        if x.is_Mul:
            return sp.Mul(*(c for c, _ in parts)), sp.expand(sp.Add(*(p for _, p in parts)))
        if x.is_Add:
            return self._lead_of_sum(x, parts)
        c, p = parts[0]
        if x.is_Pow:
            if not x.exp.is_positive:
                self._require(c)
            return c**x.exp, sp.expand(p * x.exp)
        if isinstance(x, sp.Abs | leading_term):
            return (abs(c) if isinstance(x, sp.Abs) else c), p
        if isinstance(x, sp.ceiling | sp.floor) or not all(p.is_nonpositive for _, p in parts):
            raise Undecided("a function's argument grows")
        value = x.func(*(self.of(part) for part in x.args))
        if value == 0 or value.has(sp.zoo, sp.nan):
            raise Undecided("a function vanishes or has a pole at its argument's limit")
        return value, sp.S.Zero

    def _lead_of_sum(self, x: Expr, parts: list[tuple[Expr, Expr]]) -> tuple[Expr, Expr]:
        exponents = {p for _, p in parts}
        top = next(
            (p for p in exponents if all((p - q).is_positive for q in exponents - {p})), None
        )
        if top is None:
            raise Undecided("which term leads depends on the parameters")
        c = sp.Add(*(c for c, p in parts if p == top))
        if sp.expand(c) != 0:
            return c, top
        expanded = sp.expand(x)
        if expanded == x:
            raise Undecided("the leading terms cancel")
        return self._lead(expanded)
