"""Kernel matrices from a draw, in a form that floats can hold.

No algorithm here changes when the kernel is scaled, or when f(x) + f(y) is added to it. That
freedom removes the large parts that all entries share, before anything is rounded to a float.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import sympy as sp

from hdasym.clustering.base import Floats, Kernels
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, Kernel, dist2, xy
from hdasym.model.numbers import Real, evaluate, mp
from hdasym.simulation.arguments import Tile, argument, scatter, tiles
from hdasym.simulation.draws import Draw, Sampler
from hdasym.simulation.offsets import Offset, Tape, clipped

_TIE = 1e-11  # of the noise's size: wider than rounding, narrower than any step of discrete data
_UNDERFLOW = 1e-300
_NARROW = 8  # past e^8 between entries, the small ones are better kept by their logarithms
_TOP, _RIDGE_TOP, _LOG_RANGE = 500.0, 660.0, 1200.0  # e^-700 to e^660 fits in a float


@dataclass(frozen=True)
class Jitter:
    """Rounding errors of a chosen relative size, to see whether an answer depends on them."""

    size: float = 0.0
    rng: np.random.Generator | None = None

    def __call__(self, values: Floats, floor: float = 0.0) -> Floats:
        if self.rng is None:
            return values
        return values + (self.size * np.abs(values) + floor) * self.rng.uniform(-1, 1, values.shape)


class Row(NamedTuple):
    """A tile's entries are base + scale · u. `doubt` bounds the rounding in base."""

    base: float
    scale: float
    doubt: float = 0.0


class Entries:
    """An expression compiled for every tile. Work under `precision_for(d)` when making one."""

    def __init__(self, expression: Expr, dimension: int, sampler: Sampler, pilot: Draw) -> None:
        on_diagonal = Kernel("", expression).diagonal
        self.steady = not on_diagonal.has(*ARGUMENTS)  # k(x, x) is the same for every x
        self.n, self.tape = sum(sampler.sizes), Tape()
        self.offsets: dict[Tile, Offset] = {}
        self._at_expectation: dict[Tile, tuple[Expr, dict[Expr, Real]]] = {}
        for tile in tiles(sampler.sizes):
            formula = on_diagonal if tile.diagonal else expression
            names = [name for name in ARGUMENTS if formula.has(name)]
            known = {name: argument(name, tile, sampler, self.tape, pilot) for name in names}
            known[d] = Offset(mp.mpf(dimension))
            self.offsets[tile] = self.tape.compile(formula, known)
            self._at_expectation[tile] = formula, {name: x.base for name, x in known.items()}

    def kappas(self) -> dict[Tile, Real]:
        """The expression at the expected inner products."""
        return {tile: evaluate(*point) for tile, point in self._at_expectation.items()}

    def rows(self, bases: dict[Tile, Real]) -> tuple[Real, dict[Tile, Row]]:
        """A unit in which these bases and the scales are at most 1, and the rows in that unit."""
        unit = max(abs(y) for t, x in self.offsets.items() for y in (bases[t], x.scale)) or mp.one
        doubt = mp.eps * 2**20 / unit
        return unit, {
            tile: Row(
                clipped(bases[tile] / unit), clipped(x.scale / unit), clipped(abs(x.base) * doubt)
            )
            for tile, x in self.offsets.items()
        }

    def fill(self, draw: Draw, rows: dict[Tile, Row], jitter: Jitter) -> Floats:
        batch = len(draw.axes)
        values = self.tape.run(Draw(jitter(draw.products), jitter(draw.axes)), jitter)
        matrices = np.empty((batch, self.n, self.n))
        for tile, x in self.offsets.items():
            u = values[x.slot] if x.scale else np.zeros((batch, tile.size))
            base, scale, doubt = rows[tile]
            if jitter.rng and not (tile.diagonal and self.steady):
                u, base, scale = jitter(base + scale * u, doubt + _UNDERFLOW), 0.0, 1.0
            scatter(u, base, scale, *tile.bounds, tile.diagonal, matrices)
        return matrices


class Plan(Protocol):
    def matrices(self, draw: Draw, jitter: Jitter) -> Kernels: ...


def plan_for(kernel: Kernel, dimension: int, sampler: Sampler, pilot: Draw) -> Plan:
    expression = _equivalent(kernel.expression)
    factor, varying = expression.as_independent(*ARGUMENTS, as_Add=False)
    if varying.func is sp.exp and factor.is_positive:
        plan = _ByLogarithms(Entries(varying.args[0], dimension, sampler, pilot))
        if plan.needed:
            return plan
    return _ByValues(
        Entries(expression, dimension, sampler, pilot), pilot if sampler.discrete else None
    )


class _ByValues:
    """With a `pilot` draw of discrete data, costs within a hair of each other count as tied."""

    def __init__(self, entries: Entries, pilot: Draw | None) -> None:
        bases = {tile: x.base for tile, x in entries.offsets.items()}
        kappas = [base for tile, base in bases.items() if not tile.diagonal]
        # Centring helps where the classes' κ agree, and would drown the smaller where they do not.
        if all(abs(kappa - kappas[0]) < abs(kappas[0]) / 2 for kappa in kappas):
            within = {t.a: base for t, base in bases.items() if t.a == t.b and not t.diagonal}
            bases = {t: base - (within[t.a] + within[t.b]) / 2 for t, base in bases.items()}
        ridge = min((base for tile, base in bases.items() if tile.diagonal), key=abs)
        unit, self._rows = entries.rows({t: base - ridge * t.diagonal for t, base in bases.items()})
        self._entries, self._ridge, self._slack = entries, clipped(ridge / unit), 0.0
        if pilot is not None:
            values, offsets = entries.tape.run(pilot, Jitter()), entries.offsets.items()
            noises = (
                abs(self._rows[t].scale) * values[x.slot].std() for t, x in offsets if x.scale
            )
            self._slack = _TIE * min((float(noise) for noise in noises if noise > 0), default=0.0)

    def matrices(self, draw: Draw, jitter: Jitter) -> Kernels:
        matrices = self._entries.fill(draw, self._rows, jitter)
        return Kernels(matrices, np.full(len(matrices), self._ridge), self._slack)


class _ByLogarithms:
    """For entries exp(g) that lie so far apart that only the exponents g fit in floats."""

    def __init__(self, exponents: Entries) -> None:
        offsets = exponents.offsets
        varying = [x for tile, x in offsets.items() if not (tile.diagonal and exponents.steady)]
        top = max(x.base for x in varying)
        self.needed = any(top - x.base > _NARROW or abs(x.scale) > 1 for x in varying)
        self._rows = {t: Row(clipped(x.base - top), clipped(x.scale)) for t, x in offsets.items()}
        self._exponents = exponents

    def matrices(self, draw: Draw, jitter: Jitter) -> Kernels:
        logs, steady = self._exponents.fill(draw, self._rows, jitter), self._exponents.steady
        rows, columns = np.tril_indices(logs.shape[1], -int(steady))
        entries = logs[:, rows, columns]
        top = entries.max(axis=1)
        room = _LOG_RANGE * (jitter.rng.uniform(0.3, 0.6) if jitter.rng else 1)
        values = np.exp(_TOP + _squeezed(entries - top[:, None], room))
        matrices = np.zeros_like(logs)
        matrices[:, rows, columns] = matrices[:, columns, rows] = jitter(values)
        ridge = np.exp(np.minimum(_TOP + logs[:, 0, 0] - top, _RIDGE_TOP)) * steady
        return Kernels(matrices, ridge, 0.0)


def _equivalent(expression: Expr) -> Expr:
    """The kernel less any constant, and with x·y as −‖x − y‖²/2 where that keeps all distances."""
    if not expression.diff(xy).has(*ARGUMENTS):
        expression = expression.xreplace({xy: -dist2 / 2})
    return expression.as_independent(*ARGUMENTS, as_Add=True)[1]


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
