"""The kinds of number in which moments are worked out: formulas, series, or values at one d."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

import sympy as sp

from hdasym.model.expressions import Expr
from hdasym.model.numbers import mp

type Value = Any  # a number of the field: it has + − and ×
type Vector = Sequence[Value]  # one value for each block

_X, _Y = sp.Dummy("x"), sp.Dummy("y")
_ROOT, _RATIO, _POWER = sp.sqrt(_X), _X / _Y, _X**_Y


def constant(value: float) -> Expr:
    """A constant known to 15 digits, as a fraction so that equal ones cancel exactly."""
    return sp.Rational(f"{value:.15g}")


class Field(ABC):
    """A kind of number in which expressions in d can be evaluated."""

    dimension: int | None = None  # the value of d, unless d tends to infinity

    @abstractmethod
    def of(self, expression: Expr, values: Mapping[Expr, Value] | None = None) -> Value:
        """The expression as a number of the field, with `values` for its other symbols."""

    @abstractmethod
    def size(self, expression: Expr) -> Value:
        """A block's size, rounded up."""

    def rational(self, x: Fraction | int) -> Value:
        return self.of(sp.Rational(int(x.numerator), int(x.denominator)))

    def fixed_size(self, expression: Expr) -> int | None:
        """A block's size, if it does not grow with d."""
        return int(sp.ceiling(expression)) if expression.is_number else None

    def sign(self, expression: Expr) -> int:
        """−1, 0 or 1. Where d tends to infinity, it is the sign for all large d."""
        return int(mp.sign(self.of(expression)))

    def is_zero(self, expression: Expr) -> bool:
        return self.sign(expression) == 0

    def key(self, value: Value) -> Hashable:
        """A stand-in for the value in a set or a dict: values with equal keys are equal."""
        return cast(Hashable, value)

    def remember[T](self, memory: dict[Any, Any], key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value, and keep it in `memory` for as long as it is right."""
        memory[key] = value = compute()
        return value

    def leading(self, value: Value) -> Value:
        """Mark a value of which only the leading term is right."""
        return value

    def order_only(self, value: Value) -> Value:
        """Mark a value that is only a bound, up to a constant."""
        return value

    def sqrt(self, x: Value) -> Value:
        return self.of(_ROOT, {_X: x})

    def power(self, x: Value, y: Value) -> Value:
        return self.of(_POWER, {_X: x, _Y: y})

    def ratio(self, x: Value, y: Value) -> Value:
        return self.of(_RATIO, {_X: x, _Y: y})
