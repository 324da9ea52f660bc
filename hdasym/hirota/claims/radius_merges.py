"""The −1/2 law does not hold across the merges of one data set (Hirota, sections 4.3 and 4.4)."""

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from hdasym.hirota.catalan import Sweep, regress
from hdasym.hirota.claims.verdict import KERNEL, MERGES, RULE, CaseSetup, Procedure
from hdasym.hirota.records.claims import CurveAxes, CurvePoint, LawCase, Outcome

# The paper's own tables give −0.40 and −0.46, and it takes those for −1/2.
TOLERANCE = 0.15


def examine(setup: CaseSetup) -> LawCase:
    """Regress log r on log β over the merges of one row of blobs."""
    count = setup["clusters"]
    gaps = setup["first gap"] * float(setup["growth"]) ** np.arange(count - 1)
    points = setup.rng.standard_normal((count * setup["n"], 2))
    points[:, 0] += np.append(0, gaps).cumsum().repeat(setup["n"])
    points = points.round(2)
    transitions = Sweep(squareform(pdist(points, "sqeuclidean")), most=count - 1).transitions()
    curve = tuple(
        CurvePoint(transition.beta, transition.merge_radius) for transition in transitions
    )
    fit = regress(transitions)
    if fit is None:
        return LawCase(setup.text(), "undecided", 0.0, "The sweep met too few transitions.", curve)
    finding = (
        f"For {count} blobs in a row, with gaps of {', '.join(f'{gap:g}' for gap in gaps)} "
        f"deviations, the slope is {fit.slope:.3f}."
    ).replace(" -", " −")
    outcome: Outcome = "confirmed" if abs(fit.slope + 0.5) <= TOLERANCE else "counterexample"
    rows = tuple(map(tuple, points.tolist()))
    return LawCase(setup.text(), outcome, fit.slope + 0.5, finding, curve, points=rows)


PROCEDURE = Procedure(
    statement="Across the merges of any one data set, the regression of log r on log β has slope "
    f"−1/2, to within {TOLERANCE}.",
    notation=f"{KERNEL} {RULE} {MERGES} The index C is the number of pieces.",
    about="A reading of the paper, listed in the errata (docs/errata.md). Section 4.3 infers the "
    "law from the merges of two data sets, and does not say for which data it should hold. "
    "The cases are rows of well-separated blobs, and only the merges of whole blobs enter "
    "the regression. Equal gaps close at nearly one radius, yet the eigenvalues that mark them "
    "emerge at very different β, so the slope is near 0. It nears −1/2 only when the gaps differ "
    "widely. This is a statement about finite data, so one data set refutes it.",
    formulas=lambda: [r"\log r_C = -\frac{1}{2} \log \beta_C + \text{const.}"],
    ranges={
        "clusters": st.integers(4, 6),
        "n": st.integers(10, 25),
        "first gap": st.integers(10, 40),
        "growth": st.integers(1, 5),
    },
    corners=[(4, 20, 20, 1), (4, 20, 20, 5)],
    examples=20,
    examine=examine,
    measure="slope + 1/2",
    axes=CurveAxes("β", "merge radius", "One line for each data set, over its merges.", slope=-0.5),
)
