"""In high dimension the bulk of the kernel's spectrum is a shifted, scaled Marchenko-Pastur law."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
from hypothesis import strategies as st

from hdasym.hirota.claims.limits import examine_limit
from hdasym.hirota.claims.verdict import KERNEL, CaseSetup, Procedure, fractions
from hdasym.hirota.records.claims import CurveAxes, LawCase
from hdasym.spectrum.law import Floats
from hdasym.spectrum.marchenko_pastur import marchenko_pastur

SIZES = (16, 32, 64, 128, 256, 512)
TOLERANCE = 0.02


def shift_and_scale(b: float) -> tuple[float, float]:
    """The bulk's place for β = b/τ, τ being the mean squared distance."""
    return 1 - math.exp(-b) * (1 + b), b * math.exp(-b)


def examine(setup: CaseSetup) -> LawCase:
    """Test whether the bulk's distance from the law tends to 0 as N grows."""
    ratio, b = float(setup["N/d"]), float(setup["βτ"])
    shift, scale = shift_and_scale(b)

    @cache
    def quantiles(n: int) -> Floats:
        return np.asarray(marchenko_pastur.ppf((np.arange(n) + 0.5) / n, ratio))

    def error(n: int) -> float:
        d = round(n / ratio)
        x = setup.rng.standard_normal((n, d))
        if setup["noise"] == "signs":
            x = np.sign(x)
        gram = x @ x.T  # far faster than differences, and the points are centred
        squares = np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram
        bulk = np.linalg.eigvalsh(np.exp(-b * squares / (2 * d)))[:-1]
        return float(np.abs((bulk - shift) / scale - quantiles(n - 1)).mean())

    return examine_limit(setup, error, SIZES, tolerance=TOLERANCE)


PROCEDURE = Procedure(
    statement="For N points of white noise in d dimensions, with N/d → λ and β = b/τ for τ the "
    "mean squared distance, the kernel's eigenvalues tend in distribution to those of "
    "1 − (1 + b)e⁻ᵇ + b·e⁻ᵇ·X, where X is Marchenko-Pastur of ratio λ.",
    notation=f"{KERNEL} In the formula below, X is instead the N × d matrix of the data.",
    about="This is the form in which Hirota's premise, that a kernel matrix behaves like a Wishart "
    "matrix, is true. Distances crowd around τ, so off the diagonal the kernel is close to its "
    "tangent there, and the diagonal of ones supplies the shift. The error is the mean gap between "
    "the ordered eigenvalues, less the largest, and the law's quantiles, in units of the scale.",
    formulas=lambda: [
        r"K \approx \text{low rank} + \frac{2 b e^{-b}}{\tau} X X^T + (1 - (1 + b) e^{-b}) I"
    ],
    ranges={
        "N/d": fractions(2).map(lambda ratio: ratio / 2),
        "βτ": fractions(2),
        "noise": st.sampled_from(["normal", "signs"]),
    },
    corners=[(1, 1, "normal"), (Fraction(1, 4), 2, "normal"), (1, Fraction(1, 2), "signs")],
    examples=7,
    examine=examine,
    measure="Wasserstein distance",
    axes=CurveAxes("size N", "Wasserstein distance", "The distance from the law.", level=TOLERANCE),
    caveats=("No analysis backs this claim here, so it can be supported but never refuted.",),
)
