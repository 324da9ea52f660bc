"""Kernel matrices from a draw, in a form that floats can hold.

No algorithm here changes when the kernel is scaled, or when f(x) + f(y) is added to it. That
freedom removes the large parts that all entries share, before anything is rounded to a float.
"""

from typing import NamedTuple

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


class Jitter(NamedTuple):
    """Rounding errors of a chosen relative size, to see whether an answer depends on them."""

    size: float = 0.0
    rng: np.random.Generator | None = None

    def __call__(self, values: Floats, floor: float = 0.0) -> Floats:
        if self.rng is None:
            return values
        return values + (self.size * np.abs(values) + floor) * self.rng.uniform(-1, 1, values.shape)


class KernelPlan:
    """Work under `precision_for(d)` when making one.

    With `as_is`, entries differ from the kernel's only by a scale and by constants for each pair
    of classes, and `expected` has their κ in the same terms.
    """

    def __init__(
        self, kernel: Kernel, dimension: int, sampler: Sampler, pilot: Draw, *, as_is: bool = False
    ) -> None:
        self._n, self._tiles = sum(sampler.sizes), tiles(sampler.sizes)
        self._context = dimension, sampler, pilot
        expression = kernel.expression if as_is else _equivalent(kernel.expression)
        factor, varying = expression.as_independent(*ARGUMENTS, as_Add=False)
        self._logarithms = not as_is and varying.func is sp.exp and bool(factor.is_positive)
        if self._logarithms:
            self._compile(varying.args[0])
            self._logarithms = self._plan_logarithms()
        if not self._logarithms:
            self._compile(expression)
            self._plan_values(sampler.discrete, pilot)

    def _compile(self, expression: Expr) -> None:
        dimension, sampler, pilot = self._context
        on_diagonal = Kernel("", expression).diagonal
        self._steady = not on_diagonal.has(*ARGUMENTS)
        self._tape, self._entries, self._formulas = Tape(), [], []
        for tile in self._tiles:
            formula = on_diagonal if tile.diagonal else expression
            names = [name for name in ARGUMENTS if formula.has(name)]
            known = {name: argument(name, tile, sampler, self._tape, pilot) for name in names}
            known[d] = Offset(mp.mpf(dimension))
            self._entries.append(self._tape.compile(formula, known))
            self._formulas.append((formula, {name: x.base for name, x in known.items()}))

    def _pairs(self) -> list[tuple[Tile, Offset]]:
        return list(zip(self._tiles, self._entries, strict=True))

    def _plan_logarithms(self) -> bool:
        """Whether the entries are exponentials so far apart that only their logarithms fit."""
        varying = [x for tile, x in self._pairs() if not (tile.diagonal and self._steady)]
        top = max(x.base for x in varying)
        self._rows = [(clipped(x.base - top), clipped(x.scale), 0.0) for x in self._entries]
        return any(top - x.base > _NARROW or abs(x.scale) > 1 for x in varying)

    def _plan_values(self, discrete: bool, pilot: Draw) -> None:
        kappas = [x.base for tile, x in self._pairs() if not tile.diagonal]
        within = {t.a: x.base for t, x in self._pairs() if t.a == t.b and not t.diagonal}
        # Centring helps where the classes' κ agree, and would drown the smaller where they do not.
        close = all(abs(kappa - kappas[0]) < abs(kappas[0]) / 2 for kappa in kappas)
        centres = [(within[t.a] + within[t.b]) / 2 if close else mp.zero for t in self._tiles]
        centred = [x.base - centre for x, centre in zip(self._entries, centres, strict=True)]
        ridge = min((c for t, c in zip(self._tiles, centred, strict=True) if t.diagonal), key=abs)
        bases = [c - ridge * t.diagonal for t, c in zip(self._tiles, centred, strict=True)]
        self._unit = max(*map(abs, bases), *(abs(x.scale) for x in self._entries)) or mp.one
        self._centres, self._ridge, self._rows = centres, clipped(ridge / self._unit), []
        for (tile, x), base in zip(self._pairs(), bases, strict=True):
            lost = 0 if tile.diagonal and self._steady else abs(x.base) * mp.eps * 2**20
            self._rows.append(tuple(clipped(y / self._unit) for y in (base, x.scale, lost)))
        self._slack = 0.0
        if discrete:
            values = self._tape.run(pilot, Jitter())
            noises = [
                abs(row[1]) * values[x.slot].std()
                for x, row in zip(self._entries, self._rows, strict=True)
                if x.scale
            ]
            self._slack = _TIE * min((float(x) for x in noises if x > 0), default=0.0)

    def expected(self) -> dict[Tile, Real]:
        """Each tile's κ, centred and scaled as the matrices are, with the ridge in it."""
        kappas = (evaluate(*formula) for formula in self._formulas)
        parts = zip(self._tiles, kappas, self._centres, strict=True)
        return {tile: (kappa - centre) / self._unit for tile, kappa, centre in parts}

    def matrices(self, draw: Draw, jitter: Jitter) -> Kernels:
        batch = len(draw.axes)
        values = self._tape.run(Draw(jitter(draw.products), jitter(draw.axes)), jitter)
        matrices = np.empty((batch, self._n, self._n))
        for (tile, x), (base, scale, lost) in zip(self._pairs(), self._rows, strict=True):
            u = values[x.slot] if x.scale else np.zeros((batch, tile.count))
            if jitter.rng and not (tile.diagonal and self._steady):
                u, base, scale = jitter(base + scale * u, lost + _UNDERFLOW), 0.0, 1.0
            scatter(u, base, scale, *tile.bounds, tile.diagonal, matrices)
        if self._logarithms:
            return self._exponentiate(matrices, jitter)
        return Kernels(matrices, np.full(batch, self._ridge), self._slack)

    def _exponentiate(self, logs: Floats, jitter: Jitter) -> Kernels:
        rows, columns = np.tril_indices(self._n, -int(self._steady))
        entries = logs[:, rows, columns]
        top = entries.max(axis=1)
        room = _LOG_RANGE * (jitter.rng.uniform(0.3, 0.6) if jitter.rng else 1)
        values = np.exp(_TOP + _squeezed(entries - top[:, None], room))
        matrices = np.zeros_like(logs)
        matrices[:, rows, columns] = matrices[:, columns, rows] = jitter(values)
        ridge = np.exp(np.minimum(_TOP + logs[:, 0, 0] - top, _RIDGE_TOP)) * self._steady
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
