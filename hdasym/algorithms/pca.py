"""Two clusters from the sign of the first kernel principal component."""

import numpy as np

from hdasym.algorithms.base import TIE, Ints, Kernels, Partitions


def kernel_pca(kernels: Kernels, starts: Ints) -> Partitions:
    """Split by the sign of the centred kernel matrix's leading eigenvector.

    A point that scores zero joins the first point that does not. The ridge moves every eigenvalue
    alike, so it is left out.
    """
    centred = kernels.matrices - kernels.matrices.mean(axis=1, keepdims=True)
    centred -= centred.mean(axis=2, keepdims=True)
    scale = np.maximum(np.abs(centred).max(axis=(1, 2)), np.finfo(float).tiny)
    # No entry now exceeds 1, so taking 2 from each sends the constant vector below the rest.
    values, vectors = np.linalg.eigh(centred / scale[:, None, None] - 2)
    scores = vectors[:, :, -1]
    signs = np.sign(scores) * (np.abs(scores) * scale[:, None] > kernels.slack)
    first = np.take_along_axis(signs, (signs != 0).argmax(axis=1)[:, None], axis=1)
    tied = ((values[:, -1] - values[:, -2]) * scale <= kernels.slack) | (signs == 0).any(axis=1)
    return Partitions((signs * first < 0).astype(np.intp), TIE * tied)
