"""Means of a summand over two independent coordinates, by double exponential quadrature.

The rule is cut at every corner of the summand. It then gains digits so fast that the change from
halving its step bounds its error with room to spare.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from hdasym.model.expressions import Expr
from hdasym.model.noise import Noise
from hdasym.model.numbers import NotReal
from hdasym.model.sums import is_shift_invariant, terms, with_abs, x, y
from hdasym.model.variates import Floats

STEPS = (1 / 8, 1 / 16, 1 / 32, 1 / 64)
SETTLED = 1e-10  # a relative change at which the rule is not refined further
ROUNDING = 1e-14
_NEGLIGIBLE = 1e-14  # a node of less weight may round onto a singular point, and is then left out
FARTHEST = 1e10  # deviations from 0, at which floats still keep six digits of the noise
_MOST_CORNERS = 8
# For light and for heavy tails, in deviations: a cut farther out would leave the bulk few nodes.
_REACH = (40, 1e6)

type Line = tuple[float, float, float]  # (a, b, c) for ax + by + c = 0


class NoFormula(NotReal, NotImplementedError):
    """The moments of a sum cannot be worked out here. The message completes "it does not cover"."""


class Coordinate(NamedTuple):
    """The law of one coordinate in floats: mean + deviation · z, with z drawn from `noise`."""

    noise: Noise
    mean: float
    deviation: float

    @property
    def discrete(self) -> bool:
        return self.noise.discrete or not self.deviation

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the largest value. One that is 0 but for rounding is 0."""
        ends = (
            self.mean + self.deviation * z if self.deviation else self.mean
            for z in _support(self.noise)
        )
        low, high = (0.0 if abs(end) < ROUNDING * abs(self.mean) else end for end in ends)
        return low, high

    @property
    def landmarks(self) -> list[float]:
        """The values around which its probability is not spread smoothly, or is gathered."""
        return [end for end in self.ends if math.isfinite(end)] + [self.mean] * (not self.discrete)

    def rounded(self) -> Coordinate:
        """The law to a thousandth of its deviation. A positive one stays positive."""
        if not self.deviation:
            return self
        step = math.ldexp(1, math.frexp(self.deviation)[1] - 12)
        deviation = self.deviation - math.remainder(self.deviation, step)
        least = _support(self.noise)[0]
        origin, z = (self.ends[0], least) if math.isfinite(least) else (self.mean, 0.0)
        nearest = origin - math.remainder(origin, step)
        nearest += step * (nearest <= 0 < origin and bool(z))
        return self._replace(mean=nearest - z * deviation, deviation=deviation)

    def sample(self) -> Floats:
        """Values from all over the support, the ends of a continuous one left out."""
        low, high = self.ends
        if self.discrete:
            return np.array([low, high])
        steps = np.append(np.geomspace(1e-12, 1e12, 49), np.linspace(0.1, 4, 40)) * self.deviation
        values = np.add.outer(self.landmarks, np.append(steps, -steps)).ravel()
        return np.asarray(values[(low < values) & (values < high)])

    def density(self, values: Floats) -> Floats:
        origin = self.ends[0] if math.isfinite(self.ends[0]) else self.mean
        return self.noise.density((values - origin) / self.deviation) / self.deviation

    def nodes(self, cuts: Floats, step: float) -> tuple[Floats, Floats]:
        """Values and their weights, in a row for each row of `cuts`."""
        low, high = self.ends
        if self.discrete:
            p = self.noise.upper_probability or 0.5
            return np.tile([low, high], (len(cuts), 1)), np.tile([1 - p, p], (len(cuts), 1))
        # Measured from the least value, the nodes resolve a density that is infinite there.
        origin, heavy = low if math.isfinite(low) else self.mean, self.noise.tail_index is not None
        least, most = _support(self.noise)
        centre, reach = -least if math.isfinite(least) else 0.0, _REACH[heavy]
        marks = [centre + z for z in (least, 0, most) if math.isfinite(z)]
        cuts = ((cuts - origin) / self.deviation - centre).clip(
            max(least, -reach), min(most, reach)
        )
        edges = np.sort(np.hstack([cuts + centre, np.tile(marks, (len(cuts), 1))]), axis=1)
        (inside, widths), (outside, lengths) = _tanh_sinh(step), _half_line(step, heavy)
        spans = np.diff(edges, axis=1).T[:, :, None]
        pieces = [(edges[:, [i]] + span * inside, span * widths) for i, span in enumerate(spans)]
        for end, side, edge in ((low, -1, edges[:, :1]), (high, 1, edges[:, -1:])):
            scale = 1 + abs(edge) * heavy
            pieces += [(edge + side * scale * outside, scale * lengths)] * math.isinf(end)
        u, weights = map(np.hstack, zip(*pieces, strict=True))
        weights = weights * self.noise.density(u)
        used = weights.any(axis=0)
        return origin + self.deviation * u[:, used], weights[:, used] / weights.sum(axis=1)[:, None]


@lru_cache(maxsize=256)
def _support(noise: Noise) -> tuple[float, ...]:
    return tuple(map(float, noise.support))


@cache
def _tanh_sinh(step: float) -> tuple[Floats, Floats]:
    """Nodes and weights on (0, 1), which come within 1e-100 of 0."""
    t = np.arange(-5, 3.25, step)
    odds = np.exp(np.pi * np.sinh(t))
    return odds / (1 + odds), step * np.pi * np.cosh(t) * odds / (1 + odds) ** 2


@cache
def _half_line(step: float, heavy: bool) -> tuple[Floats, Floats]:
    """Nodes and weights on (0, ∞), for tails that fall as a power if `heavy`, or else faster."""
    t = np.arange(-4, 4.5 if heavy else 7.5, step)
    u = np.exp(np.pi / 2 * np.sinh(t) if heavy else t - np.exp(-t))
    return u, step * u * (np.pi / 2 * np.cosh(t) if heavy else 1 + np.exp(-t))


@lru_cache(maxsize=1024)
def _corners(g: Expr) -> tuple[Line, ...]:
    """The lines along which a summand may be not smooth, or sharply peaked."""
    parts = with_abs(g).atoms(sp.Abs, sp.sign, sp.log, sp.Pow)
    whole = g.is_polynomial(x, y)
    inner = {p.args[0] for p in parts if p.args[0].has(x, y) and not whole}
    lines: set[Line] = set()
    for factor in (f for part in inner for branch in _branches(part) for f in _factors(branch)):
        a, b = factor.diff(x), factor.diff(y)
        if a.is_number and b.is_number:
            unit = b or a
            lines.add(
                (float(a / unit), float(b / unit), float(factor.xreplace({x: 0, y: 0}) / unit))
            )
        elif factor.has(x) and factor.has(y):  # such as √x − √y
            lines |= {(-1.0, 1.0, 0.0), (1.0, 1.0, 0.0)}
    return tuple(sorted(lines)[:_MOST_CORNERS])


def _branches(part: Expr) -> Iterator[Expr]:
    """The expression with each absolute value taken with either sign."""
    corner = next(sp.ordered(part.atoms(sp.Abs)), None)
    if corner is None or len(part.atoms(sp.Abs)) > 3:
        yield part
        return
    for side in (1, -1):
        yield from _branches(part.xreplace({corner: side * corner.args[0]}))


def _factors(part: Expr) -> list[Expr]:
    factored = sp.factor(part) if part.is_polynomial(x, y) and part.atoms(sp.Pow) else part
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(factored))
    return [base for base in bases if base.has(x, y)]


class Grid:
    """Nodes for x under one law, cut to suit these summands and each law that y may have."""

    def __init__(
        self, summands: Sequence[Expr], law: Coordinate, others: Sequence[Coordinate], step: float
    ) -> None:
        self._summands, self._step = summands, step
        # Far from 0, x and y are moved together, so that x − y keeps its digits.
        self._shift = law.mean if abs(law.mean) > FARTHEST * law.deviation > 0 else 0.0
        if self._shift and not all(map(is_shift_invariant, summands)):
            raise NoFormula("a sum over coordinates whose mean is over 1e10 standard deviations")
        lines = sorted({line for g in summands for line in _corners(g)})
        marks = {z for other in others for z in self._moved(other).landmarks}
        marks |= {-c / b for a, b, c in lines if not a}
        self._law, self._lines = self._moved(law), tuple(line for line in lines if line[1])
        low, high = self._law.ends
        cuts = {-(b * z + c) / a for a, b, c in lines if a for z in marks} - {self._law.mean}
        self._cuts = tuple(z for z in sorted(cuts) if low < z < high)
        values, weights = self._law.nodes(np.array([self._cuts]), step)
        self.values, self.weights = values.T, weights[0]

    def _moved(self, law: Coordinate) -> Coordinate:
        return law._replace(mean=law.mean - self._shift)

    def terms(self, other: Coordinate) -> tuple[Floats, Floats]:
        """Each summand at the nodes (x, y), and the weights of y given x."""
        rule = self._law, self._cuts, self._moved(other), self._lines, self._step
        values, weights = _inner_nodes(*rule)
        found = np.array([terms(g, self.values, values) for g in self._summands], float)
        if not np.isfinite(found.sum()):
            found[~np.isfinite(found) & (weights * self.weights[:, None] < _NEGLIGIBLE)] = 0
        return found, weights


@lru_cache(maxsize=8)
def _inner_nodes(
    law: Coordinate,
    cuts: tuple[float, ...],
    other: Coordinate,
    lines: tuple[Line, ...],
    step: float,
) -> tuple[Floats, Floats]:
    """The nodes for y beside each of x. They take longer than most summands, and often recur."""
    a, b, c = np.reshape(lines, (-1, 3)).T
    return other.nodes(-(a * law.nodes(np.array([cuts]), step)[0].T + c) / b, step)


class Integral(NamedTuple):
    """A mean and a bound on its error. It `diverges` if the rarest values keep it from settling."""

    value: float
    error: float
    diverges: bool = False


@lru_cache(maxsize=4096)
def integrate(g: Expr, p: Coordinate, q: Coordinate, *, on_diagonal: bool = False) -> Integral:
    """E g(x, y), for x of law p and y of law q. `on_diagonal` gives E g(x, x)·δ(x − y)."""
    values: list[float] = []
    with np.errstate(all="ignore"):
        for step in STEPS:
            grid = Grid([g, *[sp.Abs(x - y)] * on_diagonal], p, [q], step)
            if on_diagonal:
                found, weights = terms(g, grid.values, grid.values), q.density(grid.values)
            else:
                (found,), weights = grid.terms(q)
            weights = weights * grid.weights[:, None]
            parts = found * weights
            values.append(float(parts.sum()))
            size, changes = float(abs(parts).sum()), abs(np.diff(values))
            if not math.isfinite(size):
                return Integral(math.nan, math.inf, diverges=True)
            if len(changes) and changes[-1] <= SETTLED * size:
                return Integral(values[-1], float(changes[-1]) + ROUNDING * size)
    extreme = abs(parts[(weights < 10 * _NEGLIGIBLE) & (abs(found) > 1e8)]).sum()
    return Integral(values[-1], 10 * float(changes[-2:].max()), bool(extreme > size / 100))
