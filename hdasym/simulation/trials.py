"""Replicates of one case at one d, in chunks that any worker can run in any order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec
import numpy as np
from numpy.random import SFC64, Generator

from hdasym.clustering.algorithms import find_algorithm
from hdasym.clustering.base import CYCLE, EMPTY_CLUSTER, TIE, Ints
from hdasym.errors import InputError
from hdasym.execution.workers import Task
from hdasym.model.claims import Event
from hdasym.model.finite import at_dimension
from hdasym.model.numbers import NotReal, precision_for
from hdasym.model.scenario import Scenario
from hdasym.simulation.clusterers import Clusterer, OwnClusterer
from hdasym.simulation.custom import DataSampler, Source
from hdasym.simulation.draws import Draw, Sampler
from hdasym.simulation.events import (
    Concentration,
    Flags,
    Observer,
    Outcomes,
    Recovery,
    Thresholds,
)
from hdasym.simulation.matrices import Entries, Jitter, plan_for
from hdasym.simulation.samplers import choose_sampler

_BATCH_NUMBERS = 100_000  # a batch's arrays then stay in the processor's cache
_CHUNK_NUMBERS = 8_000_000  # some tens of milliseconds
_LEAST_CHUNK, _OWN_CLUSTERER_CHUNK, _PILOT, _AUDITED = 8, 64, 8, 32
# An audit disturbs a few replicates far more than rounding does. Only if that changes an answer
# is every replicate tried again, under disturbances that just cover rounding.
_AUDIT_JITTER, _ROUNDING_JITTER, _RETRIES = 2.0**-38, 2.0**-47, 3


class Counts(msgspec.Struct, frozen=True, array_like=True):
    scored: int = 0
    failures: int = 0
    misclustered: int = 0
    unscored: int = 0
    wrong_starts: int = 0
    ties: int = 0
    empty_clusters: int = 0
    cycles: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return Counts(*(a + b for a, b in pairs))


@dataclass(frozen=True)
class Experiment:
    """`clusterer` stands in for the case's algorithm, and `sources` for its populations."""

    case: Scenario
    d: int
    seed: int
    sampler: str = "auto"
    event: Event = "recovery"
    clusterer: Clusterer | None = None
    sources: tuple[Source, ...] | None = None

    @cached_property
    def drawn_by(self) -> Sampler:
        with precision_for(self.d):
            if self.sources:
                return DataSampler(self.sources)
            return choose_sampler(at_dimension(self.case, self.d), self.sampler)

    @cached_property
    def observer(self) -> Observer:
        sampler, case = self.drawn_by, self.case
        truth = np.repeat(np.arange(len(case.sizes)), case.sizes)
        with precision_for(self.d), np.errstate(all="ignore"):
            if self.clusterer is not None:
                return OwnClusterer(self.clusterer, sampler, truth)
            pilot = sampler.draw(Generator(SFC64(0)), min(_PILOT, self.batch))
            try:
                if self.event == "recovery":
                    plan = plan_for(case.kernel, self.d, sampler, pilot)
                    return Recovery(plan, find_algorithm(case.algorithm, len(case.sizes)), truth)
                entries = Entries(case.kernel.expression, self.d, sampler, pilot)
                return (Thresholds if self.event == "thresholds" else Concentration)(entries, truth)
            except (NotReal, ZeroDivisionError) as error:
                raise InputError(
                    f"kernel: it has no value at these populations' inner products ({error}). "
                    "Change the kernel or the means."
                ) from None

    def prepare(self) -> None:
        """Plan now, so that bad input is refused before any work is handed out."""
        _ = self.observer

    @property
    def batch(self) -> int:
        return max(1, _BATCH_NUMBERS // self.drawn_by.numbers)

    @property
    def chunk_size(self) -> int:
        if self.clusterer is not None:
            return _OWN_CLUSTERER_CHUNK
        return max(_LEAST_CHUNK, _CHUNK_NUMBERS // (self.drawn_by.numbers + 100))

    def chunks(self, replicates: int) -> Iterator["Chunk"]:
        for index, first in enumerate(range(0, replicates, self.chunk_size)):
            yield Chunk(self, index, min(self.chunk_size, replicates - first))

    def starts(self, rng: Generator, batch: int) -> Ints:
        """The points that each replicate starts from; for a user's clusterer, its seed."""
        sizes = np.array(self.case.sizes)
        if self.clusterer is not None:
            return rng.integers(2**31, size=(batch, 1), dtype=np.intp)
        if self.case.start == "random":
            shuffled = rng.random((batch, sizes.sum())).argsort(axis=1)
            return np.ascontiguousarray(shuffled[:, : len(sizes)])
        within = rng.random((batch, len(sizes))) * sizes
        return np.asarray(np.cumsum(sizes) - sizes + within.astype(np.intp))

    @cached_property
    def identity(self) -> str | None:
        """None if a user's function takes part, as no text fixes what that does."""
        if self.clusterer is not None or self.sources:
            return None
        case = self.case
        parts = (case.kernel.expression, case.algorithm, case.start, case.blocks, case.populations)
        return repr((parts, self.d, self.seed, self.sampler, self.event))

    def __getstate__(self) -> dict[str, object]:
        return {k: v for k, v in vars(self).items() if k not in ("drawn_by", "observer")}


@lru_cache(maxsize=4)
def _prepared(identity: str) -> list[Experiment]:
    """A place for the first copy of an experiment that a worker meets, so that it plans once."""
    return []


@dataclass(frozen=True)
class Chunk(Task[Counts]):
    experiment: Experiment
    index: int
    size: int
    result_type = Counts

    def identity(self) -> str | None:
        known = self.experiment.identity
        return known and f"{known} {self.index} {self.size}"

    def run(self) -> Counts:
        experiment = self.experiment
        if experiment.identity:
            copies = _prepared(experiment.identity)
            copies[:] = copies or [experiment]
            experiment = copies[0]
        key = [experiment.seed, experiment.d, self.index]
        rng, shaker = (Generator(SFC64([stream, *key])) for stream in range(2))
        counts, fragile = Counts(), None
        with np.errstate(all="ignore"):
            for first in range(0, self.size, experiment.batch):
                batch = min(experiment.batch, self.size - first)
                draw, starts = experiment.drawn_by.draw(rng, batch), experiment.starts(rng, batch)
                outcomes = experiment.observer(draw, starts, Jitter())
                trial = (experiment.observer, draw, starts, outcomes)
                if fragile is None:
                    audited = min(batch, _AUDITED, max(1, self.size // 8))
                    fragile = not _steady(*trial, Jitter(_AUDIT_JITTER, shaker), audited).all()
                kept = outcomes.valid
                for _ in range(_RETRIES * fragile):
                    kept = kept & _steady(*trial, Jitter(_ROUNDING_JITTER, shaker), batch)
                counts += _count(outcomes, kept)
        return counts


def _steady(
    observe: Observer, draw: Draw, starts: Ints, outcomes: Outcomes, jitter: Jitter, count: int
) -> Flags:
    """Whether each of the first replicates keeps its answer when the rounding is disturbed."""
    again = observe(draw.head(count), starts[:count], jitter)
    return np.asarray((again.answers == outcomes.answers[:count]).all(axis=1))


def _count(outcomes: Outcomes, kept: Flags) -> Counts:
    events, scored = outcomes.events[kept], int(np.count_nonzero(kept))
    return Counts(
        scored,
        int(np.count_nonzero(outcomes.failed & kept)),
        int(outcomes.misclustered[kept].sum()),
        len(kept) - scored,
        int(np.count_nonzero(outcomes.wrong_start & kept)),
        *(int(np.count_nonzero(events & bit)) for bit in (TIE, EMPTY_CLUSTER, CYCLE)),
    )
