"""Failure through one far point, where the kernel entries do not concentrate."""

from itertools import combinations

from hdasym.model.kernels import dist2, xx, xy, yy
from hdasym.theory.definiteness import decreases_with_distance, gives_distances, is_a_norm_power
from hdasym.theory.findings import Finding
from hdasym.theory.judge import Judge
from hdasym.theory.series import Order, largest, outgrows

_FAIL_BY_ORDER = ("lloyd", "single", "complete", "average")
_ONE_FAR = (
    "One random variable sets a point's distance from class {}'s mean, on the scale of the "
    "distances between classes. So an outlier forms its own cluster with a probability that "
    "stays positive."
)
_ALL_FAR = (
    "In every class, one random variable sets a point's distance from its mean, on the scale of "
    "the distances between classes. So, with a probability that stays positive, two points of "
    "different classes are far nearer than any others."
)


def outlier(judge: Judge) -> Finding | None:
    """Failure through unbounded variables as large as the distances, where that is shown."""
    m, kernel = judge.moments, judge.kernel
    if not gives_distances(kernel):
        return None
    sizes, classes = m.scenario.sizes, range(len(m.populations))
    lengths = [*map(m.trace, classes), *(m.delta(a, b) for a, b in combinations(classes, 2))]
    # A power series in x·y with no negative term. It also feels the lengths of the means.
    series = kernel.expression.has(xy) and not kernel.expression.has(xx, yy, dist2)
    if series and not is_a_norm_power(kernel):
        lengths += [m.dot(a, a) for a in classes]
    scale = largest(x.bound for x in lengths)
    wild = [a for a in classes if _strays(judge, a, scale)]
    crowded = next((a for a in wild if sizes[a] > 1), None)
    if crowded is None:
        return None
    radial = decreases_with_distance(kernel)
    if series or is_a_norm_power(kernel) or (radial and m.scenario.algorithm in _FAIL_BY_ORDER):
        return Finding("inconsistent", _ONE_FAR.format(crowded + 1))
    return Finding("inconsistent", _ALL_FAR) if radial and len(wild) == len(sizes) else None


def _strays(judge: Judge, a: int, scale: Order | None) -> bool:
    """Whether a point of class a can lie any number of times `scale` from its mean."""
    spike, noise = judge.spike(a), judge.moments.populations[a].noise
    unbounded = not (noise.bounded or noise.varies_with_d)
    return unbounded and spike is not None and not outgrows(scale, spike)
