"""The rule for MADD: every two classes differ in their distances to some third point."""

from itertools import combinations

from hdasym.theory.limits import Limits
from hdasym.theory.margins import Cluster, LinearForm, Margin, distances, point
from hdasym.theory.rules.base import Rule, Setting, fact, has_sign
from hdasym.theory.rules.outliers import outlier
from hdasym.theory.series.terms import Order, outgrows
from hdasym.theory.signs import FALSE, TRUE, Deferred, Formula, Sign, all_of, any_of

_ALIKE = "classes {} and {} lie at the same distances from the other points"


def rule(s: Setting) -> Rule:
    """One gap for each two classes outgrows the noise within classes, or some two have none."""
    told_apart = all_of(_told_apart(s, a, b) for a, b in s.pairs)
    confused = any_of(Deferred(_confused, s, a, b) for a, b in s.pairs)
    return Rule(
        any_of([s.one_point_each, told_apart]),
        any_of([confused, outlier(s)]),
        "every two classes differ in their distances to other points by more than the noise",
    )


def _contrast(one: Cluster, other: Cluster, c: int) -> LinearForm:
    """The difference between two points' squared distances to a third point, of class c."""
    return distances((1, one, point(c, "z")), (-1, other, point(c, "z")))


def _within(i: int, c: int) -> LinearForm:
    return _contrast(point(i), point(i, "y"), c)


def _told_apart(s: Setting, a: int, b: int) -> Formula:
    several = [i for i in s.classes if not s.single[i]]
    within = [_within(i, c) for i in several for c in s.classes if c != i or s.sizes[i] != 2]

    def by_class(c: int) -> Formula:
        gap = _contrast(point(a), point(b), c)
        clear = has_sign(Margin(gap, (gap, *within)), Sign.POSITIVE, Sign.NEGATIVE)
        third_point = s.has_several(c) if c in (a, b) else TRUE
        return all_of([third_point, clear, fact(_roots_keep_orders, s.single, gap)])

    return any_of(map(by_class, s.classes))


def _confused(s: Setting, a: int, b: int) -> Formula:
    """The noise within some class is as large as every gap between classes a and b."""

    def by_noise_of(i: int) -> Formula:
        within = tuple(_within(i, c) for c in s.classes if c != i)
        lost = []
        for c in s.classes:
            gap = _contrast(point(a), point(b), c)
            # A gap's own noise does no harm, as MADD takes absolute values. It may even help.
            random = has_sign(Margin(gap, within), Sign.RANDOM, reason=_ALIKE.format(a + 1, b + 1))
            hidden = all_of([random, fact(_hides, within, gap)])
            lost.append(any_of([s.has_one(c) if c in (a, b) else FALSE, hidden]))
        return all_of([s.has_several(i), *lost])

    noisy = any_of(by_noise_of(i) for i in s.classes if not s.single[i])
    return all_of([noisy, fact(_roots_keep_orders, s.single, None)])


def _hides(limits: Limits, within: tuple[LinearForm, ...], gap: LinearForm) -> bool:
    return any(limits.has_noise(form, limits.noise(gap)) for form in within)


def _roots_keep_orders(
    limits: Limits, single: tuple[bool | None, ...], gap: LinearForm | None
) -> bool:
    """MADD's roots are harmless if all distances have one order, or the gap the largest."""
    classes = range(len(single))
    pairs = [*combinations(classes, 2)]
    pairs += [(a, a) for a in classes if not (single[a] or limits.moments.is_degenerate(a))]
    means = [limits.mean(distances((1, point(a), point(b, "y")))) for a, b in pairs]

    def is_largest(order: Order | None) -> bool:
        return order is not None and not any(outgrows(x.trimmed().bound, order) for x in means)

    if gap is not None and is_largest(limits.mean(gap).order()):
        return True
    return all(is_largest(mean.order()) for mean in means)
