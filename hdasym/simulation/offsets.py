"""A kernel expression compiled for arrays, so that nothing overflows and no small part cancels.

Every value is `base + scale · u`. The base and the scale are worked out once, to many digits and
with any exponent. Only u is an array of floats, of size about 1, and each operation is rewritten
to give the change that it makes: exp(a + h) − exp(a) as exp(a)·expm1(h), and so on.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from hdasym.algorithms.base import Floats
from hdasym.model.expressions import Expr
from hdasym.model.numbers import Real, evaluate, mp
from hdasym.simulation.jitter import UNDERFLOW, Jitter

_X, _Y = sp.symbols("x y", real=True, cls=sp.Dummy)
_SMALL = 0.01  # a relative change under this takes the route through log1p
_TINY = 1e-100  # a smaller step gives the same first-order change, and might underflow
_TAYLOR_BELOW, _TAYLOR_TERMS = 1e-4, 6  # either side of this step, both routes keep 12 digits
_LARGEST = 1e290  # leaves room for sums
_MODERATE = 30  # exp(30 u) is still a float
_SATURATED = 3  # past this, tanh and erf are better kept by their distance from ±1
_MOST_SQUARINGS = 10  # a higher power goes through its logarithm
_STEEP = 10  # past this degree, a step in discrete data can be lost beside a larger value
_WIDE = 2  # a power whose logarithm varies by this much has no typical value to centre on


class Offset(NamedTuple):
    """base + scale · u, where u is the tape's value number `slot`. A constant has scale 0."""

    base: Real
    scale: Real = mp.zero
    slot: int = -1

    def times(self, factor: Real) -> Offset:
        return Offset(self.base * factor, self.scale * factor, self.slot)


def clipped(x: Real) -> float:
    return float(max(min(x, _LARGEST), -_LARGEST))


def doubt_in(base: Real) -> Real:
    """A bound on the rounding in a base, with room for many operations."""
    return abs(base) * mp.eps * 2**20


class Tape:
    """A list of array operations. The first ones read a draw; the others, earlier values."""

    def __init__(self) -> None:
        self._steps: list[tuple[Callable[..., Floats], tuple[int, ...]]] = []
        self._doubts: list[float] = []  # how far each value may be off, beside its own rounding
        self.steep = False  # whether neighbouring inputs can give values many digits apart

    def record(self, operation: Callable[..., Floats], *inputs: Offset) -> int:
        self._steps.append((operation, tuple(x.slot for x in inputs)))
        self._doubts.append(UNDERFLOW)
        return len(self._steps) - 1

    def run(self, source: Any, jitter: Jitter) -> list[Floats]:
        values: list[Floats] = []
        for (operation, slots), doubt in zip(self._steps, self._doubts, strict=True):
            inputs = [values[slot] for slot in slots] if slots else [source]
            values.append(jitter(operation(*inputs), doubt))
        return values

    def compile(self, expression: Expr, known: Mapping[Expr, Offset]) -> Offset:
        """Record the operations for an expression whose symbols are `known`."""
        if expression in known:
            return known[expression]
        if not any(known[name].scale for name in expression.free_symbols):
            return Offset(evaluate(expression, {name: x.base for name, x in known.items()}))
        x = self._operation(expression, known)
        # A base has many digits but not all: in log(1 + exp(−1000)) the sum's are too few.
        if x.scale:
            doubt = clipped(doubt_in(x.base) / abs(x.scale))
            self._doubts[x.slot] = max(self._doubts[x.slot], doubt)
        return x

    def _operation(self, expression: Expr, known: Mapping[Expr, Offset]) -> Offset:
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
            rivals = [parts[0], parts[0].times(-1)] if kind is sp.Abs else parts
            return reduce(self._maximum, (x.times(side) for x in rivals)).times(side)
        x = parts[0]
        if kind in (sp.tanh, sp.erf) and abs(x.base) > max(_SATURATED, 2 * abs(x.scale)):
            return self._saturated(kind, x)
        special = {sp.exp: self._exp, sp.log: self._log}
        return special[kind](x) if kind in special else self._function(kind, x)

    def _combine(
        self, base: Real, weights: Sequence[Real], form: Callable[..., Floats], *inputs: Offset
    ) -> Offset:
        """base + form(*weights, *inputs), for a form that is linear in its weights."""
        scale = max(weights, key=abs)
        floats = [float(weight / scale) for weight in weights]
        return Offset(base, scale, self.record(lambda *u: form(*floats, *u), *inputs))

    def _sum(self, x: Offset, y: Offset) -> Offset:
        if not (x.scale and y.scale):
            return (x if x.scale else y)._replace(base=x.base + y.base)
        weights = (x.scale, y.scale)
        return self._combine(x.base + y.base, weights, lambda s, t, u, v: s * u + t * v, x, y)

    def _product(self, x: Offset, y: Offset) -> Offset:
        if not (x.scale and y.scale):
            return x.times(y.base) if x.scale else y.times(x.base)
        base, both = x.base * y.base, x.scale * y.scale
        if x is y:
            return self._combine(
                base, (2 * x.base * x.scale, both), lambda s, t, u: (s + t * u) * u, x
            )
        weights = (y.base * x.scale, both, x.base * y.scale)
        return self._combine(base, weights, lambda r, s, t, u, v: (r + s * v) * u + t * v, x, y)

    def _power(self, x: Offset, exponent: Offset, nonnegative: bool) -> Offset:
        if exponent.scale:
            return self._exp(self._product(exponent, self._log(x)))
        p = exponent.base
        if not x.scale:
            return Offset(evaluate(_X**_Y, {_X: x.base, _Y: p}))
        if mp.isint(p) and 1 <= p < 2**_MOST_SQUARINGS:
            # Where the power spans orders of magnitude, its small values would cancel the base.
            if x.base and p * abs(x.scale) > _WIDE * abs(x.base):
                x = self._whole(x)
            self.steep |= bool(p > _STEEP and not x.base)
            return self._by_squaring(x, int(p))
        if (x.base > 0 or mp.isint(p)) and abs(x.scale) < _SMALL * abs(x.base):
            relative = self._log(x.times(1 / x.base))
            return self._exp(relative.times(p)).times(x.base**p)
        x = self._whole(x)
        self.steep |= bool(abs(p) > _STEEP)
        least = 0.0 if nonnegative else -np.inf  # rounding can take a zero distance below zero
        slot = self.record(lambda u: np.maximum(u, least) ** float(p), x)
        return Offset(mp.zero, x.scale**p, slot)

    def _by_squaring(self, x: Offset, p: int) -> Offset:
        if p == 1:
            return x
        half = self._by_squaring(x, p // 2)
        square = self._product(half, half)
        return self._product(square, x) if p % 2 else square

    def _exp(self, x: Offset) -> Offset:
        if abs(x.scale) <= 1:
            return self._near(_apply(sp.exp, x.base), _apply(sp.exp, x.base), x, np.expm1)
        self.steep |= bool(abs(x.scale) > _STEEP / 2)
        top = x.base if abs(x.scale) < _MODERATE else mp.zero
        exponent = self._whole(x._replace(base=x.base - top), mp.one)
        return Offset(mp.zero, _apply(sp.exp, top), self.record(np.exp, exponent))

    def _log(self, x: Offset) -> Offset:
        if not x.scale:
            return Offset(_apply(sp.log, x.base))
        if abs(x.scale) < _SMALL * x.base:
            return self._near(mp.log(x.base), mp.one, x.times(1 / x.base), np.log1p)
        x = self._whole(x)
        return Offset(mp.log(x.scale), mp.one, self.record(np.log, x))

    def _saturated(self, kind: Any, x: Offset) -> Offset:
        """tanh or erf far from 0, as ±(1 − its small complement)."""
        sign = mp.sign(x.base)
        if kind is sp.erf:
            rest = self._function(sp.erfc, x.times(sign))
        else:
            small = self._exp(x.times(-2 * sign))
            inverse = self._power(self._sum(Offset(mp.one), small), Offset(-mp.one), True)
            rest = self._product(small, inverse).times(2)
        return self._sum(Offset(sign), rest.times(-sign))

    def _function(self, kind: Any, x: Offset) -> Offset:
        # erfc and its slopes change by a factor e over a step of 1/(2x).
        pace = max(1, abs(x.base)) if kind is sp.erfc else 1
        if abs(x.scale) * pace < _TAYLOR_BELOW and kind not in (sp.ceiling, sp.floor):
            value, *slopes = (evaluate(term, {_X: x.base}) for term in _taylor_terms(kind))
            weights = [slope * x.scale**k for k, slope in enumerate(slopes, 1)]
            if not any(weights):
                return Offset(value)
            return self._combine(value, weights, lambda *w: np.polyval([*w[-2::-1], 0], w[-1]), x)
        if kind in (sp.sin, sp.cos, sp.tan) and doubt_in(x.base) < 1e-20:
            x = x._replace(base=x.base - 2 * mp.pi * mp.nint(x.base / (2 * mp.pi)))
        return Offset(mp.zero, mp.one, self.record(_on_arrays(kind), self._whole(x, mp.one)))

    def _whole(self, x: Offset, unit: Real = None) -> Offset:
        """x with its base moved into the floats, in a unit that by default makes them about 1.

        This rounds, so it is a step of its own that a `Jitter` disturbs.
        """
        unit = unit or max(abs(x.base), abs(x.scale))
        base, scale = clipped(x.base / unit), clipped(x.scale / unit)
        slot = self.record(lambda u: base + scale * u, x)
        if max(abs(x.base), abs(x.scale)) > _LARGEST * unit:  # clipped: only the sign is left
            self._doubts[slot] = max(abs(base), abs(scale)) / 2
        return Offset(mp.zero, unit, slot)

    def _near(self, value: Real, slope: Real, x: Offset, change: np.ufunc) -> Offset:
        """value + slope · change(h), where h is x's offset and change(h) is about h."""
        if not x.scale:
            return Offset(value)
        step = float(x.scale) if abs(x.scale) > _TINY else _TINY
        return Offset(value, slope * x.scale, self.record(lambda u: change(step * u) / step, x))

    def _maximum(self, x: Offset, y: Offset) -> Offset:
        top, scale = max(x.base, y.base), max(abs(x.scale), abs(y.scale))
        if not scale:
            return Offset(top)
        (a, s), (b, t) = ((clipped((z.base - top) / scale), float(z.scale / scale)) for z in (x, y))
        inputs = (x if x.scale else y, y if y.scale else x)
        return Offset(
            top, scale, self.record(lambda u, v: np.maximum(a + s * u, b + t * v), *inputs)
        )


def _apply(kind: Any, x: Real) -> Real:
    return evaluate(kind(_X), {_X: x})


@cache
def _taylor_terms(kind: Any) -> list[Expr]:
    return [kind(_X).diff(_X, k) / sp.factorial(k) for k in range(_TAYLOR_TERMS + 1)]


@cache
def _on_arrays(kind: Any) -> Callable[[Floats], Floats]:
    function: Callable[[Floats], Floats] = sp.lambdify(_X, kind(_X), ["scipy", "numpy"])
    return function
