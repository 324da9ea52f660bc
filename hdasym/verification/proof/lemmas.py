"""What the solver is told about roots, exponentials and other functions, and about whole numbers.

To the solver each such value is an unknown. It gets the identities that define it. Further true
facts are added when a solution breaks them, so a query holds only those that it needs.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, permutations
from typing import NamedTuple

import sympy as sp
from flint import arb, ctx, fmpq
from gmpy2 import mpq

from hdasym.model.numbers import Real, mp
from hdasym.theory.errors import Undecided
from hdasym.theory.ranges.abbreviations import written_out
from hdasym.theory.ranges.cells import Literal
from hdasym.theory.ranges.points import PrecisePoint
from hdasym.theory.series.algebra import X, Y
from hdasym.theory.series.coefficients import Constant, Factor, Variable
from hdasym.theory.series.constants import from_sympy
from hdasym.theory.series.field import KAPPAS, MOMENTS
from hdasym.verification.proof.smtlib import Query, call, every, implies, numeral, product, some

# For these, |f''| ≤ 1 everywhere. Each has its derivative, for Arb's numbers.
_GENTLE = frozendict(
    sin=arb.cos,
    cos=lambda x: -x.sin(),
    atan=lambda x: 1 / (1 + x * x),
    erf=lambda x: 2 * (-x * x).exp() / arb.pi().sqrt(),
    erfc=lambda x: -2 * (-x * x).exp() / arb.pi().sqrt(),
)
# The weights k in the laws that Σ k·u has the sign of Π exp(u)^k − 1, the simplest first.
_WEIGHTS = ((1,), (1, -1), (1, 1), (1, 1, -2), (1, 1, -1), (2, 1), (2, -1), (1, 1, 1))
_HIGHEST_WEIGHT, _LARGEST_EXPONENT = 6, 200
_DISTINCT = 1e-60  # two numbers that are relatively nearer count as equal


class _Exponential(NamedTuple):
    """`value` = exp(`argument`) wherever `value` is positive."""

    argument: Constant
    value: Constant


class Lemmas:
    """Adds facts to a query. Each holds at every point of the ranges."""

    def __init__(self, query: Query) -> None:
        self.query, self.algebra = query, query.cells.algebra
        self._defined: set[Variable] = set()
        self._exponentials: list[_Exponential] = []
        self._factored: set[Factor] = set()
        self._said: set[str] = set()

    def define(self) -> None:
        """Give the identities for every variable and every factor that has entered the query.

        Factors in sample sizes are long, and wait until a solution needs correcting.
        """
        factors = self.query.cells.factors(self.query.cells.known)
        plain = (f for f in factors if not any(x.formula.is_integer for x in f.variables))
        self._add(self._factorisations(plain))
        while new := [x for x in self.query.variables if x not in self._defined]:
            for x in new:
                self._defined.add(x)
                if not x.level:
                    self.query.require(self._identity(x))

    def _identity(self, x: Variable) -> str:
        query, function, own = self.query, x.formula.func, self.algebra.value(x)
        if x.formula is sp.pi:
            low, high = _enclosure(arb.pi(), 1e-15)
            return call("<=", numeral(low), query.value(own), numeral(high))
        if not x.arguments:
            return "true"
        u = x.arguments[0]
        if x.formula.is_Pow and x.formula.exp.is_Rational:
            return implies(query.positive(u), query.zero(own**x.formula.exp.q - u))
        if x.formula == X**Y:
            return implies(query.positive(u), query.positive(own))
        if function in (sp.exp, sp.log):
            self._exponentials.append(_Exponential(*(u, own)[:: 1 if function is sp.exp else -1]))
        if function in (sp.tanh, sp.sinh, sp.cosh):
            e = self.algebra.applied(sp.exp, u * 2 if function is sp.tanh else u)
            forms = {sp.tanh: (e - 1) / (e + 1), sp.sinh: (e - 1 / e) / 2, sp.cosh: (e + 1 / e) / 2}
            return query.zero(own - forms[function])
        if function in (sp.sin, sp.cos):
            other = self.algebra.applied(sp.cos if function is sp.sin else sp.sin, u)
            return query.zero(own * own + other * other - 1)
        if function in (sp.floor, sp.ceiling):
            gap = call(
                "-", *(query.value(u), query.value(own))[:: 1 if function is sp.floor else -1]
            )
            return every([call(">=", gap, "0"), call("<", gap, "1")])
        return "true"

    def correct(self, point: PrecisePoint, literals: Iterable[Literal]) -> bool:
        """Add the simplest exact laws that a solution breaks. False if it breaks none."""
        tiers = (
            self._factorisations(dict.fromkeys(factor for factor, _ in literals)),
            self._order_of_powers(point),
        )
        orders = (self._order_of_exponentials(point, weights) for weights in self._weights())
        return any(self._add(facts) for facts in chain(tiers, orders, [self._whole_numbers(point)]))

    def enclose(self, point: PrecisePoint) -> bool:
        """Add bounds from interval arithmetic, which are tight near a solution that breaks them."""
        return self._add([*self._tangents(point), *self._taylor_bounds(point)])

    def _add(self, facts: Iterable[tuple[str, str]]) -> bool:
        new = {fact: comment for fact, comment in facts if fact not in self._said}
        self._said |= new.keys()
        for fact, comment in new.items():
            self.query.require(fact, comment)
        return bool(new)

    def _whole_numbers(self, point: PrecisePoint) -> Iterator[tuple[str, str]]:
        for x in (x for x in list(self.query.variables) if x.formula.is_integer):
            if not mp.isint(value := point.variable(x)[0]):
                name, below = self.query.variable(x), int(mp.floor(value))
                sides = call("<=", name, numeral(below)), call(">=", name, numeral(below + 1))
                yield some(sides), "a whole number"

    def _factorisations(self, factors: Iterable[Factor]) -> Iterator[tuple[str, str]]:
        """A factor has the sign that it has with its abbreviations written out.

        That shows evident signs such as β > 0, and ties a claim's formulas to the rule's.
        """
        for factor in (x for x in factors if self.query.highest and x not in self._factored):
            self._factored.add(factor)
            self.query.hide(factor, self.query.highest)
            short = self.algebra.value(factor)
            with suppress(Undecided):
                for level in (KAPPAS, MOMENTS):
                    if (long := written_out(self.algebra, short, level)) != short:
                        for piece, _ in self.algebra.factored(long)[1]:
                            self.query.hide(piece, above=1)
                        yield self.query.same_sign(short, long), "written out and factored"
                    short = long

    def _order_of_powers(self, point: PrecisePoint) -> Iterator[tuple[str, str]]:
        """For positive bases, x^p − y^p has the sign of (x − y)·p. That covers roots too."""
        triples = [
            (x.arguments[0], (*x.arguments, from_sympy(x.formula.exp))[1], self.algebra.value(x))
            for x in self.query.variables
            if x.formula.is_Pow
        ]
        triples += dict.fromkeys((mpq(1), p, mpq(1)) for _, p, _ in list(triples))
        for (x, p, u), (y, q, v) in combinations(triples, 2):
            if p == q and (law := self._broken(point, (x - y) * p, u - v, x, y)):
                yield law, "a power is monotone in its base"

    def _broken(self, point: PrecisePoint, x: Constant, y: Constant, *positive: Constant) -> str:
        """The law that x and y have one sign where some values are positive, if it is broken."""
        if not all(point.of(value)[0] > 0 for value in positive):
            return ""
        if mp.sign(point.of(x)[0]) == mp.sign(point.of(y)[0]):
            return ""
        return implies(every(map(self.query.positive, positive)), self.query.same_sign(x, y))

    def _weights(self) -> Iterator[list[dict[_Exponential, int]]]:
        """The combinations of exponents to try. Those that are identically zero come third."""
        known = self._exponentials
        for weights in _WEIGHTS[: 3 if self.query.highest == 1 else None]:
            if weights == (1, 1):
                yield [dict(zip(known, own, strict=True)) for own in self._relations()]
            choices = permutations(known, len(weights))
            yield [dict(x) for x in {frozenset(zip(c, weights, strict=True)): 0 for c in choices}]

    def _relations(self) -> Iterator[list[int]]:
        columns = []
        for exponential in self._exponentials:
            top, bottom = map(self.algebra.factor, self.algebra.fraction(exponential.argument))
            columns.append({(m, bottom): sp.Rational(str(c)) for c, m in top.terms})
        rows = dict.fromkeys(key for column in columns for key in column)
        for vector in sp.Matrix([[x.get(row, 0) for x in columns] for row in rows]).nullspace():
            weights = [int(k * math.lcm(*(x.q for x in vector))) for k in vector]
            if max(map(abs, weights)) <= _HIGHEST_WEIGHT:
                yield weights

    def _order_of_exponentials(
        self, point: PrecisePoint, combinations: list[dict[_Exponential, int]]
    ) -> Iterator[tuple[str, str]]:
        for weights in combinations:
            used = [(x, weights[x]) for x in self._exponentials if weights.get(x)]
            exponent = sum((x.argument * k for x, k in used), mpq(0))
            # Where an argument has no value, the sum's formula may still have one.
            bottoms = (self.algebra.denominator(x.argument) ** 2 for x, _ in used)
            excess = math.prod((x.value**k for x, k in used), start=mpq(1)) - 1
            if law := self._broken(point, exponent, excess, *(x.value for x, _ in used), *bottoms):
                yield law, "exp is increasing, and turns sums into products"

    def _tangents(self, point: PrecisePoint) -> Iterator[tuple[str, str]]:
        """exp(c)·(1 + u − c) ≤ exp(u) ≤ exp(c)/(1 − u + c), as exp is convex."""
        for argument, value in self._exponentials:
            u, e = point.of(argument)[0], point.of(value)[0]
            if e > 0 and _compared(mp.log(e) + 1, u + 1):
                error = abs(mp.log(e) - u)
                c = _nearby(max(-_LARGEST_EXPONENT, min(u, _LARGEST_EXPONENT)), error)
                low, high = map(numeral, _enclosure(_arb(c).exp(), error))
                step, own = (
                    call("-", self.query.value(argument), numeral(c)),
                    self.query.value(value),
                )
                below = call(">=", own, product([low, call("+", "1", step)]))
                above = call("<=", product([own, call("-", "1", step)]), high)
                bounds = call("=>", call(">", own, "0"), every([below, above]))
                yield bounds, f"exp is convex, and Arb encloses exp({c})"

    def _taylor_bounds(self, point: PrecisePoint) -> Iterator[tuple[str, str]]:
        """|f(u) − f(c) − f'(c)(u − c)| ≤ (u − c)²/2, widened for the rounding of f and f'."""
        for x in [x for x in self.query.variables if type(x.formula).__name__ in _GENTLE]:
            name, u = type(x.formula).__name__, point.of(x.arguments[0])[0]
            if error := abs(getattr(mp, name)(u) - point.variable(x)[0]):
                c = _nearby(u, error)
                (f, f_high), (g, g_high) = (
                    _enclosure(y, error) for y in (getattr(_arb(c), name)(), _GENTLE[name](_arb(c)))
                )
                step = call("-", self.query.value(x.arguments[0]), numeral(c))
                gap = call("-", self.query.variable(x), numeral(f), product([numeral(g), step]))
                # |u − c| ≤ 1 + (u − c)² absorbs the slope's rounding.
                room = call(
                    "+",
                    numeral(f_high - f + g_high - g),
                    product([numeral(Fraction(1, 2) + g_high - g), step, step]),
                )
                yield call("<=", call("-", room), gap, room), f"Taylor's bound on {name} at {c}"


def _compared(a: Real, b: Real) -> int:
    return 0 if abs(a - b) <= _DISTINCT * max(abs(a), abs(b)) else int(mp.sign(a - b))


def _nearby(x: Real, error: Real) -> Fraction:
    """A short fraction so near x that bounds taken there rule out an error of this size."""
    scale = 2 ** min(60, max(2, 2 - int(mp.mag(error)) // 2))
    return Fraction(int(mp.nint(x * scale)), scale)


def _arb(x: Fraction) -> arb:
    return arb(fmpq(x.numerator, x.denominator))


def _enclosure(x: arb, error: Real) -> tuple[Fraction, Fraction]:
    """Two fractions between which the true value certainly lies.

    They have just enough digits to rule out a relative `error`, since long ones slow the solver.
    """
    with ctx.workprec(min(53, max(6, 6 - int(mp.mag(error))))):
        ends = [end.man_exp() for end in (x.lower(), x.upper())]
    low, high = (int(mantissa) * Fraction(2) ** int(exponent) for mantissa, exponent in ends)
    return low, high
