"""Each algorithm's rule as a condition that a claim could state."""

from itertools import combinations

from hdasym.model.scenario import Scenario
from hdasym.theory.definiteness import decreases_with_distance, gives_distances
from hdasym.theory.symbolic import Formulas

_LINKAGES = ("single", "complete", "average")


def consistency_rule(scenario: Scenario) -> str | None:
    """When the algorithm is consistent, if each comparison holds by more than the noise."""
    criteria, algorithm = _Criteria(scenario), scenario.algorithm
    if algorithm == "lloyd":
        return None if scenario.start == "random" else criteria.lloyd()
    if len(scenario.populations) > 2:
        return None
    if algorithm in _LINKAGES:
        return _all(criteria.nearer_own_class(1, 2))
    if algorithm in ("ward", "hartigan", "kernel_pca"):
        return _all(criteria.unless_alone("beta_{a} - beta_{b} < n_{b}*Delta_k", 1, 2))
    return criteria.madd() if algorithm == "madd" else None


def _all(clauses: list[str]) -> str:
    return " and ".join(clauses) or "true"


class _Criteria:
    """Classes count from 1 here, as they do in claims."""

    def __init__(self, scenario: Scenario) -> None:
        self.kernel = Formulas(scenario).kernel
        sizes = (scenario.least(population.n) for population in scenario.populations)
        self.alone = {a: population.n == 1 for a, population in enumerate(scenario.populations, 1)}
        self.crowded = {a: n is not None and bool(n > 1) for a, n in enumerate(sizes, 1)}

    def _pair(self, name: str, a: int, b: int) -> str:
        return name if len(self.alone) == 2 else f"{name}({a}, {b})"

    def unless_alone(self, template: str, one: int, other: int) -> list[str]:
        """A clause for each of the two classes. A class of one point needs none."""
        clauses = {a: template.format(a=a, b=b) for a, b in ((one, other), (other, one))}
        return [
            clause if self.crowded[a] else f"(n_{a} == 1 or {clause})"
            for a, clause in clauses.items()
            if not self.alone[a]
        ]

    def nearer_own_class(self, a: int, b: int) -> list[str]:
        both = self.crowded[a] and self.crowded[b]
        if decreases_with_distance(self.kernel):
            whole, part, gap = self._pair("Delta_Sigma", a, b), "tr", self._pair("Delta", a, b)
            summary = f"{whole} < {gap}"
        else:
            part, gap = "beta", self._pair("Delta_k", a, b)
            summary = f"{self._pair('rho', a, b)} < 1"
        return (
            [summary] if both else self.unless_alone(f"{part}_{{a}} - {part}_{{b}} < {gap}", a, b)
        )

    def lloyd(self) -> str:
        clauses = []
        for a, b in combinations(self.alone, 2):
            clauses += self.nearer_own_class(a, b)
            if not gives_distances(self.kernel):  # step 3 stays, and so does each start
                gap = self._pair("Delta_k", a, b)
                clauses += [f"{gap} + beta_{a}/n_{a} + beta_{b}/n_{b} > 0"]
                clauses += [f"{gap} + beta_{a} + beta_{b} > 0"]
        return _all(clauses)

    def madd(self) -> str:
        if all(self.crowded.values()):
            return "Delta_k != 0 or beta_1 != beta_2"
        if all(self.alone.values()):
            return "true"
        gaps = (f"(n_{a} > 1 and beta_{a} - beta_{b} != Delta_k)" for a, b in ((1, 2), (2, 1)))
        return " or ".join([*gaps, "n_1 + n_2 == 2"])
