import numpy as np
import pytest
from scipy import stats
from sklearn.metrics.pairwise import rbf_kernel

from hdasym import InputError
from hdasym.spectrum.ensembles import gaussian_kernel, ginibre, wishart, wishart_eigenvalues

LEVEL = 1e-8


@pytest.mark.parametrize(("n", "p"), [(6, 3), (3, 5)])
def test_fast_eigenvalues_against_full_matrices(n, p, rng):
    full = np.linalg.eigvalsh([wishart(n, p, rng=rng) for _ in range(2000)])[:, -3:]
    fast = np.array([wishart_eigenvalues(n, p, rng=rng) for _ in range(2000)])
    wrong = np.array([wishart_eigenvalues(n + 1, p, rng=rng) for _ in range(2000)]) * (n + 1) / n
    assert np.count_nonzero(fast[0]) == 3
    assert stats.ks_2samp(full, fast[:, -3:]).pvalue.min() > LEVEL
    assert stats.ks_2samp(full, wrong[:, -3:]).pvalue.min() < LEVEL


def test_ginibre_entries_are_standard_normal(rng):
    matrix = ginibre(40, 50, rng=rng)
    assert matrix.shape == (40, 50)
    assert stats.kstest(matrix.ravel(), "norm").pvalue > LEVEL


def test_kernel_against_scikit_learn_and_far_from_the_origin(rng):
    points = rng.integers(-5, 5, (8, 3)).astype(float)
    assert gaussian_kernel(points + 1e9, 0.1) == pytest.approx(rbf_kernel(points, gamma=0.1))


def test_bad_arguments(rng):
    with pytest.raises(InputError, match="beta must be positive"):
        gaussian_kernel([[0], [1]], 0)
    with pytest.raises(InputError, match="needs a row and a column, got 0 × 3"):
        wishart(0, 3, rng=rng)
