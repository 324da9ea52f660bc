"""A kernel expression compiled for arrays, so that nothing overflows and no small part cancels.

Every value is `base + scale · u`. The base and the scale are worked out once, to many digits and
with any exponent. Only u is an array of floats, of size about 1, and each operation is rewritten
to give the change that it makes: exp(a + h) − exp(a) as exp(a)·expm1(h), and so on.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from hdasym.algorithms.base import Floats
from hdasym.model.arithmetic import erfc
from hdasym.model.expressions import Expr, d
from hdasym.model.matern import Matern
from hdasym.model.numbers import NotReal, Real, evaluate, mp
from hdasym.simulation.draws import Draw
from hdasym.simulation.jitter import UNDERFLOW, Jitter

_X, _Y = sp.symbols("x y", real=True, cls=sp.Dummy)
_SMALL = 0.01  # a relative change under this is computed through log1p
_TINY = 1e-100  # a smaller step gives the same first-order change, and might underflow
_TAYLOR_BELOW, _TAYLOR_TERMS = 1e-4, 6  # either side of this step, both routes keep 12 digits
_LARGEST = 1e290  # leaves room for sums
_MODERATE = 30  # exp(30 u) is still a float
_SATURATED = 3  # past this, tanh and erf are better kept by their distance from ±1
_MOST_SQUARINGS = 10  # a higher power goes through its logarithm
_STEEP = 10  # past this degree, a step in discrete data can be lost beside a larger value
_WIDE = 2  # a power whose logarithm varies by this much has no typical value to centre on


class Affine(NamedTuple):
    """base + scale · u, where u comes from step `slot` of a `Program`. A constant has scale 0."""

    base: Real
    scale: Real = mp.zero
    slot: int = -1

    def times(self, factor: Real) -> Affine:
        return Affine(self.base * factor, self.scale * factor, self.slot)


def clipped(x: Real) -> float:
    """x as a float, held to a size that cannot overflow in a sum."""
    return float(max(min(x, _LARGEST), -_LARGEST))


def rounding_in(base: Real) -> Real:
    """A bound on the rounding in a base, with room for many operations."""
    return abs(base) * mp.eps * 2**20


class Program:
    """A list of array operations, recorded once for a kernel and run on each batch of draws."""

    def __init__(self) -> None:
        self._steps: list[tuple[Callable[..., Floats], tuple[int, ...]]] = []
        self._errors: list[float] = []  # how far each value may be off, beside its own rounding
        self.steep = False  # whether neighbouring inputs can give values many digits apart

    def record(self, operation: Callable[..., Floats], *inputs: Affine, error: float = 0) -> int:
        """Add a step, which may be off by `error`. With no `inputs` it reads the draw."""
        self._steps.append((operation, tuple(x.slot for x in inputs)))
        self._errors.append(UNDERFLOW + error)
        return len(self._steps) - 1

    def run(self, draw: Draw, jitter: Jitter) -> list[Floats]:
        """Every step's array, by slot."""
        values: list[Floats] = []
        for (operation, slots), error in zip(self._steps, self._errors, strict=True):
            inputs = [values[slot] for slot in slots] if slots else [draw]
            values.append(jitter(operation(*inputs), error))
        return values

    def compile(self, expression: Expr, known: Mapping[Expr, Affine]) -> Affine:
        """Record the operations for an expression whose arguments are `known`."""
        if expression in known:
            return known[expression]
        if not any(x.scale and expression.has(name) for name, x in known.items()):
            return Affine(evaluate(expression, {name: x.base for name, x in known.items()}))
        x = self._operation(expression, known)
        # Even a base is rounded, and in log(1 + exp(−1000)) that loses all of the result.
        if x.scale:
            error = clipped(rounding_in(x.base) / abs(x.scale))
            self._errors[x.slot] = max(self._errors[x.slot], error)
        return x

    def _operation(self, expression: Expr, known: Mapping[Expr, Affine]) -> Affine:
        parts = [self.compile(part, known) for part in expression.args]
        kind = expression.func
        if kind is sp.Add:
            return reduce(self._sum, parts)
        if kind is sp.Mul:
            return reduce(self._product, parts)
        if kind is sp.Pow:
            return self._power(parts[0], parts[1], bool(expression.base.is_nonnegative))
        if kind in (sp.Max, sp.Min, sp.Abs):
            side = -1 if kind is sp.Min else 1
            candidates = [parts[0], parts[0].times(-1)] if kind is sp.Abs else parts
            return reduce(self._maximum, (x.times(side) for x in candidates)).times(side)
        if kind is Matern:
            if parts[0].scale:
                raise NotReal("the nu of matern(nu, b) depends on the data")
            return self._function(
                _matern_of(expression.args[0].xreplace({d: int(known[d].base)})), parts[1]
            )
        x = parts[0]
        if kind in (sp.tanh, sp.erf) and abs(x.base) > max(_SATURATED, 2 * abs(x.scale)):
            return self._saturated(kind, x)
        special = {sp.exp: self._exp, sp.log: self._log}
        return special[kind](x) if kind in special else self._function(kind, x)

    def _combine(
        self, base: Real, weights: Sequence[Real], form: Callable[..., Floats], *inputs: Affine
    ) -> Affine:
        """base + form(*weights, *inputs), for a form that is linear in its weights."""
        scale = max(weights, key=abs)
        floats = [float(weight / scale) for weight in weights]
        return Affine(base, scale, self.record(lambda *u: form(*floats, *u), *inputs))

    def _sum(self, x: Affine, y: Affine) -> Affine:
        if not (x.scale and y.scale):
            return (x if x.scale else y)._replace(base=x.base + y.base)
        weights = (x.scale, y.scale)
        return self._combine(x.base + y.base, weights, lambda s, t, u, v: s * u + t * v, x, y)

    def _product(self, x: Affine, y: Affine) -> Affine:
        if not (x.scale and y.scale):
            return x.times(y.base) if x.scale else y.times(x.base)
        base, both = x.base * y.base, x.scale * y.scale
        if x is y:
            return self._combine(
                base, (2 * x.base * x.scale, both), lambda s, t, u: (s + t * u) * u, x
            )
        weights = (y.base * x.scale, both, x.base * y.scale)
        return self._combine(base, weights, lambda r, s, t, u, v: (r + s * v) * u + t * v, x, y)

    def _power(self, x: Affine, exponent: Affine, nonnegative: bool) -> Affine:
        if exponent.scale:
            return self._exp(self._product(exponent, self._log(x)))
        p = exponent.base
        if not x.scale:
            return Affine(evaluate(_X**_Y, {_X: x.base, _Y: p}))
        if mp.isint(p) and 1 <= p < 2**_MOST_SQUARINGS:
            # Where the power spans orders of magnitude, its small values would cancel the base.
            if x.base and p * abs(x.scale) > _WIDE * abs(x.base):
                x = self._as_floats(x)
            self.steep |= bool(p > _STEEP and not x.base)
            return self._by_squaring(x, int(p))
        if (x.base > 0 or mp.isint(p)) and abs(x.scale) < _SMALL * abs(x.base):
            relative = self._log(x.times(1 / x.base))
            return self._exp(relative.times(p)).times(x.base**p)
        x = self._as_floats(x)
        self.steep |= bool(abs(p) > _STEEP)
        least = 0.0 if nonnegative else -np.inf  # rounding can take a zero distance below zero
        slot = self.record(lambda u: np.maximum(u, least) ** float(p), x)
        return Affine(mp.zero, x.scale**p, slot)

    def _by_squaring(self, x: Affine, p: int) -> Affine:
        if p == 1:
            return x
        half = self._by_squaring(x, p // 2)
        square = self._product(half, half)
        return self._product(square, x) if p % 2 else square

    def _exp(self, x: Affine) -> Affine:
        if abs(x.scale) <= 1:
            return self._near(_apply(sp.exp, x.base), _apply(sp.exp, x.base), x, np.expm1)
        self.steep |= bool(abs(x.scale) > _STEEP / 2)
        top = x.base if abs(x.scale) < _MODERATE else mp.zero
        exponent = self._as_floats(x._replace(base=x.base - top), mp.one)
        return Affine(mp.zero, _apply(sp.exp, top), self.record(np.exp, exponent))

    def _log(self, x: Affine) -> Affine:
        if not x.scale:
            return Affine(_apply(sp.log, x.base))
        if abs(x.scale) < _SMALL * x.base:
            return self._near(mp.log(x.base), mp.one, x.times(1 / x.base), np.log1p)
        x = self._as_floats(x)
        return Affine(mp.log(x.scale), mp.one, self.record(np.log, x))

    def _saturated(self, kind: Any, x: Affine) -> Affine:
        """tanh or erf far from 0, as ±(1 − its small complement)."""
        sign = mp.sign(x.base)
        if kind is sp.erf:
            rest = self._function(erfc, x.times(sign))
        else:
            small = self._exp(x.times(-2 * sign))
            inverse = self._power(self._sum(Affine(mp.one), small), Affine(-mp.one), True)
            rest = self._product(small, inverse).times(2)
        return self._sum(Affine(sign), rest.times(-sign))

    def _function(self, kind: Any, x: Affine) -> Affine:
        # erfc and its slopes change by a factor e over a step of 1/(2x).
        pace = max(1, abs(x.base)) if kind is erfc else 1
        if abs(x.scale) * pace < _TAYLOR_BELOW and kind not in (sp.ceiling, sp.floor):
            value, *slopes = (evaluate(term, {_X: x.base}) for term in _taylor_terms(kind))
            weights = [slope * x.scale**k for k, slope in enumerate(slopes, 1)]
            if not any(weights):
                return Affine(value)
            return self._combine(value, weights, lambda *w: np.polyval([*w[-2::-1], 0], w[-1]), x)
        if kind in (sp.sin, sp.cos, sp.tan) and rounding_in(x.base) < 1e-20:
            x = x._replace(base=x.base - 2 * mp.pi * mp.nint(x.base / (2 * mp.pi)))
        return Affine(mp.zero, mp.one, self.record(_on_arrays(kind), self._as_floats(x, mp.one)))

    def _as_floats(self, x: Affine, unit: Real = None) -> Affine:
        """x with its base moved into the floats, in a unit that by default makes them about 1.

        This rounds, so it is a step of its own that a `Jitter` disturbs.
        """
        unit = unit or max(abs(x.base), abs(x.scale))
        base, scale = clipped(x.base / unit), clipped(x.scale / unit)
        slot = self.record(lambda u: base + scale * u, x)
        if max(abs(x.base), abs(x.scale)) > _LARGEST * unit:  # clipped: only the sign is left
            self._errors[slot] = max(abs(base), abs(scale)) / 2
        return Affine(mp.zero, unit, slot)

    def _near(self, value: Real, slope: Real, x: Affine, change: np.ufunc) -> Affine:
        """value + slope · change(h), where h is x less its base, and change(h) is about h."""
        if not x.scale:
            return Affine(value)
        step = float(x.scale) if abs(x.scale) > _TINY else _TINY
        return Affine(value, slope * x.scale, self.record(lambda u: change(step * u) / step, x))

    def _maximum(self, x: Affine, y: Affine) -> Affine:
        top, scale = max(x.base, y.base), max(abs(x.scale), abs(y.scale))
        if not scale:
            return Affine(top)
        (a, s), (b, t) = ((clipped((z.base - top) / scale), float(z.scale / scale)) for z in (x, y))
        inputs = (x if x.scale else y, y if y.scale else x)
        return Affine(
            top, scale, self.record(lambda u, v: np.maximum(a + s * u, b + t * v), *inputs)
        )


def _apply(kind: Any, x: Real) -> Real:
    return evaluate(kind(_X), {_X: x})


@cache
def _matern_of(nu: Expr) -> Callable[[Expr], Expr]:
    return partial(Matern, nu)


@cache
def _taylor_terms(kind: Any) -> list[Expr]:
    terms = [kind(_X)]
    for k in range(1, _TAYLOR_TERMS + 1):
        terms.append(sp.expand_mul(terms[-1].diff(_X) / k))
    return terms


@cache
def _on_arrays(kind: Any) -> Callable[[Floats], Floats]:
    function: Callable[[Floats], Floats] = sp.lambdify(_X, kind(_X), ["scipy", "numpy"])
    return function
