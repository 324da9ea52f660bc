"""An algorithm's rule, printed as a condition that a claim could state."""

from itertools import combinations
from typing import cast

import sympy as sp

from hdasym.model.claims import meaning
from hdasym.model.expressions import Expr
from hdasym.model.scenario import Scenario
from hdasym.theory import notation
from hdasym.theory.analysis import Analysis
from hdasym.theory.margins import Margin, entries
from hdasym.theory.prediction import setting_of
from hdasym.theory.ranges.generic import GenericAlgebra
from hdasym.theory.rules import RULES
from hdasym.theory.rules.base import margin_sign
from hdasym.theory.signs import Deferred, Formula, HasSign, Joined, Sign

_LONGEST = 4000  # characters; past this a condition tells a reader nothing


def consistency_rule(scenario: Scenario) -> str | None:
    """When the algorithm is consistent, if each comparison holds by more than the noise."""
    if scenario.algorithm not in RULES:
        return None
    printer = _Printer(scenario)
    clauses = printer.clauses(RULES[scenario.algorithm](printer.setting).success, every=True)
    text = None if clauses is None else _joined(clauses, every=True, bracketed=False) or "true"
    return text if text and len(text) <= _LONGEST else None


def _joined(clauses: list[str], *, every: bool, bracketed: bool = True) -> str:
    text = (" and " if every else " or ").join(clauses)
    if len(clauses) == 1 and not bracketed and text.startswith("("):
        return text[1:-1]  # only a junction starts with a bracket
    return f"({text})" if bracketed and len(clauses) > 1 else text


class _Printer:
    """Classes count from 1 in the text, as they do in claims."""

    def __init__(self, scenario: Scenario) -> None:
        self.k = len(scenario.populations)
        symbols = sp.symbols(f"n_1:{self.k + 1}", positive=True)
        self.algebra = GenericAlgebra(symbols)
        pairs = zip(scenario.populations, symbols, strict=True)
        self.setting = setting_of(
            scenario, (1 if p.n == 1 else self.algebra.of(n) for p, n in pairs)
        )

    def clauses(self, formula: Formula, *, every: bool) -> list[str] | None:
        """The formula as clauses to join with "and" if `every`, else with "or".

        None stands for the value that decides such a junction: false for "and", true for "or".
        """
        if isinstance(formula, Deferred):
            return self.clauses(formula.formula, every=every)
        if not isinstance(formula, Joined):
            text = self._statement(formula)
            return [text] if text else [] if every else None
        parts = [self.clauses(part, every=formula.every) for part in formula.parts]
        if None in parts:
            return None if formula.every == every else []
        found = list(dict.fromkeys(clause for part in parts for clause in part or ()))
        found = self._summarised(found) if formula.every else found
        if formula.every == every:
            return found
        return [_joined(found, every=formula.every)] if found else None

    def _statement(self, statement: HasSign) -> str:
        """The statement's text; empty if it is always true, or concerns only the noise."""
        (function, arguments), signs, _ = statement
        if function is Analysis.sign_of_difference:  # a sample size against 1
            _, (a,) = meaning(arguments[0]) or ("", (0,))
            return f"n_{a + 1} {'==' if Sign.ZERO in signs else '>'} 1"
        if function is not margin_sign:
            return ""
        relation = "!=" if len(signs) > 1 else "<" if Sign.POSITIVE in signs else ">"
        return self._inequality(cast(Margin, arguments[0]), relation)

    def _inequality(self, margin: Margin, relation: str) -> str:
        """A margin's mean is a combination of the βs and the Δ_ks."""
        weights = {entry: self.algebra.expression(w) for entry, w in entries(margin.form) if w}
        spread, gap = ("tr", "Delta") if margin.euclidean else ("beta", "Delta_k")
        betas = {f"{spread}_{a + 1}": w for (a, b), w in weights.items() if b is None}
        gaps = {
            self._pair(gap, a, b): -w / 2 for (a, b), w in weights.items() if b not in (None, a)
        }
        # Weights are compared at a sample size that no rule treats specially.
        usual = {n: 7 for w in weights.values() for n in w.free_symbols}
        if all(w.xreplace(usual) > 0 for w in (*betas.values(), *gaps.values())):
            if relation == "<" and betas and (self.setting.definite or margin.euclidean):
                return ""
            unit = next(iter((gaps or betas).values()))
            total = " + ".join(_sum(part, unit) for part in (gaps, betas) if part)
            return f"{total} {'>' if relation == '<' else '<'} 0"
        # A β's weight is the unit, unless Δ_k's is already a plain number.
        unit = next((w for w in gaps.values() if w.is_number), next(iter((betas or gaps).values())))
        unit *= sp.sign(unit.xreplace(usual))
        if relation == "!=":  # either sign will do, so let Δ_k have the positive one
            unit *= sp.sign(next(iter(gaps.values()), sp.S.One).xreplace(usual))
        return f"{_sum(betas, -unit)} {relation} {_sum(gaps, unit)}"

    def _pair(self, name: str, a: int, b: int) -> str:
        return name if self.k == 2 else f"{name}({a + 1}, {b + 1})"

    def _summarised(self, clauses: list[str]) -> list[str]:
        """An inequality and its mirror image, as one in an absolute value."""
        for a, b in combinations(range(self.k), 2):
            delta, gap = self._pair("Delta", a, b), self._pair("Delta_k", a, b)
            summaries = {
                ("beta", gap): f"{self._pair('rho', a, b)} < 1",
                ("tr", delta): f"{self._pair('Delta_Sigma', a, b)} < {delta}",
            }
            for (x, right), summary in summaries.items():
                one, other = (f"{x}_{i + 1} - {x}_{j + 1} < {right}" for i, j in ((a, b), (b, a)))
                if one in clauses and other in clauses:
                    clauses = [summary if c == one else c for c in clauses if c != other]
        return clauses


def _sum(weights: dict[str, Expr], unit: Expr) -> str:
    terms = (sp.factor(weight / unit) * sp.Symbol(name) for name, weight in weights.items())
    return notation.text(sp.Add(*terms))
