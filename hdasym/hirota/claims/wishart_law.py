"""Wishart spectra converge to the Marchenko-Pastur law (Hirota, section 3.2)."""

from fractions import Fraction

from hdasym.hirota.claims.limits import examine_limit
from hdasym.hirota.claims.verdict import WISHART, CaseSetup, Procedure, fractions
from hdasym.hirota.records.claims import CurveAxes, LawCase
from hdasym.spectrum.ensembles import wishart_eigenvalues
from hdasym.spectrum.law import kolmogorov_distance

SIZES = (12, 24, 48, 96, 192, 384, 768)
TOLERANCE = 0.01


def examine(setup: CaseSetup) -> LawCase:
    """Test whether the spectrum's distance from the law tends to 0 as p grows."""
    ratio = float(setup["ratio"])

    def error(p: int) -> float:
        return kolmogorov_distance(wishart_eigenvalues(round(p / ratio), p, rng=setup.rng), ratio)

    return examine_limit(setup, error, SIZES, tolerance=TOLERANCE)


PROCEDURE = Procedure(
    statement="As p → ∞ with p/n → λ, the distribution of the eigenvalues of a p × p Wishart "
    "matrix tends to the Marchenko-Pastur law, with an atom of mass 1 − 1/λ at 0 if λ > 1.",
    notation=WISHART,
    about="The error is the largest gap between the two distribution functions. It cannot fall "
    "faster than 1/p, the height of one step. Eigenvalues are drawn exactly, from the two "
    "diagonals to which reflections reduce a Ginibre matrix.",
    formulas=lambda: [
        r"W = \frac{1}{n} G^T G, \quad \lambda_\pm = (1 \pm \sqrt{\lambda})^2",
        r"d\mu(x) = \frac{\sqrt{(\lambda_+ - x)(x - \lambda_-)}}{2 \pi \lambda x} dx"
        r" + \max(0, 1 - 1/\lambda) \, \delta_0",
    ],
    ranges={"ratio": fractions(9)},
    corners=[(1,), (Fraction(1, 9),), (9,)],
    examples=15,
    examine=examine,
    measure="Kolmogorov distance",
    axes=CurveAxes(
        "size p", "Kolmogorov distance", "The distance from the law.", slope=-1, level=TOLERANCE
    ),
    caveats=("No analysis backs this claim here, so it can be supported but never refuted.",),
)
