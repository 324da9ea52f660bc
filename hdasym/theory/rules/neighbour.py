"""The rule for the nearest-neighbour classifier."""

from hdasym.theory.margins import nearer, point
from hdasym.theory.rules.base import Rule, Setting
from hdasym.theory.rules.centroid import by_margins


def rule(s: Setting) -> Rule:
    """A new point is nearer to a point of its own class than to one of another.

    If one point of its class is the farther with probability p, then by Jensen's inequality all n
    are with probability at least pⁿ. So a margin that noise decides leaves a positive error.
    """
    margins = {
        (a, b): nearer(point(a, "new"), point(a), point(b), euclidean=s.radial)
        for a, b in s.ordered_pairs
    }
    return by_margins(s, margins)
