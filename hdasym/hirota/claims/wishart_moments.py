"""Wishart moments converge to the law's, the Catalan numbers at ratio 1 (Hirota, section 3.3)."""

from fractions import Fraction

import sympy
from hypothesis import strategies as st
from scipy.sparse import diags_array

from hdasym.hirota.claims.limits import examine_limit
from hdasym.hirota.claims.verdict import WISHART, CaseSetup, Procedure, fractions
from hdasym.hirota.records.claims import CurveAxes, LawCase
from hdasym.spectrum.ensembles import wishart_tridiagonal
from hdasym.spectrum.moments import RATIO, density_moment, wishart_limit, wishart_moment

SIZES = (64, 256, 1024, 4096, 16384)
TOLERANCE = 0.01
HIGHEST = 6


def examine(setup: CaseSetup) -> LawCase:
    """Test whether one moment's relative error tends to 0 as p grows."""
    order, ratio = setup["order"], sympy.Rational(setup["ratio"])
    claimed = density_moment(order).subs(RATIO, ratio)
    lower_bound = abs(wishart_limit(order).subs(RATIO, ratio) / claimed - 1)

    def error(p: int) -> float:
        on, below = wishart_tridiagonal(round(p / float(ratio)), p, rng=setup.rng)
        power = matrix = diags_array([below, on, below], offsets=[-1, 0, 1], format="csr")
        for _ in range(order - 1):
            power = power @ matrix
        return abs(float(power.trace()) / p / float(claimed) - 1)

    return examine_limit(setup, error, SIZES, tolerance=TOLERANCE, lower_bound=float(lower_bound))


def _formulas() -> list[str]:
    moments = {order: density_moment(order) for order in range(1, HIGHEST + 1)}
    at_one = ", ".join(str(moment.subs(RATIO, 1)) for moment in moments.values())
    return [
        *(f"m_{order} = {sympy.latex(moment)}" for order, moment in moments.items()),
        rf"\lambda = 1: \quad m_1, \ldots, m_{HIGHEST} = {at_one}",
        rf"\mathrm{{E}} \, \mathrm{{tr}}(W^3) / p = {sympy.latex(wishart_moment(3))}",
    ]


PROCEDURE = Procedure(
    statement="As p → ∞ with p/n → λ, tr(Wᵏ)/p tends to the k-th moment of the Marchenko-Pastur "
    "law, which at λ = 1 is the k-th Catalan number.",
    notation=f"{WISHART} The law's moments are m₁, m₂ and so on.",
    about="The law's moments are integrated exactly from its density. The analysis finds the mean "
    "of tr(Wᵏ)/p at every finite size by Wick's formula, and takes its limit. The simulation draws "
    "matrices. A case is confirmed when all three agree. Bias and deviation are both of order 1/p.",
    formulas=_formulas,
    ranges={"order": st.integers(1, HIGHEST), "ratio": fractions(4)},
    corners=[*((order, 1) for order in range(1, HIGHEST + 1)), (HIGHEST, Fraction(1, 4))],
    examples=10,
    examine=examine,
    measure="relative error",
    axes=CurveAxes(
        "size p", "relative error", "The error of the moment.", slope=-1, level=TOLERANCE
    ),
)
