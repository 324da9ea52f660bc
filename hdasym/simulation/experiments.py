"""Replicates of one case at one d, in chunks that any worker can run in any order."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
import sympy as sp
from numpy.random import SFC64, Generator

from hdasym.algorithms.base import CYCLE, EMPTY_CLUSTER, TIE, Bools, Ints
from hdasym.algorithms.own import has_distances
from hdasym.algorithms.registry import find_algorithm
from hdasym.algorithms.replicates import Algorithm, Outcomes, classes_of
from hdasym.common.errors import InputError
from hdasym.common.workers import Task
from hdasym.model.claims import Event
from hdasym.model.finite import at_dimension
from hdasym.model.latent import Latent, Randomness
from hdasym.model.numbers import NotReal, precision_for
from hdasym.model.scenario import Scenario, require_few_points
from hdasym.model.sums import Sum
from hdasym.simulation.clusterers import Clusterer, OwnClusterer
from hdasym.simulation.custom import DataSampler, Source
from hdasym.simulation.draws import Draw, Sampler
from hdasym.simulation.events import Concentration, Recovery, Scorer, Thresholds
from hdasym.simulation.jitter import Jitter
from hdasym.simulation.matrices import Entries, evaluator_for, summands_read
from hdasym.simulation.rounding import RoundingCheck
from hdasym.simulation.samplers import choose_sampler, choose_sum_sampler
from hdasym.simulation.sum_samplers import SourceSums

_BATCH_NUMBERS = 200_000  # enough to hide Python's own work, and few enough for the cache
_CHUNK_NUMBERS = 8_000_000  # some tens of milliseconds
_LEAST_CHUNK, _OWN_CODE_CHUNK, _PILOT = 8, 64, 8


class Counts(msgspec.Struct, frozen=True, array_like=True):
    """Totals over some replicates. `misclustered` counts points, and the rest replicates."""

    scored: int = 0
    failures: int = 0
    misclustered: int = 0
    unscored: int = 0
    wrong_starts: int = 0
    ties: int = 0
    empty_clusters: int = 0
    cycles: int = 0

    def __add__(self, other: Counts) -> Counts:
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return Counts(*(a + b for a, b in pairs))


@dataclass(frozen=True)
class Experiment:
    """One case at one d, with a seed and the `event` whose failure is counted.

    A user's `clusterer` replaces the case's algorithm, and their `sources` its populations.
    """

    case: Scenario
    d: int
    seed: int
    sampler: str = "auto"
    event: Event = "recovery"
    clusterer: Clusterer | None = None
    sources: tuple[Source, ...] | None = None

    @property
    def runs_own_code(self) -> bool:
        """Whether a user's code labels the points. Its replicates cost far more than ours."""
        return self.clusterer is not None or self.case.own_algorithm is not None

    @cached_property
    def algorithm(self) -> Algorithm:
        """What a replicate draws and runs. Only recovery depends on the case's algorithm."""
        sizes, runs = self.case.sizes, self.event == "recovery" and self.clusterer is None
        return find_algorithm(self.case.method if runs else "lloyd", len(sizes), min(sizes))

    @cached_property
    def drawn_by(self) -> Sampler:
        """The sampler."""
        require_few_points(sum(self.case.sizes))
        sizes, kernel = self.algorithm.drawn(self.case.sizes), self.case.kernel
        with self._precision(), np.errstate(all="ignore"):
            if self.sources:
                data = DataSampler(
                    [replace(x, n=n) for x, n in zip(self.sources, sizes, strict=True)]
                )
                return (
                    SourceSums(data, summands_read(kernel)) if kernel.expression.has(Sum) else data
                )
            moments = at_dimension(self.case.with_sizes(sizes), self.d)
            if kernel.sees_coordinates:
                return choose_sum_sampler(moments, summands_read(kernel), self.sampler)
            return choose_sampler(moments, self.sampler)

    @cached_property
    def scorer(self) -> Scorer:
        sampler, case = self.drawn_by, self.case
        with self._precision(), np.errstate(all="ignore"):
            pilot = sampler.draw(Generator(SFC64(0)), min(_PILOT, self.batch))
            if self.clusterer is not None:
                return OwnClusterer(self.clusterer, sampler, pilot)
            try:
                if self.event == "recovery":
                    return self._recovery(pilot)
                truth = classes_of(case.sizes)
                entries = Entries(case.kernel.expression, self.d, sampler, pilot)
                return (Thresholds if self.event == "thresholds" else Concentration)(entries, truth)
            except (NotReal, ZeroDivisionError) as error:
                raise InputError(
                    f"kernel: it has no value at these populations' inner products ({error}). "
                    "Change the kernel or the means."
                ) from None

    def _recovery(self, pilot: Draw) -> Recovery:
        case, by_distances = self.case, self.algorithm.by_distances
        evaluator = evaluator_for(
            case.kernel, self.d, self.drawn_by, pilot, case.sizes, by_distances=by_distances
        )
        # Splitting's inflated noise can make a squared distance negative. A user's function is
        # spared that, unless the kernel itself does it.
        spared = case.own_algorithm and has_distances(evaluator.matrices(pilot, Jitter())).all()
        return Recovery(evaluator, self.algorithm, case.sizes, needs_distances=bool(spared))

    def _precision(self) -> AbstractContextManager[None]:
        """A mean of 1e100 or a bandwidth of 1e-100 calls for more digits, as a large d does."""
        values = [x for p in self.case.populations for x in (*p.mean, *p.variance)]
        numbers = sp.Tuple(self.case.kernel.expression, *values).atoms(sp.Rational)
        return precision_for(self.d * max((abs(x.p) * x.q for x in numbers if x), default=1))

    def prepare(self) -> None:
        """Set up now, so that bad input is refused before any work is handed out."""
        if isinstance(self.scorer, OwnClusterer):
            self.scorer.require_suitable()

    @property
    def batch(self) -> int:
        """How many replicates are drawn at once."""
        return max(1, _BATCH_NUMBERS // self.drawn_by.numbers)

    @property
    def chunk_size(self) -> int:
        """How many replicates make one task for a worker."""
        if self.runs_own_code:
            return _OWN_CODE_CHUNK
        return max(_LEAST_CHUNK, _CHUNK_NUMBERS // (self.drawn_by.numbers + 100))

    def chunks(self, replicates: int) -> Iterator[Chunk]:
        for index, first in enumerate(range(0, replicates, self.chunk_size)):
            yield Chunk(self, index, min(self.chunk_size, replicates - first))

    @cached_property
    def n_normals(self) -> int:
        """How many latent normals make one replicate, under an exact sampler."""
        counter = Latent()
        self.draw(counter, 1)
        return counter.used

    def draw(self, rng: Randomness, batch: int) -> tuple[Draw, Ints]:
        """`batch` replicates: their noise, and their starts."""
        return self.drawn_by.draw(rng, batch), self.starts(rng, batch)

    def starts(self, rng: Randomness, batch: int) -> Ints:
        """The points that each replicate starts from; for a user's clusterer, its seed."""
        if self.clusterer is not None:
            if isinstance(rng, Latent):
                return (2**31 * rng.random((batch, 1))).astype(np.intp)
            return rng.integers(2**31, size=(batch, 1), dtype=np.intp)
        case = self.case
        return self.algorithm.starts(rng.random, case.sizes, batch, random=case.start == "random")

    @cached_property
    def identity(self) -> str | None:
        """A text that fixes the counts, or None if a user's function takes part."""
        if self.runs_own_code or self.sources:
            return None
        case = self.case
        parts = (case.kernel.expression, case.algorithm, case.start, case.blocks, case.populations)
        return repr((parts, self.d, self.seed, self.sampler, self.event))

    def shared(self) -> Experiment:
        """The first copy of this experiment that the process met, so that a worker sets up once."""
        if not self.identity:
            return self
        copies = _prepared(self.identity)
        copies[:] = copies or [self]
        return copies[0]

    def __getstate__(self) -> dict[str, object]:
        return {k: v for k, v in vars(self).items() if k not in ("drawn_by", "scorer")}


@lru_cache(maxsize=4)
def _prepared(identity: str) -> list[Experiment]:
    """A place for the first copy of an experiment."""
    return []


class Batch(NamedTuple):
    """Replicates that were drawn together, and which of them passed the check for rounding."""

    draw: Draw
    starts: Ints
    outcomes: Outcomes
    scored: Bools


@dataclass(frozen=True)
class Chunk(Task[Counts]):
    """`size` replicates, whose random numbers depend only on the seed, d and `index`."""

    experiment: Experiment
    index: int
    size: int
    result_type = Counts

    def identity(self) -> str | None:
        known = self.experiment.identity
        return known and f"{known} {self.index} {self.size}"

    def run(self) -> Counts:
        # Once glibc has freed one large block, it keeps the batches' memory and does not return it
        # to the system after each of them. That saves a third of the time.
        np.empty(10 * _BATCH_NUMBERS)
        with np.errstate(all="ignore"):  # whatever is not a number is counted as unscored
            return sum(map(_count, self.batches()), Counts())

    def batches(self) -> Iterator[Batch]:
        experiment = self.experiment.shared()
        key = [experiment.seed, experiment.d, self.index]
        rng, jitter_rng = (Generator(SFC64([stream, *key])) for stream in range(2))
        # A chunk may be only a few large replicates, so at most an eighth of one is run again.
        rounding = RoundingCheck(
            experiment.scorer, min(self.size, experiment.chunk_size // 8), jitter_rng
        )
        for first in range(0, self.size, experiment.batch):
            batch = min(experiment.batch, self.size - first)
            draw, starts = experiment.draw(rng, batch)
            outcomes = experiment.scorer(draw, starts, Jitter())
            yield Batch(draw, starts, outcomes, rounding.passed(draw, starts, outcomes))


def _count(batch: Batch) -> Counts:
    outcomes, kept = batch.outcomes, batch.scored
    events, scored = outcomes.events[kept], int(np.count_nonzero(kept))
    return Counts(
        scored,
        int(np.count_nonzero(outcomes.failed & kept)),
        int(outcomes.misclustered[kept].sum()),
        len(kept) - scored,
        int(np.count_nonzero(outcomes.wrong_start & kept)),
        *(int(np.count_nonzero(events & bit)) for bit in (TIE, EMPTY_CLUSTER, CYCLE)),
    )
