"""Sums over coordinates: how they are read, and their moments against SciPy's integrals."""

import itertools
import math

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import integrate as scipy_integrate
from scipy import stats

import hdasym
from hdasym.model.closed_forms import Marginal, closed_mean
from hdasym.model.estimates import estimate, taylor, with_error
from hdasym.model.kernels import parse_kernel
from hdasym.model.matern import Matern
from hdasym.model.noise import NORMAL, Gamma, StudentT, TwoPoint, Uniform
from hdasym.model.numbers import precision_for
from hdasym.model.quadrature import Coordinate, integrate
from hdasym.model.sum_covariances import covariances
from hdasym.model.sums import x, y

R, L1 = sp.Rational, abs(x - y)


def expression(text):
    return parse_kernel(text).expression


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("sum(x*y)", "xy"),
        ("exp(-sum((y - x)^2)/d)", "gaussian"),
        ("sum((x + 1)*(y + 1))", "xy + sum(x) + sum(y) + d"),
        ("exp(-sum(abs(y - x)/d))", "l1_laplace"),
        ("matern(1/2)", "laplace"),
    ],
)
def test_spellings_of_one_kernel(text, same):
    assert expression(text) == expression(same)


def test_x_outside_a_sum_is_a_parameter():
    case = hdasym.load({"kernel": "x*sum(min(x, y))", "parameters": {"x": 3}})
    assert case.kernel.expression == 3 * expression("histogram_intersection")
    with pytest.raises(hdasym.InputError, match="no population, kernel, block or claim uses 'x'"):
        hdasym.load({"kernel": "sum(min(x, y))", "parameters": {"x": 3}})


@pytest.mark.parametrize(
    ("kernel", "noise", "message"),
    [
        ("abs(x - y)", "normal", "stands inside sum"),
        ("sum(x*sum(y))", "normal", "no other sum in it"),
        ("sum(x*y/median)", "normal", "not median. Move it outside"),
        ("sum(x*y**2)", "normal", "must be symmetric"),
        ("sum(1/abs(x - y))", "normal", r"k\(x, x\) must be a number"),
        ("matern(0)", "normal", "needs 0 < nu"),
        ("sum(x*y/(x + y))", "normal", "no mean: it divides by x \\+ y, which passes through zero"),
        ("hellinger", "gamma(5)", "root of x, which is negative .* from -0.2361 to inf"),
        ("-sum((x - y)**4)", "t(3)", "has no mean for coordinates of class 1"),
        ("sum(log(x)*log(y))", "two_point(4/5)", "has a term that is infinite"),
    ],
)
def test_refusals_name_the_cause(kernel, noise, message):
    document = {"kernel": kernel, "population": [{"n": 2, "mean": 2, "noise": noise}] * 2}
    for command in (hdasym.derive, lambda case: hdasym.simulate(case, dims=[8], jobs=1)):
        with pytest.raises(hdasym.InputError, match=message):
            command(document)


@pytest.mark.parametrize(
    "g", [sp.Min(x, y), sp.exp(-L1 / 2), L1**3, sp.exp(-2 * (x - y) ** 2), abs(x - 1) * abs(y)]
)
def test_closed_forms_against_quadrature(g):
    laws = [
        Marginal(NORMAL, R(3, 2), R(2)),
        Marginal(Uniform(), R(1, 3), R(1)),
        Marginal(TwoPoint(R(1, 5)), R(1), R(1, 2)),
    ]
    compared = 0
    for p, q in itertools.product(laws, repeat=2):
        if (closed := closed_mean(g, p, q, lambda c: int(sp.sign(c)))) is not None:
            found = integrate(g, *(Coordinate(z.noise, *map(float, z[1:])) for z in (p, q)))
            assert abs(float(closed) - found.value) <= found.error < 1e-8
            compared += 1
    assert compared >= 4


def test_quadrature_against_scipy():
    """E|x − y| is the integral of F(1 − G) + G(1 − F)."""
    f, g = stats.gamma(0.25, 1.5, 2).cdf, stats.t(3, 1, 2 / math.sqrt(3)).cdf
    pieces = ((-np.inf, 1.5), (1.5, np.inf))
    wanted = sum(
        scipy_integrate.quad(lambda t: f(t) + g(t) - 2 * f(t) * g(t), *z)[0] for z in pieces
    )
    found = integrate(L1, Coordinate(Gamma(R(1, 4)), 2, 1), Coordinate(StudentT(R(3)), 1, 2))
    assert found.value == pytest.approx(wanted, abs=1e-7)


def test_a_far_corner_does_not_starve_the_bulk_of_nodes():
    near, far = Coordinate(NORMAL, 0, 1), Coordinate(Gamma(R(1)), -1e30, 1)
    assert integrate(x + sp.exp(-L1), near, far).value == pytest.approx(0, abs=1e-12)


def test_expansion_across_a_corner_against_the_laplace_law():
    """Two exponential variables differ by a Laplace one, so E|x − y + h| is |h| + exp(−|h|)."""
    law, h = Marginal(Gamma(R(1)), R(0), R(1)), sp.Symbol("h")
    series = taylor(L1, law, law, (R(0), R(1), R(0), R(1)), (h, R(0), R(0), R(0)))
    assert series.coeff(h, 1) == 0
    assert series.coeff(h, 0) == estimate(L1, law, law)
    with precision_for(1):
        assert float(with_error(series.coeff(h, 2))[0]) == pytest.approx(0.5, abs=1e-9)


def test_expansion_across_a_cusp_against_kummers_function():
    """For x − y of law N(h, 2), E|x − y|^½ is its value at 0 times 1 + h²/8 + ..."""
    law, h = Marginal(NORMAL, R(0), R(1)), sp.Symbol("h")
    series = taylor(sp.sqrt(L1), law, law, (R(0), R(1), R(0), R(1)), (h, R(0), R(0), R(0)))
    assert series.coeff(h, 1) == 0
    with precision_for(1):
        ratio = with_error(series.coeff(h, 2) / series.coeff(h, 0))[0]
    assert float(ratio) == pytest.approx(1 / 8, abs=1e-8)


def test_covariances_of_the_absolute_difference_of_uniforms():
    """On (0, 1), Var|x − y| is 1/18, and the part that x sets has variance 1/180."""
    table = covariances((L1,), (Coordinate(Uniform(), 0.5, 12**-0.5),))
    assert (table.points[0] ** 2).sum() == pytest.approx(1 / 180)
    assert (table.pairs[0, 0] ** 2).sum() == pytest.approx(1 / 18 - 2 / 180)


@pytest.mark.parametrize("nu", [R(3, 10), R(2), R(7, 2), R(90)])
def test_matern_against_mpmath(nu):
    for t in (R(1, 100), R(3), R(40)):
        wanted = float(2 ** (1 - nu) * t**nu / sp.gamma(nu) * mpmath.besselk(float(nu), float(t)))
        assert float(Matern(nu, t)) == pytest.approx(wanted, rel=1e-12)
        assert Matern._imp_(float(nu), float(t)) == pytest.approx(wanted, rel=1e-10)
