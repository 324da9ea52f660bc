"""The rules for agglomerative clustering: each class is one cluster before two classes merge."""

from collections.abc import Callable
from itertools import product

from gmpy2 import mpq

from hdasym.theory.margins import Margin, Size, margin, point, whole
from hdasym.theory.rules.base import Rule, Setting, fails, has_sign, positive
from hdasym.theory.rules.lloyd import apart, starts_apart
from hdasym.theory.rules.outliers import outlier
from hdasym.theory.signs import Sign, all_of, any_of

_MERGE = "classes {1} and {2} merge before class {0} is one cluster"


def plain(s: Setting) -> Rule:
    """Single, complete and average linkage, under which a cluster's size does not matter."""
    return _rule(s, lambda a, b: [1], _MERGE, by_order=True)


def ward(s: Setting, reason: str = _MERGE) -> Rule:
    """Ward's linkage. While class a merges, another class is either whole or not yet begun.

    It is whole if its β is the smaller, which is also when being whole gives the larger margin. So
    the larger of the two margins decides. Beside class a itself, the margin for the whole class
    will do: that margin and its mirror image together make Δ_k positive.
    """

    def sizes(beside_a: bool, b: int) -> list[Size]:
        return [s.sizes[b]] if beside_a or s.single[b] else [1, s.sizes[b]]

    return _rule(s, sizes, reason, by_order=False)


def kernel_pca(s: Setting) -> Rule:
    """Ward's rule, as the eigenvalue between two classes is Ward's cost of merging them."""
    success, failure, _ = ward(s, "the first component lies within class {0}, not between the two")
    # Two lone points have no component at all if they coincide.
    negative = has_sign(apart(s, 0, 1), Sign.NEGATIVE)
    distinct = any_of([s.has_several(0), s.has_several(1), starts_apart(s), negative])
    return Rule(all_of([success, distinct]), failure)


def _rule(
    s: Setting, sizes: Callable[[bool, int], list[Size]], reason: str, *, by_order: bool
) -> Rule:
    """`sizes(beside_a, b)` are those that class b's cluster may have while class a merges."""
    success, failure = [], []
    for a, pair in product((a for a in s.classes if not s.single[a]), s.pairs):
        choices = product(*([1] if b == a else sizes(a in pair, b) for b in pair))
        margins = [_merge(a, *pair, p, q, by_order and s.radial) for p, q in choices]
        words = reason.format(a + 1, *(b + 1 for b in pair))
        success.append(any_of([s.has_one(a), *map(positive, margins)]))
        failure.append(all_of([s.has_several(a), *(fails(x, words) for x in margins)]))
    return Rule(all_of(success), any_of([*failure, outlier(s, by_order=by_order)]))


def _merge(a: int, b: int, c: int, p: Size, q: Size, euclidean: bool) -> Margin:
    """Ward's cost of merging p points of b with q of c, less that of two points of class a."""
    across = (mpq(1) * p * q / (p + q), whole(b, p), whole(c, q))
    return margin(across, (mpq(-1, 2), point(a), point(a, "y")), euclidean=euclidean)
