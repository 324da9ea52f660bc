"""Failure through a far point, which several rules share. The entries then do not concentrate."""

from itertools import combinations

from hdasym.model.kernels import dist2, median, xx, xy, yy
from hdasym.model.sums import Sum
from hdasym.theory.definiteness import is_a_norm_power
from hdasym.theory.limits import Limits
from hdasym.theory.rules.base import Setting, fact
from hdasym.theory.series.terms import largest, outgrows
from hdasym.theory.signs import FALSE, Formula, all_of, any_of

_ONE_FAR = (
    "one random variable sets a point's distance from class {}'s mean, on the scale of the "
    "distances between classes, and an outlier may form its own cluster"
)
_ALL_FAR = (
    "in every class, one random variable sets a point's distance from its mean, on the scale of "
    "the distances between classes, and two points of different classes may be by far the nearest"
)


def outlier(s: Setting, *, by_order: bool = False) -> Formula:
    """An unbounded variable is as large as the distances, and that misleads the algorithm.

    An algorithm that decides `by_order` of the distances is misled under any radial kernel. The
    others need a kernel that keeps a far point far, or such a variable in every class.
    """
    if not s.definite:
        return FALSE
    one_far = []
    for a in s.classes:
        strays = fact(_strays, a, reason=_ONE_FAR.format(a + 1), by_chance=True)
        stays_far = [] if by_order and s.radial else [fact(_keeps_far_points_far)]
        one_far.append(all_of([s.has_several(a), strays, *stays_far]))
    each_strays = (fact(_strays, a, reason=_ALL_FAR, by_chance=True) for a in s.classes)
    all_far = all_of([any_of(map(s.has_several, s.classes)), *each_strays, fact(_is_fixed)])
    return any_of([*one_far, all_far if s.radial else FALSE])


def _is_fixed(limits: Limits) -> bool:
    """Whether the kernel is one function of the inner products, whatever the sample is."""
    return not limits.kernel.expression.has(median, Sum)


def _is_power_series(limits: Limits) -> bool:
    """A definite kernel in x·y alone is a power series with no negative term."""
    expression = limits.kernel.expression
    return bool(expression.has(xy) and not expression.has(xx, yy, dist2))


def _keeps_far_points_far(limits: Limits) -> bool:
    return _is_fixed(limits) and (_is_power_series(limits) or is_a_norm_power(limits.kernel))


def _strays(limits: Limits, a: int) -> bool:
    """Whether a point of class a can lie any number of times the distances from its mean."""
    m, noise = limits.moments, limits.moments.populations[a].noise
    if noise.bounded or noise.varies_with_d or limits.spike(a) is None:
        return False
    classes = range(len(m.populations))
    lengths = [*map(m.trace, classes), *(m.delta(b, c) for b, c in combinations(classes, 2))]
    if _is_power_series(limits) and not is_a_norm_power(limits.kernel):
        lengths += [m.dot(b, b) for b in classes]  # such a kernel also feels the means' lengths
    return not outgrows(largest(x.trimmed().bound for x in lengths), limits.spike(a))
