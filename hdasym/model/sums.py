"""Sums over coordinates, Σ_c g(x_c, y_c). The function g is called the summand.

The inner products are the sums whose summands are quadratic, and keep symbols of their own.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
lazy from scipy.spatial.distance import cdist

from hdasym.common.errors import InputError
from hdasym.model.expressions import Expr, d
from hdasym.model.numbers import array_function
from hdasym.model.variates import Floats

_CACHED_NUMBERS = 2**15  # arrays of this size stay in the processor's cache
_NUDGES = (1e-60, 1e-70)


class DataSymbol(sp.Symbol):  # type: ignore[misc]
    """A symbol for something in the data. It never equals a parameter of the same name."""


x, y = (DataSymbol(name, real=True) for name in "xy")
xy = sp.Symbol("xy", real=True)
xx, yy, dist2 = sp.symbols("xx yy dist2", nonnegative=True)
INNER_PRODUCTS = frozendict({xy: x * y, xx: x**2, yy: y**2, dist2: (x - y) ** 2})
_METRICS = frozendict({sp.Abs(x - y): "cityblock", (x - y) ** 2: "sqeuclidean"})  # SciPy has these


class Sum(sp.Function):  # type: ignore[misc]
    """The sum of a summand in x and y over the coordinates."""

    is_real = True

    @classmethod
    def eval(cls, g: Expr) -> Expr | None:
        factor, rest = g.as_independent(x, y, as_Add=False)
        if g.has(sp.nan, sp.zoo) or not g.has(x, y):
            return d * g
        if factor != 1:
            return factor * cls(rest)
        if g in (x, y) or not g.is_polynomial(x, y) or _degree(g) > 2:
            return None
        weights = sp.Poly(g, x, y).coeff_monomial
        both = weights(x * y)
        apart = (
            sp.expand(both + weights(x**2) + weights(y**2)) == 0 == weights(x**2) - weights(y**2)
        )
        squares = (
            -both / 2 * dist2 if apart else both * xy + weights(x**2) * xx + weights(y**2) * yy
        )
        return squares + weights(x) * cls(x) + weights(y) * cls(y) + weights(1) * d

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return self.args[0].is_extended_nonnegative or None

    def _sympystr(self, printer: Any) -> str:
        return f"sum({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        subscripted = {z: sp.Symbol(f"{z}_c", real=True) for z in (x, y)}
        text = rf"\sum_c {printer.parenthesize(self.args[0].xreplace(subscripted), 45)}"
        return rf"\left({text}\right)" + (f"^{{{exp}}}" if exp else "")


def _degree(g: Expr) -> int:
    """A bound on a polynomial's degree, found without multiplying it out."""
    if g.is_Add or g.is_Mul:
        return (max if g.is_Add else sum)(map(_degree, g.args))
    return int(g.exp) * _degree(g.base) if g.is_Pow and g.has(x, y) else int(g in (x, y))


def summand(argument: Expr) -> Expr:
    """The summand of an inner product or of a `Sum`."""
    return INNER_PRODUCTS.get(argument) or argument.args[0]


def sees_coordinates(argument: Expr) -> bool:
    """Whether an argument is a sum whose mean needs more than the first two moments."""
    return isinstance(argument, Sum) and argument.args[0] not in (x, y)


def swapped(expression: Expr) -> Expr:
    """The expression with the two points exchanged."""
    return expression.xreplace({x: y, y: x, xx: yy, yy: xx})


@lru_cache(maxsize=1024)
def mirrored(g: Expr) -> Expr:
    """A summand with x and y exchanged. It is g itself if that is plainly the same."""
    return g if sp.signsimp(swapped(g)) == sp.signsimp(g) else swapped(g)


def involves_both(term: Expr) -> bool:
    """Whether a term of a kernel depends on both points. One that does not is in no distance."""
    return bool(term.has(xy, dist2) or (term.has(xx, x) and term.has(yy, y)))


@lru_cache(maxsize=1024)
def constants_in_d(g: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """The summand with a symbol for each constant that depends on d, and what each stands for."""
    constants: dict[Expr, Expr] = {}

    def named(part: Expr) -> Expr:
        if not part.has(d):
            return part
        if not part.has(x, y):
            constants[name := sp.Dummy(real=True)] = part
            return name
        if part.is_Add or part.is_Mul:
            fixed, rest = part.as_independent(x, y, as_Add=part.is_Add)
            return part.func(named(fixed), *map(named, part.func.make_args(rest)))
        return part.func(*map(named, part.args))

    return named(g), constants


@lru_cache(maxsize=1024)
def is_shift_invariant(g: Expr) -> bool:
    """Whether a summand is a function of x − y."""
    return not g.xreplace({x: x + y}).has(y)


def with_abs(g: Expr) -> Expr:
    """The summand with each min and max written with absolute values."""
    return g.replace(lambda part: isinstance(part, sp.Min | sp.Max), _by_abs)


def on_a_line(g: Expr) -> Expr:
    """The summand as a kernel of one coordinate, with dist2 for (x − y)² where that is plain."""
    g = with_abs(g).xreplace({sp.Abs(x - y): sp.sqrt(dist2)})
    return g.replace(
        lambda part: part.is_Pow and part.base in (x - y, y - x) and part.exp.is_even,
        lambda part: dist2 ** (part.exp / 2),
    )


def _by_abs(part: Expr) -> Expr:
    first, rest = part.args[0], part.func(*part.args[1:])
    rest = _by_abs(rest) if isinstance(rest, part.func) else rest
    return (first + rest + (1 if part.func is sp.Max else -1) * sp.Abs(first - rest)) / 2


@lru_cache(maxsize=1024)
def _for_arrays(g: Expr) -> Callable[[Floats, Floats], Any]:
    return array_function(g.replace(lambda part: part.is_Pow, _by_squaring), x, y)


class _Square(sp.Function):  # type: ignore[misc]
    _imp_ = staticmethod(np.square)


def _by_squaring(power: Expr) -> Expr:
    """Up to the fifth, a power as squares: NumPy's general power is many times slower."""
    base, n = power.args
    return _Square(base) ** (n // 2) * base ** (n % 2) if n.is_Integer and n > 2 else power


def terms(g: Expr, u: Floats, v: Floats) -> Floats:
    """g(u, v) on arrays that broadcast together. Work under `np.errstate(all="ignore")`.

    Where a value of zero makes it 0/0 or 0·∞, it is the limit as that value falls to zero.
    """
    function, shape = _for_arrays(g), np.broadcast_shapes(u.shape, v.shape)
    values = np.broadcast_to(function(u, v), shape)
    if not np.isnan(values.sum()):
        return values
    values, lost = values.copy(), np.isnan(values)
    u, v = (np.broadcast_to(z, shape)[lost] for z in (u, v))
    near, nearer = (function(np.where(u, u, h), np.where(v, v, h)) for h in _NUDGES)
    values[lost] = np.where(abs(near - nearer) < 1e-12, np.round(nearer, 15), np.nan)
    return values


def pair_sums(g: Expr, rows: Floats, others: Floats, *, lower: bool = False) -> Floats:
    """The sum for each two vectors: arrays (B, n, m) and (B, n′, m) give one (B, n, n′).

    If `lower`, only the diagonal and what lies below it need be right.
    """
    (batch, n, m), width = rows.shape, others.shape[1]
    if g == x * y:
        return rows @ others.transpose(0, 2, 1)
    if g in _METRICS and n * width * m > _CACHED_NUMBERS / 4:
        return np.array([cdist(u, v, _METRICS[g]) for u, v in zip(rows, others, strict=True)])
    if not (g.has(x) and g.has(y)):
        own = terms(g, *[rows if g.has(x) else others] * 2).sum(axis=2)
        return np.broadcast_to(own[:, :, None] if g.has(x) else own[:, None], (batch, n, width))
    sums, step = np.zeros((batch, n, width)), max(_CACHED_NUMBERS // (batch * m), 1)
    for first in range(0, width, step):
        for i in range(first * lower, n):
            part = slice(first, min(first + step, i + 1 if lower else width))
            u, v = rows[:, i, None], others[:, part]
            found = _for_arrays(g)(u, v).sum(axis=2)
            sums[:, i, part] = terms(g, u, v).sum(axis=2) if np.isnan(found).any() else found
    return sums


def require_defined(g: Expr, u: Floats, v: Floats, place: str, *, connected: bool = True) -> None:
    """Refuse a summand that has no value, or a pole, where x is among `u` and y among `v`.

    If the values are `connected`, all those between them can occur too.
    """
    u, v = u[:, None], v[None, :]
    with np.errstate(all="ignore"):
        faults = (_fault(part, u, v, connected) for part in sp.postorder_traversal(g))
        fault = next(filter(None, faults), None)
        if not (fault or connected or np.isfinite(terms(g, u, v)).all()):
            fault = "has a term that is infinite"
    if fault:
        raise InputError(f"sum({g}) {fault} {place}")


def require_defined_on(g: Expr, values: Floats, place: str) -> None:
    """The same for data, going by values from all over their range."""
    some = np.append(values.ravel()[:: values.size // 200 + 1], [values.min(), values.max()])
    ends = f"{some.min():.4g} to {some.max():.4g}"
    require_defined(g, some, some, f"{place}, whose values run from {ends}. Use another kernel.")


def _fault(part: Expr, u: Floats, v: Floats, connected: bool) -> str | None:
    if not (part.args and (inner := part.args[0]).has(x, y)):
        return None
    if part.func is sp.log or (part.is_Pow and not part.exp.is_integer):
        if (terms(inner, u, v) < 0).any():
            return (
                f"takes the {'root' if part.is_Pow else 'logarithm'} of {inner}, which is negative"
            )
    elif part.func in (sp.asin, sp.acos):
        if (abs(terms(inner, u, v)) > 1).any():
            return f"needs {inner} from -1 to 1, which it is not"
    elif connected and (part.func is sp.tan or (part.is_Pow and part.exp.is_negative)):
        divisor = inner if part.is_Pow else sp.cos(inner)
        if (values := terms(divisor, u, v)).min() < 0 < values.max():
            return f"has no mean: it divides by {divisor}, which passes through zero"
    return None
