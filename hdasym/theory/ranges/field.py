"""Series whose coefficients are formulas in the parameters."""

from collections.abc import Mapping

from hdasym.model.expressions import Expr
from hdasym.theory.series.algebra import Algebra
from hdasym.theory.series.coefficients import Constant
from hdasym.theory.series.field import Asymptotic, Extended
from hdasym.theory.series.terms import DEPTHS, Series, depth


class Parametric(Asymptotic):
    """Series in d over an `algebra`, which is asked whenever a sign depends on the parameters."""

    symbolic = True
    depths = DEPTHS[:2]

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra

    def parameter(self, symbol: Expr) -> Constant:
        return self.algebra.parameters[symbol.name]

    def constant(self, expression: Expr) -> Constant:
        return self.algebra.of(expression)

    def of(self, expression: Expr, values: Mapping[Expr, Extended] | None = None) -> Extended:
        value = super().of(expression, values)
        # A zero coefficient leaves a bound too large. Only a second attempt pays to look for one.
        return value.trimmed() if depth.get() > DEPTHS[0] and isinstance(value, Series) else value
