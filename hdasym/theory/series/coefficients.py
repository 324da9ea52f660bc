"""Coefficients that depend on the parameters: ratios of polynomials, with exact arithmetic.

The polynomials' variables are the parameters, and whatever else is not rational in them, such as a
root or an exponential. A coefficient's sign is the product of its irreducible factors' signs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp
from flint import fmpq
from gmpy2 import mpq

from hdasym.model.expressions import Expr
from hdasym.theory.errors import Undecided
lazy from hdasym.theory.series.algebra import Algebra

type Constant = Any  # a fraction (mpq), a sympy number, or a Coefficient
type Polynomial = Any  # FLINT's fmpq_mpoly
type Monomial = tuple[tuple[Variable, int], ...]
type Signs = frozenset[int]

ANY_SIGN, NONZERO = frozenset({-1, 0, 1}), frozenset({-1, 1})
POSITIVE, NEGATIVE, ZERO = frozenset({1}), frozenset({-1}), frozenset({0})
_MOST_TERM_PRODUCTS = 400_000  # in one multiplication, which then takes some tens of milliseconds


@dataclass(frozen=True, eq=False)
class Variable:
    """A real number that depends on the parameters: `formula`, with `arguments` for x and y.

    A parameter's formula is its own symbol. An abbreviation's is x, and it has a `level` above 0.
    `signs` are those that it may have.
    """

    name: str
    formula: Expr
    arguments: tuple[Constant, ...]
    signs: Signs
    level: int = 0


@dataclass(frozen=True, eq=False)
class Factor:
    """A polynomial as a list of terms. Equal ones are one object."""

    terms: tuple[tuple[Constant, Monomial], ...]

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(x for _, monomial in self.terms for x, _ in monomial))

    @cached_property
    def signs(self) -> Signs:
        """The signs that it may have, going by those of its terms."""
        each = [
            product_signs(c, [(x.signs, power) for x, power in monomial])
            for c, monomial in self.terms
        ]
        possible = frozenset().union(*each)
        if possible >= NONZERO:
            return ANY_SIGN if len(each) > 1 else possible
        return possible if all(0 in signs for signs in each) else possible - ZERO


def product_signs(number: Constant, powers: list[tuple[Signs, int]]) -> Signs:
    """The possible signs of a number times whole powers of values whose signs are given."""
    possible = frozenset({1 if number > 0 else -1})
    for signs, power in powers:
        possible = frozenset(a * b ** abs(power) for a in possible for b in signs)
    return possible


class Coefficient:
    """`top`/`bottom` in lowest terms. It is never a plain number: that would be a fraction.

    `==` compares formulas, not values. Ask the algebra for the sign of a difference instead.
    """

    def __init__(self, algebra: Algebra, top: Polynomial, bottom: Polynomial) -> None:
        self.algebra, self._top, self._bottom = algebra, top, bottom

    def fraction(self) -> tuple[Polynomial, Polynomial]:
        """The numerator and the denominator, in the algebra's present variables."""
        if self._top.context() is not (ring := self.algebra.ring):
            self._top, self._bottom = (
                p.project_to_context(ring) for p in (self._top, self._bottom)
            )
        return self._top, self._bottom

    @cached_property
    def key(self) -> tuple[str, str]:
        return str(self._top), str(self._bottom)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, Coefficient) and other.algebra is self.algebra
        return same and self.key == other.key  # type: ignore[attr-defined]

    def _beside(self, other: Constant) -> tuple[Polynomial, Polynomial, Polynomial, Polynomial]:
        """The numerators and denominators of both. Reading `other` may add a variable."""
        r, s = self.algebra.fraction(other)
        p, q = self.fraction()
        if max(len(p), len(q)) * max(len(r), len(s)) > _MOST_TERM_PRODUCTS:
            raise Undecided("a formula grows too long")
        return p, q, r, s

    def __add__(self, other: Constant) -> Constant:
        p, q, r, s = self._beside(other)
        return self.algebra.ratio(p + r, q) if q == s else self.algebra.ratio(p * s + r * q, q * s)

    def __mul__(self, other: Constant) -> Constant:
        p, q, r, s = self._beside(other)
        return self.algebra.ratio(p * r, q * s)

    def __pow__(self, power: int) -> Constant:
        if power < 0:
            return self.algebra.ratio(*reversed(self.fraction())) ** -power
        if power <= 1:
            return self if power else mpq(1)
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Constant:
        return self * -1

    def __sub__(self, other: Constant) -> Constant:
        return self + -other

    def __rsub__(self, other: Constant) -> Constant:
        return -self + other

    def __truediv__(self, other: Constant) -> Constant:
        p, q, r, s = self._beside(other)
        return self.algebra.ratio(p * s, q * r)

    def __rtruediv__(self, other: Constant) -> Constant:
        return self**-1 * other

    def __repr__(self) -> str:
        return str(self.algebra.expression(self))


def as_flint(x: Constant) -> fmpq:
    return fmpq(int(x.numerator), int(x.denominator))


def as_sympy(x: Constant) -> Expr:
    return sp.Rational(int(x.numerator), int(x.denominator))


def from_flint(x: fmpq) -> Constant:
    return mpq(int(x.p), int(x.q))
