"""The quantities as sympy formulas."""

from collections.abc import Mapping
from itertools import product

import sympy as sp

from hdasym.model.claims import limit, meaning
from hdasym.model.expressions import Expr, d, symbol
from hdasym.model.fields import Field, Value
from hdasym.model.kernels import median
from hdasym.model.moments import Moments
from hdasym.model.scenario import Scenario
from hdasym.model.sum_moments import SumMoments
from hdasym.theory.errors import Undecided
from hdasym.theory.geometry import Geometry
from hdasym.theory.sums import SumFormulas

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


def _abstract_moment(kind: str, classes: tuple[int, ...]) -> Expr:
    """The symbol that stands for a moment of any populations."""
    a, b = classes[0] + 1, classes[-1] + 1
    if kind == "dot" and a != b:
        return sp.Symbol("dot" if max(a, b) == 2 else f"dot_{a}_{b}", real=True)
    return sp.Symbol(f"{'norm2' if kind == 'dot' else kind}_{a}", positive=True)


class AbstractMoments(Moments):
    """Any populations, as far as the κs depend on them."""

    abstract = True

    def dot(self, a: int, b: int) -> Expr:
        return _abstract_moment("dot", (a, b))

    def delta(self, a: int, b: int) -> Expr:
        return self.dot(a, a) + self.dot(b, b) - 2 * self.dot(a, b)

    def trace(self, a: int) -> Expr:
        return _abstract_moment("tr", (a,))


def with_known_signs(scenario: Scenario) -> tuple[Scenario, dict[Expr, Expr]]:
    """The scenario in symbols that know what their ranges imply, and what replaces each symbol."""
    symbols = {symbol(name): sp.S(value) for name, value in scenario.values.items()}
    for name, (low, high, integers) in scenario.ranges.items():
        known = {"positive": low > 0, "nonnegative": low >= 0, "negative": high < 0}
        facts = {fact: True for fact, holds in {**known, "integer": integers}.items() if holds}
        symbols[symbol(name)] = sp.Symbol(name, real=True, **facts)
    return scenario.map(lambda expression: expression.xreplace(symbols)), symbols


class _Formulas(Geometry):
    """The geometry in formulas."""

    sum_moments = SumFormulas

    def median(self) -> Expr:
        """It has no one formula. As a function of d, it is never taken for a parameter."""
        return median if self.moments.abstract else sp.Function("median", positive=True)(d)


class Formulas:
    """A scenario's quantities as formulas, or with `abstract` those of any populations."""

    def __init__(self, scenario: Scenario, *, abstract: bool = False) -> None:
        informed, self.symbols = with_known_signs(scenario)
        self.kernel, self._abstract = informed.kernel, abstract
        moments = (AbstractMoments if abstract else Moments)(informed, Symbolic())
        self.geometry = _Formulas(moments, self.kernel)

    def of(self, expression: Expr) -> Expr:
        """An expression in the quantities, written out."""
        named = {name: meaning(name) for name in expression.free_symbols}
        values = {name: self._quantity(*known) for name, known in named.items() if known}
        return expression.xreplace({**self.symbols, **values})

    def _quantity(self, kind: str, classes: tuple[int, ...]) -> Expr:
        if self._abstract and kind in ("tr2", "L", "mu_Sigma_mu"):
            return _abstract_moment(kind, classes)
        return self.geometry.quantity(kind, classes)


def require_closed_forms(scenario: Scenario) -> None:
    """Raise `Undecided` unless the mean of each of the kernel's sums has a formula."""
    if not scenario.kernel.sees_coordinates:
        return
    geometry = Formulas(scenario).geometry
    sums = geometry.sums
    try:
        for g, a, b in product(geometry.kernel.summands, sums.classes, sums.classes):
            SumMoments.mean(sums, g, a, b)
    except NotImplementedError as error:
        raise Undecided(f"no proof covers {error}") from None


def is_identically_zero(case: Scenario, expression: Expr) -> bool:
    """Whether multiplying out shows it. False only means that it did not."""
    formulas = Formulas(case)
    rough = [name for name in expression.free_symbols if formulas.of(name).has(leading_term)]
    classes = {known[1] for known in map(meaning, rough) if known}
    laws = {(case.populations[a].noise, case.populations[a].correlation) for a, *_ in classes}
    if len(classes) > 1 and (case.blocks or len(laws) > 1):
        return False  # two classes may share a leading term, or a bound, and still differ
    formula = formulas.of(expression)
    if formula != 0 and (formula.has(limit) or sp.count_ops(formula) > _LARGEST_TO_EXPAND):
        return False
    return bool(formula == 0 or sp.expand(formula.as_numer_denom()[0]) == 0)
