"""Populations given from Python."""

import numpy as np
import pytest
from scipy import stats
from simulation import brute

import hdasym
from hdasym import InputError, Source
from hdasym.simulation.custom import DataSampler

LEVEL = 1e-6


def test_explicit_moments_against_full_vectors(rng):
    root = brute.factor("ar1(0.8)", 6)
    sources = [
        Source.normal(2, np.ones(6), root @ root.T),
        Source.normal(2, np.zeros(6), [4, 4, 1, 1, 1, 1]),
        Source.normal(1, -np.ones(6), 2),
    ]
    classes = [
        {"n": 2, "mean": 1, "correlation": "ar1(0.8)"},
        {"n": 2, "variance": [4, 1]},
        {"n": 1, "mean": -1, "variance": 2},
    ]
    expected = brute.grams(rng, {"blocks": [2], "population": classes}, 6, 3000)
    assert brute.p_value(brute.drawn_grams(rng, DataSampler(sources), 3000), expected) > LEVEL


def test_a_normal_source_has_its_covariance(rng):
    covariance, n = np.array([[2, 1], [1, 3]]), 500_000
    errors = Source.normal(n, [5, -1], covariance).rows(rng) - [5, -1]
    squares = np.sum(errors @ np.linalg.inv(covariance) * errors)
    assert LEVEL / 2 < stats.chi2.cdf(squares, 2 * n) < 1 - LEVEL / 2


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_draw_function_gives_the_error_of_the_same_scenario(seed, offset):
    def noisy(mean):
        return Source(np.int64(4), lambda rng, n: offset + mean + rng.normal(size=(n, 20)))

    method = {"kernel": "gaussian", "algorithm": "ward"}
    (own,) = hdasym.simulate_data([noisy(0), noisy(0.9)], **method, seed=seed, jobs=1).rows
    setting = {**method, "population": [{"n": 4}, {"n": 4, "mean": 0.9}]}
    (known,) = hdasym.simulate(setting, [20], 20_000, seed=seed, jobs=1).rows
    table = [[rung.failures, rung.replicates - rung.failures] for rung in (own, known)]
    assert (own.d, own.replicates) == (20, 2000)
    assert stats.fisher_exact(table).pvalue > LEVEL


def test_a_function_is_only_asked_for_n_rows(rng):
    tables = rng.normal(size=(2, 5, 30)) + np.array([0, 9])[:, None, None]
    sources = [Source(3, lambda rng, n, x=x: rng.choice(x, n, replace=False)) for x in tables]
    assert hdasym.simulate_data(sources, 20, jobs=1).rows[0].failures == 0


def test_noise_that_is_rare_is_not_taken_for_none(seed):
    """One replicate in 50 has a point that lands on the other class."""
    jumpy = Source(2, lambda rng, n: 10.0 * (rng.random((n, 1)) < 0.01))
    still = Source(2, lambda rng, n: np.full((n, 1), 10.0))
    (rung,) = hdasym.simulate_data([jumpy, still], 3000, seed=seed, jobs=1).rows
    assert stats.binomtest(rung.failures, 3000, 1 - 0.99**2).pvalue > LEVEL


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Source.normal(3, [0, 0], np.eye(3)), "does not fit a mean of shape \\(2,\\)"),
        (lambda: Source.normal(3, [0, 0], [[1, 2], [2, 1]]), "negative eigenvalue -1"),
        (lambda: Source.normal(3, [0, 0], [[1e-9, 1e-10], [0, 1e-9]]), "must be symmetric"),
        (lambda: Source.normal(3, [0, np.nan], 1), "mean: expected finite numbers"),
        (lambda: Source.normal(3, [0, 0, 0], 1), "same for every class.*shape \\(3, 3\\)"),
        (lambda: Source.normal(2.5, [0, 0], 1), "a sample size, 1 or more"),
        (lambda: Source(3, np.eye(3)), "a function draw\\(rng, n\\)"),
        (lambda: Source(3, lambda rng, n: np.zeros((2, 2))), "must give 3 rows"),
        (lambda: Source(3, lambda rng, n: "data"), "expected an array of numbers"),
        (lambda: np.eye(2), "one hdasym.Source for each class"),
    ],
)
def test_bad_sources(make, words):
    with pytest.raises(InputError, match=words):
        hdasym.simulate_data([Source.normal(3, [0, 0], 1), make()], jobs=1)
