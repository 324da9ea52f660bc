"""What counts as an error in one replicate."""

from typing import NamedTuple, Protocol

import numpy as np

from hdasym.algorithms.base import TIE, Bools, Floats, Ints, Kernels, Partitions, renumbered
from hdasym.algorithms.own import OwnAlgorithm, has_distances, whole_matrices
from hdasym.algorithms.replicates import Algorithm, Outcomes, Sizes, recovered
from hdasym.model.claims import CONCENTRATION_TOLERANCE
from hdasym.simulation.affine import clipped
from hdasym.simulation.draws import Draw
from hdasym.simulation.jitter import Jitter
from hdasym.simulation.matrices import Entries, Evaluator

_ROTATIONS = 8  # how many other orders of the points a tied tree is built in


class Scorer(Protocol):
    """A way to tell which replicates of a draw fail."""

    @property
    def sensitive(self) -> bool:
        """Whether every replicate must be checked for rounding, and not only a sample."""

    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes: ...


class Recovery(NamedTuple):
    """A replicate fails if the algorithm labels some point wrongly.

    With `needs_distances`, a matrix with a negative squared distance is not scored.
    """

    evaluator: Evaluator
    algorithm: Algorithm
    sizes: Sizes
    needs_distances: bool = False

    @property
    def sensitive(self) -> bool:
        return self.evaluator.sensitive

    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes:
        kernels = self.evaluator.matrices(draw, jitter)
        valid = np.isfinite(kernels.matrices.sum(axis=(1, 2)) + kernels.ridge)
        if self.needs_distances:
            valid &= has_distances(kernels)
        kernels.matrices[~valid], kernels.ridge[~valid] = 0, 0
        if jitter.rng and isinstance(self.algorithm, OwnAlgorithm):
            kernels = _disturbed(whole_matrices(kernels, centred=False), jitter)
        if jitter.rng and not kernels.slack:
            outcomes = self._checking_ties(kernels, starts)
        else:
            outcomes = self.algorithm.outcomes(kernels, starts, self.sizes)
        return outcomes._replace(valid=valid & outcomes.valid)

    def _checking_ties(self, kernels: Kernels, starts: Ints) -> Outcomes:
        """The outcomes under jitter, with a replicate invalid if a tie may have decided it.

        Costs that stay tied under random errors share a term so large that their difference is
        rounded away. A run from starts is invalid after any such tie. A tree meets many harmless
        ones, so it is built with the points in reverse order, which breaks ties the other way.
        Three or more costs may be tied, as MADD's are, so other orders are then tried too.
        """
        if not self.algorithm.meets_harmless_ties:
            outcomes = self.algorithm.outcomes(kernels, starts, self.sizes)
            return outcomes._replace(valid=outcomes.valid & (outcomes.events & TIE == 0))
        n, valid = sum(self.sizes), np.ones(len(starts), bool)
        backwards = np.arange(n)[::-1]
        labels, events = self._in_order(kernels, starts, backwards)
        if (events & TIE).any():
            for shift in range(1, n, n // _ROTATIONS + 1):
                again, _ = self._in_order(kernels, starts, np.roll(backwards, shift))
                valid &= (again == labels).all(axis=1)
        return recovered(Partitions(labels, events), self.sizes)._replace(valid=valid)

    def _in_order(self, kernels: Kernels, starts: Ints, order: Ints) -> tuple[Ints, Ints]:
        """The labels and events when the algorithm meets the points in this order."""
        matrices = np.ascontiguousarray(kernels.matrices[:, order[:, None], order])
        labels, events, _ = self.algorithm.run(kernels._replace(matrices=matrices), starts)
        return renumbered(np.ascontiguousarray(labels[:, order.argsort()])), events


def _disturbed(matrices: Floats, jitter: Jitter) -> Kernels:
    """A user's function gets whole matrices, so its rounding is relative to the largest entry."""
    errors = jitter(np.ones_like(matrices)) - 1
    return Kernels(matrices + (errors + errors.mT), np.zeros(len(matrices)), 0.0)


class _AroundKappa:
    """A scorer that looks at the entries' deviations from their κ."""

    sensitive = False

    def __init__(self, entries: Entries, truth: Ints) -> None:
        self.entries, self.truth, kappas = entries, truth, entries.kappas()
        unit, self.scales = entries.scales(
            {t: x.base - kappas[t] for t, x in entries.tiles.items()}
        )
        kappa = {(t.a, t.b, t.diagonal): value / unit for t, value in kappas.items()}
        self.beta = [kappa[a, a, True] - kappa[a, a, False] for a in range(2)]
        self.delta_k = kappa[0, 0, False] + kappa[1, 1, False] - 2 * kappa[1, 0, False]

    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes:
        deviations = self.entries.fill(draw, self.scales, jitter)
        valid, failed = np.isfinite(deviations.sum(axis=(1, 2))), self.fails(deviations)
        none = np.zeros(len(valid), np.intp)
        return Outcomes(valid, failed, failed[:, None].astype(np.intp), none, none > 0, none)

    def fails(self, deviations: Floats) -> Bools:
        raise NotImplementedError


class Concentration(_AroundKappa):
    """A replicate fails if some entry is farther from its κ than a small share of |Δ_k|."""

    def fails(self, deviations: Floats) -> Bools:
        room = float(CONCENTRATION_TOLERANCE) * clipped(abs(self.delta_k))
        return np.asarray(np.abs(deviations).max(axis=(1, 2)) > room)


class Thresholds(_AroundKappa):
    """A replicate fails unless the events E_K1 to E_K3 and Ê_K1 to Ê_K4 of Theorem 2's proof hold.

    Each threshold is taken relative to the expected distance that it is compared with.
    """

    def __init__(self, entries: Entries, truth: Ints) -> None:
        super().__init__(entries, truth)
        beta, delta_k, n = self.beta, self.delta_k, np.bincount(truth).tolist()
        t_k1 = beta[0] + beta[1] + (delta_k + abs(beta[0] - beta[1])) / 2
        self.across = clipped(t_k1 - (delta_k + beta[0] + beta[1]))
        self.within = [clipped(t_k1 - 2 * b) for b in beta]
        self.t_k1_positive = bool(t_k1 > 0)  # the maxima within a class take in j = j′ as well
        self.half_star = clipped((delta_k + beta[0] / n[0] + beta[1] / n[1]) / 2)

    def fails(self, deviations: Floats) -> Bools:
        half_star, n = self.half_star, np.bincount(self.truth).tolist()
        own = np.einsum("bii->bi", deviations)
        pairs = own[:, :, None] + own[:, None, :] - 2 * deviations
        rows = [slice(0, n[0]), slice(n[0], None)]
        across = pairs[:, rows[0], rows[1]].min(axis=(1, 2))
        holds = (across > self.across) & self.t_k1_positive
        for a, b in ((0, 1), (1, 0)):
            within = pairs[:, rows[a], rows[a]][:, ~np.eye(n[a], dtype=bool)]
            holds &= (within < self.within[a]).all(axis=1)
            near, far = (_to_centre(deviations, rows[a], rows[c]) for c in (a, b))
            holds &= (near.max(axis=1) < half_star) & (far.min(axis=1) > -half_star)
        return np.asarray(~holds)


def _to_centre(kernel: Floats, points: slice, cluster: slice) -> Floats:
    """Step 3's distance from each of `points` to the centre of `cluster`."""
    own = np.einsum("bii->bi", kernel)[:, points]
    inner = kernel[:, cluster, cluster].mean(axis=(1, 2))[:, None]
    return np.asarray(own - 2 * kernel[:, points, cluster].mean(axis=2) + inner)
