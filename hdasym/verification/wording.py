"""A claim and its counterexample, in words."""

import re

from hdasym.model.scenario import Scenario
from hdasym.results.base import show, show_dimension
from hdasym.results.check import Case, Counterexample
from hdasym.results.derivation import Derivation, beside_whole
from hdasym.theory.analysis import Analysis
from hdasym.theory.derive import derive

_LONGEST_FORMULA = 240
_NOISE_CONDITIONS = {
    "A_i": "tr2_i/Delta**2 → 0",
    "A_ii": "L_i/Delta**2 → 0",
    "C_ii": "tr2_i/d**2 → 0, L_i/d**2 → 0",
}


def statement(scenario: Scenario) -> str:
    """The claim, with the paper's conditions under their printed names."""
    numbered = re.sub(r"\bcond_([1245])\b", r"(\1)", scenario.statement)
    return re.sub(r"\b(A_ii?|C_i{1,3})\b", lambda name: f"({name[0].replace('_', '-')})", numbered)


def explained(scenario: Scenario, case: Case, file: str | None) -> Counterexample:
    fixed, claim = scenario.fix(case.parameters), scenario.claim
    assert claim
    condition, derivation = scenario.document["claim"][claim.key], derive(fixed)
    if claim.form.event is None:
        claimed = f"{condition} holds for all large d."
    elif case.claimed:
        claimed = f"{condition} holds here, so the error tends to 0."
    else:
        claimed = f"{condition} fails here, so the error does not tend to 0."
    by_rule = claim.form.event == "recovery" and case.prediction != "undecided"
    instead = _instead(scenario, derivation, Analysis(fixed).finding().certain) if by_rule else None
    found = f"{case.reason} {_measured(case) or _rho(derivation)}".strip()
    return Counterexample(
        case.parameters, file, fixed.text, claimed, found, instead, derivation, case
    )


def _measured(case: Case) -> str:
    if not case.rungs:
        return ""
    top = case.rungs[-1]
    failures = f"At d = {show_dimension(top.d)}, {top.failures} of {top.replicates} replicates fail"
    return failures + (f"; step 2 is wrong in {top.wrong_starts}." if top.wrong_starts else ".")


def _instead(scenario: Scenario, derivation: Derivation, certain: bool) -> str | None:
    rule = derivation.consistent_when
    if rule is None:
        return None
    sentences = [f"consistent when {rule}, if the margins outgrow their noise."]
    failing = [name for name in _NOISE_CONDITIONS if derivation.conditions[name] is False]
    if not certain:
        names = " and ".join(f"{name} ({_NOISE_CONDITIONS[name]})" for name in failing)
        sentences.append(
            f"Here one does not: it lacks {names}." if failing else "Here one does not."
        )
    formulas = derive(scenario, abstract=True).quantities
    parts = [f"{name} = {formulas[name]}" for name in ("beta_1", "Delta_k") if name in formulas]
    if certain and "rho " in rule and len(parts) == 2 and sum(map(len, parts)) <= _LONGEST_FORMULA:
        sentences.append(
            f"Here rho = |beta_1 - beta_2|/Delta_k, and this kernel has {' and '.join(parts)}."
        )
    return " ".join([*sentences, _rho(derivation)]).strip()


def _rho(derivation: Derivation) -> str:
    limits = {name: x for name, x in derivation.limits.items() if name.startswith("rho")}
    if len(limits) > 1:
        del limits["rho"]  # it is also there as rho(1, 2)
    parts = [
        f"{name} tends to {show(beside_whole(x))}" for name, x in limits.items() if x is not None
    ]
    return f"In this case {', '.join(parts)}." if parts else ""
