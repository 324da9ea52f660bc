"""Ties that no fraction meets, such as a = √2.

The search tries fractions only, so it cannot exhibit such a case. It can close in on one, though,
and see that the claim would be wrong there. That is enough to withhold support.
"""

from hdasym.model.claims import Comparison, truth
from hdasym.theory.analysis import RELATIONS, Gap
from hdasym.verification.probes import Probe

_TIED = 1e-2  # generous, since a comparison may vanish more slowly than the margin that it mirrors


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
        return RELATIONS[comparison.relation](0 if tied else gap.sign, 0)

    condition = truth(claim.condition, decide)
    if not truth(claim.assume, decide) or condition is None:
        return False
    if claim.form.event is None:
        return not condition
    if near.finding.prediction == "undecided":
        return False
    # A margin of zero is lost in its noise. MADD alone needs just one of its margins.
    lost = near.room < closer_by * far.room and analysis.case.algorithm != "madd"
    if near.finding.prediction == "inconsistent" or lost:
        return condition and claim.form.when_true
    unaffected = far.finding.prediction == "consistent" and near.room > far.room / 2
    return unaffected and not condition and claim.form.when_false


def _shrinks(gap: Gap, before: Gap, factor: float) -> bool:
    """In absolute size, as a margin does, or beside the two sides where those are large."""
    sizes = ((gap.distance, before.distance), (gap.relative, before.relative))
    return any(now < factor * then for now, then in sizes if now is not None and then is not None)
