"""Each law's draws against its distribution in SciPy, or against its matrix written out.

Each test of fit rejects a right sampler with probability 1e-6.
"""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats
from simulation import brute

import hdasym
from hdasym.model import phi, ziggurat
from hdasym.model.correlations import CORRELATIONS
from hdasym.model.finite import Finite
from hdasym.model.noise import NOISES
from hdasym.model.variates import ParetoTail, centred_chi_squares, normals

LEVEL = 1e-6
DRAWS = 2_000_000  # enough to see a variance that is 2% off

# For each noise law, an example and the distribution of a coordinate before any shared scale.
NOISE_EXAMPLES = {
    "normal": stats.norm(),
    "t(5)": stats.t(5, scale=0.6**0.5),
    "two_point(1/5)": stats.rv_discrete(values=([-0.5, 2], [0.8, 0.2])),
    "elliptical_t(5)": stats.norm(),
    "uniform": stats.uniform(-(3**0.5), 12**0.5),
    "gamma(1/4)": stats.gamma(0.25, -0.5, 2),
}
CORRELATION_EXAMPLES = ["independent", "phi", "ar1(0.9)", "ar1(-0.5)", "equal(0.3)", "equal(-0.02)"]


def law(key, text):
    return getattr(hdasym.load({"population": [{"n": 2, key: text}] * 2}).populations[0], key)


def p_value(draws, distribution):
    """Pearson's test on 40 cells of equal probability, or on the distribution's own values."""
    draws = draws.ravel()
    if isinstance(distribution, stats.rv_discrete):
        counts = [np.isclose(draws, value).sum() for value in distribution.xk]
        return stats.chisquare(counts, distribution.pk * len(draws)).pvalue
    edges = distribution.ppf(np.arange(1, 40) / 40)
    return stats.chisquare(np.bincount(np.searchsorted(edges, draws), minlength=40)).pvalue


def test_every_law_has_an_example_here():
    assert {law("noise", text).name for text in NOISE_EXAMPLES} == NOISES.keys()
    assert {law("correlation", text).name for text in CORRELATION_EXAMPLES} == CORRELATIONS.keys()


def test_laws_are_values():
    laws = [law("noise", text) for text in NOISE_EXAMPLES]
    assert [x.text() for x in laws] == list(NOISE_EXAMPLES)
    assert len({*laws, *pickle.loads(pickle.dumps(laws))}) == len(set(map(repr, laws))) == len(laws)
    assert (
        law("correlation", "ar1(0)")
        == law("correlation", "equal(0)")
        == CORRELATIONS["independent"]()
    )


@pytest.mark.parametrize(("text", "distribution"), NOISE_EXAMPLES.items())
def test_noise_against_scipy(rng, text, distribution):
    noise = law("noise", text)
    stated = [0, 1, float(noise.skewness), float(noise.excess_kurtosis)]
    assert stated == pytest.approx(distribution.stats(moments="mvsk"))
    assert list(map(float, noise.support)) == pytest.approx(distribution.support())
    assert p_value(noise.draw(rng, 1000, DRAWS // 1000), distribution) > LEVEL


def test_the_test_of_fit_sees_a_variance_that_is_2_percent_off(rng):
    assert p_value(rng.normal(0, 1.01, DRAWS), stats.norm()) < LEVEL


def test_elliptical_scale_against_the_inverse_gamma(rng):
    noise, square = law("noise", "elliptical_t(5)"), stats.invgamma(2.5, scale=1.5)
    assert float(noise.scale_variance) == pytest.approx(square.var())
    assert p_value(1 + noise.draw_scale_excess(rng, 1000, 1000), square) > LEVEL


def test_moments_of_t_are_finite_below_its_degrees_of_freedom():
    noise = law("noise", "t(4 + 1/d)").map(lambda nu: nu - sp.Rational(1, 100))
    assert [noise.has_moment(4, Finite(d)) for d in (50, 200)] == [True, False]
    assert not law("noise", "elliptical_t(4)").has_moment(4, Finite(1))


def test_the_ziggurats_bits_are_those_of_numpys_sfc64():
    generator = np.random.SFC64(7)
    state = tuple(generator.state["state"]["state"])
    for wanted in generator.random_raw(50):
        bits, state = ziggurat.next_bits(tuple(map(np.uint64, state)))
        assert bits == wanted


def test_the_ziggurats_boxes_have_one_area():
    widths = ziggurat.WIDTHS
    areas = widths[1:-1] * np.diff(stats.norm.pdf(widths[1:]))
    base = widths[1] * stats.norm.pdf(widths[1]) + stats.norm.sf(widths[1])
    assert areas == pytest.approx(base, rel=1e-9)
    assert widths[0] * stats.norm.pdf(widths[1]) == pytest.approx(base, rel=1e-12)


def test_normals_at_the_peak_and_far_out_against_scipy(rng):
    """The ziggurat's rarer steps act there, and cells of equal probability would not show them."""
    edges = np.array([0, 0.04, 0.08, 0.14, 1, 3, 3.5, 3.8, 4.04, 4.3, 4.6, 4.9, np.inf])
    counts = np.zeros(2 * len(edges) - 2)
    for _ in range(100):
        z = normals(rng, 1, 10**6)[0]
        size = np.abs(z)
        rare = z[(size < edges[3]) | (size > edges[5])]
        counts += np.histogram(rare, np.r_[-edges[:0:-1], edges])[0]
    chances = np.diff(stats.norm.cdf(np.r_[-edges[:0:-1], edges]))[counts > 0]
    observed, expected = counts[counts > 0], 1e8 * chances
    assert len(observed) == 20
    assert stats.chi2(20).sf(((observed - expected) ** 2 / expected).sum()) > LEVEL


@pytest.mark.parametrize("freedom", [1.0, 2.0, 7.5, 2.0**31, 2.0**33, 2.0**200])
def test_centred_chi_squares_against_scipy(rng, freedom):
    # At 2^31 degrees of freedom the skewness is 6e-5, which these draws cannot show.
    exact = stats.chi2(freedom, -freedom) if freedom < 10 else stats.norm(0, (2 * freedom) ** 0.5)
    assert p_value(centred_chi_squares(rng, np.array([freedom]), DRAWS), exact) > LEVEL


@pytest.mark.parametrize("nu", [2.5, 4, 9])
def test_tail_of_t_against_scipy(rng, nu):
    tail, t, unit = ParetoTail.of(nu, 1e-9), stats.t(nu), 1 - 2 / nu
    assert 2 * t.sf(tail.threshold) == pytest.approx(1e-9, rel=1e-9, abs=0)
    beyond = SimpleNamespace(ppf=lambda q: unit * t.isf((1 - q) * 1e-9 / 2) ** 2)
    assert p_value(tail.draw(rng, 100_000), beyond) > LEVEL
    second, fourth = (  # in terms of log t, as the range is long
        2
        * integrate.quad(
            lambda u, k: np.exp(u * (k + 1)) * t.pdf(np.exp(u)), -20, np.log(tail.threshold), k
        )[0]
        for k in (2, 4)
    )
    assert tail.remaining_kurtosis == pytest.approx((fourth - second**2) * unit**2 - 2, rel=1e-4)
    pareto = stats.pareto(nu / 2, -nu * unit, (nu + tail.threshold**2) * unit)
    assert tail.mean == pytest.approx(pareto.mean(), rel=1e-12)


def factor_of(text, span, d, *, gaussian=False):
    """The matrix by which a correlation multiplies its noise, found by giving it unit vectors."""
    units = SimpleNamespace(gaussian=gaussian, draw=lambda rng, count, m: np.eye(m))
    return law("correlation", text).draw(None, units, 0, span, d).T


@pytest.mark.parametrize("text", CORRELATION_EXAMPLES)
def test_correlation_against_its_cholesky_factor(text):
    expected = np.eye(30) if text == "independent" else brute.factor(text, 30)
    assert factor_of(text, range(30), 30) == pytest.approx(expected, abs=1e-12)
    later, covariance = factor_of(text, range(10, 25), 30), expected @ expected.T
    assert later @ later.T == pytest.approx(covariance[10:25, 10:25], abs=1e-12)


@pytest.mark.parametrize("d", [257, 300, 512])
def test_phi_by_circulant_embedding_against_its_matrix(d):
    root, expected = factor_of("phi", range(d), d, gaussian=True), brute.factor("phi", d)
    assert root.shape[1] > d
    assert np.abs(root @ root.T - expected @ expected.T).max() < 1e-12


def test_phi_past_its_stored_rows_against_the_whole_factor(monkeypatch):
    monkeypatch.setattr(phi, "_FACTOR_ROWS", 1000)
    left_out = 0.3**10 * 1.5**0.5  # the correlation at lag 1000, times the largest b_i
    assert np.abs(factor_of("phi", range(1300), 1300) - brute.factor("phi", 1300)).max() < left_out
