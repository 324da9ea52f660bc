"""A claim, its proof and its counterexample, in words."""

import re
from collections.abc import Sequence

from hdasym.common.records import show, show_dimension
from hdasym.model.scenario import Scenario
from hdasym.simulation.records import MISCLASSIFICATION
from hdasym.theory.analysis import Analysis
from hdasym.theory.derive import derive
from hdasym.theory.description import describe_case, quantities_in
from hdasym.theory.prediction import predict
from hdasym.theory.records import Derivation, beside_whole
from hdasym.theory.rules import CLASSIFIER_RULES
from hdasym.verification.parts import Part, parts_text
from hdasym.verification.records import Case, Counterexample, Proof, ProofPart
from hdasym.verification.search import PartResult

_EVENTS = {
    "recovery": "failing exact recovery",
    "concentration": "an entry straying from its κ by Δ_k/20",
    "thresholds": "a distance on the wrong side of its threshold",
    None: "the statement failing",
}
_BY_MARGINS = (
    "It says whether the error tends to 0 from the signs of a few margins: the differences of "
    "kernel distances on which each {} turns."
)
_RULES = {
    "recovery": f"The algorithm's rule. {_BY_MARGINS.format('decision')}",
    "thresholds": f"The rule for the thresholds. {_BY_MARGINS.format('comparison')}",
    "concentration": "The rule for concentration. By Chebyshev's inequality, an entry concentrates "
    "if its noise is small beside Δ_k.",
}
_TAKEN_AS_GIVEN = "The proof takes the rule as given, and the simulated cases test it."
_NO_PROOF = (
    "not proved, because {} has no rule: each prediction comes from running it on the limiting "
    "kernel matrix of one case"
)
_RESTS_ON = (
    "The expansions in d, with exact coefficients and bounded remainders. They turn each sign for "
    "large d into conditions on the parameters.",
    "The Cauchy-Schwarz inequality; that β and Δ_k are not negative under a positive definite "
    "kernel; and the facts about roots and other functions that each query lists.",
    "The answer of the solver z3 that no point of the ranges fails. Each query is saved as "
    "SMT-LIB, so that any solver can repeat it.",
)
_LONGEST_FORMULA = 240
_PARTS_OF_RHO = ("beta_1", "Delta_k")
_WORKED_OUT = ("kernel", "kappa_1", "kappa_3", "kappa_star_1", "beta_1", "Delta_k")
_NOISE_CONDITIONS = {
    "A_i": "tr2_i/Delta**2 → 0",
    "A_ii": "L_i/Delta**2 → 0",
    "C_ii": "tr2_i/d**2 → 0, L_i/d**2 → 0",
}


def statement(scenario: Scenario) -> str:
    """The claim as a sentence."""
    words = _as_printed(scenario.statement)
    if scenario.algorithm in CLASSIFIER_RULES:
        return words.replace("true partition is recovered", "new points are classified rightly")
    return words


def event(scenario: Scenario) -> str:
    """What the error is the probability of."""
    assert scenario.claim
    kind = scenario.claim.form.event
    classifies = kind == "recovery" and scenario.algorithm in CLASSIFIER_RULES
    return MISCLASSIFICATION if classifies else _EVENTS[kind]


def _as_printed(words: str) -> str:
    """With the paper's conditions under their printed names."""
    numbered = re.sub(r"\bcond_([1245])\b", r"(\1)", words)
    return re.sub(r"\b(A_ii?|C_i{1,3})\b", lambda name: f"({name[0].replace('_', '-')})", numbered)


def proof(scenario: Scenario, parts: Sequence[Part], results: Sequence[PartResult]) -> Proof:
    """The record of what was proved in each part of the ranges."""
    assert scenario.claim
    pairs = list(zip(parts, results, strict=True))
    records = tuple(
        ProofPart(parts_text([part] * bool(part), scenario.ranges), x.queries, x.reason)
        for part, x in pairs
    )
    proved, searched = (
        [p for p, x in pairs if (x.queries is None) == side] for side in (False, True)
    )
    scope = ""
    if proved and searched:
        one, other = (parts_text(chosen, scenario.ranges) for chosen in (proved, searched))
        scope = f"proved for {one}; searched for {other}"
    if scenario.own_algorithm:
        scope = _NO_PROOF.format(scenario.algorithm)
    event = scenario.claim.form.event
    rule = [f"{_RULES[event]} {_TAKEN_AS_GIVEN}"] if event else []
    return Proof(records, scope, (*rule, *_RESTS_ON) if proved else ())


def explained(
    scenario: Scenario, general: Derivation, case: Case, file: str | None
) -> Counterexample:
    """A counterexample with what the claim says there, and what is so instead."""
    fixed, claim = scenario.fix(case.parameters), scenario.claim
    assert claim
    condition, derivation = _as_printed(scenario.document["claim"][claim.key]), derive(fixed)
    if claim.form.event is None:
        claimed = f"{condition} holds for all large d."
    elif case.claimed:
        claimed = f"{condition} holds here, so the error tends to 0."
    else:
        claimed = f"{condition} fails here, so the error does not tend to 0."
    found = f"{case.reason} {_measured(case) or _rho(derivation)}".strip()
    instead = None
    if claim.form.event == "recovery" and case.prediction != "undecided":
        instead = _instead(derivation, general, predict(Analysis(fixed)).certain)
    return Counterexample(
        case.parameters,
        file,
        fixed.text,
        claimed,
        found,
        instead,
        derivation,
        case,
        typeset=describe_case(fixed, derivation),
    )


def formulas(general: Derivation) -> tuple[str, ...]:
    """In LaTeX: the kernel, and what its quantities come to for any populations."""
    return tuple(general.latex[name] for name in _WORKED_OUT if name in general.latex)


def turns_on_rho(scenario: Scenario) -> bool:
    """Whether the claim is about two classes, and says that their ρ decides."""
    assert scenario.claim
    return len(scenario.populations) == 2 and "rho" in quantities_in(scenario.claim.condition)


def _measured(case: Case) -> str:
    if not case.rungs or case.rungs[-1].exhibited:  # the reason has what splitting measured
        return ""
    top = case.rungs[-1]
    failures = f"At d = {show_dimension(top.d)}, {top.failures} of {top.replicates} replicates fail"
    return failures + (f"; step 2 is wrong in {top.wrong_starts}." if top.wrong_starts else ".")


def _instead(derivation: Derivation, general: Derivation, certain: bool) -> str | None:
    """What the analysis derives in place of the claim."""
    rule = derivation.consistent_when
    if rule is None:
        return None
    sentences = [f"consistent when {rule}, if the margins outgrow their noise."]
    failing = [name for name in _NOISE_CONDITIONS if derivation.conditions[name] is False]
    parts = [f"{x} = {general.quantities[x]}" for x in _PARTS_OF_RHO if x in general.quantities]
    if not certain:
        names = " and ".join(f"{name} ({_NOISE_CONDITIONS[name]})" for name in failing)
        sentences.append(
            f"Here one does not: it lacks {names}." if failing else "Here one does not."
        )
    elif "rho " in rule and len(parts) == 2 and sum(map(len, parts)) <= _LONGEST_FORMULA:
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
