"""The probability of a rare failure, by multilevel splitting along the size of the noise.

A replicate is a function of standard normals z and a level t. Its noise is inflated by e^t where
t > 0, and has its true law where t ≤ 0. With t uniform on [−a, T],

    error = P(fails and t ≤ 0) · (T + a)/a.

The events "fails and t ≤ level" are nested, so that probability is a product of conditional ones,
each about 1/2. Markov chains that start from one stage's survivors make the next stage's sample,
and all their states count (Dau and Chopin's waste-free scheme). Only the algorithm's yes or no is
used.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hdasym.common.compiled import compiled

type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Fails = Callable[[Floats, Floats], NDArray[np.bool_]]  # of each row of z, at its level t ≥ 0

_KEPT = 0.5  # the share of a stage's states that lie below the next level
_EXACT_SHARE = 0.01  # a/T: about the range of t over which a probability of 10^-20 changes by e
_TOPS = 0.2 * 1.3 ** np.arange(29)  # candidates for T; the square of the last inflation is a float
_TRIALS, _COMMON = 32, 0.25  # T is a step past the first candidate at which this share fails
_MOST_STAGES = 1000  # each halves the estimate, unless the chains are stuck
# The moves, their order of use, and by move the acceptance rate to which its step size is tuned.
_ALL_NORMALS, _LEVEL, _SOME_NORMALS = range(3)
_MOVES = (
    _ALL_NORMALS,
    _LEVEL,
    _ALL_NORMALS,
    _SOME_NORMALS,
    _LEVEL,
    _ALL_NORMALS,
    _LEVEL,
    _ALL_NORMALS,
)
_ACCEPTANCE = (0.25, 0.4, 0.25)


class Effort(NamedTuple):
    """`runs` runs of `chains` chains, with `steps` steps a stage."""

    runs: int
    chains: int
    steps: int


class Run(NamedTuple):
    """What one run found. The runs are independent, but for shared tuning.

    `log_error` is the natural logarithm of an estimate that is unbiased up to the tuning, or None
    if the run had no failure left or got stuck. `failures` are the z of its last states, which fail
    under the true noise. A run that was stopped early has none, and estimates an upper bound.
    """

    log_error: float | None
    failures: Floats | None = None


def split(
    fails: Fails, n_normals: int, effort: Effort, deepest: float, rng: Generator
) -> list[Run]:
    """Runs that estimate the probability of a failure. They stop once it is under e^`deepest`."""
    with np.errstate(all="ignore"):  # inflated noise may overflow
        return _Runs(fails, n_normals, effort, rng).results(deepest)


class _Runs:
    """Several runs, advanced together so that the algorithm gets large batches.

    `z[step, chain]` and `t[step, chain]` are a stage's states. A run's chains are adjacent.
    """

    def __init__(self, fails: Fails, n_normals: int, effort: Effort, rng: Generator) -> None:
        self.fails, self.n_normals, self.rng = fails, n_normals, rng
        self.runs, self.chains, self.steps = effort
        self.top = self._top()
        self.bottom = -_EXACT_SHARE * self.top
        self.z = rng.standard_normal((self.steps, self.runs * self.chains, n_normals))
        self.t = rng.uniform(self.bottom, self.top, self.z.shape[:2])
        self.failing = np.array(list(map(self._fails, self.z, self.t, strict=True)))
        self.sizes = [0.6, self.top / 2, 0.3]  # by move

    def _top(self) -> float:
        """T: a level at which failures are common, or else the one where they are commonest."""
        shares = []
        for t in _TOPS[:-1]:
            z = self.rng.standard_normal((_TRIALS, self.n_normals))
            shares.append(self._fails(z, np.full(_TRIALS, t)).mean())
            if shares[-1] >= _COMMON:
                break
        return float(_TOPS[np.argmax(shares) + 1])

    def _fails(self, z: Floats, t: Floats) -> NDArray[np.bool_]:
        return self.fails(z, np.maximum(t, 0))

    def results(self, deepest: float) -> list[Run]:
        """Lower the level, stage by stage, until it is 0."""
        logs = dict.fromkeys(range(self.runs), math.log(1 + 1 / _EXACT_SHARE))  # of active runs
        found = {}
        for stage in range(_MOST_STAGES + 1):
            seeds, level = [], self._next_level()
            for place, run in enumerate(list(logs)):
                below = self._survivors(place, level)
                if not len(below) or stage == _MOST_STAGES:
                    found[run] = Run(None)
                else:
                    logs[run] += math.log(len(below) / (self.steps * self.chains))
                    if level == 0:
                        found[run] = Run(logs[run], self.z.reshape(self.t.size, -1)[below])
                    elif logs[run] < deepest:
                        found[run] = Run(logs[run])
                if run in found:
                    del logs[run]
                else:
                    seeds.append(self._evenly(below))
            if not logs:
                break
            self._extend(np.concatenate(seeds), level)
        return [found[run] for run in range(self.runs)]

    def _next_level(self) -> float:
        """The highest level that no more than the kept share of the states reach.

        All runs share it: a level that each took from its own states would bias it upwards.
        """
        t, kept = self.t[self.failing], int(_KEPT * self.t.size)
        if len(t) <= kept:  # only in the first stage, where not every state fails
            return self.top
        return max(math.nextafter(np.partition(t, kept)[kept], 0), 0.0)

    def _survivors(self, place: int, level: float) -> Ints:
        """A run's failing states up to the level, as flat indices, chain by chain."""
        own = slice(place * self.chains, (place + 1) * self.chains)
        chain, step = np.nonzero((self.failing[:, own] & (self.t[:, own] <= level)).T)
        return np.asarray(step * self.t.shape[1] + own.start + chain)

    def _evenly(self, states: Ints) -> Ints:
        """One seed for each chain, by systematic resampling."""
        places = (np.arange(self.chains) + self.rng.random()) * len(states) / self.chains
        return states[np.minimum(places.astype(np.intp), len(states) - 1)]

    def _extend(self, seeds: Ints, level: float) -> None:
        """Replace the states with Metropolis chains from `seeds`, failing and below `level`."""
        n, rng = len(seeds), self.rng
        z, t = self.z.reshape(self.t.size, -1)[seeds], self.t.take(seeds)
        if n < self.t.shape[1]:
            self.z, self.t = np.empty((self.steps, *z.shape)), np.empty((self.steps, n))
        self.failing = np.ones((self.steps, n), bool)
        width = level - self.bottom
        for step in range(self.steps):
            move = _MOVES[step % len(_MOVES)]
            new_z, new_t, size = z, t, self.sizes[move]
            if move == _LEVEL:  # a random walk, reflected at both ends
                depth = level - t + size * rng.standard_normal(n)
                new_t = level - np.abs(depth - 2 * width * np.round(depth / (2 * width)))
            elif move == _ALL_NORMALS:
                new_z = _moved(rng, z, np.full(n, size), 1.0)
            else:  # steps of every order from that of all normals up to 1
                new_z = _moved(rng, z, self.sizes[_ALL_NORMALS] ** rng.random(n), size)
            fails = self._fails(new_z, new_t)
            z[fails], t[fails] = new_z[fails], new_t[fails]
            self.z[step], self.t[step] = z, t
            # Steps are tuned by acceptance alone. Taken from the states' spread, they collapse.
            largest = width if move == _LEVEL else 1.0
            self.sizes[move] = min(size * math.exp(fails.mean() - _ACCEPTANCE[move]), largest)


@compiled
def _moved(rng: Generator, z: Floats, steps: Floats, share: float) -> Floats:
    """z with a random `share` of each row's entries moved to √(1 − step²) z + step · noise.

    That keeps the normal law. Large steps in some entries serve where a failure pins a few others.
    """
    out = z.copy()
    for i, step in enumerate(steps):
        row, kept = out[i], np.sqrt(1 - step * step)
        for j in range(len(row)):
            if share == 1 or rng.random() < share:
                row[j] = kept * row[j] + step * rng.standard_normal()
    return out
