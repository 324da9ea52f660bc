"""The rules for the hard-margin SVM, which follows the nearest centre up to the distances' noise.

Let ε bound the noise of every squared distance between two points. Whichever points are support
vectors, the SVM's margin is the nearest centre's plus O(ε). If each β outgrows ε then all are, and
the difference is o(ε). docs/mathematics.md derives both.
"""

from collections.abc import Callable

from hdasym.theory.limits import Limits
from hdasym.theory.margins import LinearForm, Margin, distances, point, whole
from hdasym.theory.rules import centroid
from hdasym.theory.rules.base import Rule, Setting, fact, has_sign, positive
from hdasym.theory.rules.lloyd import coincide
from hdasym.theory.series.terms import largest
from hdasym.theory.signs import TRUE, Formula, Sign, all_of, any_of

_DISTANCES = tuple(distances((1, point(a), point(b, "y"))) for a, b in ((0, 0), (1, 1), (0, 1)))


def plain(s: Setting) -> Rule:
    """The nearest centre's rule, with margins that outgrow ε."""
    return _rule(s, centroid.to_centres, follows_ties=True)


def corrected(s: Setting) -> Rule:
    """The corrected nearest centre's, in the same way.

    The correction is divided by D, which an indefinite kernel may make much smaller than a β. That
    would enlarge the o(ε).
    """
    return centroid.with_several_each(
        s, lambda: _rule(s, centroid.to_corrected_centres, follows_ties=s.definite)
    )


def _rule(s: Setting, margin: Callable[[Setting, int, int], Margin], *, follows_ties: bool) -> Rule:
    """With `follows_ties`, it errs by chance where the nearest centre does."""
    spread = [any_of([s.has_one(a), _beyond_noise(_DISTANCES[a])]) for a in s.classes]
    even_weights = all_of(any_of([spread[a], fact(_has_no_noise, a)]) for a in s.classes)
    centres_apart = distances((1, *(whole(a, s.sizes[a]) for a in s.classes)))
    exists = TRUE if s.definite else all_of([*spread, _beyond_noise(centres_apart)])
    success: list[Formula] = []
    failure: list[Formula] = []
    for a, b in s.ordered_pairs:
        own, reason = margin(s, a, b), centroid.MISLABELLED.format(a + 1, b + 1)
        success.append(_beyond_noise(own.form))
        failure.append(has_sign(Margin(own.form, _DISTANCES), Sign.NEGATIVE, reason=reason))
        by_chance = has_sign(own, Sign.RANDOM, reason=reason)
        if follows_ties:
            failure.append(all_of([by_chance, even_weights, fact(_noise_is_largest, own.form)]))
    return Rule(all_of([*success, exists]), any_of([*failure, coincide(s)]))


def _beyond_noise(form: LinearForm) -> Formula:
    """The form's mean is positive and outgrows ε."""
    return positive(Margin(form, _DISTANCES))


def _has_no_noise(limits: Limits, a: int) -> bool:
    return bool(limits.moments.is_degenerate(a))


def _noise_is_largest(limits: Limits, form: LinearForm) -> bool:
    """Whether the form's own noise is of the order of ε."""
    return limits.has_noise(form, largest(map(limits.noise, _DISTANCES)))
