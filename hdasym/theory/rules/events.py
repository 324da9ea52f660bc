"""The rules for the events in the paper's proofs, which do not depend on the algorithm."""

from itertools import combinations_with_replacement

from gmpy2 import mpq

from hdasym.model.claims import CONCENTRATION_TOLERANCE
from hdasym.theory.limits import Limits
from hdasym.theory.margins import Group, LinearForm, Margin, distances, mean_gap, point, whole
from hdasym.theory.rules.base import Rule, Setting, fact, fails, positive
from hdasym.theory.signs import FALSE, TRUE, Formula, all_of, any_of

_HALF = mpq(1, 2)


def concentration(s: Setting) -> Rule:
    """Every entry is within a small share of |Δ_k| of its κ."""
    shares = (mpq(CONCENTRATION_TOLERANCE) * side for side in (1, -1))  # Δ_k may have either sign
    rooms = [mean_gap(0, 1, share) for share in shares]
    # For each kind of entry: when there is none, when there is one, and its form.
    kinds: list[tuple[Formula, Formula, LinearForm]] = [
        (FALSE, TRUE, LinearForm((), ((Group(a, "x"), mpq(-1)),))) for a in s.classes
    ]
    for a, b in combinations_with_replacement(s.classes, 2):
        x, y = Group(a, "x"), Group(b, "y")
        absent, present = (s.has_one(a), s.has_several(a)) if a == b else (FALSE, TRUE)
        kinds.append((absent, present, LinearForm(((x, y, _HALF), (y, x, _HALF)), ())))
    success, failure, reason = [], [], "an entry's noise is as large as Δ_k"
    for absent, present, entry in kinds:
        margins = [Margin(room, (entry,)) for room in rooms]
        success.append(any_of([absent, *map(positive, margins)]))
        failure.append(all_of([present, *(fails(x, reason) for x in margins)]))
    return Rule(all_of(success), any_of(failure))


def thresholds(s: Setting) -> Rule:
    """The events of Theorem 2's proof. Each threshold is midway between two expected distances."""
    success, failure = [], []
    for wide in (0, 1):
        is_wide, margins = fact(_is_wide, wide), _threshold_margins(s, wide)
        holds = (any_of([absent, positive(x)]) for absent, _, x, _ in margins)
        broken = (all_of([present, fails(x, reason)]) for _, present, x, reason in margins)
        success.append(all_of([is_wide, *holds]))
        failure.append(all_of([is_wide, any_of(broken)]))
    return Rule(any_of(success), any_of(failure))


def _is_wide(limits: Limits, a: int) -> bool:
    """Whether class a has the larger β. What is smaller than every known term cannot matter."""
    gap = limits.beta_gap(a, 1 - a)
    return bool(gap.order() is None or gap.sign() > 0)


def _threshold_margins(s: Setting, wide: int) -> list[tuple[Formula, Formula, Margin, str]]:
    """For each event: when it does not apply, when it does, its margin, and what its failure is."""
    across, spread = (point(0), point(1)), (point(wide), point(wide, "y"))
    room = distances((_HALF, *across), (-_HALF, *spread))
    below = Margin(room, (distances((1, *across)),))
    margins: list[tuple[Formula, Formula, Margin, str]] = [
        (FALSE, TRUE, below, "a distance across classes is below t_K1")
    ]
    for a, b in ((0, 1), (1, 0)):
        own, other = ((point(a), whole(c, s.sizes[c])) for c in (a, b))
        room = distances((_HALF, *other), (-_HALF, *own))
        between = Margin(room, (distances((-1, *own)), distances((1, *other))))
        reason = f"class {a + 1}'s distances to the two centres are not separated by t_K{a + 2}"
        margins.append((FALSE, TRUE, between, reason))
        within = (point(a), point(a, "y"))
        room = distances((_HALF, *across), (_HALF, *spread), (-1, *within))
        reason = f"a distance within class {a + 1} is above t_K1"
        above = Margin(room, (distances((-1, *within)),))
        margins.append((s.has_one(a), s.has_several(a), above, reason))
    return margins
