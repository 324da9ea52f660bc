"""A user's own clusterer, run on a small data set with the inner products of the large one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hdasym.clustering.base import Floats, Ints
from hdasym.errors import InputError
from hdasym.model.kernels import xy
from hdasym.model.numbers import mp
from hdasym.model.scenario import Scenario
from hdasym.simulation.draws import Draw, Sampler
from hdasym.simulation.events import Outcomes, scored
from hdasym.simulation.matrices import Jitter

Clusterer = Callable[[Floats], Any] | Any  # data to labels, or an estimator with `fit_predict`
_PROBES = 24


def labels_from(clusterer: Clusterer, data: Floats, seed: int) -> Ints:
    """The clusterer's labels, renumbered in order of first appearance."""
    if hasattr(clusterer, "fit_predict"):
        from sklearn.base import clone

        estimator = clone(clusterer, safe=False)
        if getattr(estimator, "random_state", 0) is None:
            estimator.random_state = seed
        labels = np.asarray(estimator.fit_predict(data))
    else:
        labels = np.asarray(clusterer(data))
    if labels.shape != (len(data),):
        raise InputError(
            f"clusterer: it must give one label for each of the {len(data)} rows, but gave an "
            f"array of shape {labels.shape}."
        )
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[inverse])


def with_clusterer(scenario: Scenario, clusterer: Clusterer) -> Scenario:
    """The scenario with its algorithm given up for a clusterer, once that has proved suitable."""
    if scenario.kernel.expression != xy:
        raise InputError(
            f"kernel: a clusterer gets the data itself, so {scenario.kernel.text!r} would be "
            "ignored. Leave the kernel out, and apply it inside the clusterer."
        )
    _require_suitable(
        clusterer, tuple(int(p.n) if p.n.is_number else 10 for p in scenario.populations)
    )
    return replace(scenario, algorithm="own")


def _require_suitable(clusterer: Clusterer, sizes: tuple[int, ...]) -> None:
    """Refuse a clusterer whose answer depends on more than the inner products."""
    if not (callable(clusterer) or hasattr(clusterer, "fit_predict")):
        raise InputError(f"clusterer: expected a function or an estimator, got {clusterer!r}.")
    rng, n, k = np.random.default_rng(0), min(sum(sizes), 40), len(sizes)
    changed = {"repeat": 0, "rotate": 0, "pad": 0}
    for probe in range(_PROBES):
        # From no structure to clear classes, so that any dependence has some case to show in.
        centres = rng.normal(size=(k, n)) * probe / _PROBES
        data = centres[np.arange(n) * k // n] + rng.normal(size=(n, n))
        versions = {
            "repeat": data.copy(),
            "rotate": data @ np.linalg.qr(rng.normal(size=(n, n)))[0],
            "pad": np.hstack([data, np.zeros((n, 9 * n))]),
        }
        labels = labels_from(clusterer, data, probe)
        for name, version in versions.items():
            changed[name] += not np.array_equal(labels, labels_from(clusterer, version, probe))
    reasons = {
        "repeat": "are the same, so it cannot be tested or repeated. Fix its random seed",
        "rotate": "are rotated, so it depends on the coordinates and not only on inner products. "
        "Only a rotation-invariant clusterer can be run on the small equivalent data set",
        "pad": "gain columns of zeros, so it depends on the number of columns, which is not d "
        "here. Fix any bandwidth that it takes from the shape",
    }
    for name, count in changed.items():
        if count > 1:  # one change may be a near tie that rounding decided
            raise InputError(
                f"clusterer: its answer changed in {count} of {_PROBES} trials when the data "
                f"{reasons[name]}."
            )


class OwnClusterer:
    """Work under `precision_for(d)` when making one."""

    def __init__(self, clusterer: Clusterer, sampler: Sampler, truth: Ints) -> None:
        self.clusterer, self.truth, self.unit = clusterer, truth, float(sampler.unit)
        self.means = np.array([[float(x) for x in mean] for mean in sampler.means])[truth]
        self.traces = np.array([float(t / mp.mpf(self.unit) ** 2) for t in sampler.traces])[truth]

    def data(self, draw: Draw) -> Floats:
        """The axes that carry the means, and a square root of what is left of the Gram matrix."""
        rest = draw.products + np.diag(self.traces) - draw.axes @ draw.axes.transpose(0, 2, 1)
        values, vectors = np.linalg.eigh(rest)  # reads only the lower triangle
        root = vectors * np.sqrt(np.maximum(values, 0))[:, None, :]
        return np.concatenate([self.means + self.unit * draw.axes, self.unit * root], axis=2)

    def __call__(self, draw: Draw, starts: Ints, jitter: Jitter) -> Outcomes:
        """`starts` holds seeds. The rows are shuffled, so that their order gives nothing away."""
        batch, n = len(starts), len(self.truth)
        labels = np.empty((batch, n), np.intp)
        for b, (data, seed) in enumerate(
            zip(jitter(self.data(draw)), starts[:, 0].tolist(), strict=True)
        ):
            order = np.random.default_rng(seed).permutation(n)
            labels[b, order] = labels_from(self.clusterer, data[order], seed)
        return scored(np.ones(batch, bool), labels, np.zeros(batch, np.intp), None, self.truth)
