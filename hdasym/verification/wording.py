"""A claim, its proof and its counterexample, in words."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from hdasym.common.records import Cell, Table, show, show_dimension
from hdasym.model.expressions import Expr
from hdasym.model.scenario import Scenario
from hdasym.simulation.records import MISCLASSIFICATION
from hdasym.theory.analysis import Analysis
from hdasym.theory.derive import derive
from hdasym.theory.notation import text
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
_RULE = (
    "The rule for {}, which says from the signs of its margins whether the error tends to 0. The "
    "proof takes it as given, and the simulated cases test it."
)
_RESTS_ON = (
    "The expansions in d, with exact coefficients and bounded remainders. They turn each sign for "
    "large d into conditions on the parameters.",
    "The Cauchy-Schwarz inequality; that β and Δ_k are not negative under a positive definite "
    "kernel; and the facts about roots and other functions that each query lists.",
    "z3's answer that no point of the ranges fails. Each query is saved as SMT-LIB, so that any "
    "solver can repeat it.",
)
_LONGEST_FORMULA = 240
_PARTS_OF_RHO = ("beta_1", "Delta_k")
_RHO = r"\rho = \left|\beta_1 - \beta_2\right|/\Delta_k"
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
    subject = {None: None, "recovery": scenario.algorithm}.get(
        scenario.claim.form.event, "this event"
    )
    rule = [_RULE.format(subject)] if subject else []
    return Proof(records, scope, (*rule, *_RESTS_ON) if proved else ())


def explained(scenario: Scenario, case: Case, file: str | None) -> Counterexample:
    """A counterexample with what the claim says there, what is so instead, and its populations."""
    fixed, claim = scenario.fix(case.parameters), scenario.claim
    assert claim
    condition, derivation = _as_printed(scenario.document["claim"][claim.key]), derive(fixed)
    if claim.form.event is None:
        claimed = f"{condition} holds for all large d."
    elif case.claimed:
        claimed = f"{condition} holds here, so the error tends to 0."
    else:
        claimed = f"{condition} fails here, so the error does not tend to 0."
    by_rule = claim.form.event == "recovery" and case.prediction != "undecided"
    found = f"{case.reason} {_measured(case) or _rho(derivation)}".strip()
    classes = _classes(scenario, fixed)
    example = Counterexample(
        case.parameters, file, fixed.text, claimed, found, None, derivation, case, classes
    )
    return _with_rule(example, scenario, predict(Analysis(fixed)).certain) if by_rule else example


def _classes(scenario: Scenario, fixed: Scenario) -> Table:
    """A row for each class, or for each of its blocks where they differ."""
    sizes = [
        f"{'next' if i else 'first'} {size}"
        for i, size in enumerate(map(_valued, scenario.blocks, fixed.blocks, strict=False))
    ]
    rows: list[tuple[Cell, ...]] = []
    for number, (free, each) in enumerate(
        zip(scenario.populations, fixed.populations, strict=True), 1
    ):
        means = map(_valued, free.mean, each.mean, strict=False)
        variances = map(_valued, free.variance, each.variance, strict=True)
        blocks = list(zip(means, variances, strict=True))
        places = ["all"] if len(set(blocks)) == 1 else [*sizes, "the rest"]
        laws = each.correlation.text(text), each.noise.text(text)
        rows += [(number, int(each.n), at, *blocks[i], *laws) for i, at in enumerate(places)]
    columns = ("class", "n", "coordinates", "mean", "variance", "correlation", "noise")
    return Table("Its populations, per coordinate", columns, tuple(rows))


def _valued(formula: Expr, value: Expr) -> str:
    """As in a*d**p = 1/d, which shows what the parameters stand for."""
    return text(value) if formula == value else f"{text(formula)} = {text(value)}"


def _measured(case: Case) -> str:
    if not case.rungs or case.rungs[-1].exhibited:  # the reason has what splitting measured
        return ""
    top = case.rungs[-1]
    failures = f"At d = {show_dimension(top.d)}, {top.failures} of {top.replicates} replicates fail"
    return failures + (f"; step 2 is wrong in {top.wrong_starts}." if top.wrong_starts else ".")


def _with_rule(example: Counterexample, scenario: Scenario, certain: bool) -> Counterexample:
    """Add what the analysis derives in place of the claim."""
    derivation = example.derivation
    rule = derivation.consistent_when
    if rule is None:
        return example
    sentences = [f"consistent when {rule}, if the margins outgrow their noise."]
    failing = [name for name in _NOISE_CONDITIONS if derivation.conditions[name] is False]
    if not certain:
        names = " and ".join(f"{name} ({_NOISE_CONDITIONS[name]})" for name in failing)
        sentences.append(
            f"Here one does not: it lacks {names}." if failing else "Here one does not."
        )
    words = " ".join([*sentences, _rho(derivation)]).strip()
    general = derive(scenario, abstract=True)
    parts = [f"{x} = {general.quantities[x]}" for x in _PARTS_OF_RHO if x in general.quantities]
    if not (certain and "rho " in rule and len(parts) == 2):
        return replace(example, instead=words)
    if sum(map(len, parts)) <= _LONGEST_FORMULA:
        sentences.append(
            f"Here rho = |beta_1 - beta_2|/Delta_k, and this kernel has {' and '.join(parts)}."
        )
    instead = " ".join([*sentences, _rho(derivation)]).strip()
    equations = (_RHO, *(general.latex[name] for name in _PARTS_OF_RHO))
    return replace(example, instead=instead, rule=words, equations=equations)


def _rho(derivation: Derivation) -> str:
    limits = {name: x for name, x in derivation.limits.items() if name.startswith("rho")}
    if len(limits) > 1:
        del limits["rho"]  # it is also there as rho(1, 2)
    parts = [
        f"{name} tends to {show(beside_whole(x))}" for name, x in limits.items() if x is not None
    ]
    return f"In this case {', '.join(parts)}." if parts else ""
