"""The rule for Hartigan's moves of one point at a time, which follow step 2."""

from gmpy2 import mpq

from hdasym.theory.margins import Margin, margin, point, whole
from hdasym.theory.rules.base import Rule, Setting, fails, has_sign, positive
from hdasym.theory.rules.lloyd import apart, step_two_is_right
from hdasym.theory.rules.outliers import outlier
from hdasym.theory.signs import Sign, all_of, any_of

_MOVES = "moving a point of class {} to class {} lowers the sum of squares"


def rule(s: Setting) -> Rule:
    """No move improves on the true partition, and the moves cannot stop anywhere else."""
    stable = s.for_all_rivals(lambda a, b: positive(single_move(s, a, b)))
    unstable = s.for_some_rivals(
        lambda a, b: fails(single_move(s, a, b), _MOVES.format(a + 1, b + 1))
    )
    reached = step_two_is_right(s)
    if len(s.sizes) == 2:
        # If the true partition is stable then no other is, so the starts do not matter. Two lone
        # starts at a negative distance swap clusters, and so stay apart too.
        swap = has_sign(apart(s, 0, 1), Sign.NEGATIVE)
        reached = any_of([s.has_several(0), s.has_several(1), reached, swap])
    return Rule(all_of([stable, reached]), any_of([unstable, outlier(s)]))


def single_move(s: Setting, a: int, b: int) -> Margin:
    """At the true partition, what a point of class a adds by joining b, less what it saves."""
    n, m = mpq(1) * s.sizes[a], mpq(1) * s.sizes[b]
    return margin(
        (m / (m + 1), point(a), whole(b, s.sizes[b])),
        (-n / (n - 1), point(a), whole(a, s.sizes[a])),
    )
