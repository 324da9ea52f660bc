"""A case at one dimension."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.expressions import Expr, d
from hdasym.model.fields import BlockSums, Field, pairs_at_lags, phi_lags
from hdasym.model.moments import Moments
from hdasym.model.numbers import NotReal, Real, evaluate, mp
from hdasym.model.scenario import Scenario

MAX_DIMENSION = 2**1000


class Finite(Field):
    """Numbers at one d. Work under `precision_for(d)`."""

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        self._values = {d: mp.mpf(dimension)}

    def of(self, expression: Expr, values: Mapping[Expr, Real] | None = None) -> Real:
        return evaluate(expression, {**self._values, **values} if values else self._values)

    def size(self, expression: Expr) -> Real:
        return self.of(sp.ceiling(expression, evaluate=False))

    def decay(self, q: Expr, size: Real, fixed: int | None) -> Real:
        return self.power(self.of(q), size)

    def phi_sums(self, moments: Moments, q: Expr, power: int) -> BlockSums:
        sizes = tuple(map(int, moments.sizes))
        return {pair: mp.mpf(x) for pair, x in _phi_sums(sizes, float(self.of(q)), power).items()}


@lru_cache(maxsize=256)
def _phi_sums(sizes: tuple[int, ...], q: float, power: int) -> dict[tuple[int, int], float]:
    """Lag by lag, with Simpson's rule along each diagonal for the slowly varying factor B."""
    dimension = sum(sizes)
    lag = np.arange(min(dimension, len(phi_lags())), dtype=float)
    decay = phi_lags()[: len(lag)] ** power * q**lag
    starts, sums = np.cumsum([0.0, *map(float, sizes)]), {}

    def weight(i: np.ndarray) -> np.ndarray:
        here, there = (0.5 + (j + 1) / float(dimension + 1) for j in (i, i + lag))
        return np.asarray(np.abs(here * there) ** (power / 2))

    for a in range(len(sizes)):
        for b in range(a, len(sizes)):
            counts = pairs_at_lags(sizes[a], sum(sizes[a:b]), sizes[b], len(lag)) * bool(sizes[a])
            first = np.maximum(starts[a], starts[b] - lag) - 0.5
            pairs = counts / np.where((lag > 0) & (a == b), 2, 1)
            mean = (weight(first) + 4 * weight(first + pairs / 2) + weight(first + pairs)) / 6
            sums[a, b] = sums[b, a] = float(decay @ (counts * mean))
    return sums


def at_dimension(case: Scenario, dimension: int) -> Moments:
    """The moments at this d, if the case describes populations there."""
    field, where = Finite(dimension), f" at d = {dimension}"
    try:
        for requirement in case.requirements():
            requirement.enforce(field.sign(requirement.room), where)
        moments = Moments(case, field)
    except NotReal as error:
        raise InputError(f"population: {error}{where}. Change it, or use another d.") from None
    if moments.sizes[-1] < 0:
        raise InputError(
            f"blocks: they must fit in d, but take {mp.nstr(moments.offsets[-1], 9)} coordinates"
            f"{where}. Use a larger d or smaller blocks."
        )
    return moments
