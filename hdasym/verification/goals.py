"""What a search aims for, as conditions over the claim's comparisons and the prediction."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from hdasym.model.claims import Comparison, Condition, Junction, comparisons
from hdasym.model.expressions import Expr
from hdasym.model.kernels import ARGUMENTS
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import RELATIONS, Gap
from hdasym.verification.probes import Probe

PREDICTED = Comparison(sp.Symbol("the least margin"), ">", sp.S.Zero)
_FAR = 100.0


class Wish(NamedTuple):
    """A comparison, and the truth value that it should have."""

    comparison: Comparison
    wanted: bool

    def gap(self, probe: Probe) -> Gap | None:
        if probe.analysis is None:
            return None
        if self.comparison is not PREDICTED:
            return probe.analysis.gap(self.comparison)
        side = {"consistent": 1, "inconsistent": -1}.get(probe.finding.prediction)
        return Gap(side, probe.room, None) if side else None

    def granted(self, probe: Probe) -> bool | None:
        gap = self.gap(probe)
        return gap and RELATIONS[self.comparison.relation](gap.sign, 0) == self.wanted

    def distance(self, probe: Probe) -> float:
        gap = self.gap(probe)
        return _FAR if gap is None else gap.distance


def disagreements(scenario: Scenario) -> list[Condition]:
    """The ways for the claim to be wrong: where its condition holds, and where it fails."""
    claim = scenario.claim
    assert claim
    denied = Junction("not", (claim.condition,))
    if claim.form.event is None:
        return [Junction("and", (claim.assume, denied))]
    ways: dict[tuple[Condition, Condition], bool] = {
        (claim.condition, Junction("not", (PREDICTED,))): claim.form.when_true,
        (denied, PREDICTED): claim.form.when_false,
    }
    return [Junction("and", (claim.assume, *way)) for way, claimed in ways.items() if claimed]


def corners(scenario: Scenario) -> list[tuple[Comparison, ...]]:
    """The sides of every abs, min and max. A term that seldom matters hides behind one.

    The corner of an abs is itself its extreme; that of a min or max is only where a term sets in.
    """
    found: dict[tuple[Comparison, ...], None] = {}
    for expression in expressions(scenario):
        for node in sp.ordered(expression.atoms(sp.Abs, sp.Min, sp.Max)):
            if node.has(*ARGUMENTS):
                continue
            if isinstance(node, sp.Abs):
                sides = [Comparison(node.args[0], side, sp.S.Zero) for side in ("<=", ">=")]
            else:
                sides = [Comparison(a, "<", b) for a, b in permutations(node.args, 2)]
            found[tuple(sides)] = None
    return list(found)


def expressions(scenario: Scenario) -> Iterator[Expr]:
    assert scenario.claim
    yield from (scenario.kernel.expression, *scenario.blocks)
    for population in scenario.populations:
        yield from (population.n, *population.mean, *population.variance)
        yield from (population.correlation.argument, population.noise.argument)
    for condition in (scenario.claim.assume, scenario.claim.condition):
        for left, _, right in comparisons(condition):
            yield from (left, right)
