"""Ties that no fraction meets, such as a = √2.

The search tries fractions only, so it cannot exhibit such a case. It can close in on one, though,
and see that the claim would be wrong there. That is enough to withhold support.
"""

from contextlib import suppress

from hdasym.model.claims import Comparison, truth
from hdasym.theory.analysis import RELATIONS, Analysis, Gap
from hdasym.theory.constants import Undecided, approximate, sign
from hdasym.theory.findings import Ruling
from hdasym.theory.series import Series, Term, outgrows
from hdasym.verification.probes import Probe

_TIED = 1e-2  # generous, since a comparison may vanish more slowly than the margin that it mirrors
_NEGLIGIBLE = 1e-6  # a coefficient that vanishes at a tie is far below this once that is located


def conflict_at_tie(near: Probe, far: Probe, closer_by: float) -> bool:
    """Whether the claim would be wrong if whatever vanishes from `far` to `near` were zero."""
    analysis, reference, claim = near.analysis, far.analysis, near.claim
    if analysis is None or reference is None:
        return False

    def decide(comparison: Comparison) -> bool | None:
        gap, before = analysis.gap(comparison), reference.gap(comparison)
        if gap is None:
            return None
        tied = before is not None and _shrinks(gap, before, max(closer_by, _TIED))
        return RELATIONS[comparison.relation](
            _next_sign(analysis, comparison) if tied else gap.sign, 0
        )

    condition = truth(claim.condition, decide)
    if not truth(claim.assume, decide) or condition is None:
        return False
    if claim.form.event is None:
        return not condition
    if near.finding.prediction == "undecided":
        return False
    lost = near.room < closer_by * far.room  # a margin of zero is lost in its noise
    shaky = (ruling for ruling in near.finding.rulings if ruling.room() < closer_by * far.room)
    if lost and all(map(_rescued, shaky)):
        return near.finding.prediction == "consistent" and not condition and claim.form.when_false
    if near.finding.prediction == "inconsistent" or lost:
        return condition and claim.form.when_true
    unaffected = far.finding.prediction == "consistent" and near.room > far.room / 2
    return unaffected and not condition and claim.form.when_false


def _successor(x: Series) -> Term | None:
    """The term that leads at the tie, if the present leading one is about to vanish."""
    sizes = [abs(approximate(c)) for _, c in x.terms]
    left = [
        t for t, size in zip(x.terms, sizes, strict=True) if size > _NEGLIGIBLE * max(1, *sizes)
    ]
    return left[0] if left and left[0] != x.terms[0] else None


def _next_sign(analysis: Analysis, comparison: Comparison) -> int:
    with suppress(Undecided):
        gap = analysis.series(comparison.left - comparison.right)
        if isinstance(gap, Series) and (term := _successor(gap)):
            return sign(term[1])
    return 0


def _rescued(ruling: Ruling) -> bool:
    """Whether a lower term takes over and outgrows the noise. MADD takes either sign."""
    judge, margin, _ = ruling
    with suppress(Undecided):
        if term := _successor(judge.mean(margin.form)):
            helps = sign(term[1]) > 0 or judge.moments.scenario.algorithm == "madd"
            return helps and all(outgrows(term[0], judge.noise(x)) for x in margin.noisy)
    return False


def _shrinks(gap: Gap, before: Gap, factor: float) -> bool:
    """In absolute size, as a margin does, or beside the two sides where those are large."""
    sizes = zip(gap[1:], before[1:], strict=True)
    return any(now < factor * then for now, then in sizes if now is not None and then is not None)
