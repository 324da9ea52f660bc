"""Failure from two starts in one class: step 2 deals the points out, and step 3 leaves them."""

from fractions import Fraction

from hdasym.theory import decisions
from hdasym.theory.findings import Finding, rule_on
from hdasym.theory.judge import Call, Judge
from hdasym.theory.margins import Group, Margin, margin

_STUCK = (
    "From two starts in class {}, step 2 may give each cluster a like share of both classes, and "
    "step 3 does not repair that: the error stays positive."
)


def stuck(judge: Judge, step_two: Judge, a: int) -> Finding | None:
    """For two classes: a wrong partition that starts in class a may reach and step 3 then keeps."""
    one, other = decisions.point(a, "start"), decisions.point(a, "other start")
    xs = [decisions.point(c) for c in (0, 1)]
    tosses = [margin("", (1, x, one), (-1, x, other)) for x in xs]
    if not all(step_two.is_a_toss(toss.form, a, c) for c, toss in enumerate(tosses)):
        return None
    stays = [margin("", (1, one, other)), *_stability(judge.moments.scenario.sizes, a)]
    rulings = rule_on(judge, stays)
    if any(ruling.call is not Call.RIGHT for ruling in rulings):
        return None
    return Finding("inconsistent", _STUCK.format(a + 1), rulings)


def _stability(sizes: tuple[int, ...], a: int) -> list[Margin]:
    """Step 3 at the split of class a whose two clusters have the most nearly equal shares."""
    n, m = sizes[a], sizes[1 - a]
    i, j = min(
        ((i, round(Fraction(i * m, n))) for i in range(1, n // 2 + 1)),
        key=lambda split: Fraction(abs(split[0] * m - split[1] * n), sum(split)),
    )
    first = (Group(a, "first", i), Group(1 - a, "first", j))
    second = (Group(a, "second", n - i), Group(1 - a, "second", m - j))
    margins = []
    for own, far in ((first, second), (second, first)):
        for group, beside in (own, own[::-1]):
            x, rest = Group(group.cls, "x"), group._replace(size=group.size - 1)
            margins += [decisions.nearer_centre(x, (x, rest, beside), far)] if group.size else []
    return margins
