"""The value of a formula where it reads 0/0, as sin(t)/t does at t = 0."""

from collections.abc import Mapping

import sympy as sp

from hdasym.model.arithmetic import Expr
from hdasym.model.numbers import NotReal, evaluate, mp, precision_for

STEP, ARGUMENT = sp.Dummy("t", positive=True), sp.Dummy("u", real=True)
_DEGREE = 6
_SMALL_STEP, _TOLERANCE = 1e-30, 1e-6  # room for a convergence as slow as that of the step's root


def common_limit(*approaches: Expr) -> Expr:
    """The limit of each of these formulas as `STEP` falls to 0; nan if they share no finite one.

    sympy's limits can be wrong without complaint, so its answer must agree with numbers.
    """
    first = approaches[0]
    if any(x.base.has(STEP) and not x.exp.is_number for x in first.atoms(sp.Pow)):
        return sp.nan  # the limit would turn on the exponent's value
    try:
        value = sp.limit(first, STEP, 0, "+")
    except NotImplementedError, ValueError, sp.PoleError:
        return sp.nan
    names = sorted(sp.Tuple(*approaches).free_symbols - {STEP}, key=str)
    with precision_for(2**200):
        point = {name: mp.sqrt(2 + i) for i, name in enumerate(names)}
        point[STEP] = mp.mpf(_SMALL_STEP)
        try:
            wanted, *near = (evaluate(x, point) for x in (value, *approaches))
        except NotReal, TypeError:
            return sp.nan
        agree = all(mp.almosteq(x, wanted, _TOLERANCE, _TOLERANCE) for x in near)
    return value if agree else sp.nan


def taylor_polynomial(formula: Expr) -> Expr | None:
    """The first terms about 0 of a formula in `ARGUMENT` alone.

    It is None unless they show the curvature, and agree with numbers on both sides of 0.
    """
    if formula.free_symbols != {ARGUMENT}:
        return None
    try:
        polynomial = formula.series(ARGUMENT, 0, _DEGREE + 1).removeO()
        if not polynomial.is_polynomial(ARGUMENT) or sp.degree(polynomial, ARGUMENT) < 2:
            return None
        with precision_for(2**400):
            points = ({ARGUMENT: side * mp.mpf(_SMALL_STEP)} for side in (1, -1))
            miss = max(abs(evaluate(formula, at) - evaluate(polynomial, at)) for at in points)
            return polynomial if miss < _TOLERANCE * mp.mpf(_SMALL_STEP) ** _DEGREE else None
    except NotImplementedError, ValueError, sp.PoleError, NotReal:
        return None


def substituted(expression: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """The expression at these values. A min or max of something infinite is itself infinite."""
    try:
        return expression.xreplace(values)
    except ValueError:  # sympy cannot compare it
        return sp.zoo
