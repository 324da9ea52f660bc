"""Kernel matrices from a draw, in a form that floats can hold.

No built-in algorithm changes when the kernel is scaled, or when f(x) + f(y) is added to it. That
freedom removes the large parts that all entries share, before anything is rounded to a float.
"""

from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
import sympy as sp

from hdasym.algorithms.base import Floats, Kernels
from hdasym.algorithms.replicates import Sizes
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, Kernel, arguments_of, dist2, median, xy
from hdasym.model.numbers import Real, evaluate, mp
from hdasym.model.sums import involves_both
from hdasym.simulation.affine import Affine, Program, clipped, rounding_in
from hdasym.simulation.arguments import Tile, argument, median_of, scatter, tiles
from hdasym.simulation.draws import Draw, Sampler, batch_last
from hdasym.simulation.jitter import UNDERFLOW, Jitter

# Gaps between entries, as shares of the noise's range. Two entries of discrete data are equal but
# for rounding, or clearly apart, and the tolerance for a tie lies between.
_ROUNDED, _TIE, _COARSE = 1e-14, 1e-11, 1e-9
_BUNCHED = 1e-10  # entries this close have few digits left to tell them apart
_FEW_DIGITS = 1e-13  # noise this small beside its base keeps three digits
# With exponents that vary, or lie apart, by more than this, entries are kept as logarithms.
_WIDE_NOISE, _WIDE_GAP = 4, 30
_TOP, _RIDGE_TOP, _LOG_RANGE = 500.0, 660.0, 1200.0  # e^-700 to e^660 fits in a float
_NEVER_BRIDGED = 1e6  # times the noise: tiles this far apart keep their order in every replicate


class TileScale(NamedTuple):
    """A tile's entries are base + scale · u. `error` bounds the rounding in base."""

    base: float
    scale: float
    error: float = 0.0


class Entries:
    """An expression in the kernel's arguments, compiled for every tile of the matrix.

    `pilot` is a small draw that shows the noise's size. Make one under `precision_for(d)`.
    `median` is taken over the first `sample` points of each class; by default over all of them.
    """

    def __init__(
        self, expression: Expr, dimension: int, sampler: Sampler, pilot: Draw, sample: Sizes = ()
    ) -> None:
        kernel = Kernel("", expression)
        on_diagonal = kernel.diagonal
        self.constant_diagonal = not arguments_of(on_diagonal)  # k(x, x) is the same for every x
        self.n, self.program = sum(sampler.sizes), Program()
        self.tiles: dict[Tile, Affine] = {}
        self._at_expectation: dict[Tile, tuple[Expr, dict[Expr, Real]]] = {}
        read = cache(partial(argument, sampler=sampler, program=self.program, pilot=pilot))
        shared = {d: Affine(mp.mpf(dimension))}
        if expression.has(median):
            pairs = (t for t in tiles(sampler.sizes, sample) if t.size and not t.diagonal)
            shared[median] = median_of({t: read(dist2, t) for t in pairs}, self.program)
        # Where one of these has mean 0 the points coincide, and the formula would read 0/0.
        lengths = (z for z in kernel.arguments if kernel.is_continued and z.is_nonnegative)
        distances = [z for z in lengths if Kernel("", z).diagonal == 0]
        for tile in tiles(sampler.sizes):
            coincide = tile.a == tile.b and (
                tile.diagonal or any(not read(z, tile).base for z in distances)
            )
            formula = on_diagonal if coincide else expression
            known = shared | {z: read(z, tile) for z in arguments_of(formula) if z not in shared}
            self.tiles[tile] = self.program.compile(formula, known)
            self._at_expectation[tile] = formula, {name: x.base for name, x in known.items()}

    def kappas(self) -> dict[Tile, Real]:
        """The expression at the expected inner products."""
        return {tile: evaluate(*point) for tile, point in self._at_expectation.items()}

    def scales(self, bases: dict[Tile, Real]) -> tuple[Real, dict[Tile, TileScale]]:
        """A unit in which these bases and the scales are at most 1, and each tile in that unit."""
        unit = max(abs(y) for t, x in self.tiles.items() for y in (bases[t], x.scale)) or mp.one
        return unit, {
            tile: TileScale(
                *(clipped(y / unit) for y in (bases[tile], x.scale, rounding_in(x.base)))
            )
            for tile, x in self.tiles.items()
        }

    def fill(self, draw: Draw, scales: dict[Tile, TileScale], jitter: Jitter) -> Floats:
        """The (B, N, N) array of entries for a draw, each tile at the given scale."""
        batch = len(draw.axes)
        values = self.program.run(Draw(jitter(draw.products), jitter(draw.axes)), jitter)
        matrices = np.empty((batch, self.n, self.n))
        for tile, x in self.tiles.items():
            u = values[x.slot] if x.scale else np.zeros((batch, tile.size))
            if u.shape[1] != tile.size:  # only the median varies
                u = np.repeat(u, tile.size, axis=1)
            base, scale, error = scales[tile]
            if jitter.rng and not (tile.diagonal and self.constant_diagonal):
                u, base, scale = jitter(base + scale * u, error + UNDERFLOW), 0.0, 1.0
            scatter(batch_last(u), base, scale, *tile.bounds, tile.diagonal, matrices)
        return matrices


class Evaluator(Protocol):
    """A way to turn draws into kernel matrices."""

    sensitive: bool  # whether rounding may decide a few replicates, which a sample would miss

    def matrices(self, draw: Draw, jitter: Jitter) -> Kernels:
        """The matrices, with each step of their arithmetic disturbed by `jitter`."""


def summands_read(kernel: Kernel) -> tuple[Expr, ...]:
    """The summands that `Entries` may read for this kernel, however it is rewritten."""
    forms = (kernel.expression, _equivalent(kernel.expression))
    return tuple(dict.fromkeys(g for form in forms for g in Kernel("", form).summands))


def evaluator_for(
    kernel: Kernel,
    dimension: int,
    sampler: Sampler,
    pilot: Draw,
    sample: Sizes = (),
    *,
    by_distances: bool = True,
) -> Evaluator:
    """The evaluator that keeps the most digits. Unless `by_distances`, it may only scale them."""
    if not by_distances:
        entries = Entries(kernel.expression, dimension, sampler, pilot, sample)
        return _ByValues(entries, pilot, sampler.discrete, may_centre=False)
    expression = _equivalent(kernel.expression)
    factor, varying = expression.as_independent(*ARGUMENTS, as_Add=False)
    if varying.func is sp.exp and factor.is_positive:
        evaluator = _ByLogarithms(Entries(varying.args[0], dimension, sampler, pilot, sample))
        if evaluator.needed:
            return evaluator
    return _ByValues(
        Entries(expression, dimension, sampler, pilot, sample), pilot, sampler.discrete
    )


class _ByValues:
    """For entries that fit in floats. On `discrete` data, costs equal but for rounding are tied."""

    def __init__(
        self, entries: Entries, pilot: Draw, discrete: bool, *, may_centre: bool = True
    ) -> None:
        bases = {tile: x.base for tile, x in entries.tiles.items()}
        kappas = [base for tile, base in bases.items() if not tile.diagonal]
        # Centring helps where the classes' κ agree. Otherwise the smaller would lose its digits.
        if may_centre and all(abs(kappa - kappas[0]) < abs(kappas[0]) / 2 for kappa in kappas):
            within = {t.a: base for t, base in bases.items() if t.a == t.b and not t.diagonal}
            bases = {t: base - (within[t.a] + within[t.b]) / 2 for t, base in bases.items()}
        ridge = min((base for tile, base in bases.items() if tile.diagonal), key=abs)
        unit, self._scales = entries.scales(
            {t: base - ridge * t.diagonal for t, base in bases.items()}
        )
        self._entries, self._ridge = entries, clipped(ridge / unit)
        values = entries.program.run(pilot, Jitter())
        noises = [
            np.sort(self._scales[tile].scale * values[x.slot], axis=None)
            for tile, x in entries.tiles.items()
            if x.scale
        ]
        noises = [noise for noise in noises if noise[0] != noise[-1]]
        few_digits = any(
            0 < abs(x.scale) < _FEW_DIGITS * abs(x.base) for x in self._scales.values()
        )
        self.sensitive = few_digits or any(map(_is_bunched, noises))
        self._slack = 0.0
        if discrete and not entries.program.steep and all(map(_is_coarse, noises)):
            steps = [abs(row.base) for row in self._scales.values()] + [abs(self._ridge)]
            ranges = [float(noise[-1] - noise[0]) for noise in noises]
            self._slack = _TIE * min(ranges or filter(None, steps), default=1.0)

    def matrices(self, draw: Draw, jitter: Jitter) -> Kernels:
        matrices = self._entries.fill(draw, self._scales, jitter)
        return Kernels(matrices, np.full(len(matrices), self._ridge), self._slack)


class _ByLogarithms:
    """For entries exp(g) that lie so far apart that only the exponents g fit in floats."""

    sensitive = True

    def __init__(self, exponents: Entries) -> None:
        by_tile = exponents.tiles
        varying = [
            x
            for t, x in by_tile.items()
            if t.size and not (t.diagonal and exponents.constant_diagonal)
        ]
        top, noise = max(x.base for x in varying), max(abs(x.scale) for x in varying)
        self.needed = noise > _WIDE_NOISE or any(top - x.base > _WIDE_GAP for x in varying)
        # Only the order of far-apart tiles matters, and a gap of 1e20 would round their noise away.
        levels = sorted({x.base for x in by_tile.values()})
        moved = {levels[0]: mp.zero}
        for low, high in pairwise(levels):
            moved[high] = moved[low] + min(high - low, _NEVER_BRIDGED * max(noise, 1))
        self._scales = {
            t: TileScale(*map(clipped, (moved[x.base] - moved[top], x.scale, rounding_in(x.base))))
            for t, x in by_tile.items()
        }
        self._exponents = exponents

    def matrices(self, draw: Draw, jitter: Jitter) -> Kernels:
        logs, constant_diagonal = (
            self._exponents.fill(draw, self._scales, jitter),
            self._exponents.constant_diagonal,
        )
        rows, columns = np.tril_indices(logs.shape[1], -int(constant_diagonal))
        entries = logs[:, rows, columns]
        top = entries.max(axis=1)
        room = _LOG_RANGE * (jitter.rng.uniform(0.3, 0.6) if jitter.rng else 1)
        values = np.exp(_TOP + _squeezed(entries - top[:, None], room))
        matrices = np.zeros_like(logs)
        matrices[:, rows, columns] = matrices[:, columns, rows] = jitter(values)
        ridge = np.exp(np.minimum(_TOP + logs[:, 0, 0] - top, _RIDGE_TOP)) * constant_diagonal
        return Kernels(matrices, ridge, 0.0)


def _is_bunched(ordered: Floats) -> bool:
    """Whether a tenth of the values all but coincide, as under a high power."""
    deciles = ordered[:: max(len(ordered) // 10, 1)]
    return bool(np.diff(deciles).min() < _BUNCHED * (ordered[-1] - ordered[0]))


def _is_coarse(ordered: Floats) -> bool:
    """Whether values are either equal or well apart, so that a tie can be told from a near one."""
    gaps = np.diff(ordered) / (ordered[-1] - ordered[0])
    return not ((gaps > _ROUNDED) & (gaps < _COARSE)).any()


def _equivalent(expression: Expr) -> Expr:
    """The kernel less its terms f(x) + f(y), and with x·y as −‖x − y‖²/2 where that is the same."""
    if not expression.diff(xy).has(*ARGUMENTS):
        expression = expression.xreplace({xy: -dist2 / 2})
    return sp.Add(*filter(involves_both, sp.Add.make_args(expression)))


def _squeezed(logs: Floats, room: float) -> Floats:
    """Rows of logarithms up to 0, with their widest gaps narrowed until each row spans `room`.

    That keeps the order and all small ratios. A `Jitter` changes the room, so an answer that
    depends on the large ratios is not scored.
    """
    if logs.min() >= -room or logs.shape[1] < 2:
        return logs
    order = np.argsort(-logs, axis=1)
    gaps = -np.diff(np.take_along_axis(logs, order, axis=1), axis=1)
    ranked = np.sort(gaps, axis=1)
    smaller = np.cumsum(ranked, axis=1) - ranked
    widest = ((room - smaller) / np.arange(gaps.shape[1], 0, -1)).max(axis=1, keepdims=True)
    squeezed = np.zeros_like(logs)
    np.put_along_axis(squeezed, order[:, 1:], -np.cumsum(np.minimum(gaps, widest), axis=1), axis=1)
    return squeezed
