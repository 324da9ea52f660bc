"""The prediction for each algorithm. docs/mathematics.md derives them."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product

from hdasym.model.claims import Event
from hdasym.model.expressions import d
from hdasym.model.kernels import Kernel, xy
from hdasym.theory import decisions
from hdasym.theory.definiteness import decreases_with_distance, gives_distances
from hdasym.theory.findings import Finding, Ruling, all_needed, rule_on
from hdasym.theory.judge import Call, Judge
from hdasym.theory.margins import Cluster, Group, Margin, distances
from hdasym.theory.series import Series, largest, outgrows

_LINEAR = Kernel("linear", xy)
_MOST_BRANCHES = 16
_MOST_SWEEPS = 8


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
        finding = RULES[self.case.algorithm](self)
        return (finding.prediction == "undecided" and self._outlier()) or finding

    def lloyd(self) -> Finding:
        definite = gives_distances(self.case.kernel)
        stable = rule_on(self.judge, decisions.step_three(self.sizes, singletons=not definite))
        if (at_truth := all_needed(stable)).prediction == "inconsistent":
            return at_truth
        first = self._step_two()
        finding = all_needed(first + stable)
        if finding.prediction == "inconsistent":
            return self._unrepaired(finding)
        if finding.prediction == "consistent" and self.case.start == "random":
            return self._no_rule(
                "Step 3 repairs two starts in one class at times, by no known rule."
            )
        return finding

    def hartigan(self) -> Finding:
        stable = rule_on(self.judge, decisions.single_moves(self.sizes))
        finding = all_needed(stable)
        if finding.prediction != "consistent":
            return finding
        if len(self.sizes) == 2 and self._sign(self.judge.delta_k(0, 1)) >= 0:
            return finding  # the true partition is then the only one that no move improves
        if self.case.start != "random":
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
            if not clear and gaps and all(gap.call is Call.CHANCE for gap in gaps):
                finding = all_needed(gaps)
                return finding if self._one_scale(None) else self._no_rule(_MANY_SCALES)
            clear = [gap for gap in clear if self._one_scale(gap.margin)]
            if not clear:
                return self._no_rule(_MANY_SCALES)
            deciding.append(clear[0])
        reason = (
            "Every two classes differ in their distances to other points by more than the noise."
        )
        return Finding("consistent", reason, tuple(deciding), certain=True)

    def _one_scale(self, gap: Margin | None) -> bool:
        """MADD's roots keep orders if all distances share one, or the gap has the largest."""
        pairs = product(self.classes, repeat=2)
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
        return rule_on(self._by_order, margins)

    @staticmethod
    def _sign(x: Series) -> int:
        """The sign of a known term. What is smaller than all those is too small to matter."""
        return x.sign() if x.terms else 0

    def _tighter(self, a: int, b: int) -> bool:
        return self._sign(self.judge.beta(b) - self.judge.beta(a)) > 0

    def _unrepaired(self, finding: Finding) -> Finding:
        """Follow step 3 from every wrong way in which step 2 can hand out whole classes."""
        unsure = "Step 2 goes wrong, and whether step 3 repairs that was not established."
        starts = rule_on(self._by_order, decisions.starts_stay(self.sizes))
        if not gives_distances(self.case.kernel) and any(r.call is not Call.RIGHT for r in starts):
            return self._no_rule(unsure)
        branches = [self._possible_starts(a) for a in self.classes]
        wrong = [homes for homes in product(*branches) if homes != tuple(self.classes)]
        if not 0 < len(wrong) <= _MOST_BRANCHES:
            return self._no_rule(unsure)
        trail: list[Ruling] = []
        if not all(self._ends_wrong(homes, trail) for homes in wrong):
            return self._no_rule(unsure)
        reason = finding.reason.replace(", ", " and step 3 does not repair that, ", 1)
        certain = finding.certain and self.case.start != "random"
        return replace(finding, reason=reason, certain=certain, rulings=(*finding.rulings, *trail))

    def _possible_starts(self, a: int) -> list[int]:
        if self.sizes[a] == 1:
            return [a]

        def beats(b: int, c: int) -> bool:
            if c == a:  # the margin that step 2 has already judged
                return self._by_order.call(decisions.nearer_start(a, c, b)) is Call.WRONG
            return self._by_order.call(decisions.nearer_start(a, b, c)) is Call.RIGHT

        return [c for c in self.classes if not any(beats(b, c) for b in self.classes if b != c)]

    def _ends_wrong(self, homes: tuple[int, ...], trail: list[Ruling]) -> bool:
        """Run step 3 on groups of like points: each class's start, and the rest of it."""
        home = {Group(a, "start"): a for a in self.classes}
        home |= {Group(a, "rest", n - 1): homes[a] for a, n in enumerate(self.sizes) if n > 1}
        for _ in range(_MOST_SWEEPS):
            moved = {group: self._nearest_centre(group, home, trail) for group in home}
            if None in moved.values():
                return False
            if moved == home:
                pairs = {(group.cls, cluster) for group, cluster in home.items()}
                return not len(pairs) == len(set(home.values())) == len(self.sizes)
            home = {group: cluster for group, cluster in moved.items() if cluster is not None}
        return False

    def _nearest_centre(
        self, group: Group, home: dict[Group, int], trail: list[Ruling]
    ) -> int | None:
        x = Group(group.cls, "x")
        clusters: dict[int, Cluster] = {home[group]: (x, group._replace(size=group.size - 1))}
        for other in (other for other in home if other != group):
            clusters[home[other]] = (*clusters.get(home[other], ()), other)
        for label, near in clusters.items():
            rivals = (far for far in clusters.values() if far is not near)
            rulings = rule_on(self.judge, (decisions.nearer_centre(x, near, far) for far in rivals))
            if all(ruling.call is Call.RIGHT for ruling in rulings):
                trail.extend(rulings)
                return label
        return None

    def _outlier(self) -> Finding | None:
        """One unbounded variable as large as the distances can give a point its own cluster."""
        m, polynomial = self.judge.moments, self.case.kernel.as_polynomial()
        scales = [m.trace(a) for a in self.classes]
        scales += [m.delta(a, b) for a, b in combinations(self.classes, 2)]
        if polynomial and gives_distances(self.case.kernel):
            if polynomial[0] != 1:
                scales += [m.dot(a, a) for a in self.classes] + [m.field.of(polynomial[1])]
        elif not (
            self.case.algorithm in ("lloyd", "single", "complete", "average")
            and decreases_with_distance(self.case.kernel)
            and gives_distances(self.case.kernel)
        ):
            return None
        for a, population in enumerate(self.case.populations):
            spike, (name, argument) = self.judge.spike(a), population.noise
            unbounded = name != "two_point" and not argument.has(d) and self.sizes[a] > 1
            if unbounded and spike and not outgrows(largest(x.bound for x in scales), spike):
                return Finding(
                    "inconsistent",
                    f"One random variable sets a point's distance from class {a + 1}'s mean, on "
                    "the scale of the distances between classes. So an outlier forms its own "
                    "cluster with a probability that stays positive.",
                )
        return None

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
