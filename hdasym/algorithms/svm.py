"""The hard-margin support vector machine, for two classes.

Let p_1 and p_2 be the nearest points of the classes' convex hulls in kernel space. The score of x
is (‖x − p_1‖² − ‖x − p_2‖²)/‖p_1 − p_2‖². In high dimension each p_i is close to its class's
centre, so everything is computed as a change from the nearest-centre classifier. The ridge then
cancels exactly.

There is no such machine if the hulls meet, or if an indefinite kernel makes the quadratic
programme non-convex. Both new points then get the label −1, which is wrong.
"""

import numpy as np
lazy from scipy.optimize import nnls

from hdasym.algorithms import centroid
from hdasym.algorithms.base import TIE, Bools, Floats, Ints, Kernels, Partitions

_ROUNDED = 1e-9  # an eigenvalue or a gap this small, for its matrix, may be a rounded zero
_LEAST_CURVATURE = 1e-13  # given to flat directions, along which any weights will do
_CONSTRAINT_WEIGHT = 1e4  # its square balances the constraints' error against rounding


def plain(kernels: Kernels, new: Ints) -> Partitions:
    """Class 2 where the score is positive."""
    return _classify(kernels, new, corrected=False)


def corrected(kernels: Kernels, new: Ints) -> Partitions:
    """The score less (b_1/n_1 − b_2/n_2)/D, with D the squared distance between the centres."""
    return _classify(kernels, new, corrected=True)


def _classify(kernels: Kernels, new: Ints, *, corrected: bool) -> Partitions:
    training = np.delete(np.arange(new[0, 1] + 1), new[0])
    gram, ridge = kernels.matrices[:, training[:, None], training], kernels.ridge
    signs = np.where(training < new[0, 0], -1.0, 1.0)
    same_class = signs[:, None] == signs
    even = 1 / same_class.sum(axis=1)  # the weights that make the centres
    moved, convex = _changes_of_weight(gram, ridge, signs, even)

    def growth(form: Floats) -> Floats:
        """Each point's part in w′(form + ridge · I)w, less the same at even weights."""
        change = np.einsum("bij,bj->bi", form, 2 * even + moved) + ridge[:, None] * moved
        return np.asarray(moved * change)

    signed = gram * np.outer(signs, signs)
    centres_apart = signed @ even @ even + ridge * (even @ even)
    shrinkage = -growth(signed).sum(axis=1)  # D − ‖p_1 − p_2‖²
    # These scores are times ‖p_1 − p_2‖².
    scores = by_centres = -np.diff(centroid.costs(kernels, new))[:, :, 0]
    exists = convex & (centres_apart - shrinkage > _ROUNDED * np.abs(centres_apart) + kernels.slack)
    if corrected:
        scores = -np.diff(centroid.costs(kernels, new, corrected=True))[:, :, 0]
        share = shrinkage / np.where(exists, centres_apart, 1)
        scores = scores + (by_centres - scores) * share[:, None]
    towards = np.einsum("bxi,bi->bx", kernels.matrices[:, new[0, :, None], training], signs * moved)
    scores = scores + 2 * towards - (growth(gram * same_class) @ signs)[:, None]
    tied = exists & (np.abs(scores) <= kernels.slack).any(axis=1)
    return Partitions(np.where(exists[:, None], scores > kernels.slack, -1), TIE * tied)


def _changes_of_weight(
    gram: Floats, ridge: Floats, signs: Floats, even: Floats
) -> tuple[Floats, Bools]:
    """The weights of p_1 and p_2 less the even ones, and whether the programme is convex.

    If every point is a support vector, no bound binds and a linear system gives the weights.
    """
    members = np.array([signs < 0, signs > 0], float)
    basis = np.linalg.svd(members)[2][2:].T  # of the changes that keep each class's total
    if not basis.size:
        return np.zeros(gram.shape[:2]), np.ones(len(gram), bool)
    signed = gram * np.outer(signs, signs)
    curvatures, vectors = np.linalg.eigh(basis.T @ signed @ basis)
    curvatures += ridge[:, None]
    convex = curvatures[:, 0] >= -_ROUNDED * np.abs(gram).max(axis=(1, 2))
    directions = basis @ vectors
    slopes = np.einsum("bi,bij->bj", signed @ even, directions)
    unit = np.abs(np.hstack([curvatures, slopes])).max(axis=1, keepdims=True)
    unit[unit == 0] = 1
    curvatures, slopes = np.maximum(curvatures / unit, _LEAST_CURVATURE), slopes / unit
    moved = -np.einsum("bij,bj->bi", directions, slopes / curvatures)
    for b in np.flatnonzero(convex & (even + moved < 0).any(axis=1)):
        # The programme as non-negative least squares. Two heavy rows keep the totals at 1.
        roots = np.sqrt(curvatures[b])
        design = np.vstack([_CONSTRAINT_WEIGHT * members, (directions[b] * roots).T])
        target = np.r_[_CONSTRAINT_WEIGHT, _CONSTRAINT_WEIGHT, -slopes[b] / roots]
        weights = nnls(design, target, maxiter=50 * len(even))[0]
        moved[b] = weights / (members @ weights @ members) - even
    return moved * convex[:, None], convex
