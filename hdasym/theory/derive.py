"""Everything that `hdasym derive` shows."""

from collections.abc import Callable
from itertools import combinations
from typing import TypeVar

import sympy as sp

from hdasym.execution.deadline import OutOfTime, time_limit
from hdasym.model.claims import (
    CONDITION_NAMES,
    Comparison,
    Condition,
    limit,
    meaning,
    paper_condition,
    quantity,
    quantity_names,
)
from hdasym.model.expressions import Expr
from hdasym.model.reader import at
from hdasym.model.scenario import Scenario
from hdasym.results.derivation import Derivation
from hdasym.theory import notation
from hdasym.theory.analysis import Analysis
from hdasym.theory.constants import Undecided, approximate
from hdasym.theory.definiteness import decreases_with_distance, describe
from hdasym.theory.findings import Finding
from hdasym.theory.horizon import Horizon
from hdasym.theory.symbolic import Formulas, GenericLimit

T = TypeVar("T")
SECONDS_A_STEP = 5.0

_MOMENTS = (
    "n_1", "n_2", "norm2_1", "norm2_2", "dot", "tr_1", "tr_2", "tr2_1", "tr2_2", "mu_Sigma_mu_1",
    "mu_Sigma_mu_2", "L_1", "L_2",
)  # fmt: skip
_DERIVED = (
    "Delta", "Delta_Sigma", "kappa_1", "kappa_2", "kappa_3", "kappa_star_1", "kappa_star_2",
    "beta_1", "beta_2", "Delta_k", "rho",
)  # fmt: skip


def derive(scenario: Scenario, *, abstract: bool = False) -> Derivation:
    """Decide a case exactly; give formulas where symbols remain, or for `abstract` populations."""
    formulas = Formulas(scenario, abstract=abstract)
    names = _names(len(scenario.populations), abstract)
    written = {name: _attempt(formulas.of, q) for name, q in names.items()}
    shown = {name: notation.tidy(x) for name, x in written.items() if x is not None}
    conditions = {name: paper_condition(name, formulas.kernel) for name in CONDITION_NAMES}
    generic, rule = GenericLimit(), consistency_rule(scenario)
    limits: dict[str, Expr | None] = {}
    truths: dict[str, Expr | bool | None] = {}
    horizon = None
    if abstract or scenario.ranges:
        finding = Finding("undecided", "Symbols remain, so the answer is a condition on them.")
        if not abstract:
            limits = {name: _attempt(_generic_limit, x, generic) for name, x in shown.items()}
        for name, condition in conditions.items():
            truths[name] = condition and _as_formula(
                condition, formulas, None if abstract else generic
            )
    else:
        analysis = Analysis(scenario)
        with at(scenario.origin):
            valid = _attempt(lambda: analysis.validate() is None)  # type: ignore[func-returns-value]
        finding = (valid and _attempt(analysis.finding)) or Finding(
            "undecided", "The analysis ran out of time, or cannot tell if the populations exist."
        )
        limits = {name: _attempt(analysis.limit, q) for name, q in names.items()}
        truths = {name: c and _attempt(analysis.truth, c) for name, c in conditions.items()}
        horizon = (
            _attempt(Horizon(finding).dimension) if finding.prediction != "undecided" else None
        )
        if limits["rho"] is sp.oo and _attempt(analysis.decide, _NO_GAP):
            shown["rho"] = sp.oo
    return Derivation(
        title=scenario.title,
        kernel=scenario.kernel.text,
        definiteness=_attempt(describe, formulas.kernel) or "not shown to be positive definite",
        quantities={name: notation.text(x) for name, x in shown.items()},
        limits={name: _attempt(_as_number, limits.get(name)) for name in names},
        limit_formulas={n: notation.text(x) for n, x in limits.items() if x is not None},
        conditions={name: _as_truth(value) for name, value in truths.items()},
        provisos=tuple(map(notation.text, generic.provisos)),
        latex=notation.equations(formulas.kernel, {names[n]: x for n, x in shown.items()}, truths),
        prediction=finding.prediction,
        reason=finding.reason,
        horizon=horizon,
        consistent_when=rule,
    )


def consistency_rule(scenario: Scenario) -> str | None:
    """The known condition for the scenario's algorithm, where the kernel entries concentrate."""
    pairs = list(combinations(range(1, len(scenario.populations) + 1), 2))
    algorithm, two = scenario.algorithm, len(pairs) == 1
    if algorithm in ("ward", "hartigan", "kernel_pca") and two:
        return "beta_1 - beta_2 < n_2*Delta_k and beta_2 - beta_1 < n_1*Delta_k"
    if algorithm == "lloyd" and scenario.start != "random" and not two:
        return " and ".join(f"rho({a}, {b}) < 1" for a, b in pairs)
    if algorithm in ("lloyd", "single", "complete", "average") and two:
        if algorithm == "lloyd" and scenario.start == "random":
            return None
        return "Delta_Sigma < Delta" if decreases_with_distance(scenario.kernel) else "rho < 1"
    return "Delta_k > 0 or beta_1 != beta_2" if algorithm == "madd" and two else None


_NO_GAP = Comparison(quantity("Delta_k", 0, 1), "<=", sp.S.Zero)


def _names(n_classes: int, abstract: bool) -> dict[str, Expr]:
    known = quantity_names(n_classes)
    names = {name: known[name] for name in (() if abstract else _MOMENTS) + _DERIVED}
    for a in range(2, n_classes):
        kinds = ("n", "tr", "tr2", "L", "kappa_star", "beta")
        names |= {f"{kind}_{a + 1}": quantity(kind, a) for kind in kinds}
        names[f"kappa({a + 1}, {a + 1})"] = quantity("kappa", a, a)
    for a, b in combinations(range(n_classes), 2) if n_classes > 2 else ():
        kinds = ("Delta", "kappa", "Delta_k", "rho")  # type: ignore[assignment]
        names |= {f"{kind}({a + 1}, {b + 1})": quantity(kind, a, b) for kind in kinds}
    return names


def _attempt(step: Callable[..., T], *args: object) -> T | None:
    try:
        with time_limit(SECONDS_A_STEP):
            return step(*args)
    except (Undecided, OutOfTime, NotImplementedError):
        return None


def _generic_limit(formula: Expr, generic: GenericLimit) -> Expr:
    if formula.has(sp.nan, sp.zoo):
        raise Undecided("a formula divides by zero")
    return generic.of(formula)


def _as_number(value: Expr | None) -> float | str | None:
    if value is None or not value.is_number or value.has(sp.nan, sp.zoo):
        return None
    if value.is_infinite:
        return str(value)
    size = approximate(value)
    return float(size) if abs(size) < 1e300 else f"{value.evalf(15)}"


def _as_truth(value: Expr | bool | None) -> bool | str | None:
    if value is None:
        return None
    return bool(value) if value in (True, False) else notation.text(value)


def _as_formula(condition: Condition, formulas: Formulas, generic: GenericLimit | None) -> Expr:
    """The condition with its limits worked out where that is possible, and left standing if not."""
    if not isinstance(condition, Comparison):
        join = {"and": sp.And, "or": sp.Or, "not": sp.Not}[condition.word]
        return join(*(_as_formula(part, formulas, generic) for part in condition.parts))
    own = GenericLimit()

    def worked_out(x: Expr) -> Expr:
        value = _attempt(_generic_limit, x, own) if generic else None
        return limit(notation.tidy(x)) if value is None else value

    left, right = (formulas.of(side) for side in (condition.left, condition.right))
    if any(meaning(name) == ("rho", (0, 1)) for name in condition.left.free_symbols):
        positive = Comparison(quantity("Delta_k", 0, 1), ">", sp.S.Zero)
        guard = _as_formula(positive, formulas, generic)  # ρ is infinite otherwise
    else:
        guard = sp.true
    if guard is sp.false or left.has(sp.nan, sp.zoo):
        return sp.false
    left = notation.tidy(left.replace(limit, worked_out))
    relation = sp.Rel(left, right, condition.relation, evaluate=not left.has(limit, sp.sign))
    if generic:
        generic.provisos += [x for x in own.provisos if x not in generic.provisos]
    if relation in (sp.true, sp.false) and own.provisos:
        # True or false for most values only, which a bare truth value would hide.
        exception = sp.And(*(sp.Ne(x, 0) for x in own.provisos))
        unworked = sp.Rel(formulas.of(condition.left), right, condition.relation, evaluate=False)
        relation = exception if relation is sp.true else sp.And(~exception, unworked)
    return sp.And(guard, relation)
