"""A case at one dimension."""

from collections.abc import Mapping
from fractions import Fraction

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.expressions import Expr, d
from hdasym.model.fields import Field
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

    def rational(self, x: Fraction | int) -> Real:
        return mp.mpf(int(x.numerator)) / int(x.denominator)

    def size(self, expression: Expr) -> Real:
        return self.of(sp.ceiling(expression, evaluate=False))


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
        taken = mp.nstr(moments.blocks.offsets[-1], 9)
        raise InputError(
            f"blocks: they must fit in d, but take {taken} coordinates{where}. Use a larger d or "
            "smaller blocks."
        )
    return moments
