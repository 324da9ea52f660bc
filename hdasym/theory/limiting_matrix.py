"""The algorithm, run on the pattern that the kernel matrix tends to, with small normal noise.

The noise has the covariance of the delta method, and only breaks the pattern's ties. A normal law
reaches every value, so any multiple of it is a possible draw, and one wrong partition shows that
the error stays positive. Success in every draw is evidence only.
"""

from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
from numpy.random import Generator

from hdasym.algorithms.base import TIE, Floats, Ints, Kernels
from hdasym.algorithms.own import MOST_RIDGE
from hdasym.algorithms.registry import find_algorithm
from hdasym.algorithms.replicates import Sizes, classes_of
from hdasym.model.finite import at_dimension
from hdasym.model.numbers import Real, mp, precision_for
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.fluctuations import Fluctuations
from hdasym.theory.geometry import Entry
from hdasym.theory.horizon import Horizon
from hdasym.theory.limits import root
from hdasym.theory.margins import Margin, distances, point
from hdasym.theory.records import TOO_FINE, Prediction
from hdasym.theory.series.terms import largest, outgrows
from hdasym.theory.signs import Sign

_EXPONENTS = (64, 96, 128, 192, 256, 384, 640, 1000)  # of the dimensions to try
_DEVIATIONS = 1e6  # so that the enlarged noise still overturns no margin that outgrows it
_MOST_ENLARGED = 100.0
_ROUNDING = 1e-14  # costs this close are tied, in units of the pattern's largest entry
_DRAWS, _FEWEST_DRAWS, _MOST_ENTRIES = 1024, 8, 4_000_000
# A user's function is slow, and may turn on margins that are not known here. So its noise is
# small, but not so small as to be rounded away, and the known margins must stand clear of that.
_OWN_DRAWS, _OWN_DEVIATIONS, _VISIBLE, _CLEAR = 32, 1e9, 2.0**-46, 1e3
_SELDOM = 3  # an outcome of step 2 met this seldom suggests others that were not met at all


def run_on_limit(analysis: Analysis, horizon: Horizon) -> tuple[Prediction, str]:
    """The prediction and its reason. `horizon` is that of the contrasts between the classes."""
    case, own = analysis.case, analysis.case.own_algorithm is not None
    algorithm = find_algorithm(case.method, len(case.sizes))
    sizes = algorithm.drawn(case.sizes)
    deviations, draws = (_OWN_DEVIATIONS, _OWN_DRAWS) if own else (_DEVIATIONS, _DRAWS)
    exponent = next((x for x in _EXPONENTS if horizon.shows(x, deviations)), None)
    draws = min(draws, _MOST_ENTRIES // sum(sizes) ** 2)
    if exponent is None or draws < _FEWEST_DRAWS:
        raise Undecided("its limiting kernel matrix is too large, or is approached too slowly")
    normal, balanced = analysis.expanding(lambda: _noise_law(analysis))
    rng = np.random.default_rng(0)  # the prediction must not depend on anyone's seed
    with precision_for(2**exponent):
        pattern = _Pattern(case, 2**exponent, by_distances=algorithm.by_distances)
        known = [margin for margin, sign in horizon.margins if sign is not Sign.RANDOM]
        too_fine = own and not pattern.holds(known)
        enlarged = pattern.least_visible() if own else _MOST_ENLARGED ** rng.random((draws, 1, 1))
        kernels = pattern.draw(rng, sizes, draws, enlarged, balanced=balanced)
    if too_fine:  # the answer stands only if it is the same on both sides of the lost margins
        apart = classes_of(sizes)[:, None] != classes_of(sizes)
        kernels.matrices[:] += np.resize([2, -2], (draws, 1, 1)) * _CLEAR * pattern.visible * apart
    starts = algorithm.starts(rng.random, case.sizes, draws, random=case.start == "random")
    found = algorithm.outcomes(kernels, starts, case.sizes)
    clear = found.valid & (found.events & TIE == 0)
    failures = np.count_nonzero(clear & found.failed)
    if too_fine and 0 < failures < draws:
        return "undecided", TOO_FINE
    run = "No formula decides this case. On its limiting kernel matrix, with noise to break ties,"
    run += f" {case.algorithm if own else 'the algorithm'}"
    if failures == draws or (failures and normal):
        return "inconsistent", f"{run} can end wrong, so the error stays positive."
    # Without starts, a run that never fails has just one outcome.
    first = algorithm.run(kernels, starts).first if algorithm.uses_starts else None
    outcomes = Counter({b"": draws}) if first is None else _outcomes(first, classes_of(sizes))
    explored = len(outcomes) == 1 and (first is None or case.start != "random")
    explored |= normal and balanced and min(outcomes.values()) > _SELDOM
    if failures or not (clear.all() and explored):
        raise Undecided("the noise that breaks the ties of its limiting kernel matrix is not known")
    return "consistent", f"{run} is right in all of {draws} draws."


def _noise_law(analysis: Analysis) -> tuple[bool, bool]:
    """Whether the noise is normal, and whether every product e·e' is of its largest order."""
    limits, classes = analysis.limits, range(len(analysis.case.sizes))
    pairs = list(combinations_with_replacement(classes, 2))
    forms = [distances((1, point(a), point(b, "y"))) for a, b in pairs]
    remainder, noise = largest(map(limits.remainder, forms)), largest(map(limits.noise, forms))
    noisy = (pair for pair in pairs if not any(map(limits.moments.is_degenerate, pair)))
    normal = outgrows(noise, remainder) and all(limits.is_normal(*pair) for pair in noisy)
    return normal, all(root(limits.pair_variance(*pair).order()) == noise for pair in pairs)


def _outcomes(labels: Ints, truth: Ints) -> Counter[bytes]:
    """How often each table of classes against clusters occurs, in any order of the clusters."""
    k = truth.max() + 1
    tables = (labels[:, None, :] == np.arange(k)[:, None]) @ (len(truth) + 1.0) ** truth
    return Counter(row.tobytes() for row in np.sort(tables))


class _Pattern:
    """The κs and their noise at one d. `by_distances` leaves out the terms f(x) + f(y)."""

    def __init__(self, case: Scenario, dimension: int, *, by_distances: bool) -> None:
        self.classes = classes = range(len(case.sizes))
        self.finite = finite = Fluctuations(at_dimension(case, dimension), case.kernel)
        tightest = min(classes, key=finite.beta)
        across = [[-finite.delta_k(*sorted((a, b))) / 2 for b in classes] for a in classes]
        if not by_distances:
            across = [[finite.kappa(Entry(*sorted((a, b)))) for b in classes] for a in classes]
        own = [finite.beta_gap(a, tightest) for a in classes]
        pairs = [[finite.pair_variance(*sorted((a, b))) for b in classes] for a in classes]
        points = [self._covariance(a) for a in classes]
        noise = mp.sqrt(max(np.abs(pairs).max(), np.abs(points).max()))
        self.unit = unit = max(np.abs(across).max(), np.abs(own).max(), noise) or mp.one
        self.across, self.own = (np.array(np.divide(x, unit), float) for x in (across, own))
        self.pairs, self.points = (np.array(np.divide(x, unit**2), float) for x in (pairs, points))
        self.ridge = float(max(-1e300, min(finite.beta(tightest) / unit, 1e300)))
        self.noise = float(noise / unit)

    def _covariance(self, a: int) -> list[list[Real]]:
        """Of what a point of class a adds to its entries with each class, and with itself."""
        own = [Entry(a, b) for b in (*self.classes, None)]
        return [[self.finite.covariance(one, other) for other in own] for one in own]

    @property
    def visible(self) -> float:
        """The least change that rounding leaves in the whole matrix that a user's function gets."""
        return _VISIBLE * min(1 + abs(self.ridge), MOST_RIDGE)

    def holds(self, margins: list[Margin]) -> bool:
        """Whether such a matrix has the digits for these margins."""
        return all(
            abs(self.finite.mean(x.form)) > _CLEAR * self.visible * self.unit for x in margins
        )

    def least_visible(self) -> float:
        """The factor by which the noise must be enlarged to show in such a matrix."""
        return max(1, self.visible / self.noise) if self.noise else 1

    def draw(
        self, rng: Generator, sizes: Sizes, draws: int, enlarged: Floats | float, *, balanced: bool
    ) -> Kernels:
        """Matrices whose noise is `enlarged` by a factor for each, to reach rare outcomes.

        If the parts of the noise are `balanced` in order, any proportion between them can occur.
        The products e·e' are then enlarged too, as only they split a class.
        """
        truth = classes_of(sizes)
        n, diagonal = len(truth), np.arange(len(truth))
        values, vectors = np.linalg.eigh(self.points)
        roots = vectors * np.sqrt(np.maximum(values, 0))[:, None, :]
        added = np.einsum("icj,bij->bic", roots[truth], rng.normal(size=(draws, n, len(roots) + 1)))
        deviations: Floats = np.sqrt(self.pairs)[truth][:, truth]
        if balanced and deviations.all():
            deviations = deviations * (4 * self.noise / deviations) ** rng.random((draws, 1, 1))
        half = added[:, :, truth] + np.triu(deviations * rng.normal(size=(draws, n, n)), 1)
        noise = half + half.transpose(0, 2, 1)
        noise[:, diagonal, diagonal] = added[:, :, -1]
        pattern = self.across[truth][:, truth] + np.diag(self.own[truth])
        matrices = pattern + noise * enlarged
        return Kernels(np.ascontiguousarray(matrices), np.full(draws, self.ridge), _ROUNDING)
