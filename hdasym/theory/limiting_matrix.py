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
from hdasym.algorithms.replicates import classes_of
from hdasym.model.finite import at_dimension
from hdasym.model.numbers import precision_for
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.fluctuations import Fluctuations
from hdasym.theory.horizon import Horizon
from hdasym.theory.limits import root
from hdasym.theory.margins import distances, point
from hdasym.theory.normal_law import NormalLaw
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
        finite = Fluctuations(at_dimension(case, 2**exponent), case.kernel)
        law = NormalLaw(finite, sizes, by_distances=algorithm.by_distances)
        visible, noise = _visible(law), law.noise_size()
        known = (finite.mean(x.form) for x, sign in horizon.margins if sign is not Sign.RANDOM)
        too_fine = own and any(abs(x) <= _CLEAR * visible * law.delta_method.unit for x in known)
    enlarged = _MOST_ENLARGED ** rng.random(draws)
    if own:
        enlarged[:] = max(1, visible / noise) if noise else 1
    kernels = _draw(law, rng, enlarged, balanced=balanced)
    if too_fine:  # the answer stands only if it is the same on both sides of the lost margins
        apart = classes_of(sizes)[:, None] != classes_of(sizes)
        kernels.matrices[:] += np.resize([2, -2], (draws, 1, 1)) * _CLEAR * visible * apart
    starts = algorithm.starts(rng.random, case.sizes, draws, random=case.start == "random")
    found = algorithm.outcomes(kernels, starts, case.sizes)
    clear = found.valid & (found.events & TIE == 0)
    failures = np.count_nonzero(clear & found.failed)
    # Among three classes, moving them all apart need not reach both sides of a lost margin.
    if too_fine and (0 < failures < draws or len(sizes) > 2):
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


def _visible(law: NormalLaw) -> float:
    """The least change that rounding leaves in the whole matrix that a user's function gets."""
    return _VISIBLE * min(1 + abs(law.delta_method.ridge), MOST_RIDGE)


def _draw(law: NormalLaw, rng: Generator, enlarged: Floats, *, balanced: bool) -> Kernels:
    """Matrices whose noise is `enlarged` by a factor for each, to reach rare outcomes.

    If the parts of the noise are `balanced` in order, any proportion between them can occur. The
    part that needs both points is then enlarged further, as only it splits a class.
    """
    z = rng.normal(size=(len(enlarged), law.n_normals)) * enlarged[:, None]
    if balanced and (deviations := law.pair_deviations()).all():
        z[:, law.n_point_normals :] *= (4 * law.noise_size() / deviations) ** rng.random(
            (len(z), 1)
        )
    return law.to_first_order(z)._replace(slack=_ROUNDING)
