"""The Marchenko-Pastur measure as printed does not have mass 1 (Hirota, section 3.2)."""

from fractions import Fraction

import numpy as np
import sympy
from scipy.integrate import quad

from hdasym.hirota.claims.verdict import CaseSetup, Procedure, fractions
from hdasym.hirota.records.claims import CurveAxes, CurvePoint, LawCase, Outcome
from hdasym.spectrum import law
from hdasym.spectrum.moments import RATIO, density_moment

ATOM = sympy.Max(0, 1 - RATIO)


def examine(setup: CaseSetup) -> LawCase:
    """Find the printed measure's mass at one ratio, exactly and by quadrature."""
    ratio = sympy.Rational(setup["ratio"])
    mass = (density_moment(0) + ATOM).subs(RATIO, ratio)
    atom, (low, high) = float(ATOM.subs(RATIO, ratio)), law.edges(float(ratio))
    numerical = atom + quad(law.density, low, high, args=(float(ratio),))[0]
    outcome: Outcome = "confirmed" if mass == 1 else "counterexample"
    if abs(numerical - mass) > 1e-6:  # a hundred times the error that quad aims for
        outcome = "undecided"
    x = np.append(np.linspace(0, low, 4), np.linspace(low, high, 30))
    running = atom + law.cdf(x, float(ratio)) - law.atom(float(ratio))
    finding = f"At λ = {ratio} the mass is exactly {mass}; quadrature gives {numerical:.6f}."
    curve = tuple(map(CurvePoint, x.tolist(), running.tolist(), strict=False))
    return LawCase(setup.text(), outcome, float(mass - 1), finding, curve)


PROCEDURE = Procedure(
    statement="For every λ > 0, the printed density plus the printed atom max(0, 1 − λ) at 0 has "
    "total mass 1.",
    notation="The measure is the one printed in section 3.2 of Hirota's paper. Its density lies "
    "between λ₋ = (1 − √λ)² and λ₊ = (1 + √λ)². The cases call λ the ratio.",
    about="The paper's own statement (section 3.2), listed in the errata (docs/errata.md). "
    "The density has mass min(1, 1/λ), so it needs the atom max(0, 1 − 1/λ). The printed "
    "atom belongs to the same density without the λ in its denominator. The two agree at λ = 1, "
    "the only ratio that the paper's method uses. The mass is found exactly by residues and "
    "checked by quadrature.",
    formulas=lambda: [
        r"d\pi_\lambda(x) = \frac{\sqrt{(\lambda_+ - x)(x - \lambda_-)}}{2 \pi \lambda x} dx"
        r" + \max(0, 1 - \lambda) \, \delta_0",
        *(
            rf"\text{{mass}} = {sympy.latex(mass)} \quad \text{{for }} \lambda {side} 1"
            for mass, side in (
                (density_moment(0).args[0].expr + 1 - RATIO, r"\leq"),
                (density_moment(0).args[1].expr, r"\geq"),
            )
        ),
    ],
    ranges={"ratio": fractions(9)},
    corners=[(1,), (Fraction(1, 4),), (2,)],
    examples=20,
    examine=examine,
    measure="mass − 1",
    axes=CurveAxes(
        "x", "mass up to x", "The printed measure's running mass.", False, False, level=1
    ),
)
