"""Kernels. Each is one expression in x·y, x·x, y·y, ‖x − y‖² and d."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from hdasym.common.errors import InputError
from hdasym.model.arithmetic import power
from hdasym.model.continuation import STEP, common_limit
from hdasym.model.expressions import Calls, Expr, Names, d, parse
from hdasym.model.numbers import NotReal, evaluate, mp, precision_for

xy = sp.Symbol("xy", real=True)
xx, yy, dist2 = sp.symbols("xx yy dist2", nonnegative=True)
ARGUMENTS = (xy, xx, yy, dist2)

NAMED_KERNELS: Calls = frozendict(
    {
        "linear": lambda: xy,
        "polynomial": lambda r, xi=0: power(xi + xy, r),
        "gaussian": lambda b=1 / d: sp.exp(-b * dist2),
        "laplace": lambda b=d**-sp.S.Half: sp.exp(-b * sp.sqrt(dist2)),
        "rational_quadratic": lambda b=1 / d, alpha=sp.S.One: power(1 + b * dist2, -alpha),
        "exponential": lambda b=1 / d: sp.exp(b * xy),
        "cosine": lambda: xy / sp.sqrt(xx * yy),
        "sigmoid": lambda b=1 / d, c=0: sp.tanh(b * xy + c),
        "energy": lambda: (sp.sqrt(xx) + sp.sqrt(yy) - sp.sqrt(dist2)) / 2,
    }
)


@dataclass(frozen=True)
class Kernel:
    """k(x, y), as it was typed and as an expression."""

    text: str
    expression: Expr

    @property
    def diagonal(self) -> Expr:
        """k(x, x), as an expression in xx. Where the formula gives 0/0, it is the limit."""
        return _diagonal(self.expression)

    def on_arrays(
        self, xy: ArrayLike, xx: ArrayLike, yy: ArrayLike, dist2: ArrayLike, d: float
    ) -> NDArray[np.float64]:
        """The kernel in plain floating point, on arrays that broadcast together."""
        size = np.float64(d)  # Python's own floats raise an error where NumPy's overflow
        values = np.asarray(_for_arrays(self.expression)(xy, xx, yy, dist2, size), dtype=float)
        if (lost := np.isnan(values) & np.equal(dist2, 0)).any():  # as with sin(t)/t at t = 0
            return np.where(lost, _for_arrays(self.diagonal)(xy, xx, yy, dist2, size), values)
        return values

    def as_polynomial(self) -> tuple[Expr, Expr] | None:
        """(r, ξ) if the kernel is a multiple of (ξ + x·y)^r."""
        _, varying = self.expression.as_independent(*ARGUMENTS, as_Add=False)
        base, r = varying.as_base_exp()
        slope = base.diff(xy)
        if slope == 0 or slope.has(*ARGUMENTS) or base.has(xx, yy, dist2) or r.has(*ARGUMENTS, d):
            return None
        if r.is_number and not (r.is_Integer and r > 0):
            return None
        return r, base.xreplace({xy: 0}) / slope


def parse_kernel(text: str, parameters: Names | None = None) -> Kernel:
    """Read a kernel: a named one, an expression, or an expression of named ones."""
    names = {**(parameters or {}), **{str(name): name for name in (*ARGUMENTS, d)}}
    expression = parse(text, names, NAMED_KERNELS)
    if not expression.has(*ARGUMENTS):
        raise InputError(f"{text!r} does not depend on the data. Use xy, xx, yy or dist2 in it.")
    if not _is_symmetric(expression):
        raise InputError(
            f"a kernel must be symmetric, but {text!r} changes when x and y are swapped. "
            "Let xx and yy enter alike."
        )
    if _diagonal(expression).has(sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise InputError(
            f"k(x, x) must be a number, but {text!r} is not one at dist2 = 0. Add a constant to "
            "dist2."
        )
    return Kernel(" ".join(text.split()), expression)


@cache
def _diagonal(expression: Expr) -> Expr:
    value = expression.xreplace({dist2: sp.S.Zero, xy: xx, yy: xx})
    if not value.has(sp.nan):
        return value
    # y comes to x along the sphere, and from outside it at a slant.
    s = sp.Dummy(positive=True)
    along = {xx: s, yy: s, xy: s * (1 - STEP**2 / 2), dist2: s * STEP**2}
    outward = {xx: s, xy: s * (1 + STEP), dist2: 2 * s * STEP**2}
    outward[yy] = outward[dist2] + 2 * outward[xy] - s
    return common_limit(*map(expression.xreplace, (along, outward))).xreplace({s: xx})


@cache
def _for_arrays(expression: Expr) -> Callable[..., Any]:
    # lambdify writes whole numbers as Python's, and NumPy takes none past 64 bits.
    long = (x for x in expression.atoms(sp.Rational) if max(abs(x.p), x.q) >= 2**63)
    rounded = expression.xreplace({x: x.evalf(17) for x in long})
    # The code that it runs holds only allow-listed functions and numbers.
    function: Callable[..., Any] = sp.lambdify((*ARGUMENTS, d), rounded, ["scipy", "numpy"])
    return function


def _is_symmetric(expression: Expr) -> bool:
    swapped = expression.xreplace({xx: yy, yy: xx})
    if swapped == expression:
        return True
    # Spelt differently, they may still be equal: compare them at unrelated points, which lie far
    # apart because min and max can hide a difference at one scale.
    others = sorted(expression.free_symbols - {*ARGUMENTS}, key=str)
    compared = 0
    with precision_for(1):
        for scale in (mp.mpf(89) ** k for k in (-5, -1, 0, 1, 5)):
            point = {name: mp.sqrt(2 + i) for i, name in enumerate(others)}
            point |= {xx: scale * mp.pi, yy: scale * mp.e, xy: scale * mp.euler}
            point[dist2] = point[xx] + point[yy] - 2 * point[xy]
            try:
                one, other = evaluate(expression, point), evaluate(swapped, point)
            except NotReal:
                continue
            if not mp.almosteq(one, other, rel_eps=1e-40, abs_eps=0):
                return False
            compared += 1
    return compared > 0
