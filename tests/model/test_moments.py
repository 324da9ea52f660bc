"""The moments against dense matrices."""

import itertools

import numpy as np
import pytest

import hdasym
from hdasym.model.claims import quantity
from hdasym.model.finite import at_dimension
from hdasym.model.numbers import precision_for
from hdasym.theory.analysis import Analysis

CORRELATIONS = {
    "independent": lambda lag, b: 1.0 * (lag == 0),
    "phi": lambda lag, b: 0.3 ** np.cbrt(lag) * np.outer(b, b),
    "ar1(0.6)": lambda lag, b: 0.6**lag,
    "ar1(-0.5)": lambda lag, b: (-0.5) ** lag,
    "equal(0.3)": lambda lag, b: np.where(lag == 0, 1, 0.3),
}
KURTOSES = {"normal": 0, "t(6)": 3, "two_point(0.2)": 0.25, "two_point(0.5)": -2}
LAYOUTS = {(): (), (1,): (1,), ("d/4",): (150,), (2, 3, "d/2"): (2, 3, 300)}
D = 600


def build(rng, blocks, correlations, noise="normal"):
    lengths = [*LAYOUTS[blocks], D - sum(LAYOUTS[blocks])]
    lag = np.abs(np.subtract.outer(np.arange(D), np.arange(D)))
    b = np.sqrt(0.5 + np.arange(1, D + 1) / (D + 1))
    tables, means, covariances = [], [], []
    for correlation in correlations:
        mean, variance = rng.integers(1, 5, (2, len(lengths))).tolist()
        laws = {"correlation": correlation, "noise": noise}
        tables.append({"n": 2, "mean": mean, "variance": variance, **laws})
        root = np.sqrt(np.repeat(variance, lengths))
        means.append(np.repeat(mean, lengths))
        covariances.append(CORRELATIONS[correlation](lag, b) * np.outer(root, root))
    return hdasym.load({"blocks": blocks, "population": tables}), means, covariances


@pytest.mark.parametrize("blocks", LAYOUTS, ids=str)
def test_second_moments(rng, blocks):
    for laws in itertools.combinations_with_replacement(CORRELATIONS, 2):
        case, (mu, nu), (one, other) = build(rng, blocks, laws)
        with precision_for(D):
            m = at_dimension(case, D)
            found = m.dot(0, 1), m.delta(0, 1), m.trace(0), m.trace_product(0, 1)
            found += (m.quadratic(0, m.means[1]),)
        dense = mu @ nu, (mu - nu) @ (mu - nu), one.trace(), (one * other).sum(), nu @ one @ nu
        # Φ's sums use Simpson's rule along each diagonal.
        assert list(map(float, found)) == pytest.approx(dense, 1e-4 if "phi" in laws else 1e-10)


@pytest.mark.parametrize("correlation", CORRELATIONS)
@pytest.mark.parametrize("blocks", [(), ("d/4",)], ids=str)
def test_variance_of_the_squared_norm(rng, correlation, blocks):
    for noise, kurtosis in {**KURTOSES, "elliptical_t(8)": 0}.items():
        case, _, (sigma, _) = build(rng, blocks, [correlation] * 2, noise)
        columns = (np.linalg.cholesky(sigma) ** 2).sum(axis=0)
        dense = 2 * (sigma**2).sum() + kurtosis * columns @ columns
        if noise.startswith("elliptical"):  # E s⁴ = (ν − 2)/(ν − 4)
            dense = 1.5 * (dense + sigma.trace() ** 2) - sigma.trace() ** 2
        with precision_for(D):
            found = float(at_dimension(case, D).norm_variance(0))
        # With correlation the kurtosis term is right to leading order: ends of blocks are left out.
        assert found == pytest.approx(dense, 0.05 if kurtosis else 1e-4, abs=1e-6)


@pytest.mark.parametrize("blocks", LAYOUTS, ids=str)
def test_the_series_agree_with_the_finite_moments_far_out(rng, blocks):
    for correlation in CORRELATIONS:
        case, far = build(rng, blocks, [correlation] * 2)[0], 2**40
        with precision_for(far):
            m = at_dimension(case, far)
            finite = {"tr2": m.trace_product(0, 0), "mu_Sigma_mu": m.quadratic(0, m.means[0])}
        for kind, value in finite.items():
            order, c = Analysis(case).series(quantity(kind, 0)).terms[0]
            assert float(c) * far ** float(order.power) == pytest.approx(float(value), 1e-6)


@pytest.mark.parametrize("noise", ["t(4)", "t(3 + 1/d)", "elliptical_t(4 - 1/d)"])
def test_no_fourth_moment_means_an_infinite_variance(noise):
    derived = hdasym.derive({"population": [{"n": 2, "noise": noise}] * 2})
    assert (derived.limits["L_1"], derived.conditions["C_ii"]) == ("oo", False)
