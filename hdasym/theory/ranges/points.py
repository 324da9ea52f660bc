"""Many points of the parameter space at once, and the signs of factors there in floating point."""

from collections.abc import Callable, Mapping
from copy import copy
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from hdasym.model.expressions import Expr
from hdasym.model.numbers import NotReal, evaluate, mp
from hdasym.theory.series.algebra import PLACES
from hdasym.theory.series.coefficients import Coefficient, Constant, Factor, Variable

type Array = NDArray[Any]
NOT_A_NUMBER = 2  # stands for the sign where a value overflows or is not real


class Points:
    """`given` has an array of values for each parameter, by name, and may have one for a variable.

    A sum counts as zero where it is under `tolerance` times the size of its terms. The default is
    some hundreds of rounding errors. Work under `np.errstate(all="ignore")`.
    """

    def __init__(self, given: Mapping[str, Array], count: int, tolerance: float = 1e-13) -> None:
        self.given, self.count, self.tolerance = given, count, tolerance
        self._values: dict[Variable | Factor | tuple[Variable, int], Array] = {}
        self._signs: dict[Factor, Array] = {}

    def subset(self, rows: Array) -> Self:
        part = copy(self)
        part.given = {name: values[rows] for name, values in self.given.items()}
        part.count, part._values, part._signs = len(rows), {}, {}
        return part

    def number(self, x: Constant) -> Any:
        return _as_float(x)

    def apply(self, formula: Expr, *arguments: Array) -> Any:
        return _for_arrays(formula)(*arguments)

    def of(self, x: Constant) -> Array:
        """The values of a coefficient."""
        number, powers = x.algebra.factored(x) if isinstance(x, Coefficient) else (x, [])
        value = np.full(self.count, self.number(number))
        for factor, power in powers:
            value = value * self.factor(factor) ** power
        return value

    def variable(self, x: Variable) -> Array:
        if x not in self._values:
            if x.name in self.given or not (x.arguments or x.formula.is_number):
                self._values[x] = self.given[x.name]
            elif x.level:
                self._values[x] = self.of(x.arguments[0])
            else:
                value = self.apply(x.formula, *map(self.of, x.arguments))
                self._values[x] = np.broadcast_to(value, self.count)
        return self._values[x]

    def _power(self, x: Variable, power: int) -> Array:
        if power == 1:
            return self.variable(x)
        if (x, power) not in self._values:  # NumPy's own power is many times slower
            self._values[x, power] = self._power(x, power - 1) * self.variable(x)
        return self._values[x, power]

    def sum_and_size(self, factor: Factor) -> tuple[Array, Array]:
        """The sum of a factor's terms, and that of their absolute values."""
        total = size = 0
        for c, monomial in factor.terms:
            term = self.number(c)
            for x, power in monomial:
                term = self._power(x, power) * term
            total, size = total + term, size + abs(term)
        return np.asarray(total), np.asarray(size)

    def factor(self, factor: Factor) -> Array:
        if factor not in self._values:
            total, size = self.sum_and_size(factor)
            self._values[factor] = total * (abs(total) > size * self.tolerance)
        return self._values[factor]

    def signs(self, factor: Factor) -> Array:
        if factor not in self._signs:
            value = self.factor(factor)
            signs = (value > 0).astype(np.int8) - (value < 0)
            signs[value != value] = NOT_A_NUMBER
            self._signs[factor] = signs
        return self._signs[factor]


class PrecisePoint(Points):
    """One point, in mpmath's numbers. Work under `precision_for(1)`, which gives 90 digits.

    A solver's solution may also give `factors` values that their variables do not bear out.
    """

    def __init__(self, values: Mapping[str, Any], factors: Mapping[Factor, Any] = frozendict()):
        given = {name: np.array([value], object) for name, value in values.items()}
        super().__init__(given, 1, 1e-70)
        self._values |= {factor: np.array([value], object) for factor, value in factors.items()}

    def subset(self, rows: Array) -> Self:
        return self

    def number(self, x: Constant) -> Any:
        return mp.mpf(x.numerator) / x.denominator

    def of(self, x: Constant) -> Array:
        try:
            return super().of(x)
        except ZeroDivisionError:
            return np.array([mp.nan], object)

    def apply(self, formula: Expr, *arguments: Array) -> Any:
        try:
            value = evaluate(formula, {x: y[0] for x, y in zip(PLACES, arguments, strict=False)})
        except NotReal:
            value = mp.nan
        return np.array([value], object)


@lru_cache(maxsize=4096)
def _as_float(x: Constant) -> np.float64:
    return np.float64(mp.mpf(x.numerator) / x.denominator)  # too large a fraction is infinite


@cache
def _for_arrays(formula: Expr) -> Callable[..., Any]:
    # The code that it runs holds only allow-listed functions.
    used = PLACES[: len(formula.free_symbols)]
    function: Callable[..., Any] = sp.lambdify(used, formula, ["scipy", "numpy"])
    return function
