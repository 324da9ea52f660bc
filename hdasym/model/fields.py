"""The kinds of number in which moments are worked out: formulas, series, or values at one d."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, cast

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from hdasym.model.expressions import Expr
from hdasym.model.numbers import mp
lazy from hdasym.model.moments import Moments

type Value = Any  # a number of the field: it has + − and ×
type Vector = Sequence[Value]  # one value for each block
type BlockSums = dict[tuple[int, int], Value]  # absent pairs are zero

_X, _Y = sp.Dummy("x"), sp.Dummy("y")
_ROOT, _RATIO, _POWER = sp.sqrt(_X), _X / _Y, _X**_Y
_LONGEST_EXACT_DECAY = 2000  # q^size is kept as a fraction, with digits in proportion to the size


@cache
def phi_lags() -> NDArray[np.float64]:
    """0.3^(k^(1/3)) for the lags k = 0, 1, ... until it is below 1e-17."""
    return np.asarray(0.3 ** np.cbrt(np.arange(36_000)))


def constant(value: float) -> Expr:
    """A constant known to 15 digits, as a fraction so that equal ones cancel exactly."""
    return sp.Rational(f"{value:.15g}")


class Field(ABC):
    """A kind of number in which expressions in d can be evaluated."""

    @abstractmethod
    def of(self, expression: Expr, values: Mapping[Expr, Value] | None = None) -> Value: ...

    @abstractmethod
    def size(self, expression: Expr) -> Value:
        """A block's size, rounded up."""

    def rational(self, x: Fraction | int) -> Value:
        return self.of(sp.Rational(x.numerator, x.denominator))

    def fixed_size(self, expression: Expr) -> int | None:
        """A block's size, if it does not grow with d."""
        return int(sp.ceiling(expression)) if expression.is_number else None

    def sign(self, expression: Expr) -> int:
        return int(mp.sign(self.of(expression)))

    def key(self, value: Value) -> Hashable:
        """Values with equal keys are equal."""
        return cast(Hashable, value)

    def decay(self, q: Expr, size: Value, fixed: int | None) -> Value:
        """q^size, for a block whose size may be `fixed`."""
        if (fixed or 0) > _LONGEST_EXACT_DECAY:
            raise NotImplementedError(f"ar1(p) over a fixed block of over {_LONGEST_EXACT_DECAY}")
        return self.power(self.of(q), size)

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

    def phi_sums(self, moments: Moments, q: Expr, power: int) -> BlockSums:
        """The sums of Φ_ij^power q^|i−j| over pairs of blocks, to leading order.

        A growing block has few neighbours beside its size, so only blocks of fixed size that
        touch need their cross terms.
        """
        if not q.is_number:
            raise NotImplementedError("Φ beside an ar1(p) whose p is not a number")
        lags = phi_lags() ** power * float(q) ** np.arange(len(phi_lags()))
        fixed, sums = moments.fixed_sizes, {}
        for a, size in enumerate(moments.sizes):
            weight = moments.mean_weight(a, power)
            if fixed[a] is None:
                sums[a, a] = self.of(constant(2 * lags.sum() - 1)) * size * weight
            for b in range(a, len(fixed)):
                if None in fixed[a : b + 1]:
                    break
                run = cast(list[int], fixed[a : b + 1])
                counts = pairs_at_lags(run[0], sum(run[:-1]), run[-1], len(lags))
                sums[a, b] = sums[b, a] = self.of(constant(float(lags @ counts))) * weight
        return sums


def pairs_at_lags(size: int, offset: int, other: int, count: int) -> NDArray[np.float64]:
    """How many i in [0, size) and j in [offset, offset + other) are each lag apart."""
    lag = np.arange(count, dtype=float)
    if offset == 0:
        return np.maximum(float(size) - lag, 0) * np.where(lag == 0, 1, 2)
    past_gap = lag - float(offset - size)
    return np.clip(np.minimum(past_gap, float(size + other) - past_gap), 0, float(min(size, other)))
