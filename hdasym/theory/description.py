"""A scenario and its claim as a paper would state them: in words, with LaTeX between dollars."""

import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from fractions import Fraction

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.common.records import Description, show
from hdasym.model.claims import (
    ALWAYS,
    CONDITION_NAMES,
    Claim,
    Comparison,
    Condition,
    Event,
    Junction,
    comparisons,
    meaning,
    paper_condition,
    parse_condition,
)
from hdasym.model.expressions import Expr, names_in, symbol
from hdasym.model.kernels import median
from hdasym.model.laws import Law
from hdasym.model.populations import Population
from hdasym.model.reader import variant
from hdasym.model.scenario import Range, Scenario
from hdasym.model.sums import Sum
from hdasym.theory import glossary
from hdasym.theory.notation import PAPERS_CONDITIONS, latex
from hdasym.theory.records import Derivation, beside_whole
from hdasym.theory.rules import CLASSIFIER_RULES

_RELATIONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}
_LABELS = {name: label for name, (label, _) in PAPERS_CONDITIONS.items()}
_FORMS = {
    "consistent_if": "{success} with probability tending to 1 if",
    "consistent_only_if": "{success} with probability tending to 1 only if",
    "consistent_iff": "{success} with probability tending to 1 if and only if",
    "concentrates_if": r"Every kernel entry is its $\kappa + o_P(\Delta_k)$ if",
    "thresholds_separate_if": "With probability tending to 1, the thresholds in the proof of "
    "Theorem 2 of Egashira, Yata and Aoshima separate the distances that steps 2 and 3 of their "
    "algorithm compare, if",
    "holds": "For all large $d$,",
}


def describe(scenario: Scenario) -> Description:
    """The populations, kernel, algorithm and ranges, whatever the scenario's claim."""
    return Description(_data(scenario) | _method(scenario, "recovery") | _ranges(scenario))


def describe_methods(
    scenario: Scenario, kernels: Iterable[str], algorithms: Collection[str]
) -> Description:
    """The populations, and what the names in a comparison of methods stand for."""
    kinds = dict.fromkeys(_error("recovery", name) for name in algorithms)
    lines = {text: _kernel(variant(scenario, kernel=text)) for text in dict.fromkeys(kernels)}
    lines |= {name: _algorithm(name, scenario.start) for name in algorithms}
    n_classes = len(scenario.populations)
    lines |= glossary.definitions(["rho"], n_classes)
    lines |= {r"$\rho$": r"In the ranking, the limit of $\rho(1, 2)$."} if n_classes > 2 else {}
    return Description(_data(scenario) | {"Error": "\n".join(kinds)}, notation=lines)


def describe_claim(scenario: Scenario, rule: str | None) -> Description:
    """The claim with its setting and notation. `rule` is the algorithm's own condition."""
    assert scenario.claim
    claim, printer = scenario.claim, _Conditions(scenario)
    success = (
        "The classifier labels a new point of each class rightly"
        if scenario.algorithm in CLASSIFIER_RULES
        else "The algorithm recovers the true partition"
    )
    lines = {} if claim.assume == ALWAYS else {"Assume": printer.lines(claim.assume)}
    opening = _FORMS[claim.key].replace("{success}", success)
    if claim.condition == ALWAYS and claim.form.event and claim.form.when_true:
        lines["Claim"] = opening.removesuffix(" if and only if").removesuffix(" if") + "."
    else:
        lines["Claim"] = f"{opening}\n{printer.lines(claim.condition)}"
    parsed = _parsed_rule(scenario, rule)
    typeset_rule = "" if parsed is None else printer.lines(parsed)
    setting = _data(scenario) | _method(scenario, claim.form.event) | _ranges(scenario)
    return Description(setting, lines, printer.notation(claim), typeset_rule)


def describe_case(fixed: Scenario, derivation: Derivation) -> dict[str, str]:
    """One case of a claim: its parameters, its populations, and what the claim compares there."""
    assert fixed.claim
    values = (f"${latex(symbol(x))} = {latex(sp.S(v))}$" for x, v in fixed.values.items())
    lines = {"Parameters": ", ".join(values)} | _method(fixed, None) | _classes(fixed)
    rule = _parsed_rule(fixed, derivation.consistent_when) or ALWAYS
    kinds = quantities_in(Junction("and", (fixed.claim.assume, fixed.claim.condition, rule)))
    kinds |= {"beta", "Delta_k"} if "rho" in kinds else set()
    names = [x for x in derivation.quantities if re.sub(r"(_\d+|\(.*)$", "", x) in kinds - {"n"}]
    equations = dict.fromkeys(_with_limit(derivation, name) for name in names)
    lines["Quantities"] = ", \u2003".join(equations)
    truths = (
        f"{verb}: {', '.join(labels)}."
        for truth, verb in ((True, "Met"), (False, "Not met"))
        if (labels := [_LABELS[x] for x, met in derivation.conditions.items() if met is truth])
    )
    if _named_conditions(fixed):
        lines["The paper's conditions"] = " ".join(truths)
    return {label: text for label, text in lines.items() if text}


def _with_limit(derivation: Derivation, name: str) -> str:
    """A quantity's equation, and its limit if that is finite and not plain to see."""
    limit, equation = derivation.limits[name], derivation.latex[name]
    if not isinstance(limit, float) or not re.search(r"\bd\b", derivation.quantities[name]):
        return rf"$\displaystyle {equation}$"
    value = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", show(beside_whole(limit)))
    return rf"$\displaystyle {equation} \to {value}$"


def _parsed_rule(scenario: Scenario, rule: str | None) -> Condition | None:
    """The algorithm's condition, if the claim is about the algorithm."""
    assert scenario.claim
    with suppress(InputError):  # a rule for many classes can be too long to read back
        if rule and scenario.claim.form.event == "recovery":
            return parse_condition(rule, {}, len(scenario.populations), scenario.kernel)
    return None


def _named_conditions(scenario: Scenario) -> list[str]:
    """The paper's conditions that the claim calls by name."""
    texts = scenario.document["claim"].values()
    used = {name for text in texts for name in names_in(text, CONDITION_NAMES)}
    return [name for name in CONDITION_NAMES if name in used]


def quantities_in(condition: Condition) -> set[str]:
    """The kinds of quantity that a condition compares, such as "rho"."""
    sides = sp.Tuple(*(side for x in comparisons(condition) for side in (x.left, x.right)))
    return {known[0] for known in map(meaning, sides.free_symbols) if known}


def _math(formula: Expr) -> str:
    return f"${latex(formula)}$"


def _data(scenario: Scenario) -> dict[str, str]:
    data = (
        f"Independent points in $d$ dimensions, from {len(scenario.populations)} classes. "
        "The sample sizes stay fixed as $d$ grows."
    )
    return {"Data": data} | _classes(scenario)


def _classes(scenario: Scenario) -> dict[str, str]:
    """A line for each class. A noise that they share is said once."""
    noises = [_noise(x) for x in scenario.populations]
    shared = len(set(noises)) == 1
    lines = {
        f"Class {i}": _class(scenario, x) + ("" if shared else f" Its noise {noise}.")
        for i, (x, noise) in enumerate(zip(scenario.populations, noises, strict=True), 1)
    }
    return lines | ({"Noise": f"In each class the noise {noises[0]}."} if shared else {})


def _class(scenario: Scenario, population: Population) -> str:
    sizes = list(map(_math, scenario.blocks))
    places = [f"the {'next' if i else 'first'} {size}" for i, size in enumerate(sizes)]
    if sizes:
        places[0] = "the first coordinate" if sizes[0] == "$1$" else f"{places[0]} coordinates"

    def by_block(values: tuple[Expr, ...]) -> str:
        if len(set(values)) == 1:
            return f"{_math(values[0])} in every coordinate"
        each = (f"{_math(x)} in {place}" for x, place in zip(values, places, strict=False))
        return f"{', '.join(each)} and {_math(values[-1])} in the rest"

    mean, variance = by_block(population.mean), by_block(population.variance)
    if len({*population.mean}) == len({*population.variance}) == 1:
        moments = f"mean {_math(population.mean[0])} and variance {variance}"
    else:
        moments = f"mean {mean}, and variance {variance}"
    return f"{_math(population.n)} point{'s' * (population.n != 1)}, with {moments}."


def _noise(population: Population) -> str:
    correlation = _law(population.correlation)
    return _law(population.noise) + (correlation and f", mixed to have {correlation}")


def _law(law: Law) -> str:
    words = glossary.LAWS.get(law.name, f"is {law.text(lambda _: '$ARGUMENT$')}")
    argument = latex(law.argument)
    base = argument if law.argument.is_Symbol else rf"\left({argument}\right)"
    return words.replace("ARGUMENT", argument).replace("BASE", base)


def _method(scenario: Scenario, event: Event | None) -> dict[str, str]:
    """The kernel, and the algorithm and the error where the event has them."""
    lines = {"Kernel": _kernel(scenario)}
    if event == "recovery":
        lines["Algorithm"] = _algorithm(scenario.algorithm, scenario.start)
    if event == "recovery" and scenario.own_algorithm:
        name = scenario.algorithm.replace("$", "")
        lines["Algorithm"] = f"The user's own algorithm, {name}, run on the kernel matrix."
    return lines | ({"Error": _error(event, scenario.algorithm)} if event else {})


def _kernel(scenario: Scenario) -> str:
    expression = scenario.kernel.expression
    words = rf"$\displaystyle k(x, y) = {latex(expression)}$"
    if expression.has(Sum):
        words += ", with $c$ running over the coordinates"
    if expression.has(median):
        words += r", the median being that of $\|x - y\|^2$ over the sample's pairs"
    return words


def _algorithm(name: str, start: str) -> str:
    return glossary.ALGORITHMS.get(name, name).replace("STARTS", glossary.STARTS[start])


def _error(event: Event, algorithm: str) -> str:
    classifies = event == "recovery" and algorithm in CLASSIFIER_RULES
    return glossary.ERRORS["classification" if classifies else event]


def _ranges(scenario: Scenario) -> dict[str, str]:
    alike: dict[Range, list[str]] = {}
    for name, span in scenario.ranges.items():
        alike.setdefault(span, []).append(latex(symbol(name)))
    lines = [_range(r",\ ".join(names), span) for span, names in alike.items()]
    return {"Ranges": "\n".join(lines)} if lines else {}


def _range(names: str, span: Range) -> str:
    # The braces keep a minus sign from being spaced as a difference.
    low, high = (f"{{{_end(x)}}}" if x < 0 else _end(x) for x in span[:2])
    if span.low == span.high:
        return f"${names} = {low}$"
    if span.integers:
        dots = [low] * (span.low > -math.inf) + [r"\ldots"] + [high] * (span.high < math.inf)
        values = r"\mathbb{Z}" if len(dots) == 1 else rf"\{{{', '.join(dots)}\}}"
    else:
        values = f"{'[('[span.low == -math.inf]}{low}, {high}{'])'[span.high == math.inf]}"
    return rf"${names} \in {values}$"


def _end(end: Fraction | float) -> str:
    """A short decimal as one, and any other end of a range exactly."""
    if isinstance(end, Fraction) and 10**6 % end.denominator == 0 and abs(end) < 10**6:
        return f"{float(end):.6f}".rstrip("0").rstrip(".")
    return latex(sp.S(end))


class _Conditions:
    """Typesets conditions, and notes the quantities and the paper's conditions that they use."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.n_classes = scenario, len(scenario.populations)
        self.names = {paper_condition(x, scenario.kernel): x for x in _named_conditions(scenario)}
        self.kinds: set[str] = set()
        self.cited: dict[str, None] = {}  # the paper's conditions that appear by name alone

    def lines(self, condition: Condition) -> str:
        """A line for each part of the outermost "and" or "or"."""
        self.kinds |= quantities_in(condition)
        if condition in self.names:
            return ": ".join(self._stated(self.names[condition]))
        if not self._is_list(condition):
            return rf"$\displaystyle {self._inline(condition)}$"
        assert isinstance(condition, Junction)
        parts = (
            rf"$\displaystyle {self._part(x)}$" if self._is_list(x) else self.lines(x)
            for x in self._flattened(condition)
        )
        return f"\n{condition.word} ".join(parts)

    def notation(self, claim: Claim) -> dict[str, str]:
        """What each symbol and each cited condition means."""
        kinds = self.kinds | (
            {"kappa", "Delta_k"} if claim.form.event == "concentration" else set()
        )
        lines = glossary.definitions(kinds, self.n_classes)
        if {"C_i", "C_iii"} & {*self.names.values()}:
            degree, offset = map(_math, self.scenario.kernel.as_polynomial() or ())
            if (degree, offset) != ("$r$", r"$\xi$"):
                lines[r"$r$, $\xi$"] = (
                    f"In (C-i) and (C-iii), the kernel's degree and offset: {degree} and {offset}."
                )
        if "kappa" in str(lines) and self.scenario.kernel.expression.has(Sum):
            lines[r"$\operatorname{E}_{i,j}$"] = (
                "The mean for $x$ in class $i$ and $y$ in class $j$."
            )
        if self.names:
            labels = ", ".join(_LABELS[name] for name in self.names.values())
            lines["Labels"] = f"{labels}: as in the paper of Egashira, Yata and Aoshima."
        return lines | dict(map(self._stated, self.cited))

    def _stated(self, name: str) -> tuple[str, str]:
        label, formula = PAPERS_CONDITIONS[name]
        classes = " for $i = 1, 2$" if re.search(r"_\{?i", formula) else ""
        pair = ", for classes 1 and 2" if self.n_classes > 2 and not classes else ""
        return label, f"${formula}${classes}{pair}"

    def _is_list(self, condition: Condition) -> bool:
        """Whether it is written as parts with "and" or "or" between them."""
        joined = isinstance(condition, Junction) and len(condition.parts) > 1
        return joined and condition not in self.names and not _is_chain(condition)

    def _flattened(self, junction: Junction) -> Iterable[Condition]:
        for part in junction.parts:
            if self._is_list(part) and isinstance(part, Junction) and part.word == junction.word:
                yield from self._flattened(part)
            else:
                yield part

    def _part(self, condition: Condition) -> str:
        text = self._inline(condition)
        return rf"\left({text}\right)" if self._is_list(condition) else text

    def _inline(self, condition: Condition) -> str:
        if name := self.names.get(condition):
            self.cited[name] = None
            return rf"\text{{{_LABELS[name]}}}"
        if _is_chain(condition):
            links = list(comparisons(condition))
            rest = (f"{_RELATIONS[x.relation]} {self._side(x.right)}" for x in links)
            return " ".join([self._side(links[0].left), *rest])
        assert isinstance(condition, Junction)
        if condition.word == "not":
            return rf"\text{{not}}\ \left({self._inline(condition.parts[0])}\right)"
        if not condition.parts:
            return r"\text{true}" if condition == ALWAYS else r"\text{false}"
        return rf"\ \text{{{condition.word}}}\ ".join(map(self._part, self._flattened(condition)))

    def _side(self, side: Expr) -> str:
        return latex(side, self.n_classes)


def _is_chain(condition: Condition) -> bool:
    """Whether it is one comparison, or reads as a < b < c."""
    if isinstance(condition, Comparison):
        return True
    match condition:
        case Junction("and", (Comparison() as one, Comparison() as other)):
            return one.right == other.left and one.relation[0] == other.relation[0] in "<>"
    return False
