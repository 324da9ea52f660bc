"""An experiment's replicates under inflated noise, as splitting needs them.

A way of failing is lost if it is rare at high levels, so there are two paths of inflation:

- "normals" multiplies z. That raises the probability of each tail to about the same power, so a
  heavy tail that dominates at t = 0 does so at every level.
- "vectors" multiplies each point's noise, which is to bring the means together. That keeps failures
  that need a near-tie, such as two random starts equally far along the line between the means.
"""

from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.random import SFC64, Generator

from hdasym.algorithms.base import Bools, Floats, Ints
from hdasym.algorithms.replicates import Outcomes
from hdasym.common.splitting import Effort, Run, split
from hdasym.common.workers import Task
from hdasym.model.latent import Latent
from hdasym.simulation.draws import Draw
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.jitter import Jitter
from hdasym.simulation.rounding import RoundingCheck

type Path = Literal["normals", "vectors"]
PATHS: tuple[Path, ...] = ("normals", "vectors")


class Estimate(msgspec.Struct, frozen=True, array_like=True):
    """One run's `log_error`, with its failures checked for rounding.

    The share `scored` of them passed, and `exhibited` of those are distinct.
    """

    log_error: float | None
    exhibited: int = 0
    scored: float = 0.0


@dataclass(frozen=True)
class Splitting(Task[list[Estimate]]):
    """Some runs on one path. They stop under e^`deepest`."""

    experiment: Experiment
    path: Path
    index: int
    effort: Effort
    deepest: float
    result_type = list[Estimate]

    def identity(self) -> str | None:
        known = self.experiment.identity
        return known and f"{known} {self.path} {self.index} {self.effort} {self.deepest}"

    def run(self) -> list[Estimate]:
        experiment = self.experiment.shared()
        stream = 2 + PATHS.index(self.path)  # counting uses the first two
        rng = Generator(SFC64([stream, experiment.seed, experiment.d, self.index]))
        inflated = _Inflated(experiment, self.path)
        runs = split(inflated.fails, experiment.n_normals, self.effort, self.deepest, rng)
        with np.errstate(all="ignore"):  # whatever is not a number is counted as unscored
            return [inflated.audited(run, rng) for run in runs]


@dataclass(frozen=True)
class _Inflated:
    """Replicates as functions of normals z, with their noise inflated by e^t along a path."""

    experiment: Experiment
    path: Path

    def _replicates(self, z: Floats, t: Floats) -> tuple[Draw, Ints, Outcomes]:
        """The draws, starts and outcomes of these states."""
        latent = Latent(z, np.exp(t * (self.path == "normals")))
        draw, starts = self.experiment.draw(latent, len(z))
        if self.path == "vectors":
            self.experiment.drawn_by.rescale(draw, np.expm1(2 * t)[:, None])
        return draw, starts, self.experiment.scorer(draw, starts, Jitter())

    def fails(self, z: Floats, t: Floats) -> Bools:
        """A replicate that cannot be computed counts as failing, so the upper bound covers it."""
        size = self.experiment.batch
        parts = (slice(first, first + size) for first in range(0, len(z), size))
        outcomes = (self._replicates(z[part], t[part])[2] for part in parts)
        return np.concatenate([x.failed | ~x.valid for x in outcomes])

    def audited(self, run: Run, rng: Generator) -> Estimate:
        """A run's estimate, with each of its failures checked for rounding."""
        if (z := run.failures) is None:
            return Estimate(run.log_error)
        # A chain that stays put repeats its replicate.
        _, first, repeats = np.unique(z.sum(axis=1), return_index=True, return_counts=True)
        check = RoundingCheck(self.experiment.scorer, len(first), rng, in_full=True)
        passed, size = [], self.experiment.batch
        for part in np.split(first, range(size, len(first), size)):
            draw, starts, outcomes = self._replicates(z[part], np.zeros(len(part)))
            passed.append(check.passed(draw, starts, outcomes) & outcomes.failed)
        exhibited = np.concatenate(passed)
        return Estimate(run.log_error, int(exhibited.sum()), float(repeats @ exhibited / len(z)))
