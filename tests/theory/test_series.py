"""Limits and series, against high-precision numbers and against values worked by hand."""

import mpmath
import pytest
import sympy as sp

import hdasym
from hdasym.model.arithmetic import TooLarge
from hdasym.model.expressions import d, parse
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.prediction import predict
from hdasym.theory.series.constants import to_sympy

CLASSES = [{"n": 2}, {"n": 2}]
ANALYSIS = Analysis(hdasym.load({"population": CLASSES}))
LEAVES = ("2", "1/3", "-1", "d", "1/d", "sqrt(d)", "d**(-1/3)", "1 + 1/d", "log(d)", "d**(3/4)")
LEAVES += ("log(log(d))", "d**sqrt(2)")
SHAPES = (
    "(A) + (B)", "(A) - (B)", "(A)*(B)", "(A)/(1 + (B)**2)", "sqrt(1 + (A)**2)", "abs(A)",
    "max(A, B)", "min(A, B)", "log(2 + (A)**2)", "exp((A)/(1 + abs(A)))", "atan(A)",
    "tanh(1 + (A)/d**4)", "cos(1/(1 + (A)**2))", "(1 + abs(A))**(-2/3)", "erf(1/(2 + abs(A)))",
)  # fmt: skip


def holds(condition, **parameters):
    case = hdasym.load(
        {"parameters": parameters, "population": CLASSES, "claim": {"holds": condition}}
    )
    return Analysis(case).truth(case.claim.condition)


def random_text(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    one, other = random_text(rng, depth - 1), random_text(rng, rng.integers(depth))
    return rng.choice(SHAPES).replace("A", one).replace("B", other)


def test_a_series_is_within_its_remainder_of_the_true_value(rng):
    far, compared = mpmath.mpf(2) ** 600, 0

    def number(x):
        return mpmath.mpf(sp.N(to_sympy(x), 3000)._mpf_) if x != 0 else 0

    def size(order):
        p, q, r = (number(x) for x in order[1:])
        return far**p * mpmath.log(far) ** q * mpmath.log(mpmath.log(far)) ** r

    for _ in range(40):
        try:
            expression = parse(random_text(rng, 3), {"d": d})
            series = ANALYSIS.series(expression)
        except Undecided, TooLarge:  # an exp inside an exp is refused as a tower
            continue
        with mpmath.workdps(3000):
            value = number(expression.xreplace({d: sp.Float(2**600, 3000)}))
            terms = [number(c) * size(order) for order, c in series.terms]
            # A logarithm is only 416 here, so the remainder's constant needs room.
            room = 1e9 * size(series.error) if series.error else 0
            assert abs(value - sum(terms)) <= room + mpmath.mpf(10) ** -1500, expression
        compared += 1
    assert compared >= 20


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(tanh(1 + 1/sqrt(d)) - tanh(1) + 1/sqrt(d))*sqrt(d)", 2 - sp.tanh(1) ** 2),
        ("((1.1*d)**2 - 1.21*d**2 + d)/d", 1),
        ("(1 + 2/d)**d", sp.exp(2)),
        ("d**(1/1000)/log(d)**9", sp.oo),
        ("d**9*exp(-d**(1/100))", 0),
        ("d**4*(cos(1/d) - 1 + 1/(2*d**2))", sp.Rational(1, 24)),
        ("max(d, 2*d - sqrt(d))/min(d, d**2)", 2),
        ("sin(d)/d", 0),
        ("ceil(sqrt(d))/sqrt(d)", 1),
        ("floor(1 - 1/d)", 0),
        ("8**(log(d, 2) + 1)/d**3", 8),
        ("9**log(d, 27)/d**(2/3)", 1),
        ("3**log(d, 2)/d**1.58", sp.oo),
        ("3**log(d, 2)/d**1.59", 0),
        ("(d + 1)**sqrt(2)/d**(sqrt(2) - 1) - d", sp.sqrt(2)),
        ("log(log(d**2))/log(log(d))", 1),
        ("log(d*log(d)) - log(d) - log(log(d**3))", -sp.log(3)),
        ("log(log(d))**9/log(d)**(1/9)", 0),
        ("2**log(log(d), 2)/log(d)", 1),
    ],
)
def test_limits_worked_by_hand(text, value):
    assert ANALYSIS.limit(parse(text, {"d": d})) == value


@pytest.mark.parametrize("text", ["sin(d)", "(-1)**d", "ceil(d/2) - d/2", "tan(d)/d"])
def test_an_oscillation_is_undecided(text):
    with pytest.raises(Undecided):
        ANALYSIS.limit(parse(text, {"d": d}))


def test_a_limit_that_depends_on_a_parameter():
    for p, value in (("1/2", 1), (1, 2), ("1.001", "inf")):
        assert holds(f"limit((d + d**p)/d) == {value}", p=p)
    for a, value in ((1, 3), (2, 1)):
        assert holds(f"limit(((a - b)*d + 3)/((a - b)*d + 1)) == {value}", a=a, b=1)


def test_rho_is_infinite_where_sympy_says_13_over_31():
    populations = [
        {"n": 2, "mean": "3/2*d**(-1/4)", "variance": "8/3 + 2*d**(-1/4)"},
        {"n": 2, "mean": "-11/3*d**(-1/4)", "variance": "8/3"},
    ]
    assert hdasym.derive({"kernel": "tanh(xy/d)", "population": populations}).limits["rho"] == "oo"


@pytest.mark.parametrize(("nudge", "sign"), [("0", "=="), ("1e-60", "<"), ("-1e-60", ">")])
def test_a_transcendental_tie_and_its_neighbours(nudge, sign):
    """With a Gaussian kernel, ρ is 1 just where Δ = Δ_Σ."""
    populations = [{"n": 2, "mean": f"1 + {nudge}"}, {"n": 2, "variance": 2}]
    case = hdasym.load(
        {"kernel": "gaussian", "population": populations, "claim": {"holds": f"rho {sign} 1"}}
    )
    assert Analysis(case).truth(case.claim.condition) is True
    assert (predict(Analysis(case)).prediction == "consistent") == (sign == "<")


def test_equal_numbers_written_differently_are_never_called_unequal():
    for tie in ("log(6) == log(2) + log(3)", "cosh(1)**2 == 1 + sinh(1)**2", "4*atan(1) == pi"):
        assert holds(tie)
    assert holds("exp(1/d)*exp(1/sqrt(d)) == exp(1/d + 1/sqrt(d))")
    assert holds("sqrt(d + 1) - sqrt(d) == 1/(sqrt(d + 1) + sqrt(d))")


def test_a_shared_leading_term_is_no_proof_of_equality():
    """Under Φ these two differ by the products across the blocks' common edge."""
    classes = [{"n": 2, "mean": mean, "correlation": "phi"} for mean in (1, [1, -1])]
    claim = {"holds": "mu_Sigma_mu_1 > mu_Sigma_mu_2"}
    case = hdasym.load({"blocks": ["d/2"], "population": classes, "claim": claim})
    assert Analysis(case).truth(case.claim.condition) is not False


def test_a_comparison_is_for_all_large_d_and_logic_has_three_values():
    assert holds("1 - 1/d < 1 and not limit(1 - 1/d) < 1")
    assert holds("sin(d) > 0 or d > 1e200") is True
    assert holds("sin(d) > 0 and d < 1e200") is False
    assert holds("not sin(d) > 0") is None
