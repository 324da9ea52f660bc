"""An algorithm's rule as a condition on the βs and the Δ_ks, such as a claim could state.

The condition speaks of the margins' means. It is the rule wherever they outgrow their noise.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Literal, cast

import sympy as sp

from hdasym.model.claims import ALWAYS, Comparison, Condition, Junction, meaning, quantity
from hdasym.model.expressions import Expr
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.margins import Margin, entries
from hdasym.theory.notation import Notation
from hdasym.theory.prediction import setting_of
from hdasym.theory.ranges.generic import GenericAlgebra
from hdasym.theory.rules import RULES
from hdasym.theory.rules.base import BY_CHANCE, margin_sign
from hdasym.theory.signs import Deferred, Formula, HasSign, Joined, Sign

NEVER = Junction("or", ())
LONGEST = 4000  # characters; past this a condition tells a reader nothing
_OPPOSITE = frozendict({"<": ">", ">": "<", "!=": "!="})
_RELATIONS = frozendict({(True, False): ">", (False, True): "<", (True, True): "!="})
_USUAL_SIZE = 7  # weights are compared at a sample size that no rule treats specially


def consistency_rule(scenario: Scenario) -> str | None:
    """When the algorithm is consistent, if each comparison holds by more than the noise."""
    if scenario.algorithm not in RULES or needs_one_order(scenario):
        return None
    condition = arranged(Criterion(scenario).success)
    text = Notation(len(scenario.populations)).text(_with_rho(condition))
    return text if condition != NEVER and len(text) <= LONGEST else None


def needs_one_order(scenario: Scenario) -> bool:
    """Whether the condition suffices only if all distances are of one order.

    MADD's roots enlarge the noise of a far tighter class.
    """
    return scenario.algorithm == "madd" and len(scenario.populations) > 2


class Criterion:
    """The two formulas of a scenario's rule. Each comparison sets a margin's mean against 0.

    A sample size above 1 stays a symbol, unless `numbers` is set and it is a number. Without
    `euclidean`, the rule makes no use of a kernel's falling with distance.
    """

    def __init__(self, scenario: Scenario, *, numbers: bool = False, euclidean: bool = True):
        symbols = sp.symbols(f"n_1:{len(scenario.populations) + 1}", positive=True)
        self._names = {n: quantity("n", a) for a, n in enumerate(symbols)}
        self._algebra = GenericAlgebra(symbols)
        pairs = zip(scenario.populations, symbols, strict=True)
        sizes = (p.n if p.n == 1 or (numbers and p.n.is_number) else n for p, n in pairs)
        setting = setting_of(scenario, map(self._algebra.of, sizes))
        self.setting = replace(setting, radial=setting.radial and euclidean)
        self._rule = RULES[scenario.algorithm](self.setting)
        self._mean = cache(self._mean_of)

    @property
    def success(self) -> Condition:
        return self._condition(self._rule.success, succeeds=True)

    @property
    def failure(self) -> Condition:
        """What suffices for failure when every margin outgrows its noise."""
        return self._condition(self._rule.failure, succeeds=False)

    def _condition(self, formula: Formula, *, succeeds: bool) -> Condition:
        if isinstance(formula, Deferred):
            return self._condition(formula.formula, succeeds=succeeds)
        if isinstance(formula, Joined):
            parts = (self._condition(part, succeeds=succeeds) for part in formula.parts)
            return joined("and" if formula.every else "or", parts)
        return self._statement(formula, succeeds=succeeds)

    def _statement(self, statement: HasSign, *, succeeds: bool) -> Condition:
        (function, arguments), signs, _ = statement
        if function is Analysis.sign_of_difference:  # a sample size against 1
            return Comparison(arguments[0], "==" if Sign.ZERO in signs else ">", sp.S.One)
        if function is not margin_sign:  # a fact about the noise, which is taken to do no harm
            return ALWAYS if succeeds or statement == BY_CHANCE else NEVER
        margin = cast(Margin, arguments[0])
        mean = self._mean(margin)
        relation = _RELATIONS.get((Sign.POSITIVE in signs, Sign.NEGATIVE in signs))
        if relation is None or mean == 0:
            return NEVER
        # A squared distance between points is positive, unless the kernel is indefinite.
        spreads, gaps = _parts(mean)
        is_distance = spreads and all(_side(w) > 0 for w in (spreads | gaps).values())
        if succeeds and is_distance and (self.setting.definite or margin.euclidean):
            return {">": ALWAYS, "<": NEVER}.get(relation) or Comparison(mean, relation, sp.S.Zero)
        return Comparison(mean, relation, sp.S.Zero)

    def _mean_of(self, margin: Margin) -> Expr:
        spread, gap = ("tr", "Delta") if margin.euclidean else ("beta", "Delta_k")
        terms = []
        for (a, b), weight in entries(margin.form):
            if weight and a != b:
                name = quantity(spread, a) if b is None else quantity(gap, a, b)
                share = self._algebra.expression(weight if b is None else weight / -2)
                terms.append(share.xreplace(self._names) * name)
        return sp.Add(*terms)


def joined(word: Literal["and", "or"], parts: Iterable[Condition]) -> Condition:
    """The parts joined by the word, without repeats, nested junctions or constants."""
    flat: dict[Condition, None] = {}
    for part in parts:
        if isinstance(part, Junction) and part.word == word:
            flat |= dict.fromkeys(part.parts)
        elif part in (ALWAYS, NEVER):
            return part
        else:
            flat[part] = None
    return next(iter(flat)) if len(flat) == 1 else Junction(word, tuple(flat))


def arranged(condition: Condition) -> Condition:
    """The same with βs on the left and Δ_ks on the right, and mirror images written as one."""
    if isinstance(condition, Comparison):
        return _with_two_sides(condition) if condition.right == 0 else condition
    assert condition.word != "not"
    whole = joined(condition.word, map(arranged, condition.parts))
    if isinstance(whole, Comparison) or whole.word == "not":
        return whole
    return joined(whole.word, (_with_mirror_image(part, whole) for part in whole.parts))


def _with_mirror_image(part: Condition, whole: Junction) -> Condition:
    """x < y and −x < y is |x| < y. x ≠ y or −x ≠ y is y ≠ 0 or x ≠ 0."""
    if isinstance(part, Junction):
        return part
    left, relation, right = part
    if Comparison(-left, relation, right) in whole.parts and left != 0:
        if (relation, whole.word) == ("<", "and"):
            return Comparison(sp.Abs(left), "<", right)
        if (relation, whole.word) == ("!=", "or") and len(left.args) == 2:
            one, other = sorted((x.as_coeff_Mul()[1] for x in left.args), key=str)
            if left in (one - other, other - one):
                differ = Comparison(right, "!=", sp.S.Zero), Comparison(one, "!=", other)
                return Junction("or", differ)
    return part


@cache
def _with_two_sides(comparison: Comparison) -> Comparison:
    (spreads, gaps), relation = _parts(comparison.left), comparison.relation
    weights = spreads | gaps
    # Of the weights that can be made 1, the one that leaves the shortest formula.
    units = (w * _side(w) for w in (*spreads.values(), *gaps.values()))
    unit = min(units, key=lambda unit: _length(_sum(weights, unit)))
    if _side(next(iter((gaps or spreads).values()))) < 0:
        unit, relation = -unit, _OPPOSITE[relation]
    if all(_side(w / unit) > 0 for w in weights.values()) and (relation != "!=" or not gaps):
        return Comparison(_sum(weights, unit), relation, sp.S.Zero)
    return Comparison(_sum(spreads, -unit), _OPPOSITE[relation], _sum(gaps, unit))


def _length(x: Expr) -> tuple[int, int]:
    """The number of sample sizes and other weights in x, and then of the fractions among them."""
    weights = [*(w for part in _parts(x) for w in part.values() if abs(w) != 1)]
    sizes = sum(w.count(sp.Symbol) or 1 for w in weights)
    return sizes, sum(sp.denom(w) != 1 for w in weights)


def _parts(mean: Expr) -> tuple[dict[Expr, Expr], dict[Expr, Expr]]:
    """A mean's weights on the quantities of one class, and on those of two."""
    names = [x for x in mean.free_symbols if kind_of(x) != "n"]
    weights = {x: mean.coeff(x) for x in sorted(names, key=lambda x: meaning(x) or ())}
    spreads = {x: w for x, w in weights.items() if kind_of(x) in ("beta", "tr")}
    return spreads, {x: w for x, w in weights.items() if x not in spreads}


def kind_of(name: Expr) -> str:
    """The kind of a quantity, such as "beta"; empty for a parameter."""
    return (meaning(name) or ("",))[0]


def _side(weight: Expr) -> int:
    return int(sp.sign(weight.xreplace(dict.fromkeys(weight.free_symbols, _USUAL_SIZE))))


def _sum(weights: dict[Expr, Expr], unit: Expr) -> Expr:
    return sp.Add(*(sp.factor(weight / unit) * name for name, weight in weights.items()))


def _with_rho(condition: Condition) -> Condition:
    """The paper's names for |β_1 − β_2| < Δ_k and for |tr Σ_1 − tr Σ_2|."""
    if isinstance(condition, Junction):
        return condition._replace(parts=tuple(map(_with_rho, condition.parts)))
    left, relation, right = condition
    kind, pair = (right.is_Symbol and meaning(right)) or ("", ())
    spread = {"Delta_k": "beta", "Delta": "tr"}.get(kind)
    if spread is None or left != sp.Abs(quantity(spread, pair[0]) - quantity(spread, pair[1])):
        return condition
    if kind == "Delta":
        return Comparison(quantity("Delta_Sigma", *pair), relation, right)
    return Comparison(quantity("rho", *pair), relation, sp.S.One)
