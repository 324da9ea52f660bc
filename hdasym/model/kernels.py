"""Kernels. Each is one expression in d and its *arguments*.

Those are sums over the coordinates, such as x·y or Σ|x_c − y_c|, and the sample's median distance.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any, override

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from hdasym.common.errors import InputError
from hdasym.model.arithmetic import power
from hdasym.model.continuation import ARGUMENT, STEP, common_limit, substituted, taylor_polynomial
from hdasym.model.expressions import Calls, Expr, Names, ParsedText, d
from hdasym.model.matern import matern_kernel
from hdasym.model.numbers import NotReal, Real, array_function, evaluate, mp, precision_for
from hdasym.model.sums import (
    INNER_PRODUCTS,
    DataSymbol,
    Sum,
    dist2,
    mirrored,
    sees_coordinates,
    summand,
    swapped,
    x,
    xx,
    xy,
    y,
    yy,
)

__all__ = [
    "ARGUMENTS",
    "Kernel",
    "arguments_of",
    "dist2",
    "median",
    "parse_kernel",
    "xx",
    "xy",
    "yy",
]

ARGUMENTS = (xy, xx, yy, dist2, x, y)  # the symbols through which a kernel sees its two points
median = DataSymbol("median", positive=True)

# The inner products once each point has the mean of its own coordinates taken off.
CENTRED = frozendict(
    {xy: xy - Sum(x) * Sum(y) / d, xx: xx - Sum(x) ** 2 / d, yy: yy - Sum(y) ** 2 / d}
)
_AT_ONE_POINT = frozendict({dist2: sp.S.Zero, xy: xx, yy: xx, y: x})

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
        "matern": lambda nu, b=d**-sp.S.Half: matern_kernel(nu, b * sp.sqrt(dist2)),
        "pearson": lambda: CENTRED[xy] / sp.sqrt(CENTRED[xx]) / sp.sqrt(CENTRED[yy]),
        "l1_laplace": lambda b=1 / d: sp.exp(-b * Sum(sp.Abs(x - y))),
        "chi_squared": lambda b=1 / d: sp.exp(-b * Sum((x - y) ** 2 / (x + y))),
        "additive_chi_squared": lambda: Sum(2 * x * y / (x + y)),
        "histogram_intersection": lambda: Sum(sp.Min(x, y)),
        "hellinger": lambda: Sum(sp.sqrt(x) * sp.sqrt(y)),
        "anova": lambda b=sp.S.One, r=sp.S.One: power(Sum(sp.exp(-b * (x - y) ** 2)), r),
    }
)


@dataclass(frozen=True)
class Kernel:
    """k(x, y), as it was typed and as an expression."""

    text: str
    expression: Expr

    @property
    def diagonal(self) -> Expr:
        """k(x, x), as an expression in xx and sums in x. At 0/0, it is the limit."""
        return _diagonal(self.expression)

    @property
    def arguments(self) -> tuple[Expr, ...]:
        """Those of the entries on the diagonal and off it."""
        return arguments_of(sp.Tuple(self.expression, self.diagonal))

    @property
    def summands(self) -> tuple[Expr, ...]:
        """Those that its arguments need, and each with x and y exchanged."""
        own = [summand(dist2 if z == median else z) for z in self.arguments]
        return tuple(dict.fromkeys([*own, *map(mirrored, own)]))

    @cached_property
    def is_continued(self) -> bool:
        """Whether its formula reads 0/0 at x = y, so that only `diagonal` has the value there."""
        return bool(substituted(self.expression, _AT_ONE_POINT).has(sp.nan))

    @cached_property
    def near_orthogonal(self) -> Expr | None:
        """For a function of x·y/d that reads 0/0 at x·y = 0, its Taylor polynomial there."""
        return _near_orthogonal(self.expression)

    @cached_property
    def sees_coordinates(self) -> bool:
        """Whether it has a sum that inner products and the coordinates' total do not give."""
        return any(map(sees_coordinates, arguments_of(self.expression)))

    def on_arrays(self, values: Mapping[Expr, ArrayLike], d: float) -> NDArray[np.float64]:
        """The kernel in plain floating point, from arrays for dist2 and its arguments."""
        entries = _on_arrays(self.expression, values, d)
        if xy in values and (near := self.near_orthogonal) is not None:
            entries = np.where(np.equal(values[xy], 0), _on_arrays(near, values, d), entries)
        if (lost := np.isnan(entries) & np.equal(values[dist2], 0)).any():  # as with sin(t)/t
            return np.where(lost, _on_arrays(self.diagonal, values, d), entries)
        return entries

    def as_polynomial(self) -> tuple[Expr, Expr] | None:
        """(r, ξ) if the kernel is a multiple of (ξ + x·y)^r."""
        if self.expression.has(median):
            return None
        _, varying = self.expression.as_independent(*ARGUMENTS, as_Add=False)
        base, r = varying.as_base_exp()
        slope = base.diff(xy)
        if (
            slope == 0
            or slope.has(*ARGUMENTS)
            or base.has(xx, yy, dist2, x, y)
            or r.has(*ARGUMENTS, d)
        ):
            return None
        if r.is_number and not (r.is_Integer and r > 0):
            return None
        return r, base.xreplace({xy: 0}) / slope


@lru_cache(maxsize=4096)
def arguments_of(expression: Expr) -> tuple[Expr, ...]:
    """The arguments in an expression, in a fixed order."""
    every = (*INNER_PRODUCTS, *sp.ordered(expression.atoms(Sum)), median)
    return tuple(argument for argument in every if expression.has(argument))


class _KernelText(ParsedText):
    """The text of a kernel. Inside `sum`, x and y are the two points' values."""

    _in_sum = False

    @override
    def _call(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> Expr:
        if name.lower() != "sum":
            return super()._call(name, args, keywords)
        if len(args) != 1 or keywords or self._in_sum:
            raise InputError(
                "sum takes one expression in x and y, with no other sum in it. Write "
                "sum(abs(x - y)), say."
            )
        outside, self.names, self._in_sum = self.names, {**self.names, "x": x, "y": y}, True
        g = self.number(args[0])
        self.names, self._in_sum = outside, False
        if arguments_of(g):
            raise InputError(
                f"inside sum, use the coordinates x and y, d and parameters, not "
                f"{arguments_of(g)[0]}. Move it outside."
            )
        return Sum(g)

    @override
    def _look_up(self, typed: str) -> Expr:
        if typed in ("x", "y") and typed not in self.names:
            raise InputError(
                f"{typed} is a point's value in one coordinate, so it stands inside sum, as in "
                "sum(abs(x - y)). For the inner product, write xy."
            )
        return super()._look_up(typed)


def parse_kernel(text: str, parameters: Names | None = None) -> Kernel:
    """Read a kernel: a named one, an expression, or an expression of named ones."""
    names = {"median": median, **(parameters or {}), **{str(z): z for z in (*INNER_PRODUCTS, d)}}
    source = _KernelText(text, names, {**NAMED_KERNELS, "sum": Sum})
    expression = source.number(source.tree)
    if not expression.has(*ARGUMENTS):
        raise InputError(
            f"{text!r} does not depend on the data. Use xy, xx, yy, dist2 or sum(...) in it."
        )
    if not _is_symmetric(expression):
        raise InputError(
            f"a kernel must be symmetric, but {text!r} changes when x and y are swapped. "
            "Let xx and yy enter alike, and x and y in a sum."
        )
    if _diagonal(expression).has(sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise InputError(
            f"k(x, x) must be a number, but {text!r} is not one at x = y, where dist2 = 0. "
            "Add a constant to whatever is zero there."
        )
    return Kernel(" ".join(text.split()), expression)


@lru_cache(maxsize=4096)
def _near_orthogonal(expression: Expr) -> Expr | None:
    if not substituted(expression, {xy: sp.S.Zero}).has(sp.nan):
        return None
    polynomial = taylor_polynomial(expression.xreplace({xy: d * ARGUMENT}))
    return polynomial and polynomial.xreplace({ARGUMENT: xy / d})


@cache
def _diagonal(expression: Expr) -> Expr:
    value = substituted(expression, _AT_ONE_POINT)
    if not value.has(sp.nan):
        return value
    if sums := list(sp.ordered(expression.atoms(Sum))):
        # The sums that are 0 at x = y fall to it at equal rates, and at unequal ones.
        vanishing = [z for z in (*sums, dist2) if z.xreplace(_AT_ONE_POINT) == 0]
        others = {z: sp.Dummy(positive=True) for z in sums if z not in vanishing}
        ways = ({z: (1 + k * i) * STEP for i, z in enumerate(vanishing)} for k in (0, 1))
        value = common_limit(*(expression.xreplace(way | others) for way in ways))
        return value.xreplace({name: z for z, name in others.items()}).xreplace(_AT_ONE_POINT)
    # y comes to x along the sphere, and from outside it at a slant.
    s = sp.Dummy(positive=True)
    along = {xx: s, yy: s, xy: s * (1 - STEP**2 / 2), dist2: s * STEP**2}
    outward = {xx: s, xy: s * (1 + STEP), dist2: 2 * s * STEP**2}
    outward[yy] = outward[dist2] + 2 * outward[xy] - s
    return common_limit(*map(expression.xreplace, (along, outward))).xreplace({s: xx})


def _on_arrays(expression: Expr, values: Mapping[Expr, ArrayLike], d: float) -> NDArray[np.float64]:
    size = np.float64(d)  # Python's own floats raise an error where NumPy's overflow
    given = (values[argument] for argument in arguments_of(expression))
    return np.asarray(_for_arrays(expression)(*given, size), dtype=float)


@cache
def _for_arrays(expression: Expr) -> Callable[..., Any]:
    names = {z: sp.Dummy(real=True) for z in arguments_of(expression)}
    return array_function(expression.xreplace(names), *names.values(), d)


def _is_symmetric(expression: Expr) -> bool:
    if swapped(expression) == expression:
        return True
    # Spelt differently, they may still be equal: compare them at unrelated pairs of vectors, which
    # lie far apart because min and max can hide a difference at one scale.
    others = sorted(expression.free_symbols - {*ARGUMENTS}, key=str)
    compared = 0
    with precision_for(1):
        parameters = {name: mp.sqrt(2 + i) for i, name in enumerate(others)}
        for k, side in product((-5, -1, 0, 1, 5), (1, -1)):
            u = [mp.sqrt(89) ** k * z / 4 for z in (mp.pi, side * mp.euler, mp.ln2)]
            v = [mp.sqrt(89) ** k * z / 4 for z in (mp.catalan, side * mp.e, side * mp.phi)]
            try:
                one, other = (_at(expression, parameters, *pair) for pair in ((u, v), (v, u)))
            except NotReal:
                continue
            if not mp.almosteq(one, other, rel_eps=1e-40, abs_eps=0):
                return False
            compared += 1
    return compared > 0


def _at(expression: Expr, parameters: dict[Expr, Real], u: list[Real], v: list[Real]) -> Real:
    """The kernel at two vectors."""
    points = [parameters | {x: s, y: t} for s, t in zip(u, v, strict=True)]
    sums = (z for z in arguments_of(expression) if z != median)
    totals = {z: mp.fsum(evaluate(summand(z), point) for point in points) for z in sums}
    return evaluate(expression, parameters | totals)
