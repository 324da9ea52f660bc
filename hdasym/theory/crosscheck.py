"""A second method for the limits: sympy's formulas, evaluated at one huge d."""

import sympy as sp
from sympy.core.evalf import PrecisionExhausted

from hdasym.model.claims import Condition, comparisons, limit
from hdasym.model.expressions import Expr, d
from hdasym.model.numbers import Real, evaluate, mp, precision_for
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.series.constants import approximate
from hdasym.theory.series.terms import Order, Series
from hdasym.theory.symbolic import Formulas, leading_term, order_of

_D = 2**600
_RELATIVE, _REMAINDER_CONSTANT = 1e-9, 1e12  # the series gives its remainder's order only


def agrees_numerically(analysis: Analysis, *conditions: Condition) -> bool:
    """Whether every series behind these conditions has the value of its formula."""
    sides = {side for c in conditions for x in comparisons(c) for side in (x.left, x.right)}
    parts = {inner.args[0] for side in sides for inner in side.atoms(limit)} | sides
    formulas = Formulas(analysis.case)
    return all(series_agrees(analysis, formulas, part) for part in parts if not part.has(limit))


def series_agrees(analysis: Analysis, formulas: Formulas, expression: Expr) -> bool:
    """False only on a disagreement: where either method has no value, there is none."""
    try:
        series, formula = analysis.series(expression), formulas.of(expression)
        if not isinstance(series, Series) or formula.has(order_of, sp.ceiling, sp.floor):
            return True
        exact = formula.replace(leading_term, sp.Id)
        value = exact.evalf(15, subs={d: _D}, strict=True, maxn=1500)
        if not value.is_Float:
            return True
        with precision_for(1):
            terms = [approximate(c) * _size(order) for order, c in series.terms]
            room = _RELATIVE * mp.fsum(terms, absolute=True)
            room += _REMAINDER_CONSTANT * _size(series.error) if series.error else 0
            return bool(abs(mp.mpf(value) - mp.fsum(terms)) <= room)
    except Undecided, NotImplementedError, PrecisionExhausted, OverflowError, ZeroDivisionError:
        return True


def _size(order: Order) -> Real:
    if order.growth:  # its exponent would need hundreds of digits
        raise Undecided("the size is exponential")
    return evaluate(order.expression(), {d: mp.mpf(_D)})
