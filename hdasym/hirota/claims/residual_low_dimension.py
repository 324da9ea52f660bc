"""In low dimension the residual spectrum is not Marchenko-Pastur (Hirota, section 4.2)."""

import numpy as np
from hypothesis import strategies as st
from scipy.special import pdtrc

from hdasym.hirota import catalan
from hdasym.hirota.claims.limits import examine_limit
from hdasym.hirota.claims.verdict import KERNEL, RULE, CaseSetup, Procedure
from hdasym.hirota.records.claims import CurveAxes, LawCase
from hdasym.spectrum import law
from hdasym.spectrum.ensembles import gaussian_kernel

SIZES = (16, 32, 64, 128, 256)
TOLERANCE = 0.1


def limiting_distance(d: int, beta: float) -> float:
    """A lower bound on the distance from the law as N → ∞, for points in the unit cube.

    Cutting the series of exp(2β x·y) at degree m leaves a kernel of finite rank. What is cut off is
    semidefinite, with trace at most N·t, t = P(Poisson(βd/2) > m). So in the limit at most a share
    t/x of the eigenvalues exceeds x, where the law puts 1 − F(x).
    """
    tail = pdtrc(40, beta * d / 2)
    x = np.geomspace(1e-4, 1, 30)
    return float(max(0, np.max(1 - tail / x - law.cdf(x, 1.0))))


def examine(setup: CaseSetup) -> LawCase:
    """Test whether the residual spectrum's distance from the law tends to 0 as N grows."""
    d, beta = setup["d"], setup["β"]

    def error(n: int) -> float:
        values = catalan.spectrum(gaussian_kernel(setup.rng.random((n, d)), beta))
        return law.kolmogorov_distance(values[catalan.leading(values) :], 1.0)

    return examine_limit(
        setup, error, SIZES, tolerance=TOLERANCE, lower_bound=limiting_distance(d, beta)
    )


PROCEDURE = Procedure(
    statement="For points in a few dimensions, once enough leading eigenvalues are removed to "
    "bring the moments within the Catalan numbers, the rest tend to the Marchenko-Pastur law of "
    "ratio 1.",
    notation=f"{KERNEL} {RULE} The formula compares the distribution function of the rest with "
    "the law's, F. It holds for any order m of the kernel's Taylor series, and any x > 0.",
    about="A reading of the paper, listed in the errata (docs/errata.md). Section 4.2 treats what "
    "is left as Marchenko-Pastur noise, but states no limit and no condition on the dimension. "
    "The points are uniform in the unit cube. In a fixed dimension the kernel is as close as "
    "one likes to a kernel of finite rank, so almost all its eigenvalues tend to 0 and the "
    "distance from the law tends to 1. That bound, computed for each case, rules out slow "
    "convergence. The few eigenvalues that carry the moments say nothing about the rest.",
    formulas=lambda: [
        r"\liminf_{N \to \infty} \sup_x |F_N(x) - F(x)| \geq 1 - \frac{t}{x} - F(x),"
        r" \quad t = P(\mathrm{Poisson}(\beta d / 2) > m)"
    ],
    ranges={"d": st.integers(1, 3), "β": st.integers(1, 10)},
    corners=[(2, 5), (3, 10)],
    examples=4,
    examine=examine,
    measure="Kolmogorov distance",
    axes=CurveAxes("size N", "Kolmogorov distance", "The distance from the law.", level=TOLERANCE),
)
