"""Scored replicates against the same draws in mpmath."""

from fractions import Fraction

import numpy as np
import pytest
from algorithms import plain
from simulation.brute import experiment, grams_of
from simulation.precise import tally

import hdasym
from hdasym.algorithms.registry import ALGORITHMS
from hdasym.simulation import rounding
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment


def case(kernel, algorithm, mean, gap, variance=1, **keys):
    classes = [{"n": 3, "mean": mean}, {"n": 3, "mean": f"{mean} + {gap}", "variance": variance}]
    return {"kernel": kernel, "algorithm": algorithm, "population": classes, **keys}


CLOSE = "1.5*d**(-1/4)"  # a gap of the noise's own size, so that every digit of the noise counts
# Kernel, log2(d), common mean, gap: floats would get these wrong, and all must be scored.
HARD = {
    "degree 40": ("polynomial(40)", 30, 1, CLOSE),
    "degree 40 at huge d": ("polynomial(40, d)", 60, 1, "1e6*d**(-1/4)"),
    "common mean": ("linear", 40, "1e9", CLOSE),
    "common mean, quadratic": ("polynomial(2)", 10, "1e9", CLOSE),
    "common mean, cosine": ("cosine", 10, "1e9", CLOSE),
    "common mean of 1e100": ("gaussian", 10, "1e100", CLOSE),
    "narrow Gaussian": ("gaussian(1/sqrt(d))", 12, 0, CLOSE),
    "very wide Gaussian": ("gaussian(1e-200/d)", 20, 0, CLOSE),
    "tiny gap beside a huge diagonal": ("linear", 1000, 1, CLOSE),
    "Laplace at huge d": ("laplace", 1000, 1, CLOSE),
    "sum of kernels": ("gaussian(1/sqrt(d)) + 1e-55*xy/d", 12, 0, CLOSE),
    "saturated tanh": ("sigmoid(10/d)", 8, 2, CLOSE),
    "saturated erf": ("erf(2*xy/d)", 8, -2, CLOSE),
    "sine of a huge argument": ("sin(xy/d)", 70, "1e9", "1e-9"),
    "a degree of d": ("(1 + xy/d**2)**d", 40, 0, CLOSE),
    "terms that change no distance": ("xy + 1e30*(xx**2 + yy**2)", 10, 0, CLOSE),
}
# Here rounding does decide some replicates, or all. They must not be scored wrongly.
HOPELESS = {
    "degree 40 at small d": ("polynomial(40)", 3, 0, 1, 3),
    "very narrow Gaussian": ("gaussian(1)", 8, 0, CLOSE, 1),
    "sum of narrow Gaussians": ("gaussian(2) + gaussian(3)", 7, 0, CLOSE, 1),
    "steep exponential": ("exponential(10)", 5, 0, 1, 2),
    "noise lost beside the spreads": ("linear", 400, 0, 0.3, 2),
    "tanh at its limit": ("sigmoid(1)", 9, 1, CLOSE, 1),
    "a base lost in a sum": ("log(1 + gaussian(0.1/sqrt(d)))", 22, 0, CLOSE, "1 + 20/sqrt(d)"),
    "a negative ridge": ("-gaussian(40/d)", 6, 0, 1, 1),
}


def random_start(algorithm):
    return {"start": "random"} if ALGORITHMS[algorithm].uses_starts else {}


def replicates_for(algorithm):
    return 2 if algorithm == "kernel_pca" else 8  # mpmath's eigenvectors are slow


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", HARD)
def test_hard_cases_are_scored_and_right(seed, name, algorithm):
    kernel, exponent, mean, gap = HARD[name]
    setting = case(kernel, algorithm, mean, gap)
    trial = experiment(setting, 2**exponent, seed=seed)
    wrong, unscored = tally(trial, replicates_for(algorithm), 1500)
    assert wrong == 0
    assert unscored <= 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", HOPELESS)
def test_what_rounding_decides_is_not_scored(seed, name, algorithm):
    kernel, exponent, *classes = HOPELESS[name]
    setting = case(kernel, algorithm, *classes, **random_start(algorithm))
    trial = experiment(setting, 2**exponent, seed=seed)
    assert tally(trial, replicates_for(algorithm), 5000)[0] == 0


def test_a_tie_of_many_madd_gaps_is_not_scored():
    """Among these draws is a tie that comes out alike, and wrong, from either end."""
    setting = case("gaussian(1)", "madd", 0, CLOSE)
    assert tally(experiment(setting, 2**8, seed=5), 8, 5000)[0] == 0


def test_without_the_rounding_check_some_answers_are_wrong(seed, monkeypatch):
    monkeypatch.setattr(
        rounding.RoundingCheck, "passed", lambda self, draw, starts, found: found.valid
    )
    setting = case("linear", "single", 0, 0.3, 2)
    assert tally(experiment(setting, 2**400, seed=seed), 40, 1500)[0] > 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "kernel", ["linear", "polynomial(6, 1)", "gaussian", "laplace", "energy", "sigmoid"]
)
def test_ordinary_cases_are_scored(seed, kernel, algorithm):
    for d in (16, 2**10, 2**40):
        rung = measure(experiment(case(kernel, algorithm, 0.5, 0.5, 1.5), d, seed=seed), 200)
        assert rung.unscored <= 2


@pytest.mark.parametrize("d", [2**12, 2**100, 2**1000])
def test_a_narrow_gaussian_separates_what_k_means_does(seed, d):
    for variance, failures in ((1.5, 0), (2.5, 100)):
        rung = measure(experiment(case("gaussian(1)", "lloyd", 0, 1, variance), d, seed=seed), 100)
        assert (rung.replicates, rung.failures) == (100, failures)


def test_entries_that_are_not_numbers_are_not_scored(seed):
    rung = measure(experiment(case("log(xy)", "lloyd", 0.01, 0.01), 16, seed=seed), 100)
    assert rung.unscored > 90
    assert rung.upper > 0.9


@pytest.mark.parametrize("algorithm", ["lloyd", "hartigan"])
@pytest.mark.parametrize("degree", [1, 3, 40, 120])
def test_ties_of_discrete_data_against_exact_fractions(seed, algorithm, degree):
    sources = tuple(
        hdasym.Source(4, lambda rng, n, p=p: rng.random((n, 9)) < p) for p in (0.3, 0.6)
    )
    setting = {"kernel": f"xy**{degree}", "algorithm": algorithm, "population": [{"n": 4}] * 2}
    trial = Experiment(hdasym.load(setting), 9, seed, sources=sources)
    draw, starts, outcomes, scored = next(next(trial.chunks(60)).batches())
    matrices = np.rint(grams_of(trial.drawn_by, draw)).astype(int).tolist()
    for b in np.flatnonzero(scored):
        exact = [[Fraction(x) ** degree for x in row] for row in matrices[b]]
        assert outcomes.answers[b].tolist() == plain.run(algorithm, exact, starts[b])
    assert degree >= 40 or (scored.all() and outcomes.events.any())


def test_classes_without_noise_are_scored():
    classes = [{"n": 3, "variance": 0}, {"n": 3, "variance": 0, "mean": 1}]
    for algorithm in ("lloyd", "hartigan", "single"):
        setting = {"algorithm": algorithm, "population": classes, **random_start(algorithm)}
        assert measure(experiment(setting, 10), 50).replicates == 50
