"""Hirota's method: remove leading eigenvalues until the rest have at most Catalan's moments."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.optimize import brentq, minimize_scalar
from scipy.spatial.distance import squareform

from hdasym.hirota.bulk import FittedLaw
from hdasym.hirota.records.count import SHOWN, CatalanCount, CountInterval, PowerLaw, Transition
from hdasym.spectrum import law
from hdasym.spectrum.law import Floats

# The first moment never exceeds Catalan's, as the kernel's trace is N.
ORDERS = np.array([2, 3, 4])
CATALAN = np.array([law.catalan(int(order)) for order in ORDERS])
# The sweep's step in log β.
STEP = math.log(2) / 2
# The transitions in the regression. The paper's tables go no further than 6 → 5.
REGRESSED = 5
# The best count is clear if it lives this many times longer than the next.
CLEAR_RATIO = 1.5


def count_from_distances(
    squares: Floats, remarks: Sequence[str] = (), **facts: Any
) -> CatalanCount:
    """Hirota's count from squared distances. `facts` are the record's fields about the table."""
    sweep = Sweep(squares)
    transitions = sweep.transitions()
    radii = [transition.radius for transition in transitions]
    ranked = lives([*radii, sweep.last_radius(len(radii) + 1)]) if radii else []
    clusters = ranked[0].count if ranked else 1
    # The spectrum is shown at the last β with this count, where its moments just reach Catalan's.
    beta = (ranked[0].birth if ranked else sweep.last_radius(1)) ** -2
    values = spectrum(np.exp(-beta * squares))
    warning = (
        "Hirota's method tends to split a single cluster in few dimensions and to answer 1 on wide "
        "data. Compare it with the default."
    )
    return CatalanCount(
        clusters=clusters,
        method="catalan",
        runners_up=tuple(life.count for life in ranked[1:SHOWN]),
        clear=len(ranked) < 2 or ranked[0].lifetime >= CLEAR_RATIO * ranked[1].lifetime,
        used=len(squares),
        bulk=FittedLaw().compare(values, clusters, "kernel"),
        remarks=(*remarks, warning),
        transitions=tuple(transitions),
        lives=tuple(ranked),
        geometric_lives=tuple(lives([t.merge_radius for t in transitions])),
        regression=regress(transitions),
        path=tuple(sweep.path()),
        **facts,
    )


def excess(eigenvalues: Floats) -> Floats:
    """For C = 0, 1, …: the largest log(m_k / Catalan_k) with C of the descending values removed."""
    tails = np.cumsum(eigenvalues[::-1, None] ** ORDERS, axis=0)[::-1] / len(eigenvalues)
    return np.asarray(np.log(np.append((tails / CATALAN).max(axis=1), 0) + 1e-300))


def leading(eigenvalues: Floats) -> int:
    """C(β): how few leading eigenvalues can be removed to leave moments within Catalan's."""
    return int(np.count_nonzero(excess(eigenvalues) > 0))


def spectrum(kernel: Floats) -> Floats:
    """The descending eigenvalues, with those that rounding made negative set to 0."""
    return np.asarray(np.maximum(np.linalg.eigvalsh(kernel)[::-1], 0))


class Sweep:
    """The count C(β) of one data set as β grows, from a kernel of ones to the identity."""

    def __init__(self, squares: Floats, *, most: int | None = None) -> None:
        """With `most`, stop after that many transitions."""
        self._squares = squares
        self._most = len(squares) if most is None else most
        self._excess: dict[float, Floats] = {}
        log_beta = -math.log(len(squares) * squares.mean())
        last = math.log(40 / squares[squares > 0].min())  # beyond it the kernel stops changing
        # Every moment falls as β grows, so once C(β) is 0 it stays 0.
        while 0 < self._count(log_beta) <= self._most and log_beta < last:
            log_beta += STEP

    def transitions(self) -> list[Transition]:
        """For C = 1, 2, …: the first β at which C(β) > C, and the radius at which discs merge."""
        found: list[Transition] = []
        radii = merge_radii(self._squares)
        for count in range(1, self._most + 1):
            above = [at for at in self._excess if self._count(at) > count]
            if not above:
                break
            beta = self._crossing(
                count, max(at for at in self._excess if at < min(above)), min(above)
            )
            found.append(Transition(count, beta, beta**-0.5, float(radii[count - 1])))
        return found

    def last_radius(self, count: int) -> float:
        """The radius at which the largest count begins.

        C(β) never exceeds that count, so this is β^(−1/2) where it comes closest to doing so.
        """
        held = [at for at in self._excess if self._count(at) >= count] or list(self._excess)
        peak = max(held, key=lambda at: self._excess[at][count])
        bounds = max(peak - STEP, min(held)), peak + STEP
        best = minimize_scalar(
            lambda at: -self._excess_at(at)[count], bounds=bounds, options={"xatol": 1e-3}
        )
        return math.exp(-best.x / 2)

    def path(self) -> list[tuple[float, int]]:
        """Every β tried so far, ascending, with its C(β)."""
        return [(math.exp(at), self._count(at)) for at in sorted(self._excess)]

    def _crossing(self, count: int, low: float, high: float) -> float:
        return math.exp(brentq(lambda at: self._excess_at(at)[count], low, high, xtol=1e-5))

    def _count(self, log_beta: float) -> int:
        return int(np.count_nonzero(self._excess_at(log_beta) > 0))

    def _excess_at(self, log_beta: float) -> Floats:
        if log_beta not in self._excess:
            # The cap avoids denormal numbers, which make the eigenvalue solver very slow.
            kernel = np.exp(-np.minimum(math.exp(log_beta) * self._squares, 60))
            self._excess[log_beta] = excess(spectrum(kernel))
        return self._excess[log_beta]


def merge_radii(squares: Floats) -> Floats:
    """For C = 1, 2, …: the radius at which discs around the points go from C + 1 pieces to C."""
    heights = linkage(np.sqrt(squareform(squares, checks=False)), "single")[:, 2]
    return np.asarray(heights[::-1] / 2)


def lives(radii: Sequence[float], *, first: int = 1) -> list[CountInterval]:
    """Each count's interval between the radii r_first > r_(first+1) > …, longest in log r first."""
    found = [
        CountInterval(count, birth, death, math.log(death / birth))
        for count, (death, birth) in enumerate(pairwise(radii), start=first + 1)
        if birth > 0
    ]
    return sorted(found, key=lambda life: -life.lifetime)


def power_law(betas: Sequence[float], radii: Sequence[float]) -> PowerLaw | None:
    """Least squares of log r on log β, or None for fewer than three points."""
    if len(betas) < 3:
        return None
    (slope, intercept), covariance = np.polyfit(np.log(betas), np.log(radii), 1, cov=True)
    return PowerLaw(float(slope), float(intercept), math.sqrt(covariance[0, 0]), len(betas))


def regress(transitions: Sequence[Transition]) -> PowerLaw | None:
    """The paper's regression of the merge radius on β, over the first transitions."""
    first = transitions[:REGRESSED]
    return power_law([t.beta for t in first], [t.merge_radius for t in first])
