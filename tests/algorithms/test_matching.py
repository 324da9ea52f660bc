import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from hdasym.algorithms.matching import misclustered


def test_the_largest_cell_need_not_be_matched():
    truth, labels = np.array([0, 0, 0, 0, 0, 1, 1]), np.array([[0, 0, 0, 1, 1, 0, 0]])
    assert misclustered(labels, truth).tolist() == [3]


@pytest.mark.parametrize("k", [1, 2, 3, 6, 40])
@pytest.mark.parametrize("clusters", [1, 3, 8, 50])
def test_misclustered_against_scipy(rng, k, clusters):
    truths, guesses = rng.integers(k, size=(50, 5 * k)), rng.integers(clusters, size=(50, 5 * k))
    labels = np.where(rng.random(guesses.shape) < rng.random((50, 1)), truths % clusters, guesses)
    for row, truth, wrong in zip(labels, truths, misclustered(labels, truths), strict=True):
        table = np.histogram2d(row, truth, (range(clusters + 1), range(k + 1)))[0]
        assert wrong == len(truth) - table[linear_sum_assignment(table, maximize=True)].sum()
