"""The leading eigenvalues count well-separated clusters (Hirota, section 4.2)."""

import numpy as np
from hypothesis import strategies as st

from hdasym.hirota import catalan
from hdasym.hirota.claims.limits import examine_limit
from hdasym.hirota.claims.verdict import KERNEL, RULE, CaseSetup, Procedure
from hdasym.hirota.records.claims import CurveAxes, LawCase
from hdasym.spectrum.ensembles import gaussian_kernel

SEPARATIONS = tuple(2**k for k in (8, 11, 14, 17, 20))
TOLERANCE = 0.01


def examine(setup: CaseSetup) -> LawCase:
    """Test whether the eigenvalues tend to the clusters' sizes as the clusters move apart."""
    count, smallest, d = setup["clusters"], setup["smallest"], setup["d"]
    sizes = np.linspace(smallest * setup["imbalance"], smallest, count).round().astype(int)
    expected = np.append(sizes, np.zeros(sizes.sum() - count))

    def error(separation: int) -> float:
        points = setup.rng.standard_normal((sizes.sum(), d))
        points[:, 0] += separation * np.repeat(np.arange(count), sizes)
        values = catalan.spectrum(gaussian_kernel(points, 1 / separation))
        miscounted = catalan.leading(values) != count
        return float(miscounted + np.abs(values - expected).max() / sizes.min())

    return examine_limit(setup, error, SEPARATIONS, tolerance=TOLERANCE)


PROCEDURE = Procedure(
    statement="As clusters of unit spread move a distance s apart, with β = 1/s, the leading "
    "eigenvalues tend to the clusters' sizes and the rest to 0. Hirota's rule then removes one "
    "eigenvalue for each cluster, provided that the smallest size n has n⁴ > 14N.",
    notation=f"{KERNEL} {RULE} The formula gives the limit of the i-th largest eigenvalue, "
    "for C clusters with their sizes in falling order.",
    about="The kernel tends to blocks of ones, at the rate 1/s. The error is the largest gap "
    "between an eigenvalue and its limit, over the smallest size, plus 1 if Hirota's rule gives "
    "the wrong count. A cluster with n⁴ ≤ 14N can hide within the fourth Catalan number, 14.",
    formulas=lambda: [r"l_i \to n_i \quad (i \leq C), \qquad l_i \to 0 \quad (i > C)"],
    # With a smallest size of 7, N is at most 84, and 7⁴ > 14 × 84.
    ranges={
        "clusters": st.integers(1, 6),
        "smallest": st.integers(7, 12),
        "imbalance": st.integers(1, 3),
        "d": st.integers(1, 50),
    },
    corners=[(1, 7, 1, 1), (6, 7, 3, 50), (3, 10, 1, 2)],
    examples=50,
    examine=examine,
    measure="error",
    axes=CurveAxes(
        "separation", "error", "The leading eigenvalues' error.", slope=-1, level=TOLERANCE
    ),
    caveats=("No analysis backs this claim here, so it can be supported but never refuted.",),
)
