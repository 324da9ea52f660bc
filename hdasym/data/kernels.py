"""Kernel matrices of real samples, and distances and coordinates in kernel space."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hdasym.algorithms.base import Floats, Ints, Kernels
from hdasym.common.errors import InputError
from hdasym.data.pairs import SamplePairs
lazy from hdasym.model.documents import at
lazy from hdasym.model.expressions import exact, timed_reading
lazy from hdasym.model.kernels import dist2, parse_kernel, xx, xy, yy
lazy from hdasym.model.sums import Sum

# Leaves room to add up all the entries.
_LARGEST_ENTRY = 1e290
# Kernels computed in single precision are right to about this share of their largest entry.
_ROUNDING = 1e-5


def evaluate(text: str, pairs: SamplePairs, median: float | None = None) -> Floats:
    """The kernel on all pairs. In `text`, `median` is the samples' median squared distance.

    The linear kernel is given as −‖x − y‖²/2, which has the same distances in kernel space and
    loses no digits far from the origin.
    """
    if is_linear(text):
        return pairs.dist2 / -2
    with at("kernel"), timed_reading():
        kernel = parse_kernel(text, {"median": exact(repr(median or pairs.median))})
    if kernel.expression == xy:
        return pairs.dist2 / -2
    values = {xx: pairs.xx, yy: pairs.yy, dist2: pairs.dist2}
    values |= {xy: pairs.xy} if kernel.expression.has(xy) else {}
    with np.errstate(all="ignore"), at("kernel"):
        values |= {z: pairs.sums(z.args[0]) for z in kernel.arguments if isinstance(z, Sum)}
        matrix = kernel.on_arrays(values, pairs.d)
    if not max(matrix.max(), -matrix.min()) < _LARGEST_ENTRY:
        raise InputError(
            f"the kernel {text} overflows or is undefined on these data. Take logs or "
            "standardise, scale it as in (xy/median)**3, and look for constant samples."
        )
    return matrix


def is_linear(text: str) -> bool:
    return text.strip().lower() == "linear"


def _refuse_distances(matrix: Floats, name: str) -> None:
    """Refuse a matrix whose total sum of squares in kernel space is negative, as no kernel's is."""
    excess = matrix.mean() - matrix.diagonal().mean()
    if excess > _ROUNDING * max(matrix.max(), -matrix.min()):
        raise InputError(
            f"{name} is larger between samples than on its diagonal, so these are distances, not "
            "similarities. For Euclidean distances D, the kernel -D**2/2 gives k-means."
        )


@dataclass(frozen=True)
class KernelSpace:
    """Samples in kernel space, given by their kernel matrix `matrix + ridge * I`.

    A narrow Gaussian kernel has ones on the diagonal and tiny entries elsewhere, which would be
    rounded away in sums. Such a diagonal is kept apart as the `ridge`.
    """

    matrix: Floats
    ridge: float = 0.0

    @classmethod
    def of(cls, text: str, pairs: SamplePairs) -> KernelSpace:
        """The samples under the kernel `text`, which is refused if it cannot tell them apart."""
        matrix = evaluate(text, pairs)
        if is_linear(text) or len(matrix) == 1:
            return cls(matrix)
        _refuse_distances(matrix, f"the kernel {text}")
        space = cls._with_ridge(matrix)
        narrow = space.ridge > 0 and np.mean(space.matrix.any(axis=1)) < 0.5
        if narrow or (pairs.dist2.any() and not space.ridge and not np.ptp(matrix)):
            raise InputError(
                f"the kernel {text} is {'0' if narrow else 'the same'} between these samples, "
                f"whose median squared distance is {pairs.median:g}. Scale it by that, as in "
                "gaussian(1/median)."
            )
        return space

    @classmethod
    def given(cls, matrix: Floats) -> KernelSpace:
        """The space of a user's own kernel matrix, which is left as it is."""
        if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
            raise InputError(f"a kernel matrix must be square, got shape {matrix.shape}.")
        if not np.abs(matrix - matrix.T).max() <= _ROUNDING * np.abs(matrix).max() < np.inf:
            raise InputError("a kernel matrix must be finite and symmetric, but this one is not.")
        _refuse_distances(matrix, "the kernel matrix")
        return cls._with_ridge((matrix + matrix.T) / 2)

    @classmethod
    def _with_ridge(cls, matrix: Floats) -> KernelSpace:
        """Move a constant diagonal into the ridge, in place, if it dwarfs the other entries."""
        diagonal = matrix.diagonal().copy()
        np.fill_diagonal(matrix, 0)
        if not np.ptp(diagonal) and 2 * max(matrix.max(), -matrix.min()) < diagonal[0]:
            return cls(matrix, float(diagonal[0]))
        np.fill_diagonal(matrix, diagonal)
        return cls(matrix)

    def __len__(self) -> int:
        return len(self.matrix)

    def kernels(self, subsets: Ints | None = None) -> Kernels:
        """The algorithms' input: the whole matrix, or a submatrix for each row of `subsets`."""
        if subsets is None:
            return Kernels(np.ascontiguousarray(self.matrix)[None], np.full(1, self.ridge), 0.0)
        batch = np.ascontiguousarray(self.matrix[subsets[:, :, None], subsets[:, None, :]])
        return Kernels(batch, np.full(len(batch), self.ridge), 0.0)

    def dist2(self, samples: Ints) -> Floats:
        """Squared distances in kernel space from `samples`, of any shape, to every sample."""
        diagonal = self.matrix.diagonal()
        squares = (diagonal[samples, None] + diagonal) - 2 * self.matrix[samples]
        if self.ridge:
            squares += 2 * self.ridge * (samples[..., None] != np.arange(len(self)))
        return squares

    def count_distinct(self, enough: int) -> int:
        """The number of distinct points, or `enough` if there are as many."""
        new: NDArray[np.bool_] = np.ones(len(self), dtype=bool)
        for count in range(enough):
            if not new.any():
                return count
            new &= self.dist2(np.array([new.argmax()]))[0] != 0
        return enough

    def coordinates(self, most: int = 1000) -> tuple[Floats, Floats]:
        """The first two principal components, and the share of the variance in each.

        The axes are those of at most `most` evenly spaced samples.
        """
        step = (len(self) - 1) // most + 1
        cross = self.matrix[:, ::step] - self.matrix[::step, ::step].mean(axis=0)
        cross -= cross.mean(axis=1, keepdims=True)
        values, vectors = np.linalg.eigh(cross[::step])
        total = values.sum() + self.ridge * (len(values) - 1)
        values, vectors = np.maximum(values[:-3:-1], 0), vectors[:, :-3:-1]
        # Eigenvalues this small are rounding error, and their axes are drawn flat.
        scale = np.sqrt(np.where(values > 1e-12 * values[0], values, np.inf))
        shares = (values + self.ridge) / total if total > 0 else np.zeros(2)
        return cross @ vectors / scale, shares
