"""The rule for the paper's kernel k-means. Step 2 uses the starts, and step 3 the centres."""

from hdasym.model.kernels import ARGUMENTS
from hdasym.theory.limits import Limits
from hdasym.theory.margins import Cluster, Group, Margin, margin, nearer, point, whole
from hdasym.theory.rules.base import BY_CHANCE, Rule, Setting, fact, fails, positive
from hdasym.theory.rules.outliers import outlier
from hdasym.theory.signs import FALSE, TRUE, Deferred, Formula, all_of, any_of

_MOST_CLASSES_FOLLOWED = 3  # step 2 has K^K outcomes
_LEAVES = "even from the true partition, step 3 moves points of class {} to class {}"
_STRAYS = "step 2 gives points of class {} to the start in class {} and step 3 does not repair that"
_COINCIDE = "two classes are the same point in kernel space"


def rule(s: Setting) -> Rule:
    """Step 2 finds the true partition and step 3 keeps it, or a wrong one is never left."""
    if s.definite:
        stays = s.for_all_rivals(lambda a, b: positive(_step_three(s, a, b)))
        leaves = s.for_some_rivals(lambda a, b: _leaves(s, a, b))
    else:  # even a point that is alone in its cluster may leave it
        stays = all_of(positive(_step_three(s, a, b)) for a, b in s.ordered_pairs)
        leaves = any_of(_leaves(s, a, b) for a, b in s.ordered_pairs)
    return Rule(
        success=all_of([step_two_is_right(s), stays]),
        failure=any_of([leaves, _never_repaired(s), coincide(s), outlier(s, by_order=True)]),
    )


def step_two(s: Setting, a: int, near: int, far: int) -> Margin:
    """A point of class a is nearer the start in class `near` than the start in class `far`."""
    return nearer(point(a), point(near, "start"), point(far, "start"), euclidean=s.radial)


def apart(s: Setting, a: int, b: int) -> Margin:
    """The starts in two classes are a positive distance apart."""
    return margin((1, point(a), point(b)), euclidean=s.radial)


def _step_three(s: Setting, a: int, b: int) -> Margin:
    """At the true partition, a point of class a is nearer its own centre than class b's."""
    return nearer(point(a), whole(a, s.sizes[a]), whole(b, s.sizes[b]))


def _leaves(s: Setting, a: int, b: int) -> Formula:
    return fails(_step_three(s, a, b), _LEAVES.format(a + 1, b + 1))


def step_two_is_right(s: Setting) -> Formula:
    """Step 2 gives the true partition. Random starts ensure that only with one point a class."""
    nearest_own = s.for_all_rivals(lambda a, b: positive(step_two(s, a, a, b)))
    return all_of([s.one_point_each if s.random_starts else nearest_own, starts_apart(s)])


def starts_apart(s: Setting) -> Formula:
    """Each start is nearer to itself than to the others."""

    def stay(a: int, b: int) -> Formula:
        # A class of several points has a margin in step 2 that is smaller than this distance.
        implied = [s.has_several(a), s.has_several(b), fact(_never_tied, a, b)]
        return any_of([*implied * s.definite, positive(apart(s, a, b))])

    return all_of(stay(a, b) for a, b in s.pairs)


def _never_tied(limits: Limits, a: int, b: int) -> bool:
    """A kernel built of analytic parts gives a continuous law no atom at distance 0."""
    m = limits.moments
    continuous = not any(m.populations[c].noise.discrete for c in (a, b))
    # A sum such as that of max(x, 0)*max(y, 0) is not analytic.
    random = (
        continuous
        and not limits.kernel.sees_coordinates
        and any(m.trace(c).order() for c in (a, b))
    )
    return random and bool(limits.mean(margin((1, point(a), point(b))).form).order())


def coincide(s: Setting) -> Formula:
    """Some two classes are one point in kernel space, so nothing can tell them apart."""
    return any_of(fact(_coincide, a, b, reason=_COINCIDE) for a, b in s.pairs if s.definite)


def _coincide(limits: Limits, a: int, b: int) -> bool:
    constant = not limits.kernel.expression.has(*ARGUMENTS)
    fixed = constant or (limits.moments.is_degenerate(a) and limits.moments.is_degenerate(b))
    return bool(fixed and limits.mean(margin((1, point(a), point(b))).form).is_zero())


def _never_repaired(s: Setting) -> Formula:
    """Step 2 goes wrong, and step 3 keeps every wrong partition that it may give.

    Random starts fall one in each class with a positive probability, and then do the same.
    """
    if len(s.sizes) > _MOST_CLASSES_FOLLOWED:
        return FALSE
    strays = s.for_some_rivals(
        lambda a, b: fails(step_two(s, a, a, b), _STRAYS.format(a + 1, b + 1))
    )
    starts_stay = TRUE if s.definite else starts_apart(s)
    chance = BY_CHANCE if s.random_starts else TRUE
    return all_of([strays, starts_stay, chance, Deferred(_wrong_outcomes_kept, s, ())])


def _wrong_outcomes_kept(s: Setting, homes: tuple[int, ...]) -> Formula:
    """Step 3 keeps each wrong outcome of step 2 that gives class a to the start in `homes[a]`.

    `homes` covers the first few classes. The formula tries every start for the next one.
    """
    a = len(homes)
    if a == len(s.sizes):
        return TRUE if homes == tuple(s.classes) else _is_kept(s, homes)
    onward = [Deferred(_wrong_outcomes_kept, s, (*homes, home)) for home in s.classes]

    def from_start(home: int) -> Formula:
        others = [c for c in s.classes if c != home]
        impossible = any_of(positive(step_two(s, a, c, home)) for c in others)
        # A class that step 2 splits by chance is not followed, and may be repaired.
        sure = all_of(positive(step_two(s, a, home, c)) for c in others)
        return any_of([impossible, all_of([any_of([BY_CHANCE, sure]), onward[home]])])

    several = all_of([s.has_several(a), *map(from_start, s.classes)])
    return any_of([all_of([s.has_one(a), onward[a]]), several])


def _is_kept(s: Setting, homes: tuple[int, ...]) -> Formula:
    """Step 3 moves no point, when each start is in its own cluster and the rest are in `homes`."""
    home = {Group(a, "start"): a for a in s.classes}
    home |= {Group(a, "rest", s.sizes[a] - 1): homes[a] for a in s.classes if not s.single[a]}

    def cluster(c: int) -> Cluster:
        return tuple(group for group in home if home[group] == c)

    def stays(group: Group) -> Formula:
        x, others = point(group.cls), (g for g in cluster(home[group]) if g != group)
        own = (*x, group._replace(size=group.size - 1), *others)
        margins = (nearer(x, own, cluster(c)) for c in s.classes if c != home[group])
        empty = s.has_one(group.cls) if group.tag == "rest" else FALSE
        return any_of([empty, all_of(map(positive, margins))])

    return all_of(map(stays, home))
