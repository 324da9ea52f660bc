"""Under rescaling, the merge radius is proportional to β^(−1/2) (Hirota, section 4.3)."""

from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from hdasym.hirota.catalan import Sweep, power_law
from hdasym.hirota.claims.verdict import KERNEL, MERGES, RULE, CaseSetup, Procedure
from hdasym.hirota.records.claims import CurveAxes, CurvePoint, LawCase, Outcome

FACTORS = (0.013, 0.37, 1.0, 5.9, 81.0)
# Transitions are located to 10⁻⁵ in log β, and the factors span 17 in log β.
TOLERANCE = 1e-5


def examine(setup: CaseSetup) -> LawCase:
    """Regress log r on log β over rescaled copies of one data set."""
    centres = 8 * setup.rng.standard_normal((setup["clusters"], setup["d"]))
    points = centres.repeat(setup["n"], axis=0)
    points += setup.rng.standard_normal(points.shape)
    sweeps = (Sweep(squareform(pdist(f * points, "sqeuclidean")), most=1) for f in FACTORS)
    first = [transition for sweep in sweeps for transition in sweep.transitions()]
    curve = tuple(CurvePoint(transition.beta, transition.merge_radius) for transition in first)
    fit = power_law([point.x for point in curve], [point.y for point in curve])
    if fit is None:
        return LawCase(setup.text(), "undecided", 0.0, "The sweep met no transition.", curve)
    outcome: Outcome = "confirmed" if abs(fit.slope + 0.5) <= TOLERANCE else "counterexample"
    finding = f"Over five scales of one data set the slope is {fit.slope:.6f}."
    return LawCase(setup.text(), outcome, fit.slope + 0.5, finding, curve)


PROCEDURE = Procedure(
    statement="When one data set is rescaled, the radius r at which its discs merge into one piece "
    "and the β of its transition 2 → 1 keep r ∝ 1/√β.",
    notation=f"{KERNEL} {RULE} {MERGES} X is the data set, and s the scale.",
    about="This is the form in which Hirota's power law is true. The kernel depends on the data "
    "only through β‖x − y‖², so multiplying the data by s divides each transition's β by s² while "
    "it multiplies each radius by s. Each case sweeps β afresh at five scales.",
    formulas=lambda: [r"\beta(sX) = \beta(X) / s^2, \qquad r(sX) = s \, r(X)"],
    ranges={"clusters": st.integers(2, 5), "n": st.integers(12, 20), "d": st.integers(2, 9)},
    corners=[(2, 12, 2), (5, 20, 9)],
    examples=50,
    examine=examine,
    measure="slope + 1/2",
    axes=CurveAxes(
        "β", "merge radius", "One line for each data set, over five scales.", slope=-0.5
    ),
)
