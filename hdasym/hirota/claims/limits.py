"""Reading a statement about a limit from a ladder of finite sizes."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import bdtr

from hdasym.hirota.claims.verdict import Trial
from hdasym.hirota.records.claims import LawCase, Outcome, Point

# Replicates beyond the fewest that could be significant, so that a stray draw decides nothing.
SPARE_REPLICATES = 10
# The lower rungs only draw the curve and measure the rate.
CURVE_REPLICATES = 15


def read_limit(
    trial: Trial,
    error: Callable[[int], float],
    sizes: Sequence[int],
    *,
    tolerance: float,
    floor: float = 0.0,
) -> LawCase:
    """Whether a random `error(size)` tends to 0, by an exact sign test at the largest size.

    `floor` is a proven lower bound on its limit. Only that can rule out slow convergence, so an
    error that persists without one leaves the case undecided.
    """
    replicates = math.ceil(math.log2(2 / trial.level)) + SPARE_REPLICATES
    counts = [*[CURVE_REPLICATES] * (len(sizes) - 1), replicates]
    draws = [sorted(error(size) for _ in range(n)) for size, n in zip(sizes, counts, strict=True)]
    curve = tuple(_median(size, errors) for size, errors in zip(sizes, draws, strict=True))
    above = sum(value > tolerance for value in draws[-1])
    vanishes = bdtr(above, replicates, 0.5) <= trial.level / 2
    persists = bdtr(replicates - above, replicates, 0.5) <= trial.level / 2
    rate = float(np.polyfit(np.log(sizes), np.log([max(p.y, 1e-300) for p in curve]), 1)[0])
    outcome: Outcome = "undecided"
    if vanishes and floor == 0 and rate < 0:
        outcome = "confirmed"
    elif persists and floor > 0:
        outcome = "counterexample"
    proof = f"it provably stays above {floor:.3g}" if floor else "no lower bound on it is known"
    finding = (
        f"With {', '.join(f'{name} = {value}' for name, value in trial.text().items())}, the error "
        f"is {curve[-1].y:.3g} at size {sizes[-1]}, above {tolerance} in {above} of {replicates} "
        f"replicates, and in the limit {proof}."
    )
    return LawCase(trial.text(), outcome, curve[-1].y, finding, curve, rate)


def _median(size: int, ordered: list[float]) -> Point:
    """The median, between the order statistics that hold it with probability 95% or more."""
    n = len(ordered)
    outside = int(np.count_nonzero(bdtr(np.arange(n), n, 0.5) <= 0.025))
    return Point(size, float(np.median(ordered)), ordered[outside - 1], ordered[-outside])
