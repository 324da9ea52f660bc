"""Kernel k-means as a scikit-learn estimator."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from hdasym.algorithms.base import Floats, Ints
from hdasym.common.errors import InputError
from hdasym.data.arrays import check_fits, dense_with_nan
from hdasym.data.kernels import KernelSpace, evaluate
from hdasym.data.pairs import SamplePairs
from hdasym.data.search import INITS, BestPartition, best_partition, check_request


class KernelKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Kernel k-means: the partition with the least sum of squares in kernel space.

    Parameters
    ----------
    n_clusters : int, default=2
    kernel : str or callable, default="linear"
        A kernel as in a scenario file, such as "polynomial(3, 1)" or "exp(-sqrt(dist2/d))".
        `median` stands for the training samples' median squared distance, as in
        "gaussian(1/median)". With "precomputed", `fit` takes the kernel matrix, and `predict` the
        kernel between new and training samples; there is then no `transform` or `score`.
        A callable takes two tables and returns their matrix, or two samples and returns a number.
    algorithm : {"hartigan", "lloyd"}, default="hartigan"
        Hartigan's single-point moves, or the steps 1 to 4 of Egashira, Yata and Aoshima. In high
        dimension Lloyd's steps seldom leave their start, as each point attracts its own centre.
    init : {"mixed", "k-means++", "random"} or array-like, default="mixed"
        How starts are drawn; "mixed" draws half each way. An array gives one start: `n_clusters`
        row numbers of X, or those rows themselves.
    n_init : "auto" or int, default="auto"
        The number of starts. "auto" makes at least 200, and goes on until the best partition has
        come up 10 times, up to 5,000; above 280 samples that ceiling falls as 1/N², to 20.
    random_state : None, int, RandomState or Generator, default=None

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Numbered in order of appearance, or in the order of the given starts.
    inertia_ : float
        The sum of squared distances to the cluster centres, in kernel space.
    n_starts_, n_hits_ : int
        The starts made, and how many of them ended in `labels_`.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The clusters' means; they are the centres only for the linear kernel. Absent for
        "precomputed".
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> KernelKMeans(2).fit_predict([[1], [2], [10], [11]]).tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        kernel: str | Callable[..., Any] = "linear",
        algorithm: str = "hartigan",
        init: str | ArrayLike = "mixed",
        n_init: str | int = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.algorithm = algorithm
        self.init = init
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of X, which is made dense if it is sparse. `y` is ignored."""
        self._check_parameters()
        values = validate_data(
            self, dense_with_nan(X), dtype=np.float64, order="C", copy=not self._precomputed
        )
        check_fits(len(values))
        check_request(len(values), self.n_clusters, self.algorithm)
        space = self._fit_space(values)
        best = best_partition(
            space,
            int(self.n_clusters),
            algorithm=self.algorithm,
            init=self.init if isinstance(self.init, str) else self._given_starts(values),
            n_starts=None if self.n_init == "auto" else int(self.n_init),
            rng=self._generator(),
        )
        self.labels_, self.inertia_ = best.labels, best.sum_of_squares(space)
        self.n_starts_, self.n_hits_ = best.starts, best.hits
        self._fit_centres(values, space, best)
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster whose centre in kernel space is nearest to each row of X."""
        return np.concatenate([self._costs(part).argmin(axis=1) for part in self._slices(X)])

    def transform(self, X: ArrayLike) -> Floats:
        """The distances in kernel space from each row of X to the centres."""
        return np.sqrt(self._squared_distances(X))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the sum of squared distances from the rows of X to their nearest centres."""
        return -float(self._squared_distances(X).min(axis=1).sum())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._precomputed
        return tags

    @property
    def _precomputed(self) -> bool:
        return self.kernel == "precomputed"

    def _check_parameters(self) -> None:
        def counts(value: object) -> bool:
            return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0

        rules = {
            "n_clusters": (counts(self.n_clusters), "a whole number, 1 or more"),
            "kernel": (isinstance(self.kernel, str) or callable(self.kernel), "text or a callable"),
            "algorithm": (self.algorithm in ("hartigan", "lloyd"), "'hartigan' or 'lloyd'"),
            "init": (not isinstance(self.init, str) or self.init in INITS, f"in {INITS} or rows"),
            "n_init": (self.n_init == "auto" or counts(self.n_init), "'auto' or 1 or more"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise InputError(f"{name} must be {rule}, got {getattr(self, name)!r}.")
        if not isinstance(self.init, str) and self.n_init not in ("auto", 1):
            raise InputError(f"init gives one start, so n_init={self.n_init} does not apply.")

    def _generator(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.Generator):
            return self.random_state
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _fit_space(self, values: Floats) -> KernelSpace:
        if self._precomputed:
            return KernelSpace.given(values)
        self._samples = values
        if callable(self.kernel):
            return KernelSpace.given(_call(self.kernel, values, values))
        pairs = SamplePairs(values)
        self._median = pairs.median
        return KernelSpace.of(self.kernel, pairs)

    def _given_starts(self, values: Floats) -> Ints:
        starts = np.asarray(self.init)
        if starts.shape == (self.n_clusters, values.shape[1]):
            matches = [np.flatnonzero((values == row).all(axis=1)) for row in starts]
            starts = np.array([rows[0] if len(rows) else -1 for rows in matches])
        if (
            starts.shape != (self.n_clusters,)
            or starts.dtype.kind not in "iu"
            or len(set(starts.tolist()) & set(range(len(values)))) < self.n_clusters
        ):
            raise InputError(
                f"init must be {self.n_clusters} distinct row numbers of X, or those rows: kernel "
                f"k-means starts from samples. Got {self.init!r}."
            )
        return starts.astype(np.intp)

    def _fit_centres(self, values: Floats, space: KernelSpace, best: BestPartition) -> None:
        members = best.labels[:, None] == np.arange(self.n_clusters)
        sizes = members.sum(axis=0)
        self._weights = members / np.maximum(sizes, 1)
        norms = (self._weights * (space.matrix @ self._weights)).sum(axis=0)
        ridges = space.ridge / np.maximum(sizes, 1)
        # The part of the ridge that all clusters share is kept apart: added in, it could round
        # away the differences between their norms.
        self._shared = ridges.min()
        self._norms = np.where(sizes > 0, norms + (ridges - self._shared), np.inf)
        self._n_features_out = self.n_clusters
        if not self._precomputed:
            self.cluster_centers_ = np.where(sizes[:, None] > 0, self._weights.T @ values, np.nan)
        elif hasattr(self, "cluster_centers_"):  # Left by a fit with another kernel.
            del self.cluster_centers_
        if best.cycled:
            message = "The steps cycled, as they can with an indefinite kernel."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if not sizes.all():
            message = "A cluster emptied. Use algorithm='hartigan', or more starts."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _slices(self, X: ArrayLike) -> list[Floats]:
        """New samples a few at a time, so that memory does not grow with their number."""
        check_is_fitted(self)
        values = validate_data(self, dense_with_nan(X), dtype=np.float64, order="C", reset=False)
        return np.array_split(values, len(values) // 256 + 1)

    def _between(self, rows: Floats, others: Floats) -> Floats:
        if callable(self.kernel):
            return _call(self.kernel, rows, others)
        return evaluate(self.kernel, SamplePairs(rows, others), self._median)

    def _costs(self, values: Floats) -> Floats:
        """Squared distances to the centres, less the terms that are the same for every centre."""
        cross = values if self._precomputed else self._between(values, self._samples)
        return np.asarray(self._norms - 2 * cross @ self._weights)

    def _squared_distances(self, X: ArrayLike) -> Floats:
        parts = [
            self._costs(part) + self._shared + self._between(part, part).diagonal()[:, None]
            for part in self._slices(X)
        ]
        return np.asarray(np.maximum(np.vstack(parts), 0))


def _has_distances(model: KernelKMeans) -> bool:
    if model._precomputed:
        raise AttributeError("distances need k(x, x), which a precomputed kernel does not give.")
    return True


# Not as decorators: scikit-learn wraps `transform` when the class is made, which would undo them.
for _method in ("transform", "fit_transform", "score"):
    setattr(KernelKMeans, _method, available_if(_has_distances)(getattr(KernelKMeans, _method)))


def _call(kernel: Callable[..., Any], rows: Floats, others: Floats) -> Floats:
    """The matrix of a callable kernel, which takes two tables (as for SVC) or two samples."""
    # A trial call tells which. Its second table must not be square, or the function x @ y of two
    # samples would accept both tables and return the shape of their matrix.
    trial = others[[0] * (3 if others.shape[1] == 2 else 2)]
    try:
        takes_tables = np.shape(kernel(others[:1], trial)) == (1, len(trial))
    except ValueError, TypeError:
        takes_tables = False
    matrix = (
        kernel(rows, others) if takes_tables else [[kernel(x, y) for y in others] for x in rows]
    )
    if np.shape(matrix) != (len(rows), len(others)) or not np.isfinite(matrix).all():
        raise InputError("kernel must give one finite number for each pair of samples.")
    return np.asarray(matrix, dtype=np.float64)
