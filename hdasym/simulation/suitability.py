"""Calling a user's clusterer, and testing that it depends on nothing but inner products."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
lazy from sklearn.base import clone

from hdasym.algorithms.base import Floats, Ints
from hdasym.algorithms.own import disagreement, keeping_global_seeds, labels_of
from hdasym.common.errors import FunctionFailed, InputError

# A function from data to labels, or an estimator with `fit_predict`.
type Clusterer = Callable[[Floats], Any] | Any

_WIDEST = 500  # past this many columns, scikit-learn's PCA turns to an approximate solver
_NUDGE = 1e-13  # a little more than a rotation's rounding
_FEWEST_TRIALS, _MOST_TRIALS = 96, 1200  # once any answer has changed
_DEVIATIONS = 4.75  # luck then refuses about one random clusterer in 50,000
_REASONS = (
    "are rotated, so it depends on the coordinates and not only on inner products. "
    "Only a rotation-invariant clusterer can be run on the small equivalent data set",
    "gain columns of zeros, so it depends on the number of columns, which is not d "
    "here. Fix any bandwidth that it takes from the shape",
)


def labels_from(clusterer: Clusterer, data: Floats, seed: int) -> Ints:
    """The clusterer's labels, as numbers from 0."""
    given = (
        f"data of shape {data.shape}, which have the inner products of the full vectors but not "
        "their columns"
    )
    with keeping_global_seeds():
        return labels_of(
            lambda: _call(clusterer, data.copy(), seed), seed, len(data), "clusterer: it", given
        )


def _call(clusterer: Clusterer, data: Floats, seed: int) -> Any:
    if not hasattr(clusterer, "fit_predict"):
        return clusterer(data)

    estimator = clone(clusterer, safe=False)
    if getattr(estimator, "random_state", 0) is None:
        estimator.random_state = seed
    return estimator.fit_predict(data)


def is_repeatable(clusterer: Clusterer, datasets: Sequence[Floats]) -> bool:
    """False if it has randomness of its own that no seed reaches."""
    with warnings.catch_warnings(action="ignore"), suppress(FunctionFailed):
        for seed, data in enumerate(datasets):
            if disagreement(*(labels_from(clusterer, data, seed) for _ in range(2))):
                return False
    return True


def require_invariant(clusterer: Clusterer, datasets: Sequence[Floats]) -> None:
    """Refuse a clusterer that a rotation or padding changes more than a mere nudge does."""
    rng = np.random.default_rng(0)
    changes = _changes(clusterer, datasets, rng)
    if not changes.any():
        return
    # Chance or rounding may be the cause, and would act on the nudged data just as often.
    for trials in range(2 * len(datasets), _MOST_TRIALS, len(datasets)):
        changes = np.vstack([changes, _changes(clusterer, datasets, rng)])
        excess = changes[:, 1:] - changes[:, :1]
        scores = excess.sum(axis=0) / np.maximum(np.linalg.norm(excess, axis=0), 1e-300)
        worst = int(scores.argmax())
        if scores[worst] > _DEVIATIONS:
            raise InputError(
                f"clusterer: its answer changed in {np.count_nonzero(changes[:, 1 + worst])} of "
                f"{len(changes)} trials when the data {_REASONS[worst]}."
            )
        on_course = _DEVIATIONS * np.sqrt(trials / _MOST_TRIALS) - 1
        if trials >= _FEWEST_TRIALS and scores[worst] < on_course:
            return


def _changes(clusterer: Clusterer, datasets: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """How much a nudge, a rotation and padding change each answer. Rejected data are skipped."""
    rows = []
    for data in datasets:
        seed = int(rng.integers(2**31))
        n, width = data.shape
        versions = (
            data + _NUDGE * np.abs(data).max() * rng.uniform(-1, 1, data.shape),
            data @ np.linalg.qr(rng.normal(size=(width, width)))[0],
            np.hstack([data, np.zeros((n, min(9 * width, max(_WIDEST - width, 1))))]),
        )
        with warnings.catch_warnings(action="ignore"), suppress(FunctionFailed):
            labels = labels_from(clusterer, data, seed)
            rows.append([disagreement(labels, labels_from(clusterer, x, seed)) for x in versions])
    return np.reshape(rows, (-1, 3))
