"""Testing a statement about a limit by simulating at increasing finite sizes."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import bdtr

from hdasym.hirota.claims.verdict import CaseSetup
from hdasym.hirota.records.claims import CurvePoint, LawCase, Outcome

# Replicates beyond the fewest that could be significant, so that a stray draw decides nothing.
SPARE_REPLICATES = 10
# The smaller sizes only draw the curve and measure the rate.
CURVE_REPLICATES = 15


def examine_limit(
    setup: CaseSetup,
    error: Callable[[int], float],
    sizes: Sequence[int],
    *,
    tolerance: float,
    lower_bound: float = 0.0,
) -> LawCase:
    """Whether a random `error(size)` tends to 0, by an exact sign test at the largest size.

    `lower_bound` is a proven bound on its limit. Only that can rule out slow convergence, so an
    error that persists without one leaves the case undecided.
    """
    replicates = math.ceil(math.log2(2 / setup.level)) + SPARE_REPLICATES
    counts = [*[CURVE_REPLICATES] * (len(sizes) - 1), replicates]
    draws = [sorted(error(size) for _ in range(n)) for size, n in zip(sizes, counts, strict=True)]
    curve = tuple(_median(size, errors) for size, errors in zip(sizes, draws, strict=True))
    above = sum(value > tolerance for value in draws[-1])
    vanishes = bdtr(above, replicates, 0.5) <= setup.level / 2
    persists = bdtr(replicates - above, replicates, 0.5) <= setup.level / 2
    rate = float(np.polyfit(np.log(sizes), np.log([max(p.y, 1e-300) for p in curve]), 1)[0])
    outcome: Outcome = "undecided"
    if vanishes and lower_bound == 0 and rate < 0:
        outcome = "confirmed"
    elif persists and lower_bound > 0:
        outcome = "counterexample"
    proof = (
        f"it provably stays above {lower_bound:.3g}"
        if lower_bound
        else "no lower bound on it is known"
    )
    finding = (
        f"With {', '.join(f'{name} = {value}' for name, value in setup.text().items())}, the error "
        f"is {curve[-1].y:.3g} at size {sizes[-1]}, above {tolerance} in {above} of {replicates} "
        f"replicates, and in the limit {proof}."
    )
    return LawCase(setup.text(), outcome, curve[-1].y, finding, curve, rate)


def _median(size: int, ordered: list[float]) -> CurvePoint:
    """The median, between the order statistics that hold it with probability 95% or more."""
    n = len(ordered)
    outside = int(np.count_nonzero(bdtr(np.arange(n), n, 0.5) <= 0.025))
    return CurvePoint(size, float(np.median(ordered)), ordered[outside - 1], ordered[-outside])
