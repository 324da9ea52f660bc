"""How many clusters a table holds."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform

from hdasym.results.spectrum_count import Count


def count_clusters(data: ArrayLike, *, method: str = "lifetime", seed: int = 0) -> Count:
    """The count with the widest gap in the spectrum of a locally scaled Gaussian kernel."""
    distances = squareform(pdist(np.asarray(data, dtype=float)))
    reach = np.sort(distances, axis=1)[:, min(5, len(distances) - 1)]
    reach = np.maximum(reach, np.quantile(reach, 0.75))
    kernel = np.exp(-(distances**2) / np.outer(reach, reach))
    degree = np.sqrt(kernel.sum(axis=1))
    rates = 1 - np.linalg.eigvalsh(kernel / np.outer(degree, degree))[::-1][:21]
    gaps = np.diff(np.log(rates + 3e-4))[1:]
    return Count(int(gaps.argmax()) + 2 if gaps.max() > 1 else 1)
