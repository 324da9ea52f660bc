from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom, norm
from sklearn.metrics import adjusted_rand_score

from hdasym.data import moments
from hdasym.data.agreement import adjusted_rand, cross_counts

ONE, OTHER = np.arange(8), np.arange(8, 20)


def squares(values):
    return cdist(values, values, "sqeuclidean")


def pilot(rng, delta, ratio=1.0, d=100):
    """Skewed noise. The first class has Σ = diag(9, 1, …, 1), the second `ratio` times that."""
    values = rng.exponential(size=(20, d)) - 1
    values[:, 0] *= 3
    values[OTHER] *= ratio**0.5
    values[OTHER] += (delta / d) ** 0.5
    return values


def test_the_trace_of_the_square_is_its_u_statistic(rng):
    x = rng.normal(size=(6, 4))
    terms = [((x[i] - x[j]) @ (x[k] - x[m])) ** 2 / 4 for i, j, k, m in permutations(range(6), 4)]
    assert moments.trace_of_square(squares(x)) == pytest.approx(np.mean(terms))


def test_the_estimates_are_unbiased_and_the_plug_in_is_not(rng):
    rows = []
    for values in (pilot(rng, delta=30) + 2 for _ in range(1000)):
        dist2, classes = squares(values), {"a": ONE, "b": OTHER}
        (pair,) = moments.separations("linear", values @ values.T, dist2, classes)
        traces = moments.trace(dist2[:8, :8]), moments.trace_of_square(dist2[:8, :8])
        plug_in = np.sum((values[ONE].mean(axis=0) - values[OTHER].mean(axis=0)) ** 2)
        rows.append([*traces, pair.Delta_k, pair.kappa_1, pair.kappa_star_1, pair.kappa_3, plug_in])
    truth = [108, 180, 30, 400, 508, 200 * (2 + 0.3**0.5), 30]
    z = np.abs(np.mean(rows, axis=0) - truth) / np.std(rows, axis=0) * len(rows) ** 0.5
    assert z[:-1].max() < 5.5 < z[-1]


@pytest.mark.parametrize(("delta", "ratio"), [(100, 1), (108, 2), (30, 2), (400, 1.5)])
def test_the_interval_covers_rho(rng, delta, ratio):
    rho, trials = 108 * (ratio - 1) / delta, 400
    ends = [
        moments.rho_interval(squares(pilot(rng, delta, ratio)), ONE, OTHER) for _ in range(trials)
    ]
    covered = sum(low <= rho <= (np.inf if high is None else high) for low, high in ends)
    assert covered >= binom.ppf(1e-6, trials, 0.95)
    if delta == 400:  # It is narrow enough to tell something.
        assert np.mean([high is not None and high < 1 for _, high in ends]) > 0.9


def test_the_margin_formula_against_all_triples(rng):
    dist2, expected = squares(pilot(rng, delta=40)), 0
    for own, other in ((ONE, OTHER), (OTHER, ONE)):
        margins = [dist2[x, z] - dist2[x, y] for x, y in permutations(own, 2) for z in other]
        expected += (len(own) - 1) * norm.cdf(-np.mean(margins) / np.std(margins)) / 20
    assert moments.margin_error(dist2, [ONE, OTHER]) == pytest.approx(expected)


@pytest.mark.parametrize("k", [2, 4, 6])
def test_agreement_against_scikit_learn(rng, k):
    truth, found = rng.integers(k, size=(2, 30))
    counts = cross_counts(truth, found, (k, k))
    assert adjusted_rand(counts) == pytest.approx(adjusted_rand_score(truth, found))


def test_the_trace_of_the_square_from_three_normal_samples_is_unbiased(rng):
    estimates = [
        moments.trace_of_square(squares(x)) for x in [2, 1, 1] * rng.normal(size=(4000, 3, 3))
    ]
    assert abs(np.mean(estimates) - 18) < 4 * np.std(estimates) / 4000**0.5
