"""The prediction for each algorithm. docs/mathematics.md derives them."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations

from hdasym.model.claims import Event
from hdasym.model.kernels import ARGUMENTS, Kernel, xy
from hdasym.theory import decisions
from hdasym.theory.constants import Undecided
from hdasym.theory.definiteness import decreases_with_distance, gives_distances
from hdasym.theory.findings import Finding, Ruling, all_needed, rule_on
from hdasym.theory.judge import Call, Judge
from hdasym.theory.margins import Margin, distances
from hdasym.theory.outliers import outlier
from hdasym.theory.repair import Repair
from hdasym.theory.series import Order, Series, largest, outgrows
from hdasym.theory.starts import stuck

_LINEAR = Kernel("linear", xy)


class Predictor:
    """The rules, applied to one case."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.case = judge, judge.moments.scenario
        self.sizes = self.case.sizes
        self.classes = range(len(self.sizes))

    def predict(self, event: Event) -> Finding:
        if event == "concentration":
            return self._concentration()
        if event == "thresholds":
            margins = decisions.thresholds(self.sizes, wide=int(self._tighter(0, 1)))
            return all_needed(rule_on(self.judge, margins))
        if self.case.algorithm not in RULES:
            return self._no_rule("No rule is known for this algorithm.")
        if max(self.sizes) == 1 and self.case.algorithm not in ("lloyd", "hartigan"):
            return Finding("consistent", "Each point is a cluster of its own.", certain=True)
        finding = RULES[self.case.algorithm](self)
        return (finding.prediction == "undecided" and outlier(self.judge)) or finding

    def lloyd(self) -> Finding:
        if self._coincide():
            reason = "Two classes are the same point in kernel space, so the error is 1."
            return Finding("inconsistent", reason, certain=True)
        definite = gives_distances(self.case.kernel)
        stable = rule_on(self.judge, decisions.step_three(self.sizes, singletons=not definite))
        if (at_truth := all_needed(stable)).prediction == "inconsistent":
            return at_truth
        first = self._step_two()
        finding = all_needed(first + stable)
        if finding.prediction == "inconsistent":
            return self._unrepaired(finding)
        random = self.case.start == "random" and max(self.sizes) > 1
        return self._random_starts() if random and finding.prediction == "consistent" else finding

    def _random_starts(self) -> Finding:
        crowded = [a for a in self.classes if self.sizes[a] > 1 and len(self.sizes) == 2]
        with suppress(Undecided):
            for a in crowded:
                if finding := stuck(self.judge, self._by_order, a):
                    return finding
        return self._no_rule("Step 3 repairs two starts in one class at times, by no known rule.")

    def hartigan(self) -> Finding:
        stable = rule_on(self.judge, decisions.single_moves(self.sizes))
        finding = all_needed(stable)
        if finding.prediction != "consistent":
            return finding
        if len(self.sizes) == 2 and stable:
            return finding  # the true partition is then the only one that no move improves
        if self.sizes == (1, 1) and self.judge.call(decisions.apart(0, 1)) is Call.WRONG:
            return finding  # at a negative distance the starts swap clusters, and stay apart
        if self.case.start != "random" or not stable:
            finding = all_needed(self._step_two() + stable)
            if finding.prediction == "consistent":
                return finding
        return self._no_rule("The true partition is stable, but the moves may stop at another.")

    def linkage(self) -> Finding:
        margins = decisions.merges(self.sizes, [set() for _ in self.classes])
        return all_needed(rule_on(self._by_order, margins))

    def ward(self) -> Finding:
        finished = [{b for b in self.classes if self._tighter(b, a)} for a in self.classes]
        return all_needed(rule_on(self.judge, decisions.merges(self.sizes, finished)))

    def kernel_pca(self) -> Finding:
        """Ward's rule, as the eigenvalue between the classes is Ward's cost of merging them."""
        finding = self.ward()
        if finding.prediction != "inconsistent":
            return finding
        reason = "The first component lies within a class rather than between the two."
        return replace(finding, reason=reason)

    def madd(self) -> Finding:
        deciding: list[Ruling] = []
        for a, b in combinations(self.classes, 2):
            gaps = rule_on(self.judge, decisions.profile_gaps(self.sizes, a, b))
            clear = [gap for gap in gaps if gap.call in (Call.RIGHT, Call.WRONG)]
            if not clear and self._one_scale(None) and (lost := self._drowned(gaps)):
                return all_needed(lost)
            usable = (gap for gap in clear if self._one_scale(gap.margin))
            deciding += sorted(usable, key=self._width)[-1:]  # one gap is enough
        if len(deciding) < math.comb(len(self.sizes), 2):
            return self._no_rule(_MANY_SCALES)
        reason = (
            "Every two classes differ in their distances to other points by more than the noise."
        )
        return Finding("consistent", reason, tuple(deciding), certain=True)

    def _width(self, gap: Ruling) -> tuple[Order | None, float]:
        return self.judge.mean(gap.margin.form).bound, gap.room()

    def _drowned(self, gaps: tuple[Ruling, ...]) -> tuple[Ruling, ...]:
        """Rulings that noise within a class is as large as every gap, if it is.

        A gap's own noise does no harm, as MADD takes absolute values.
        """
        if any(gap.call is not Call.CHANCE for gap in gaps):
            return ()
        margins = [gap.margin._replace(noisy=gap.margin.noisy[1:]) for gap in gaps]
        within = largest(map(self.judge.noise, margins[0].noisy))
        if outgrows(largest(self.judge.noise(margin.form) for margin in margins), within):
            return ()
        rulings = rule_on(self.judge, margins)
        return rulings if all(ruling.call is Call.CHANCE for ruling in rulings) else ()

    def _one_scale(self, gap: Margin | None) -> bool:
        """MADD's roots keep orders if all distances share one, or the gap has the largest."""
        m = self.judge.moments
        pairs = [*combinations(self.classes, 2)]
        pairs += [(a, a) for a in self.classes if self.sizes[a] > 1 and not m.is_degenerate(a)]
        forms = (distances((1, decisions.point(a), decisions.point(b, "y"))) for a, b in pairs)
        orders = {self.judge.mean(form).bound for form in forms}
        return len(orders) == 1 or bool(gap and self.judge.mean(gap.form).bound == largest(orders))

    def _concentration(self) -> Finding:
        side = self._sign(self.judge.delta_k(0, 1)) or 1
        return all_needed(rule_on(self.judge, decisions.concentration(self.sizes, side)))

    @cached_property
    def _by_order(self) -> Judge:
        """The judge of decisions that depend only on the order of the distances."""
        radial = decreases_with_distance(self.case.kernel)
        return Judge(self.judge.moments, _LINEAR) if radial else self.judge

    def _step_two(self) -> tuple[Ruling, ...]:
        margins = decisions.step_two(self.sizes)
        if not gives_distances(self.case.kernel):
            margins += decisions.starts_stay(self.sizes)
        return rule_on(self._by_order, margins) + self._lone_starts()

    @staticmethod
    def _sign(x: Series) -> int:
        """The sign of a known term. What is smaller than all those is too small to matter."""
        return x.sign() if x.terms else 0

    def _tighter(self, a: int, b: int) -> bool:
        return self._sign(self.judge.beta_gap(b, a)) > 0

    def _unrepaired(self, finding: Finding) -> Finding:
        """Step 2 goes wrong. That settles the matter only if step 3 never repairs it."""
        starts = rule_on(self._by_order, decisions.starts_stay(self.sizes))
        stay = gives_distances(self.case.kernel) or all(r.call is Call.RIGHT for r in starts)
        repair = Repair(self.judge, self._by_order)
        if not (stay and repair.always_fails()):
            return self._no_rule(
                "Step 2 goes wrong, and whether step 3 repairs that was not established."
            )
        reason = finding.reason.replace(", ", " and step 3 does not repair that, ", 1)
        # A class that step 2 splits by chance was not followed, and may be repaired.
        certain = finding.certain and self.case.start != "random" and len(repair.outcomes) == 1
        if finding.certain and not certain:
            reason = reason.replace("tends to 1", "stays positive")
        rulings = (*finding.rulings, *repair.trail)
        return replace(finding, reason=reason, certain=certain, rulings=rulings)

    def _lone_starts(self) -> tuple[Ruling, ...]:
        """Two classes of one point each may be the same point in kernel space."""
        lone = (a for a in self.classes if self.sizes[a] == 1)
        pairs = [pair for pair in combinations(lone, 2) if not self._surely_apart(*pair)]
        return rule_on(self._by_order, (decisions.apart(a, b) for a, b in pairs))

    def _surely_apart(self, a: int, b: int) -> bool:
        """A kernel built of analytic parts gives a continuous law no atom at distance 0."""
        m, form = self.judge.moments, decisions.apart(a, b).form
        continuous = not any(m.populations[c].noise.discrete for c in (a, b))
        random = continuous and any(m.trace(c).terms for c in (a, b))
        return random and gives_distances(self.case.kernel) and bool(self.judge.mean(form).terms)

    def _coincide(self) -> bool:
        """Whether two classes are one and the same point in kernel space."""
        m = self.judge.moments
        constant = not self.case.kernel.expression.has(*ARGUMENTS)
        still = [a for a in self.classes if constant or m.is_degenerate(a)]
        gaps = (self.judge.mean(decisions.apart(a, b).form) for a, b in combinations(still, 2))
        return any(gap.bound is None for gap in gaps) and gives_distances(self.case.kernel)

    def _no_rule(self, reason: str) -> Finding:
        """Undecided, but note whether every contrast that a rule could turn on does settle."""
        margins = decisions.step_two(self.sizes) + decisions.single_moves(self.sizes)
        for a, b in combinations(self.classes, 2):
            gap = decisions.mean_gap(a, b, Fraction(1))
            margins.append(Margin(gap, (gap,), ""))
        rulings = rule_on(self.judge, margins)
        settles = all(ruling.call is not Call.UNKNOWN for ruling in rulings)
        return Finding("undecided", reason, rulings if settles else (), settles=settles)


_MANY_SCALES = "No rule is known for MADD when the distances differ in order or do not concentrate."

RULES: dict[str, Callable[[Predictor], Finding]] = {
    "lloyd": Predictor.lloyd,
    "hartigan": Predictor.hartigan,
    "single": Predictor.linkage,
    "complete": Predictor.linkage,
    "average": Predictor.linkage,
    "ward": Predictor.ward,
    "kernel_pca": Predictor.kernel_pca,
    "madd": Predictor.madd,
}
