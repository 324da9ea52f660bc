"""The median of the expected distances as one variable, while parameters keep their ranges.

Which distance is the median turns on many signs, each of which would multiply a proof's cases.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from hdasym.theory.series.algebra import PLACES, Algebra
from hdasym.theory.series.coefficients import POSITIVE, ZERO, Coefficient, Constant


class WeightedMedian(sp.Function):  # type: ignore[misc]
    """The median of some values, which are followed by how often each occurs."""

    @staticmethod
    def _imp_(*arguments: Any) -> Any:
        """The value on arrays. `lambdify` looks for this name."""
        values, counts = np.split(np.array(np.broadcast_arrays(*arguments)), 2)
        order = np.argsort(values, axis=0)
        values, counts = (np.take_along_axis(z, order, axis=0) for z in (values, counts))
        excess = 2 * counts.cumsum(axis=0) - counts.sum(axis=0)
        middle = np.array([(excess >= 0).argmax(axis=0), (excess > 0).argmax(axis=0)])
        return np.take_along_axis(values, middle, axis=0).sum(axis=0) / 2

    @classmethod
    def precisely(cls, *arguments: Any) -> Any:
        return cls._imp_(*(np.array([z], object) for z in arguments))[0]


def median_variable(
    algebra: Algebra, values: Sequence[Constant], counts: Sequence[Constant]
) -> Coefficient | None:
    """The variable for a median of squared distances, unless they are too many or all numbers."""
    arguments = (*values, *counts)
    if len(arguments) > len(PLACES) or not any(isinstance(z, Coefficient) for z in arguments):
        return None
    arguments = tuple(algebra.of(z) if isinstance(z, sp.Expr) else z for z in arguments)
    formula = WeightedMedian(*PLACES[: len(arguments)])
    return algebra.variable(formula, *arguments, signs=POSITIVE | ZERO)
