"""Replicates replayed in mpmath, from the same draws, with the kernel as it is written."""

import mpmath
import numpy as np
import sympy as sp
from algorithms import plain

from hdasym.algorithms.base import CYCLE
from hdasym.model.expressions import d
from hdasym.model.sums import INNER_PRODUCTS


def gram(sampler, products, axes):
    """x_i·x_j for x = μ + unit·e."""
    of, classes = mpmath.mpmathify, np.repeat(range(len(sampler.sizes)), sampler.sizes)
    means = [[of(x) for x in sampler.means[c]] for c in classes]
    unit, noise = of(sampler.unit), [[of(x) for x in row] for row in axes.tolist()]

    def entry(i, j):
        crossed = mpmath.fdot(means[i], noise[j]) + mpmath.fdot(means[j], noise[i])
        own = of(sampler.traces[classes[i]]) if i == j else 0
        product = of(float(products[max(i, j), min(i, j)]))
        return mpmath.fdot(means[i], means[j]) + unit * crossed + unit**2 * product + own

    return [[entry(i, j) for j in range(len(classes))] for i in range(len(classes))]


def kernel_function(experiment):
    return sp.lambdify((*INNER_PRODUCTS, d), experiment.case.kernel.expression, "mpmath")


def replay(experiment, replicates):
    """Each replicate's kernel matrix, starts, outcomes and whether it was scored."""
    kernel, dimension = kernel_function(experiment), mpmath.mpf(experiment.d)
    with np.errstate(all="ignore"):
        batches = [b for chunk in experiment.chunks(replicates) for b in chunk.batches()]
    for draw, starts, outcomes, scored in batches:
        for b in range(len(starts)):
            g = gram(experiment.drawn_by, draw.products[b], draw.axes[b])
            k = [[None] * len(g) for _ in g]
            for i, j in zip(*np.tril_indices(len(g)), strict=True):
                dist2 = g[i][i] + g[j][j] - 2 * g[i][j]
                k[i][j] = k[j][i] = kernel(g[i][j], g[i][i], g[j][j], dist2, dimension)
            yield k, starts[b].tolist(), type(outcomes)(*(x[b] for x in outcomes)), scored[b]


def tally(experiment, replicates, bits):
    """How many replicates were scored yet wrong, and how many were not scored."""
    wrong = unscored = 0
    with mpmath.workprec(bits):
        for k, starts, outcome, scored in replay(experiment, replicates):
            if not scored:
                unscored += 1
            elif (labels := plain.run(experiment.case.algorithm, k, starts)) is None:
                wrong += not (outcome.events & CYCLE and outcome.failed)
            else:
                wrong += plain.groups(labels) != plain.groups(outcome.answers)
    return wrong, unscored
