"""The rules for the nearest-centre classifiers. Each decision is the sign of one margin."""

from collections.abc import Callable

from gmpy2 import mpq

from hdasym.theory.margins import Group, LinearForm, Margin, nearer, point, whole
from hdasym.theory.rules.base import Rule, Setting, fails, positive
from hdasym.theory.rules.lloyd import coincide
from hdasym.theory.signs import FALSE, all_of, any_of

MISLABELLED = "a new point of class {} is put in class {}"


def plain(s: Setting) -> Rule:
    """A new point is nearer to its own class's centre than to each other's."""
    return by_margins(s, {(a, b): to_centres(s, a, b) for a, b in s.ordered_pairs})


def corrected(s: Setting) -> Rule:
    """The same for the corrected distances, which need two points in each class."""
    return with_several_each(
        s, lambda: by_margins(s, {x: to_corrected_centres(s, *x) for x in s.ordered_pairs})
    )


def by_margins(s: Setting, margins: dict[tuple[int, int], Margin]) -> Rule:
    """The rule of a classifier under which margin (a, b) keeps a point of class a out of b."""
    wrong = (fails(x, MISLABELLED.format(a + 1, b + 1)) for (a, b), x in margins.items())
    return Rule(all_of(map(positive, margins.values())), any_of([*wrong, coincide(s)]))


def with_several_each(s: Setting, build: Callable[[], Rule]) -> Rule:
    """The rule `build()`, silent where a class of one point leaves b_i without a value."""
    if any(s.single):
        return Rule(FALSE, FALSE)
    (success, failure, _), several = build(), all_of(map(s.has_several, s.classes))
    return Rule(all_of([several, success]), all_of([several, failure]))


def to_centres(s: Setting, a: int, b: int) -> Margin:
    """A new point of class a is nearer to its centre than to b's: Δ_k + β_b/n_b − β_a/n_a."""
    return nearer(point(a, "new"), whole(a, s.sizes[a]), whole(b, s.sizes[b]))


def to_corrected_centres(s: Setting, a: int, b: int) -> Margin:
    """The same with b_i/n_i taken off, which leaves no diagonal entry. Its mean is Δ_k."""
    new, pairs = Group(a, "new"), []
    for c, side in ((b, mpq(1)), (a, mpq(-1))):
        n = s.sizes[c]
        old = Group(c, "training", n)
        pairs += [(old, old, side / (n * (n - 1))), (new, old, -side / n), (old, new, -side / n)]
    form = LinearForm(tuple(pairs), ())
    return Margin(form, (form,))
