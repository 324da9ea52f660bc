"""A user's function of the kernel matrix, or estimator, as an algorithm like the built-in ones.

At d = 2^100 a kernel's entries may overflow, and the differences that decide may be lost beside
what all entries share. So the function gets the matrix scaled to a largest entry of 1, and centred
too if that does not change its answers. Trial matrices show which holds.
"""

import random
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, override

import numpy as np
lazy from sklearn.base import clone

from hdasym.algorithms.base import Bools, Floats, Ints, Kernels, Partitions, renumbered
from hdasym.algorithms.replicates import Algorithm, Sizes, Uniforms
from hdasym.common.errors import FunctionFailed, InputError

# A function f(kernel_matrix, n_clusters) that gives labels, or an estimator with `fit_predict`.
type Function = Callable[[Floats, int], Any] | Any

# A ridge larger than this many times the other entries is cut down, as it would take their digits.
# That changes the shape of the distances' roots by about a millionth.
MOST_RIDGE = 2.0**20
# Rounding and artificial errors must not make a squared distance negative, as its root is often
# taken. So the diagonal is raised by any such small deficit, and by a little more.
_MOST_DEFICIT, _LEAST_RIDGE = 1e-6, 2.0**-48
_TRIALS, _TRIAL_POINTS = 24, 40
_SCALES = (2.0**-20, 2.0**20)  # powers of 4, which change no digit of an entry or of its root
_BY_ROUNDING = 2  # this many changed answers may come from a near-tie
_GLOBAL_SEEDS = threading.Lock()


@dataclass(frozen=True)
class OwnAlgorithm(Algorithm):
    """A user's function. Its `starts` are seeds, for its own randomness and to shuffle the points.

    `name` ends in a bracket, so it is never that of a built-in algorithm.
    """

    name: str = ""
    meets_harmless_ties = False

    @override
    def starts(self, uniform: Uniforms, sizes: Sizes, batch: int, *, random: bool = False) -> Ints:
        return np.repeat((2**31 * uniform((batch, 1))).astype(np.intp), len(sizes), axis=1)


def as_method(given: str | Function, sizes: Sizes) -> str | OwnAlgorithm:
    """A name as it is, or a function as an algorithm."""
    return given if isinstance(given, str) else own_algorithm(given, sizes)


def own_algorithm(function: Function, sizes: Sizes) -> OwnAlgorithm:
    """The function as an algorithm, once trials on about these sizes have shown it suitable."""
    name, k = _name(function), len(sizes)
    labelling = _Labelling(name, _as_function(function, name, k))
    trials = list(map(_gaussian_kernel, trial_data(sum(sizes), k)))
    with keeping_global_seeds(), warnings.catch_warnings(action="ignore"):
        answers = [labelling(x, k, seed) for seed, x in enumerate(trials)]

        def changes(change: Callable[[Floats], Floats]) -> Iterator[bool]:
            for seed, (matrix, before) in enumerate(zip(trials, answers, strict=True)):
                same = False
                with suppress(FunctionFailed):
                    same = not disagreement(before, labelling(change(matrix), k, seed))
                yield not same

        if any(changes(np.copy)):
            raise InputError(
                f"algorithm: {name} gave two answers for one matrix, so rounding could not be told "
                "from chance. Draw from np.random, which is seeded for each replicate, as in "
                "np.random.default_rng(np.random.randint(2**31))."
            )
        for scale in _SCALES:
            if (count := sum(changes(partial(np.multiply, scale)))) > _BY_ROUNDING:
                raise InputError(
                    f"algorithm: the answer of {name} changed in {count} of {_TRIALS} trials when "
                    "the kernel matrix was scaled, as it is here. Make any threshold relative to "
                    "the matrix, and put any bandwidth in the scenario's kernel. Or use "
                    "clusterer=, which gets data on the true scale."
                )
        by_distances = not any(changes(_centred))
    run = replace(labelling, centres=by_distances).run
    return OwnAlgorithm(run, by_distances=by_distances, name=name)


def whole_matrices(kernels: Kernels, *, centred: bool) -> Floats:
    """What a user's function receives: the ridge added, and each matrix with a largest entry 1."""
    most, identity = MOST_RIDGE * _largest(kernels.matrices), np.eye(kernels.matrices.shape[1])
    ridge = np.clip(kernels.ridge[:, None, None], -most, most)
    matrices = kernels.matrices + ridge * identity
    matrices /= _largest(matrices)
    deficit = -_squared_distances(matrices).min(axis=(1, 2), keepdims=True)
    matrices += (_LEAST_RIDGE + deficit * (deficit < _MOST_DEFICIT)) * identity
    matrices = _centred(matrices) if centred else matrices
    return np.asarray(matrices / _largest(matrices))


def has_distances(kernels: Kernels) -> Bools:
    """For each matrix, whether a user's function would find no squared distance negative."""
    return np.asarray(
        _squared_distances(whole_matrices(kernels, centred=False)).min(axis=(1, 2)) >= 0
    )


def _largest(matrices: Floats) -> Floats:
    largest = np.abs(matrices).max(axis=(1, 2), keepdims=True)
    return np.where(largest > 0, largest, 1)


def _squared_distances(matrices: Floats) -> Floats:
    """Between each two points, in kernel space."""
    own = np.diagonal(matrices, axis1=-2, axis2=-1)[..., None]
    return np.asarray(own + own.mT - 2 * matrices)


def _centred(matrices: Floats) -> Floats:
    """The kernel matrices of the points less their mean in kernel space."""
    means = matrices.mean(axis=-1, keepdims=True)
    means -= means.mean(axis=-2, keepdims=True) / 2
    return np.asarray(matrices - (means + means.mT))


@dataclass(frozen=True, eq=False)
class _Labelling:
    """The calls to one function, with its faults reported under its name."""

    name: str
    function: Callable[[Floats, int], Any]
    centres: bool = False

    def run(self, kernels: Kernels, seeds: Ints) -> Partitions:
        """The points are shuffled, so that their order cannot give the classes away."""
        matrices = whole_matrices(kernels, centred=self.centres)
        labels = np.empty(matrices.shape[:2], np.intp)
        with keeping_global_seeds():
            for b, seed in enumerate(seeds[:, 0].tolist()):
                order = np.random.default_rng(seed).permutation(labels.shape[1])
                labels[b, order] = self(matrices[b, order[:, None], order], seeds.shape[1], seed)
        return Partitions(renumbered(labels), np.zeros(len(labels), np.intp))

    def __call__(self, matrix: Floats, k: int, seed: int) -> Ints:
        call = partial(self.function, matrix.copy(), k)
        given = f"a kernel matrix of shape {matrix.shape}, with n_clusters = {k}"
        return labels_of(call, seed, len(matrix), f"algorithm: {self.name}", given)


def labels_of(call: Callable[[], Any], seed: int, n: int, who: str, given: str) -> Ints:
    """The n labels that a user's code gives, counting from 0. Use under `keeping_global_seeds`."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        labels = np.asarray(call())
        numbers = np.unique(labels, return_inverse=True)[1]
    except Exception as error:
        raise FunctionFailed(f"{who} raised {error!r} on {given}.") from error
    if labels.shape != (n,):
        raise FunctionFailed(
            f"{who} must give one label for each of the {n} rows, but gave an array of shape "
            f"{labels.shape}."
        )
    if labels.dtype.kind == "f" and not np.array_equal(labels, labels.round()):
        raise FunctionFailed(f"{who} must give labels, but gave fractions or NaN on {given}.")
    return np.asarray(numbers)


@contextmanager
def keeping_global_seeds() -> Iterator[None]:
    """Put back the global generators, on which most randomised code draws, after the block."""
    with _GLOBAL_SEEDS:
        of_numpy, of_python = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(of_numpy)  # noqa: NPY002
            random.setstate(of_python)


def disagreement(one: Ints, other: Ints) -> float:
    """The share of pairs that are together in just one of two partitions."""
    return float(np.mean((one[:, None] == one) != (other[:, None] == other)))


def trial_data(n: int, k: int) -> list[Floats]:
    """Small data sets of k classes, from pure noise to clear classes.

    In every other set a few columns carry the classes, and the columns differ in scale.
    """
    rng, sets, n = np.random.default_rng(0), [], min(n, _TRIAL_POINTS)
    for i in range(_TRIALS):
        centres, noise = rng.normal(size=(k, n)) * i / _TRIALS, rng.normal(size=(n, n))
        if i % 2:
            centres[:, 0], centres[:, 1:] = 12 * np.arange(k), 0
            noise[:, 1:] *= 0.1 if i % 4 == 1 else 1
        sets.append(centres[np.arange(n) * k // n] + noise)
    return sets


def _gaussian_kernel(data: Floats) -> Floats:
    """A matrix that any function should take: it is positive definite, with positive entries."""
    squares = ((data[:, None] - data) ** 2).sum(axis=2)
    lengths = np.linalg.norm(data, axis=1) ** 0.25  # so that the diagonal is not constant
    return np.asarray(np.exp(-squares / squares.mean()) * np.outer(lengths, lengths))


def _name(function: Function) -> str:
    if isinstance(function, partial):
        values = [*map(repr, function.args), *(f"{k}={v!r}" for k, v in function.keywords.items())]
        text = f"{_name(function.func).partition('(')[0]}({', '.join(values)})"
    elif hasattr(function, "get_params") and not isinstance(function, type):
        text = repr(function)
    else:
        text = getattr(function, "__name__", type(function).__name__)
    return " ".join(text.split()) + "()" * (not text.endswith(")"))


def _as_function(given: Any, name: str, k: int) -> Function:
    if isinstance(given, type):
        raise InputError(f"algorithm: give an instance, as in {given.__name__}(...).")
    if not (hasattr(given, "fit_predict") and hasattr(given, "get_params")):
        if callable(given):
            return given
        raise InputError(
            "algorithm: expected a name, a function f(kernel_matrix, n_clusters) or a scikit-learn "
            f"estimator with fit_predict, got {given!r:.60}."
        )
    settings = [(key.rpartition("__")[2], x) for key, x in given.get_params().items()]
    inputs = [(key, x) for key, x in settings if isinstance(x, str) and x.startswith("precomputed")]
    if not inputs:
        raise InputError(
            f"algorithm: {name} takes data, not a kernel matrix or distances. Set its kernel, "
            'affinity or metric to "precomputed", or pass it as clusterer=.'
        )
    for count in (x for key, x in settings if key == "n_clusters" and x not in (None, k)):
        raise InputError(
            f"algorithm: {name} makes {count} clusters, but there are {k} classes. Set n_clusters."
        )
    takes_kernel = inputs[0] in (("kernel", "precomputed"), ("affinity", "precomputed"))
    return partial(_fit_predict, given, takes_kernel)


def _fit_predict(estimator: Any, takes_kernel: bool, matrix: Floats, k: int) -> Any:
    """An unset `random_state` draws on NumPy's global generator, which is seeded."""
    if not takes_kernel:
        matrix = np.sqrt(np.maximum(_squared_distances(matrix), 0))
    return clone(estimator).fit_predict(matrix)
