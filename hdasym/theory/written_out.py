"""A condition on the βs and the Δ_ks, written out in a kernel's own formulas and simplified."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import sympy as sp

from hdasym.model.claims import Comparison, Condition, Junction, quantity
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, Kernel, median, xy
from hdasym.model.scenario import Scenario
from hdasym.model.sums import Sum
from hdasym.theory.criterion import joined, kind_of
from hdasym.theory.notation import named
from hdasym.theory.symbolic import Formulas

DELTA = sp.Symbol("Delta", nonnegative=True)
_LONGEST_TO_FACTOR, _HIGHEST_TO_EXPAND = 120, 4  # operations, and powers
_RATES = (1, -1, sp.S.Half, -sp.S.Half)  # the powers of d at which a bandwidth usually grows


class WrittenOut:
    """Writes quantities out for any two populations if `abstract`, or else for the scenario's."""

    def __init__(self, scenario: Scenario, *, abstract: bool = True) -> None:
        self._formulas, self._abstract = Formulas(scenario, abstract=abstract), abstract
        self._quantity = cache(self._new_quantity)

    def formula(self, x: Expr) -> Expr:
        """The shortest form found. For any populations, the sample sizes stay symbols."""
        names = (name for name in x.free_symbols if kind_of(name) != "n" or not self._abstract)
        values = {name: self._quantity(name) for name in names}
        if isinstance(x, sp.Abs):
            return sp.Abs(self._shortest(x.args[0].xreplace(values)), evaluate=not self._abstract)
        return self._shortest(x.xreplace(values))

    def _new_quantity(self, name: Expr) -> Expr:
        return self._shortest(self._formulas.of(name))

    def condition(self, condition: Condition) -> Condition:
        if isinstance(condition, Junction):
            assert condition.word != "not"
            return joined(condition.word, map(self.condition, condition.parts))
        sides = [self.formula(condition.left), self.formula(condition.right)]
        whole = _simplified(sides, condition.relation)
        if not isinstance(condition.left, sp.Abs):
            return whole
        # Where k(x, x) is constant, |β_1 − β_2| < Δ_k is κ_3 < κ_1 and κ_3 < κ_2.
        gaps = (condition.right + side * condition.left.args[0] for side in (-1, 1))
        halves = [_simplified(self._by_sign(gap), "<") for gap in gaps]
        shorter = sum(size(y) for x in halves for y in x[::2]) < sum(map(size, whole[::2]))
        return joined("and", halves) if shorter else whole

    def _by_sign(self, x: Expr) -> list[Expr]:
        """The negative terms of x, without their sign, and the others."""
        names = (name for name in x.free_symbols if kind_of(name) != "n" or not self._abstract)
        terms = sp.Add.make_args(x.xreplace({name: self._formulas.of(name) for name in names}))
        negative = sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
        return [self._shortest(-negative), self._shortest(sp.Add(*terms) - negative)]

    def _shortest(self, x: Expr) -> Expr:
        forms = [x]
        if self._abstract:
            norms = self._formulas.of(quantity("norm2", 0) + quantity("norm2", 1))
            forms.append(
                x.xreplace({self._formulas.of(quantity("dot", 0, 1)): (norms - DELTA) / 2})
            )
        if size(x) <= _LONGEST_TO_FACTOR:
            # With functions or roots in a formula, factoring it fully can take minutes.
            rational = not x.atoms(sp.Function) and all(map(_is_low_power, x.atoms(sp.Pow)))
            factor = (
                sp.factor if rational and size(x) <= _LONGEST_TO_FACTOR / 2 else sp.factor_terms
            )
            forms += [y for form in forms for y in (factor(form), sp.expand_mul(form))]
        return min(dict.fromkeys(forms), key=size)


def _simplified(sides: list[Expr], relation: str) -> Comparison:
    """The comparison of two sides, without what they share."""
    if relation == "!=":
        shared = sp.Add(*set.intersection(*(set(sp.Add.make_args(x)) for x in sides)))
        turn = -1 if all((x - shared).could_extract_minus_sign() for x in sides) else 1
        sides = [turn * (x - shared) for x in sides]
    factors = (_positive_factor(side) for side in sides)
    cancelled = ([_over(side, factor) for side in sides] for factor in factors)
    left, right = min([sides, *cancelled], key=lambda pair: sum(map(size, pair)))
    if isinstance(left, sp.exp) and isinstance(right, sp.exp):
        powers = [left.args[0], right.args[0]]
        turned = all(x.could_extract_minus_sign() for x in powers)
        return _simplified([-x for x in powers[::-1]] if turned else powers, relation)
    if left == 0 and right != 0:
        return Comparison(right, {"<": ">", ">": "<"}.get(relation, "!="), left)
    return Comparison(left, relation, right)


def size(x: Expr) -> int:
    """How many symbols, numbers, functions and divisions a formula shows."""
    parts = (y for y in sp.preorder_traversal(x) if not (y.is_Add or y.is_Mul or y == -1))
    return sum(not y.is_Pow or y.exp == -1 for y in parts)


def _is_low_power(x: Expr) -> bool:
    return bool(x.exp.is_Integer and abs(x.exp) <= _HIGHEST_TO_EXPAND)


def _positive_factor(x: Expr) -> Expr:
    """A positive factor of x that does not depend on the moments."""
    factors = sp.Mul.make_args(_factored(x.args[0] if isinstance(x, sp.Abs) else x))
    plain = (y for y in factors if not (y.has(Sum) or any(map(named, y.free_symbols))))
    return sp.Mul(*(abs(y) for y in plain if y.is_positive or y.is_negative))


def _factored(x: Expr) -> Expr:
    return sp.factor_terms(sp.expand_power_base(x))


def _over(x: Expr, factor: Expr) -> Expr:
    if isinstance(x, sp.Abs):
        return sp.Abs(_over(x.args[0], factor), evaluate=False)
    by_terms = sp.Add(*(term / factor for term in sp.Add.make_args(sp.expand_mul(x, deep=False))))
    return min(x / factor, by_terms, _factored(x) / factor, key=size)


class Scaling(NamedTuple):
    """The kernel of the inner products over d, as d → ∞, up to a positive factor.

    A parameter in `rates` stands for its limit over that power of d. The others are fixed.
    """

    scenario: Scenario
    rates: dict[Expr, Expr]


def scaling(scenario: Scenario, *, rates_are_free: bool) -> Scaling | None:
    """The scaling, for a polynomial kernel or one that depends on d only through those ratios."""
    kernel = Formulas(scenario, abstract=True).kernel
    bandwidths = sorted((x for x in kernel.expression.free_symbols if _is_bandwidth(x)), key=str)
    choices = [{x: sp.S(rate)} for x in bandwidths for rate in _RATES] if rates_are_free else []
    for rates in ({}, *choices):
        if (limit := _limit_kernel(kernel, rates)) is not None:
            return Scaling(replace(scenario, kernel=Kernel(kernel.text, limit)), rates)
    return None


def _is_bandwidth(x: Expr) -> bool:
    return bool(x.is_positive and not x.is_integer and x not in (d, median, *ARGUMENTS))


def _limit_kernel(kernel: Kernel, rates: dict[Expr, Expr]) -> Expr | None:
    if any(x.has(d, *rates) for x in kernel.expression.atoms(Sum)):
        return None
    grown = {x: x * d**rate for x, rate in (dict.fromkeys(kernel.arguments, 1) | rates).items()}
    scaled = _factored(kernel.expression.xreplace(grown))
    factor, shape = scaled.as_independent(*ARGUMENTS, median, as_Add=False)
    constant, growth = factor.as_independent(d, as_Add=False)
    if growth.is_positive and not shape.has(d):
        return constant * shape
    if not rates and (polynomial := kernel.as_polynomial()):
        r, xi = polynomial
        if not xi.has(d) and kernel.expression.xreplace({xy: 1 - xi}).is_positive:
            return xy**r
    return None
