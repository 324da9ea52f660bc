"""Whether step 3 repairs a wrong step 2, followed on groups of like points."""

from itertools import islice, product

from hdasym.theory import decisions
from hdasym.theory.findings import Ruling, rule_on
from hdasym.theory.judge import Call, Judge
from hdasym.theory.margins import Cluster, Group

_MOST_OUTCOMES = 32
_MOST_SWEEPS = 8


class Repair:
    """`outcomes` are the ways in which step 2 can hand out whole classes, starts apart.

    `step_two` judges that step, and `judge` step 3. `trail` gathers the rulings relied on.
    """

    def __init__(self, judge: Judge, step_two: Judge) -> None:
        self.judge, self.step_two = judge, step_two
        self.sizes = judge.moments.scenario.sizes
        self.classes = range(len(self.sizes))
        every = product(*map(self._possible_starts, self.classes))
        self.outcomes = list(islice(every, _MOST_OUTCOMES + 1))
        self.trail: list[Ruling] = []

    def always_fails(self) -> bool:
        """Whether step 3 is shown to end wrong from every wrong outcome."""
        wrong = [homes for homes in self.outcomes if homes != tuple(self.classes)]
        few = len(self.outcomes) <= _MOST_OUTCOMES
        return few and bool(wrong) and all(map(self._ends_wrong, wrong))

    def _possible_starts(self, a: int) -> list[int]:
        if self.sizes[a] == 1:
            return [a]

        def beats(b: int, c: int) -> bool:
            if c == a:  # the margin that step 2 has already judged
                return self.step_two.call(decisions.nearer_start(a, c, b)) is Call.WRONG
            return self.step_two.call(decisions.nearer_start(a, b, c)) is Call.RIGHT

        return [c for c in self.classes if not any(beats(b, c) for b in self.classes if b != c)]

    def _ends_wrong(self, homes: tuple[int, ...]) -> bool:
        """Run step 3 on groups of like points: each class's start, and the rest of it."""
        home = {Group(a, "start"): a for a in self.classes}
        home |= {Group(a, "rest", n - 1): homes[a] for a, n in enumerate(self.sizes) if n > 1}
        for _ in range(_MOST_SWEEPS):
            moved = {group: self._nearest_centre(group, home) for group in home}
            if None in moved.values():
                return False
            if moved == home:
                pairs = {(group.cls, cluster) for group, cluster in home.items()}
                return not len(pairs) == len(set(home.values())) == len(self.sizes)
            home = {group: cluster for group, cluster in moved.items() if cluster is not None}
        return False

    def _nearest_centre(self, group: Group, home: dict[Group, int]) -> int | None:
        x = Group(group.cls, "x")
        clusters: dict[int, Cluster] = {home[group]: (x, group._replace(size=group.size - 1))}
        for other in (other for other in home if other != group):
            clusters[home[other]] = (*clusters.get(home[other], ()), other)
        for label, near in clusters.items():
            rivals = (far for far in clusters.values() if far is not near)
            rulings = rule_on(self.judge, (decisions.nearer_centre(x, near, far) for far in rivals))
            if all(ruling.call is Call.RIGHT for ruling in rulings):
                self.trail.extend(rulings)
                return label
        return None
