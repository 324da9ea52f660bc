"""The paper's theorems as plain Hypothesis properties, to read and to copy.

The conditions are written out here, so these tests use hdasym's simulation and none of its
analysis. A class has n points, whose d coordinates are independent and normal, all with one mean
and one variance. So Δ = d (mean_1 − mean_2)² and tr Σ = d · variance.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

import hdasym


class Class(NamedTuple):
    n: int
    mean: Fraction
    variance: Fraction


def halves(low, high):
    """Exact numbers, so that a case on a condition's boundary is known to be on it."""
    return st.integers(int(2 * low), int(2 * high)).map(lambda k: Fraction(k, 2))


classes = st.builds(Class, n=st.integers(2, 6), mean=halves(-2, 2), variance=halves(0.5, 6))
simulated = settings(
    deadline=None, phases=[Phase.generate, Phase.shrink], report_multiple_bugs=False
)


def misclustering_rates(one, other, dims, kernel="linear", replicates=20):
    """At each d, the mean share of points that kernel k-means puts in the wrong cluster."""
    tables = [{key: str(x) for key, x in each._asdict().items()} for each in (one, other)]
    scenario = {"kernel": kernel, "population": tables}
    return [hdasym.simulate(scenario, [d], replicates, jobs=1).rows[0].misclustered for d in dims]


def linear_rho(one, other):
    """Δ_Σ/Δ. Condition (2) says that it is below 1."""
    return abs(one.variance - other.variance) / (one.mean - other.mean) ** 2


@simulated
@given(classes, classes)
def test_theorem_1_and_its_converse(one, other):
    assume(one.mean != other.mean and linear_rho(one, other) != 1)
    rates = misclustering_rates(one, other, [2**40, 2**80])
    if linear_rho(one, other) < 1:
        assert rates == [0, 0]
    else:
        assert min(rates) >= 1 / (one.n + other.n)


@settings(simulated, max_examples=25)
@given(st.integers(2, 6), st.integers(3, 30), halves(0, 1.5))
def test_under_theorem_1_the_rate_falls_as_d_grows(n, k, excess):
    """The means are 1/k apart, so Δ and the noise √d are of one size at d = k⁴."""
    one, other = Class(n, 0, 1), Class(n, Fraction(1, k), 1 + excess / k**2)
    assume(linear_rho(one, other) <= 1 / 2)
    dims = [k**4, 10 * k**4, 2500 * k**4]
    low, middle, high = misclustering_rates(one, other, dims, replicates=200)
    assert low > middle > high == 0


def delta_k(one, other, r):
    """The limit of Δ_k/d^r for the kernel (x·y + ξ)^r. Condition (C-iii) says it is positive."""
    return (one.mean**r - other.mean**r) ** 2


def polynomial_rho(one, other, r):
    """The limit of |β_1 − β_2|/Δ_k. Condition (5) says that it is below 1."""
    beta_1, beta_2 = ((x.mean**2 + x.variance) ** r - x.mean ** (2 * r) for x in (one, other))
    return abs(beta_1 - beta_2) / delta_k(one, other, r)


@simulated
@given(classes, classes, st.integers(2, 4), st.integers(0, 10))
def test_theorem_2_and_its_converse(one, other, r, xi):
    assume(delta_k(one, other, r) > 0 and polynomial_rho(one, other, r) != 1)
    rates = misclustering_rates(one, other, [2**60, 2**80], f"polynomial({r}, {xi})")
    if polynomial_rho(one, other, r) < 1:
        assert rates == [0, 0]
    else:
        assert min(rates) >= 1 / (one.n + other.n)


def gram_matrix(scenario, d):
    """One draw, with the points in random order, taken from the data that a clusterer gets."""
    seen = []

    def keep(data):
        seen.append(data @ data.T)
        return np.zeros(len(data))

    hdasym.simulate(scenario, [d], replicates=1, clusterer=keep, jobs=1)
    return seen[-1]


def spike_is_small(power):
    """Condition (C-ii), tr Σ²/d² → 0, when one coordinate has the variance d^power."""
    return power < 1


@settings(simulated, max_examples=30)
@given(classes, classes, st.integers(1, 3), halves(0, 1))
def test_proposition_1(one, other, r, power):
    """Every entry of the kernel matrix is its κ + o_P(Δ_k)."""
    assume(delta_k(one, other, r) > 0)
    d, spike = 2**80, f"d**({power})"
    tables = [
        {"n": x.n, "mean": str(x.mean), "variance": [spike, str(x.variance)]} for x in (one, other)
    ]
    entries = (gram_matrix({"blocks": [1], "population": tables}, d) / d) ** r
    _, means, variances = np.array([one] * one.n + [other] * other.n, float).T
    kappas = (np.outer(means, means) + np.diag(variances + float(d ** (power - 1)))) ** r
    error = np.abs(np.sort(entries, axis=None) - np.sort(kappas, axis=None)).max()
    assert (error < delta_k(one, other, r) / 10_000) == spike_is_small(power)


MUTATIONS = {
    "Δ_Σ < 2Δ": (test_theorem_1_and_its_converse, linear_rho, lambda f, *x: f(*x) / 2),
    "Δ_Σ < Δ/2": (test_theorem_1_and_its_converse, linear_rho, lambda f, *x: f(*x) * 2),
    "Δ_Σ < 4Δ": (
        test_under_theorem_1_the_rate_falls_as_d_grows,
        linear_rho,
        lambda f, *x: f(*x) / 4,
    ),
    "ρ < 3": (test_theorem_2_and_its_converse, polynomial_rho, lambda f, *x: f(*x) / 3),
    "ρ < 1/3": (test_theorem_2_and_its_converse, polynomial_rho, lambda f, *x: f(*x) * 3),
    "(2) for (5)": (test_theorem_2_and_its_converse, polynomial_rho, lambda f, a, b, r: f(a, b, 1)),
    "any spike": (test_proposition_1, spike_is_small, lambda f, power: True),
    "no spike": (test_proposition_1, spike_is_small, lambda f, power: power == 0),
}


@pytest.mark.parametrize("name", MUTATIONS)
def test_a_property_fails_when_its_condition_is_changed(monkeypatch, name):
    test, condition, change = MUTATIONS[name]
    monkeypatch.setitem(globals(), condition.__name__, lambda *x: change(condition, *x))
    with pytest.raises(AssertionError):
        test()
