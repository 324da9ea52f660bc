import mpmath
import numpy as np
import pytest
import sympy
from scipy import stats

from hdasym.spectrum import law
from hdasym.spectrum.marchenko_pastur import marchenko_pastur
from hdasym.spectrum.moments import RATIO, N, P, density_moment, wishart_limit, wishart_moment

RATIOS = [0.001, 0.25, 1, 1.001, 4, 100]


@pytest.mark.parametrize("ratio", RATIOS)
def test_cdf_against_quadrature_of_the_density(ratio):
    low, high = marchenko_pastur.edges(ratio)
    for x in np.linspace(low, high, 6):
        mass = float(mpmath.quad(lambda t: float(law.density(float(t), ratio)), [low, x]))
        expected = marchenko_pastur.atom(ratio) + mass
        assert marchenko_pastur.cdf(x, ratio) == pytest.approx(expected, abs=1e-6)


def test_the_atom_at_ratio_four():
    frozen = marchenko_pastur(4)
    assert frozen.cdf([-1e-9, 0, 0.1, 1, 9]).tolist() == [0, 0.75, 0.75, 0.75, 1]
    assert frozen.ppf([0, 0.5, 0.75, 1]).tolist() == [0, 0, 0, 9]
    assert frozen.sf([-1e-9, 0, 9]).tolist() == [1, 0.25, 0]
    assert frozen.support() == (0, 9)
    assert frozen.pdf([0, 0.5]).tolist() == [0, 0]


def test_no_nan_at_zero_for_ratio_one():
    assert marchenko_pastur.pdf(0, 1) == marchenko_pastur.cdf(0, 1) == 0


def test_scipy_conventions():
    frozen = marchenko_pastur(4, loc=2, scale=3)
    assert (frozen.mean(), frozen.var(), frozen.support()) == (5, 36, (2, 29))
    assert frozen.cdf(2) == 0.75
    assert np.isnan(marchenko_pastur.pdf(1, -1))
    assert marchenko_pastur.cdf([[1], [2]], [0.5, 1, 2]).shape == (2, 3)


@pytest.mark.parametrize("ratio", RATIOS)
def test_quantiles_invert_the_cdf(ratio):
    q = np.linspace(marchenko_pastur.atom(ratio), 1, 7)[1:-1]
    assert marchenko_pastur.cdf(marchenko_pastur.ppf(q, ratio), ratio) == pytest.approx(q)


def test_draws_follow_the_law_atom_included(rng):
    draws = marchenko_pastur.rvs(2, size=20_000, random_state=rng)
    # By the Dvoretzky-Kiefer-Wolfowitz inequality, 0.025 is exceeded with probability 3e-11.
    assert law.kolmogorov_distance(draws, 2) < 0.025 < law.kolmogorov_distance(draws, 2.4)


def test_kolmogorov_distance_against_scipy(rng):
    values = 2 * rng.random(50)
    expected = stats.kstest(values, marchenko_pastur(0.5).cdf).statistic
    assert law.kolmogorov_distance(values, 0.5) == pytest.approx(expected)


def test_derived_moments_are_catalan_at_ratio_one():
    derived = [density_moment(k).subs(RATIO, 1) for k in range(1, 8)]
    assert derived == [1, 2, 5, 14, 42, 132, 429] == [law.catalan(k) for k in range(1, 8)]


@pytest.mark.parametrize("order", range(1, 6))
def test_moments_agree_by_residues_by_wick_and_in_closed_form(order):
    assert sympy.expand(density_moment(order) - wishart_limit(order)) == 0
    for ratio in (0.3, 4):
        exact = float(density_moment(order).subs(RATIO, ratio))
        assert marchenko_pastur.moment(order, ratio) == pytest.approx(exact)


def test_skewness_and_kurtosis_against_the_moments():
    m2, m3, m4 = (law.moment(k, 0.3) for k in (2, 3, 4))
    expected = (m3 - 3 * m2 + 2) / 0.3**1.5, (m4 - 4 * m3 + 6 * m2 - 3) / 0.3**2 - 3
    assert marchenko_pastur.stats(0.3, moments="sk") == pytest.approx(expected)


def test_mass_of_the_density():
    assert [density_moment(0).subs(RATIO, r) * 4 for r in (sympy.S(1) / 4, 1, 4)] == [4, 4, 1]


def test_wick_against_the_moments_of_chi_square():
    assert sympy.expand(wishart_moment(3).subs(P, 1) - N * (N + 2) * (N + 4) / N**3) == 0
