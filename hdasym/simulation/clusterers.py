"""A user's own clusterer, run on a small data set with the inner products of the large one."""

from dataclasses import replace

import numpy as np

from hdasym.algorithms.base import Floats, Ints, Partitions, renumbered
from hdasym.algorithms.own import trial_data
from hdasym.algorithms.replicates import Outcomes, classes_of, recovered
from hdasym.common.errors import InputError
from hdasym.model.kernels import xy
from hdasym.model.scenario import CLUSTERER, Scenario
from hdasym.simulation.draws import Draw, Sampler
from hdasym.simulation.jitter import Jitter
from hdasym.simulation.suitability import Clusterer as Clusterer
from hdasym.simulation.suitability import is_repeatable, labels_from, require_invariant

_TOY_SETS, _REAL_SETS = 12, 4
_FEW_DIGITS = 1e-11  # noise this small beside the data's squares is close to their rounding
_REPEATS = 8  # on few points, a randomised clusterer often repeats its answer by chance


def with_clusterer(scenario: Scenario, clusterer: Clusterer) -> Scenario:
    """The scenario with its algorithm replaced by a clusterer, once that has proved suitable."""
    if scenario.kernel.expression != xy:
        raise InputError(
            f"kernel: a clusterer gets the data itself, so {scenario.kernel.text!r} would be "
            "ignored. Leave the kernel out, and apply it inside the clusterer."
        )
    if isinstance(clusterer, type):
        raise InputError(f"clusterer: give an instance, as in {clusterer.__name__}(...).")
    if not (callable(clusterer) or hasattr(clusterer, "fit_predict")):
        raise InputError(f"clusterer: expected a function or an estimator, got {clusterer!r}.")
    sizes = scenario.usual_sizes
    require_invariant(clusterer, trial_data(sum(sizes), len(sizes)))
    return replace(scenario, algorithm=CLUSTERER)


def _spread(data: Floats) -> float:
    return float(np.sqrt(data.var(axis=0).sum()))


class OwnClusterer:
    """The scorer for a user's clusterer: a replicate fails if it misses the true partition.

    `pilot` is a draw to try the clusterer on. Make one under `precision_for(d)`.
    """

    sensitive = False

    def __init__(self, clusterer: Clusterer, sampler: Sampler, pilot: Draw) -> None:
        truth = classes_of(sampler.sizes)
        self.clusterer, self.sizes, self.unit = clusterer, sampler.sizes, float(sampler.unit)
        self.means = np.array([[float(x) for x in mean] for mean in sampler.means])[truth]
        self.traces = np.array([float(t / sampler.unit**2) for t in sampler.traces])[truth]
        real = self.data(pilot)[:_REAL_SETS]
        toys = trial_data(len(truth), len(sampler.sizes))[:_TOY_SETS]
        spread = _spread(real[0]) or 1.0
        self._tried_on = [*real, *(toy * (spread / _spread(toy)) for toy in toys)]
        self._repeatable = is_repeatable(clusterer, self._tried_on[: 2 * _REAL_SETS] * _REPEATS)
        noise = self.unit**2 * np.abs(np.tril(pilot.products)).max()
        self._resolved = bool(noise > _FEW_DIGITS * np.abs(real).max() ** 2)

    def require_suitable(self) -> None:
        """Test the invariance again at the real data's scale, to which it may be tuned."""
        labels_from(self.clusterer, self._tried_on[0], 0)
        require_invariant(self.clusterer, self._tried_on)

    def data(self, draw: Draw) -> Floats:
        """Data with the draw's Gram matrix: columns for the axes, and a root of what is left."""
        rest = draw.products + np.diag(self.traces) - draw.axes @ draw.axes.transpose(0, 2, 1)
        values, vectors = np.linalg.eigh(rest)  # reads only the lower triangle
        root = vectors * np.sqrt(np.maximum(values, 0))[:, None, :]
        return np.concatenate([self.means + self.unit * draw.axes, self.unit * root], axis=2)

    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes:
        """Run the clusterer, with `starts` as seeds and the rows shuffled to hide the classes."""
        batch, n = len(starts), sum(self.sizes)
        labels, datasets = np.empty((batch, n), np.intp), jitter(self.data(draw))
        for b, seed in enumerate(starts[:, 0].tolist()):
            order = np.random.default_rng(seed).permutation(n)
            labels[b, order] = labels_from(self.clusterer, datasets[b, order], seed)
        valid, events = np.full(batch, self._repeatable or self._resolved), np.zeros(batch, np.intp)
        outcomes = recovered(Partitions(renumbered(labels), events), self.sizes)._replace(
            valid=valid
        )
        # A clusterer that does not repeat its answers cannot be checked for rounding, so it is
        # scored only while floats hold the noise.
        return outcomes if self._repeatable else outcomes._replace(answers=0 * labels)
