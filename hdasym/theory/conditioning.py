"""Failure where a few random variables stay as large as the distances, as a spike of order d does.

The kernel matrix then tends to a random one. Given values for those variables, each point is a
population of its own, whose entries concentrate as usual. If the algorithm fails on that limit with
no tie, it fails for all nearby values too, and so with a positive probability.
"""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import sympy as sp
from numpy.random import Generator

from hdasym.algorithms.base import TIE, Floats, Ints, Kernels
from hdasym.algorithms.registry import find_algorithm
from hdasym.algorithms.replicates import Algorithm, classes_of
from hdasym.model.correlations import INDEPENDENT
from hdasym.model.expressions import Expr
from hdasym.model.kernels import median
from hdasym.model.noise import NORMAL
from hdasym.model.populations import Population
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.margins import distances, point
from hdasym.theory.series.constants import approximate
from hdasym.theory.series.terms import deepening, largest, outgrows

_MOST_POINTS = 24  # every pair of points needs a series
_DEPTHS = (2, 4)  # only the leading term of each is wanted
_TRIES, _STARTS, _PERTURBATIONS = 3, 8, 64
_PERTURBATION, _ROUNDING = 1e-9, 1e-12  # in units of the largest distance


def fails_for_some_values(analysis: Analysis) -> bool:
    """Whether values of the large variables were found at which the algorithm fails for large d."""
    case, limits = analysis.case, analysis.limits
    algorithm = find_algorithm(case.method, len(case.sizes))
    classes = classes_of(algorithm.drawn(case.sizes))
    spiked = any(map(limits.spike, range(len(case.sizes))))
    if len(classes) > _MOST_POINTS or not (spiked and algorithm.by_distances):
        return False
    if case.kernel.sees_coordinates or median in case.kernel.arguments:
        return False
    # A fixed block is cut in two, so that the points' values in it need not be proportional.
    sizes, fixed = [*case.blocks, sp.S.Zero], limits.moments.fixed_sizes
    pieces = [
        (block, size)
        for block, whole in enumerate(fixed)
        for size in ([sp.S.One, sp.S(whole - 1)] if whole and whole > 1 else [sizes[block]])
    ]
    blocks = [(block, bool(fixed[block])) for block, _ in pieces]
    rng = np.random.default_rng(0)  # the prediction must not depend on anyone's seed
    for _ in range(_TRIES):
        points = tuple(_conditioned(case.populations[a], blocks, analysis, rng) for a in classes)
        given = replace(case, blocks=tuple(size for _, size in pieces[:-1]), populations=points)
        try:
            matrix = deepening(partial(_limiting_matrix, Analysis(given), classes), _DEPTHS)
        except Undecided:
            return False
        if _fails_clearly(algorithm, case, matrix, classes, rng):
            return True
    return False


def _conditioned(
    population: Population, blocks: list[tuple[int, bool]], analysis: Analysis, rng: Generator
) -> Population:
    """One point, given its shared scale, its common factor and its coordinates in fixed blocks.

    `blocks` has the block that each new one comes from, and whether its size is fixed.
    """
    noise, correlation = population.noise, population.correlation
    means = [population.mean[block] for block, _ in blocks]
    variances = [population.variance[block] for block, _ in blocks]
    takes_every_value = noise.support == (-sp.oo, sp.oo) and not noise.varies_with_d
    if takes_every_value and noise.shared_scale:
        scale, noise = _any_value(rng) ** 2, NORMAL
        variances = [scale * v for v in variances]
    if noise == NORMAL and correlation.factor_share(analysis.field) is not None:
        share, factor, correlation = correlation.argument, _any_value(rng), INDEPENDENT
        means = [m + factor * sp.sqrt(share * v) for m, v in zip(means, variances, strict=True)]
        variances = [(1 - share) * v for v in variances]
    for i, (_, fixed) in enumerate(blocks):
        if fixed and takes_every_value and correlation == INDEPENDENT:
            means[i], variances[i] = means[i] + _any_value(rng) * sp.sqrt(variances[i]), sp.S.Zero
    return Population(sp.S.One, tuple(means), tuple(variances), correlation, noise)


def _any_value(rng: Generator) -> Expr:
    """A fraction of either sign, from 0.1 to 30. Large values are the ones that mislead."""
    return sp.Rational(int(rng.choice([-1, 1]) * 100 * 300 ** rng.random()), 1000)


def _limiting_matrix(analysis: Analysis, classes: Ints) -> Floats:
    """The limit of minus half the squared distances in kernel space, with the largest as 1."""
    n = len(classes)
    forms = {(a, b): distances((1, point(a), point(b))) for a, b in combinations(range(n), 2)}
    means = {pair: analysis.limits.mean(form).trimmed() for pair, form in forms.items()}
    order = largest(mean.order() for mean in means.values())
    # The values are in general position, so the noise's order depends on the two classes alone.
    kinds = {(classes[a], classes[b]): form for (a, b), form in forms.items()}
    unknown = [*map(analysis.limits.noise, kinds.values()), *(x.error for x in means.values())]
    if not outgrows(order, largest(unknown)):
        raise Undecided("the entries do not concentrate")
    leading = {pair: approximate(x.terms[0][1]) for pair, x in means.items() if x.order() == order}
    matrix, unit = np.zeros((n, n)), max(map(abs, leading.values()))
    for (a, b), distance in leading.items():
        matrix[a, b] = matrix[b, a] = -distance / unit / 2
    return matrix


def _fails_clearly(
    algorithm: Algorithm, case: Scenario, matrix: Floats, classes: Ints, rng: Generator
) -> bool:
    """Whether some starts give one wrong answer, however the matrix's ties are broken."""
    changes = _PERTURBATION * rng.normal(size=(_PERTURBATIONS, *matrix.shape))
    changes[0] = 0
    # Terms of a lower order may move all the distances between two classes the same way.
    changes[1::2] = changes[1::2, classes[:, None], classes] * (1 - np.eye(len(classes)))
    changes[1::2] += _PERTURBATION / 100 * rng.normal(size=changes[1::2].shape)
    matrices = matrix + changes + changes.transpose(0, 2, 1)
    for starts in algorithm.starts(rng.random, case.sizes, _STARTS, random=case.start == "random"):
        kernels = Kernels(matrices.copy(), np.zeros(_PERTURBATIONS), _ROUNDING)
        found = algorithm.outcomes(kernels, np.tile(starts, (_PERTURBATIONS, 1)), case.sizes)
        tied = (found.events & TIE).any() and not algorithm.meets_harmless_ties
        steady = found.valid.all() and (found.answers == found.answers[0]).all()
        # The limit may have no SVM, shown by the label −1, although each finite d has one.
        if steady and found.failed.all() and found.answers.min() >= 0 and not tied:
            return True
    return False
