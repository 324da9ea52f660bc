"""The Gaussian kernel matrix is positive semidefinite (Hirota, section 2.2)."""

import numpy as np
from hypothesis import strategies as st

from hdasym.hirota.claims.verdict import KERNEL, CaseSetup, Procedure
from hdasym.hirota.records.claims import CurveAxes, CurvePoint, LawCase
from hdasym.spectrum.ensembles import gaussian_kernel
from hdasym.spectrum.law import Floats

BETAS = 10.0 ** np.arange(-6, 5)
# In units of N · ε · ‖K‖, which bounds what rounding the entries and the solver can do.
ROUNDING = 10


def _points(setup: CaseSetup) -> Floats:
    points = setup.rng.standard_normal((setup["N"], setup["d"]))
    layouts: dict[str, Floats] = {
        "normal": points,
        "lattice": np.round(points),
        "near copies": points[np.arange(len(points)) // 2] + 1e-8 * points,
        "heavy tails": points / setup.rng.random((len(points), 1)) ** 2,
        "far from 0": points + 1e9,
    }
    return layouts[setup["layout"]]


def examine(setup: CaseSetup) -> LawCase:
    """Look for an eigenvalue below 0 by more than rounding error, at each β."""
    points = _points(setup)
    spectra = np.array([np.linalg.eigvalsh(gaussian_kernel(points, beta)) for beta in BETAS])
    below = -spectra[:, 0] / (len(points) * np.finfo(float).eps * spectra[:, -1])
    worst = int(below.argmax())
    return LawCase(
        setup.text(),
        "counterexample" if below[worst] > ROUNDING else "confirmed",
        max(float(below[worst]), 0.0),
        f"At β = {BETAS[worst]:g} the smallest eigenvalue is {spectra[worst, 0]:.3g}.",
        tuple(map(CurvePoint, BETAS.tolist(), spectra[:, 0].tolist(), strict=False)),
    )


PROCEDURE = Procedure(
    statement="For any points and any β > 0, no eigenvalue of the kernel matrix is negative.",
    notation=KERNEL,
    about="The kernel is the characteristic function of a normal law, so each quadratic form is "
    "the mean of a squared modulus. Each case tries eleven values of β on one set of points. "
    f"An eigenvalue counts as negative beyond {ROUNDING} units of rounding error, N·ε·‖K‖.",
    formulas=lambda: [
        r"K_{ij} = e^{-\beta \|x_i - x_j\|^2}",
        r"\sum_{i,j} \alpha_i \alpha_j K_{ij} = \mathrm{E} \left| \sum_j \alpha_j e^{i w \cdot x_j}"
        r" \right|^2 \geq 0, \quad w \sim N(0, 2\beta I)",
    ],
    ranges={
        "N": st.integers(2, 99),
        "d": st.integers(1, 99),
        "layout": st.sampled_from(
            ["normal", "lattice", "near copies", "heavy tails", "far from 0"]
        ),
    },
    corners=[(2, 1, "normal"), (99, 1, "lattice"), (99, 99, "near copies"), (99, 2, "far from 0")],
    examples=100,
    examine=examine,
    measure="units of rounding below 0",
    axes=CurveAxes(
        "β", "smallest eigenvalue", "The smallest eigenvalue as β grows.", log_y=False, level=0
    ),
)
