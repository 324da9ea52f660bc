"""Failure through one far point, where the kernel entries do not concentrate."""

from itertools import combinations

from hdasym.model.expressions import d
from hdasym.model.kernels import dist2, xx, xy, yy
from hdasym.theory.definiteness import decreases_with_distance, gives_distances, is_a_norm_power
from hdasym.theory.findings import Finding
from hdasym.theory.judge import Judge
from hdasym.theory.series import Order, largest, outgrows

_FAIL_BY_ORDER = ("lloyd", "single", "complete", "average")


def outlier(judge: Judge) -> Finding | None:
    """One unbounded variable as large as the distances can give a point its own cluster."""
    case, scale = judge.moments.scenario, _scale(judge)
    for a, population in enumerate(case.populations if scale else ()):
        spike, (name, argument) = judge.spike(a), population.noise
        unbounded = name != "two_point" and not argument.has(d) and case.sizes[a] > 1
        if unbounded and spike and not outgrows(scale, spike):
            return Finding(
                "inconsistent",
                f"One random variable sets a point's distance from class {a + 1}'s mean, on "
                "the scale of the distances between classes. So an outlier forms its own "
                "cluster with a probability that stays positive.",
            )
    return None


def _scale(judge: Judge) -> Order | None:
    """The squared length past which a point is an outlier; None if no length is known to be."""
    m, kernel = judge.moments, judge.kernel
    if not gives_distances(kernel):
        return None
    classes = range(len(m.populations))
    lengths = [*map(m.trace, classes), *(m.delta(a, b) for a, b in combinations(classes, 2))]
    by_order = m.scenario.algorithm in _FAIL_BY_ORDER and decreases_with_distance(kernel)
    if not (by_order or is_a_norm_power(kernel)):
        if kernel.expression.has(xx, yy, dist2) or not kernel.expression.has(xy):
            return None
        lengths += [m.dot(a, a) for a in classes]  # a power series in x·y, with no negative term
    return largest(x.bound for x in lengths)
