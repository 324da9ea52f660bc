"""What hdasym is timed against. Each runs as its own process: baselines.py NAME REPLICATES."""

import sys

import numpy as np

D, N = 4096, 20
MEANS = np.repeat([1.0, 3.5], N // 2)[:, None]
DEVIATIONS = np.sqrt(np.repeat([11.0, 1.0], N // 2))[:, None]
TRUTH = np.arange(N) >= N // 2


def phi_factor():
    i = np.arange(1, D + 1)
    b = np.sqrt(0.5 + i / (D + 1))
    decay = 0.3 ** np.cbrt(np.arange(D))
    return np.linalg.cholesky(b[:, None] * decay[np.abs(i[:, None] - i)] * b)


def batched_kernel_kmeans(kernel):
    own = np.einsum("bii->bi", kernel)
    starts = [0, N // 2]
    labels = (own[:, None, starts] - 2 * kernel[:, :, starts]).argmin(axis=2)
    while True:
        members = np.eye(2)[labels]
        members /= np.maximum(members.sum(axis=1, keepdims=True), 1)
        pull = kernel @ members
        moved = ((members * pull).sum(axis=1, keepdims=True) - 2 * pull).argmin(axis=2)
        if (moved == labels).all():
            return labels
        labels = moved


def careful_numpy(replicates, rng):
    """Setting (a), quadratic kernel: a cached Cholesky factor, full vectors, batches of 100."""
    factor, failures = phi_factor(), 0
    for _ in range(replicates // 100):
        noise = (rng.standard_normal((100 * N, D)) @ factor.T).reshape(100, N, D)
        data = MEANS + DEVIATIONS * noise
        labels = batched_kernel_kmeans((data @ data.transpose(0, 2, 1)) ** 2)
        failures += (labels != TRUTH).any(axis=1).sum()
    return failures


def scikit_learn_loop(replicates, rng):
    """Setting (a), k-means: one data set and one fit at a time."""
    from sklearn.cluster import KMeans

    factor, failures = phi_factor(), 0
    for _ in range(replicates):
        data = MEANS + DEVIATIONS * (rng.standard_normal((N, D)) @ factor.T)
        failures += (KMeans(2, init=data[[0, N // 2]], n_init=1).fit_predict(data) != TRUTH).any()
    return failures


def only_normals(replicates, rng):
    """The 230 normal draws that a replicate needs, on one thread."""
    buffer = np.empty((1000, 230))
    for _ in range(replicates // 1000):
        rng.standard_normal(out=buffer)
    return 0


if __name__ == "__main__":
    baseline = {f.__name__: f for f in (careful_numpy, scikit_learn_loop, only_normals)}[
        sys.argv[1]
    ]
    print(baseline(int(sys.argv[2]), np.random.default_rng(0)))
