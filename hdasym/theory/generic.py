"""Limits of formulas that keep symbols."""

import sympy as sp

from hdasym.model.expressions import Expr, d
from hdasym.theory.constants import Undecided
from hdasym.theory.symbolic import leading_term, order_of


def _decays(term: Expr) -> bool:
    """Whether it is c·q^d with |q| < 1, as at the ends of an ar1 block."""
    varying = term.as_independent(d, as_Add=False)[1]
    if not (varying.is_Pow and varying.exp.has(d) and not varying.base.has(d)):
        return False
    rate = varying.exp / d
    return bool(rate.is_number and varying.base.is_number and abs(varying.base) ** rate < 1)


class GenericLimit:
    """Limits that keep symbols. They hold where no expression in `provisos` is zero.

    Only leading terms are followed, which a symbolic degree allows and a full series does not.
    """

    def __init__(self) -> None:
        self.provisos: list[Expr] = []

    def of(self, expression: Expr) -> Expr:
        c, exponent = self._lead(expression)
        if c.has(sp.zoo, sp.nan):
            raise Undecided("a formula divides by zero")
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
            base = base.as_coeff_Mul()[1]
            if not base.is_nonzero and base not in self.provisos and -base not in self.provisos:
                self.provisos.append(base)

    def _lead(self, x: Expr) -> tuple[Expr, Expr]:
        """(c, p) with x = (c + o(1)) · d^p."""
        if not x.has(d):
            for divisor in sp.ordered(x.atoms(sp.Pow)):
                if divisor.exp.is_negative:
                    self._require(divisor.base)
            return x, sp.S.Zero
        if x == d:
            return sp.S.One, sp.S.One
        if isinstance(x, order_of):
            raise Undecided("only the order of a moment is known")
        if x.is_Pow and x.exp.has(d):
            return self._lead(sp.exp(x.exp * sp.log(x.base), evaluate=False))
        if x.is_Add and any(map(_decays, x.args)):
            rest = sp.Add(*(term for term in x.args if not _decays(term)))
            if rest != 0:
                return self._lead(rest)
        parts = [self._lead(part) for part in x.args]
        if x.is_Mul:
            return sp.Mul(*(c for c, _ in parts)), sp.expand(sp.Add(*(p for _, p in parts)))
        if x.is_Add:
            return self._lead_of_sum(x, parts)
        c, p = parts[0]
        if x.is_Pow:
            if not x.exp.is_positive:
                self._require(c)
            if c == 0:
                raise Undecided("a power's base vanishes")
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
