"""Asymptotic series as d → ∞, with exact coefficients and an explicit remainder.

sympy's `limit` is slow, and at times wrong without complaint. Here a value is a finite sum of terms
c · exp(P(d)) · d^p · log(d)^q and a bound O(·) on all that was left out. Nothing is dropped
silently, so a sign or a limit is either established or refused.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from gmpy2 import mpq

from hdasym.theory.constants import Constant, Undecided, plus, sign, times

T = TypeVar("T")
_DEPTHS = (4, 12, 40)
depth: ContextVar[int] = ContextVar("terms kept in a series", default=_DEPTHS[0])


class Shallow(Undecided):
    """Every known term cancelled, and only the remainder is left."""

    def __init__(self) -> None:
        super().__init__("a quantity oscillates, or its terms cancel as far as they were expanded")


def deepening[T](attempt: Callable[[int], T]) -> T:
    """Call `attempt(terms)`, and again with more terms while they all cancel."""
    for terms in _DEPTHS:
        token = depth.set(terms)
        try:
            return attempt(terms)
        except Shallow:
            continue
        finally:
            depth.reset(token)
    raise Shallow


class Growth(tuple[tuple[tuple[Any, Any], Constant], ...]):
    """P in exp(P(d)): terms ((p, q), c) that outgrow log d, the largest first."""

    def joined(self, other: Growth, factor: Constant) -> Growth:
        """self + factor · other."""
        if not other:
            return self
        terms = dict(self)
        for key, c in other:
            terms[key] = plus(terms.get(key, mpq(0)), times(factor, c))
        return Growth((key, terms[key]) for key in sorted(terms, reverse=True) if terms[key] != 0)

    def _compare(self, other: Any) -> int:
        direction = sign(self.joined(other, mpq(-1))[0][1])
        if not direction:
            raise Undecided("two exponents are equal but written differently")
        return direction

    # An Order compares these only where they differ.
    def __lt__(self, other: Any) -> bool:
        return self._compare(other) < 0

    def __gt__(self, other: Any) -> bool:
        return self._compare(other) > 0

    __le__, __ge__ = __lt__, __gt__


class Order(NamedTuple):
    """exp(growth) · d^power · log(d)^logs. Orders compare as they do for large d."""

    growth: Growth
    power: Any
    logs: Any

    def times(self, other: Order) -> Order:
        if other is ONE or self is ONE:
            return self if other is ONE else other
        growth = self.growth.joined(other.growth, _UNIT)
        return Order(growth, self.power + other.power, self.logs + other.logs)

    def raised(self, p: Any) -> Order:
        return Order(_FLAT.joined(self.growth, mpq(p)), self.power * p, self.logs * p)


_FLAT, _UNIT = Growth(), mpq(1)
ONE = Order(_FLAT, mpq(0), mpq(0))
D = Order(_FLAT, mpq(1), mpq(0))
LOG = Order(_FLAT, mpq(0), mpq(1))
Term = tuple[Order, Constant]


def largest(orders: Iterable[Order | None]) -> Order | None:
    """None stands for the order of zero, which is below all others."""
    return max(filter(None, orders), default=None)


def outgrows(order: Order | None, other: Order | None) -> bool:
    return order is not None and (other is None or order > other)


def product(order: Order | None, other: Order | None) -> Order | None:
    return None if order is None or other is None else order.times(other)


class Series:
    """Σ terms + O(error), the largest term first. With no error it is exact."""

    __slots__ = ("error", "terms")

    def __init__(self, terms: Iterable[Term] = (), error: Order | None = None) -> None:
        merged: dict[Order, Constant] = {}
        for order, c in terms:
            if error is None or order > error:
                merged[order] = plus(merged[order], c) if order in merged else c
        kept = [term for term in merged.items() if term[1] != 0]
        if len(kept) > 1:
            kept.sort(key=lambda term: term[0], reverse=True)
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

    def lead(self) -> Term | None:
        """The first term that is certainly not zero; None if the value is exactly zero."""
        for term in self.terms:
            if sign(term[1]):
                return term
        if self.error is None:
            return None
        raise Shallow

    def sign(self) -> int:
        """The sign for all large d."""
        lead = self.lead()
        return sign(lead[1]) if lead else 0

    def as_constant(self) -> Constant | None:
        if self.error is not None or any(order != ONE for order, _ in self.terms):
            return None
        return self.terms[0][1] if self.terms else mpq(0)

    def scaled(self, c: Constant, by: Order = ONE) -> Series:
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
