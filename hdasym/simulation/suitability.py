"""Calling a user's clusterer, and testing that it depends on nothing but inner products."""

import random
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
lazy from sklearn.base import clone

from hdasym.algorithms.base import Floats, Ints
from hdasym.common.errors import InputError

# A function from data to labels, or an estimator with `fit_predict`.
type Clusterer = Callable[[Floats], Any] | Any

_GLOBAL_SEEDS = threading.Lock()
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
    try:
        with _seeded(seed):
            labels = np.asarray(_call(clusterer, data.copy(), seed))
    except Exception as error:
        raise InputError(
            f"clusterer: it raised {error!r} on data of shape {data.shape}, which have the inner "
            "products of the full vectors but not their columns."
        ) from error
    if labels.shape != (len(data),):
        raise InputError(
            f"clusterer: it must give one label for each of the {len(data)} rows, but gave an "
            f"array of shape {labels.shape}."
        )
    return np.asarray(np.unique(labels, return_inverse=True)[1])


def _call(clusterer: Clusterer, data: Floats, seed: int) -> Any:
    if not hasattr(clusterer, "fit_predict"):
        return clusterer(data)

    estimator = clone(clusterer, safe=False)
    if getattr(estimator, "random_state", 0) is None:
        estimator.random_state = seed
    return estimator.fit_predict(data)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, on which most randomised code draws, and put them back after."""
    with _GLOBAL_SEEDS:
        of_numpy, of_python = np.random.get_state(), random.getstate()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(of_numpy)  # noqa: NPY002
            random.setstate(of_python)


def is_repeatable(clusterer: Clusterer, datasets: Sequence[Floats]) -> bool:
    """False if it has randomness of its own that no seed reaches."""
    with warnings.catch_warnings(action="ignore"), suppress(InputError):
        for seed, data in enumerate(datasets):
            if _disagreement(*(labels_from(clusterer, data, seed) for _ in range(2))):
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
        with warnings.catch_warnings(action="ignore"), suppress(InputError):
            labels = labels_from(clusterer, data, seed)
            rows.append([_disagreement(labels, labels_from(clusterer, x, seed)) for x in versions])
    return np.reshape(rows, (-1, 3))


def _disagreement(one: Ints, other: Ints) -> float:
    """The share of pairs that are together in just one of two partitions."""
    return float(np.mean((one[:, None] == one) != (other[:, None] == other)))
