"""What counts as an error in one replicate."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hdasym.clustering.algorithms import Algorithm
from hdasym.clustering.base import CYCLE, Floats, Ints, Kernels, compiled
from hdasym.model.claims import CONCENTRATION_TOLERANCE
from hdasym.simulation.draws import Draw
from hdasym.simulation.matrices import Jitter, KernelPlan
from hdasym.simulation.offsets import clipped

Flags = NDArray[np.bool_]


class Outcomes(NamedTuple):
    """One value for each replicate. `answers` is what must not depend on rounding."""

    valid: Flags
    failed: Flags
    answers: Ints
    misclustered: Ints
    wrong_start: Flags
    events: Ints


class Observer(Protocol):
    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes: ...


def scored(valid: Flags, labels: Ints, events: Ints, first: Ints | None, truth: Ints) -> Outcomes:
    """Compare partitions with the true one. A cycle is a failure wherever it stopped."""
    wrong = misclustered(labels, truth)
    wrong_start = np.zeros_like(valid) if first is None else misclustered(first, truth) > 0
    return Outcomes(valid, (wrong > 0) | (events & CYCLE > 0), labels, wrong, wrong_start, events)


@compiled
def misclustered(labels: Ints, truth: Ints) -> Ints:
    """How many points are wrong under the best matching of clusters to classes."""
    batch, n = labels.shape
    k = truth.max() + 1
    clusters = labels.max() + 1
    table, best = np.empty((clusters, k), np.intp), np.empty(1 << k, np.intp)
    wrong = np.empty(batch, np.intp)
    for b in range(batch):
        table[:], best[:] = 0, 0
        for i in range(n):
            table[labels[b, i], truth[i]] += 1
        # best[s]: the most points that the clusters so far can match with the set of classes s.
        for cluster in range(clusters):
            for s in range((1 << k) - 1, 0, -1):
                for c in range(k):
                    if s >> c & 1:
                        best[s] = max(best[s], best[s ^ (1 << c)] + table[cluster, c])
        wrong[b] = n - best[-1]
    return wrong


def _finite(plan: KernelPlan, draw: Draw, jitter: Jitter) -> tuple[Kernels, Flags]:
    kernels = plan.matrices(draw, jitter)
    valid = np.isfinite(kernels.matrices.sum(axis=(1, 2)) + kernels.ridge)
    kernels.matrices[~valid], kernels.ridge[~valid] = 0, 0
    return kernels, valid


class Recovery(NamedTuple):
    """The algorithm does not find the true partition."""

    plan: KernelPlan
    algorithm: Algorithm
    truth: Ints

    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes:
        kernels, valid = _finite(self.plan, draw, jitter)
        return scored(valid, *self.algorithm.run(kernels, starts), self.truth)


class _AroundKappa:
    """An event about the entries' distance from their κ."""

    def __init__(self, plan: KernelPlan, truth: Ints) -> None:
        self.plan, self.truth = plan, truth
        k, expected = truth.max() + 1, plan.expected()
        kappa, star = np.empty((k, k), dtype=object), np.empty(k, dtype=object)
        for tile, value in expected.items():
            if tile.diagonal:
                star[tile.a] = value
            else:
                kappa[tile.a, tile.b] = kappa[tile.b, tile.a] = value
        self.beta = star - np.diag(kappa)
        self.delta_k = kappa[0, 0] + kappa[1, 1] - 2 * kappa[0, 1]
        self.kappa, self.star = (np.vectorize(clipped)(x) for x in (kappa, star))

    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes:
        kernels, valid = _finite(self.plan, draw, jitter)
        expected = self.kappa[np.ix_(self.truth, self.truth)]
        np.fill_diagonal(expected, self.star[self.truth] - kernels.ridge.max(initial=-np.inf))
        failed = self.fails(jitter(kernels.matrices) - expected)
        none = np.zeros(len(valid), np.intp)
        return Outcomes(valid, failed, failed[:, None] + none[:, None], none, none > 0, none)

    def fails(self, deviations: Floats) -> Flags:
        raise NotImplementedError


class Concentration(_AroundKappa):
    """Some entry is farther from its κ than a small share of |Δ_k|."""

    def fails(self, deviations: Floats) -> Flags:
        room = float(CONCENTRATION_TOLERANCE) * clipped(abs(self.delta_k))
        return np.asarray(np.abs(deviations).max(axis=(1, 2)) > room)


class Thresholds(_AroundKappa):
    """One of the events E_K1 to E_K3 or Ê_K1 to Ê_K4 in the proof of Theorem 2 does not happen.

    Each threshold is taken relative to the expected distance that it is compared with.
    """

    def fails(self, deviations: Floats) -> Flags:
        beta, delta_k, n = self.beta, self.delta_k, np.bincount(self.truth).tolist()
        t_k1 = beta[0] + beta[1] + (delta_k + abs(beta[0] - beta[1])) / 2
        half_star = clipped((delta_k + beta[0] / n[0] + beta[1] / n[1]) / 2)
        own = np.einsum("bii->bi", deviations)
        pairs = own[:, :, None] + own[:, None, :] - 2 * deviations
        rows = [slice(0, n[0]), slice(n[0], None)]
        across = pairs[:, rows[0], rows[1]].min(axis=(1, 2))
        holds = across > clipped(t_k1 - delta_k - beta[0] - beta[1])
        for a, b in ((0, 1), (1, 0)):
            within = pairs[:, rows[a], rows[a]][:, ~np.eye(n[a], dtype=bool)]
            holds &= (within < clipped(t_k1 - 2 * beta[a])).all(axis=1)
            near, far = (_to_centre(deviations, rows[a], rows[c]) for c in (a, b))
            holds &= (near.max(axis=1) < half_star) & (far.min(axis=1) > -half_star)
        return np.asarray(~holds)


def _to_centre(kernel: Floats, points: slice, cluster: slice) -> Floats:
    """Step 3's distance from each of `points` to the centre of `cluster`."""
    own = np.einsum("bii->bi", kernel)[:, points]
    inner = kernel[:, cluster, cluster].mean(axis=(1, 2))[:, None]
    return np.asarray(own - 2 * kernel[:, points, cluster].mean(axis=2) + inner)
