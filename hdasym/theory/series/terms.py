"""Asymptotic series as d → ∞, with exact coefficients and an explicit remainder.

sympy's `limit` is slow, and at times wrong without complaint. Here a value is a finite sum of terms
c · exp(P(d)) · d^p · log(d)^q · log(log(d))^r and a bound O(·) on all that was left out. Nothing is
dropped silently, so a sign or a limit is either established or refused.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from operator import itemgetter
from typing import Any, NamedTuple

import sympy as sp
from gmpy2 import mpq

from hdasym.model.expressions import Expr, d
from hdasym.theory.errors import TermsCancel
from hdasym.theory.series.coefficients import Constant
from hdasym.theory.series.constants import Exponent, is_zero, plus, sign, times, to_sympy

DEPTHS = (4, 12, 40)
depth: ContextVar[int] = ContextVar("terms kept in a series", default=DEPTHS[0])


def deepening[T](attempt: Callable[[], T], depths: Iterable[int]) -> T:
    """Call `attempt`, and again with more terms while they all cancel."""
    cancelled = TermsCancel()
    for terms in depths:
        try:
            with depth.set(terms):
                return attempt()
        except TermsCancel as error:
            cancelled = error
    raise cancelled


def _collected[K](terms: list[tuple[K, Constant]]) -> list[tuple[K, Constant]]:
    """The terms from the largest down, with those of one order added up."""
    collected: list[tuple[K, Constant]] = []
    for order, c in sorted(terms, key=itemgetter(0), reverse=True):
        if collected and collected[-1][0] == order:
            c = plus(collected.pop()[1], c)
        collected.append((order, c))
    return [term for term in collected if term[1] != 0]


class Growth(tuple[tuple[tuple[Any, ...], Constant], ...]):
    """P in exp(P(d)): its terms ((p, q, r), c), which all outgrow log d, largest first."""

    def joined(self, other: Growth, factor: Constant) -> Growth:
        """self + factor · other."""
        if not other:
            return self
        return Growth(_collected([*self, *((key, times(factor, c)) for key, c in other)])) or FLAT

    def _compare(self, other: Any) -> int:
        return next(filter(None, (sign(c) for _, c in self.joined(other, mpq(-1)))), 0)

    def __eq__(self, other: object) -> bool:
        return self._compare(other) == 0

    def __ne__(self, other: object) -> bool:
        return self._compare(other) != 0

    # An Order compares these only where they differ.
    def __lt__(self, other: Any) -> bool:
        return self._compare(other) < 0

    def __gt__(self, other: Any) -> bool:
        return self._compare(other) > 0

    __le__, __ge__, __hash__ = __lt__, __gt__, tuple.__hash__


class Order(NamedTuple):
    """exp(growth) · d^power · log(d)^logs · log(log(d))^loglogs. They compare as for large d."""

    growth: Growth
    power: Any
    logs: Any
    loglogs: Any = mpq(0)

    def times(self, other: Order) -> Order:
        if other is ONE or self is ONE:
            return self if other is ONE else other
        growth = self.growth.joined(other.growth, _UNIT)
        logs = self.logs + other.logs, self.loglogs + other.loglogs
        return Order(growth, self.power + other.power, *logs)

    def raised(self, p: Constant) -> Order:
        exponent = Exponent.of(p)
        return Order(FLAT.joined(self.growth, p), *(x * exponent for x in self[1:]))

    def expression(self) -> Expr:
        """The order as a formula in d."""
        growth = sum(to_sympy(c) * Order(FLAT, *key).expression() for key, c in self.growth)
        p, q, r = map(to_sympy, self[1:])
        return sp.exp(growth) * d**p * sp.log(d) ** q * sp.log(sp.log(d)) ** r

    @property
    def is_power(self) -> bool:
        """Whether it is a plain power of d."""
        return not self.growth and self.logs == 0 and self.loglogs == 0


FLAT, _UNIT = Growth(), mpq(1)
ONE = Order(FLAT, mpq(0), mpq(0))
D = Order(FLAT, mpq(1), mpq(0))
LOG = Order(FLAT, mpq(0), mpq(1))
LOG_LOG = Order(FLAT, mpq(0), mpq(0), mpq(1))
type Term = tuple[Order, Constant]


def largest(orders: Iterable[Order | None]) -> Order | None:
    """None stands for the order of zero, which is below all others."""
    return max(filter(None, orders), default=None)


def outgrows(order: Order | None, other: Order | None) -> bool:
    """Whether the first order is strictly the larger. None is the order of zero."""
    return order is not None and (other is None or order > other)


def product(order: Order | None, other: Order | None) -> Order | None:
    return None if order is None or other is None else order.times(other)


class Series:
    """Σ terms + O(error), the largest term first. With no error it is exact."""

    __slots__ = ("error", "terms")

    def __init__(self, terms: Iterable[Term] = (), error: Order | None = None) -> None:
        kept = [term for term in terms if term[1] != 0 and (error is None or term[0] > error)]
        if len(kept) > 1:
            kept = _collected(kept)
            if len(kept) > (room := depth.get()):
                kept, error = kept[:room], kept[room][0]
        self.terms: list[Term] = kept
        self.error: Order | None = error

    @classmethod
    def _ordered(cls, terms: list[Term], error: Order | None = None) -> Series:
        """From terms that need no merging or sorting, as most do."""
        series = cls.__new__(cls)
        series.terms, series.error = terms, error
        return series

    @classmethod
    def constant(cls, value: Constant) -> Series:
        return cls._ordered([(ONE, value)] if value != 0 else [])

    @property
    def bound(self) -> Order | None:
        """An order that the value does not exceed."""
        return self.terms[0][0] if self.terms else self.error

    def trimmed(self) -> Series:
        """The series from its first coefficient that is not zero, so that `bound` is attained.

        A coefficient that depends on parameters may be zero without being written as 0.
        """
        first = next((i for i, (_, c) in enumerate(self.terms) if not is_zero(c)), len(self.terms))
        return Series._ordered(self.terms[first:], self.error) if first else self

    def is_zero(self) -> bool:
        """Whether it is shown to be exactly zero."""
        return self.error is None and not self.trimmed().terms

    def order(self) -> Order | None:
        """An order that the value attains. None if it is zero, or only a bound is known."""
        terms = self.trimmed().terms
        return terms[0][0] if terms else None

    def lead(self) -> Term | None:
        """The first term that is not zero; None if the value is exactly zero."""
        if terms := self.trimmed().terms:
            return terms[0]
        if self.error is None:
            return None
        raise TermsCancel

    def sign(self) -> int:
        """The sign for all large d."""
        lead = self.lead()
        return sign(lead[1]) if lead else 0

    def as_constant(self) -> Constant | None:
        """The value, if it does not depend on d."""
        if self.error is not None or not all(o == ONE or is_zero(c) for o, c in self.terms):
            return None
        return next((c for order, c in self.terms if order == ONE), mpq(0))

    def scaled(self, c: Constant, by: Order = ONE) -> Series:
        """The series times one term."""
        if c == 0:
            return Series()
        terms = [(order.times(by), times(c, own)) for order, own in self.terms]
        return Series._ordered(terms, product(self.error, by))

    def __add__(self, other: Series) -> Series:
        if self.bound is None or other.bound is None:
            return self if other.bound is None else other
        return Series(self.terms + other.terms, largest((self.error, other.error)))

    def __neg__(self) -> Series:
        return self.scaled(mpq(-1))

    def __sub__(self, other: Series) -> Series:
        return self + -other

    def __mul__(self, other: Series | int) -> Series:
        if isinstance(other, int):
            return self.scaled(mpq(other))
        for one, rest in ((other, self), (self, other)):
            if one.error is None and len(one.terms) == 1:
                return rest.scaled(one.terms[0][1], one.terms[0][0])
        error = largest((product(self.error, other.bound), product(self.bound, other.error)))
        pairs = ((a.times(b), x, y) for a, x in self.terms for b, y in other.terms)
        terms = ((o, times(x, y)) for o, x, y in pairs if error is None or o > error)
        return Series(terms, error)

    def __repr__(self) -> str:
        return f"Series({self.terms}, {self.error})"
