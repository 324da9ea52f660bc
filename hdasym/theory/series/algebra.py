"""The variables in which one scenario's coefficients are written, and the signs of coefficients."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp
from flint import fmpq_mpoly_ctx
from gmpy2 import mpq

from hdasym.model.arithmetic import erfc
from hdasym.model.expressions import Expr
from hdasym.theory.errors import NoValue, Undecided
from hdasym.theory.series.coefficients import (
    ANY_SIGN,
    NEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Coefficient,
    Constant,
    Factor,
    Polynomial,
    Signs,
    Variable,
    as_flint,
    as_sympy,
    from_flint,
    product_signs,
)

PLACES = sp.symbols("x y z:10", real=True, cls=sp.Dummy)  # stand for a variable's arguments
X, Y = PLACES[:2]
type Factored = tuple[Constant, list[tuple[Factor, int]]]

_VARIABLES_AT_A_TIME = 8  # FLINT slows down with each variable, whether or not it is used
_MOST_VARIABLES, _LONGEST_TO_FACTOR, _HIGHEST_ROOT = 400, 600, 12


class Algebra(ABC):
    """Arithmetic on coefficients. A subclass gives the sign of a factor that may have several.

    The sympy symbols `parameters` carry what their ranges imply, such as being positive.
    """

    def __init__(self, parameters: Iterable[Expr]) -> None:
        self.ring: Any = fmpq_mpoly_ctx.get(("v", _VARIABLES_AT_A_TIME), "lex")
        self.variables: list[Variable] = []
        self._by_formula: dict[tuple[Expr, tuple[Constant, ...]], Coefficient] = {}
        self._factors: dict[str, Factor] = {}
        self._values: dict[Factor, Coefficient] = {}
        self._factored: dict[Coefficient, Factored] = {}
        self._differences: dict[tuple[Constant, Constant], Constant] = {}
        self.parameters = {x.name: self.variable(x, signs=_signs_of(x)) for x in parameters}

    @abstractmethod
    def has_sign(self, factor: Factor, groups: tuple[Signs, ...]) -> Signs:
        """The one of these `groups` of signs that holds the factor's sign."""

    def variable(
        self, formula: Expr, *arguments: Constant, signs: Signs = ANY_SIGN, level: int = 0
    ) -> Coefficient:
        """The variable for this formula and these arguments, made when first asked for."""
        if (formula, arguments) not in self._by_formula:
            if (index := len(self.variables)) == _MOST_VARIABLES:
                raise Undecided("a formula has too many parts")
            if index == self.ring.nvars():
                self.ring = fmpq_mpoly_ctx.get(("v", index + _VARIABLES_AT_A_TIME), "lex")
            name = formula.name if formula.is_Symbol and not arguments else f"#{index}"
            self.variables.append(Variable(name, formula, arguments, signs, level))
            value = Coefficient(self, self.ring.gen(index), self.ring.constant(1))
            self._by_formula[formula, arguments] = value
        return self._by_formula[formula, arguments]

    def value(self, x: Variable | Factor) -> Coefficient:
        """A variable or a factor, as a coefficient."""
        return (
            self._values[x] if isinstance(x, Factor) else self._by_formula[x.formula, x.arguments]
        )

    def fraction(self, x: Constant) -> tuple[Polynomial, Polynomial]:
        x = self.of(x) if isinstance(x, sp.Expr) else x
        if isinstance(x, Coefficient):
            return x.fraction()
        return self.ring.constant(as_flint(x)), self.ring.constant(1)

    def denominator(self, x: Constant) -> Constant:
        return self.ratio(self.fraction(x)[1], self.ring.constant(1))

    def ratio(self, top: Polynomial, bottom: Polynomial) -> Constant:
        if not bottom.is_one():
            if bottom.is_zero():
                raise NoValue("an expression divides by zero")
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        if top.is_constant() and bottom.is_one():
            return from_flint(top.leading_coefficient()) if top else mpq(0)
        return Coefficient(self, top, bottom)

    def factor(self, polynomial: Polynomial) -> Factor:
        """The polynomial as a list of terms."""
        if (key := str(polynomial)) not in self._factors:
            terms = (
                (
                    from_flint(c),
                    tuple((self.variables[i], int(p)) for i, p in enumerate(powers) if p),
                )
                for powers, c in polynomial.terms()
            )
            self._factors[key] = factor = Factor(tuple(terms))
            self._values[factor] = Coefficient(self, polynomial, polynomial.context().constant(1))
        return self._factors[key]

    def factored(self, x: Constant) -> Factored:
        """A number, and the powers of factors whose product with it is x."""
        if not isinstance(x, Coefficient):
            return x, []
        if x not in self._factored:
            number, powers = mpq(1), []
            for polynomial, side in zip(x.fraction(), (1, -1), strict=True):
                short = len(polynomial) <= _LONGEST_TO_FACTOR
                c, parts = polynomial.factor() if short else (as_flint(1), [(polynomial, 1)])
                number *= from_flint(c) ** side
                powers += [(self.factor(part), side * int(power)) for part, power in parts]
            self._factored[x] = number, sorted(powers, key=lambda power: len(power[0].terms))
        return self._factored[x]

    def possible_signs(self, x: Constant) -> Signs:
        """The signs that x may have at any point, going by those of its variables."""
        number, powers = self.factored(x)
        return product_signs(number, [(f.signs, p) for f, p in powers]) if number else ZERO

    def is_zero(self, x: Constant) -> bool:
        """Whether x is zero. A denominator is known not to be: it was asked about on dividing."""
        number, powers = self.factored(x)
        tops = (factor for factor, power in powers if power > 0)
        return not number or any(self._sign(factor, (NONZERO, ZERO)) == ZERO for factor in tops)

    def sign(self, x: Constant) -> int:
        if self.is_zero(x):
            return 0
        number, powers = self.factored(x)
        odd = (self._side(factor) for factor, power in powers if power % 2)
        return math.prod(odd, start=1 if number > 0 else -1)

    def sign_of_difference(self, x: Coefficient, y: Constant) -> int:
        if (x, y) not in self._differences:  # sorting the terms of series asks again and again
            self._differences[x, y] = x - y
        return self.sign(self._differences[x, y])

    def _side(self, factor: Factor) -> int:
        """The sign of a factor that is not zero."""
        return 1 if self._sign(factor, (POSITIVE, NEGATIVE)) == POSITIVE else -1

    def _sign(self, factor: Factor, groups: tuple[Signs, ...]) -> Signs:
        possible = [group for group in groups if group & factor.signs]
        return possible[0] if len(possible) == 1 else self.has_sign(factor, groups)

    def raised(self, x: Constant, power: Constant) -> Constant:
        """x to a power. The caller has shown that x is not zero, and that the result is real."""
        x, power = (self.of(y) if isinstance(y, sp.Expr) else y for y in (x, power))
        if isinstance(power, Coefficient) or power.denominator > _HIGHEST_ROOT:
            signs = POSITIVE if -1 not in self.possible_signs(x) else ANY_SIGN
            return mpq(1) if x == 1 else self.variable(X**Y, x, power, signs=signs)
        if power.denominator == 1:
            return x ** int(power)
        # Whole powers come out of the root, so that the root of a square is the number itself.
        q, (number, powers) = int(power.denominator), self.factored(x)
        outside, inside = mpq(1), abs(number)
        for factor, count in powers:
            size, (whole, part) = self.value(factor) * self._side(factor), divmod(count, q)
            outside, inside = outside * size**whole, inside * size**part
        formula = X ** sp.Rational(1, q)
        exact = not isinstance(inside, Coefficient) and formula.xreplace({X: as_sympy(inside)})
        rational = exact and exact.is_Rational
        root = self.of(exact) if rational else self.variable(formula, inside, signs=POSITIVE)
        return (outside * root) ** int(power.numerator)

    def of(self, expression: Expr, values: Mapping[Expr, Constant] = frozendict()) -> Constant:
        """A sympy expression in the parameters, with `values` for its other symbols."""
        if expression.is_Rational:
            return mpq(expression.p, expression.q)
        if expression.is_Symbol:
            return values[expression] if expression in values else self.parameters[expression.name]
        if expression is sp.E:
            return self.applied(sp.exp, mpq(1))
        if expression.is_NumberSymbol:
            return self.variable(expression, signs=POSITIVE)
        parts = [self.of(part, values) for part in expression.args]
        if expression.is_Add:
            return sum(parts, mpq(0))
        if expression.is_Mul:
            return math.prod(parts, start=mpq(1))
        if expression.is_Pow:
            return self._checked_power(*parts)
        if not 1 <= len(parts) <= 2:
            raise Undecided(f"the analysis does not know the function {expression.func}")
        return self.applied(expression.func, *parts)

    def _checked_power(self, x: Constant, power: Constant) -> Constant:
        whole = not isinstance(power, Coefficient) and power.denominator == 1
        if not (whole and power >= 0) and (self.is_zero(x) or not (whole or self.sign(x) > 0)):
            raise Undecided("a power may have no value")
        return self.raised(x, power)

    def applied(self, function: Any, *arguments: Constant) -> Constant:
        """A sympy function of one or two coefficients."""
        x = arguments[0]
        if function is sp.log and self.sign(x) <= 0:
            raise NoValue("an expression takes the logarithm of a negative number")
        if function in (sp.asin, sp.acos) and self.sign(1 - x * x) < 0:
            raise NoValue(f"{function} needs an argument from -1 to 1")
        if function is sp.tan:
            return self.of(sp.Mul(sp.sin(X), 1 / sp.cos(X)), {X: x})
        signs = POSITIVE if function in (sp.exp, sp.cosh, erfc) else ANY_SIGN
        return self.variable(function(*(X, Y)[: len(arguments)]), *arguments, signs=signs)

    def expression(self, x: Constant) -> Expr:
        """x as a sympy expression in the parameters, factored."""
        if isinstance(x, sp.Expr):
            return x
        number, powers = self.factored(x)
        return sp.Mul(as_sympy(number), *(self._written(f) ** power for f, power in powers))

    def _written(self, factor: Factor) -> Expr:
        values = {
            x: x.formula.xreplace(
                dict(zip(PLACES, map(self.expression, x.arguments), strict=False))
            )
            for x in factor.variables
        }
        terms = (sp.Mul(as_sympy(c), *(values[x] ** p for x, p in m)) for c, m in factor.terms)
        return sp.Add(*terms)


def _signs_of(symbol: Expr) -> Signs:
    ruled_out = {-1: symbol.is_nonnegative, 0: symbol.is_nonzero, 1: symbol.is_nonpositive}
    return frozenset(sign for sign, impossible in ruled_out.items() if not impossible)
